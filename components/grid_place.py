"""A body with a grid as it was at one moment, so that a hit or a contact can name its cell whenever it is asked."""

from typing import NamedTuple

from ecs_physics.components.body_state import BodyState
from ecs_physics.components.shape import Shape
from ecs_physics.core.geometry.chunks import Cell
from ecs_physics.core.geometry.nearest_cell import cell_met
from ecs_physics.core.memo import new
from ecs_physics.core.vectors import Point, rotated
from ecs_physics.engine.protocol import Touch


class GridPlace(NamedTuple):
    """A shape and its pose."""

    shape: Shape
    position: Point
    rotation: Point

    def cell(self, part: int, point: Point, inward: Point) -> Cell | None:
        """Return the cell at a world point on a part's surface, or None if no grid is there."""
        (x, y), (cos, sin), parts = self.position, self.rotation, self.shape.parts[part : part + 1]
        geometries = [each for one in parts for each in (one.parts if isinstance(one, Shape) else [one])]
        local = rotated((point[0] - x, point[1] - y), cos, -sin)
        return cell_met([each for each in geometries if not isinstance(each, Shape)], local, rotated(inward, cos, -sin))


class KnownCell(NamedTuple):
    """Stands in for a place whose cell has been worked out, as it is for bytes and pickles."""

    known: Cell | None

    def cell(self, part: int, point: Point, inward: Point) -> Cell | None:
        """Return the cell."""
        return self.known


Places = tuple[GridPlace | KnownCell | None, GridPlace | None]
"""The places of the two bodies of a touch, in the order of its key."""


def cell_of(places: Places, touch: Touch) -> Cell | None:
    """Return the cell that a touch has met. Of two grids, it is that of the first."""
    first, second = places
    point, normal = (touch.x, touch.y), (touch.normal_x, touch.normal_y)
    cell = first.cell(touch.part_a, point, (-touch.normal_x, -touch.normal_y)) if first else None
    return cell or (second.cell(touch.part_b, point, normal) if second else None)


def place_of(body: BodyState) -> GridPlace | None:
    """Return a body's place, or None if it has no grid or is destroyed."""
    rigid = body.rigid
    if rigid and rigid.model.has_grid:
        return new(GridPlace, (body.shape, rigid.position(), rigid.rotation()))
    return None
