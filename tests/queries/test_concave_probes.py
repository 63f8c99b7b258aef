"""A line that lies along a seam of a query's own geometry is found as it is a little to the side of that seam."""

import pytest
from helpers import put
from pytest import approx

from ecs_physics import Box, Chain, Polygon, Segment, TileGrid, Vec2, World

TEES = [Polygon([(0, 0), (3, 0), (3, 1), (2, 1), (2, 2), (1, 2), (1, 1), (0, 1)]), TileGrid([[1, 1, 1], [0, 1, 0]])]
"""Each has a seam from (1, 1) to (2, 1)."""


@pytest.fixture(params=[(tee, angle) for tee in TEES for angle in (0, 0.7)])
def ask(request):
    tee, angle = request.param

    def ask(line, start=(0, 0), end=None, floor=False):
        world, turned = World(), lambda point: Vec2(*point).rotated(angle)
        body = put(world, Segment(*map(turned, line)) if len(line) == 2 else Chain(list(map(turned, line))))
        if floor:
            put(world, Box(40, 1, center=turned((0, -0.495)), angle=angle))
        if end is None:
            return world.overlap(tee, turned(start), angle=angle) == [body]
        hit = world.shape_cast(tee, turned(start), turned(end), angle=angle)
        return hit and (hit.body is body, approx(hit.distance, abs=1e-6), approx(hit.normal.length))

    return ask


def test_a_line_in_the_seam_overlaps_and_one_on_the_outline_does_not(ask):
    assert ask([(1.2, 1), (1.8, 1)]) and ask([(-3, 1), (1.5, 1)]) and ask([(1.2, 1), (4, 1), (5, 3)])
    assert not ask([(0.2, 1), (0.8, 1)]) and not ask([(-3, 1), (1, 1)]) and not ask([(-3, 0), (5, 0)])


@pytest.mark.parametrize("end", [(1, 0), (0, 1)])
def test_a_cast_that_starts_around_the_line_starts_inside(ask, end):
    assert ask([(1.2, 1), (1.8, 1)], end=end) == (True, 0, 0)


@pytest.mark.parametrize(("height", "floor"), [(1, False), (1, True), (1.003, True)])
def test_a_cast_along_the_seam_meets_the_line(ask, height, floor):
    line = [(1.2, height), (1.8, height)]
    assert ask(line, (-5, 0), (5, 0), floor) == (True, 4.2, 1)
    assert ask(line, (5, 0), (-5, 0), floor) == (True, 4.2, 1)
    assert ask(line, (-5, 0), (-1, 0), floor) is None


def test_a_cast_still_brushes_past_a_line_on_its_outline(ask):
    assert ask([(5, 2), (9, 2)], end=(20, 0)) is None and ask([(-9, 0), (9, 0)], end=(5, 0)) is None
