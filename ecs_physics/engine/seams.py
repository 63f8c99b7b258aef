"""Keeps bodies from catching where two pieces of one geometry meet.

Pymunk collides each convex piece alone, so a box that rests 5 mm into a floor runs into the side of the floor's
next piece. A contact is false if the geometry's outline goes on past it in the direction that it pushes. It is then
turned to the piece's own stretch of the outline, or dropped if the other shape is not over that stretch.
"""

import math

from ecs_physics.core.vectors import Point, rotated
from ecs_physics.engine.arbiters import Manifold
from ecs_physics.engine.placed import Placed, Side, from_segment

LEEWAY = 1e-3
"""The sine of the angle by which an outline may lean past a true contact."""

DEEPEST_TURN = 16
"""Turning a contact may deepen it by this factor: enough for a tip of 7 degrees in a seam."""


def mend(seamed: Placed, other: Placed, manifold: Manifold, slop: float) -> Manifold | None:
    """The contact as the whole geometry would have made it, or None. The normal points away from `seamed`."""
    if any(_is_true(seamed, point, manifold.normal) for point in manifold.on_a):
        return manifold
    core = [seamed.local(*other.world(side[0], side[1])) for side in other.piece.sides]
    engulfed = _holds(seamed, _mean(core))
    deepest = math.inf if engulfed else DEEPEST_TURN * manifold.depth() + 2 * slop
    best: Manifold | None = None
    for run in seamed.piece.own or ():
        turned = _against_run(seamed, run, core, other.piece.radius, engulfed)
        if turned is not None and turned.depth() < deepest:
            best, deepest = turned, turned.depth()
    # A body deep inside has no surface to go to, but must not fall freely through the solid.
    return best or (manifold if engulfed else None)


def _is_true(seamed: Placed, point: Point, normal: Point) -> bool:
    if seamed.faces_outward(point, normal):
        return True
    (x, y), (nx, ny) = seamed.local(*point), seamed.local_direction(*normal)
    near = 1e-9 * (seamed.piece.reach + abs(seamed.x) + abs(seamed.y))
    ends = [
        (end_x - x, end_y - y)
        for ax, ay, _, _, bx, by in seamed.piece.outline
        if math.hypot(*from_segment(x, y, ax, ay, bx, by)) <= near
        for end_x, end_y in ((ax, ay), (bx, by))
    ]
    return bool(ends) and all(dx * nx + dy * ny <= LEEWAY * math.hypot(dx, dy) + near for dx, dy in ends)


def _against_run(seamed: Placed, run: Side, core: list[Point], radius: float, engulfed: bool) -> Manifold | None:
    """The contact between one run of the outline and what lies over it of another shape."""
    ax, ay, nx, ny, bx, by = run
    along_and_height = [((y - ay) * nx - (x - ax) * ny, (x - ax) * nx + (y - ay) * ny) for x, y in core]
    over = _clipped(_clipped(along_and_height, 0.0, 1.0), math.hypot(bx - ax, by - ay), -1.0)
    if not over or not (engulfed or _mean(over)[1] > 0):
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
