"""Finds where a body's path first goes into a wall. In every pair here, a is the wall.

A piece that starts apart from a wall gets a time of impact. That aims a little way inside the wall, so that the
narrowphase is sure to find a contact that touches.

A piece that starts in contact is the solver's to hold, and to stop it at once would freeze all that slides or rolls. It
has a hit only if it would go much deeper. Its centroid is always kept outside, so that neither spin nor a crushing load
can take it through.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from ecs_physics.core.planar import dot, size
from ecs_physics.engine.layout import KINEMATIC, STATIC
from ecs_physics.engine.portable.body import Body, Collider, pose_of, sunk_of
from ecs_physics.engine.portable.collision.broadphase import box_over_move, find_colliders, may_collide, thickness_of
from ecs_physics.engine.portable.collision.one_way import is_solid_hit
from ecs_physics.engine.portable.collision.seams import contains_point
from ecs_physics.engine.portable.collision.time_of_impact import (
    CLEAR,
    HIT,
    TOO_NEAR,
    Impact,
    Path,
    SweptPair,
    Tolerances,
    centroid_hits,
    find_impact,
    path_from,
    path_of,
    pose_at,
    separation_at,
)
from ecs_physics.engine.portable.dynamics.integration import unswept_travel
from ecs_physics.engine.portable.piece import Piece, box_of, has_seams, is_line
from ecs_physics.engine.portable.vector import box_between, left_of, times, to_local, to_world
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.status import REROUTED
from ecs_physics.engine.tuning import CENTROID_CLEARANCE, LEAST_CENTROID_CLEARANCE, MARGIN, MOST_SUNK, SWEEP_DEPTH

RUNS_IN, TURNS_IN, SINKS_IN = range(3)
"""A piece starts apart and runs into a wall, or its turn would swing it much deeper, or it would end too deep."""


class WallHit(NamedTuple):
    """A hit says which piece of the swept body meets which wall, and how."""

    kind: int
    own: Collider
    wall: Collider
    impact: Impact
    """The normal points out of the wall. For `SINKS_IN`, the gap is minus the depth to take back."""
    contact_normals: complex = 0j
    """This is the sum of the normals of the walls that the body starts in contact with."""


@dataclass(slots=True)
class Search:
    """This is what the walls that have been tried so far have come to."""

    first: WallHit | None = None
    contact_normals: complex = 0j


def outruns_contacts(world: World, body: Body, path: Path, wall_path: Path) -> bool:
    """Return whether a body moves far enough against a wall for contacts alone to be unsafe."""
    travel = path.shift - wall_path.shift
    if wall_path.turn != 0:
        travel -= times(left_of(path.centre - wall_path.centre), wall_path.turn)
    swing = abs(path.turn - wall_path.turn) * body.reach
    return size(travel) + swing > unswept_travel(world, body)


def stopping_depth(pair: SweptPair) -> float:
    """Return how far inside a wall a piece is stopped, at the most."""
    depth = min(SWEEP_DEPTH * pair.unit, thickness_of(pair.b.piece, pair.unit) / 2)
    return min(depth, thickness_of(pair.a.piece, pair.unit) / 2) if is_line(pair.b.piece) else depth


def is_rerouted_into(world: World, pair: SweptPair, depth: float, start: Impact) -> Impact | None:
    """Return a hit if an encounter has changed a piece's path so that it goes into what it starts in contact with.

    The solver has not seen such a path, so it has not kept the piece out.
    """
    if not pair.b.body.status & REROUTED:
        return None
    centre = pair.path_b.centre
    wall_shift = to_world(pose_at(pair.path_a, 1.0), to_local(pose_at(pair.path_a, 0.0), centre)) - centre
    last_gap = max(start.gap, 0.0) + dot(pair.path_b.shift - wall_shift, start.normal)
    return start._replace(gap=last_gap) if last_gap < -depth and is_solid_hit(world, pair, start.normal) else None


def turns_in(pair: SweptPair, latest: float, start: Impact) -> Impact | None:
    """Return where to stop a piece that starts in contact, if its turn would take it much deeper."""
    leeway = min(thickness_of(pair.b.piece, pair.unit), MARGIN * pair.unit) / 2
    swing = abs(pair.path_b.turn - pair.path_a.turn) * pair.b.body.reach
    if not swing > leeway:
        return None
    last_gap, _ = separation_at(pair, 1.0)
    if not last_gap < min(start.gap, 0.0) - leeway:
        return None
    outcome, impact = find_impact(pair, Tolerances(near=-math.inf, target=-leeway, enough=-leeway / 2, latest=latest))
    return impact if outcome == HIT else None


def centroid_sinks_in(pair: SweptPair) -> Impact | None:
    """Return a hit if a piece's centroid would come within its clearance of a wall."""
    clearance = CENTROID_CLEARANCE * thickness_of(pair.b.piece, pair.unit)
    impact = centroid_hits(pair, clearance)
    return None if impact is None else impact._replace(gap=impact.gap - clearance)


