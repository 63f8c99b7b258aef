"""The vector that points come out as.

Pymunk's `Vec2d` reads its other operand as `other[0]` and `other[1]`, which are whole rows in an array of points, and
its methods make plain `Vec2d`s. So each member that takes a point or makes a vector is written here, with x and y as
numbers or as columns alike.
"""

import math
import operator
from collections.abc import Callable
from numbers import Real
from typing import Any, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray
from pymunk import Vec2d

Floats: TypeAlias = NDArray[np.float64]
_Pair: TypeAlias = tuple[float, float]
_Array: TypeAlias = NDArray[Any]

_new = tuple.__new__
_SEQUENCES, _NUMBERS = (tuple, list), (float, int)


class Vec2(Vec2d):
    """A point or a vector. It is a `pymunk.Vec2d` that also broadcasts with an (N, 2) array, as numpy would.

    It is an immutable pair of `x` and `y`, and has all of `Vec2d`'s other members too, such as `length` and `angle`.

    >>> Vec2(10, 20) - (1, 2)
    Vec2d(9, 18)
    >>> (Vec2(10, 20) - np.array([[1, 2], [3, 4]])).tolist()
    [[9, 18], [7, 16]]
    """

    __slots__ = ()

    @overload  # type: ignore[override]
    def __add__(self, other: _Pair) -> "Vec2": ...
    @overload
    def __add__(self, other: _Array) -> Any: ...
    def __add__(self, other: Any) -> Any:
        x, y = other if type(other) is Vec2 else _columns(other)
        x, y = self[0] + x, self[1] + y
        return _new(Vec2, (x, y)) if type(x) is float else _joined(x, y)

    __radd__ = __add__

    @overload  # type: ignore[override]
    def __sub__(self, other: _Pair) -> "Vec2": ...
    @overload
    def __sub__(self, other: _Array) -> Any: ...
    def __sub__(self, other: Any) -> Any:
        x, y = other if type(other) is Vec2 else _columns(other)
        x, y = self[0] - x, self[1] - y
        return _new(Vec2, (x, y)) if type(x) is float else _joined(x, y)

    def __rsub__(self, other: _Pair) -> "Vec2":
        x, y = _columns(other)
        difference: Vec2 = _joined(x - self[0], y - self[1])
        return difference

    @overload  # type: ignore[override]
    def __mul__(self, other: float) -> "Vec2": ...
    @overload
    def __mul__(self, other: _Array) -> Any: ...
    def __mul__(self, other: Any) -> Any:
        if type(other) is float:
            return _new(Vec2, (self[0] * other, self[1] * other))
        return _scaled(operator.mul, self, other)

    __rmul__ = __mul__

    @overload  # type: ignore[override]
    def __truediv__(self, other: float) -> "Vec2": ...
    @overload
    def __truediv__(self, other: _Array) -> Any: ...
    def __truediv__(self, other: Any) -> Any:
        return _scaled(operator.truediv, self, other)

    @overload  # type: ignore[override]
    def __floordiv__(self, other: float) -> "Vec2": ...
    @overload
    def __floordiv__(self, other: _Array) -> Any: ...
    def __floordiv__(self, other: Any) -> Any:
        return _scaled(operator.floordiv, self, other)

    def __bool__(self) -> bool:
        return self[0] != 0 or self[1] != 0

    @property
    def length_squared(self) -> float:
        """The square of the vector's length."""
        return self[0] * self[0] + self[1] * self[1]

    @property
    def polar_tuple(self) -> tuple[float, float]:
        """The vector's length, and its angle in radians."""
        return self.length, self.angle

    def __neg__(self) -> "Vec2":
        return _new(Vec2, (-self[0], -self[1]))

    def __pos__(self) -> "Vec2":
        return self

    # These take one point, or rows of points, and then give a result for each row.

    @overload
    def dot(self, other: _Pair) -> float: ...
    @overload
    def dot(self, other: _Array) -> Any: ...
    def dot(self, other: _Pair | _Array) -> Any:
        """Return the scalar product with another vector, or with each row of an array."""
        x, y = other if type(other) is Vec2 else _columns(other)
        product: Any = self[0] * x + self[1] * y
        return product if type(product) is np.ndarray else float(product)

    def cross(self, other: _Pair | _Array) -> Any:
        """Return the z of the vector product with another vector, or with each row of an array."""
        x, y = _columns(other)
        return self[0] * y - self[1] * x

    def get_distance_squared(self, other: _Pair | _Array) -> Any:
        """Return the square of the distance to a point, or to each row of an array."""
        x, y = other if type(other) is Vec2 else _columns(other)
        return (self[0] - x) ** 2 + (self[1] - y) ** 2

    get_dist_sqrd = get_distance_squared

    def get_distance(self, other: _Pair | _Array) -> Any:
        """Return the distance to a point, or to each row of an array."""
        square = self.get_distance_squared(other)
        return np.sqrt(square) if type(square) is np.ndarray else math.sqrt(square)

    def get_angle_between(self, other: _Pair | _Array) -> Any:
        """Return the angle in radians from this vector to another, or to each row of an array."""
        sin, cos = self.cross(other), self.dot(other)
        return np.arctan2(sin, cos) if isinstance(sin, np.ndarray) else math.atan2(sin, cos)

    def get_angle_degrees_between(self, other: _Pair | _Array) -> Any:
        """Return the angle in degrees from this vector to another, or to each row of an array."""
        return self.get_angle_between(other) * (180 / math.pi)

    def projection(self, other: _Pair | _Array) -> Any:
        """Return this vector's part along another, or along each row of an array. Along (0, 0) it has none."""
        x, y = _columns(other)
        square = x * x + y * y
        share = self.dot(other) / (square + (square == 0))
        return _joined(x * share, y * share)

    def interpolate_to(self, other: _Pair | _Array, range: float | _Array) -> Any:
        """Return the point that is the share `range` of the way to another, or to each row of an array."""
        x, y = _columns(other)
        return _joined(self[0] + (x - self[0]) * range, self[1] + (y - self[1]) * range)

    def cpvrotate(self, other: _Pair | _Array) -> Any:
        """Return the product, as complex numbers, with another vector or with each row of an array."""
        x, y = _columns(other)
        return _joined(self[0] * x - self[1] * y, self[0] * y + self[1] * x)

    def cpvunrotate(self, other: _Pair | _Array) -> Any:
        """Return the inverse of `cpvrotate`, for a unit vector or for each row of an array of them."""
        x, y = _columns(other)
        return _joined(self[0] * x + self[1] * y, self[1] * x - self[0] * y)

    def convert_to_basis(self, x_vector: _Pair | _Array, y_vector: _Pair | _Array) -> Any:
        """Return the multiples of two vectors, or of each two rows of two arrays, that add up to this vector."""
        (ax, ay), (bx, by) = _columns(x_vector), _columns(y_vector)
        determinant = ax * by - ay * bx
        return _joined((self[0] * by - self[1] * bx) / determinant, (ax * self[1] - ay * self[0]) / determinant)

    def scale_to_length(self, length: float | _Array) -> Any:
        """Return a vector of this direction with a given length, or a row for each length in an array."""
        return _joined(*Vec2d.scale_to_length(self, length))  # type: ignore[arg-type]

    # These differ from pymunk's only in their class.

    def rotated(self, angle_radians: float) -> "Vec2":
        """Return the vector turned counter-clockwise by an angle in radians."""
        return _new(Vec2, Vec2d.rotated(self, angle_radians))

    def rotated_degrees(self, angle_degrees: float) -> "Vec2":
        """Return the vector turned counter-clockwise by an angle in degrees."""
        return self.rotated(math.radians(angle_degrees))

    def normalized(self) -> "Vec2":
        """Return the unit vector of this direction, or (0, 0) for (0, 0)."""
        length = self.length
        return _new(Vec2, (self[0] / length, self[1] / length) if length else (0.0, 0.0))

    def normalized_and_length(self) -> tuple["Vec2", float]:
        """Return the vector's `normalized()` and its length."""
        return self.normalized(), self.length

    def perpendicular(self) -> "Vec2":
        """Return the vector turned a quarter turn counter-clockwise."""
        return _new(Vec2, (-self[1], self[0]))

    def perpendicular_normal(self) -> "Vec2":
        """Return the vector's `perpendicular()` at length 1, or (0, 0) for (0, 0)."""
        return _new(Vec2, Vec2d.perpendicular_normal(self))

    @staticmethod
    def zero() -> "Vec2":
        """Return (0, 0)."""
        return Vec2(0.0, 0.0)

    @staticmethod
    def unit() -> "Vec2":
        """Return (0, 1)."""
        return Vec2(0.0, 1.0)

    @staticmethod
    def ones() -> "Vec2":
        """Return (1, 1)."""
        return Vec2(1.0, 1.0)

    @staticmethod
    def from_polar(length: float, angle: float) -> "Vec2":
        """Return the vector with a length and an angle in radians."""
        return Vec2(math.cos(angle) * length, math.sin(angle) * length)


