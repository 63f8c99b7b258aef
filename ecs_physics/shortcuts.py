"""The calls of the collision system and the query system, as `World` offers them too."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecs_physics.components.body import Body
from ecs_physics.core.geometry import Geometry
from ecs_physics.core.layers import Layer
from ecs_physics.core.vectors import Floats, PointLike
from ecs_physics.engine.quick import QueryScope, cast_hit, ray_hit
from ecs_physics.systems.collision.materials import LayerMaterial
from ecs_physics.systems.collision.system import CollisionSystem
from ecs_physics.systems.query.filters import FilterLike
from ecs_physics.systems.query.hits import Hit, Hits
from ecs_physics.systems.query.system import QuerySystem, ShortAnswer


class Shortcuts:
    """The base of `World`, with the calls that it hands to its collision system and its query system."""

    __slots__ = ("_collisions", "_queries", "_scope")
    _collisions: CollisionSystem
    _queries: QuerySystem
    _scope: QueryScope
    """One more call in Python would be a tenth of a ray, so the short ways are tried from here."""

    @property
    def collisions(self) -> CollisionSystem:
        """The system that applies the matrix to contacts."""
        return self._collisions

    @property
    def queries(self) -> QuerySystem:
        """The system that answers queries, and never sees the matrix."""
        return self._queries

    def set_layer_collision(self, a: Layer, b: Layer, enabled: bool) -> None:
        """Set whether two layers, or a layer and itself, collide, from the next step on. Queries ignore it."""
        self._collisions.set_layer_collision(a, b, enabled)

    def layers_collide(self, a: Layer, b: Layer) -> bool:
        """Return whether two layers collide, in either order."""
        return self._collisions.layers_collide(a, b)

    def set_layer_material(
        self, a: Layer, b: Layer, *, friction: float | None = None, restitution: float | None = None
    ) -> None:
        """Give the contacts between two layers these values in place of their shapes' mixed ones. None is mixed."""
        self._collisions.set_layer_material(a, b, friction=friction, restitution=restitution)

    def layer_material(self, a: Layer, b: Layer) -> LayerMaterial:
        """Return the `friction` and the `restitution` that two layers were given, in either order."""
        return self._collisions.layer_material(a, b)

    def set_body_collision(self, a: Body, b: Body, enabled: bool) -> None:
        """Turn the collisions of two bodies off, or on again, as for a shot and its shooter. Queries ignore it."""
        self._collisions.set_body_collision(a, b, enabled)

    @property
    def collision_matrix(self) -> NDArray[np.bool_]:
        """A read-only 32 x 32 copy of the matrix, in which layer number n is row and column n - 1."""
        return self._collisions.collision_matrix

    def raycast(self, start: PointLike, end: PointLike, filter: FilterLike = None) -> Hit | None:
        """Return the nearest hit on the way from `start` to `end`, or None.

        A ray that starts inside a body hits it at distance 0, so leave a shooter out with `{"ignore": body}`.
        """
        hit: ShortAnswer = ray_hit(self._scope, start, end, filter)
        return self._queries.raycast(start, end, filter) if hit is False else hit

    def raycast_all(self, start: PointLike, end: PointLike, filter: FilterLike = None) -> list[Hit]:
        """Return one hit for each body on the way from `start` to `end`, nearest first."""
        return self._queries.raycast_all(start, end, filter)

    def raycast_many(self, starts: ArrayLike, ends: ArrayLike, filter: FilterLike = None) -> Hits:
        """Cast a ray for each row of two arrays of shape (N, 2), at C speed. Either array may be one point."""
        return self._queries.raycast_many(starts, ends, filter)

    def scan(self, origin: PointLike, angles: ArrayLike, distance: float, filter: FilterLike = None) -> Hits:
        """Cast a lidar's fan: a ray of `distance` world units for each angle, in radians and in any order."""
        return self._queries.scan(origin, angles, distance, filter)

    def scan_many(
        self, origins: ArrayLike, headings: ArrayLike, angles: ArrayLike, distance: float, filter: FilterLike = None
    ) -> Floats:
        """Cast a fan of R angles from each of M poses, and return the distances in an array of shape (M, R).

        The angles count from each pose's heading, in radians. `origins` or `headings` may be one value for all.
        """
        return self._queries.scan_many(origins, headings, angles, distance, filter)

    def shape_cast(
        self, geometry: Geometry, start: PointLike, end: PointLike, filter: FilterLike = None, *, angle: float = 0.0
    ) -> Hit | None:
        """Return the first hit of a geometry that moves from `start` to `end` at a fixed `angle`, or None."""
        hit: ShortAnswer = cast_hit(self._scope, geometry, start, end, filter, angle)
        return self._queries.shape_cast(geometry, start, end, filter, angle=angle) if hit is False else hit

    def overlap(
        self, geometry: Geometry, position: PointLike = (0, 0), filter: FilterLike = None, *, angle: float = 0.0
    ) -> list[Body]:
        """Return the bodies that a geometry overlaps, each once, in creation order."""
        return self._queries.overlap(geometry, position, filter, angle=angle)

    def query_point(self, point: PointLike, filter: FilterLike = None) -> list[Body]:
        """Return the bodies that have the point strictly inside, in creation order."""
        return self._queries.query_point(point, filter)

    def nearest(self, point: PointLike, max_distance: float, filter: FilterLike = None) -> Hit | None:
        """Return a hit on the closest surface within `max_distance`, which may be infinite, or None."""
        return self._queries.nearest(point, max_distance, filter)
