"""Queries with a probe, which is the pieces of a geometry: what is near it, and what it meets as it moves."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from ecs_physics.core.geometry import Geometry
from ecs_physics.core.geometry.base import mass_data_of
from ecs_physics.core.memo import Memo, new
from ecs_physics.core.vectors import Point
from ecs_physics.engine.model import Model, Surface
from ecs_physics.engine.protocol import Selection, ShapeHitRecord
from ecs_physics.engine.rigid import Rigid
from ecs_physics.engine.space import Space

RESTING = 0.01
"""Metres. An overlap of no more than this is a resting contact."""

known_probes: Memo[tuple[Geometry, bytes, float]] = Memo(32)
"""The probes of recent geometries by `id`, as hashing one is slow. Each entry keeps its geometry, and so its id."""


class ShapeHit(NamedTuple):
    """Where a probe has met one piece of a body."""

    id: int
    part: int
    layer: int
    piece: int
    own_part: int
    on_outline: int
    """It is 0 if the normal may be that of a seam between pieces, and not of the outline."""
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
        """Return the surface that was met, given the body that it belongs to."""
        return rigid.model.surface_of[self.piece]

    @property
    def normal(self) -> Point:
        """The unit normal, which points at the probe."""
        return self.nx, self.ny


def near(
    space: Space,
    probe: bytes,
    position: Point,
    angle: float,
    selection: Selection,
    *,
    reach: float = 0.0,
    nearest_only: bool = False,
) -> list[ShapeHit]:
    """The pieces within reach of a standing probe, nearest first."""
    return named(space.kernel.near(probe, position, angle, reach, *selection, nearest_only))


def sweep(
    space: Space,
    probe: bytes,
    position: Point,
    angle: float,
    translation: Point,
    selection: Selection,
    *,
    tolerance: float,
    first_only: bool = True,
) -> list[ShapeHit]:
    """The pieces that a moving probe meets, or the first and its ties. An overlap of up to `tolerance` is resting."""
    return named(space.kernel.sweep(probe, position, angle, translation, *selection, first_only, tolerance))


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
    if known := known_probes.get(id(geometry)):
        return known
    length = math.sqrt(12 * mass_data_of(geometry).gyration)
    thickness = geometry.area / length if length else 0.0
    return known_probes.keep(id(geometry), (geometry, Model([Surface(geometry)]).pieces, thickness))
