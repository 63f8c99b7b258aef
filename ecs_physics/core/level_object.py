"""An object of a level. It is a plain value, which scene files hold without the level readers' packages."""

from dataclasses import dataclass
from typing import Any

from ecs_physics.core.geometry import Geometry
from ecs_physics.core.vectors import Vec2


@dataclass(frozen=True, slots=True)
class LevelObject:
    """An object of a Tiled map, or an entity of an LDtk level."""

    layer_name: str
    """The name of the object's layer, as in `Level.names`."""
    id: int | str
    """The object's number in Tiled, or the entity's `iid` in LDtk."""
    name: str
    """The object's name, which may be empty and need not be unique."""
    type: str
    """The object's class in Tiled, or the entity's identifier in LDtk."""
    properties: dict[str, Any]
    """The object's custom properties or fields, with those that it inherits. They are never scaled."""
    position: Vec2
    """The world position of the point that the editor shows as the object's x and y."""
    angle: float
    """How far the object is turned about `position`, in radians from the world's x axis towards its y axis."""
    geometries: tuple[Geometry, ...]
    """The object's form in its own frame. A point and a text have none."""

    def __hash__(self) -> int:
        return hash((self.layer_name, self.id, self.position))
