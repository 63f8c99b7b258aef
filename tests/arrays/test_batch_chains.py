"""Each copy's own terrain, against a world whose body is given that chain."""

import numpy as np
import pytest
from batch_stage import FLAT, assert_goes_on_as, hashes, hopper, movers, only

import ecs_physics as ep
from ecs_physics import Body, Box, Chain, Shape, World

ROOM = [(-6, 0), (0, -0.2), (6, 0), (6, 5), (-6, 5)]
ANGLES = np.linspace(-3, 3, 25)
GROUNDS = {
    "plain": (FLAT, lambda points: Shape(Chain(points))),
    "backwards": (FLAT[::-1], lambda points: Shape(Chain(points), restitution=0.5)),
    "two points": ([(-6, 0), (6, 0)], lambda points: Shape(Chain(points))),
    "long": ([(x / 5 - 6, x % 2 / 20) for x in range(60)], lambda points: Shape(Chain(points))),
    "loop": (ROOM, lambda points: Shape(Chain(points, loop=True))),
    "inner shape": (FLAT, lambda points: Shape(Shape(Chain(points), friction=0.05, surface_velocity=(1, 0)))),
    "one-way": (FLAT, lambda points: Shape(Chain(points), one_way=(0, 1))),
    "sensor": (FLAT, lambda points: Shape(Chain(points), sensor=True)),
}


@pytest.mark.parametrize("sleep", [False, True])
@pytest.mark.parametrize(("points", "shape_of"), GROUNDS.values(), ids=GROUNDS)
def test_each_copy_meets_its_own_chain(points, shape_of, sleep):
    rng, world = np.random.default_rng(1), hopper(shape_of(points), sleep=sleep)
    worlds, batch = [hopper(shape_of(points), sleep=sleep) for _ in range(3)], world.batch(3, threads=2)
    bodies = batch.group(movers(world))
    for steps in 25, 150, 10:
        terrain, where = points + rng.uniform(-0.08, 0.08, (3, len(points), 2)), rng.permutation(3) > 0
        batch.set_chain(world.body("ground"), terrain, where)
        batch.step(count=steps)
        for index, each in enumerate(worlds):
            if where[index]:
                each.body("ground").shape = shape_of(terrain[index])
            each.step(count=steps)
        groups = [each.group(movers(each)) for each in worlds]
        assert hashes(batch) == [each.state_hash() for each in worlds]
        assert np.array_equal(bodies.scan(ANGLES, 9), [group.scan(ANGLES, 9) for group in groups])
        assert np.array_equal(bodies.touching(), [group.touching() for group in groups])
    assert World.from_snapshot(batch.snapshot(0)).body("ground").shape == worlds[0].body("ground").shape


def test_two_chains_are_set_apart_and_an_open_one_may_close():
    world = hopper()
    roof = world.spawn(Body("static", position=(0, 3), angle=0.1), Shape(Chain(FLAT)))
    batch, floor = world.batch(2), np.array(FLAT) * (1, 0) + [(0, y % 2 / 9) for y in range(7)]
    ring = [(-6, 0), (-1, -0.4), (2, -0.3), (6, 0), (6, 1), (-6, 1), (-6, 0)]
    batch.set_chain(world.body("ground"), floor, only(1, 2))
    batch.step(count=20), batch.reset()
    batch.set_chain(roof, ring)
    batch.set_chain(world.body("ground"), floor)
    roof.shape, world.body("ground").shape = Shape(Chain(ring)), Shape(Chain(floor))
    for group in batch.group(movers(world)), world.group(movers(world)):
        group.set_velocities((0, 7))
    assert_goes_on_as(batch, world, steps=90)


def test_bad_chains_are_refused_and_change_nothing():
    world = hopper()
    block = world.spawn(Body("static", position=(9, 0)), Shape(Box(1, 1)))
    both = world.spawn(Body("static", position=(30, 0)), Shape(Chain(FLAT), Box(1, 1)))
    raft = world.spawn(Body("kinematic", position=(60, 0)), Shape(Chain(FLAT)))
    batch, ground, good = world.batch(2), world.body("ground"), np.array([FLAT, FLAT]) + 0.1
    for body in block, both, raft, world.spawn(Body("static")), None:
        with pytest.raises(ep.PhysicsError, match="body"):
            batch.set_chain(body, good)
    crossing, lost, point = good.copy(), good.copy(), good.copy()
    crossing[1, :4], lost[1, 2, 0], point[1] = [(0, 1), (2, -1), (2, 1), (0, -1)], np.nan, 0
    for points, cause in (crossing, r"points\[1\]"), (point, r"points\[1\]"), (lost, r"points\[1, 2, 0\]"):
        with pytest.raises(ep.InvalidValueError, match=cause):
            batch.set_chain(ground, points)
        batch.set_chain(ground, points, np.zeros(2, bool))
    for points in good[:, 1:], good[[0, 1, 1]], "hills":
        with pytest.raises(ep.InvalidValueError, match=r"points must.*\(2, 7, 2\)"):
            batch.set_chain(ground, points)
    world.destroy(world.bodies[-1])
    assert_goes_on_as(batch, world)


def test_points_that_would_broadcast_along_the_chain_are_no_chain():
    world = hopper()
    with pytest.raises(ep.GeometryError):
        world.batch(2).set_chain(world.body("ground"), (1, 2))


@pytest.mark.parametrize("sleep", [False, True])
def test_a_long_chain_is_all_there_however_a_body_comes_to_it(sleep):
    """A short call seats only the links near the bodies. A blow or a force takes a body far beyond those."""
    rng, xs = np.random.default_rng(2), np.linspace(-60, 60, 161)
    terrain = np.dstack([np.tile(xs, (3, 1)), rng.uniform(0, 0.2, (3, len(xs))) + (np.abs(xs) / 12) ** 2])

    def build(points):
        world = World(sleep=sleep)
        world.spawn(Body("static", name="ground"), Shape(Chain(points)))
        for x in (0, 0.6):
            world.spawn(Body(position=(x, 0.5), mass=1), Shape(Box(0.5, 0.5)))
        return world

    world, worlds = build(terrain[0]), list(map(build, terrain))
    batch = world.batch(3, threads=1)
    batch.set_chain(world.body("ground"), terrain)
    bodies, groups = batch.group(movers(world)), [each.group(movers(each)) for each in worlds]
    for call in range(60):
        steps, forces = 1 + call % 3, rng.uniform((-9e4, -9e3), (9e4, 0), (3, 2, 2))
        places = np.dstack([rng.uniform(-9, 9, (3, 1)) + np.array([0, 0.6]), np.ones((3, 2))])
        for index, group in [(slice(None), bodies), *enumerate(groups)]:
            if call % 20 == 15:
                group.apply_forces(forces[index])
            elif call % 20 == 19:
                group.set_positions(places[index]), group.set_velocities((0, 0))
        for each in (batch, *worlds):
            each.step(count=steps)
        assert hashes(batch) == [each.state_hash() for each in worlds]
        assert np.array_equal(bodies.began(), [group.began() for group in groups])
        assert np.array_equal(bodies.scan(ANGLES, 2 + call % 9), [group.scan(ANGLES, 2 + call % 9) for group in groups])
