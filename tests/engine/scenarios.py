"""Seeded worlds that together use all of the engine, and a record of everything that their steps do.

A scenario is a generator. It yields its world before each step, and may change the world between two yields.
"""

import itertools
import math
import random

from force_scenarios import fields, rollers, servos
from gameplay_scenarios import hoists, pools
from hard_scenarios import efforts, encounters, pushes
from helpers import LOOSE, put
from playground import digest, playground

import ecs_physics as ep
from ecs_physics import Body, Box, Capsule, Chain, Circle, Segment, Shape, TileGrid, World
from ecs_physics.engine import saved_state


def drop(world, geometry, position, material=None, **body):
    return world.spawn(Body(position=position, **body), Shape(geometry, **(material or {})))


def spot(rng, width, low, high):
    return rng.uniform(-width, width), rng.uniform(low, high)


def room(world, side=8, **material):
    for size, position in (((side + 2, 1), (0, -0.5)), ((side + 2, 1), (0, side + 0.5))):
        put(world, Box(*size), position, **material)
    for x in (-side / 2 - 0.5, side / 2 + 0.5):
        put(world, Box(1, side), (x, side / 2), **material)


def everything(rng, **settings):
    yield from itertools.repeat(playground(rng.randrange(1000), **settings), 90)


def pile(rng, **settings):
    """There are enough pieces for pymunk's tree, and some start inside each other."""
    world = World(**settings)
    room(world, 6)
    for i in range(22):
        material = {"friction": rng.choice([0, 0.3, 0.6]), "density": rng.choice([1, 1, 30])}
        drop(world, LOOSE[i % 8], spot(rng, 2.4, 0.5, 5), material, angle=rng.uniform(-9, 9), fixed_rotation=i % 7 == 0)
    yield from itertools.repeat(world, 60)


def crowded_plank(rng, **settings):
    """The plank has more contacts than there are colours."""
    world = World(**settings)
    put(world, Box(20, 1), (0, -0.5))
    drop(world, Box(12, 0.2), (0, 0.1))
    for i in range(40):
        drop(world, Box(0.2, 0.2) if i % 2 else Circle(0.1), (i * 0.25 - 5, rng.uniform(0.3, 0.33)))
    yield from itertools.repeat(world, 15)


def seams(rng, **settings):
    """Shapes slide over a grid, a chain, separate tiles and a belt, and one starts buried."""
    world = World(**settings)
    put(world, TileGrid([[1] * 12, [1, 0, 1] * 4, [1] + [0] * 4 + [1] * 7], origin=(-12, -3)))
    put(world, Chain([(0, 0), (1, 0), (2, -0.2), (3, -0.5), (4, -0.2), (5, 0), (6, 0)]))
    for i in range(6):
        put(world, Box(1, 1), (6.5 + i, -0.5), surface_velocity=(-2 * (i > 3), 0))
    for i in range(12):
        drop(world, LOOSE[i % 8], (2 * i - 11.5, 0.55), {"friction": 0.1}, velocity=(rng.uniform(-8, 8), 0))
    drop(world, Box(0.3, 0.3), (rng.uniform(-6, -2), -0.7))
    drop(world, Circle(0.2), (rng.uniform(-6, -2), -2.4))
    yield from itertools.repeat(world, 70)


def one_way(rng, **settings):
    world = World(**settings)
    room(world, 12)
    put(world, Box(4, 0.2), (-4, 2), one_way=(0, 1))
    put(world, Chain([(-2, 2), (0, 2.2), (2, 2)]), one_way=(0, 1))
    lift = world.spawn(Body("kinematic", position=(4, 2), velocity=(0, 0.5)), Shape(Box(3, 0.2), one_way=(0, 1)))
    for i in range(10):
        drop(world, LOOSE[i % 8], (i * 1.1 - 5.2, 0.8), velocity=(0, rng.uniform(4, 11)), bullet=i % 4 == 0)
    drop(world, Box(2, 0.2), (0, 7), {"one_way": (0, -1)}, velocity=(0, -9))
    for step in range(80):
        if step % 20 == 10:
            lift.velocity = 0, rng.uniform(-3, 3)
            drop(world, Circle(0.2), lift.position + ep.Vec2(rng.uniform(-1, 1), 0.24))
        yield world


