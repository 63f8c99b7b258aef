"""A compiled shape with one grid, whose chunks can be replaced one by one.

Each chunk has a range of piece indices to itself, with room for its fullest form. So an edit leaves the indices of all
other pieces as they are, and an edited grid compiles to just what a new one with the same cells would.
"""

from __future__ import annotations

import copy
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate

from ecs_physics.core.geometry import TileGrid
from ecs_physics.core.geometry.base import pieces_of
from ecs_physics.core.geometry.chunks import differing
from ecs_physics.core.geometry.grid import chunks_of, layout_of, pieces_in
from ecs_physics.engine.hulls import Corner, HullTree, hull_of
from ecs_physics.engine.layout import INDEX_BITS
from ecs_physics.engine.model import Model, Surface, corners_in, records_of


class _Index:
    def __init__(self, firsts: list[int], surfaces: tuple[Surface, ...]) -> None:
        self._firsts, self._surfaces = firsts, surfaces

    def __getitem__(self, piece: int, /) -> Surface:
        return self._surfaces[bisect_right(self._firsts, piece) - 1]


class GridModel(Model):
    """A model in which the surface with the `number` is a grid, and has `stride` indices for each chunk."""

    __slots__ = ("_blocks", "_firsts", "_hulls", "_number", "_others", "_stride")

    def __init__(self, surfaces: Sequence[Surface], number: int, grid: TileGrid, firsts: list[int]) -> None:
        self.surfaces, self._number, self._firsts, self._stride = tuple(surfaces), number, firsts, _stride_of(grid)
        self.surface_of, self._pieces, self.has_grid = _Index(firsts, self.surfaces), b"", True
        self._others = [
            b"" if at == number else records_of(pieces_of(each.geometry), firsts[at], at, each)
            for at, each in enumerate(surfaces)
        ]
        self._blocks = [b""] * len(chunks_of(grid).data)
        self._hull, self._hulls = None, HullTree(len(self._blocks))
        self._compile(grid, (chunk for chunk, data in enumerate(chunks_of(grid).data) if data))

    def _compile(self, grid: TileGrid, chunks: Iterable[int]) -> None:
        layout, table, number = layout_of(grid), chunks_of(grid), self._number
        beyond = max((tile.overhang for tile in layout.tiles.values()), default=0)
        corners = *layout.corner(-beyond, -beyond), *layout.corner(table.columns + beyond, table.rows + beyond)
        reach = max(map(abs, corners))
        for chunk in chunks:
            first = self._firsts[number] + chunk * self._stride
            self._blocks[chunk] = records_of(pieces_in(grid, chunk), first, number, self.surfaces[number], reach)

    @property
    def pieces(self) -> bytes:
        """All the pieces, in the order of their indices."""
        if not self._pieces:
            self._pieces = b"".join([*self._others[: self._number], *self._blocks, *self._others[self._number :]])
        return self._pieces

    def hull(self) -> list[Corner]:
        """Return the corners that decide the bounds of the pieces. After an edit it reads only the edited chunks."""
        if self._hull is None:
            of_grid = self._hulls.hull(lambda chunk: corners_in(b"".join(self._blocks[chunk : chunk + 1])))
            self._hull = hull_of(of_grid + corners_in(b"".join(self._others)))
        return self._hull

    def edited(self, grid: TileGrid, chunks: Sequence[int]) -> GridModel:
        """Return the model with a grid that differs from its own only in the pieces of some chunks."""
        new, number = copy.copy(self), self._number
        new.surfaces = tuple(s._replace(geometry=grid) if at == number else s for at, s in enumerate(self.surfaces))
        new.surface_of, new._pieces, new._blocks = _Index(self._firsts, new.surfaces), b"", self._blocks.copy()
        new._hull, new._hulls = None, self._hulls.without(chunks)
        new._compile(grid, chunks)
        return new

    def changes_from(self, old: Model) -> list[tuple[int, int, bytes]] | None:
        """Return each range of indices whose pieces differ from another model's, with its new pieces.

        It is None if the two differ in more than chunks.
        """
        if not isinstance(old, GridModel) or self._plan() != old._plan():
            return None
        first, stride = self._firsts[self._number], self._stride
        return [
            (first + chunk * stride, first + (chunk + 1) * stride, self._blocks[chunk])
            for chunk in differing(self._blocks, old._blocks)
        ]

    def _plan(self) -> tuple[object, ...]:
        return self._number, self._firsts, self._stride, self._others


def model_of(surfaces: Sequence[Surface]) -> Model:
    """Compile some surfaces. With several grids, or too many indices to give out, the pieces are just counted off."""
    grids = [(at, each.geometry) for at, each in enumerate(surfaces) if isinstance(each.geometry, TileGrid)]
    if len(grids) == 1:
        [(number, grid)] = grids
        room = _stride_of(grid) * len(chunks_of(grid).data)
        counts = (room if at == number else len(pieces_of(each.geometry)) for at, each in enumerate(surfaces))
        if (firsts := [0, *accumulate(counts)])[-1] < 1 << INDEX_BITS:
            return GridModel(surfaces, number, grid, firsts)
    return Model(surfaces)


def _stride_of(grid: TileGrid) -> int:
    _, _, rows, columns = chunks_of(grid).bounds(0)
    return rows * columns * max([1, *(tile.piece_count for tile in layout_of(grid).tiles.values())])
