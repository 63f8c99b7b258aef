"""Steps, the clock, and the blending between steps."""

import math
import random

import pytest
from helpers import put, run
from pytest import approx

from ecs_physics import Body, Box, Circle, World


@pytest.mark.parametrize("substeps", [None, 1, 4])
def test_free_fall_follows_its_parabola_exactly(substeps):
    world = World(substeps=substeps)
    body = world.spawn(Body())
    world.step(count=61)
    assert body.velocity.y == approx(-9.81 * 61 / 60)
    assert body.position.y == approx(-9.81 * (61 / 60) ** 2 / 2)
    assert (world.step_count, world.time) == (61, approx(61 / 60))


def test_a_step_of_its_own_length_leaves_dt_alone(space):
    body = space.spawn(Body(velocity=(2, 0)))
    space.step(0.25, count=3)
    assert (body.position.x, space.time, space.step_count, space.dt) == (1.5, 0.75, 3, 1 / 60)


@pytest.mark.parametrize("arguments", [{"dt": 0}, {"count": 0}, {"dt": 0.0, "count": 5}])
def test_an_empty_step_does_nothing(arguments):
    world = World()
    world.spawn(Body(velocity=(1, 0)))
    before = world.state_hash()
    assert world.step(**arguments).began == []
    assert (world.state_hash(), world.step_count, world.time) == (before, 0, 0)


def test_a_tiny_step_does_not_blow_a_stack_up():
    world = World()
    put(world, Box(10, 1), (0, -0.5))
    boxes = [put(world, Box(1, 1), (0, 0.5 + level), motion="dynamic") for level in range(4)]
    world.step(count=60)
    for dt in (1e-9, None, 1e-7, 1e-4, None, 1e-9, 1e-9, None):
        world.step(dt)
        assert max(box.velocity.length for box in boxes) < 0.5
    assert boxes[-1].position == approx((0, 3.5), abs=0.05)


def test_advance_carries_the_rest_over():
    world = World(dt=0.1)
    seen = []
    for elapsed in (0.04, 0.04, 0.04, 0.25, 0, 0.03):
        world.advance(elapsed)
        seen.append((world.step_count, round(world.alpha, 6)))
    assert seen == [(0, 0.4), (0, 0.8), (1, 0.2), (3, 0.7), (3, 0.7), (4, 0)]


@pytest.mark.parametrize("dt", [1 / 60, 1 / 144, 0.1, 0.007])
def test_advancing_by_dt_is_always_one_step(dt):
    world, rng = World(dt=dt), random.Random(1)
    for share in [0, 1 - 1e-8, 1e-8 - 1e-9, 1e-16, *(rng.random() for _ in range(100))]:
        world.advance(share * dt)
        before = world.step_count
        world.advance(world.dt)
        assert world.step_count == before + 1 and 0 <= world.alpha < 1


@pytest.mark.parametrize("fps", [10, 24, 30, 50, 60, 75, 120, 144, 240, 1000])
def test_three_seconds_of_frames_are_three_seconds_of_steps(fps):
    world = World()
    for _ in range(3 * fps):
        world.advance(1 / fps)
    assert world.step_count == 180


@pytest.mark.parametrize("stall", [1, 3600.5, 1e300])
def test_time_beyond_max_steps_is_dropped(stall):
    world = World(max_steps=3)
    world.advance(stall)
    assert world.step_count == 3 and 0 <= world.alpha < 1
    world.advance(0)
    assert world.step_count == 3


def test_pausing_stops_advance_but_not_step(space):
    space.advance(space.dt / 2)
    space.paused = True
    space.advance(5)
    assert (space.step_count, space.alpha) == (0, 0.5)
    space.step()
    space.paused = False
    space.advance(space.dt / 4)
    assert (space.step_count, space.alpha) == (1, 0.75)


def test_events_is_what_the_last_call_returned(space):
    put(space, Circle(1))
    put(space, Circle(1), motion="kinematic")
    returned = space.advance(3 * space.dt)
    assert space.events is returned and len(returned.began) == 1
    assert space.advance(0) is space.events and space.events.began == []
    assert len(returned.began) == 1


def test_the_drawn_pose_moves_evenly_at_any_frame_rate(space):
    body = space.spawn(Body(velocity=(6, 0), angular_velocity=3))
    space.advance(space.dt)
    for frame in range(1, 30):
        space.advance(1 / 144)
        assert body.render_position == approx((6 * frame / 144, 0))
        assert body.render_angle == approx(3 * frame / 144)


def test_blending_spans_the_whole_step_with_substeps():
    world = World(gravity=(0, 0), dt=1, substeps=4)
    body = world.spawn(Body(velocity=(8, 0)))
    world.advance(1.25)
    assert (body.position.x, body.render_position.x) == (8, 2)


def test_teleports_and_newcomers_are_not_blended(space):
    body = space.spawn(Body(velocity=(6, 0), angular_velocity=3))
    space.advance(1.5 * space.dt)
    body.position, body.angle = (50, 50), 2
    assert (body.render_position, body.render_angle) == ((50, 50), 2)
    space.destroy(body)
    assert space.spawn(Body(position=(7, 8), velocity=(1, 1))).render_position == (7, 8)


def test_a_sleeper_is_drawn_where_it_lies(yard):
    box = put(yard, Box(1, 1), (0, 1), motion="dynamic")
    yard.step(count=120)
    yard.advance(yard.dt / 3)
    assert box.sleeping and box.render_position == box.position


@pytest.mark.parametrize("simd", [True, False])
def test_the_same_calls_give_the_same_bits(simd):
    def pile():
        world = World(simd=simd)
        put(world, Box(10, 1), (0, -0.5))
        for index in range(20):
            put(world, Box(0.8, 0.5), (math.sin(index), 0.5 + index * 0.6), motion="dynamic")
        began, ended = run(world, 120)
        return world.state_hash(), [(c.a.id, c.b.id, c.step, c.point) for c in began + ended]

    assert pile() == pile()


def test_the_clock_does_not_drift(space):
    while space.time < 2:
        space.step()
    assert (space.step_count, space.time) == (120, 2)
