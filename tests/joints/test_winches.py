"""A length or a limit that is changed moves its load, and throws nothing."""

import math

import pytest
from helpers import weight
from pytest import approx

from ecs_physics import (
    Body,
    Box,
    Hinge,
    Rod,
    Rope,
    Shape,
    Slider,
    Spring,
    World,
)

G = 9.81


@pytest.mark.parametrize("kind", [Rod, Rope])
@pytest.mark.parametrize("speed", [2, -1])
@pytest.mark.parametrize("settings", [{}, {"substeps": 3}, {"sleep": True}])
def test_a_winch_gives_its_load_its_speed_and_carries_its_weight(kind, speed, settings):
    world = World(**settings)
    load = weight(world, (0, 0), 50)
    line = world.connect(kind(load, None, (0, 0), (0, 5)))
    world.step(count=60)
    for _ in range(60):
        line.length -= speed / 60
        world.step()
    assert (line.length, load.position.y, load.velocity.y) == approx((5 - speed, speed, speed), abs=0.01)
    assert line.force == approx(50 * G, rel=0.01)


@pytest.mark.parametrize("kind", [Rod, Rope])
def test_one_change_of_length_throws_nothing(kind):
    world = World()
    load = weight(world, (0, 0))
    line = world.connect(kind(load, None, (0, 0), (0, 5)))
    world.step(count=5)
    line.length = 3
    assert max((world.step(), load.position.y)[1] for _ in range(60)) == approx(2, abs=0.01)


def lift(world, kind):
    """A thin deck with a crate on it, and a function that sets how high its joint holds it."""
    deck = world.spawn(Body(position=(0, 0), fixed_rotation=True), Shape(Box(2, 0.2)))
    crate = world.spawn(Body(position=(0, 0.25)), Shape(Box(0.3, 0.3)))
    if kind in (Rod, Rope):
        line = world.connect(kind(deck, None, (0, 0), (0, 20)))
        return deck, crate, lambda height: setattr(line, "length", 20 - height)
    slider = world.connect(Slider(deck, None, (0, 1), limits=(0, 0), motor_speed=0 if kind == "brake" else None))
    return deck, crate, lambda height: setattr(slider, "limits", (height, 9 if kind == "low" else height))


LIFTS = [Rod, Rope, "low", "both", "brake"]


@pytest.mark.parametrize("kind", LIFTS)
@pytest.mark.parametrize("settings", [{}, {"substeps": 3}, {"sleep": True}])
@pytest.mark.parametrize("height", [0.01, 0.3, 4])
def test_one_change_lifts_a_decks_cargo_and_does_not_toss_it(kind, settings, height):
    world = World(**settings)
    deck, crate, hold_at = lift(world, kind)
    world.step(count=60)
    hold_at(height)
    for _ in range(round(60 * math.sqrt(2 * height / 9)) + 8):
        world.step()
        assert crate.position.y - deck.position.y == approx(0.25, abs=0.03) and deck.position.y < height + 0.005
    assert (deck.position.y, deck.velocity.y) == approx((height, 0), abs=0.01)


