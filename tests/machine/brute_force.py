"""Checks queries against shapely, one geometry at a time, with no tree and no pieces."""

import numpy as np
import shapely
from shapely import LineString, Point

from ecs_physics import Capsule, Circle, Shape, TileGrid

NEAR = 1e-6


def parts_of(body):
    """The layer of each geometry, its core in world coordinates, and its radius."""
    for part in body.shape.parts if body.shape else ():
        owner, geometries = (part, part.parts) if isinstance(part, Shape) else (body.shape, [part])
        for geometry in geometries:
            yield owner.layer or body.layer, _core(body, geometry), getattr(geometry, "radius", 0)


def _core(body, geometry):
    if isinstance(geometry, Circle):
        return Point(body.to_world(geometry.center))
    if isinstance(geometry, Capsule):
        return LineString([body.to_world(geometry.a), body.to_world(geometry.b)])
    if isinstance(geometry, TileGrid):  # A dug one may be in several parts.
        (x, y), (w, h) = geometry.origin, geometry.size
        cells = [
            shapely.box(x + c * w, y + r * h, x + c * w + w, y + r * h + h) for r, c in np.argwhere(geometry.cells)
        ]
        return shapely.transform(shapely.union_all(cells), lambda rows: np.array([body.to_world(p) for p in rows]))
    (path,) = [[body.to_world(point) for point in outline] for outline in geometry.outlines()]
    return shapely.Polygon(path) if geometry.area else LineString(path)


def _enters(thing, core, radius):
    if radius or core.area:
        return thing.distance(core) < radius - NEAR if radius else thing.intersects(core.buffer(-NEAR))
    # A line has no inside. Cutting it means passing from well on one side to well on the other.
    links = map(LineString, zip(core.coords, core.coords[1:], strict=False))
    return any(
        thing.crosses(link) and min(thing.boundary.distance(link), link.boundary.distance(thing)) > NEAR
        for link in links
    )


def check_queries(world, start, end, mask, ignore):
    chosen = {"mask": mask, "ignore": ignore}
    parts = [
        (body, core, radius)
        for body in world.bodies
        for layer, core, radius in parts_of(body)
        if body.enabled and body is not ignore and (not mask or layer.mask & mask)
    ]

    def gap(point, body=None):
        return min(
            (max(Point(point).distance(core) - r, 0) for owner, core, r in parts if body in (owner, None)), default=9e9
        )

    def entered_by(thing):
        return {body for body, core, radius in parts if _enters(thing, core, radius)}

    hit, every = world.raycast(start, end, chosen), world.raycast_all(start, end, chosen)
    assert all(gap(each.point, each.body) < NEAR for each in every)
    assert (hit is None and not every) or (hit.body is every[0].body and abs(hit.distance - every[0].distance) < NEAR)
    assert entered_by(LineString([start, end]) if start != end else Point(start)) <= {each.body for each in every}
    if hit and hit.distance > NEAR:
        assert not entered_by(LineString([start, hit.point]))
    batch = world.raycast_many(start, [end] * 64, chosen)
    assert batch.entity[0] == (hit.entity if hit else 0) and (not hit or batch.distance[0] == hit.distance)

    inside = world.query_point(start, chosen)
    assert entered_by(Point(start)) <= set(inside) and all(gap(start, body) < NEAR for body in inside)
    nearest = world.nearest(start, 1e3, chosen)
    assert abs(nearest.distance - gap(start)) < NEAR if nearest else gap(start) > 1e3 - NEAR
    around = world.overlap(Circle(1), start, chosen)
    assert all((body in around) == (gap(start, body) < 1) for body in world.bodies if abs(gap(start, body) - 1) > NEAR)
