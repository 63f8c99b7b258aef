"""A real signal, at the worst moment."""

import _thread
import functools
import gc
import signal
import weakref
from unittest import mock

import esper
import pytest
from playground import history, playground

import ecs_physics as ep
from ecs_physics import Body, World
from ecs_physics.draw import render
from ecs_physics.systems.lifecycle import Lifecycle


@pytest.fixture(autouse=True)
def _signals_get_through():
    """A shell's background job ignores Ctrl-C, and Hypothesis leaves the collector a callback that swallows it."""
    before, callbacks = signal.signal(signal.SIGINT, signal.default_int_handler), gc.callbacks[:]
    gc.callbacks[:] = [each for each in callbacks if "hypothesis" not in str(each.__module__)]
    yield
    gc.callbacks[:] = callbacks
    signal.signal(signal.SIGINT, before)


def after_each_call(owner, name, mishap):
    original = getattr(owner, name)
    return mock.patch.object(owner, name, lambda *arguments: (original(*arguments), mishap())[0])


@pytest.mark.parametrize("call", ["restore", "clear"])
def test_ctrl_c_waits_until_the_engine_is_whole_again(call):
    world, plain = playground(), playground()
    snapshot = world.snapshot()
    for each in (world, plain):
        each.destroy(each.body("hero")), each.spawn(Body())
    signals = [signal.SIGINT]

    def interrupt():
        if signals:
            signal.raise_signal(signals.pop())

    arguments = [snapshot] * (call == "restore")
    getattr(plain, call)(*arguments)
    with (
        after_each_call(Lifecycle, "_unname", interrupt),
        pytest.raises(KeyboardInterrupt),
    ):
        getattr(world, call)(*arguments)
    assert history(world, 5) == history(plain, 5)


class TooSlowError(Exception):
    def __init__(self, *, seconds):
        self.seconds = seconds


@pytest.mark.skipif(not ep.accelerated, reason="pymunk's objects, which the twin holds, have finalizers in Python")
@pytest.mark.parametrize("error", [KeyboardInterrupt(), TooSlowError(seconds=3)], ids=["Ctrl-C", "timeout"])
def test_a_signal_that_lands_while_dropped_worlds_are_collected_is_not_lost(error):
    def handle(*_):
        raise error

    gc.collect()
    contexts, worlds = set(esper.list_worlds()), [playground(), playground()]
    worlds[0].destroy_layer(worlds[0].create_layer("gone"))
    render(worlds[0])
    hero, batch_world = weakref.ref(worlds[0].body("hero")), World()
    worlds += [batch_world, batch_world.batch(2)]
    # Functions in C leave the signal pending for whatever Python code runs next.
    trip = functools.partial(next, map(_thread.interrupt_main, [signal.SIGINT]))
    _reference, before = weakref.ref(worlds[0], trip), signal.signal(signal.SIGINT, handle)
    try:
        with pytest.raises(type(error)) as caught:
            del worlds, batch_world
            gc.collect()
            len(esper.list_worlds())
    finally:
        signal.signal(signal.SIGINT, before)
    assert caught.value is error and hero() is None and set(esper.list_worlds()) == contexts
