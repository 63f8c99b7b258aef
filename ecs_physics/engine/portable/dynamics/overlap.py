"""Measures what two convex pieces have in common.

A piece is one or three *cells*, each of which is a convex polygon, a disc, or what the two have in common. A capsule is
a rectangle and two half discs. What two cells share is then a clipped polygon within up to two discs. The line through
the crossings of two discs cuts it into two parts, each of which only one of the discs bounds.

A polygon within a disc is the sum over its sides of the fan from the disc's centre: a triangle where the side is
inside, and a sector where it is outside. With the radius R, the sectors' whole angle, and the sum c of the parts of the
sides that are inside, as vectors, the sectors together have

    area = R^2 angle / 2,   moment = R^2 left_of(c) / 3.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from ecs_physics.core.planar import dot, size, turned
from ecs_physics.engine.portable.piece import Piece, is_line
from ecs_physics.engine.portable.vector import (
    Pose,
    clamped,
    cross,
    from_segment,
    left_of,
    magnitude,
    over,
    times,
    turned_back,
)
from ecs_physics.engine.tuning import SLACK


@dataclass(slots=True)
class Patch:
    """A patch is an area, and its centroid times that area."""

    area: float = 0.0
    moment: complex = 0j

    def add(self, area: float, moment: complex) -> None:
        """Add another patch."""
        self.area += area
        self.moment += moment


class Placement(NamedTuple):
    """This is a body as a field's body sees it. A patch has the field's axes, and the centre of mass as its origin."""

    pose: Pose
    """This is the pose of the body's centre of mass, in the field's frame."""
    centre: complex
    """This is the centre of mass in the body's own frame."""
    extent: float
    """The body's pieces reach no further from that."""


class Disc(NamedTuple):
    """A radius of 0 stands for no disc."""

    centre: complex = 0j
    radius: float = 0.0


def angle_of(vector: complex) -> float:
    """Return the angle of a vector that is not zero. It is halved twice, and then Taylor's series is exact."""
    x, y = abs(vector.real), abs(vector.imag)
    rise, run = min(x, y), max(x, y) + size(vector)
    slope = rise / (run + size(complex(run, rise)))
    square, added, taken = slope * slope, 1 / 21, 0.0
    for order in range(17, 0, -4):
        added, taken = 1 / order + square * square * added, 1 / (order + 2) + square * square * taken
    total = added - square * taken
    angle = math.pi / 2 - 4 * slope * total if y > x else 4 * slope * total
    return math.copysign(math.pi - angle if vector.real < 0 else angle, vector.imag)


def add_triangle(total: Patch, a: complex, b: complex) -> None:
    """Add the triangle between the origin and a side."""
    area = cross(a, b) / 2
    total.add(area, times(a + b, area * (1 / 3)))


@dataclass(slots=True)
class Fan:
    """This is the fan of a polygon within a disc around the origin. Its sectors' angles are added up as rotations."""

    triangles: Patch
    chords: complex = 0j
    rotation: complex = 1 + 0j
    """This may have any length."""
    turns: int = 0


def add_sector(fan: Fan, a: complex, b: complex) -> None:
    """Add the sector between two directions."""
    if by := turned_back(b, a):
        before, fan.rotation = fan.rotation.imag, turned(fan.rotation, times(by, 1 / magnitude(by)))
        fan.turns += (by.imag > 0 and before >= 0 > fan.rotation.imag) - (
            by.imag < 0 and before < 0 <= fan.rotation.imag
        )


def add_side(fan: Fan, a: complex, b: complex, radius: float) -> None:
    """Add one side of the polygon."""
    along = b - a
    square_length, nearest = dot(along, along), -dot(a, along)
    discriminant = nearest * nearest - square_length * (dot(a, a) - radius * radius)
    if not (discriminant > 0 and square_length > 0):
        add_sector(fan, a, b)
        return
    enters = clamped((nearest - math.sqrt(discriminant)) / square_length, 0.0, 1.0)
    leaves = clamped((nearest + math.sqrt(discriminant)) / square_length, 0.0, 1.0)
    first, last = a + times(along, enters), a + times(along, leaves)
    if enters > 0:
        add_sector(fan, a, first)
    add_triangle(fan.triangles, first, last)
    fan.chords += last - first
    if leaves < 1:
        add_sector(fan, last, b)


