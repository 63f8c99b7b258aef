"""Paint with Pillow. It has no smooth edges of its own, so the picture is painted larger and then reduced."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

from ecs_physics import World
from ecs_physics.draw import extras
from ecs_physics.draw.camera import Size, ViewLike, checked_size
from ecs_physics.draw.marks import Disc, Fill, Line, Mark, Path
from ecs_physics.draw.palette import BACKGROUND, Color, checked_background
from ecs_physics.draw.picture import compose
from ecs_physics.draw.scene import Rays

if TYPE_CHECKING:
    from PIL.Image import Image

_FONT_SIZE = 12


def render(
    world: World,
    size: Size = (800, 600),
    view: ViewLike = None,
    *,
    rays: Rays = (),
    legend: bool = True,
    contacts: bool = True,
    background: Color = BACKGROUND,
) -> Image:
    """Return a smooth RGB picture of the world. It needs no display, and changes nothing.

    Args:
        world: What to draw.
        size: The width and height in pixels.
        view: A `View`, or `(left, bottom, right, top)`. None fits the scene, with gravity pointing down.
        rays: Each is `(start, end)` or `(start, end, filter)`. It is cast, and shown with its hit point and normal.
        legend: Whether to name the layers and signs along the top, in at most a third of the picture.
        contacts: Whether to mark where bodies that are awake touch.
        background: Its red, green and blue, by default (21, 24, 32). The other colours are made for a dark one.
    """
    size, color = checked_size(size), checked_background(background) or BACKGROUND
    return paint(compose(world, size, view, rays, legend, contacts, measure, blended=False)[0], size, color)


def measure(text: str) -> float:
    """The width of a text."""
    return float(_font(3).getlength(text)) / 3


def paint(marks: list[Mark], size: Size, background: Color) -> Image:
    """A new picture of these marks."""
    pixels = size[0] * size[1]
    zoom = 3 if pixels <= 2_500_000 else 2 if pixels <= 10_000_000 else 1
    image: Image = extras.pillow("Image").new("RGB", (size[0] * zoom, size[1] * zoom), background)
    pen = extras.pillow("ImageDraw").Draw(image)
    for mark in marks:
        if isinstance(mark, Line):
            pen.line(_zoomed(mark.path, zoom), mark.color, max(round(mark.width * zoom), 1), "curve")
        elif isinstance(mark, Fill):
            polygons = [_zoomed(polygon, zoom) for polygon in mark.polygons]
            if len(mark.color) == 4:
                _tint(image, polygons, mark.color)
            else:
                for polygon in polygons:
                    pen.polygon(polygon, mark.color)
        elif isinstance(mark, Disc):
            (x, y), radius = _zoomed([mark.center], zoom)[0], (mark.radius + (0.6 if mark.rim else 0)) * zoom
            pen.ellipse((x - radius, y - radius, x + radius, y + radius), mark.color, mark.rim, round(1.4 * zoom))
        else:
            pen.text(_zoomed([mark.at], zoom)[0], mark.text, mark.color, _font(zoom), "lm")
    return image.reduce(zoom)


def _zoomed(path: Path, zoom: int) -> list[tuple[float, float]]:
    return [(x * zoom, y * zoom) for x, y in path]


def _tint(image: Image, polygons: list[list[tuple[float, float]]], color: Color) -> None:
    """Blend through one mask, so that polygons which share an edge show no seam."""
    if not polygons:
        return
    xs, ys = zip(*(point for polygon in polygons for point in polygon), strict=True)
    left, top = int(min(xs)), int(min(ys))
    mask = extras.pillow("Image").new("L", (int(max(xs)) - left + 1, int(max(ys)) - top + 1))
    pen = extras.pillow("ImageDraw").Draw(mask)
    for polygon in polygons:
        pen.polygon([(x - left, y - top) for x, y in polygon], color[3])
    image.paste(color[:3], (left, top), mask)


@functools.cache
def _font(zoom: int) -> Any:
    return extras.pillow("ImageFont").load_default(_FONT_SIZE * zoom)
