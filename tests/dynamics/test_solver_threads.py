"""A large world's heaps are solved in tasks, which threads share. Neither changes a bit."""

import copy
import os
import pickle
import time

import numpy as np
import pytest

import ecs_physics as ep
from ecs_physics import Body, Box, Circle, Hinge, Shape, World

needs_kernel = pytest.mark.skipif(not ep.accelerated, reason="the twin has no threads")


def add_yard(world, number):
    """A pyramid on a static or a moving floor, with a chain or a far heavier load, and a ball that lands on it."""
    x, kind = 20 * number, number % 4
    floor = (
        Body("kinematic", position=(x, -0.5), velocity=(0.2, 0)) if kind == 1 else Body("static", position=(x, -0.5))
    )
    world.spawn(floor, Shape(Box(12, 1)))
    places = [(x + column - (6 - row) / 2, row + 0.5) for row in range(7) for column in range(7 - row)]
    bodies = [world.spawn(Body(position=at), Shape(Box(1, 1))) for at in places]
    if kind == 2:
        bodies[-1].mass = 500
    for link in range(4 * (kind == 3)):
        bodies.append(world.spawn(Body(position=(x + 5 - link, 5)), Shape(Box(1, 0.2))))
        world.connect(Hinge(bodies[-1], bodies[-2] if link else None, (x + 5.5 - link, 5)))
    ball = Body(position=(x + 0.01 * number, 7.6), velocity=(0, -3))
    return [*bodies, world.spawn(ball, Shape(Circle(0.3), restitution=0.4))]


def yards(numbers, **settings):
    world = World(**settings)
    return world, {number: add_yard(world, number) for number in numbers}


def record(world):
    events = world.step()
    began = [(each.a.id, each.b.id, each.impulse) for each in events.began]
    return began, [(each.a.id, each.b.id) for each in events.ended], world.state_hash()


@needs_kernel
def test_each_heap_of_a_large_world_moves_as_it_does_alone():
    world, bodies = yards(range(80))
    world.step(count=30)
    for number in (0, 41, 42, 79):
        alone, own = yards([number])
        alone.step(count=30)
        assert np.array_equal(world.group(bodies[number]).positions(), alone.group(own[number]).positions())


@needs_kernel
def test_contacts_that_are_updated_in_place_come_and_go_as_in_a_small_world():
    """Only a world of many thousands of contacts that hardly change takes that way."""

    def stacks(columns):
        world, bodies = World(), []
        for x in columns:
            world.spawn(Body("static", position=(3 * x, -0.5)), Shape(Box(2, 1)))
            bodies.append([world.spawn(Body(position=(3 * x, y + 0.5)), Shape(Box(1, 1))) for y in range(3)])
        world.step(count=5)
        return world, bodies

    def tossed(world, tops):
        events = []
        for step in range(45):
            if step % 4 == 0 and step // 4 < len(tops):
                tops[step // 4].velocity = 0.1, 2
            done = world.step()
            events.append((len(done.began), len(done.ended)))
        return events, [(top.position, top.angle) for top in tops]

    chosen = 2_900, 0, 1_500
    (large, many), (small, few) = stacks(range(3_000)), stacks(chosen)
    events, poses = tossed(large, [many[x][-1] for x in chosen])
    assert (events, poses) == tossed(small, [stack[-1] for stack in few])
    assert np.sum(events, axis=0).min() >= 3


@needs_kernel
@pytest.mark.parametrize("sleep", [False, True])
def test_threads_change_no_bit(sleep):
    (one, _), (many, _) = yards(range(80), sleep=sleep), yards(range(80), sleep=sleep, threads=None)
    for _ in range(40):
        assert record(one) == record(many)
    assert one.snapshot().difference(many.snapshot()) is None


@needs_kernel
def test_threads_change_no_bit_of_a_calm_world_in_which_a_few_bodies_stir():
    """It is so large that threads share its moves and its kept contacts too."""

    def trace(threads):
        world, rng = World(threads=threads), np.random.default_rng(0)
        world.spawn(Body("static", position=(4_000, -0.5)), Shape(Box(8_100, 1)))
        course = [(column - (2 - row) / 2, row + 0.5) for row in range(3) for column in range(3 - row)]
        places = [(4 * heap + x, y) for heap in range(2_000) for x, y in course]
        boxes = world.spawn_many(Shape(Box(1, 1)), places).bodies
        for step in range(30):
            for index in rng.integers(0, len(boxes), 3 * (step > 10)):
                boxes[index].velocity = rng.normal(0, 1), 2
                boxes[index - 9].apply_force((20, 0))
            yield record(world)

    assert list(trace(2)) == list(trace(1))


@needs_kernel
@pytest.mark.skipif(World(threads=None).threads < 2 or os.name != "posix", reason="needs two cores and threads' clocks")
@pytest.mark.parametrize(("count", "is_shared"), [(80, True), (8, False)])
def test_only_a_large_step_gives_other_threads_work(count, is_shared):
    world, _ = yards(range(count), threads=2)
    before = time.process_time() - time.thread_time()
    world.step(count=30)
    assert (time.process_time() - time.thread_time() - before > 3e-4) == is_shared


def test_the_number_of_threads_is_kept_by_copies_and_files_but_not_rolled_back(tmp_path):
    world = World(threads=3)
    world.save(tmp_path / "scene.json")
    snapshot = ep.Snapshot.from_bytes(world.snapshot().to_bytes())
    others = copy.deepcopy(world), pickle.loads(pickle.dumps(world)), World.from_snapshot(snapshot)
    assert [each.threads for each in (*others, World.load(tmp_path / "scene.json"))] == [3] * 4
    world.threads = 1
    world.restore(snapshot)
    assert world.threads == 1


@pytest.mark.parametrize("threads", [0, -1, 1.5, "2", 10**6])
def test_a_bad_number_of_threads_is_refused_by_name(threads):
    world = World()
    with pytest.raises((TypeError, ValueError), match="threads"):
        World(threads=threads)
    with pytest.raises((TypeError, ValueError), match="threads"):
        world.threads = threads
    assert world.threads == 1