def try_wall(world: World, pair: SweptPair, search: Search) -> None:
    """Replace the first hit so far if this pair has an earlier one."""
    latest = search.first.impact.time if search.first else 1.0
    depth = stopping_depth(pair)
    # A body that has sunk into one piece of a floor must not stop at the next.
    sunk = min(sunk_of(pair.b.body), MOST_SUNK * thickness_of(pair.b.piece, pair.unit))
    limits = Tolerances(near=depth, target=-(sunk + depth), enough=-(sunk + depth / 2), latest=latest)
    outcome, impact = find_impact(pair, limits)
    if outcome == CLEAR:
        return
    if outcome == TOO_NEAR:
        search.contact_normals += impact.normal
        if rerouted := is_rerouted_into(world, pair, depth, impact):
            search.first = WallHit(SINKS_IN, pair.b, pair.a, rerouted)
            return

    if outcome == HIT:
        hit = WallHit(RUNS_IN, pair.b, pair.a, impact)
    elif outcome == TOO_NEAR and (turning := turns_in(pair, latest, impact)):
        hit = WallHit(TURNS_IN, pair.b, pair.a, turning)
    elif sinking := centroid_sinks_in(pair):
        hit = WallHit(SINKS_IN, pair.b, pair.a, sinking)
    else:
        return
    is_earlier = search.first is None or hit.impact.time < latest
    if is_earlier and is_solid_hit(world, pair, hit.impact.normal):
        search.first = hit


def is_solid_all_round(piece: Piece) -> bool:
    """Return whether a piece is neither a sensor nor a one-way shape."""
    return not piece.sensor and piece.one_way == 0


def burying_body(own: Collider, path: Path, walls: list[Collider]) -> Body | None:
    """Return the static body whose geometry of many pieces a piece's centroid starts inside, if there is one.

    The seams of that geometry must not keep the piece from coming out.
    """
    centroid = to_world(pose_at(path, 0.0), own.piece.centroid)
    for wall in walls:
        can_bury = has_seams(wall.piece) and is_solid_all_round(wall.piece) and wall.motion == STATIC
        if can_bury and contains_point(wall.piece, to_local(pose_of(wall.body), centroid)):
            return wall.body
    return None


def first_wall_hit(world: World, body: Body, path: Path, elapsed: float, *, trusts_contacts: bool) -> WallHit | None:
    """Return the first hit on a path that starts when the share `elapsed` of the step has passed.

    If it trusts contacts, it leaves out the walls that the body moves slowly against.
    """
    unit, end, search = world.settings.unit, pose_at(path, 1.0), Search()
    for own in body.colliders:
        if own.piece.sensor:
            continue
        is_deep = sunk_of(body) > thickness_of(own.piece, unit) / 2
        passed = box_over_move(box_of(own.piece, end), path.shift, path.turn, body.reach)
        walls = find_colliders(world, [STATIC, KINEMATIC], passed)
        buried_in = burying_body(own, path, walls) if is_deep else None
        for wall in walls:
            if wall.piece.sensor or wall.body is buried_in or not may_collide(world, own, wall):
                continue
            wall_path = path_from(path_of(wall.body), elapsed) if elapsed > 0 else path_of(wall.body)
            if not trusts_contacts or outruns_contacts(world, body, path, wall_path):
                try_wall(world, SweptPair(wall, own, wall_path, path, unit), search)
    return None if search.first is None else search.first._replace(contact_normals=search.contact_normals)


def takes_centroid_into_wall(world: World, body: Body, move: Path) -> bool:
    """Return whether a whole move takes the centroid of one of a body's pieces into a static piece."""
    unit, start, end = world.settings.unit, pose_at(move, 0.0), pose_at(move, 1.0)
    for own in body.colliders:
        if not is_solid_all_round(own.piece):
            continue
        chord = box_between(to_world(start, own.piece.centroid), to_world(end, own.piece.centroid))
        walls = find_colliders(world, [STATIC], chord)
        buried_in = burying_body(own, move, walls)
        for wall in walls:
            if not is_solid_all_round(wall.piece) or wall.body is buried_in or not may_collide(world, own, wall):
                continue
            pair = SweptPair(wall, own, path_of(wall.body), move, unit)
            if centroid_hits(pair, LEAST_CENTROID_CLEARANCE * thickness_of(own.piece, unit)):
                return True
    return False
