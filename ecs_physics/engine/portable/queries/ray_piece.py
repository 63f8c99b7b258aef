"""Casts one ray at one convex piece, in the body's frame.

Only the geometry's true outline can be hit, never a seam, and all that is within the slack touches. So a ray hits a
surface that it ends on, cannot slip through a corner, and may come from far away. A ray that starts inside hits at
once, with a normal of zero. One that starts on the surface hits only if it heads in.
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
from ecs_physics.engine.tuning import (
    AS_SQUARE,
    LEAST_OPPOSITION,
    LOOK_AHEAD_SLACKS,
    RAY_PARALLEL,
    SEAM_SLACKS,
    SLACK,
    STARTS_INSIDE,
)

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
    """This says how squarely the surface is met. It is -normal . direction, or `STARTS_INSIDE`."""
    normal: complex


@dataclass(slots=True)
class LocalRay:
    """This is a ray in a body's frame, with its nearest hit on one piece. The distance is infinite until it has one."""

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


def face_at(ray: LocalRay, distance: float, normal: complex) -> Face:
    """Return the face that a ray meets at a distance, given its normal in the body's frame."""
    return Face(opposition=-dot(normal, ray.direction), normal=turned(normal, ray.rotation), distance=distance)


def offer_hit(ray: LocalRay, distance: float, normal: complex) -> None:
    """Take a hit if it is nearer than the last. A tie is settled as it would be between two pieces."""
    if abs(distance - ray.distance) > ray.slack:
        is_better = distance < ray.distance
    else:
        is_better = face_precedes(face_at(ray, distance, normal), face_at(ray, ray.distance, ray.normal))
    if is_better:
        ray.distance, ray.normal = distance, normal


def cross_edge(ray: LocalRay, a: complex, b: complex, normal: complex) -> None:
    """Offer the hit on an edge that faces a ray, and whose end a is on its left and whose end b is on its right.

    A ray that starts on the edge is left to `leave_surface`.
    """
    a, b = a - ray.start, b - ray.start
    closing, height = -dot(normal, ray.direction), -dot(normal, a)
    is_facing = closing > RAY_PARALLEL and height > ray.slack
    if is_facing and cross(ray.direction, a) >= -ray.slack and cross(ray.direction, b) <= ray.slack:
        # A nearly parallel ray may cross the edge's line far from the edge.
        to_a, to_b = dot(ray.direction, a), dot(ray.direction, b)
        distance = clamped(height / closing, min(to_a, to_b), max(to_a, to_b))
        if distance >= 0:
            offer_hit(ray, distance, normal)


def cross_circle(ray: LocalRay, centre: complex, radius: float) -> None:
    """Offer the hit on a circle.

    The ray is nearest to the centre at the distance `along`, where it passes `aside` of it, and so it enters at
    along - sqrt(radius^2 - aside^2). Unlike the usual quadratic, that keeps the precision of a ray from far away.
    """
    along, aside = dot(centre - ray.start, ray.direction), cross(ray.direction, centre - ray.start)
    if along <= 0 or abs(aside) > radius + ray.slack:
        return
    aside = clamped(aside, -radius, radius)
    back = math.sqrt(radius * radius - aside * aside)
    offer_hit(ray, max(along - back, 0.0), over(turned(complex(-back, -aside), ray.direction), radius))


def cross_tip(ray: LocalRay, line: Edge) -> None:
    """Offer the hit of a ray that runs along a line's own axis, and meets it end-on."""
    a, b, direction = line.a - ray.start, line.b - ray.start, ray.direction
    is_on_axis = max(abs(cross(direction, a)), abs(cross(direction, b))) <= ray.slack
    if is_on_axis and dot(direction, a) > 0:
        offer_hit(ray, dot(direction, a), -direction)


def outline_of(piece: Piece) -> list[Edge]:
    """Return the edges of a polygon that can be hit."""
    return piece.rim if has_seams(piece) else piece.sides


def is_on_edge(edge: Edge, point: complex, slack: float) -> bool:
    """Return whether a point is within two slacks of an edge. Near a corner, that is within one of both sides."""
    gap = from_segment(point, edge.a, edge.b)
    return dot(gap, gap) <= 4 * slack * slack


