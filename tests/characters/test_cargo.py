"""Characters among loose bodies that something else carries or drives."""

import pytest
from character_stage import Stage, on_every_stage
from pytest import approx

from ecs_physics import Slider

stage = on_every_stage()

DECKS = [(-5, 0), (-1, 0), (-0.5, 0), (2, 0), (4, 0), (0, 3), (0, -3), (-3, 2)]


def board(stage, velocity, belt=False):
    """A long deck or belt, with the character on it."""
    if belt:
        deck = stage.block(-90, -1, 90, 0, surface_velocity=(velocity[0] * stage.unit, 0))
    else:
        deck = stage.block(-20, -1, 20, 0, "kinematic", velocity)
    stage.enter(0, 0.005)
    return deck


def cargo(stage, left, width, height, velocity, mass):
    return stage.block(left, 0, left + width, height, "dynamic", velocity, mass)


def set_off(stage, deck, velocity):
    """Start the deck once the character has landed, so that a sinking one does not leave it behind."""
    loads = [body for body in stage.world.bodies if body.motion == "dynamic"]
    for body in [deck, *loads]:
        body.velocity = 0, 0
    stage.run(0.2)
    for body in [deck, *loads]:
        body.velocity = stage.out(*velocity)


@pytest.mark.parametrize("velocity", DECKS)
@pytest.mark.parametrize(("masses", "walked"), [([20], 3), ([0.5, 20], 3), ([500], 0.6)])
def test_it_pushes_crates_on_a_moving_deck_as_on_the_ground(stage, velocity, masses, walked):
    deck = board(stage, velocity)
    crates = [cargo(stage, stage.half_width + 0.6 + i, 1, 0.9, velocity, mass) for i, mass in enumerate(masses)]
    set_off(stage, deck, velocity)
    stage.walk(1)
    stage.run(3)
    assert stage.x - stage.back(deck.position).real == approx(walked, abs=0.15)
    assert stage.back(crates[0].position).real - stage.x == approx(stage.half_width + 0.5, abs=0.05)


@pytest.mark.parametrize("speed", [-3, 2])
def test_it_pushes_a_crate_along_a_belt_either_way(stage, speed):
    board(stage, (speed, 0), belt=True)
    crate = cargo(stage, stage.half_width + 0.3, 1, 0.9, (speed, 0), 20)
    stage.walk(1)
    stage.run(3)
    assert stage.x == approx(3 * (speed + 1), abs=0.2)
    assert stage.back(crate.position).real - stage.x == approx(stage.half_width + 0.5, abs=0.05)


@pytest.mark.parametrize("speed", [-3, -1, -0.5, 2])
def test_a_belt_does_not_add_to_its_strength(stage, speed):
    board(stage, (speed, 0), belt=True)
    crate = cargo(stage, stage.half_width + 0.3, 1, 0.9, (speed, 0), 1000)
    start = stage.back(crate.position).real
    stage.walk(2)
    stage.run(3)
    assert stage.back(crate.position).real - start == approx(3 * speed, abs=0.1)


def lift(stage, mass):
    """A deck of 100 kg on an upright slider, with the character at rest on it."""
    deck = stage.block(-2, -0.2, 2, 0, "dynamic", mass=100)
    slider = stage.world.connect(Slider(deck, None, stage.out(0, 1), motor_speed=0))
    hero = stage.enter(0, 0.005, mass=mass)
    stage.run(0.3)
    return deck, slider, hero


@pytest.mark.parametrize("mass", [None, 80])
@pytest.mark.parametrize("speed", [0.5, 4])
def test_it_burdens_a_lift_that_sets_off_with_its_mass_and_no_more(stage, mass, speed):
    deck, slider, _ = lift(stage, mass)
    slider.motor_speed, load = speed * stage.unit, 100 + (mass or 0)
    stage.run()
    assert (slider.speed, slider.motor_effort) == approx(
        (speed * stage.unit, load * (9.81 + speed / stage.dt) * stage.unit), rel=0.02
    )
    assert stage.keeps_grounded(1) and stage.feet - stage.back(deck.position).imag == approx(0.105, abs=0.005)
    assert slider.motor_effort == approx(load * 9.81 * stage.unit, rel=0.01)
    assert (len(stage.began), len(stage.ended)) == (1, 0) and [each.b for each in stage.body.contacts] == [deck]