def _columns(other: Any) -> Any:
    """The x and the y of one point, or the two columns of rows of points."""
    if isinstance(other, _SEQUENCES) and len(other) == 2 and isinstance(other[0], _NUMBERS):
        return other
    points = np.asarray(other)
    if points.shape[-1:] != (2,):
        if not (isinstance(other, np.ndarray) and points.shape[-1:] in ((), (1,))):
            raise ValueError(f"a Vec2 goes with a pair of numbers or an (N, 2) array, got the shape {points.shape}")
        points = np.broadcast_to(points, (*points.shape[:-1], 2))
    if points.ndim == 1:
        return points.tolist()
    # Numpy would take the vector for an array of 64 bits, and a bare number for one of the rows' own type.
    points = points.astype(np.promote_types(points.dtype, np.float64 if points.dtype.kind == "f" else np.int64))
    return points[..., 0], points[..., 1]


def _joined(x: Any, y: Any) -> Any:
    return np.stack([x, y], axis=-1) if isinstance(x, np.ndarray) else _new(Vec2, (x, y))


def _scaled(operation: Callable[[Any, Any], Any], vector: Vec2, factor: object) -> Any:
    if isinstance(factor, (float, int, Real)):
        return _new(Vec2, (operation(vector[0], factor), operation(vector[1], factor)))
    if not isinstance(factor, np.ndarray):
        raise TypeError(f"a Vec2 is scaled by a number or a numpy array, got {type(factor).__name__}")
    result = operation(np.array(vector), factor)
    return _new(Vec2, result.tolist()) if result.ndim == 1 else result
