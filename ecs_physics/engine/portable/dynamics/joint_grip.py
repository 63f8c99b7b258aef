"""Bounds the two rows of a `Tire` or of a `Motor` together.

A grip is friction in the plane. Its impulses across and along, which are a joint's first two rows, must lie within a
circle of the radius h grip. The solver knows only bounds for each row, so each solve gets a box inside that circle.

With the last impulses p, the slip s that those would leave, and a mass m, Coulomb's law is

    p = the nearest point of the circle to p - m s.

So the box has its corner at that point. A grip that slides then acts against its slip, and one that holds does not
creep. What a tire's motor cannot use is left for the row across.
"""

import math

from ecs_physics.core.planar import size
from ecs_physics.engine.layout import MOTOR
from ecs_physics.engine.portable.dynamics.jams import limit_in_jam
from ecs_physics.engine.portable.dynamics.rows import change_of, island_of, speed_of
from ecs_physics.engine.portable.dynamics.system import JointRows, Row, System
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.tuning import PULL_SPARE


def wanted_impulse(row: Row, mass: float) -> float:
    """Return the size of one part of p - m s."""
    slip = speed_of(row) + change_of(row) - row.target_speed
    return abs(row.impulse - mass * slip)


def bound_by(row: Row, most_impulse: float) -> None:
    """Give a row the same bound both ways."""
    row.low, row.high = -most_impulse, most_impulse


def share_grip(world: World, system: System, source: JointRows, h: float) -> None:
    """Set the bounds of the first two rows of a joint, which have been aimed."""
    joint, (across, along, *_) = source.joint.row, source.rows
    limit = min(joint.grip * h, limit_in_jam(world, island_of(system, along), 1.0, h))
    most_along = joint.max_effort * h if source.joint.constraints[1].mode == MOTOR else math.inf
    if limit == math.inf:
        bound_by(along, most_along)
        bound_by(across, limit)
        return
    mass = min(along.mass, across.mass)
    wanted = complex(wanted_impulse(along, mass), wanted_impulse(across, mass))
    length = size(wanted)
    share = wanted.real * (limit / length) if length > limit else wanted.real + (limit - length) * PULL_SPARE
    bound_by(along, min(most_along, share))
    bound_by(across, math.sqrt(max(0.0, limit * limit - along.high * along.high)))
