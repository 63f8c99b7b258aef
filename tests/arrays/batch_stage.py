"""Small worlds, and the comparison of a batch's copy with a plain world."""

import numpy as np

import ecs_physics as ep
from ecs_physics import Body, Box, Chain, Circle, LayerMembership, Shape, World

FLAT = [(x, 0.0) for x in range(-6, 7, 2)]


def hopper(ground=None, **settings):
    """A trunk on a hinged leg, and a ball, above a chain."""
    world = World(**settings)
    land = world.create_layer("land")
    world.spawn(Body("static", name="ground"), ground or Shape(Chain(FLAT)), LayerMembership(land))
    trunk = world.spawn(Body(position=(0, 1.6), name="trunk"), Shape(Box(1, 0.4), density=5))
    leg = world.spawn(Body(position=(0, 1), name="leg"), Shape(Box(0.2, 1)))
    world.spawn(Body(position=(2.5, 0.6), name="ball"), Shape(Circle(0.3)))
    world.connect(ep.Hinge(leg, trunk, (0, 1.5), limits=(-1, 1), motor_speed=0, max_torque=20))
    return world


def movers(world):
    return [body for body in world.bodies if body.motion != "static"]


def only(index, count):
    return np.arange(count) == index


def hashes(batch):
    return [World.from_snapshot(batch.snapshot(index)).state_hash() for index in range(len(batch))]


def assert_goes_on_as(batch, world, copies=None, steps=40):
    """The copies equal the world now, and after both have been stepped. The world is left as it is."""
    with World.from_snapshot(world.snapshot()) as twin:
        for count in 0, 1, steps:
            batch.step(count=count), twin.step(count=count)
            for index in range(len(batch)) if copies is None else copies:
                with World.from_snapshot(batch.snapshot(index)) as copy:
                    assert (copy.state_hash(), copy.time) == (twin.state_hash(), twin.time)
