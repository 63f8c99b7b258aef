"""Finds the cell of a grid that a ray or a contact has met."""

import math
from collections.abc import Sequence

from ecs_physics.core.geometry.base import Geometry, pieces_of
from ecs_physics.core.geometry.chunks import Cell
from ecs_physics.core.geometry.grid import TileGrid, cells_near, chunks_of, layout_of
from ecs_physics.core.geometry.piece import Piece
from ecs_physics.core.geometry.tiles import sides_of
from ecs_physics.core.vectors import Point

_NUDGE = 1e-6
"""A point goes this share of a cell into the solid, so that at an inner corner it finds the cell that it faces."""


def cell_met(geometries: Sequence[Geometry], point: Point, inward: Point) -> Cell | None:
    """Return the solid cell that is nearest to a point on some geometries, or None if one that is no grid is nearer."""
    if not any(isinstance(each, TileGrid) for each in geometries):
        return None
    found = [
        _nearest(each, point, inward) if isinstance(each, TileGrid) else (_distance_to([each], *point), None)
        for each in geometries
    ]
    return min(found, key=lambda each: each[0])[1]


def _nearest(grid: TileGrid, point: Point, inward: Point) -> tuple[float, Cell | None]:
    (width, height), _, tiles = layout = layout_of(grid)
    x, y = (at + way * _NUDGE * min(width, height) for at, way in zip(point, inward, strict=True))
    reach, found = 1, list[tuple[float, Cell]]()
    while not found and reach <= 2 * max(chunks_of(grid)[:2]) + 64:
        for (row, col), number in cells_near(grid, (x, y), reach):
            left, bottom = layout.corner(col, row)
            if number not in tiles:
                outside = max(left - x, x - left - width, 0), max(bottom - y, y - bottom - height, 0)
                found.append((math.hypot(*outside), (row, col)))
            elif parts := tiles[int(number)].parts:
                found.append((_distance_to(parts, x - left, y - bottom), (row, col)))
        reach *= 2
    return min(found) if found else (math.inf, None)


def _distance_to(geometries: Sequence[Geometry], x: float, y: float) -> float:
    return min(_from_piece(piece, x, y) for each in geometries for piece in pieces_of(each))


def _from_piece(piece: Piece, x: float, y: float) -> float:
    inside, least = len(piece.points) > 2, math.inf
    for ax, ay, bx, by in sides_of(piece.points):
        dx, dy, px, py = bx - ax, by - ay, x - ax, y - ay
        share = min(max((px * dx + py * dy) / (dx * dx + dy * dy or 1.0), 0.0), 1.0)
        least = min(least, math.hypot(px - share * dx, py - share * dy))
        inside = inside and dx * py >= dy * px
    return 0.0 if inside else max(least - piece.radius, 0.0)
