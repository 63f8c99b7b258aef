"""Geometries that have a length and no inside."""

import math
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from ecs_physics.core.checks import flag, point, refuse
from ecs_physics.core.elementary import distance
from ecs_physics.core.errors import GeometryError
from ecs_physics.core.geometry.base import Geometry
from ecs_physics.core.geometry.crossings import refuse_crossings
from ecs_physics.core.geometry.limits import MAX_PIECES, thinnest
from ecs_physics.core.geometry.paths import as_outline, corners, distinct, reach_of, read_points
from ecs_physics.core.geometry.piece import MassData, Piece
from ecs_physics.core.vectors import Point, PointLike, Vec2


class _Line(Geometry):
    __slots__ = ("_path",)

    def __init__(self, name: str, path: list[Point]) -> None:
        """`path` has every link's ends, so a closed one ends with its first point."""
        links = list(pairwise(path))
        least = thinnest(reach_of(path))
        if not any(math.dist(a, b) >= least for a, b in links):
            raise refuse(name, f"at least two points that are {least:g} or more apart", path, GeometryError)
        self._path = path
        self._known_pieces = _pieces_of(links)
        self._known_mass_data = _mass_data_of(links)

    @property
    def area(self) -> float:
        """The line's area, which is always 0."""
        return 0.0

    def outlines(self) -> list[list[Vec2]]:
        """Return one path through the points where the line starts, turns and ends."""
        return [as_outline(self._path, closed=False)]

    def _contains(self, x: float, y: float) -> bool:
        return False


class Segment(_Line, tag="segment"):
    """The straight line from `a` to `b`, solid from both sides."""

    __slots__ = ()

    def __init__(self, a: PointLike, b: PointLike) -> None:
        super().__init__("a and b", [point("a", a, GeometryError), point("b", b, GeometryError)])

    @property
    def a(self) -> Vec2:
        """The start of the segment, in its body's frame."""
        return Vec2(*self._path[0])

    @property
    def b(self) -> Vec2:
        """The end of the segment, in its body's frame."""
        return Vec2(*self._path[1])

    def _arguments(self) -> dict[str, Any]:
        return {"a": self._path[0], "b": self._path[1]}


class Chain(_Line, tag="chain"):
    """A line through up to 200,000 points, and with `loop` back to the first. Even a loop has no inside.

    Its links may touch each other, but not cross.
    """

    __slots__ = ("_loop", "_points")

    def __init__(self, points: Iterable[PointLike], loop: bool = False) -> None:
        self._loop = flag("loop", loop, GeometryError)
        self._points = read_points(points, MAX_PIECES)
        path, closed = distinct(self._points)
        closed = closed or self._loop
        path = corners(path, closed)
        if self._loop and len(path) < 3:
            raise refuse("points", "at least 3 corners for a loop, not all on one line", path, GeometryError)
        if len(path) > 3:
            refuse_crossings(path, closed, may_touch=True)
        super().__init__("points", path + path[:1] if closed else path)

    @property
    def points(self) -> tuple[Vec2, ...]:
        """The chain's points as they were given, in its body's frame."""
        return self._points

    @property
    def loop(self) -> bool:
        """Whether a link leads from the chain's last point back to its first."""
        return self._loop

    def _arguments(self) -> dict[str, Any]:
        return {"points": self._points, "loop": self._loop}


def _pieces_of(links: list[tuple[Point, Point]]) -> tuple[Piece, ...]:
    if len(links) == 1:
        return (Piece(links[0]),)
    sides = [((*a, *b), (*b, *a)) for a, b in links]
    closed = len(links) > 2 and links[0][0] == links[-1][1]
    around = [sides[-1] if closed else (), *sides, sides[0] if closed else ()]
    return tuple(Piece(link, 0.0, sides[i], around[i] + around[i + 2]) for i, link in enumerate(links))


def _mass_data_of(links: list[tuple[Point, Point]]) -> MassData:
    rods = [(distance(a, b), (a[0] + b[0]) / 2, (a[1] + b[1]) / 2) for a, b in links]
    total = math.fsum(span for span, _, _ in rods)
    cx = math.fsum(span * x for span, x, _ in rods) / total
    cy = math.fsum(span * y for span, _, y in rods) / total
    polar = math.fsum(span * ((x - cx) * (x - cx) + (y - cy) * (y - cy) + span * span / 12) for span, x, y in rods)
    return MassData(total, (cx, cy), polar / total)
