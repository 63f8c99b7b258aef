"""Levels from Tiled, LDtk and ROS occupancy maps, and clean polygons from sprites and outlines."""

from importlib.util import find_spec as _find_spec

for _module in ("shapely", "yaml", "PIL", "zstandard"):
    if _find_spec(_module) is None:
        raise ImportError(f'levels need {_module}; in the checkout, run: pip install ".[levels]"', name=_module)

from ecs_physics.levels.layers import LevelObject, LevelTile  # noqa: E402
from ecs_physics.levels.level import Level  # noqa: E402
from ecs_physics.levels.outlines import polygons  # noqa: E402
from ecs_physics.levels.reading import read_level, read_levels  # noqa: E402

__all__ = ["Level", "LevelObject", "LevelTile", "polygons", "read_level", "read_levels"]
