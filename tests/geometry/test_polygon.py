import math
import random

import numpy as np
import pytest
import shapely

from ecs_physics.core.errors import GeometryError
from ecs_physics.core.geometry import Box, Polygon, TileGrid
from ecs_physics.core.geometry.piece import MAX_CORNERS

ELL = [(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)]


def polar(radii, angles):
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])


def circle(count):
    return polar(1, np.linspace(0, math.tau, count, endpoint=False))


def star(count):
    return circle(count) * np.random.default_rng(count).uniform(0.2, 1, (count, 1))


def spiral(count):
    angles = np.linspace(0, count / 40, count // 2)
    return np.vstack([polar(angles + 4, angles), polar(angles + 1, angles)[::-1]])


def comb(count):
    teeth = count // 4 - 1
    rim = [corner for y in range(0, 2 * teeth, 2) for corner in ((9, y), (9, y + 1), (1, y + 1), (1, y + 2))]
    return np.array([*rim, (0, 2 * teeth), (0, 0)])


@pytest.mark.parametrize("make", [circle, star, spiral, comb])
@pytest.mark.parametrize("count", [12, 65, 200])
def test_pieces_tile_the_outline(make, count, check_tiling):
    for points in make(count), make(count)[:, ::-1]:
        check_tiling(Polygon(points), shapely.Polygon(points))


def test_lattice_outlines_are_accepted_exactly_when_simple(check_tiling):
    rng = random.Random(1)
    accepted = 0
    for _ in range(1500):
        points = [(rng.randrange(5), rng.randrange(5)) for _ in range(rng.randint(3, 8))]
        truth = shapely.Polygon(points)
        if not truth.is_valid:
            with pytest.raises(GeometryError):
                Polygon(points)
            continue
        accepted += 1
        polygon = Polygon(points)
        check_tiling(polygon, truth)
        probes = [(rng.randrange(9) / 2, rng.randrange(9) / 2) for _ in range(20)]
        assert [polygon._contains(*probe) for probe in probes] == shapely.contains_xy(truth, probes).tolist()
    assert accepted > 200


def test_outlines_full_of_right_angles_and_collinear_corners(check_tiling):
    rng = np.random.default_rng(2)
    for _ in range(25):
        points = np.array(max(TileGrid(rng.random((9, 9)) < 0.6).outlines(), key=len))
        for matrix in np.eye(2), [[1, 1], [-1, 1]]:
            check_tiling(Polygon(points @ matrix), shapely.Polygon(points @ matrix))


def test_the_largest_polygon():
    points = star(10_000)
    pieces = Polygon([*points, points[0]])._pieces()
    assert max(len(piece.points) for piece in pieces) <= MAX_CORNERS
    assert sum(shapely.Polygon(piece.points).area for piece in pieces) == pytest.approx(shapely.Polygon(points).area)
    with pytest.raises(GeometryError, match="10,000"):
        Polygon(circle(10_001))


def test_pieces_are_few():
    assert len(Polygon(ELL)._pieces()) == 2
    assert len(Polygon(circle(MAX_CORNERS))._pieces()) == 1
    assert len(Polygon(circle(200))._pieces()) <= 8


def test_repeated_and_collinear_points_are_dropped():
    polygon = Polygon([(1, 0), (2, 0), (2, 0), (2, 1), (0, 1), (0, 0.5), (0, 0), (1, 0)])
    assert polygon.outlines() == [[(2, 0), (2, 1), (0, 1), (0, 0), (2, 0)]]
    assert len(polygon.points) == 8


def test_a_closing_point_off_by_rounding_leaves_no_tiny_edge():
    assert len(Polygon(polar(1, np.linspace(0, math.tau, 7)))._pieces()[0].points) == 6


def test_points_collinear_but_for_rounding_leave_no_slivers():
    dense = shapely.get_coordinates(shapely.Polygon(ELL).segmentize(0.25))
    for angle in np.linspace(0.1, 3, 20):
        turned = dense @ [[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]]
        assert min(shapely.Polygon(piece.points).area for piece in Polygon(turned)._pieces()) > 0.01


def test_mass_data_keeps_its_digits_far_from_the_origin():
    mass = Polygon(np.add(ELL, 1e8))._mass_data()
    assert mass.amount == 3 and mass.gyration == pytest.approx(11 / 18)
    box = Box(3, 1, (5, 2), 0.4)
    assert Polygon(box.outlines()[0])._mass_data().gyration == pytest.approx(box._mass_data().gyration)


def test_a_crossing_is_named():
    with pytest.raises(GeometryError, match=r"cross.*\(0.0, 0.0\) to \(2.0, 2.0\)"):
        Polygon([(0, 0), (2, 2), (2, 0), (0, 2)])


def test_a_needle_as_thin_as_rounding_is_refused():
    def needle(width):
        return [(0, 0), (1, 0), (1, 0.5), (9, 0.5), (2, 0.5 + width), (1, 1), (0, 1)]

    assert Polygon(needle(1e-9)).area
    with pytest.raises(GeometryError, match="thin"):
        Polygon(needle(2e-16))
