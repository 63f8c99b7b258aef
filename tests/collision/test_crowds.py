"""Many bodies in one place: they are all found, and past a limit a step or a file is refused."""

import json
import os
import random
import subprocess
import sys
from unittest import mock

import numpy as np
import pytest
from helpers import put
from playground import portable

import ecs_physics as ep
from ecs_physics import Body, Box, Chain, Circle, Hinge, SceneError, Shape, SimulationError, Snapshot, TileGrid, World
from ecs_physics.persistence import piece_budget

needs_the_kernel = pytest.mark.skipif(not ep.accelerated, reason="needs the compiled kernel")


def volleys():
    """Return the hash and the events after each step of a world with crowds of every kind, which come and go."""
    world, rng, trace = World(gravity=(0, 0), sleep=True), random.Random(0), []
    shots = world.create_layer("shots")
    world.set_layer_collision(shots, shots, False)
    put(world, Box(0.2, 9), (1.5, 0))
    put(world, Circle(0.3), (-0.8, 0), motion="dynamic")
    bodies = [put(world, Circle(0.1), motion="kinematic", sensor=True) for _ in range(30)]
    for step in range(8):
        for i in range(60 if step % 4 == 0 else 0):
            body = put(world, Circle(0.1), (0, 0.5), shots, "dynamic")
            body.velocity, body.bullet, body.collision_group = (rng.choice([-20, 0, 20]), i % 3), i % 2 == 0, i % 12 + 1
            bodies.append(body)
        for _ in range(8):
            world.destroy(bodies.pop(rng.randrange(len(bodies))))
        rng.choice(bodies).position = (0, 0.5)
        events = world.step()
        trace.append((world.state_hash(), len(events.began), len(world.raycast_all((-5, 0.45), (5, 0.45)))))
    return trace


@needs_the_kernel
def test_crowds_change_no_result():
    with portable():
        twins = volleys()
    assert volleys() == twins


@pytest.mark.parametrize("origin", [0, 3e7])
def test_discs_of_every_size_are_found_wherever_they_fly(origin):
    """They leave far more crowds behind than are kept."""
    world, rng = World(gravity=(0, 0)), np.random.default_rng(0)
    radii = np.exp(rng.uniform(-4, 1, 60))
    bodies = [put(world, Circle(radius), motion="kinematic") for radius in radii]
    group, found = world.group(bodies), 0
    for step in range(40):
        group.set_positions(origin + 300 * step + rng.uniform(0, 30, (60, 2)))
        group.set_velocities(rng.normal(0, 50, (60, 2)))
        for _ in range(3):
            world.step()
            centre = group.positions()[rng.integers(60)] + rng.normal(0, 1, 2)
            near = np.flatnonzero(np.hypot(*(group.positions() - centre).T) < radii + 3)
            assert set(world.overlap(Circle(3), centre)) == {bodies[i] for i in near}
            found += len(near)
    assert found > 300


@pytest.mark.parametrize("group", [None, 1, 12])
def test_a_ball_in_a_parked_pool_touches_all_but_its_own_group(group):
    """The pool has more groups than get crowds of their own, and a second layer that the ball ignores."""
    world = World(gravity=(0, 0))
    pool, other = world.create_layer("pool"), world.create_layer("other")
    ball = put(world, Circle(0.2), (0.1, 0), world.create_layer("ball"), "dynamic", sensor=True)
    ball.collision_group, wanted = group, set()
    for a, b in (pool, pool), (pool, other), (other, other), (other, ball.layer):
        world.set_layer_collision(a, b, False)
    for i in range(300):
        body = put(world, Circle(0.2), (0, 0), other if i % 5 == 0 else pool, "dynamic")
        body.collision_group = i % 12 + 1
        wanted |= {body} if i % 5 and i % 12 + 1 != group else set()
    assert {contact.b for contact in world.step().began} == wanted


