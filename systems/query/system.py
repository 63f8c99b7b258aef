"""The system that answers questions about space. It never sees the collision matrix."""

import math
from collections.abc import Callable
from operator import attrgetter
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ecs_physics.components.body import Body
from ecs_physics.components.body_state import BodyState
from ecs_physics.components.grid_place import place_of
from ecs_physics.core import checks
from ecs_physics.core.attributes import NoNewAttributes
from ecs_physics.core.elementary import length
from ecs_physics.core.errors import GeometryError, InvalidValueError
from ecs_physics.core.geometry.base import Geometry, contains
from ecs_physics.core.layers import Layer, LayerTable
from ecs_physics.core.vectors import Floats, Point, PointLike
from ecs_physics.engine import quick, rays
from ecs_physics.engine.model import POINT
from ecs_physics.engine.probe import RESTING, ShapeHit, known_probes, measured_probe, near, probe_of, sweep
from ecs_physics.engine.protocol import RayHit, Selection
from ecs_physics.engine.quick import cast_hit, ray_hit
from ecs_physics.engine.space import Space
from ecs_physics.engine.thin_probes import ThinProbe
from ecs_physics.storage.registry import Registry
from ecs_physics.storage.roster import Roster
from ecs_physics.systems.query.filters import FilterLike, QueryFilter, selection_of
from ecs_physics.systems.query.hits import Hit, Hits
from ecs_physics.systems.query.seams import SeamedProbe, has_seams

LONGEST = 4e9
"""Further than any two points within the limit are apart."""

ShortAnswer: TypeAlias = Hit | Literal[False] | None
"""What a short way returns. False means that the long way must be taken."""

quick.make_hits_directly(Registry, Space, Roster, LayerTable, BodyState, Layer, QueryFilter, Hit, place_of=place_of)


