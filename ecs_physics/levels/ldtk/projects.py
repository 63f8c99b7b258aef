"""Lists the levels of an LDtk project, and makes a `Level` of each one's layers."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs_physics import SceneError
from ecs_physics.levels.documents import Budget, Table, cell_numbers, checked, read_json, referred_path, within
from ecs_physics.levels.figures import Figure, Point, Transform
from ecs_physics.levels.frame import Frame
from ecs_physics.levels.layers import GridLayer, LevelLayer, LevelObject, LevelTile, ObjectLayer
from ecs_physics.levels.ldtk import records
from ecs_physics.levels.ldtk.tiles import stacked_layer, tile_properties
from ecs_physics.levels.level import Level, Listing, placed

_GAP = 48
"""The pixels that the editor leaves between the levels of a linear layout, whose places it does not save."""


def read_ldtk(path: str, document: Table, scale: float, y_up: bool) -> Listing:
    """List the levels of all the project's worlds."""
    if re.match(r"0\.[0-5]\.", version := str(document.get("jsonVersion"))):
        raise SceneError(f"its format is that of LDtk {version}; open it in LDtk 0.6 or later, and save it again")
    project = checked(document, records.Project)
    reader = _Reader(path, project.defs, scale, y_up)
    return [
        (level.identifier, partial(reader.level, level, corner))
        for world in (project, *project.worlds)
        for level, corner in _laid_out(world)
    ]


def _laid_out(world: records.World) -> Iterator[tuple[records.Level, Point]]:
    along = 0
    for level in world.levels:
        if world.world_layout == "LinearHorizontal":
            yield level, (along, 0)
            along += level.px_wid + _GAP
        elif world.world_layout == "LinearVertical":
            yield level, (0, along)
            along += level.px_hei + _GAP
        else:
            yield level, (level.world_x, level.world_y)


class _Reader:
    def __init__(self, path: str, definitions: records.Definitions, scale: float, y_up: bool) -> None:
        self._path, self._scale, self._y_up, self._budget = path, scale, y_up, Budget()
        self._layers = {each.uid: each for each in definitions.layers}
        self._entities = {each.uid: each for each in definitions.entities}
        self._tilesets = {each.uid: (each.tile_grid_size, tile_properties(each)) for each in definitions.tilesets}

    def level(self, level: records.Level, corner: Point) -> Level:
        name = level.identifier
        place = f"level {name!r}"
        if level.layer_instances is None and level.external_rel_path:
            external = referred_path(self._path, level.external_rel_path)
            place += f": {external}"
            with within(place):
                level = checked(read_json(external), records.Level)
        frame, layers = Frame(self._scale, self._y_up, level.px_hei), list[LevelLayer]()
        with within(place):
            if level.layer_instances is None:
                raise SceneError("it has neither layerInstances nor a file of its own")
            for index, table in enumerate(level.layer_instances):
                with within(f"layer {table.get('__identifier', index)!r}"):
                    layers += self._layer(checked(table, records.Layer), frame)
        size = level.px_wid * self._scale, level.px_hei * self._scale
        read = Level(self._path, layers, size, _properties(level.field_instances), name=name, front_first=True)
        return placed(read, corner, self._scale, self._y_up)

    def _layer(self, layer: records.Layer, frame: Frame) -> Iterator[LevelLayer]:
        definition = self._layers.get(layer.layer_def_uid, records.LayerDefinition())
        if layer.type == "Entities":
            yield ObjectLayer(layer.name, [(self._object(each, layer, frame), None) for each in layer.entity_instances])
        elif layer.type == "IntGrid":
            yield from self._int_grid(layer, definition, frame)
        elif layer.type not in ("Tiles", "AutoLayer"):
            raise SceneError(f"the layer type {layer.type!r} is unknown")
        elif layer.grid_tiles or layer.auto_layer_tiles:
            uids = layer.tileset_uid, layer.override_tileset_uid, definition.tileset_def_uid
            tile_size, properties = next((self._tilesets[uid] for uid in uids if uid in self._tilesets), (0, {}))
            pivot = (definition.tile_pivot_x, definition.tile_pivot_y) if layer.type == "Tiles" else (0.0, 0.0)
            yield stacked_layer(layer, tile_size or layer.grid_size, pivot, properties, frame, self._budget)
        else:
            yield ObjectLayer(layer.name)

    def _object(self, entity: records.Entity, layer: records.Layer, frame: Frame) -> LevelObject:
        usual, name, (x, y) = (
            self._entities.get(entity.def_uid, records.EntityDefinition()),
            entity.identifier,
            entity.px,
        )
        width = usual.width if entity.width is None else entity.width
        height = usual.height if entity.height is None else entity.height
        across, down = entity.pivot or (usual.pivot_x, usual.pivot_y)
        with within(f"entity {name!r} at {entity.px}"):
            if width is None or height is None:
                raise SceneError("neither it nor its definition has a width and a height")
            transform = Transform(dx=-across * width, dy=-down * height).then(frame.to_body())
            geometries = tuple(Figure("rectangle", (width, height)).geometries(transform))
            position = frame.position(x + layer.x, y + layer.y)
        properties = _properties(entity.field_instances)
        return LevelObject(layer.name, entity.iid, name, name, properties, position, 0.0, geometries)

    def _int_grid(
        self, layer: records.Layer, definition: records.LayerDefinition, frame: Frame
    ) -> Iterator[LevelLayer]:
        """The whole layer, and then a layer for each value that is defined or in use."""
        self._budget.add_cells(layer.columns, layer.rows)
        self._budget.add_copies(len(definition.int_grid_values))
        cells, size = _values(layer), layer.grid_size
        names = {each.value or at: each.identifier for at, each in enumerate(definition.int_grid_values, 1)}
        tiles = {value: LevelTile(names.get(value) or "", {}) for value in np.unique(cells[cells != 0]).tolist()}
        origin = frame.grid_origin((layer.x, layer.y), layer.rows * size)
        side = size * frame.scale
        whole = GridLayer(name=layer.name, tiles=tiles, cells=cells[frame.rows], size=(side, side), origin=origin)
        yield whole if tiles else ObjectLayer(layer.name)
        for value in dict.fromkeys([*names, *tiles]):
            name = f"{layer.name}/{names.get(value) or value}"
            yield replace(whole, name=name, tiles={value: tiles[value]}) if value in tiles else ObjectLayer(name)


def _values(layer: records.Layer) -> NDArray[np.uint32]:
    values = layer.int_grid_csv
    if values is None and layer.int_grid:
        given = {cell.coord_id: cell.v + 1 for cell in layer.int_grid}
        values = [given.get(index, 0) for index in range(layer.columns * layer.rows)]
    return cell_numbers(values or [], layer.columns, layer.rows)


def _properties(fields: tuple[records.Field, ...]) -> dict[str, Any]:
    return {each.name: each.value for each in fields}
