"""The layers that the readers hand to a `Level`, and the tiles in them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ecs_physics import Geometry, TileGrid
from ecs_physics.core.level_object import LevelObject as LevelObject
from ecs_physics.levels.figures import Point


@dataclass(frozen=True, slots=True)
class LevelTile:
    """What a level's file says about one kind of tile."""

    type: str
    """The tile's class in Tiled, the name of an IntGrid value in LDtk, or the layer's name in a ROS map."""
    properties: dict[str, Any] = field(hash=False)
    """The tile's custom properties. In LDtk, each enum tag maps to True, and "customData" to that text."""
    geometries: tuple[Geometry, ...] = ()
    """The collision shapes drawn on the tile, in world units from its cell's least corner. A plain tile has none."""


@dataclass(frozen=True, eq=False)
class ObjectLayer:
    """A layer's objects, each with the tile that it shows, if any. With none, it stands for any empty layer."""

    name: str
    objects: Sequence[tuple[LevelObject, LevelTile | None]] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class TileLayer(ABC):
    """A layer's tiles by their numbers, and the pose of its body.

    Its geometry is made only when it is spawned, so a layer of mere decoration costs little and cannot fail.
    """

    name: str
    tiles: Mapping[int, LevelTile]
    position: Point = (0.0, 0.0)
    angle: float = 0.0

    @abstractmethod
    def geometries(self, taken: list[int]) -> list[Geometry]:
        """Make the geometry of the tiles that have these numbers, of which there is at least one."""


LevelLayer: TypeAlias = TileLayer | ObjectLayer


@dataclass(frozen=True, eq=False, kw_only=True)
class GridLayer(TileLayer):
    """A layer that is one `TileGrid`. Several layers may share their cells, and each take other numbers."""

    cells: NDArray[np.integer[Any]]
    size: Point
    origin: Point
    shapes: Callable[[], Mapping[int, Sequence[Geometry]]] = dict
    """Makes the grid's `tiles`."""

    def geometries(self, taken: list[int]) -> list[Geometry]:
        """Make a grid in which all other cells are empty."""
        cells = np.where(np.isin(self.cells, taken), self.cells, 0)
        return [TileGrid(cells, self.size, self.origin, self.shapes() or None)]
