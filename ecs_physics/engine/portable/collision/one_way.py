"""One-way shapes, such as a platform that a body can jump up through and then land on.

Such a shape stops only a body that arrives from its solid side with no part in it yet. A body of a few pieces is judged
as a whole, or its head would land on a platform that its feet are still below.

`is_solid_hit` applies that rule to a sweep's hit, and `is_passing` applies it to a contact.
"""

import math

from ecs_physics.core.planar import dot, turned
from ecs_physics.engine.layout import PASSING, ContactRow
from ecs_physics.engine.portable.body import Body, Collider, pose_of
from ecs_physics.engine.portable.collision.manifold import Manifold, separation
from ecs_physics.engine.portable.collision.reports import velocity_against
from ecs_physics.engine.portable.collision.time_of_impact import SweptPair, pose_at
from ecs_physics.engine.portable.collision.touches import are_touching
from ecs_physics.engine.portable.piece import Piece, placed_hull, support
from ecs_physics.engine.portable.vector import Pose, relative, to_world, turned_back
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.tuning import (
    IDLE_SPEED,
    ONE_WAY_FACING,
    ONE_WAY_MOST_PIECES,
    ONE_WAY_NEW_DEPTH,
    ONE_WAY_PASSING_DEPTH,
)


def is_solid_at(piece: Piece, normal: complex) -> bool:
    """Return whether a piece is solid where it has this outward normal, in its body's frame."""
    return piece.one_way == 0 or dot(piece.one_way, normal) > ONE_WAY_FACING


def has_one_way(a: Piece, b: Piece) -> bool:
    """Return whether either of two pieces is solid from one side only."""
    return a.one_way != 0 or b.one_way != 0


def meet_on_solid_sides(pair: SweptPair, normal: complex) -> bool:
    """Return whether both pieces are solid at a world normal from a to b, as they are turned at the start."""
    normal_of_a, normal_of_b = turned_back(normal, pair.path_a.rotation), -turned_back(normal, pair.path_b.rotation)
    return is_solid_at(pair.a.piece, normal_of_a) and is_solid_at(pair.b.piece, normal_of_b)


def overlaps(platform: Piece, piece: Piece, pose: Pose) -> bool:
    """Return whether a solid piece overlaps a platform, given the pose of its body in the platform's frame."""
    return not piece.sensor and separation(platform.hull, placed_hull(piece.hull, pose))[0] < 0


def starts_within(pair: SweptPair) -> bool:
    """Return whether body b starts its path with some part in piece a."""
    colliders = pair.b.body.colliders
    pose = relative(pose_at(pair.path_a, 0.0), pose_at(pair.path_b, 0.0))
    if len(colliders) > ONE_WAY_MOST_PIECES:
        return overlaps(pair.a.piece, pair.b.piece, pose)
    return any(overlaps(pair.a.piece, each.piece, pose) for each in colliders)


def is_solid_hit(world: World, pair: SweptPair, normal: complex) -> bool:
    """Return whether a hit with this normal, in the world and from a to b, stops the two pieces."""
    if not has_one_way(pair.a.piece, pair.b.piece):
        return True
    if not meet_on_solid_sides(pair, normal):
        return False
    return are_touching(world, pair.a.body.row.id, pair.b.body.row.id) or not starts_within(pair)


def is_partly_through(platform: Collider, body: Body, outward: complex, depth: float) -> bool:
    """Return whether any solid piece of a body is in a platform, and reaches more than `depth` below its solid side."""
    if not 2 <= len(body.colliders) <= ONE_WAY_MOST_PIECES:
        return False
    pose, hull = relative(pose_of(platform.body), pose_of(body)), platform.piece.hull
    lowest_allowed = support(hull, outward) - depth
    others = (placed_hull(each.piece.hull, pose) for each in body.colliders if not each.piece.sensor)
    return any(-support(other, -outward) < lowest_allowed and separation(hull, other)[0] <= 0 for other in others)


def closing_speed(a: Body, b: Body, manifold: Manifold, normal: complex) -> float:
    """Return how fast two bodies approach along a world normal, at the fastest point of a manifold in a's frame."""
    fastest = -math.inf
    for point in manifold.points:
        fastest = max(fastest, dot(velocity_against(a, b, to_world(pose_of(a), point)), normal))
    return fastest


def is_passing(world: World, a: Collider, b: Collider, manifold: Manifold, old: ContactRow | None, dt: float) -> bool:
    """Return whether one of two pieces is on its way through the other.

    The manifold is in body a's frame, and `old` is the contact that the two had, if any.
    """
    normal = turned(manifold.normal, a.body.row.rotation)
    normal_of_b = -turned_back(normal, b.body.row.rotation)
    if not is_solid_at(a.piece, manifold.normal) or not is_solid_at(b.piece, normal_of_b):
        return True
    was_passing = old is not None and bool(old.flags & PASSING)
    # A body that already rests on one piece may be sunk in after a hard landing, and must carry on to the next.
    has_landed = not was_passing if old else are_touching(world, a.body.row.id, b.body.row.id)
    if has_landed:
        return False

    # It lands unless it is deeper than a step from outside could have taken it, or is on its way out.
    unit, gap = world.settings.unit, min(manifold.gaps)
    closing = closing_speed(a.body, b.body, manifold, normal)
    depth = (ONE_WAY_PASSING_DEPTH if was_passing else ONE_WAY_NEW_DEPTH) * unit + max(closing, 0.0) * dt
    is_leaving = gap < 0 and closing < (0.0 if was_passing else -IDLE_SPEED * unit)
    if -gap > depth or is_leaving:
        return True
    if a.piece.one_way == 0:
        return is_partly_through(b, a.body, normal_of_b, depth)
    return is_partly_through(a, b.body, manifold.normal, depth)
