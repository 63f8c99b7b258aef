"""Find where a path runs into itself.

A line sweeps over the points in (x, y) order and keeps the links that it cuts sorted from the bottom up. The first
two links to meet are next to each other in that list before it gets there, so only such pairs need a test.
"""

from bisect import bisect_left
from collections.abc import Sequence

from ecs_physics.core.errors import GeometryError
from ecs_physics.core.geometry.exact import Whole, as_whole, cross
from ecs_physics.core.vectors import Point


def refuse_crossings(path: Sequence[Point], closed: bool, may_touch: bool, name: str = "points") -> None:
    """Raise if two links cross, or, unless they `may_touch`, meet anywhere but in the join of two neighbours."""
    pair = _Sweep(as_whole(path), closed, may_touch).first_clash()
    if pair is not None:
        first, second = (f"{path[i]} to {path[(i + 1) % len(path)]}" for i in sorted(pair))
        verb = "cross" if may_touch else "cross or touch"
        raise GeometryError(f"{name} must not {verb} their own path, got an edge from {first} and one from {second}")


class _Sweep:
    def __init__(self, path: list[Whole], closed: bool, may_touch: bool) -> None:
        ends = path[1:] + path[:1] if closed else path[1:]
        self.path = path
        self.links = [(a, b) if a < b else (b, a) for a, b in zip(path, ends, strict=False)]
        self.may_touch = may_touch
        self.cut: list[int] = []

    def first_clash(self) -> tuple[int, int] | None:
        if not self.may_touch:
            # Links that end in a point are gone before those that start there come, so the sweep would miss this.
            seen: dict[Whole, int] = {}
            for i, corner in enumerate(self.path):
                if seen.setdefault(corner, i) != i:
                    return seen[corner], i
        cut, links = self.cut, self.links
        events = [(a, True, i) for i, (a, _) in enumerate(links)] + [(b, False, i) for i, (_, b) in enumerate(links)]
        for here, starts, link in sorted(events):
            if starts:
                place = self.place(here, links[link][1])
                cut.insert(place, link)
            else:
                place = cut.index(link, self.place(here, here))
                del cut[place]
            for above in range(max(place, 1), min(place + 1 + starts, len(cut))):
                if self.clash(cut[above - 1], cut[above]):
                    return cut[above - 1], cut[above]
        return None

    def place(self, start: Whole, end: Whole) -> int:
        """How many of the cut links are below one that leaves `start` for `end`."""

        def is_not_below(link: int) -> bool:
            a, b = self.links[link]
            return (cross(a, b, start) or cross(a, b, end)) <= 0

        return bisect_left(self.cut, True, key=is_not_below)

    def clash(self, first: int, second: int) -> bool:
        (a, b), (c, d) = self.links[first], self.links[second]
        at_c, at_d = cross(a, b, c), cross(a, b, d)
        if at_c * at_d > 0:
            return False
        at_a, at_b = cross(c, d, a), cross(c, d, b)
        if at_a * at_b < 0 and at_c * at_d < 0:
            return True
        if self.may_touch:
            return False
        ends = (at_c, a, c, b), (at_d, a, d, b), (at_a, c, a, d), (at_b, c, b, d)
        return any(offset == 0 and low < end < high for offset, low, end, high in ends)
