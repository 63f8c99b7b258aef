"""Make clean polygons from sprites, masks and outlines as they come."""

import math
import reprlib
from collections.abc import Iterator, Mapping, Set
from numbers import Real
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from ecs_physics import GeometryError, InvalidValueError, Polygon
from ecs_physics.levels.tracing import solid_pixels, trace

# The limits of `Polygon`.
_MAX_POINTS = 10_000
_MAX_COORDINATE = 1e9
_THINNEST = 1e-9
_THINNEST_SHARE = 1e-12

_SNAP_BITS = (40, 32, 22)
"""How many bits of each coordinate to keep, in turn. With 22, no three points make a sliver that `Polygon` refuses."""

_SOURCES = "a 2D bool array, an image, a surface, a mask, a ring of (x, y) points, or have __geo_interface__"


def polygons(source: Any, *, tolerance: float = 0, scale: float = 1) -> list[Polygon]:
    """Return polygons, with their holes, that cover the solid parts of a picture or an outline.

    The source is a 2D bool array, a Pillow image or pygame surface (solid where alpha is over 127), a pygame mask, a
    ring of points, or anything with `__geo_interface__`. The pixel at `[row][col]` covers x from `col` to `col + 1` and
    y from `row` to `row + 1`. An outline that touches or crosses itself is repaired, and parts with no area are left
    out. The result is simplified to within `tolerance`, in the source's units, and then multiplied by `scale`.

    >>> [each.area for each in polygons([(0, 0), (2, 2), (2, 0), (0, 2)])]
    [1.0, 1.0]
    """
    if not (_is_number(tolerance) and 0 <= tolerance <= _MAX_COORDINATE):
        raise InvalidValueError(f"tolerance must be a number from 0 to 1e+09, got {reprlib.repr(tolerance)}")
    if not (_is_number(scale) and 0 < scale <= _MAX_COORDINATE):
        raise InvalidValueError(f"scale must be a number above 0 and at most 1e+09, got {reprlib.repr(scale)}")
    areas = _read(source)
    if tolerance and areas:
        areas = _simplify(areas, float(tolerance))
    scaled = shapely.transform(shapely.GeometryCollection(areas), lambda points: points * float(scale))
    if areas and _reach(scaled) > _MAX_COORDINATE:
        raise GeometryError(f"source times scale must be within ±1e+09, got a coordinate of {_reach(scaled):g}")
    return as_polygons(scaled)


def as_polygons(areas: shapely.Geometry) -> list[Polygon]:
    """Return the polygons that cover the areas in a valid shapely geometry."""
    return [polygon for area in _areas_in(areas) for polygon in _convert(area, _SNAP_BITS)]


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _read(source: Any) -> list[shapely.Polygon]:
    """The valid areas of a source, none of which overlaps another."""
    if hasattr(source, "__geo_interface__"):
        source = source.__geo_interface__
    if isinstance(source, Mapping):
        return _read_geojson(source)
    solid = solid_pixels(source)
    return _repair([source]) if solid is None else trace(solid)


def _read_geojson(source: Mapping[str, Any]) -> list[shapely.Polygon]:
    try:
        members = list(_members(source))
    except (AttributeError, LookupError, TypeError):
        raise GeometryError(f"source must be a GeoJSON geometry or feature, got {reprlib.repr(source)}") from None
    outlines = [rings for _, rings in members if rings is not None]
    if members and not outlines:
        raise GeometryError(f"source must enclose an area, got a {members[0][0]}; for a line, use Chain")
    areas = [area for rings in outlines for area in _repair(rings)]
    return _areas_in(shapely.union_all(areas)) if len(outlines) > 1 else areas


def _members(source: Mapping[str, Any]) -> Iterator[tuple[str, list[Any] | None]]:
    """The type and the rings of each geometry in a GeoJSON object. Points and open lines have None for rings."""
    kind = source["type"]
    if kind == "Feature":
        yield from _members(source["geometry"]) if source["geometry"] else ()
    elif kind in ("FeatureCollection", "GeometryCollection"):
        for member in source["features" if kind == "FeatureCollection" else "geometries"]:
            yield from _members(member)
    elif kind in ("Polygon", "MultiPolygon"):
        for rings in [source["coordinates"]] if kind == "Polygon" else source["coordinates"]:
            yield kind, [[point[:2] for point in ring] for ring in rings]
    elif kind in ("LinearRing", "LineString"):
        path = [tuple(point[:2]) for point in source["coordinates"]]
        yield kind, [path] if path[:1] == path[-1:] else None
    else:
        yield kind, None


