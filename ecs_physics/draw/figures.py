"""A shape's outlines in the form that drawing needs, worked out once."""

import functools
import math
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from ecs_physics import Box, Capsule, Chain, Circle, Geometry, Polygon, Segment, Shape, TileGrid, World
from ecs_physics.core.geometry.base import pieces_of
from ecs_physics.core.vectors import Floats, Point

_FEW = 64  # Up to this many points, plain Python beats numpy.


class Figure:
    """One geometry of a shape, in the body's frame."""

    def __init__(self, geometry: Geometry, material: Shape) -> None:
        outlines = geometry.outlines()
        self.sensor, self.layer, self.one_way = material.sensor, material.layer, material.one_way
        self.geometry, self.field = geometry, material.field
        self.hollow = isinstance(geometry, (Segment, Chain))
        self.circle = (*geometry.center, geometry.radius) if isinstance(geometry, Circle) else None
        self.tiles = _merged_tiles(geometry) if isinstance(geometry, TileGrid) else None
        self.part_tiles = _part_tiles(geometry) if isinstance(geometry, TileGrid) else []
        self.outlines = [np.array(outline, float) for outline in outlines]
        self.boxes = np.array([(*each.min(axis=0), *each.max(axis=0)) for each in self.outlines]).reshape(-1, 4)
        self.reach = max((float(np.hypot(*each.T).max()) for each in self.outlines), default=0.0)
        holed = isinstance(geometry, Polygon) and bool(geometry.holes)
        # Painters know nothing of holes, so a polygon that has any is filled piece by piece.
        self.patches = [np.array(piece.points) for piece in pieces_of(geometry)] if holed else []
        few = self.tiles is None and not holed and len(outlines[0]) <= _FEW
        self.points: list[Point] | None = [(x, y) for x, y in outlines[0]] if few else None
        self.open_edges = self._open_edges()

    @functools.cached_property
    def middle(self) -> Point:
        """A place inside it for a sign."""
        if self.patches:
            return _middle(max((np.vstack((each, each[:1])) for each in self.patches), key=_area))
        return _middle(self.outlines[0]) if self.outlines else (0.0, 0.0)

    def _open_edges(self) -> list[tuple[Point, Point]]:
        """The edges that a one-way shape is solid from."""
        if self.one_way is None or self.sensor:
            return []
        (x, y), edges = self.one_way.normalized(), []
        for outline in self.outlines:
            for a, b in pairwise(outline.tolist()):
                facing = ((b[1] - a[1]) * x - (b[0] - a[0]) * y) / (math.dist(a, b) or 1.0)
                if (abs(facing) if self.hollow else facing) > 0.5:
                    edges.append((a, b))
        return edges


class Look:
    """All of a shape's figures."""

    def __init__(self, shape: Shape) -> None:
        self.figures = [
            Figure(geometry, part if isinstance(part, Shape) else shape)
            for part in shape.parts
            for geometry in (part.parts if isinstance(part, Shape) else (part,))
            if isinstance(geometry, Geometry)
        ]
        self.reach = max(figure.reach for figure in self.figures)


def look_of(shape: Shape) -> Look:
    """Programs write `Shape(Circle(0.5))` anew for each of a thousand balls, so small ones are shared."""
    small = len(shape.parts) == 1 and type(shape.parts[0]) in (Box, Capsule, Circle)
    # A layer holds its world, and a subclass may.
    return _shared_look(shape) if small and shape.layer is None and type(shape) is Shape else Look(shape)


_shared_look = functools.lru_cache(maxsize=256)(Look)

Looks: TypeAlias = dict[int, tuple[Shape, Look]]
"""Looks by the id of their shape. Holding the shape keeps its id."""


def known_looks(world: World) -> Looks:
    """Return the looks of the shapes that a world had when it was last drawn."""
    return world._looks  # noqa: SLF001


def remember_looks(world: World, looks: Looks) -> None:
    """Keep a world's looks for as long as it lives."""
    world._looks = looks  # noqa: SLF001


def _area(loop: Floats) -> float:
    x, y = (loop - loop[0]).T
    return float(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2


def _middle(outline: Floats) -> Point:
    """The middle of a wide stretch inside a loop. A concave one's centroid may be outside it."""
    (x, y), (to_x, to_y) = outline[:-1].T, outline[1:].T
    centre = outline[:-1].mean(axis=0)
    widest, middle = 0.0, (float(centre[0]), float(centre[1]))
    for height in (centre[1], (centre[1] + y.min()) / 2, (centre[1] + y.max()) / 2):
        cut = (y > height) != (to_y > height)
        xs = np.sort(x[cut] + (height - y[cut]) / (to_y[cut] - y[cut]) * (to_x[cut] - x[cut]))
        for left, right in zip(xs[::2].tolist(), xs[1::2].tolist(), strict=False):
            if right - left > 2 * widest:
                widest, middle = right - left, ((left + right) / 2, float(height))
    return middle


def _part_tiles(grid: TileGrid) -> list[Floats]:
    """For each area that a tile fills, its corners in every cell with that tile, in an array of shape (N, P, 2)."""
    found = []
    for number, parts in grid.tiles.items():
        corners = np.argwhere(grid.numbers == number)[:, None, ::-1] * np.array(grid.size) + grid.origin
        for part in parts:
            pieces = pieces_of(part) if part.area and len(corners) else ()
            found += [corners + np.array(part.outlines()[0] if each.radius else each.points) for each in pieces]
    return found


def _merged_tiles(grid: TileGrid) -> Floats:
    """Rectangles that cover the solid cells, so that painters need not know about holes."""
    steps = np.diff(
        np.pad(
            grid.cells & ~np.isin(grid.numbers, list(grid.tiles)) if grid.tiles else grid.cells, ((0, 0), (1, 1))
        ).astype(np.int8)
    )
    (rows, lefts), (_, rights) = np.nonzero(steps == 1), np.nonzero(steps == -1)
    if not len(rows):
        return np.empty((0, 4))
    order = np.lexsort((rows, rights, lefts))
    rows, lefts, rights = rows[order], lefts[order], rights[order]
    first = np.append(True, (np.diff(lefts) != 0) | (np.diff(rights) != 0) | (np.diff(rows) != 1))
    cells = np.column_stack([lefts[first], rows[first], rights[first], rows[np.roll(first, -1)] + 1])
    tiles: Floats = cells * np.tile(grid.size, 2) + np.tile(grid.origin, 2)
    return tiles
