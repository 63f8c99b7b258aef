"""The rows that a joint has in the direct solver, one for each of its constraints.

Each mode of a constraint turns a row's error C and Jacobian J into the impulse

    clamp(keep * last - D (J v + bias), low, high).

With h the length of a solve and m the row's effective mass:

    rigid, limit   D = RIGID_STIFFNESS m   bias = C / h, capped unless the limit is open   keep = 0
    motor, grip    D = MOTOR_STIFFNESS m   bias = -speed                                   keep = 1
    pull           D = MOTOR_STIFFNESS m   bias = PULL_RATE C                              keep = 1

So the row's `base` is keep * last - D bias. Correcting all of the error in each solve is what keeps a pendulum's
energy. `joint_springs.py` has the springs and the servos.
"""

import math

from ecs_physics.core.planar import size
from ecs_physics.engine.layout import (
    ALONG,
    ANGLE,
    FORWARD,
    GRIP,
    LOWER,
    MOTOR,
    OFFSET_X,
    OFFSET_Y,
    PULL,
    RIGID,
    SERVO,
    SPRING,
    UPPER,
    ConstraintRow,
    JointRow,
)
from ecs_physics.engine.portable.body import Joint
from ecs_physics.engine.portable.dynamics.joint_grip import share_grip
from ecs_physics.engine.portable.dynamics.joint_measures import (
    is_adjusting,
    is_angular,
    is_being_adjusted,
    is_suspension,
    local_levers,
    room_in_limit,
    unit_of,
)
from ecs_physics.engine.portable.dynamics.joint_springs import prepare_spring
from ecs_physics.engine.portable.dynamics.nets import bearing_bias
from ecs_physics.engine.portable.dynamics.rows import (
    add_rows,
    change_of,
    each_row,
    is_effort,
    island_of,
    response,
    speed_of,
)
from ecs_physics.engine.portable.dynamics.system import AT_HIGH, AT_LOW, FREE, JointRows, Row, System
from ecs_physics.engine.portable.vector import ANGULAR, clamped, divide, times
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.tuning import (
    FASTEST_CORRECTION,
    KEEP_MANIFOLD,
    LEAST_WHIRL,
    MOST_CORRECTION,
    MOTOR_STIFFNESS,
    NET_CORRECTION,
    PULL_RATE,
    PULL_SPARE,
    RIGID_STIFFNESS,
    STALLED_SPEED,
)


def stiffening_scale(world: World) -> int:
    """Return how much greater a stiffening is as stored, for an effort of 1. It goes with the substep's square."""
    return world.effort * world.effort


def add_joint_rows(system: System, joint: Joint) -> None:
    """Add the blank rows of a joint that has a movable body."""
    source = JointRows(joint, add_rows(system, joint.a, joint.b, len(joint.constraints)))
    system.joints.append(source)
    for constraint, row in each_row(source):
        if constraint.mode in (SPRING, SERVO):
            row.a.spring_count += 1
            row.b.spring_count += 1
            row.b.wheel_count += is_suspension(constraint)


def mark_pin(source: JointRows) -> None:
    """Mark a joint's first two rows as a pin, if they are one and it has no other constraints than on its angle."""
    constraints = source.joint.constraints
    starts_with_pin = [(each.measure, each.mode) for each in constraints[:2]] == [(OFFSET_X, RIGID), (OFFSET_Y, RIGID)]
    if starts_with_pin and all(each.measure == ANGLE for each in constraints[2:]):
        source.rows[0].is_pin = source.rows[1].is_pin = True


def greatest_force(joint: JointRow, mode: int, is_last: bool) -> float:
    """Return the greatest force or torque of a constraint."""
    return joint.max_effort if mode == PULL or is_effort(mode, is_last) else joint.grip if mode == GRIP else math.inf


def prepare_bounds(joint: JointRow, mode: int, is_last: bool, row: Row, h: float) -> None:
    """Set a row's mass, stiffness and bounds."""
    is_driven = mode in (MOTOR, PULL, GRIP)
    mobility = response(row, row)
    most_impulse = greatest_force(joint, mode, is_last) * h
    if mobility > 0:
        row.mass = 1 / mobility
    else:  # Neither body may be able to turn.
        row.mass = most_impulse = 0.0
    row.low = 0.0 if mode == LOWER else -most_impulse
    row.high = 0.0 if mode == UPPER else most_impulse
    row.is_bounded = mode not in (RIGID, SPRING)
    row.stiffness = row.mass * (MOTOR_STIFFNESS if is_driven else RIGID_STIFFNESS)


