"""The rules of `shape_cast`, `overlap` and `nearest` at their edges."""

import math

import pytest
from helpers import LOOSE, put
from pytest import approx

from ecs_physics import (
    Body,
    Box,
    Capsule,
    Chain,
    Circle,
    FilterError,
    GeometryError,
    InvalidValueError,
    Polygon,
    Segment,
    Shape,
    StaleHandleError,
    TileGrid,
    Triangle,
    Vec2,
    World,
)

BALL, SQUARE = Circle(0.5), Box(1, 1)


@pytest.fixture
def world():
    return World()


def test_a_diamond_meets_a_wall_with_its_tip(world):
    wall = put(world, Box(2, 10), (6, 0))
    hit = world.shape_cast(SQUARE, (0, 0), (10, 0), angle=math.pi / 4)
    assert hit.body is wall and hit.distance == approx(5 - math.sqrt(0.5)) == 10 * hit.fraction
    assert hit.point == approx((5, 0)) and hit.normal == approx((-1, 0))


@pytest.mark.parametrize("tip, overlaps", [(5.1, True), (5, False), (4.9, False)])
def test_to_touch_is_not_to_overlap(world, tip, overlaps):
    wall = put(world, Box(2, 10), (6, 0))
    assert world.overlap(Triangle((0, 0), (tip, 0), (0, 1))) == [wall] * overlaps


def test_nearest_reaches_as_far_as_it_is_told(world):
    put(world, Box(2, 10), (6, 0))
    hit = world.nearest((2, 1), 4)
    assert (*hit.point, *hit.normal, hit.distance, hit.fraction) == approx((5, 1, -1, 0, 3, 0.75))
    assert world.nearest((2, 1), 2) is None and world.nearest((2, 1), 3).distance == 3
    assert world.nearest((-1e6, 0), math.inf).point == approx((5, 0))


def test_a_cast_that_ends_on_a_surface_hits_it(world):
    put(world, Box(2, 10), (6, 0))
    assert world.shape_cast(SQUARE, (0, 0), (4.5, 0)).fraction == 1
    assert world.shape_cast(SQUARE, (0, 0), (4.499, 0)) is None


def test_a_sweep_is_neither_sampled_nor_a_bounding_circle(world):
    for y in (-1, 1):
        put(world, Box(1, 1.8), (50, y))
    speck = put(world, Circle(1e-4), (9000, 0.04))
    assert world.shape_cast(Box(6, 0.1), (0, 0), (1e6, 0)).body is speck


def test_a_concave_probe_keeps_its_form(world):
    fork = Polygon([(0, -1), (3, -1), (3, -0.6), (1, -0.6), (1, 0.6), (3, 0.6), (3, 1), (0, 1)])
    put(world, BALL, (10, 0))
    assert world.shape_cast(fork, (0, 0), (20, 0)).distance == approx(8.5)
    assert world.overlap(fork, (8, 0)) == []


@pytest.mark.parametrize("probe", LOOSE, ids=lambda each: type(each).__name__)
@pytest.mark.parametrize("solid", [Box(8, 8), TileGrid([[1, 1, 1], [1, 1, 0]], (4, 4), (-4, -4))], ids=["box", "tiles"])
@pytest.mark.parametrize("end", [(0, 0), (20, 3)])
def test_a_start_inside_is_a_hit_at_once(world, probe, solid, end):
    body = put(world, solid)
    for hit in (world.shape_cast(probe, (0, 0), end), world.nearest((0, 0), 1)):
        assert (hit.body, hit.point, hit.normal, hit.distance, hit.fraction) == (body, (0, 0), (0, 0), 0, 0)
    assert world.overlap(probe) == [body]


def test_a_line_along_a_seam_is_inside(world):
    tiles = put(world, TileGrid([[1, 1, 1], [1, 1, 0]], (4, 4), (-4, -4)))
    assert world.overlap(Segment((-1, 0), (1, 0))) == [tiles]
    assert world.overlap(Segment((5, 0), (7, 0))) == []


FLOORS = {
    "box": [Box(40, 1, (0, -0.5))],
    "segment": [Segment((-20, 0), (20, 0))],
    "chain": [Chain([(x, 0) for x in range(-20, 21)])],
    "grid": [TileGrid([[1, 0] * 20, [1] * 40], origin=(-20, -2))],
    "comb": [Polygon([(20, 0), (-20, 0), *[(x, -1 - x % 2) for x in range(-20, 21)]])],
    "bodies": [Box(1, 1, (x + 0.5, -0.5)) for x in range(-20, 20)],
}


@pytest.mark.parametrize("floor", FLOORS)
@pytest.mark.parametrize("geometry", [SQUARE, BALL, Capsule((-0.3, 0), (0.3, 0), 0.5)], ids=["box", "ball", "pill"])
def test_a_settled_body_can_be_cast_along_and_off_its_floor_but_not_into_it(world, floor, geometry):
    floors = [put(world, each) for each in FLOORS[floor]]
    wall, crate = put(world, Box(1, 4), (10.5, 2)), put(world, geometry, (0.3, 0.7), motion="dynamic")
    world.step(count=90)

    def cast(x, y):
        return world.shape_cast(
            geometry, crate.position, crate.position + Vec2(x, y), {"ignore": crate}, angle=crate.angle
        )

    assert cast(-15, 0) is None and cast(0, 3) is None and cast(-5, 0.01) is None and cast(0, 0) is None
    assert cast(15, 0).body is wall and cast(15, 0).distance == approx(10 - crate.bounds[2], abs=1e-3)
    for down in (cast(0, -1), cast(5, -0.1)):
        assert down.body in floors and down.distance == 0 and down.normal.y > 0.98


