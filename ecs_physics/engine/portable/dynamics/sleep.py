"""Bodies that have contacts or joints with each other fall asleep together, and wake together.

The bodies that sleep together are a ring, in which each row names the slot of the next.
"""

from collections.abc import Iterator

from ecs_physics.core.planar import dot
from ecs_physics.engine.layout import DYNAMIC, NO_BODY, SENSOR_A, SENSOR_B, TOUCHING, BodyRow, ContactRow
from ecs_physics.engine.portable.body import ACTIVE, ASLEEP, MOVABLE, Body, Collider, other_end
from ecs_physics.engine.portable.caches import load_body, update_status
from ecs_physics.engine.portable.collision.broadphase import find_colliders
from ecs_physics.engine.portable.dynamics.joints import update_joints
from ecs_physics.engine.portable.vector import box_grown, boxes_meet
from ecs_physics.engine.portable.world import World, contact_order, is_alive
from ecs_physics.engine.tuning import IDLE_SPEED, IDLE_TIME, MARGIN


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


def ties(world: World) -> Iterator[tuple[Body, Body, bool]]:
    """Yield the two bodies of each solid contact and of each joint, and whether a belt or a motor drives them."""
    for contact in world.contacts:
        if not contact.flags & (SENSOR_A | SENSOR_B):
            yield world.bodies[contact.a], world.bodies[contact.b], bool(contact.slip != 0 and contact.flags & TOUCHING)
    for joint in world.joints:
        yield joint.a, joint.b, bool(joint.row.driving)


def wake_touched(world: World) -> None:
    """Wake the sleepers that have a contact or a joint with a body that stirs."""
    for a, b, _ in ties(world) if world.sleeper_count else ():
        if a.status & ASLEEP and stirs(b):
            wake_body(world, a)
        if b.status & ASLEEP and stirs(a):
            wake_body(world, b)
    partition_contacts(world)


def rests(world: World, contact: ContactRow) -> bool:
    """Return whether a step has nothing to do for a contact."""
    status = world.bodies[contact.a].status | world.bodies[contact.b].status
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


def root_of(parents: dict[Body, Body], body: Body) -> Body:
    """Return the body that stands for a body's island, and shorten the way there."""
    while parents[body] is not body:
        parents[body] = parents[parents[body]]
        body = parents[body]
    return body


def tie(parents: dict[Body, Body], a: Body, b: Body, driven: bool) -> None:
    """Join two movable bodies' islands. A body that something drives is not at rest, however slowly it moves."""
    for own, other in ((a, b), (b, a)):
        if own.status & MOVABLE and (driven or (not other.status & MOVABLE and stirs(other))):
            own.row.idle = 0.0
    if a.status & b.status & MOVABLE:
        parents[root_of(parents, a)] = root_of(parents, b)


def is_slow(world: World, row: BodyRow, travel: complex, turn: float, time: float) -> bool:
    """Return whether a move in this time has less energy than one at the idle speed."""
    gyration = row.inverse_mass / row.inverse_moment if row.inverse_moment > 0 else 0.0
    limit = IDLE_SPEED * world.settings.unit * time
    return dot(travel, travel) + turn * turn * gyration <= limit * limit


def is_moving(world: World, row: BodyRow, dt: float) -> bool:
    """Return whether a body is not at rest. Its last move counts too, since a push-out shows in no velocity."""
    return not is_slow(world, row, row.velocity, row.spin, 1.0) or (
        row.moved_at == world.settings.tick
        and not is_slow(world, row, row.position - row.previous_position, row.angle - row.previous_angle, dt)
    )


def fall_asleep(world: World, dt: float) -> None:
    """Count each body's time at rest, and put the islands to sleep in which all have rested for long enough."""
    movable = [body for body in world.active if body.status & MOVABLE]
    for body in movable if dt > 0 else ():
        body.row.idle = 0.0 if is_moving(world, body.row, dt) else body.row.idle + dt
    if not any(body.row.idle >= IDLE_TIME for body in movable):
        return
    parents = {body: body for body in movable}
    for a, b, driven in ties(world):
        tie(parents, a, b, driven)
    islands: dict[Body, list[Body]] = {}
    for body in sorted(movable, key=lambda body: body.slot):  # Each ring runs in the order of the slots.
        islands.setdefault(root_of(parents, body), []).append(body)
    for ring in islands.values():
        if any(body.row.idle < IDLE_TIME for body in ring):
            continue
        for body, following in zip(ring, ring[1:] + ring[:1], strict=True):
            body.row.next_sleeper = following.slot
            body.row.velocity, body.row.spin, body.row.lag = 0j, 0.0, 0.0
            update_status(world, body)
            load_body(body)
