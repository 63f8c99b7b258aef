"""Saves, loads and adds scene files, and turns what is wrong with one into a `SceneError`."""

import os
from collections.abc import Callable
from typing import TypeVar

from ecs_physics.core.errors import SceneError
from ecs_physics.persistence.scene import disk, text, types
from ecs_physics.persistence.scene.decode import decode
from ecs_physics.persistence.scene.describe import describe
from ecs_physics.persistence.scene.faults import Fault, spelled
from ecs_physics.persistence.scene.layout import laid_out
from ecs_physics.runtime.simulation import Simulation

Result = TypeVar("Result")


def save_scene(simulation: Simulation, path: str | os.PathLike[str]) -> None:
    """Write a world's scene. If that fails, an older file is left whole."""
    name = disk.checked_path(path)
    try:
        disk.write(name, laid_out(describe(simulation)).encode())
    except Fault as fault:
        raise SceneError(f"{name}: cannot be saved: {fault.cause}") from None


def read_scene(path: str | os.PathLike[str], use: Callable[[types.Scene], Result]) -> Result:
    """Decode a scene file, and return what `use` makes of it."""
    name, source = disk.checked_path(path), ""
    try:
        source = text.decoded(disk.read(name))
        return use(decode(source))
    except Fault as fault:
        spot = fault.spot or text.find(source, fault.place)
        where = [name, *(["line {}, column {}".format(*spot)] if spot else [])]
        message = ": ".join(filter(None, (", ".join(where), spelled(fault.place), fault.cause)))
    except MemoryError:
        message = f"{name}: there is not enough memory to load it"
    # Raised out here, so that its traceback does not keep a large scene in memory.
    raise SceneError(message)
