"""The parts of Tiled's files that bear on physics, with the names and defaults of its JSON format."""

from typing import Annotated, Any, Literal, TypeAlias

from msgspec import Meta, Struct, field

from ecs_physics import SceneError
from ecs_physics.levels.documents import Count, Number, Positive, Table, Whole, checked, within

Gid: TypeAlias = Annotated[int, Meta(ge=0, lt=2**32)]
"""A tile's number in a map, with its flips in the top four bits. 0 is no tile."""

Properties: TypeAlias = list[Table] | Table
"""A list of typed values. Before version 1.2, JSON files had a plain table."""

ALIGNMENTS = {
    "topleft": (0.0, 0.0), "top": (0.5, 0.0), "topright": (1.0, 0.0),
    "left": (0.0, 0.5), "center": (0.5, 0.5), "right": (1.0, 0.5),
    "bottomleft": (0.0, 1.0), "bottom": (0.5, 1.0), "bottomright": (1.0, 1.0),
    "unspecified": (0.0, 1.0),
}  # fmt: skip
"""Where a tile object's position is, as shares of its width and height."""


class Offset(Struct):
    x: Number = 0.0
    y: Number = 0.0


class Classed(Struct, kw_only=True):
    """Something with a class and properties. Version 1.9 alone calls its type "class"."""

    type: str = ""
    class_: str = field(name="class", default="")
    properties: Properties = []


class Object(Classed):
    id: int = 0
    name: str = ""
    x: Number = 0.0
    y: Number = 0.0
    width: Number = 0.0
    height: Number = 0.0
    rotation: Number | None = None
    gid: Gid = 0
    template: str = ""
    ellipse: bool = False
    capsule: bool = False
    point: bool = False
    text: Table | None = None
    polygon: list[Offset] | None = None
    polyline: list[Offset] | None = None


class Template(Struct):
    object: Table
    tileset: Table | None = None


class Chunk(Struct):
    width: Count
    height: Count
    data: str | list[Gid]
    x: Whole = 0
    y: Whole = 0


class Layer(Struct):
    type: str
    name: str = ""
    x: Number = 0.0
    y: Number = 0.0
    offsetx: Number = 0.0
    offsety: Number = 0.0
    width: Count | None = None
    height: Count | None = None
    encoding: str = "csv"
    compression: str = ""
    data: str | list[Gid] | None = None
    chunks: tuple[Chunk, ...] = ()
    objects: tuple[Table, ...] = ()
    layers: tuple[Table, ...] = ()


class Collision(Struct):
    objects: tuple[Table, ...] = ()


class Tile(Classed):
    id: Count = 0
    width: Count = 0
    height: Count = 0
    imagewidth: Count = 0
    imageheight: Count = 0
    objectgroup: Collision | None = None


class TilesetReference(Struct):
    firstgid: Positive = 1
    source: str = ""


class Tileset(Struct):
    tilewidth: Count
    tileheight: Count
    name: str = ""
    tilecount: Count = 0
    imagewidth: Count = 0
    imageheight: Count = 0
    margin: Count = 0
    spacing: Count = 0
    objectalignment: str = "unspecified"
    tilerendersize: Literal["tile", "grid"] = "tile"
    fillmode: Literal["stretch", "preserve-aspect-fit"] = "stretch"
    tileoffset: Offset = field(default_factory=Offset)
    tiles: list[Tile] | dict[Count, Tile] = []
    tileproperties: dict[Count, Table] = {}


class Map(Struct):
    tilewidth: Positive
    tileheight: Positive
    width: Count
    height: Count
    layers: tuple[Table, ...]
    orientation: str = "orthogonal"
    infinite: bool = False
    tilesets: tuple[Table, ...] = ()
    properties: Properties = []


class _Property(Struct):
    name: str = ""
    type: str = ""
    value: Any = None


_PROPERTY_TYPES: dict[str, type] = {"int": int, "object": int, "float": float, "bool": bool}


def property_values(properties: Properties) -> dict[str, Any]:
    """Custom properties by name, as Python's own values. A class is a dict of the members that were set."""
    if isinstance(properties, dict):
        return dict(properties)
    return {each.name: _value(each) for each in checked(properties, list[_Property])}


def _value(record: _Property) -> Any:
    with within(f"property {record.name!r}"):
        if record.type == "class":
            members = record.value or {}
            if not isinstance(members, (list, dict)):
                raise SceneError(f"a class must hold properties, got {members!r}")
            return property_values(members)
        if record.type == "list":
            return [_value(item) for item in checked(record.value or [], list[_Property])]
        if kind := _PROPERTY_TYPES.get(record.type):
            return kind() if record.value in (None, "") else checked(record.value, kind)
        return "" if record.value is None else record.value