def place_in_polygon(piece: Piece, point: complex, slack: float) -> int:
    """Return whether a point is `OUTSIDE`, `ON_SURFACE` or `INSIDE`. One on a seam is inside."""
    height = max([dot(side.normal, point - side.a) for side in piece.sides])
    if height > slack:
        return OUTSIDE
    if height < -slack:
        return INSIDE
    if any(is_on_edge(edge, point, slack) for edge in outline_of(piece)):
        return ON_SURFACE
    return INSIDE if has_seams(piece) and height <= SEAM_SLACKS * slack else OUTSIDE


def leave_surface(ray: LocalRay, piece: Piece) -> None:
    """Give a ray that starts on the surface a hit if it heads in.

    That means entering every edge at the start or, as at a hollow corner, being inside a little further on.
    """
    enters_all = True
    for edge in outline_of(piece):
        if not is_on_edge(edge, ray.start, ray.slack):
            continue
        if dot(edge.normal, ray.direction) < -RAY_PARALLEL:
            offer_hit(ray, 0.0, edge.normal)
        else:
            enters_all = False
    further = ray.start + times(ray.direction, LOOK_AHEAD_SLACKS * ray.slack)
    if not enters_all and place_in_polygon(piece, further, ray.slack) != INSIDE:
        ray.distance = math.inf


def cast_at_polygon(ray: LocalRay, piece: Piece) -> None:
    """Cast at a piece of three or more corners."""
    place = place_in_polygon(piece, ray.start, ray.slack)
    if place == INSIDE:
        ray.distance = 0.0
    elif place == ON_SURFACE:
        leave_surface(ray, piece)
    else:
        for edge in outline_of(piece):
            cross_edge(ray, edge.a, edge.b, edge.normal)


def cast_at_rounded(ray: LocalRay, piece: Piece) -> None:
    """Cast at a disc, a capsule or a line. A line has no inside, so a ray that starts on one cannot head in."""
    radius, gap = piece.radius, from_segment(ray.start, piece.sides[0].a, piece.sides[0].b)
    distance = size(gap)
    if distance < radius - ray.slack:
        ray.distance = 0.0
    elif distance <= radius + ray.slack:
        heads_in = radius > 0 and dot(gap, ray.direction) < -RAY_PARALLEL * distance
        if heads_in:
            offer_hit(ray, 0.0, complex(divide(gap.real, distance), divide(gap.imag, distance)))
    else:
        for side in piece.sides:
            if piece.corner_count == 2:
                out = times(side.normal, radius)
                cross_edge(ray, side.a + out, side.b + out, side.normal)
            if radius > 0:
                cross_circle(ray, side.a, radius)
            else:
                cross_tip(ray, side)


def hit_precedes(a: PieceHit, b: PieceHit) -> bool:
    """Return whether hit a comes first. Ties go to the oldest body, its first part, and the most square surface."""
    if abs(a.distance - b.distance) > max(a.slack, b.slack):
        return a.distance < b.distance
    owner_a, owner_b = ((hit.collider.body.row.id, hit.collider.piece.part) for hit in (a, b))
    if owner_a != owner_b:
        return owner_a < owner_b
    return face_precedes(Face(a.opposition, a.normal, a.distance), Face(b.opposition, b.normal, b.distance))


def cast_at_piece(ray: Ray, collider: Collider) -> PieceHit | None:
    """Return where a ray meets a collider, if it does."""
    piece, pose = collider.piece, pose_of(collider.body)
    local = LocalRay(
        start=to_local(pose, ray.start),
        direction=turned_back(ray.direction, pose.rotation),
        rotation=pose.rotation,
        slack=SLACK * (magnitude(ray.start) + magnitude(pose.point) + piece.reach),
    )
    if piece.corner_count > 2:
        cast_at_polygon(local, piece)
    else:
        cast_at_rounded(local, piece)
    if local.distance == math.inf:
        return None
    opposition = STARTS_INSIDE if local.normal == 0 else -dot(local.normal, local.direction)
    gap_at_end = (local.distance - ray.length) * max(opposition, LEAST_OPPOSITION)
    if gap_at_end > local.slack:
        return None
    return PieceHit(
        collider,
        distance=min(local.distance, ray.length),
        slack=local.slack,
        opposition=opposition,
        normal=turned(local.normal, pose.rotation) + 0j,  # Adding zero turns -0.0 into 0.0.
    )
