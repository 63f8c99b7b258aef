"""Merge a grid's solid cells into rectangles, in whole rows and columns."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ecs_physics.core.errors import GeometryError
from ecs_physics.core.geometry.cells import Cells
from ecs_physics.core.geometry.limits import MAX_PIECES

Indices: TypeAlias = NDArray[np.intp]


class Rectangles(NamedTuple):
    """The grid lines that bound each rectangle. Its left and right sides are never seams."""

    left: Indices
    right: Indices
    bottom: Indices
    top: Indices


def merge_cells(cells: Cells) -> Rectangles:
    """Take each row's unbroken spans whole, so that floors have few seams, and stack the equal ones."""
    stride = cells.shape[1] + 1
    steps = np.diff(cells.view(np.int8), axis=1, prepend=np.int8(0), append=np.int8(0))
    opens = steps > 0
    # A span with no start right below its own begins a rectangle: counting those refuses noise without listing it.
    limit_pieces(int(np.count_nonzero(opens[0]) + np.count_nonzero(opens[1:] > opens[:-1])))
    starts, ends = np.flatnonzero(opens), np.flatnonzero(steps < 0)
    below = np.searchsorted(starts, starts - stride)
    stacked = (starts[below] == starts - stride) & (ends[below] == ends - stride)
    limit_pieces(len(starts) - int(np.count_nonzero(stacked)))
    uncovered = np.ones(len(starts), dtype=np.bool_)
    uncovered[below[stacked]] = False
    bottom, left = np.divmod(starts[~stacked], stride)
    last, last_left = np.divmod(starts[uncovered], stride)
    # Within one column, the rectangles' first and last spans come in the same order.
    top = np.empty_like(bottom)
    top[np.argsort(left, kind="stable")] = last[np.argsort(last_left, kind="stable")] + 1
    return Rectangles(left, ends[~stacked] % stride, bottom, top)


def limit_pieces(count: int) -> int:
    """Return a grid's count of pieces, unless it is too many."""
    if count > MAX_PIECES:
        raise GeometryError(f"cells must merge into at most {MAX_PIECES:,} pieces, got {count:,} or more")
    return count
