"""Set velocities, impulses, forces, drag, acceleration, changes of gravity, and `enabled`."""

import math

import pytest
from character_stage import FIGURES, Stage, on_every_stage
from pytest import approx

from ecs_physics import Character, InvalidValueError, Polygon, Shape, SimulationError, World

stage = on_every_stage()

G = 9.81


def standing(stage, **options):
    stage.floor()
    hero = stage.enter(**options)
    stage.run()
    return hero


def test_a_throw_is_a_parabola_and_fades_on_the_ground(stage):
    hero = standing(stage)
    stage.body.velocity = stage.out(4, 4.9)
    for index in stage.steps(0.9):
        time = (index + 1) * stage.dt
        assert complex(stage.x, stage.feet) == approx(4 * time + (0.005 + 4.9 * time - G * time**2 / 2) * 1j)
    stage.run(1.2)
    assert hero.grounded and stage.velocity == approx(0, abs=1e-9) and stage.x == approx(4.5, abs=0.15)


@pytest.mark.parametrize("walk, given, flies", [(3, 5, 5), (3, 2, 3), (3, 0, 3), (-3, 5, 2), (0, -2, -2)])
def test_it_carries_what_goes_beyond_its_walk(stage, walk, given, flies):
    standing(stage)
    stage.walk(walk)
    stage.run(0.1)
    stage.body.velocity = stage.out(given, 5)
    stage.run(0.3)
    assert stage.velocity.real == approx(flies)


def test_to_give_part_of_a_velocity_back_changes_nothing_of_that_part(stage):
    standing(stage)
    stage.walk(3)
    stage.run(0.1)
    stage.walk(-3)
    stage.body.velocity = stage.out(stage.velocity.real, 5)
    for _ in stage.steps(0.5):
        assert stage.velocity.real == approx(-3)
        stage.body.velocity = stage.out(-3, stage.velocity.imag)
    assert stage.feet == approx(0.005 + 2.5 - G / 8)


@pytest.mark.parametrize("inherit", [False, True])
def test_a_set_velocity_is_the_whole_on_a_ferry_too(stage, inherit):
    stage.block(-9, -1, 9, 0, "kinematic", (5, 0))
    stage.enter(inherit=inherit)
    stage.run(0.1)
    for _ in stage.steps(0.1):
        stage.body.velocity = stage.body.velocity
    assert stage.velocity == approx(5)
    stage.body.velocity = stage.out(7, 5)
    assert all(stage.velocity.real == approx(7) for _ in stage.steps(0.1))


def test_it_starts_with_the_velocity_that_it_is_spawned_with(stage):
    shape = Shape(FIGURES[stage.figure](stage.unit))
    stage.body = stage.place(shape, 0, 0.5, "kinematic", Character(), velocity=(2, 3))
    stage.run(0.5)
    assert complex(stage.x, stage.feet) == approx(1 + (1.5 - G / 8) * 1j)


def test_a_wall_takes_what_it_carries_and_a_ceiling_its_rise(stage):
    hero = standing(stage)
    stage.block(1, 0, 2, 1.5)
    stage.block(-5, 2.6, 5, 3)
    stage.body.velocity = stage.out(8, 7)
    assert any(hero.on_ceiling for _ in stage.steps(0.4))
    assert stage.x == approx(0.995 - stage.half_width, abs=0.01) and hero.rise == 0


@pytest.mark.parametrize("own, of_body", [(80, 5), (None, 40)])
def test_impulses_and_forces_act_by_its_mass(stage, own, of_body):
    stage.enter(mass=own)
    stage.body.mass, mass = of_body, own or of_body
    stage.body.apply_impulse(stage.out(2 * mass, 3 * mass))
    assert stage.velocity == approx(2 + 3j)
    stage.body.apply_force(stage.out(-4 * mass, G * mass))
    stage.world.step(count=round(0.5 / stage.dt))
    assert complex(stage.x, stage.feet) == approx(0.5 + 1.5j)
    stage.run(0.2)
    assert stage.velocity.real == approx(0, abs=1e-9)


@pytest.mark.parametrize("share, height", [(0.9, 0), (1.5, G / 16)])
def test_a_force_lifts_it_only_if_that_outweighs_it(stage, share, height):
    hero = standing(stage, mass=10)
    for _ in range(round(0.5 / stage.dt)):
        stage.body.apply_force(stage.out(0, share * 10 * G))
        stage.run()
        assert hero.grounded == (share < 1)
    assert stage.feet == approx(0.005 + height)


def test_a_spring_made_of_forces_keeps_its_swing():
    stage = Stage()
    stage.enter(1, mass=1)
    places = []
    for _ in range(1200):
        stage.body.apply_force((-25 * stage.x, G))
        stage.run()
        places.append(stage.x)
    assert max(places[-100:]) == approx(1, abs=0.01)


def test_damping_slows_the_rise_and_what_is_carried_but_not_the_walk(stage):
    stage.enter()
    stage.body.linear_damping, stage.body.velocity = 2, stage.out(4, 0)
    stage.walk(1)
    stage.run(1)
    lasting = (1 - math.exp(-2)) / 2
    assert complex(stage.x, stage.feet) == approx(1 + 4 * lasting - 1j * G * (1 - lasting) / 2)


def test_without_gravity_a_throw_fades_as_a_knock_back_does():
    places = []
    for is_knock in (True, False):
        stage = Stage()
        stage.world.gravity = (0, 0)
        stage.enter(mass=1)
        (stage.hero.push if is_knock else stage.body.apply_impulse)((3, 4))
        stage.run(1)
        places.append(stage.body.position)
    assert places[0] == approx(places[1]) and places[0].x == approx(0.4, abs=0.01)


