"""Turns joints into rows of the direct solver.

Every constraint of a joint is a row with an error C, a Jacobian J and the impulse

    clamp(keep * last - D (J v + bias), low, high).

With h the substep and m the row's effective mass:

    rigid, limit   D = RIGID_STIFFNESS m   bias = C / h, capped unless the limit is open   keep = 0
    motor          D = MOTOR_STIFFNESS m   bias = -speed                                   keep = 1
    pull           D = MOTOR_STIFFNESS m   bias = rate * C                                 keep = 1

Correcting all of the error in each substep is what keeps a pendulum's energy. A spring of stiffness k and damping c
gives -h k (C + theta h J v) - h c J v. It is explicit, with theta = 0, and so lossless for as long as that is stable.
"""

import math
from collections.abc import Iterator

from ecs_physics.core.planar import dot, size, turned
from ecs_physics.engine.layout import (
    ACROSS,
    ALONG,
    ANGLE,
    DISTANCE,
    GEARED,
    LOWER,
    MOTOR,
    OFFSET_X,
    OFFSET_Y,
    PULL,
    PULLEY,
    PULLEY_A,
    PULLEY_B,
    RIGID,
    SPRING,
    UPPER,
    ConstraintRow,
    JointRow,
)
from ecs_physics.engine.portable.body import Joint
from ecs_physics.engine.portable.dynamics.adjustment import is_adjusting, is_on_the_move
from ecs_physics.engine.portable.dynamics.system import (
    AT_HIGH,
    AT_LOW,
    FREE,
    JointRows,
    Node,
    Row,
    System,
    response,
    speed_of,
)
from ecs_physics.engine.portable.vector import ANGULAR, clamped, cross, divide, left_of, linear, over, times, twist
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.tuning import (
    FASTEST_CORRECTION,
    KEEP_MANIFOLD,
    LEAST_WHIRL,
    MOST_CORRECTION,
    MOTOR_STIFFNESS,
    PULL_RATE,
    PULLEY_STOP,
    RIGID_STIFFNESS,
)
from ecs_physics.engine.winding import unwound


def each_row(source: JointRows) -> Iterator[tuple[ConstraintRow, Row]]:
    """Yield each constraint of a joint with its row."""
    return zip(source.joint.constraints, source.rows, strict=True)


def fault_of(joint: JointRow, mode: int, error: float) -> float:
    """Return how far a row is from being met, or zero if that does not matter."""
    if mode == LOWER:
        return min(error - joint.low, 0.0)
    if mode == UPPER:
        return max(error - joint.high, 0.0)
    return error if mode == RIGID else 0.0


def is_angular(constraint: ConstraintRow) -> bool:
    """Return whether a constraint measures an angle."""
    return constraint.measure in (ANGLE, GEARED)


def unit_of(world: World, constraint: ConstraintRow) -> float:
    """Return the size of a metre, or of a radian, in a constraint's own unit."""
    return 1.0 if is_angular(constraint) else world.settings.unit


def add_joint_rows(system: System, joint: Joint) -> None:
    """Add the blank rows of a joint to a system."""
    source = JointRows(joint, system.add_rows(joint.a, joint.b, len(joint.constraints)))
    system.joints.append(source)
    for constraint, row in each_row(source):
        if constraint.mode == SPRING:
            row.a.springs += 1
            row.b.springs += 1
            row.b.wheels += constraint.measure == ALONG


def span_of(world: World, line: complex) -> tuple[float, complex]:
    """Return the length of a line, and its direction."""
    length = size(line)
    return length, over(line, length) if length > 1e-9 * world.settings.unit else 1 + 0j


def measure_pulley(world: World, joint: JointRow, measure: int, lever_a: complex, lever_b: complex, row: Row) -> None:
    """The whole rope may not grow. Nor may one side take all of it, which stops the other end short of its wheel."""
    stop = PULLEY_STOP * world.settings.unit * (joint.ratio if measure == PULLEY_A else 1.0)
    row.error = -joint.length if measure == PULLEY else stop - joint.length
    if measure != PULLEY_B:
        side, direction = span_of(world, (row.a.pose.point + lever_a) - joint.over_a)
        row.error, row.jacobian_a = row.error + side, twist(direction, cross(lever_a, direction))
    if measure != PULLEY_A:
        side, direction = span_of(world, (row.b.pose.point + lever_b) - joint.over_b)
        direction = times(direction, joint.ratio)
        row.error, row.jacobian_b = row.error + joint.ratio * side, twist(direction, cross(lever_b, direction))


