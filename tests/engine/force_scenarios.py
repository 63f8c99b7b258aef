"""Scenarios for servos, tires, fields and the rarer materials."""

import math

import numpy as np
from hard_scenarios import loose
from helpers import LOOSE, put

from ecs_physics import (
    Body,
    Box,
    Capsule,
    Character,
    Circle,
    Fluid,
    Gravity,
    Hinge,
    Motor,
    Rope,
    Shape,
    Slider,
    Spring,
    TileGrid,
    Tire,
    Vec2,
    Wheel,
    World,
)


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


def fields(rng, **settings):
    """Every form floats in every form of fluid, at every density, under moving fields of gravity."""
    world = World(**{"sleep": True, **settings})
    put(world, Box(9, 2), (0, -1), field=Fluid(30, flow=(0.5, 0)))
    put(world, TileGrid(np.indices((10, 10)).sum(axis=0) % 2 == 0, size=(0.5, 0.5)), (4, -3), field=Fluid(2, drag=900))
    drop, lens = Shape(Circle(1), field=Fluid(9)), Shape(Capsule((2, 0), (3, 1), 0.6), field=Fluid(5, drag=0))
    vessel = world.spawn(Body("kinematic", position=(-2, 3), angular_velocity=0.3), Shape(drop, lens))
    planet = world.spawn(Body(position=(-3, 6)), Shape(Circle(0.2), Shape(Circle(3), field=Gravity(pull=5, radius=1))))
    still = put(world, Box(2, 2), (20, 0), field=Gravity((0, 9.81), add=True))
    loose(world, Circle(0.2), (20, 0))
    bodies = []
    for index in range(16):
        at = (index - 3.5, rng.uniform(-0.3, 0.3)) if index < 10 else (0.9 * index - 12, rng.uniform(2.5, 4))
        material = {"density": 10 ** rng.uniform(-4, 2)}
        bodies.append(loose(world, LOOSE[index % 8], at, material, angle=rng.random(), linear_damping=index % 2))
    world.connect(Hinge(bodies[0], bodies[1], (-3, 0)))
    loose(world, Box(0.4, 0.4), bodies[3].position + Vec2(0, 0.6), mass=5, fixed_rotation=True)
    for at, mass in (((-4.2, 0.2), 0.01), ((2.5, -1), 9), ((-4, 7.5), 50)):
        world.spawn(Body("kinematic", position=at), Shape(Circle(0.3)), Character(mass=mass))
    for step in range(40):
        bodies[4].apply_force((math.sin(step), 0))
        if step % 7 == 3:
            vessel.move_to((rng.uniform(-2.1, -1.9), 3), None if step % 2 else 0.1)
            world.step(count=2)
        if step == 12:
            world.explode((0, 1), 3, 1e-4), world.destroy(planet)
        if step == 35:
            still.position = (30, 0)
        yield world


def rollers(rng, **settings):
    """Round things that resist rolling meet on a floor whose layer has materials, and posts topple."""
    world = World(**{"sleep": True, "hit_threshold": 0.3, **settings})
    ice, toys = world.create_layer("ice"), world.create_layer("toys")
    put(world, Box(30, 1), (0, -0.5), rolling_resistance=0.02).layer = ice
    world.set_layer_material(ice, toys, friction=0.1, restitution=0.8)
    bodies = []
    for index in range(12):
        at, material = (index % 4 + rng.uniform(0, 0.2), 0.6 + index // 4), {"rolling_resistance": index % 3 / 5}
        bodies.append(loose(world, LOOSE[index % 8], at, material, angular_velocity=rng.uniform(-9, 9)))
    bodies[1].layer = bodies[2].layer = toys
    world.connect(
        Wheel(loose(world, Circle(0.3), (6, 0.3), velocity=(2, 0)), loose(world, Box(1, 0.2), (6, 0.8)), (0, 1))
    )
    loose(world, Box(0.1, 1, center=(-0.05, 0.5)), (9, 0), angle=-1.2)
    for step in range(40):
        if step == 25:
            world.set_layer_material(ice, toys)
        yield world
