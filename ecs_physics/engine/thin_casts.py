"""Keeps a cast of a thin geometry, such as a `Segment` sent point first, out of seams.

A sweep judges each convex piece alone. What lies along a seam only rests on the pieces to either side, though it is
deep in the solid. Rays know seams, so they scout ahead of the corners, and a find counts if it has solid on both sides.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

from ecs_physics.core.geometry import Geometry
from ecs_physics.core.vectors import Point, rotated
from ecs_physics.engine.model import POINT
from ecs_physics.engine.probe import Meeting, named, probe_of
from ecs_physics.engine.protocol import Kernel


class ThinCast(NamedTuple):
    """One cast of a geometry that is thin enough to rest on two pieces from both sides at once."""

    kernel: Kernel
    geometry: Geometry
    start: Point
    angle: float
    move: Point
    selection: tuple[int, int]
    """The mask and the ignored body."""
    resting: float

    def first_meetings(self, swept: list[Meeting]) -> list[Meeting]:
        """The first hit and its ties, given what the sweep has found."""
        touched = self._near(probe_of(self.geometry), self.start, self.angle)
        if buried := [each._replace(measure=0.0, gap=-math.inf) for each in touched if self._is_buried(each)]:
            return buried + [each for each in swept if not each.measure]
        length = math.hypot(*self.move)
        if not length:
            return swept
        hair = 1e-4 * self.resting + 1e-11 * (max(map(abs, self.start)) + length)
        ahead, turn = (self.move[0] / length, self.move[1] / length), (math.cos(self.angle), math.sin(self.angle))
        # The scouts keep out of a floor that it rests in, or they would pass under a wall that stands on that.
        lifts = [each.gap * (each.nx * ahead[1] - each.ny * ahead[0]) for each in touched if -each.gap <= self.resting]
        lift = max(lifts, key=abs, default=0.0)
        before = swept[0].measure - (hair + abs(lift)) / length if swept else math.inf
        start, around = _moved(self.start, (0.0, lift), ahead), [(100 * hair, side) for side in (hair, -hair, -lift)]
        scouted = named(
            found
            for corner in {point for piece in self.geometry._pieces() for point in piece.points}
            for found in self._scout(_moved(start, corner, turn), before, ahead, around)
        )
        return [each for each in scouted if (each.measure - scouted[0].measure) * length <= 1e-3 * hair] or swept

    def _is_buried(self, meeting: Meeting) -> bool:
        """Whether it is deeper in the solid than a resting contact, whichever way the surface leans."""
        x, y, reach = meeting.x, meeting.y, math.sqrt(2) * self.resting
        return self._has_all(meeting.id, [(x - reach, y), (x + reach, y), (x, y - reach), (x, y + reach)])

    def _scout(self, start: Point, before: float, ahead: Point, around: list[Point]) -> list[Meeting]:
        """Where a corner first enters a body that is solid at each offset in `around`, if that is soon enough."""
        end = start[0] + self.move[0], start[1] + self.move[1]
        for body_id, part, layer, x, y, nx, ny, _, share in self.kernel.raycast_all(start, end, *self.selection):
            if share >= before:
                break
            if (nx or ny) and self._has_all(body_id, (_moved((x, y), offset, ahead) for offset in around)):
                return [Meeting(body_id, part, layer, 0, 0, 1, share, 0.0, x, y, nx, ny)]
        return []

    def _has_all(self, body_id: int, points: Iterable[Point]) -> bool:
        return all(any(each.id == body_id for each in self._near(POINT, point, 0.0)) for point in points)

    def _near(self, probe: memoryview, at: Point, angle: float) -> list[Meeting]:
        return named(self.kernel.near(probe, *at, angle, 0.0, *self.selection, False, 0.0, 0.0))


def _moved(point: Point, offset: Point, turn: Point) -> Point:
    dx, dy = rotated(offset, *turn)
    return point[0] + dx, point[1] + dy
