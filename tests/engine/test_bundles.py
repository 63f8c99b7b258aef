"""Figures that the kernel solves side by side, against the twin's islands and against worlds of their own."""

import random

import numpy as np
import pytest
from crowd_scenarios import build, crowds, design, jammed_arms, stiff_tails
from helpers import put
from playground import portable
from scenarios import first_difference, trace

import ecs_physics as ep
from ecs_physics import Box, World

pytestmark = pytest.mark.skipif(not ep.accelerated, reason="needs the compiled kernel")


@pytest.mark.parametrize(
    ("scenario", "seed"), [*((crowds, seed) for seed in range(1, 6)), (stiff_tails, 0), (jammed_arms, 0)]
)
def test_every_step_is_the_twins(scenario, seed):
    settings = {"substeps": 2} if seed == 5 else {}
    with portable():
        twins = trace(scenario, seed, **settings)
    for simd in (True, False):
        assert first_difference(trace(scenario, seed, simd=simd, **settings), twins) is None


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("seed", range(4))
def test_copies_that_share_bundles_move_as_their_own_worlds_do(seed, threads):
    """The fastest copies need more substeps than their neighbours, and one in five sits each call out."""
    rng, world = random.Random(seed), World()
    put(world, Box(100, 1), (0, -0.5))
    bodies = build(world, rng, design(rng, 4), 1j, speed=0)
    batch = world.batch(23, threads=threads)
    spins = np.random.default_rng(seed).normal(0, 1, (23, 4)) * np.arange(23)[:, None] * 3
    batch.group(bodies).set_angular_velocities(spins)
    worlds = [World.from_snapshot(batch.snapshot(copy)) for copy in range(23)]
    for call in range(20):
        chosen = np.arange(23) % 5 != call % 5
        batch.step(count=1 + call % 3, where=chosen)
        for copy in np.flatnonzero(chosen):
            worlds[copy].step(count=1 + call % 3)
    ends = [World.from_snapshot(batch.snapshot(copy)) for copy in range(23)]
    assert [each.state_hash() for each in ends] == [each.state_hash() for each in worlds]
