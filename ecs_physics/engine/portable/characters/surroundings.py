"""Sweeps a seeker through its neighbours by conservative advancement, and says which of them are solid for it.

A body that crushes a character goes on into it, and the shortest way out would then be at the far side. So the normal
that it came in with is *pinned*, and stands in for the true one until the two are apart.
"""

from typing import NamedTuple

from ecs_physics.core.planar import dot, size, turned
from ecs_physics.engine.character_tuning import ALIKE_FACING, FOOTHOLD_FACING, HEADROOM, RESTING_DEPTH
from ecs_physics.engine.portable.body import Body, pose_of
from ecs_physics.engine.portable.characters.bodies import point_velocity, pose_ahead
from ecs_physics.engine.portable.characters.momentum import across
from ecs_physics.engine.portable.characters.neighbours import NearPiece, box_moved, find_neighbours, new_seeker
from ecs_physics.engine.portable.characters.state import Cast, Obstacle, Seeker
from ecs_physics.engine.portable.collision.seams import faces_outward
from ecs_physics.engine.portable.piece import Hull, support
from ecs_physics.engine.portable.queries.distance import Span, gap_between, span_along, touching_point
from ecs_physics.engine.portable.queries.ray_piece import cast_at_piece, hit_precedes
from ecs_physics.engine.portable.queries.rays import ray_between
from ecs_physics.engine.portable.vector import (
    box_between,
    box_grown,
    box_swept,
    left_of,
    magnitude,
    over,
    times,
    to_local,
    to_world,
    turned_back,
)
from ecs_physics.engine.tuning import (
    FACE_SLACKS,
    FLUSH,
    MOST_PROBE_ADVANCES,
    NEGLIGIBLE,
    PROBE_PARALLEL,
    SAME_PUSH,
    SLACK,
)


class Sweep(NamedTuple):
    """The seeker is grown by `skin` in a sweep, and only grazes what it would overlap by no more than `graze`."""

    start: complex
    move: complex
    sideways: complex
    skin: float
    graze: float
    own: Span
    """The seeker covers this along `sideways`."""


def velocity_of_obstacle(obstacle: Obstacle) -> complex:
    """Return an obstacle's velocity where it was met."""
    return point_velocity(obstacle.body.row, obstacle.point)


def meeting_order(obstacle: Obstacle) -> tuple[float, bool, int]:
    """Put the earlier of two hits first, then the one that is on a true surface, then the one with the older piece."""
    return obstacle.share, not obstacle.is_true, obstacle.collider.key


def depth_below(seeker: Seeker, up: complex) -> float:
    """Return the distance from the body's origin to the lowest point of its skin."""
    return support(seeker.hull, -up) + seeker.skin


def measure(seeker: Seeker, near: NearPiece, position: complex) -> None:
    """Give a neighbour its gap and its normal for the bare seeker at a position."""
    own_size = magnitude(position) + seeker.collider.piece.reach
    near.slack = SLACK * (own_size + magnitude(near.pose.point) + near.collider.piece.reach)
    near.gap, near.normal = gap_between(seeker.hull, position, near.hull, near.slack)
    for pin in seeker.pins if near.gap < 0 else ():
        if pin.other_id == near.collider.body.row.id and dot(pin.normal, near.normal) < ALIKE_FACING:
            own_side = dot(position, pin.normal) - support(seeker.hull, -pin.normal)
            near.gap, near.normal = own_side - support(near.hull, pin.normal), pin.normal


def obstacle_at(seeker: Seeker, near: NearPiece, position: complex, normal: complex, share: float = 0.0) -> Obstacle:
    """Return a neighbour as the seeker meets it at a position. Adding zero turns -0.0 into 0.0."""
    point = touching_point(seeker.hull, position, near.hull, normal, near.slack)
    is_true = faces_outward(near.collider.piece, to_local(near.pose, point), turned_back(normal, near.pose.rotation))
    return Obstacle(near.collider, share, near.gap, point, normal + 0j, is_true, near.is_piled)


def solid_side_of(near: NearPiece) -> complex:
    """Return the direction that a one-way piece is solid from."""
    return turned(near.collider.piece.one_way, near.collider.body.row.rotation)


def covers_front(seeker: Seeker, cover: Hull, near: NearPiece, normal: complex) -> bool:
    """Return whether a hull lies against all those corners of a piece that are foremost along a normal."""
    front = support(near.hull, normal) - near.hull.radius
    return not any(
        gap_between(Hull([corner], [0j], near.hull.radius), 0j, cover, near.slack)[0] > FLUSH * seeker.unit
        for corner in near.hull.points
        if dot(corner, normal) >= front - FACE_SLACKS * near.slack
    )


def is_on_seam(seeker: Seeker, near: NearPiece, position: complex, normal: complex, others: list[NearPiece]) -> bool:
    """Return whether the seeker meets a one-way piece only where that is flush with one that it is passing through."""
    solid_side = solid_side_of(near)
    for other in others:
        if other is near or dot(solid_side_of(other), solid_side) < SAME_PUSH:
            continue
        gap, its_normal = gap_between(seeker.hull, position, other.hull, near.slack)
        holds = dot(its_normal, solid_side) > FOOTHOLD_FACING and gap >= min(near.gap, 0.0) - seeker.skin
        if gap <= 1.01 * seeker.skin and not holds and covers_front(seeker, other.hull, near, normal):
            return True
    return False


def is_solid(
    seeker: Seeker, near: NearPiece, position: complex, normal: complex, leeway: float, others: list[NearPiece]
) -> bool:
    """Return whether a piece is solid for a seeker that was no deeper in it than `leeway`, and is at a position."""
    if not near.collider.piece.one_way:
        return True
    faces = dot(solid_side_of(near), normal) > FOOTHOLD_FACING
    return faces and near.gap >= -leeway and not is_on_seam(seeker, near, position, normal, others)


