"""Kinematic bodies that are sent to a pose."""

import esper
import numpy as np
import pytest
from pytest import approx

import ecs_physics as ep
from ecs_physics import Body, Box, Shape, Snapshot, World


def paddle(world, **body):
    return world.spawn(Body("kinematic", **body), Shape(Box(1, 1)))


class Each(esper.Processor):
    def __init__(self, call):
        self.process = lambda dt: call()


@pytest.mark.parametrize("substeps", [None, 3])
@pytest.mark.parametrize("call", [lambda world: world.step(0.01, count=4), lambda world: world.advance(4.5 / 60)])
def test_it_gets_there_evenly_and_stops(call, substeps):
    world, seen = World(substeps=substeps), []
    body = paddle(world, velocity=(9, 9))
    world.add_system(Each(lambda: seen.extend((*body.position, body.angle))))
    body.move_to((4, -8), 2)
    world.advance(0.001), world.step(count=0)
    call(world)
    assert seen == approx([number for step in range(4) for number in (step, -2 * step, step / 2)])
    assert (*body.position, body.angle) == approx((4, -8, 2)) and (*body.velocity, body.angular_velocity) == (0, 0, 0)


def test_a_frame_that_drops_time_still_arrives_and_a_system_takes_one_step():
    world = World(max_steps=2)
    body = paddle(world, angular_velocity=3)
    body.move_to((1, 0))
    world.advance(1)
    assert (body.position.x, body.angular_velocity) == approx((1, 3))
    world.add_system(Each(lambda: body.move_to((body.position.x + 1, 0))))
    world.step(count=5)
    assert body.position.x == approx(6)


def test_it_pushes_a_sleeper_and_a_later_velocity_takes_over():
    world = World(gravity=(0, 0), sleep=True)
    body, crate = paddle(world), world.spawn(Body(position=(1.5, 0)), Shape(Box(1, 1)))
    world.step(count=60)
    body.move_to((2, 0))
    world.step(count=60)
    assert crate.velocity.x == approx(2, rel=0.02)
    body.move_to((9, 9))
    body.velocity = (0, 1)
    world.step(count=60)
    assert (*body.position, *body.velocity) == approx((2, 1, 0, 1))


def test_a_goal_is_in_snapshots_and_batches():
    world = World()
    body = paddle(world)
    world.spawn(Body(position=(0, 1)), Shape(Box(1, 1)))
    batch = world.batch(3)
    body.move_to((0.2, 0.1), 0.1)
    batch.group([body]).move_to((0.2, 0.1), 0.1, where=np.array([True, True, False]))
    saved = World.from_snapshot(Snapshot.from_bytes(world.snapshot().to_bytes()))
    world.step(count=30), saved.step(count=30), batch.step(count=30, where=np.array([True, False, True]))
    assert world.state_hash() == saved.state_hash() == World.from_snapshot(batch.snapshot(0)).state_hash()
    batch.step()
    assert batch.group([body]).positions()[:, 0, 0] == approx([0.2, 0.2, 0])


@pytest.mark.parametrize("motion", ["static", "dynamic"])
def test_other_bodies_refuse(motion):
    world = World(gravity=(0, 0))
    bodies = [paddle(world), world.spawn(Body(motion))]
    for group in (world.group(bodies), world.batch(2).group(bodies), bodies[1]):
        with pytest.raises(ep.InvalidValueError, match="needs a kinematic body"):
            group.move_to((1, 1))
    world.step()
    assert bodies[0].position == (0, 0)


def test_a_teleport_calls_the_move_off():
    world = World()
    door = world.spawn(Body("kinematic"), Shape(Box(1, 1)))
    door.move_to((3, 0), 1)
    door.position = (100, 0)
    world.step()
    assert (door.position, door.angle) == ((100, 0), 0)
