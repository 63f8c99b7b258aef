"""Takes an editor's pixels, with y down, to the world's coordinates."""

import math
from typing import NamedTuple

from ecs_physics import SceneError, Vec2
from ecs_physics.levels.figures import Point, Transform

FARTHEST = 1e9
"""How far from the origin a world lets a body be."""


class Frame(NamedTuple):
    """The world units in a pixel, whether y is turned over, and the map's height in pixels."""

    scale: float
    y_up: bool
    height: float

    def position(self, x: float, y: float) -> Vec2:
        """The world position of a point of the map."""
        position = Vec2(x * self.scale, (self.height - y if self.y_up else y) * self.scale)
        if not (abs(position.x) <= FARTHEST and abs(position.y) <= FARTHEST):
            raise SceneError(f"its position must be within ±{FARTHEST:g} world units, got {tuple(position)}")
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

    def grid_origin(self, corner: Point, height: float) -> Vec2:
        """The origin of a grid that is `height` pixels high, and whose top left corner is at the pixel `corner`."""
        return self.position(corner[0], corner[1] + height if self.y_up else corner[1])

    @property
    def rows(self) -> slice:
        """Puts an editor's rows in the order of a grid's, which always go along y."""
        return slice(None, None, -1 if self.y_up else 1)