def _repair(rings: list[Any]) -> list[shapely.Polygon]:
    """The valid areas within an outline, which comes first, and its holes."""
    paths = [_points(ring) for ring in rings]
    if not paths or len(paths[0]) < 3:
        return []
    outline, *holes = (np.concatenate((path, path[:1])) for path in paths if len(path) >= 3)
    return _areas_in(shapely.make_valid(shapely.Polygon(outline, holes)))


def _points(ring: Any) -> NDArray[np.float64]:
    try:
        points = None if isinstance(ring, (str, bytes, Set)) else np.array([tuple(point) for point in ring])
    except (TypeError, ValueError):
        points = None
    if points is None or points.dtype.kind not in "fiu" or (len(points) and points.shape[1:] != (2,)):
        raise GeometryError(f"source must be {_SOURCES}, got {reprlib.repr(ring)}")
    if not np.all(np.abs(points) < 1e100):  # Beyond that, shapely's products overflow.
        raise GeometryError(f"source must have finite coordinates, got {reprlib.repr(ring)}")
    return points.astype(np.float64)


def _simplify(areas: list[shapely.Polygon], tolerance: float) -> list[shapely.Polygon]:
    """Simplify all rings together, so that none comes to cross another.

    They go in as lines. Of a ring, shapely would drop the first point too, and could then stray past the tolerance.
    """
    rings, owners = shapely.get_rings(areas, return_index=True)
    lines = shapely.MultiLineString([ring.coords for ring in rings])
    simple = shapely.get_parts(shapely.simplify(lines, tolerance, preserve_topology=True))
    points, ring_numbers = shapely.get_coordinates(simple, return_index=True)
    loops = np.asarray(shapely.linearrings(points, indices=ring_numbers))
    rebuilt = np.asarray(shapely.polygons(loops, indices=owners))
    return _areas_in(_mended(shapely.MultiPolygon(list(rebuilt))))


def _mended(area: shapely.Geometry) -> shapely.Geometry:
    """An area that was valid until its points moved a little. The default repair could fill a hole that touches."""
    return shapely.make_valid(area, method="structure", keep_collapsed=False)


def _areas_in(geometry: shapely.Geometry) -> list[shapely.Polygon]:
    if isinstance(geometry, shapely.Polygon):
        return [] if geometry.is_empty else [geometry]
    return [area for part in getattr(geometry, "geoms", ()) for area in _areas_in(part)]


def _reach(geometry: shapely.Geometry) -> float:
    return float(np.abs(shapely.bounds(geometry)).max())


def _convert(area: shapely.Polygon, snap_bits: tuple[int, ...]) -> list[Polygon]:
    """An area as polygons: one, unless it has too many points, or rounding has left it with slivers."""
    if shapely.get_num_coordinates(area) - 1 - len(area.interiors) > _MAX_POINTS:
        return [polygon for half in _halves(area) for polygon in _convert(half, snap_bits)]
    reach = _reach(area)
    if area.area <= max(_THINNEST, _THINNEST_SHARE * reach) * area.length:
        return []
    outline, *holes = (shapely.get_coordinates(ring)[:-1].tolist() for ring in shapely.get_rings(area))
    try:
        return [Polygon(outline, holes)]
    except GeometryError:
        if not snap_bits:
            raise
    # The crossings that a repair adds are rounded, and so can lie a hair off an edge. Snapping closes such gaps.
    snapped = shapely.set_precision(_mended(area), math.ldexp(1, math.frexp(reach)[1] - snap_bits[0]))
    return [polygon for part in _areas_in(snapped) for polygon in _convert(part, snap_bits[1:])]


def _halves(area: shapely.Polygon) -> list[shapely.Polygon]:
    """The parts of an area on either side of a cut across its longer extent."""
    left, bottom, right, top = area.bounds
    if right - left > top - bottom:
        middle = (left + right) / 2
        boxes = [shapely.box(left, bottom, middle, top), shapely.box(middle, bottom, right, top)]
    else:
        middle = (bottom + top) / 2
        boxes = [shapely.box(left, bottom, right, middle), shapely.box(left, middle, right, top)]
    whole = area if area.is_valid else _mended(area)  # Mending takes more than linear time in the number of holes.
    return [part for half in shapely.intersection(whole, boxes) for part in _areas_in(half)]
