"""The exact distance between two convex pieces in world coordinates, for queries, where ties and touches matter.

Where two cores overlap, the gap is that of the separating-axis test: the greatest of any core from a face of the other.
Where they are apart, it is the shortest way from a corner of one to a side of the other. A face's normal is kept unless
a corner beats it by more than the slack, so that a probe that lies on a face gets exactly its normal.
"""

import math
from typing import NamedTuple

from ecs_physics.core.planar import dot, size, turned
from ecs_physics.engine.portable.piece import Hull
from ecs_physics.engine.portable.vector import clamped, cross, from_segment, over
from ecs_physics.engine.tuning import FACE_SLACKS


class Span(NamedTuple):
    """A span is a stretch of an axis."""

    low: float
    high: float


def span_along(hull: Hull, axis: complex) -> Span:
    """Return the stretch of an axis that a hull covers."""
    along = [dot(point, axis) for point in hull.points]
    return Span(min(along) - hull.radius, max(along) + hull.radius)


def widest_face(hull: Hull, other: Hull, shift: complex) -> tuple[float, complex]:
    """Return the gap and the normal of the face of `hull` that `other`, once shifted, lies furthest outside of."""
    widest, chosen = -math.inf, 1j
    for point, normal in zip(hull.points, hull.normals, strict=True) if len(hull.points) > 1 else ():
        base = point - shift
        gap = min([dot(normal, corner - base) for corner in other.points])
        if gap > widest:
            widest, chosen = gap, normal
    return widest, chosen


def shortest_way(hull: Hull, other: Hull, shift: complex) -> complex:
    """Return the shortest way from a side of `hull` to a corner of the shifted `other`."""
    sides = [(hull.points[index - 1], point) for index, point in enumerate(hull.points)]
    ways = [from_segment(corner + shift, a, b) for corner in other.points for a, b in sides]
    return min(ways, key=lambda way: dot(way, way))


def gap_between(mover: Hull, shift: complex, target: Hull, slack: float) -> tuple[float, complex]:
    """Return the distance between a shifted mover and a target, and the normal that points at the mover.

    Where they overlap, the distance is negative by their depth.
    """
    gap, normal = widest_face(target, mover, shift)
    own_gap, own_normal = widest_face(mover, target, -shift)
    if own_gap > gap + slack:
        gap, normal = own_gap, -own_normal
    # Faces alone cannot tell whether two points, or two lines on one axis, are apart.
    are_flat = len(mover.points) <= 2 and len(target.points) <= 2
    may_be_apart = gap > (-slack if are_flat else 0.0) or gap == -math.inf
    if may_be_apart:
        way, own_way = shortest_way(target, mover, shift), shortest_way(mover, target, -shift)
        if dot(own_way, own_way) < dot(way, way):
            way = -own_way
        distance = size(way)
        if distance > max(gap, 0.0) + slack:
            gap, normal = distance, over(way, distance)
        gap = max(gap, 0.0)
    return gap - mover.radius - target.radius, normal


def front_of(hull: Hull, base: complex, normal: complex, slack: float) -> tuple[float, Span]:
    """Return how far a hull's corners reach along a normal from `base`, and where across it the foremost ones lie."""
    corners = [point - base for point in hull.points]
    front = max([dot(normal, corner) for corner in corners])
    foremost = [cross(normal, corner) for corner in corners if dot(normal, corner) >= front - FACE_SLACKS * slack]
    return front, Span(min(foremost, default=math.inf), max(foremost, default=-math.inf))


def touching_point(mover: Hull, shift: complex, target: Hull, normal: complex, slack: float) -> complex:
    """Return the point on the target's surface in the middle of the stretch where the two face each other."""
    base = target.points[0]
    height, faced = front_of(target, base, normal, slack)
    _, own = front_of(mover, base - shift, -normal, slack)
    middle = (max(faced.low, -own.high) + min(faced.high, -own.low)) / 2
    return base + turned(complex(height + target.radius, clamped(middle, faced.low, faced.high)), normal)
