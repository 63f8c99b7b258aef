"""Keeps bodies from catching where two pieces meet.

Each convex piece collides alone, so a box that slides along a floor runs into the side of the floor's next piece.

Within one geometry the outline is known. A contact is false if the outline goes on past it in the direction that it
pushes. It is then turned to the piece's own run of the outline, or dropped if the other shape is not over that.

Between parts and bodies there is no outline. There, an immovable piece is a ghost if it lies wholly behind an
immovable face that already holds the same moving piece.
"""

import math

from ecs_physics.core.planar import dot, size, turned
from ecs_physics.engine.layout import (
    CORNER_FEATURE,
    DYNAMIC,
    FACE_OF_A,
    GHOST,
    INERT,
    RUN_FEATURE,
    TWO_POINTS,
    ContactRow,
)
from ecs_physics.engine.portable.body import Collider, collider_with, pose_of
from ecs_physics.engine.portable.collision.broadphase import find_colliders
from ecs_physics.engine.portable.collision.manifold import (
    FACE_A,
    FACE_B,
    NO_FACE,
    Manifold,
    clip,
    hulls_of,
    opposed_side,
)
from ecs_physics.engine.portable.piece import Edge, Hull, Piece, has_seams, placed_hull, reach_from, support
from ecs_physics.engine.portable.vector import (
    Pose,
    box_between,
    box_grown,
    boxes_meet,
    from_segment,
    left_of,
    over,
    relative,
    times,
    to_world,
    turned_back,
)
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.tuning import DEEPEST_TURN, FLUSH, MARGIN, SAME_DIRECTION, SEAM_LEEWAY


def faces_outward(piece: Piece, point: complex, normal: complex) -> bool:
    """Return whether a contact, in its body's frame, is squarely on the outline. One at a corner may be true too."""
    return not has_seams(piece) or any(
        dot(run.normal, normal) > SAME_DIRECTION
        and dot(point - run.a, run.b - run.a) >= 0 >= dot(point - run.b, run.b - run.a)
        for run in piece.own_runs
    )


def is_true(piece: Piece, point: complex, normal: complex, near: float) -> bool:
    """Return whether a contact is on the outline, squarely or at a corner that sticks out along its normal."""
    if faces_outward(piece, point, normal):
        return True
    faced = False
    for run in piece.rim:
        if size(from_segment(point, run.a, run.b)) > near:
            continue
        faced |= piece.corner_count == 2 or dot(run.normal, normal) > SEAM_LEEWAY
        if any(dot(way, normal) > SEAM_LEEWAY * size(way) + near for way in (run.a - point, run.b - point)):
            return False
    return faced


def holds(piece: Piece, point: complex) -> bool:
    """Return whether a point, in its body's frame, is in a polygon or on it."""
    return piece.corner_count > 2 and not any(dot(point - side.a, side.normal) > 0 for side in piece.sides)


def shorter_way(piece: Piece, point: complex, way: complex) -> complex:
    """Return the shortest way from a point to a piece's rim, or `way` if that is no longer."""
    for run in piece.rim:
        other = -from_segment(point, run.a, run.b)
        if dot(other, other) < dot(way, way):
            way = other
    return way


def shortest_within(world: World, seamed: Collider, point: complex, radius: float, way: complex) -> complex:
    """Return the shortest way to the outline from the pieces of a collider's geometry that are near a point."""
    centre = to_world(pose_of(seamed.body), point)
    around = box_grown(box_between(centre, centre), radius)
    for each in find_colliders(world, [seamed.motion], around):
        if each.body is seamed.body and each.piece.surface == seamed.piece.surface and boxes_meet(each.box, around):
            way = shorter_way(each.piece, point, way)
    return way


def push_out(world: World, seamed: Collider, other: Hull, middle: complex) -> Manifold | None:
    """Return a push to the nearest surface, which may be another piece's, for a shape whose middle is in the solid."""
    way = shorter_way(seamed.piece, middle, complex(math.inf, 0.0))
    # A chunk deep in a grid has no outline of its own.
    radius = reach_from(seamed.piece, middle)
    while way.real == math.inf and radius < 8 * seamed.piece.reach:
        way, radius = shortest_within(world, seamed, middle, radius, way), 2 * radius
    if way.real == math.inf:
        return None
    way = shortest_within(world, seamed, middle, size(way), way)
    distance = size(way)
    if distance == 0:
        return None
    normal = over(way, distance)
    depth = distance + support(other, -normal) + dot(middle, normal)
    return Manifold(normal, FACE_A, [middle + times(normal, distance - depth / 2)], [-depth], [CORNER_FEATURE])


