"""The system that answers questions about space. It never sees the collision matrix."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ecs_physics.components.body import Body
from ecs_physics.core import checks
from ecs_physics.core.elementary import length
from ecs_physics.core.errors import GeometryError, InvalidValueError
from ecs_physics.core.filters import FilterLike, read_filter
from ecs_physics.core.geometry import Geometry
from ecs_physics.core.hits import Hit, Hits, RayHit
from ecs_physics.core.layers import EVERY_LAYER
from ecs_physics.core.vectors import Point, PointLike
from ecs_physics.engine.model import POINT
from ecs_physics.engine.probe import RESTING, ShapeHit, measured_probe, named, near, probe_of
from ecs_physics.engine.protocol import HitArrays
from ecs_physics.engine.thin_probes import ThinProbe
from ecs_physics.systems.registry import Registry

LONGEST = 4e9
"""Further than any two points within the limit are apart."""


class QuerySystem:
    """Rays, sweeps and overlaps, selected by a filter and never by the collision matrix. It is `world.queries`.

    A query changes nothing. One that starts inside a shape hits it at distance 0, and of equally near hits the oldest
    body's wins. Sensors are hit like anything else, so give them a layer of their own.
    """

    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    def raycast(self, start: PointLike, end: PointLike, filter: FilterLike = None) -> Hit | None:
        """The nearest hit on the way from `start` to `end`, or None.

        A ray that ends on a surface hits it. One that starts exactly on a surface hits it only when heading in.
        """
        registry = self._registry
        mask, ignored = (EVERY_LAYER, 0) if filter is None and not registry.closed else self._select(filter)
        found = registry.space.kernel.raycast(start, end, mask, ignored)
        if found is False:  # The kernel checks plain tuples itself, which is most of the time and much quicker.
            found = registry.space.kernel.raycast(checks.point("start", start), checks.point("end", end), mask, ignored)
        return Hit(registry.bodies[found[0]], registry.layers.by_number[found[2]], found) if found else None

    def raycast_all(self, start: PointLike, end: PointLike, filter: FilterLike = None) -> list[Hit]:
        """One hit for each body on the ray, nearest first."""
        ray = checks.point("start", start), checks.point("end", end), *self._select(filter)
        first: dict[int, RayHit] = {}
        for found in self._registry.space.kernel.raycast_all(*ray):
            first.setdefault(found[0], found)
        return [self._hit(found) for found in first.values()]

    def raycast_many(self, starts: ArrayLike, ends: ArrayLike, filter: FilterLike = None) -> Hits:
        """`raycast` for arrays of shape (N, 2), at C speed. Either may be one point."""
        mask, ignored = self._select(filter)
        starts, ends = checks.array("starts", starts, 2), checks.array("ends", ends, 2)
        if len(starts) != len(ends):
            if 1 not in (len(starts), len(ends)):
                raise InvalidValueError(
                    f"starts and ends must be equally many, or one point; got {len(starts)} and {len(ends)}"
                )
            starts, ends = (np.ascontiguousarray(each) for each in np.broadcast_arrays(starts, ends))
        arrays = _new_arrays(len(starts))
        self._registry.space.kernel.raycast_many(starts, ends, mask, ignored, arrays)
        return Hits(*arrays)

    def scan(self, origin: PointLike, angles: ArrayLike, distance: float, filter: FilterLike = None) -> Hits:
        """A lidar's fan: one ray for each angle, in radians and in any order. It is quicker than `raycast_many`."""
        mask, ignored = self._select(filter)
        origin, distance = checks.point("origin", origin), checks.number("distance", distance, 0)
        floats = checks.array("angles", angles, None, limit=None)
        arrays = _new_arrays(len(floats))
        if not self._registry.space.kernel.scan(origin, floats, distance, mask, ignored, arrays):
            checks.array("angles", angles, None)
        return Hits(*arrays)

    def shape_cast(
        self, geometry: Geometry, start: PointLike, end: PointLike, filter: FilterLike = None, *, angle: float = 0.0
    ) -> Hit | None:
        """The first hit of a geometry swept from `start` to `end`: `point` is where they touch, after `distance`.

        One that starts in resting contact, within 1 cm, hits that surface only when heading in.
        """
        mask, ignored = self._select(filter)
        if not isinstance(geometry, Geometry):
            raise _not_a_geometry(geometry)
        (_, probe, thickness), angle = measured_probe(geometry), checks.number("angle", angle)
        (x, y), (end_x, end_y) = checks.point("start", start), checks.point("end", end)
        space, dx, dy = self._registry.space, end_x - x, end_y - y
        resting = RESTING * space.settings.length_unit
        found = space.kernel.sweep(probe, (x, y), angle, (dx, dy), mask, ignored, True, resting, 0.0, 0.0, 0.0)
        if thickness < 2 * resting:
            found = list(self._thin(geometry, (x, y), angle, (mask, ignored)).first_hits((dx, dy), named(found)))
        if not found:
            return None
        body_id, part, layer, _, _, _, share, gap, at_x, at_y, nx, ny = (
            found[0] if len(found) == 1 else _oldest(named(found), resting)
        )
        if gap < -resting:
            at_x, at_y, nx, ny = x, y, 0.0, 0.0
        return self._hit((body_id, part, layer, at_x, at_y, nx, ny, share * length(dx, dy), share))

    def overlap(
        self, geometry: Geometry, position: PointLike = (0, 0), filter: FilterLike = None, *, angle: float = 0.0
    ) -> list[Body]:
        """The bodies that a geometry overlaps, each once, in creation order. Only to touch is not to overlap."""
        if not isinstance(geometry, Geometry):
            raise _not_a_geometry(geometry)
        angle, position = checks.number("angle", angle), checks.point("position", position)
        selection = self._select(filter)
        found = near(self._registry.space, probe_of(geometry), position, angle, selection)
        overlapped = [each for each in found if each.gap < 0]
        if not geometry.area and len(overlapped) < len(found):
            overlapped += self._thin(geometry, position, angle, selection).entered()
        return self._bodies(overlapped)

    def query_point(self, point: PointLike, filter: FilterLike = None) -> list[Body]:
        """The bodies that have the point strictly inside, in creation order."""
        point = checks.point("point", point)
        found = near(self._registry.space, POINT, point, 0.0, self._select(filter))
        return self._bodies([each for each in found if each.gap < 0 or self._encloses(each, point)])

    def nearest(self, point: PointLike, max_distance: float, filter: FilterLike = None) -> Hit | None:
        """A hit on the closest surface within `max_distance`, which may be infinite, or None."""
        point, furthest = checks.point("point", point), checks.number("max_distance", max_distance, 0, math.inf)
        limit = min(furthest, LONGEST)
        # The search widens, so that a generous distance does not visit the whole world.
        reach = min(limit, 2 * self._registry.space.settings.length_unit)
        selection = self._select(filter)
        while not (found := near(self._registry.space, POINT, point, 0.0, selection, reach=reach, nearest_only=True)):
            if reach == limit:
                return None
            reach = min(limit, 4 * reach)
        best = _oldest(found)
        inside = best.gap < 0 or (best.gap == 0 and self._encloses(best, point))
        distance = min(best.measure, furthest)
        return self._hit(
            (*best[:3], *((*point, 0.0, 0.0) if inside else best[8:]), distance, distance and distance / furthest)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return self._registry.reduce("queries", 0)

    def _select(self, given: object) -> tuple[int, int]:
        """A filter as a mask and the id of the ignored body. Its handles are checked anew at each query."""
        registry = self._registry
        registry.check_open()
        if given is None:
            return EVERY_LAYER, 0
        layers, mask, ignore = read_filter(given)
        for layer in layers:
            if layer._table is not registry.layers:
                registry.layers.own("a filter's layer", layer)
            mask |= layer._bit
        return mask or EVERY_LAYER, 0 if ignore is None else registry.own("a filter's ignore", ignore).id

    def _thin(self, geometry: Geometry, at: Point, angle: float, selection: tuple[int, int]) -> ThinProbe:
        space = self._registry.space
        return ThinProbe(space, geometry, at, angle, selection, RESTING * space.settings.length_unit)

    def _encloses(self, hit: ShapeHit, point: Point) -> bool:
        """Exactly, for a point that is too close to a piece's boundary for the kernel to call."""
        rigid = self._registry.bodies[hit.id]._live()
        return hit.surface_on(rigid).geometry._contains(*rigid.to_local(point))

    def _bodies(self, hits: list[ShapeHit]) -> list[Body]:
        return [self._registry.bodies[body_id] for body_id in sorted({hit.id for hit in hits})]

    def _hit(self, found: Any) -> Hit:
        return Hit(self._registry.bodies[found[0]], self._registry.layers.by_number[found[2]], found)


def _not_a_geometry(given: object) -> Exception:
    return checks.refuse("geometry", "a geometry, such as Circle(0.5) or Box(1, 1)", given, GeometryError)


def _oldest(ties: list[ShapeHit], resting: float = 0.0) -> ShapeHit:
    return min(ties, key=lambda each: (each.id, each.part, each.gap >= -resting, -each.on_outline, each.gap))


def _new_arrays(count: int) -> HitArrays:
    empty, pairs = np.empty, (count, 2)
    whole = empty(count, np.int64), empty(count, np.int64)
    return empty(count, np.bool_), *whole, empty(pairs), empty(pairs), empty(count), empty(count)
