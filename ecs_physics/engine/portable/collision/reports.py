"""Notes what happens to pairs of pieces while a step goes on.

A report changes no touch, so a step that fails can simply drop them. `touches.py` applies them all at the end.
"""

from typing import NamedTuple

from ecs_physics.core.planar import dot, turned
from ecs_physics.engine.layout import (
    BOTH_SENSORS,
    DYNAMIC,
    FRESH,
    INDEX_BITS,
    SENSOR_A,
    SENSOR_B,
    SOLID,
    TOUCHING,
    ContactRow,
    TouchRow,
)
from ecs_physics.engine.portable.body import Body, Collider, collider_with, sensor_flags
from ecs_physics.engine.portable.vector import Twist, left_of, linear, times, to_world, velocity_at
from ecs_physics.engine.portable.world import BEGIN, END, IMPULSE, PASS, Report, World, least_gap
from ecs_physics.engine.tuning import KEEP_MANIFOLD, RUNAWAY, SECOND_SENSOR_SHIFT


class BriefTouch(NamedTuple):
    """Two pieces met at the share `time` of the step, and may be apart again at its end. The normal is from a to b."""

    point: complex
    normal: complex
    speed: float
    impulse: float
    time: float


def velocity_against(a: Body, b: Body, point: complex) -> complex:
    """Return the velocity of body a against body b at a world point."""
    return velocity_at(a.velocity, point - a.frame.point) - velocity_at(b.velocity, point - b.frame.point)


def blank_touch() -> TouchRow:
    """Return a touch whose fields are all zero."""
    return TouchRow(
        id_a=0, id_b=0, sensor_part=0, part_a=0, part_b=0, layer_a=0, layer_b=0, layer_epoch=0, point=0j, normal=0j,
        speed=0.0, velocity_a=0j, velocity_b=0j, impulse=0.0, a=0, b=0, count=0, absence=0,
    )  # fmt: skip


def touch_of(contact: ContactRow) -> TouchRow:
    """Return a touch that names a contact's bodies and parts, and says nothing more."""
    touch = blank_touch()
    touch.id_a, touch.id_b = contact.key_a >> INDEX_BITS, contact.key_b >> INDEX_BITS
    touch.part_a, touch.part_b = contact.part_a, contact.part_b
    touch.a, touch.b = contact.a, contact.b
    return touch


def orient_touch(touch: TouchRow, flags: int) -> TouchRow:
    """Put a touch's bodies in the order of events, with the sensor or else the older first, and complete its key."""
    is_reversed = flags & SENSOR_B or (not flags & SENSOR_A and touch.id_a > touch.id_b)
    if is_reversed:
        touch.id_a, touch.id_b = touch.id_b, touch.id_a
        touch.part_a, touch.part_b = touch.part_b, touch.part_a
        touch.layer_a, touch.layer_b = touch.layer_b, touch.layer_a
        touch.velocity_a, touch.velocity_b = touch.velocity_b, touch.velocity_a
        touch.a, touch.b = touch.b, touch.a
        touch.normal = -touch.normal
    touch.sensor_part = touch.part_a if flags & (SENSOR_A | SENSOR_B) else SOLID
    if flags & BOTH_SENSORS:
        touch.sensor_part |= (touch.part_b + 1) << SECOND_SENSOR_SHIFT
    return touch


def add_report(world: World, kind: int, touch: TouchRow, flags: int, rank: float) -> None:
    """Add to the step's reports. The flags say which of the two pieces is a sensor."""
    touch.layer_epoch = world.settings.layer_epoch
    world.reports.append(Report(orient_touch(touch, flags), rank, kind))


def contact_point(world: World, contact: ContactRow) -> complex:
    """Return a contact's deeper point in the world, or the middle of two that are about as deep."""
    a, level = world.bodies[contact.a], KEEP_MANIFOLD * world.settings.unit
    if contact.gap_1 > contact.gap_0 + level:
        lever = contact.lever_0
    elif contact.gap_0 > contact.gap_1 + level:
        lever = contact.lever_1
    else:
        lever = (contact.lever_0 + contact.lever_1) / 2
    # Against a wall, the tangent's lever is to the moving body's surface, and not to the middle of the gap.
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
    at_a = velocity_at(velocity_a, touch.point - a.frame.point)
    at_b = velocity_at(velocity_b, touch.point - b.frame.point)
    touch.speed = max(dot(at_a - at_b, touch.normal), 0.0)
    touch.velocity_a, touch.velocity_b = linear(velocity_a), linear(velocity_b)
    contact.flags |= TOUCHING | FRESH
    add_report(world, BEGIN, touch, contact.flags, touch.speed)


def end_touch(world: World, contact: ContactRow) -> None:
    """Report that a contact has ceased to touch."""
    contact.flags &= ~(TOUCHING | FRESH)
    add_report(world, END, touch_of(contact), contact.flags, 0.0)


def report_impulse(world: World, contact: ContactRow, impulse: float) -> None:
    """Report an impulse on a fresh contact, which counts towards its `began`."""
    touch = touch_of(contact)
    touch.impulse = impulse
    add_report(world, IMPULSE, touch, contact.flags, 0.0)


def report_pass(world: World, a: Collider, b: Collider, brief: BriefTouch) -> None:
    """Report a brief touch. It outranks any contact, whose rank is a speed, and an earlier one outranks a later."""
    touch = blank_touch()
    touch.id_a, touch.id_b = a.body.row.id, b.body.row.id
    touch.part_a, touch.part_b = a.piece.part, b.piece.part
    touch.layer_a, touch.layer_b = a.layer, b.layer
    touch.point, touch.normal = brief.point, brief.normal
    touch.speed, touch.impulse = brief.speed, brief.impulse
    touch.velocity_a, touch.velocity_b = linear(a.body.velocity), linear(b.body.velocity)
    touch.a, touch.b = a.body.slot, b.body.slot
    add_report(world, PASS, touch, sensor_flags(a, b), RUNAWAY * (2 - brief.time))
