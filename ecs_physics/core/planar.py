"""Vectors as complex numbers, which Python adds, scales and turns in C.

Sums and real multiples round alike everywhere. The product of two and `abs` do not, so use `turned` and `size`.
"""

import math

from ecs_physics.core.vectors import Point


def dot(a: complex, b: complex) -> float:
    """Return the scalar product of two vectors."""
    return a.real * b.real + a.imag * b.imag


def size(vector: complex) -> float:
    """Return a vector's length."""
    return math.sqrt(vector.real * vector.real + vector.imag * vector.imag)


def turned(vector: complex, rotation: complex) -> complex:
    """A vector turned by the angle whose cosine and sine are `rotation`."""
    x, y, cos, sin = vector.real, vector.imag, rotation.real, rotation.imag
    return complex(x * cos - y * sin, x * sin + y * cos)


def pair(vector: complex) -> Point:
    """Return a vector as x and y, with no negative zero."""
    return vector.real + 0.0, vector.imag + 0.0
