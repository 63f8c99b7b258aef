"""Hits, against the speeds that falls and slides must have."""

import math
import pickle

import pytest
from pytest import approx

import ecs_physics as ep
from ecs_physics import Body, Box, Circle, LayerMembership, Shape, Snapshot, World


def floor(world, unit=1):
    return world.spawn(Body("static", position=(0, -unit / 2)), Shape(Box(90 * unit, unit), friction=9))


@pytest.mark.parametrize(("unit", "threshold", "count"), [(1, None, 3), (80, None, 3), (1, 2, 2), (1, math.inf, 0)])
def test_each_bounce_that_is_fast_enough_is_one_hit(unit, threshold, count):
    world = World(length_unit=unit, hit_threshold=threshold, bounce_threshold=0)
    ground = floor(world, unit)
    world.spawn(Body("static", position=(0, unit)), Shape(Circle(unit / 9), sensor=True))
    ball = world.spawn(Body(position=(0, 2.1 * unit), mass=2), Shape(Circle(0.1 * unit), restitution=0.5))
    hits, speeds = world.step(count=240).hits, [math.sqrt(4 * 9.81) * unit / 2**each for each in range(count)]
    assert [(hit.a, hit.b) for hit in hits] == [(ground, ball)] * count and world.hit_threshold == (threshold or unit)
    assert [hit.speed for hit in hits] == approx(speeds, rel=0.03)
    assert [hit.impulse for hit in hits] == approx([3 * speed for speed in speeds], rel=0.03)


@pytest.mark.parametrize("height", [0.5 + each / 7 for each in range(14)])
def test_a_post_that_topples_hits_the_floor_that_it_stands_on_once(height):
    world = World()
    floor(world)
    post = world.spawn(Body(angle=-0.3), Shape(Box(0.05, height, center=(-0.025, height / 2))))
    world.step(count=5)
    events = world.step(count=150)
    (hit,) = events.hits
    assert events.began == [] and hit.b is post and hit.impulse > 0 and hit.point.x > height / 3
    assert hit.speed == approx(math.sqrt(3 * 9.81 * height * math.cos(0.3)) * hit.point.x / height, rel=0.25)


def test_resting_rolling_and_sliding_are_no_hits():
    world = World(hit_threshold=0.2)
    world.spawn(
        Body("static", position=(0, -1)),
        Shape(ep.TileGrid([[1, 2] * 40], tiles={2: [Box(1, 1, center=(0.5, 0.5))]}), friction=0.05),
    )
    world.spawn(Body(position=(20, 0.5), velocity=(9, 0)), Shape(Circle(0.5)))
    for y in (0.25, 0.75):
        world.spawn(Body(position=(2, y), velocity=(6, 0)), Shape(Box(2, 0.5), friction=0.1))
    assert world.step(count=200).hits == []


def sledge_run():
    world = World()
    ice, sledges = world.create_layer("ice"), world.create_layer("sledges")
    grid = Shape(ep.TileGrid([[1] * 10, [0] * 9 + [1]]), friction=0)
    world.spawn(Body("static"), grid, LayerMembership(ice))
    world.spawn(Body(position=(7, 1.25), velocity=(3, 0), mass=2), Shape(Box(1, 0.5)), LayerMembership(sledges))
    while not world.step().hits:
        assert world.time < 1
    return world, ice, sledges


def test_between_turns_a_hit_and_a_pickle_keeps_it():
    world, ice, sledges = sledge_run()
    (hit,) = world.events.between(sledges, ice).hits
    assert (hit.a.layer, hit.cell, hit.step) == (sledges, (1, 9), world.step_count)
    assert (*hit.normal, hit.speed, hit.impulse, hit.velocity_a.x) == approx((1, 0, 3, 6, 3), abs=0.05)
    assert world.events.between(ice, ice).hits == [] and pickle.loads(pickle.dumps(world.events)).hits[0].cell == (1, 9)


def test_a_system_sees_the_last_steps_hit_after_a_restore():
    class Reader:
        def process(self, dt):
            seen.extend((hit.speed, hit.cell) for hit in copy.events.hits)

    world, seen = sledge_run()[0], []
    copy = World.from_snapshot(Snapshot.from_bytes(world.snapshot().to_bytes()))
    copy.add_system(Reader())
    copy.step(count=5)
    assert seen == [(world.events.hits[0].speed, (1, 9))]


def test_the_threshold_is_checked_and_saved(tmp_path):
    with pytest.raises(ep.InvalidValueError, match="hit_threshold"):
        World(hit_threshold=-1)
    World(hit_threshold=math.inf).save(tmp_path / "quiet.json")
    assert World.load(tmp_path / "quiet.json").hit_threshold == math.inf
