"""Turns what pairs of pieces did in a step into one `began` and one `ended` for each pair of bodies.

A touch counts the contacts that hold it open. Contacts report only when they begin or cease to touch, and the reports
are applied together at the end of the step.

A body that is disabled, moved and enabled between two steps, as a pooled shot is, starts afresh. If it at once meets
what it last touched, the old touch ends in that step and the new one begins in the next, so that their order is clear.
"""

import itertools
from dataclasses import replace

from ecs_physics.core.planar import dot, turned
from ecs_physics.engine.layout import (
    BOTH_SENSORS,
    DYNAMIC,
    FRESH,
    INDEX_BITS,
    OWED,
    SENSOR_A,
    SENSOR_B,
    SOLID,
    STATIC,
    TOUCHING,
    ContactRow,
    TouchRow,
)
from ecs_physics.engine.portable.body import Body, Collider, collider_with, sensor_flags, share_a_group
from ecs_physics.engine.portable.collision.broadphase import kept_apart, layers_collide
from ecs_physics.engine.portable.vector import Twist, left_of, linear, times, to_world, velocity_at
from ecs_physics.engine.portable.world import BEGIN, END, IMPULSE, PASS, Report, World, id_pair, least_gap
from ecs_physics.engine.protocol import PairKey
from ecs_physics.engine.tuning import KEEP_MANIFOLD, RUNAWAY


def velocity_against(a: Body, b: Body, point: complex) -> complex:
    """Return the velocity of body a against body b at a world point."""
    return velocity_at(a.velocity, point - a.frame.point) - velocity_at(b.velocity, point - b.frame.point)


def key_of(touch: TouchRow) -> PairKey:
    """Return the key that touches are found and sorted by."""
    return touch.id_a, touch.id_b, touch.sensor_part


def are_touching(world: World, id_a: int, id_b: int) -> bool:
    """Return whether two bodies were in solid contact after the last step."""
    return (*id_pair(id_a, id_b), SOLID) in world.touches


def orient(touch: TouchRow, flags: int) -> TouchRow:
    """Put a touch's bodies in the order of events, set its key, and return it."""
    if flags & SENSOR_B or (not flags & SENSOR_A and touch.id_a > touch.id_b):
        touch.id_a, touch.id_b = touch.id_b, touch.id_a
        touch.part_a, touch.part_b = touch.part_b, touch.part_a
        touch.layer_a, touch.layer_b = touch.layer_b, touch.layer_a
        touch.velocity_a, touch.velocity_b = touch.velocity_b, touch.velocity_a
        touch.a, touch.b = touch.b, touch.a
        touch.normal = -touch.normal
    touch.sensor_part = touch.part_a if flags & (SENSOR_A | SENSOR_B) else SOLID
    if flags & BOTH_SENSORS:
        touch.sensor_part |= touch.part_b + 1 << 32
    return touch


def touch_of(contact: ContactRow) -> TouchRow:
    """Return a touch that names a contact's bodies and parts, and says nothing more."""
    return TouchRow(
        contact.key_a >> INDEX_BITS, contact.key_b >> INDEX_BITS, SOLID, contact.part_a, contact.part_b,
        layer_a=0, layer_b=0, layer_epoch=0, point=0j, normal=0j, speed=0.0, velocity_a=0j, velocity_b=0j,
        impulse=0.0, a=contact.a, b=contact.b, count=0, absence=0,
    )  # fmt: skip


def report(world: World, kind: int, touch: TouchRow, flags: int, rank: float) -> None:
    """Add to the step's reports. The flags say which of the two pieces is a sensor."""
    touch.layer_epoch = world.settings.layer_epoch
    world.reports.append(Report(orient(touch, flags), rank, kind))


def contact_point(world: World, contact: ContactRow) -> complex:
    """Return a contact's deeper point in the world, or the middle of two that are about as deep."""
    a, level = world.bodies[contact.a], KEEP_MANIFOLD * world.settings.unit
    if contact.gap_1 > contact.gap_0 + level:
        lever = contact.lever_0
    elif contact.gap_0 > contact.gap_1 + level:
        lever = contact.lever_1
    else:
        lever = (contact.lever_0 + contact.lever_1) / 2
    along = contact.tangent_lever - (0.0 if a.row.motion == DYNAMIC else least_gap(contact) / 2)
    return to_world(a.frame, times(contact.normal, along) - times(left_of(contact.normal), lever))


