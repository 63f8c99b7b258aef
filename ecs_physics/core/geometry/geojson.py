"""A geometry as GeoJSON, which is how shapely and other libraries take one in."""

from itertools import pairwise
from typing import Any

from ecs_physics.core.vectors import Point

Ring = list[Point]


def lines_of(paths: list[Ring]) -> dict[str, Any]:
    """Return paths that have no inside."""
    if len(paths) == 1:
        return {"type": "LineString", "coordinates": paths[0]}
    return {"type": "MultiLineString", "coordinates": paths}


def areas_of(loops: list[Ring]) -> dict[str, Any]:
    """Return the solid that is on the left of some closed loops. Each hole goes to the smallest loop around it."""
    polygons = [[loop] for loop in loops if _area(loop) > 0]
    for hole in (loop for loop in loops if _area(loop) < 0):
        (ax, ay), (bx, by) = hole[:2]
        around = (each for each in polygons if len(polygons) == 1 or _encloses(each[0], (ax + bx) / 2, (ay + by) / 2))
        min(around, key=lambda polygon: _area(polygon[0]), default=[]).append(hole)
    if len(polygons) == 1:
        return {"type": "Polygon", "coordinates": polygons[0]}
    return {"type": "MultiPolygon", "coordinates": polygons}


def _area(loop: Ring) -> float:
    x, y = loop[0]
    return sum((ax - x) * (by - y) - (bx - x) * (ay - y) for (ax, ay), (bx, by) in pairwise(loop)) / 2


def _encloses(loop: Ring, x: float, y: float) -> bool:
    sides = (side for side in pairwise(loop) if (side[0][1] > y) != (side[1][1] > y))
    return sum(x < ax + (y - ay) / (by - ay) * (bx - ax) for (ax, ay), (bx, by) in sides) % 2 == 1
