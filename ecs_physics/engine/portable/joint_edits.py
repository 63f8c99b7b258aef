"""The edits of a joint's own row.

A joint's servo and its motor are its last constraints, in that order. These edits leave them as `configure` would, so
that a batch and a world agree. Adding zero turns -0.0 into 0.0.
"""

from typing import Any, NamedTuple

from ecs_physics.core.planar import turned
from ecs_physics.engine import access
from ecs_physics.engine.layout import FORWARD, MOST_CONSTRAINTS, MOTOR, SERVO, JointRow
from ecs_physics.engine.portable.dynamics.joint_measures import heading_of


class JointChange(NamedTuple):
    """What an edit does to one joint."""

    fields: dict[str, Any]
    new_modes: tuple[int, ...] = ()
    """The joint's last constraints start afresh with these modes."""


def with_motor(joint: JointRow, modes: list[int], speed: float, effort: float) -> JointChange | None:
    """Return the change that turns a motor on."""
    fields = {"motor_speed": speed + 0.0, "max_effort": effort}
    if MOTOR in modes:
        return None if (speed, effort) == (joint.motor_speed, joint.max_effort) else JointChange(fields)
    return with_one_more(modes, fields, (MOTOR,))


def with_target(joint: JointRow, modes: list[int], target: float) -> JointChange | None:
    """Return the change that turns a servo on."""
    fields = {"target": target + 0.0}
    if SERVO in modes:
        return None if target == joint.target else JointChange(fields)
    return with_one_more(modes, fields, (SERVO, MOTOR) if MOTOR in modes else (SERVO,))


def with_one_more(modes: list[int], fields: dict[str, Any], last_modes: tuple[int, ...]) -> JointChange | None:
    """Return a change that adds a constraint, if there is room for one."""
    has_room = len(modes) < MOST_CONSTRAINTS
    return JointChange(fields | {"constraint_count": len(modes) + 1}, last_modes) if has_room else None


def edited_joint(joint: JointRow, modes: list[int], kind: int, value: float, extra: float | None) -> JointChange | None:
    """Return what an edit does to a joint whose constraints have these modes, or None if it changes nothing."""
    if kind == access.SET_MOTOR:
        return with_motor(joint, modes, value, joint.max_effort if extra is None else extra)
    if kind == access.SET_TARGET:
        return with_target(joint, modes, value)
    return None if value == joint.target else JointChange({"target": value + 0.0})


def free_axis_of(joint: JointRow, rotation_a: complex, rotation_b: complex) -> complex:
    """Return the direction in which a slider moves, or a tire rolls."""
    return heading_of(joint, rotation_a) if joint.free_measure == FORWARD else turned(joint.axis, rotation_b)
