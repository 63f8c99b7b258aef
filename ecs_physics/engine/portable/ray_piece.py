"""One ray against one convex piece, in the body's frame. Twin of ray_piece.c."""

import math

from ecs_physics.core.vectors import Point
from ecs_physics.engine.placed import Record, Side, from_segment

PARALLEL = 1e-12
AS_SQUARE = 1e-9

OUTSIDE, ON_SURFACE, INSIDE = range(3)


class Cast:
    """After `at`, `distance` and `normal` hold the hit. The distance is infinite for a miss."""

    __slots__ = ("distance", "dx", "dy", "normal", "slack", "x", "y")

    def __init__(self, start: Point, direction: Point, slack: float) -> None:
        (self.x, self.y), (self.dx, self.dy), self.slack = start, direction, slack
        self.distance, self.normal = math.inf, (0.0, 0.0)

    def at(self, piece: Record) -> None:
        if len(piece.sides) <= 2:
            self._at_rounded(piece)
        elif (place := self._place_of(self.x, self.y, piece)) == INSIDE:
            self.distance = 0.0
        elif place == ON_SURFACE:
            self._leave_surface(piece)
        else:
            for edge in piece.outline:
                self._cross_edge(*edge)

    def _offer(self, distance: float, nx: float, ny: float) -> None:
        if distance < self.distance - self.slack or (
            distance <= self.distance + self.slack
            and nx * self.dx + ny * self.dy < self.normal[0] * self.dx + self.normal[1] * self.dy - AS_SQUARE
        ):
            self.distance, self.normal = distance, (nx, ny)

    def _cross_edge(self, ax: float, ay: float, nx: float, ny: float, bx: float, by: float) -> None:
        dx, dy, slack = self.dx, self.dy, self.slack
        closing = -(nx * dx + ny * dy)
        if closing <= PARALLEL:
            return
        ax, ay, bx, by = ax - self.x, ay - self.y, bx - self.x, by - self.y
        height = -(nx * ax + ny * ay)
        if height <= slack or dx * ay - dy * ax < -slack or dx * by - dy * bx > slack:
            return
        to_a, to_b = dx * ax + dy * ay, dx * bx + dy * by
        distance = min(max(height / closing, min(to_a, to_b)), max(to_a, to_b))
        if distance >= 0:
            self._offer(distance, nx, ny)

    def _cross_circle(self, x: float, y: float, radius: float) -> None:
        dx, dy, x, y = self.dx, self.dy, x - self.x, y - self.y
        along, aside = x * dx + y * dy, dx * y - dy * x
        if along <= 0 or abs(aside) > radius + self.slack:
            return
        aside = min(max(aside, -radius), radius)
        back = math.sqrt(radius * radius - aside * aside)
        self._offer(max(along - back, 0.0), (-back * dx + aside * dy) / radius, (-back * dy - aside * dx) / radius)

    def _cross_tip(self, ax: float, ay: float, bx: float, by: float) -> None:
        dx, dy = self.dx, self.dy
        if max(abs(dx * ay - dy * ax), abs(dx * by - dy * bx)) <= self.slack and dx * ax + dy * ay > 0:
            self._offer(dx * ax + dy * ay, -dx, -dy)

    def _touches(self, x: float, y: float, edge: Side) -> bool:
        gap_x, gap_y = from_segment(x, y, edge[0], edge[1], edge[4], edge[5])
        return gap_x * gap_x + gap_y * gap_y <= 4 * self.slack * self.slack

    def _place_of(self, x: float, y: float, piece: Record) -> int:
        height = -math.inf
        for ax, ay, nx, ny, _, _ in piece.sides:
            height = max(height, nx * (x - ax) + ny * (y - ay))
            if height > self.slack:
                return OUTSIDE
        if height < -self.slack:
            return INSIDE
        if any(self._touches(x, y, edge) for edge in piece.outline):
            return ON_SURFACE
        return INSIDE if piece.own is not None and height <= self.slack / 16 else OUTSIDE

    def _leave_surface(self, piece: Record) -> None:
        enters_all = True
        for edge in piece.outline:
            if self._touches(self.x, self.y, edge):
                if edge[2] * self.dx + edge[3] * self.dy < -PARALLEL:
                    self._offer(0.0, edge[2], edge[3])
                else:
                    enters_all = False
        step = 1e4 * self.slack
        if not enters_all and self._place_of(self.x + self.dx * step, self.y + self.dy * step, piece) != INSIDE:
            self.distance = math.inf

    def _at_rounded(self, piece: Record) -> None:
        (ax, ay, _, _, bx, by), radius = piece.sides[0], piece.radius
        gap_x, gap_y = from_segment(self.x, self.y, ax, ay, bx, by)
        distance = math.sqrt(gap_x * gap_x + gap_y * gap_y)
        if distance < radius - self.slack:
            self.distance = 0.0
        elif distance <= radius + self.slack:
            if radius > 0 and gap_x * self.dx + gap_y * self.dy < -PARALLEL * distance:
                self._offer(0.0, gap_x / distance, gap_y / distance)
        else:
            for ax, ay, nx, ny, bx, by in piece.sides:
                if len(piece.sides) == 2:
                    self._cross_edge(ax + nx * radius, ay + ny * radius, nx, ny, bx + nx * radius, by + ny * radius)
                if radius > 0:
                    self._cross_circle(ax, ay, radius)
                else:
                    self._cross_tip(ax - self.x, ay - self.y, bx - self.x, by - self.y)
