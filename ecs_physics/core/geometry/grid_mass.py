"""A grid's area, centroid and gyration, from sums of whole numbers that an edit can keep exact."""

import math
from collections.abc import Iterable

import numpy as np

from ecs_physics.core.geometry.base import mass_data_of
from ecs_physics.core.geometry.cells import Cells
from ecs_physics.core.geometry.chunks import Cell
from ecs_physics.core.geometry.grid_layout import GridLayout
from ecs_physics.core.geometry.grid_outline import Placings
from ecs_physics.core.geometry.piece import MassData

Sums = dict[int, tuple[int, ...]]
"""For each part tile, and under 0 for the filled cells: the count, and the sums of col, col², row and row²."""


def sums_of(full: Cells, placings: Placings) -> Sums:
    """Add up all of a grid's cells."""
    sums: Sums = {0: (int(np.count_nonzero(full)), *_moments(full.sum(axis=0)), *_moments(full.sum(axis=1)))}
    for key, places in placings.items():
        columns, rows = places.astype(np.intp).T
        sums[key] = len(places), *_moments(np.bincount(columns)), *_moments(np.bincount(rows))
    return sums


def _moments(counts: np.ndarray[tuple[int, ...], np.dtype[np.intp]]) -> tuple[int, int]:
    lines = np.flatnonzero(counts)
    firsts = lines * counts[lines]
    return int(firsts.sum()), sum((firsts * lines).tolist())  # The second may not fit in 64 bits.


def edited_sums(sums: Sums, layout: GridLayout, edits: Iterable[tuple[Cell, float, float]]) -> Sums:
    """Return the sums after each of some cells has gone from one number to another."""
    sums = dict(sums)
    for (row, col), old, new in edits:
        for number, sign in ((old, -1), (new, 1)):
            if number:
                key = int(number) if number in layout.tiles else 0
                terms = zip(sums.get(key, (0,) * 5), (1, col, col * col, row, row * row), strict=True)
                sums[key] = tuple(total + sign * term for total, term in terms)
    return sums


# The copies of one part are a group, whose centroid is the part's plus its cells' mean corner, and whose gyration is
# the part's plus its cells' variance. The groups add up by the theorem of parallel axes.
def mass_data_from(sums: Sums, layout: GridLayout) -> tuple[float, MassData]:
    """Return a grid's area, and how that is spread. Lines count only in a grid that has no area."""
    width, height = layout.size
    cell = width * height, MassData(width * height, (width / 2, height / 2), (width * width + height * height) / 12)
    groups = []
    for key, (count, x, xx, y, yy) in sums.items():
        if count:
            corner = layout.corner(x / count, y / count)
            variance = (count * xx - x * x) / count**2 * width * width + (
                count * yy - y * y
            ) / count**2 * height * height
            for area, own in [(part.area, mass_data_of(part)) for part in layout.tiles[key].parts] if key else [cell]:
                centroid = corner[0] + own.centroid[0], corner[1] + own.centroid[1]
                groups.append((count * area, MassData(count * own.amount, centroid, own.gyration + variance)))
    area = math.fsum(each for each, _ in groups)
    masses = [mass for each, mass in groups if each or not area]
    amount = math.fsum(each.amount for each in masses)
    if not amount:
        return 0.0, MassData(0.0, layout.origin, 0.0)
    mean_x, mean_y = (math.fsum(each.amount / amount * each.centroid[axis] for each in masses) for axis in (0, 1))
    gyration = math.fsum(
        share / amount * (own + (x - mean_x) * (x - mean_x) + (y - mean_y) * (y - mean_y))
        for share, (x, y), own in masses
    )
    return area, MassData(amount, (mean_x, mean_y), gyration)
