"""Finds when two moving pieces first meet, by conservative advancement.

Along the normal n that separates two convex pieces, no two of their points close faster than

    closing = (shift_a - shift_b) . n + |turn_a| reach_a + |turn_b| reach_b,

so time can safely advance by the gap divided by that.
"""

from dataclasses import dataclass
from typing import NamedTuple

from ecs_physics.core.planar import dot, turned
from ecs_physics.engine.portable.body import Body
from ecs_physics.engine.portable.collision.manifold import distance_to_core, hulls_of, make_manifold, separation
from ecs_physics.engine.portable.piece import Piece, placed_hull, reach_from
from ecs_physics.engine.portable.vector import ANGULAR, Pose, linear, relative, rotation_by, times, to_local, to_world
from ecs_physics.engine.tuning import KEEP_MANIFOLD, MOST_ADVANCES

CLEAR, HIT, TOO_NEAR, UNDECIDED = range(4)


@dataclass(slots=True)
class Path:
    """A centre of mass moves by `shift` in a straight line, and its body turns by `turn`, as time goes from 0 to 1."""

    centre: complex
    rotation: complex
    local_centre: complex
    shift: complex
    angle: float
    turn: float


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
    start = body.start
    return Path(start.centre, start.rotation, body.row.centre, linear(body.shift), start.angle, body.shift[ANGULAR])


def pose_at(path: Path, time: float) -> Pose:
    """Return the pose of a body's origin at a time on its path."""
    rotation = rotation_by(path.angle + path.turn * time) if path.turn * time != 0 else path.rotation
    return Pose(path.centre + times(path.shift, time) - turned(path.local_centre, rotation), rotation)


def path_from(path: Path, time: float) -> Path:
    """Return what is left of a path after a time."""
    centre, angle = path.centre + times(path.shift, time), path.angle + path.turn * time
    rotation = pose_at(path, time).rotation
    return Path(centre, rotation, path.local_centre, times(path.shift, 1 - time), angle, path.turn * (1 - time))


def time_of_impact(
    a: Piece, path_a: Path, b: Piece, path_b: Path, unit: float, limits: Tolerances
) -> tuple[int, Impact]:
    """Return the outcome of two pieces' moves, and their impact if that is `HIT` or `TOO_NEAR`."""
    hull_a, hull_b = hulls_of(a, b, unit)
    time = swing = 0.0
    for piece, path in ((a, path_a), (b, path_b)):
        if path.turn != 0:
            swing += abs(path.turn) * reach_from(piece, path.local_centre)
    for advances in range(MOST_ADVANCES + limits.more_advances):
        pose_a = pose_at(path_a, time)
        placed = placed_hull(hull_b, relative(pose_a, pose_at(path_b, time)))
        gap, local_normal = separation(hull_a, placed)
        normal = turned(local_normal, pose_a.rotation)
        too_near = not advances and gap <= limits.near
        if too_near or gap <= limits.enough:
            manifold = None if too_near else make_manifold(hull_a, placed, KEEP_MANIFOLD * unit, unit)
            point = times(manifold.points[0] + manifold.points[-1], 0.5) if manifold else placed.points[0]
            return TOO_NEAR if too_near else HIT, Impact(time, gap, normal, to_world(pose_a, point))
        closing = dot(path_a.shift - path_b.shift, normal) + swing
        if not closing > 0 or (time := time + (gap - limits.target) / closing) > limits.latest:
            return CLEAR, Impact()
    return UNDECIDED, Impact(time)


def core_hits(a: Piece, path_a: Path, core: complex, path_b: Path, clearance: float) -> Impact | None:
    """Return an impact if a point of body b comes too near to a piece, on the chord that it takes in the piece's frame.

    The impact's gap is the one that the chord's end has from the surface that it meets.
    """
    end_a = pose_at(path_a, 1.0)
    start = to_local(pose_at(path_a, 0.0), to_world(pose_at(path_b, 0.0), core))
    chord = to_local(end_a, to_world(pose_at(path_b, 1.0), core)) - start
    distance, normal, _ = distance_to_core(a.hull, start)
    time, gap = 0.0, distance - a.radius
    if not gap > 0:
        return None
    nearest = min(clearance, gap) / 2
    for _advance in range(MOST_ADVANCES):
        if not gap > nearest:
            break
        closing = -dot(chord, normal)
        if not closing > 0 or (time := time + (gap - nearest / 2) / closing) > 1:
            return None
        distance, normal, _ = distance_to_core(a.hull, start + times(chord, time))
        gap = distance - a.radius
    return Impact(time, gap + dot(chord, normal) * (1 - time), turned(normal, end_a.rotation))
