"""The viewer's table: a row for each layer, with its ray switch and its row of the collision matrix."""

from ecs_physics import Layer, Vec2, World
from ecs_physics.draw.camera import Size
from ecs_physics.draw.legend import short, swatch
from ecs_physics.draw.marks import Disc, Fill, Line, Mark, Text, box
from ecs_physics.draw.palette import BACKGROUND, INK, MUTED, PANEL, RAY, layer_color, mix

_TOP, _PAD, _NAMES, _TITLE = 38, 10, 160, 18
_ON, _OFF = mix(BACKGROUND, INK, 0.75), mix(BACKGROUND, INK, 0.12)


class Panel:
    """It sits in the window's top right corner."""

    def __init__(self, layers: list[Layer], window: Size) -> None:
        self._layers, count = layers, len(layers)
        room = (window[0] // 2 - _NAMES - 2 * _PAD) // max(count, 1), (window[1] - 130) // (count + 1)
        self._cell = Vec2(*(min(max(each, 8), 22) for each in room))
        self.width = _NAMES + max(count * int(self._cell.x), 56) + 2 * _PAD if layers else 0
        self._left = window[0] - self.width
        self._height = _TITLE + (count + 1) * self._cell.y + 2 * _PAD
        self._grid = Vec2(self._left + _PAD + _NAMES, _TOP + _PAD + _TITLE + self._cell.y)

    def holds(self, pixel: Vec2) -> bool:
        """Whether a pixel is on the panel."""
        return bool(self._layers) and pixel.x >= self._left and _TOP <= pixel.y < _TOP + self._height

    def cell_at(self, pixel: Vec2) -> tuple[Layer | None, Layer | None]:
        """The layers of the row and of the column under a pixel. The names are in no column."""
        column, row = int((pixel.x - self._grid.x) // self._cell.x), int((pixel.y - self._grid.y) // self._cell.y)
        if not 0 <= row < len(self._layers) or column >= len(self._layers):
            return None, None
        return self._layers[row], self._layers[column] if column >= 0 else None

    def middle_of(self, row: int, column: int) -> Vec2:
        """The pixel in the middle of a cell."""
        return self._grid + Vec2((column + 0.5) * self._cell.x, (row + 0.5) * self._cell.y)

    def marks(self, world: World, unseen: set[Layer]) -> list[Mark]:
        """A lit cell is a pair that collides, and a lit dot a layer that the ray can hit."""
        if not self._layers:
            return []
        left, title, (width, height) = self._left + _PAD, _TOP + _PAD + 6, self._cell - (3, 3)
        marks: list[Mark] = [
            Fill([box(self._left, _TOP, self.width, self._height)], PANEL),
            Text((left, title), "ray hits", MUTED),
            Text((self._grid.x + 1, title), "collides", MUTED),
        ]
        matrix = world.collision_matrix.tolist()
        for row, layer in enumerate(self._layers):
            y, seen = self.middle_of(row, 0).y, layer not in unseen
            marks += [*swatch(*self.middle_of(-1, row), layer_color(layer)), *swatch(left + 40, y, layer_color(layer))]
            marks += [
                Text((left, y), str(row + 1) if row < 9 else "", MUTED),
                Disc((left + 20, y), 5, RAY if seen else BACKGROUND, RAY if seen else MUTED),
                Text((left + 52, y), short(layer.name, 14), INK if seen else MUTED),
            ]
            for column, other in enumerate(self._layers):
                x, top = self._grid.x + column * self._cell.x + 1, y - height / 2
                on = matrix[layer.number - 1][other.number - 1]
                marks.append(Fill([box(x, top, width, height)], _ON if on else _OFF))
                if not on:
                    marks.append(Line(((x + 2, top + height - 2), (x + width - 2, top + 2)), MUTED))
        return marks
