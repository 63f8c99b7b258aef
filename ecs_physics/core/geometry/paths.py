"""Read lists of points, and reduce them to their true corners."""

import math
from collections.abc import Mapping, Sequence, Set
from itertools import islice
from typing import Any

from ecs_physics.core.checks import point, refuse
from ecs_physics.core.errors import GeometryError
from ecs_physics.core.geometry.exact import side
from ecs_physics.core.vectors import Point, Vec2


def read_points(value: Any, most: int, name: str = "points") -> tuple[Vec2, ...]:
    """At most `most` points, and perhaps the first one again, from any ordered source."""
    items = first_items(name, "a sequence of (x, y) pairs", value, most + 2)
    if len(items) <= most + 1:
        points = tuple(Vec2(*point(f"{name}[{i}]", item, GeometryError)) for i, item in enumerate(items))
        if len(points) <= most or points[0] == points[-1]:
            return points
    raise refuse(name, f"at most {most:,} points", value, GeometryError)


def first_items(name: str, allowed: str, value: Any, count: int) -> list[Any]:
    """Up to `count` items of any ordered source, which may be endless."""
    try:
        source = None if isinstance(value, (str, bytes, Mapping, Set)) else iter(value)
    except TypeError:
        source = None
    if source is None:
        raise refuse(name, allowed, value, GeometryError)
    return list(islice(source, count))


def reach_of(points: Sequence[Point]) -> float:
    """The largest coordinate, by size."""
    return max((abs(value) for pair in points for value in pair), default=0.0)


def distinct(points: Sequence[Point]) -> tuple[list[Point], bool]:
    """The path without repeated neighbours, and whether it ended on its first point, which is then left off.

    Points that differ only by rounding, as sin(0) and sin(2 pi) do, count as repeated: the edge between
    them would point anywhere.
    """
    noise = 4e-15 * reach_of(points)
    path: list[Point] = []
    for x, y in points:
        if not path or math.dist(path[-1], (x, y)) > noise:
            path.append((x, y))
    closed = False
    while len(path) > 1 and math.dist(path[0], path[-1]) <= noise:
        closed = True
        path.pop()
    return path, closed


def corners(path: list[Point], closed: bool) -> list[Point]:
    """The points at which a path of distinct neighbours starts, turns or ends."""
    last = len(path) - 1
    return [
        here
        for i, here in enumerate(path)
        if (not closed and i in (0, last)) or not _straight(path[i - 1], here, path[i - last])
    ]


def as_outline(path: Sequence[Point], closed: bool = True) -> list[Vec2]:
    """A path as `Geometry.outlines` gives it."""
    outline = [Vec2(x, y) for x, y in path]
    return outline + outline[:1] if closed else outline


def _straight(a: Point, b: Point, c: Point) -> bool:
    return (a < b < c or c < b < a) and side(a, b, c) == 0
