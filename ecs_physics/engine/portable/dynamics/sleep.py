"""Bodies that have contacts or joints with each other fall asleep together, and wake together.

The bodies that sleep together are a ring, in which each row names the slot of the next.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ecs_physics.engine.layout import (
    DYNAMIC,
    NO_BODY,
    SENSING,
    SENSOR_A,
    SENSOR_B,
    STATIC,
    TOUCHING,
    BodyRow,
    ContactRow,
)
from ecs_physics.engine.portable.body import Body, Collider, other_end, square_speed
from ecs_physics.engine.portable.caches import load_body, update_status
from ecs_physics.engine.portable.collision.broadphase import find_colliders, fit_boxes
from ecs_physics.engine.portable.dynamics.heaps import root_in, unite
from ecs_physics.engine.portable.dynamics.joints import update_joints
from ecs_physics.engine.portable.vector import box_grown, boxes_meet, divide, times, twist
from ecs_physics.engine.portable.world import World, contact_order, is_alive
from ecs_physics.engine.status import ACTIVE, ASLEEP, MOVABLE
from ecs_physics.engine.tuning import DRIFT_SPEED, IDLE_SPEED, IDLE_TIME, MARGIN


def wake_body(world: World, body: Body) -> None:
    """Wake a body's whole ring, and start the body's time at rest anew.

    This works on the table itself, so within a step it is only for bodies that have not moved.
    """
    table = world.tables.bodies
    table["idle"][body.slot] = 0.0
    while (following := int(table["next_sleeper"][body.slot])) != NO_BODY:
        table["next_sleeper"][body.slot], table["idle"][body.slot] = NO_BODY, 0.0
        world.tables.read_bodies([body])
        update_status(world, body)
        load_body(body)
        if not 0 <= following < len(world.bodies):
            break
        body = world.bodies[following]


def wake_near(world: World, colliders: list[Collider]) -> None:
    """Wake what lies on some immovable colliders."""
    for own in colliders if world.sleeper_count else ():
        if own.piece.sensor:  # Nothing lies on it.
            continue
        around = box_grown(own.box, 2 * MARGIN * world.settings.unit)
        for other in find_colliders(world, [DYNAMIC], around):
            if other.body.status & ASLEEP and boxes_meet(other.box, around):
                wake_body(world, other.body)


def wake_neighbours(world: World, body: Body) -> None:
    """Wake what lies on or hangs from an immovable body that is about to change, or has."""
    if not world.sleeper_count:
        return
    wake_near(world, body.colliders)
    update_joints(world)
    for joint in body.joints:
        if other_end(joint, body).status & ASLEEP:
            wake_body(world, other_end(joint, body))


def stirs(body: Body) -> bool:
    """Return whether a body keeps those awake that it has a contact or a joint with."""
    return bool(body.status & MOVABLE or (body.status & ACTIVE and (body.row.velocity != 0 or body.row.spin != 0)))


class Tie(NamedTuple):
    """A tie is a solid contact or a joint."""

    a: Body
    b: Body
    holds: bool
    is_driven: bool
    """A belt or a motor drives the two bodies."""


def ties(world: World) -> Iterator[Tie]:
    """Yield all ties."""
    for contact in world.contacts:
        if not contact.flags & (SENSOR_A | SENSOR_B):
            holds = bool(contact.flags & TOUCHING)
            yield Tie(world.bodies[contact.a], world.bodies[contact.b], holds, holds and contact.slip != 0)
    for joint in world.joints:
        yield Tie(joint.a, joint.b, True, bool(joint.row.driving))


def wake_touched(world: World) -> None:
    """Wake the sleepers that have a contact or a joint with a body that stirs."""
    for a, b, _, _ in ties(world) if world.sleeper_count else ():
        if a.status & ASLEEP and stirs(b):
            wake_body(world, a)
        if b.status & ASLEEP and stirs(a):
            wake_body(world, b)
    partition_contacts(world)


def is_disturbed(world: World, slot: int) -> bool:
    """Return whether the body in a slot was disturbed since the last step."""
    return bool(world.tables.bodies["disturbed_at"][slot] == world.settings.tick)


def update_watchers(world: World) -> None:
    """Give the static sensors that have just been disturbed their pairs with the sleepers, since they wake nothing."""
    walls = (body for body in world.crossers if world.tables.bodies["motion"][body.slot] == STATIC)
    watching = [body for body in walls if is_disturbed(world, body.slot)] if world.sleeper_count else []
    world.partition_outdated |= bool(watching or world.watching)
    world.watching = watching


def rests(world: World, contact: ContactRow) -> bool:
    """Return whether a step has nothing to do for a contact."""
    status = world.bodies[contact.a].status | world.bodies[contact.b].status
    if contact.flags & SENSING and (is_disturbed(world, contact.a) or is_disturbed(world, contact.b)):
        return False
    return status & (ACTIVE | ASLEEP) == ASLEEP and is_alive(world, contact)


def partition_contacts(world: World) -> None:
    """Move the contacts of sleepers out of the step's way, and those of the woken back."""
    if not world.partition_outdated:
        return
    active: list[ContactRow] = []
    resting: list[ContactRow] = []
    for contact in sorted(world.resting + world.contacts, key=contact_order):
        (resting if rests(world, contact) else active).append(contact)
    world.contacts, world.resting, world.partition_outdated = active, resting, False


