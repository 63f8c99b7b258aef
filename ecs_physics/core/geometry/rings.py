"""Measure closed outlines."""

import math
from collections.abc import Sequence

from ecs_physics.core.checks import refuse
from ecs_physics.core.errors import GeometryError
from ecs_physics.core.geometry.limits import thinnest
from ecs_physics.core.geometry.paths import reach_of
from ecs_physics.core.geometry.piece import MassData, Piece
from ecs_physics.core.vectors import Point


def solid_ring(name: str, ring: Sequence[Point]) -> tuple[tuple[Point, ...], MassData]:
    """An outline turned counter-clockwise, and its mass data. One that is too thin to simulate is refused."""
    area, x, y, _ = _moments(ring, ring[0])
    if not 2 * abs(area) > thinnest(reach_of(ring)) * _perimeter(ring):
        raise refuse(name, "the corners of an area that is not zero or too thin to simulate", ring, GeometryError)
    centroid = ring[0][0] + x / area, ring[0][1] + y / area
    # A second pass about the centroid, since moving a moment there would subtract large numbers.
    gyration = _moments(ring, centroid)[3] / area
    return tuple(ring if area > 0 else ring[::-1]), MassData(abs(area), centroid, gyration)


def mass_data_with_holes(rings: Sequence[Sequence[Point]]) -> MassData:
    """The mass data of a counter-clockwise outline and its clockwise holes."""

    def moments(about: Point) -> list[float]:
        return [math.fsum(terms) for terms in zip(*(_moments(ring, about) for ring in rings), strict=True)]

    area, x, y, _ = moments(rings[0][0])
    if not 2 * area > thinnest(reach_of(rings[0])) * sum(map(_perimeter, rings)):
        raise refuse(
            "holes", "small enough to leave an area that is not too thin to simulate", rings[1:], GeometryError
        )
    centroid = rings[0][0][0] + x / area, rings[0][0][1] + y / area
    return MassData(area, centroid, moments(centroid)[3] / area)


def refuse_needles(pieces: Sequence[Piece], reach: float) -> None:
    """Raise if a piece is only as thick as rounding, since its sides would have no sure direction."""
    for piece in pieces:
        ring = piece.points
        if not 2 * _moments(ring, ring[0])[0] > 1e-15 * reach * _perimeter(ring):
            raise refuse("points", "an outline with no part too thin to simulate", ring, GeometryError)


def _perimeter(ring: Sequence[Point]) -> float:
    return sum(math.dist(ring[i - 1], here) for i, here in enumerate(ring))


def _moments(ring: Sequence[Point], about: Point) -> tuple[float, float, float, float]:
    """The signed area, its two first moments and its polar moment, summed over a fan of triangles."""
    area = x = y = polar = 0.0
    ax, ay = ring[-1][0] - about[0], ring[-1][1] - about[1]
    for corner in ring:
        bx, by = corner[0] - about[0], corner[1] - about[1]
        twice = ax * by - ay * bx
        area += twice
        x += twice * (ax + bx)
        y += twice * (ay + by)
        polar += twice * (ax * ax + ax * bx + bx * bx + ay * ay + ay * by + by * by)
        ax, ay = bx, by
    return area / 2, x / 6, y / 6, polar / 12
