"""The rows of `layout.py` as numpy and the kernel see them."""

import dataclasses
import struct
import zlib
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from ecs_physics.core.checks import LIMIT
from ecs_physics.core.geometry.piece import MAX_CORNERS
from ecs_physics.core.layers import LAYER_COUNT
from ecs_physics.engine import access, character_tuning, field_tuning, layout, status, tuning

Table: TypeAlias = NDArray[Any]
Slots: TypeAlias = NDArray[np.int64]

_FORMATS: dict[object, str] = {float: "f8", complex: "c16", int: "i8"}


def _format_of(hint: Any) -> str:
    kind, *marks = get_args(hint) or [hint]
    return "i4" if "i4" in marks else _FORMATS[kind]


def dtype_of(row: type[Any]) -> np.dtype[Any]:
    """The numpy type of a row. Rows are declared so that they need no padding."""
    return np.dtype([(field.name, _format_of(field.type)) for field in dataclasses.fields(row)])


WORLD, BODY, PIECE, FIELD, CONTACT, TOUCH, JOINT, CONSTRAINT, CHARACTER, CHARACTER_CONTACT = map(dtype_of, layout.ROWS)


def constants() -> dict[str, float]:
    """Return by name the numbers that the kernel shares with Python."""
    named = {"LIMIT": LIMIT, "MAX_CORNERS": MAX_CORNERS, "LAYER_COUNT": LAYER_COUNT}
    named |= vars(layout) | vars(access) | vars(status) | vars(tuning) | vars(character_tuning) | vars(field_tuning)
    return {name: value for name, value in named.items() if name.isupper() and isinstance(value, (int, float))}


def fingerprint() -> int:
    """A digest of the rows and the constants, which tells whether a compiled kernel was built for them."""
    return zlib.crc32(
        repr([constants(), access.OPERANDS, access.WIDTHS, *(dtype_of(row).descr for row in layout.ROWS)])
        .replace(">", "<")
        .encode()
    )


def packer_of(dtype: np.dtype[Any]) -> struct.Struct:
    """Packs a row from its numbers, of which a vector gives two. That is far quicker than numpy for one row."""
    codes = {"f8": "d", "c16": "dd", "i8": "q", "i4": "i"}
    return struct.Struct("=" + "".join(codes[code[1:]] for _, code, *_ in dtype.descr))


def places_in(dtype: np.dtype[Any], names: Sequence[str]) -> list[int]:
    """Return where some fields are among the numbers that `packer_of` takes."""
    numbers = [name for name, code, *_ in dtype.descr for _ in range(1 + (code[1] == "c"))]
    return [place for wanted in names for place, name in enumerate(numbers) if name == wanted]


def updater_of(dtype: np.dtype[Any], names: Sequence[str]) -> Callable[[tuple[float, ...]], tuple[float, ...]]:
    """Return a function from a row's numbers, followed by new ones for some fields, to the numbers of the new row."""
    count, places = len(places_in(dtype, dtype.names or ())), places_in(dtype, names)
    return itemgetter(*[count + places.index(place) if place in places else place for place in range(count)])


def column(table: Table, name: str) -> Table:
    """A view of one field, in which a vector is a last axis of two numbers."""
    values = table[name]
    return values[..., None].view(np.float64) if values.dtype.kind == "c" else values
