"""Paint on a pygame surface."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

from ecs_physics import World
from ecs_physics.core import checks
from ecs_physics.draw import extras
from ecs_physics.draw.camera import View, ViewLike, checked_size
from ecs_physics.draw.marks import Disc, Fill, Line, Mark, Pixel
from ecs_physics.draw.palette import BACKGROUND, INK, Color, checked_background
from ecs_physics.draw.picture import compose
from ecs_physics.draw.scene import Rays

if TYPE_CHECKING:
    from pygame import Surface

_LARGEST_SPRITE = 40
_FINE = 3  # How many times larger a sprite is drawn than it is shown.


def draw_pygame(
    surface: Surface,
    world: World,
    view: ViewLike = None,
    *,
    rays: Rays = (),
    legend: bool = True,
    contacts: bool | None = None,
    background: Color | None = BACKGROUND,
) -> View:
    """Draw the world on a surface, at its bodies' render positions, and return the view that was used.

    The arguments are those of `render`. With `background=None` it draws over what the surface holds.
    `contacts=None` marks them while at most 40 bodies are awake in the view, which keeps a large pile fast.
    `view=None` fits the scene anew at each call; pass the result back in to keep the camera still.
    """
    if not isinstance(surface, extras.pygame().Surface):
        raise checks.refuse("surface", "a pygame.Surface", surface)
    color = checked_background(background)
    marks, used = compose(world, checked_size(surface.get_size()), view, rays, legend, contacts, measure, blended=True)
    if color:
        surface.fill(color)
    paint(surface, marks)
    return used


def measure(text: str) -> float:
    """The width of a text."""
    return float(_label(text, INK).get_width())


def paint(surface: Surface, marks: list[Mark]) -> None:
    """Paint marks over what the surface holds."""
    draw = extras.pygame().draw
    for mark in marks:
        if type(mark) is Line:
            if mark.width >= 2:
                draw.lines(surface, mark.color, False, mark.path, 2)
            draw.aalines(surface, mark.color, False, mark.path)
        elif type(mark) is Fill:
            if len(mark.color) == 4:
                _tint(surface, mark)
            else:
                for polygon in mark.polygons:
                    draw.polygon(surface, mark.color, polygon)
        elif type(mark) is Disc:
            (x, y), radius, color, rim = mark
            if radius > _LARGEST_SPRITE:
                _disc(surface, (x, y), round(radius), color, rim, 1)
            else:
                sprite = _sprite(round(radius * _FINE), color, rim)
                half = sprite.get_width() / 2 - 1
                surface.blit(sprite, (x - half, y - half))
        elif not isinstance(mark, (Line, Fill, Disc)):
            label = _label(mark.text, mark.color)
            surface.blit(label, label.get_rect(midleft=mark.at))


def _disc(surface: Surface, center: Pixel, radius: int, color: Color, rim: Color | None, width: int) -> None:
    draw = extras.pygame().draw
    circle = getattr(draw, "aacircle", draw.circle)  # Only pygame-ce has smooth circles.
    circle(surface, rim or color, center, radius)
    if rim:
        circle(surface, color, center, radius - width)


@functools.lru_cache(maxsize=512)
def _sprite(fine_radius: int, color: Color, rim: Color | None) -> Any:
    """Copying a small disc is several times faster than drawing it, and it can have a radius between pixels."""
    pygame, side = extras.pygame(), 2 * (fine_radius // _FINE) + 5
    sheet = pygame.Surface((side * _FINE, side * _FINE), pygame.SRCALPHA)
    sheet.fill((*(rim or color), 0))
    _disc(sheet, sheet.get_rect().center, fine_radius + (1 if rim else 0), color, rim, _FINE + 1)
    return pygame.transform.smoothscale(sheet, (side, side))


def _tint(surface: Surface, mark: Fill) -> None:
    """`pygame.draw` does not blend, so the polygons go on a sheet of their own."""
    if not mark.polygons:
        return
    pygame = extras.pygame()
    xs, ys = zip(*(point for polygon in mark.polygons for point in polygon), strict=True)
    area = surface.get_rect().clip(min(xs), min(ys), max(xs) - min(xs) + 2, max(ys) - min(ys) + 2)
    sheet = pygame.Surface(area.size, pygame.SRCALPHA)
    for polygon in mark.polygons:
        pygame.draw.polygon(sheet, mark.color, [(x - area.x, y - area.y) for x, y in polygon])
    surface.blit(sheet, area)


@functools.lru_cache(maxsize=512)
def _label(text: str, color: Color) -> Any:
    # A font does not outlive `pygame.quit()`, but what it rendered does.
    font = extras.pygame().font
    font.init()
    return font.Font(None, 19).render(text, True, color)
