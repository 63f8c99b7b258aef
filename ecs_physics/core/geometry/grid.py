"""The tile map."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs_physics.core.checks import LIMIT, point, refuse
from ecs_physics.core.errors import GeometryError
from ecs_physics.core.geometry.base import Geometry, contains
from ecs_physics.core.geometry.cells import Cells, read_cells, read_changes
from ecs_physics.core.geometry.chunks import Chunks, differing
from ecs_physics.core.geometry.grid_layout import GridLayout
from ecs_physics.core.geometry.grid_mass import Sums, edited_sums, mass_data_from, sums_of
from ecs_physics.core.geometry.grid_outline import Placings, loops_of, runs_of
from ecs_physics.core.geometry.limits import MAX_PIECES, thinnest
from ecs_physics.core.geometry.piece import Piece
from ecs_physics.core.geometry.tiles import HAIR, read_tiles
from ecs_physics.core.geometry.tiling import limit_pieces, merge_cells
from ecs_physics.core.vectors import Point, PointLike, Vec2

_RECTANGLES_AN_EDIT = 4
"""An edit of one cell adds at most this many: it splits a span in two, and the stack of spans that this was in."""


class TileGrid(Geometry, tag="tile_grid"):
    """A map of cells, each of `size`, with the corner of `cells[0][0]` at `origin`.

    Columns go along x and rows along y. `cells[row][col]` is empty if it is 0 or `False`. If its number is a key of
    `tiles`, the cell holds that geometry or list of geometries, measured from its least corner. Any other number fills
    the cell. There may be 16 million cells. The filled ones merge into rectangles, and with the pieces of the tiles
    there may be 200,000 of those.

    >>> from ecs_physics import Triangle
    >>> TileGrid([[1, 1, 1], [1, 2, 0]], size=(2, 1), tiles={2: Triangle((0, 0), (2, 0), (0, 1))}).area
    9.0
    """

    __slots__ = ("_area", "_chunks", "_known_cells", "_known_numbers", "_layout", "_most_pieces", "_sums", "_tiles")

    def __init__(
        self,
        cells: Iterable[Iterable[float]],
        size: PointLike = (1, 1),
        origin: PointLike = (0, 0),
        tiles: Mapping[int, Geometry | Sequence[Geometry]] | None = None,
    ) -> None:
        width, height = point("size", size, GeometryError)
        x, y = point("origin", origin, GeometryError)
        numbers = read_cells(cells)
        rows, columns = numbers.shape
        reach = max(abs(x), abs(y), abs(x + columns * width), abs(y + rows * height))
        if min(width, height) < thinnest(reach):
            raise refuse("size", f"a width and a height of at least {thinnest(reach):g}", size, GeometryError)
        if reach > LIMIT:
            allowed = f"small enough for {rows} rows of {columns} cells from {(x, y)} to end within ±{LIMIT:g}"
            raise refuse("size", allowed, size, GeometryError)
        given = read_tiles(tiles, (width, height))
        self._tiles = tuple((key, tile.parts) for key, tile in given.items())
        self._layout = GridLayout((width, height), (x, y), {key: t for key, t in given.items() if not t.is_full})
        full, placings = self._layout.sort(numbers)
        self._most_pieces = self._count_pieces(full, placings)
        self._hold(Chunks.of(numbers), sums_of(full, placings))

    def _hold(self, chunks: Chunks, sums: Sums) -> None:
        self._chunks, self._sums = chunks, sums
        self._area, self._known_mass_data = mass_data_from(sums, self._layout)
        self._known_pieces = ()
        # Unlike a read-only array, bytes cannot be made writable again.
        self._known_cells = b""
        self._known_numbers: tuple[bytes, str] | None = None

    def _count_pieces(self, full: Cells, placings: Placings) -> int:
        in_tiles = sum(len(places) * self._layout.tiles[key].piece_count for key, places in placings.items())
        return limit_pieces(len(merge_cells(full).left) + in_tiles)

    @property
    def cells(self) -> Cells:
        """Which of the grid's cells are not empty, as a read-only bool array indexed by row and column."""
        self._known_cells = self._known_cells or (table_of(self) != 0).tobytes()
        return np.frombuffer(self._known_cells, dtype=np.bool_).reshape(self._chunks[:2])

    @property
    def numbers(self) -> NDArray[Any]:
        """The grid's numbers, as a read-only array indexed by row and column. It has integers if all are whole."""
        if self._known_numbers is None:
            table = table_of(self)
            whole = table.dtype == np.uint8 or (np.abs(table).max() < 2**63 and not (table % 1).any())
            table = table.astype(np.int64) if whole else table
            self._known_numbers = table.tobytes(), table.dtype.str
        return np.frombuffer(*self._known_numbers).reshape(self._chunks[:2])

    @property
    def tiles(self) -> dict[int, tuple[Geometry, ...]]:
        """The grid's geometries for each cell number that has some of its own, in a new dict."""
        return dict(self._tiles)

    @property
    def size(self) -> Vec2:
        """The width and the height of one of the grid's cells, in world units."""
        return Vec2(*self._layout.size)

    @property
    def origin(self) -> Vec2:
        """The grid's corner with the least x and y, in its body's frame."""
        return Vec2(*self._layout.origin)

    @property
    def area(self) -> float:
        """The area of the grid's filled cells and of its tiles, in world units squared."""
        return self._area

    def outlines(self) -> list[list[Vec2]]:
        """Return a counter-clockwise loop around each island of solid cells, and a clockwise one around each hole."""
        layout = self._layout
        full, placings = layout.sort(table_of(self))
        paths = loops_of(layout.placed(runs_of(full, (0, 0), placings, layout.tiles)))
        for key, places in placings.items():
            for path in (path for part in layout.tiles[key].loose for path in part.outlines()):
                paths += [[corner + at for corner in path] for at in map(tuple, layout.placed(places).tolist())]
        return paths

    def _arguments(self) -> dict[str, Any]:
        arguments = {"cells": table_of(self), "size": self._layout.size, "origin": self._layout.origin}
        return arguments | {"tiles": self.tiles} if self._tiles else arguments

    def _key(self) -> Hashable:
        return self._chunks[:2], self._layout[:2], self._tiles, self._sums[0], self._known_mass_data

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, TileGrid):
            return NotImplemented
        if self._key() != other._key():
            return False
        if self._tiles:
            return self._chunks == other._chunks
        # Without tiles, one number that fills a cell makes the same form as another.
        bounds = map(self._chunks.bounds, differing(self._chunks.data, other._chunks.data))
        return all(np.array_equal(self._chunks.window(*each) != 0, other._chunks.window(*each) != 0) for each in bounds)

    __hash__ = Geometry.__hash__

    def _piece_count(self, exact: bool) -> int:
        return self._count_pieces(*self._layout.sort(table_of(self))) if exact else self._most_pieces

    def _pieces(self) -> tuple[Piece, ...]:
        if not self._known_pieces:
            chunks = range(len(self._chunks.data))
            self._known_pieces = tuple(piece for chunk in chunks for piece in pieces_in(self, chunk))
        return self._known_pieces

    def _contains(self, x: float, y: float) -> bool:
        (width, height), origin, tiles = self._layout
        columns = _cells_at(x, origin[0], width, self._chunks.columns)
        rows = _cells_at(y, origin[1], height, self._chunks.rows)
        numbers = [self._chunks.at(row, col) for row in rows for col in columns]
        if numbers and all(number and number not in tiles for number in numbers):
            return True
        # A point on a seam between tiles is strictly in none of them, but all round it is solid.
        around = ((x + dx * HAIR * width, y + dy * HAIR * height) for dx, dy in ((3, 1), (-1, 3), (-3, -1), (1, -3)))
        return bool(tiles) and (self._in_a_tile(x, y) or all(self._in_a_tile(*each) for each in around))

    def _in_a_tile(self, x: float, y: float) -> bool:
        (width, height), _, tiles = layout = self._layout
        for (row, col), number in cells_near(self, (x, y), 1):
            left, bottom = layout.corner(col, row)
            if number in tiles:
                if any(contains(part, (x - left, y - bottom)) for part in tiles[int(number)].parts):
                    return True
            elif 0 < x - left < width and 0 < y - bottom < height:
                return True
        return False


