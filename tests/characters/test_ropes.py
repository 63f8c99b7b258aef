"""Characters on ropes, rods and springs."""

import cmath
import math

import pytest
from character_stage import Stage, on_every_stage
from pytest import approx

from ecs_physics import Rod, Rope, Spring

stage = on_every_stage()

G = 9.81


def tie(stage, kind, x, y, to=None, **options):
    return stage.world.connect(kind(stage.body, to, stage.body.position, stage.out(x, y), **options))


def place(stage):
    return stage.back(stage.body.position)


@pytest.mark.parametrize("kind", [Rope, Rod])
def test_a_swing_keeps_its_energy(stage, kind):
    start = cmath.rect(3, -0.3)
    stage.enter(start.real, start.imag - 0.5)
    tie(stage, kind, 0, 0)
    assert all(abs(place(stage)) == approx(3) for _ in stage.steps(8))
    assert max(place(stage).imag for _ in stage.steps(2)) == approx(start.imag, abs=0.01)


def test_a_rod_takes_it_over_the_top_where_a_rope_goes_slack(stage):
    for kind, least in ((Rod, 2), (Rope, 0)):
        stage.enter(0, -2.5)
        joint = tie(stage, kind, 0, 0)
        stage.body.velocity = stage.out(math.sqrt(4.2 * G * 2), 0)
        places = [place(stage) for _ in stage.steps(1.5)]
        assert (max(each.imag for each in places) > 1.99) == (min(map(abs, places)) > 1.99) == bool(least)
        stage.world.destroy(joint.a)


def test_it_flies_off_at_the_speed_of_its_swing(stage):
    stage.enter(-3, -0.5)
    rope = tie(stage, Rope, 0, 0)
    while place(stage).real < 1.5:
        stage.run()
    start = place(stage)
    stage.world.destroy(rope)
    stage.run(0.5)
    velocity = math.sqrt(-2 * G * start.imag) * 1j * start / 3
    assert place(stage) == approx(start + velocity / 2 - 1j * G / 8, abs=0.01)


def test_a_walk_that_is_held_swings_as_any_other_speed(stage):
    stage.enter(0, -3.5)
    tie(stage, Rope, 0, 0)
    stage.walk(4)
    assert max(place(stage).imag for _ in stage.steps(4)) == approx(16 / (2 * G) - 3, abs=0.01)


def test_it_hangs_still_by_its_weight_and_breaks_a_weak_rope(stage):
    stage.enter(0, -2.5, mass=70)
    ropes = [tie(stage, Rope, x, 0) for x in (-2, 2)]
    stage.run(0.5)
    assert place(stage) == approx(-2j, abs=1e-6)
    assert [rope.force / stage.unit for rope in ropes] == approx([70 * G / 2**0.5] * 2)
    ropes[0].break_force = 400 * stage.unit
    assert stage.world.step().broken == ropes[:1]


@pytest.mark.parametrize("frequency", [1, 3, 200])
def test_a_spring_sags_by_its_frequency(stage, frequency):
    stage.enter(0, -2.5, mass=70)
    spring = tie(stage, Spring, 0, 0, frequency=frequency)
    stage.run(4)
    assert place(stage) == approx(-1j * (2 + G / (math.tau * frequency) ** 2), abs=1e-4)
    assert spring.force / stage.unit == approx(70 * G, rel=1e-3)


def test_a_spring_without_damping_bounces_for_ever(stage):
    stage.enter(0, -2.5, mass=4)
    tie(stage, Spring, 0, 0, stiffness=100, damping_ratio=0)
    stage.run(6)
    heights = [place(stage).imag for _ in stage.steps(1.3)]
    assert (min(heights), max(heights)) == approx((-2 - 8 * G / 100, -2), abs=0.005)


@pytest.mark.parametrize("height", [0, 0.5, 2])
def test_a_leash_stops_it_on_its_feet_without_a_recoil(stage, height):
    stage.floor()
    stage.enter(feet=0.005)
    tie(stage, Rope, 0, height, length=3 * stage.unit)
    stage.walk(4)
    stage.run()
    assert stage.keeps_grounded(1)
    stage.walk(0)
    assert stage.keeps_grounded(0.3) and abs(place(stage) - height * 1j) == approx(3)


def test_seen_from_above_it_slides_round_the_end_of_a_leash(stage):
    stage.world.gravity = (0, 0)
    stage.enter(1, -0.5)
    tie(stage, Rope, 0, 0, length=2 * stage.unit)
    stage.walk(0, 5)
    assert all(abs(place(stage)) < 2.001 for _ in stage.steps(3))
    stage.walk(0)
    stage.run(0.5)
    assert place(stage) == approx(2j, abs=0.01)


def test_a_winch_lifts_it_off_the_ground_and_gives_it_its_speed(stage):
    stage.floor()
    hero = stage.enter(feet=0.005)
    rope = tie(stage, Rope, 0, 9)
    for _ in stage.steps(1):
        rope.length -= 4 * stage.unit * stage.dt
    assert stage.feet == approx(4, abs=4.1 * stage.dt) and hero.rise / stage.unit == approx(4, abs=0.05)


def test_a_rope_that_is_shortened_at_once_draws_it_in_and_it_arrives_at_rest(stage):
    stage.enter(0, -5.5)
    tie(stage, Rope, 0, 0).length = stage.unit
    assert max(place(stage).imag for _ in stage.steps(2)) == approx(-1, abs=0.02)
    assert place(stage) == approx(-1j, abs=1e-6)


def test_a_kinematic_body_tows_it_along_the_ground_and_into_the_air(stage):
    stage.floor()
    hero = stage.enter(feet=0.005)
    tug = stage.block(1.9, 0.9, 2.1, 1.1, "kinematic")
    rope = stage.world.connect(Rope(tug, stage.body, tug.position, stage.body.position))
    tug.velocity = stage.out(3, 0)
    stage.run(1)
    assert hero.grounded and stage.velocity == approx(3, abs=0.01)
    tug.velocity = stage.out(0, 3)
    stage.run(1.5)
    assert not hero.grounded and tug.position.get_distance(stage.body.position) == approx(rope.length, rel=1e-3)


def test_a_swing_ends_at_a_wall():
    stage = Stage()
    stage.block(0.4, -5, 2, 0)
    hero = stage.enter(-3, -0.5)
    tie(stage, Rope, 0, 0)
    assert any(hero.on_wall for _ in stage.steps(1.2))
    assert all(abs(place(stage) + 3j) < 0.02 for _ in stage.steps(1))
