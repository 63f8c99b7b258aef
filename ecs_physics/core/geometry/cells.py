"""Read a grid's cells, refusing one that is too large before any of it is converted."""

import math
from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import suppress
from itertools import islice
from numbers import Integral, Rational, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ecs_physics.core.checks import refuse
from ecs_physics.core.errors import GeometryError
from ecs_physics.core.geometry.limits import MAX_CELLS

Cells: TypeAlias = NDArray[np.bool_]

_TABLE = "one or more rows of numbers or booleans (not text), all of one length"
_ROW = "a row of one or more numbers or booleans (not text)"
_CELL = "a finite number or a boolean (not text)"


def read_cells(value: Any) -> NDArray[Any]:
    """Return the cells' numbers, by row and column."""
    table = np.asarray(value) if hasattr(value, "__array__") else _as_table(value)
    if table.ndim != 2 or not table.size:
        raise GeometryError(f"cells must be {_TABLE}, got shape {table.shape}")
    if table.size > MAX_CELLS:
        raise GeometryError(f"cells must be at most {MAX_CELLS:,} cells, got shape {table.shape}")
    if table.dtype.kind not in "biufO":
        raise refuse("cells", _TABLE, value, GeometryError)
    if table.dtype.kind in "fO":
        valid = np.isfinite(table) if table.dtype.kind == "f" else np.vectorize(_is_number, [bool])(table)
        if not valid.all():
            row, col = divmod(int(valid.argmin()), table.shape[1])
            raise refuse(f"cells[{row}][{col}]", _CELL, table.item(row, col), GeometryError)
    return np.vectorize(_as_float, [float])(table) if table.dtype.kind == "O" else table


def read_changes(value: Any, rows: int, columns: int) -> dict[tuple[int, int], float]:
    """Return the new numbers of some cells of a grid with so many rows and columns."""
    if not isinstance(value, Mapping):
        raise refuse("changes", "a dict from (row, col) to a number, such as {(2, 5): 0}", value, GeometryError)
    changes = {}
    for key, cell in value.items():
        is_pair = isinstance(key, tuple) and len(key) == 2 and all(isinstance(each, Integral) for each in key)
        if not (is_pair and 0 <= key[0] < rows and 0 <= key[1] < columns):
            allowed = f"a (row, col) of whole numbers from (0, 0) to ({rows - 1}, {columns - 1})"
            raise refuse("a cell", allowed, key, GeometryError)
        if not _is_number(cell):
            raise refuse(f"the number of cell ({key[0]}, {key[1]})", _CELL, cell, GeometryError)
        changes[int(key[0]), int(key[1])] = _as_float(cell)
    return changes


def _as_float(cell: Any) -> float:
    """A number beyond the range of floats is still no empty cell."""
    try:
        return float(cell) or float(bool(cell))
    except OverflowError:
        return 1.0


def _is_number(cell: object) -> bool:
    return isinstance(cell, (Rational, np.bool_)) or (isinstance(cell, Real) and math.isfinite(cell))


def _as_table(value: Any) -> NDArray[Any]:
    source = _ordered("cells", value, _TABLE)
    rows = [_row(0, first, MAX_CELLS) for first in islice(source, 1)]
    width = len(rows[0]) if rows else 1
    rows += islice(source, MAX_CELLS // width)
    if len(rows) * width > MAX_CELLS:
        raise GeometryError(f"cells must be at most {MAX_CELLS:,} cells, got {len(rows):,} or more rows of {width:,}")
    for i, row in enumerate(rows):
        rows[i] = _row(i, row, width)
        if len(rows[i]) != width:
            raise refuse(f"cells[{i}]", f"as long as the first row, {width}", row, GeometryError)
    try:
        return np.array(rows)
    except (TypeError, ValueError):
        raise refuse("cells", _TABLE, value, GeometryError) from None


def _row(index: int, value: Any, most: int) -> Any:
    """A row as a sequence. One that must be read out is cut off just past `most` cells."""
    name, row = f"cells[{index}]", value
    if not isinstance(row, (list, tuple, range, np.ndarray)) or getattr(row, "ndim", 1) != 1:
        row = list(islice(_ordered(name, row, _ROW), most + 1))
    row = row[: most + 1]
    if not len(row) or isinstance(row[0], Iterable):
        raise refuse(name, _ROW, value, GeometryError)
    return row


def _ordered(name: str, value: Any, allowed: str) -> Iterator[Any]:
    if not isinstance(value, (str, bytes, bytearray, Mapping, Set)):
        with suppress(TypeError):
            items: Iterator[Any] = iter(value)
            return items
    raise refuse(name, allowed, value, GeometryError)
