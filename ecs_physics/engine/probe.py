"""The one sweep that serves shape casts, bullets and characters, and its standing counterpart."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from ecs_physics.core.geometry import Geometry
from ecs_physics.core.memo import Memo, new
from ecs_physics.core.vectors import Point
from ecs_physics.engine import protocol
from ecs_physics.engine.chipmunk import ALL_BITS
from ecs_physics.engine.model import Model, Surface
from ecs_physics.engine.one_way import faces
from ecs_physics.engine.rigid import Rigid

RESTING = 0.01
"""Metres. An overlap of no more than this is a resting contact."""

_probes: Memo[tuple[Geometry, memoryview, float]] = Memo(32)
"""By identity, because to hash a geometry costs as much as to sweep it. Holding it keeps its id from being reused."""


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
        return surface.one_way is None or faces(surface.one_way, *rigid.rotation(), (self.nx, self.ny))

    @property
    def normal(self) -> Point:
        """`nx` and `ny`."""
        return self.nx, self.ny


def named(found: Iterable[protocol.Meeting]) -> list[Meeting]:
    """The kernel's tuples, nearest first, in an order that does not depend on pymunk's tree."""
    meetings = [new(Meeting, each) for each in found]
    if len(meetings) > 1:
        meetings.sort(key=lambda each: (each.measure, -each.on_outline, each))
    return meetings


def probe_of(geometry: Geometry) -> memoryview:
    """A geometry's pieces, as the kernel takes them."""
    return measured_probe(geometry)[1]


def measured_probe(geometry: Geometry) -> tuple[Geometry, memoryview, float]:
    """The geometry, its pieces, and its thickness, taken as that of a rod with the same area and spread."""
    if known := _probes.get(id(geometry)):
        return known
    length = math.sqrt(12 * geometry._spread().gyration)
    thickness = geometry.area / length if length else 0.0
    return _probes.keep(id(geometry), (geometry, Model([Surface(geometry)]).numbers, thickness))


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
