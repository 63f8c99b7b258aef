"""Walks a Tiled map's layers and makes a `Level` of them."""

import os
from collections.abc import Iterator
from functools import partial

import numpy as np

from ecs_physics import SceneError
from ecs_physics.levels.documents import Budget, Table, checked, within
from ecs_physics.levels.figures import Point
from ecs_physics.levels.frame import Frame
from ecs_physics.levels.layers import GridLayer, LevelLayer, LevelObject, LevelTile, ObjectLayer
from ecs_physics.levels.level import Level
from ecs_physics.levels.tiled import records
from ecs_physics.levels.tiled.lattices import lattice_of
from ecs_physics.levels.tiled.mosaic import MosaicLayer
from ecs_physics.levels.tiled.objects import Resources, object_place
from ecs_physics.levels.tiled.palette import Palette
from ecs_physics.levels.tiled.properties import property_values
from ecs_physics.levels.tiled.tile_data import layer_cells
from ecs_physics.levels.tiled.tilesets import is_empty
from ecs_physics.levels.tiled.xml_format import read_document

MAP_SUFFIXES = (".tmx", ".tmj", ".json", ".xml")

_LONGEST_NAME = 4096
"""Each layer repeats the names of its groups, which could otherwise multiply a small file."""


class MapReader:
    """Reads maps in either of Tiled's formats. They share their tilesets, their templates and the limits."""

    def __init__(self, scale: float, y_up: bool) -> None:
        self.scale, self.y_up, self.budget = scale, y_up, Budget()
        self._resources: dict[tuple[str, str], Resources] = {}

    def read(self, path: str, document: Table | None = None) -> Level:
        """Read the map at `path`, whose JSON may already be decoded."""
        document = read_document(path, "map") if document is None else document
        if document.get("type", "map") != "map" or "layers" not in document or "tilewidth" not in document:
            raise SceneError('it is not a Tiled map, which has the type "map", layers and a tilewidth')
        header = checked(document, records.Map)
        key = os.path.dirname(path), header.orientation
        resources = self._resources.setdefault(key, Resources(self.budget, *key))
        walk = _Walk(path, header, resources, self)
        layers = list(walk.layers(header.layers, "", (0.0, 0.0)))
        width, height = walk.lattice.size
        size = width * self.scale, height * self.scale
        return Level(path, layers, size, property_values(header, path, resources.project), groups=walk.groups)


class _Walk:
    """One pass through the layers of one map."""

    def __init__(self, path: str, header: records.Map, resources: Resources, reader: MapReader) -> None:
        self.lattice = lattice_of(header)
        self.groups: set[str] = set()
        self._path, self._header, self._resources, self._budget = path, header, resources, reader.budget
        self._frame = Frame(reader.scale, reader.y_up, self.lattice.size[1])
        self._numbering = resources.numbering(header.tilesets, path)
        self._palette = Palette(header, self._numbering, resources, self._frame)

    def layers(self, tables: tuple[Table, ...], prefix: str, offset: Point) -> Iterator[LevelLayer]:
        """The layers of the map or of a group, whose name and offset they take on."""
        for index, table in enumerate(tables):
            name = f"{prefix}{table.get('name', '')}"
            if len(name) > _LONGEST_NAME:
                raise SceneError(f"layer {name[:40]!r}: with its groups, a name may have {_LONGEST_NAME:,} characters")
            with within(f"layer {name!r}" if name else f"the layer at index {index}"):
                layer = checked(table, records.Layer)
                corner = offset[0] + layer.offsetx, offset[1] + layer.offsety
                if layer.type == "tilelayer":
                    yield self._tile_layer(layer, name, corner)
                elif layer.type in ("objectgroup", "imagelayer"):
                    yield ObjectLayer(name, list(self._objects(layer, name, corner)))
                elif layer.type != "group":
                    raise SceneError(f"the layer type {layer.type!r} is unknown")
            if layer.type == "group":
                self.groups.add(name)
                yield from self.layers(layer.layers, f"{name}/", corner)

    def _objects(
        self, layer: records.Layer, name: str, offset: Point
    ) -> Iterator[tuple[LevelObject, LevelTile | None]]:
        resources, frame, projection = self._resources, self._frame, self.lattice.projection
        for index, table in enumerate(layer.objects):
            with within(object_place(table, index)):
                item = resources.with_tile_defaults(resources.object(table, self._numbering, self._path))
                geometries = resources.geometries(item, projection, frame.to_body())
                x, y = projection.apply(*item.position)
                position, angle = frame.position(offset[0] + x, offset[1] + y), frame.angle(item.rotation)
                tile = None if item.tile is None else self._palette.describe(item.tile)
            yield LevelObject(name, item.id, item.name, item.type, item.properties, position, angle, geometries), tile

    def _tile_layer(self, layer: records.Layer, name: str, offset: Point) -> LevelLayer:
        cells, column, row = layer_cells(layer, self._header, self._budget)
        tiles: dict[int, LevelTile] = {}
        for gid in np.unique(cells[cells != 0]).tolist():
            try:
                if not is_empty(gid):
                    tiles[gid] = self._palette.use(gid)
            except SceneError as error:
                y, x = divmod(int(np.argmax(cells == gid)), cells.shape[1])
                raise SceneError(f"column {column + x}, row {row + y}: {error}") from None
        if not tiles:
            return ObjectLayer(name)
        self._budget.add_copies(len(tiles))
        frame, palette, first = self._frame, self._palette, (column + int(layer.x), row + int(layer.y))
        if self._header.orientation != "orthogonal":
            x, y = frame.position(*offset)
            to_world = frame.to_body()._replace(dx=x, dy=y)
            return MosaicLayer(
                name=name,
                tiles=tiles,
                cells=cells,
                first=first,
                lattice=self.lattice,
                shapes=palette.drawn_shapes,
                to_world=to_world,
            )
        width, height, shift = self._header.tilewidth, self._header.tileheight, palette.grid_shift(tiles)
        corner = offset[0] + first[0] * width + shift[0], offset[1] + first[1] * height + shift[1]
        return GridLayer(
            name=name,
            tiles=tiles,
            cells=cells[frame.rows],
            size=(width * frame.scale, height * frame.scale),
            origin=frame.grid_origin(corner, len(cells) * height),
            shapes=partial(palette.grid_tiles, list(tiles), shift),
        )
