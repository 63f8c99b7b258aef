"""What a joint's constraints measure, and how far they are from being met. `layout.py` lists the measures.

Each measure is an error C, which depends on the poses, and a Jacobian J, for which dC/dt = J v.

With the levers r from the centres of mass to the anchors, and the offset d from anchor b to anchor a, most measures are
along a direction n, and have J = (n, r_a x n, -n, -r_b x n):

    OFFSET_X, OFFSET_Y   C = n . d           n is an axis of the world.
    ALONG, ACROSS        C = n . d           n turns with body b, so its lever reaches to anchor a: r_b + d.
    DISTANCE             C = |d| - length    n is d / |d|.
    FORWARD, SIDEWAYS    There is no C.      n turns with body a, and with its tire's steering.

The others are angles and the ropes of a pulley.
"""

from dataclasses import dataclass

from ecs_physics.core.planar import dot, size, turned
from ecs_physics.engine.layout import (
    ACROSS,
    ALONG,
    ANGLE,
    DISTANCE,
    FORWARD,
    GEARED,
    LOWER,
    OFFSET_X,
    OFFSET_Y,
    PULLEY,
    PULLEY_A,
    PULLEY_B,
    RIGID,
    SERVO,
    SIDEWAYS,
    SPRING,
    UPPER,
    ConstraintRow,
    JointRow,
)
from ecs_physics.engine.portable.body import Body, Joint
from ecs_physics.engine.portable.dynamics.rows import each_row
from ecs_physics.engine.portable.dynamics.system import JointRows, Row, System
from ecs_physics.engine.portable.vector import (
    ANGULAR,
    Pose,
    Twist,
    cross,
    left_of,
    linear,
    over,
    rotation_by,
    times,
    twist,
)
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.status import MOVABLE
from ecs_physics.engine.tuning import NEGLIGIBLE, PULLEY_STOP
from ecs_physics.engine.winding import unwound


def movable_end_of(joint: Joint) -> Body:
    """Return a joint's body a if that is movable, and else its body b."""
    return joint.a if joint.a.status & MOVABLE else joint.b


def local_levers(joint: Joint) -> tuple[complex, complex]:
    """Return the way from each body's centre of mass to its anchor, in that body's frame."""
    return joint.row.anchor_a - joint.a.row.centre, joint.row.anchor_b - joint.b.row.centre


def heading_of(tire: JointRow, rotation: complex) -> complex:
    """Return the direction in which a tire rolls, on a body with this rotation."""
    return turned(turned(tire.axis, rotation_by(tire.target)), rotation)


def is_angular(constraint: ConstraintRow) -> bool:
    """Return whether a constraint measures an angle."""
    return constraint.measure in (ANGLE, GEARED)


def is_suspension(constraint: ConstraintRow) -> bool:
    """Return whether a constraint is the spring of a wheel."""
    return constraint.mode == SPRING and constraint.measure == ALONG


def unit_of(world: World, constraint: ConstraintRow) -> float:
    """Return the size of a metre, or of a radian, in a constraint's own unit."""
    return 1.0 if is_angular(constraint) else world.settings.unit


def room_in_limit(joint: JointRow, mode: int, error: float) -> float:
    """Return how far a row is inside its limit, or zero if it is no limit."""
    return error - joint.low if mode == LOWER else joint.high - error if mode == UPPER else 0.0


def violation_of(joint: JointRow, mode: int, error: float) -> float:
    """Return how far a row is from being met, or zero if that does not matter."""
    if mode == LOWER:
        return min(error - joint.low, 0.0)
    if mode == UPPER:
        return max(error - joint.high, 0.0)
    return error if mode == RIGID else 0.0


def is_adjusting(joint: JointRow) -> bool:
    """Return whether a joint is on its way to a new length or new limits."""
    return joint.settling > 0 or joint.reel_speed != 0


def is_being_adjusted(joint: JointRow, constraint: ConstraintRow) -> bool:
    """Return whether a constraint follows the length or the limits that are being adjusted."""
    if not is_adjusting(joint) or constraint.measure != joint.limited_measure:
        return False
    return constraint.mode not in (SPRING, SERVO) or constraint.measure == DISTANCE  # Only a `Spring` has a length.


@dataclass(slots=True)
class Anchors:
    """These are a joint's anchors, in the world's frame."""

    lever_a: complex
    lever_b: complex
    point_a: complex
    point_b: complex
    offset: complex


def span_of(world: World, line: complex) -> tuple[float, complex]:
    """Return the length of a line, and its direction."""
    length = size(line)
    return length, over(line, length) if length > NEGLIGIBLE * world.settings.unit else 1 + 0j


def set_jacobian(row: Row, direction: complex, lever_a: complex, lever_b: complex) -> None:
    """Give a row the Jacobian of a measure along a direction."""
    row.jacobian_a = twist(direction, cross(lever_a, direction))
    row.jacobian_b = twist(-direction, -cross(lever_b, direction))


def measure_offset(anchors: Anchors, direction: complex, row: Row) -> None:
    """Measure the offset along an axis of the world."""
    row.error = dot(direction, anchors.offset)
    row.radial_a = dot(direction, anchors.lever_a)
    row.radial_b = -dot(direction, anchors.lever_b)
    set_jacobian(row, direction, anchors.lever_a, anchors.lever_b)


