"""Loads overhead, chasers, debris and trains of crates: what a character can push never holds it still."""

import cmath
import math
import random

import pytest
from character_stage import FIGURES, Stage, on_every_stage
from pytest import approx

from ecs_physics import Box, Capsule, Circle, Hinge, Shape, accelerated

stage = on_every_stage()

G = 9.81


def height_of_jump(stage, speed=5):
    start = stage.feet
    stage.hero.jump(speed * stage.unit)
    return max(stage.feet for _ in stage.steps(0.7)) - start


def under(stage, masses, **options):
    stage.floor()
    stage.enter(feet=0.005, **options)
    loads = [stage.block(-0.2, 1.005 + i / 5, 0.2, 1.205 + i / 5, "dynamic", mass=m) for i, m in enumerate(masses)]
    for load in loads:
        load.fixed_rotation = True
    stage.run(0.2)
    return loads


@pytest.mark.parametrize("masses", [[0.002], [0.5], [0.01, 0.01, 0.01], [0.05, 0.5]], ids=str)
def test_a_light_load_on_its_head_does_not_lower_a_jump(stage, masses):
    loads = under(stage, masses)
    stage.hero.jump(5 * stage.unit)
    for _ in stage.steps(25 / 50):
        assert not stage.hero.on_ceiling and all(abs(stage.back(load.velocity)) < 5.2 for load in loads)
    assert stage.feet == approx(5 * 0.5 - G / 8, abs=0.03)


@pytest.mark.parametrize("gravity_scale", [0, -0.05])
def test_it_jumps_through_a_balloon(stage, gravity_scale):
    stage.floor()
    stage.enter()
    stage.place(Shape(Circle(0.3 * stage.unit)), 0.05, 1.6, "dynamic", mass=0.02, gravity_scale=gravity_scale)
    stage.run()
    assert height_of_jump(stage) == approx(25 / (2 * G), abs=0.02)


@pytest.mark.parametrize("masses", [[15], [40], [10, 20]], ids=str)
def test_a_heavy_load_slows_a_jump(stage, masses):
    under(stage, masses)
    spare = 500 / sum(masses) - G
    time = 5 / (G + spare)  # From then on, its own speed is less than the load's.
    assert height_of_jump(stage) == approx(spare * time**2 / 2 + (spare * time) ** 2 / (2 * G), rel=0.2)


@pytest.mark.parametrize("masses", [[52], [900], [30, 30]], ids=str)
def test_a_load_that_it_cannot_lift_ends_a_jump(stage, masses):
    under(stage, masses)
    stage.hero.jump(5 * stage.unit)
    stage.run()
    assert stage.hero.on_ceiling and stage.hero.rise == 0
    assert max(stage.feet for _ in stage.steps(0.3)) < 0.02


def test_it_does_not_press_a_pebble_into_the_ceiling(stage):
    (pebble,) = under(stage, [0.01])
    stage.line((-2, 1.6), (2, 1.6))
    stage.hero.jump(9 * stage.unit)
    ended = False
    for _ in stage.steps(0.2):
        ended |= stage.hero.on_ceiling
        assert stage.back(pebble.position).imag < 1.51 and stage.feet < 0.41
    assert ended


def test_it_lifts_a_light_hatch_and_not_a_locked_one(stage):
    stage.floor()
    stage.enter()
    hatch = stage.block(-1, 1.3, 0.5, 1.4, "dynamic", mass=1)
    hinge = stage.world.connect(Hinge(hatch, None, stage.out(-1, 1.35), limits=(0, 0)))
    stage.run()
    assert height_of_jump(stage) == approx(0.29, abs=0.02) and stage.hero.grounded
    stage.world.destroy(hinge)
    stage.world.connect(Hinge(hatch, None, stage.out(-1, 1.35), limits=(0, 2)))
    assert height_of_jump(stage) > 0.9


FOES = {
    "disc": lambda unit: Circle(0.25 * unit),
    "box": lambda unit: Box(0.45 * unit, 0.45 * unit),
    "capsule": lambda unit: Capsule((-0.15 * unit, 0), (0.15 * unit, 0), 0.15 * unit),
}