def begin_touch(world: World, contact: ContactRow, velocity_a: Twist, velocity_b: Twist) -> None:
    """Report that a contact has begun to touch. The velocities are those that its bodies had just before."""
    a, b = world.bodies[contact.a], world.bodies[contact.b]
    collider_a, collider_b = collider_with(a, contact.key_a), collider_with(b, contact.key_b)
    if collider_a is None or collider_b is None:
        return  # Only a state from outside has such a contact.
    touch = touch_of(contact)
    touch.layer_a, touch.layer_b = collider_a.layer, collider_b.layer
    touch.point, touch.normal = contact_point(world, contact), turned(contact.normal, a.frame.rotation)
    closing = velocity_at(velocity_a, touch.point - a.frame.point) - velocity_at(
        velocity_b, touch.point - b.frame.point
    )
    touch.speed = max(dot(closing, touch.normal), 0.0)
    touch.velocity_a, touch.velocity_b = linear(velocity_a), linear(velocity_b)
    contact.flags |= TOUCHING | FRESH
    report(world, BEGIN, touch, contact.flags, touch.speed)


def end_touch(world: World, contact: ContactRow) -> None:
    """Report that a contact has ceased to touch."""
    contact.flags &= ~(TOUCHING | FRESH)
    report(world, END, touch_of(contact), contact.flags, 0.0)


def report_impulse(world: World, contact: ContactRow, impulse: float) -> None:
    """Report an impulse on a fresh contact, which counts towards its `began`."""
    touch = touch_of(contact)
    touch.impulse = impulse
    report(world, IMPULSE, touch, contact.flags, 0.0)


def report_pass(
    world: World,
    a: Collider,
    b: Collider,
    point: complex,
    normal: complex,
    *,
    speed: float,
    impulse: float,
    time: float,
) -> None:
    """Report that two pieces met at this share of the step. They may be apart again at its end."""
    touch = TouchRow(
        a.body.row.id, b.body.row.id, SOLID, a.piece.part, b.piece.part, a.layer, b.layer, layer_epoch=0,
        point=point, normal=normal, speed=speed, velocity_a=linear(a.body.velocity), velocity_b=linear(b.body.velocity),
        impulse=impulse, a=a.body.slot, b=b.body.slot, count=0, absence=0,
    )  # fmt: skip
    report(world, PASS, touch, sensor_flags(a, b), RUNAWAY * (2 - time))


def was_switched_off(world: World, touch: TouchRow) -> bool:
    """Return whether a body of a touch has been disabled since the last step, if only for a moment."""
    rows = world.tables.bodies[[touch.a, touch.b]]
    return bool(((rows["switched_off_at"] == world.settings.tick + 1) & (rows["motion"] != STATIC)).any())


def may_wait(world: World, touch: TouchRow) -> bool:
    """Return whether a touch that nothing holds open may wait for a step, since a resting contact can flicker."""
    a, b = world.bodies[touch.a], world.bodies[touch.b]
    return (
        touch.sensor_part == SOLID
        and (a.row.id, b.row.id) == (touch.id_a, touch.id_b)
        and (a.row.motion != STATIC or b.row.motion != STATIC)
        and bool(a.colliders and b.colliders)
        and layers_collide(world, a.row.layer, b.row.layer)
        and not share_a_group(a, b)
        and not kept_apart(world, a.row.id, b.row.id)
        and not was_switched_off(world, touch)
    )


def starts_afresh(world: World, touch: TouchRow, count: int, best: Report) -> bool:
    """Return whether a report opens a new touch in place of one that had this count when the step began."""
    is_callers = best.kind == PASS and best.rank == 0  # A character's touch has no count even while it lasts.
    return count <= 0 and touch.absence < OWED and not is_callers and was_switched_off(world, touch)