def bullets(rng, **settings):
    """Fast and bouncy bodies meet walls, a paddle, sensors and each other."""
    world = World(gravity=(0, -2), **settings)
    room(world, restitution=0.5)
    put(world, Circle(0.5), (-2, 4), sensor=True)
    put(world, Segment((1, 1), (3, 2)))
    world.spawn(Body("kinematic", position=(0, 4), angular_velocity=9), Shape(Box(2.5, 0.1)))
    world.spawn(Body("kinematic", position=(-9, 6), velocity=(70, 0), bullet=True), Shape(Circle(0.1)))
    for i in range(12):
        geometry = [Circle(0.1), Box(0.3, 0.1), Capsule((0, 0), (0.3, 0), 0.05), LOOSE[5]][i % 4]
        material = {"restitution": rng.choice([0, 0.5, 1]), "sensor": i == 8}
        velocity, spin = spot(rng, 90, -90, 90), rng.uniform(-40, 40)
        drop(world, geometry, spot(rng, 3, 1, 7), material, velocity=velocity, angular_velocity=spin, bullet=i % 3 > 0)
    for side in (-1, 1):
        drop(world, Circle(0.1), (side, 7.5), velocity=(-100 * side, 0), bullet=True)
    yield from itertools.repeat(world, 45)


def bounces(rng, **settings):
    """A hit runs through a row of balls, a box lands on two tiles, and a ball strikes a heap."""
    world = World(**settings)
    for x in (-10, 10):
        put(world, Box(20, 1), (x, -0.5), friction=0.2)
    for i in range(6):
        drop(world, Circle(0.25), (-8 + i / 2 - (i == 0), 0.25), {"restitution": 1}, velocity=(6 * (i == 0), 0))
    drop(world, Box(1, 0.5), (0, rng.uniform(1, 2)), {"restitution": 0.7})
    for row in range(5):
        for i in range(5 - row):
            drop(world, Box(0.5, 0.5), (5 + (i + row / 2) / 2, 0.25 + row / 2))
    drop(world, Circle(0.3), (2, 1), {"density": 20}, velocity=(rng.uniform(10, 20), 1))
    yield from itertools.repeat(world, 50)


def connect_any(world, rng, a, b):
    at, other = a.position, b.position if b else a.position + ep.Vec2(0.5, 1)
    limits, motor = rng.choice([None, (-0.3, 0.4), (0, 0)]), rng.choice([None, rng.uniform(-4, 4)])
    effort, options = rng.choice([2, 50, math.inf]), {"break_force": rng.choice([math.inf, math.inf, 60])}
    makers = [
        lambda: ep.Hinge(a, b, (at + other) / 2, limits=limits, motor_speed=motor, max_torque=effort, **options),
        lambda: ep.Weld(a, b, **options),
        lambda: ep.Rod(a, b, at + ep.Vec2(0.1, 0), other, collide=True, **options),
        lambda: ep.Rope(a, b, at, other + ep.Vec2(0, 0.1), length=rng.uniform(0.5, 3), **options),
        lambda: ep.Spring(a, b, at + ep.Vec2(0, 0.2), other, frequency=rng.choice([1, 8, 500]), **options),
        lambda: ep.Slider(a, b, (1, 0.5), limits=limits, motor_speed=motor, max_force=effort, **options),
        lambda: ep.Wheel(a, b, (0, 1), motor_speed=motor, max_torque=effort, **options),
        lambda: ep.Drag(a, at + ep.Vec2(0.1, 0.1), max_force=rng.choice([None, 5]), **options),
    ]
    joint = world.connect(rng.choice(makers)())
    if isinstance(joint, ep.Drag):
        joint.target = spot(rng, 3, 1, 5)


def linkages(rng, **settings):
    """Random joints make trees and loops, which fall on a floor. One body is then torn out of place."""
    world = World(**settings)
    room(world, 10)
    bodies = [
        drop(world, LOOSE[i % 4], spot(rng, 4, 0.6, 4), {"restitution": 0.5 * (i % 3 == 0)}, fixed_rotation=i == 5)
        for i in range(10)
    ]
    crank = world.spawn(Body("kinematic", position=(0, 6), angular_velocity=2), Shape(Circle(0.2)))
    for i in range(12):
        connect_any(world, rng, bodies[i % 10], rng.choice([None, crank, *bodies[: i % 10]]))
    for step in range(40):
        if step == 20:
            bodies[3].position = 0, 8
        yield world


def machines(rng, **settings):
    """A heavy weight swings on a light chain, and a car drives under a load that would crush it."""
    world = World(**settings)
    put(world, Box(40, 1), (0, -0.5))
    last = None
    for i in range(7):
        link = drop(world, Box(0.5, 0.1), (i / 2 - 8, 3), {"density": 500 if i == 6 else 1, "restitution": 0.4})
        world.connect(ep.Hinge(link, last, (i / 2 - 8.25, 3), limits=(-1, 1) if i % 2 else None))
        last = link
    chassis = drop(world, Box(2, 0.3), (3, 0.7), {"density": 50})
    for x in (2.2, 3.8):
        world.connect(ep.Wheel(drop(world, Circle(0.3), (x, 0.3)), chassis, (0, 1), motor_speed=-6, max_torque=20))
    drop(world, Box(0.6, 0.6), (3, rng.uniform(1.2, 1.6)), {"density": 400})
    drop(world, Box(0.5, 0.5), (4.6, 0.25), {"density": 200})
    yield from itertools.repeat(world, 70)


