"""What queries return."""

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


class Hit:
    """The place where a query met a body.

    A query that started inside the body has a distance of 0, its start as the point, and a zero normal.
    """

    # Making the two vectors would cost as much as the ray, so they wait until they are asked for.
    __slots__ = ("_numbers", "_place", "body", "layer")

    body: Body
    """The body that was hit."""
    layer: Layer
    """The layer of the part that was hit."""

    def __init__(self, body: Body, layer: Any, numbers: RayHit, place: GridPlace | None = None) -> None:
        self.body = body
        self.layer = layer
        self._numbers = numbers
        self._place = place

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
        return self._numbers[1]

    @property
    def cell(self) -> tuple[int, int] | None:
        """The row and the column of the solid cell that was hit, or None if the part is no `TileGrid`."""
        place: GridPlace | None = getattr(self, "_place", None)  # A hit from an old pickle has none.
        return place and place.cell(self.part, self.point, -self.normal)

    @property
    def point(self) -> Vec2:
        """The point that was hit, on the body's surface and in world coordinates."""
        return new(Vec2, self._numbers[3:5])

    @property
    def normal(self) -> Vec2:
        """The unit normal out of the surface that was hit."""
        return new(Vec2, self._numbers[5:7])

    @property
    def distance(self) -> float:
        """How far the query went before the hit, in world units."""
        return self._numbers[7]

    @property
    def fraction(self) -> float:
        """The distance to the hit, as a share of the query's whole way, or of the `max_distance` of `nearest`."""
        return self._numbers[8]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hit) and self.body is other.body and self._numbers == other._numbers

    def __hash__(self) -> int:
        return hash((self.body, self._numbers))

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
