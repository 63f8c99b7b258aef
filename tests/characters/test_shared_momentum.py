"""Momentum among things that move too, and across scene files."""

import json

import pytest
from character_stage import on_every_stage
from pytest import approx

from ecs_physics import Body, Box, Character, Shape, World

stage = on_every_stage()


@pytest.mark.parametrize("inherit", [False, True])
def test_a_jump_by_velocity_on_a_ferry_lands_with_no_lurch(stage, inherit):
    stage.block(-5, -1, 5, 0, "kinematic", (4, 0))
    hero = stage.enter(feet=0.005, inherit=inherit)
    stage.run(0.1)
    stage.body.velocity = stage.out(stage.velocity.real, 2)
    assert all(stage.velocity.real == approx(4) for _ in stage.steps(0.6)) and hero.grounded


def test_two_that_are_thrown_together_fly_on(stage):
    stage.enter()
    leader, _ = stage.actor(2 * stage.half_width + 0.02)
    stage.body.velocity = leader.velocity = stage.out(10, 0)
    stage.run(0.2)
    assert stage.velocity.real == approx(10)


def test_two_that_jump_together_on_a_train_stay_together(stage):
    stage.block(-5, -1, 5, 0, "kinematic", (30, 0))
    stage.enter(feet=0.005, inherit=True)
    leader, other = stage.actor(1.1, 0.005, inherit=True)
    stage.run(0.1)
    for each in (stage.hero, other):
        each.jump(3 * stage.unit)
    stage.run(0.4)
    assert stage.feet_of(leader).real - stage.x == approx(1.1)


def test_a_file_with_an_acceleration_gets_up_to_speed(stage):
    stage.floor()
    stage.enter(feet=0.005, acceleration=6 * stage.unit)
    _, leader = stage.actor(2 * stage.half_width + 0.01, 0.005, acceleration=6 * stage.unit)
    stage.run()
    stage.hero.move = leader.move = stage.out(3, 0)
    stage.run(0.5)
    assert stage.velocity.real > 2.5


def test_a_walk_that_gravity_hid_counts_once_when_gravity_goes(stage):
    stage.enter()
    stage.walk(2)
    stage.run(0.3)
    stage.world.gravity = stage.out(1e-9, 0)
    stage.run()
    before, stage.world.gravity = stage.velocity, (0, 0)
    stage.run()
    assert stage.velocity == approx(before)


@pytest.mark.parametrize(
    "version, motion, velocity", [(3, {}, 4), (3, {"move": [1, 0]}, 4), (3, {"rise": 0}, 0), (2, {}, 0)]
)
def test_the_velocity_in_a_scene_throws_it(tmp_path, version, motion, velocity):
    shape = {"parts": [{"type": "circle", "radius": 0.5}]}
    body = {"name": "hero", "motion": "kinematic", "velocity": [4, 0], "shape": shape, "character": motion}
    (tmp_path / "scene.json").write_text(json.dumps({"version": version, "bodies": [body]}))
    world = World.load(tmp_path / "scene.json")
    world.step(count=10)
    assert world.body("hero").velocity.x == approx(velocity)


def test_one_that_is_saved_on_a_lift_is_not_thrown_by_its_velocity(tmp_path):
    world = World()
    world.spawn(Body("kinematic", position=(0, -0.5), velocity=(3, 2), name="lift"), Shape(Box(4, 1)))
    world.spawn(Body("kinematic", position=(0, 0.505), name="hero"), Shape(Box(1, 1)), Character())
    world.step(count=9)
    world.save(tmp_path / "scene.json")
    world = World.load(tmp_path / "scene.json")
    world.body("lift").velocity = (0, 0)
    start = world.body("hero").position
    world.step(count=9)
    assert tuple(world.body("hero").position) == approx(tuple(start))


@pytest.mark.parametrize("mass, low, high", [(1, 6, 8.01), (5000, 0, 0.2)])
def test_a_crate_in_its_flight_slows_it_by_its_mass(stage, mass, low, high):
    stage.block(1, -1, 2, 2, "dynamic", mass=mass)
    stage.enter(mass=70)
    stage.body.velocity = stage.out(8, 0)
    stage.run(0.3)
    assert low < stage.velocity.real < high
