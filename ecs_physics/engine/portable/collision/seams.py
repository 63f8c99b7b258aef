"""Keeps bodies from catching where two pieces of one geometry meet.

Each convex piece collides alone, so a box that slides along a floor runs into the side of the floor's next piece.

Within one geometry the outline is known. A run is a straight stretch of it, and a piece's rim is the runs that touch
the piece, of which the first few are its own. A contact is false if the outline goes on past it in the direction that
it pushes. It is then turned to one of the piece's own runs, or dropped if the other shape is over none.

`ghosts.py` deals with the joins between parts and between bodies, where there is no outline.
"""

import math

from ecs_physics.core.planar import dot, size, turned
from ecs_physics.engine.layout import CORNER_FEATURE, RUN_FEATURE
from ecs_physics.engine.portable.body import Collider, pose_of
from ecs_physics.engine.portable.collision.broadphase import find_colliders
from ecs_physics.engine.portable.collision.manifold import (
    FACE_A,
    FACE_B,
    NO_FACE,
    Manifold,
    add_point,
    clip_side,
    hulls_of,
    incident_side,
    is_beside,
    point_over_face,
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
)
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.tuning import (
    DEEPEST_TURN,
    FURTHEST_WAY_OUT,
    MARGIN,
    ON_OUTLINE,
    SAME_DIRECTION,
    SEAM_LEEWAY,
    SHORTEST_CLIP,
)


def faces_outward(piece: Piece, point: complex, normal: complex) -> bool:
    """Return whether a contact, in its body's frame, is squarely on the outline. One at a corner may be true too."""
    return not has_seams(piece) or any(
        dot(run.normal, normal) > SAME_DIRECTION
        and dot(point - run.a, run.b - run.a) >= 0 >= dot(point - run.b, run.b - run.a)
        for run in piece.own_runs
    )


def leans_out(way: complex, normal: complex, tolerance: float) -> bool:
    """Return whether the outline, on its way from a contact to the end of a run, leans out along the normal."""
    return dot(way, normal) > SEAM_LEEWAY * size(way) + tolerance


def is_true_contact(piece: Piece, point: complex, normal: complex, tolerance: float) -> bool:
    """Return whether a contact is on the outline, squarely or at a corner that sticks out along its normal."""
    if faces_outward(piece, point, normal):
        return True
    is_faced = False
    for run in piece.rim:
        if size(from_segment(point, run.a, run.b)) > tolerance:
            continue
        if leans_out(run.a - point, normal, tolerance) or leans_out(run.b - point, normal, tolerance):
            return False
        is_faced |= piece.corner_count == 2 or dot(run.normal, normal) > SEAM_LEEWAY
    return is_faced


def contains_point(piece: Piece, point: complex) -> bool:
    """Return whether a point, in its body's frame, is in a polygon or on it."""
    return piece.corner_count > 2 and not any(dot(point - side.a, side.normal) > 0 for side in piece.sides)


def shorter_way(piece: Piece, point: complex, way: complex) -> complex:
    """Return the shortest way from a point to a piece's rim, or `way` if that is no longer."""
    for run in piece.rim:
        other = -from_segment(point, run.a, run.b)
        if dot(other, other) < dot(way, way):
            way = other
    return way


def shorter_way_within(world: World, seamed: Collider, point: complex, radius: float, way: complex) -> complex:
    """Return the shortest way to the outline from the pieces of a collider's geometry that are near a point."""
    centre = to_world(pose_of(seamed.body), point)
    around = box_grown(box_between(centre, centre), radius)
    for each in find_colliders(world, [seamed.motion], around):
        is_same_geometry = each.body is seamed.body and each.piece.surface == seamed.piece.surface
        if is_same_geometry and boxes_meet(each.box, around):
            way = shorter_way(each.piece, point, way)
    return way


