"""Takes an editor's pixels, with y down, to the world's coordinates."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from numpy.typing import NDArray

from ecs_physics import Geometry, SceneError, Vec2
from ecs_physics.levels.figures import Point, Transform
from ecs_physics.levels.level import TileLayer

_FARTHEST = 1e9
"""How far from the origin a world lets a body be."""


class Frame(NamedTuple):
    """The world units in a pixel, whether y is turned over, and the map's height in pixels."""

    scale: float
    y_up: bool
    height: float

    def position(self, x: float, y: float) -> Vec2:
        """The world position of a point of the map."""
        position = Vec2(x * self.scale, (self.height - y if self.y_up else y) * self.scale)
        if not (abs(position.x) <= _FARTHEST and abs(position.y) <= _FARTHEST):
            raise SceneError(f"its position must be within ±{_FARTHEST:g} world units, got {tuple(position)}")
        return position

    def angle(self, degrees: float) -> float:
        """The world angle, in radians, of a clockwise turn on the editor's screen."""
        return math.radians(-degrees if self.y_up and degrees else degrees)

    def to_body(self) -> Transform:
        """The map from pixels that are measured from an object's position to the frame of its body."""
        return Transform(xx=self.scale, yy=-self.scale if self.y_up else self.scale)

    def to_cell(self, cell_height: float) -> Transform:
        """The map from pixels that are measured from a cell's bottom left corner to world units from its least one."""
        return self.to_body()._replace(dy=0.0 if self.y_up else cell_height * self.scale)

    def tile_layer(
        self,
        name: str,
        cells: NDArray[Any],
        size: Point,
        corner: Point,
        tiles: Mapping[int, Sequence[Geometry]] | None = None,
    ) -> TileLayer:
        """A layer of cells of `size` pixels, whose top left corner is at the pixel `corner`."""
        x, y = corner
        if self.y_up:  # A grid's rows always go along y.
            cells, y = cells[::-1], y + len(cells) * size[1]
        return TileLayer(name, cells, (size[0] * self.scale, size[1] * self.scale), self.position(x, y), tiles)
