"""A shape compiled for the engine, once, however many bodies carry it."""

import math
import random
from array import array
from collections.abc import Sequence
from typing import NamedTuple

from ecs_physics.core.geometry import Geometry
from ecs_physics.core.geometry.piece import Piece
from ecs_physics.core.vectors import Point
from ecs_physics.engine.chipmunk import Pointer, ffi, lib
from ecs_physics.engine.protocol import JUDGED, PLAIN, WATCHED

HEADER = 10
"""The numbers before a piece's corners. `Piece` in kernel.h names them."""


class Surface(NamedTuple):
    """One geometry with its material."""

    geometry: Geometry
    part: int = 0
    density: float = 1.0
    friction: float = 0.0
    restitution: float = 0.0
    sensor: bool = False
    one_way: Point | None = None
    surface_velocity: Point = (0.0, 0.0)


class Mould(NamedTuple):
    """All that it takes to make one of pymunk's shapes."""

    number: int
    surface: Surface
    piece: Piece
    record: Pointer
    kind: int

    def cast(self, body: Pointer) -> Pointer:
        """A new shape on `body`, in no space."""
        points, radius = self.piece.points, self.piece.radius
        if len(points) == 1:
            shape = lib.cpCircleShapeNew(body, radius, points[0])
        elif len(points) > 2:
            shape = lib.cpPolyShapeNewRaw(body, len(points), points, 0.0)
        elif radius:
            shape = lib.cpPolyShapeNewRaw(body, 4, _thin_box(points[0], points[1], radius * 1e-7), radius)
        else:
            shape = lib.cpSegmentShapeNew(body, points[0], points[1], 0.0)
        lib.cpShapeSetUserData(shape, self.record)
        # Pymunk multiplies two frictions, so their roots give the geometric mean.
        lib.cpShapeSetFriction(shape, math.sqrt(self.surface.friction))
        return shape


class Model:
    """The pieces of some surfaces, in one block of numbers that the kernel reads."""

    __slots__ = ("_base", "_ends", "moulds", "numbers", "shuffled", "surfaces")

    def __init__(self, surfaces: Sequence[Surface]) -> None:
        numbers: list[float] = []
        found: list[tuple[Surface, Piece, int]] = []
        self._ends = [0]
        for surface in surfaces:
            pieces = surface.geometry._pieces()
            # One reach for a whole geometry gives both sides of a seam the same tolerance.
            reach = max([max(abs(x), abs(y)) + p.radius for p in pieces for x, y in p.points], default=0.0)
            for piece in pieces:
                found.append((surface, piece, len(numbers)))
                _write_record(numbers, len(found) - 1, surface, piece, reach)
            self._ends.append(len(numbers))
        self.surfaces = tuple(surfaces)
        self.numbers = memoryview(array("d", numbers))
        self._base = ffi.from_buffer("double[]", self.numbers)
        self.moulds = self.shuffled = [
            Mould(number, surface, piece, self._base + start, _kind_of(surface, piece))
            for number, (surface, piece, start) in enumerate(found)
        ]
        if len(found) > 8:
            # Pymunk's tree never rebalances, and pieces added in order would make it a list.
            self.shuffled = random.Random(0).sample(self.moulds, len(found))

    def numbers_of(self, surface: int) -> memoryview:
        """The pieces of one surface, as a probe."""
        return self.numbers[self._ends[surface] : self._ends[surface + 1]]


def _kind_of(surface: Surface, piece: Piece) -> int:
    if surface.sensor:
        return PLAIN
    if surface.surface_velocity != (0.0, 0.0):
        return WATCHED
    return PLAIN if piece.edges is None and surface.one_way is None else JUDGED


def _write_record(numbers: list[float], index: int, surface: Surface, piece: Piece, reach: float) -> None:
    points = piece.points
    rim = () if piece.edges is None else piece.edges + piece.neighbours
    size = HEADER + 4 * len(points) + 2 + 6 * len(rim)
    own = -1 if piece.edges is None else len(piece.edges)
    numbers += (size, index, surface.part, surface.sensor, surface.restitution, piece.radius, reach)
    numbers += (len(points), own, len(rim))
    for (ax, ay), (bx, by) in zip(points, points[1:] + points[:1], strict=True):
        length = math.hypot(bx - ax, by - ay) or 1.0
        numbers += (ax, ay, (by - ay) / length, (ax - bx) / length)
    numbers += points[0]
    for ax, ay, bx, by in rim:
        length = math.hypot(bx - ax, by - ay)
        numbers += (ax, ay, (by - ay) / length, (ax - bx) / length, bx, by)


def _thin_box(a: Point, b: Point, half_width: float) -> list[Point]:
    """A capsule's core. Pymunk's rays miss the round ends of a thick segment, but not those of a rounded box."""
    (ax, ay), (bx, by) = a, b
    half_width = max(half_width, 1e-14 * max(abs(ax), abs(ay), abs(bx), abs(by)))
    scale = half_width / math.hypot(bx - ax, by - ay)
    x, y = (by - ay) * scale, (ax - bx) * scale
    return [(ax + x, ay + y), (bx + x, by + y), (bx - x, by - y), (ax - x, ay - y)]
