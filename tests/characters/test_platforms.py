"""Ground and walls that move."""

import cmath

import pytest
from character_stage import on_every_stage
from pytest import approx

from ecs_physics import Circle, Shape

stage = on_every_stage()


@pytest.mark.parametrize("velocity", [3j, 12j, 4, 3 - 3j])
def test_it_rides_a_platform_that_reverses(stage, velocity):
    platform = stage.block(-2, -1, 2, 0, "kinematic")
    hero = stage.enter(feet=0.02)
    stage.run(0.1)
    for now in (velocity, -velocity, 0j):
        platform.velocity = stage.out(now.real, now.imag)
        for _ in stage.steps(0.3):
            assert stage.back(stage.body.position - platform.position) == approx(1.005j)
            assert hero.ground is platform and stage.velocity == approx(now, abs=1e-6)
    assert len(stage.began) == 1 and not stage.ended


@pytest.mark.parametrize("speed", [-3, 3])
def test_a_jump_off_a_lift_has_the_speed_asked_for(stage, speed):
    lift = stage.block(-2, -1, 2, 0, "kinematic")
    hero = stage.enter()
    stage.run()
    lift.velocity = stage.out(0, speed)
    stage.run(0.1)
    hero.jump(6 * stage.unit)
    stage.run()
    assert stage.velocity == approx(6j, abs=0.2) and not hero.grounded


def test_it_lands_on_a_thin_lift_that_comes_to_meet_it(stage):
    lift = stage.block(-2, -0.05, 2, 0, "kinematic", (0, 6))
    hero = stage.enter(feet=3)
    stage.run(0.7)
    assert hero.ground is lift and stage.feet == approx(4.205)


def test_a_lift_leaves_it_on_a_floor_and_takes_it_up_again(stage):
    floor = stage.floor()
    lift = stage.block(-1, 0.3, 1, 0.5, "kinematic", (0, -2))
    hero = stage.enter(feet=0.5)
    stage.run(0.5)
    assert hero.ground is floor and stage.feet == approx(0.005)
    lift.velocity = stage.out(0, 2)
    assert stage.keeps_grounded(0.5) and hero.ground is lift and stage.feet == approx(0.505)


@pytest.mark.parametrize("x", [-0.1, 0.1])
def test_astride_two_floors_its_ground_is_the_one_under_its_middle(stage, x):
    floors = stage.block(-2, -1, 0, 0), stage.block(0, -1, 2, 0, "kinematic")
    hero = stage.enter(x)
    assert all(hero.ground is floors[x > 0] for _ in stage.steps(0.1))


def test_a_wall_wipes_it_off_a_platform(stage):
    stage.block(-2, -1, 2, 0, "kinematic", (4, 0))
    stage.line((1, 0.1), (1, 3))
    hero = stage.enter()
    assert max(stage.x for _ in stage.steps(1.2)) == approx(0.995 - stage.half_width)
    assert not hero.grounded


def test_it_turns_with_a_wheel_until_that_is_too_steep(stage):
    wheel = stage.place(Shape(Circle(10 * stage.unit)), 0, -10, "kinematic")
    hero = stage.enter()
    stage.run()
    wheel.angular_velocity = -0.5
    assert stage.keeps_grounded(1)
    assert stage.direction(hero.ground_normal) == approx(1j * cmath.rect(1, -0.5), abs=0.05)
    assert not stage.keeps_grounded(1)


@pytest.mark.parametrize("x", [-3, 3])
def test_it_keeps_its_place_on_a_plank_that_tilts(stage, x):
    plank = stage.block(-5, -0.1, 5, 0.1, "kinematic")
    hero = stage.enter(x, 0.1)
    stage.run()
    for spin in (1, -1, -1, 1):
        plank.angular_velocity = spin
        assert stage.keeps_grounded(0.3) and hero.ground is plank
    assert (stage.x, stage.feet) == approx((x, 0.105), abs=0.03)


@pytest.mark.parametrize("walk", [0, -3])
def test_a_conveyor_adds_its_speed(stage, walk):
    stage.floor(surface_velocity=(2 * stage.unit, 0))
    stage.enter()
    stage.run()
    stage.walk(walk)
    assert all(stage.velocity == approx(2 + walk) for _ in stage.steps(0.2))


def test_a_conveyor_does_not_carry_it_through_a_wall_of_the_same_body(stage):
    stage.line((-2, 0), (2, 0), (2, 3), surface_velocity=(40 * stage.unit, 0))
    stage.enter()
    assert max(stage.x for _ in stage.steps(0.3)) == approx(1.995 - stage.half_width)


def test_a_moving_wall_pushes_a_row_of_them_along(stage):
    stage.floor()
    stage.block(-1.2, 0, -1, 3, "kinematic", (3, 0))
    front, _ = stage.actor(1.2)
    stage.enter()
    stage.run()
    assert stage.keeps_grounded(1)
    wall = -1 + 3 * stage.world.time
    assert stage.x == approx(wall + stage.half_width, abs=0.01)
    assert stage.feet_of(front).real == approx(wall + 3 * stage.half_width, abs=0.12)


@pytest.mark.parametrize("direction", [1, -1j])
def test_crushed_it_stays_on_its_side_of_floor_and_wall(stage, direction):
    stage.line((-9, 0), (1, 0), (1, 9))
    stage.block(-4, 0, -1, 2, "kinematic", (3, 0)) if direction == 1 else stage.block(-2, 2, 2, 4, "kinematic", (0, -3))
    stage.enter()
    for _ in stage.steps(1.5):
        assert stage.feet > -1e-4 and stage.x < 1 - stage.half_width + 1e-4


def test_a_teleport_leaves_the_platform_behind(stage):
    stage.block(-2, -1, 2, 0, "kinematic", (5, 0))
    far = stage.block(18, 9, 22, 10)
    hero = stage.enter()
    stage.run(0.1)
    stage.body.position = stage.out(20, 10.5)
    stage.run()
    assert (stage.x, stage.feet) == approx((20, 10.005)) and hero.ground is far


def test_setting_its_velocity_ends_a_fall_and_a_knock_back(stage):
    hero = stage.enter()
    hero.push(stage.out(50, 0))
    stage.run(0.3)
    stage.body.position, stage.body.velocity = stage.out(0, 0.5), (0, 0)
    stage.run(0.5)
    assert (stage.x, stage.feet) == approx((0, -9.81 / 8), abs=1e-9)


def test_it_falls_when_its_ground_is_destroyed(stage):
    floor = stage.floor()
    hero = stage.enter()
    stage.run()
    stage.world.destroy(floor)
    assert not hero.grounded and hero.ground is None
    stage.run(0.5)
    assert stage.feet == approx(0.005 - 9.81 / 8) and len(stage.ended) == 1
