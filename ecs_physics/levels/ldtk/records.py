"""The parts of LDtk's files that bear on physics."""

from typing import Any

from msgspec import Struct, field

from ecs_physics.levels.documents import Count, Number, Positive, Table, Whole


class Field(Struct):
    name: str = field(name="__identifier")
    value: Any = field(name="__value", default=None)


class Entity(Struct, rename="camel"):
    """Older versions leave the size and the pivot to the entity's definition."""

    px: tuple[Number, Number]
    identifier: str = field(name="__identifier")
    width: Count | None = None
    height: Count | None = None
    pivot: tuple[Number, Number] | None = field(name="__pivot", default=None)
    def_uid: int | None = None
    iid: str = ""
    field_instances: tuple[Field, ...] = ()


class Tile(Struct, gc=False):
    px: tuple[Whole, Whole]
    t: Count = 0
    f: Count = 0
    """The flips: 1 along x, and 2 along y."""


class OldCell(Struct, rename="camel"):
    """A cell of an IntGrid before version 0.8, whose `v` counts from 0."""

    coord_id: Count
    v: Whole


class Layer(Struct, rename="camel"):
    name: str = field(name="__identifier")
    type: str = field(name="__type")
    columns: Count = field(name="__cWid")
    rows: Count = field(name="__cHei")
    grid_size: Positive = field(name="__gridSize")
    x: Number = field(name="__pxTotalOffsetX", default=0)
    y: Number = field(name="__pxTotalOffsetY", default=0)
    tileset_uid: int | None = field(name="__tilesetDefUid", default=None)
    override_tileset_uid: int | None = None
    layer_def_uid: int | None = None
    int_grid_csv: list[Any] | None = None
    int_grid: tuple[OldCell, ...] | None = None
    grid_tiles: tuple[Tile, ...] = ()
    auto_layer_tiles: tuple[Tile, ...] = ()
    entity_instances: tuple[Entity, ...] = ()


class Level(Struct, rename="camel"):
    identifier: str
    px_wid: Count
    px_hei: Count
    world_x: Number = 0.0
    world_y: Number = 0.0
    field_instances: tuple[Field, ...] = ()
    layer_instances: list[Table] | None = None
    external_rel_path: str | None = None


class Value(Struct):
    """A value of an IntGrid. Older versions leave the number to its place in the list."""

    value: int | None = None
    identifier: str | None = None


class LayerDefinition(Struct, rename="camel"):
    uid: int | None = None
    int_grid_values: tuple[Value, ...] = ()
    tileset_def_uid: int | None = None
    tile_pivot_x: Number = 0.0
    tile_pivot_y: Number = 0.0


class EntityDefinition(Struct, rename="camel"):
    uid: int | None = None
    width: Count | None = None
    height: Count | None = None
    pivot_x: Number = 0.0
    pivot_y: Number = 0.0


class EnumTag(Struct, rename="camel"):
    enum_value_id: str
    tile_ids: tuple[int, ...] = ()


class CustomData(Struct, rename="camel"):
    tile_id: int
    data: str | None = None


class Tileset(Struct, rename="camel"):
    uid: int | None = None
    tile_grid_size: Count = 0
    enum_tags: tuple[EnumTag, ...] | None = None
    custom_data: tuple[CustomData, ...] | None = None


class Definitions(Struct):
    layers: tuple[LayerDefinition, ...] = ()
    entities: tuple[EntityDefinition, ...] = ()
    tilesets: tuple[Tileset, ...] = ()


class World(Struct, rename="camel"):
    levels: tuple[Level, ...] = ()
    world_layout: str | None = None


class Project(World, rename="camel"):
    defs: Definitions = field(default_factory=Definitions)
    worlds: tuple[World, ...] = ()
