"""The one sweep that serves shape casts, bullets and characters, and its standing counterpart."""

import functools
from collections.abc import Iterable
from typing import NamedTuple

from ecs_physics.core.geometry import Geometry
from ecs_physics.core.vectors import Point
from ecs_physics.engine import protocol
from ecs_physics.engine.chipmunk import ALL_BITS
from ecs_physics.engine.judge import faces
from ecs_physics.engine.model import HEADER, Model, Surface
from ecs_physics.engine.rigid import Rigid

RESTING = 0.01
"""Metres. An overlap of no more than this is a resting contact."""


class Meeting(NamedTuple):
    """A probe against one piece of a body."""

    id: int
    part: int
    layer: int
    piece: int
    own_part: int
    on_outline: int
    """0 if the normal may be a seam's."""
    measure: float
    """The share of a sweep that came before it, or the distance from a standing probe."""
    gap: float
    """The distance at the start, negative by the depth of an overlap."""
    x: float
    y: float
    nx: float
    """The normal points at the probe."""
    ny: float

    def surface_on(self, rigid: Rigid) -> Surface:
        """What was met, given the body that it belongs to."""
        return rigid.model.moulds[self.piece].surface

    def is_solid_side_of(self, rigid: Rigid) -> bool:
        """False for the open sides of a one-way shape."""
        surface = self.surface_on(rigid)
        return surface.one_way is None or faces(surface, *rigid.rotation(), (self.nx, self.ny))

    @property
    def normal(self) -> Point:
        """`nx` and `ny`."""
        return self.nx, self.ny


def named(found: Iterable[protocol.Meeting]) -> list[Meeting]:
    """The kernel's tuples, nearest first, in an order that does not depend on pymunk's tree."""
    meetings = [tuple.__new__(Meeting, each) for each in found]
    if len(meetings) > 1:
        meetings.sort(key=lambda each: (each.measure, -each.on_outline, each))
    return meetings


def probe_of(geometry: Geometry) -> memoryview:
    """A geometry's pieces, as the kernel takes them."""
    return _small_probe(geometry) if len(geometry._pieces()) == 1 else Model([Surface(geometry)]).numbers


@functools.lru_cache(maxsize=64)
def _small_probe(geometry: Geometry) -> memoryview:
    return Model([Surface(geometry)]).numbers


def _point_probe() -> memoryview:
    numbers = memoryview(bytearray(8 * (HEADER + 6))).cast("d")
    numbers[0], numbers[7], numbers[8] = len(numbers), 1, -1
    return numbers  # type: ignore[return-value]


POINT = _point_probe()
"""A probe with one corner and no radius."""


def still_overlaps(owner: Rigid, part: int, other: Rigid) -> bool:
    """Whether one part of a body overlaps a solid part of another."""
    pose, kernel = (*owner.position(), owner.angle()), owner.space.kernel
    return any(
        meeting.id == other.id and not meeting.surface_on(other).sensor
        for index, surface in enumerate(owner.model.surfaces)
        if surface.part == part and surface.sensor
        for meeting in named(
            kernel.near(owner.model.numbers_of(index), *pose, 0.0, ALL_BITS, owner.id, False, 0.0, 0.0)
        )
    )
