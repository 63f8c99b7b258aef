"""Two-dimensional arithmetic that rounds as the kernel's `vector.h` does. `core/planar.py` has the rest.

A vector is a complex number, and a rotation is the vector (cosine, sine). Before Python 3.14, multiplying a complex
number by a float adds products with zero to it, which can change the sign of a zero. So vectors are scaled by `times`.
"""

import math
from dataclasses import dataclass
from typing import Final, TypeAlias

from ecs_physics.core.elementary import cos_sin
from ecs_physics.core.planar import dot, turned

Box: TypeAlias = tuple[float, float, float, float]
"""A box along the axes is given by its left, bottom, right and top."""

Twist: TypeAlias = tuple[float, float, float]
"""A velocity or a displacement has a part along x, a part along y and an angular part."""

ANGULAR: Final = 2
"""This is the index of a twist's angular part."""
STILL: Twist = (0.0, 0.0, 0.0)


@dataclass(slots=True)
class Pose:
    """A pose places a frame by its origin and its rotation."""

    point: complex
    rotation: complex


def divide(a: float, b: float) -> float:
    """Return a / b as C does, which gives an infinity or a NaN where Python would raise."""
    return a / b if b else a * math.copysign(math.inf, b)


def clamped(value: float, low: float, high: float) -> float:
    """Return the nearest number to `value` from `low` to `high`."""
    return min(max(value, low), high)


def times(a: complex, factor: float) -> complex:
    """Multiply a vector by a number."""
    return complex(a.real * factor, a.imag * factor)


def over(a: complex, divisor: float) -> complex:
    """Divide a vector by a number that is not zero."""
    return complex(a.real / divisor, a.imag / divisor)


def left_of(a: complex) -> complex:
    """Turn a vector a quarter turn anticlockwise."""
    return complex(-a.imag, a.real)


def cross(a: complex, b: complex) -> float:
    """Return the cross product, which is positive if b points to the left of a."""
    return a.real * b.imag - a.imag * b.real


def magnitude(a: complex) -> float:
    """Return the size of a vector's larger coordinate."""
    return max(abs(a.real), abs(a.imag))


def turned_back(a: complex, by: complex) -> complex:
    """Turn a vector by the inverse of a rotation."""
    x, y, cos, sin = a.real, a.imag, by.real, by.imag
    return complex(x * cos + y * sin, y * cos - x * sin)


def rotation_by(angle: float) -> complex:
    """Return the rotation by an angle in radians. An angle that is not finite counts as zero."""
    return complex(*cos_sin(angle if math.isfinite(angle) else 0.0))


def to_world(pose: Pose, point: complex) -> complex:
    """Carry a point out of a pose's frame."""
    return turned(point, pose.rotation) + pose.point


def to_local(pose: Pose, point: complex) -> complex:
    """Carry a point into a pose's frame."""
    return turned_back(point - pose.point, pose.rotation)


def relative(a: Pose, b: Pose) -> Pose:
    """Return pose b as it is seen from pose a."""
    return Pose(turned_back(b.point - a.point, a.rotation), turned_back(b.rotation, a.rotation))


def from_segment(point: complex, a: complex, b: complex) -> complex:
    """Return the way from the nearest point of the segment a-b to a point."""
    along, offset = b - a, point - a
    length_squared = dot(along, along)
    share = clamped(dot(offset, along) / length_squared, 0.0, 1.0) if length_squared > 0 else 0.0
    return offset - times(along, share)


def twist(vector: complex, angular: float) -> Twist:
    """Make a twist of its linear and its angular part."""
    return vector.real, vector.imag, angular


def linear(a: Twist) -> complex:
    """Return a twist's linear part."""
    return complex(a[0], a[1])


def twist_plus(a: Twist, b: Twist, factor: float) -> Twist:
    """Return a + b * factor."""
    return a[0] + b[0] * factor, a[1] + b[1] * factor, a[2] + b[2] * factor


def velocity_at(velocity: Twist, lever: complex) -> complex:
    """Return the velocity of the point of a body that is `lever` away from its centre of mass."""
    x, y, spin = velocity
    return complex(x + -lever.imag * spin, y + lever.real * spin)


def box_between(a: complex, b: complex) -> Box:
    """Return the box around two points."""
    return min(a.real, b.real), min(a.imag, b.imag), max(a.real, b.real), max(a.imag, b.imag)


def box_grown(box: Box, by: float) -> Box:
    """Move each side of a box outwards."""
    return box[0] - by, box[1] - by, box[2] + by, box[3] + by


def box_swept(box: Box, by: complex) -> Box:
    """Return all that a box passes over as it moves."""
    x, y = by.real, by.imag
    return box[0] + min(x, 0.0), box[1] + min(y, 0.0), box[2] + max(x, 0.0), box[3] + max(y, 0.0)


def boxes_meet(a: Box, b: Box) -> bool:
    """Return whether two boxes overlap or touch."""
    return a[0] <= b[2] and b[0] <= a[2] and a[1] <= b[3] and b[1] <= a[3]
