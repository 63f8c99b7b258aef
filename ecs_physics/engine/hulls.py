"""The few corners of some pieces that decide their bounds at any angle."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from operator import itemgetter
from typing import TypeAlias

Corner: TypeAlias = tuple[float, float, float]
"""A radius, and the x and y of the point that it rounds."""


def hull_of(corners: Iterable[Corner]) -> list[Corner]:
    """Return those corners that are on the convex hull of the ones with their radius."""
    hull: list[Corner] = []
    for _, group in groupby(sorted(set(corners)), itemgetter(0)):
        alike = list(group)
        hull += _chain(alike) + _chain(alike[::-1]) or alike
    return hull


def _chain(corners: Sequence[Corner]) -> list[Corner]:
    """One half of Andrew's monotone chain, without its last corner."""
    kept: list[Corner] = []
    for corner in corners:
        _, x, y = corner
        while len(kept) > 1:
            (_, ax, ay), (_, bx, by) = kept[-2:]
            if (bx - ax) * (y - ay) > (by - ay) * (x - ax):
                break
            kept.pop()
        kept.append(corner)
    return kept[:-1]


class HullTree:
    """The hulls of many runs of pieces, and of all together. A change to a run outdates only the hulls above it.

    Node i has the nodes from 4 i + 1 to 4 i + 4 below it, and the last nodes are the runs.
    """

    __slots__ = ("_first", "_nodes")

    def __init__(self, count: int) -> None:
        self._first = 0
        while 3 * self._first + 1 < count:
            self._first = 4 * self._first + 1
        self._nodes: dict[int, list[Corner]] = {}

    def without(self, runs: Iterable[int]) -> "HullTree":
        """Return the tree for when some runs have changed."""
        tree = HullTree(0)
        tree._first, tree._nodes = self._first, self._nodes.copy()
        for run in runs if tree._nodes else ():
            node = self._first + run
            while tree._nodes.pop(node, None) is not None and node:
                node = (node - 1) // 4
        return tree

    def hull(self, corners_in: Callable[[int], list[Corner]], node: int = 0) -> list[Corner]:
        """Return the hull of all, given the corners of a run. The numbers of runs may go past the last."""
        if (hull := self._nodes.get(node)) is None:
            if node >= self._first:
                corners = corners_in(node - self._first)
            else:
                corners = [each for below in range(4 * node + 1, 4 * node + 5) for each in self.hull(corners_in, below)]
            hull = self._nodes[node] = hull_of(corners)
        return hull
