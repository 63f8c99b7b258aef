"""A probe against the shapes around it, standing still or moving along a line. Twin of sweep.c."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from ecs_physics.core.vectors import Point, rotated
from ecs_physics.engine.arbiters import shapes_in
from ecs_physics.engine.chipmunk import ALL_BITS, Pointer, lib
from ecs_physics.engine.hull import Hull, gap_between, touching_point
from ecs_physics.engine.placed import SLACK, Placed, Record, parse_record, placed_of
from ecs_physics.engine.portable.contacts import ContactLog
from ecs_physics.engine.protocol import Meeting

PARALLEL = 1e-9
MOST_ADVANCES = 48
STILL = (0.0, 0.0)


class Target(NamedTuple):
    shape: Pointer
    placed: Placed
    hull: Hull
    slack: float


@dataclass
class Probe:
    x: float
    y: float
    angle: float
    first_only: bool
    margin: float
    ahead: float
    reach: float = 0.0
    move: Point = STILL
    resting: float = 0.0
    skin: float = 0.0
    during: float = 0.0
    nearest: float = math.inf
    meetings: list[tuple[Meeting, float]] = field(default_factory=list)
    piece: Record = field(init=False)
    mover: Hull = field(init=False)

    def run(
        self, space: Pointer, pieces: memoryview, mask: int, ignored: int, visit: Callable[[list[Target]], None]
    ) -> list[Meeting]:
        at = 0
        while at < len(pieces):
            size = int(pieces[at])
            self.piece, at = parse_record(pieces[at : at + size].tobytes()), at + size
            self.mover = Hull(self.piece, self.x, self.y, math.cos(self.angle), math.sin(self.angle))
            self.mover.radius += self.skin
            (left, right), (bottom, top), (dx, dy) = self.mover.span_along(1, 0), self.mover.span_along(0, 1), self.move
            box = min(left, left + dx), min(bottom, bottom + dy), max(right, right + dx), max(top, top + dy)
            by = self.margin + self.reach + 1e-10 * (1 + max(map(abs, box)))
            shapes = shapes_in(space, (box[0] - by, box[1] - by, box[2] + by, box[3] + by), (ignored, ALL_BITS, mask))
            visit([self._target(shape) for shape in shapes])
        return [each for each, tie in self.meetings if not self.first_only or each[6] <= self.nearest + tie]

    def stand(self, targets: list[Target]) -> None:
        for target in targets:
            gap, normal = gap_between(self.mover, STILL, target.hull, target.slack)
            if abs(gap) <= target.slack:
                gap = 0.0
            if gap <= self.reach + target.slack:
                self._meet(target, STILL, max(gap, 0.0), gap, target.slack, normal)

    def travel(self, targets: list[Target]) -> None:
        graze, by = 0.0, self.margin
        (left, right), (bottom, top) = self.mover.span_along(1, 0), self.mover.span_along(0, 1)
        for target in targets:
            box = lib.cpShapeGetBB(target.shape)
            if box.l > right + by or box.r < left - by or box.b > top + by or box.t < bottom - by:
                continue
            gap, normal = gap_between(self.mover, STILL, target.hull, target.slack)
            if -gap <= self.resting:
                graze = max(graze, -gap)
            elif self.first_only:
                self._meet(target, STILL, 0.0, gap, 0.0, normal)
        for target in targets:
            velocity = lib.cpBodyGetVelocity(target.placed.body)
            self._advance(
                target, self.move[0] - velocity.x * self.during, self.move[1] - velocity.y * self.during, graze
            )

    def _target(self, shape: Pointer) -> Target:
        placed = placed_of(shape)
        x, y, cos, sin = placed[4:]
        if self.ahead > 0:
            if turn := lib.cpBodyGetAngularVelocity(placed.body) * self.ahead:
                centre = lib.cpBodyGetCenterOfGravity(placed.body)
                before = rotated((centre.x, centre.y), cos, sin)
                cos, sin = rotated((cos, sin), math.cos(turn), math.sin(turn))
                after = rotated((centre.x, centre.y), cos, sin)
                x, y = x + (before[0] - after[0]), y + (before[1] - after[1])
            velocity = lib.cpBodyGetVelocity(placed.body)
            x, y = x + velocity.x * self.ahead, y + velocity.y * self.ahead
            placed = Placed(*placed[:4], x, y, cos, sin)
        slack = SLACK * (max(abs(self.x), abs(self.y)) + self.piece.reach + max(abs(x), abs(y)) + placed.piece.reach)
        return Target(shape, placed, Hull(placed.piece, x, y, cos, sin), slack)

    def _meet(self, target: Target, shift: Point, measure: float, gap: float, tie: float, normal: Point) -> None:
        placed, point = target.placed, touching_point(self.mover, shift, target.hull, normal, target.slack)
        names = placed.id, placed.piece.part, placed.layer, placed.piece.number, self.piece.part
        outward = int(placed.faces_outward(point, normal))
        self.meetings.append(((*names, outward, measure, gap, *point, normal[0] + 0.0, normal[1] + 0.0), tie))
        self.nearest = min(self.nearest, measure)

    def _advance(self, target: Target, dx: float, dy: float, graze: float) -> None:
        length, slack = math.sqrt(dx * dx + dy * dy), target.slack
        if length == 0:
            return
        across = -dy / length, dx / length
        (own_low, own_high), (low, high) = self.mover.span_along(*across), target.hull.span_along(*across)
        if min(own_high - low, high - own_low) <= graze + slack:
            return
        first_gap, normal = gap_between(self.mover, STILL, target.hull, slack)
        if -(normal[0] * dx + normal[1] * dy) <= PARALLEL * length:
            return
        share, gap = 0.0, first_gap
        for _ in range(MOST_ADVANCES):
            if gap <= slack or share >= 1:
                break
            closing = -(normal[0] * dx + normal[1] * dy)
            share += gap / closing
            if (share - 1) * closing > slack or (self.first_only and (share - self.nearest) * length > 2 * slack):
                return
            share = min(share, 1.0)
            gap, next_normal = gap_between(self.mover, (dx * share, dy * share), target.hull, slack)
            if next_normal[0] * dx + next_normal[1] * dy < 0:
                normal = next_normal
            elif gap > slack:
                return
        self._meet(target, (dx * share, dy * share), share, first_gap, slack / length, normal)


class SweepLoops(ContactLog):
    def near(
        self, pieces: memoryview, x: float, y: float, angle: float, reach: float, mask: int, ignored: int,
        first_only: bool, margin: float, ahead: float, /,
    ) -> list[Meeting]:  # fmt: skip
        probe = Probe(x, y, angle, first_only, margin, ahead, reach)
        return probe.run(self.space, pieces, mask, ignored, probe.stand)

    def sweep(
        self, pieces: memoryview, x: float, y: float, angle: float, dx: float, dy: float, mask: int, ignored: int,
        first_only: bool, resting: float, skin: float, margin: float, ahead: float, during: float, /,
    ) -> list[Meeting]:  # fmt: skip
        probe = Probe(x, y, angle, first_only, margin, ahead, 0.0, (dx, dy), resting, skin, during)
        return probe.run(self.space, pieces, mask, ignored, probe.travel)
