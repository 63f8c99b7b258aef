"""Casts one ray at one convex piece, in the body's frame.

Only the geometry's true outline can be hit, never a seam, and all that is within the slack touches. So a ray hits a
surface that it ends on, cannot slip through a corner, and may come from far away.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from ecs_physics.core.planar import dot, size, turned
from ecs_physics.engine.portable.body import Collider, pose_of
from ecs_physics.engine.portable.piece import Edge, Piece, has_seams
from ecs_physics.engine.portable.vector import (
    clamped,
    cross,
    divide,
    from_segment,
    magnitude,
    over,
    times,
    to_local,
    turned_back,
)
from ecs_physics.engine.tuning import AS_SQUARE, RAY_PARALLEL, SLACK

OUTSIDE, ON_SURFACE, INSIDE = range(3)


class Ray(NamedTuple):
    """A ray has a direction of length 1, or of zero if it has no length."""

    start: complex
    end: complex
    direction: complex
    length: float


class PieceHit(NamedTuple):
    """This is where a ray meets one piece."""

    collider: Collider
    distance: float
    slack: float
    opposition: float
    """This says how squarely the surface is met. It is 1 head-on, and 2 for a ray that starts inside."""
    normal: complex


@dataclass(slots=True)
class Cast:
    """A cast is a ray in a body's frame, with its nearest hit so far. The distance is infinite until there is one."""

    start: complex
    direction: complex
    rotation: complex
    """This is the body's."""
    slack: float
    distance: float = math.inf
    normal: complex = 0j


class Face(NamedTuple):
    """This is what settles a tie between two surfaces of one part. The normal is in the world's frame."""

    opposition: float
    normal: complex
    distance: float


def face_precedes(a: Face, b: Face) -> bool:
    """Return whether face a comes first: the one that is met most squarely, and then the one with the least normal."""
    if abs(a.opposition - b.opposition) > AS_SQUARE:
        return a.opposition > b.opposition
    return (a.normal.real, a.normal.imag, a.distance) < (b.normal.real, b.normal.imag, b.distance)


def offer(cast: Cast, distance: float, normal: complex) -> None:
    """Take a hit if it is nearer than the last. A tie is settled as it would be between two pieces."""
    if abs(distance - cast.distance) > cast.slack:
        is_better = distance < cast.distance
    else:
        is_better = face_precedes(
            Face(-dot(normal, cast.direction), turned(normal, cast.rotation), distance),
            Face(-dot(cast.normal, cast.direction), turned(cast.normal, cast.rotation), cast.distance),
        )
    if is_better:
        cast.distance, cast.normal = distance, normal


def cross_edge(cast: Cast, a: complex, b: complex, normal: complex) -> None:
    """Offer the hit on an edge from outside. A ray that starts on the edge is left to `leave_surface`."""
    closing, a, b = -dot(normal, cast.direction), a - cast.start, b - cast.start
    height, slack = -dot(normal, a), cast.slack
    if (
        closing > RAY_PARALLEL
        and height > slack
        and cross(cast.direction, a) >= -slack
        and cross(cast.direction, b) <= slack
    ):
        # A nearly parallel ray may cross the edge's line far from the edge.
        to_a, to_b = dot(cast.direction, a), dot(cast.direction, b)
        distance = clamped(height / closing, min(to_a, to_b), max(to_a, to_b))
        if distance >= 0:
            offer(cast, distance, normal)


def cross_circle(cast: Cast, centre: complex, radius: float) -> None:
    """Offer the hit on a circle. Working from the nearest approach keeps the precision of a ray from far away."""
    along, aside = dot(centre - cast.start, cast.direction), cross(cast.direction, centre - cast.start)
    if along <= 0 or abs(aside) > radius + cast.slack:
        return
    aside = clamped(aside, -radius, radius)
    back = math.sqrt(radius * radius - aside * aside)
    offer(cast, max(along - back, 0.0), over(turned(complex(-back, -aside), cast.direction), radius))


def cross_tip(cast: Cast, line: Edge) -> None:
    """Offer the hit of a ray that runs along a line's own axis, and meets it end-on."""
    a, b, direction = line.a - cast.start, line.b - cast.start, cast.direction
    if max(abs(cross(direction, a)), abs(cross(direction, b))) <= cast.slack and dot(direction, a) > 0:
        offer(cast, dot(direction, a), -direction)


