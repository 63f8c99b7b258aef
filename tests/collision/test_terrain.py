"""Dynamic bodies on seams, one-way shapes and belts."""

import math

import numpy as np
import pytest
from helpers import put, run
from pytest import approx

from ecs_physics import Body, Box, Capsule, Chain, Circle, Polygon, Segment, Shape, TileGrid, Triangle, Vec2, World

RAGGED = [[(column * 7 + row) % 3 > 0 for column in range(30)] for row in range(2)]
COMB = [(0, 0), *[(x + dx, y) for x in range(0, 30, 2) for dx, y in ((0, -2), (1, -2), (1, -0.5), (2, -0.5))], (30, 0)]
FLOORS = {
    "one row of tiles": TileGrid([[1] * 30], origin=(0, -1)),
    "ragged tiles": TileGrid([*RAGGED, [1] * 30], origin=(0, -3)),
    "tiles with pillars": TileGrid([[1] * 30] + [[column % 2 for column in range(30)]] * 5, size=(1, 1), origin=(0, 0)),
    "chain": Chain([(x, 1e-9 * (x % 2)) for x in range(31)]),
    "polygon": Polygon([(x, 1e-9 * (x % 2)) for x in range(29, 0, -1)] + COMB),
}
SLIDERS = {"box": Box(0.8, 1), "ball": Circle(0.5), "capsule": Capsule((0, -0.2), (0, 0.2), 0.3)}


def floor_in(world, name, angle=0.0):
    """The flat side lies along the turned x axis, facing the turned y axis."""
    upside_down = name == "tiles with pillars"
    position = Vec2(30 * upside_down, 0).rotated(angle)
    return world.spawn(
        Body("static", position=position, angle=angle + math.pi * upside_down), Shape(FLOORS[name], friction=0)
    )


@pytest.mark.parametrize("floor", FLOORS)
@pytest.mark.parametrize("slider", SLIDERS)
@pytest.mark.parametrize("angle", [0, math.pi / 2, math.pi, 0.4])
def test_bodies_coast_over_seams(floor, slider, angle):
    world = World(gravity=Vec2(0, -9.81).rotated(angle))
    floor_in(world, floor, angle)
    start = Vec2(0.501 + angle / 7, 0.6).rotated(angle)
    body = world.spawn(Body(position=start, angle=angle, fixed_rotation=True), Shape(SLIDERS[slider], friction=0))
    run(world, 60)
    body.velocity = Vec2(3, 0).rotated(angle)
    assert run(world, 300) == ([], [])
    assert (body.position - start).rotated(-angle) == approx((15, -0.1), abs=0.02)


@pytest.mark.parametrize("along_rows", [True, False])
@pytest.mark.parametrize("fixed_rotation", [True, False])
def test_the_walls_of_a_cave_are_smooth(along_rows, fixed_rotation):
    cells = np.array([[1] * 40, *np.random.default_rng(1).integers(0, 2, (3, 40))])
    turn = (lambda x, y: (x, y)) if along_rows else (lambda x, y: (y, x))
    world = World(gravity=turn(0, 9.81))
    put(world, TileGrid(cells if along_rows else cells.T), friction=0)
    body = world.spawn(Body(position=turn(1, -0.6), fixed_rotation=fixed_rotation), Shape(Box(1, 1), friction=0))
    run(world, 60)
    body.velocity = turn(3.1, 0)
    run(world, 600)
    assert body.position == approx(turn(32, -0.5), abs=0.05)


@pytest.mark.parametrize("slider", SLIDERS)
def test_a_hard_landing_on_a_seam_keeps_its_speed(slider):
    cells = np.array([[1] * 40, *np.random.default_rng(2).integers(0, 2, (1, 40))]).T
    for start in np.linspace(3, 4, 12):
        world = World(gravity=(9.81, 0))
        put(world, TileGrid(cells), friction=0)
        body = Body(position=(-2, start), velocity=(12, 3), angle=math.pi / 2, fixed_rotation=True)
        world.spawn(body, Shape(SLIDERS[slider], friction=0))
        run(world, 60)
        assert body.velocity == approx((0, 3), abs=0.01) and body.position.x == approx(-0.5, abs=0.02)


@pytest.mark.parametrize(
    "valley", [Chain([(-5, 1), (0, 0), (5, 1)]), Polygon([(-5, 1), (0, 0), (5, 1), (5, -1), (-5, -1)])]
)
@pytest.mark.parametrize("tip", [Triangle((0, 0), (0.2, 1), (-0.2, 1)), Box(1, 1, (0, math.sqrt(0.5)), math.pi / 4)])
def test_a_tip_does_not_fall_through_a_join(valley, tip):
    world = World()
    put(world, valley)
    body = world.spawn(Body(position=(0, 0.5), fixed_rotation=True), Shape(tip))
    run(world, 180)
    assert body.position == approx((0, 0), abs=0.03)


