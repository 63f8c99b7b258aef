"""Characters in gravity fields, fluids and explosions, and their hits."""

import math

import pytest
from pytest import approx

import ecs_physics as ep
from ecs_physics import Body, Box, Character, Circle, Fluid, Gravity, Shape, World


def hero_in(world, position, **options):
    hero = Character(**options)
    return hero, world.spawn(Body("kinematic", position=position), Shape(Box(0.5, 2)), hero)


def test_a_jump_on_the_far_side_of_a_planet_is_as_high_as_its_pull_allows():
    world, hero = World(), Character()
    planet = world.spawn(Body("static"), Shape(Circle(5), Shape(Circle(20), field=Gravity(pull=4))))
    body = world.spawn(Body("kinematic", position=(0, -6)), Shape(Circle(0.5)), hero)
    world.step(count=60)
    assert hero.ground is planet
    hero.jump(4)
    heights = [(world.step(), -5.5 - body.position.y)[1] for _ in range(130)]
    assert max(heights) == approx(2, abs=0.02) and hero.ground is planet


def test_it_falls_to_a_ceiling_in_a_field_and_back_when_that_goes():
    world = World()
    floor, ceiling = (world.spawn(Body("static", position=(0, y)), Shape(Box(9, 1))) for y in (-0.5, 5))
    field = world.spawn(Body("static"), Shape(Box(9, 19), field=Gravity((0, 9))))
    hero, _ = hero_in(world, (0, 1.01))
    world.step(count=60)
    assert hero.ground is ceiling
    world.destroy(field)
    world.step(count=60)
    assert hero.ground is floor


@pytest.mark.parametrize("mass", [0.01, 1, 70, 700])
def test_it_floats_at_its_draught_and_drifts_with_the_flow(mass):
    world = World()
    world.spawn(Body("static", position=(0, -50)), Shape(Box(900, 100), field=Fluid(1000, flow=(0.5, 0))))
    _, body = hero_in(world, (0, 1.5), mass=mass)
    world.step(count=600)
    assert 1 - body.position.y == approx(2 * mass / 1000, rel=0.01) and tuple(body.velocity) == approx(
        (0.5, 0), abs=0.01
    )


def test_a_heavy_one_sinks_at_its_terminal_speed_and_walks_on_the_bed():
    world = World()
    bed = world.spawn(Body("static", position=(0, -20)), Shape(Box(99, 1), Shape(Box(99, 99), field=Fluid(50, drag=4))))
    hero, body = hero_in(world, (0, 0), mass=100)
    world.step(count=240)
    assert body.velocity.y == approx(-9.81 / 4, rel=0.01)
    hero.move = (2, 0)
    world.step(count=300)
    assert hero.ground is bed and body.position.x == approx(10)


def test_an_explosion_throws_it_unless_it_is_switched_off():
    world = World()
    (_, body), (frozen, _) = hero_in(world, (1.25, 0), mass=50), hero_in(world, (-1.25, 0))
    frozen.enabled = False
    assert world.explode((0, 0), 4, 100) == [body]
    world.step(count=30)
    assert body.position.x - 1.25 == approx(100 * 2 * 0.75 / 50 * 0.5)


def test_it_refuses_move_to_and_rides_a_platform_that_has_one():
    world = World()
    platform = world.spawn(Body("kinematic", position=(0, -0.5)), Shape(Box(3, 1)))
    hero, body = hero_in(world, (0, 1.01))
    with pytest.raises(ep.InvalidValueError, match="no character"):
        body.move_to((1, 1))
    world.step(count=9)
    platform.move_to((4, 0.5))
    world.step(count=20)
    assert hero.ground is platform and tuple(body.position) == approx((4, 2), abs=0.02)


def test_a_landing_and_a_run_into_a_wall_of_the_same_level_are_one_hit_each():
    world = World()
    world.spawn(Body("static"), Shape(ep.TileGrid([[1] * 10, [0] * 9 + [1], [0] * 9 + [1]])))
    hero, _ = hero_in(world, (1, 3))
    hero.move = (5, 0)
    landing, crash = world.step(count=200).hits
    assert (landing.speed, crash.speed) == approx((math.sqrt(2 * 9.81), 5), rel=0.05) and crash.cell[1] == 9


def test_a_jump_before_the_first_step_and_one_in_a_scene_go_along_the_fields_up(tmp_path):
    world, hero = World(), Character()
    world.spawn(Body("static"), Shape(Box(99, 99), field=Gravity((-4, 0))))
    world.spawn(Body("kinematic", name="hero"), Shape(Circle(0.5)), hero)
    hero.jump(4)
    hero.move = (0, 2)
    world.step(count=30)
    world.save(tmp_path / "jump.json")
    for each in (world, World.load(tmp_path / "jump.json")):
        each.step(count=30)
        assert tuple(each.body("hero").position) == approx((2, 2))
