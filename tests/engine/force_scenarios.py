"""Scenarios for servos, tires, fields and the rarer materials."""

import math

from hard_scenarios import loose
from helpers import put

from ecs_physics import Box, Circle, Hinge, Motor, Rope, Slider, Spring, Tire, Wheel, World


def servos(rng, **settings):
    """Springs on every measure, and grips that hold, skid and jam, all driven through groups."""
    world = World(**{"sleep": True, **settings})
    put(world, Box(30, 1), (0, -0.5)), put(world, Box(1, 9), (10.6, 4))
    upper, lower, hand, disc, bob = (loose(world, Box(0.9, 0.2), (x + 0.5, 3), angle=rng.random()) for x in range(5))
    arm = [
        Hinge(upper, None, (0, 3), limits=(-1, 1), stiffness=40, motor_speed=0, max_torque=1),
        Hinge(lower, upper, (1, 3), frequency=90, max_torque=3),
        Slider(hand, lower, (1, 1), limits=(-0.1, 0.3), target=0.2, break_torque=rng.uniform(1, 3)),
    ]
    wheel, rope = (
        Wheel(disc, hand, (0, 1), limits=(0, 0.1), stiffness=9),
        Rope(bob, None, (4.5, 3), (4.5, 2), min_length=0.9),
    )
    car, rammer, puck = (loose(world, Box(1, 0.5), at, velocity=(2, 1)) for at in ((-5, 5), (9.5, 2), (-8, 0.25)))
    tires = [Tire(car, (x, 5), (1, 0.2), grip=grip) for x, grip in ((-4.6, 3), (-5.4, math.inf))]
    others = [Motor(rammer, None, velocity=(4, 0)), Motor(puck, car, angular_velocity=1, max_force=2, max_torque=0.1)]
    for joint in [*arm, wheel, rope, *tires, *others, Spring(bob, disc, (4.5, 3), (3.5, 3), stiffness=5)]:
        world.connect(joint)
    for step in range(36):
        group, steering = world.joint_group([each for each in arm if each.alive]), world.joint_group(tires)
        if step % 6 == 2:
            group.set_targets(rng.uniform(-1, 1)), steering.set_steering([rng.uniform(-1, 1), 0])
        if step % 12 == 7:
            steering.set_motors(rng.uniform(-5, 5), [2, 9])
            wheel.limits, wheel.motor_speed, rope.min_length = (rng.uniform(-0.2, 0.1), 0.1), 5, rng.random()
        if step % 5 < 2:
            group.apply_efforts(rng.uniform(-2, 2)), steering.apply_efforts(1)
        if step == 20:
            loose(world, Circle(0.2), car.to_world((0, 1)), {"restitution": 0.8}, velocity=(0, -20))
        yield world
