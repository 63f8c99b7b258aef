"""Finds where two convex hulls touch, and how far apart they are. Both are in one frame, and normals run from a to b.

A hull is a convex core that is rounded by a radius. So the work is done on the cores, and the radii are taken off. By
the separating-axis test, the gap of core b from face i of core a is

    gap_i = min over j of  n_i . (b_j - a_i),

and the face of either core with the greatest gap is the reference face. The other core's most opposed side, the
incident side, is clipped to that face, which gives up to two points. Rounded hulls can also meet corner to corner. That
gives one point, and so does a disc.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from ecs_physics.core.planar import dot, size
from ecs_physics.engine.layout import CORNER_FEATURE
from ecs_physics.engine.portable.piece import Hull, Piece, is_line
from ecs_physics.engine.portable.vector import cross, divide, left_of, times
from ecs_physics.engine.tuning import FACE_ALIGNMENT, FACE_PREFERENCE, LINE_SKIN, SHORTEST_CLIP

NO_FACE, FACE_A, FACE_B = range(3)


@dataclass(slots=True)
class Manifold:
    """A manifold has one or two points, each half way between the two surfaces."""

    normal: complex
    face: int
    """This says which hull's face gave the normal, if either did."""
    points: list[complex] = field(default_factory=list)
    gaps: list[float] = field(default_factory=list)
    features: list[int] = field(default_factory=list)
    """A point's feature names the sides that made it, so that it can be recognised in the next step."""


@dataclass(slots=True)
class IncidentSide:
    """This is the side of a hull that is most opposed to a reference face, in that face's frame."""

    along: list[float]
    """Its two ends are this far from the start of the face. The first is the lesser."""
    height: list[float]
    index: int


class Nearest(NamedTuple):
    """This is where two cores are nearest."""

    distance: float
    normal: complex
    point_on_b: complex
    on_face: bool
    """The corner of one is over a face of the other."""


def hulls_of(a: Piece, b: Piece, unit: float) -> tuple[Hull, Hull]:
    """Return the hulls of two pieces, each in its own body's frame.

    Two solid lines share a skin. A line that moves against a solid has its half of that, or a sweep would leave its
    middle inside, where nothing holds it.
    """
    if not is_line(b) or a.sensor or b.sensor:
        return a.hull, b.hull
    skin = LINE_SKIN / 2 * unit
    hull_a = Hull(a.hull.points, a.hull.normals, skin) if is_line(a) else a.hull
    return hull_a, Hull(b.hull.points, b.hull.normals, skin)


def end_of_side(hull: Hull, side: int) -> complex:
    """Return the corner at which a side of a hull ends."""
    return hull.points[(side + 1) % len(hull.points)]


def best_face(hull: Hull, points: list[complex]) -> tuple[float, int]:
    """Return how far some points lie outside the face of a core that they are furthest outside of, and that face."""
    best, chosen = -math.inf, 0
    for index, normal in enumerate(hull.normals):
        x, y, corner = normal.real, normal.imag, hull.points[index]
        gap = min([x * point.real + y * point.imag for point in points]) - (x * corner.real + y * corner.imag)
        if gap > best:
            best, chosen = gap, index
    return best, chosen


def distance_to_core(hull: Hull, point: complex) -> tuple[float, complex, bool]:
    """Return a point's distance from a hull's core, the normal there, and whether that is a face's.

    The distance is negative inside the core.
    """
    corner, count = hull.points[0], len(hull.points)
    if count > 1:
        gap, face = best_face(hull, [point])
        start, end = hull.points[face], end_of_side(hull, face)
        is_inside = gap <= 0 and count > 2
        is_before = dot(point - start, end - start) < 0
        if is_inside or not (is_before or dot(point - end, end - start) > 0):
            return gap, hull.normals[face], True
        corner = start if is_before else end
    distance = size(point - corner)
    return distance, times(point - corner, 1 / distance) if distance > 0 else 1j, False


