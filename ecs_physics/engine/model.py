"""A shape compiled for the engine, once, however many bodies carry it."""

import math
import struct
from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple, Protocol

from ecs_physics.core.elementary import length
from ecs_physics.core.fields import Field, Fluid
from ecs_physics.core.geometry import Circle, Geometry, TileGrid
from ecs_physics.core.geometry.base import pieces_of
from ecs_physics.core.geometry.piece import Piece
from ecs_physics.core.material import Material
from ecs_physics.core.vectors import unit
from ecs_physics.engine.hulls import Corner, hull_of
from ecs_physics.engine.layout import FLUID, GIVEN, GRAVITY, SENSES_SENSORS, PieceRow
from ecs_physics.engine.tables import FIELD, PIECE, packer_of, places_in, updater_of

_ROW, _FIELD = packer_of(PIECE), packer_of(FIELD)
_BLANK = (0,) * len(places_in(PIECE, PIECE.names or ()))
_with_surface = updater_of(PIECE, ["reach", "part", "surface", "sensor", "one_way", "belt", "field", *GIVEN[PieceRow]])
_with_piece = updater_of(
    PIECE, ["radius", "centroid", "inner_radius", "index", "corner_count", "own_count", "rim_count", "size"]
)
_outline_of = itemgetter(*places_in(PIECE, ["radius", "corner_count", "size"]))


class Surface(NamedTuple):
    """One geometry with its material."""

    geometry: Geometry
    part: int = 0
    material: Material = Material(friction=0.0)


class SurfaceIndex(Protocol):
    """Finds a surface by the index of one of its pieces."""

    def __getitem__(self, piece: int, /) -> Surface: ...


class Model:
    """The convex pieces of some surfaces, as the bytes that the kernel reads.

    Each piece is a `PieceRow`, its corners as a point and the normal of the side that starts there, its first point
    again, its rim as edges of a start, a normal and an end, and a `FieldRow` if it has a field.
    """

    __slots__ = ("_hull", "_pieces", "has_grid", "surface_of", "surfaces")

    def __init__(self, surfaces: Sequence[Surface]) -> None:
        self.surfaces = tuple(surfaces)
        self.has_grid = any(isinstance(each.geometry, TileGrid) for each in surfaces)
        surface_of: list[Surface] = []
        self.surface_of: SurfaceIndex = surface_of
        """The surface that each piece was cut from, by the piece's index."""
        records = []
        for number, surface in enumerate(surfaces):
            pieces = pieces_of(surface.geometry)
            records.append(records_of(pieces, len(surface_of), number, surface))
            surface_of += [surface] * len(pieces)
        self._pieces = b"".join(records)
        self._hull: list[Corner] | None = None

    @property
    def pieces(self) -> bytes:
        """All the pieces, in the order of their indices."""
        return self._pieces

    def hull(self) -> list[Corner]:
        """Return the corners that decide the bounds of the pieces."""
        if self._hull is None:
            self._hull = hull_of(corners_in(self._pieces))
        return self._hull


def corners_in(records: bytes) -> list[Corner]:
    """Return all the corners of some compiled pieces."""
    corners, start = [], 0
    while start < len(records):
        radius, count, size = _outline_of(_ROW.unpack_from(records, start))
        numbers = struct.unpack_from(f"{4 * count}d", records, start + _ROW.size)
        corners += [(radius, x, y) for x, y in zip(numbers[::4], numbers[1::4], strict=True)]
        start += size
    return corners


def records_of(pieces: Sequence[Piece], first: int, number: int, surface: Surface, reach: float = 0.0) -> bytes:
    """Return some pieces of the surface with this `number`, with indices from `first`, as the kernel reads them."""
    # One reach for a whole geometry gives both sides of a seam the same tolerance.
    reach = reach or max([max(abs(x), abs(y)) + p.radius for p in pieces for x, y in p.points], default=0.0)
    material = surface.material
    kind, field = _field_row(material.field) if material.field else (0, b"")
    shared = _with_surface((
        *_BLANK, reach, surface.part, number, SENSES_SENSORS if material.senses_sensors else material.sensor,
        *(unit(material.one_way) if material.one_way else (0.0, 0.0)), *material.surface_velocity, kind,
        *[getattr(material, name) for name in GIVEN[PieceRow]],
    ))  # fmt: skip
    return b"".join([_record(index, piece, shared, field) for index, piece in enumerate(pieces, first)])


def _field_row(field: Field) -> tuple[int, bytes]:
    if isinstance(field, Fluid):
        return FLUID, _FIELD.pack(*field.flow, field.density, 0.0, field.drag, 0)
    return GRAVITY, _FIELD.pack(*field.acceleration, field.pull, field.radius or 0.0, 0.0, field.add)


def _record(index: int, piece: Piece, shared: tuple[float, ...], field: bytes) -> bytes:
    points, rim = piece.points, () if piece.edges is None else piece.edges + piece.neighbours
    xs, ys = zip(*points, strict=True)
    x, y, inner = math.fsum(xs) / len(xs), math.fsum(ys) / len(ys), math.inf
    numbers: list[float] = []
    for (ax, ay), (bx, by) in zip(points, points[1:] + points[:1], strict=True):
        side = length(bx - ax, by - ay) or 1.0
        nx, ny = (by - ay) / side, (ax - bx) / side
        numbers += (ax, ay, nx, ny)
        inner = min(inner, (ax - x) * nx + (ay - y) * ny)
    numbers += points[0]
    for ax, ay, bx, by in rim:
        side = length(bx - ax, by - ay)
        numbers += (ax, ay, (by - ay) / side, (ax - bx) / side, bx, by)
    size = _ROW.size + 8 * len(numbers) + len(field)
    row = _ROW.pack(*_with_piece((
        *shared, piece.radius, x, y, piece.radius + (max(inner, 0.0) if len(points) > 2 else 0.0), index,
        len(points), -1 if piece.edges is None else len(piece.edges), len(rim), size,
    )))  # fmt: skip
    return row + struct.pack(f"{len(numbers)}d", *numbers) + field


NO_MODEL = Model(())

POINT = records_of([Piece(((0.0, 0.0),))], 0, 0, Surface(Circle(1)))
"""A probe with one corner and no radius."""
