"""The forms that editors draw, and the geometry that each becomes once it is moved, turned, flipped and stretched."""

import math
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias

from ecs_physics import Box, Capsule, Chain, Circle, Geometry, GeometryError, Polygon, Segment
from ecs_physics.levels.outlines import polygons

Point: TypeAlias = tuple[float, float]
Kind: TypeAlias = Literal["rectangle", "ellipse", "capsule", "polygon", "polyline"]

_HALF_TURN_STEPS = 24


class Transform(NamedTuple):
    """The affine map from (x, y) to (xx * x + xy * y + dx, yx * x + yy * y + dy)."""

    xx: float = 1.0
    xy: float = 0.0
    yx: float = 0.0
    yy: float = 1.0
    dx: float = 0.0
    dy: float = 0.0

    def apply(self, x: float, y: float) -> Point:
        """Map one point."""
        return self.xx * x + self.xy * y + self.dx, self.yx * x + self.yy * y + self.dy

    @property
    def linear(self) -> "Transform":
        """The map without its shift."""
        return self._replace(dx=0.0, dy=0.0)

    def then(self, outer: "Transform") -> "Transform":
        """The map that applies this one first and `outer` second."""
        return Transform(
            outer.xx * self.xx + outer.xy * self.yx,
            outer.xx * self.xy + outer.xy * self.yy,
            outer.yx * self.xx + outer.yy * self.yx,
            outer.yx * self.xy + outer.yy * self.yy,
            *outer.apply(self.dx, self.dy),
        )


def turn(degrees: float) -> Transform:
    """The rotation from the x axis towards the y axis."""
    # Rounding makes quarter turns exact, and hides the last bits in which systems' sines differ.
    cos, sin = round(math.cos(math.radians(degrees)), 13), round(math.sin(math.radians(degrees)), 13)
    return Transform(cos, -sin, sin, cos)


_HALF_CIRCLE = [turn(180 * step / _HALF_TURN_STEPS).apply(1, 0) for step in range(_HALF_TURN_STEPS + 1)]


class Figure(NamedTuple):
    """A form that has `points`, or that fills the rectangle from (0, 0) to `size`."""

    kind: Kind
    size: Point = (0.0, 0.0)
    points: Sequence[Point] = ()

    def geometries(self, transform: Transform) -> list[Geometry]:
        """The figure's geometry after `transform`. One with no area gives a line, and a mere point gives nothing."""
        if self.kind in ("polygon", "polyline"):
            points = [transform.apply(*point) for point in self.points]
            return _solid(points) if self.kind == "polygon" else _line(points)
        width, height = self.size
        if not width or not height:
            return _line([transform.apply(0, 0), transform.apply(width, height)])
        centred = Transform(dx=width / 2, dy=height / 2).then(transform)
        if self.kind == "rectangle":
            return [_rectangle(abs(width), abs(height), centred)]
        if self.kind == "ellipse":
            return [_rounded(0, Transform(xx=width / 2, yy=height / 2).then(centred))]
        radius, reach = min(abs(width), abs(height)) / 2, max(abs(width), abs(height)) / 2
        upright = Transform(radius, 0, 0, radius) if abs(height) > abs(width) else Transform(0, radius, radius, 0)
        return [_rounded(reach / radius - 1, upright.then(centred))]


def moved(geometry: Geometry, transform: Transform) -> list[Geometry]:
    """A figure's round form or line after a `transform` that only scales, flips and shifts."""
    stretch = abs(transform.xx)
    if isinstance(geometry, Circle):
        return [Circle(geometry.radius * stretch, transform.apply(*geometry.center))]
    if isinstance(geometry, Capsule):
        return [Capsule(transform.apply(*geometry.a), transform.apply(*geometry.b), geometry.radius * stretch)]
    return _line([transform.apply(*point) for point in geometry.outlines()[0]])


def _rectangle(width: float, height: float, transform: Transform) -> Geometry:
    xx, xy, yx, yy, x, y = transform
    if xy == yx == 0 or xx == yy == 0:
        return Box(abs(xx * width + xy * height), abs(yx * width + yy * height), center=(x, y))
    corners = (-1, -1), (1, -1), (1, 1), (-1, 1)
    return Polygon([transform.apply(across * width / 2, down * height / 2) for across, down in corners])


def _rounded(reach: float, transform: Transform) -> Geometry:
    """Everything within 1 of the line from (0, -reach) to (0, reach). Stretched unevenly, it becomes a polygon."""
    xx, xy, yx, yy, x, y = transform
    radius, other_radius = math.sqrt(xx * xx + yx * yx), math.sqrt(xy * xy + yy * yy)
    if math.isclose(radius, other_radius) and abs(xx * xy + yx * yy) <= 1e-9 * radius * radius:
        if reach:
            return Capsule(transform.apply(0, -reach), transform.apply(0, reach), radius)
        return Circle(radius, center=(x, y))
    cap = _HALF_CIRCLE if reach else _HALF_CIRCLE[:-1]
    return Polygon([transform.apply(side * u, side * (v + reach)) for side in (1, -1) for u, v in cap])


def _solid(points: list[Point]) -> list[Geometry]:
    if len(set(points)) < 3:
        return _line(points)
    with suppress(GeometryError):
        return [Polygon(points)]
    return [*polygons(points)] or _line(points)


def _line(points: list[Point]) -> list[Geometry]:
    links = [(a, b) for a, b in pairwise(points) if a != b]
    if len(links) > 1:
        with suppress(GeometryError):  # A chain may not cross itself, but separate segments may.
            return [Chain(points)]
    return [Segment(a, b) for a, b in links]
