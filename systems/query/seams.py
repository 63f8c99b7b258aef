"""Keeps a body's `Segment` or `Chain` from hiding in a seam of a query's own concave geometry.

The kernel tests each convex piece alone. A line that lies along a seam only rests on the pieces to either side, though
it is deep in the geometry. `engine/thin_probes.py` deals with the opposite case.
"""

import math
from typing import NamedTuple

from ecs_physics.core import elementary
from ecs_physics.core.geometry import Geometry, Segment
from ecs_physics.core.geometry.base import contains, pieces_of
from ecs_physics.core.memo import Memo
from ecs_physics.core.vectors import Point, rotated
from ecs_physics.engine.probe import ShapeHit, named, near, probe_of, sweep
from ecs_physics.engine.protocol import Selection
from ecs_physics.engine.space import Space
from ecs_physics.engine.thin_probes import OCTAGON

_HAIR = 1e-4
"""The share of a length that is too small to matter, and yet far larger than any rounding error."""


class _SeamEnd(NamedTuple):
    point: Point
    outward: Point
    """The unit vector along the seam, towards this end."""
    length: float


_known_ends: Memo[tuple[Geometry, list[_SeamEnd]]] = Memo(32)
"""By the `id` of the geometry, which each entry keeps."""


def has_seams(geometry: Geometry) -> bool:
    """Say whether a geometry is a solid of several convex pieces."""
    return len(pieces_of(geometry)) > 1 and geometry.area > 0


class SeamedProbe(NamedTuple):
    """A geometry with seams, in its place."""

    space: Space
    geometry: Geometry
    position: Point
    angle: float
    selection: Selection
    resting: float

    def encloses(self, hit: ShapeHit, depth: float = 0.0) -> bool:
        """Say whether a hit's point is inside the geometry, by more than a depth."""
        (x, y), reach = self._local((hit.x, hit.y)), depth or _HAIR * self.resting
        return all(contains(self.geometry, (x + dx * reach, y + dy * reach)) for dx, dy in OCTAGON)

    def first_hits(self, move: Point, swept: list[ShapeHit]) -> list[ShapeHit]:
        """Return the first hit of a cast and its ties, given what the sweep has found."""
        touched = near(self.space, probe_of(self.geometry), self.position, self.angle, self.selection)
        if buried := [
            each._replace(measure=0.0, gap=-math.inf) for each in touched if self.encloses(each, self.resting)
        ]:
            return buried + [each for each in swept if not each.measure]
        if not (length := elementary.length(*move)):
            return swept
        cos, sin = elementary.cos_sin(self.angle)
        x, y = rotated((move[0] / length, move[1] / length), cos, -sin)
        # A sweep brushes past whatever it overlaps no more deeply than what it rests on.
        graze = max([_HAIR * self.resting, *(-each.gap for each in touched if -each.gap <= self.resting)])
        found = named(
            hit
            for end in _ends_of(self.geometry)
            if x * end.outward[0] + y * end.outward[1] > 0
            and abs(x * end.outward[1] - y * end.outward[0]) * end.length <= 2 * graze
            for hit in self._entering(end, move, graze)
        )
        is_sooner = found and (not swept or (swept[0].measure - found[0].measure) * length > _HAIR * self.resting)
        return [each for each in found if each.measure == found[0].measure] if is_sooner else swept

    def _entering(self, end: _SeamEnd, move: Point, graze: float) -> list[ShapeHit]:
        """What a short bar across the front end of a seam meets, and the geometry then has on both of its sides."""
        (x, y), (along_x, along_y), half = end.point, end.outward, 2 * graze
        bar = Segment(*((x - along_y * side, y + along_x * side) for side in (self.resting, -self.resting)))
        placed = probe_of(bar), self.position, self.angle
        entering = []
        for hit in sweep(self.space, *placed, move, self.selection, tolerance=0.0, first_only=False):
            at_x, at_y = self._local((hit.x - move[0] * hit.measure, hit.y - move[1] * hit.measure))
            back = min(end.length / 2, 10 * self.resting)
            behind = at_x - along_x * back, at_y - along_y * back
            is_in_line = abs((at_x - x) * along_y - (at_y - y) * along_x) <= half
            if is_in_line and _has_both_sides(self.geometry, behind, end.outward, half):
                entering.append(hit)
        return entering

    def _local(self, point: Point) -> Point:
        cos, sin = elementary.cos_sin(self.angle)
        return rotated((point[0] - self.position[0], point[1] - self.position[1]), cos, -sin)


def _has_both_sides(geometry: Geometry, point: Point, along: Point, reach: float) -> bool:
    return all(contains(geometry, (point[0] - along[1] * side, point[1] + along[0] * side)) for side in (reach, -reach))


def _ends_of(geometry: Geometry) -> list[_SeamEnd]:
    if known := _known_ends.get(id(geometry)):
        return known[1]
    ends = []
    for piece in pieces_of(geometry):
        for a, b in zip(piece.points, (*piece.points[1:], piece.points[0]), strict=True):
            length = elementary.distance(a, b)
            for end, other in ((a, b), (b, a)) if length else ():
                outward = (end[0] - other[0]) / length, (end[1] - other[1]) / length
                behind = end[0] - outward[0] * length * 0.01, end[1] - outward[1] * length * 0.01
                if _has_both_sides(geometry, behind, outward, length * _HAIR * _HAIR):
                    ends.append(_SeamEnd(end, outward, length))
    return _known_ends.keep(id(geometry), (geometry, ends))[1]