@pytest.mark.parametrize("unit", [1, 100])
@pytest.mark.parametrize("sunk, resting", [(0, True), (0.009, True), (0.011, False)])
def test_resting_contact_is_up_to_a_centimetre_deep(unit, sunk, resting):
    world = World(length_unit=unit)
    put(world, Box(20 * unit, unit), (0, -unit / 2))
    start = (0, (0.5 - sunk) * unit)
    assert (world.shape_cast(Box(unit, unit), start, (5 * unit, start[1])) is None) == resting


def test_a_box_falls_down_a_shaft_of_its_own_width(world):
    put(world, TileGrid([[1, 1, 1]] + [[1, 0, 1]] * 5))
    hit = world.shape_cast(SQUARE, (1.5, 9), (1.5, 0))
    assert hit.distance == approx(7.5) and hit.normal == approx((0, 1))


@pytest.mark.parametrize("order", [1, -1])
def test_of_equally_near_bodies_the_oldest_wins(world, order):
    world.destroy(put(world, BALL))
    first, _ = (put(world, SQUARE, (5, y)) for y in (-0.6, 0.6)[::order])
    for hit in (
        world.shape_cast(SQUARE, (0, 0), (9, 0)),
        world.shape_cast(BALL, (0, 0), (9, 0)),
        world.shape_cast(SQUARE, (5, 0), (9, 0)),
        world.nearest((0, 0), 9),
    ):
        assert hit.body is first


def test_overlap_lists_each_body_once_in_creation_order(world):
    doomed = put(world, BALL)
    bodies = [put(world, geometry, (-index / 9, 0)) for index, geometry in enumerate(LOOSE)]
    world.destroy(doomed)
    bodies.append(world.spawn(Body(), Shape(BALL, SQUARE)))
    assert world.overlap(Box(9, 9)) == bodies


def test_a_hit_names_the_part_and_its_layer(world):
    sight = world.create_layer("sight")
    body = world.spawn(Body("static", position=(5, 0)), Shape(SQUARE, Shape(Circle(2), sensor=True, layer=sight)))
    for filter_, part, layer in [(None, 1, sight), (body.layer, 0, body.layer)]:
        for hit in (world.shape_cast(BALL, (0, 0), (9, 0), filter_), world.nearest((0, 0), 9, filter_)):
            assert (hit.part, hit.layer, hit.entity) == (part, layer, body.entity)


QUERIES = {
    "shape_cast": lambda world, filter_: world.shape_cast(BALL, (0, 0), (9, 0), filter_).body,
    "overlap": lambda world, filter_: world.overlap(Box(20, 1), (0, 0), filter_)[0],
    "nearest": lambda world, filter_: world.nearest((0, 0), 9, filter_).body,
}


@pytest.mark.parametrize("query", QUERIES.values(), ids=QUERIES)
def test_filters_select_and_the_matrix_does_not(world, query):
    a, b, c = layers = [world.create_layer(name) for name in "abc"]
    near, middle, far = (put(world, SQUARE, (2 * layer.number, 0), layer, one_way=(1, 0)) for layer in layers)
    for layer in layers:
        world.set_layer_collision(a, layer, False)
    for filter_, expected in [
        (None, near),
        ([], near),
        (0, near),
        (b, middle),
        ({c, b}, middle),
        (c.mask, far),
        ({"ignore": near}, middle),
        ({"layers": [b, c], "ignore": middle}, far),
        ({"layers": c, "mask": 0}, near),
    ]:
        assert query(world, filter_) is expected
    with pytest.raises(FilterError):
        query(world, -1)
    world.destroy(near)
    with pytest.raises(StaleHandleError):
        query(world, {"ignore": near})


@pytest.mark.parametrize("query", QUERIES.values(), ids=QUERIES)
def test_a_query_sees_a_teleport_and_leaves_a_sleeper_alone(query):
    world = World(gravity=(0, 0), sleep=True)
    body = put(world, SQUARE, (0, 50), motion="dynamic")
    body.position = (3, 0)
    assert query(world, None) is body
    world.step(count=60)
    before = world.state_hash()
    assert query(world, None) is body and body.sleeping and world.state_hash() == before


def test_bad_arguments_are_refused_by_name(world):
    for error, name, call in [
        (GeometryError, "geometry", lambda: world.shape_cast(Shape(BALL), (0, 0), (1, 0))),
        (GeometryError, "geometry", lambda: world.overlap(None)),
        (InvalidValueError, "end", lambda: world.shape_cast(BALL, (0, 0), (math.nan, 0))),
        (InvalidValueError, "angle", lambda: world.overlap(BALL, angle=math.inf)),
        (InvalidValueError, "position", lambda: world.overlap(BALL, (1e10, 0))),
        (InvalidValueError, "max_distance", lambda: world.nearest((0, 0), -1)),
    ]:
        with pytest.raises(error, match=name):
            call()
