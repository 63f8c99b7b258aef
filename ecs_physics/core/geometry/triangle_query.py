"""Whether points are strictly inside a triangle, exactly and without a world."""

from functools import lru_cache

import numpy as np
import pymunk
from numpy.typing import ArrayLike, NDArray

from ecs_physics.core import checks
from ecs_physics.core.errors import GeometryError
from ecs_physics.core.geometry.exact import ROUNDING, UNDERFLOW, side
from ecs_physics.core.vectors import Point, PointLike

# Pymunk tests each edge's half-plane with an error of about 1e-15 of the largest coordinate. Beyond a sharp corner
# a point can be far from the triangle yet near those lines, so the product of these two must stay well above that.
_TRUSTED_HEIGHT = 1e-5
_TRUSTED_DISTANCE = 1e-8
_TRUSTED_SCALE = 1e-100  # Well below this, its squared lengths underflow.


def point_in_triangle(a: PointLike, b: PointLike, c: PointLike, point: PointLike) -> bool:
    """Return whether a point is strictly inside a triangle of either winding. The answer is exact.

    A point on an edge or a corner is outside, and a triangle with no area contains nothing.

    >>> point_in_triangle((0, 0), (4, 0), (0, 4), (1, 1)), point_in_triangle((0, 0), (4, 0), (0, 4), (2, 2))
    (True, False)
    """
    a, b, c = _corners(a, b, c)
    probe = checks.point("point", point, GeometryError)
    shape, scale = _trusted_shape(a, b, c)
    if shape is not None:
        distance = shape.point_query(probe).distance
        if abs(distance) > _TRUSTED_DISTANCE * scale:
            return distance < 0
    return _inside(a, b, c, probe)


def points_in_triangle(a: PointLike, b: PointLike, c: PointLike, points: ArrayLike) -> NDArray[np.bool_]:
    """Return which rows of an (N, 2) array of points are strictly inside a triangle, exactly.

    >>> points_in_triangle((0, 0), (4, 0), (0, 4), [(1, 1), (2, 2), (5, 0)]).tolist()
    [True, False, False]
    """
    a, b, c = _corners(a, b, c)
    probes = checks.array("points", points, 2, GeometryError)
    result = np.zeros(len(probes), dtype=np.bool_)
    winding = side(a, b, c)
    if winding == 0:
        return result
    if winding < 0:
        b, c = c, b
    (x, y), (xs, ys) = probes.T, zip(a, b, c, strict=True)
    # Comparisons are exact, so this also settles every point on a level or upright edge.
    rows = np.flatnonzero((x > min(xs)) & (x < max(xs)) & (y > min(ys)) & (y < max(ys)))
    x, y = x[rows], y[rows]
    certain, possible = np.ones((2, len(rows)), dtype=np.bool_)
    with np.errstate(under="ignore"):
        for (px, py), (qx, qy) in ((a, b), (b, c), (c, a)):
            left, right = (qx - px) * (y - py), (qy - py) * (x - px)
            area, error = left - right, ROUNDING * (np.abs(left) + np.abs(right)) + UNDERFLOW
            certain &= area > error
            possible &= area >= -error
    result[rows[certain]] = True
    doubtful = rows[possible & ~certain]  # These are too close for pymunk to call as well.
    result[doubtful] = [_inside(a, b, c, probe) for probe in probes[doubtful].tolist()]
    return result


def _corners(a: PointLike, b: PointLike, c: PointLike) -> tuple[Point, Point, Point]:
    return checks.point("a", a, GeometryError), checks.point("b", b, GeometryError), checks.point("c", c, GeometryError)


def _inside(a: Point, b: Point, c: Point, probe: Point) -> bool:
    return 0 != side(a, b, probe) == side(b, c, probe) == side(c, a, probe)


@lru_cache(maxsize=64)
def _trusted_shape(a: Point, b: Point, c: Point) -> tuple[pymunk.Poly | None, float]:
    """The triangle as a pymunk shape, unless it is too thin or small for one, and its largest coordinate."""
    scale = max(map(abs, (*a, *b, *c)))
    twice_area = (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
    if scale < _TRUSTED_SCALE or abs(twice_area) < 3 * _TRUSTED_HEIGHT * scale * scale:  # No side is 3 scales long.
        return None, scale
    shape = pymunk.Poly(None, (a, b, c))
    shape.update(pymunk.Transform.identity())
    return shape, scale
