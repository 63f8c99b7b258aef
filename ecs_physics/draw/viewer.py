"""A window in which to watch a world and poke at it."""

import contextlib
import os
import sys
from collections.abc import Iterator
from typing import Any

from ecs_physics import PhysicsError, World
from ecs_physics.draw import extras
from ecs_physics.draw.camera import Size, ViewLike, checked_size, checked_view
from ecs_physics.draw.scene import checked_world
from ecs_physics.draw.viewer_controls import Controls
from ecs_physics.draw.viewer_screen import show

__all__ = ["view"]

_UNSEEN = {"dummy", "offscreen", "evdev"}


def view(world: World, size: Size = (1100, 700), view: ViewLike = None, *, title: str = "ecs_physics") -> None:
    """Run the world in a resizable window, until that is closed. The window lists its keys.

    What is done there is done to this very world. With no display it raises `PhysicsError`.
    """
    controls = Controls(checked_world(world), checked_size(size), checked_view(view))
    pygame, was_paused = extras.pygame(), world.paused
    try:
        _open_window(pygame, controls.size, title)
        clock = pygame.time.Clock()
        while controls.running:
            show(pygame.display.get_surface(), controls)
            pygame.display.flip()
            for event in pygame.event.get():
                controls.handle(event)
            controls.advance(clock.tick(60) / 1000)
    except KeyboardInterrupt:
        pass
    finally:
        controls.release()
        world.paused = was_paused
        pygame.display.quit()


def _open_window(pygame: Any, size: Size, title: str) -> None:
    # Only the display is started: the mixer would complain on machines with no sound.
    try:
        with _quiet():
            pygame.display.init()
        # With no display, SDL falls back on a driver that shows nothing, and nobody could close that window.
        driver = pygame.display.get_driver()
        if driver in _UNSEEN and driver not in os.environ.get("SDL_VIDEODRIVER", "").lower():
            raise pygame.error("none was found")
        pygame.display.set_mode(size, pygame.RESIZABLE)
    except pygame.error as error:
        reason = " ".join(str(error).split())
        raise PhysicsError(
            f"the viewer needs a display ({reason}); for a picture, use: ecs-physics run SCENE --out picture.png"
        ) from None
    pygame.display.set_caption(title)
    pygame.key.set_repeat(300, 30)


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """Hide what the drivers that SDL tries in turn write to the process's standard error."""
    if not sys.platform.startswith("linux") or sys.__stderr__ is None:
        yield
        return
    saved = os.dup(2)
    try:
        with open(os.devnull, "wb") as sink:
            os.dup2(sink.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
