"""Convex pieces in world coordinates, and the gap between two of them. Twin of hull.c, and used by the judge."""

import math

from ecs_physics.core.vectors import Point, rotated
from ecs_physics.engine.placed import Record, from_segment


class Hull:
    __slots__ = ("corners", "normals", "radius")

    def __init__(self, piece: Record, x: float, y: float, cos: float, sin: float) -> None:
        self.radius = piece.radius
        self.corners = [(ax * cos - ay * sin + x, ax * sin + ay * cos + y) for ax, ay, _, _, _, _ in piece.sides]
        self.normals = [(nx * cos - ny * sin, nx * sin + ny * cos) for _, _, nx, ny, _, _ in piece.sides]

    def span_along(self, axis_x: float, axis_y: float) -> tuple[float, float]:
        along = [x * axis_x + y * axis_y for x, y in self.corners]
        return min(along) - self.radius, max(along) + self.radius

    def widest_face(self, other: "Hull", shift_x: float, shift_y: float) -> tuple[float, Point]:
        widest, normal = -math.inf, (0.0, 1.0)
        for (x, y), (nx, ny) in zip(self.corners, self.normals, strict=True) if len(self.corners) > 1 else ():
            x, y = x - shift_x, y - shift_y
            gap = min([nx * (other_x - x) + ny * (other_y - y) for other_x, other_y in other.corners])
            if gap > widest:
                widest, normal = gap, (nx, ny)
        return widest, normal

    def shortest_way(self, other: "Hull", shift_x: float, shift_y: float) -> Point:
        sides = [(*self.corners[i - 1], *corner) for i, corner in enumerate(self.corners)]
        return min(
            [from_segment(x + shift_x, y + shift_y, *side) for x, y in other.corners for side in sides], key=_squared
        )

    def front(self, base: Point, nx: float, ny: float, slack: float) -> tuple[float, float, float]:
        corners = [(x - base[0], y - base[1]) for x, y in self.corners]
        front = max(nx * x + ny * y for x, y in corners)
        across = [nx * y - ny * x for x, y in corners if nx * x + ny * y >= front - 16 * slack]
        return front, min(across), max(across)


def gap_between(mover: Hull, shift: Point, target: Hull, slack: float) -> tuple[float, Point]:
    x, y = shift
    gap, normal = target.widest_face(mover, x, y)
    own_gap, own_normal = mover.widest_face(target, -x, -y)
    if own_gap > gap + slack:
        gap, normal = own_gap, (-own_normal[0], -own_normal[1])
    flat = len(mover.corners) <= 2 and len(target.corners) <= 2
    if gap > (-slack if flat else 0) or gap == -math.inf:
        way, own_way = target.shortest_way(mover, x, y), mover.shortest_way(target, -x, -y)
        if _squared(own_way) < _squared(way):
            way = -own_way[0], -own_way[1]
        distance = math.sqrt(_squared(way))
        if distance > max(gap, 0.0) + slack:
            gap, normal = distance, (way[0] / distance, way[1] / distance)
        gap = max(gap, 0.0)
    return gap - mover.radius - target.radius, normal


def touching_point(mover: Hull, shift: Point, target: Hull, normal: Point, slack: float) -> Point:
    base, (nx, ny) = target.corners[0], normal
    height, low, high = target.front(base, nx, ny, slack)
    _, own_low, own_high = mover.front((base[0] - shift[0], base[1] - shift[1]), -nx, -ny, slack)
    middle = (max(low, -own_high) + min(high, -own_low)) / 2
    x, y = rotated((height + target.radius, min(max(middle, low), high)), nx, ny)
    return base[0] + x, base[1] + y


def _squared(vector: Point) -> float:
    return vector[0] * vector[0] + vector[1] * vector[1]