def add_within_disc(total: Patch, polygon: list[complex], disc: Disc) -> None:
    """Add the part of a polygon that is within a disc."""
    fan, square = Fan(Patch()), disc.radius * disc.radius
    for index, point in enumerate(polygon):
        add_side(fan, polygon[index - 1] - disc.centre, point - disc.centre, disc.radius)
    angle = angle_of(complex(fan.rotation.real, fan.rotation.imag + 0.0)) + 2 * math.pi * fan.turns
    fan.triangles.add(square * angle / 2, times(left_of(fan.chords), square * (1 / 3)))
    total.add(fan.triangles.area, fan.triangles.moment + times(disc.centre, fan.triangles.area))


def add_polygon(total: Patch, polygon: list[complex], disc: Disc) -> None:
    """Add the part of a polygon that is within a disc, or all of it."""
    if disc.radius > 0 and polygon:
        add_within_disc(total, polygon, disc)
        return
    for index, point in enumerate(polygon):
        add_triangle(total, polygon[index - 1], point)


def clipped(polygon: list[complex], normal: complex, height: float) -> list[complex]:
    """Return the part of a polygon with normal . x + height <= 0."""
    kept = []
    for index, point in enumerate(polygon):
        last = polygon[index - 1]
        last_height, own_height = dot(normal, last) + height, dot(normal, point) + height
        if (own_height > 0) != (last_height > 0):
            kept.append(last + times(point - last, last_height / (last_height - own_height)))
        if not own_height > 0:
            kept.append(point)
    return kept


def add_lens(total: Patch, polygon: list[complex], a: Disc, b: Disc) -> None:
    """Add the part of a polygon that is within two discs."""
    between = b.centre - a.centre
    distance = size(between)
    if distance <= abs(a.radius - b.radius):
        add_polygon(total, polygon, a if a.radius < b.radius else b)
    elif distance < a.radius + b.radius:
        normal = over(between, distance)
        from_a = ((distance - b.radius) * (distance + b.radius) + a.radius * a.radius) / (2 * distance)
        height = -(dot(normal, a.centre) + from_a)
        add_polygon(total, clipped(polygon, normal, height), b)
        add_polygon(total, clipped(polygon, -normal, -height), a)


def count_cells(piece: Piece) -> int:
    """Return how many cells a piece has. A capsule's first two are its ends."""
    return 0 if is_line(piece) else 3 if piece.corner_count == 2 else 1


def placed(placement: Placement, point: complex) -> complex:
    """Carry a point of the body's frame into that of a patch."""
    return turned(point - placement.centre, placement.pose.rotation)


def rectangle(start: complex, end: complex, aside: complex) -> list[complex]:
    """Return the rectangle around a line."""
    return [start - aside, end - aside, end + aside, start + aside]


def cell_of(piece: Piece, cell: int, placement: Placement) -> tuple[list[complex], Disc]:
    """Return the polygon and the disc of one of a body's cells."""
    points, radius = [placed(placement, point) for point in piece.hull.points], piece.radius
    if piece.corner_count > 2:
        return points, Disc()
    end = points[cell & 1]
    if piece.corner_count == 1:
        across = complex(2 * radius, 0.0)
        return rectangle(end - across, end + across, complex(0.0, 2 * radius)), Disc(end, radius)
    inwards = left_of(turned(piece.hull.normals[cell & 1], placement.pose.rotation))
    if cell == 2:
        return rectangle(end, points[1], times(left_of(inwards), radius)), Disc()
    return rectangle(end - times(inwards, 2 * radius), end, times(left_of(inwards), 2 * radius)), Disc(end, radius)


def clipped_at(
    polygon: list[complex], placement: Placement, point: complex, normal: complex, margin: float
) -> list[complex]:
    """Clip by the line through a point of the field's frame, moved outwards by a margin."""
    height = dot(placement.pose.point - point, normal) - margin
    return clipped(polygon, normal, height) if height > -placement.extent else polygon


def within_cell(polygon: list[complex], field: Piece, cell: int, placement: Placement) -> tuple[list[complex], Disc]:
    """Return a polygon clipped to that of a field's cell, and the cell's disc."""
    points, normals = field.hull.points, field.hull.normals
    if field.corner_count > 2 or cell == 2:
        for point, normal in zip(points, normals, strict=True):
            polygon = clipped_at(polygon, placement, point, normal, field.radius)
            if cell == 2:
                polygon = clipped_at(polygon, placement, point, -left_of(normal), 0.0)
        return polygon, Disc()
    if field.corner_count == 2:
        polygon = clipped_at(polygon, placement, points[cell], left_of(normals[cell]), 0.0)
    return polygon, Disc(points[cell] - placement.pose.point, field.radius)


