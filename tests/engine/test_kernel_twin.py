"""The compiled kernel against its portable twin, bit for bit."""

import dataclasses
import math
import os
import subprocess
import sys

import numpy as np
import pytest
from helpers import LOOSE, put
from playground import history, playground, portable

import ecs_physics as ep
from ecs_physics import Body, Shape, World
from ecs_physics.engine import kernel, protocol
from ecs_physics.engine.model import POINT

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
        world.spawn(
            Body("static", position=position, angle=angle), Shape(LOOSE[i % 8]), ep.LayerMembership(layers[i % 3])
        )
    return world


def plain(hit):
    return hit and (hit.body.id, hit.part, hit.layer.number, hit.point, hit.normal, hit.distance, hit.fraction)


def points(rng, count, on_grid):
    return rng.integers(-16, 16, (count, 2)) / 2 if on_grid else rng.uniform(-8, 8, (count, 2))


@pytest.mark.parametrize("on_grid", [False, True])
@pytest.mark.parametrize("mask", [0, 5])
def test_batches_and_fans_are_equal(on_grid, mask):
    worlds, rng = both(lambda: clutter(1, on_grid)), np.random.default_rng(2)
    starts, ends = points(rng, 600, on_grid), points(rng, 600, on_grid)
    fans = [np.arange(32) * math.pi / 16, rng.uniform(-50, 50, 40), np.linspace(3, 3.3, 30), np.zeros(20)]
    calls = [
        lambda world: world.raycast_many(starts, ends, mask),
        lambda world: world.raycast_many(starts * 1e6, ends, mask),
    ]
    calls += [lambda world, i=i: world.scan(starts[i], fans[i % 4], 1 + i, mask) for i in range(24)]
    for call in calls:
        ours, twins = (dataclasses.astuple(call(world)) for world in worlds)
        for column, twin_column in zip(ours, twins, strict=True):
            np.testing.assert_array_equal(column, twin_column)


@pytest.mark.parametrize("on_grid", [False, True])
def test_single_queries_are_equal(on_grid):
    worlds, rng = both(lambda: clutter(3, on_grid)), np.random.default_rng(4)
    for i, (start, end) in enumerate(zip(points(rng, 80, on_grid), points(rng, 80, on_grid), strict=True)):
        ours, twins = (
            (
                plain(world.raycast(start, end)),
                list(map(plain, world.raycast_all(start, end))),
                plain(world.shape_cast(LOOSE[i % 8], start, end, 1)),
                plain(world.nearest(start, 3)),
                [body.id for body in world.overlap(LOOSE[i % 8], start) + world.query_point(start)],
            )
            for world in worlds
        )
        assert ours == twins


@pytest.mark.parametrize("seed", range(2))
def test_steps_events_and_snapshots_are_equal(seed):
    ours, twin = both(lambda: playground(seed))
    for _ in range(2):
        assert history(ours, 70) == history(twin, 70)
        assert ours.snapshot()._state.space.contacts.tobytes() == twin.snapshot()._state.space.contacts.tobytes()
        for world in (ours, twin):
            world.restore(world.snapshot())
            world.group().apply_forces((1, 2))
            world.advance(0.02)
        np.testing.assert_array_equal(ours.group().render_positions(), twin.group().render_positions())


def test_the_kernel_checks_its_buffers():
    world = World()
    put(world, ep.Circle(1))
    native, slots = world._registry.space.kernel, np.zeros(1, np.int64)
    arrays = dataclasses.astuple(world.scan((0, 0), [0, 1], 1))
    for call, error in [
        (lambda: native.gather(protocol.POSITION, slots, np.zeros(1)), ValueError),
        (lambda: native.gather(protocol.ANGLE, slots, np.zeros(1, np.float32)), TypeError),
        (lambda: native.gather(protocol.ANGLE, slots + 5, np.zeros(1)), IndexError),
        (lambda: native.scatter(protocol.ANGLE, slots - 1, np.zeros(1)), IndexError),
        (lambda: native.gather(99, slots, np.zeros(1)), ValueError),
        (lambda: native.scan((0, 0), np.zeros(3), 1, 1, 0, arrays), ValueError),
        (lambda: native.raycast_many(np.zeros((2, 2)), np.zeros((1, 2)), 1, 0, arrays), ValueError),
        (lambda: native.near(POINT[:-1], 0, 0, 0, 1, 1, 0, False, 0, 0), ValueError),
        (lambda: native.load_contacts(np.zeros(3)), TypeError),
    ]:
        with pytest.raises(error):
            call()
    world.close()
    with pytest.raises(RuntimeError):
        native.step(0.1, 1)


def test_any_difference_from_pymunks_declarations_is_noticed():
    from ecs_physics.engine.kernel import _native

    wrong = ["function;cpSpaceStep;void(*)(cpSpace *, float)", "function;cpGone;void(*)(void)", "size;cpVect;8"]
    wrong += ["offset;cpVect.y;0", "offset;cpVect.z;16", "constant;CP_ARBITER_STATE_CACHED;9"]
    assert kernel.mismatches("\n".join([*_native.assumptions().splitlines(), *wrong])) == wrong


def test_the_portable_path_warns_once_at_the_first_batch():
    script = """
import sys, ecs_physics as ep
world = ep.World()
world.raycast((0, 0), (1, 1))
print(ep.accelerated, file=sys.stderr)
world.scan((0, 0), [0], 1), world.raycast_many((0, 0), (1, 1)), world.group().angles()
"""
    environment = os.environ | {"ECS_PHYSICS_KERNEL": "0"}
    result = subprocess.run(
        [sys.executable, "-W", "always", "-c", script], env=environment, capture_output=True, text=True
    )
    assert result.stderr.startswith("False") and result.stderr.count("unset that") == 1
