"""What queries return."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ecs_physics.core.layers import Layer
from ecs_physics.core.memo import new
from ecs_physics.core.vectors import Floats, Vec2

if TYPE_CHECKING:
    from ecs_physics.components.body import Body

RayHit: TypeAlias = tuple[int, int, int, float, float, float, float, float, float]
"""Body id, part, layer, the point, the normal, the distance and the fraction."""


class Hit:
    """Where a query met a body. One that started inside it has distance 0, its start as point and a zero normal."""

    # Making the two vectors would cost as much as the ray, so they wait until they are asked for.
    __slots__ = ("_numbers", "body", "layer")

    body: Body
    """The body that was hit."""
    layer: Layer
    """The layer of the part that was hit."""

    def __init__(self, body: Body, layer: Any, numbers: RayHit) -> None:
        self.body = body
        self.layer = layer
        self._numbers = numbers

    @property
    def entity(self) -> int:
        """The body's esper entity."""
        return self.body.entity

    @property
    def user_data(self) -> Any:
        """The value in the body's `UserData`, or None."""
        return self.body.user_data

    @property
    def part(self) -> int:
        """An index into the parts of the body's `Shape`."""
        return self._numbers[1]

    @property
    def point(self) -> Vec2:
        """On the surface, in world coordinates."""
        return new(Vec2, self._numbers[3:5])

    @property
    def normal(self) -> Vec2:
        """Of length 1, out of the surface."""
        return new(Vec2, self._numbers[5:7])

    @property
    def distance(self) -> float:
        """How far the query went."""
        return self._numbers[7]

    @property
    def fraction(self) -> float:
        """The distance as a share of the whole way."""
        return self._numbers[8]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hit) and self.body is other.body and self._numbers == other._numbers

    def __hash__(self) -> int:
        return hash((self.body, self._numbers))

    def __repr__(self) -> str:
        return f"<Hit on {self.body!r} at ({self.point.x:g}, {self.point.y:g}), distance {self.distance:g}>"


@dataclass(slots=True, eq=False)
class Hits:
    """The results of many rays, a row for each.

    A miss has entity and layer 0, the ray's end as point, a zero normal, the ray's length as distance and fraction 1.
    """

    hit: NDArray[np.bool_]
    entity: NDArray[np.int64]
    layer: NDArray[np.int64]
    """The number of the layer of the part that was hit."""
    point: Floats
    normal: Floats
    distance: Floats
    fraction: Floats

    def __len__(self) -> int:
        return len(self.hit)