def tie_together(parents: dict[Body, Body], held: set[Body], tie: Tie) -> None:
    """Join two movable bodies' islands. A body that something drives is not at rest, however slowly it moves."""
    for own, other in ((tie.a, tie.b), (tie.b, tie.a)):
        if own.status & MOVABLE and (tie.is_driven or (not other.status & MOVABLE and stirs(other))):
            own.row.idle = 0.0
        if tie.holds and not other.status & MOVABLE:
            held.add(own)
    if tie.a.status & tie.b.status & MOVABLE:
        unite(parents, tie.a, tie.b)


def is_slow(world: World, row: BodyRow, travel: complex, turn: float, time: float) -> bool:
    """Return whether a move in this time has less energy than one at the idle speed."""
    limit = IDLE_SPEED * world.settings.unit * time
    return square_speed(row, twist(travel, turn)) <= limit * limit


def is_moving(world: World, row: BodyRow, dt: float) -> bool:
    """Return whether a body is not at rest. Its last move counts too, since a push-out shows in no velocity."""
    return not is_slow(world, row, row.velocity, row.spin, 1.0) or (
        row.moved_at == world.settings.tick
        and not is_slow(world, row, row.position - row.previous_position, row.angle - row.previous_angle, dt)
    )


def is_in_flight(world: World, row: BodyRow) -> bool:
    """Return whether a body would go on moving if nothing held it."""
    limit = DRIFT_SPEED * world.settings.unit
    undamped = twist(row.velocity if row.linear_damping == 0 else 0j, row.spin if row.angular_damping == 0 else 0.0)
    return times(world.settings.gravity, row.gravity_scale) != 0 or square_speed(row, undamped) > limit * limit


def moves_slowly(world: World, island: list[Body], held: set[Body]) -> bool:
    """Return whether an island is not at rest, however slow it is.

    It is gaining speed if the body whose energy changed most in the last engine step gained. It is falling freely if no
    immovable body holds it.
    """
    most_gain, most_loss, dust = 0.0, 0.0, 1e-9 * world.settings.unit
    for body in island:
        row = body.row
        before, now = square_speed(row, body.start.velocity), square_speed(row, twist(row.velocity, row.spin))
        gain = divide(now - before, row.inverse_mass)
        if now > dust * dust and now > before * (1 + 1e-9):
            most_gain = max(most_gain, gain)
        most_loss = max(most_loss, -gain)
    return most_gain > most_loss or (held.isdisjoint(island) and any(is_in_flight(world, body.row) for body in island))


def fall_asleep(world: World, dt: float) -> None:
    """Count each body's time at rest, and put the islands to sleep in which all have rested for long enough."""
    movable = [body for body in world.active if body.status & MOVABLE]
    for body in movable if dt > 0 else ():
        body.row.idle = 0.0 if is_moving(world, body.row, dt) else body.row.idle + dt
    if not any(body.row.idle >= IDLE_TIME for body in movable):
        return
    parents, held = dict[Body, Body](), set[Body]()
    for tie in ties(world):
        tie_together(parents, held, tie)
    islands: dict[Body, list[Body]] = {}
    for body in sorted(movable, key=lambda body: body.slot):  # Each ring runs in the order of the slots.
        islands.setdefault(root_in(parents, body), []).append(body)
    for ring in islands.values():
        if any(body.row.idle < IDLE_TIME for body in ring) or (dt > 0 and moves_slowly(world, ring, held)):
            continue
        for body, following in zip(ring, ring[1:] + ring[:1], strict=True):
            body.row.next_sleeper = following.slot
            body.row.velocity, body.row.spin, body.row.lag = 0j, 0.0, 0.0
            update_status(world, body)
            load_body(body)
            fit_boxes(world, body)
