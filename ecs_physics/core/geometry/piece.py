"""The convex pieces that every geometry is cut into for the engine."""

from typing import NamedTuple, TypeAlias

from ecs_physics.core.vectors import Point

MAX_CORNERS = 64
"""A contact's features have six bits for a side, and pair tests grow with the product of two counts."""

Edge: TypeAlias = tuple[float, float, float, float]
"""A straight run of a geometry's outline as (ax, ay, bx, by), with the solid on its left."""


class Piece(NamedTuple):
    """Everything within `radius` of a convex core.

    The core is one point (a disc), two (a capsule, or a line if the radius is 0), or the corners of a
    strictly convex polygon, counter-clockwise, with radius 0.

    Where a geometry has several pieces, part of a piece's boundary is a seam. Then `edges` holds the runs
    of the true outline that the piece lies along (each going on past the piece where the outline does), and
    `neighbours` the runs that touch it in a single point. A line counts as two runs, one for each side.
    """

    points: tuple[Point, ...]
    radius: float = 0.0
    edges: tuple[Edge, ...] | None = None
    neighbours: tuple[Edge, ...] = ()


class MassData(NamedTuple):
    """How a geometry's material is spread: all that mass and moment need."""

    amount: float
    """The area, or the length of a geometry that has none."""
    centroid: Point
    gyration: float
    """The mean squared distance from the centroid."""