def advance_to(seeker: Seeker, sweep: Sweep, near: NearPiece) -> tuple[float, complex] | None:
    """Return after what share of its move and with what normal the seeker gets to a neighbour, if it does."""
    move, normal, slack = sweep.move, near.normal, near.slack
    if -dot(normal, move) <= PROBE_PARALLEL * size(move):
        return None
    other = span_along(near.hull, sweep.sideways)
    if min(sweep.own.high - other.low, other.high - sweep.own.low) <= sweep.graze + slack:
        return None
    gap, share = near.gap - sweep.skin, 0.0
    for _ in range(MOST_PROBE_ADVANCES):
        if not (gap > slack and share < 1):
            break
        closing = -dot(normal, move)
        share += gap / closing
        if (share - 1) * closing > slack:
            return None
        share = min(share, 1.0)
        gap, next_normal = gap_between(seeker.hull, sweep.start + times(move, share), near.hull, slack)
        gap -= sweep.skin
        if dot(next_normal, move) < 0:
            normal = next_normal
        elif gap > slack:
            return None  # It has gone by.
    return share, normal


def hits_on(seeker: Seeker, start: complex, move: complex, skin: float, resting: float) -> list[Obstacle]:
    """Return all that the seeker, grown by a skin, heads into on a move.

    A seeker that rests up to `resting` deep in a floor must not catch on the next stretch of it.
    """
    if not size(move) > 0:
        return []
    box = box_grown(box_swept(box_moved(seeker.box, start), move), 1.01 * seeker.skin)
    neighbours = find_neighbours(seeker, box)
    blocking, graze = [near for near in neighbours if not near.is_piled], 0.0
    for near in blocking:
        measure(seeker, near, start)
        if skin - near.gap <= resting:
            graze = max(graze, skin - near.gap)
    sideways = over(left_of(move), size(move))
    own, middle = span_along(seeker.hull, sideways), dot(start, sideways)
    sweep, hits = Sweep(start, move, sideways, skin, graze, Span(own.low + middle - skin, own.high + middle + skin)), []
    for near in blocking:
        if met := advance_to(seeker, sweep, near):
            share, normal = met
            position = start + times(move, share)
            if is_solid(seeker, near, position, normal, seeker.skin, neighbours):
                hits.append(obstacle_at(seeker, near, position, normal, share))
    return hits


def leeway_in(seeker: Seeker, obstacle: Obstacle) -> float:
    """Return how deep a character may be in a one-way piece that holds it, which has perhaps moved into it."""
    rising = dot(velocity_of_obstacle(obstacle), obstacle.normal) * seeker.slice
    if obstacle.body is seeker.floor and obstacle.is_loose:
        rising = max(rising, HEADROOM * seeker.unit)
    return seeker.skin + max(rising, 0.0)


def list_near(seeker: Seeker, position: complex, reach: float, passed: list[Body] | None = None) -> list[Obstacle]:
    """Return what is within reach of the bare seeker, the deepest first.

    `passed` gets the dynamic bodies whose one-way pieces the seeker is on its way through.
    """
    neighbours = find_neighbours(seeker, box_grown(box_moved(seeker.box, position), reach + seeker.skin / 100))
    found = []
    for near in neighbours:
        measure(seeker, near, position)
        if not near.gap <= reach + near.slack:
            continue
        obstacle = obstacle_at(seeker, near, position, near.normal)
        is_one_way = near.collider.piece.one_way
        if not is_one_way or is_solid(seeker, near, position, obstacle.normal, leeway_in(seeker, obstacle), neighbours):
            found.append(obstacle)
        elif passed is not None and obstacle.is_loose:
            passed.append(obstacle.body)
    return sorted(found, key=lambda each: each.gap)


def list_in_way_of(cast: Cast, body: Body, character: Body, carry: complex, move: complex) -> list[Obstacle]:
    """Return what another body would head into on a move that follows `carry`, bar a character.

    The immovable obstacles come before the dynamic ones, and each kind nearest first.
    """
    seekers = [new_seeker(cast, each, body.row.rotation) for each in body.colliders if not each.piece.sensor]
    start = body.row.position + carry
    met = [hit for seeker in seekers for hit in hits_on(seeker, start, move, 0.0, RESTING_DEPTH * seeker.unit)]
    return sorted((hit for hit in met if hit.body is not character), key=lambda hit: (hit.is_loose, meeting_order(hit)))


def face_normal(seeker: Seeker, obstacle: Obstacle, up: complex) -> complex:
    """Return the normal of the top of a ledge, where its corner is what was met. It is zero if there is no top."""
    outward, body = across(obstacle.normal, up), obstacle.body
    if size(outward) < NEGLIGIBLE:
        return 0j
    behind, reach = obstacle.point - times(outward, seeker.skin / size(outward)), times(up, 4 * seeker.skin)
    # The ray is cast at the body where it is now.
    ahead, best = pose_ahead(body.row, seeker.ahead), None
    ray = ray_between(*[to_world(pose_of(body), to_local(ahead, end)) for end in (behind + reach, behind - reach)])
    for near in find_neighbours(seeker, box_grown(box_between(behind, behind), 5 * seeker.skin)):
        is_same_part = near.collider.body is body and near.collider.piece.part == obstacle.collider.piece.part
        if is_same_part and (hit := cast_at_piece(ray, near.collider)) and (best is None or hit_precedes(hit, best)):
            best = hit
    return best.normal if best else 0j
