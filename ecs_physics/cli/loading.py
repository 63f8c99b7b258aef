"""Makes a world from the file that a command names: a scene, a level, or a whole world of levels."""

import json
import os
import warnings

from ecs_physics import InvalidValueError, Layer, SceneError, World
from ecs_physics.core.layers import LAYER_COUNT
from ecs_physics.persistence.scene.disk import MAX_BYTES

_EDITOR_SUFFIXES = (".tmx", ".tmj", ".xml", ".world", ".ldtk")
_OCCUPANCY_SUFFIXES = (".yaml", ".yml")
_EDITOR_KEYS = {"tilewidth", "levels", "worlds"}
_PIXELS_A_METRE = 32


def load_world(path: str, level: str | None = None) -> World:
    """Load a scene, or spawn all of a file's levels or the one named `level`, as static bodies with y up."""
    suffix = os.path.splitext(path)[1].lower()
    if suffix in _OCCUPANCY_SUFFIXES:
        return _level_world(path, level, length_unit=1)
    if suffix in _EDITOR_SUFFIXES:
        return _level_world(path, level, _PIXELS_A_METRE)
    try:
        world = World.load(path)
    except SceneError:
        if suffix != ".json" or not _is_from_an_editor(path):
            raise
    else:
        if level is None:
            return world
        world.close()
        raise InvalidValueError(f"--level is only for an LDtk project or a Tiled world, and {path} is a scene")
    return _level_world(path, level, _PIXELS_A_METRE)


def _is_from_an_editor(path: str) -> bool:
    if not os.path.isfile(path) or os.path.getsize(path) > MAX_BYTES:
        return False
    try:
        with open(path, "rb") as file:
            document = json.load(file)
    except (OSError, ValueError, RecursionError):
        return False
    return isinstance(document, dict) and bool(document.keys() & _EDITOR_KEYS)


def _level_world(path: str, which: str | None, length_unit: float) -> World:
    """The first level keeps its own coordinates, and the others lie around it as they do in the editor."""
    from ecs_physics.levels import read_level, read_levels
    from ecs_physics.levels.level import names_from_the_back

    levels = read_levels(path, y_up=True) if which is None else [read_level(path, level=which, y_up=True)]
    if not levels:
        raise SceneError(f"{path}: it has no levels")
    world = World(gravity=(0, -9.81 * length_unit), length_unit=length_unit)
    try:
        layers = _physics_layers(world, list(dict.fromkeys(name for level in levels for name in level.names)), path)
        for level in levels:
            for name in names_from_the_back(level):
                level.spawn(world, name, layer=layers[name], offset=level.position - levels[0].position)
    except BaseException:
        world.close()
        raise
    return world


def _physics_layers(world: World, names: list[str], path: str) -> dict[str, Layer]:
    if len(names) > LAYER_COUNT:
        sharing = f"the last {len(names) - LAYER_COUNT + 1} share {names[LAYER_COUNT - 1]!r}"
        warnings.warn(f"{path} has {len(names)} layers and a world holds {LAYER_COUNT}, so {sharing}", stacklevel=1)
    layers: list[Layer] = []
    for name in names[:LAYER_COUNT]:
        layers.append(world.create_layer(_unused(name or "unnamed", layers)))
    return {name: layers[min(index, LAYER_COUNT - 1)] for index, name in enumerate(names)}


def _unused(name: str, layers: list[Layer]) -> str:
    while any(layer.name == name for layer in layers):
        name += "'"
    return name
