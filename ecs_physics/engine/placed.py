"""A piece of a model read back from one of pymunk's shapes, for the judge and the portable kernel."""

import functools
from array import array
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from ecs_physics.core.vectors import Point, rotated
from ecs_physics.engine.chipmunk import Pointer, ffi, lib
from ecs_physics.engine.model import HEADER

SLACK = 1e-13
"""Of the coordinates' size: nearer than this counts as touching, or as a tie."""

SAME_DIRECTION = 1 - 1e-6

Side: TypeAlias = Sequence[float]
"""An edge as ax, ay, its outward normal, bx, by."""


class Record(NamedTuple):
    """A piece in its body's frame."""

    number: int
    part: int
    sensor: bool
    restitution: float
    radius: float
    reach: float
    sides: list[Side]
    outline: list[Side]
    """The sides or, where some are seams, the runs of the true outline that touch the piece."""
    own: list[Side] | None
    """The runs that the piece lies along, or None if it has no seams."""
    one_way: Point
    """Zero if every side is solid."""


class Placed(NamedTuple):
    """A piece where its body is."""

    piece: Record
    body: Pointer
    id: int
    layer: int
    x: float
    y: float
    cos: float
    sin: float

    def local(self, x: float, y: float) -> Point:
        """A world point in the body's frame."""
        return self.local_direction(x - self.x, y - self.y)

    def local_direction(self, x: float, y: float) -> Point:
        """A world direction in the body's frame."""
        return x * self.cos + y * self.sin, y * self.cos - x * self.sin

    def world(self, x: float, y: float) -> Point:
        """A point of the body's frame in the world."""
        x, y = rotated((x, y), self.cos, self.sin)
        return x + self.x, y + self.y

    def faces_outward(self, point: Point, normal: Point) -> bool:
        """Whether a contact is squarely on the geometry's outline. It may be valid all the same, at a corner."""
        if self.piece.own is None:
            return True
        (x, y), (nx, ny) = self.local(*point), self.local_direction(*normal)
        return any(
            mx * nx + my * ny > SAME_DIRECTION
            and (x - ax) * (bx - ax) + (y - ay) * (by - ay) >= 0 >= (x - bx) * (bx - ax) + (y - by) * (by - ay)
            for ax, ay, mx, my, bx, by in self.piece.own
        )


@functools.lru_cache(maxsize=2048)
def parse_record(data: bytes) -> Record:
    """One piece from its numbers."""
    numbers = array("d", data).tolist()
    _, number, part, sensor, restitution, radius, reach, corners, own, rim_count, *_, x, y = numbers[:HEADER]
    rim_start = HEADER + 4 * int(corners) + 2
    sides: list[Side] = [numbers[at : at + 6] for at in range(HEADER, rim_start - 2, 4)]
    rim: list[Side] = [numbers[at : at + 6] for at in range(rim_start, rim_start + 6 * int(rim_count), 6)]
    outline, own_runs = (sides, None) if own < 0 else (rim, rim[: int(own)])
    return Record(int(number), int(part), bool(sensor), restitution, radius, reach, sides, outline, own_runs, (x, y))


def record_of(shape: Pointer) -> Record:
    """The piece that a shape was cast from."""
    numbers = ffi.cast("double *", lib.cpShapeGetUserData(shape))
    return parse_record(ffi.buffer(numbers, 8 * int(numbers[0]))[:])


def placed_of(shape: Pointer) -> Placed:
    """A shape's piece and pose."""
    body, chosen = lib.cpShapeGetBody(shape), lib.cpShapeGetFilter(shape)
    position, rotation = lib.cpBodyGetPosition(body), lib.cpBodyGetRotation(body)
    layer = chosen.categories.bit_length()
    return Placed(record_of(shape), body, chosen.group, layer, position.x, position.y, rotation.x, rotation.y)


def from_segment(x: float, y: float, ax: float, ay: float, bx: float, by: float) -> Point:
    """From the nearest point of the segment a-b to (x, y)."""
    along_x, along_y, x, y = bx - ax, by - ay, x - ax, y - ay
    length_squared = along_x * along_x + along_y * along_y
    share = min(max((x * along_x + y * along_y) / length_squared, 0.0), 1.0) if length_squared > 0 else 0.0
    return x - along_x * share, y - along_y * share