def square_distance_to_core(hull: Hull, point: complex) -> float:
    """Return the square of a point's distance from the core of a hull that has faces, and negative inside."""
    height, face = best_face(hull, [point])
    before = cross(point - hull.points[face], hull.normals[face])
    beyond = cross(hull.normals[face], point - end_of_side(hull, face))
    overhang = max(before, beyond, 0.0)
    return height * abs(height) + overhang * overhang


def corner_nearest(core: Hull, hull: Hull) -> tuple[float, complex]:
    """Return the square of the least distance from a corner of a hull to another's core, and that corner."""
    return min(((square_distance_to_core(core, corner), corner) for corner in hull.points), key=lambda each: each[0])


def nearest_corner(a: Hull, b: Hull) -> Nearest:
    """Return where two cores that have faces, and do not cross, are nearest, which is at a corner of one of them."""
    (square_a, corner_a), (square_b, corner_b) = corner_nearest(b, a), corner_nearest(a, b)
    if square_a < square_b:
        distance, outward, on_face = distance_to_core(b, corner_a)
        return Nearest(distance, -outward, corner_a - times(outward, distance), on_face)
    distance, outward, on_face = distance_to_core(a, corner_b)
    return Nearest(distance, outward, corner_b, on_face)


def has_corner_over(hull: Hull, face: int, other: Hull) -> bool:
    """Return whether the lowest corner of a hull is over a face of another, and not beside it."""
    normal = hull.normals[face]
    corner = min(other.points, key=lambda point: dot(normal, point))
    return cross(corner - hull.points[face], normal) <= 0 and cross(normal, corner - end_of_side(hull, face)) <= 0


def separation(a: Hull, b: Hull) -> tuple[float, complex]:
    """Return the gap between two hulls, and the normal that it is measured along.

    Between the corners of two sharp polygons, the gap is less than the distance.
    """
    radius = a.radius + b.radius
    if len(b.points) == 1:
        distance, normal, _ = distance_to_core(a, b.points[0])
        return distance - radius, normal
    if len(a.points) == 1:
        distance, normal, _ = distance_to_core(b, a.points[0])
        return distance - radius, -normal
    gap_a, face_a = best_face(a, b.points)
    gap_b, face_b = best_face(b, a.points)
    gap = max(gap_a, gap_b)
    # Faces alone cannot tell how near two rounded corners are, nor whether two lines on one axis are apart.
    are_in_line = gap == 0 and len(a.points) == len(b.points) == 2
    widest = (a, face_a, b) if gap_a >= gap_b else (b, face_b, a)
    if (radius > 0 and gap > 0 and not has_corner_over(*widest)) or are_in_line:
        nearest = nearest_corner(a, b)
        return nearest.distance - radius, nearest.normal
    return gap - radius, a.normals[face_a] if gap_a >= gap_b else -b.normals[face_b]


def add_point(manifold: Manifold, point: complex, gap: float, feature: int) -> None:
    """Give a manifold another point."""
    manifold.points.append(point)
    manifold.gaps.append(gap)
    manifold.features.append(feature)


def one_point(normal: complex, on_core_of_b: complex, gap: float, radius_b: float, face: int) -> Manifold:
    """Return the manifold of a corner or a disc."""
    return Manifold(normal, face, [on_core_of_b - times(normal, radius_b + gap / 2)], [gap], [CORNER_FEATURE])


def incident_side(hull: Hull, base: complex, normal: complex) -> IncidentSide:
    """Return the side of a hull that is most opposed to the face that starts at `base` and has this normal."""
    facings = [dot(normal, each) for each in hull.normals]
    index = facings.index(min(facings))
    # Both run anticlockwise, so the side runs against the face.
    ends = end_of_side(hull, index) - base, hull.points[index] - base
    return IncidentSide([dot(end, left_of(normal)) for end in ends], [dot(end, normal) for end in ends], index)