def test_real_corners_still_stop_a_body():
    world = World()
    put(world, TileGrid([[1] * 10, [0] * 6 + [1] * 4]), friction=0)
    box = world.spawn(Body(position=(1, 1.5), velocity=(4, 0)), Shape(Box(1, 1), friction=0))
    began, _ = run(world, 120)
    assert box.position == approx((5.5, 1.5), abs=0.02) and len(began) == 1
    box.velocity = (0.5, 0)
    run(world, 2)
    assert sorted(tuple(round(x) for x in contact.normal) for contact in box.contacts) == [(0, -1), (1, 0)]


def test_a_concave_body_tumbles_onto_tiles_and_rests():
    world = World()
    put(world, FLOORS["ragged tiles"])
    cup = Polygon([(0, 0), (2, 0), (2, 1), (1.7, 1), (1.7, 0.3), (0.3, 0.3), (0.3, 1), (0, 1)])
    bodies = [world.spawn(Body(position=(3 + 3.3 * i, 3), angle=i), Shape(cup)) for i in range(7)]
    run(world, 400)
    for body in bodies:
        assert body.bounds.bottom == approx(0, abs=0.01) and body.velocity.length < 0.01


def test_a_grid_is_solid_inside():
    world = World()
    put(world, TileGrid(np.ones((6, 6))))
    ball = put(world, Circle(0.3), (3, 5.2), motion="dynamic")
    run(world, 120)
    assert ball.position == approx((3, 6.3), abs=0.02)


@pytest.mark.parametrize(("start", "speed"), [(-1.3, 0), (1, 20), (1.2, 30), (1.37, 30)])
def test_what_gets_into_a_grid_of_many_pieces_comes_out_at_the_nearest_surface(start, speed):
    world = World()
    put(world, TileGrid([[1] * 39 + [row % 2] for row in range(16)], (1, 0.25), (0, -4)))
    ball = world.spawn(Body(position=(3.1, start), velocity=(0, -speed)), Shape(Circle(0.05)))
    run(world, 90)
    assert ball.position == approx((3.1, 0.05), abs=0.02)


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


@pytest.mark.parametrize("angle", [0, 0.3, math.pi])
@pytest.mark.parametrize("belt", [Box(40, 1), TileGrid([[1] * 40], origin=(-20, -0.5))])
def test_a_belt_carries_a_box_along_itself(belt, angle):
    world = World()
    world.spawn(Body("static", angle=angle), Shape(belt, surface_velocity=(2, 0), friction=1))
    box = world.spawn(Body(position=Vec2(0, 1).rotated(angle % math.pi), angle=angle), Shape(Box(1, 1), friction=1))
    run(world, 90)
    assert box.velocity == approx(Vec2(2, 0).rotated(angle), abs=0.01)


@pytest.mark.parametrize("sleep", [False, True])
def test_one_pair_of_bodies_can_be_turned_off_and_on(sleep):
    world = World(sleep=sleep)
    put(world, Box(20, 1), (0, -3.5))
    shelf = put(world, Box(10, 1), (0, -0.5))
    chosen, other = (put(world, Box(1, 1), (x, 0.5), motion="dynamic") for x in (-2, 2))
    run(world, 60)
    world.set_body_collision(chosen, shelf, False)
    assert [(contact.a, contact.b) for contact in world.step().ended] == [(shelf, chosen)]
    run(world, 120)
    assert (chosen.position.y, other.position.y) == approx((-2.5, 0.5), abs=0.02)
    assert world.raycast((-2, 5), (-2, -5), {"ignore": chosen}).body is shelf
    chosen.position = (-2, 0.3)
    run(world, 2)
    world.set_body_collision(shelf, chosen, True)
    assert [contact.a for contact in world.step().began] == [shelf]
    run(world, 90)
    assert chosen.position.y == approx(0.5, abs=0.02)


def test_a_pair_that_is_off_does_not_pass_to_a_slots_next_owner():
    world = World(gravity=(0, 0))
    zone, first = put(world, Circle(2), sensor=True), put(world, Circle(1), motion="dynamic")
    world.set_body_collision(zone, first, False)
    assert run(world, 2) == ([], [])
    world.destroy(first)
    heir = put(world, Circle(1), motion="dynamic")
    assert [contact.b for contact in world.step().began] == [heir]
