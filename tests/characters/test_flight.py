"""Jumps, knock-back, one-way platforms, ladders and top-down movement."""

import math

import pytest
from character_stage import Stage, on_every_stage
from pytest import approx

from ecs_physics import Character, InvalidValueError, StaleHandleError

stage = on_every_stage()


def standing(stage, **options):
    stage.floor()
    hero = stage.enter(**options)
    stage.run()
    return hero


def test_a_jump_is_a_parabola(stage):
    hero = standing(stage)
    hero.jump(6 * stage.unit)
    stage.walk(2)
    for index in stage.steps(1.1):
        time = (index + 1) * stage.dt
        assert (stage.x, stage.feet) == approx((2 * time, 0.005 + 6 * time - 9.81 * time**2 / 2), abs=1e-6)
        assert not hero.grounded and hero.ground is None and hero.ground_normal == (0, 0)
    stage.run(0.2)
    assert hero.grounded


def test_a_lower_speed_cuts_a_jump_short(stage):
    hero = standing(stage)
    hero.jump(8 * stage.unit)
    stage.run(0.1)
    cut = stage.feet
    assert hero.rise / stage.unit == approx(8 - 0.981)
    hero.jump(2 * stage.unit)
    assert hero.rise == 2 * stage.unit
    assert max(stage.feet for _ in stage.steps(0.4)) == approx(cut + 4 / (2 * 9.81), abs=0.003)


@pytest.mark.parametrize("scale", [0.5, 3, -1])
def test_gravity_scale(stage, scale):
    stage.enter()
    stage.body.gravity_scale = scale
    stage.run(0.5)
    assert stage.feet == approx(-9.81 * scale / 8)


@pytest.mark.parametrize("launch", ["jump", "push"])
def test_a_ceiling_ends_the_rise_at_once(stage, launch):
    hero = standing(stage)
    stage.block(-5, 1.5, 5, 1.51)
    hero.jump(20 * stage.unit) if launch == "jump" else hero.push(stage.out(0, 20))
    assert any(hero.on_ceiling for _ in stage.steps(0.1))
    assert stage.feet == approx(0.495) and not hero.on_wall
    stage.run(0.2)
    assert not hero.on_ceiling and stage.feet == approx(0.495 - 9.81 * 0.02)


def test_pressing_into_a_tiled_wall_does_not_slow_a_jump(stage):
    hero = standing(stage)
    for y in range(8):
        stage.block(0.6, y / 2, 2, y / 2 + 0.5)
    stage.walk(5)
    stage.run(0.1)
    hero.jump(6 * stage.unit)
    stage.run(1)
    assert stage.feet == approx(0.005 + 6 - 9.81 / 2, abs=1e-5) and hero.on_wall and not hero.grounded


def test_a_long_fall_ends_on_a_line(stage):
    floor = stage.line((-5, 0), (5, 0))
    hero = stage.enter(feet=30)
    hero.jump(-400 * stage.unit)
    stage.run(0.2)
    assert hero.ground is floor and stage.feet == approx(0.005)
    assert [contact.speed / stage.unit for contact in stage.began] == approx([400], abs=1)


def test_knock_backs_add_up_and_fade(stage):
    hero = standing(stage)
    stage.walk(1)
    hero.push(stage.out(-4, 0))
    hero.push(stage.out(-2, 0))
    stage.run()
    assert stage.velocity == approx(-5)
    assert stage.keeps_grounded(0.5) and stage.velocity == approx(1, abs=0.15)
    stage.run(0.5)
    assert stage.velocity == approx(1)


@pytest.mark.parametrize("lift", [2, 3, 6])
def test_an_upward_knock_back_makes_one_hop(stage, lift):
    hero = standing(stage)
    hero.push(stage.out(3, lift))
    grounded = [hero.grounded for _ in stage.steps(0.8)]
    assert not grounded[0] and grounded[-1] and grounded == sorted(grounded)


@pytest.mark.parametrize("thickness", [0, 0.1, 0.9])
def test_up_through_a_one_way_platform_and_down_again(stage, thickness):
    hero = standing(stage)
    floor = hero.ground
    one_way = {"one_way": (0, 1)}
    platform = stage.block(-2, 2 - thickness, 2, 2, **one_way) if thickness else stage.line((-2, 2), (2, 2), **one_way)
    for speed, ground, feet in [(6, floor, 0), (7, platform, 2)]:
        hero.jump(speed * stage.unit)
        assert not any(hero.on_ceiling or hero.on_wall for _ in stage.steps(1.3))
        assert hero.ground is ground and stage.feet == approx(feet, abs=0.006)
    assert [contact.other(stage.body) for contact in stage.began] == [floor, floor, platform]
    hero.drop()
    stage.run(0.8)
    assert hero.ground is floor and stage.body.touching == [floor]


def test_a_drop_passes_one_platform_and_is_not_remembered(stage):
    upper, lower = (stage.block(-2, y - 0.05, 2, y, one_way=(0, 1)) for y in (0, -0.3))
    hero = stage.enter(feet=0.2)
    hero.drop()
    stage.run(0.4)
    assert hero.ground is upper
    hero.drop()
    stage.run(0.5)
    assert hero.ground is lower