def add_segment(total: Patch, piece: Piece, field: Piece, placement: Placement) -> bool:
    """Add a disc that at most one side of a polygon cuts, which has a closed form. Return whether it was so."""
    centre, radius = placed(placement, piece.hull.points[0]), piece.radius
    heights = [(dot(placement.pose.point + centre - side.a, side.normal), side.normal) for side in field.sides]
    if any(height >= radius for height, _ in heights):
        return True
    cuts = [(height / radius, normal) for height, normal in heights if height > -radius]
    if len(cuts) > 1:
        return False
    cosine, normal = cuts[0] if cuts else (-1.0, 0j)
    sine = math.sqrt(1 - cosine * cosine)
    area = radius * radius * (angle_of(complex(cosine, sine)) - cosine * sine if cuts else math.pi)
    half_chord = radius * sine
    total.add(area, times(centre, area) - times(normal, half_chord * half_chord * half_chord * (2 / 3)))
    return True


def arcs_under(radius: float, aside: complex, normal: complex, height: float) -> list[tuple[complex, complex]]:
    """Return the arcs of a capsule's end that are under a line, from its centre, which is `height` above that.

    The end begins at `aside`, and runs counter-clockwise.
    """
    begins_under, ends_under = not height + dot(aside, normal) > 0, not height - dot(aside, normal) > 0
    across = times(left_of(normal), math.sqrt(max(radius * radius - height * height, 0.0)))
    dives, surfaces = across - times(normal, height), -across - times(normal, height)
    is_cut = abs(height) < radius and (cross(aside, normal) > 0) == begins_under
    if begins_under == ends_under and not is_cut:
        return [(aside, -aside)] * begins_under
    return [(aside, surfaces)] * begins_under + [(dives, -aside)] * ends_under or [(dives, surfaces)]


def add_arc(total: Patch, disc: Disc, start: complex, end: complex) -> None:
    """Add what lies between an arc of at most half a turn and its chord. Its ends are from the disc's centre."""
    by, chord = turned_back(end, start), end - start
    area = (disc.radius * disc.radius * angle_of(complex(by.real, abs(by.imag))) - abs(by.imag)) / 2
    total.add(area, times(disc.centre, area) - times(left_of(chord), dot(chord, chord) * (1 / 12)))


def add_capsule(total: Patch, piece: Piece, field: Piece, placement: Placement) -> bool:
    """Add a capsule that at most one side of a polygon cuts, as arcs around a polygon. Return whether it was so."""
    ends, radius = [placed(placement, point) for point in piece.hull.points], piece.radius
    sides = [
        ([dot(placement.pose.point + end - side.a, side.normal) for end in ends], side.normal) for side in field.sides
    ]
    if any(min(heights) >= radius for heights, _ in sides):
        return True
    cuts = [(heights, normal) for heights, normal in sides if max(heights) > -radius]
    if len(cuts) > 1:
        return False
    heights, normal = cuts[0] if cuts else ([-radius, -radius], 0j)
    aside, polygon = times(turned(piece.hull.normals[1], placement.pose.rotation), radius), list[complex]()
    for index, centre in enumerate(ends):
        for start, end in arcs_under(radius, aside, normal, heights[index]):
            add_arc(total, Disc(centre, radius), start, end)
            polygon += centre + start, centre + end
        aside = -aside
        first, last = heights[index] + dot(aside, normal), heights[1 - index] + dot(aside, normal)
        if (first > 0) != (last > 0):
            polygon.append(centre + aside + times(ends[1 - index] - centre, first / (first - last)))
    add_polygon(total, polygon, Disc())
    return True


def add_overlap(total: Patch, piece: Piece, field: Piece, placement: Placement) -> None:
    """Add what a piece of a body has in common with a piece of a field."""
    if piece.corner_count == 1 and field.corner_count > 2 and add_segment(total, piece, field, placement):
        return
    if count_cells(piece) == 3 and field.corner_count > 2 and add_capsule(total, piece, field, placement):
        return
    for cell in range(count_cells(piece)):
        whole, own = cell_of(piece, cell, placement)
        for field_cell in range(count_cells(field)):
            polygon, other = within_cell(whole, field, field_cell, placement)
            if own.radius > 0 and other.radius > 0:
                add_lens(total, polygon, own, other)
            else:
                add_polygon(total, polygon, own if own.radius > 0 else other)


def holds_point(piece: Piece, point: complex) -> bool:
    """Return whether a point of a piece's frame is in it. One on a seam is in both pieces, however it is rounded."""
    if piece.corner_count <= 2:
        away = from_segment(point, piece.hull.points[0], piece.hull.points[-1])
        return dot(away, away) <= piece.radius * piece.radius
    return all(dot(point - side.a, side.normal) <= SLACK * piece.reach for side in piece.sides)
