"""A shape compiled for the engine, once, however many bodies carry it."""

import math
import random
from array import array
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ecs_physics.core.geometry import Circle, Geometry
from ecs_physics.core.geometry.piece import Piece
from ecs_physics.core.vectors import Floats, Point
from ecs_physics.engine.protocol import JUDGED, PLAIN, WATCHED

HEADER, PART = 15, 2
"""How many numbers come before a piece's corners, and where its part is. `Piece` in kernel.h names them all."""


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
    """One piece of a model."""

    surface: Surface
    piece: Piece
    kind: int
    start: int
    """Where its numbers are."""


class Model:
    """The pieces of some surfaces, in one block of numbers that the kernel reads and pymunk's shapes point into."""

    __slots__ = ("_ends", "_outlines", "moulds", "numbers", "shuffled", "starts", "surfaces")

    def __init__(self, surfaces: Sequence[Surface]) -> None:
        numbers: list[float] = []
        self.moulds: list[Mould] = []
        self._ends = [0]
        self._outlines: dict[int, Floats] = {}
        for surface in surfaces:
            pieces = surface.geometry._pieces()
            # One reach for a whole geometry gives both sides of a seam the same tolerance.
            reach = max([max(abs(x), abs(y)) + p.radius for p in pieces for x, y in p.points], default=0.0)
            for piece in pieces:
                self.moulds.append(Mould(surface, piece, _kind_of(surface, piece), len(numbers)))
                numbers += _record(len(self.moulds) - 1, self.moulds[-1], reach)
            self._ends.append(len(numbers))
        self.surfaces, self.numbers = tuple(surfaces), memoryview(array("d", numbers))
        # Pymunk's tree never rebalances, and many pieces added in order would make it a list.
        self.shuffled = random.Random(0).sample(self.moulds, len(self.moulds)) if len(self.moulds) > 8 else self.moulds
        self.starts = [mould.start for mould in self.shuffled]

    def outline_around(self, piece: int) -> Floats:
        """Every run of the outline of the geometry that a piece is of, as rows of ax, ay, bx, by."""
        geometry = self.moulds[piece].surface.geometry
        if id(geometry) not in self._outlines:
            runs = dict.fromkeys(run for each in geometry._pieces() for run in each.edges or ())
            self._outlines[id(geometry)] = np.array(list(runs), np.float64)
        return self._outlines[id(geometry)]

    def numbers_of(self, surface: int) -> memoryview:
        """The pieces of one surface, as a probe."""
        return self.numbers[self._ends[surface] : self._ends[surface + 1]]


def _kind_of(surface: Surface, piece: Piece) -> int:
    if surface.sensor:
        return PLAIN
    if surface.surface_velocity != (0.0, 0.0):
        return WATCHED
    return PLAIN if piece.edges is None and surface.one_way is None else JUDGED


def _record(index: int, mould: Mould, reach: float) -> list[float]:
    surface, piece, points = mould.surface, mould.piece, mould.piece.points
    rim = () if piece.edges is None else piece.edges + piece.neighbours
    core = _thin_box(points[0], points[1], piece.radius * 1e-7) if len(points) == 2 and piece.radius else points
    own = -1 if piece.edges is None else len(piece.edges)
    numbers = [
        0,
        index,
        surface.part,
        surface.sensor,
        surface.restitution,
        piece.radius,
        reach,
        len(points),
        own,
        len(rim),
    ]
    # Pymunk multiplies two frictions, so their roots give the geometric mean.
    numbers += (math.sqrt(surface.friction), mould.kind, len(core), *(surface.one_way or (0.0, 0.0)))
    for (ax, ay), (bx, by) in zip(points, points[1:] + points[:1], strict=True):
        length = math.hypot(bx - ax, by - ay) or 1.0
        numbers += (ax, ay, (by - ay) / length, (ax - bx) / length)
    numbers += points[0]
    for ax, ay, bx, by in rim:
        length = math.hypot(bx - ax, by - ay)
        numbers += (ax, ay, (by - ay) / length, (ax - bx) / length, bx, by)
    for corner in core:
        numbers += corner
    numbers[0] = len(numbers)
    return numbers


def _thin_box(a: Point, b: Point, half_width: float) -> list[Point]:
    """A capsule's core. Pymunk's rays miss the round ends of a thick segment, but not those of a rounded box."""
    (ax, ay), (bx, by) = a, b
    half_width = max(half_width, 1e-14 * max(abs(ax), abs(ay), abs(bx), abs(by)))
    scale = half_width / math.hypot(bx - ax, by - ay)
    x, y = (by - ay) * scale, (ax - bx) * scale
    return [(ax + x, ay + y), (bx + x, by + y), (bx - x, by - y), (ax - x, ay - y)]


POINT = memoryview(array("d", _record(0, Mould(Surface(Circle(1)), Piece(((0.0, 0.0),)), PLAIN, 0), 0.0)))
"""A probe with one corner and no radius."""
