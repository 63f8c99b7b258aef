"""The types that points come in and go out as."""

from collections.abc import Iterable
from typing import TypeAlias

from ecs_physics.core.elementary import length
from ecs_physics.core.vec2 import Floats, Vec2

__all__ = ["Floats", "Point", "PointLike", "Vec2", "rotated", "unit"]

Point: TypeAlias = tuple[float, float]
PointLike: TypeAlias = Iterable[float]


def rotated(vector: Point, cos: float, sin: float) -> Point:
    """Turn a vector by the angle with this cosine and sine."""
    x, y = vector
    return x * cos - y * sin, x * sin + y * cos


def unit(vector: Point) -> Point:
    """A vector that is not zero, at length 1."""
    # Scaled first, since the square of a tiny number is zero.
    largest = max(abs(vector[0]), abs(vector[1]))
    x, y = vector[0] / largest, vector[1] / largest
    size = length(x, y)
    return x / size, y / size
