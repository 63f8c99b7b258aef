"""Finds where two convex hulls touch, and how far apart they are. Both are in one frame, and normals run from a to b.

The separating-axis test picks the face that the other hull lies furthest outside of. The other hull's most opposed
side is clipped to that face, which gives up to two points. Rounded hulls can also meet corner to corner.
"""

import math
from dataclasses import dataclass

from ecs_physics.core.planar import dot, size
from ecs_physics.engine.layout import CORNER_FEATURE
from ecs_physics.engine.portable.piece import Hull, Piece, is_line
from ecs_physics.engine.portable.vector import divide, left_of, times
from ecs_physics.engine.tuning import FACE_PREFERENCE, LINE_SKIN

NO_FACE, FACE_A, FACE_B = range(3)


@dataclass(slots=True)
class Manifold:
    """A manifold has one or two points, each half way between the two surfaces."""

    normal: complex
    face: int
    """This says which hull's face gave the normal, if either did."""
    points: list[complex]
    gaps: list[float]
    features: list[int]
    """A point's feature names the sides that made it, so that it can be recognised in the next step."""


def hulls_of(a: Piece, b: Piece, unit: float) -> tuple[Hull, Hull]:
    """Return the hulls of two pieces, each in its own body's frame.

    Two solid lines share a skin. A line that moves against a solid has its half of that, or a sweep would leave its
    middle inside, where nothing holds it.
    """
    if not is_line(b) or a.sensor or b.sensor:
        return a.hull, b.hull
    skin = LINE_SKIN / 2 * unit
    return Hull(a.hull.points, a.hull.normals, skin) if is_line(a) else a.hull, Hull(
        b.hull.points, b.hull.normals, skin
    )


def after(hull: Hull, index: int) -> complex:
    """Return the corner at which a side of a hull ends."""
    return hull.points[(index + 1) % len(hull.points)]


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
        start, end = hull.points[face], after(hull, face)
        before = dot(point - start, end - start) < 0
        if (gap <= 0 and count > 2) or not (before or dot(point - end, end - start) > 0):
            return gap, hull.normals[face], True
        corner = start if before else end
    distance = size(point - corner)
    return distance, times(point - corner, 1 / distance) if distance > 0 else 1j, False


def nearest_corner(a: Hull, b: Hull) -> tuple[float, complex, complex, bool]:
    """Return the distance between two cores that do not cross, which is from a corner of one of them.

    The normal, the nearest point of b's core, and whether the corner is over a face come with it.
    """
    best = math.inf, 1j, b.points[0], False
    for corner in b.points:
        distance, outward, on_face = distance_to_core(a, corner)
        if distance < best[0]:
            best = distance, outward, corner, on_face
    for corner in a.points:
        distance, outward, on_face = distance_to_core(b, corner)
        if distance < best[0]:
            best = distance, -outward, corner - times(outward, distance), on_face
    return best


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
    (gap_a, face_a), (gap_b, face_b) = best_face(a, b.points), best_face(b, a.points)
    gap, normal = max(gap_a, gap_b), a.normals[face_a] if gap_a >= gap_b else -b.normals[face_b]
    # Faces alone cannot tell whether two lines on one axis are apart.
    if (radius > 0 and gap > 0) or (gap == 0 and len(a.points) == len(b.points) == 2):
        gap, normal, _, _ = nearest_corner(a, b)
    return gap - radius, normal


def one_point(normal: complex, on_core_of_b: complex, gap: float, radius_b: float, face: int) -> Manifold:
    """Return the manifold of a corner or a disc."""
    return Manifold(normal, face, [on_core_of_b - times(normal, radius_b + gap / 2)], [gap], [CORNER_FEATURE])


def opposed_side(hull: Hull, base: complex, normal: complex) -> tuple[int, list[float], list[float]]:
    """Return the side of a hull that is most opposed to a face, and the x and y of its two ends in the face's frame.

    In that frame x runs along the face from `base`, and y runs out of it.
    """
    facings = [dot(normal, each) for each in hull.normals]
    side, tangent = facings.index(min(facings)), left_of(normal)
    first, second = after(hull, side) - base, hull.points[side] - base
    return side, [dot(first, tangent), dot(second, tangent)], [dot(first, normal), dot(second, normal)]


def clip(x: list[float], y: list[float], width: float, shortest: float) -> None:
    """Cut a side down to where x is from 0 to `width`. One that spans no more than `shortest` counts as level."""
    slope = divide(y[1] - y[0], x[1] - x[0]) if x[1] - x[0] > shortest else 0.0
    if x[0] < 0:
        x[0], y[0] = 0.0, y[0] - slope * x[0]
    if x[1] > width:
        x[1], y[1] = width, y[1] - slope * (x[1] - width)


def between_polygons(a: Hull, b: Hull, margin: float, unit: float) -> Manifold | None:
    """Return the manifold of two hulls that both have faces."""
    radius = a.radius + b.radius
    gap_a, face_a = best_face(a, b.points)
    if gap_a - radius >= margin:
        return None
    gap_b, face_b = best_face(b, a.points)
    if gap_b - radius >= margin:
        return None

    flip = gap_b > gap_a + FACE_PREFERENCE * unit
    reference, incident, face = (b, a, face_b) if flip else (a, b, face_a)
    normal, base = reference.normals[face], reference.points[face]
    tangent = left_of(normal)
    side, x, y = opposed_side(incident, base, normal)
    width = dot(after(reference, face) - base, tangent)
    beside, overhangs, gap = x[1] < 0 or x[0] > width, x[0] < 0 or x[1] > width, max(gap_a, gap_b)
    if (radius > 0 or gap <= 0) if beside else (radius > 0 and gap > 0 and overhangs):
        distance, between, on_b, on_face = nearest_corner(a, b)
        if distance - radius >= margin:
            return None
        if beside or (not on_face and abs(dot(between, normal)) < 0.999):
            return one_point(between, on_b, distance - radius, b.radius, NO_FACE)
    if beside:
        return None
    clip(x, y, width, 1e-12 * unit)

    manifold = Manifold(-normal if flip else normal, FACE_B if flip else FACE_A, [], [], [])
    # The points' order and features do not depend on which hull gave the face.
    for end in (0, 1):
        gap = y[end ^ flip] - radius
        if gap >= margin:
            continue
        manifold.points.append(base + (times(tangent, x[end ^ flip]) + times(normal, reference.radius + gap / 2)))
        manifold.gaps.append(gap)
        manifold.features.append((side << 8 | face << 1 if flip else face << 8 | side << 1) | end)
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
