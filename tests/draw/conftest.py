import numpy as np
import pytest

from ecs_physics.draw import draw_pygame, extras, render


@pytest.fixture
def pygame(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    module = extras.pygame()
    yield module
    module.quit()


@pytest.fixture(params=["pillow", "pygame"])
def picture(request, pygame):
    """Draws with either painter, and gives the pixels by row and column."""

    def draw(world, view=None, size=(200, 200), **options):
        options = {"legend": False} | options
        if request.param == "pillow":
            return np.asarray(render(world, size, view, **options)).astype(int)
        surface = pygame.Surface(size)
        draw_pygame(surface, world, view, **options)
        return pygame.surfarray.array3d(surface).swapaxes(0, 1).astype(int)

    return draw
