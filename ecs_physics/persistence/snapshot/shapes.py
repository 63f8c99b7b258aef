"""Shapes and geometries as the plain values in a snapshot's bytes. Each is written only once."""

from typing import Any

import msgspec
import numpy as np

from ecs_physics.components.shape import Shape, material_of
from ecs_physics.core.fields import FIELD_KINDS, plain_field
from ecs_physics.core.geometry import TileGrid
from ecs_physics.core.geometry.base import GEOMETRY_KINDS, Geometry, arguments_of, tag_of
from ecs_physics.core.layers import LAYER_COUNT, Layer, LayerKey, key_of
from ecs_physics.persistence.snapshot.payload import Part

_SHAPE = "shape"


class ShapeWriter:
    """Collects the parts of a payload."""

    def __init__(self) -> None:
        self.parts: list[Part] = []
        self._by_identity: dict[int, int] = {}
        self._by_content: dict[bytes, int] = {}

    def number_of(self, part: Shape | Geometry) -> int:
        """Return the index of a shape or a geometry in `parts`, where it is put if it is new."""
        if id(part) not in self._by_identity:
            entry = self._entry(part)
            number = self._by_identity[id(part)] = self._by_content.setdefault(
                msgspec.msgpack.encode(entry), len(self.parts)
            )
            if number == len(self.parts):
                self.parts.append(entry)
        return self._by_identity[id(part)]

    def _entry(self, part: Shape | Geometry) -> Part:
        if isinstance(part, Shape):
            links = {"layer": part.layer and key_of(part.layer), "parts": list(map(self.number_of, part.parts))}
            return _SHAPE, material_of(part)._asdict() | links | {"field": part.field and plain_field(part.field)}
        if isinstance(part, TileGrid):
            return tag_of(part), self._grid(part)
        return tag_of(part), arguments_of(part)

    def _grid(self, grid: TileGrid) -> dict[str, Any]:
        """Its `cells` are a bit each. If any is neither 0 nor 1, `numbers` has those that are not 0, in their order."""
        arguments = arguments_of(grid)
        table = arguments["cells"]
        numbers, arguments["cells"] = table[table != 0], (*table.shape, np.packbits(table != 0).tobytes())
        if (numbers != 1).any():
            arguments["numbers"] = numbers.astype(numbers.dtype.newbyteorder("<")).tobytes()
        if "tiles" in arguments:
            arguments["tiles"] = [(key, list(map(self.number_of, parts))) for key, parts in grid.tiles.items()]
        return arguments


def read_parts(entries: list[Part]) -> list[Any]:
    """Make the shapes and the geometries through their public constructors, which check everything."""
    parts: list[Any] = []
    for tag, arguments in entries:
        if tag == _SHAPE:
            own, layer = [parts[index] for index in arguments.pop("parts")], arguments.pop("layer")
            if field := arguments.get("field"):
                arguments["field"] = FIELD_KINDS[field[0]](**field[1])
            parts.append(Shape(*own, **arguments, layer=layer and _layer(layer)))
            continue
        if GEOMETRY_KINDS[tag] is TileGrid:
            arguments["cells"] = _table(arguments["cells"], arguments.pop("numbers", None))
            tiles = msgspec.convert(arguments.get("tiles", []), list[tuple[int, list[int]]])
            arguments["tiles"] = {key: [parts[index] for index in indices] for key, indices in tiles}
        parts.append(GEOMETRY_KINDS[tag](**arguments))
    return parts


def _table(cells: object, numbers: object) -> Any:
    rows, columns, bits = msgspec.convert(cells, tuple[int, int, bytes])
    solid = np.unpackbits(np.frombuffer(bits, np.uint8))[: rows * columns].reshape(rows, columns)
    if numbers is None:
        return solid
    data = msgspec.convert(numbers, bytes)
    table = np.zeros(solid.shape, "u1" if len(data) == solid.sum() else "<f8")
    table[solid != 0] = np.frombuffer(data, table.dtype)
    return table


def _layer(plain: object) -> Layer:
    key = msgspec.convert(plain, LayerKey)
    if not 1 <= key[0] <= LAYER_COUNT:
        raise ValueError("a sensor's layer cannot be as given")
    return Layer(key)
