"""The polygon, convex or not."""

from collections.abc import Iterable
from typing import Any

from ecs_physics.core.checks import refuse
from ecs_physics.core.errors import GeometryError
from ecs_physics.core.geometry.base import Geometry
from ecs_physics.core.geometry.crossings import refuse_crossings
from ecs_physics.core.geometry.decomposition import decompose
from ecs_physics.core.geometry.exact import in_ring
from ecs_physics.core.geometry.limits import MAX_POINTS
from ecs_physics.core.geometry.paths import as_outline, corners, distinct, reach_of, read_points
from ecs_physics.core.geometry.rings import refuse_needles, solid_ring
from ecs_physics.core.vectors import PointLike, Vec2


class Polygon(Geometry, tag="polygon"):
    """The solid inside an outline of up to 10,000 points, which may be concave but not cross or touch itself.

    Either winding will do, and so will a repeated closing point and repeated or collinear neighbours.

    >>> Polygon([(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)]).area
    3.0
    """

    __slots__ = ("_points", "_ring")

    def __init__(self, points: Iterable[PointLike]) -> None:
        self._points = read_points(points, MAX_POINTS)
        path, _ = distinct(self._points)
        ring = corners(path, closed=True)
        if len(ring) < 3:
            raise refuse("points", "at least 3 corners around an area, not all on one line", path, GeometryError)
        refuse_crossings(ring, closed=True, may_touch=False)
        self._ring, self._known_spread = solid_ring("points", ring)
        self._known_pieces = decompose(self._ring)
        refuse_needles(self._known_pieces, reach_of(ring))

    @property
    def points(self) -> tuple[Vec2, ...]:
        """The points as they were given."""
        return self._points

    def outlines(self) -> list[list[Vec2]]:
        """One loop through the points where the outline turns."""
        return [as_outline(self._ring)]

    def _arguments(self) -> dict[str, Any]:
        return {"points": self._points}

    def _contains(self, x: float, y: float) -> bool:
        return in_ring(self._ring, x, y)