def is_beside(side: IncidentSide, width: float) -> bool:
    """Return whether no part of a side is over a face of this width."""
    return side.along[1] < 0 or side.along[0] > width


def clip_side(side: IncidentSide, width: float, shortest: float) -> None:
    """Cut a side down to the part that is over a face of this width. One that spans at most `shortest` is level."""
    span = side.along[1] - side.along[0]
    slope = divide(side.height[1] - side.height[0], span) if span > shortest else 0.0
    if side.along[0] < 0:
        side.height[0] -= slope * side.along[0]
        side.along[0] = 0.0
    if side.along[1] > width:
        side.height[1] -= slope * (side.along[1] - width)
        side.along[1] = width


def point_over_face(base: complex, normal: complex, along: float, height: float) -> complex:
    """Return the point that is `along` a face that starts at `base`, and `height` above it."""
    return base + (times(left_of(normal), along) + times(normal, height))


def feature_of(side_of_a: int, side_of_b: int, end: int) -> int:
    """Return a point's feature. A side's index has six bits, so this lacks the bit `RUN_FEATURE`."""
    return side_of_a << 8 | side_of_b << 1 | end


def between_polygons(a: Hull, b: Hull, margin: float, unit: float) -> Manifold | None:
    """Return the manifold of two hulls that both have faces."""
    radius = a.radius + b.radius
    gap_a, face_a = best_face(a, b.points)
    if gap_a - radius >= margin:
        return None
    gap_b, face_b = best_face(b, a.points)
    if gap_b - radius >= margin:
        return None

    # A face of a is preferred, so that rounding does not swap the two from step to step.
    flip = gap_b > gap_a + FACE_PREFERENCE * unit
    reference, face = (b, face_b) if flip else (a, face_a)
    base, normal = reference.points[face], reference.normals[face]
    side = incident_side(a if flip else b, base, normal)
    width = dot(end_of_side(reference, face) - base, left_of(normal))

    beside = is_beside(side, width)
    overhangs = side.along[0] < 0 or side.along[1] > width
    core_gap = max(gap_a, gap_b)
    may_meet_at_corners = (radius > 0 or core_gap <= 0) if beside else (radius > 0 and core_gap > 0 and overhangs)
    if may_meet_at_corners:
        nearest = nearest_corner(a, b)
        gap = nearest.distance - radius
        if gap >= margin:
            return None
        is_askew = not nearest.on_face and abs(dot(nearest.normal, normal)) < FACE_ALIGNMENT
        if beside or is_askew:
            return one_point(nearest.normal, nearest.point_on_b, gap, b.radius, NO_FACE)
    if beside:
        return None
    clip_side(side, width, SHORTEST_CLIP * unit)

    manifold = Manifold(-normal, FACE_B) if flip else Manifold(normal, FACE_A)
    # The points' order and features do not depend on which hull gave the face.
    for end in (0, 1):
        gap = side.height[end ^ flip] - radius
        if gap >= margin:
            continue
        point = point_over_face(base, normal, side.along[end ^ flip], reference.radius + gap / 2)
        feature = feature_of(side.index, face, end) if flip else feature_of(face, side.index, end)
        add_point(manifold, point, gap, feature)
    return manifold if manifold.points else None


def make_manifold(a: Hull, b: Hull, margin: float, unit: float) -> Manifold | None:
    """Return the points at which two hulls are nearer than the margin, if there are any."""
    if len(a.points) > 1 and len(b.points) > 1:
        return between_polygons(a, b, margin, unit)
    b_is_disc = len(b.points) == 1
    centre = b.points[0] if b_is_disc else a.points[0]
    distance, normal, on_face = distance_to_core(a if b_is_disc else b, centre)
    gap = distance - (a.radius + b.radius)
    if not gap < margin:
        return None
    if b_is_disc:
        return one_point(normal, centre, gap, b.radius, FACE_A if on_face else NO_FACE)
    return one_point(-normal, centre - times(normal, distance), gap, b.radius, FACE_B if on_face else NO_FACE)
