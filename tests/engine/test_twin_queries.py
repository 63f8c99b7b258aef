"""The compiled kernel's queries against its portable twin's, bit for bit. `repr` tells -0.0 from 0.0."""

import dataclasses
import math

import numpy as np
import pytest
from helpers import LOOSE
from playground import playground, portable

import ecs_physics as ep
from ecs_physics import Body, Shape, World
from ecs_physics.core.layers import EVERY_LAYER
from ecs_physics.engine.probe import probe_of

pytestmark = pytest.mark.skipif(not ep.accelerated, reason="needs the compiled kernel")


def both(make):
    with portable():
        twin = make()
    return make(), twin


def clutter(seed, on_grid):
    """On a grid, many rays pass exactly through corners, along faces and onto ties."""
    world, rng = World(), np.random.default_rng(seed)
    layers = [world.create_layer(name) for name in "abc"]
    for i in range(60):
        position, angle = (rng.integers(-8, 8, 2) / 2, 0) if on_grid else (rng.uniform(-6, 6, 2), rng.uniform(0, 7))
        body = Body("static" if i % 5 else "kinematic", position=position, angle=angle)
        world.spawn(body, Shape(LOOSE[i % 8]), ep.LayerMembership(layers[i % 3]))
    return world


def plain(hit):
    return hit and (hit.body.id, hit.part, hit.layer.number, hit.point, hit.normal, hit.distance, hit.fraction)


def points(rng, count, on_grid):
    return rng.integers(-16, 16, (count, 2)) / 2 if on_grid else rng.uniform(-8, 8, (count, 2))


@pytest.mark.parametrize("on_grid", [False, True])
@pytest.mark.parametrize("mask", [EVERY_LAYER, 5])
def test_batches_and_fans_are_equal(on_grid, mask):
    worlds, rng = both(lambda: clutter(1, on_grid)), np.random.default_rng(2)
    starts, ends = points(rng, 300, on_grid), points(rng, 300, on_grid)
    fans = [np.arange(32) * math.pi / 16, rng.uniform(-50, 50, 40), np.linspace(3, 3.3, 30), np.zeros(20)]
    calls = [
        lambda world: world.raycast_many(starts, ends, mask),
        lambda world: world.raycast_many(starts * 1e6, ends, mask),
    ]
    calls += [lambda world, i=i: world.scan(starts[i], fans[i % 4], 1 + i, mask) for i in range(16)]
    for call in calls:
        ours, twins = ([column.tobytes() for column in dataclasses.astuple(call(world))] for world in worlds)
        assert ours == twins


@pytest.mark.parametrize("on_grid", [False, True])
def test_single_queries_are_equal(on_grid):
    worlds, rng = both(lambda: clutter(3, on_grid)), np.random.default_rng(4)
    for i, (start, end) in enumerate(zip(points(rng, 80, on_grid), points(rng, 80, on_grid), strict=True)):
        ours, twins = (
            (
                plain(world.raycast(start, end)),
                plain(world.raycast(start, start)),
                list(map(plain, world.raycast_all(start, end))),
                plain(world.shape_cast(LOOSE[i % 8], start, end, 1, angle=0 if on_grid else i)),
                plain(world.nearest(start, 3)),
                [body.id for body in world.overlap(LOOSE[i % 8], start) + world.query_point(start)],
            )
            for world in worlds
        )
        assert repr(ours) == repr(twins)


def test_probes_are_equal_with_all_their_hits():
    worlds, rng = both(lambda: clutter(5, on_grid=False)), np.random.default_rng(6)
    for world in worlds:
        world.step()
    for i, (start, move) in enumerate(zip(points(rng, 40, False), points(rng, 40, False) / 4, strict=True)):
        probe, first_only = (probe_of(LOOSE[i % 8]), tuple(start), float(i)), i % 3 == 0
        ours, twins = (
            (
                sorted(kernel.near(*probe, 0.3, EVERY_LAYER, 1, first_only)),
                sorted(kernel.sweep(*probe, tuple(move), EVERY_LAYER, 1, first_only, 0.02)),
            )
            for kernel in (world._registry.space.kernel for world in worlds)
        )
        assert repr(ours) == repr(twins)


def test_each_bodys_contacts_and_touches_are_equal():
    spaces = []
    for world in both(playground):
        world.step(count=60)
        world.destroy(world.body("sleeper2"))
        spaces.append(world._registry.space)
    ours, twins = (
        [(space.kernel.contacts_of(slot), space.kernel.touches_of(slot)) for slot in range(len(space.bodies))]
        for space in spaces
    )
    assert repr(ours) == repr(twins) and any(contacts for contacts, _ in ours)
