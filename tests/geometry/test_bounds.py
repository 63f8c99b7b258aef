"""A body's `bounds`, which come from hulls that are kept, against all of its cells."""

import math

import numpy as np
import pytest

from ecs_physics import Body, Circle, Segment, Shape, TileGrid


def bounds_of_cells(numbers, angle):
    """Number 1 fills a cell, and 2 is a disc of radius 0.4 in its middle."""
    rows, columns = np.nonzero(numbers == 1)
    corners = np.add.outer(columns + 1j * rows, [0, 1, 1j, 1 + 1j]).ravel()
    rows, columns = np.nonzero(numbers == 2)
    points = np.concatenate([corners, columns + 1j * rows + 0.5 + 0.5j]) * complex(math.cos(angle), math.sin(angle))
    radii = np.repeat([0, 0.4], [len(corners), len(rows)])
    return *(min(each - radii) for each in (points.real, points.imag)), *(
        max(each + radii) for each in (points.real, points.imag)
    )


@pytest.mark.parametrize("size", [(5, 7), (40, 150), (170, 100)])
def test_the_bounds_follow_each_dig(space, size):
    random, numbers = np.random.default_rng(size), np.zeros(size, int)
    numbers[2, 3] = 1
    body = space.spawn(Body("static"), Shape(TileGrid(numbers, tiles={2: Circle(0.4, (0.5, 0.5))})))
    first, cells = body.shape, [tuple(cell) for cell in random.integers(0, size, (12, 2)).tolist() if cell != [2, 3]]
    for turn, cell in enumerate(cells + cells):
        numbers[cell] = random.integers(1, 3) if turn < len(cells) else 0
        body.set_tiles({cell: numbers[cell]})
        body.angle = random.uniform(-3, 3)
        if turn % 4 != 2:  # Some edits follow each other with no look between them.
            assert body.bounds == pytest.approx(bounds_of_cells(numbers, body.angle))
    assert space.spawn(Body("static"), first).bounds == (3, 2, 4, 3)


def test_the_bounds_cover_a_grids_other_parts_and_an_empty_grid_has_none(space):
    body = space.spawn(Body("static", position=(1, 1)), Shape(TileGrid([[1, 1]]), Segment((-2, 5), (-1, 5))))
    assert body.bounds == (-1, 1, 3, 6)
    body.shape = Shape(TileGrid([[1]]))
    body.set_tiles({(0, 0): 0})
    assert body.bounds == (1, 1, 1, 1)
