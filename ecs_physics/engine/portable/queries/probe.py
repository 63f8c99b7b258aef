"""Tries a probe against the pieces around it, standing still or moving along a line.

A moving probe does not turn, and is taken up to a target by conservative advancement. The plane that separates two
convex shapes, with the normal n, cannot be reached before

    share + gap / (-n . move),

so the probe goes there, and the gap is measured again.
"""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ecs_physics.core.planar import dot, pair, size
from ecs_physics.engine.portable.body import Collider, pose_of
from ecs_physics.engine.portable.collision.seams import faces_outward
from ecs_physics.engine.portable.piece import Hull, Piece, placed_hull
from ecs_physics.engine.portable.queries.distance import gap_between, span_along, touching_point
from ecs_physics.engine.portable.queries.queries import Filter, margin_in, select_colliders
from ecs_physics.engine.portable.vector import (
    Box,
    Pose,
    box_grown,
    box_swept,
    boxes_meet,
    left_of,
    magnitude,
    over,
    rotation_by,
    times,
    to_local,
    turned_back,
)
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.protocol import ShapeHitRecord
from ecs_physics.engine.tuning import MOST_PROBE_ADVANCES, PATH_WIDENING, PROBE_PARALLEL, PROBE_TIE_SLACKS, SLACK


class ProbeInput(NamedTuple):
    """This is what the caller asks of a probe. `near` and `sweep` in `protocol.py` explain the fields."""

    selection: Filter
    position: complex
    angle: float
    first_only: bool
    reach: float = 0.0
    moves: bool = False
    move: complex = 0j
    resting: float = 0.0


class Target(NamedTuple):
    """A target is a piece where its body is."""

    collider: Collider
    pose: Pose
    hull: Hull
    slack: float


class ShapeHit(NamedTuple):
    """This is where one piece of a probe meets a target."""

    collider: Collider
    probe_part: int
    is_true: bool
    """The point is on the true outline, and not on a seam."""
    measure: float
    """This is the distance from a standing probe, or the share of a moving one's way."""
    gap: float
    """This is the gap where the probe starts."""
    point: complex
    normal: complex
    slack: float
    """Another measure that is within this is a tie."""


@dataclass(slots=True)
class Probe:
    """This is a search under way, with the piece of the probe that is being tried."""

    given: ProbeInput
    piece: Piece = field(init=False)
    mover: Hull = field(init=False)
    nearest: float = math.inf
    """This is the least measure of any hit so far."""
    hits: list[ShapeHit] = field(default_factory=list)


def place_target(probe: Probe, collider: Collider) -> Target:
    """Put a piece where its body is."""
    pose, piece = pose_of(collider.body), collider.piece
    slack = SLACK * (magnitude(probe.given.position) + probe.piece.reach + magnitude(pose.point) + piece.reach)
    return Target(collider, pose, placed_hull(piece.hull, pose), slack)


def add_hit(
    probe: Probe, target: Target, shift: complex, normal: complex, *, measure: float, gap: float, slack: float
) -> None:
    """List a hit of the shifted probe on a target."""
    point = touching_point(probe.mover, shift, target.hull, normal, target.slack)
    local_point, local_normal = to_local(target.pose, point), turned_back(normal, target.pose.rotation)
    hit = ShapeHit(
        target.collider,
        probe_part=probe.piece.part,
        is_true=faces_outward(target.collider.piece, local_point, local_normal),
        measure=measure,
        gap=gap,
        point=point,
        normal=normal,
        slack=slack,
    )
    probe.hits.append(hit)
    probe.nearest = min(probe.nearest, measure)


def try_standing(probe: Probe, colliders: list[Collider]) -> None:
    """Note the pieces that are within reach of a standing probe."""
    for collider in colliders:
        target = place_target(probe, collider)
        gap, normal = gap_between(probe.mover, 0j, target.hull, target.slack)
        if abs(gap) <= target.slack:
            gap = 0.0
        if gap <= probe.given.reach + target.slack:
            add_hit(probe, target, 0j, normal, measure=max(gap, 0.0), gap=gap, slack=target.slack)


def is_out_of_the_way(probe: Probe, target: Target, length: float, graze: float) -> bool:
    """Return whether a target is beside a probe's way, or is only grazed, or is well beyond the only hit wanted."""
    sideways = over(left_of(probe.given.move), length)
    own, other = span_along(probe.mover, sideways), span_along(target.hull, sideways)
    if min(own.high - other.low, other.high - own.low) <= graze + target.slack:
        return True
    if not probe.given.first_only or not probe.nearest < 1:
        return False
    forward = over(probe.given.move, length)
    distance = span_along(target.hull, forward).low - span_along(probe.mover, forward).high
    return distance > probe.nearest * length + 2 * PROBE_TIE_SLACKS * target.slack


