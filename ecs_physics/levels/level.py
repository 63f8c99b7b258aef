"""What every reader gives: a level's layers and objects, and how they become bodies."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs_physics import (
    Body,
    Geometry,
    GeometryError,
    Layer,
    LayerMembership,
    Motion,
    SceneError,
    Shape,
    TileGrid,
    UserData,
    Vec2,
    World,
)
from ecs_physics.core.level_object import LevelObject as LevelObject


@dataclass(frozen=True, slots=True, eq=False)
class TileLayer:
    """The arguments of a layer's `TileGrid`, and the pose of its body.

    The grid is made only when the layer is spawned, so a layer of mere decoration costs little and cannot fail.
    """

    name: str
    cells: NDArray[np.integer[Any] | np.bool_]
    size: tuple[float, float]
    origin: tuple[float, float] = (0.0, 0.0)
    tiles: Mapping[int, Sequence[Geometry]] | None = None
    position: tuple[float, float] = (0.0, 0.0)
    angle: float = 0.0
    only: int | None = None
    """The one number that counts as a tile, so that several layers can share their cells."""

    def grid(self) -> TileGrid:
        """Make the layer's geometry."""
        cells = self.cells if self.only is None else np.where(self.cells == self.only, self.cells, 0)
        return TileGrid(cells, self.size, self.origin, self.tiles or None)


class Level:
    """A level as `read_level` gives it. It belongs to no world, and can be spawned into any number of them."""

    def __init__(
        self,
        path: str,
        contents: Iterable[TileLayer | LevelObject],
        size: tuple[float, float],
        properties: dict[str, Any] | None = None,
    ) -> None:
        self._path = path
        self._size = Vec2(*size)
        self._properties = properties or {}
        self._layers: dict[str, list[TileLayer | LevelObject]] = {}
        self._objects: list[LevelObject] = []
        for item in contents:
            if isinstance(item, LevelObject):
                self._objects.append(item)
            self._layers.setdefault(item.layer_name if isinstance(item, LevelObject) else item.name, []).append(item)

    @property
    def names(self) -> list[str]:
        """The names of the level's layers that have tiles or objects, hidden or not, in the file's order.

        A layer in a group is named "group/name".
        """
        return list(self._layers)

    @property
    def size(self) -> Vec2:
        """The level's width and height in world units."""
        return self._size

    @property
    def properties(self) -> dict[str, Any]:
        """The level's own custom properties or fields."""
        return self._properties

    @property
    def objects(self) -> list[LevelObject]:
        """The objects of all the level's layers, in the file's order."""
        return list(self._objects)

    def spawn(
        self,
        world: World,
        name: str,
        *,
        layer: Layer | None = None,
        motion: Motion | str = "static",
        **shape_arguments: Any,
    ) -> list[Body]:
        """Add the level's layer `name` to a world, on the physics layer `layer`, and return its bodies.

        A tile layer is one body with one `TileGrid`. An object layer is a body for each object with geometry, whose
        `user_data` is the `LevelObject`. Layers that share a name are spawned together. Other keywords go to each
        `Shape`. An unknown name is a `KeyError` that lists the names, and a call that fails adds nothing.
        """
        if name not in self._layers:
            raise KeyError(f"{self._path} has no layer {name!r} with tiles or objects; it has {self.names}")
        membership = () if layer is None else (layer,)
        entities: list[tuple[object, ...]] = []
        for item in self._layers[name]:
            body = Body(motion, position=item.position, angle=item.angle)
            if isinstance(item, TileLayer):
                entities.append((body, Shape(self._grid(item), **shape_arguments)))
            elif item.geometries:
                entities.append((body, Shape(*item.geometries, **shape_arguments), UserData(item)))
        bodies: list[Body] = []
        try:
            for components in entities:
                bodies.append(world.spawn(*components, *map(LayerMembership, membership)))
        except BaseException:
            for body in reversed(bodies):
                world.destroy(body, missing_ok=True)
            raise
        return bodies

    def _grid(self, layer: TileLayer) -> TileGrid:
        try:
            return layer.grid()
        except GeometryError as error:
            raise SceneError(f"{self._path}: layer {layer.name!r}: {error}") from None

    def __repr__(self) -> str:
        return f"<Level {self._path!r} with the layers {self.names}>"
