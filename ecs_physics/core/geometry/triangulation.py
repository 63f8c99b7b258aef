"""Cut a simple polygon into well-shaped triangles between its own corners."""

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Sequence
from typing import TypeAlias

from ecs_physics.core.geometry.exact import Whole, cross
from ecs_physics.core.vectors import Point

Mesh: TypeAlias = dict[tuple[int, int], int]
"""For each directed side of a counter-clockwise face, the corner that comes after it."""

_MAX_FLIPS = 40_000  # Flipping to the end can take quadratic time, and only improves the triangles' shape.


def triangulate(ring: Sequence[Whole]) -> Mesh:
    """Triangles that tile a counter-clockwise outline which neither crosses nor touches itself.

    A line sweeps over the corners in (x, y) order. Each stretch of it that is inside the polygon has a front: the
    corners, from the bottom up, that bound what is not yet cut behind it. A new corner joins a front at one end,
    and cuts off a triangle with each side of it that it can see.
    """
    count = len(ring)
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

    def front_at(here: Whole) -> int:
        return bisect_left(fronts, True, key=lambda front: cross(ring[front[0]], ring[front[0] + 1 - count], here) < 0)

    for corner in sorted(range(count), key=ring.__getitem__):
        before, here, after = ring[corner - 1], ring[corner], ring[corner + 1 - count]
        i = front_at(here) - 1
        convex = cross(before, here, after) > 0
        if before < here < after:
            join_bottom(fronts[i], corner)
        elif after < here < before:
            join_top(fronts[i], corner)
        elif here < before and convex:
            fronts.insert(i + 1, [corner])
        elif here < before:
            # A notch splits the front at its newest corner, which is the one sure to be in sight.
            front, tip = fronts[i], _newest(fronts[i], ring)
            fronts[i : i + 1] = join_top(front[: tip + 1], corner), join_bottom(front[tip:], corner)
        elif convex:
            join_bottom(fronts.pop(i), corner)
        else:
            upper = join_bottom(fronts.pop(i), corner)
            join_top(fronts[i - 1], corner).extend(upper[1:])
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