@pytest.mark.parametrize("foe", FOES)
@pytest.mark.parametrize("count", [1, 6, 24] if accelerated else [1])
def test_chasers_do_not_pin_it(stage, foe, count):
    rng = random.Random(f"{foe}{count}{stage.dt}")
    stage.world.gravity = (0, 0)
    stage.enter(feet=-0.5, push_force=10 / stage.dt * stage.unit)  # The chasers are steered anew in each step.
    heading, foes = cmath.rect(1, rng.uniform(0, 7)), []
    for index in range(count):
        place = heading * cmath.rect(1.2 + index // 8 * 0.7, index * math.tau / min(count, 8))
        shape = Shape(FOES[foe](stage.unit), friction=rng.choice([0, 0.5]))
        foes.append(stage.place(shape, place.real, place.imag, "dynamic", mass=0.2, fixed_rotation=index % 2 == 0))
    for seconds, move in ((1, 0j), (1, 3 * heading)):
        stage.walk(move.real, move.imag)
        for _ in stage.steps(seconds):
            for each in foes:
                assert abs(stage.back(each.velocity)) < 9
                each.velocity = (stage.body.position - each.position).normalized() * 2 * stage.unit
    assert (stage.back(stage.body.position) / heading).real > (2.7 if count == 1 else 2.2)


@pytest.mark.parametrize("mass", [None, 80])
def test_it_wades_through_debris_and_shoots_none_of_it_off(stage, mass):
    rng = random.Random(4)
    stage.floor()
    debris = []
    for index in range(12 if accelerated else 4):
        radius = rng.uniform(0.03, 0.2)
        geometry = Circle(radius * stage.unit) if index % 2 else Box(*[2 * radius * stage.unit] * 2)
        debris.append(stage.place(Shape(geometry), 1 + index * 0.42, radius, "dynamic", mass=0.02))
    stage.enter(mass=mass, step_height=(0.3 if mass else 0) * stage.unit)
    stage.walk(3)
    for _ in stage.steps(2):
        assert all(abs(stage.back(each.velocity)) < 9 and stage.back(each.position).imag > 0 for each in debris)
    assert stage.x > 5


@pytest.mark.parametrize("masses", [[0.05, 20], [5, 0.1, 5]], ids=str)
def test_a_light_crate_passes_its_push_on_to_a_heavy_one(stage, masses):
    stage.floor()
    crates = [stage.block(0.6 + i, 0, 1.6 + i, 1, "dynamic", mass=mass) for i, mass in enumerate(masses)]
    stage.enter()
    stage.walk(1.5)
    stage.run(1)
    for _ in stage.steps(0.3):
        assert [stage.back(each.velocity) for each in (stage.body, *crates)] == approx(
            [1.5] * (len(masses) + 1), rel=0.1
        )


@pytest.mark.parametrize("masses", [[1, 300], [100, 1, 100]], ids=str)
def test_a_train_gets_no_more_than_push_force(stage, masses):
    stage.floor(friction=0)
    crates = [stage.block(0.8 + i * 1.1, 0, 1.8 + i * 1.1, 1, "dynamic", mass=mass) for i, mass in enumerate(masses)]
    stage.enter(push_force=300 * stage.unit)
    stage.walk(4)
    momenta = [sum(each.mass * stage.back(each.velocity).real for each in crates) for _ in stage.steps(1.5)]
    assert all(momentum <= 300 * (index + 1) * stage.dt * 1.01 for index, momentum in enumerate(momenta))
    assert momenta[-1] - momenta[-11] == approx(300 * 10 * stage.dt, rel=0.05)


@pytest.mark.parametrize("newtons, gives", [(300, True), (700, False)])
def test_a_light_crate_that_is_pushed_back_gives_way_only_to_more_force(stage, newtons, gives):
    stage.floor(friction=0)
    crate = stage.block(stage.half_width, 0, stage.half_width + 1, 1, "dynamic", mass=4)
    stage.enter()
    stage.walk(1)
    for _ in stage.steps(1):
        crate.apply_force(stage.out(-newtons, 0))
    assert stage.x > 0.8 if gives else stage.x < 0.1


@pytest.mark.parametrize("figure", FIGURES)
@pytest.mark.parametrize("push_force", [None, math.inf])
def test_a_ball_is_not_pressed_into_a_wall(figure, push_force):
    stage = Stage(figure)
    stage.world.gravity = (0, 0)
    stage.line((3, -9), (3, 9))
    ball = stage.place(Shape(Circle(0.2)), 1, 0.5, "dynamic", mass=0.1)
    stage.enter(push_force=push_force)
    stage.walk(8)
    for _ in stage.steps(1):
        assert ball.position.x < 2.81 and abs(stage.back(ball.velocity)) < 10.1
        assert ball.position.x - stage.x > stage.half_width + 0.18


def test_what_the_crate_may_pass_through_does_not_jam_it(stage):
    stage.floor()
    crate, grille = stage.block(0.6, 0, 1.6, 1, "dynamic"), stage.block(1.7, 0, 1.8, 2)
    grille.layer = stage.world.create_layer("grilles")
    stage.world.set_layer_collision(grille.layer, crate.layer, False)
    stage.enter()
    stage.walk(3)
    stage.run(1)
    assert stage.x == approx(3, abs=0.05)


@pytest.mark.parametrize("mass", [None, 80])
@pytest.mark.parametrize("seed", range(4 if accelerated else 1))
def test_it_steps_up_and_down_a_stack_of_light_things_without_firing_them_off(stage, mass, seed):
    rng = random.Random(seed)
    stage.floor()
    width = rng.uniform(0.8, 1.4)
    feet = [stage.block(x, 0, x + 0.14, 0.14, "dynamic", mass=0.03) for x in (1, 0.86 + width)]
    board = stage.block(1, 0.14, 1 + width, 0.26, "dynamic", mass=0.3)
    stage.enter(rng.uniform(-0.1, 0), mass=mass)
    stage.walk(3)
    for _ in stage.steps(1.2):
        assert all(abs(stage.back(each.velocity)) < 7 for each in (board, *feet))
    assert stage.x > 3


def test_a_step_onto_a_crate_shows_in_its_velocity_and_is_blended(stage):
    stage.floor()
    stage.block(1, 0, 3, 0.25, "dynamic", mass=500)
    stage.enter()
    stage.walk(3)
    stage.world.advance(stage.dt / 2)
    heights = []
    for _ in range(round(1.4 / stage.dt)):
        before = stage.back(stage.body.position)
        stage.world.advance(stage.dt)
        after = stage.back(stage.body.position)
        assert stage.velocity == approx((after - before) / stage.dt, abs=1e-6)
        assert stage.back(stage.body.render_position) == approx((before + after) / 2, abs=1e-6)
        heights.append(stage.feet)
    assert (max(heights), heights[-1]) == approx((0.255, 0.005), abs=0.003)


@pytest.mark.parametrize("radius", [0.35, 0.5])
def test_a_barrel_that_rolls_underfoot_does_not_add_to_its_walk(stage, radius):
    stage.floor()
    barrel = stage.place(Shape(Circle(radius * stage.unit)), 0, radius, "dynamic", velocity=(2, 0), mass=0.1)
    barrel.angular_velocity = -2 / radius
    stage.enter(-0.1, 2 * radius + 0.005)
    stage.walk(3)
    assert max(stage.velocity.real for _ in stage.steps(0.5)) < 4.5


def test_a_dormant_joint_does_not_change_how_a_crate_is_pushed():
    paths = []
    for tied in (False, True):
        stage = Stage()
        stage.floor()
        crate, parked = stage.block(1, 0, 2, 1, "dynamic", mass=5), stage.block(1, 3, 2, 4, "dynamic", mass=900)
        parked.enabled = False
        if tied:
            stage.world.connect(Hinge(crate, parked, (1.5, 2)))
        stage.enter()
        stage.walk(3)
        paths.append([(stage.x, crate.position.x) for _ in stage.steps(1)])
    assert paths[0] == paths[1] and crate.position.x > 3
