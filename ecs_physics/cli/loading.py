"""Makes a world from the file that a command names: a scene, or a level."""

import json
import os
import warnings

from ecs_physics import Layer, SceneError, World
from ecs_physics.core.layers import LAYER_COUNT
from ecs_physics.persistence.scene.disk import MAX_BYTES

_EDITOR_SUFFIXES = (".tmx", ".tmj", ".ldtk")
_OCCUPANCY_SUFFIXES = (".yaml", ".yml")
_PIXELS_A_METRE = 32


def load_world(path: str) -> World:
    """Load a scene, or spawn every layer of a level as static bodies, with y up."""
    suffix = os.path.splitext(path)[1].lower()
    if suffix in _OCCUPANCY_SUFFIXES:
        return _level_world(path, length_unit=1)
    if suffix in _EDITOR_SUFFIXES:
        return _level_world(path, _PIXELS_A_METRE)
    try:
        return World.load(path)
    except SceneError:
        if suffix != ".json" or not _is_tiled_map(path):
            raise
    return _level_world(path, _PIXELS_A_METRE)


def _is_tiled_map(path: str) -> bool:
    if not os.path.isfile(path) or os.path.getsize(path) > MAX_BYTES:
        return False
    try:
        with open(path, "rb") as file:
            document = json.load(file)
    except (OSError, ValueError, RecursionError):
        return False
    return isinstance(document, dict) and "tilewidth" in document


def _level_world(path: str, length_unit: float) -> World:
    from ecs_physics.levels import read_level

    level = read_level(path, y_up=True)
    world = World(gravity=(0, -9.81 * length_unit), length_unit=length_unit)
    names = level.names
    if len(names) > LAYER_COUNT:
        sharing = f"the last {len(names) - LAYER_COUNT + 1} share {names[LAYER_COUNT - 1]!r}"
        warnings.warn(f"{path} has {len(names)} layers and a world holds {LAYER_COUNT}, so {sharing}", stacklevel=1)
    try:
        layers: list[Layer] = []
        for name in names[:LAYER_COUNT]:
            layers.append(world.create_layer(_unused(name or "unnamed", layers)))
        order = list(enumerate(names))
        if path.lower().endswith(".ldtk"):  # LDtk lists the front layer first, and later bodies are drawn in front.
            ranks = {name.partition("/")[0]: -index for index, name in order}
            order.sort(key=lambda pair: ranks[pair[1].partition("/")[0]])
        for index, name in order:
            level.spawn(world, name, layer=layers[min(index, LAYER_COUNT - 1)])
    except BaseException:
        world.close()
        raise
    return world


def _unused(name: str, layers: list[Layer]) -> str:
    while any(layer.name == name for layer in layers):
        name += "'"
    return name
