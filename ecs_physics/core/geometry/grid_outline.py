"""The outline of a grid's solid cells and tiles, as straight runs that are measured in cells."""

from collections.abc import Mapping

import numpy as np

from ecs_physics.core.geometry.cells import Cells
from ecs_physics.core.geometry.tiles import Tile
from ecs_physics.core.vectors import Floats, Point, Vec2

Placings = Mapping[int, Floats]
"""For the number of each part tile, the least corners of its cells, as rows of x and y."""


def runs_of(full: Cells, corner: Point, placings: Placings, tiles: Mapping[int, Tile]) -> Floats:
    """Return the outline as rows of (ax, ay, bx, by), with the solid on the left.

    `full` says which cells are filled, in a table whose least corner is at `corner`.
    """
    solid = np.zeros((full.shape[0] + 2, full.shape[1] + 2), np.int8)
    solid[1:-1, 1:-1] = full
    runs = np.concatenate([_borders(solid), _borders(solid.T)[:, ::-1]]) + np.array(corner * 2)
    if not placings:
        return runs
    placed = [(np.tile(at, 2)[:, None] + np.reshape(tiles[key].edges, (-1, 4))) for key, at in placings.items()]
    runs = np.concatenate([runs, *(each.reshape(-1, 4) for each in placed)])
    level, upright = runs[:, 1] == runs[:, 3], runs[:, 0] == runs[:, 2]
    return np.concatenate([_summed(runs[level]), _summed(runs[upright, ::-1])[:, ::-1], runs[~(level | upright)]])


def _borders(solid: np.ndarray[tuple[int, ...], np.dtype[np.int8]]) -> Floats:
    """The longest level runs between the filled and the empty cells of a table with an empty rim."""
    facing = solid[1:] - solid[:-1]  # Its sign tells the two faces that meet at a diagonal touch apart.
    line, column = np.nonzero(facing[:, 1:] != facing[:, :-1])
    return _between(line.astype(np.float64), column.astype(np.float64), facing[line, column + 1].astype(np.int64))


# Goal: the seams between tiles vanish, and sides that go on in one line become one run.
# A side from a to b adds 1 to the line's cover at a and takes 1 off at b. The cover is then positive under a run that
# goes forward, negative under one that goes back, and 0 where two sides face each other.
def _summed(sides: Floats) -> Floats:
    line, place = np.tile(sides[:, 1], 2), np.concatenate([sides[:, 0], sides[:, 2]])
    order = np.lexsort((place, line))
    line, place, sign = line[order], place[order], np.sign(np.cumsum(np.where(order < len(sides), 1, -1)))
    last = np.ones(len(line), np.bool_)
    last[:-1] = (line[1:] != line[:-1]) | (place[1:] != place[:-1])
    line, place, sign = line[last], place[last], sign[last]
    turns = np.diff(sign, prepend=0) != 0
    return _between(line[turns], place[turns], sign[turns])


def _between(line: Floats, place: Floats, sign: np.ndarray[tuple[int, ...], np.dtype[np.int64]]) -> Floats:
    """The runs from each place at which the cover changes to a sign, to the next place."""
    starts = np.flatnonzero(sign)
    back = sign[starts] < 0
    runs = np.empty((len(starts), 4))
    runs[:, 0], runs[:, 2], runs[:, 1::2] = place[starts + back], place[starts + ~back], line[starts, None]
    return runs


def loops_of(runs: Floats) -> list[list[Vec2]]:
    """Join runs end to end."""
    leaving: dict[Point, list[Point]] = {}
    for ax, ay, bx, by in runs.tolist():
        if (ax, ay) != (bx, by):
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


def _take_left_turn(path: list[Point], ends: list[Point]) -> Point:
    """Use up one way on from the path's end. Where cells touch diagonally, it is the one around the same cell."""
    if len(ends) > 1 and len(path) > 1:
        (ax, ay), (bx, by), (cx, cy) = path[-2], path[-1], ends[0]
        if (bx - ax) * (cy - by) > (by - ay) * (cx - bx):
            return ends.pop(0)
    return ends.pop()
