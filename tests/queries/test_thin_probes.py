"""Casts and overlaps of geometries that are thin enough to fit into a seam."""

import math
from itertools import permutations, product

import numpy as np
import pytest
from helpers import put
from pytest import approx

from ecs_physics import Body, Box, Capsule, Chain, Circle, Polygon, Segment, Shape, TileGrid, Vec2, World

NEEDLE = Segment((-0.25, 0), (0.25, 0))


@pytest.fixture
def world():
    return World()


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("unit", "angle"), [(1, 0), (1, math.pi / 2), (100, 0.7)])
def test_a_needle_on_a_grid_line_stops_where_both_sides_are_solid(seed, unit, angle):
    cells, world = np.random.default_rng(seed).random((7, 7)) < 0.5, World(length_unit=unit)
    world.spawn(Body("static", angle=angle), Shape(TileGrid(cells, size=(unit, unit))))
    needle = Segment((-0.25 * unit, 0), (0.25 * unit, 0))
    for grid, turn, place in ((cells, 0, Vec2), (cells.T, math.pi / 2, lambda along, line: Vec2(line, along))):
        for line in range(1, 7):
            blocked = np.flatnonzero(grid[line - 1] & grid[line])
            start, end = ((place(along, line) * unit).rotated(angle) for along in (-2, 9))
            hit = world.shape_cast(needle, start, end, angle=angle + turn)
            assert (hit and hit.distance / unit) == (approx(blocked[0] + 1.75) if len(blocked) else None)
            assert not hit or hit.normal == approx((start - end).normalized())


def test_a_needle_stops_at_the_corner_where_a_polygons_seam_begins(world):
    put(world, Polygon([(0, 0), (3, -1), (1, 0), (3, 1)]))
    assert world.shape_cast(NEEDLE, (-2, 0), (5, 0)).distance == approx(1.75)


def test_a_chains_leading_link_does_not_sink_into_a_seam(world):
    put(world, TileGrid([[1, 1, 1, 1], [1, 1, 0, 0], [1, 0, 0, 0]]))
    hook = Chain([(0, 0.5), (0, 0), (0.5, 0)])
    for line in (1, 2):
        assert world.shape_cast(hook, (-2, line), (5, line)).distance == approx(1.5)


@pytest.mark.parametrize("probe", [NEEDLE, Circle(0.002), Box(0.5, 0.004), Capsule((-0.2, 0), (0.2, 0), 0.002)])
@pytest.mark.parametrize("off", [0, 0.003])
def test_a_thin_probe_that_starts_on_a_seam_is_inside(world, probe, off):
    put(world, TileGrid([[1, 1, 1, 1], [1, 1, 1, 0], [1, 1, 0, 0], [1, 0, 0, 0]]))
    for start in [(0.5, 1 + off), (0.5, 2 + off), (1 + off, 0.5), (2 + off, 0.5)]:
        for move in [(0, 0), (0.1, 0), (0, 0.1), (-0.1, 0), (0, -0.1)]:
            hit = world.shape_cast(probe, start, Vec2(*start) + move)
            assert (hit.distance, hit.point, hit.normal) == (0, start, (0, 0))


@pytest.mark.parametrize("sunk", [0, 0.005])
def test_a_needle_that_rests_on_a_floor_slides_over_its_joins_to_the_wall(world, sunk):
    put(world, Box(2, 1), (-1, 0.5))
    put(world, TileGrid([[1, 1, 1, 1], [0, 0, 1, 1]]))
    hit = world.shape_cast(NEEDLE, (-1, 1 - sunk), (5, 1 - sunk))
    assert (hit.distance, *hit.normal) == approx((2.75, -1, 0))


@pytest.mark.parametrize("seed", range(3))
def test_a_line_on_a_grid_line_overlaps_only_where_both_sides_are_solid(world, seed):
    cells = np.random.default_rng(seed).random((5, 5)) < 0.6
    grid = put(world, TileGrid(cells))
    for line, (start, end) in product(range(1, 5), permutations(range(6), 2)):
        stretch = slice(min(start, end), max(start, end))
        inside = (cells[line - 1, stretch] & cells[line, stretch]).any()
        assert world.overlap(Segment((start, line), (end, line))) == ([grid] if inside else [])


def test_a_line_between_cells_that_meet_at_a_corner_is_not_inside(world):
    put(world, TileGrid([[1, 0], [0, 1]]))
    diagonal = Segment((-0.3, 0.3), (0.3, -0.3))
    assert world.overlap(diagonal, (1, 1)) == [] and world.shape_cast(diagonal, (1, 1), (-1, 3)) is None