@pytest.mark.parametrize("kind", LIFTS)
@pytest.mark.parametrize("steps", [1, 2, 4])
def test_a_lift_that_is_raised_once_a_frame_has_that_speed_and_keeps_its_cargo(kind, steps):
    world = World()
    deck, crate, hold_at = lift(world, kind)
    for frame in range(1, 180 // steps + 1):
        hold_at(2 * frame * steps / 60)
        world.step(count=steps)
        assert crate.position.y - deck.position.y == approx(0.25, abs=0.02)
    assert (deck.velocity.y, crate.velocity.y) == approx((2, 2), abs=0.01 if steps == 1 else 0.3)
    assert deck.position.y == approx(6, abs=0.005 if steps == 1 else 0.3)


def test_a_hinge_has_the_speed_of_the_limit_that_it_lies_on():
    world = World()
    hinge = world.connect(Hinge(weight(world, (-1, 0)), None, (0, 0), limits=(-3, 0)))
    for step in range(1, 61):
        hinge.limits = -3 + step / 600, -step / 120
        world.step()
    assert (hinge.angle, hinge.speed) == approx((-0.5, -0.5), abs=1e-3)


@pytest.mark.parametrize("kind", [Rod, Rope])
@pytest.mark.parametrize("sleep", [False, True])
@pytest.mark.parametrize("change", [1 / 60, 5 / 60, 9])
def test_a_winch_stalls_at_a_ceiling_and_goes_on_once_that_is_gone(kind, sleep, change):
    world = World(sleep=sleep)
    ceiling = world.spawn(Body("static", position=(0, 1.3)), Shape(Box(4, 0.1)))
    load = world.spawn(Body(position=(0, 0)), Shape(Box(0.5, 0.5)))
    line = world.connect(kind(load, None, (0, 0.25), (0, 10.25)))
    for _ in range(300):
        line.length = max(line.length - change, 6)
        world.step()
        assert load.position.y < 1.05
    assert load.position.y == approx(1, abs=0.005)
    world.destroy(ceiling)
    assert max((world.step(), load.position.y)[1] for _ in range(90)) == approx(4, abs=0.01)


@pytest.mark.parametrize(("unit", "gravity"), [(1, 0), (100, 0), (100, 981), (1, 981)])
def test_a_load_arrives_at_rest_with_any_gravity(unit, gravity):
    world, scale = World(gravity=(0, -gravity), length_unit=unit), 100 if gravity else unit
    load = weight(world, (0, 0))
    rope = world.connect(Rope(load, None, (0, 0), (0, 5 * scale)))
    rope.length = 2 * scale
    world.step(count=60)
    assert (load.position.y / scale, load.velocity.y / scale) == approx((3, 0), abs=1e-3)


@pytest.mark.parametrize("speed", [1, 2, 4])
@pytest.mark.parametrize("steps", [3, 4, 6, 8, 30])
def test_a_rope_goes_slack_when_its_winch_stops_dead(speed, steps):
    world = World()
    load = weight(world, (0, 0), 50)
    rope = world.connect(Rope(load, None, (0, 0), (0, 9)))
    for _ in range(steps):
        rope.length -= speed / 60
        world.step()
    before = load.velocity.y
    world.step()
    assert (load.velocity.y, rope.force) == approx((before - G / 60, 0), abs=1e-6)


@pytest.mark.parametrize("angle", [0.1, 0.4])
def test_a_drawbridge_that_is_raised_at_once_does_not_toss_its_cargo(angle):
    world = World()
    deck = world.spawn(Body(position=(2, 0)), Shape(Box(4, 0.2)))
    crate = world.spawn(Body(position=(3.5, 0.25)), Shape(Box(0.3, 0.3)))
    hinge = world.connect(Hinge(deck, None, (0, 0), limits=(0, 0)))
    world.step(count=10)
    hinge.limits = angle, angle
    assert max((world.step(), deck.to_local(crate.position).y)[1] for _ in range(60)) < 0.28
    assert hinge.angle == approx(angle, abs=1e-3)


def test_a_rope_that_is_too_short_from_the_start_hauls_its_load_as_far_as_a_ceiling():
    world = World()
    world.spawn(Body("static", position=(0, 2.05)), Shape(Box(4, 0.1)))
    load = weight(world, (0, 0))
    world.connect(Rope(load, None, (0, 0), (0, 10), length=6))
    assert max((world.step(), load.position.y)[1] for _ in range(60)) == approx(1.9, abs=0.01)


@pytest.mark.parametrize("kind", LIFTS)
def test_a_lift_that_is_saved_on_its_way_goes_on_with_its_cargo(kind, tmp_path):
    world = World()
    lift(world, kind)[2](3)
    world.step(count=10)
    world.save(tmp_path / "lift.json")
    loaded = World.load(tmp_path / "lift.json")
    deck, crate = loaded.bodies
    assert max((loaded.step(), deck.position.y)[1] for _ in range(60)) == approx(3, abs=0.02)
    assert (deck.position.y, crate.position.y) == approx((3, 3.25), abs=0.01)


def test_a_spring_pulls_to_a_new_length():
    world = World(gravity=(0, 0))
    load = weight(world, (0, 0))
    spring = world.connect(Spring(load, None, (0, 0), (0, 5)))
    spring.length = 3
    world.step(count=120)
    assert (spring.length, load.position.y) == approx((3, 2), abs=1e-3)


def test_a_load_comes_to_rest_on_a_rope_that_is_reeled_in_all_the_way():
    world = World()
    load = weight(world, (0, 0))
    rope = world.connect(Rope(load, None, (0, 0), (0, 1)))
    for _ in range(90):
        rope.length = max(rope.length - 1 / 60, 0)
        world.step()
    assert (rope.length, load.position.y, load.velocity.y, rope.force) == approx((0, 1, 0, G), abs=0.01)


def test_reeling_in_keeps_angular_momentum():
    world = World(gravity=(0, 0))
    stone = weight(world, (4, 0), velocity=(0, 2))
    rope = world.connect(Rope(stone, None, (4, 0), (0, 0)))
    for _ in range(240):
        rope.length -= 2 / 240
        world.step()
    assert stone.position.length == approx(2, abs=0.01) and stone.position.cross(stone.velocity) == approx(8, rel=0.02)