def outline_of(piece: Piece) -> list[Edge]:
    """Return the edges of a polygon that can be hit."""
    return piece.rim if has_seams(piece) else piece.sides


def touches(edge: Edge, point: complex, slack: float) -> bool:
    """Return whether a point is on an edge."""
    gap = from_segment(point, edge.a, edge.b)
    return dot(gap, gap) <= 4 * slack * slack


def place_in_polygon(piece: Piece, point: complex, slack: float) -> int:
    """Return whether a point is `OUTSIDE`, `ON_SURFACE` or `INSIDE`. One on a seam is inside."""
    height = max([dot(side.normal, point - side.a) for side in piece.sides])
    if height > slack:
        return OUTSIDE
    if height < -slack:
        return INSIDE
    if any(touches(edge, point, slack) for edge in outline_of(piece)):
        return ON_SURFACE
    return INSIDE if has_seams(piece) and height <= slack / 16 else OUTSIDE


def leave_surface(cast: Cast, piece: Piece) -> None:
    """Give a ray that starts on the surface a hit if it heads in.

    That means entering every edge at the start or, as at a hollow corner, being inside a little further on.
    """
    enters_all = True
    for edge in outline_of(piece):
        if not touches(edge, cast.start, cast.slack):
            continue
        if dot(edge.normal, cast.direction) < -RAY_PARALLEL:
            offer(cast, 0.0, edge.normal)
        else:
            enters_all = False
    further = cast.start + times(cast.direction, 1e4 * cast.slack)
    if not enters_all and place_in_polygon(piece, further, cast.slack) != INSIDE:
        cast.distance = math.inf


def cast_at_polygon(cast: Cast, piece: Piece) -> None:
    """Cast at a piece of three or more corners."""
    place = place_in_polygon(piece, cast.start, cast.slack)
    if place == INSIDE:
        cast.distance = 0.0
    elif place == ON_SURFACE:
        leave_surface(cast, piece)
    else:
        for edge in outline_of(piece):
            cross_edge(cast, edge.a, edge.b, edge.normal)


def cast_at_rounded(cast: Cast, piece: Piece) -> None:
    """Cast at a disc, a capsule or a line. A line has no inside, so a ray that starts on one cannot head in."""
    radius, gap = piece.radius, from_segment(cast.start, piece.sides[0].a, piece.sides[0].b)
    distance = size(gap)
    if distance < radius - cast.slack:
        cast.distance = 0.0
    elif distance <= radius + cast.slack:
        if radius > 0 and dot(gap, cast.direction) < -RAY_PARALLEL * distance:
            offer(cast, 0.0, complex(divide(gap.real, distance), divide(gap.imag, distance)))
    else:
        for side in piece.sides:
            if piece.corner_count == 2:
                out = times(side.normal, radius)
                cross_edge(cast, side.a + out, side.b + out, side.normal)
            if radius > 0:
                cross_circle(cast, side.a, radius)
            else:
                cross_tip(cast, side)


def precedes(a: PieceHit, b: PieceHit) -> bool:
    """Return whether hit a comes first. Ties go to the oldest body, its first part, and the most square surface."""
    if abs(a.distance - b.distance) > max(a.slack, b.slack):
        return a.distance < b.distance
    owner_a, owner_b = ((hit.collider.body.row.id, hit.collider.piece.part) for hit in (a, b))
    if owner_a != owner_b:
        return owner_a < owner_b
    return face_precedes(Face(a.opposition, a.normal, a.distance), Face(b.opposition, b.normal, b.distance))


def ray_meets(ray: Ray, collider: Collider) -> PieceHit | None:
    """Return where a ray meets a collider, if it does."""
    piece, pose = collider.piece, pose_of(collider.body)
    slack = SLACK * (magnitude(ray.start) + magnitude(pose.point) + piece.reach)
    cast = Cast(to_local(pose, ray.start), turned_back(ray.direction, pose.rotation), pose.rotation, slack)
    (cast_at_polygon if piece.corner_count > 2 else cast_at_rounded)(cast, piece)
    if cast.distance == math.inf:
        return None
    opposition = 2.0 if cast.normal == 0 else -dot(cast.normal, cast.direction)
    if (cast.distance - ray.length) * max(opposition, 1e-3) > slack:
        return None
    normal = turned(cast.normal, pose.rotation) + 0j  # Adding zero turns -0.0 into 0.0.
    return PieceHit(collider, min(cast.distance, ray.length), slack, opposition, normal)
