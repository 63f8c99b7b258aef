"""Takes kinematic bodies to the poses that `move_to` has given them.

In each step a body gets the velocity that covers an even share of the way that is left, so it carries and pushes as any
kinematic body does.
"""

from ecs_physics.engine.layout import KINEMATIC
from ecs_physics.engine.portable.vector import times, twist
from ecs_physics.engine.portable.world import World


def head_for_goals(world: World) -> None:
    """Set the velocities for a step. A kinematic body turns about its origin."""
    tick = world.settings.tick
    for body in world.active:
        row = body.row
        if row.motion == KINEMATIC and row.arrives_at > tick:
            rate = world.steps_a_second / (row.arrives_at - tick)
            row.velocity = times(row.goal - row.position, rate)
            if row.turns_to_goal and not row.fixed_rotation:
                row.spin = (row.goal_angle - row.angle) * rate


def stop_at_goals(world: World) -> None:
    """Stop the bodies that have arrived, after a step's tick has been counted."""
    for body in world.active:
        row = body.row
        if row.motion == KINEMATIC and row.arrives_at == world.settings.tick:
            row.velocity, row.spin = 0j, 0.0 if row.turns_to_goal else row.spin
            body.velocity = twist(row.velocity, row.spin)