def prepare_joint(world: World, source: JointRows, h: float, impulse_scale: float) -> None:
    """Set what lasts for an engine step, in rows that have been measured."""
    joint, scale = source.joint.row, stiffening_scale(world)
    lever_a, lever_b = map(size, local_levers(source.joint))
    for constraint, row in each_row(source):
        prepare_bounds(joint, constraint.mode, row is source.rows[-1], row, h)
        row.impulse = clamped(constraint.impulse * impulse_scale, row.low, row.high)
        row.state = AT_LOW if row.impulse <= row.low else AT_HIGH if row.impulse >= row.high else FREE
        row.stiffening = constraint.stiffening / scale
        row.last_stiffening = constraint.last_stiffening / scale
        if not is_angular(constraint):
            row.lever_a = lever_a if row.a.inverse_mass[ANGULAR] > 0 else 0.0
            row.lever_b = lever_b if row.b.inverse_mass[ANGULAR] > 0 else 0.0
        if constraint.mode in (SPRING, SERVO):
            prepare_spring(source.joint, constraint, row, h)


def motor_speed_of(joint: JointRow, position: float, pace: float, h: float) -> float:
    """Return a motor's speed. It gives way to limits, which move at `pace`, or it would strain against them."""
    if joint.settling and joint.holding:
        return pace
    lowest = pace - max(position - joint.low, 0.0) / h
    highest = pace + max(joint.high - position, 0.0) / h
    return clamped(joint.motor_speed, lowest, highest)


def speed_asked_of(joint: JointRow, constraint: ConstraintRow) -> float:
    """Return the speed that the user has asked of a motor, or of one row of a grip."""
    if constraint.mode == MOTOR:
        return joint.motor_speed
    return joint.velocity.real if constraint.measure == ALONG else joint.velocity.imag


def aim_at_speed(row: Row, speed: float) -> None:
    """Aim the row of a motor or of a pull."""
    row.target_speed = speed
    row.base = row.impulse + row.stiffness * speed


def wanted_impulse(row: Row) -> float:
    """Return the size of the impulse that would bring a row to its target speed, if it acted alone."""
    return abs(row.impulse - row.mass * (speed_of(row) - row.target_speed))


def limit_pull(along_x: Row, along_y: Row, limit: float) -> None:
    """Limit the force of a pull as a vector. Its two rows share the limit as their wanted impulses do."""
    wanted = complex(wanted_impulse(along_x), wanted_impulse(along_y))
    length = size(wanted)
    spare = (limit - length) * PULL_SPARE
    bounds = times(wanted, divide(limit, length)) if length > limit else wanted + complex(spare, spare)
    along_x.low, along_x.high = -bounds.real, bounds.real
    along_y.low, along_y.high = -bounds.imag, bounds.imag


def arc_error_of(row: Row, h: float) -> float:
    """Return by how much the turning of its bodies will change a pin's error in a solve.

    A Jacobian moves an anchor along its tangent, but a turn by t takes it round an arc. With the lever's parts r along
    the row and r' across it, the error will grow by (cos t - 1) r + (sin t - t) r', and that is undone ahead. Undone a
    solve late, it would drain a whirling arm. A spin that is over twice its slow mean may be gone after this solve, so
    that much of it is left out. That would upset a swing, which is drained too little to need any of this.
    """
    error = 0.0
    for node, radial, jacobian in ((row.a, row.radial_a, row.jacobian_a), (row.b, row.radial_b, row.jacobian_b)):
        slow_spin = node.slow_velocity[ANGULAR]
        if abs(slow_spin) * h <= LEAST_WHIRL:
            continue
        t = clamped(node.body.velocity[ANGULAR], min(2 * slow_spin, 0.0), max(2 * slow_spin, 0.0)) * h
        error -= t * t * (radial * (1 / 2) + t * jacobian[ANGULAR] * (1 / 6))
    return error


