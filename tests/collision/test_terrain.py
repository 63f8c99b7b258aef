"""Dynamic bodies on and in a grid, a chain or a polygon of many pieces."""

import math

import numpy as np
import pytest
from helpers import put, run
from pytest import approx

from ecs_physics import Body, Box, Capsule, Chain, Circle, Polygon, Shape, TileGrid, Triangle, Vec2, World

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
