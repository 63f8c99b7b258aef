"""Casts single rays through the broadphase. The kernel's batches and fans are only shortcuts to the same answers.

The trees can only be searched by boxes, which cannot cut a ray short at a hit. So a ray is followed in stretches that
double in length, each searched as a box, until it has hit something.
"""

from collections.abc import Iterable, Iterator

from ecs_physics.core.planar import size
from ecs_physics.engine.portable.queries.queries import Filter, margin_in, select_colliders
from ecs_physics.engine.portable.queries.ray_piece import PieceHit, Ray, cast_at_piece, hit_precedes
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


def fraction_of(ray: Ray, hit: PieceHit | None) -> float:
    """Return the share of a ray that comes before its hit, if it has one."""
    if hit is None:
        return 1.0
    return hit.distance / ray.length if ray.length > 0 else 0.0


def passes_box(ray: Ray, box: Box) -> bool:
    """Return whether the endless line of a ray goes through a box."""
    left, bottom, right, top = box
    half_x, half_y = (right - left) / 2, (top - bottom) / 2
    aside = cross(ray.direction, complex(left + half_x, bottom + half_y) - ray.start)
    return abs(aside) <= abs(ray.direction.imag) * half_x + abs(ray.direction.real) * half_y


def follow_ray(world: World, ray: Ray, selection: Filter) -> Iterator[tuple[float, list[PieceHit]]]:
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
            hit = cast_at_piece(ray, collider) if passes_box(ray, around) else None
            if hit:
                hits.append(hit)
        yield end, hits
        if not end < ray.length:
            return
        start, stretch = end, 2 * stretch


def cast_in_trees(world: World, ray: Ray, selection: Filter) -> PieceHit | None:
    """Return a ray's nearest hit, if it has one."""
    best = None
    for end, hits in follow_ray(world, ray, selection):
        for hit in hits:
            if best is None or hit_precedes(hit, best):
                best = hit
        if best and best.distance <= end:
            break
    return best


def cast_through_all(world: World, ray: Ray, selection: Filter) -> list[PieceHit]:
    """Return a hit for each piece on a ray, nearest first."""
    ordered: list[PieceHit] = []
    # Ties within a slack are no total order, which a sort needs, so they are settled afterwards.
    found = [hit for _, hits in follow_ray(world, ray, selection) for hit in hits]
    for hit in sorted(found, key=lambda hit: hit.distance):
        place = len(ordered)
        while place and hit_precedes(hit, ordered[place - 1]):
            place -= 1
        ordered.insert(place, hit)
    return ordered


def ray_record(ray: Ray, hit: PieceHit) -> RayHit:
    """Return a hit as the numbers that the kernel gives."""
    collider, point, normal = hit.collider, point_at(ray, hit.distance), hit.normal
    names = collider.body.row.id, collider.piece.part, collider.layer
    return *names, point.real, point.imag, normal.real, normal.imag, hit.distance, fraction_of(ray, hit)


def write_result(results: HitArrays, index: int, ray: Ray, hit: PieceHit | None) -> None:
    """Write one ray's row of the results. A miss is at the ray's end."""
    hits, entities, layers, points, normals, distances, fractions = results
    distance, normal = (hit.distance, hit.normal) if hit else (ray.length, 0j)
    point = point_at(ray, distance)
    hits[index] = hit is not None
    entities[index] = hit.collider.body.entity if hit else 0
    layers[index] = hit.collider.layer if hit else 0
    points[index] = point.real, point.imag
    normals[index] = normal.real, normal.imag
    distances[index] = distance
    fractions[index] = fraction_of(ray, hit)


def cast_batch(world: World, rays: Iterable[Ray], selection: Filter, results: HitArrays) -> None:
    """Cast many rays, and write a row of the results for each."""
    for index, ray in enumerate(rays):
        write_result(results, index, ray, cast_in_trees(world, ray, selection))