def measure_slide(anchors: Anchors, direction: complex, row: Row) -> None:
    """Measure the offset along a direction that turns with body b."""
    row.error = dot(direction, anchors.offset)
    set_jacobian(row, direction, anchors.lever_a, anchors.lever_b + anchors.offset)


def measure_distance(world: World, joint: JointRow, anchors: Anchors, row: Row) -> None:
    """Measure the distance between the anchors, less the joint's length."""
    distance, direction = span_of(world, anchors.offset)
    row.error = distance - joint.length
    row.curvature = 2 / max(distance, NEGLIGIBLE * world.settings.unit)
    set_jacobian(row, direction, anchors.lever_a, anchors.lever_b)


def measure_tire(joint: JointRow, measure: int, anchors: Anchors, row: Row) -> None:
    """Give a row the Jacobian of the speed at which a tire rolls, or slips to its left."""
    heading = heading_of(joint, row.a.pose.rotation)
    set_jacobian(row, heading if measure == FORWARD else left_of(heading), anchors.lever_a, 0j)


def measure_angle(joint: JointRow, constraint: ConstraintRow, row: Row) -> None:
    """Measure C = ratio angle_a - angle_b - the joint's angle. Only a gear has a ratio, and it counts whole turns."""
    ratio = joint.ratio if constraint.measure == GEARED else 1.0
    angle_a = row.a.angle + row.a.body.row.winding
    angle_b = row.b.angle + row.b.body.row.winding
    error = ratio * angle_a - angle_b - joint.angle
    if constraint.measure == ANGLE and constraint.mode == RIGID:
        error = unwound(error, 0.0, 0.0)
    elif constraint.measure == ANGLE == joint.limited_measure:
        error = unwound(error, joint.low, joint.high)
    row.error = error
    row.jacobian_a = 0.0, 0.0, ratio
    row.jacobian_b = 0.0, 0.0, -1.0


def add_rope(world: World, side: complex, lever: complex, factor: float, row: Row) -> Twist:
    """Add one side of a pulley's rope, from its wheel to its anchor, to a row's error. Return that end's Jacobian."""
    length, direction = span_of(world, side)
    row.error += factor * length
    direction = times(direction, factor)
    return twist(direction, cross(lever, direction))


def measure_pulley(world: World, joint: JointRow, measure: int, anchors: Anchors, row: Row) -> None:
    """Measure C = side_a + ratio side_b - length, for the whole rope.

    Nor may one side take all of it, so in `PULLEY_A` and `PULLEY_B` the other side counts as `PULLEY_STOP`, which stops
    its anchor short of its wheel.
    """
    stop = PULLEY_STOP * world.settings.unit * (joint.ratio if measure == PULLEY_A else 1.0)
    row.error = -joint.length if measure == PULLEY else stop - joint.length
    if measure != PULLEY_B:
        row.jacobian_a = add_rope(world, anchors.point_a - joint.over_a, anchors.lever_a, 1.0, row)
    if measure != PULLEY_A:
        row.jacobian_b = add_rope(world, anchors.point_b - joint.over_b, anchors.lever_b, joint.ratio, row)


def anchors_of(joint: Joint, a: Pose, b: Pose) -> Anchors:
    """Return a joint's anchors, with its bodies' centres of mass at these poses."""
    local_a, local_b = local_levers(joint)
    lever_a, lever_b = turned(local_a, a.rotation), turned(local_b, b.rotation)
    point_a, point_b = a.point + lever_a, b.point + lever_b
    return Anchors(lever_a, lever_b, point_a, point_b, offset=point_a - point_b)


def measure_joint(world: World, source: JointRows) -> None:
    """Set the errors and the Jacobians of a joint's rows, from its nodes' poses."""
    if not source.rows:
        return
    joint, pose_b = source.joint.row, source.rows[0].b.pose
    anchors = anchors_of(source.joint, source.rows[0].a.pose, pose_b)
    for constraint, row in each_row(source):
        measure = constraint.measure
        if measure in (OFFSET_X, OFFSET_Y):
            measure_offset(anchors, 1 + 0j if measure == OFFSET_X else 1j, row)
        elif is_angular(constraint):
            measure_angle(joint, constraint, row)
        elif measure in (ALONG, ACROSS):
            axis = joint.axis if measure == ALONG else left_of(joint.axis)
            measure_slide(anchors, turned(axis, pose_b.rotation), row)
        elif measure == DISTANCE:
            measure_distance(world, joint, anchors, row)
        elif measure in (FORWARD, SIDEWAYS):
            measure_tire(joint, measure, anchors, row)
        else:
            measure_pulley(world, joint, measure, anchors, row)
    if is_adjusting(joint):  # The part of a change that has yet to take effect is no error.
        for constraint, row in each_row(source):
            if is_being_adjusted(joint, constraint):
                row.error += joint.reel_left + joint.glide_left


def measure_joints(world: World, system: System) -> None:
    """Put the nodes where their bodies' shifts have taken them, and measure all the system's joints there."""
    for node in system.nodes:
        start, shift = node.body.start, node.body.shift
        node.angle = start.angle + shift[ANGULAR]
        node.pose = Pose(start.centre + linear(shift), rotation_by(node.angle) if shift[ANGULAR] else start.rotation)
    for source in system.joints:
        measure_joint(world, source)