@pytest.mark.parametrize("turned", [1j, 1, -1, (1 - 1j) / 2**0.5])
def test_a_change_of_gravity_leaves_the_velocity(stage, turned):
    stage.enter()
    stage.walk(3)
    stage.run(0.5)
    for pull in (turned, -1j):
        before, stage.world.gravity = stage.velocity, stage.out(G * pull.real, G * pull.imag)
        stage.run()
        assert stage.velocity == approx(before, abs=1.01 * G * stage.dt)


def test_a_jump_just_after_gravity_has_turned_is_against_the_new_gravity(stage):
    hero = stage.enter()
    stage.run(0.2)
    stage.world.gravity = stage.out(0, G)
    assert hero.rise == approx(0.2 * G * stage.unit)
    hero.jump(5 * stage.unit)
    stage.run()
    assert stage.velocity.imag == approx(-5, abs=G * stage.dt)


@pytest.mark.parametrize("degrees", [-40, 20, 40])
def test_a_jump_is_as_high_from_any_slope(stage, degrees):
    stage.slope(degrees)
    hero = stage.enter(feet=0.5)
    stage.run(0.5)
    stage.walk(4)
    stage.run(0.1)
    start = stage.feet
    hero.jump(8 * stage.unit)
    stage.run(0.5)
    assert stage.feet - start == approx(4 - G / 8)


def test_the_walk_gains_and_loses_speed_at_its_rates(stage):
    hero = standing(stage, acceleration=10 * stage.unit, air_acceleration=2 * stage.unit)
    for move, seconds, speed in [(6, 0.3, 3), (6, 0.5, 6), (0, 0.2, 4)]:
        stage.walk(move)
        stage.run(seconds)
        assert stage.velocity == approx(speed)
    hero.jump(5 * stage.unit)
    stage.run(0.5)
    assert stage.velocity.real == approx(3)
    stage.body.velocity = (0, 0)
    stage.run()
    assert stage.velocity.real == approx(0, abs=1e-9)


def test_a_slow_walk_ends_at_a_wall_and_still_climbs_a_step(stage):
    standing(stage, acceleration=2 * stage.unit)
    stage.block(stage.half_width + 0.005, 0, 5, 0.2)
    stage.block(2, 0, 5, 3)
    stage.walk(5)
    stage.run(2)
    assert (stage.x, stage.feet) == approx((1.995 - stage.half_width, 0.205))
    stage.walk(-5)
    stage.run(0.3)
    assert stage.velocity == approx(-0.6, abs=0.03)


def test_without_gravity_only_the_first_acceleration_counts():
    stage = Stage()
    stage.world.gravity = (0, 0)
    stage.enter(acceleration=5, air_acceleration=0)
    stage.walk(6, 8)
    stage.run(1)
    assert stage.velocity == approx(3 + 4j)


def test_it_becomes_a_ragdoll_in_flight_and_gets_up_again(stage):
    hero = standing(stage)
    stage.walk(2)
    hero.jump(5 * stage.unit)
    stage.run(0.2)
    hero.enabled, stage.body.motion = False, "dynamic"
    stage.run(0.1)
    assert stage.velocity == approx(2 + (5 - 0.3 * G) * 1j, abs=G * stage.dt) and not hero.grounded
    with pytest.raises(InvalidValueError, match="kinematic"):
        hero.enabled = True
    assert not hero.enabled
    before, stage.body.motion, hero.enabled = stage.velocity, "kinematic", True
    stage.run()
    assert stage.velocity == approx(before, abs=G * stage.dt)
    stage.run(1)
    assert hero.grounded and stage.velocity == approx(2)


def test_a_disabled_one_takes_any_body_and_is_saved_with_it(tmp_path):
    stage, hero = Stage(), Character(enabled=False, acceleration=3, air_acceleration=1)
    stage.place(Shape(Polygon([(0, 0), (1, 0), (0, 1)])), 0, 0, "dynamic", hero)
    stage.run(0.5)
    stage.world.save(tmp_path / "scene.json")
    loaded = World.load(tmp_path / "scene.json").bodies[0]
    again = loaded.get(Character)
    assert (again.enabled, again.acceleration, again.air_acceleration) == (False, 3, 1)
    assert loaded.velocity.y == approx(-G / 2)
    loaded.motion = "kinematic"
    with pytest.raises(InvalidValueError, match="one solid part"):
        again.enabled = True


def test_a_scene_keeps_its_walk_and_what_it_carries(tmp_path):
    stage = Stage()
    stage.enter(air_acceleration=4)
    stage.walk(5)
    stage.body.apply_impulse((3, 0))
    stage.run(0.3)
    stage.world.save(tmp_path / "scene.json")
    worlds = World.load(tmp_path / "scene.json"), stage.world
    for world in worlds:
        world.step(count=20)
    assert worlds[0].state_hash() == worlds[1].state_hash()


@pytest.mark.parametrize("name", ["acceleration", "air_acceleration", "enabled"])
@pytest.mark.parametrize("value", [-1, math.nan, "1", None])
def test_bad_options_are_refused_by_name(name, value):
    with pytest.raises(InvalidValueError, match=name):
        Character(**{name: value})


def test_too_great_an_impulse_is_refused_and_too_great_a_force_is_reported():
    stage = Stage()
    hero = standing(stage)
    with pytest.raises(InvalidValueError, match="impulse"):
        stage.body.apply_impulse((1e300, 0))
    stage.body.apply_force((1e308, 1e308))
    stage.body.apply_force((1e308, 0))
    with pytest.raises(SimulationError, match="ran away"):
        stage.run()
    assert stage.keeps_grounded(0.1) and (stage.x, hero.rise) == (0, 0)