def test_a_jointed_lift_stalls_once_its_rider_is_at_the_ceiling(stage):
    stage.block(-5, 2, 5, 3)
    deck, slider, _ = lift(stage, None)
    slider.motor_speed, slider.max_force = 2 * stage.unit, 20_000 * stage.unit
    stage.run(2)
    assert (stage.feet, stage.back(deck.position).imag) == approx((1, 0.9), abs=0.03)


@pytest.mark.parametrize("speed", [-3, 3])
def test_it_stays_on_a_one_way_lift_that_sets_off_or_stops_dead_and_can_still_drop(stage, speed):
    deck = stage.block(-2, -0.1, 2, 0, "dynamic", mass=100, one_way=(0, 1))
    slider = stage.world.connect(Slider(deck, None, stage.out(0, 1), motor_speed=0))
    hero = stage.enter(0, 0.005)
    stage.run(0.3)
    for each in (speed, 0):
        slider.motor_speed = each * stage.unit
        stage.run(1)
        assert hero.grounded and stage.feet - stage.back(deck.position).imag == approx(0.055, abs=0.005)
    hero.drop()
    stage.run(1)
    assert stage.feet < stage.back(deck.position).imag - 3


def test_a_lift_sleeps_under_it():
    stage = Stage(sleep=True)
    deck, _, hero = lift(stage, None)
    stage.run(1)
    assert deck.sleeping and hero.grounded


@pytest.mark.parametrize("velocity", DECKS)
def test_it_does_not_press_a_crate_into_a_decks_rail(stage, velocity):
    deck = board(stage, velocity)
    crate, rail = cargo(stage, 1, 1, 0.9, velocity, 5), stage.block(2.5, 0, 3, 2, "kinematic")
    set_off(stage, deck, velocity)
    rail.velocity = deck.velocity
    stage.walk(2)
    stage.run(2)
    at = stage.back(deck.position).real
    assert (stage.back(crate.position).real - at, stage.x - at) == approx((2, 1.5 - stage.half_width), abs=0.03)


@pytest.mark.parametrize("velocity", DECKS)
@pytest.mark.parametrize("mass", [2, 50])
def test_it_walks_over_a_parcel_on_a_moving_deck(stage, velocity, mass):
    deck = board(stage, velocity)
    cargo(stage, 1, 0.4, 0.2, velocity, mass)
    set_off(stage, deck, velocity)
    stage.walk(2)
    stage.run(3)
    assert stage.x - stage.back(deck.position).real == approx(6, abs=0.15)


@pytest.mark.parametrize("speed", [-3, 3])
def test_it_walks_over_a_parcel_on_a_belt(stage, speed):
    board(stage, (speed, 0), belt=True)
    cargo(stage, 1, 0.4, 0.2, (speed, 0), 5)
    stage.walk(2)
    stage.run(3)
    assert stage.x == approx(3 * (speed + 2), abs=0.2)


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("speed", [0.5, 3])
def test_a_piston_pushes_it_along_with_crates_and_then_crushes_it(stage, count, speed):
    stage.floor(), stage.block(4, 0, 5, 3)
    hero = stage.enter(0, 0.005)
    crates = [stage.block(-2 - i, 0, -1 - i, 0.9, "dynamic", mass=10) for i in range(count)]
    piston = stage.block(-6, 0.01, -1 - count, 3, "kinematic", (speed, 0))
    for _ in stage.steps((4.8 - 2 * stage.half_width) / speed):
        assert not hero.crushed and stage.x - stage.back(crates[0].position).real > stage.half_width + 0.45
    crushed = [hero.crushed for _ in stage.steps(0.5 / speed)]
    assert any(crushed) and stage.x == approx(4 - stage.half_width, abs=0.02)
    piston.velocity = 0, 0
    stage.run(0.2)
    assert hero.crushed or stage.figure != "box"  # A round one may be squeezed out upwards.
    piston.velocity = stage.out(-3, 0)
    stage.run(2)
    assert not hero.crushed


@pytest.mark.parametrize("underfoot", [False, True])
def test_a_lift_crushes_it_with_a_crate_under_or_over_it(stage, underfoot):
    stage.block(-5, -1, 5, 0, "kinematic", (0, 1)), stage.block(-5, 3, 5, 4)
    stage.block(-1, 0 if underfoot else 1.01, 1, 1 if underfoot else 2.01, "dynamic", (0, 1), mass=10)
    hero = stage.enter(0, 1.005 if underfoot else 0.005)
    assert not any(hero.crushed for _ in stage.steps(0.9))
    stage.run(0.4)
    assert hero.crushed
