"""Finds the tile that a number stands for, and where Tiled draws it."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from ecs_physics import SceneError
from ecs_physics.levels.documents import Table, checked
from ecs_physics.levels.figures import Point, Transform
from ecs_physics.levels.tiled import records

_FLIP_X, _FLIP_Y, _FLIP_DIAGONAL = 1 << 31, 1 << 30, 1 << 29
_NUMBER_BITS = (1 << 28) - 1
_PLAIN_TILE = records.Tile()


class Tileset:
    """A tileset, with the path of the file that holds it."""

    def __init__(self, table: Table, path: str) -> None:
        self.record = record = checked(table, records.Tileset)
        self.path = path
        if record.objectalignment not in records.ALIGNMENTS:
            raise SceneError(f"the objectalignment {record.objectalignment!r} is unknown")
        self.tiles = record.tiles if isinstance(record.tiles, dict) else {tile.id: tile for tile in record.tiles}
        for index, properties in record.tileproperties.items():
            self.tiles.setdefault(index, records.Tile()).properties = properties
        # Tiled goes by the image, so the count may be out of date. Old files have neither.
        self.count = max(
            record.tilecount,
            self._fitting(record.imagewidth, record.tilewidth) * self._fitting(record.imageheight, record.tileheight),
        )

    def _fitting(self, image: int, tile: int) -> int:
        return max(image - self.record.margin + self.record.spacing, 0) // max(tile + self.record.spacing, 1)


class Tile(NamedTuple):
    """One tile of a tileset, with the bits that say how it is flipped."""

    tileset: Tileset
    id: int
    flips: int

    @property
    def record(self) -> records.Tile:
        """What the tileset says about this tile in particular."""
        return self.tileset.tiles.get(self.id, _PLAIN_TILE)

    @property
    def size(self) -> Point:
        """The size of the tile's image in pixels."""
        own, shared = self.record, self.tileset.record
        size = own.width or own.imagewidth or shared.tilewidth, own.height or own.imageheight or shared.tileheight
        if not all(size):
            raise SceneError(f"tile {self.id} of the tileset {shared.name!r} has no width or no height")
        return size

    def placement(self, width: float, height: float) -> Transform:
        """The map from the tile's image to a rectangle of this size whose bottom left corner is at (0, 0)."""
        tileset, (image_width, image_height) = self.tileset.record, self.size
        scale_x, scale_y = width / image_width, height / image_height
        if tileset.fillmode == "preserve-aspect-fit":
            scale_x = scale_y = min(scale_x, scale_y)
        transform = Transform(scale_x, 0, 0, scale_y, -scale_x * image_width / 2, -scale_y * image_height / 2)
        if self.flips & _FLIP_DIAGONAL:
            transform, width, height = transform.then(Transform(0, 1, 1, 0)), height, width
        x, y = width / 2 + tileset.tileoffset.x * scale_x, -height / 2 + tileset.tileoffset.y * scale_y
        return transform.then(
            Transform(-1 if self.flips & _FLIP_X else 1, 0, 0, -1 if self.flips & _FLIP_Y else 1, x, y)
        )


class Numbering:
    """The tilesets of one map or template, each with the number of its first tile."""

    def __init__(self, tilesets: Iterable[tuple[int, Tileset]] = ()) -> None:
        self._tilesets = dict(tilesets)
        self._firsts = sorted(self._tilesets)

    def described(self) -> list[int]:
        """The numbers of the tiles that their tilesets say something about, without flips."""
        return [first + index for first, tileset in self._tilesets.items() for index in tileset.tiles]

    def tile(self, gid: int) -> Tile:
        """The tile that a number with flips stands for."""
        number = gid & _NUMBER_BITS
        if position := bisect_right(self._firsts, number):
            first = self._firsts[position - 1]
            tileset, index = self._tilesets[first], number - first
            if not tileset.count or index < tileset.count or index in tileset.tiles:
                return Tile(tileset, index, gid - number)
        raise SceneError(f"the tile number (gid) {number} is in no tileset")


def is_empty(gid: int) -> bool:
    """Whether a number stands for no tile. Flipping a selection in some tools sets the flips of empty cells too."""
    return not gid & _NUMBER_BITS
