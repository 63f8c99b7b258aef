"""Finds the tile that a number stands for, and where Tiled draws it."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from ecs_physics import SceneError
from ecs_physics.levels.documents import Table, checked, referred_path
from ecs_physics.levels.figures import Point, Transform, turn
from ecs_physics.levels.images import open_image
from ecs_physics.levels.tiled import records
from ecs_physics.levels.tiled.lattices import isometric_projection

_FLIP_X, _FLIP_Y, _FLIP_DIAGONAL, _THIRD_TURN = 1 << 31, 1 << 30, 1 << 29, 1 << 28
_NUMBER_BITS = (1 << 28) - 1
_PLAIN_TILE = records.Tile()


class Tileset:
    """A tileset, with the path of the file that holds it."""

    def __init__(self, table: Table, path: str) -> None:
        self.record = record = checked(table, records.Tileset)
        self.path = path
        if record.objectalignment not in (*records.ALIGNMENTS, "unspecified"):
            raise SceneError(f"the objectalignment {record.objectalignment!r} is unknown")
        self.tiles = record.tiles if isinstance(record.tiles, dict) else {tile.id: tile for tile in record.tiles}
        for index, properties in record.tileproperties.items():
            tile = self.tiles.setdefault(index, records.Tile())
            tile.properties, tile.propertytypes = properties, record.tilepropertytypes.get(index, {})
        self.is_collection = not record.image and any(tile.image or tile.imagewidth for tile in self.tiles.values())
        """Whether each tile has an image of its own."""
        # Tiled goes by the image, so the count may be out of date. Old files have neither.
        self.count = max(
            record.tilecount,
            self._fitting(record.imagewidth, record.tilewidth) * self._fitting(record.imageheight, record.tileheight),
        )
        self._sizes: dict[int, tuple[int, int]] = {}

    def size_of(self, index: int) -> tuple[int, int]:
        """The size of a tile's image in pixels. As in Tiled, an image of its own beats a stated size."""
        if index not in self._sizes:
            own = self.tiles.get(index, _PLAIN_TILE)
            size = own.width or own.imagewidth, own.height or own.imageheight
            if own.image and not (own.width and own.height):
                with suppress(SceneError), open_image(referred_path(self.path, own.image)) as image:
                    size = image.size
            self._sizes[index] = size[0] or self.record.tilewidth, size[1] or self.record.tileheight
        return self._sizes[index]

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
    def type(self) -> str:
        """The tile's class."""
        return self.record.class_ or self.record.type

    @property
    def place(self) -> str:
        """How a message names the tile."""
        return f"tile {self.id} of the tileset {self.tileset.record.name!r} in {self.tileset.path}"

    @property
    def size(self) -> Point:
        """The size of the tile's image in pixels."""
        size = self.tileset.size_of(self.id)
        if not all(size):
            raise SceneError(f"tile {self.id} of the tileset {self.tileset.record.name!r} has no width or no height")
        return size

    @property
    def ground(self) -> Transform:
        """The map from the coordinates of the tile's collision shapes to its image."""
        grid = self.tileset.record.grid
        if grid.orientation != "isometric" or not (grid.width and grid.height):
            return Transform()
        return isometric_projection(grid.width, grid.height, 1)._replace(dy=self.size[1] - grid.height)

    def placement(self, width: float, height: float, orientation: str) -> Transform:
        """The map from the tile's image to a rectangle of this size whose bottom left corner is at (0, 0)."""
        tileset, (image_width, image_height) = self.tileset.record, self.size
        scale_x, scale_y = width / image_width, height / image_height
        if tileset.fillmode == "preserve-aspect-fit":
            scale_x = scale_y = min(scale_x, scale_y)
        transform = Transform(scale_x, 0, 0, scale_y, -scale_x * image_width / 2, -scale_y * image_height / 2)
        degrees = 0
        if orientation == "hexagonal":  # Here the diagonal flip's bit means a sixth of a turn.
            degrees = 60 * bool(self.flips & _FLIP_DIAGONAL) + 120 * bool(self.flips & _THIRD_TURN)
        elif self.flips & _FLIP_DIAGONAL:
            transform, width, height = transform.then(Transform(0, 1, 1, 0)), height, width
        x, y = width / 2 + tileset.tileoffset.x * scale_x, -height / 2 + tileset.tileoffset.y * scale_y
        flips = Transform(xx=-1 if self.flips & _FLIP_X else 1, yy=-1 if self.flips & _FLIP_Y else 1)
        return transform.then(flips).then(turn(degrees)._replace(dx=x, dy=y))


class Numbering:
    """The tilesets of one map or template, each with the number of its first tile."""

    def __init__(self, tilesets: Iterable[tuple[int, Tileset]] = ()) -> None:
        self._tilesets = dict(tilesets)
        self._firsts = sorted(self._tilesets)

    def described(self) -> list[int]:
        """The numbers of the tiles that their tilesets say something about, without flips."""
        return [first + index for first, tileset in self._tilesets.items() for index in tileset.tiles]

    def numbers_of(self, tileset: Tileset) -> Iterator[int]:
        """The numbers of the tiles that a tileset is known to have, without flips."""
        indices = tileset.tiles if tileset.is_collection else range(tileset.count)
        return (first + index for first, each in self._tilesets.items() if each is tileset for index in indices)

    def tile(self, gid: int) -> Tile:
        """The tile that a number with flips stands for. A tileset has all numbers up to the next one's first."""
        number = gid & _NUMBER_BITS
        if not (position := bisect_right(self._firsts, number)):
            raise SceneError(f"the tile number (gid) {number} is in no tileset")
        first = self._firsts[position - 1]
        return Tile(self._tilesets[first], number - first, gid - number)


def is_empty(gid: int) -> bool:
    """Whether a number stands for no tile. Flipping a selection in some tools sets the flips of empty cells too."""
    return not gid & _NUMBER_BITS
