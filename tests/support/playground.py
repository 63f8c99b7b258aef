"""A world with every feature in it, and ways to compare two of them."""

import contextlib
import random
from unittest import mock

import numpy as np
from helpers import LOOSE, put

import ecs_physics as ep
from ecs_physics import Body, Box, Capsule, Circle, LayerMembership, Shape, World
from ecs_physics.engine import kernel


@contextlib.contextmanager
def portable():
    """A world that is made in this block runs on the portable twin for all its life."""
    with mock.patch.object(kernel, "_NATIVE", None):
        yield


def playground(seed=0, loose=12, **settings):
    world, rng = World(**{"sleep": True, **settings}), random.Random(seed)
    level, props, ghosts, eyes = map(world.create_layer, ("level", "props", "ghosts", "eyes"))
    world.set_layer_collision(props, ghosts, False)
    cells = np.zeros((12, 40), bool)
    cells[0] = cells[:, 0] = cells[:, -1] = cells[1, 30:34] = True
    put(world, ep.TileGrid(cells, origin=(-20, -1)), layer=level)
    put(world, Box(4, 0.2), (-4, 2), level, one_way=(0, 1))
    put(world, Box(4, 0.2), (4, 0.1), level, surface_velocity=(1, 0))
    put(world, Circle(2), (0, 1), eyes, sensor=True)
    world.spawn(Body("kinematic", position=(-9, 3), angular_velocity=1), Shape(Box(2, 0.2)), LayerMembership(level))
    for i in range(3):
        world.spawn(Body(position=(17, 0.5 + i), name=f"sleeper{i}"), Shape(Box(1, 1)), LayerMembership(props))
    for i in range(loose):
        body = Body(position=(rng.uniform(-8, 8), rng.uniform(1, 9)), velocity=(0, rng.uniform(-3, 6)), angle=i)
        body.linear_damping, body.gravity_scale = rng.choice([(0, 1), (0.3, 1.5)])
        shape = Shape(LOOSE[i % len(LOOSE)], restitution=rng.choice([0, 0.6]))
        world.spawn(body, shape, LayerMembership(rng.choice([props, props, ghosts])))
    hero = Shape(Capsule((0, -0.3), (0, 0.3), 0.3), Shape(Circle(1.5), sensor=True, layer=eyes))
    character = ep.Character()
    world.spawn(Body("kinematic", position=(-12, 1), name="hero"), hero, character)
    character.move = (2, 0)
    shot = Body(position=(-12, 1.2), velocity=(150, 20), bullet=True, name="shot")
    world.spawn(shot, Shape(Circle(0.05), restitution=0.9))
    world.set_body_collision(shot, world.body("hero"), False)
    _add_joints(world)
    return world


def _add_joints(world):
    links = [put(world, Box(0.8, 0.2), (-17 + i, 8), motion="dynamic") for i in range(8)]
    a, b, c, d, e, f, g, h = links
    world.connect(ep.Hinge(a, None, (-17.5, 8), limits=(-1, 1), motor_speed=-1, max_torque=50))
    world.connect(ep.Weld(b, a))
    world.connect(ep.Rod(c, b, c.position, b.position))
    world.connect(ep.Rope(d, c, d.position, c.position, break_force=6))
    world.connect(ep.Spring(e, None, e.position, (-13, 10), frequency=1))
    world.connect(ep.Slider(f, None, (1, 1), limits=(-1, 1), motor_speed=0.5, max_force=20))
    world.connect(ep.Wheel(g, f, (0, 1), motor_speed=2, max_torque=1))
    world.connect(ep.Drag(h, h.position)).target = (-10, 9)


def digest(events):
    """Events as plain values that two worlds can compare."""

    def plain(contacts):
        return [(c.a.id, c.b.id, c.part_a, c.part_b, c.sensor, c.point, c.normal, c.speed, c.step) for c in contacts]

    return plain(events.began), plain(events.ended), [(type(joint), joint.a.id) for joint in events.broken]


def history(world, steps):
    return [(digest(world.step()), world.state_hash()) for _ in range(steps)]
