"""The forms that shapes and queries are made of, as immutable values."""

from ecs_physics.core.geometry.base import Geometry
from ecs_physics.core.geometry.box import Box
from ecs_physics.core.geometry.grid import TileGrid
from ecs_physics.core.geometry.lines import Chain, Segment
from ecs_physics.core.geometry.polygon import Polygon
from ecs_physics.core.geometry.rounded import Capsule, Circle
from ecs_physics.core.geometry.triangle import Triangle
from ecs_physics.core.geometry.triangle_query import point_in_triangle, points_in_triangle

__all__ = [
    "Box",
    "Capsule",
    "Chain",
    "Circle",
    "Geometry",
    "Polygon",
    "Segment",
    "TileGrid",
    "Triangle",
    "point_in_triangle",
    "points_in_triangle",
]
