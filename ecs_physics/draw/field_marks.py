"""How fields look: a lattice of small signs that say what a body would feel there."""

import math
from collections.abc import Iterator

from ecs_physics import Fluid, Vec2
from ecs_physics.core.fields import Field
from ecs_physics.core.geometry.base import contains
from ecs_physics.core.vectors import Point
from ecs_physics.draw.camera import Size
from ecs_physics.draw.figures import Figure
from ecs_physics.draw.marks import Line, Mark
from ecs_physics.draw.palette import BACKGROUND, Color, mix

_SPACING = 44.0
"""Pixels."""
_WAVE = [(-6.0, 1.0), (-3.0, -1.5), (0.0, 0.0), (3.0, 1.5), (6.0, -1.0)]


def field_marks(figure: Figure, field: Field, matrix: tuple[float, ...], size: Size, color: Color) -> list[Mark]:
    """Arrows along a gravity, chevrons along a flow, and waves in a still fluid. `matrix` is from the body's frame."""
    a, b, c, d, e, f = matrix
    color, marks = mix(BACKGROUND, color, 0.55), list[Mark]()
    for x, y in _lattice(figure, matrix, size, 0.8 if isinstance(field, Fluid) else 1.0):
        at, way = Vec2(a * x + b * y + e, c * x + d * y + f), _way_at(field, Vec2(x, y))
        ahead = Vec2(a * way.x + b * way.y, c * way.x + d * way.y).normalized()
        aside = ahead.perpendicular()
        if not way.length:
            marks += [Line([at + each for each in _WAVE], color, 1.1)] if isinstance(field, Fluid) else []
        elif isinstance(field, Fluid):
            tips = at - ahead * 0.5, at + ahead * 4.5
            marks += [Line([tip - ahead * 4 - aside * 4, tip, tip - ahead * 4 + aside * 4], color, 1.1) for tip in tips]
        else:
            tip = at + ahead * 6
            head = [tip - ahead * 4 - aside * 3, tip, tip - ahead * 4 + aside * 3]
            marks += [Line([at - ahead * 6, tip], color, 1.1), Line(head, color, 1.1)]
    return marks


def _way_at(field: Field, point: Vec2) -> Vec2:
    if isinstance(field, Fluid):
        return Vec2(*field.flow)
    falling = min(1.0, field.radius / point.length) ** 2 if field.radius and point.length else 1.0
    return Vec2(*field.acceleration) - point.normalized() * (field.pull * falling)


def _lattice(figure: Figure, matrix: tuple[float, ...], size: Size, spacing: float) -> Iterator[Point]:
    """The points of the body's frame that are inside the figure and may be in the picture. They move with the body."""
    a, b, c, d, e, f = matrix
    if not len(figure.boxes) or not (square := a * a + c * c):
        return
    corners = [(x - e, y - f) for x in (0, size[0]) for y in (0, size[1])]
    seen = [(a * x + c * y) / square for x, y in corners], [(b * x + d * y) / square for x, y in corners]
    step, axes = spacing * _SPACING / math.sqrt(square), []
    for low, high, places in zip(figure.boxes[:, :2].min(axis=0), figure.boxes[:, 2:].max(axis=0), seen, strict=True):
        count = max(round((high - low) / step), 1)
        own = (high - low) / count
        first, end = (min(max((each - low) / own, 0), count) for each in (min(places), max(places)))
        axes.append([float(low + (index + 0.5) * own) for index in range(math.floor(first), math.ceil(end))])
    yield from ((x, y) for x in axes[0] for y in axes[1] if contains(figure.geometry, (x, y)))
