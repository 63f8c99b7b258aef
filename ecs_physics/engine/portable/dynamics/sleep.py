"""Wakes the bodies that are asleep, and until then keeps their contacts out of the step's way.

Bodies that have contacts or joints with each other fall asleep together, and wake together. Those that sleep together
are a *ring*, in which each body's `next_sleeper` is the slot of the next.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ecs_physics.engine.layout import DYNAMIC, NO_BODY, SENSING, SENSOR_A, SENSOR_B, STATIC, TOUCHING, ContactRow
from ecs_physics.engine.portable.body import Body, Collider, other_end
from ecs_physics.engine.portable.caches import load_body, update_status
from ecs_physics.engine.portable.collision.broadphase import find_colliders
from ecs_physics.engine.portable.dynamics.joints import update_joints
from ecs_physics.engine.portable.vector import box_grown, boxes_meet
from ecs_physics.engine.portable.world import World, contact_order, is_alive
from ecs_physics.engine.status import ACTIVE, ASLEEP, MOVABLE
from ecs_physics.engine.tuning import WAKE_MARGIN


def wake_body(world: World, body: Body) -> None:
    """Wake a body's whole ring, and start the body's time at rest anew.

    This works on the table itself, so within a step it is only for bodies that have not moved.
    """
    table = world.tables.bodies
    table["idle"][body.slot] = 0.0
    while table["next_sleeper"][body.slot] != NO_BODY:
        following = int(table["next_sleeper"][body.slot])
        table["next_sleeper"][body.slot], table["idle"][body.slot] = NO_BODY, 0.0
        world.tables.read_bodies([body])
        update_status(world, body)
        load_body(body)
        if not 0 <= following < len(world.bodies):
            break
        body = world.bodies[following]


def wake_near(world: World, colliders: list[Collider]) -> None:
    """Wake what lies on some immovable colliders."""
    if not world.sleeper_count:
        return
    for own in colliders:
        if own.piece.sensor:  # Nothing lies on it.
            continue
        around = box_grown(own.box, WAKE_MARGIN * world.settings.unit)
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


def keeps_others_awake(body: Body) -> bool:
    """Return whether a body keeps those awake that it has a contact or a joint with."""
    return bool(body.status & MOVABLE or (body.status & ACTIVE and (body.row.velocity != 0 or body.row.spin != 0)))


class Tie(NamedTuple):
    """A tie is a solid contact or a joint."""

    a: Body
    b: Body
    holds: bool
    """The tie is not just a contact that is about to touch."""
    is_driven: bool
    """A belt or a motor drives the two bodies."""


def ties(world: World) -> Iterator[Tie]:
    """Yield all ties."""
    for contact in world.contacts:
        if not contact.flags & (SENSOR_A | SENSOR_B):
            a, b = world.bodies[contact.a], world.bodies[contact.b]
            holds = bool(contact.flags & TOUCHING)
            yield Tie(a, b, holds=holds, is_driven=holds and contact.slip != 0)
    for joint in world.joints:
        yield Tie(joint.a, joint.b, holds=True, is_driven=bool(joint.row.driving))


def wake_each_other(world: World, a: Body, b: Body) -> None:
    """Wake whichever of two tied bodies is asleep, if the other keeps others awake."""
    if a.status & ASLEEP and keeps_others_awake(b):
        wake_body(world, a)
    if b.status & ASLEEP and keeps_others_awake(a):
        wake_body(world, b)


def wake_touched(world: World) -> None:
    """Wake the sleepers that have a solid contact or a joint with a body that keeps others awake."""
    if world.sleeper_count:
        for tie in ties(world):
            wake_each_other(world, tie.a, tie.b)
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
    world.contacts, world.resting = active, resting
    world.partition_outdated = False
