"""Check how the rings of a polygon lie to each other, and put their corners in the order of a sweep.

Each ring is simple and has the solid on its left. A line sweeps over the corners in (x, y) order, and keeps the links
that it cuts sorted from the bottom up. The holes are inside the outline and outside each other exactly if no two links
cross, and those in that list always run right, left, right, left: into the solid, and out of it again.
"""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cmp_to_key
from typing import NamedTuple

from ecs_physics.core.errors import GeometryError
from ecs_physics.core.geometry.exact import as_whole, cross
from ecs_physics.core.vectors import Point

MAX_TOUCHING = 64
"""The most rings that may share a point. Each piece there lists the runs of all of them."""


class Stop(NamedTuple):
    """What happens to the links that the sweep line cuts, as it passes one corner."""

    corner: int
    below: int
    """How many links pass below the corner. If that is odd, the solid lies just below it."""
    ending: int
    starting: int


class _Link(NamedTuple):
    """A run, or what is left of it, from the corner that is swept first."""

    first: int
    last: int
    run: int
    rightward: bool


class Boundary:
    """An outline and its holes as numbered corners. Where rings touch they share a corner, even within a run."""

    def __init__(self, rings: Sequence[Sequence[Point]]) -> None:
        self.points = list(dict.fromkeys(point for ring in rings for point in ring))
        self.whole = as_whole(self.points)
        number = {point: index for index, point in enumerate(self.points)}
        self.runs = [(number[a], number[b]) for ring in rings for a, b in zip(ring, (*ring[1:], ring[0]), strict=True)]
        self.run_along: dict[tuple[int, int], int] = {}
        """The run that goes straight from one corner to the next."""
        self.runs_at: list[list[int]] = [[] for _ in self.points]
        self.stops: list[Stop] = []
        self._ring_of = [index for index, ring in enumerate(rings) for _ in ring]
        self._cut: list[_Link] = []

        leaving: list[list[_Link]] = [[] for _ in self.points]
        for run, (a, b) in enumerate(self.runs):
            link = _Link(a, b, run, True) if self.points[a] < self.points[b] else _Link(b, a, run, False)
            leaving[link.first].append(link)
        for corner in sorted(range(len(self.points)), key=self.points.__getitem__):
            self._pass(corner, leaving[corner])

    def _pass(self, corner: int, starting: list[_Link]) -> None:
        """Replace the links that reach a corner with those that leave it."""
        cut = self._cut
        low = high = bisect_left(cut, True, key=lambda link: self._side(link, corner) <= 0)
        while high < len(cut) and (cut[high].last == corner or self._side(cut[high], corner) == 0):
            high += 1
        ending = cut[low:high]
        passing = [link._replace(first=corner) for link in ending if link.last != corner]
        if len(passing) > 1:
            raise self._clash(passing[0], passing[1], "cross")
        self.runs_at[corner] = [link.run for link in ending + starting]
        if len(self.runs_at[corner]) > 2 * MAX_TOUCHING:
            raise GeometryError(
                f"at most {MAX_TOUCHING} rings may touch in one point, got more at {self.points[corner]}"
            )
        for link in ending:
            self.run_along[(link.first, corner) if link.rightward else (corner, link.first)] = link.run

        starting = sorted(starting + passing, key=cmp_to_key(self._steeper))
        cut[low:high] = starting
        for place in range(max(low, 1), min(low + len(starting) + 1, len(cut))):
            self._refuse_clash(cut[place - 1], cut[place])
        if any(link.rightward != (place % 2 == 0) for place, link in enumerate(starting, low)):
            ring = max(self._ring_of[link.run] for link in starting)
            raise GeometryError(
                f"holes[{ring - 1}] must lie inside the outline and outside the other holes, "
                f"and does not at {self.points[corner]}"
            )
        self.stops.append(Stop(corner, low, len(ending), len(starting)))

    def _side(self, link: _Link, corner: int) -> int:
        """A number that is positive if a corner is above a link's line, and negative if it is below."""
        return cross(self.whole[link.first], self.whole[link.last], self.whole[corner])

    def _steeper(self, link: _Link, other: _Link) -> int:
        """Of two links from one corner, a number that is positive if the first runs above the second."""
        return self._side(other, link.last)

    def _refuse_clash(self, lower: _Link, upper: _Link) -> None:
        at_first, at_last = self._side(lower, upper.first), self._side(lower, upper.last)
        if at_first == at_last == 0:
            raise self._clash(lower, upper, "share an edge")
        if at_first * at_last < 0 and self._side(upper, lower.first) * self._side(upper, lower.last) < 0:
            raise self._clash(lower, upper, "cross")

    def _clash(self, link: _Link, other: _Link, verb: str) -> GeometryError:
        runs = sorted((link.run, other.run))
        names = (f"holes[{self._ring_of[run] - 1}]" if self._ring_of[run] else "points" for run in runs)
        first, second = (" to ".join(str(self.points[corner]) for corner in self.runs[run]) for run in runs)
        return GeometryError(f"{' and '.join(names)} must not {verb}, got an edge from {first} and one from {second}")
