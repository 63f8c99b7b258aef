"""Keeps a thin geometry, such as a `Segment`, from hiding in a seam.

The kernel tests each convex piece alone. What lies along a seam only rests on the pieces to either side, though it is
deep in the solid. Rays know seams, so they scout along it, and a find counts if it has solid on both sides.
"""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ecs_physics.core import elementary
from ecs_physics.core.geometry import Geometry
from ecs_physics.core.geometry.base import pieces_of
from ecs_physics.core.vectors import Point, rotated
from ecs_physics.engine.model import POINT
from ecs_physics.engine.probe import ShapeHit, named, near, probe_of
from ecs_physics.engine.protocol import Selection
from ecs_physics.engine.space import Space

OCTAGON = [(x, y) for far in (1, -1) for near in (0.41, -0.41) for x, y in ((far, near), (near, far))]
"""Around the unit circle, with no corner on an axis or a diagonal, where outlines like to run."""


class ThinProbe(NamedTuple):
    """A geometry in its place, thin enough to rest on two pieces from both sides at once."""

    space: Space
    geometry: Geometry
    position: Point
    angle: float
    selection: Selection
    resting: float

    def entered(self) -> list[ShapeHit]:
        """Where the links of a line are in a solid."""
        found: list[ShapeHit] = []
        for piece in pieces_of(self.geometry):
            start, end = map(self._placed, piece.points)
            move = end[0] - start[0], end[1] - start[1]
            if length := elementary.length(*move):
                found += self._scout(start, move, 1 - self._hair(start, move) / length, 0.0)
        return found

    def first_hits(self, move: Point, swept: list[ShapeHit]) -> list[ShapeHit]:
        """The first hit of a cast and its ties, given what the sweep has found."""
        touched = self._near(probe_of(self.geometry), self.position, self.angle)
        if buried := [each._replace(measure=0.0, gap=-math.inf) for each in touched if self._is_buried(each)]:
            return buried + [each for each in swept if not each.measure]
        if not (length := elementary.length(*move)):
            return swept
        left, hair = (-move[1] / length, move[0] / length), self._hair(self.position, move)
        # The scouts keep out of a floor that it rests in, or they would pass under a wall that stands on that.
        lifts = [-each.gap * (each.nx * left[0] + each.ny * left[1]) for each in touched if -each.gap <= self.resting]
        lift = max(lifts, key=abs, default=0.0)
        before = swept[0].measure - (hair + abs(lift)) / length if swept else math.inf
        scouted = named(
            found
            for x, y in {self._placed(corner) for piece in pieces_of(self.geometry) for corner in piece.points}
            for found in self._scout((x + left[0] * lift, y + left[1] * lift), move, before, lift)
            if found.normal != (0, 0)
        )
        return [each for each in scouted if (each.measure - scouted[0].measure) * length <= 1e-3 * hair] or swept

    def _is_buried(self, hit: ShapeHit) -> bool:
        """Whether it is deeper in the solid than a resting contact, whichever way the surface leans."""
        around = ((hit.x + x * self.resting, hit.y + y * self.resting) for x, y in OCTAGON)
        return self._has_all(hit.id, around)

    def _scout(self, start: Point, move: Point, before: float, lift: float) -> Iterator[ShapeHit]:
        """Where a ray goes into a solid that lies on both sides of it, and also where it would be without `lift`."""
        length, hair = elementary.length(*move), self._hair(start, move)
        around = [rotated((100 * hair, side), move[0] / length, move[1] / length) for side in (hair, -hair, -lift)]
        end = start[0] + move[0], start[1] + move[1]
        for body_id, part, layer, x, y, nx, ny, _, share in self.space.kernel.raycast_all(start, end, *self.selection):
            if share < before and self._has_all(body_id, ((x + dx, y + dy) for dx, dy in around)):
                yield ShapeHit(body_id, part, layer, 0, 0, 1, share, 0.0, x, y, nx, ny)

    def _hair(self, start: Point, move: Point) -> float:
        """Return a distance that is too small to matter, and yet far larger than any rounding error here."""
        return 1e-4 * self.resting + 1e-11 * (max(map(abs, start)) + elementary.length(*move))

    def _placed(self, point: Point) -> Point:
        x, y = rotated(point, *elementary.cos_sin(self.angle))
        return self.position[0] + x, self.position[1] + y

    def _has_all(self, body_id: int, points: Iterable[Point]) -> bool:
        return all(any(each.id == body_id for each in self._near(POINT, point, 0.0)) for point in points)

    def _near(self, probe: bytes, at: Point, angle: float) -> list[ShapeHit]:
        return near(self.space, probe, at, angle, self.selection)
