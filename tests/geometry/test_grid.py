import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
import shapely

from ecs_physics.core.errors import GeometryError
from ecs_physics.core.geometry import Polygon, TileGrid


@pytest.mark.parametrize("seed", range(40))
def test_random_grids_agree_with_shapely(seed, check_tiling):
    rng = np.random.default_rng(seed)
    cells = rng.random(rng.integers(1, 10, 2)) < rng.uniform(0.3, 0.9)
    cells[0, 0] = True
    grid = TileGrid(cells, size=(0.1, 0.7), origin=(-0.3, 5.1))
    xs, ys = -0.3 + np.arange(-1, 11) * 0.1, 5.1 + np.arange(-1, 11) * 0.7
    truth = shapely.union_all([shapely.box(xs[c + 1], ys[r + 1], xs[c + 2], ys[r + 2]) for r, c in np.argwhere(cells)])
    check_tiling(grid, truth)
    near = [np.concatenate([v, np.nextafter(v, -99), np.nextafter(v, 99)]).tolist() for v in (xs, ys)]
    probes = list(itertools.product(*near))
    assert [grid._contains(*probe) for probe in probes] == shapely.contains_xy(truth, probes).tolist()


def test_runs_are_maximal_and_holes_run_clockwise():
    outer, hole = sorted(TileGrid([[1, 1, 1], [1, 0, 1], [1, 1, 1]]).outlines(), key=min)
    assert len(outer) == len(hole) == 5
    assert shapely.LinearRing(outer).is_ccw and not shapely.LinearRing(hole).is_ccw


def test_cells_that_touch_diagonally_keep_their_own_runs():
    grid = TileGrid([[1, 0], [0, 1]])
    assert [len(loop) for loop in grid.outlines()] == [5, 5]
    assert sorted(grid._pieces()[0].neighbours) == [(1, 1, 2, 1), (1, 2, 1, 1)]
    assert not grid._contains(1.0, 1.0)


def test_rectangles_are_wide_and_stacked():
    grid = TileGrid([[1, 1, 1], [1, 1, 1], [0, 1, 0], [0, 1, 0]])
    assert [piece.points[::2] for piece in grid._pieces()] == [((0, 0), (3, 2)), ((1, 2), (2, 4))]
    assert grid._mass_data().gyration == pytest.approx(Polygon(grid.outlines()[0])._mass_data().gyration)


def test_an_empty_grid_has_nothing():
    grid = TileGrid([[0, 0]])
    assert (grid._pieces(), grid.outlines(), grid.area, grid._contains(0.5, 0.5)) == ((), [], 0, False)


def test_cells_are_copied_and_read_only():
    source = np.ones((2, 2), dtype=bool)
    grid = TileGrid(source)
    source[0, 0] = False
    assert grid.cells.all() and grid.cells.dtype == bool
    with pytest.raises(ValueError):
        grid.cells.flags.writeable = True


def test_any_numbers_in_any_ordered_rows():
    expected = TileGrid([[True, False], [False, True]])
    assert TileGrid([[-2, 0.0], [0, 1e-300]]) == TileGrid([[10**400, 0], [False, Fraction(1, 3)]]) == expected
    assert TileGrid((r == c for c in range(2)) for r in range(2)) == TileGrid(np.eye(2, order="F")) == expected
    assert TileGrid([[1, 0, 0, 1]]) != expected


@pytest.mark.parametrize(
    "cells",
    [
        *(None, 5, "##", [], [[]], [1, 0], ["#."], [b"ab"], [["1"]], [[1, "0"]], [[1, None]], [[1j]], [{0, 1}]),
        *([[1, 1], [1]], [[1, [1]]], [[[1]]], [[math.nan]], [[math.inf]], np.ones(3), np.array([["a"]])),
    ],
)
def test_bad_cells(cells):
    with pytest.raises(GeometryError, match="cells"):
        TileGrid(cells)


@pytest.mark.parametrize(
    "cells", [np.broadcast_to(1, (10**6, 10**6)), [[1] * 5000] * 5000, itertools.repeat([1] * 1000), [range(10**12)]]
)
def test_too_many_cells(cells):
    with pytest.raises(GeometryError, match="16,000,000"):
        TileGrid(cells)


@pytest.mark.parametrize("tile", [[[1, 0], [0, 1]], [[1, 0, 0], [1, 1, 0]]])
def test_too_many_pieces(tile):
    with pytest.raises(GeometryError, match="200,000"):
        TileGrid(np.tile(np.array(tile, dtype=bool), (500, 500)))
