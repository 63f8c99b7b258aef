"""Where a grid's cells are and what they hold, and from that the pieces of each chunk."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecs_physics.core.geometry.base import pieces_of
from ecs_physics.core.geometry.cells import Cells
from ecs_physics.core.geometry.chunks import Chunks
from ecs_physics.core.geometry.grid_outline import Placings, runs_of
from ecs_physics.core.geometry.piece import Edge, Piece
from ecs_physics.core.geometry.tiles import HAIR, Tile, shifted, sides_of
from ecs_physics.core.geometry.tiling import merge_cells
from ecs_physics.core.vectors import Floats, Point


class GridLayout(NamedTuple):
    """All of a grid but its numbers."""

    size: Point
    origin: Point
    tiles: dict[int, Tile]
    """The tiles that do not simply fill their cells."""

    def placed(self, places: Floats) -> Floats:
        """Take rows of one or more points from cells to the body's frame."""
        count = places.shape[-1] // 2
        return np.array(self.origin * count, np.float64) + places * np.array(self.size * count, np.float64)

    def corner(self, x: float, y: float) -> Point:
        """Take one point from cells to the body's frame, rounded just as `placed` does."""
        return self.origin[0] + x * self.size[0], self.origin[1] + y * self.size[1]

    def sort(self, numbers: NDArray[Any], corner: Point = (0, 0)) -> tuple[Cells, Placings]:
        """Return which cells of a table at `corner` are filled, and where its part tiles are."""
        full = numbers != 0
        if not self.tiles:
            return full, {}
        rows, columns = np.nonzero(np.isin(numbers, list(self.tiles)))
        full[rows, columns] = False
        order = np.argsort(numbers[rows, columns], kind="stable")
        keys, starts = np.unique(numbers[rows, columns][order], return_index=True)
        places = np.column_stack([columns, rows])[order].astype(np.float64) + corner
        return full, dict(zip(map(int, keys.tolist()), np.split(places, starts[1:]), strict=False))

    def pieces(self, chunks: Chunks, chunk: int) -> tuple[Piece, ...]:
        """Cut up one chunk. Its outline is found with a ring of the cells around it, so that its border is no edge."""
        if not chunks.data[chunk]:
            return ()
        bottom, left, top, right = chunks.bounds(chunk)
        corner = left - 1, bottom - 1
        full, placings = self.sort(chunks.window(bottom - 1, left - 1, top + 1, right + 1), corner)
        runs = runs_of(full, corner, placings, self.tiles)
        x0, x1, y0, y1 = merge_cells(full[1:-1, 1:-1])
        boxes = np.column_stack([x0 + left, y0 + bottom, x1 + left, y1 + bottom]).astype(np.float64).tolist()
        rings: list[tuple[Point, ...]] = [((a, b), (c, b), (c, d), (a, d)) for a, b, c, d in boxes]
        rectangles, loose = len(rings), []
        for key, places in placings.items():
            for x, y in places.tolist():
                if left <= x < right and bottom <= y < top:
                    tile = self.tiles[key]
                    rings += [tuple((x + u, y + v) for u, v in ring) for ring in tile.polygons]
                    loose += [shifted(piece, *self.corner(x, y)) for part in tile.loose for piece in pieces_of(part)]
        for ring in rings[rectangles:]:
            xs, ys = zip(*ring, strict=True)
            boxes.append([min(xs), min(ys), max(xs), max(ys)])
        return (*self._with_rims(rings, np.reshape(boxes, (-1, 4)), rectangles, runs), *loose)

    def _with_rims(self, rings: list[tuple[Point, ...]], boxes: Floats, rectangles: int, runs: Floats) -> list[Piece]:
        """Give each ring the runs that it lies along, and the others that reach its box."""
        placed = self.placed(runs)
        kept = (np.abs(runs[:, :2] - runs[:, 2:]).max(axis=1) > HAIR) & (placed[:, :2] != placed[:, 2:]).any(axis=1)
        runs, edges = runs[kept], list(map(tuple, placed[kept].tolist()))
        low, high = np.minimum(runs[:, :2], runs[:, 2:]).T, np.maximum(runs[:, :2], runs[:, 2:]).T
        wide, tall = (
            np.minimum(boxes[:, 2 + axis, None], high[axis]) - np.maximum(boxes[:, axis, None], low[axis])
            for axis in (0, 1)
        )
        owners, found = np.nonzero((wide >= -HAIR) & (tall >= -HAIR))
        along = (wide[owners, found] > HAIR) | (tall[owners, found] > HAIR)
        rims: list[tuple[list[Edge], list[Edge]]] = [([], []) for _ in rings]
        for owner, run, own in zip(owners.tolist(), found.tolist(), along.tolist(), strict=True):
            if own and owner >= rectangles:
                own = _lies_along(rings[owner], *runs[run].tolist())
            rims[owner][own].append(edges[run])
        corners = [tuple(dict.fromkeys([self.corner(x, y) for x, y in ring])) for ring in rings]
        return [
            Piece(points, 0.0, tuple(own), tuple(others))
            for points, (others, own) in zip(corners, rims, strict=True)
            if len(points) > 2
        ]


def _lies_along(ring: tuple[Point, ...], ax: float, ay: float, bx: float, by: float) -> bool:
    """Whether a run shares more than a point with a side of a ring, and goes the same way."""
    dx, dy = bx - ax, by - ay
    slack = HAIR * (abs(dx) + abs(dy))
    for px, py, qx, qy in sides_of(ring):
        if abs((px - ax) * dy - (py - ay) * dx) <= slack and abs((qx - ax) * dy - (qy - ay) * dx) <= slack:
            start, end = (px - ax) * dx + (py - ay) * dy, (qx - ax) * dx + (qy - ay) * dy
            if min(end, dx * dx + dy * dy) - max(start, 0.0) > slack:
                return True
    return False