# The rest of the library reads a grid through these, so that none of it is on the public class.


def layout_of(grid: TileGrid) -> GridLayout:
    """Return where a grid's cells are, and what its part tiles hold."""
    return grid._layout


def chunks_of(grid: TileGrid) -> Chunks:
    """Return a grid's numbers in chunks."""
    return grid._chunks


def table_of(grid: TileGrid) -> NDArray[Any]:
    """Return a grid's numbers in a new array, of bytes if they all fit in one and else of floats."""
    return grid._chunks.window(0, 0, *grid._chunks[:2])


def pieces_in(grid: TileGrid, chunk: int) -> tuple[Piece, ...]:
    """Return the convex pieces of one chunk of a grid."""
    pieces = grid._layout.pieces(grid._chunks, chunk)
    return (Piece(*pieces[0][:2]),) if len(pieces) == len(grid._chunks.data) == 1 else pieces


def cells_near(grid: TileGrid, place: Point, distance: int) -> list[tuple[tuple[int, int], float]]:
    """Return the cells that are not empty and may reach within some cells of a place, with their numbers."""
    size, origin, tiles = grid._layout
    distance += max((tile.overhang for tile in tiles.values()), default=0)
    (left, right), (bottom, top) = (
        (min(max(at - distance, 0), count), min(max(at + distance + 1, 0), count))
        for axis, count in enumerate((grid._chunks.columns, grid._chunks.rows))
        for at in [int((place[axis] - origin[axis]) // size[axis])]
    )
    table = grid._chunks.window(bottom, left, top, right)
    return [((bottom + row, left + col), table.item(row, col)) for row, col in np.argwhere(table).tolist()]


def edited(grid: TileGrid, changes: object) -> tuple[TileGrid, list[int]]:
    """Return a grid with other numbers in some cells, and the chunks whose pieces may differ."""
    chunks, layout = grid._chunks, grid._layout
    numbers = read_changes(changes, chunks.rows, chunks.columns)
    edits = [(cell, old, number) for cell, number in numbers.items() if (old := chunks.at(*cell)) != number]
    if not edits:
        return grid, []
    new = TileGrid.__new__(TileGrid)
    new._tiles, new._layout = grid._tiles, layout
    new._hold(chunks.edited(numbers), edited_sums(grid._sums, layout, edits))
    in_tiles = sum(layout.tiles[int(number)].piece_count for _, _, number in edits if number in layout.tiles)
    new._most_pieces = grid._most_pieces + _RECTANGLES_AN_EDIT * len(edits) + in_tiles
    if new._most_pieces > MAX_PIECES:
        new._most_pieces = new._count_pieces(*layout.sort(table_of(new)))
    near = {chunk for (row, col), _, _ in edits for chunk in chunks.within(row - 1, col - 1, row + 2, col + 2)}
    return new, sorted(near)


def _cells_at(value: float, start: float, step: float, count: int) -> tuple[int, ...]:
    """Along one axis, the cell that holds a coordinate or the two that it divides. None on or past the border."""
    if not start < value < start + count * step:
        return ()
    line = round((value - start) / step)
    place = start + line * step  # Rounded just as the pieces' corners are.
    return (line,) if value > place else (line - 1,) if value < place else (line - 1, line)
