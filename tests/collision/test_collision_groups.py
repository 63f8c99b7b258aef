"""Bodies of one collision group pass through each other."""

import pytest
from helpers import pairs, run, stack
from pytest import approx

import ecs_physics as ep
from ecs_physics import Body, Box, Circle, Shape, World


@pytest.mark.parametrize("group", [0, -1, 7, 2**61])
@pytest.mark.parametrize("sleep", [False, True])
def test_joining_a_group_ends_a_contact(group, sleep):
    world, floor, low, high = stack(sleep=sleep)
    floor.collision_group, low.collision_group = group + 1, group
    assert run(world, 60) == ([], [])
    high.collision_group = group
    assert pairs(world.step().ended) == [(low, high)]
    world.step(count=90)
    assert high.position.y == approx(0.5, abs=0.01) and world.query_point((0, 0.5)) == [low, high]
    low.collision_group = None
    assert pairs(world.step().began) == [(low, high)]


@pytest.mark.parametrize("group", [None, 3])
def test_a_group_holds_for_bullets_sensors_and_characters(group):
    world, feet = World(gravity=(0, 0)), ep.Character()
    world.spawn(Body("static", position=(2, 0), collision_group=3), Shape(Box(0.1, 20)))
    world.spawn(Body("static", position=(1, 0), collision_group=3), Shape(Box(0.1, 20), sensor=True))
    movers = [
        world.spawn(Body(position=(0, y), velocity=(300, 0), bullet=y > 3, collision_group=group), Shape(Circle(0.1)))
        for y in (3, 6)
    ]
    movers.append(world.spawn(Body("kinematic", collision_group=group), Shape(Circle(0.3)), feet))
    feet.move = 4, 0
    assert bool(world.step(count=60).began) == (group is None)
    assert [body.position.x > 2 for body in movers] == [group == 3] * 3
