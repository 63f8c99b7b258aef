"""Scenarios for the parts of the engine that only hard scenes reach."""

import itertools
import math

from helpers import LOOSE, put

from ecs_physics import Body, Box, Circle, Hinge, Rod, Rope, Shape, Slider, Spring, Weld, World


def loose(world, geometry, position, material=None, **body):
    return world.spawn(Body(position=position, **body), Shape(geometry, **(material or {})))


def efforts(rng, **settings):
    """A column, a load that lands and is taken off, a press and a whirled arm are each at a level of their own."""
    world = World(**settings)
    world.spawn(Body("kinematic", position=(0, -0.5), velocity=(0.1, 0)), Shape(Box(30, 1)))
    for i in range(8):
        loose(world, Box(0.05, 0.05), (rng.uniform(-5e-4, 5e-4), 0.025 + 0.05 * i))
    for x in (2, 4):
        loose(world, Box(0.5, 0.5), (x, 0.25), mass=1)
    load, press = (loose(world, Box(0.5, 0.5), at, mass=150) for at in ((2, 0.8), (4, 0.75)))
    world.connect(Slider(press, None, (0, 1)))
    world.connect(Hinge(loose(world, Box(1, 0.1), (8.5, 3)), None, (8, 3), motor_speed=rng.uniform(60, 80)))
    world.connect(Rope(loose(world, Circle(0.1), (-5, 3), velocity=(0, 40)), None, (-5, 3), (-5.5, 3)))
    loose(world, Circle(0.3), (-9, 0.3), {"friction": 2}, angle=1, center_of_mass=(0, -0.15))
    yield from itertools.repeat(world, 12)
    world.destroy(load)
    yield from itertools.repeat(world, 8)


def encounters(rng, **settings):
    """Fast bodies of all shapes and masses, some of them jointed, cross a sensor and run into each other and a wall."""
    world = World(gravity=(0, 0), **settings)
    put(world, Box(1, 9), (4, 0)), put(world, Box(0.01, 9), (-1, 0), sensor=True)
    bodies = []
    for i in range(20):
        at, velocity = (1.2 * (i % 5) - 3, 1.2 * (i // 5) - 2), (rng.uniform(0, 60) * (i % 5 < 2), rng.uniform(-9, 9))
        body = {"mass": 10 ** rng.uniform(-1, 2), "angular_velocity": rng.uniform(-40, 40), "bullet": i == 5}
        bodies.append(
            loose(world, LOOSE[i % 8], at, {"restitution": rng.choice([0, 0.2, 1])}, velocity=velocity, **body)
        )
    world.connect(Hinge(bodies[3], None, (0.6, -2.5))), world.connect(Weld(bodies[10], bodies[11]))
    world.connect(Hinge(bodies[7], bodies[8], (0, -0.8)))
    yield from itertools.repeat(world, 14)


def pushes(rng, **settings):
    """Forces begin, change, rise from nothing, come to balance and grow old."""
    world, phase = World(sleep=True, **settings), rng.random()
    put(world, Box(30, 1), (0, -0.5))
    bodies = [loose(world, Box(1, 1), at) for at in ((0, 0.5), (3, 0.5), (6, 3), (9, 3))]
    world.connect(Hinge(bodies[3], None, (9, 4)))
    zone = put(world, Circle(1), (-9, 9), sensor=True)
    loose(world, Box(1, 1), (-5, 0.5))
    for step in range(50):
        for size, body in zip((2, 20, 20, 5), bodies, strict=True):
            body.apply_force((size * math.sin(step / 4 + phase * (size > 5)), 0), body.to_world((0, 0.1)))
        world.advance(0.03 * (step % 10 == 9))
        bodies[3].angle += math.tau * (step == 20)
        if step > 40:
            zone.position = (-5, 1 + 8 * (step % 3 == 0))
        yield world


def nets(rng, **settings):
    """A net of every kind of joint hangs by two corners. A ball strikes it, and one of its bodies is teleported."""
    world = World(**settings)
    cells = list(itertools.product(range(13), repeat=2))
    knots = {(x, y): loose(world, Circle(0.1), (x / 2, -y / 2), collision_group=1) for x, y in cells}
    kinds = [
        lambda a, b: Hinge(a, b, (a.position + b.position) / 2),
        lambda a, b: Hinge(a, b, a.position, limits=(-0.01, 0.01), motor_speed=0, max_torque=0.1),
        lambda a, b: Weld(a, b),
        lambda a, b: Rod(a, b, a.position, b.position),
        lambda a, b: Rope(a, b, a.position, b.position),
        lambda a, b: Spring(a, b, a.position, b.position, frequency=200),
    ]
    for (x, y), (right, down) in itertools.product(cells, [(1, 0), (0, 1), (1, 1), (1, -1)]):
        if other := knots.get((x + right, y + down)):
            world.connect(rng.choice(kinds)(knots[x, y], other))
    for corner in (knots[0, 0], knots[12, 0]):
        world.connect(Rod(corner, None, corner.position, (corner.position.x, 0.05)))
    loose(world, Circle(0.3), (3, 0.45), mass=50, velocity=(1, -6))
    yield from itertools.repeat(world, 2)
    knots[6, 12].position += (0.3, -0.3)
    yield from itertools.repeat(world, 2)
