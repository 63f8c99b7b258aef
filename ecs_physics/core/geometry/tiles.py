"""The slopes and other part tiles of a grid, measured in cells."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from ecs_physics.core.checks import number, refuse
from ecs_physics.core.errors import GeometryError
from ecs_physics.core.geometry.base import Geometry, pieces_of, tag_of
from ecs_physics.core.geometry.piece import Edge, Piece
from ecs_physics.core.vectors import Point

HAIR = 1e-9
"""Places that are nearer to each other than this share of a cell count as one."""

_LARGEST_NUMBER = 2**53
_PARTS = "a geometry other than a grid, such as Triangle((0, 0), (1, 0), (1, 1)), or a list of them"
_SQUARE = {(0, 0), (1, 0), (1, 1), (0, 1)}


class Tile(NamedTuple):
    """What a cell with one number holds."""

    parts: tuple[Geometry, ...]
    polygons: tuple[tuple[Point, ...], ...]
    """In cells, the convex pieces of the parts that join their neighbours: those with sharp corners, in their cell."""
    edges: tuple[Edge, ...]
    """In cells, the sides of those pieces, less the ones that two share."""
    loose: tuple[Geometry, ...]
    """The other parts, which are round, are lines, or stick out of their cell."""
    overhang: int
    """The most cells that a part sticks out by."""
    piece_count: int

    @property
    def is_full(self) -> bool:
        """Whether the tile is its whole cell and no more."""
        return not self.loose and any(set(points) == _SQUARE for points in self.polygons)


def read_tiles(value: Any, size: Point) -> dict[int, Tile]:
    """Check a grid's `tiles`, and return them in the order of their numbers."""
    if value is not None and not isinstance(value, Mapping):
        raise refuse("tiles", "a dict from a cell's number to its geometry, or None", value, GeometryError)
    tiles, by_parts = {}, dict[tuple[int, ...], Tile]()
    for key, given in (value or {}).items():
        whole = number("a key of tiles", 1 if key is True else key, -_LARGEST_NUMBER, _LARGEST_NUMBER, GeometryError)
        if not whole or whole % 1:
            raise refuse("a key of tiles", "a whole number other than 0, which is the empty cell", key, GeometryError)
        parts = tuple(given) if isinstance(given, (list, tuple)) else (given,)
        if not all(isinstance(part, Geometry) and tag_of(part) != "tile_grid" for part in parts):
            raise refuse(f"tiles[{int(whole)}]", _PARTS, given, GeometryError)
        same = tuple(map(id, parts))  # Thousands of a tileset's numbers may share one rectangle.
        tiles[int(whole)] = by_parts[same] = by_parts.get(same) or _tile_of(parts, size)
    return dict(sorted(tiles.items()))


def _tile_of(parts: tuple[Geometry, ...], size: Point) -> Tile:
    polygons, loose, overhang = [], [], 0.0
    for part in parts:
        pieces = pieces_of(part)
        rings = [tuple((_snapped(x / size[0]), _snapped(y / size[1])) for x, y in piece.points) for piece in pieces]
        beyond = max(max(-value, value - 1) for ring in rings for point in ring for value in point)
        overhang = max(overhang, beyond + pieces[0].radius / min(size))
        if beyond <= 0 and all(len(ring) == len(set(ring)) > 2 for ring in rings):
            polygons += rings
        else:
            loose.append(part)
    sides = dict.fromkeys(side for ring in polygons for side in sides_of(ring))
    edges = tuple(side for side in sides if side[2:] + side[:2] not in sides)
    count = sum(len(pieces_of(part)) for part in parts)
    return Tile(parts, tuple(polygons), edges, tuple(loose), math.ceil(overhang), count)


def _snapped(value: float) -> float:
    """A corner that rounding has put beside a cell's border, or beside a simple share of it, goes on it."""
    near = round(value * 1024) / 1024
    return near if abs(value - near) < HAIR else value


def sides_of(ring: tuple[Point, ...]) -> list[Edge]:
    """Return the sides of a closed ring of corners."""
    return [(*a, *b) for a, b in zip(ring, ring[1:] + ring[:1], strict=True)]


def shifted(piece: Piece, x: float, y: float) -> Piece:
    """Return a piece moved by x and y."""
    edges, neighbours = (
        tuple(edge for ax, ay, bx, by in each if (edge := (ax + x, ay + y, bx + x, by + y))[:2] != edge[2:])
        for each in (piece.edges or (), piece.neighbours)
    )
    points = tuple((px + x, py + y) for px, py in piece.points)
    return Piece(points, piece.radius, None if piece.edges is None else edges, neighbours)
