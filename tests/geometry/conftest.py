"""Shapely's opinion of a geometry that is cut into pieces."""

from itertools import pairwise

import pytest
import shapely

from ecs_physics.core.geometry.piece import MAX_CORNERS


def _check_tiling(geometry, truth):
    pieces = geometry._pieces()
    solids = [shapely.Polygon(piece.points) for piece in pieces]
    assert sum(solid.area for solid in solids) == pytest.approx(truth.area)
    assert shapely.union_all(solids).symmetric_difference(truth).area <= 1e-9 * truth.area
    assert geometry.area == pytest.approx(truth.area)
    assert geometry._mass_data().centroid == pytest.approx(truth.centroid.coords[0])

    loops = geometry.outlines()
    assert all(loop[0] == loop[-1] and shapely.LinearRing(loop).is_simple for loop in loops)
    signed = [shapely.Polygon(loop).area * (1 if shapely.LinearRing(loop).is_ccw else -1) for loop in loops]
    assert sum(signed) == pytest.approx(truth.area)
    runs = [(*a, *b) for loop in loops for a, b in pairwise(loop)]
    lines = shapely.linestrings([(run[:2], run[2:]) for run in runs])

    for piece, solid in zip(pieces, solids, strict=True):
        assert all(type(value) is float for corner in piece.points for value in corner)
        assert solid.exterior.is_ccw and len(solid.convex_hull.exterior.coords) - 1 == len(piece.points) <= MAX_CORNERS
        if len(pieces) == 1:
            assert piece.edges is None and piece.neighbours == ()
            continue
        shared = list(zip(runs, shapely.intersection(lines, solid), strict=True))
        assert sorted(piece.edges) == sorted(run for run, part in shared if part.length)
        assert sorted(piece.neighbours) == sorted(run for run, part in shared if not part.length and not part.is_empty)


@pytest.fixture
def check_tiling():
    """Assert that a geometry's pieces, runs, outlines and area all describe a shapely solid."""
    return _check_tiling