def measure_joint(world: World, source: JointRows) -> None:
    """Set the rows' errors and Jacobians from the nodes' poses."""
    if not source.rows:
        return
    joint, a, b = source.joint.row, source.rows[0].a, source.rows[0].b
    lever_a = turned(joint.anchor_a - a.body.row.centre, a.pose.rotation)
    lever_b = turned(joint.anchor_b - b.body.row.centre, b.pose.rotation)
    offset = (a.pose.point + lever_a) - (b.pose.point + lever_b)
    for constraint, row in each_row(source):
        measure, lever = constraint.measure, lever_b
        if is_angular(constraint):
            ratio = joint.ratio if measure == GEARED else 1.0
            row.error = ratio * (a.angle + a.body.row.winding) - (b.angle + b.body.row.winding) - joint.angle
            if measure == ANGLE:
                row.error = unwound(row.error, *((0.0, 0.0) if constraint.mode == RIGID else (joint.low, joint.high)))
            row.jacobian_a, row.jacobian_b = (0.0, 0.0, ratio), (0.0, 0.0, -1.0)
            continue
        if measure >= PULLEY:
            measure_pulley(world, joint, measure, lever_a, lever_b, row)
            continue
        if measure == DISTANCE:
            distance, normal = span_of(world, offset)
            row.bend = 2 / max(distance, 1e-9 * world.settings.unit)
            row.error = distance - joint.length
        elif measure in (ALONG, ACROSS):
            normal = turned(joint.axis if measure == ALONG else left_of(joint.axis), b.pose.rotation)
            lever, row.error = lever_b + offset, dot(normal, offset)
        else:
            normal = 1 + 0j if measure == OFFSET_X else 1j
            row.error, row.radial = dot(normal, offset), (dot(normal, lever_a), -dot(normal, lever_b))
        row.jacobian_a, row.jacobian_b = twist(normal, cross(lever_a, normal)), twist(-normal, -cross(lever, normal))
    for constraint, row in each_row(source) if is_adjusting(joint) else ():
        if is_on_the_move(source.joint, constraint):
            row.error += joint.reel_left + joint.glide_left


def mobility_of(node: Node, lever: float) -> float:
    """Return a body's inverse mass if all of its springs pull together, each at right angles to its lever."""
    return node.springs * (node.inverse[0] + lever * lever * node.inverse[ANGULAR])


def sprung_mass(constraint: ConstraintRow, a: Node, b: Node) -> float:
    """Return the mass that a spring has its frequency with: a wheel's share of the chassis, or else the two masses."""
    return (
        b.mass[0] / b.wheels if constraint.measure == ALONG and b.movable else divide(1.0, a.inverse[0] + b.inverse[0])
    )


def tune_spring(joint: JointRow, row: Row, mass: float, h: float) -> None:
    """Tune a spring to have its frequency with this mass, as if it held the bodies by their centres."""
    omega = min(2 * math.pi * joint.frequency, math.sqrt(RIGID_STIFFNESS) / h)
    k = mass * omega * omega
    fastest = h * h * k * (mobility_of(row.a, row.lever_a) + mobility_of(row.b, row.lever_b))
    theta = 1 - 1 / fastest if fastest > 1 else 0.0
    row.rate = h * k
    row.stiffness = min(h * (2 * joint.damping_ratio * mass * omega + theta * h * k), 2 * RIGID_STIFFNESS * mass)


def tune_joint(world: World, source: JointRows, h: float, impulse_scale: float) -> None:
    """Set what lasts for a step, in rows that have been measured."""
    joint, square = source.joint.row, world.effort * world.effort
    for constraint, row in each_row(source):
        mode, mobility = constraint.mode, response(row, row)
        most_impulse = joint.max_effort * h if mode in (MOTOR, PULL) else math.inf
        if mobility > 0:
            row.mass = 1 / mobility
        else:  # Neither body may be able to turn.
            row.mass = most_impulse = 0.0
        row.low = 0.0 if mode == LOWER else -most_impulse
        row.high = 0.0 if mode == UPPER else most_impulse
        row.bounded = mode not in (RIGID, SPRING)
        row.stiffness = row.mass * (MOTOR_STIFFNESS if mode in (MOTOR, PULL) else RIGID_STIFFNESS)
        row.impulse = clamped(constraint.impulse * impulse_scale, row.low, row.high)
        row.side = AT_LOW if row.impulse <= row.low else AT_HIGH if row.impulse >= row.high else FREE
        row.stiffening, row.last_stiffening = constraint.stiffening / square, constraint.last_stiffening / square
        if not is_angular(constraint) and row.a.inverse[ANGULAR] > 0:
            row.lever_a = size(joint.anchor_a - row.a.body.row.centre)
        if not is_angular(constraint) and row.b.inverse[ANGULAR] > 0:
            row.lever_b = size(joint.anchor_b - row.b.body.row.centre)
        if mode == SPRING:
            tune_spring(joint, row, sprung_mass(constraint, row.a, row.b), h)


def motor_speed_of(joint: JointRow, at: float, pace: float, h: float) -> float:
    """Return a motor's speed. It gives way to limits, which move at `pace`, or it would strain against them."""
    if joint.settling and joint.holding:
        return pace
    return clamped(joint.motor_speed, pace - max(at - joint.low, 0.0) / h, pace + max(joint.high - at, 0.0) / h)


