"""The types that points come in and go out as."""

import math
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from pymunk import Vec2d as Vec2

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
    length = math.hypot(*vector)
    return vector[0] / length, vector[1] / length
