"""A `__del__` may destroy a body, whatever call it breaks into."""

import gc
import operator
import threading

import esper
import pytest
from helpers import put

from ecs_physics import Body, Box, Circle, PhysicsError, Shape, World

BALL = Shape(Circle(0.5))


class Sprite:
    def __init__(self, world, x):
        self.world, self.itself = world, self
        self.body = world.spawn(Body(position=(x, 0.5)), BALL)

    def __del__(self):
        self.world.destroy(self.body, missing_ok=True)


@pytest.mark.filterwarnings("error")
def test_the_collector_may_destroy_bodies_inside_any_call():
    world, usual = World(), gc.get_threshold()
    put(world, Box(400, 1), (0, -0.5))
    gc.set_threshold(3, 1, 1)
    try:
        for frame in range(60):
            live = [Sprite(world, x + frame % 2) for x in range(0, 9, 3)]
            world.step(), world.raycast_all((-9, 0.5), (19, 0.5)), world.overlap(Box(40, 4)), world.bodies[0].contacts
            if frame % 20 == 0:
                gc.collect()
    finally:
        gc.set_threshold(*usual)
    gc.collect(), world.sync()
    assert world.bodies[1:] == [sprite.body for sprite in live]


def test_a_component_may_destroy_another_body_as_it_goes():
    world = World()

    class Escort:
        def __init__(self):
            self.body = world.spawn(Body(), BALL)

        def __del__(self):
            world.destroy(self.body, missing_ok=True)

    body = world.spawn(Body(), BALL)
    body.user_data = Escort()
    body.user_data = None
    assert world.bodies == [body]


def finalize(action):
    """Have the collector call a function now, from a `__del__`."""
    cycle = type("Cycle", (), {"__del__": lambda _: action()})()
    cycle.itself = cycle
    del cycle
    gc.collect()


def break_in(action):
    """An empty list, which runs a function from inside the call that reads it."""
    return type("Trap", (list,), {"__iter__": lambda _: (action(), iter(()))[1]})()


def on_another_thread(action):
    thread = threading.Thread(target=action)
    thread.start(), thread.join()


@pytest.mark.filterwarnings("error")
def test_a_finalizer_between_two_calls_may_do_anything_at_once(attached):
    old = attached.spawn(Body())

    def replace():
        attached.destroy(old)
        assert not old.alive
        esper.create_entity(Body(name="new"))
        attached.snapshot()

    finalize(replace)
    assert [body.name for body in attached.bodies] == ["new"]


@pytest.mark.parametrize("where", [operator.call, on_another_thread])
def test_a_destroy_that_breaks_into_a_query_waits_for_the_next_step(space, where):
    body = put(space, Circle(1))
    layers = break_in(lambda: where(lambda: finalize(lambda: space.destroy(body))))
    assert space.raycast((-5, 0), (5, 0), {"layers": layers}).body is body and body.alive
    space.step()
    assert not body.alive


def test_a_finalizer_that_breaks_into_a_change_may_only_destroy(space):
    doomed, refusals = space.spawn(Body()), []

    def meddle():
        space.destroy(doomed)
        try:
            space.spawn(Body(name="unwanted"))
        except PhysicsError as error:
            refusals.append((doomed.alive, "may only destroy" in str(error)))

    space._registry.gate.run(finalize, meddle)
    assert refusals == [(True, True)] and space.bodies == []
