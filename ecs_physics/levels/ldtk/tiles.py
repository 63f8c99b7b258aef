"""A layer of LDtk's tiles, which may be stacked in a cell, and need not be as large as it is."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs_physics import Geometry, TileGrid
from ecs_physics.levels.documents import Budget
from ecs_physics.levels.figures import Figure, Point, Transform
from ecs_physics.levels.frame import Frame
from ecs_physics.levels.layers import LevelTile, TileLayer
from ecs_physics.levels.ldtk import records

_PLACING = 2**32
"""A tile's number grows by this for each other place in its cell that a layer draws tiles at."""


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
    shifts: list[Point]
    """For each placing, the pixels from a cell's top left corner to its tile's."""
    frame: Frame

    def geometries(self, taken: list[int]) -> list[Geometry]:
        """Make a grid, and a box for each tile that shows from under the one that its cell holds."""
        chosen, size, frame = np.isin(self.numbers, taken), self.grid_size, self.frame
        numbers, places = self.numbers[chosen], self.places[chosen]
        cells = np.zeros(self.table_shape, np.int64)
        filled, highest = np.unique(places[::-1], return_index=True)
        cells.flat[filled] = numbers[::-1][highest]

        square, to_cell = Figure("rectangle", (self.tile_size, self.tile_size)), frame.to_cell(size)
        boxes = [square.geometries(Transform(dx=x, dy=y - size).then(to_cell)) for x, y in self.shifts]
        tiles = {number: boxes[number // _PLACING] for number in self.tiles} if self.tile_size != size else None
        origin = frame.grid_origin(self.corner, len(cells) * size)
        parts: list[Geometry] = [TileGrid(cells[frame.rows], (size * frame.scale, size * frame.scale), origin, tiles)]
        showing = numbers // _PLACING != cells.flat[places] // _PLACING
        for place, placing in np.unique(np.column_stack((places, numbers // _PLACING))[showing], axis=0).tolist():
            (row, column), (dx, dy) = divmod(place, cells.shape[1]), self.shifts[placing]
            x, y = frame.position(self.corner[0] + column * size + dx, self.corner[1] + row * size + dy)
            parts += square.geometries(frame.to_body()._replace(dx=x, dy=y))
        return parts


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
    cells, shifts = (pixels + size // 2) // size, [(0.0, 0.0)]
    if tile_size != size:
        flips = np.array([(tile.f & 1, tile.f & 2) for tile in tiles], np.bool_)
        drawn = pixels - cells * size + np.where(flips, np.subtract(1, pivot), pivot) * (size - tile_size)
        placings = {(pivot[0] * (size - tile_size), pivot[1] * (size - tile_size)): 0}
        numbers += _PLACING * np.array([placings.setdefault((x, y), len(placings)) for x, y in drawn.tolist()])
        shifts = list(placings)
    left, top = np.minimum(cells.min(axis=0), 0).tolist()
    right, bottom = np.maximum(cells.max(axis=0) + 1, (layer.columns, layer.rows)).tolist()
    budget.add_cells(right - left, bottom - top)
    return StackedLayer(
        name=layer.name,
        tiles={each: LevelTile("", properties.get(each % _PLACING - 1, {})) for each in np.unique(numbers).tolist()},
        numbers=numbers,
        places=(cells[:, 1] - top) * (right - left) + cells[:, 0] - left,
        table_shape=(bottom - top, right - left),
        corner=(layer.x + left * size, layer.y + top * size),
        grid_size=size,
        tile_size=tile_size,
        shifts=shifts,
        frame=frame,
    )
