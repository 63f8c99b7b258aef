"""Cut a polygon into well-shaped triangles between its own corners."""

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Sequence
from typing import TypeAlias

from ecs_physics.core.geometry.boundary import Boundary
from ecs_physics.core.geometry.exact import Whole, cross
from ecs_physics.core.vectors import Point

Mesh: TypeAlias = dict[tuple[int, int], int]
"""For each directed side of a counter-clockwise face, the corner that comes after it."""

_MAX_FLIPS = 40_000  # Flipping to the end can take quadratic time, and only improves the triangles' shape.


def triangulate(boundary: Boundary) -> Mesh:
    """Triangles that tile the solid within a boundary.

    A line sweeps over the corners in (x, y) order. Each stretch of it that is inside the polygon has a front: the
    corners, from the bottom up, that bound what is not yet cut behind it. A new corner joins a front at one end,
    and cuts off a triangle with each side of it that it can see.
    """
    ring = boundary.whole
    mesh: Mesh = {}
    fronts: list[list[int]] = []

    def cut(a: int, b: int, c: int) -> bool:
        if cross(ring[a], ring[b], ring[c]) <= 0:
            return False
        mesh[a, b], mesh[b, c], mesh[c, a] = c, a, b
        return True

    def join_bottom(front: list[int], corner: int) -> list[int]:
        while len(front) > 1 and cut(front[0], corner, front[1]):
            del front[0]
        front.insert(0, corner)
        return front

    def join_top(front: list[int], corner: int) -> list[int]:
        while len(front) > 1 and cut(front[-2], corner, front[-1]):
            front.pop()
        front.append(corner)
        return front

    # Front i lies between the links 2i and 2i + 1 of those that the line cuts.
    for corner, below, ending, starting in boundary.stops:
        above = below + ending
        lower, upper = [], []
        if below % 2 and not ending:
            # A notch splits the front at its newest corner, which is the one sure to be in sight.
            front = fronts[below // 2]
            tip = _newest(front, ring)
            lower, upper = [join_top(front[: tip + 1], corner)], [join_bottom(front[tip:], corner)]
        else:
            if above % 2:
                upper = [join_bottom(fronts[above // 2], corner)]
            for closed in fronts[(below + 1) // 2 : above // 2]:
                join_bottom(closed, corner)
            if below % 2:
                lower = [join_top(fronts[below // 2], corner)]
        if lower and not starting:
            lower[0].extend(upper.pop()[1:])
        opened = [[corner] for _ in range((starting - len(lower) - len(upper)) // 2)]
        fronts[below // 2 : (above + 1) // 2] = lower + opened + upper
    return mesh


def fatten(mesh: Mesh, points: Sequence[Point], ring: Sequence[Whole]) -> None:
    """Flip diagonals towards the Delaunay triangulation, which has no sliver that the outline does not force."""

    def angle(tip: int, a: int, b: int) -> float:
        (x, y), (ax, ay), (bx, by) = points[tip], points[a], points[b]
        ax, ay, bx, by = ax - x, ay - y, bx - x, by - y
        return math.atan2(abs(ax * by - ay * bx), ax * bx + ay * by)

    waiting = deque((a, b) for a, b in mesh if a < b)
    flips = 0
    while waiting and flips < _MAX_FLIPS:
        a, b = waiting.popleft()
        c, d = mesh.get((a, b)), mesh.get((b, a))
        # The margin keeps corners on one circle from being flipped back and forth by rounding.
        if c is None or d is None or angle(c, a, b) + angle(d, a, b) < math.pi + 1e-7:
            continue
        if cross(ring[a], ring[d], ring[c]) > 0 and cross(ring[b], ring[c], ring[d]) > 0:
            del mesh[a, b], mesh[b, a]
            mesh[a, d], mesh[d, c], mesh[c, a] = c, a, d
            mesh[b, c], mesh[c, d], mesh[d, b] = d, b, c
            waiting.extend(((a, d), (d, b), (b, c), (c, a)))
            flips += 1


def _newest(front: list[int], ring: Sequence[Whole]) -> int:
    """The place in a front of the corner swept last. Up to there the corners get newer, and from there older."""
    return bisect_left(range(len(front) - 1), True, key=lambda i: ring[front[i]] > ring[front[i + 1]])
