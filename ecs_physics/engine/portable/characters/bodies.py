"""What characters ask of the bodies around them, and do to them, before the solver.

The contacts that are looked at here are those that the last step has left.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ecs_physics.core.planar import dot, size, turned
from ecs_physics.engine.character_tuning import (
    BEHIND_FACING,
    BULLET_SPEED,
    DEBRIS_GYRATION,
    MOST_BETWEEN,
    ROLLER_GYRATION,
    ROLLER_SPEED,
    TELEPORT_DISTANCE,
)
from ecs_physics.engine.layout import DYNAMIC, INERT, KINEMATIC, TOUCHING, BodyRow, CharacterRow, ContactRow
from ecs_physics.engine.portable.body import Body, collider_with, square_gyration
from ecs_physics.engine.portable.characters.momentum import across
from ecs_physics.engine.portable.characters.state import Cast
from ecs_physics.engine.portable.collision.touches import contact_point
from ecs_physics.engine.portable.dynamics.sleep import wake_body
from ecs_physics.engine.portable.piece import Piece
from ecs_physics.engine.portable.vector import Pose, rotation_by, times, twist, velocity_at
from ecs_physics.engine.portable.world import World, is_alive
from ecs_physics.engine.status import JOINTED


class SeenContact(NamedTuple):
    """This is a touching contact as one of its bodies sees it. The normal points at the other."""

    row: ContactRow
    other: Body
    other_key: int
    normal: complex


class Bearer(NamedTuple):
    """A bearer is a firm body that a loose one lies against, with the velocity of its surface there."""

    body: Body
    velocity: complex


def has_joints(body: Body) -> bool:
    """Return whether a body is dynamic and has a joint that is not dormant."""
    return bool(body.status & JOINTED)


def body_if_alive(world: World, slot: int, body_id: int) -> Body | None:
    """Return the body in a slot, if that is still the one with an id."""
    is_there = body_id and 0 <= slot < len(world.bodies) and world.bodies[slot].row.id == body_id
    return world.bodies[slot] if is_there else None


def is_teleported(row: CharacterRow, body: BodyRow, unit: float) -> bool:
    """Return whether a character is not where its last step left it."""
    return size(body.position - row.position) > TELEPORT_DISTANCE * unit


def centre_of(body: BodyRow) -> complex:
    """Return the world point that a body turns about."""
    return turned(body.centre, body.rotation) + body.position


def point_velocity(body: BodyRow, point: complex) -> complex:
    """Return the velocity of a world point that moves with a body."""
    return velocity_at(twist(body.velocity, body.spin), point - centre_of(body))


def pose_ahead(body: BodyRow, seconds: float) -> Pose:
    """Return where a body's velocity will have taken it."""
    point, rotation = body.position, body.rotation
    if body.spin != 0:
        rotation = rotation_by(body.angle + body.spin * seconds)
        point += turned(body.centre, body.rotation) - turned(body.centre, rotation)
    return Pose(point + times(body.velocity, seconds), rotation)


def travel_of(body: Body, dt: float) -> float:
    """Return a distance that no point of a body moves further than in a step."""
    return (size(body.row.velocity) + abs(body.row.spin) * body.reach) * dt


def is_flying_bullet(world: World, body: BodyRow) -> bool:
    """Return whether a body is a dynamic bullet that is too fast to be an obstacle."""
    return bool(body.bullet) and body.motion == DYNAMIC and size(body.velocity) > BULLET_SPEED * world.settings.unit


def contacts_seen_by(world: World, body: Body) -> Iterator[SeenContact]:
    """Yield a body's solid contacts that are touching."""
    for row in world.contacts + world.resting:
        if body.slot in (row.a, row.b) and row.flags & (TOUCHING | INERT) == TOUCHING and is_alive(world, row):
            normal = turned(row.normal, world.bodies[row.a].row.rotation)
            if body.slot == row.a:
                yield SeenContact(row, world.bodies[row.b], row.key_b, normal)
            else:
                yield SeenContact(row, world.bodies[row.a], row.key_a, -normal)


