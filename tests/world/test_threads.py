"""Threads, asyncio tasks and forks."""

import asyncio
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import esper
import pytest
from playground import history, playground

import ecs_physics as ep
from ecs_physics import Body, Box, Circle, PhysicsError, Shape, World

BALL = Shape(Circle(0.5))


def pile(count):
    world = World()
    world.spawn(Body("static", position=(0, -0.5)), Shape(Box(400, 1)))
    for i in range(count):
        world.spawn(Body(position=(i % 100 - 50, 0.5 + i // 100)), BALL)
    return world


@pytest.fixture
def switch_interval():
    usual = sys.getswitchinterval()
    yield sys.setswitchinterval
    sys.setswitchinterval(usual)


@pytest.mark.skipif(not ep.accelerated, reason="needs the compiled kernel")
def test_a_large_step_lets_other_threads_run(switch_interval):
    world, seen = pile(2000), []
    switch_interval(1000)  # So that this thread runs only if the other gives way.
    thread = threading.Thread(target=lambda: world.step(count=100))
    thread.start()
    seen.append(world.step_count)
    thread.join()
    assert seen[0] < 100


def test_threads_that_share_a_world_take_turns(switch_interval):
    count = 500 if ep.accelerated else 5
    world, errors = pile(count), []
    switch_interval(1e-5)

    def run(work):
        try:
            for _ in range(60 if ep.accelerated else 10):
                work()
        except Exception as error:
            errors.append(error)

    def churn():
        world.destroy(world.spawn(Body(position=(0, 0.7)), BALL))
        world.spawn(Body(position=(150, 9)))

    jobs = [world.step, world.step, churn, churn, world.snapshot]
    jobs += [lambda: world.raycast_many([(-60, 0.5)], [(60, 0.5)])] * ep.accelerated
    threads = [threading.Thread(target=run, args=(job,)) for job in jobs]
    [thread.start() for thread in threads], [thread.join() for thread in threads]
    rounds = 120 if ep.accelerated else 20
    assert not errors and (world.step_count, len(world.bodies)) == (rounds, 1 + count + rounds)


def test_a_self_contained_world_never_switches_the_context(monkeypatch):
    monkeypatch.setattr(esper, "switch_world", lambda name: pytest.fail(f"switched to {name}"))
    with pile(3) as world:
        snapshot = world.snapshot()
        world.step(), world.destroy(world.bodies[1]), world.restore(snapshot)
        assert len(world.each(Body)) == 4


def test_interleaved_tasks_are_refused_and_nested_blocks_are_not():
    worlds = World(), World()

    async def build(world):
        with world.context():
            await asyncio.sleep(0)
            esper.create_entity(Body())

    async def both():
        return await asyncio.gather(*map(build, worlds), return_exceptions=True)

    first, second = asyncio.run(both())
    assert first is None and isinstance(second, PhysicsError) and "interleaved" in str(second)
    with worlds[0].context(), worlds[1].context():
        esper.create_entity(Body())
    assert [len(world.bodies) for world in worlds] == [1, 1] and esper.current_world == "default"


def test_interleaved_generators_are_refused():
    def build(world):
        with world.context():
            yield

    first, second = build(World()), build(World())
    next(first), next(second)
    with pytest.raises(PhysicsError, match="interleaved"):
        next(first)
    second.close()
    assert esper.current_world == "default"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_child_that_is_forked_while_another_thread_is_in_a_system_goes_on():
    world, inside, done, parent = pile(1), threading.Event(), threading.Event(), os.getpid()

    class Waiter(esper.Processor):
        def process(self, dt):
            if os.getpid() == parent:
                inside.set(), done.wait()

    world.add_system(Waiter())
    thread = threading.Thread(target=world.step)
    thread.start(), inside.wait()
    if not (child := os.fork()):
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL), signal.alarm(20)
            world.step()
            os._exit(0 if (world.step_count, esper.current_world) == (1, "default") else 1)
        finally:
            os._exit(2)
    done.set(), thread.join()
    assert os.waitpid(child, 0)[1] == 0


def test_separate_worlds_on_threads_do_not_disturb_each_other():
    def play(_):
        with playground(loose=4) as world:
            return [(world.restore(world.snapshot()), history(world, 1)) for _ in range(8)]

    interval, context = sys.getswitchinterval(), esper.current_world
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(play, range(4)))
    finally:
        sys.setswitchinterval(interval)
    assert results == [play(0)] * 4 and esper.current_world == context
