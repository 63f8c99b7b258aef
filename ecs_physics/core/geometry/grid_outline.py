"""The straight runs of a grid's outline, and which of them each rectangle lies along or touches."""

from typing import NamedTuple

import numpy as np

from ecs_physics.core.geometry.cells import Cells
from ecs_physics.core.geometry.piece import Edge, Piece
from ecs_physics.core.geometry.tiling import Indices, Rectangles
from ecs_physics.core.vectors import Floats, Point, Vec2


class _Runs(NamedTuple):
    """Runs along one axis, sorted by the grid line that they are on and then by where."""

    line: Indices
    low: Indices
    high: Indices
    edges: tuple[Edge, ...]


class GridOutline:
    """The longest straight runs between a grid's solid and empty cells."""

    def __init__(self, cells: Cells, size: Point, origin: Point) -> None:
        self._size, self._origin = size, origin
        self._stride = max(cells.shape) + 1
        self._level = self._find_runs(cells, 0)
        self._upright = self._find_runs(cells.T, 1)

    def pieces(self, boxes: Rectangles) -> tuple[Piece, ...]:
        """A piece for each rectangle."""
        left, right, bottom, top = boxes
        sides = (self._place(lines, axis).tolist() for axis, lines in zip((0, 0, 1, 1), boxes, strict=True))
        corners = [((x0, y0), (x1, y0), (x1, y1), (x0, y1)) for x0, x1, y0, y1 in zip(*sides, strict=True)]
        if len(corners) == 1:
            return (Piece(corners[0]),)
        walls = zip(self._walls(left, bottom), self._walls(right, bottom), strict=True)
        under, over = self._meeting(boxes, bottom, self._upright.high), self._meeting(boxes, top, self._upright.low)
        return tuple(
            Piece(points, 0.0, wall + along + along_too, touching + touching_too)
            for points, wall, along, touching, along_too, touching_too in zip(
                corners, walls, *under, *over, strict=True
            )
        )

    def loops(self) -> list[list[Vec2]]:
        """The runs joined end to end."""
        leaving: dict[Point, list[Point]] = {}
        for ax, ay, bx, by in self._level.edges + self._upright.edges:
            leaving.setdefault((ax, ay), []).append((bx, by))
        loops = []
        for start in leaving:
            path, visited = [start], {start: 0}
            while leaving[path[-1]]:
                here = _take_left_turn(path, leaving[path[-1]])
                if here in visited:
                    # Closing a loop at the first return keeps a hole apart from an outline that it touches.
                    loop = path[visited[here] :]
                    loops.append([Vec2(*corner) for corner in (*loop, here)])
                    for _ in loop[1:]:
                        del visited[path.pop()]
                else:
                    visited[here] = len(path)
                    path.append(here)
        return loops

    def _place(self, lines: Indices, axis: int) -> Floats:
        return self._origin[axis] + lines.astype(np.float64) * self._size[axis]

    def _find_runs(self, cells: Cells, axis: int) -> _Runs:
        solid = np.pad(cells, 1).view(np.int8)
        facing = solid[1:] - solid[:-1]  # Its sign tells the two faces that meet at a diagonal touch apart.
        line, column = np.nonzero(facing[:, 1:] != facing[:, :-1])
        sign = facing[line, column + 1]
        starts = np.flatnonzero(sign)
        line, low, high = line[starts], column[starts], column[starts + 1]
        forward = (sign[starts] > 0) == (axis == 0)
        a = self._place(np.where(forward, low, high), axis).tolist()
        b = self._place(np.where(forward, high, low), axis).tolist()
        across = self._place(line, 1 - axis).tolist()
        edges = zip(a, across, b, across, strict=True) if axis == 0 else zip(across, a, across, b, strict=True)
        return _Runs(line, low, high, tuple(edges))

    def _walls(self, column: Indices, row: Indices) -> list[Edge]:
        """The upright run on each of these lines that passes this row."""
        runs, stride = self._upright, self._stride
        found = np.searchsorted(runs.line * stride + runs.low, column * stride + row, "right") - 1
        return [runs.edges[i] for i in found.tolist()]

    def _meeting(
        self, boxes: Rectangles, line: Indices, tips: Indices
    ) -> tuple[list[tuple[Edge, ...]], list[tuple[Edge, ...]]]:
        """For each rectangle's side on `line`, the runs along it and those that touch it.

        `tips` are the ends of the upright runs that point towards such a side from outside.
        """
        level, stride = self._level.edges, self._stride
        left, right = line * stride + boxes.left, line * stride + boxes.right
        lows, highs = self._level.line * stride + self._level.low, self._level.line * stride + self._level.high
        reached, begun = (highs.searchsorted(left, side).tolist() for side in ("left", "right"))
        ended, passed = (lows.searchsorted(right, side).tolist() for side in ("left", "right"))
        keys = tips * stride + self._upright.line
        order = keys.argsort(kind="stable")
        upright = tuple(self._upright.edges[i] for i in order.tolist())
        first, last = keys[order].searchsorted(left).tolist(), keys[order].searchsorted(right, "right").tolist()
        spans = zip(reached, begun, ended, passed, first, last, strict=True)
        touching = [level[a:b] + level[c:d] + upright[e:f] for a, b, c, d, e, f in spans]
        return [level[b:c] for b, c in zip(begun, ended, strict=True)], touching


def _take_left_turn(path: list[Point], ends: list[Point]) -> Point:
    """Use up one way on from the path's end. Where cells touch diagonally, it is the one around the same cell."""
    if len(ends) > 1 and len(path) > 1:
        (ax, ay), (bx, by), (cx, cy) = path[-2], path[-1], ends[0]
        if (bx - ax) * (cy - by) > (by - ay) * (cx - bx):
            return ends.pop(0)
    return ends.pop()
