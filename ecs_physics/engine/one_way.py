"""Whether a body has arrived at a one-way shape from its solid side."""

from ecs_physics.core.vectors import Point, rotated
from ecs_physics.engine.hull import Hull, gap_between
from ecs_physics.engine.placed import Placed

FACING = 0.1
"""A one-way shape is solid where its normal has more than this much of its direction. contacts.c repeats it."""

NEW_DEPTH, PASSING_DEPTH = 0.05, 0.0125
"""Metres. What is deeper than this, and than its speed explains, came from another side. The first is for a new
contact, so that a body may be placed a little too low; the second for one that has been passing through."""

MOST_PIECES = 32
"""Of a body whose other pieces are looked at."""


def faces(side: Point, cos: float, sin: float, normal: Point) -> bool:
    """Whether a shape that is solid from one side, on a body turned this far, is so at this outward normal."""
    x, y = rotated(side, cos, sin)
    return x * normal[0] + y * normal[1] > FACING


def is_solid_at(placed: Placed, normal: Point) -> bool:
    """Whether any piece is solid where it has this outward normal."""
    return placed.piece.one_way == (0, 0) or faces(placed.piece.one_way, placed.cos, placed.sin, normal)


def is_astride(platform: Placed, outward: Point, pieces: list[Placed], depth: float) -> bool:
    """Whether any solid piece of a body is further down through a platform than this. Then all of it is passing."""
    hull = Hull(platform.piece, *platform[4:])
    others = [Hull(each.piece, *each[4:]) for each in pieces if not each.piece.sensor]
    lowest = hull.span_along(*outward)[1] - depth
    return any(
        each.span_along(*outward)[0] < lowest and gap_between(each, (0.0, 0.0), hull, 0.0)[0] <= 0 for each in others
    )
