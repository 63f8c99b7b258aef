"""Queries with rays."""

import numpy as np

from ecs_physics.core.vectors import Floats, Point
from ecs_physics.engine.protocol import HitArrays, RayHit, Selection
from ecs_physics.engine.space import Space
from ecs_physics.engine.tables import Slots


def cast_through(space: Space, start: Point, end: Point, selection: Selection) -> list[RayHit]:
    """Return a hit for each piece on a ray, nearest first."""
    return space.kernel.raycast_all(start, end, *selection)


def cast_many(space: Space, starts: Floats, ends: Floats, selection: Selection) -> HitArrays:
    """Return the nearest hit of each ray."""
    hits = blank_hits(len(starts))
    space.kernel.raycast_many(starts, ends, *selection, hits)
    return hits


def cast_fan(space: Space, origin: Point, angles: Floats, distance: float, selection: Selection) -> HitArrays | None:
    """Return the nearest hit at each angle, or None if an angle is not a number within the limit."""
    hits = blank_hits(len(angles))
    return hits if space.kernel.scan(origin, angles, distance, *selection, hits) else None


def cast_fans(
    space: Space, origins: Floats, headings: Floats, angles: Floats, distance: float, *, mask: int, ignored: Slots
) -> Floats:
    """Return the distance at each angle from each pose. `ignored` has a body's id, or 0, for each pose."""
    distances = np.empty((len(origins), len(angles)))
    space.kernel.scan_many(origins, headings, angles, distance, mask, ignored, distances)
    return distances


def blank_hits(*shape: int) -> HitArrays:
    """Return the memory for the hits of an array of rays."""
    empty, pairs = np.empty, (*shape, 2)
    whole = empty(shape, np.int64), empty(shape, np.int64)
    return empty(shape, np.bool_), *whole, empty(pairs), empty(pairs), empty(shape), empty(shape)
