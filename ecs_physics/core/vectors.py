"""The types that points come in and go out as."""

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from pymunk import Vec2d as Vec2

from ecs_physics.core.elementary import length

__all__ = ["Floats", "Point", "PointLike", "Vec2", "rotated", "unit"]

Point: TypeAlias = tuple[float, float]
PointLike: TypeAlias = Iterable[float]
Floats: TypeAlias = NDArray[np.float64]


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
