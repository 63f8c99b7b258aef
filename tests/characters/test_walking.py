"""Floors, walls, slopes, steps and ledges."""

import cmath
import math

import pytest
from character_stage import Stage, on_every_stage
from pytest import approx

from ecs_physics import Circle, Shape

stage = on_every_stage()


@pytest.mark.parametrize("sunk", [0, 0.004, 0.05, 0.25])
@pytest.mark.parametrize("tiled", [False, True])
def test_spawned_on_or_in_the_floor_it_stands_after_one_step(stage, sunk, tiled):
    for left, width in [(x, 1) for x in range(-2, 3)] if tiled else [(-5, 10)]:
        stage.block(left, -1, left + width, 0)
    hero = stage.enter(0.62, -sunk)
    stage.run()
    assert hero.grounded and stage.feet == approx(0.005, abs=0.003)
    assert stage.x == approx(0.62, abs=0.03)


FLOORS = {
    "grid": lambda stage: stage.tiles([[1] * 12, [0] * 12, [0] * 12, [1, 0] * 6], -1, -1),
    "bodies": lambda stage: [stage.block(x, -1, x + 1, 0) for x in range(-1, 11)],
    "chain": lambda stage: stage.line(*[(x, 0) for x in range(-1, 11)]),
    "lines": lambda stage: [stage.line((x, 0), (x + 1, 0)) for x in range(-1, 11)],
    "one-way": lambda stage: [stage.block(x, -0.1, x + 1, 0, one_way=(0, 1)) for x in range(-1, 11)],
}


@pytest.mark.parametrize("floor", FLOORS)
def test_it_keeps_its_speed_over_seams(stage, floor):
    FLOORS[floor](stage)
    hero = stage.enter(step_height=0)
    stage.run()
    stage.walk(4, 7)
    for _ in stage.steps(1):
        assert stage.velocity == approx(4, abs=1e-5)
        assert hero.grounded and not hero.on_wall and not hero.on_ceiling
    assert stage.direction(hero.ground_normal) == approx(1j, abs=1e-4)


@pytest.mark.parametrize("speed", [2, 500])
@pytest.mark.parametrize("thickness", [0, 0.2])
def test_a_thin_wall_stops_it(stage, speed, thickness):
    stage.floor()
    stage.block(1, 0, 1 + thickness, 3) if thickness else stage.line((1, 0), (1, 3))
    hero = stage.enter()
    stage.walk(speed)
    stage.run(0.5)
    assert stage.x == approx(1 - stage.half_width, abs=0.006) and abs(stage.velocity) < 1e-6
    assert hero.grounded and hero.on_wall and stage.direction(hero.wall_normal) == approx(-1)
    stage.walk(0)
    stage.run(0.1)
    assert hero.on_wall
    stage.walk(-2)
    stage.run()
    assert not hero.on_wall and hero.wall_normal == (0, 0)


@pytest.mark.parametrize("degrees", [10, -30, 45])
def test_it_stands_still_on_a_slope_and_walks_both_ways(stage, degrees):
    stage.slope(degrees)
    hero = stage.enter(feet=0.5)
    stage.run(0.5)
    rest = stage.feet
    assert stage.keeps_grounded(0.3) and (stage.x, stage.feet) == approx((0, rest), abs=1e-9)
    assert stage.direction(hero.ground_normal) == approx(cmath.rect(1, math.radians(90 + degrees)))
    for speed, x in [(4, 2), (-8, -2)]:
        stage.walk(speed)
        assert stage.keeps_grounded(0.5) and not hero.on_wall
        assert (stage.x, stage.feet - rest) == approx((x, x * math.tan(math.radians(degrees))), abs=1e-4)


@pytest.mark.parametrize("degrees, max_slope", [(46, 45), (70, 45), (25, 20)])
def test_it_slides_off_a_steeper_slope_as_if_on_ice(stage, degrees, max_slope):
    stage.slope(degrees)
    hero = stage.enter(feet=1.2, max_slope=math.radians(max_slope))
    assert not any(hero.grounded for _ in stage.steps(0.8))
    before = stage.velocity
    stage.run(0.5)
    downhill = -cmath.rect(1, math.radians(degrees))
    assert stage.velocity - before == approx(downhill * 9.81 * math.sin(math.radians(degrees)) * 0.5, rel=1e-3)


@pytest.mark.parametrize("speed", [0.5, 9])
@pytest.mark.parametrize("degrees", [47, 75])
def test_it_cannot_walk_up_a_steeper_slope(stage, degrees, speed):
    stage.floor()
    stage.slope(degrees)
    hero = stage.enter(-0.55)
    stage.walk(speed)
    for _ in stage.steps(1):
        assert hero.grounded and stage.feet < 0.01
    assert hero.on_wall and abs(stage.velocity) < 1e-6


def test_it_keeps_to_the_ground_over_hills(stage):
    stage.line(*[(x / 2, math.sin(x / 2 * 0.9)) for x in range(-2, 30)])
    stage.enter(feet=0.5)
    stage.run(0.5)
    stage.walk(8)
    assert stage.keeps_grounded(1.5) and stage.x == approx(12, abs=0.01)


