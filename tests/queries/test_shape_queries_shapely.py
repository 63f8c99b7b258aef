"""Every pair of geometries in seeded random poses, against shapely."""

import itertools
import math
import random

import pytest
import shapely
from helpers import LOOSE
from pytest import approx
from shapely import affinity

from ecs_physics import Body, Box, Capsule, Chain, Circle, Polygon, Segment, Shape, Triangle, World, accelerated

ROUNDS = 12 if accelerated else 4


def outline(geometry, position, angle):
    """A shapely core and a radius around it, so that round shapes stay exact."""
    match geometry:
        case Circle():
            core = shapely.Point(geometry.center)
        case Capsule() | Segment():
            core = shapely.LineString([geometry.a, geometry.b])
        case Box():
            core = shapely.box(-geometry.width / 2, -geometry.height / 2, geometry.width / 2, geometry.height / 2)
        case Triangle():
            core = shapely.Polygon([geometry.a, geometry.b, geometry.c])
        case Polygon():
            core = shapely.Polygon(geometry.points)
        case Chain():
            core = shapely.LineString(geometry.points)
        case _:
            filled = [(x, y) for y, row in enumerate(geometry.cells) for x, cell in enumerate(row) if cell]
            core = shapely.union_all([shapely.box(x, y, x + 1, y + 1) for x, y in filled])
            core = affinity.scale(core, *geometry.size, origin=(0, 0))
    core = affinity.translate(affinity.rotate(core, angle, origin=(0, 0), use_radians=True), *position)
    return core, getattr(geometry, "radius", 0)


def swept(core, move):
    """All that a core covers on its way."""
    points = shapely.get_coordinates(core)
    sides = itertools.pairwise(points) if len(points) > 1 else [(points[0], points[0])]
    return [core, *(shapely.MultiPoint([a, b, a + move, b + move]).convex_hull for a, b in sides)]


def somewhere(rng, reach):
    return rng.uniform(-reach, reach), rng.uniform(-reach, reach)


def scene(rng, geometry):
    world, position, angle = World(), somewhere(rng, 0.5), rng.uniform(-4, 4)
    motion = rng.choice(["static", "kinematic", "dynamic"])
    body = world.spawn(Body(motion, position=position, angle=angle, velocity=(0, 0)), Shape(geometry))
    return world, body, *outline(geometry, position, angle)


def check_pair(seed, rounds):
    rng = random.Random(seed)
    probe, target = LOOSE[seed % 8], LOOSE[seed // 8 % 8]
    world, body, solid, solid_radius = scene(rng, target)
    for _ in range(rounds):
        start, end, angle = somewhere(rng, 2.5), somewhere(rng, 1.5), rng.uniform(-4, 4)
        (core, radius), move = outline(probe, start, angle), (end[0] - start[0], end[1] - start[1])
        radii = radius + solid_radius
        overlaps = core.distance(solid) <= radii
        assert world.overlap(probe, start, angle=angle) == [body] * overlaps
        hit = world.shape_cast(probe, start, end, angle=angle)
        if overlaps:
            shallow = any(
                affinity.translate(core, 0.02 * math.cos(turn), 0.02 * math.sin(turn)).distance(solid) > radii
                for turn in range(44)
            )
            assert shallow or (hit.distance, hit.point, hit.normal) == (0, start, (0, 0))
            continue
        assert (hit is not None) == (min(shapely.distance(swept(core, move), solid)) <= radii)
        if hit:
            assert hit.distance == approx(hit.fraction * math.hypot(*move))
            almost = [each * (hit.fraction - 1e-6) for each in move]
            assert min(shapely.distance(swept(core, almost), solid)) > radii
            arrived, point = affinity.translate(core, *(each * hit.fraction for each in move)), shapely.Point(hit.point)
            assert (arrived.distance(point), solid.distance(point)) == approx((radius, solid_radius), abs=1e-6)
            lifted = affinity.translate(arrived, *(hit.normal * 1e-6))
            assert lifted.distance(solid) - radii == approx(1e-6, rel=0.05) and hit.normal.dot(move) < 0


def name(geometry):
    return type(geometry).__name__


@pytest.mark.parametrize("seed", range(64), ids=lambda seed: f"{name(LOOSE[seed % 8])}-{name(LOOSE[seed // 8])}")
def test_casts_and_overlaps(seed):
    check_pair(seed, ROUNDS)


@pytest.mark.parametrize("seed", [123, 126, 254])
def test_a_start_deep_in_one_piece_and_resting_on_another_is_inside(seed):
    check_pair(seed, 40)


@pytest.mark.parametrize("geometry", LOOSE, ids=name)
def test_nearest(geometry):
    rng = random.Random(name(geometry))
    world, _, solid, radius = scene(rng, geometry)
    for _ in range(10 * ROUNDS):
        point, reach = somewhere(rng, rng.choice([1, 9])), rng.uniform(0, 9)
        distance, hit = solid.distance(shapely.Point(point)) - radius, world.nearest(point, reach)
        if distance > reach:
            assert hit is None
        elif distance <= 0:
            assert (hit.distance, hit.point, hit.normal) == (0, point, (0, 0))
        else:
            assert hit.distance == approx(distance) and hit.point + hit.normal * distance == approx(point)
            assert solid.distance(shapely.Point(hit.point)) == approx(radius, abs=1e-9)
