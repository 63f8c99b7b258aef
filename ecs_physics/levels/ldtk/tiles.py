"""A layer of LDtk's tiles, which may be stacked in a cell, and need not lie squarely in it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecs_physics import Geometry, TileGrid
from ecs_physics.levels.documents import Budget
from ecs_physics.levels.figures import Figure, Point, Transform
from ecs_physics.levels.frame import Frame
from ecs_physics.levels.layers import LevelTile, TileLayer
from ecs_physics.levels.ldtk import records

_VARIANT = 2**32
"""A tile's number grows by this for each further way in which it lies in a layer's cells."""


class _Variant(NamedTuple):
    """How a tile lies in its cell."""

    shift: Point
    """The pixels from the cell's top left corner to the tile's."""
    below: int = 0
    """The number of the next tile down in the cell, or 0 if none can show from under this one."""


@dataclass(frozen=True, eq=False, kw_only=True)
class StackedLayer(TileLayer):
    """Tiles from the lowest to the highest. A cell's number is that of its highest tile among those that are taken."""

    numbers: NDArray[np.int64]
    places: NDArray[np.int64]
    """For each tile, its cell's index in the editor's order."""
    table_shape: tuple[int, int]
    corner: Point
    grid_size: int
    tile_size: int
    variants: dict[int, _Variant]
    """For each number, how its tile lies."""
    frame: Frame

    def geometries(self, taken: list[int]) -> list[Geometry]:
        """Make a grid, in which a cell holds the squares of all its tiles that are taken."""
        chosen, size, frame = np.isin(self.numbers, taken), self.grid_size, self.frame
        cells = np.zeros(self.table_shape, np.int64)
        filled, highest = np.unique(self.places[chosen][::-1], return_index=True)
        cells.flat[filled] = shown = self.numbers[chosen][::-1][highest]

        square, to_cell = Figure("rectangle", (self.tile_size, self.tile_size)), frame.to_cell(size)
        boxes = {
            (x, y): square.geometries(Transform(dx=x, dy=y - size).then(to_cell))
            for x, y in {variant.shift for variant in self.variants.values()}
        }
        wanted, tiles = set(taken), {}
        for number in {*shown.tolist(), *(number for number in self.tiles if number < _VARIANT)}:
            shifts = dict.fromkeys(self._shifts(number, wanted))
            if self.tile_size != size or list(shifts) != [(0, 0)]:
                tiles[number] = [box for shift in shifts for box in boxes[shift]]
        origin = frame.grid_origin(self.corner, len(cells) * size)
        return [TileGrid(cells[frame.rows], (size * frame.scale, size * frame.scale), origin, tiles)]

    def _shifts(self, number: int, taken: set[int]) -> Iterator[Point]:
        """Where a tile lies in its cell, and then each tile under it that is taken."""
        shift, below = self.variants[number]
        yield shift
        while number := below:
            shift, below = self.variants[number]
            if number in taken:
                yield shift


def tile_properties(tileset: records.Tileset) -> dict[int, dict[str, Any]]:
    """The enum tags and the custom data of a tileset's tiles, by their IDs."""
    properties: dict[int, dict[str, Any]] = {}
    for tag in tileset.enum_tags or ():
        for index in tag.tile_ids:
            properties.setdefault(index, {})[tag.enum_value_id] = True
    for each in tileset.custom_data or ():
        if each.data:
            properties.setdefault(each.tile_id, {})["customData"] = each.data
    return properties


def stacked_layer(
    layer: records.Layer,
    tile_size: int,
    pivot: Point,
    properties: dict[int, dict[str, Any]],
    frame: Frame,
    budget: Budget,
) -> StackedLayer:
    """Read a layer that has tiles. One of another size than a cell has its `pivot` on the cell's."""
    tiles, size = layer.grid_tiles + layer.auto_layer_tiles, layer.grid_size
    pixels = np.array([tile.px for tile in tiles], np.int64)
    numbers = np.array([tile.t + 1 for tile in tiles], np.int64)
    # A rule may nudge a tile off the grid, and even past the layer's edge. It belongs to the nearest cell.
    cells = (pixels + size // 2) // size
    flips = np.array([(tile.f & 1, tile.f & 2) for tile in tiles], np.bool_)
    shifts = pixels - cells * size + np.where(flips, np.subtract(1, pivot), pivot) * (size - tile_size)
    left, top = np.minimum(cells.min(axis=0), 0).tolist()
    right, bottom = np.maximum(cells.max(axis=0) + 1, (layer.columns, layer.rows)).tolist()
    budget.add_cells(right - left, bottom - top)
    places = (cells[:, 1] - top) * (right - left) + cells[:, 0] - left
    variants = _number_variants(numbers, places, shifts, (pivot[0] * (size - tile_size), pivot[1] * (size - tile_size)))
    return StackedLayer(
        name=layer.name,
        tiles={each: LevelTile("", properties.get(each % _VARIANT - 1, {})) for each in sorted(variants)},
        numbers=numbers,
        places=places,
        table_shape=(bottom - top, right - left),
        corner=(layer.x + left * size, layer.y + top * size),
        grid_size=size,
        tile_size=tile_size,
        variants=variants,
        frame=frame,
    )


def _number_variants(
    numbers: NDArray[np.int64], places: NDArray[np.int64], shifts: NDArray[np.float64], usual: Point
) -> dict[int, _Variant]:
    """Give each way in which a tile lies a number, in place. The usual way, or else the first, keeps the tile's own."""
    odd = np.isin(places, places[(shifts != usual).any(axis=1)])
    known = {(number, _Variant(usual)): number for number in np.unique(numbers[~odd]).tolist()}
    counts, stacks = Counter(known.values()), defaultdict[int, list[tuple[int, Point]]](list)
    for index, (x, y) in zip(np.flatnonzero(odd).tolist(), shifts[odd].tolist(), strict=True):
        stacks[places.item(index)].append((index, (x, y)))
    for stack in stacks.values():
        below, is_uneven = 0, len({shift for _, shift in stack}) > 1
        for index, shift in stack:
            own = numbers.item(index)
            if (key := (own, _Variant(shift, below))) not in known:
                known[key] = own + _VARIANT * counts[own]
                counts[own] += 1
            numbers[index] = known[key]
            below = known[key] if is_uneven else 0
    return {number: variant for (_, variant), number in known.items()}
