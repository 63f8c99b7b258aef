"""The rules of rays, case by case."""

import math

import numpy as np
import pytest
from helpers import put
from pytest import approx
from ray_oracle import cast, fan

from ecs_physics import (
    Body,
    Box,
    Capsule,
    Chain,
    Circle,
    InvalidValueError,
    LayerMembership,
    Polygon,
    Segment,
    Shape,
    TileGrid,
    Triangle,
    UserData,
)

FACING_LEFT = [
    Circle(1),
    Box(2, 2),
    Capsule((0, -1), (0, 1), 1),
    Capsule((0, 0), (3, 0), 1),
    Triangle((-1, -1), (2, 0), (-1, 1)),
    Polygon([(-1, -1), (2, -1), (1, 0), (2, 1), (-1, 1)]),
    TileGrid([[1, 1, 1], [1, 1, 0]], origin=(-1, -1)),
]
LINES = [Segment((-1, -1), (-1, 1)), Chain([(0, 2), (-1, 1), (-1, 0), (-1, -1)])]
"""Each of these has a surface at (-1, 0) that faces left."""


def each_of(geometries):
    return pytest.mark.parametrize("geometry", geometries, ids=lambda geometry: type(geometry).__name__)


def test_a_hit_says_who_what_and_where(space):
    walls = space.create_layer("walls")
    shape = Shape(Circle(1, (0, 9)), Shape(Circle(1, (0, -9)), Box(2, 2)))
    wall = space.spawn(Body("static", position=(5, 0)), shape, LayerMembership(walls), UserData("wall"))
    (hit,) = cast(space, (0, -3), (8, 3))
    assert (hit.body, hit.entity, hit.layer, hit.user_data, hit.part) == (wall, wall.entity, walls, "wall", 1)
    assert (*hit.point, *hit.normal, hit.distance, hit.fraction) == approx((4, 0, -1, 0, 5, 0.5))


@each_of(FACING_LEFT)
def test_a_ray_from_inside_hits_at_its_start(space, geometry):
    body = put(space, geometry, (2, 0))
    for hit in cast(space, (2.25, 0), [(9, 0), (2.3, 0), (2.25, 0), (-9, 4)]) + fan(space, (2.25, 0), range(16), 5):
        assert (hit.body, hit.distance, hit.fraction, hit.point, hit.normal) == (body, 0, 0, (2.25, 0), (0, 0))


@each_of(FACING_LEFT + LINES)
@pytest.mark.parametrize("length", [1e-9, 1e-6, 1.5, 1e6])
def test_a_ray_that_ends_on_a_surface_hits_it(space, geometry, length):
    put(space, geometry)
    hit, short = cast(space, (-1 - length, 0), [(-1, 0), (-1 - length / 100, 0)])
    assert (*hit.point, *hit.normal, hit.fraction) == approx((-1, 0, -1, 0, 1), abs=1e-6) and short is None


@each_of(FACING_LEFT)
def test_a_ray_from_a_surface_hits_it_only_when_heading_in(space, geometry):
    put(space, geometry)
    angles = np.arange(-16, 16) * math.pi / 16
    for angle, hit in zip(angles, fan(space, (-1, 0), angles, 0.5), strict=True):
        assert (hit is not None) == (abs(angle) < 1.5)
        assert hit is None or (hit.distance, hit.point, hit.normal) == (0, (-1, 0), (-1, 0))
    assert cast(space, (-1, 0), (-1, 0)) == [None]


@each_of(FACING_LEFT + LINES)
@pytest.mark.parametrize("place", [(0, 0), (1234.5, -987.6)])
def test_a_ray_reflected_at_a_hit_does_not_hit_that_spot_again(space, geometry, place):
    body = put(space, geometry, place)
    body.angle = 0.7
    starts = [body.to_world((-40, y)) for y in np.linspace(-9, 9, 40)]
    hits = cast(space, starts, body.to_world((-0.5, 0.1)))
    assert cast(space, [hit.point for hit in hits], [hit.point + hit.normal for hit in hits]) == [None] * 40


@each_of(FACING_LEFT + LINES)
@pytest.mark.parametrize("far", [1e4, 1e7, 1e9])
def test_a_ray_from_far_away_is_still_accurate(space, geometry, far):
    put(space, geometry)
    hit, beside = cast(space, [(-far, 0), (-far, 2.01)], [(far, 0), (far, 2.01)])
    assert (*hit.point, *hit.normal) == approx((-1, 0, -1, 0), abs=1e-6) and beside is None


