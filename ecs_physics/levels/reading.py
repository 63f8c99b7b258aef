"""Checks `read_level`'s arguments, and picks a reader by the file's suffix."""

import os
from numbers import Integral, Real

import numpy as np

from ecs_physics import InvalidValueError, SceneError
from ecs_physics.levels.ldtk import read_ldtk
from ecs_physics.levels.level import Level
from ecs_physics.levels.ros import read_ros
from ecs_physics.levels.tiled.maps import read_tiled

_SUFFIXES = (".tmx", ".tmj", ".json", ".ldtk", ".yaml", ".yml")
_LEAST_SCALE, _MOST_SCALE = 1e-9, 1e9


def read_level(
    path: str | os.PathLike[str], *, level: str | int | None = None, scale: float = 1, y_up: bool | None = None
) -> Level:
    """Read a Tiled map (.tmx, .tmj, .json), a level of an LDtk project (.ldtk) or a ROS occupancy map (.yaml).

    A file that cannot be read is a `SceneError` with the file, the place and the cause.

    Args:
        path: The file, whose suffix chooses the reader.
        level: The name or the index of a level in an LDtk project. None is the first.
        scale: The number of world units in one of the file's, which is a pixel in an editor and a metre in ROS.
        y_up: Whether y should point up. None keeps the file's way, which is down in an editor and up in ROS. True
            turns an editor's level over, so that its bottom edge is y = 0 and a grid's row 0 is the bottom one.
            False negates a ROS map's y.
    """
    if not isinstance(path, (str, bytes, os.PathLike)):
        raise SceneError(f"path must be the name of a file, as text or a Path, got {path!r}")
    if isinstance(scale, bool) or not isinstance(scale, Real) or not _LEAST_SCALE <= scale <= _MOST_SCALE:
        raise InvalidValueError(f"scale must be a number from {_LEAST_SCALE:g} to {_MOST_SCALE:g}, got {scale!r}")
    if y_up is not None and not isinstance(y_up, (bool, np.bool_)):
        raise InvalidValueError(f"y_up must be True, False or None, got {y_up!r}")
    if level is not None and (isinstance(level, bool) or not isinstance(level, (str, Integral))):
        raise InvalidValueError(f"level must be the name or the index of an LDtk level, got {level!r}")
    name = os.fsdecode(path)
    suffix = os.path.splitext(name)[1].lower()
    if suffix not in _SUFFIXES:
        raise SceneError(f"{name}: the suffix of a level's file must be one of {', '.join(_SUFFIXES)}, got {suffix!r}")
    if suffix == ".ldtk":
        return read_ldtk(name, level, float(scale), bool(y_up))
    if level is not None:
        raise InvalidValueError(f"level is only for an LDtk project, and {name} holds a single map; got {level!r}")
    if suffix in (".yaml", ".yml"):
        return read_ros(name, float(scale), y_up is None or bool(y_up))
    return read_tiled(name, float(scale), bool(y_up))