def test_a_drop_does_nothing_with_a_foot_on_solid_ground(stage):
    stage.block(-2, -0.1, 0.01, 0, one_way=(0, 1))
    stage.block(0.01, -1, 2, 0)
    hero = stage.enter(0.01)
    stage.run()
    hero.drop()
    assert stage.keeps_grounded(0.2) and stage.feet == approx(0.005)


@pytest.mark.parametrize("speed", [-4, 4])
def test_it_rides_a_one_way_lift_and_drops_through_it(stage, speed):
    lift = stage.block(-2, -0.1, 2, 0, "kinematic", one_way=(0, 1))
    hero = stage.enter()
    stage.run()
    lift.velocity = stage.out(0, speed)
    assert stage.keeps_grounded(0.5) and stage.feet == approx(speed / 2, abs=0.006)
    hero.drop()
    assert not any(hero.grounded for _ in stage.steps(0.6))
    assert stage.feet + 1 < stage.back(lift.position).imag


def test_a_one_way_lift_picks_it_up_from_below_and_passes_it_from_above(stage):
    hero = standing(stage)
    lift = stage.block(-2, 1.4, 2, 1.5, "kinematic", (0, -4), one_way=(0, 1))
    assert all(stage.feet == approx(0.005) for _ in stage.steps(0.5))
    lift.velocity = stage.out(0, 4)
    stage.run(0.5)
    assert hero.ground is lift and stage.feet == approx(1.505)


@pytest.mark.parametrize("height", [0.35, 0.6, 0.9])
def test_it_walks_through_the_end_of_a_one_way_platform(stage, height):
    standing(stage)
    stage.block(1, height - 0.1, 2, height, one_way=(0, 1))
    stage.walk(3)
    assert all(stage.velocity == approx(3) for _ in stage.steps(1))


def test_a_ladder(stage):
    hero = standing(stage)
    top = stage.block(-1, 1.9, 1, 2, one_way=(0, 1))
    stage.body.gravity_scale = 0
    for move, place, ground in [((0, 5), 2.5j, None), ((0, 0), 2.5j, None), ((1, -2), 0.5 + 2j, top)]:
        stage.walk(*move)
        stage.run(0.5)
        assert complex(stage.x, stage.feet) == approx(place, abs=0.006) and hero.ground is ground
    stage.walk(0, -2)
    hero.drop()
    stage.run(0.5)
    assert stage.feet == approx(1, abs=0.03)
    stage.body.gravity_scale = 1
    stage.run(0.6)
    assert hero.grounded and stage.feet == approx(0.005)


def test_top_down_it_slides_along_a_wall_into_the_corner(stage):
    stage.world.gravity = (0, 0)
    for x in range(-1, 4):
        stage.block(x, 1.5, x + 1, 2.5)
    stage.block(3, -5, 4, 5)
    hero = stage.enter()
    stage.walk(4, 3)
    stage.run(0.5)
    assert (stage.x, stage.feet) == approx((2, 0.495)) and stage.direction(hero.wall_normal) == approx(-1j)
    assert not hero.grounded and not hero.on_ceiling
    stage.run(0.5)
    assert stage.x == approx(2.995 - stage.half_width) and abs(stage.velocity) < 1e-6


@pytest.mark.parametrize("spread", [0.5, 4])
def test_top_down_it_comes_to_rest_in_a_funnel(stage, spread):
    stage.world.gravity = (0, 0)
    stage.line((-1, 0.5 + 4 * spread), (3, 0.5), (-1, 0.5 - 4 * spread))
    stage.enter(1, 0.1)
    stage.walk(9, 0)
    stage.run(0.7)
    assert all(abs(stage.velocity) < 1e-6 for _ in stage.steps(0.1)) and stage.feet == approx(0, abs=1e-6)


def test_it_falls_to_the_ceiling_when_gravity_turns_over(stage):
    hero = standing(stage)
    ceiling = stage.block(-5, 2, 5, 3)
    stage.world.gravity = stage.out(0, 9.81)
    stage.run(0.6)
    assert hero.ground is ceiling and stage.direction(hero.ground_normal) == approx(-1j)


@pytest.mark.parametrize("name", ["max_slope", "step_height", "snap", "push_force"])
@pytest.mark.parametrize("value", [-1, math.nan, "1"])
def test_bad_options_are_refused_by_name(name, value):
    with pytest.raises(InvalidValueError, match=name):
        Character(**{name: value})


def test_bad_or_late_commands_are_refused():
    stage = Stage()
    hero = standing(stage)
    with pytest.raises(InvalidValueError, match="move"):
        hero.move = (math.inf, 0)
    with pytest.raises(InvalidValueError, match="speed"):
        hero.jump(math.nan)
    with pytest.raises(InvalidValueError, match="velocity"):
        hero.push(3)
    with pytest.raises(InvalidValueError, match="kinematic"):
        stage.body.motion = "dynamic"
    stage.world.destroy(stage.body)
    with pytest.raises(StaleHandleError):
        hero.jump(1)
