"""Takes a joint to a length or to limits that have been changed.

A winch that makes a change at every step should give its load that speed. So as much of a change as the last step had
too is spread over this step. The rest is made up in a glide, which brakes a little more gently than gravity does. With
that deceleration b and the distance s still to go, its speed is

    v = sqrt(2 b s).

So the bodies move by their velocities, carry their cargo, are stopped by walls, and arrive at rest. A rope or a limit
holds both ways while its load keeps to the glide, or one that has no weight would fly on.
"""

import math

from ecs_physics.core.planar import size
from ecs_physics.engine.layout import LOWER, RIGID, UPPER, ConstraintRow, JointRow
from ecs_physics.engine.portable.body import Joint
from ecs_physics.engine.portable.dynamics.system import Row
from ecs_physics.engine.portable.vector import clamped
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.tuning import GLIDE_BRAKING, GLIDE_GRAVITY, GLIDE_START, HELD_LEAD, HELD_STEPS, KEEP_MANIFOLD


def is_adjusting(joint: JointRow) -> bool:
    """Return whether a joint is on its way to a new length or new limits."""
    return joint.settling > 0 or joint.reel_speed != 0


def is_on_the_move(joint: Joint, constraint: ConstraintRow) -> bool:
    """Return whether a constraint measures what is being adjusted. Those that can be are a joint's last."""
    return is_adjusting(joint.row) and constraint.measure == joint.constraints[-1].measure


def start_reeling(world: World, joint: JointRow) -> None:
    """Find the part of a change that is spread over this step."""
    joint.reel_left = clamped(joint.reeled, min(joint.last_reeled, 0.0), max(joint.last_reeled, 0.0))
    joint.reel_speed, joint.last_reeled, joint.reeled = joint.reel_left * world.steps_a_second, joint.reeled, 0.0


def plan_glide(world: World, joint: JointRow, speed: float, metre: float, dt: float) -> None:
    """Set a glide's mean speed in an engine step. The joint has a `speed`, and `metre` is a metre in its unit."""
    braking = max(GLIDE_BRAKING, GLIDE_GRAVITY * size(world.settings.gravity) / world.settings.unit) * metre
    speed -= joint.reel_speed
    if abs(joint.glide_left) > braking * dt * dt / 2:
        sign = math.copysign(1.0, joint.glide_left)
        within_reach = max(sign * joint.glide_speed, sign * speed, 0.0) + GLIDE_START * braking * dt
        joint.glide_speed = sign * min(math.sqrt(2 * braking * abs(joint.glide_left)) - braking * dt / 2, within_reach)
        joint.settling = HELD_STEPS + 2
    elif joint.settling > 1:
        joint.settling, joint.glide_speed = joint.settling - 1, joint.glide_left / dt
    else:
        joint.settling, joint.glide_speed, joint.glide_left = 0, 0.0, 0.0
    joint.holding = joint.settling >= HELD_STEPS and abs(speed - joint.glide_speed) <= HELD_LEAD * braking * dt


def bound_moving_row(joint: JointRow, mode: int, row: Row, unit: float, most_impulse: float) -> None:
    """Bound a measured row that is on the move, if it is a rigid one or a limit."""
    if mode in (RIGID, LOWER, UPPER):
        room = row.error - joint.low if mode == LOWER else joint.high - row.error
        both_ways = mode == RIGID or (joint.settling and joint.holding and room < KEEP_MANIFOLD * unit)
        row.low = -most_impulse if both_ways or mode == UPPER else 0.0
        row.high = most_impulse if both_ways or mode == LOWER else 0.0
        row.bounded = True
