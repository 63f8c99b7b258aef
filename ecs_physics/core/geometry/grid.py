"""The tile map."""

import math
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from ecs_physics.core.checks import LIMIT, point, refuse
from ecs_physics.core.errors import GeometryError
from ecs_physics.core.geometry.base import Geometry
from ecs_physics.core.geometry.cells import Cells, read_cells
from ecs_physics.core.geometry.grid_outline import GridOutline
from ecs_physics.core.geometry.limits import thinnest
from ecs_physics.core.geometry.piece import Piece, Spread
from ecs_physics.core.geometry.tiling import Rectangles, merge_cells
from ecs_physics.core.vectors import Point, PointLike, Vec2


class TileGrid(Geometry, tag="tile_grid"):
    """A map of solid and empty cells, each of `size`, with the corner of `cells[0][0]` at `origin`.

    `cells[row][col]` is solid if it is `True` or a number other than 0. Columns go along x and rows along y.
    There may be 16 million cells, and they must merge into at most 200,000 rectangles.

    >>> TileGrid([[1, 1, 1], [1, 0, 0]], size=(2, 1)).area
    8.0
    """

    __slots__ = ("_boxes", "_bytes", "_origin", "_shape", "_size")

    def __init__(self, cells: Iterable[Iterable[float]], size: PointLike = (1, 1), origin: PointLike = (0, 0)) -> None:
        self._size = width, height = point("size", size, GeometryError)
        self._origin = x, y = point("origin", origin, GeometryError)
        solid = read_cells(cells)
        self._shape = rows, columns = solid.shape
        reach = max(abs(x), abs(y), abs(x + columns * width), abs(y + rows * height))
        if min(width, height) < thinnest(reach):
            raise refuse("size", f"a width and a height of at least {thinnest(reach):g}", size, GeometryError)
        if reach > LIMIT:
            allowed = f"small enough for {rows} rows of {columns} cells from {self._origin} to end within ±{LIMIT:g}"
            raise refuse("size", allowed, size, GeometryError)
        self._bytes = solid.tobytes()  # Unlike a read-only array, bytes cannot be made writable again.
        self._boxes = merge_cells(self.cells)
        self._known_spread = _spread_of(self._boxes, self._size, self._origin)
        self._known_pieces = ()

    @property
    def cells(self) -> Cells:
        """Which cells are solid, as a read-only bool array indexed by row and column."""
        return np.frombuffer(self._bytes, dtype=np.bool_).reshape(self._shape)

    @property
    def size(self) -> Vec2:
        """The width and height of one cell."""
        return Vec2(*self._size)

    @property
    def origin(self) -> Vec2:
        """The corner with the least x and y."""
        return Vec2(*self._origin)

    def outlines(self) -> list[list[Vec2]]:
        """A counter-clockwise loop around each island of solid cells, and a clockwise one around each hole."""
        return GridOutline(self.cells, self._size, self._origin).loops()

    def _arguments(self) -> dict[str, Any]:
        return {"cells": self.cells, "size": self._size, "origin": self._origin}

    def _key(self) -> Hashable:
        return self._shape, self._size, self._origin, self._bytes

    def _pieces(self) -> tuple[Piece, ...]:
        if not self._known_pieces and len(self._boxes.left):
            self._known_pieces = GridOutline(self.cells, self._size, self._origin).pieces(self._boxes)
        return self._known_pieces

    def _contains(self, x: float, y: float) -> bool:
        height, width = self._shape
        columns = _cells_at(x, self._origin[0], self._size[0], width)
        rows = _cells_at(y, self._origin[1], self._size[1], height)
        return bool(rows and columns) and all(self._bytes[row * width + col] for row in rows for col in columns)


def _cells_at(value: float, start: float, step: float, count: int) -> tuple[int, ...]:
    """Along one axis, the cell that holds a coordinate or the two that it divides. None on or past the border."""
    if not start < value < start + count * step:
        return ()
    line = round((value - start) / step)
    place = start + line * step  # Rounded just as the pieces' corners are.
    return (line,) if value > place else (line - 1,) if value < place else (line - 1, line)


def _spread_of(boxes: Rectangles, size: Point, origin: Point) -> Spread:
    columns, rows = boxes.right - boxes.left, boxes.top - boxes.bottom
    weights = columns * rows
    count = int(weights.sum())
    if not count:
        return Spread(0.0, origin, 0.0)
    centroid, gyration = [], 0.0
    for low, span, step, start in zip((boxes.left, boxes.bottom), (columns, rows), size, origin, strict=True):
        middles = low + span / 2
        mean = math.fsum((weights * middles).tolist()) / count
        centroid.append(start + mean * step)
        gyration += math.fsum((weights * (np.square(middles - mean) + span * span / 12)).tolist()) / count * step * step
    return Spread(count * size[0] * size[1], (centroid[0], centroid[1]), gyration)
