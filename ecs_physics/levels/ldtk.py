"""Reads one level of an LDtk project."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import Struct, field

from ecs_physics import SceneError
from ecs_physics.levels.documents import (
    Budget,
    Count,
    Number,
    Positive,
    Table,
    Whole,
    checked,
    read_json,
    referred_path,
    within,
)
from ecs_physics.levels.figures import Figure, Transform
from ecs_physics.levels.frame import Frame
from ecs_physics.levels.level import Level, LevelObject, TileLayer


class _Field(Struct):
    name: str = field(name="__identifier")
    value: Any = field(name="__value", default=None)


class _Entity(Struct, rename="camel"):
    px: tuple[Number, Number]
    width: Count
    height: Count
    identifier: str = field(name="__identifier")
    pivot: tuple[Number, Number] = field(name="__pivot", default=(0, 0))
    iid: str = ""
    field_instances: tuple[_Field, ...] = ()


class _Tile(Struct):
    px: tuple[Whole, Whole]
    t: Count = 0


class _Layer(Struct, rename="camel"):
    name: str = field(name="__identifier")
    type: str = field(name="__type")
    columns: Count = field(name="__cWid")
    rows: Count = field(name="__cHei")
    grid_size: Positive = field(name="__gridSize")
    x: Number = field(name="__pxTotalOffsetX", default=0)
    y: Number = field(name="__pxTotalOffsetY", default=0)
    layer_def_uid: int | None = None
    int_grid_csv: tuple[Count, ...] = ()
    grid_tiles: tuple[_Tile, ...] = ()
    auto_layer_tiles: tuple[_Tile, ...] = ()
    entity_instances: tuple[_Entity, ...] = ()


class _Level(Struct, rename="camel"):
    identifier: str
    px_wid: Count
    px_hei: Count
    field_instances: tuple[_Field, ...] = ()
    layer_instances: list[Table] | None = None
    external_rel_path: str | None = None


class _Value(Struct):
    value: int
    identifier: str | None = None


class _LayerDefinition(Struct, rename="camel"):
    uid: int
    int_grid_values: tuple[_Value, ...] = ()


class _Definitions(Struct):
    layers: tuple[_LayerDefinition, ...] = ()


class _World(Struct):
    levels: tuple[_Level, ...] = ()


class _Project(_World):
    defs: _Definitions = field(default_factory=_Definitions)
    worlds: tuple[_World, ...] = ()


def read_ldtk(path: str, which: str | int | None, scale: float, y_up: bool) -> Level:
    """Read the level with this name or index, counting through all the project's worlds."""
    with within(path):
        project = checked(read_json(path), _Project)
        level = _chosen([level for world in (project, *project.worlds) for level in world.levels], which)
        value_names = {
            layer.uid: {each.value: each.identifier for each in layer.int_grid_values} for layer in project.defs.layers
        }
        place = f"level {level.identifier!r}"
        if level.layer_instances is None and level.external_rel_path:
            external = referred_path(path, level.external_rel_path)
            place += f": {external}"
            with within(place):
                level = checked(read_json(external), _Level)
        with within(place):
            contents = list(_contents(level, value_names, Frame(scale, y_up, level.px_hei)))
    return Level(path, contents, (level.px_wid * scale, level.px_hei * scale), _properties(level.field_instances))


def _chosen(levels: list[_Level], which: str | int | None) -> _Level:
    if not levels:
        raise SceneError("it has no levels")
    for index, level in enumerate(levels):
        if which in (None, index, index - len(levels), level.identifier):
            return level
    raise SceneError(f"it has no level {which!r}; its levels are {[level.identifier for level in levels]}")


def _properties(fields: tuple[_Field, ...]) -> dict[str, Any]:
    return {each.name: each.value for each in fields}


def _contents(
    level: _Level, value_names: dict[int, dict[int, str | None]], frame: Frame
) -> Iterator[TileLayer | LevelObject]:
    if level.layer_instances is None:
        raise SceneError("it has neither layerInstances nor a file of its own")
    budget = Budget()
    for index, table in enumerate(level.layer_instances):
        with within(f"layer {table.get('__identifier', index)!r}"):
            layer = checked(table, _Layer)
            if layer.type == "Entities":
                yield from (_object(entity, layer, frame) for entity in layer.entity_instances)
            elif layer.type == "IntGrid":
                names = {} if layer.layer_def_uid is None else value_names.get(layer.layer_def_uid, {})
                yield from _int_grid(layer, names, frame, budget)
            elif layer.type in ("Tiles", "AutoLayer"):
                yield from _tiles(layer, frame, budget)
            else:
                raise SceneError(f"the layer type {layer.type!r} is unknown")


def _object(entity: _Entity, layer: _Layer, frame: Frame) -> LevelObject:
    (x, y), (across, down) = entity.px, entity.pivot
    transform = Transform(dx=-across * entity.width, dy=-down * entity.height).then(frame.to_body())
    with within(f"entity {entity.identifier!r} at {entity.px}"):
        geometries = tuple(Figure("rectangle", (entity.width, entity.height)).geometries(transform))
        position = frame.position(x + layer.x, y + layer.y)
    properties = _properties(entity.field_instances)
    return LevelObject(
        layer.name, entity.iid, entity.identifier, entity.identifier, properties, position, 0.0, geometries
    )


def _int_grid(layer: _Layer, names: dict[int, str | None], frame: Frame, budget: Budget) -> Iterator[TileLayer]:
    budget.add_cells(layer.columns, layer.rows)
    if len(layer.int_grid_csv) != layer.columns * layer.rows:
        wanted = f"{layer.columns} x {layer.rows} cells need {layer.columns * layer.rows:,}"
        raise SceneError(f"intGridCsv has {len(layer.int_grid_csv):,} values, but {wanted}")
    used = set(layer.int_grid_csv) - {0}
    if used:
        cells = np.array(layer.int_grid_csv, np.uint32).reshape(layer.rows, layer.columns)
        whole = frame.tile_layer(layer.name, cells, (layer.grid_size, layer.grid_size), (layer.x, layer.y))
        yield whole
        for value in [value for value in names if value in used] + sorted(used.difference(names)):
            yield replace(whole, name=f"{layer.name}/{names.get(value) or value}", only=value)


def _tiles(layer: _Layer, frame: Frame, budget: Budget) -> Iterator[TileLayer]:
    budget.check_layer(layer.columns, layer.rows)
    tiles, size = layer.grid_tiles + layer.auto_layer_tiles, layer.grid_size
    if tiles:
        # A rule may nudge a tile off the grid, and even past the layer's edge. It fills the cell under its middle.
        places = (np.array([tile.px for tile in tiles], np.int64) + size // 2) // size
        left, top = np.minimum(places.min(axis=0), 0).tolist()
        right, bottom = np.maximum(places.max(axis=0) + 1, (layer.columns, layer.rows)).tolist()
        budget.add_cells(right - left, bottom - top)
        cells = np.zeros((bottom - top, right - left), np.uint32)
        cells[places[:, 1] - top, places[:, 0] - left] = [tile.t + 1 for tile in tiles]
        yield frame.tile_layer(layer.name, cells, (size, size), (layer.x + left * size, layer.y + top * size))
