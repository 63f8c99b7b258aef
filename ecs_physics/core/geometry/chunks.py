"""A grid's numbers in square chunks, which an edited grid shares with the grid that it came from."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress, count, product
from operator import ne
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

SIDE = 32
"""The cells along a chunk's side. Smaller chunks make an edit cheaper, and give a large grid more pieces."""

Cell = tuple[int, int]
"""A row and a column."""


class Chunks(NamedTuple):
    """An immutable table of numbers."""

    rows: int
    columns: int
    data: tuple[bytes, ...]
    """Row by row, each chunk's numbers: nothing if all are 0, or else a byte or a float for each."""

    @classmethod
    def of(cls, table: NDArray[Any]) -> "Chunks":
        """Cut up a table."""
        rows, columns = table.shape
        corners = product(range(0, rows, SIDE), range(0, columns, SIDE))
        return cls(rows, columns, tuple(_packed(table[row : row + SIDE, col : col + SIDE]) for row, col in corners))

    def bounds(self, chunk: int) -> tuple[int, int, int, int]:
        """Return a chunk's first row and first column, and the row and the column after its last."""
        row, col = divmod(chunk, -(-self.columns // SIDE))
        return row * SIDE, col * SIDE, min(row * SIDE + SIDE, self.rows), min(col * SIDE + SIDE, self.columns)

    def within(self, bottom: int, left: int, top: int, right: int) -> Iterator[int]:
        """Yield the chunks that have cells in some rows and columns, which may reach past the table."""
        across = -(-self.columns // SIDE)
        for row in range(max(bottom, 0) // SIDE, -(-min(top, self.rows) // SIDE)):
            for col in range(max(left, 0) // SIDE, -(-min(right, self.columns) // SIDE)):
                yield row * across + col

    def window(self, bottom: int, left: int, top: int, right: int) -> NDArray[Any]:
        """Return the numbers of some rows and columns, with 0 past the table."""
        tables = {chunk: self._table(chunk) for chunk in self.within(bottom, left, top, right) if self.data[chunk]}
        found = np.zeros((top - bottom, right - left), np.result_type(np.uint8, *{t.dtype for t in tables.values()}))
        for chunk, table in tables.items():
            row, col, _, _ = self.bounds(chunk)
            part = table[max(bottom - row, 0) : top - row, max(left - col, 0) : right - col]
            found[max(row - bottom, 0) :, max(col - left, 0) :][: part.shape[0], : part.shape[1]] = part
        return found

    def at(self, row: int, col: int) -> float:
        """Return the number of one cell."""
        chunk = row // SIDE * -(-self.columns // SIDE) + col // SIDE
        return self._table(chunk).item(row % SIDE, col % SIDE) if self.data[chunk] else 0

    def edited(self, changes: Mapping[Cell, float]) -> "Chunks":
        """Return the table with other numbers in some cells."""
        across, tables = -(-self.columns // SIDE), dict[int, NDArray[np.float64]]()
        for (row, col), number in changes.items():
            chunk = row // SIDE * across + col // SIDE
            if chunk not in tables:
                tables[chunk] = self.window(*self.bounds(chunk)).astype(np.float64)
            tables[chunk][row % SIDE, col % SIDE] = number
        data = list(self.data)
        for chunk, table in tables.items():
            data[chunk] = _packed(table)
        return self._replace(data=tuple(data))

    def _table(self, chunk: int) -> NDArray[Any]:
        bottom, left, top, right = self.bounds(chunk)
        data, shape = self.data[chunk], (top - bottom, right - left)
        return np.frombuffer(data, np.uint8 if len(data) == shape[0] * shape[1] else np.float64).reshape(shape)


def differing(one: Sequence[bytes], other: Sequence[bytes]) -> list[int]:
    """Return the chunks at which two lists of bytes differ. Shared bytes are passed over without being read."""
    return list(compress(count(), map(ne, one, other)))


def _packed(table: NDArray[Any]) -> bytes:
    if not table.any():
        return b""
    if table.dtype.char in "?B" or (table.min() >= 0 and table.max() < 256 and (table.astype(np.uint8) == table).all()):
        return table.astype(np.uint8).tobytes()
    return (table.astype(np.float64) + 0.0).tobytes()  # Adding 0 turns -0 into 0.
