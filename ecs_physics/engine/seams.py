"""Keeps bodies from catching where two pieces of one geometry meet.

Pymunk collides each convex piece alone, so a box that rests 5 mm into a floor runs into the side of the floor's
next piece. A contact is false if the geometry's outline goes on past it in the direction that it pushes. It is then
turned to the piece's own stretch of the outline, or dropped if the other shape is not over that stretch.
"""

import math
from collections.abc import Callable

import numpy as np

from ecs_physics.core.vectors import Floats, Point, rotated
from ecs_physics.engine.arbiters import Manifold
from ecs_physics.engine.placed import Placed, Side, from_segment

LEEWAY = 1e-3
"""The sine of the angle by which an outline may lean past a true contact."""

DEEPEST_TURN = 16
"""Turning a contact may deepen it by this factor: enough for a tip of 7 degrees in a seam."""


def mend(
    seamed: Placed, other: Placed, manifold: Manifold, slop: float, outline: Callable[[], Floats] | None
) -> Manifold | None:
    """The contact as the whole geometry would have made it, or None. The normal points away from `seamed`.

    `outline` gives all the geometry's runs, unless it has no inside to be pushed out of.
    """
    if any(_is_true(seamed, point, manifold.normal) for point in manifold.on_a):
        return manifold
    core = [seamed.local(*other.world(side[0], side[1])) for side in other.piece.sides]
    if outline is not None and _holds(seamed, _mean(core)):
        return _way_out(seamed, outline(), core, other.piece.radius) or manifold
    best, deepest = None, DEEPEST_TURN * manifold.depth() + 2 * slop
    for run in seamed.piece.own or ():
        turned = _against_run(seamed, run, core, other.piece.radius)
        if turned is not None and turned.depth() < deepest:
            best, deepest = turned, turned.depth()
    return best


def _is_true(seamed: Placed, point: Point, normal: Point) -> bool:
    """On the outline, squarely or at a corner that sticks out in that direction."""
    if seamed.faces_outward(point, normal):
        return True
    (x, y), (nx, ny) = seamed.local(*point), seamed.local_direction(*normal)
    near = 1e-9 * (seamed.piece.reach + abs(seamed.x) + abs(seamed.y))
    runs = [run for run in seamed.piece.outline if math.hypot(*from_segment(x, y, *run[:2], *run[4:])) <= near]
    ends = [(end_x - x, end_y - y) for run in runs for end_x, end_y in (run[:2], run[4:])]
    if len(seamed.piece.sides) > 2 and not any(run[2] * nx + run[3] * ny > LEEWAY for run in runs):
        return False
    return bool(ends) and all(dx * nx + dy * ny <= LEEWAY * math.hypot(dx, dy) + near for dx, dy in ends)


def _way_out(seamed: Placed, runs: Floats, core: list[Point], radius: float) -> Manifold | None:
    """For a shape whose middle is in the solid: a push to the nearest surface, which may be another piece's."""
    middle, along = np.array(_mean(core)), runs[:, 2:] - runs[:, :2]
    shares = np.clip(((middle - runs[:, :2]) * along).sum(axis=1) / (along * along).sum(axis=1), 0, 1)
    ways = runs[:, :2] + along * shares[:, None] - middle
    way = ways[(ways * ways).sum(axis=1).argmin()].tolist()
    if not (distance := math.hypot(*way)):
        return None
    (x, y), nx, ny = middle.tolist(), way[0] / distance, way[1] / distance
    behind = radius - min((corner_x - x) * nx + (corner_y - y) * ny for corner_x, corner_y in core)
    on_surface, on_other = seamed.world(x + way[0], y + way[1]), seamed.world(x - nx * behind, y - ny * behind)
    return Manifold(rotated((nx, ny), seamed.cos, seamed.sin), [on_surface], [on_other])


def _against_run(seamed: Placed, run: Side, core: list[Point], radius: float) -> Manifold | None:
    """The contact between one run of the outline and what lies over it of another shape."""
    ax, ay, nx, ny, bx, by = run
    along_and_height = [((y - ay) * nx - (x - ax) * ny, (x - ax) * nx + (y - ay) * ny) for x, y in core]
    over = _clipped(_clipped(along_and_height, 0.0, 1.0), math.hypot(bx - ax, by - ay), -1.0)
    if not over or _mean(over)[1] <= 0:
        return None
    sunk = sorted({(height - radius, along) for along, height in over if height <= radius})[:2]
    if not sunk:
        return None
    on_run = [seamed.world(ax - ny * along, ay + nx * along) for _, along in sunk]
    nx, ny = rotated((nx, ny), seamed.cos, seamed.sin)
    on_other = [(x + nx * height, y + ny * height) for (x, y), (height, _) in zip(on_run, sunk, strict=True)]
    return Manifold((nx, ny), on_run, on_other)


def _clipped(corners: list[Point], limit: float, side: float) -> list[Point]:
    """What a convex outline has on one side of the line x = limit."""
    kept = []
    for (ax, ay), (bx, by) in zip(corners, corners[1:] + corners[:1], strict=True):
        if (ax - limit) * side >= 0:
            kept.append((ax, ay))
        if (ax - limit) * (bx - limit) < 0:
            kept.append((limit, ay + (by - ay) * (limit - ax) / (bx - ax)))
    return kept


def _holds(seamed: Placed, point: Point) -> bool:
    sides = seamed.piece.sides
    return len(sides) > 2 and all((point[0] - x) * nx + (point[1] - y) * ny <= 0 for x, y, nx, ny, _, _ in sides)


def _mean(points: list[Point]) -> Point:
    return sum(x for x, _ in points) / len(points), sum(y for _, y in points) / len(points)
