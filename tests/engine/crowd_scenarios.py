"""Seeded crowds of like figures, which the kernel solves side by side in bundles, and the twin one by one."""

import math

from helpers import put

from ecs_physics import Body, Box, Capsule, Chain, Circle, Hinge, Shape, Weld, World

PARTS = Box(0.5, 0.15), Circle(0.12), Capsule((-0.2, 0), (0.2, 0), 0.06)
HINGES = (
    {},
    {"limits": (-0.4, 0.6)},
    {"limits": (-math.inf, 0.2)},
    {"limits": (-0.1, math.inf), "motor_speed": -2},
    {"limits": (0, 0)},
    {"limits": (-0.5, 0.5), "motor_speed": 0, "max_torque": 0.02},
    {"motor_speed": 9},
    {"motor_speed": 0, "max_torque": 0},
)


def design(rng, size, hinges=HINGES):
    """For each part of a tree: its parent, where it is, its geometry, and its hinge's options or None for a weld."""
    parts = [(None, 0j, PARTS[0], rng.choice([None, *hinges]) if rng.random() < 0.25 else False)]
    for _ in range(size - 1):
        parent = rng.randrange(len(parts))
        place = parts[parent][1] + 0.4 * complex(math.cos(turn := rng.uniform(0, 7)), math.sin(turn))
        parts.append((parent, place, rng.choice(PARTS), rng.choice([None, *hinges])))
    return parts


def build(world, rng, parts, origin, speed):
    """A figure of a design, with masses and speeds of its own. A root with options hangs on the world."""
    bodies, group = [], len(world.bodies) + 1
    for _, place, geometry, _ in parts:
        velocity, spin = (rng.gauss(0, speed), rng.gauss(-speed, speed)), rng.gauss(0, 3 * speed)
        body = Body(position=(origin.real + place.real, origin.imag + place.imag), collision_group=group)
        body.velocity, body.angular_velocity = velocity, spin
        body.linear_damping, body.angular_damping = rng.choice([(0, 0), (0, 0), (0.5, 0), (0, 2)])
        bodies.append(world.spawn(body, Shape(geometry, density=rng.choice([1, 1, 3, 200]), friction=rng.random())))
    for body, (parent, _, _, options) in zip(bodies, parts, strict=True):
        other = None if parent is None else bodies[parent]
        ends = (other, body) if other and parent % 2 else (body, other)
        anchor = (body.position + other.position) / 2 if other else (body.position.x + 0.2, body.position.y)
        if options is not False:
            world.connect(Weld(*ends) if options is None else Hinge(*ends, anchor, **options))
    return bodies


def crowds(rng, steps=30, **settings):
    """Figures of two designs fall on rough ground. Some land on each other, and some are wound up or torn open."""
    world = World(**settings)
    put(world, Chain([(x, rng.uniform(-0.1, 0.1)) for x in range(-3, 24)]), (0, 0))
    designs = [design(rng, rng.randrange(1, 6)) for _ in range(2)]
    figures = [
        build(world, rng, designs[i % 3 == 0], complex(rng.choice([3 * i, 0]), rng.uniform(0.5, 1.5)), speed=i % 4)
        for i in range(7)
    ]
    for step in range(steps):
        if step % 10 == 5:
            rng.choice(rng.choice(figures)).angle += rng.choice([math.tau, -2 * math.tau, 1])
        yield world


def stiff_tails(rng, steps=12, size=24, **settings):
    """Long figures with friction and narrow limits in each hinge land hard, so that pivoting is not enough."""
    world = World(**settings)
    put(world, Box(60, 1), (0, -0.5))
    hinge = {"limits": (-0.02, 0.02), "motor_speed": 0, "max_torque": 0.3}
    parts = [(i - 1 if i else None, 0.4 * i, PARTS[0], hinge if i else False) for i in range(size)]
    for i in range(3):
        build(world, rng, parts, complex(12 * i - 20, 0.1), speed=1 + i)
    for _ in range(steps):
        yield world


def jammed_arms(rng, **settings):
    """Motors of unlimited strength drive some arms into the floor, while others turn freely."""
    world = World(**settings)
    put(world, Box(20, 1), (0, -0.5))
    for i in range(3):
        build(world, rng, [(None, 0j, PARTS[0], {"motor_speed": 6})], complex(i, 0.15 + 0.4 * (i == 1)), speed=0)
    for _ in range(25):
        yield world