def streamed_level(rng, origin):
    """A level whose chunks came one by one, with searches between them, and were dug, moved and removed meanwhile."""
    world, chunks = World(), []
    rock = world.create_layer("rock")
    for i in range(900):
        if i % 3:
            geometry = TileGrid([[(row + column) % 2 for column in range(8)] for row in range(8)], (1, 1))
        else:
            geometry = Shape(Circle(0.4), Chain([(x / 3, rng.uniform(0, 0.3 * x)) for x in range(24)]))
        chunks.append(put(world, geometry, (origin + 8 * i, rng.uniform(-1, 1)), rock if i % 5 == 0 else None))
        for _ in range(12):
            world.query_point((origin + 8 * i + 4, 1))
        chunk = rng.choice(chunks)
        if i % 7 == 0:
            chunk.position, chunk.angle = (origin + rng.uniform(0, 8 * i), 20), rng.uniform(0, 6)
        elif i % 7 == 1 and isinstance(chunk.shape.parts[0], TileGrid):
            chunk.set_tiles({(rng.randrange(8), rng.randrange(8)): rng.randrange(2)})
        elif i % 7 == 2:
            chunks.remove(chunk)
            world.destroy(chunk)
    return world


@needs_the_kernel
@pytest.mark.parametrize("origin", [-3600.3, 7e5])
def test_a_streamed_level_equals_one_that_came_at_once(origin):
    rng = random.Random(1)
    world = streamed_level(rng, origin)
    spots = [(origin + rng.uniform(0, 7200), rng.uniform(-1, 26)) for _ in range(3000)]
    for spot in spots[:300]:
        put(world, Circle(0.3), spot, motion="dynamic")

    def seen(each):
        inside = [[body.position for body in each.query_point(spot)] for spot in spots]
        hits = [[hit.distance for hit in each.raycast_all((x, y), (x + 9, y - 7))] for x, y in spots]
        began = len(each.step(count=60).began)
        assert sum(map(bool, inside)) > 100 and began > 100
        return inside, hits, began, each.state_hash()

    at_once = World.from_snapshot(world.snapshot())
    assert seen(world) == seen(at_once)


@pytest.mark.parametrize("change", ["move", "destroy", "disable"])
@pytest.mark.parametrize("count", [1, 20])
def test_what_hangs_from_a_changed_peg_wakes(change, count):
    world = World(gravity=(0, 0), sleep=True)
    peg, (other, *bobs) = (
        world.spawn(Body("static")),
        [put(world, Circle(0.1), (i, 1), motion="dynamic") for i in range(count + 1)],
    )
    world.destroy(world.connect(Hinge(other, peg, (0, 0))))
    for bob in bobs:
        world.connect(Hinge(bob, peg, (0, 0)))
    world.step(count=40)
    assert all(bob.sleeping for bob in bobs)
    if change == "destroy":
        world.destroy(peg)
    else:
        setattr(peg, *(("position", (0, -1)) if change == "move" else ("enabled", False)))
    assert other.sleeping and not any(bob.sleeping for bob in bobs)


@pytest.fixture
def most(monkeypatch):
    """The most balls that fit in one place. The twin gets a lower limit, as it takes seconds to reach the true one."""
    if ep.accelerated:
        return 1414
    monkeypatch.setattr("ecs_physics.engine.portable.collision.pairs.MOST_PAIRS", 800)
    return 40