def push_to_surface(world: World, seamed: Collider, other: Hull, middle: complex) -> Manifold | None:
    """Return a push to the nearest surface, which may be another piece's, for a shape whose middle is in the solid."""
    way = shorter_way(seamed.piece, middle, complex(math.inf, 0.0))
    # A chunk deep in a grid has no outline of its own.
    radius = reach_from(seamed.piece, middle)
    while way.real == math.inf and radius < FURTHEST_WAY_OUT * seamed.piece.reach:
        way = shorter_way_within(world, seamed, middle, radius, way)
        radius *= 2
    if way.real == math.inf:
        return None
    way = shorter_way_within(world, seamed, middle, size(way), way)
    distance = size(way)
    if distance == 0:
        return None
    normal = over(way, distance)
    depth = distance + support(other, -normal) + dot(middle, normal)
    return Manifold(normal, FACE_A, [middle + times(normal, distance - depth / 2)], [-depth], [CORNER_FEATURE])


def against_run(run: Edge, radius: float, other: Hull, margin: float) -> Manifold | None:
    """Return the manifold of another hull with one run of the outline as the reference face."""
    side = incident_side(other, run.a, run.normal)
    width = dot(run.b - run.a, left_of(run.normal))
    if is_beside(side, width):
        return None
    clip_side(side, width, SHORTEST_CLIP * width)
    manifold = Manifold(run.normal, FACE_A)
    for end in range(min(len(other.points), 2)):
        gap = side.height[end] - (radius + other.radius)
        if gap >= margin:
            continue
        point = point_over_face(run.a, run.normal, side.along[end], radius + gap / 2)
        add_point(manifold, point, gap, RUN_FEATURE | side.index << 1 | end)
    return manifold if manifold.points else None


def mend(world: World, seamed: Collider, other: Collider, margin: float, manifold: Manifold) -> Manifold | None:
    """Keep, turn or drop a manifold that is in the seamed piece's frame, with its normal pointing away."""
    piece, position, unit = seamed.piece, seamed.body.row.position, world.settings.unit
    tolerance = ON_OUTLINE * (piece.reach + abs(position.real) + abs(position.imag))
    own_hull, other_hull = hulls_of(piece, other.piece, unit)
    for point, gap in zip(manifold.points, manifold.gaps, strict=True):
        on_core = point - times(manifold.normal, own_hull.radius + gap / 2)
        if is_true_contact(piece, on_core, manifold.normal, tolerance):
            return manifold

    gap = min(manifold.gaps)
    if gap > 0 and len(other_hull.points) == 1:
        return None  # A disc is nearer to the neighbour, which has the true contact.
    pose = relative(pose_of(seamed.body), pose_of(other.body))
    middle, other_hull = to_world(pose, other.piece.centroid), placed_hull(other_hull, pose)
    if piece.one_way == 0 and contains_point(piece, middle):
        return push_to_surface(world, seamed, other_hull, middle) or manifold

    # Of the runs that the other shape is in front of, the shallowest wins, unless even that is far deeper.
    best, best_gap = None, DEEPEST_TURN * min(gap, 0.0) - MARGIN / 2 * unit
    for run in piece.own_runs:
        if dot(middle - run.a, run.normal) <= 0:
            continue
        candidate = against_run(run, own_hull.radius, other_hull, margin)
        if candidate and min(candidate.gaps) > best_gap:
            best, best_gap = candidate, min(candidate.gaps)
    return best


def swap_pieces(manifold: Manifold, pose: Pose) -> Manifold:
    """Return a manifold with its two pieces swapped, given the pose of its present frame in the other piece's."""
    face = {NO_FACE: NO_FACE, FACE_A: FACE_B, FACE_B: FACE_A}[manifold.face]
    points = [to_world(pose, point) for point in manifold.points]
    return Manifold(-turned(manifold.normal, pose.rotation), face, points, manifold.gaps, manifold.features)


def mend_seams(world: World, a: Collider, b: Collider, margin: float, manifold: Manifold) -> Manifold | None:
    """Return the manifold, in body a's frame, that the two whole geometries would have made, if they make one."""
    mended = mend(world, a, b, margin, manifold) if has_seams(a.piece) else manifold
    if mended is None or not has_seams(b.piece):
        return mended
    pose_a, pose_b = pose_of(a.body), pose_of(b.body)
    mended = mend(world, b, a, margin, swap_pieces(mended, relative(pose_b, pose_a)))
    return None if mended is None else swap_pieces(mended, relative(pose_a, pose_b))
