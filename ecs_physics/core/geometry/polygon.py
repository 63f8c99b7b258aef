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
from ecs_physics.core.geometry.paths import as_outline, corners, distinct, first_items, reach_of, read_points
from ecs_physics.core.geometry.piece import MassData
from ecs_physics.core.geometry.rings import mass_data_with_holes, refuse_needles, solid_ring
from ecs_physics.core.vectors import Point, PointLike, Vec2

_ADVICE = "ecs_physics.levels.polygons() makes clean polygons from such an outline"


class Polygon(Geometry, tag="polygon"):
    """The solid inside an outline and outside its holes, with up to 10,000 points in all.

    A ring may be concave, but may not cross or touch itself. Each hole is a ring inside the outline and outside the
    other holes. Two rings may touch at a point, but may not cross or share an edge. Either winding will do, and so will
    a repeated closing point and repeated or collinear neighbours. Anything else is a `GeometryError` that names the
    ring. `ecs_physics.levels.polygons` repairs outlines that break these rules.

    >>> Polygon([(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)]).area
    3.0
    >>> Polygon([(0, 0), (4, 0), (4, 4), (0, 4)], holes=[[(1, 1), (3, 1), (3, 3), (1, 3)]]).area
    12.0
    """

    __slots__ = ("_hole_rings", "_holes", "_points", "_ring")

    def __init__(self, points: Iterable[PointLike], holes: Iterable[Iterable[PointLike]] = ()) -> None:
        self._points = read_points(points, MAX_POINTS)
        self._holes = _read_holes(holes, MAX_POINTS - _count(self._points))
        try:
            self._ring, self._known_mass_data = _simple_ring("points", self._points)
            self._hole_rings = [_simple_ring(f"holes[{i}]", hole)[0][::-1] for i, hole in enumerate(self._holes)]
            self._known_pieces = decompose(self._ring, self._hole_rings)
            if self._holes:
                self._known_mass_data = mass_data_with_holes([self._ring, *self._hole_rings])
            refuse_needles(self._known_pieces, reach_of(self._ring))
        except GeometryError as error:
            raise GeometryError(f"{error}; {_ADVICE}") from None

    @property
    def points(self) -> tuple[Vec2, ...]:
        """The points of the polygon's outline as they were given, in its body's frame."""
        return self._points

    @property
    def holes(self) -> tuple[tuple[Vec2, ...], ...]:
        """The points of each of the polygon's holes as they were given, in its body's frame."""
        return self._holes

    def outlines(self) -> list[list[Vec2]]:
        """Return one loop through the points where the polygon's outline turns, and then one for each hole."""
        return [as_outline(ring) for ring in (self._ring, *self._hole_rings)]

    def _arguments(self) -> dict[str, Any]:
        # Without holes, a polygon is written just as the releases that had none read it.
        return {"points": self._points, "holes": self._holes} if self._holes else {"points": self._points}

    def _contains(self, x: float, y: float) -> bool:
        return in_ring(self._ring, x, y) and not any(in_ring(hole, x, y, on_edge=True) for hole in self._hole_rings)


def _count(ring: tuple[Vec2, ...]) -> int:
    """How many points a ring has, without a closing one."""
    return len(ring) - (len(ring) > 1 and ring[0] == ring[-1])


def _read_holes(value: object, room: int) -> tuple[tuple[Vec2, ...], ...]:
    holes = []
    for index, ring in enumerate(first_items("holes", "a sequence of rings of (x, y) pairs", value, MAX_POINTS)):
        holes.append(read_points(ring, MAX_POINTS, f"holes[{index}]"))
        room -= _count(holes[-1])
        if room < 0:
            raise GeometryError(f"points and holes must have at most {MAX_POINTS:,} points in all; {_ADVICE}")
    return tuple(holes)


def _simple_ring(name: str, points: tuple[Vec2, ...]) -> tuple[tuple[Point, ...], MassData]:
    """A ring's corners, counter-clockwise, and the mass data of the area inside them."""
    path, _ = distinct(points)
    ring = corners(path, closed=True)
    if len(ring) < 3:
        raise refuse(name, "at least 3 corners around an area, not all on one line", path, GeometryError)
    refuse_crossings(ring, closed=True, may_touch=False, name=name)
    return solid_ring(name, ring)
