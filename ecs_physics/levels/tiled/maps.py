"""Walks a Tiled map's layers and makes a `Level` of them."""

import contextlib
from collections.abc import Iterator

import numpy as np

from ecs_physics import Geometry, SceneError
from ecs_physics.levels.documents import Budget, Table, checked, within
from ecs_physics.levels.figures import Point
from ecs_physics.levels.frame import Frame
from ecs_physics.levels.level import Level, LevelObject, TileLayer
from ecs_physics.levels.tiled import records
from ecs_physics.levels.tiled.objects import Resources, object_place
from ecs_physics.levels.tiled.tile_data import layer_cells
from ecs_physics.levels.tiled.tilesets import is_empty
from ecs_physics.levels.tiled.xml_format import read_document

_LONGEST_NAME = 4096
"""Each layer repeats the names of its groups, which could otherwise multiply a small file."""


def read_tiled(path: str, scale: float, y_up: bool) -> Level:
    """Read an orthogonal map in either of Tiled's formats."""
    with within(path):
        document = read_document(path, "map")
        if document.get("type", "map") != "map" or "layers" not in document or "tilewidth" not in document:
            raise SceneError('it is not a Tiled map, which has the type "map", layers and a tilewidth')
        header = checked(document, records.Map)
        if header.orientation != "orthogonal":
            raise SceneError(f"the orientation {header.orientation!r} cannot be read; only orthogonal maps can")
        width, height = header.width * header.tilewidth, header.height * header.tileheight
        reader = _MapReader(path, header, Frame(scale, y_up, height))
        contents = list(reader.contents(header.layers, "", (0.0, 0.0)))
        reader.add_unused_tiles()
        return Level(path, contents, (width * scale, height * scale), records.property_values(header.properties))


class _MapReader:
    def __init__(self, path: str, header: records.Map, frame: Frame) -> None:
        self._path, self._header, self._frame = path, header, frame
        self._budget = Budget()
        self._resources = Resources(self._budget)
        self._numbering = self._resources.numbering(header.tilesets, path)
        self._tile_parts: dict[int, list[Geometry]] = {}
        self._layers_tiles: list[dict[int, list[Geometry]]] = []

    def contents(self, tables: tuple[Table, ...], prefix: str, offset: Point) -> Iterator[TileLayer | LevelObject]:
        """The tile layers and objects of the map or of a group, whose name and offset they take on."""
        for index, table in enumerate(tables):
            name = f"{prefix}{table.get('name', '')}"
            if len(name) > _LONGEST_NAME:
                raise SceneError(f"layer {name[:40]!r}: with its groups, a name may have {_LONGEST_NAME:,} characters")
            with within(f"layer {name!r}" if name else f"the layer at index {index}"):
                layer = checked(table, records.Layer)
                corner = offset[0] + layer.offsetx, offset[1] + layer.offsety
                if layer.type == "tilelayer":
                    yield from self._tile_layer(layer, name, corner)
                elif layer.type == "objectgroup":
                    yield from self._objects(layer, name, corner)
                elif layer.type not in ("group", "imagelayer"):
                    raise SceneError(f"the layer type {layer.type!r} is unknown")
            if layer.type == "group":
                yield from self.contents(layer.layers, f"{name}/", corner)

    def _objects(self, layer: records.Layer, name: str, offset: Point) -> Iterator[LevelObject]:
        resources, frame = self._resources, self._frame
        for index, table in enumerate(layer.objects):
            with within(object_place(table, index)):
                item = resources.with_tile_defaults(resources.object(table, self._numbering, self._path))
                geometries = resources.geometries(item, frame.to_body())
                position = frame.position(offset[0] + item.position[0], offset[1] + item.position[1])
            angle = frame.angle(item.rotation)
            yield LevelObject(name, item.id, item.name, item.type, item.properties, position, angle, geometries)

    def _tile_layer(self, layer: records.Layer, name: str, offset: Point) -> Iterator[TileLayer]:
        cells, column, row = layer_cells(layer, self._header, self._budget)
        used: list[int] = np.unique(cells[cells != 0]).tolist()
        if blanks := [gid for gid in used if is_empty(gid)]:
            cells = np.where(np.isin(cells, blanks), np.uint32(0), cells)
        if len(used) == len(blanks):
            return
        tiles: dict[int, list[Geometry]] = {}
        self._layers_tiles.append(tiles)
        for gid in used:
            try:
                if not is_empty(gid) and (parts := self._parts(gid)):
                    tiles[gid] = parts
            except SceneError as error:
                y, x = divmod(int(np.argmax(cells == gid)), cells.shape[1])
                raise SceneError(f"column {column + x}, row {row + y}: {error}") from None
        size = width, height = self._header.tilewidth, self._header.tileheight
        corner = offset[0] + (layer.x + column) * width, offset[1] + (layer.y + row) * height
        yield self._frame.tile_layer(name, cells, size, corner, tiles)

    def add_unused_tiles(self) -> None:
        """Give each tile layer the shapes of all the map's tiles, since `set_tiles` may bring any of them into it."""
        # A tile that the map does not use must not keep the map from being read.
        for gid in self._numbering.described() if self._layers_tiles else ():
            with contextlib.suppress(SceneError):
                self._parts(gid)
        known = {gid: parts for gid, parts in self._tile_parts.items() if parts}
        with contextlib.suppress(SceneError):
            for tiles in self._layers_tiles:
                self._budget.add_copies(len(known))
                tiles.update(known)

    def _parts(self, gid: int) -> list[Geometry]:
        """A tile's geometry from its cell's least corner. There is none if the tile fills its cell."""
        tile = self._numbering.tile(gid)
        if not (tile.record.objectgroup and tile.record.objectgroup.objects):
            return []
        if gid not in self._tile_parts:
            cell = self._header.tilewidth, self._header.tileheight
            placement = tile.placement(*(cell if tile.tileset.record.tilerendersize == "grid" else tile.size))
            transform = placement.then(self._frame.to_cell(cell[1]))
            self._tile_parts[gid] = self._resources.collision_shapes(tile, transform)
        return self._tile_parts[gid]
