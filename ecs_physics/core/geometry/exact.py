"""Which side of a line a point is on, answered without rounding error."""

from collections.abc import Sequence
from typing import TypeAlias

from ecs_physics.core.vectors import Point

Whole: TypeAlias = tuple[int, int]
"""A point scaled to integers. Scaling changes no sign, and integers never round."""

ROUNDING = 2.0**-50
"""Bounds the error of `cross` in floats, relative to its two products: 8 half-units, where it loses about 4."""

UNDERFLOW = 1e-300
"""Bounds what products too small for a float can add to that error."""


def as_whole(points: Sequence[Point]) -> list[Whole]:
    """The points as fractions over one denominator, which is left out."""
    ratios = [(x.as_integer_ratio(), y.as_integer_ratio()) for x, y in points]
    scale = max([x[1] if x[1] > y[1] else y[1] for x, y in ratios])  # Powers of two: the largest is a common one.
    return [(x[0] * (scale // x[1]), y[0] * (scale // y[1])) for x, y in ratios]


def cross(a: Whole, b: Whole, c: Whole) -> int:
    """Twice the area of a triangle, positive if it runs counter-clockwise."""
    x, y = a
    return (b[0] - x) * (c[1] - y) - (b[1] - y) * (c[0] - x)


def side(a: Point, b: Point, c: Point) -> int:
    """1 if c is left of the line from a to b, -1 if it is right of it, 0 if it is on it."""
    x, y = a
    left, right = (b[0] - x) * (c[1] - y), (b[1] - y) * (c[0] - x)
    area: float = left - right
    if abs(area) <= ROUNDING * (abs(left) + abs(right)) + UNDERFLOW:
        area = cross(*as_whole((a, b, c)))
    return (area > 0) - (area < 0)


def in_ring(ring: Sequence[Point], x: float, y: float, on_edge: bool = False) -> bool:
    """Whether a point is inside a closed outline that does not cross itself. For one on it, the answer is `on_edge`."""
    inside = False
    a = ring[-1]
    for b in ring:
        if a[1] <= y <= b[1] or b[1] <= y <= a[1]:
            straddles = (a[1] > y) != (b[1] > y)
            if x < a[0] and x < b[0]:
                inside ^= straddles
            elif x <= a[0] or x <= b[0]:
                turn = side(a, b, (x, y))
                if turn == 0:
                    return on_edge
                inside ^= straddles and (turn > 0) == (b[1] > a[1])
        a = b
    return inside
