"""Decides whether a body has arrived at a one-way shape from its solid side."""

import math

from ecs_physics.core.planar import dot, turned
from ecs_physics.engine.layout import PASSING, ContactRow
from ecs_physics.engine.portable.body import Body, Collider, pose_of
from ecs_physics.engine.portable.collision.manifold import Manifold, separation
from ecs_physics.engine.portable.collision.touches import are_touching, velocity_against
from ecs_physics.engine.portable.piece import Piece, placed_hull, support
from ecs_physics.engine.portable.vector import relative, to_world, turned_back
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


def is_astride(platform: Collider, body: Body, outward: complex, depth: float) -> bool:
    """Return whether any solid piece of a body is further than `depth` through a platform. If so, all is passing."""
    if not 2 <= len(body.colliders) <= ONE_WAY_MOST_PIECES:
        return False
    pose, hull = relative(pose_of(platform.body), pose_of(body)), platform.piece.hull
    lowest = support(hull, outward) - depth
    others = (placed_hull(each.piece.hull, pose) for each in body.colliders if not each.piece.sensor)
    return any(-support(other, -outward) < lowest and separation(hull, other)[0] <= 0 for other in others)


def is_passing(world: World, a: Collider, b: Collider, manifold: Manifold, was: ContactRow | None, dt: float) -> bool:
    """Return whether one of two pieces is on its way through the other.

    The manifold is in body a's frame, and `was` is the contact that the two pieces had, if any.
    """
    normal = turned(manifold.normal, a.body.row.rotation)
    normal_of_b = -turned_back(normal, b.body.row.rotation)
    if not is_solid_at(a.piece, manifold.normal) or not is_solid_at(b.piece, normal_of_b):
        return True
    passed = was is not None and bool(was.flags & PASSING)
    # A body that already rests on one piece may be sunk in after a hard landing, and must carry on to the next.
    if (not passed) if was else are_touching(world, a.body.row.id, b.body.row.id):
        return False

    unit, closing, gap = world.settings.unit, -math.inf, min(manifold.gaps)
    for point in manifold.points:
        closing = max(closing, dot(velocity_against(a.body, b.body, to_world(pose_of(a.body), point)), normal))
    depth = (ONE_WAY_PASSING_DEPTH if passed else ONE_WAY_NEW_DEPTH) * unit + max(closing, 0.0) * dt
    if -gap > depth or (gap < 0 and closing < (0.0 if passed else -IDLE_SPEED * unit)):
        return True
    if a.piece.one_way == 0:
        return is_astride(b, a.body, normal_of_b, depth)
    return is_astride(a, b.body, manifold.normal, depth)