def spread(bodies):
    for i, body in enumerate(bodies):
        body.position = (i % 50 * 2, i // 50 * 2)


def test_a_step_with_too_many_contacts_changes_nothing(most):
    world, control = World(), World()
    for each in (world, control):
        for _ in range(most + 1):
            put(each, Circle(0.5), (3, 4), motion="dynamic").apply_force((1, 0))
    for _ in range(2):
        with pytest.raises(SimulationError, match=rf"1,000,000 contacts; {most + 1:,} bodies are at \(3, 4\), so"):
            world.step()
        assert world.snapshot().to_bytes() == control.snapshot().to_bytes()
    for each in (world, control):
        spread(each.bodies)
        each.step(count=2)
    assert world.state_hash() == control.state_hash()


def test_bodies_that_meet_within_a_step_are_put_back(most):
    world = World(gravity=(0, 0))
    spread(bodies := [put(world, Circle(0.5), motion="dynamic") for _ in range(most + 1)])
    for body in bodies:
        body.velocity = -60 * body.position.x, -60 * body.position.y
    before = [(body.position, body.velocity) for body in bodies]
    with pytest.raises(SimulationError, match="many bodies in one place"):
        world.step()
    assert world.step_count == 0 and [(body.position, body.velocity) for body in bodies] == before


def test_bodies_that_cannot_collide_do_not_count(most):
    world = World()
    for _ in range(2 * most):
        world.spawn(Body(collision_group=1), Shape(Circle(0.5)))
    assert not world.step().began


def test_a_batch_refuses_only_the_crowded_copy(most):
    world = World()
    spread(bodies := [put(world, Circle(0.5), motion="dynamic") for _ in range(most + 1)])
    batch = world.batch(3, threads=2)
    group = batch.group(bodies)
    positions = group.positions()
    positions[1] = 0
    group.set_positions(positions)
    with pytest.raises(SimulationError, match=r"at \(0, 0\) in copy 1"):
        batch.step()
    assert batch.step_counts.tolist() == [1, 0, 1] and not group.positions()[1].any()
    batch.reset()
    batch.step()
    world.step()
    assert (group.positions() == world.group(bodies).positions()).all()


UNDER_A_CAP = """
import resource, sys
from ecs_physics import PhysicsError, World

used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 300 * 2**20,) * 2)
try:
    World.load(sys.argv[1]).step()
except PhysicsError as error:
    print(type(error).__name__, error)
"""
BALL = {"type": "circle", "radius": 0.5}
HILLS = {"type": "chain", "points": [[i, i % 2] for i in range(5001)]}


@needs_the_kernel
@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
@pytest.mark.skipif("asan" in os.environ.get("LD_PRELOAD", ""), reason="the sanitizer reserves its memory at the start")
@pytest.mark.parametrize(
    ("part", "count", "error", "cause"),
    [
        (BALL, 2000, "SimulationError", "2,000 bodies are at (0, 0)"),
        (BALL, 20_000, "SimulationError", "20,000 bodies are at (0, 0)"),
        (HILLS, 5000, "SceneError", "25,000,000 convex pieces"),
    ],
)
def test_a_small_file_cannot_exhaust_memory(tmp_path, part, count, error, cause):
    path = tmp_path / "scene.json"
    path.write_text(json.dumps({"version": 1, "shapes": {"s": {"parts": [part]}}, "bodies": [{"shape": "s"}] * count}))
    done = subprocess.run([sys.executable, "-c", UNDER_A_CAP, path], capture_output=True, text=True)
    assert done.stdout.startswith(error) and cause in done.stdout, done.stdout + done.stderr


def test_too_many_pieces_are_neither_read_nor_written(tmp_path):
    world, path = World(), tmp_path / "scene.json"
    shape = Shape(Shape(Chain([(0, 0), (1, 1), (2, 0)]), Circle(1)), TileGrid([[1, 0, 0]], (1, 1)))
    for _ in range(3):
        world.spawn(Body("static"), shape).set_tiles({(0, 2): 1})
    with mock.patch.object(piece_budget, "MAX_LOADED_PIECES", 15):
        world.save(path)
        data = world.snapshot().to_bytes()
        World.load(path), Snapshot.from_bytes(data)
    calls = world.snapshot().to_bytes, lambda: Snapshot.from_bytes(data)
    with mock.patch.object(piece_budget, "MAX_LOADED_PIECES", 14):
        for call in (*calls, lambda: world.save(path), lambda: World.load(path), lambda: world.add_scene(path)):
            with pytest.raises(SceneError, match="15 convex pieces"):
                call()
    assert len(world.bodies) == 3
