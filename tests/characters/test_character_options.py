"""`inherit`, `max_fall`, `corner_nudge` and `crushed`, and how the options are checked and saved."""

import cmath
import copy
import math
import pickle

import pytest
from character_stage import Stage, on_every_stage
from pytest import approx

from ecs_physics import Character, Hinge, InvalidValueError, Snapshot, World

stage = on_every_stage()

G = 9.81


def aboard(stage, velocity, motion="kinematic", **options):
    deck = stage.block(-2, -0.5, 2, 0, motion, mass=1000)
    deck.gravity_scale = 0
    stage.enter(feet=0.005, inherit=True, **options)
    stage.run()
    deck.velocity = stage.out(velocity.real, velocity.imag)
    stage.run(0.1)
    return deck


@pytest.mark.parametrize("velocity", [-7, 12j, 2j, -2j, -8j, 3 + 4j])
def test_a_jump_is_the_same_on_any_steady_platform(stage, velocity):
    deck = aboard(stage, velocity)
    stage.hero.jump(4 * stage.unit)
    for index in stage.steps(0.75):
        time = (index + 1) * stage.dt
        assert stage.back(stage.body.position - deck.position) == approx((0.755 + 4 * time - G * time**2 / 2) * 1j)
    stage.run(0.1)
    assert stage.keeps_grounded(0.1) and stage.velocity == approx(velocity, abs=1e-6)
    assert stage.back(stage.body.position - deck.position) == approx(0.755j, abs=0.003 + abs(velocity.real) * stage.dt)


def test_a_jump_on_a_dynamic_lift_lands_without_stopping_it(stage):
    deck = aboard(stage, 0j, "dynamic")
    stage.world.step()
    deck.velocity = stage.out(2, 5)
    stage.run(0.1)
    stage.hero.jump(3 * stage.unit)
    stage.run(0.8)
    assert stage.hero.ground is deck and stage.back(deck.velocity) == approx(2 + 5j, abs=0.01)


def test_a_jump_keeps_a_belts_speed_until_it_meets_a_wall(stage):
    stage.floor(surface_velocity=(3 * stage.unit, 0))
    stage.block(1.5, 0, 2, 1)
    hero = stage.enter(inherit=True)
    stage.run()
    hero.jump(5 * stage.unit)
    assert all(stage.velocity.real == approx(3) for _ in stage.steps(0.2))
    stage.block(1.5, 1, 2, 5)
    stage.run(0.3)
    assert hero.on_wall and stage.velocity.real == approx(0, abs=1e-6)


def test_it_leaves_a_turning_platform_along_the_tangent(stage):
    plank = stage.block(-5, -0.1, 5, 0, "kinematic")
    hero = stage.enter(3, 0.005, inherit=True)
    stage.run()
    plank.angular_velocity = 0.8
    stage.run(0.3)
    plank_point = 0.8j * cmath.rect(3, 0.24)
    hero.jump(4 * stage.unit)
    stage.run(0.2)
    assert stage.velocity == approx(plank_point + (4 - G * (0.2 - stage.dt / 2)) * 1j, abs=0.4)


@pytest.mark.parametrize("inherit", [False, True])
def test_it_walks_off_a_ferry(stage, inherit):
    aboard(stage, 4 + 0j)
    stage.hero.inherit = inherit
    stage.walk(-6)
    stage.run(0.7)
    assert not stage.hero.grounded and stage.velocity.real == approx(4 * inherit - 6)
    stage.body.velocity = (0, 0)
    stage.run()
    assert stage.velocity.real == approx(-6)


def test_a_teleport_leaves_the_ferrys_speed_behind(stage):
    aboard(stage, 4 + 0j)
    stage.body.position = stage.out(20, 20)
    stage.run(0.1)
    assert stage.x == approx(20)


def test_it_falls_no_faster_than_max_fall(stage):
    hero = stage.enter(max_fall=4 * stage.unit)
    stage.run(1)
    assert stage.feet == approx(-4 + 16 / (2 * G)) and hero.rise == approx(-4 * stage.unit)
    hero.jump(-30 * stage.unit)
    hero.push(stage.out(0, -30))
    assert all(stage.velocity == approx(-4j) for _ in stage.steps(0.1))


@pytest.mark.parametrize("side", [-1, 1])
@pytest.mark.parametrize("kind", ["box", "tiles"])
@pytest.mark.parametrize("clip", [0.02, 0.14, 0.28])
def test_it_slips_past_a_ceilings_corner(stage, side, kind, clip):
    stage.floor()
    edge = side * (stage.half_width - clip)
    left = min(edge, edge + 2 * side)
    stage.block(left, 1.5, left + 2, 2) if kind == "box" else stage.tiles([[1] * 20] * 3, left, 1.5, 0.1)
    hero = stage.enter(corner_nudge=0.15 * stage.unit)
    stage.run()
    hero.jump(5 * stage.unit)
    stage.run(0.5)
    if clip < 0.15:
        assert (stage.x, stage.feet) == approx((-side * (clip + 0.005), 2.505 - G / 8), abs=1e-4)
    elif stage.figure == "box":
        assert stage.x == approx(0, abs=1e-9) and stage.feet < 0.5


