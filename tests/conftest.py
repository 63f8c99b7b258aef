import gc

import esper
import pytest
from helpers import put

from ecs_physics import Box, World


@pytest.fixture(scope="module", autouse=True)
def _small_heap():
    """Hide the thousands of other tests from the collector, or each `gc.collect()` would take a fifth of a second."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def _same_context():
    """Esper's current context is global, so no test may leave another for the next."""
    outer = esper.current_world
    yield
    esper.switch_world(outer)


@pytest.fixture
def space():
    """A world without gravity."""
    with World(gravity=(0, 0)) as world:
        yield world


@pytest.fixture
def yard():
    """A world with gravity and sleep, and a floor whose top is at y = 0 as its first body."""
    with World(sleep=True) as world:
        put(world, Box(60, 1), (0, -0.5))
        yield world


@pytest.fixture
def game():
    """The name of a fresh esper context, which is current."""
    outer, name = esper.current_world, "the game's context"
    esper.switch_world(name)
    yield name
    esper.switch_world(outer)
    esper.delete_world(name)


@pytest.fixture
def attached(game):
    """A world without gravity that has joined the game's context."""
    with World.attach(gravity=(0, 0)) as world:
        yield world
