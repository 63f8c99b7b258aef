"""What each tile number of one map stands for: its class, its properties and its geometry in a cell."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain, islice

from ecs_physics import Geometry, SceneError
from ecs_physics.levels.figures import Figure, Point, Transform
from ecs_physics.levels.frame import Frame
from ecs_physics.levels.layers import LevelTile
from ecs_physics.levels.tiled import records
from ecs_physics.levels.tiled.objects import Resources
from ecs_physics.levels.tiled.tilesets import Numbering, Tile

_MOST_UNUSED_TILES = 4096
"""How many plain tiles a grid knows the rectangles of, for `set_tiles` alone. A file may state any count."""

_Rectangle = tuple[Point, Point]
"""The top left corner, from a cell's anchor, and the size."""


class Palette:
    """The tiles of one map."""

    def __init__(self, header: records.Map, numbering: Numbering, resources: Resources, frame: Frame) -> None:
        self._numbering, self._resources, self._orientation = numbering, resources, header.orientation
        self._cell = header.tilewidth, header.tileheight
        self._to_cell = frame.to_cell(header.tileheight)
        self._described: dict[Tile, LevelTile] = {}
        self._in_layers: dict[int, LevelTile] = {}
        self._rectangles: dict[object, _Rectangle] = {}

    def describe(self, tile: Tile) -> LevelTile:
        """What users are told of a tile."""
        if tile not in self._described:
            properties = self._resources.tile_properties(tile)
            self._described[tile] = LevelTile(tile.type, properties, self._shapes(tile, self._to_cell))
        return self._described[tile]

    def use(self, gid: int) -> LevelTile:
        """Note that a tile layer has this number, and describe its tile."""
        if gid not in self._in_layers:
            self._in_layers[gid] = self.describe(self._numbering.tile(gid))
        return self._in_layers[gid]

    def drawn_shapes(self, gid: int) -> Sequence[Geometry]:
        """A tile's collision shapes, in pixels from its cell's anchor."""
        return self._shapes(self._numbering.tile(gid), Transform())

    def grid_shift(self, used: Iterable[int]) -> Point:
        """How far to move an orthogonal layer's grid, in pixels, so that most of its plain tiles fill their cells.

        Where a tileset has an offset, its tiles then still merge into rectangles.
        """
        plain = (self._rectangle(self._numbering.tile(gid)) for gid in used if not self.use(gid).geometries)
        shifts = Counter((x, y + size[1]) for (x, y), size in plain if size == self._cell)
        return max(shifts, key=shifts.__getitem__, default=(0.0, 0.0))

    def grid_tiles(self, used: Sequence[int], shift: Point) -> dict[int, Sequence[Geometry]]:
        """The `tiles` of an orthogonal layer's grid. It has unused ones too, since `set_tiles` may bring any."""
        to_cell = Transform(dx=-shift[0], dy=-shift[1]).then(self._to_cell)
        boxes: dict[_Rectangle, Sequence[Geometry]] = {((shift[0], shift[1] - self._cell[1]), self._cell): ()}

        def box(tile: Tile) -> Sequence[Geometry]:
            (x, y), size = rectangle = self._rectangle(tile)
            if rectangle not in boxes:
                boxes[rectangle] = Figure("rectangle", size).geometries(Transform(dx=x, dy=y).then(to_cell))
            return boxes[rectangle]

        tiles = {gid: self._numbering.tile(gid) for gid in used}
        parts = {gid: self._shapes(tile, to_cell) or box(tile) for gid, tile in tiles.items()}
        # A tile that the layer does not use must not keep it from being spawned.
        for gid in {*self._numbering.described(), *self._in_layers}.difference(parts):
            with suppress(SceneError):
                if shapes := self._shapes(self._numbering.tile(gid), to_cell):
                    parts[gid] = shapes
        uneven = dict.fromkeys(tile.tileset for tile in tiles.values() if box(tile) or tile.tileset.is_collection)
        for gid in islice(chain.from_iterable(map(self._numbering.numbers_of, uneven)), _MOST_UNUSED_TILES):
            with suppress(SceneError):
                parts.setdefault(gid, box(self._numbering.tile(gid)))
        return {gid: each for gid, each in parts.items() if each}

    def _placement(self, tile: Tile) -> Transform:
        width, height = self._cell if tile.tileset.record.tilerendersize == "grid" else tile.size
        return tile.placement(width, height, self._orientation)

    def _shapes(self, tile: Tile, transform: Transform) -> tuple[Geometry, ...]:
        if not (tile.record.objectgroup and tile.record.objectgroup.objects):
            return ()
        return self._resources.collision_shapes(tile, self._placement(tile).then(transform))

    def _rectangle(self, tile: Tile) -> _Rectangle:
        """Where Tiled draws a tile's image. For one that has none, it marks the cell."""
        size = tile.tileset.size_of(tile.id)
        if not all(size) or (tile.tileset.is_collection and tile.id not in tile.tileset.tiles):
            return (0, -self._cell[1]), self._cell
        key = tile.tileset, size, tile.flips
        if key not in self._rectangles:
            placement = self._placement(tile)
            (ax, ay), (bx, by) = placement.apply(0, 0), placement.apply(*size)
            x, y, width, height = (round(each, 9) for each in (min(ax, bx), min(ay, by), abs(bx - ax), abs(by - ay)))
            self._rectangles[key] = (x, y), (width, height)
        return self._rectangles[key]
