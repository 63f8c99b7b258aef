"""Dynamic bodies and one-way shapes."""

import math

import pytest
from helpers import put, run
from pytest import approx

from ecs_physics import Body, Box, Capsule, Chain, Circle, Segment, Shape, TileGrid, Vec2, World

SLIDERS = {"box": Box(0.8, 1), "ball": Circle(0.5), "capsule": Capsule((0, -0.2), (0, 0.2), 0.3)}

PLATFORMS = [Box(4, 0.1, (0, -0.05)), Segment((-2, 0), (2, 0)), Chain([(-2, 0), (0.1, 1e-6), (2, 0)])]


@pytest.mark.parametrize("platform", PLATFORMS)
@pytest.mark.parametrize("slider", SLIDERS)
@pytest.mark.parametrize(("unit", "angle"), [(1, 0), (1, math.pi), (1, 2)])
def test_a_jump_goes_through_a_one_way_platform_and_lands_on_it(platform, slider, unit, angle):
    up = Vec2(0, 1).rotated(angle)
    world = World(gravity=up * -9.81)
    world.spawn(Body("static", position=up * 2, angle=angle), Shape(platform, one_way=(0, 1)))
    body = Body(position=up * 0.5, velocity=up * 7, angle=angle, fixed_rotation=True)
    world.spawn(body, Shape(SLIDERS[slider]))
    began, ended = run(world, 180)
    assert body.position.dot(up) == approx(2.5, abs=0.02) and (len(began), ended) == (1, [])


@pytest.mark.parametrize("platform", PLATFORMS)
def test_half_a_jump_or_a_push_from_the_side_passes_with_no_event(platform):
    world = World()
    ledge = put(world, platform, (0, 2), one_way=(0, 1))
    short = world.spawn(Body(position=(-1, 0.5), velocity=(0, 5.9), fixed_rotation=True), Shape(Box(1, 1)))
    sideways = world.spawn(Body(position=(-9, 2.2), velocity=(6, 0), gravity_scale=0), Shape(Box(1, 1)))
    assert run(world, 180) == ([], [])
    assert short.position.y < 0 and sideways.position == approx((9, 2.2))
    assert world.raycast((1, 0), (1, 5)).body is ledge


def test_a_hard_landing_carries_on_over_a_one_way_platforms_joins():
    world = World()
    put(world, Chain([(x, 1e-6 * (x % 2)) for x in range(20)]), one_way=(0, 1), friction=0)
    boxes = [
        world.spawn(
            Body(position=(1.1 + 2.23 * i, 2), velocity=(4, -15), fixed_rotation=True), Shape(Box(1, 1), friction=0)
        )
        for i in range(5)
    ]
    run(world, 60)
    assert [box.position.y for box in boxes] == approx([0.5] * 5, abs=0.02)


def test_a_one_way_shape_follows_teleports_and_turns():
    world = World()
    trapdoor, box = put(world, Box(4, 0.1), one_way=(0, 1)), put(world, Box(1, 1), (0, 0.55), motion="dynamic")
    run(world, 30)
    box.position, box.velocity = (0, -0.5), (0, 3)
    run(world, 6)
    assert box.position.y > -0.3
    box.position, box.velocity = (0, 0.545), (0, 0)
    run(world, 60)
    assert box.position.y == approx(0.55, abs=0.02)
    trapdoor.angle = math.pi
    assert len(run(world, 60)[1]) == 1 and box.position.y < -3


@pytest.mark.parametrize("platform", [Box(8, 0.1, (0, -0.05)), TileGrid([[1, 0] * 4, [1] * 8], (1, 0.5), (-4, -1))])
@pytest.mark.parametrize("parts", [[Box(1, 1)], [Box(1, 0.5, (0, 0.25)), Circle(0.25, (0, -0.25))]])
@pytest.mark.parametrize("apex", [0.1, 0.3, 0.4])
def test_a_body_that_has_not_cleared_a_one_way_shape_falls_back_whole(platform, parts, apex):
    world = World()
    put(world, platform, one_way=(0, 1))
    speed = math.sqrt(2 * 9.81 * (3 + apex)) - 9.81 / 120
    body = world.spawn(Body(position=(0.3, -3), velocity=(0, speed), fixed_rotation=True), Shape(*parts))
    assert run(world, 120) == ([], []) and body.position.y < -3
