"""Rays by brute force, in exact arithmetic, and a check that all the ray calls agree."""

from fractions import Fraction
from itertools import pairwise

import numpy as np
import shapely
from pytest import approx


def first_entry(area, start, end):
    """The share of a ray before it meets a shapely area, for points on a coarse lattice.

    A ray that only grazes a corner or runs along an edge may hit there or pass, but it must hit once it enters. So
    this returns where it first touches and where it first enters, each None if it never does.
    """
    (x, y), (dx, dy) = map(Fraction, start), (Fraction(end[0] - start[0]), Fraction(end[1] - start[1]))
    shares = set()
    for ring in shapely.get_rings(shapely.get_parts(area)):
        corners = [(Fraction(px) - x, Fraction(py) - y) for px, py in ring.coords]
        for (ax, ay), (bx, by) in pairwise(corners):
            side_a, side_b = dx * ay - dy * ax, dx * by - dy * bx
            if side_a != side_b and side_a * side_b <= 0:
                shares.add((ax * by - ay * bx) / (side_b - side_a))
    cuts = sorted({0, 2} | {share for share in shares if 0 <= share < 2})
    for near, far in pairwise(cuts):
        middle = (near + far) / 2
        point = shapely.Point(x + dx * middle, y + dy * middle)
        if near <= 1 and area.contains(point) and area.boundary.distance(point) > 1e-9:
            return min([near, *(share for share in shares if share > 0)]), near
    return min((share for share in shares if 0 < share <= 1), default=None), None


def circle_distance(centre, radius, start, direction):
    """Along a unit direction, or infinity."""
    offset = np.subtract(centre, start)
    along, aside = offset @ direction, offset[0] * direction[1] - offset[1] * direction[0]
    if offset @ offset < radius**2:
        return 0.0
    return along - np.sqrt(radius**2 - aside**2) if along > 0 and abs(aside) <= radius else np.inf


def assert_same(hits, singles, starts, ends):
    """A batch holds what the single rays gave."""
    starts, ends = np.broadcast_arrays(np.asarray(starts, float), np.asarray(ends, float))
    assert hits.hit.tolist() == [hit is not None for hit in singles]
    assert hits.entity.tolist() == [hit.entity if hit else 0 for hit in singles]
    assert hits.layer.tolist() == [hit.layer.number if hit else 0 for hit in singles]
    expected = [
        (*hit.point, *hit.normal, hit.distance, hit.fraction) if hit else (*end, 0, 0, np.hypot(*(end - start)), 1)
        for hit, start, end in zip(singles, starts, ends, strict=True)
    ]
    found = np.column_stack([hits.point, hits.normal, hits.distance, hits.fraction])
    np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-6)


def cast(world, starts, ends, given=None):
    """The single rays' hits, once `raycast_all` and a batch large enough for the kernel's grid have agreed."""
    starts, ends = np.broadcast_arrays(np.asarray(starts, float).reshape(-1, 2), np.asarray(ends, float).reshape(-1, 2))
    singles = [world.raycast(start, end, given) for start, end in zip(starts, ends, strict=True)]
    for hit, start, end in zip(singles, starts, ends, strict=True):
        assert world.raycast_all(start, end, given)[:1] == ([hit] if hit else [])
        assert hit is None or hit.normal == (0, 0) or hit.normal.length == approx(1)
    copies = -(-64 // len(starts))
    starts, ends = np.tile(starts, (copies, 1)), np.tile(ends, (copies, 1))
    assert_same(world.raycast_many(starts, ends, given), singles * copies, starts, ends)
    return singles


def fan(world, origin, angles, distance, given=None):
    """The same for a fan, which `scan` must agree with too."""
    ends = np.add(origin, distance * np.column_stack([np.cos(angles), np.sin(angles)]))
    singles = cast(world, origin, ends, given)
    assert_same(world.scan(origin, angles, distance, given), singles, origin, ends)
    return singles