def is_smaller_than(world: World, body: Body, metres: float) -> bool:
    """Return whether a body is dynamic, loose, free to turn, and has a radius of gyration below some metres."""
    row, radius = body.row, metres * world.settings.unit
    return row.motion == DYNAMIC and row.inverse_mass < row.inverse_moment * radius * radius and not has_joints(body)


def is_debris(world: World, body: Body) -> bool:
    """Return whether a body is small enough to roll underfoot."""
    return is_smaller_than(world, body, DEBRIS_GYRATION)


def gives_underfoot(world: World, body: Body) -> bool:
    """Return whether a body would be driven on by the feet of a character that it carried along, as a barrel would."""
    speed = abs(body.row.spin) * math.sqrt(square_gyration(body.row))
    is_rolling = is_smaller_than(world, body, ROLLER_GYRATION) and speed > ROLLER_SPEED * world.settings.unit
    return is_rolling or is_debris(world, body)


def belt_of(body: BodyRow, piece: Piece, normal: complex) -> complex:
    """Return the velocity at which a piece's surface runs along itself, where it has this normal."""
    return across(turned(piece.belt, body.rotation), normal) if piece.belt else 0j


def bearer_of(world: World, body: Body, direction: complex, is_loose: Callable[[Body], bool]) -> Bearer | None:
    """Follow the contacts from a loose body in a direction, to the first body that is not loose."""
    for _ in range(MOST_BETWEEN):
        behind = [each for each in contacts_seen_by(world, body) if dot(each.normal, direction) > BEHIND_FACING]
        if not behind:
            break
        row, body, key, normal = min(
            behind, key=lambda each: (is_loose(each.other), -dot(each.normal, direction), each.other_key)
        )
        if not is_loose(body):
            collider = collider_with(body, key)
            belt = belt_of(body.row, collider.piece, normal) if collider else 0j
            return Bearer(body, point_velocity(body.row, contact_point(world, row)) + belt)
    return None


def floor_under(world: World, body: Body, down: complex) -> Bearer | None:
    """Return what carries a body that gives underfoot."""
    return bearer_of(world, body, down, lambda each: gives_underfoot(world, each))


def driver_behind(cast: Cast, body: Body, direction: complex) -> Bearer | None:
    """Return the kinematic body, other than a character, that lies in a direction from a dynamic one."""
    if not cast.has_drivers:
        return None
    found = bearer_of(cast.world, body, direction, lambda each: each.row.motion == DYNAMIC)
    if found is None or found.body.row.motion != KINEMATIC or found.body.row.disabled or found.body in cast.actors:
        return None
    return found


def impulse_between(world: World, body: Body, other: Body) -> float:
    """Return the impulse along the normals of two bodies' contacts, over the last step."""
    impulse = 0.0
    for contact in contacts_seen_by(world, body):
        if contact.other is other:
            impulse += contact.row.impulse
    return impulse


def lightest_under(world: World, body: Body, down: complex) -> float:
    """Return the least mass of the loose bodies that one rests on."""
    below = [each.other for each in contacts_seen_by(world, body) if dot(each.normal, down) > 0]
    loose = [each for each in below if each.row.motion == DYNAMIC and not has_joints(each)]
    return min([each.row.mass for each in loose], default=math.inf)


def note_travel(cast: Cast, body: Body) -> None:
    """Have the searches allow for a body's present velocity."""
    if not is_flying_bullet(cast.world, body.row):
        cast.margin = max(cast.margin, travel_of(body, cast.dt))


def wake(world: World, body: Body) -> None:
    """Wake a body that is about to be changed."""
    if world.settings.sleep:
        wake_body(world, body)
        body.row.idle = 0.0


def give_velocity(cast: Cast, body: Body, velocity: complex) -> None:
    """Set a dynamic body's velocity. Travel that a sweep held back is not made up at that."""
    wake(cast.world, body)
    body.row.velocity, body.row.lag = velocity, 0.0
    note_travel(cast, body)


def press_on(world: World, body: Body, force: complex, torque: float) -> None:
    """Add a load that stands in for a contact, and so is held through the step however it changes."""
    wake(world, body)
    body.row.force += force
    body.row.torque += 0.0 if body.row.fixed_rotation else torque
    body.row.loaded_at = 0
