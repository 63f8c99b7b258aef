"""Bounds the motors and the winches that drive an island against a wall.

Nothing else would stop a winch, or a motor of unlimited strength, from driving its body through a wall. So an island of
mass m is *jammed* while walls push on it with more than `JAM_LOAD` m, and its drives then give at most `JAM_EFFORT` m.
"""

import math

from ecs_physics.engine.layout import ANGLE, MOTOR, ConstraintRow, JointRow
from ecs_physics.engine.portable.dynamics.adjustment import bound_adjusted_row
from ecs_physics.engine.portable.dynamics.joint_measures import is_being_adjusted, unit_of
from ecs_physics.engine.portable.dynamics.rows import each_row, island_of
from ecs_physics.engine.portable.dynamics.system import Island, Row, System
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.tuning import JAM_EFFORT, JAM_LOAD


def add_up_wall_loads(system: System) -> None:
    """Set each island's `wall_load`."""
    for island in system.islands:
        island.wall_load = 0.0
    for rows in system.contacts:
        for point in rows.points:
            if not point.a.is_movable:
                island_of(system, point).wall_load += point.impulse


def lever_of(world: World, constraint: ConstraintRow, row: Row) -> float:
    """Return what turns a force into a drive's own unit. For a torque that is the size of the larger body it turns."""
    if constraint.measure != ANGLE:
        return 1.0
    bodies = (node.body for node in (row.a, row.b) if node.is_movable)
    return max(body.reach + min(body.inner_radius, world.settings.unit) for body in bodies)


def limit_in_jam(world: World, island: Island, lever: float, h: float) -> float:
    """Return the greatest impulse of a drive in one solve. It is infinite unless the island is jammed."""
    unit = world.settings.unit
    is_jammed = island.wall_load > JAM_LOAD * unit * h * island.mass
    return JAM_EFFORT * unit * h * island.mass * lever if is_jammed else math.inf


def limit_drive(
    world: World, island: Island, joint: JointRow, constraint: ConstraintRow, row: Row, is_winch: bool, h: float
) -> None:
    """Set the bounds of one motor, or of one row that is being adjusted."""
    limit = joint.max_effort * h if constraint.mode == MOTOR else math.inf
    if limit_in_jam(world, island, 1.0, h) < math.inf:
        limit = min(limit, limit_in_jam(world, island, lever_of(world, constraint, row), h))
        joint.adjusted |= is_winch  # It is held back, so its glide must be planned again.
    if constraint.mode == MOTOR:
        row.low, row.high = -limit, limit
    else:
        bound_adjusted_row(joint, constraint.mode, row, unit_of(world, constraint), limit)


def limit_drives(world: World, system: System, h: float) -> None:
    """Set the bounds of the motors, and of the rows that are being adjusted, for one solve."""
    add_up_wall_loads(system)
    for source in system.joints:
        for constraint, row in each_row(source):
            is_winch = is_being_adjusted(source.joint.row, constraint)
            if row.mass != 0 and (is_winch or constraint.mode == MOTOR):
                limit_drive(world, island_of(system, row), source.joint.row, constraint, row, is_winch, h)
