"""Where Tiled draws the cells and the objects of a map of each orientation, in pixels with y down."""

from typing import Any, NamedTuple

from ecs_physics import SceneError
from ecs_physics.levels.figures import Point, Transform
from ecs_physics.levels.tiled.records import Map

_ORIENTATIONS = ("orthogonal", "isometric", "staggered", "hexagonal")


class Lattice(NamedTuple):
    """A map's cells. A cell's *anchor*, on which its tile stands, is the bottom left corner of the box around it."""

    size: Point
    """The size of the whole map."""
    outline: tuple[Point, ...]
    """The corners of a cell from its anchor, clockwise on the screen."""
    steps: Transform
    """From a cell's column and row to its anchor, but for the stagger."""
    stagger: Point = (0.0, 0.0)
    """How far every other row is moved along x, and every other column along y."""
    staggered_parity: int = 1
    projection: Transform = Transform()
    """From the coordinates of objects to the screen."""

    def anchors(self, columns: Any, rows: Any) -> tuple[Any, Any]:
        """The x and the y of the anchor of one cell, or of arrays of cells."""
        (x, y), (along_x, along_y), parity = self.steps.apply(columns, rows), self.stagger, self.staggered_parity
        return x + along_x * (rows % 2 == parity), y + along_y * (columns % 2 == parity)


def lattice_of(header: Map) -> Lattice:
    """The cells of a map."""
    width, height, columns, rows = header.tilewidth, header.tileheight, header.width, header.height
    if header.orientation not in _ORIENTATIONS:
        allowed = ", ".join(_ORIENTATIONS)
        raise SceneError(f"the orientation {header.orientation!r} cannot be read; it must be one of {allowed}")
    if header.orientation == "orthogonal":
        rectangle = (0, 0), (0, -height), (width, -height), (width, 0)
        return Lattice((columns * width, rows * height), rectangle, Transform(xx=width, yy=height, dy=height))
    if header.orientation == "isometric":
        projection = isometric_projection(width, height, rows)
        diamond = (0, -height / 2), (width / 2, -height), (width, -height / 2), (width / 2, 0)
        steps = Transform(width / 2, -width / 2, height / 2, height / 2, projection.dx - width / 2, height)
        size = (columns + rows) * width // 2, (columns + rows) * height // 2
        return Lattice(size, diamond, steps, projection=projection)
    return _staggered(header)


def isometric_projection(width: int, height: int, rows: int) -> Transform:
    """From the ground of an isometric map to the screen. On the ground, both sides of a cell count `height` pixels."""
    return Transform(width / height / 2, -width / height / 2, 0.5, 0.5, rows * width // 2, 0.0)


def _staggered(header: Map) -> Lattice:
    """Hexagons, or diamonds, which are hexagons whose straight sides have no length. Tiled keeps to whole pixels."""
    side = max(header.hexsidelength, 0) if header.orientation == "hexagonal" else 0
    by_columns, columns, rows = header.staggeraxis == "x", header.width, header.height
    side_x, side_y = (side, 0) if by_columns else (0, side)
    slant_x, slant_y = int((header.tilewidth - side_x) / 2), int((header.tileheight - side_y) / 2)
    step_x, step_y = slant_x + side_x, slant_y + side_y
    width, height = step_x + slant_x, step_y + slant_y
    if not (width and height):
        raise SceneError(f"the cells of a {header.orientation} map must be at least 2 pixels wide and high")
    corners = (
        (0, -slant_y), (0, -step_y), (slant_x, -height), (step_x, -height),
        (width, -step_y), (width, -slant_y), (step_x, 0), (slant_x, 0),
    )  # fmt: skip
    outline, parity = tuple(dict.fromkeys(corners)), int(header.staggerindex != "even")
    if by_columns:
        size = columns * step_x + slant_x, rows * height + step_y * (columns > 1)
        return Lattice(size, outline, Transform(xx=step_x, yy=height, dy=height), (0, step_y), parity)
    size = columns * width + step_x * (rows > 1), rows * step_y + slant_y
    return Lattice(size, outline, Transform(xx=width, yy=step_y, dy=height), (step_x, 0), parity)
