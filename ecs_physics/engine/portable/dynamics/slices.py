"""Decides how finely a body's fields are sampled.

One sample is enough for an engine step in which a body stays well inside or outside each field. One that crosses an
edge is sampled in *slices* of the step, or it could skip a thin field, or feel it for a whole step.

A slice takes a body across a fluid's edge by half of its inner radius. Gravity acts on a point and so begins at once,
which needs finer slices.
"""

import math

from ecs_physics.core.planar import dot, size
from ecs_physics.engine.field_tuning import FINEST_SLICE, MOST_SLICES
from ecs_physics.engine.layout import FLUID
from ecs_physics.engine.portable.body import Body, Collider
from ecs_physics.engine.portable.dynamics.fluids import origin_ahead
from ecs_physics.engine.portable.piece import Piece
from ecs_physics.engine.portable.vector import from_segment, times, to_local
from ecs_physics.engine.portable.world import World


def extent_of(body: Body) -> float:
    """Return a distance from its centre of mass that a body does not reach beyond."""
    return body.reach + max((each.piece.radius for each in body.colliders), default=0.0)


def travel_across(piece: Piece, start: complex, end: complex, radius: float) -> float:
    """Return how far a disc moves across the edge of a piece, between two points of the piece's frame."""
    if piece.corner_count <= 2:
        a, b = piece.hull.points[0], piece.hull.points[-1]
        first, last = (size(from_segment(point, a, b)) - piece.radius for point in (start, end))
        travel = size(end - start)
        return travel if max(first, last) > -radius and (first + last - travel) / 2 < radius else 0.0
    travel = 0.0
    for side in piece.sides:
        first, last = dot(start - side.a, side.normal), dot(end - side.a, side.normal)
        if min(first, last) > radius:
            return 0.0
        if max(first, last) > -radius:
            travel = max(travel, abs(last - first))
    return travel


def count_slices(world: World, body: Body, near: list[Collider], velocity: complex, dt: float) -> int:
    """Return how many slices some fields need, for a body with this mean velocity."""
    finest, count = FINEST_SLICE * world.settings.unit, 1.0
    for field in near:
        vessel, is_fluid = field.body.row, field.piece.field == FLUID
        length = max(body.inner_radius / 2, finest) if is_fluid else finest
        travel = times(velocity - vessel.velocity, dt)
        if vessel.spin == 0 and dot(travel, travel) <= length * length:
            continue
        start = to_local(origin_ahead(field.body, 0.0), body.frame.point)
        end = to_local(origin_ahead(field.body, dt), body.frame.point + times(velocity, dt))
        count = max(count, travel_across(field.piece, start, end, extent_of(body) if is_fluid else 0.0) / length)
    return math.ceil(min(count, MOST_SLICES))
