"""Vectors as complex numbers, which Python adds, scales and turns in C. Characters and bullets use them."""

from ecs_physics.core.vectors import Point


def dot(a: complex, b: complex) -> float:
    """The scalar product."""
    return a.real * b.real + a.imag * b.imag


def pair(vector: complex) -> Point:
    """As x and y, with no negative zero."""
    return vector.real + 0.0, vector.imag + 0.0