def advance_to(probe: Probe, target: Target, graze: float) -> None:
    """Move a probe up to a target, and list the hit if it gets there."""
    move, slack = probe.given.move, target.slack
    length = size(move)
    if length == 0 or is_out_of_the_way(probe, target, length, graze):
        return
    first_gap, normal = gap_between(probe.mover, 0j, target.hull, slack)
    if -dot(normal, move) <= PROBE_PARALLEL * length:
        return
    share, gap = 0.0, first_gap
    for _ in range(MOST_PROBE_ADVANCES):
        if not (gap > slack and share < 1):
            break
        closing = -dot(normal, move)
        share += gap / closing
        ends_short = (share - 1) * closing > slack
        is_beaten = probe.given.first_only and (share - probe.nearest) * length > PROBE_TIE_SLACKS * slack
        if ends_short or is_beaten:
            return
        share = min(share, 1.0)
        gap, next_normal = gap_between(probe.mover, times(move, share), target.hull, slack)
        if dot(next_normal, move) < 0:
            normal = next_normal
        elif gap > slack:
            return  # It has gone by.
    add_hit(probe, target, times(move, share), normal, measure=share, gap=first_gap, slack=slack / length)


def box_around(hull: Hull) -> Box:
    """Return the box around a hull."""
    across, up = span_along(hull, 1 + 0j), span_along(hull, 1j)
    return across.low, up.low, across.high, up.high


def keep_shapes_in_path(colliders: list[Collider], start: Box, move: complex) -> list[Collider]:
    """Drop the colliders that are far to the side of a box's move, and put first those that seem nearest."""
    sideways, kept = left_of(move), []
    for collider in colliders:
        left, bottom, right, top = collider.box
        # Twice the way between the two boxes' centres, and the sum of their sizes.
        offset = complex(left + right - start[0] - start[2], bottom + top - start[1] - start[3])
        width, height = right - left + start[2] - start[0], top - bottom + start[3] - start[1]
        if abs(dot(sideways, offset)) <= (abs(sideways.real) * width + abs(sideways.imag) * height) * PATH_WIDENING:
            kept.append((dot(offset, move), collider))
    return [collider for _, collider in sorted(kept, key=operator.itemgetter(0))]


def try_moving(probe: Probe, colliders: list[Collider]) -> None:
    """Note the pieces that a moving probe heads into.

    A probe that rests a little way into a floor must not catch on the next stretch of it. So what it would overlap no
    more deeply than that, it only grazes.
    """
    start, graze = box_around(probe.mover), 0.0
    targets = [place_target(probe, each) for each in keep_shapes_in_path(colliders, start, probe.given.move)]
    for target in targets:
        if not boxes_meet(target.collider.box, start):
            continue
        gap, normal = gap_between(probe.mover, 0j, target.hull, target.slack)
        if -gap <= probe.given.resting:
            graze = max(graze, -gap)
        elif probe.given.first_only:
            add_hit(probe, target, 0j, normal, measure=0.0, gap=gap, slack=0.0)
    for target in targets:
        advance_to(probe, target, graze)


def shape_record(hit: ShapeHit) -> ShapeHitRecord:
    """Return a hit as the numbers that the kernel gives."""
    collider, piece = hit.collider, hit.collider.piece
    names = collider.body.row.id, piece.part, collider.layer, piece.index, hit.probe_part, int(hit.is_true)
    return *names, hit.measure, hit.gap, hit.point.real, hit.point.imag, *pair(hit.normal)


def run_probe(world: World, given: ProbeInput, pieces: Sequence[Piece]) -> list[ShapeHitRecord]:
    """Return the hits of all of a probe's pieces, in no particular order."""
    probe, pose = Probe(given), Pose(given.position, rotation_by(given.angle))
    for piece in pieces:
        probe.piece, probe.mover = piece, placed_hull(piece.hull, pose)
        box = box_swept(box_around(probe.mover), given.move)
        box = box_grown(box, given.reach + margin_in(box))
        colliders = select_colliders(world, box, given.selection)
        if given.moves:
            try_moving(probe, colliders)
        else:
            try_standing(probe, colliders)
    return [shape_record(hit) for hit in probe.hits if not given.first_only or hit.measure <= probe.nearest + hit.slack]