def against_run(run: Edge, radius: float, other: Hull, margin: float) -> Manifold | None:
    """Return the manifold of one run of the outline and of the side of another hull that is most opposed to it."""
    side, x, y = opposed_side(other, run.a, run.normal)
    tangent = left_of(run.normal)
    width = dot(run.b - run.a, tangent)
    if x[1] < 0 or x[0] > width:
        return None
    clip(x, y, width, 1e-12 * width)
    manifold = Manifold(run.normal, FACE_A, [], [], [])
    for end in range(min(len(other.points), 2)):
        gap = y[end] - (radius + other.radius)
        if gap >= margin:
            continue
        manifold.points.append(run.a + (times(tangent, x[end]) + times(run.normal, radius + gap / 2)))
        manifold.gaps.append(gap)
        manifold.features.append(RUN_FEATURE | side << 1 | end)
    return manifold if manifold.points else None


def mend(world: World, seamed: Collider, other: Collider, margin: float, manifold: Manifold) -> Manifold | None:
    """Keep, turn or drop a manifold that is in the seamed piece's frame, with its normal pointing away."""
    piece, position, unit = seamed.piece, seamed.body.row.position, world.settings.unit
    near = 1e-9 * (piece.reach + abs(position.real) + abs(position.imag))
    own, hull = hulls_of(piece, other.piece, unit)
    for point, gap in zip(manifold.points, manifold.gaps, strict=True):
        if is_true(piece, point - times(manifold.normal, own.radius + gap / 2), manifold.normal, near):
            return manifold

    gap = min(manifold.gaps)
    if gap > 0 and len(hull.points) == 1:
        return None  # A disc is nearer to the neighbour, which has the true contact.
    pose = relative(pose_of(seamed.body), pose_of(other.body))
    middle, hull = to_world(pose, other.piece.centroid), placed_hull(hull, pose)
    if piece.one_way == 0 and holds(piece, middle):
        return push_out(world, seamed, hull, middle) or manifold
    found, best = None, DEEPEST_TURN * min(gap, 0.0) - MARGIN / 2 * unit
    for run in piece.own_runs:
        if dot(middle - run.a, run.normal) <= 0:
            continue
        turned_to = against_run(run, own.radius, hull, margin)
        if turned_to and min(turned_to.gaps) > best:
            found, best = turned_to, min(turned_to.gaps)
    return found


def hand_over(manifold: Manifold, pose: Pose) -> Manifold:
    """Return a manifold as its other piece sees it, given the pose of the frame that it is in now."""
    face = NO_FACE if manifold.face == NO_FACE else FACE_A + FACE_B - manifold.face
    points = [to_world(pose, point) for point in manifold.points]
    return Manifold(-turned(manifold.normal, pose.rotation), face, points, manifold.gaps, manifold.features)


def mend_seams(world: World, a: Collider, b: Collider, margin: float, manifold: Manifold) -> Manifold | None:
    """Return the manifold, in body a's frame, that the two whole geometries would have made, if they make one."""
    mended = mend(world, a, b, margin, manifold) if has_seams(a.piece) else manifold
    if mended is None or not has_seams(b.piece):
        return mended
    pose_a, pose_b = pose_of(a.body), pose_of(b.body)
    mended = mend(world, b, a, margin, hand_over(mended, relative(pose_b, pose_a)))
    return None if mended is None else hand_over(mended, relative(pose_a, pose_b))


def height_of(world: World, contact: ContactRow, base: complex, direction: complex) -> float:
    """Return how far a contact's immovable piece reaches in a direction, from a point near both."""
    body = world.bodies[contact.a]
    collider = collider_with(body, contact.key_a)
    assert collider is not None
    reach = support(collider.piece.hull, turned_back(direction, body.row.rotation))
    return dot(body.row.position - base, direction) + reach


def mark_ghosts(world: World, walls: list[ContactRow]) -> None:
    """Set `GHOST` on those of one piece's contacts with immovable pieces that another of them hides."""
    walls = [c for c in walls if world.bodies[c.b].row.motion == DYNAMIC and not c.flags & INERT & ~GHOST]
    for contact in walls:
        contact.flags &= ~GHOST
    for contact in walls:
        normal, base = (
            turned(contact.normal, world.bodies[contact.a].row.rotation),
            world.bodies[contact.b].row.position,
        )
        for holder in walls:
            if holder is contact or holder.flags & (FACE_OF_A | GHOST) != FACE_OF_A:
                continue
            face = turned(holder.normal, world.bodies[holder.a].row.rotation)
            # A contact that pushes the same way catches nothing, and may carry the other end of a plank.
            if dot(face, normal) > (0.99 if contact.flags & TWO_POINTS else 1 - 1e-9):
                continue
            if (
                height_of(world, contact, base, face) - height_of(world, holder, base, face)
                < FLUSH * world.settings.unit
            ):
                contact.flags |= GHOST
                contact.impulse_0 = contact.impulse_1 = contact.friction_impulse = contact.impulse = 0.0
                break
