"""Flush static shapes act as one, so a body moves over their joins as it would on a single slab."""

import random

import pytest
from motion_stage import FLOORS, G, Stage, tiled_floor
from pytest import approx

from ecs_physics import Box, Capsule, Circle

SLIDERS = {"disc": Circle(0.2), "box": Box(0.5, 0.4), "capsule": Capsule((-0.3, 0), (0.3, 0), 0.2)}
"""Each rests with its middle 0.2 m up."""


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("slider", SLIDERS)
@pytest.mark.parametrize("floor", FLOORS)
def test_a_body_coasts_over_joins(floor, slider, seed):
    rng = random.Random(f"{floor} {slider} {seed}")
    stage, speed, width = Stage.any(rng), rng.choice([0.7, 4, 11, 30]), rng.uniform(0.3, 1.2)
    tiled_floor(stage, floor, width, int((speed + 3) / width) + 1, friction=0)
    start = rng.uniform(0.7, 1.5)
    more = {"bullet": rng.random() < 0.3, "restitution": rng.choice([0, 0.8])}
    body = stage.add(SLIDERS[slider], (start, 0.2), velocity=(speed, 0), **more)
    for step in range(60):
        stage.step()
        assert tuple(stage.velocity(body)) == approx((speed, 0), abs=0.05), step
    assert tuple(stage.position(body)) == approx((start + speed, 0.2), abs=0.01)
    assert stage.angle(body) == approx(0, abs=0.01)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("floor", FLOORS)
def test_a_ball_rolls_down_a_tiled_slope_at_two_thirds_of_the_pull(floor, seed):
    rng = random.Random(f"{floor} {seed}")
    stage, radius, pull = Stage.any(rng), rng.uniform(0.05, 0.4), rng.uniform(1, 5)
    stage.world.gravity = stage.to_world((pull, -G))
    tiled_floor(stage, floor, rng.uniform(0.4, 1), 22)
    ball = stage.add(Circle(radius), (0.5, radius))
    for step in range(120):
        stage.step()
        assert abs(stage.velocity(ball).y) < 0.05, step
    assert stage.velocity(ball).x == approx(2 / 3 * pull * 2, rel=0.01)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("thrown", SLIDERS)
@pytest.mark.parametrize("floor", FLOORS)
def test_a_bounce_at_a_join_is_a_mirror_image(floor, thrown, seed):
    rng = random.Random(f"{floor} {thrown} {seed}")
    stage, bounce = Stage.any(rng, gravity=0), rng.choice([0, 0.5, 1])
    tiled_floor(stage, floor, 2, 5, friction=0)
    across, down, time = rng.uniform(-25, 25), rng.uniform(2, 40), rng.uniform(0.02, 0.06)
    landing = rng.choice([4, 6]) + rng.choice([0, 0.25, -0.25]) + rng.uniform(-0.03, 0.03)
    start = landing - across * time, 0.2 + down * time
    body = stage.add(SLIDERS[thrown], start, velocity=(across, -down), restitution=bounce)
    stage.step(count=7)
    assert tuple(stage.velocity(body)) == approx((across, bounce * down), abs=0.02 * down)
    assert abs(body.angular_velocity) < 0.02 * down


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("floor", ["slab", *FLOORS])
def test_a_tall_box_that_is_dropped_flat_bounces_straight_up(floor, seed):
    rng = random.Random(f"{floor} {seed}")
    stage, height, drop = Stage.any(rng), rng.uniform(0.5, 2.5), rng.uniform(0.3, 4)
    stage.floor() if floor == "slab" else tiled_floor(stage, floor, 1, 4)
    x = 2 + rng.uniform(-0.19, 0.19)
    box = stage.add(Box(0.4, height), (x, height / 2 + drop), restitution=rng.choice([0, 0.3, 0.6]))
    for step in range(240):
        stage.step()
        assert abs(stage.position(box).x - x) < 0.01 and abs(stage.angle(box)) < 0.01, step
    assert stage.position(box).y == approx(height / 2, abs=0.005)


@pytest.mark.parametrize("start", [0.97, 0.99, 0.999, 1])
@pytest.mark.parametrize("floor", FLOORS)
def test_a_kerb_on_a_tiled_floor_still_stops_a_box(floor, start):
    stage = Stage()
    tiled_floor(stage, floor, 1, 6, friction=0)
    stage.fix(Box(1, 1), (4.5, -0.48), friction=0)
    box = stage.add(Box(0.5, 0.4), (start, 0.2), velocity=(3, 0), fixed_rotation=True)
    stage.step(count=90)
    assert box.position.x == approx(3.75, abs=0.01)