def count_reports(world: World, began: list[TouchRow], ended: list[TouchRow]) -> None:
    """Apply the reports, and list the touches that are new or are replaced. A pass makes a touch's absence -1."""
    ordered = sorted(enumerate(world.reports), key=lambda each: key_of(each[1].touch))
    for key, reports in itertools.groupby(ordered, key=lambda each: key_of(each[1].touch)):
        change, early_change, passed, impulse, best = 0, 0, False, 0.0, None
        for number, each in reports:
            change += (each.kind == BEGIN) - (each.kind == END)
            if number < world.early_reports:
                early_change = change
            passed |= each.kind == PASS
            impulse += each.touch.impulse
            if each.kind in (BEGIN, PASS) and (best is None or each.rank > best.rank):
                best = each
        touch = world.touches.get(key)
        if touch is None:
            if best is None:
                continue
            touch = world.touches[key] = best.touch
            touch.impulse = impulse
            began.append(touch)
        elif best and starts_afresh(world, touch, touch.count + early_change, best):
            ended.append(touch)
            touch = world.touches[key] = replace(best.touch, impulse=impulse, count=touch.count, absence=OWED + 1)
        touch.count = max(touch.count + change, 0)
        if touch.absence < OWED and (touch.count or best):
            touch.absence = 0 if touch.count else -(passed or was_switched_off(world, touch))


def forerunner_of(world: World, touch: TouchRow, began: list[TouchRow]) -> TouchRow | None:
    """Return the touch that a new one goes on from, if any.

    A part that turns from solid to sensor or back, inside a sensor that senses both, gives their touch another key.
    """
    is_disturbed = world.settings.tick in world.tables.bodies["disturbed_at"][[touch.a, touch.b]]
    if touch.sensor_part == SOLID or not is_disturbed or was_switched_off(world, touch):
        return None
    of_two_sensors = touch.sensor_part >> 32 != 0
    for ids in ((touch.id_a, touch.id_b), (touch.id_b, touch.id_a)):
        for old in (world.touches[key] for key in sorted(world.touches) if key[:2] == ids and key[2] != SOLID):
            if old.count or old.absence or (old.sensor_part >> 32 != 0) == of_two_sensors:
                continue
            # The touch with a solid has the hitbox as its a.
            if old.id_a == touch.id_a:
                is_same_hitbox = old.part_a == touch.part_a
            else:
                is_same_hitbox = old.part_a == touch.part_b if of_two_sensors else old.part_b == touch.part_a
            if is_same_hitbox and all(old is not each for each in began):
                return old
    return None


def are_present(world: World, touch: TouchRow) -> bool:
    """Return whether both bodies of a touch are alive and enabled."""
    a, b = world.tables.bodies[touch.a], world.tables.bodies[touch.b]
    return (a["id"], b["id"]) == (touch.id_a, touch.id_b) and not (a["disabled"] or b["disabled"])


def close_absent_touches(world: World, began: list[TouchRow], ended: list[TouchRow]) -> None:
    """Remove the touches that nothing has held open for long enough, and give the `began`s that are owed."""
    for key, touch in list(world.touches.items()):
        if touch.absence > OWED:
            touch.absence = OWED
        elif touch.absence == OWED and are_present(world, touch):
            touch.absence = 0
            began.append(touch)
        elif touch.absence == OWED:
            del world.touches[key]
        elif not touch.count:
            if touch.absence >= may_wait(world, touch):
                ended.append(world.touches.pop(key))
            touch.absence += 1


def settle_touches(world: World) -> tuple[list[TouchRow], list[TouchRow]]:
    """Return the touches that began in this step and those that ended, each in the order of their keys."""
    began, ended = list[TouchRow](), list[TouchRow]()
    count_reports(world, began, ended)
    for touch in list(began) if world.settings.disturbed_at == world.settings.tick else ():
        if old := forerunner_of(world, touch, began):
            del world.touches[key_of(old)]
            began.remove(touch)
            touch.impulse = 0.0
    close_absent_touches(world, began, ended)
    return sorted(began, key=key_of), sorted(ended, key=key_of)


def recount_touches(world: World) -> None:
    """Make the touches' counts true to the contacts, where the reports that would have done so are lost."""
    for each in world.touches.values():
        each.count = 0
    for contact in world.contacts + world.resting:
        if not contact.flags & TOUCHING:
            continue
        if touch := world.touches.get(key_of(orient(touch_of(contact), contact.flags))):
            touch.count, touch.absence = touch.count + 1, OWED * (touch.absence == OWED)
        else:
            contact.flags &= ~TOUCHING
