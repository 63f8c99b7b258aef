"""What every reader gives: a level's layers and objects, and how they become bodies."""

import copy
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

from ecs_physics import (
    Body,
    Box,
    Geometry,
    GeometryError,
    InvalidValueError,
    Layer,
    LayerMembership,
    Motion,
    SceneError,
    Shape,
    UserData,
    Vec2,
    World,
)
from ecs_physics.levels.figures import Point
from ecs_physics.levels.frame import FARTHEST
from ecs_physics.levels.layers import LevelLayer, LevelTile, ObjectLayer
from ecs_physics.levels.layers import LevelObject as LevelObject  # Released pickles name it here.
from ecs_physics.levels.released_pickles import TileLayer as TileLayer  # Released pickles name it here.
from ecs_physics.levels.released_pickles import released_layers


class _Plan(NamedTuple):
    """A body that is about to be spawned."""

    position: Point
    angle: float
    geometries: Sequence[Geometry]
    user_data: LevelObject | None = None


class Level:
    """A level as `read_level` gives it. It belongs to no world, and can be spawned into any number of them."""

    def __init__(
        self,
        path: str,
        layers: Iterable[LevelLayer],
        size: Point,
        properties: dict[str, Any],
        *,
        name: str | None = None,
        groups: Collection[str] = (),
        front_first: bool = False,
    ) -> None:
        self._path, self._size, self._properties = path, Vec2(*size), properties
        self._name = os.path.splitext(os.path.basename(path))[0] if name is None else name
        self._position, self._groups, self._front_first = Vec2(0, 0), groups, front_first
        self._layers = list(layers)
        self._by_name: dict[str, list[LevelLayer]] = {}
        for layer in self._layers:
            self._by_name.setdefault(layer.name, []).append(layer)

    @property
    def name(self) -> str:
        """The level's identifier in LDtk, or else the name of its file without the suffix."""
        return self._name

    @property
    def position(self) -> Vec2:
        """Where the level's origin lies in its LDtk project or Tiled world, in world units. A lone map is at (0, 0).

        The level's own coordinates do not include it. To put the level in its place, give it to `spawn` as `offset`.
        """
        return self._position

    @property
    def names(self) -> list[str]:
        """The names of the level's layers that have tiles or objects, hidden or not, in the file's order.

        A layer in a group is named "group/name".
        """
        filled = (each for each in self._layers if not isinstance(each, ObjectLayer) or each.objects)
        return list(dict.fromkeys(each.name for each in filled))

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
        return [item for layer in self._layers if isinstance(layer, ObjectLayer) for item, _ in layer.objects]

    def tiles(self, name: str) -> dict[int, LevelTile]:
        """Return the tiles that the level's layer `name` uses, by the numbers that they have in its grid.

        A flipped tile has a number of its own. An unknown name is a `KeyError` that lists the names.
        """
        layers = (layer for layer in self._named(name) if not isinstance(layer, ObjectLayer))
        return {number: tile for layer in layers for number, tile in layer.tiles.items()}

    def spawn(
        self,
        world: World,
        name: str,
        *,
        layer: Layer | None = None,
        motion: Motion | str = "static",
        tiles: Callable[[LevelTile], object] | None = None,
        offset: Iterable[float] = (0, 0),
        **shape_arguments: Any,
    ) -> list[Body]:
        """Add the level's layer `name` to a world, on the physics layer `layer`, and return its bodies.

        A tile layer is one body, with one `TileGrid` if the map is orthogonal. An object layer is a body for each
        object with geometry, whose `user_data` is the `LevelObject`. An empty layer gives no body. Layers that share a
        name are spawned together, and so are those of a group. An unknown name is a `KeyError` that lists the names,
        and a call that fails adds nothing.

        Args:
            world: The world that gets the bodies.
            name: The name of a layer or of a group.
            layer: The bodies' physics layer. None is the world's default.
            motion: The bodies' kind of motion.
            tiles: A function that says whether to take a `LevelTile`. Of an object layer, it chooses among the objects
                that are tiles, and the others are left out. None takes everything.
            offset: What to add to the bodies' positions, in world units, such as the level's `position`.
            **shape_arguments: The keywords of each `Shape`, such as `friction` and `sensor`.
        """
        named, (dx, dy) = self._named(name), _checked_offset(offset)
        if tiles is not None and not callable(tiles):
            example = 'lambda tile: tile.type == "ice"'
            raise InvalidValueError(f"tiles must be a function of a LevelTile, such as {example}, got {tiles!r}")
        Body(motion), Shape(Box(1, 1), **shape_arguments)  # A mistake shows in a level whose layer is empty, too.
        entities = [
            (
                Body(motion, position=(x + dx, y + dy), angle=angle),
                Shape(*geometries, **shape_arguments),
                *(() if user_data is None else (UserData(user_data),)),
                *(() if layer is None else (LayerMembership(layer),)),
            )
            for each in named
            for (x, y), angle, geometries, user_data in self._plans(each, tiles)
            if geometries
        ]
        bodies: list[Body] = []
        try:
            for components in entities:
                bodies.append(world.spawn(*components))
        except BaseException:
            for body in reversed(bodies):
                world.destroy(body, missing_ok=True)
            raise
        return bodies

    def _named(self, name: str) -> list[LevelLayer]:
        if name in self._by_name:
            return self._by_name[name]
        if name in self._groups:
            return [layer for layer in self._layers if layer.name.startswith(f"{name}/")]
        raise KeyError(f"the level {self._name!r} in {self._path} has no layer {name!r}; it has {list(self._by_name)}")

    def _plans(self, layer: LevelLayer, wanted: Callable[[LevelTile], object] | None) -> Iterator[_Plan]:
        if isinstance(layer, ObjectLayer):
            for item, tile in layer.objects:
                if wanted is None or (tile is not None and wanted(tile)):
                    yield _Plan(item.position, item.angle, item.geometries, item)
        elif taken := [number for number, tile in layer.tiles.items() if wanted is None or wanted(tile)]:
            try:
                yield _Plan(layer.position, layer.angle, layer.geometries(taken))
            except GeometryError as error:
                raise SceneError(f"{self._path}: layer {layer.name!r}: {error}") from None

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_objects" in state:  # Version 0.1.0 kept them apart from their layers.
            state = vars(Level(state["_path"], released_layers(state["_layers"]), state["_size"], state["_properties"]))
        vars(self).update(state)

    def __repr__(self) -> str:
        return f"<Level {self._name!r} of {self._path!r} with the layers {self.names}>"