class QuerySystem(NoNewAttributes):
    """The system that answers rays, sweeps and overlaps. It is `world.queries`.

    A filter selects what a query may hit, and the collision matrix plays no part. A query changes nothing.
    One that starts inside a shape hits it at distance 0, and of equally near hits the oldest body's wins. Sensors are
    hit like anything else, so give them a layer of their own.
    """

    _instead = "give each query its own arguments"

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._scope = quick.QueryScope(
            registry, registry.space, registry.bodies, registry.layers, registry.link, registry.context.noted,
            registry.grid_ids, known_probes, RESTING,
        )  # fmt: skip

    def raycast(self, start: PointLike, end: PointLike, filter: FilterLike = None) -> Hit | None:
        """Return the nearest hit on the way from `start` to `end`, or None.

        A ray that ends on a surface hits it. One that starts exactly on a surface hits it only when heading in.
        """
        hit: ShortAnswer = ray_hit(self._scope, start, end, filter)
        if hit is not False:
            return hit
        mask, ignored = selection_of(self._registry, filter)
        found = self._registry.space.kernel.raycast(
            checks.point("start", start), checks.point("end", end), mask, ignored
        )
        return self._hit(found) if found else None

    def raycast_all(self, start: PointLike, end: PointLike, filter: FilterLike = None) -> list[Hit]:
        """Return one hit for each body on the ray, nearest first."""
        ray = checks.point("start", start), checks.point("end", end), selection_of(self._registry, filter)
        first: dict[int, RayHit] = {}
        for found in rays.cast_through(self._registry.space, *ray):
            first.setdefault(found[0], found)
        return [self._hit(found) for found in first.values()]

    def raycast_many(self, starts: ArrayLike, ends: ArrayLike, filter: FilterLike = None) -> Hits:
        """Cast a ray for each row of two arrays of shape (N, 2), at C speed. Either array may be one point."""
        selection = selection_of(self._registry, filter)
        starts, ends = checks.array("starts", starts, 2), checks.array("ends", ends, 2)
        if len(starts) != len(ends):
            if 1 not in (len(starts), len(ends)):
                raise InvalidValueError(
                    f"starts and ends must be equally many, or one point; got {len(starts)} and {len(ends)}"
                )
            starts, ends = (np.ascontiguousarray(each) for each in np.broadcast_arrays(starts, ends))
        return Hits(*rays.cast_many(self._registry.space, starts, ends, selection))

    def scan(self, origin: PointLike, angles: ArrayLike, distance: float, filter: FilterLike = None) -> Hits:
        """Cast a lidar's fan: a ray for each angle, in radians and in any order. It is quicker than `raycast_many`."""
        selection = selection_of(self._registry, filter)
        origin, distance = checks.point("origin", origin), checks.number("distance", distance, 0)
        floats = checks.array("angles", angles, None, limit=None)
        while (arrays := rays.cast_fan(self._registry.space, origin, floats, distance, selection)) is None:
            checks.array("angles", floats, None)  # It raises, and names the angle.
        return Hits(*arrays)

    def scan_many(
        self, origins: ArrayLike, headings: ArrayLike, angles: ArrayLike, distance: float, filter: FilterLike = None
    ) -> Floats:
        """Cast the same fan from M poses, and return the distances in an array of shape (M, R), as `scan` gives them.

        The R `angles` count from each pose's heading, in radians. `origins` or `headings` may be one value for all.
        """
        (mask, ignored), distance = selection_of(self._registry, filter), checks.number("distance", distance, 0)
        points, turns = checks.array("origins", origins, 2), checks.array("headings", headings, None)
        if len(points) != len(turns) and 1 not in (len(points), len(turns)):
            raise InvalidValueError(
                f"origins and headings must be equally many, or one; got {len(points)} and {len(turns)}"
            )
        count = len(turns) if len(points) == 1 else len(points)
        poses = np.broadcast_to(points, (count, 2)).copy(), np.broadcast_to(turns, count).copy()
        fan, ids = checks.array("angles", angles, None), np.full(count, ignored, np.int64)
        return rays.cast_fans(self._registry.space, *poses, fan, distance, mask=mask, ignored=ids)

    def shape_cast(
        self, geometry: Geometry, start: PointLike, end: PointLike, filter: FilterLike = None, *, angle: float = 0.0
    ) -> Hit | None:
        """Return the first hit of a geometry that moves from `start` to `end`, or None.

        The hit's `point` is where the two touch once the geometry has moved by `distance`. A geometry that starts in
        resting contact, within 1 cm, hits that surface only when heading in.
        """
        hit: ShortAnswer = cast_hit(self._scope, geometry, start, end, filter, angle)
        if hit is not False:
            return hit
        selection, space = selection_of(self._registry, filter), self._registry.space
        if not isinstance(geometry, Geometry):
            raise _not_a_geometry(geometry)
        (_, probe, thickness), resting = measured_probe(geometry), RESTING * space.settings.length_unit
        angle, (x, y), (end_x, end_y) = (
            checks.number("angle", angle),
            checks.point("start", start),
            checks.point("end", end),
        )
        dx, dy = end_x - x, end_y - y
        found = sweep(space, probe, (x, y), angle, (dx, dy), selection, tolerance=resting)
        if thickness < 2 * resting:
            found = self._thin(geometry, (x, y), angle, selection).first_hits((dx, dy), found)
        elif has_seams(geometry):
            found = SeamedProbe(space, geometry, (x, y), angle, selection, resting).first_hits((dx, dy), found)
        if not found:
            return None
        body_id, part, layer, _, _, _, share, gap, at_x, at_y, nx, ny = (
            found[0] if len(found) == 1 else _oldest(found, resting)
        )
        if gap < -resting:
            at_x, at_y, nx, ny = x, y, 0.0, 0.0
        return self._hit((body_id, part, layer, at_x, at_y, nx, ny, share * length(dx, dy), share))

    def overlap(
        self, geometry: Geometry, position: PointLike = (0, 0), filter: FilterLike = None, *, angle: float = 0.0
    ) -> list[Body]:
        """Return the bodies that a geometry overlaps, each once, in creation order. A mere touch is no overlap."""
        if not isinstance(geometry, Geometry):
            raise _not_a_geometry(geometry)
        angle, position = checks.number("angle", angle), checks.point("position", position)
        selection = selection_of(self._registry, filter)
        found = near(self._registry.space, probe_of(geometry), position, angle, selection)
        overlapped = [each for each in found if each.gap < 0]
        if not geometry.area and len(overlapped) < len(found):
            overlapped += self._thin(geometry, position, angle, selection).entered()
        elif len(overlapped) < len(found) and has_seams(geometry):
            space = self._registry.space
            probe = SeamedProbe(space, geometry, position, angle, selection, RESTING * space.settings.length_unit)
            overlapped += [each for each in found if each.gap >= 0 and probe.encloses(each)]
        return self._bodies(overlapped)

    def query_point(self, point: PointLike, filter: FilterLike = None) -> list[Body]:
        """Return the bodies that have the point strictly inside, in creation order."""
        point = checks.point("point", point)
        found = near(self._registry.space, POINT, point, 0.0, selection_of(self._registry, filter))
        return self._bodies([each for each in found if each.gap < 0 or self._encloses(each, point)])

    def nearest(self, point: PointLike, max_distance: float, filter: FilterLike = None) -> Hit | None:
        """Return a hit on the closest surface within `max_distance`, which may be infinite, or None."""
        point, furthest = checks.point("point", point), checks.number("max_distance", max_distance, 0, math.inf)
        limit = min(furthest, LONGEST)
        # The search widens, so that a generous distance does not visit the whole world.
        reach = min(limit, 2 * self._registry.space.settings.length_unit)
        selection = selection_of(self._registry, filter)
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
        return self._registry.link.reduce("queries", 0)

    def _thin(self, geometry: Geometry, at: Point, angle: float, selection: Selection) -> ThinProbe:
        space = self._registry.space
        return ThinProbe(space, geometry, at, angle, selection, RESTING * space.settings.length_unit)

    def _encloses(self, hit: ShapeHit, point: Point) -> bool:
        """Exactly, for a point that is too close to a piece's boundary for the kernel to call."""
        rigid = self._registry.bodies.by_id[hit.id].live()
        return contains(hit.surface_on(rigid).geometry, rigid.to_local(point))

    def _bodies(self, hits: list[ShapeHit]) -> list[Body]:
        return [self._registry.bodies.by_id[body_id].handle for body_id in sorted({hit.id for hit in hits})]

    def _hit(self, found: Any) -> Hit:
        body = self._registry.bodies.by_id[found[0]]
        return Hit(body.handle, self._registry.layers.by_number[found[2]], found, place_of(body))


scope_of: Callable[[QuerySystem], quick.QueryScope] = attrgetter("_scope")
"""What the short ways take of a query system."""


def _not_a_geometry(given: object) -> Exception:
    return checks.refuse("geometry", "a geometry, such as Circle(0.5) or Box(1, 1)", given, GeometryError)


def _oldest(ties: list[ShapeHit], resting: float = 0.0) -> ShapeHit:
    return min(ties, key=lambda each: (each.id, each.part, each.gap >= -resting, -each.on_outline, each.gap))
