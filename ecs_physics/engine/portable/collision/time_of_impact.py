"""Finds when two convex pieces on their paths first meet, by conservative advancement.

Along the normal n that separates the two, no two of their points close faster than

    closing = (shift_a - shift_b) . n + |turn_a| reach_a + |turn_b| reach_b,

where a reach is the furthest that a piece's core lies from its body's centre of mass. So time can advance by
(gap - target) / closing, and the gap cannot fall below the target meanwhile. That is repeated from the new poses.
"""

from dataclasses import dataclass
from typing import NamedTuple

from ecs_physics.core.planar import dot, size, turned
from ecs_physics.engine.portable.body import Body, Collider
from ecs_physics.engine.portable.collision.manifold import distance_to_core, hulls_of, make_manifold, separation
from ecs_physics.engine.portable.piece import Hull, Piece, placed_hull, reach_from
from ecs_physics.engine.portable.vector import ANGULAR, Pose, linear, relative, rotation_by, times, to_local, to_world
from ecs_physics.engine.tuning import KEEP_MANIFOLD, MOST_ADVANCES

CLEAR, HIT, TOO_NEAR, UNDECIDED = range(4)
"""The pieces do not meet in time, or meet, or start in contact, or are clear until the advances have run out."""


@dataclass(slots=True)
class Path:
    """A centre of mass moves by `shift` in a straight line, and its body turns by `turn`, as time goes from 0 to 1."""

    centre: complex
    rotation: complex
    local_centre: complex
    shift: complex
    angle: float
    turn: float


class SweptPair(NamedTuple):
    """These are two pieces, each with its body's path."""

    a: Collider
    b: Collider
    path_a: Path
    path_b: Path
    unit: float
    """This many world units make a metre."""


class Impact(NamedTuple):
    """An impact says when and where two pieces meet. Its vectors are in the world, and its normal runs from a to b."""

    time: float = 0.0
    gap: float = 0.0
    normal: complex = 0j
    point: complex = 0j


class Tolerances(NamedTuple):
    """These gaps and this time say what counts as a hit."""

    near: float
    """Pieces that start within this gap are too near."""
    target: float
    """The pieces are moved towards this gap."""
    enough: float
    """They have hit once they are within this gap."""
    latest: float
    """A hit after this time does not count."""
    more_advances: int = 0


def path_of(body: Body) -> Path:
    """Return a body's move in this engine step."""
    return Path(
        centre=body.start.centre,
        rotation=body.start.rotation,
        local_centre=body.row.centre,
        shift=linear(body.shift),
        angle=body.start.angle,
        turn=body.shift[ANGULAR],
    )


def travel_between(a: Body, b: Body) -> float:
    """Return the furthest that any point of one body's cores moves against any of another's in this engine step."""
    swing = abs(a.shift[ANGULAR]) * a.reach + abs(b.shift[ANGULAR]) * b.reach
    return size(linear(a.shift) - linear(b.shift)) + swing


def pose_at(path: Path, time: float) -> Pose:
    """Return the pose of a body's origin at a time on its path."""
    rotation = rotation_by(path.angle + path.turn * time) if path.turn * time != 0 else path.rotation
    return Pose(path.centre + times(path.shift, time) - turned(path.local_centre, rotation), rotation)


def path_from(path: Path, time: float) -> Path:
    """Return what is left of a path after a time. Its own time runs from 0 to 1 again."""
    return Path(
        centre=path.centre + times(path.shift, time),
        rotation=pose_at(path, time).rotation,
        local_centre=path.local_centre,
        shift=times(path.shift, 1 - time),
        angle=path.angle + path.turn * time,
        turn=path.turn * (1 - time),
    )


def swing_of(piece: Piece, path: Path) -> float:
    """Return the furthest that a path's turn moves any point of a piece's core."""
    return abs(path.turn) * reach_from(piece, path.local_centre) if path.turn != 0 else 0.0


def middle_of_contact(a: Hull, b: Hull, unit: float) -> complex:
    """Return the middle of where two hulls touch."""
    manifold = make_manifold(a, b, KEEP_MANIFOLD * unit, unit)
    return times(manifold.points[0] + manifold.points[-1], 0.5) if manifold else b.points[0]


def time_of_impact(
    a: Piece, path_a: Path, b: Piece, path_b: Path, unit: float, limits: Tolerances
) -> tuple[int, Impact]:
    """Return the outcome of two pieces' moves, and their impact. If that is `UNDECIDED`, it has only a time."""
    hull_a, hull_b = hulls_of(a, b, unit)
    swing = swing_of(a, path_a) + swing_of(b, path_b)
    time = 0.0
    for advances in range(MOST_ADVANCES + limits.more_advances):
        # The gap is measured in a's frame.
        pose_a = pose_at(path_a, time)
        placed_b = placed_hull(hull_b, relative(pose_a, pose_at(path_b, time)))
        gap, local_normal = separation(hull_a, placed_b)
        normal = turned(local_normal, pose_a.rotation)

        is_too_near = advances == 0 and gap <= limits.near
        if is_too_near or gap <= limits.enough:
            point = placed_b.points[0] if is_too_near else middle_of_contact(hull_a, placed_b, unit)
            return TOO_NEAR if is_too_near else HIT, Impact(time, gap, normal, to_world(pose_a, point))
        closing = dot(path_a.shift - path_b.shift, normal) + swing
        if not closing > 0:
            return CLEAR, Impact()
        time += (gap - limits.target) / closing
        if time > limits.latest:
            return CLEAR, Impact()
    return UNDECIDED, Impact(time)


def find_impact(pair: SweptPair, limits: Tolerances) -> tuple[int, Impact]:
    """Return the `time_of_impact` of a pair."""
    return time_of_impact(pair.a.piece, pair.path_a, pair.b.piece, pair.path_b, pair.unit, limits)


def separation_at(pair: SweptPair, time: float) -> tuple[float, complex]:
    """Return the gap between two pieces at a time, and its normal in the world."""
    a, b = hulls_of(pair.a.piece, pair.b.piece, pair.unit)
    pose_a = pose_at(pair.path_a, time)
    gap, normal = separation(a, placed_hull(b, relative(pose_a, pose_at(pair.path_b, time))))
    return gap, turned(normal, pose_a.rotation)


def centroid_hits(pair: SweptPair, clearance: float) -> Impact | None:
    """Return an impact if b's centroid runs at piece a from outside, to within half of `clearance` or of its first gap.

    The centroid is taken along the chord of its arc in a's frame, so this is conservative advancement of a point with
    no swing. The impact's gap is that of the chord's end from the plane of the surface that it meets.
    """
    hull, centroid = pair.a.piece.hull, pair.b.piece.centroid
    end_a = pose_at(pair.path_a, 1.0)
    start = to_local(pose_at(pair.path_a, 0.0), to_world(pose_at(pair.path_b, 0.0), centroid))
    chord = to_local(end_a, to_world(pose_at(pair.path_b, 1.0), centroid)) - start

    distance, normal, _ = distance_to_core(hull, start)
    gap = distance - hull.radius
    if not gap > 0:
        return None
    enough = min(clearance, gap) / 2
    time = 0.0
    for _advance in range(MOST_ADVANCES):
        if not gap > enough:
            break
        closing = -dot(chord, normal)
        if not closing > 0:
            return None
        time += (gap - enough / 2) / closing
        if time > 1:
            return None
        distance, normal, _ = distance_to_core(hull, start + times(chord, time))
        gap = distance - hull.radius
    return Impact(time, gap + dot(chord, normal) * (1 - time), turned(normal, end_a.rotation))
