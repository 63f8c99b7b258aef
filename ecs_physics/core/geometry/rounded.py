"""Everything within a radius of a point, or of a line."""

import math
from typing import Any

from ecs_physics.core.checks import point
from ecs_physics.core.elementary import distance
from ecs_physics.core.errors import GeometryError
from ecs_physics.core.geometry.base import Geometry
from ecs_physics.core.geometry.exact import as_whole, cross
from ecs_physics.core.geometry.limits import length, require_thick, thinnest
from ecs_physics.core.geometry.paths import as_outline, reach_of
from ecs_physics.core.geometry.piece import MassData, Piece
from ecs_physics.core.memo import new
from ecs_physics.core.vectors import Point, PointLike, Vec2

_ORIGIN = (0.0, 0.0)
_STEPS = 24  # In half a turn of an outline.


class Circle(Geometry, tag="circle"):
    """A solid disc."""

    __slots__ = ()

    def __init__(self, radius: float, center: PointLike = _ORIGIN) -> None:
        radius = length("radius", radius)
        middle = _ORIGIN
        if center is not _ORIGIN:
            middle = point("center", center, GeometryError)
            require_thick("radius", radius, abs(middle[0]) + abs(middle[1]))
        self._known_pieces = (new(Piece, ((middle,), radius, None, ())),)
        self._known_mass_data = new(MassData, (math.pi * radius * radius, middle, radius * radius / 2))

    @property
    def radius(self) -> float:
        """The circle's radius, in world units."""
        return self._known_pieces[0].radius

    @property
    def center(self) -> Vec2:
        """The middle of the circle, in its body's frame."""
        return Vec2(*self._known_mass_data.centroid)

    def outlines(self) -> list[list[Vec2]]:
        """Return one loop of 48 points on the circle's rim."""
        return [_outline(self._known_pieces[0])]

    def _arguments(self) -> dict[str, Any]:
        return {"radius": self.radius, "center": self._known_mass_data.centroid}

    def _contains(self, x: float, y: float) -> bool:
        center = self._known_mass_data.centroid
        return _within(center, center, self.radius, x, y)


class Capsule(Geometry, tag="capsule"):
    """Everything within `radius` of the line from `a` to `b`. If they are the same point, it is a disc."""

    __slots__ = ("_a", "_b")

    def __init__(self, a: PointLike, b: PointLike, radius: float) -> None:
        self._a = a = point("a", a, GeometryError)
        self._b = b = point("b", b, GeometryError)
        radius = length("radius", radius)
        reach, span = reach_of((a, b)), distance(a, b)
        require_thick("radius", radius, reach)
        # A core too short to have a direction would give the engine no normal.
        self._known_pieces = (Piece((a, b) if span >= thinnest(reach) else (a,), radius),)
        shaft, caps = 2 * radius * span, math.pi * radius * radius
        polar = shaft * (span * span + 4 * radius * radius) / 12
        polar += caps * (radius * radius / 2 + span * span / 4 + 4 * radius * span / (3 * math.pi))
        self._known_mass_data = MassData(shaft + caps, ((a[0] + b[0]) / 2, (a[1] + b[1]) / 2), polar / (shaft + caps))

    @property
    def a(self) -> Vec2:
        """The centre of one of the capsule's round ends, in its body's frame."""
        return Vec2(*self._a)

    @property
    def b(self) -> Vec2:
        """The centre of the capsule's other round end, in its body's frame."""
        return Vec2(*self._b)

    @property
    def radius(self) -> float:
        """Half of the capsule's thickness, in world units."""
        return self._known_pieces[0].radius

    def outlines(self) -> list[list[Vec2]]:
        """Return one loop of about 48 points on the capsule's rim."""
        return [_outline(self._known_pieces[0])]

    def _arguments(self) -> dict[str, Any]:
        return {"a": self._a, "b": self._b, "radius": self.radius}

    def _contains(self, x: float, y: float) -> bool:
        return _within(self._a, self._b, self.radius, x, y)


def _outline(piece: Piece) -> list[Vec2]:
    a, b, radius = piece.points[0], piece.points[-1], piece.radius
    start = math.atan2(b[1] - a[1], b[0] - a[0]) - math.pi / 2
    angles = [start + math.pi * step / _STEPS for step in range(_STEPS + (a != b))]
    arc = [(radius * math.cos(angle), radius * math.sin(angle)) for angle in angles]
    return as_outline([(b[0] + x, b[1] + y) for x, y in arc] + [(a[0] - x, a[1] - y) for x, y in arc])


def _within(a: Point, b: Point, radius: float, x: float, y: float) -> bool:
    """Whether a point is nearer than `radius` to the line from a to b."""
    dx, dy, px, py = b[0] - a[0], b[1] - a[1], x - a[0], y - a[1]
    square = dx * dx + dy * dy
    along = min(max((px * dx + py * dy) / square, 0.0), 1.0) if square else 0.0
    gap = math.hypot(px - along * dx, py - along * dy) - radius
    if abs(gap) > 1e-13 * (abs(px) + abs(py) + abs(dx) + abs(dy) + radius):
        return gap < 0
    start, end, probe, (reach, _) = as_whole((a, b, (x, y), (radius, 0.0)))
    if any((probe[0] - cx) ** 2 + (probe[1] - cy) ** 2 < reach**2 for cx, cy in (start, end)):
        return True
    ux, uy = end[0] - start[0], end[1] - start[1]
    beside = 0 < (probe[0] - start[0]) * ux + (probe[1] - start[1]) * uy < ux * ux + uy * uy
    return beside and cross(start, end, probe) ** 2 < reach**2 * (ux * ux + uy * uy)
