"""Drawing fits in with what pygame programs have."""

import pymunk
import pytest

from ecs_physics import Body, Circle, Shape, World
from ecs_physics.draw import View, draw_pygame
from ecs_physics.draw.palette import BACKGROUND
from ecs_physics.draw.pygame_painter import _sprite


def test_a_rect_is_a_corner_and_a_size(pygame):
    for kind in pygame.Rect, getattr(pygame, "FRect", pygame.Rect):
        rect = kind(100, 50, 80, 60)
        for view in View(rect, size=(80, 60)), draw_pygame(pygame.Surface((80, 60)), World(), rect):
            assert view.to_world((0, 0)) == rect.topleft and view.to_world((80, 60)) == rect.bottomright


def test_a_pymunk_box_is_still_read_with_y_up():
    assert View(pymunk.BB(1, 2, 9, 8)) == View((1, 2, 9, 8))


@pytest.mark.parametrize("radius", [10, 80], ids=["sprite", "large"])
def test_discs_need_nothing_that_plain_pygame_lacks(radius, pygame, monkeypatch):
    class PlainSurface(pygame.Surface):
        width = height = size = property()

    smoothscale = pygame.transform.smoothscale

    def plain_smoothscale(surface, size):
        return smoothscale(surface, size, PlainSurface(size, pygame.SRCALPHA))

    monkeypatch.delattr(pygame.draw, "aacircle", raising=False)
    monkeypatch.setattr(pygame.transform, "smoothscale", plain_smoothscale)
    _sprite.cache_clear()
    world, surface = World(), PlainSurface((200, 200))
    world.spawn(Body("static"), Shape(Circle(radius)))
    draw_pygame(surface, world, (-100, -100, 100, 100), legend=False)
    _sprite.cache_clear()
    assert surface.get_at((97 + radius, 100))[:3] != BACKGROUND == surface.get_at((104 + radius, 100))[:3]
