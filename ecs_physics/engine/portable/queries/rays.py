"""Casts single rays through the broadphase. The kernel's batches and fans are only shortcuts to the same answers.

The trees can only be searched by boxes, which cannot cut a ray short at a hit. So a ray is followed in stretches that
double in length, each searched as a box, until it has hit something.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from ecs_physics.core.planar import size
from ecs_physics.engine.portable.queries.queries import Filter, margin_in, select_colliders
from ecs_physics.engine.portable.queries.ray_piece import PieceHit, Ray, precedes, ray_meets
from ecs_physics.engine.portable.vector import Box, box_between, box_grown, cross, over, rotation_by, times
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.protocol import HitArrays, RayHit

FIRST_STRETCH = 4.0
"""This length in metres changes no answer."""


def ray_between(start: complex, end: complex) -> Ray:
    """Return the ray from one point to another."""
    length = size(end - start)
    return Ray(start, end, over(end - start, length) if length > 0 else 0j, length)


def ray_at_angle(origin: complex, angle: float, length: float) -> Ray:
    """Return one ray of a fan."""
    direction = rotation_by(angle)
    return Ray(origin, origin + times(direction, length), direction, length)


def point_at(ray: Ray, distance: float) -> complex:
    """Return the point at a distance along a ray."""
    return ray.end if distance == ray.length else ray.start + times(ray.direction, distance)


def passes_box(ray: Ray, box: Box) -> bool:
    """Return whether the endless line of a ray goes through a box."""
    left, bottom, right, top = box
    half_x, half_y = (right - left) / 2, (top - bottom) / 2
    aside = cross(ray.direction, complex(left + half_x, bottom + half_y) - ray.start)
    return abs(aside) <= abs(ray.direction.imag) * half_x + abs(ray.direction.real) * half_y


def follow(world: World, ray: Ray, selection: Filter) -> Iterator[tuple[float, list[PieceHit]]]:
    """Yield, for each stretch of a ray, the distance at which it ends and the hits on the pieces first found in it."""
    margin, seen = margin_in(box_between(ray.start, ray.end)), set()
    start, stretch = 0.0, FIRST_STRETCH * world.settings.unit
    while True:
        end, hits = min(start + stretch, ray.length), []
        box = box_grown(box_between(point_at(ray, start), point_at(ray, end)), 2 * margin)
        for collider in select_colliders(world, box, selection):
            if collider in seen:
                continue
            seen.add(collider)
            around = box_grown(collider.box, margin + margin_in(collider.box))
            if passes_box(ray, around) and (hit := ray_meets(ray, collider)):
                hits.append(hit)
        yield end, hits
        if not end < ray.length:
            return
        start, stretch = end, 2 * stretch


def cast_in_trees(world: World, ray: Ray, selection: Filter) -> PieceHit | None:
    """Return a ray's nearest hit, if it has one."""
    best = None
    for end, hits in follow(world, ray, selection):
        for hit in hits:
            if best is None or precedes(hit, best):
                best = hit
        if best and best.distance <= end:
            break
    return best


def cast_through_all(world: World, ray: Ray, selection: Filter) -> list[PieceHit]:
    """Return a hit for each piece on a ray, nearest first."""
    ordered: list[PieceHit] = []
    # Ties within a slack are no total order, which a sort needs, so they are settled afterwards.
    found = [hit for _, hits in follow(world, ray, selection) for hit in hits]
    for hit in sorted(found, key=lambda hit: hit.distance):
        place = len(ordered)
        while place and precedes(hit, ordered[place - 1]):
            place -= 1
        ordered.insert(place, hit)
    return ordered


def ray_record(ray: Ray, hit: PieceHit) -> RayHit:
    """Return a hit as the numbers that the kernel gives."""
    collider, point, normal = hit.collider, point_at(ray, hit.distance), hit.normal
    fraction = hit.distance / ray.length if ray.length > 0 else 0.0
    names = collider.body.row.id, collider.piece.part, collider.layer
    return *names, point.real, point.imag, normal.real, normal.imag, hit.distance, fraction


def cast_batch(world: World, rays: Iterable[Ray], selection: Filter, results: HitArrays) -> None:
    """Cast many rays, and write a row of the results for each."""
    for index, ray in enumerate(rays):
        row: tuple[Any, ...] = False, 0, 0, (ray.end.real, ray.end.imag), (0.0, 0.0), ray.length, 1.0
        if hit := cast_in_trees(world, ray, selection):
            _, _, layer, x, y, nx, ny, distance, fraction = ray_record(ray, hit)
            row = True, hit.collider.body.entity, layer, (x, y), (nx, ny), distance, fraction
        for array, value in zip(results, row, strict=True):
            array[index] = value