@pytest.mark.parametrize(("size", "place"), [(1e-4, 0), (1e-3, 1e3), (1, 9e8), (1e8, 0)])
def test_tiny_huge_and_distant_shapes_are_hit(space, size, place):
    put(space, Circle(size), (place, place))
    hits = fan(space, (place - 2 * size, place), np.linspace(-0.9, 0.9, 19), 4 * size)
    assert [hit is not None for hit in hits] == [False] * 4 + [True] * 11 + [False] * 4
    assert hits[9].distance == approx(size, rel=1e-3)


@each_of(LINES)
def test_a_line_is_hit_from_both_sides(space, geometry):
    put(space, geometry)
    assert [hit.normal for hit in cast(space, [(-2, 0), (0, 0)], [(0, 0), (-2, 0)])] == [(-1, 0), (1, 0)]


@pytest.mark.parametrize("motion", ["static", "dynamic"])
def test_of_equally_near_hits_the_oldest_wins(space, motion):
    doomed = [space.spawn(Body()) for _ in range(5)]
    oldest = put(space, Box(2, 2), (5, 0), motion=motion)
    for body in doomed:
        space.destroy(body)
    for index in range(70):
        put(
            space,
            [Box(2, 2), Circle(1), Box(2, 6), LINES[0]][index % 4],
            (5, 0),
            motion=["static", "kinematic"][index % 2],
        )
    oldest.shape = Shape(Circle(1), Box(2, 2))
    for origin in ((0, 0), (5, 0), (4, 0)):
        assert {(hit.body, hit.part) for hit in fan(space, origin, np.zeros(16), 9)} == {(oldest, 0)}
    assert [hit.body for hit in space.raycast_all((0, 0), (9, 0))] == space.bodies


def test_a_ray_down_the_gap_between_two_touching_boxes_is_stopped(space):
    left, _ = put(space, Box(1, 1), (-0.5, 0)), put(space, Box(1, 1), (0.5, 0))
    (hit,) = cast(space, (0, 3), (0, -3))
    assert (hit.body, hit.point, hit.normal) == (left, (0, 0.5), (0, 1))


def test_raycast_all_gives_one_hit_a_body_nearest_first(space):
    far = put(space, Circle(0.5), (6, 0))
    comb = put(space, TileGrid([[1, 0, 1, 0, 0, 0, 1]]), (1, -0.5))
    around = put(space, Circle(0.5), sensor=True)
    hits = space.raycast_all((0, 0), (20, 0))
    assert [(hit.body, hit.distance) for hit in hits] == [(around, 0), (comb, 1), (far, 5.5)]


def test_a_miss_in_a_batch_holds_the_rays_end(space):
    hits = space.raycast_many([(0, 0), (3, 4)], (3, 4))
    assert (hits.hit.tolist(), hits.entity.tolist(), hits.layer.tolist()) == ([False] * 2, [0, 0], [0, 0])
    assert (hits.point.tolist(), hits.normal.tolist()) == ([[3, 4]] * 2, [[0, 0]] * 2)
    assert (hits.distance.tolist(), hits.fraction.tolist()) == ([5, 0], [1, 1])


def test_batches_take_any_layout_and_may_be_empty(space):
    put(space, Box(2, 200), (5, 0))
    ends = np.array([[9, y] for y in range(70)])
    expected = space.raycast_many((0, 0), ends.astype(float)).distance
    for layout in (ends, ends.tolist(), np.asfortranarray(ends, "f4"), ends.astype(">f8"), ends.repeat(2, 0)[::2]):
        assert (space.raycast_many([0, 0], layout).distance == expected).all()
    for hits in (space.raycast_many((0, 0), []), space.raycast_many(ends[:0], ends[:0]), space.scan((0, 0), [], 5)):
        assert len(hits) == 0 and hits.point.shape == (0, 2)
    with pytest.raises(InvalidValueError, match="3 and 70"):
        space.raycast_many(ends[:3], ends)


def test_a_fan_of_no_length_finds_only_what_it_is_in(space):
    body = put(space, Circle(1))
    assert {hit.body for hit in fan(space, (0, 0), range(20), 0)} == {body}
    assert fan(space, (2, 0), range(20), 0) == [None] * 20


def test_a_slanting_ray_meets_a_capsules_round_end(space):
    put(space, Capsule((-1, 0), (1, 0), 0.5), (0, 10))
    (hit,) = cast(space, (-3, 10), (0, 9.6))
    assert hit.point.x < -1 and hit.point - hit.normal * 0.5 == approx((-1, 10), abs=1e-5)


@each_of(LINES)
def test_a_ray_along_a_line_hits_its_tip(space, geometry):
    put(space, geometry)
    assert [hit.point for hit in cast(space, (-1, -5), [(-1, -1), (-1, 9)])] == [(-1, -1)] * 2
