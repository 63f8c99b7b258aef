"""Geometries go into shapely, and its pieces come back."""

import numpy as np
import pytest
import shapely
from pytest import approx
from shapely.geometry import shape

from ecs_physics import Box, Capsule, Chain, Circle, Polygon, Segment, TileGrid, Triangle, levels

RINGS = np.maximum(*np.abs(np.indices((9, 9)) - 4)) % 2 == 0


@pytest.mark.parametrize(
    "geometry",
    [
        Box(2, 1, center=(3, 0), angle=0.4),
        Triangle((0, 0), (0, 1), (1, 0)),
        Circle(2),
        Capsule((0, 0), (1, 1), 0.5),
        Polygon([(0, 0), (0, 4), (4, 4), (4, 0)], holes=[[(1, 1), (2, 1), (2, 2)]]),
        TileGrid(RINGS),
        TileGrid([[1, 2], [0, 1]], tiles={2: [Triangle((0, 0), (1, 0), (0, 1))]}),
        *(TileGrid(np.random.default_rng(seed).random((12, 12)) < 0.6) for seed in range(4)),
    ],
)
def test_the_two_halves_of_a_cut_add_up(geometry):
    whole = shape(geometry)
    assert whole.is_valid and whole.area == approx(geometry.area, rel=0.003)
    knife = shapely.box(-99, -99, whole.centroid.x, 99)
    pieces = [piece for half in (whole & knife, whole - knife) for piece in levels.polygons(half)]
    assert len(pieces) >= 2 and sum(piece.area for piece in pieces) == approx(whole.area)


def test_lines_stay_lines():
    assert shape(Segment((0, 0), (3, 4))).equals(shapely.LineString([(0, 0), (3, 4)]))
    loop = shape(Chain([(0, 0), (3, 0), (3, 4)], loop=True))
    assert (loop.length, loop.area) == (12, 0) and shape(TileGrid([[0]])).is_empty