def test_it_slips_into_a_narrow_shaft_but_not_into_a_wall():
    for wall, feet in ((None, 1.28), (0.45, 0)):
        stage = Stage()
        stage.floor()
        stage.block(-3, 1.5, -0.3, 3)
        stage.block(0.52, 1.5, 3, 3)
        if wall:
            stage.block(wall, 0, 3, 1.2)
        hero = stage.enter(corner_nudge=0.3)
        hero.jump(5)
        stage.run(0.5)
        assert stage.feet == approx(feet, abs=0.05)


def crusher(stage, direction, speed=1.5):
    """A press that reaches the character after 0.2 m, and a fixed solid 0.2 m beyond it."""
    reach = 0.2 + (stage.half_width if direction.real else 0.5) + 1
    bodies = []
    for centre, motion in ((0.5j - direction * reach, "kinematic"), (0.5j + direction * reach, "static")):
        bodies.append(stage.block(centre.real - 1, centre.imag - 1, centre.real + 1, centre.imag + 1, motion))
    bodies[0].velocity = stage.out(speed * direction.real, speed * direction.imag)
    return bodies[0]


@pytest.mark.parametrize("direction", [1, -1, 1j, -1j])
def test_it_is_crushed_from_any_side_until_the_press_draws_back(stage, direction):
    press, hero = crusher(stage, direction), stage.enter()
    assert not any(hero.crushed for _ in stage.steps(0.23))
    stage.run(0.35 - stage.world.time)
    assert hero.crushed
    velocity, press.velocity = press.velocity, (0, 0)
    assert all(hero.crushed for _ in stage.steps(0.1))
    press.velocity = -velocity
    stage.run(0.2)
    assert not hero.crushed


def test_contact_is_not_crushing(stage):
    stage.floor()
    stage.block(-5, 1.005, 9, 2, "kinematic", (1, 0))
    stage.block(-2, 0, -1, 1, "kinematic", (4, 0))
    stage.block(1, 0, 1.8, 0.8, "dynamic")
    hero = stage.enter()
    stage.walk(-3)
    assert not any(hero.crushed for _ in stage.steps(1)) and stage.x > 3


def test_it_is_crushed_against_a_crate_at_a_wall_and_the_crate_is_not(stage):
    stage.floor()
    stage.line((2, 0), (2, 3))
    stage.block(-3, 0, -1, 2, "kinematic", (2, 0))
    crate, hero = stage.block(0.8, 0, 1.6, 0.8, "dynamic"), stage.enter()
    assert max(stage.back(crate.position).real for _ in stage.steps(0.85)) < 1.63 and hero.crushed


@pytest.mark.parametrize("name", ["mass", "inherit", "max_fall", "corner_nudge"])
@pytest.mark.parametrize("value", [-1, math.nan, "1"])
def test_bad_values_are_refused_by_name(name, value):
    with pytest.raises(InvalidValueError, match=name):
        Character(**{name: value})
    hero = Character()
    with pytest.raises(InvalidValueError, match=name):
        setattr(hero, name, value)
    assert getattr(hero, name) == getattr(Character(), name)


def test_the_options_and_an_inherited_velocity_are_saved(tmp_path):
    stage = Stage()
    aboard(stage, 3 + 1j, mass=50, max_fall=9, corner_nudge=0.1)
    stage.hero.jump(5)
    stage.run(0.2)
    stage.world.save(tmp_path / "scene.json")
    world = stage.world
    copies = [World.load(tmp_path / "scene.json"), copy.deepcopy(world), pickle.loads(pickle.dumps(world))]
    world.step(count=20)
    for other in copies:
        other.step(count=20)
        hero = other.bodies[1].get(Character)
        assert (hero.mass, hero.inherit, hero.max_fall, hero.corner_nudge) == (50, True, 9, 0.1)
        assert other.state_hash() == world.state_hash()


def test_a_restored_world_goes_on_alike_while_it_weighs_and_pushes():
    def play(restores):
        stage = Stage(sleep=True)
        stage.floor()
        plank = stage.block(-3, 0.4, 3, 0.5, "dynamic", mass=10)
        stage.world.connect(Hinge(plank, None, (0, 0.45)))
        for x in (0, 0.7):
            stage.block(x, 0.5, x + 0.6, 1.1, "dynamic", mass=3)
        hero = stage.enter(-2, 0.5, mass=70, inherit=True)
        stage.walk(2)
        for index in stage.steps(2):
            if index == 80:
                hero.jump(3)
            if restores and index % 7 == 0:
                snapshot = Snapshot.from_bytes(stage.world.snapshot().to_bytes())
                stage.world.step(count=3)
                stage.world.restore(snapshot)
            yield stage.world.state_hash()

    assert list(play(True)) == list(play(False))
