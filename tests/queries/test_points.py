"""`query_point`, and that no query leaves a trace."""

import itertools
import math

import numpy as np
import pytest
import shapely
from helpers import LOOSE, put
from pytest import approx

from ecs_physics import (
    Body,
    Box,
    Capsule,
    Circle,
    GeometryError,
    Polygon,
    Segment,
    Shape,
    TileGrid,
    Triangle,
    World,
    point_in_triangle,
    points_in_triangle,
)


@pytest.mark.parametrize(
    ("corners", "inside", "outside"),
    [
        ([(0, 0), (10, 15), (36, 35)], [(15, 17)], [(20, 10), (10, 15), (4, 6), (18, 17.5)]),
        ([(-2, -15), (8, -6), (-2, 10)], [(0, 0)], [(-2, -1)]),
    ],
)
def test_a_triangles_edges_and_corners_are_outside(space, corners, inside, outside):
    put(space, Triangle(*corners))
    points, expected = inside + outside, [True] * len(inside) + [False] * len(outside)
    assert [bool(space.query_point(point)) for point in points] == expected
    assert [point_in_triangle(*corners, point) for point in points] == expected
    assert points_in_triangle(*corners[::-1], np.array(points)).tolist() == expected


def test_a_flat_triangle_holds_nothing_and_is_no_shape():
    assert not point_in_triangle((0, 0), (1, 0), (2, 0), (5, 0))
    with pytest.raises(GeometryError):
        Triangle((0, 0), (1, 1), (2, 2))


def test_a_hit_point_has_barycentric_weights(space):
    triangle = Triangle((0, 0), (4, 0), (0, 4))
    put(space, triangle)
    assert triangle.barycentric(space.raycast((1, 2), (9, 9)).point) == approx((0.25, 0.25, 0.5))


@pytest.mark.parametrize("motion", ["static", "dynamic"])
@pytest.mark.parametrize(("size", "shift"), [(1, 0), (1e-3, 0), (1e6, 0), (1, 1e6)])
def test_query_point_agrees_with_the_triangle_test_to_the_last_bit(motion, size, shift):
    rng = np.random.default_rng(5)
    for _ in range(6):
        corners, world = rng.uniform(-size, size, (3, 2)) + shift, World()
        put(world, Triangle(*corners), motion=motion)
        for index, share in itertools.product(range(3), [0, 0.5, rng.random()]):
            x, y = corners[index] + share * (corners[index - 1] - corners[index])
            for point in itertools.product(
                *([math.nextafter(v, -math.inf), v, math.nextafter(v, math.inf)] for v in (x, y))
            ):
                assert bool(world.query_point(point)) == point_in_triangle(*corners, point)


@pytest.mark.parametrize("motion", ["static", "dynamic"])
def test_seams_are_inside_and_outlines_are_not(space, motion):
    ell, cells = [(0, 2), (1, 2), (1, 1), (2, 1), (2, 0), (0, 0)], np.random.default_rng(3).random((5, 5)) < 0.7
    tiles = shapely.union_all([shapely.box(x, y, x + 1, y + 1) for y, x in np.argwhere(cells)])
    areas = {
        put(space, Polygon(ell), motion=motion): shapely.Polygon(ell),
        put(space, TileGrid(cells), motion=motion): tiles,
    }
    for point in [(1.3, 1.3), *itertools.product(np.arange(-1, 12) / 2, repeat=2)]:
        assert space.query_point(point) == [body for body, area in areas.items() if area.contains(shapely.Point(point))]


@pytest.mark.parametrize(
    ("geometry", "edge"), [(Circle(5), (3, 4)), (Box(6, 8), (3, 1)), (Capsule((-9, 0), (1, 0), 5), (4, 4))]
)
def test_the_inside_is_strict_for_every_solid(space, geometry, edge):
    body = put(space, geometry)
    assert space.query_point(edge) == [] and space.query_point((edge[0] - 1e-12, edge[1])) == [body]


def test_a_line_has_no_inside_and_a_body_is_listed_once(space):
    put(space, Segment((-1, 0), (1, 0)))
    bodies = [space.spawn(Body(), Shape(Circle(1), Box(1, 1))) for _ in range(5)]
    assert space.query_point((0, 0)) == bodies


def history(queried):
    world, rng, log = World(sleep=True), np.random.default_rng(0), []
    props, ghosts = world.create_layer("props"), world.create_layer("ghosts")
    world.set_layer_collision(ghosts, ghosts, False)
    put(world, Box(30, 1), (0, -0.5))
    put(world, Circle(2), sensor=True)
    put(world, Box(1, 1), (12, 0.5), props, "dynamic")
    bodies = [put(world, LOOSE[i % 5], (i % 3 - 1, 1 + i), [props, ghosts][i % 2], "dynamic") for i in range(10)]
    for step in range(90):
        if step % 30 == 29:
            bodies[step // 30].position = (0, 4)
        if queried:
            given, (here, there) = (
                {"layers": [props], "ignore": world.bodies[2 + step % 4]},
                rng.uniform(-3, 13, (2, 2)),
            )
            world.raycast(here, there, given), world.raycast_all(here, there), world.query_point((12, 0.5), given)
            world.overlap(Circle(9), here), world.nearest(here, 9), world.shape_cast(Box(1, 1), here, there, given)
            if step % 10 == 9:
                world.scan(here, range(20), 20, given), world.raycast_many(here, rng.uniform(-9, 9, (64, 2)))
            assert all({contact.b for contact in body.contacts} <= set(body.touching) for body in bodies)
        events = world.step()
        log.append([(c.a.id, c.b.id, c.point) for c in events.began + events.ended])
        log.append((world.state_hash(), [body.sleeping for body in world.bodies]))
    assert world.bodies[2].sleeping
    return log, world.collision_matrix.tolist()


def test_queries_change_no_bit_of_what_follows():
    assert history(queried=True) == history(queried=False)
