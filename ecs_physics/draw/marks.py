"""All that a painter must know how to paint. Places and sizes are in pixels, from the top left corner."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from ecs_physics.draw.palette import Color

Pixel: TypeAlias = Sequence[float]
Path: TypeAlias = Sequence[Pixel]


class Fill(NamedTuple):
    """The union of some polygons. Its colour may have an opacity."""

    polygons: Sequence[Path]
    color: Color


class Line(NamedTuple):
    """A smooth line through some points."""

    path: Path
    color: Color
    width: float = 1.4


class Disc(NamedTuple):
    """A filled circle, with a rim if that has a colour."""

    center: Pixel
    radius: float
    color: Color
    rim: Color | None = None


class Text(NamedTuple):
    """One line of text, placed by the middle of its left edge."""

    at: Pixel
    text: str
    color: Color


Mark: TypeAlias = Fill | Line | Disc | Text

Measure: TypeAlias = Callable[[str], float]
"""A text's width in a painter's font."""


def box(left: float, top: float, width: float, height: float) -> Path:
    """A rectangle as a closed path."""
    right, bottom = left + width, top + height
    return [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
