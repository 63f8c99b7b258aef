"""Rays, one at a time through pymunk's tree. Twin of rays.c; fan.c and batch.c are only shortcuts to the same."""

import math
from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np

from ecs_physics.core.checks import LIMIT
from ecs_physics.core.vectors import Floats, Point, rotated
from ecs_physics.engine.chipmunk import ALL_BITS, Pointer, address_of, ffi, lib
from ecs_physics.engine.placed import SLACK, Placed, placed_of
from ecs_physics.engine.portable.contacts import ContactLog, callback, reraise
from ecs_physics.engine.portable.ray_piece import AS_SQUARE, Cast
from ecs_physics.engine.protocol import HitArrays, RayHit


class Found(NamedTuple):
    distance: float
    slack: float
    opposition: float
    normal: Point
    placed: Placed

    def precedes(self, other: "Found") -> bool:
        if abs(self.distance - other.distance) > max(self.slack, other.slack):
            return self.distance < other.distance
        owners = [(each.placed.id, each.placed.piece.part) for each in (self, other)]
        if owners[0] != owners[1]:
            return owners[0] < owners[1]
        if abs(self.opposition - other.opposition) > AS_SQUARE:
            return self.opposition > other.opposition
        return (self.normal, self.distance) < (other.normal, other.distance)


class Ray(NamedTuple):
    start: Point
    end: Point
    direction: Point
    length: float

    @classmethod
    def between(cls, start: Point, end: Point) -> "Ray":
        x, y = end[0] - start[0], end[1] - start[1]
        length = math.sqrt(x * x + y * y)
        return cls(start, end, (x / length, y / length) if length > 0 else (0.0, 0.0), length)

    def thickness(self) -> float:
        return 2e-5 + 2e-7 * self.length + 1e-11 * max(map(abs, self.start))

    def meets(self, shape: Pointer) -> Found | None:
        placed = placed_of(shape)
        slack = SLACK * (max(map(abs, self.start)) + max(abs(placed.x), abs(placed.y)) + placed.piece.reach)
        cast = Cast(placed.local(*self.start), placed.local_direction(*self.direction), slack)
        cast.at(placed.piece)
        if cast.distance == math.inf:
            return None
        opposition = 2.0 if cast.normal == (0, 0) else -(cast.normal[0] * cast.dx + cast.normal[1] * cast.dy)
        if (cast.distance - self.length) * max(opposition, 1e-3) > slack:
            return None
        nx, ny = rotated(cast.normal, placed.cos, placed.sin)
        return Found(min(cast.distance, self.length), slack, opposition, (nx + 0.0, ny + 0.0), placed)

    def report(self, found: Found) -> RayHit:
        (x, y), (dx, dy), distance = self.start, self.direction, found.distance
        point = self.end if distance == self.length else (x + dx * distance, y + dy * distance)
        placed, fraction = found.placed, distance / self.length if self.length > 0 else 0.0
        return (placed.id, placed.piece.part, placed.layer, *point, *found.normal, distance, fraction)


class RayLoops(ContactLog):
    def raycast(self, start: object, end: object, mask: int, ignored: int, /) -> RayHit | Literal[False] | None:
        plain_start, plain_end = _plain(start), _plain(end)
        if plain_start is None or plain_end is None:
            return False
        ray = Ray.between(plain_start, plain_end)
        found = self._nearest(ray, mask, ignored)
        return ray.report(found) if found else None

    def raycast_all(self, start: Point, end: Point, mask: int, ignored: int, /) -> list[RayHit]:
        ray = Ray.between(start, end)
        met = [found for _, shape in self._crossed(ray, mask, ignored) if (found := ray.meets(shape))]
        ordered: list[Found] = []
        for found in sorted(met, key=lambda found: found.distance):
            place = len(ordered)
            while place and found.precedes(ordered[place - 1]):
                place -= 1
            ordered.insert(place, found)
        return [ray.report(found) for found in ordered]

    def raycast_many(self, starts: Floats, ends: Floats, mask: int, ignored: int, hits: HitArrays, /) -> None:
        self._fill(map(Ray.between, starts.tolist(), ends.tolist()), mask, ignored, hits)

    def scan(self, origin: Point, angles: Floats, distance: float, mask: int, ignored: int, hits: HitArrays, /) -> bool:
        if not (np.abs(angles) <= LIMIT).all():
            return False
        (x, y), directions = origin, [(math.cos(angle), math.sin(angle)) for angle in angles.tolist()]
        rays = (Ray(origin, (x + dx * distance, y + dy * distance), (dx, dy), distance) for dx, dy in directions)
        self._fill(rays, mask, ignored, hits)
        return True

    def _crossed(self, ray: Ray, mask: int, ignored: int) -> list[tuple[float, Pointer]]:
        crossed: list[tuple[float, Pointer]] = []
        chosen = ignored, ALL_BITS, mask
        lib.cpSpaceSegmentQuery(self.space, ray.start, ray.end, ray.thickness(), chosen, _KEEP, ffi.new_handle(crossed))
        reraise()
        return sorted(crossed, key=lambda each: each[0])

    def _nearest(self, ray: Ray, mask: int, ignored: int) -> Found | None:
        best = None
        for share, shape in self._crossed(ray, mask, ignored):
            if best and share * ray.length > best.distance + ray.thickness():
                break
            found = ray.meets(shape)
            if found and (best is None or found.precedes(best)):
                best = found
        return best

    def _fill(self, rays: Iterable[Ray], mask: int, ignored: int, hits: HitArrays) -> None:
        rows = []
        for ray in rays:
            if found := self._nearest(ray, mask, ignored):
                entity = self.table["entity"][address_of(lib.cpBodyGetUserData(found.placed.body))]
                _, _, layer, x, y, nx, ny, distance, fraction = ray.report(found)
                rows.append((True, entity, layer, (x, y), (nx, ny), distance, fraction))
            else:
                rows.append((False, 0, 0, ray.end, (0.0, 0.0), ray.length, 1.0))
        for array, column in zip(hits, zip(*rows, strict=True), strict=False):
            array[:] = column


def _plain(point: object) -> Point | None:
    if isinstance(point, tuple) and len(point) == 2 and all(type(v) in (float, int) and abs(v) <= LIMIT for v in point):
        return float(point[0]), float(point[1])
    return None


_KEEP = callback("cpSpaceSegmentQueryFunc", lambda shape, _, __, share, to: ffi.from_handle(to).append((share, shape)))
