"""The parts of Tiled's files that bear on physics, with the names and defaults of its JSON format."""

from typing import Any, Literal, TypeAlias

from msgspec import Struct, field

from ecs_physics.levels.documents import Count, Gid, Number, Positive, Table, Whole

Properties: TypeAlias = list[Table] | Table
"""A list of typed values. Before version 1.2, JSON files had a plain table, and another for the types."""

ALIGNMENTS = {
    "topleft": (0.0, 0.0), "top": (0.5, 0.0), "topright": (1.0, 0.0),
    "left": (0.0, 0.5), "center": (0.5, 0.5), "right": (1.0, 0.5),
    "bottomleft": (0.0, 1.0), "bottom": (0.5, 1.0), "bottomright": (1.0, 1.0),
}  # fmt: skip
"""Where a tile object's position is, as shares of its width and height."""


class Offset(Struct):
    x: Number = 0.0
    y: Number = 0.0


class Described(Struct, kw_only=True):
    """Something with custom properties."""

    properties: Properties = []
    propertytypes: dict[str, str] = {}


class Classed(Described, kw_only=True):
    """Something with a class and properties. Version 1.9 alone calls its type "class"."""

    type: str = ""
    class_: str = field(name="class", default="")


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
    data: str | list[Any]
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
    data: str | list[Any] | None = None
    chunks: tuple[Chunk, ...] = ()
    objects: tuple[Table, ...] = ()
    layers: tuple[Table, ...] = ()


class Collision(Described):
    objects: tuple[Table, ...] = ()


class Tile(Classed):
    id: Count = 0
    width: Count = 0
    height: Count = 0
    image: str = ""
    imagewidth: Count = 0
    imageheight: Count = 0
    objectgroup: Collision | None = None


class TilesetReference(Struct):
    firstgid: Positive = 1
    source: str = ""


class Grid(Struct):
    """The grid on which a tileset's collision shapes were drawn."""

    orientation: str = "orthogonal"
    width: Count = 0
    height: Count = 0


class Tileset(Struct):
    tilewidth: Count
    tileheight: Count
    image: str = ""
    grid: Grid = field(default_factory=Grid)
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
    tilepropertytypes: dict[Count, dict[str, str]] = {}


class Map(Described):
    tilewidth: Positive
    tileheight: Positive
    width: Count
    height: Count
    layers: tuple[Table, ...]
    orientation: str = "orthogonal"
    staggeraxis: str = "y"
    staggerindex: str = "odd"
    hexsidelength: Whole = 0
    infinite: bool = False
    tilesets: tuple[Table, ...] = ()
