"""The sweep that serves shape casts and characters, and its standing counterpart."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from ecs_physics.core.geometry import Geometry
from ecs_physics.core.memo import Memo, new
from ecs_physics.core.vectors import Point
from ecs_physics.engine.model import Model, Surface
from ecs_physics.engine.protocol import ShapeHitRecord
from ecs_physics.engine.rigid import Rigid
from ecs_physics.engine.space import Space

RESTING = 0.01
"""Metres. An overlap of no more than this is a resting contact."""

_probes: Memo[tuple[Geometry, bytes, float]] = Memo(32)
"""By identity, because to hash a geometry costs as much as to sweep it. Holding it keeps its id from being reused."""


class ShapeHit(NamedTuple):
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
        return rigid.model.surface_of[self.piece]

    @property
    def normal(self) -> Point:
        """`nx` and `ny`."""
        return self.nx, self.ny


def near(
    space: Space,
    probe: bytes,
    position: Point,
    angle: float,
    selection: tuple[int, int],
    *,
    reach: float = 0.0,
    nearest_only: bool = False,
) -> list[ShapeHit]:
    """The pieces within reach of a standing probe, nearest first. `selection` is a mask and an ignored body's id."""
    return named(space.kernel.near(probe, position, angle, reach, *selection, nearest_only, 0.0, 0.0))


def named(found: Iterable[ShapeHitRecord]) -> list[ShapeHit]:
    """The kernel's tuples, nearest first, in an order that does not depend on the broadphase."""
    hits = [new(ShapeHit, each) for each in found]
    if len(hits) > 1:
        hits.sort(key=lambda each: (each.measure, -each.on_outline, each))
    return hits


def probe_of(geometry: Geometry) -> bytes:
    """A geometry's pieces, as the kernel takes them."""
    return measured_probe(geometry)[1]


def measured_probe(geometry: Geometry) -> tuple[Geometry, bytes, float]:
    """The geometry, its pieces, and its thickness, taken as that of a rod with the same area and spread."""
    if known := _probes.get(id(geometry)):
        return known
    length = math.sqrt(12 * geometry._spread().gyration)
    thickness = geometry.area / length if length else 0.0
    return _probes.keep(id(geometry), (geometry, Model([Surface(geometry)]).pieces, thickness))
