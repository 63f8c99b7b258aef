"""A character with a mass, on seesaws, rafts, bridges and loose planks."""

import itertools
import math

import pytest
from character_stage import on_every_stage
from pytest import approx

from ecs_physics import Hinge, Rope, Slider, Spring

stage = on_every_stage()

G = 9.81


def seesaw(stage, mass, **options):
    plank = stage.block(-3, -0.1, 3, 0, "dynamic", mass=mass)
    stage.world.connect(Hinge(plank, None, stage.out(0, -0.05), **options))
    return plank


@pytest.mark.parametrize("mass, x", [(1, 2), (40, -1.5), (400, 2.5)])
def test_a_seesaw_turns_as_under_a_point_mass(stage, mass, x):
    plank = seesaw(stage, mass)
    stage.enter(x, 0.005, mass=60)
    stage.run(0.2)
    assert plank.angular_velocity == approx(-60 * G * x / (3 * mass + 60 * x * x) * 0.2, rel=0.04)


def test_two_characters_balance_a_seesaw_and_one_without_mass_does_not_count(stage):
    plank = seesaw(stage, 5)
    stage.actor(-1, 0.005, mass=80)
    stage.actor(0.5, 0.005)
    stage.enter(2, 0.005, mass=40)
    assert stage.keeps_grounded(1) and plank.angle == approx(stage.turn, abs=0.01)


def test_a_light_seesaw_comes_to_rest_at_its_limit(stage):
    plank = seesaw(stage, 0.5, limits=(-0.3, 0.3))
    stage.enter(2, 0.005, mass=90)
    assert stage.keeps_grounded(1)
    assert all(abs(stage.velocity) < 0.01 for _ in stage.steps(0.3))
    assert plank.angle - stage.turn == approx(-0.3, abs=0.01)


@pytest.mark.parametrize("mass, frequency", [(30, 2), (3, 6)])
def test_a_raft_on_a_spring_sinks_by_its_weight_and_rises_again(stage, mass, frequency):
    raft = stage.block(-1, -0.2, 1, 0, "dynamic", mass=mass)
    raft.gravity_scale = 0
    stage.world.connect(Slider(raft, None, stage.out(0, 1)))
    spring = Spring(raft, None, stage.out(0, -0.1), stage.out(0, -3), frequency=frequency, damping_ratio=3)
    stage.world.connect(spring)
    hero = stage.enter(feet=0.005, mass=60)
    assert stage.keeps_grounded(2.5)
    assert stage.feet - 0.005 == approx(-60 * G / (mass * (math.tau * frequency) ** 2), rel=0.03)
    assert (raft.mass, spring.frequency) == (mass, frequency)
    hero.mass = None
    assert stage.keeps_grounded(2.5) and stage.feet == approx(0.005, abs=0.005)


def test_a_light_plank_on_ropes_hangs_still_and_the_ropes_bear_the_weight(stage):
    plank = stage.block(-2, -0.1, 2, 0, "dynamic", mass=0.5)
    ropes = [stage.world.connect(Rope(plank, None, stage.out(x, 0), stage.out(x, 3))) for x in (-2, 2)]
    stage.enter(1, 0.005, mass=70)
    stage.run(0.3)
    for _ in stage.steps(0.3):
        assert abs(stage.velocity) < 0.01
        assert [rope.force / stage.unit for rope in ropes] == approx([17.75 * G, 52.75 * G], rel=0.02)


def test_a_loose_plank_passes_the_weight_on(stage):
    stage.floor()
    plank = stage.block(-1, 0, 1, 0.1, "dynamic", mass=1)
    stage.enter(0.3, 0.4, mass=70)
    stage.run(0.7)
    assert sum(each.impulse for each in plank.contacts) / stage.dt / stage.unit == approx(71 * G, rel=0.02)
    stage.hero.jump(4 * stage.unit)
    assert all(abs(stage.back(plank.position) - 0.05j) < 0.01 for _ in stage.steps(1.2))


def test_a_crate_that_rests_on_a_chip_does_not_spring_up_when_it_is_relieved(stage):
    stage.floor()
    stage.block(-0.4, 0, 0.4, 0.1, "dynamic", mass=0.01)
    crate = stage.block(-0.5, 0.1, 0.5, 0.9, "dynamic", mass=0.5)
    hero = stage.enter(feet=0.905, mass=90)
    stage.run(0.5)
    hero.jump(4 * stage.unit)
    assert all(abs(stage.back(crate.velocity)) < 0.5 for _ in stage.steps(0.3))


@pytest.mark.parametrize("mass", [1, 8])
def test_it_crosses_a_rope_bridge_and_stands_still_on_it(stage, mass):
    stage.block(-6, -1, -3, 0)
    stage.block(3, -1, 9, 0)
    joins = [complex(x / 2, -0.05 - 0.3 * (1 - x * x / 36)) for x in range(-6, 7)]
    planks = []
    for a, b in itertools.pairwise(joins):
        planks.append(plank := stage.block(0, 0, abs(b - a) - 0.02, 0.1, "dynamic", mass=mass))
        plank.position = stage.out((a + b).real / 2, (a + b).imag / 2)
        plank.angle += math.atan2((b - a).imag, (b - a).real)
    for a, b, join in zip([None, *planks], [*planks, None], joins, strict=True):
        stage.world.connect(Hinge(a or b, a and b, stage.out(join.real, join.imag)))
    stage.enter(-4, 0.005, mass=70)
    stage.walk(2)
    assert stage.keeps_grounded(2) and stage.feet < -0.25
    stage.walk(0)
    assert stage.keeps_grounded(2)
    heights = [stage.feet for _ in stage.steps(0.5)]
    assert max(heights) - min(heights) < 0.03  # Nothing damps the bridge's sway.
    stage.walk(2)
    assert stage.keeps_grounded(2.2) and stage.x > 3.8