Listing: TypeAlias = list[tuple[str, Callable[[], Level]]]
"""The levels of a project or a world: for each, its name and the call that reads it."""


def _checked_offset(offset: Any) -> Point:
    with suppress(TypeError, ValueError, OverflowError):
        x, y = offset
        ordered = not isinstance(offset, (bytes, Mapping, Set))
        if ordered and all(isinstance(each, Real) and abs(float(each)) <= FARTHEST for each in (x, y)):
            return float(x), float(y)
    raise InvalidValueError(f"offset must be a pair of finite numbers within ±{FARTHEST:g}, got {offset!r}")


def placed(level: Level, corner: Point, scale: float, y_up: bool) -> Level:
    """Return the level as it lies in a world of levels, where its top left corner is at the pixel `corner`."""
    level, (x, y) = copy.copy(level), corner
    level._position = Vec2(x * scale, 0.0 - y * scale - level.size.y if y_up else y * scale)
    return level


def names_from_the_back(level: Level) -> list[str]:
    """Return a level's names in the order in which its editor draws them. An IntGrid's values follow their layer."""
    if not level._front_first:
        return level.names
    ranks = {name.partition("/")[0]: -index for index, name in enumerate(level.names)}
    return sorted(level.names, key=lambda name: ranks[name.partition("/")[0]])
