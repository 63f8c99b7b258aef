"""Reads the members of a group. `access.py` lists the kinds of reading."""

from collections.abc import Iterable
from dataclasses import replace

from ecs_physics.core.planar import dot, turned
from ecs_physics.engine import access
from ecs_physics.engine.layout import ANGLE, FORWARD, NO_BODY, BodyRow, JointRow
from ecs_physics.engine.portable.characters.commands import character_of, read_character
from ecs_physics.engine.portable.edits import Rows
from ecs_physics.engine.portable.joint_edits import free_axis_of
from ecs_physics.engine.portable.queries.contact_lists import TouchEntry
from ecs_physics.engine.portable.vector import times
from ecs_physics.engine.winding import unwound


def point_on(body: BodyRow, point: complex) -> complex:
    """Return a point of a body's frame in the world."""
    return turned(point, body.rotation) + body.position


def velocity_of_point(body: BodyRow, point: complex) -> complex:
    """Return the velocity of a world point that moves with a body."""
    lever = point - point_on(body, body.centre)
    return body.velocity + times(complex(-lever.imag, lever.real), body.spin)


def read_body(rows: Rows, body: BodyRow, kind: int, argument: complex) -> complex:
    """Return one reading of a body. One of a single number has that as its x."""
    if kind >= access.FIRST_CHARACTER_READING:
        character = character_of(rows.characters, body, rows.settings)
        return read_character(character, kind, lambda slot: rows.body(slot).id if 0 <= slot < rows.slot_count else 0)
    has_moved, share = body.moved_at == rows.settings.tick, argument.real
    if kind == access.READ_BLENDED_POSITION and has_moved:
        return body.previous_position + times(body.position - body.previous_position, share)
    if kind == access.READ_BLENDED_ANGLE and has_moved:
        return body.previous_angle + (body.angle - body.previous_angle) * share
    return {
        access.READ_POSITION: body.position,
        access.READ_ANGLE: body.angle,
        access.READ_VELOCITY: body.velocity,
        access.READ_SPIN: body.spin,
        access.READ_SLEEPING: float(body.next_sleeper != NO_BODY),
        access.READ_POINT: point_on(body, argument),
        access.READ_BLENDED_POSITION: body.position,  # A teleport is not blended.
        access.READ_BLENDED_ANGLE: body.angle,
    }[kind]


def read_joint(rows: Rows, joint: JointRow, kind: int) -> float:
    """Return one reading of a joint."""
    if kind in (access.READ_MOTOR_EFFORT, access.READ_JOINT_FORCE):
        return joint.force if kind == access.READ_JOINT_FORCE else joint.effort
    a = rows.body(joint.a)
    ground = replace(a, position=0j, rotation=1 + 0j, velocity=0j, spin=0.0, angle=0.0, centre=0j, winding=0.0)
    b = ground if joint.b == NO_BODY else rows.body(joint.b)
    if joint.free_measure == ANGLE:
        angle = (a.angle + a.winding) - (b.angle + b.winding) - joint.angle
        angle = unwound(angle, joint.low, joint.high) if joint.limited_measure == ANGLE else angle
        return angle if kind == access.READ_JOINT_POSITION else a.spin - b.spin
    point, axis = point_on(a, joint.anchor_a), free_axis_of(joint, a.rotation, b.rotation)
    if kind == access.READ_JOINT_POSITION:
        return joint.target if joint.free_measure == FORWARD else dot(point - point_on(b, joint.anchor_b), axis)
    return dot(velocity_of_point(a, point) - velocity_of_point(b, point), axis)


def read_members(rows: Rows, kind: int, slots: list[int], argument: complex) -> list[float]:
    """Return the numbers of each member in turn."""
    if kind >= access.FIRST_JOINT_READING:
        return [read_joint(rows, JointRow(*rows.joints.item(slot)), kind) for slot in slots]
    values = [read_body(rows, rows.body(slot), kind, argument) for slot in slots]
    return [number for value in values for number in (value.real, value.imag)[: access.WIDTHS[kind]]]


def flag_members(entries: Iterable[TouchEntry], slots: list[int], mask: int, ignored_slot: int) -> list[bool]:
    """Say of each member whether it has an entry with a part on one of some layers."""
    flagged = {each.own for each in entries if mask >> (each.layer - 1) & 1 and each.other != ignored_slot}
    return [slot in flagged for slot in slots]
