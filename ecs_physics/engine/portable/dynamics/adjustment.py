"""Takes a joint to a length or to limits that have been changed.

A winch that makes a change at every step should give its load that speed. So as much of a change as the last step had
too is *reeled*, which spreads it over this step. The rest is made up in a *glide*, which brakes a little more gently
than gravity does. With that deceleration b and the distance s still to go, its speed is

    v = sqrt(2 b s).

So the bodies move by their velocities, carry their cargo, are stopped by walls, and arrive at rest. A rope or a limit
holds both ways while its load keeps to the glide, or one that has no weight would fly on.
"""

import math

from ecs_physics.core.planar import size
from ecs_physics.engine.layout import ANGLE, LOWER, RIGID, UPPER, JointRow
from ecs_physics.engine.portable.body import Joint
from ecs_physics.engine.portable.dynamics.joint_measures import (
    is_being_adjusted,
    local_levers,
    measure_joint,
    room_in_limit,
    violation_of,
)
from ecs_physics.engine.portable.dynamics.rows import each_row, speed_of
from ecs_physics.engine.portable.dynamics.system import JointRows, Row
from ecs_physics.engine.portable.vector import clamped
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.status import MOVABLE
from ecs_physics.engine.tuning import (
    CHANGED_STEPS,
    GLIDE_BRAKING,
    GLIDE_GRAVITY,
    GLIDE_START,
    GLIDING_STEPS,
    HELD_LEAD,
    HELD_STEPS,
    KEEP_MANIFOLD,
)


def start_reeling(world: World, joint: JointRow) -> None:
    """Find the part of a change that is spread over this step."""
    joint.reel_left = clamped(joint.reeled, min(joint.last_reeled, 0.0), max(joint.last_reeled, 0.0))
    joint.reel_speed = joint.reel_left * world.steps_a_second
    joint.last_reeled = joint.reeled
    joint.reeled = 0.0


def plan_glide(world: World, joint: JointRow, speed: float, metre: float, dt: float) -> None:
    """Set a glide's mean speed in an engine step. The joint has a `speed`, and `metre` is a metre in its unit."""
    braking = max(GLIDE_BRAKING, GLIDE_GRAVITY * size(world.settings.gravity) / world.settings.unit) * metre
    own_speed = speed - joint.reel_speed
    if abs(joint.glide_left) > braking * dt * dt / 2:
        sign = math.copysign(1.0, joint.glide_left)
        within_reach = max(sign * joint.glide_speed, sign * own_speed, 0.0) + GLIDE_START * braking * dt
        can_stop = math.sqrt(2 * braking * abs(joint.glide_left)) - braking * dt / 2
        joint.glide_speed = sign * min(can_stop, within_reach)
        joint.settling = GLIDING_STEPS
    elif joint.settling > 1:
        joint.glide_speed = joint.glide_left / dt
        joint.settling -= 1
    else:
        joint.glide_speed = joint.glide_left = 0.0
        joint.settling = 0
    keeps_to_glide = abs(own_speed - joint.glide_speed) <= HELD_LEAD * braking * dt
    joint.holding = joint.settling >= HELD_STEPS and keeps_to_glide


def restart_glide(world: World, source: JointRows) -> None:
    """Start a glide from where the bodies are, after a change."""
    joint = source.joint.row
    joint.adjusted = False
    joint.settling = max(joint.settling, CHANGED_STEPS)
    joint.glide_left = 0.0
    measure_joint(world, source)
    for constraint, row in each_row(source):
        if is_being_adjusted(joint, constraint):
            joint.glide_left -= violation_of(joint, constraint.mode, row.error)


def shorter_arm_of(joint: Joint) -> float:
    """Return how far the shorter of a joint's movable bodies reaches from its anchor."""
    ends = zip((joint.a, joint.b), local_levers(joint), strict=True)
    return min(size(lever) + body.reach for body, lever in ends if body.status & MOVABLE)


def start_glide(world: World, source: JointRows, dt: float) -> None:
    """Plan this engine step's glide, for a joint that has been changed or is still settling."""
    joint = source.joint
    if joint.row.adjusted:
        restart_glide(world, source)
    else:
        measure_joint(world, source)
    metre = world.settings.unit
    if joint.row.limited_measure == ANGLE:
        metre /= max(shorter_arm_of(joint), metre)  # Its far end must brake as gently as a lift does.
    speeds = [speed_of(row) for each, row in each_row(source) if each.measure == joint.row.limited_measure]
    plan_glide(world, joint.row, speeds[-1] if speeds else 0.0, metre, dt)


def bound_adjusted_row(joint: JointRow, mode: int, row: Row, unit: float, most_impulse: float) -> None:
    """Bound a measured row that is being adjusted, if it is a rigid one or a limit."""
    if mode not in (RIGID, LOWER, UPPER):
        return
    is_held = joint.settling and joint.holding and room_in_limit(joint, mode, row.error) < KEEP_MANIFOLD * unit
    acts_both_ways = mode == RIGID or is_held
    row.low = -most_impulse if acts_both_ways or mode == UPPER else 0.0
    row.high = most_impulse if acts_both_ways or mode == LOWER else 0.0
    row.is_bounded = True