def bias_of(world: World, joint: JointRow, constraint: ConstraintRow, row: Row, h: float, *, is_in_net: bool) -> float:
    """Return the bias of a rigid row or of a limit. An open limit lets its bodies just reach it."""
    error = row.error
    if constraint.mode in (LOWER, UPPER):
        error -= joint.low if constraint.mode == LOWER else joint.high
        is_open = error > 0 if constraint.mode == LOWER else error < 0
        if is_open:
            return error / h
    elif row.is_pin:
        error += arc_error_of(row, h)
    cap = MOST_CORRECTION * world.effort * unit_of(world, constraint)
    cap += bearing_bias(row) if is_in_net else 0.0
    rate = min((NET_CORRECTION if is_in_net else 1) / h, FASTEST_CORRECTION * world.effort)
    return clamped(error * rate, -cap, cap)


def aim_joint(world: World, system: System, source: JointRows, h: float) -> None:
    """Set what lasts for one solve in one joint's rows."""
    joint = source.joint.row
    for index, (constraint, row) in enumerate(each_row(source)):
        # This is how fast the joint's length or its limits are moving.
        pace = joint.reel_speed + joint.glide_speed if is_being_adjusted(joint, constraint) else 0.0
        if constraint.mode in (RIGID, LOWER, UPPER):
            bias = bias_of(world, joint, constraint, row, h, is_in_net=island_of(system, row).is_net)
            row.base = -row.stiffness * (bias - pace)
        elif constraint.mode == SPRING:
            row.base = -row.spring_rate * row.error
        elif constraint.mode == SERVO:
            row.base = -row.spring_rate * (row.error - joint.target)
        elif constraint.mode == MOTOR and constraint.measure == joint.limited_measure:
            aim_at_speed(row, motor_speed_of(joint, row.error, pace, h))
        elif constraint.mode in (MOTOR, GRIP):
            aim_at_speed(row, speed_asked_of(joint, constraint))
        else:
            aim_at_speed(row, -(min(PULL_RATE, 1 / h) * row.error))
            if constraint.measure == OFFSET_Y and index > 0:
                limit_pull(source.rows[index - 1], row, joint.max_effort * h)
    if len(source.rows) > 1 and source.joint.constraints[0].mode == GRIP:
        share_grip(world, system, source, h)
    if is_adjusting(joint):
        joint.reel_left -= joint.reel_speed * h
        joint.glide_left -= joint.glide_speed * h


def aim_joints(world: World, system: System, h: float) -> None:
    """Set what lasts for one solve, in rows that have been measured."""
    for source in system.joints:
        aim_joint(world, system, source, h)


def aim_joint_for_impact(world: World, source: JointRows, dt: float) -> None:
    """Have a joint keep the speeds that it has. Open limits, and forces that are finite, have no time to act."""
    joint = source.joint.row
    prepare_joint(world, source, dt, impulse_scale=0.0)
    for constraint, row in each_row(source):
        mode = constraint.mode
        can_slip = constraint.measure == FORWARD and joint.grip < math.inf
        is_finite = mode in (SPRING, SERVO, PULL) or can_slip or greatest_force(joint, mode, False) < math.inf
        is_open = room_in_limit(joint, mode, row.error) > KEEP_MANIFOLD * unit_of(world, constraint)
        if is_finite or is_open:
            row.low = row.high = 0.0
            row.is_bounded = True
        row.stiffening = row.last_stiffening = 0.0
        speed = speed_of(row)
        row.target_speed = min(speed, 0.0) if mode == LOWER else max(speed, 0.0) if mode == UPPER else speed


def is_driving(world: World, joint: JointRow, constraint: ConstraintRow, row: Row) -> bool:
    """Return whether a motor turns. It does not if it has stalled, or if a limit has taken half of its speed."""
    speed = speed_of(row) + change_of(row)
    has_stalled = row.state != FREE and abs(speed) <= STALLED_SPEED * unit_of(world, constraint)
    return not has_stalled and abs(row.target_speed) > abs(speed_asked_of(joint, constraint)) / 2


def store_joints(world: World, system: System) -> None:
    """Put what the next engine step starts from in the joints and their constraints, as for an effort of 1."""
    scale = stiffening_scale(world)
    for source in system.joints:
        joint = source.joint.row
        joint.driving = False
        for constraint, row in each_row(source):
            constraint.impulse = row.impulse * world.effort + 0.0  # That turns -0.0 into 0.0.
            constraint.stiffening = row.stiffening * scale
            constraint.last_stiffening = row.last_stiffening * scale
            if constraint.mode in (MOTOR, GRIP):
                joint.driving |= is_driving(world, joint, constraint, row)
