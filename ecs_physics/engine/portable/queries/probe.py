"""Tries a probe against the pieces around it, standing still or moving along a line."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ecs_physics.core.planar import dot, pair, size, turned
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
from ecs_physics.engine.tuning import MOST_PROBE_ADVANCES, PROBE_PARALLEL, SLACK


class ProbeInput(NamedTuple):
    """This is what the caller asks of a probe. `near` and `sweep` in `protocol.py` explain the fields."""

    selection: Filter
    position: complex
    angle: float
    first_only: bool
    margin: float
    ahead: float
    reach: float = 0.0
    moves: bool = False
    move: complex = 0j
    resting: float = 0.0
    skin: float = 0.0


class Target(NamedTuple):
    """A target is a piece where its body is, or will be."""

    collider: Collider
    pose: Pose
    hull: Hull
    slack: float


@dataclass(slots=True)
class Probe:
    """This is a search under way, with the piece of the probe that is being tried."""

    given: ProbeInput
    piece: Piece = field(init=False)
    mover: Hull = field(init=False)
    nearest: float = math.inf
    hits: list[tuple[ShapeHitRecord, float, float]] = field(default_factory=list)
    """Each hit comes with its measure, and with the difference of measure that is a tie for it."""


def place_target(world: World, probe: Probe, collider: Collider) -> Target:
    """Put a piece where its body will be in `ahead` seconds."""
    pose, piece, ahead = pose_of(collider.body), collider.piece, probe.given.ahead
    if ahead > 0:
        world.tables.read_bodies([collider.body])  # Python sets a velocity without telling the kernel.
        row = collider.body.row
        if row.spin != 0:
            rotation = rotation_by(row.angle + row.spin * ahead)
            pose = Pose(pose.point + (turned(row.centre, pose.rotation) - turned(row.centre, rotation)), rotation)
        pose.point += times(row.velocity, ahead)
    slack = SLACK * (magnitude(probe.given.position) + probe.piece.reach + magnitude(pose.point) + piece.reach)
    return Target(collider, pose, placed_hull(piece.hull, pose), slack)


def meet(
    probe: Probe, target: Target, shift: complex, normal: complex, *, measure: float, gap: float, tie: float
) -> None:
    """Note a hit of the shifted probe on a target."""
    collider, piece = target.collider, target.collider.piece
    point = touching_point(probe.mover, shift, target.hull, normal, target.slack)
    outward = faces_outward(piece, to_local(target.pose, point), turned_back(normal, target.pose.rotation))
    names = collider.body.row.id, piece.part, collider.layer, piece.index, probe.piece.part, int(outward)
    probe.hits.append(((*names, measure, gap, point.real, point.imag, *pair(normal)), measure, tie))
    probe.nearest = min(probe.nearest, measure)


def stand(world: World, probe: Probe, colliders: list[Collider]) -> None:
    """Note the pieces that are within reach of a standing probe."""
    for collider in colliders:
        target = place_target(world, probe, collider)
        gap, normal = gap_between(probe.mover, 0j, target.hull, target.slack)
        if abs(gap) <= target.slack:
            gap = 0.0
        if gap <= probe.given.reach + target.slack:
            meet(probe, target, 0j, normal, measure=max(gap, 0.0), gap=gap, tie=target.slack)


def advance(probe: Probe, target: Target, graze: float) -> None:
    """Move a probe up to a target by conservative advancement: the plane between them cannot be reached any sooner."""
    move, first_only, slack = probe.given.move, probe.given.first_only, target.slack
    length = size(move)
    if length == 0:
        return
    sideways = over(left_of(move), length)
    own, other = span_along(probe.mover, sideways), span_along(target.hull, sideways)
    if min(own.high - other.low, other.high - own.low) <= graze + slack:
        return
    if first_only and probe.nearest < 1:
        along = over(move, length)
        if (
            span_along(target.hull, along).low - span_along(probe.mover, along).high
            > probe.nearest * length + 4 * slack
        ):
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
        if (share - 1) * closing > slack or (first_only and (share - probe.nearest) * length > 2 * slack):
            return
        share = min(share, 1.0)
        gap, next_normal = gap_between(probe.mover, times(move, share), target.hull, slack)
        if dot(next_normal, move) < 0:
            normal = next_normal
        elif gap > slack:
            return
    meet(probe, target, times(move, share), normal, measure=share, gap=first_gap, tie=slack / length)


def box_around(hull: Hull) -> Box:
    """Return the box around a hull."""
    x, y = span_along(hull, 1 + 0j), span_along(hull, 1j)
    return x.low, y.low, x.high, y.high


def shapes_in_path(colliders: list[Collider], start: Box, move: complex) -> list[Collider]:
    """Drop the colliders that are far to the side of a box's move, and put first those that seem nearest."""
    sideways, kept = left_of(move), []
    for collider in colliders:
        left, bottom, right, top = collider.box
        offset = complex(left + right - start[0] - start[2], bottom + top - start[1] - start[3])
        width, height = right - left + start[2] - start[0], top - bottom + start[3] - start[1]
        if abs(dot(sideways, offset)) <= (abs(sideways.real) * width + abs(sideways.imag) * height) * (1 + 1e-6):
            kept.append((dot(offset, move), collider))
    return [collider for _, collider in sorted(kept, key=operator.itemgetter(0))]


def travel(world: World, probe: Probe, colliders: list[Collider]) -> None:
    """Note the pieces that a moving probe heads into.

    A probe that rests a little way into a floor must not catch on the next stretch of it. So what it would overlap no
    more deeply than that, it only grazes.
    """
    start, graze = box_grown(box_around(probe.mover), probe.given.margin), 0.0
    targets = [place_target(world, probe, each) for each in shapes_in_path(colliders, start, probe.given.move)]
    for target in targets:
        if not boxes_meet(target.collider.box, start):
            continue
        gap, normal = gap_between(probe.mover, 0j, target.hull, target.slack)
        if -gap <= probe.given.resting:
            graze = max(graze, -gap)
        elif probe.given.first_only:
            meet(probe, target, 0j, normal, measure=0.0, gap=gap, tie=0.0)
    for target in targets:
        advance(probe, target, graze)


def run_probe(world: World, given: ProbeInput, pieces: Sequence[Piece]) -> list[ShapeHitRecord]:
    """Return the hits of all of a probe's pieces, in no particular order."""
    probe, pose = Probe(given), Pose(given.position, rotation_by(given.angle))
    for piece in pieces:
        probe.piece, probe.mover = piece, placed_hull(piece.hull, pose)
        probe.mover.radius += given.skin
        box = box_swept(box_around(probe.mover), given.move)
        colliders = select_colliders(
            world, box_grown(box, given.margin + given.reach + margin_in(box)), given.selection
        )
        (travel if given.moves else stand)(world, probe, colliders)
    return [hit for hit, measure, tie in probe.hits if not given.first_only or measure <= probe.nearest + tie]
