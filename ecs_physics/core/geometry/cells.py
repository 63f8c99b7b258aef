"""Read a grid's cells, refusing one that is too large before any of it is converted."""

import math
from collections.abc import Iterable, Mapping, Set, Sized
from itertools import islice
from numbers import Rational, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ecs_physics.core.checks import refuse
from ecs_physics.core.errors import GeometryError
from ecs_physics.core.geometry.limits import MAX_CELLS

Cells: TypeAlias = NDArray[np.bool_]

_TABLE = "one or more rows of numbers or booleans (not text), all of one length"
_CELL = "a finite number or a boolean (not text)"


def read_cells(value: Any) -> Cells:
    """Which cells are solid, by row and column."""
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
    return table.astype(np.bool_)


def _is_number(cell: object) -> bool:
    return isinstance(cell, (Rational, np.bool_)) or (isinstance(cell, Real) and math.isfinite(cell))


def _as_table(value: Any) -> NDArray[Any]:
    rows: list[Any] = []
    for row in _ordered("cells", value):
        name = f"cells[{len(rows)}]"
        if not isinstance(row, (list, tuple, np.ndarray)) or getattr(row, "ndim", 1) != 1:
            row = list(islice(_ordered(name, row), MAX_CELLS + 1))
        if not len(row) or (rows and len(row) != len(rows[0])):
            allowed = f"as long as the first row, {len(rows[0])}" if rows else "a row of one or more cells"
            raise refuse(name, allowed, row, GeometryError)
        if isinstance(row[0], Iterable):
            raise refuse(f"{name}[0]", _CELL, row[0], GeometryError)
        rows.append(row)
        height = len(value) if isinstance(value, Sized) else len(rows)
        if height * len(row) > MAX_CELLS:
            raise GeometryError(f"cells must be at most {MAX_CELLS:,} cells, got {height:,} rows of {len(row):,}")
    try:
        return np.array(rows)
    except (TypeError, ValueError):
        raise refuse("cells", _TABLE, value, GeometryError) from None


def _ordered(name: str, value: Any) -> Iterable[Any]:
    if not isinstance(value, (str, bytes, bytearray, Mapping, Set)):
        try:
            return iter(value)
        except TypeError:
            pass
    raise refuse(name, _TABLE if name == "cells" else "a row of numbers or booleans (not text)", value, GeometryError)
