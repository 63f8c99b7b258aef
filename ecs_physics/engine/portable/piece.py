"""The convex pieces of a shape, read from the bytes that `model.py` lays out."""

import functools
import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ecs_physics.core.planar import dot, turned
from ecs_physics.engine.layout import FieldRow, PieceRow
from ecs_physics.engine.portable.vector import Box, Pose, box_grown
from ecs_physics.engine.tables import FIELD, PIECE

NO_FIELD = FieldRow(0j, 0.0, 0.0, 0.0, 0)


class Edge(NamedTuple):
    """An edge runs from a to b, and its normal points out of the solid."""

    a: complex
    normal: complex
    b: complex


@dataclass(slots=True)
class Hull:
    """A hull is everything within `radius` of a core of one corner, two, or a convex polygon."""

    points: list[complex]
    normals: list[complex]
    """Each is the normal of the side that starts at the point of the same index."""
    radius: float


@dataclass(slots=True)
class Piece(PieceRow):
    """A piece is its row with the corners and the rim that follow it, all in its body's frame."""

    hull: Hull
    sides: list[Edge]
    rim: list[Edge]
    """These are the runs of the geometry's outline that touch the piece, if it has seams."""
    own_runs: list[Edge]
    """These are the runs of the rim that the piece lies along."""
    field_row: FieldRow


@functools.lru_cache(maxsize=64)
def pieces_in(model: bytes) -> tuple[Piece, ...]:
    """Read the pieces of a model. Bodies share them, so they must not be changed."""
    pieces, at = [], 0
    while at < len(model):
        values = np.frombuffer(model, PIECE, 1, at).item()
        row = PieceRow(*values)
        vectors = np.frombuffer(
            model, complex, 2 * row.corner_count + 1 + 3 * row.rim_count, at + PIECE.itemsize
        ).tolist()
        end = 2 * row.corner_count
        hull = Hull(vectors[0:end:2], vectors[1:end:2], row.radius)
        sides = [Edge(*vectors[i : i + 3]) for i in range(0, end, 2)]
        rim = [Edge(*vectors[i : i + 3]) for i in range(end + 1, len(vectors), 3)]
        field = (
            FieldRow(*np.frombuffer(model, FIELD, 1, at + row.size - FIELD.itemsize).item()) if row.field else NO_FIELD
        )
        fields: tuple[Any, ...] = (*values, hull, sides, rim, rim[: max(row.own_count, 0)], field)
        pieces.append(Piece(*fields))
        at += row.size
    return tuple(pieces)


def has_seams(piece: Piece) -> bool:
    """Return whether a piece was cut from a larger geometry, so that some of its sides are not on the outline."""
    return piece.own_count >= 0


def is_line(piece: Piece) -> bool:
    """Return whether a piece is a segment with no thickness."""
    return piece.corner_count == 2 and piece.radius == 0


def placed_hull(hull: Hull, pose: Pose) -> Hull:
    """Carry a hull out of a pose's frame."""
    origin, rotation = pose.point, pose.rotation
    points = [turned(point, rotation) + origin for point in hull.points]
    return Hull(points, [turned(normal, rotation) for normal in hull.normals], hull.radius)


def support(hull: Hull, direction: complex) -> float:
    """Return how far a hull reaches in a direction."""
    return max([dot(point, direction) for point in hull.points]) + hull.radius


def box_of(piece: Piece, pose: Pose) -> Box:
    """Return the box around a piece whose body is at a pose."""
    x, y, cos, sin = pose.point.real, pose.point.imag, pose.rotation.real, pose.rotation.imag
    xs = [point.real * cos - point.imag * sin for point in piece.hull.points]
    ys = [point.real * sin + point.imag * cos for point in piece.hull.points]
    return box_grown((min(xs) + x, min(ys) + y, max(xs) + x, max(ys) + y), piece.radius)


def reach_from(piece: Piece, centre: complex) -> float:
    """Return how far a piece's core reaches from a point. A turn of a radian about that point moves it no further."""
    return math.sqrt(max([dot(point - centre, point - centre) for point in piece.hull.points]))
