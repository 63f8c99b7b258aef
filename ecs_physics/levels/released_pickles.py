"""Reads the layers of a `Level` that version 0.1.0 pickled."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from ecs_physics.levels.layers import GridLayer, LevelLayer, LevelObject, LevelTile, ObjectLayer


class TileLayer:
    """What such a pickle holds for a tile layer. Its tiles have no class and no properties."""

    def __setstate__(self, state: list[Any]) -> None:
        name, cells, size, origin, shapes, position, angle, only = state
        cells, shapes = cells.view(np.uint8) if cells.dtype == np.bool_ else cells, dict(shapes or {})
        numbers = np.unique(cells[cells != 0]).tolist() if only is None else [only]
        self.layer = GridLayer(
            name=name,
            tiles={number: LevelTile("", {}, tuple(shapes.get(number, ()))) for number in numbers},
            position=position,
            angle=angle,
            cells=cells,
            size=size,
            origin=origin,
            shapes=partial(dict, shapes),
        )


def released_layers(by_name: dict[str, list[TileLayer | LevelObject]]) -> Iterator[LevelLayer]:
    """Today's layers for the tile layers and the objects that such a pickle has under each name."""
    for name, items in by_name.items():
        yield from (item.layer for item in items if isinstance(item, TileLayer))
        if objects := [(item, None) for item in items if isinstance(item, LevelObject)]:
            yield ObjectLayer(name, objects)