def limit_pull(along_x: Row, along_y: Row, limit: float) -> None:
    """Limit the force of a pull as a vector. Its two rows share the limit as their wanted impulses do."""
    x, y = (abs(row.impulse - row.mass * (speed_of(row) + row.rate)) for row in (along_x, along_y))
    wanted = size(complex(x, y))
    for row, own in ((along_x, x), (along_y, y)):
        row.high = own * divide(limit, wanted) if wanted > limit else own + (limit - wanted) * 0.7
        row.low = -row.high


def curve_of(row: Row, h: float) -> float:
    """Return by how much the turning of its bodies will change a pin's error in a solve.

    A Jacobian moves an anchor along its tangent, but a turn by t takes it round an arc. So the error will grow by
    (cos t - 1) r + (sin t - t) r', and that is undone ahead. Undone a solve late, it would drain a whirling arm. A spin
    that is far from its slow mean may be gone after this solve, so that much of it is left out. That would upset a
    swing, which is drained too little to need any of this.
    """
    curve = 0.0
    for node, radial, jacobian in ((row.a, row.radial[0], row.jacobian_a), (row.b, row.radial[1], row.jacobian_b)):
        if abs(node.slow[ANGULAR]) * h <= LEAST_WHIRL:
            continue
        lasting = 2 * node.slow[ANGULAR]
        turn = clamped(node.body.velocity[ANGULAR], min(lasting, 0.0), max(lasting, 0.0)) * h
        curve -= turn * turn * (radial * (1 / 2) + turn * jacobian[ANGULAR] * (1 / 6))
    return curve


def aim_joint(world: World, source: JointRows, h: float) -> None:
    """Set what lasts for a substep, in rows that have been measured."""
    joint = source.joint.row
    for index, (constraint, row) in enumerate(each_row(source)):
        mode = constraint.mode
        pace = joint.reel_speed + joint.glide_speed if is_on_the_move(source.joint, constraint) else 0.0
        if mode == SPRING:
            row.base = -row.rate * row.error
        elif mode == MOTOR:
            row.rate = motor_speed_of(joint, row.error, pace, h)
            row.base = row.impulse + row.stiffness * row.rate
        elif mode == PULL:
            row.rate = min(PULL_RATE, 1 / h) * row.error
            row.base = row.impulse - row.stiffness * row.rate
            if constraint.measure == OFFSET_Y and index:
                limit_pull(source.rows[index - 1], row, joint.max_effort * h)
        else:
            error = row.error - joint.low if mode == LOWER else row.error - joint.high if mode == UPPER else row.error
            if mode == RIGID and constraint.measure < ALONG:
                error += curve_of(row, h)
            cap = MOST_CORRECTION * world.effort * unit_of(world, constraint)
            is_open = error > 0 if mode == LOWER else mode == UPPER and error < 0
            bias = error / h if is_open else clamped(error * min(1 / h, FASTEST_CORRECTION * world.effort), -cap, cap)
            row.base = -row.stiffness * (bias - pace)
    if is_adjusting(joint):
        joint.reel_left -= joint.reel_speed * h
        joint.glide_left -= joint.glide_speed * h


def aim_joint_for_impact(world: World, source: JointRows, dt: float) -> None:
    """Have a joint keep the speeds that it has. Open limits, and forces that are finite, have no time to act."""
    joint = source.joint.row
    tune_joint(world, source, dt, 0.0)
    for constraint, row in each_row(source):
        mode = constraint.mode
        room = row.error - joint.low if mode == LOWER else joint.high - row.error if mode == UPPER else 0.0
        is_finite = mode in (SPRING, PULL) or (mode == MOTOR and joint.max_effort < math.inf)
        if is_finite or room > KEEP_MANIFOLD * unit_of(world, constraint):
            row.low, row.high, row.bounded = 0.0, 0.0, True
        row.stiffening = row.last_stiffening = 0.0
        speed = speed_of(row)
        row.rate = min(speed, 0.0) if mode == LOWER else max(speed, 0.0) if mode == UPPER else speed


def add_up_impulses(world: World, system: System) -> None:
    """Add the rows' impulses to the joints' mean forces and to the contacts' totals."""
    for source in system.joints:
        joint, impulse = source.joint.row, 0j
        for constraint, row in each_row(source):
            impulse += times(linear(row.jacobian_a), row.impulse)
            if constraint.measure == GEARED:
                impulse = complex(row.jacobian_a[ANGULAR] * row.impulse, impulse.imag)
            if constraint.mode == MOTOR:
                joint.effort += row.impulse * world.steps_a_second
        joint.force += size(impulse) * world.steps_a_second
    for rows in system.contacts:
        for row in rows.points:
            rows.total += row.impulse
