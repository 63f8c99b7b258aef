"""Animated GIFs."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from ecs_physics import PhysicsError, World
from ecs_physics.core import checks
from ecs_physics.core.attributes import NoNewAttributes
from ecs_physics.core.files import save_file
from ecs_physics.draw import extras
from ecs_physics.draw.camera import Size, ViewLike, checked_size, checked_view, settled
from ecs_physics.draw.framing import Extent, down_of, extent_of, fitted
from ecs_physics.draw.gif import write_gif
from ecs_physics.draw.legend import NO_LEGEND, legend_of
from ecs_physics.draw.palette import BACKGROUND, Color, checked_background
from ecs_physics.draw.picture import marks_of
from ecs_physics.draw.pillow_painter import measure, paint
from ecs_physics.draw.scene import Rays, Scene, checked_world, describe, upright

if TYPE_CHECKING:
    from PIL.Image import Image

_SHORTEST = 2  # Hundredths of a second. Browsers slow a shorter frame down to ten.
_STILL = 10


class Recorder(NoNewAttributes):
    """A recording of a world, which is saved as a looping GIF that plays at the speed of `world.time`.

    It keeps poses and no pixels, and paints when it saves. The arguments are those of `render`;
    `view=None` is one fixed view that fits the whole recording.
    """

    _instead = "give it when you make the Recorder"

    def __init__(
        self,
        world: World,
        size: Size = (640, 480),
        view: ViewLike = None,
        *,
        legend: bool = True,
        contacts: bool = True,
        background: Color = BACKGROUND,
    ) -> None:
        extras.pillow("Image")  # Fail now, and not after a long simulation.
        self._world, self._size, camera = checked_world(world), checked_size(size), checked_view(view)
        self._view = camera and settled(camera, self._size, upright(world))
        self._legend, self._contacts = checks.flag("legend", legend), checks.flag("contacts", contacts)
        self._background = checked_background(background) or BACKGROUND
        self._down = down_of(world)
        self._extent: Extent | None = None
        self._scenes: list[Scene] = []
        self._times: list[float] = []

    def capture(self, rays: Rays = ()) -> None:
        """Add the world as it is now, with rays as `render` takes them."""
        scene = describe(self._world, self._view, rays, self._contacts, blended=False)
        if self._view is None:
            extent = extent_of(self._world, scene.rays, self._down)
            self._extent = extent.joined(*self._extent) if self._extent else extent
        self._scenes.append(scene)
        self._times.append(self._world.time)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the GIF. It shows at most 50 frames a second, and leaves out captures that come faster.

        A save that fails or is interrupted leaves the old file as it was.
        """
        if not isinstance(path, (str, os.PathLike)) or Path(path).suffix.lower() != ".gif":
            raise checks.refuse("path", "a file name that ends in .gif", path)
        if not self._scenes:
            raise PhysicsError("there is nothing to save yet; call capture() after each step that should be a frame")
        legend = legend_of(self._scenes, self._size, measure) if self._legend else NO_LEGEND
        view = fitted(self._extent, self._size, self._down, legend.height) if self._extent else self._view
        assert view is not None

        def picture(index: int) -> Image:
            return paint(marks_of(self._scenes[index], view, legend), self._size, self._background)

        samples = [picture(index) for index in {(len(self) - 1) * quarter // 4 for quarter in range(5)}]
        frames = ((picture(index), delay) for index, delay in _schedule(self._times))
        save_file(path, lambda file: write_gif(file, frames, samples))

    def __len__(self) -> int:
        """The number of captures."""
        return len(self._scenes)


def _schedule(times: list[float]) -> list[tuple[int, int]]:
    """Which captures to show, and each one's hundredths of a second. Rounding does not add up."""
    shown, clock, gap = [(0, 0)], 0.0, _STILL / 100
    never_stepped = min(times) == max(times)
    for index in range(1, len(times) + 1):
        passed = times[index] - times[index - 1] if index < len(times) else -1.0
        gap = passed if passed > 0 else gap
        # After the last capture or a rollback, and if the world never stepped, the gap before serves again.
        clock += gap if passed or never_stepped else 0.0
        tick = round(clock * 100)
        if tick - shown[-1][1] >= _SHORTEST:
            shown.append((index, tick))
        elif index == len(times):
            shown.append((index, shown[-1][1] + _SHORTEST))
    return [(index, shown[place + 1][1] - tick) for place, (index, tick) in enumerate(shown[:-1])]
