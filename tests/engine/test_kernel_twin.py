"""The compiled kernel's steps against its portable twin's, bit for bit."""

import itertools
import random
from unittest import mock

import pytest
from playground import playground, portable
from scenarios import (
    SCENARIOS,
    everything,
    first_difference,
    hoists,
    linkages,
    pools,
    record_step,
    runaways,
    sleepers,
    state_of,
    trace,
)

import ecs_physics as ep
from ecs_physics import Snapshot, World
from ecs_physics.engine.portable.dynamics import step
from ecs_physics.engine.saved_state import SpaceState

pytestmark = pytest.mark.skipif(not ep.accelerated, reason="needs the compiled kernel")


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_every_step_is_equal(scenario):
    with portable():
        twins = trace(scenario, seed=1)
    for simd in (True, False):
        assert first_difference(trace(scenario, seed=1, simd=simd), twins) is None


def test_the_runaways_do_run_away():
    assert any("ran away" in record["events"] for record in trace(runaways, seed=1))


@pytest.mark.parametrize(
    ("scenario", "steps"), [(everything, 50), (linkages, 25), (sleepers, 47), (hoists, 25), (pools, 30)]
)
def test_a_snapshot_goes_on_alike_on_the_other(scenario, steps):
    for ours in itertools.islice(scenario(random.Random(2)), steps):
        ours.step()
    with portable():
        twin = World.from_snapshot(Snapshot.from_bytes(ours.snapshot().to_bytes()))
    for _ in range(10):
        ours.step(), twin.step()
        assert ours.state_hash() == twin.state_hash()
    back = World.from_snapshot(Snapshot.from_bytes(twin.snapshot().to_bytes()))
    assert first_difference(*([record_step(world) for _ in range(10)] for world in (back, twin))) is None


def test_contacts_that_are_found_afresh_are_equal():
    with portable():
        twin = playground()
    states = []
    for world in (playground(), twin):
        world.step(count=60)
        space = world._registry.space
        saved = space.capture().tables()
        space.restore(
            SpaceState.of(saved._replace(contacts=saved.contacts[:0], resting=saved.resting[:0]), has_contacts=False)
        )
        states.append([state_of(world), record_step(world)])
    assert first_difference(*states) is None


def test_an_interrupted_step_of_the_twin_moves_nothing():
    with portable():
        world = playground()
    world.destroy(world.body("hero"))
    world.step(count=20)
    before = world.state_hash()
    with mock.patch.object(step, "collide", side_effect=KeyboardInterrupt), pytest.raises(KeyboardInterrupt):
        world.step()
    assert world.state_hash() == before
    world.step()
    assert world.state_hash() != before