def jams(rng, **settings):
    """A ram drives balls and boxes into a wall that is almost square to it."""
    world = World(gravity=(0, 0), **settings)
    world.spawn(Body("static", position=(1, 0), angle=rng.uniform(0.01, 0.04)), Shape(Box(1, 9)))
    world.spawn(Body("kinematic", position=(-1.53, 0), velocity=(2, 0)), Shape(Box(1, 9)))
    for geometry, y in ((Circle(0.25), 0), (Box(0.5, 0.5), 2)):
        for x in (0.25, -0.25, -0.75):
            drop(world, geometry, (x, y), mass=10 ** rng.uniform(-2, 1))
    yield from itertools.repeat(world, 15)


def hooks(rng, **settings):
    """Bodies of two pieces spin fast in a room of lines."""
    world = World(gravity=(0, 0), **settings)
    put(world, Chain([(-2, -2), (2, -2), (2, 2), (-2, 2)], loop=True), (0, 0))
    hook = ep.Polygon([(-0.3, -0.3), (0.5, -0.3), (0.5, 0.1), (0.1, 0.1), (0.1, 0.5), (-0.3, 0.5)])
    for _ in range(150):
        speeds = {"velocity": spot(rng, 900, -900, 900), "angular_velocity": rng.uniform(-900, 900)}
        world.spawn(Body(collision_group=1, **speeds), Shape(hook, friction=0))
    yield from itertools.repeat(world, 4)


