"""Joins the diamonds or hexagons of a tile layer, and its tiles' collision shapes, into polygons without seams."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import shapely
from numpy.typing import NDArray

from ecs_physics import Box, Capsule, Circle, Geometry, GeometryError, Polygon
from ecs_physics.levels.figures import Transform, moved
from ecs_physics.levels.layers import TileLayer
from ecs_physics.levels.outlines import as_polygons
from ecs_physics.levels.tiled.lattices import Lattice

MAX_SIDES = 500_000
"""The most sides of cells along a layer's outline, together with the corners of its tiles' collision shapes."""

_Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False, kw_only=True)
class MosaicLayer(TileLayer):
    """A tile layer of an isometric, staggered or hexagonal map. It is joined in pixels, which are exact."""

    cells: NDArray[np.uint32]
    first: tuple[int, int]
    """The map's column and row of the first cell."""
    lattice: Lattice
    shapes: Callable[[int], Sequence[Geometry]]
    """Gives a tile's collision shapes, in pixels from its cell's anchor."""
    to_world: Transform

    def geometries(self, taken: list[int]) -> list[Geometry]:
        """Make a polygon for each island. Round shapes and lines stay parts of their own."""
        shapes = {gid: parts for gid in taken if (parts := self.shapes(gid))}
        solid, shaped = np.isin(self.cells, [gid for gid in taken if gid not in shapes]), np.isin(self.cells, [*shapes])
        gids, counts = np.unique(self.cells[shaped], return_counts=True)
        room = MAX_SIDES - sum(
            count * sum(map(_corners, shapes[gid])) for gid, count in zip(gids.tolist(), counts.tolist(), strict=True)
        )
        areas, loose = _enclosed(self._outline(solid, room)), []

        rows, columns = np.nonzero(shaped)
        anchors = self._anchors(columns, rows)[np.argsort(self.cells[shaped], kind="stable")]
        for gid, places in zip(gids.tolist(), np.split(anchors, np.cumsum(counts)), strict=False):
            for part in shapes[gid]:
                if isinstance(part, (Box, Polygon)):
                    areas += _copies(part, places)
                else:
                    poses = (Transform(dx=x, dy=y).then(self.to_world) for x, y in places.tolist())
                    loose += [each for pose in poses for each in moved(part, pose)]
        joined = shapely.disjoint_subset_union_all(areas) if shapes else shapely.MultiPolygon(areas)
        # Scaling would round the corners along a straight side off their line.
        return [
            *as_polygons(shapely.transform(shapely.simplify(joined, 0, preserve_topology=False), self._in_the_world)),
            *loose,
        ]

    def _in_the_world(self, points: _Floats) -> _Floats:
        xx, _, _, yy, dx, dy = self.to_world
        return np.add(points * (xx, yy), (dx, dy), dtype=np.float64)

    def _anchors(self, columns: NDArray[np.intp], rows: NDArray[np.intp]) -> _Floats:
        return np.column_stack(self.lattice.anchors(columns + self.first[0], rows + self.first[1])).astype(np.float64)

    def _outline(self, solid: NDArray[np.bool_], room: int) -> _Floats:
        """The ends of each side that a solid cell shares with no other, clockwise around it, with shape (N, 2, 2)."""
        padded, (height, width), sides = np.pad(solid, 1), solid.shape, []
        for column, row in product((0, 1), repeat=2):  # Which cells are neighbours depends on the stagger.
            for side, (across, down) in _neighbours(self.lattice, column + self.first[0], row + self.first[1]):
                beyond = padded[1 + down :, 1 + across :][row:height:2, column:width:2]
                bare = solid[row::2, column::2] & ~beyond
                room -= int(np.count_nonzero(bare))
                if room < 0:
                    raise GeometryError(f"its outline and its tiles' shapes may have at most {MAX_SIDES:,} sides")
                rows, columns = np.nonzero(bare)
                sides.append(self._anchors(column + 2 * columns, row + 2 * rows)[:, None] + side)
        return np.concatenate(sides)


def _neighbours(lattice: Lattice, column: int, row: int) -> Iterator[tuple[_Floats, tuple[int, ...]]]:
    """Each side of a cell, and how many columns and rows away the cell is that shares it."""
    outline = np.array(lattice.outline, np.float64)
    sides, anchor = np.stack((outline, np.roll(outline, -1, axis=0)), axis=1), np.array(lattice.anchors(column, row))
    for side, opposite in zip(sides, np.roll(sides, len(sides) // 2, axis=0), strict=True):
        wanted = anchor + side[0] - opposite[1]
        steps = product((-1, 0, 1), repeat=2)
        yield side, min(steps, key=lambda step: np.abs(lattice.anchors(column + step[0], row + step[1]) - wanted).max())


def _enclosed(sides: _Floats) -> list[shapely.Polygon]:
    """The areas that some sides go clockwise around, on a screen with y down."""
    faces = shapely.get_parts(shapely.polygonize(np.asarray(shapely.linestrings(sides))))
    points, owners = shapely.get_coordinates(
        shapely.get_exterior_ring(shapely.orient_polygons(faces)), return_index=True
    )
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    # A face is solid if its first side is a given one, and a hole if that goes the other way.
    given = set(map(bytes, sides + 0.0))
    return [face for face, start in zip(faces, starts, strict=True) if bytes(points[start : start + 2] + 0.0) in given]


def _corners(part: Geometry) -> int:
    """A round shape counts like a box."""
    return 4 if isinstance(part, (Circle, Capsule)) else sum(len(path) - 1 for path in part.outlines())


def _copies(part: Geometry, places: _Floats) -> list[shapely.Polygon]:
    outline, *holes = part.outlines()
    area = shapely.Polygon(outline, holes)
    shifts = np.repeat(places, shapely.get_num_coordinates(area), axis=0)
    return list(shapely.make_valid(shapely.transform(np.full(len(places), area), lambda points: points + shifts)))
