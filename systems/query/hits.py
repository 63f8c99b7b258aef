"""What queries return."""

import struct
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs_physics.components.body import Body
from ecs_physics.components.grid_place import GridPlace
from ecs_physics.core.layers import Layer
from ecs_physics.core.memo import new
from ecs_physics.core.vectors import Floats, Vec2
from ecs_physics.engine.protocol import RayHit

_ROW = struct.Struct("=q4d")
"""The part, the point and the normal. The kernel's `HitRow` is the same."""
_point_in, _normal_in = struct.Struct("=8x2d16x").unpack, struct.Struct("=24x2d").unpack


class Hit:
    """The place where a query met a body.

    A query that started inside the body has a distance of 0, its start as the point, and a zero normal.
    """

    # Making the two vectors would cost as much as the ray, so they wait in `_row` until they are asked for.
    __slots__ = ("_place", "_row", "body", "distance", "fraction", "layer")

    body: Body
    """The body that was hit."""
    layer: Layer
    """The layer of the part that was hit."""
    distance: float
    """How far the query went before the hit, in world units."""
    fraction: float
    """The distance to the hit, as a share of the query's whole way, or of the `max_distance` of `nearest`."""

    def __init__(self, body: Body, layer: Any, numbers: RayHit, place: GridPlace | None = None) -> None:
        self.body, self.layer, self._place = body, layer, place
        self._row, self.distance, self.fraction = _ROW.pack(numbers[1], *numbers[3:7]), numbers[7], numbers[8]

    @property
    def entity(self) -> int:
        """The esper entity of the body that was hit."""
        return self.body.entity

    @property
    def user_data(self) -> Any:
        """The value in the `UserData` of the body that was hit, or None."""
        return self.body.user_data

    @property
    def part(self) -> int:
        """The part that was hit, as an index into the parts of the body's `Shape`."""
        part: int = _ROW.unpack(self._row)[0]
        return part

    @property
    def cell(self) -> tuple[int, int] | None:
        """The row and the column of the solid cell that was hit, or None if the part is no `TileGrid`."""
        return self._place and self._place.cell(self.part, self.point, -self.normal)

    @property
    def point(self) -> Vec2:
        """The point that was hit, on the body's surface and in world coordinates."""
        return new(Vec2, _point_in(self._row))

    @property
    def normal(self) -> Vec2:
        """The unit normal out of the surface that was hit."""
        return new(Vec2, _normal_in(self._row))

    def _fields(self) -> tuple[Any, ...]:
        return self.body, _ROW.unpack(self._row), self.distance, self.fraction

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hit) and self._fields() == other._fields()

    def __hash__(self) -> int:
        return hash(self._fields())

    def __getstate__(self) -> tuple[None, dict[str, object]]:
        numbers = self.body.id, self.part, self.layer.number, *self.point, *self.normal, self.distance, self.fraction
        return None, {"body": self.body, "layer": self.layer, "_numbers": numbers, "_place": self._place}

    def __setstate__(self, state: tuple[None, dict[str, Any]]) -> None:
        slots = state[1]
        Hit.__init__(self, slots["body"], slots["layer"], slots["_numbers"], slots.get("_place"))

    def __repr__(self) -> str:
        return f"<Hit on {self.body!r} at ({self.point.x:g}, {self.point.y:g}), distance {self.distance:g}>"


@dataclass(slots=True, eq=False)
class Hits:
    """The results of N rays, as arrays with a row for each."""

    hit: NDArray[np.bool_]
    """Whether each ray hit anything, of shape (N,)."""
    entity: NDArray[np.int64]
    """The esper entity of the body that each ray hit, or 0 for a miss, of shape (N,)."""
    layer: NDArray[np.int64]
    """The number of the layer of the part that each ray hit, or 0 for a miss, of shape (N,)."""
    point: Floats
    """The world point that each ray hit, or its end for a miss, of shape (N, 2)."""
    normal: Floats
    """The unit normal out of the surface that each ray hit, or zero for a miss, of shape (N, 2)."""
    distance: Floats
    """How far each ray went in world units, which is its whole length for a miss, of shape (N,)."""
    fraction: Floats
    """The share of its length that each ray went, which is 1 for a miss, of shape (N,)."""

    def __len__(self) -> int:
        return len(self.hit)
