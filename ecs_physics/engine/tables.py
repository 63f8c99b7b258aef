"""The rows of `layout.py` as numpy and the kernel see them."""

import dataclasses
import struct
import zlib
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ecs_physics.core.checks import LIMIT
from ecs_physics.core.geometry.piece import MAX_CORNERS
from ecs_physics.core.layers import LAYER_COUNT
from ecs_physics.engine import layout, status, tuning
from ecs_physics.engine.layout import Int32

Table: TypeAlias = NDArray[Any]
Slots: TypeAlias = NDArray[np.int64]

_FORMATS: dict[object, str] = {float: "f8", complex: "c16", int: "i8", Int32: "i4"}


def dtype_of(row: type[Any]) -> np.dtype[Any]:
    """The numpy type of a row. Rows are declared so that they need no padding."""
    return np.dtype([(field.name, _FORMATS[field.type]) for field in dataclasses.fields(row)])


WORLD, BODY, PIECE, CONTACT, TOUCH, JOINT, CONSTRAINT = map(dtype_of, layout.ROWS)


TOUCH_ENTRY = np.dtype([("copy", "i4"), ("own", "i4"), ("other", "i4"), ("layer", "i4")])
"""A touch as one of its bodies sees it. The two are slots, and the layer is that of the other's part."""


def constants() -> dict[str, float]:
    """Return by name the numbers that the kernel shares with Python."""
    named = {"LIMIT": LIMIT, "MAX_CORNERS": MAX_CORNERS, "LAYER_COUNT": LAYER_COUNT}
    named |= vars(layout) | vars(status) | vars(tuning)
    return {name: value for name, value in named.items() if name.isupper() and isinstance(value, (int, float))}


def fingerprint() -> int:
    """A digest of the rows and the constants, which tells whether a compiled kernel was built for them."""
    return zlib.crc32(repr([constants(), *(dtype_of(row).descr for row in layout.ROWS)]).replace(">", "<").encode())


def packer_of(dtype: np.dtype[Any]) -> struct.Struct:
    """Packs a row from its numbers, of which a vector gives two. That is far quicker than numpy for one row."""
    codes = {"f8": "d", "c16": "dd", "i8": "q", "i4": "i"}
    return struct.Struct("=" + "".join(codes[code[1:]] for _, code, *_ in dtype.descr))


def column(table: Table, name: str) -> Table:
    """A view of one field, in which a vector is a last axis of two numbers."""
    values = table[name]
    return values[..., None].view(np.float64) if values.dtype.kind == "c" else values
