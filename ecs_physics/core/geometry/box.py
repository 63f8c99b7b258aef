"""The rectangle."""

from typing import Any

from ecs_physics.core.checks import number, point
from ecs_physics.core.elementary import cos_sin
from ecs_physics.core.errors import GeometryError
from ecs_physics.core.geometry.base import Geometry
from ecs_physics.core.geometry.exact import in_ring
from ecs_physics.core.geometry.limits import length, require_thick
from ecs_physics.core.geometry.paths import as_outline
from ecs_physics.core.geometry.piece import MassData, Piece
from ecs_physics.core.memo import new
from ecs_physics.core.vectors import PointLike, Vec2, rotated

_ORIGIN = (0.0, 0.0)


class Box(Geometry, tag="box"):
    """A rectangle around `center`, turned about it by `angle`."""

    __slots__ = ("_angle", "_height", "_width")

    def __init__(self, width: float, height: float, center: PointLike = _ORIGIN, angle: float = 0.0) -> None:
        self._width = width = length("width", width)
        self._height = height = length("height", height)
        self._angle = angle = number("angle", angle, error=GeometryError)
        x, y = middle = _ORIGIN if center is _ORIGIN else point("center", center, GeometryError)
        w, h = width / 2, height / 2
        reach = abs(x) + abs(y) + w + h
        require_thick("width", width, reach)
        require_thick("height", height, reach)
        if angle:
            cos, sin = cos_sin(angle)
            (px, py), (qx, qy) = rotated((w, h), cos, sin), rotated((w, -h), cos, sin)
        else:
            px, py, qx, qy = w, h, w, -h
        corners = (x - px, y - py), (x + qx, y + qy), (x + px, y + py), (x - qx, y - qy)
        self._known_pieces = (new(Piece, (corners, 0.0, None, ())),)
        self._known_mass_data = new(MassData, (width * height, middle, (w * w + h * h) / 3))

    @property
    def width(self) -> float:
        """The box's full size along x before it is turned, in world units."""
        return self._width

    @property
    def height(self) -> float:
        """The box's full size along y before it is turned, in world units."""
        return self._height

    @property
    def center(self) -> Vec2:
        """The middle of the box, in its body's frame."""
        return Vec2(*self._known_mass_data.centroid)

    @property
    def angle(self) -> float:
        """How far the box is turned about its middle, in radians counter-clockwise."""
        return self._angle

    def outlines(self) -> list[list[Vec2]]:
        """Return one loop through the box's four corners."""
        return [as_outline(self._known_pieces[0].points)]

    def _arguments(self) -> dict[str, Any]:
        center = self._known_mass_data.centroid
        return {"width": self._width, "height": self._height, "center": center, "angle": self._angle}

    def _contains(self, x: float, y: float) -> bool:
        return in_ring(self._known_pieces[0].points, x, y)
