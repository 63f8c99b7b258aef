"""The camera: which part of the world a picture shows, and which way up."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, TypeAlias

from ecs_physics.core import checks
from ecs_physics.core.errors import InvalidValueError
from ecs_physics.core.vectors import Point, PointLike, Vec2, unit

Size: TypeAlias = tuple[int, int]
Rect: TypeAlias = tuple[float, float, float, float]

Y_UP, Y_DOWN = (0.0, -1.0), (0.0, 1.0)
LEAST_SCALE, GREATEST_SCALE = 1e-12, 1e12
_SIDES = ("left", "bottom", "right", "top")
_FAR = 1e30  # A falling body, and so a camera that follows it, can pass the limit on coordinates.


class View:
    """An immutable camera. Give it a world rectangle to show, or a `center` and a `scale`.

    >>> View(center=(0, 0), scale=10, size=(200, 100)).to_screen((1, 2))
    Vec2d(110.0, 30.0)

    Args:
        rect: `(left, bottom, right, top)`, shown whole and undistorted. A `bottom` above `top` means y down.
            Anything with those four attributes, such as a `pygame.Rect`, is read by them.
        center: The world point in the middle of the picture.
        scale: The number of pixels in a world unit.
        size: The picture's width and height in pixels. Drawing replaces it with the real one.
        down: The world direction that points down the picture. None is y up, until drawing replaces it with
            y down for a world that has it so. x never runs to the left.
    """

    __slots__ = ("_center", "_down", "_rect", "_scale", "_size")

    def __init__(
        self,
        rect: Iterable[float] | None = None,
        *,
        center: PointLike | None = None,
        scale: float | None = None,
        size: Iterable[int] = (800, 600),
        down: PointLike | None = None,
    ) -> None:
        if (rect is None) == (scale is None) or (rect is not None and center is not None):
            given = f"rect={checks.show(rect)}, center={checks.show(center)}, scale={checks.show(scale)}"
            raise InvalidValueError(f"a View needs either a rect, or a center and a scale; got {given}")
        self._size = checked_size(size)
        self._down = None if down is None else unit(checks.direction("down", down))
        self._rect = None if rect is None else _checked_rect(rect)
        if self._rect is None:
            self._center = checks.point("center", (0, 0) if center is None else center, limit=_FAR)
            self._scale = checks.number("scale", scale, LEAST_SCALE, GREATEST_SCALE)
            return
        left, bottom, right, top = self._rect
        if self._down is None and bottom > top:
            self._down = Y_DOWN
        (sin, cos), width, height = map(abs, self.down), right - left, abs(top - bottom)
        fitting = min(self._size[0] / (width * cos + height * sin), self._size[1] / (width * sin + height * cos))
        self._center, self._scale = ((left + right) / 2, (bottom + top) / 2), min(fitting, GREATEST_SCALE)

    @property
    def center(self) -> Vec2:
        """The world point in the middle of the view."""
        return Vec2(*self._center)

    @property
    def scale(self) -> float:
        """The view's scale, in pixels for each world unit."""
        return self._scale

    @property
    def size(self) -> Size:
        """The picture's width and height in pixels."""
        return self._size

    @property
    def down(self) -> Vec2:
        """The world direction that points down the picture, at length 1."""
        return Vec2(*(self._down or Y_UP))

    @property
    def bounds(self) -> Rect:
        """The least world x and y, and then the greatest, of all that the view shows."""
        xs, ys = zip(*(self.to_world((x, y)) for x in (0, self._size[0]) for y in (0, self._size[1])), strict=True)
        return min(xs), min(ys), max(xs), max(ys)

    def to_screen(self, point: PointLike) -> Vec2:
        """Return a world point in pixels from the picture's top left corner."""
        (x, y), (a, b, c, d, e, f) = checks.point("point", point, limit=_FAR), matrix_of(self)
        return Vec2(a * x + b * y + e, c * x + d * y + f)

    def to_world(self, pixel: PointLike) -> Vec2:
        """Return the world point under a pixel, such as the mouse's."""
        x, y = checks.point("pixel", pixel, limit=_FAR)
        across = Vec2(*right_of(self.down)) * (x - self._size[0] / 2)
        return self.center + (across + self.down * (y - self._size[1] / 2)) / self._scale

    def _key(self) -> tuple[object, ...]:
        return self._center, self._scale, self._size, self._down

    def __eq__(self, other: object) -> bool:
        return isinstance(other, View) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        return f"View(center={self._center}, scale={self._scale}, size={self._size}, down={self._down})"


ViewLike: TypeAlias = View | Iterable[float] | None


def right_of(down: Point) -> Point:
    """The world direction that points right. Of the two, it is the one along x, so that nothing looks mirrored."""
    x, y = down
    return (y, -x) if y > 0 else (-y, x)


def checked_view(view: ViewLike) -> View | None:
    """A `view` argument as a View, or None to fit the scene."""
    return view if view is None or isinstance(view, View) else View(_checked_rect(view, "view", "None, a View or "))


def checked_size(size: Any) -> Size:
    """A picture's width and height."""
    try:
        width, height = size
        return checks.whole("size", width, 1, 16384), checks.whole("size", height, 1, 16384)
    except (TypeError, ValueError):
        raise checks.refuse("size", "a width and a height in whole pixels, from 1 to 16384", size) from None


def _checked_rect(rect: Any, name: str = "rect", others: str = "") -> Rect:
    # A pygame Rect unpacks to a corner and a size, so whatever names its sides is read by those names.
    named = all(hasattr(rect, side) for side in _SIDES)
    try:
        left, bottom, right, top = map(checks.as_float, [getattr(rect, side) for side in _SIDES] if named else rect)
    except (TypeError, ValueError):
        left = bottom = right = top = math.nan
    if left < right and bottom != top and all(abs(side) <= 1e11 for side in (left, bottom, right, top)):
        return left, bottom, right, top
    raise checks.refuse(name, f"{others}a finite (left, bottom, right, top) with left < right and bottom != top", rect)


def matrix_of(view: View) -> tuple[float, float, float, float, float, float]:
    """The numbers a to f, such that a world point lands on the pixel `(a*x + b*y + e, c*x + d*y + f)`."""
    down, scale, (x, y) = view._down or Y_UP, view._scale, view._center
    a, b, c, d = (scale * each for each in (*right_of(down), *down))
    return a, b, c, d, view._size[0] / 2 - a * x - b * y, view._size[1] / 2 - c * x - d * y


def settled(view: View, size: Size, down: Point) -> View:
    """The same camera on a picture of this size, and this way up unless it has its own."""
    if view._rect:
        return View(view._rect, size=size, down=view._down or down)
    return View(center=view._center, scale=view._scale, size=size, down=view._down or down)
