"""Characters among disabled bodies and collision groups."""

from helpers import pairs, put, run
from pytest import approx

import ecs_physics as ep
from ecs_physics import Body, Box, Character, Circle, Shape, World


def hero_on_a_floor(**options):
    world, character = World(), Character()
    floor = world.spawn(Body("kinematic", position=(0, -0.5)), Shape(Box(40, 1)))
    body = world.spawn(Body("kinematic", position=(0, 0.51), **options), Shape(Box(0.5, 1)), character)
    world.step(count=5)
    return world, floor, body, character


def test_a_disabled_character_stays_where_it_is_and_then_goes_on():
    world, floor, body, _ = hero_on_a_floor()
    floor.enabled = body.enabled = False
    start = body.position
    world.step(count=20)
    assert body.position == start
    body.enabled = True
    world.step(count=30)
    assert body.position.y < -0.5


def test_disabled_ground_carries_no_one():
    world, floor, body, character = hero_on_a_floor()
    floor.enabled = False
    floor.velocity = (30, 0)
    world.step(count=3)
    assert body.position.x == approx(0) and not character.grounded


def test_a_character_walks_through_its_own_group():
    for group, passes in ((3, True), (4, False)):
        world, _, body, character = hero_on_a_floor(collision_group=3)
        world.spawn(Body("static", position=(2, 1), collision_group=group), Shape(Box(1, 2)))
        character.move = (4, 0)
        world.step(count=60)
        assert (body.position.x > 3) == passes


def test_numbers_whose_squares_are_zero_do_no_harm():
    for gravity, move in (((1e-300, -1e-180), (1, 0)), ((0, -10), (1e-200, 0)), ((0, 0), (1e-200, 1e-300))):
        world, _, body, character = hero_on_a_floor()
        world.spawn(Body(position=(0.75, 0.5)), Shape(Box(1, 1)))
        world.gravity, character.move, character.mass = gravity, move, 1
        character.push((1e-190, 0))
        world.step(count=10)
        assert body.position.y == approx(0.5, abs=0.02)


def test_a_disabled_character_stays_and_a_disabled_wall_stops_none():
    world, feet = World(gravity=(0, 0)), ep.Character()
    wall, hero = put(world, Box(1, 9), (2, 0)), world.spawn(Body("kinematic", enabled=False), Shape(Circle(0.5)), feet)
    feet.move = 3, 0
    assert run(world, 60) == ([], []) and hero.position == (0, 0)
    hero.enabled = True
    assert pairs(world.step(count=60).began) == [(wall, hero)]
    wall.enabled = False
    assert len(world.step(count=60).ended) == 1 and hero.position.x == approx(4, abs=0.05)


def test_a_disabled_character_neither_gathers_speed_nor_touches():
    world = World()
    put(world, Box(9, 1), (0, -0.5))
    heroes = [
        world.spawn(Body("kinematic", position=(0, y), enabled=False), Shape(Circle(0.5)), ep.Character())
        for y in (0.505, 9)
    ]
    assert run(world, 30) == ([], []) and [hero.velocity for hero in heroes] == [(0, 0)] * 2
