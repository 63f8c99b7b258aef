"""Checks the arguments of `read_level` and `read_levels`, and picks a reader."""

import os
from numbers import Integral, Real

import numpy as np

from ecs_physics import InvalidValueError, SceneError
from ecs_physics.levels.documents import read_json, within
from ecs_physics.levels.ldtk.projects import read_ldtk
from ecs_physics.levels.level import Level, Listing
from ecs_physics.levels.ros import read_ros
from ecs_physics.levels.tiled.maps import MAP_SUFFIXES, MapReader
from ecs_physics.levels.tiled.worlds import read_world

_SUFFIXES = (*MAP_SUFFIXES, ".world", ".ldtk", ".yaml", ".yml")
_LEAST_SCALE, _MOST_SCALE = 1e-9, 1e9


def read_level(
    path: str | os.PathLike[str], *, level: str | int | None = None, scale: float = 1, y_up: bool | None = None
) -> Level:
    """Read a Tiled map, a ROS occupancy map, or one level of an LDtk project or of a Tiled world.

    A file that cannot be read is a `SceneError` with the file, the place and the cause.

    Args:
        path: The file. Its suffix is .tmx, .tmj, .xml or .world for Tiled, .ldtk for LDtk, .json for either, and
            .yaml or .yml for ROS.
        level: The name or the index of a level in an LDtk project or a Tiled world. None is the first.
        scale: The number of world units in one of the file's, which is a pixel in an editor and a metre in ROS.
        y_up: Whether y should point up. None keeps the file's way, which is down in an editor and up in ROS. True
            turns an editor's level over, so that its bottom edge is y = 0 and a grid's row 0 is the bottom one.
            False negates a ROS map's y.
    """
    name = _checked(path, scale, y_up)
    if level is not None and (isinstance(level, bool) or not isinstance(level, (str, Integral))):
        raise InvalidValueError(f"level must be the name or the index of a level, got {level!r}")
    with within(name):
        found = _open(name, float(scale), y_up)
        if not isinstance(found, Level):
            return _chosen(found, level)
    if level is not None:
        allowed = "an LDtk project or a Tiled world"
        raise InvalidValueError(f"level is only for {allowed}, and {name} holds a single map; got {level!r}")
    return found


def read_levels(path: str | os.PathLike[str], *, scale: float = 1, y_up: bool | None = None) -> list[Level]:
    """Read every level of an LDtk project or of a Tiled world, in the file's order. A single map gives a list of one.

    Each level has coordinates of its own, and its `position` says where it lies among the others. The arguments and
    the errors are those of `read_level`.
    """
    name = _checked(path, scale, y_up)
    with within(name):
        found = _open(name, float(scale), y_up)
        return [found] if isinstance(found, Level) else [read() for _, read in found]


def _checked(path: object, scale: float, y_up: object) -> str:
    if not isinstance(path, (str, bytes, os.PathLike)):
        raise SceneError(f"path must be the name of a file, as text or a Path, got {path!r}")
    if isinstance(scale, bool) or not isinstance(scale, Real) or not _LEAST_SCALE <= scale <= _MOST_SCALE:
        raise InvalidValueError(f"scale must be a number from {_LEAST_SCALE:g} to {_MOST_SCALE:g}, got {scale!r}")
    if y_up is not None and not isinstance(y_up, (bool, np.bool_)):
        raise InvalidValueError(f"y_up must be True, False or None, got {y_up!r}")
    return os.fsdecode(path)


def _open(path: str, scale: float, y_up: bool | None) -> Level | Listing:
    suffix = os.path.splitext(path)[1].lower()
    if suffix not in _SUFFIXES:
        raise SceneError(f"the suffix of a level's file must be one of {', '.join(_SUFFIXES)}, got {suffix!r}")
    if suffix in (".yaml", ".yml"):
        return read_ros(path, scale, y_up is None or bool(y_up))
    if suffix == ".world":
        return read_world(path, scale, bool(y_up))
    document = read_json(path) if suffix in (".json", ".ldtk") else None
    if document is not None and (suffix == ".ldtk" or document.keys() & {"levels", "worlds"}):
        return read_ldtk(path, document, scale, bool(y_up))
    return MapReader(scale, bool(y_up)).read(path, document)


def _chosen(levels: Listing, which: str | int | None) -> Level:
    if not levels:
        raise SceneError("it has no levels")
    for index, (name, read) in enumerate(levels):
        if which in (None, index, index - len(levels), name):
            return read()
    raise SceneError(f"it has no level {which!r}; its levels are {[name for name, _ in levels]}")
