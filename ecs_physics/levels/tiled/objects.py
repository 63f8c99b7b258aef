"""Completes objects from their templates and tiles, and gives them their geometry."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ecs_physics import Geometry, SceneError
from ecs_physics.levels.documents import Budget, Table, checked, referred_path, within
from ecs_physics.levels.figures import Figure, Kind, Point, Transform, turn
from ecs_physics.levels.tiled import records
from ecs_physics.levels.tiled.project import Project
from ecs_physics.levels.tiled.properties import property_values
from ecs_physics.levels.tiled.tilesets import Numbering, Tile, Tileset, is_empty
from ecs_physics.levels.tiled.xml_format import read_document

_FLAGS = {"visible", "locked", *records.Object.__struct_encode_fields__}
_LONGEST_TEMPLATE_CHAIN = 32
_POINTS_IN_A_CURVE = 48
_BUILT_IN_TILESET = {"tilewidth": 32, "tileheight": 32, "tilerendersize": "grid"}
"""The markers for automapping, which are part of Tiled itself and in no file."""


@dataclass(frozen=True)
class MapObject:
    """An object with all that it takes from its template, in pixels. A point and a text have no `kind`."""

    id: int = 0
    name: str = ""
    type: str = ""
    properties: dict[str, Any] = field(default_factory=dict)
    position: Point = (0.0, 0.0)
    rotation: float = 0.0
    size: Point = (0.0, 0.0)
    kind: Kind | None = "rectangle"
    points: tuple[Point, ...] = ()
    tile: Tile | None = None


def object_place(table: Table, index: int) -> str:
    """How a message names an object."""
    return f"object {table['id']}" if "id" in table else f"the object at index {index}"


class Resources:
    """The tilesets and templates of the maps that have one folder and one orientation. Each file is read once."""

    def __init__(self, budget: Budget, folder: str, orientation: str) -> None:
        self._budget, self._orientation = budget, orientation
        self.project = Project(folder)
        self._tilesets: dict[str, Tileset] = {}
        self._templates: dict[str, MapObject] = {}
        self._open_templates: set[str] = set()
        self._collisions: dict[tuple[Tileset, int], list[MapObject]] = {}
        self._tile_properties: dict[tuple[Tileset, int], dict[str, Any]] = {}
        self._geometries: dict[object, tuple[Geometry, ...]] = {}
        self._shapes: dict[tuple[Tileset, int, Transform], tuple[Geometry, ...]] = {}

    def numbering(self, tables: tuple[Table, ...], path: str) -> Numbering:
        """Read the tilesets that the file at `path` holds or refers to."""
        tilesets = []
        for index, table in enumerate(tables):
            with within(f"tileset {table.get('source') or table.get('name', index)!r}"):
                reference = checked(table, records.TilesetReference)
                if reference.source.startswith(":/"):
                    tileset = Tileset(_BUILT_IN_TILESET, path)
                elif reference.source:
                    tileset = self._tileset(referred_path(path, reference.source))
                else:
                    tileset = Tileset(table, path)
                tilesets.append((reference.firstgid, tileset))
        return Numbering(tilesets)

    def _tileset(self, path: str) -> Tileset:
        if path not in self._tilesets:
            with within(path):
                self._tilesets[path] = Tileset(_linked(path, "tileset"), path)
        return self._tilesets[path]

    def _template(self, path: str) -> MapObject:
        if path not in self._templates:
            with within(f"template {path}"):
                if path in self._open_templates:
                    raise SceneError("it refers to itself")
                if len(self._open_templates) >= _LONGEST_TEMPLATE_CHAIN:
                    raise SceneError(f"templates may refer to each other at most {_LONGEST_TEMPLATE_CHAIN} deep")
                self._open_templates.add(path)
                template = checked(_linked(path, "template"), records.Template)
                numbering = self.numbering((template.tileset,) if template.tileset else (), path)
                self._templates[path] = self.object(template.object, numbering, path)
                self._open_templates.remove(path)
        return self._templates[path]

    def object(self, table: Table, numbering: Numbering, path: str) -> MapObject:
        """Read an object of the file at `path`. What it leaves out comes from its template."""
        own = checked(table, records.Object)
        if unknown := [key for key, value in table.items() if value is True and key not in _FLAGS]:
            raise SceneError(f"the shape {unknown[0]!r} is unknown")
        base = self._template(referred_path(path, own.template)) if own.template else MapObject()
        self._budget.add_copies(len(base.points))
        kind, points = _form(own) or (base.kind, base.points)
        return MapObject(
            own.id,
            own.name or base.name,
            own.class_ or own.type or base.type,
            self._copy(base.properties) | property_values(own, path, self.project),
            (own.x, own.y),
            base.rotation if own.rotation is None else own.rotation,
            (own.width, own.height) if (own.width and own.height) or not own.template else base.size,
            kind,
            points,
            base.tile if is_empty(own.gid) else numbering.tile(own.gid),
        )

    def with_tile_defaults(self, item: MapObject) -> MapObject:
        """Give a tile object its tile's class, properties and size, where it has none of its own."""
        if item.tile is None:
            return item
        return replace(
            item,
            type=item.type or item.tile.type,
            properties=self._copy(self.tile_properties(item.tile)) | item.properties,
            size=(item.size[0] or item.tile.size[0], item.size[1] or item.tile.size[1]),
        )

    def _copy(self, values: Any) -> Any:
        """An object's own copy of inherited properties, so that a game can change one object's classes and lists."""
        self._budget.add_copies(len(values))
        copy = values.copy()
        for key, value in values.items() if isinstance(values, dict) else enumerate(values):
            if isinstance(value, (dict, list)):
                copy[key] = self._copy(value)
        return copy

    def tile_properties(self, tile: Tile) -> dict[str, Any]:
        """A tile's custom properties, with those that old versions kept on the layer of its collision shapes."""
        key = tile.tileset, tile.id
        if key not in self._tile_properties:
            with within(tile.place):
                owners = filter(None, (tile.record.objectgroup, tile.record))
                values = (property_values(each, tile.tileset.path, self.project) for each in owners)
                self._tile_properties[key] = {name: value for each in values for name, value in each.items()}
        return self._tile_properties[key]

    def geometries(self, item: MapObject, projection: Transform, transform: Transform) -> tuple[Geometry, ...]:
        """An object's geometry in its own frame, after `transform`. Objects of one form share it.

        A form lies on the ground, which `projection` takes to the screen. A tile stands upright.
        """
        key = item.kind, item.size, item.points, item.tile, projection, transform
        if key not in self._geometries:
            made: Sequence[Geometry] = ()
            if item.tile is not None:
                made = self._tile_object(item.tile, *item.size, transform)
            elif item.kind is not None:
                made = Figure(item.kind, item.size, item.points).geometries(projection.linear.then(transform))
            self._geometries[key] = tuple(made)
        return self._geometries[key]

    def _tile_object(self, tile: Tile, width: float, height: float, transform: Transform) -> Sequence[Geometry]:
        usual = "bottom" if self._orientation == "isometric" else "bottomleft"
        across, down = records.ALIGNMENTS.get(tile.tileset.record.objectalignment, records.ALIGNMENTS[usual])
        aligned = Transform(dx=-across * width, dy=(1 - down) * height)
        placed = tile.placement(width, height, self._orientation).then(aligned).then(transform)
        return self.collision_shapes(tile, placed) or Figure("rectangle", tile.size).geometries(placed)

    def collision_shapes(self, tile: Tile, transform: Transform) -> tuple[Geometry, ...]:
        """The shapes that were drawn on a tile's image, after `transform`."""
        key = tile.tileset, tile.id, transform
        if key not in self._shapes:
            made: list[Geometry] = []
            with within(tile.place):
                for item in self._collision_objects(tile):
                    self._budget.add_copies(len(item.points) + _POINTS_IN_A_CURVE)
                    x, y = tile.ground.apply(*item.position)
                    with within(f"object {item.id}"):
                        pose = turn(item.rotation)._replace(dx=x, dy=y)
                        made += self.geometries(item, tile.ground, pose.then(transform))
            self._shapes[key] = tuple(made)
        return self._shapes[key]

    def _collision_objects(self, tile: Tile) -> list[MapObject]:
        key = tile.tileset, tile.id
        if key not in self._collisions:
            items = []
            for index, table in enumerate(tile.record.objectgroup.objects if tile.record.objectgroup else ()):
                with within(object_place(table, index)):
                    item = self.object(table, Numbering(), tile.tileset.path)
                    if item.tile is not None:
                        raise SceneError("a collision shape may not itself be a tile")
                items.append(item)
            self._collisions[key] = items
        return self._collisions[key]


def _linked(path: str, root: str) -> Table:
    """The tileset or the template that a map refers to. Tiled opens a map without it, but its shapes would be lost."""
    if not os.path.exists(path):
        raise SceneError(
            f"the {root} is missing, and its shapes and properties with it; put the file there, "
            f"or open the map in Tiled, locate or remove the {root}, and save again"
        )
    return read_document(path, root)


def _form(record: records.Object) -> tuple[Kind | None, tuple[Point, ...]] | None:
    """The kind and the points that an object names. A rectangle names none."""
    if record.polygon is not None:
        return "polygon", tuple((point.x, point.y) for point in record.polygon)
    if record.polyline is not None:
        return "polyline", tuple((point.x, point.y) for point in record.polyline)
    if record.point or record.text is not None:
        return None, ()
    if record.ellipse or record.capsule:
        return "ellipse" if record.ellipse else "capsule", ()
    return None
