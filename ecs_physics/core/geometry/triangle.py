"""The triangle."""

from typing import Any

from ecs_physics.core import checks
from ecs_physics.core.errors import GeometryError
from ecs_physics.core.geometry.base import Geometry
from ecs_physics.core.geometry.exact import as_whole, cross, in_ring
from ecs_physics.core.geometry.paths import as_outline
from ecs_physics.core.geometry.piece import Piece
from ecs_physics.core.geometry.rings import solid_ring
from ecs_physics.core.geometry.triangle_query import point_in_triangle
from ecs_physics.core.vectors import PointLike, Vec2


class Triangle(Geometry, tag="triangle"):
    """A solid triangle, of either winding."""

    __slots__ = ("_a", "_b", "_c")

    def __init__(self, a: PointLike, b: PointLike, c: PointLike) -> None:
        self._a = checks.point("a", a, GeometryError)
        self._b = checks.point("b", b, GeometryError)
        self._c = checks.point("c", c, GeometryError)
        ring, self._known_mass_data = solid_ring("a, b and c", (self._a, self._b, self._c))
        self._known_pieces = (Piece(ring),)

    @property
    def a(self) -> Vec2:
        """The triangle's first corner, in its body's frame."""
        return Vec2(*self._a)

    @property
    def b(self) -> Vec2:
        """The triangle's second corner, in its body's frame."""
        return Vec2(*self._b)

    @property
    def c(self) -> Vec2:
        """The triangle's third corner, in its body's frame."""
        return Vec2(*self._c)

    def contains(self, point: PointLike) -> bool:
        """Return whether a point is strictly inside the triangle. One on an edge or a corner is not."""
        return point_in_triangle(self._a, self._b, self._c, point)

    def barycentric(self, point: PointLike) -> tuple[float, float, float]:
        """Return the weights of the three corners that add up to 1 and give a point. All are positive inside.

        >>> Triangle((0, 0), (4, 0), (0, 4)).barycentric((1, 2))
        (0.25, 0.25, 0.5)
        """
        a, b, c, probe = as_whole((self._a, self._b, self._c, checks.point("point", point, GeometryError)))
        total = cross(a, b, c)
        return cross(probe, b, c) / total, cross(a, probe, c) / total, cross(a, b, probe) / total

    def outlines(self) -> list[list[Vec2]]:
        """Return one loop through the triangle's three corners."""
        return [as_outline(self._known_pieces[0].points)]

    def _arguments(self) -> dict[str, Any]:
        return {"a": self._a, "b": self._b, "c": self._c}

    def _contains(self, x: float, y: float) -> bool:
        return in_ring(self._known_pieces[0].points, x, y)
