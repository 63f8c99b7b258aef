"""Scene files: a world as JSON that people can write by hand.

Loading goes from the disk (`scene_disk`) to plain JSON values (`scene_text`), to the format's types (`scene_types`,
`scene_decode`), to a world (`scene_build`). Saving goes back by `scene_describe` and `scene_layout`.
"""

import os
from collections.abc import Callable

from ecs_physics.core.errors import SceneError
from ecs_physics.persistence import scene_disk, scene_text
from ecs_physics.persistence.scene_build import AnyWorld, build
from ecs_physics.persistence.scene_decode import decode
from ecs_physics.persistence.scene_describe import describe
from ecs_physics.persistence.scene_faults import Fault, spelled
from ecs_physics.persistence.scene_layout import laid_out
from ecs_physics.systems.simulation import Simulation


def save_scene(simulation: Simulation, path: str | os.PathLike[str]) -> None:
    """Write a world's scene. If that fails, an older file is left whole."""
    name = scene_disk.checked_path(path)
    try:
        scene_disk.write(name, laid_out(describe(simulation)).encode())
    except Fault as fault:
        raise SceneError(f"{name}: cannot be saved: {fault.cause}") from None


def load_scene(path: str | os.PathLike[str], world_class: Callable[..., AnyWorld]) -> AnyWorld:
    """A new world from a scene file."""
    name, text = scene_disk.checked_path(path), ""
    try:
        text = scene_text.decoded(scene_disk.read(name))
        return build(decode(text), world_class)
    except Fault as fault:
        spot = fault.spot or scene_text.find(text, fault.place)
        where = [name, *(["line {}, column {}".format(*spot)] if spot else [])]
        message = ": ".join(filter(None, (", ".join(where), spelled(fault.place), fault.cause)))
    except MemoryError:
        message = f"{name}: there is not enough memory to load it"
    # Raised out here, so that its traceback does not keep a large scene in memory.
    raise SceneError(message)