@pytest.mark.parametrize("height, climbs", [(0.02, True), (0.2, True), (0.3, True), (0.31, False), (0.4, False)])
@pytest.mark.parametrize("speed", [0.4, 6])
def test_it_climbs_steps_up_to_its_step_height(stage, height, climbs, speed):
    stage.floor()
    stage.block(0.55, 0, 20, height)
    hero = stage.enter()
    stage.run()
    stage.walk(speed)
    assert stage.keeps_grounded(1.5)
    assert stage.feet == approx(height * climbs, abs=0.006) and hero.on_wall != climbs
    assert stage.x == approx(1.5 * speed, abs=0.02) if climbs else stage.x < 0.3


@pytest.mark.parametrize("height, x", [(0.2, 6), (0.4, 1.6)])
def test_two_seconds_towards_a_kerb_or_a_ledge(height, x):
    stage = Stage()
    stage.floor()
    stage.block(2, 0, 12, height)
    hero = stage.enter(feet=0.02)
    stage.walk(3)
    stage.run(2)
    assert stage.x == approx(x, abs=0.01) and hero.grounded


@pytest.mark.parametrize("tread", [0.3, 0.6])
def test_stairs_up_and_down_without_leaving_the_ground(stage, tread):
    stage.floor()
    for index in range(5):
        stage.block(0.7 + index * tread, index * 0.25, 20, (index + 1) * 0.25)
    stage.enter()
    stage.run()
    for speed, feet in [(4, 1.25), (-4, 0)]:
        stage.walk(speed)
        assert stage.keeps_grounded(1) and stage.feet == approx(feet, abs=0.006)
        assert stage.x == approx(max(speed, 0), abs=0.05)


KERBS = {
    "bevel": lambda stage, height: stage.line((0.6, 0), (0.7, height), (9, height)),
    "fence": lambda stage, height: stage.line((0.6, 0), (0.6, height)),
    "spike": lambda stage, height: stage.line((0.6, 0), (0.7, height), (0.8, 0)),
    "stone": lambda stage, height: stage.place(Shape(Circle(height / 2 * stage.unit)), 0.8, height / 2),
}


@pytest.mark.parametrize("kerb", KERBS)
@pytest.mark.parametrize("height, climbs", [(0.25, True), (0.45, False)])
def test_a_step_need_not_be_square(stage, kerb, height, climbs):
    stage.floor()
    KERBS[kerb](stage, height)
    stage.enter()
    stage.walk(1.5)
    stage.run(1)
    assert stage.x == approx(1.5, abs=0.2) if climbs else stage.x < 0.4 and stage.feet < 0.01


def test_a_step_needs_headroom(stage):
    stage.floor()
    stage.block(1, 0, 5, 0.25)
    stage.block(-2, 1.1, 5, 2)
    stage.enter()
    stage.walk(3)
    assert stage.keeps_grounded(0.7) and stage.x < 1 and stage.feet < 0.1


@pytest.mark.parametrize(
    "drop, snap, keeps", [(0.3, None, True), (0.7, None, False), (0.7, 0.8, True), (0.2, 0, False)]
)
def test_it_snaps_down_only_within_reach(stage, drop, snap, keeps):
    stage.block(-5, -2, 0.2, 0)
    below = stage.block(0.2, -2, 9, -drop)
    hero = stage.enter(snap=snap and snap * stage.unit)
    stage.run()
    stage.walk(3)
    assert stage.keeps_grounded(0.5) == keeps
    stage.run(0.5)
    assert hero.ground is below and stage.feet == approx(-drop, abs=0.006)


@pytest.mark.parametrize("spare, fits", [(0.02, True), (0.004, True), (0, True), (-0.004, False)])
def test_it_enters_a_passage_that_is_high_enough(stage, spare, fits):
    stage.floor()
    stage.block(0.8, 1 + spare, 2, 3)
    stage.enter()
    stage.run()
    stage.walk(3)
    assert stage.keeps_grounded(1)
    assert stage.x == approx(3, abs=0.05) if fits else stage.x < 0.8


def test_a_round_foot_on_a_ball_of_rock_stands_only_near_its_top():
    for x, stays in [(0.5, True), (2.2, False)]:
        stage = Stage("circle")
        stage.place(Shape(Circle(2)), 0, -2)
        hero = stage.enter(x)
        stage.run(1.5)
        assert hero.grounded == stays and (stage.x == approx(x)) == stays


@pytest.mark.parametrize("left", [(-1, 4), (0, 4)], ids=["vee", "wall"])
def test_wedged_between_steep_sides_it_is_grounded_and_can_jump_out(stage, left):
    stage.line(left, (0, 0), (2, 4))
    hero = stage.enter(0.55, 2.5)
    stage.run(1)
    rest = stage.feet
    assert stage.keeps_grounded(0.2) and stage.feet == approx(rest)
    hero.jump(5 * stage.unit)
    stage.run(0.5)
    assert stage.feet == approx(rest + 1.27, abs=0.02)