def sleepers(rng, **settings):
    """Stacks, a figure and a bullet fall asleep, and each is woken in another way."""
    world = World(**{**settings, "sleep": True})
    floors = [put(world, Box(3, 1), (4 * i, -0.5)) for i in range(5)]
    boxes = [drop(world, Box(1, 1), (4 * (i // 2), 0.5 + i % 2)) for i in range(8)]
    world.connect(ep.Hinge(boxes[7], boxes[6], (12, 1)))
    drop(world, Circle(0.2), (16, 0.2), bullet=True)
    put(world, Circle(1), (0, 1), sensor=True)
    pusher = world.spawn(Body("kinematic", position=(10.5, 0.6)), Shape(Box(0.5, 0.5)))
    for step in range(110):
        if step == 45:
            assert all(box.sleeping for box in boxes)
            drop(world, Circle(0.2), (0.1, 3), velocity=(0, -rng.uniform(3, 9)))
            drop(world, Circle(0.1), (14.6, 0.25), velocity=(200, 0))
            pusher.velocity = 2, 0
        if step == 55:
            world.destroy(floors[1])
            boxes[5].apply_impulse((0.5, 0))
        yield world


def walkers(rng, **settings):
    world = World(**settings)
    put(world, TileGrid([[1] * 16, [1] + [0] * 9 + [1] + [0] * 4 + [1]], size=(1, 0.25), origin=(-8, -0.25)))
    put(world, ep.Triangle((4, 0), (7, 0), (7, 1.5)))
    put(world, Box(3, 0.1), (-4, 1.5), one_way=(0, 1))
    world.spawn(Body("kinematic", position=(0, 0.1), velocity=(0.3, 0.2), angular_velocity=0.1), Shape(Box(2, 0.2)))
    drop(world, Box(0.5, 0.5), (-2, 0.25))
    characters = [ep.Character() for _ in range(3)]
    for i, character in enumerate(characters):
        geometry = Box(0.5, 1) if i == 2 else Capsule((0, -0.25), (0, 0.25), 0.25)
        world.spawn(Body("kinematic", position=(4 * i - 4, 1)), Shape(geometry), character)
    for step in range(80):
        for character in characters if step % 20 == 0 else ():
            character.move = rng.uniform(-5, 5), 0
            character.jump(rng.uniform(1, 6))
        yield world


def pixels(rng, **settings):
    """The unit is not a metre, bodies are damped, and steps are divided and of changing length."""
    world = World(**{"length_unit": 50, "substeps": 2, "iterations": 4, **settings})
    put(world, Box(600, 50), (0, -25))
    for i in range(8):
        damping = {"linear_damping": rng.choice([0, 0.01, 3]), "angular_damping": rng.choice([0, 2])}
        geometry = Circle(15) if i % 2 else Box(40, 20, center=(5, 0))
        body = drop(world, geometry, spot(rng, 90, 20, 150), {"restitution": 0.3}, angular_velocity=i, **damping)
        if i % 4 == 0:
            world.connect(ep.Rod(body, None, body.position, (0, 200)))
    for step in range(60):
        if step % 10 == 5:
            world.step(rng.choice([1e-6, 1 / 240, 0.05]))
        yield world


def meddling(rng, **settings):
    """Something is changed before each step."""
    world = World(**{"sleep": True, **settings})
    layers = [world.create_layer(name) for name in "ab"]
    room(world, 6)
    bodies = [drop(world, LOOSE[i % 8], spot(rng, 2.4, 0.5, 4)) for i in range(9)]

    def respawn(body):
        world.destroy(body)
        bodies[bodies.index(body)] = drop(world, rng.choice(LOOSE), spot(rng, 2.4, 0.5, 4))

    def reshape(body):
        body.shape = Shape(rng.choice(LOOSE), sensor=rng.random() < 0.3, one_way=rng.choice([None, None, (0, 1)]))

    def other_than(body):
        return rng.choice([each for each in bodies if each is not body])

    changes = [
        respawn,
        reshape,
        lambda body: setattr(body, "position", spot(rng, 2.4, 0, 3)),
        lambda body: setattr(body, "angle", rng.uniform(-4, 4)),
        lambda body: body.motion != "static" and setattr(body, "velocity", spot(rng, 9, -9, 9)),
        lambda body: setattr(body, "layer", rng.choice(layers)),
        lambda body: not world.joints and setattr(body, "motion", rng.choice(["static", "kinematic", "dynamic"])),
        lambda body: body.motion == "dynamic" and body.apply_force(spot(rng, 50, 0, 50), spot(rng, 1, 0, 1)),
        lambda body: body.motion == "dynamic" and connect_any(world, rng, body, other_than(body)),
        lambda body: world.joints and world.destroy(rng.choice(list(world.joints))),
        lambda body: world.set_body_collision(body, other_than(body), rng.random() < 0.3),
        lambda body: world.set_layer_collision(*layers, rng.random() < 0.5),
        lambda body: setattr(world, "gravity", spot(rng, 2, -12, -5)),
        lambda body: world.restore(world.snapshot()),
    ]
    for _ in range(80):
        for change in rng.sample(changes, 2):
            change(rng.choice(bodies))
        yield world


def runaways(rng, **settings):
    """Enormous forces on tiny masses, alone, in contact and in a joint, overflow."""
    world = World(**settings)
    put(world, Box(20, 1), (0, -0.5))
    bodies = [drop(world, Box(1, 1), (i, 0.5), mass=rng.choice([1e-9, 1e-6, 1])) for i in range(6)]
    world.connect(ep.Hinge(bodies[1], bodies[0], (0.5, 0.5)))
    for step in range(30):
        if step % 3 == 2:
            rng.choice(bodies).apply_force(spot(rng, 1e9, -1e9, 1e9), (0, 0))
        yield world


SCENARIOS = [
    everything, pile, crowded_plank, seams, one_way, bullets, bounces, linkages, machines, sleepers, walkers, pixels,
    meddling, runaways, hoists, pools, jams, hooks, efforts, encounters, pushes, servos,
    fields,
    rollers,
]  # fmt: skip


def state_of(world):
    """The bytes of every table of the engine, by name."""
    space = world._registry.space
    tables = {name: getattr(space, name).copy() for name in ("world", "bodies", "joints", "constraints")}
    tables["world"]["simd"] = tables["world"]["threads"] = 0
    block = saved_state.unpacked(space.kernel.save())
    saved = [(name, getattr(block, name).tobytes()) for name in ("contacts", "resting", "touches")]
    return {name: table.tobytes() for name, table in tables.items()} | dict(saved)


def record_step(world):
    """Take a step, and return its events and the state after it. `repr` tells -0.0 from 0.0."""
    try:
        events = world.step()
    except ep.SimulationError as error:
        return {"events": str(error)} | state_of(world)
    return {
        "events": repr(
            (digest(events), [(each.speed, each.impulse, each.point) for each in events.began + events.hits])
        )
    } | state_of(world)


def trace(scenario, seed=0, **settings):
    """The record of each step of a scenario."""
    return [record_step(world) for world in scenario(random.Random(seed), **settings)]


def first_difference(ours, theirs):
    """The first step at which two traces differ, with the names of what differs there, or None."""
    for step, (one, other) in enumerate(zip(ours, theirs, strict=True)):
        if one != other:
            return step, [name for name in one if one[name] != other[name]]
    return None
