"""Rays against closed forms, shapely and exact arithmetic."""

import itertools
import math

import numpy as np
import pytest
import shapely
from helpers import LOOSE, put
from pytest import approx
from ray_oracle import cast, circle_distance, fan, first_entry
from shapely import affinity

from ecs_physics import Body, Box, Capsule, Chain, Circle, Polygon, Shape, TileGrid, Triangle, accelerated

SEEDS = range(6 if accelerated else 2)
COMB = [(0, 0), (5, 0), (5, 4), (4, 4), (4, 1), (3, 2), (3, 4), (2, 3), (2, 1), (1, 1), (1, 4), (0, 3)]


def random_grid(rng):
    cells = rng.random((4, 5)) < 0.65
    tiles = [shapely.box(column, row, column + 1, row + 1) for row, column in np.argwhere(cells)]
    return TileGrid(cells), shapely.union_all(tiles)


def star(rng, count):
    angles, radii = np.linspace(0, math.tau, count, endpoint=False), rng.uniform(1, 5, count)
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])


@pytest.mark.parametrize("seed", SEEDS)
def test_a_field_of_circles_matches_the_closed_form(space, seed):
    rng, layers = np.random.default_rng(seed), [space.create_layer(name) for name in "abc"]
    motions = itertools.cycle(["static", "kinematic", "dynamic", "static"])
    for index in range(140):
        put(space, Circle(rng.uniform(0.05, 1)), rng.uniform(-15, 15, 2), layers[index % 3], next(motions))
    space.step(count=3)
    ignored, origin, angles = space.bodies[0], space.bodies[0].position, rng.uniform(-20, 20, 90)
    chosen = [body for body in space.bodies[1:] if body.layer is not layers[1]]
    hits = fan(space, origin, angles, 12, {"layers": layers[::2], "ignore": ignored})
    for angle, hit in zip(angles, hits, strict=True):
        direction = np.array([math.cos(angle), math.sin(angle)])
        distances = [circle_distance(b.position, b.shape.parts[0].radius, origin, direction) for b in chosen]
        expected = (chosen[np.argmin(distances)], approx(min(distances))) if min(distances) <= 12 else None
        assert (hit and (hit.body, hit.distance)) == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_turned_polygons_and_capsules_match_shapely(space, seed):
    rng, areas = np.random.default_rng(seed), {}
    for _ in range(3):
        outline = star(rng, 11)
        for geometry, area in [
            (Polygon(outline), shapely.Polygon(outline)),
            (Triangle(*outline[::4]), shapely.Polygon(outline[::4])),
            (Box(3, 1, (1, 0)), shapely.box(-0.5, -0.5, 2.5, 0.5)),
            (Capsule((-1, 0), (1, 1), 1.5), shapely.LineString([(-1, 0), (1, 1)]).buffer(1.5, quad_segs=400)),
            (Chain(outline), shapely.LineString(outline)),
        ]:
            body = space.spawn(Body(position=rng.uniform(-12, 12, 2), angle=rng.uniform(-9, 9)), Shape(geometry))
            areas[body] = affinity.translate(affinity.rotate(area, body.angle, (0, 0), True), *body.position)
    starts, ends = rng.uniform(-16, 16, (2, 80, 2))
    cast(space, starts, ends)
    for start, end in zip(starts, ends, strict=True):
        crossed = shapely.intersection(shapely.LineString([start, end]), list(areas.values()))
        distances = dict(zip(areas, shapely.distance(shapely.Point(start), crossed), strict=True))
        hits = space.raycast_all(start, end)
        assert {hit.body: hit.distance for hit in hits} == approx(
            {b: d for b, d in distances.items() if d >= 0}, abs=1e-3
        )
        assert [hit.distance for hit in hits] == sorted(hit.distance for hit in hits)
        for hit in hits:
            if hit.distance:
                assert hit.normal.dot(end - start) < 0
                assert areas[hit.body].distance(shapely.Point(hit.point + hit.normal * 1e-3)) == approx(1e-3, rel=0.02)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", ["polygon", "grid"])
@pytest.mark.parametrize("turned", [False, True])
def test_rays_through_corners_and_along_seams_match_exact_arithmetic(space, seed, kind, turned):
    rng = np.random.default_rng(seed)
    geometry, area = random_grid(rng) if kind == "grid" else (Polygon(COMB), shapely.Polygon(COMB))
    body = space.spawn(Body("static", position=(3.3 * turned, 0), angle=rng.uniform(0, 7) * turned), Shape(geometry))
    rays = [
        (start, end)
        for start, end in (rng.integers(-2, 13, (150, 2, 2)) / rng.choice([1, 2, 2], (150, 1, 1))).tolist()
        if start != end
    ]
    hits = cast(space, *([body.to_world(ray[index]) for ray in rays] for index in (0, 1)))
    for (start, end), hit in zip(rays, hits, strict=True):
        earliest, latest = first_entry(area, start, end)
        if hit is None:
            assert latest is None, (start, end)
            continue
        assert earliest is not None and earliest - 1e-9 <= hit.fraction <= (1 if latest is None else latest) + 1e-9, (
            start,
            end,
        )
        assert (hit.normal == (0, 0)) == area.contains(shapely.Point(start)), (start, end)
        assert hit.normal == (0, 0) or area.boundary.distance(shapely.Point(body.to_local(hit.point))) < 1e-9


@pytest.mark.parametrize("seed", SEEDS)
def test_no_ray_leaves_a_loop_through_a_join(space, seed):
    rng = np.random.default_rng(seed)
    outline = star(rng, 80)
    body = space.spawn(Body("static", position=rng.uniform(-99, 99, 2), angle=seed), Shape(Chain(outline, loop=True)))
    hits = fan(space, body.position, np.arctan2(outline[:, 1], outline[:, 0]) + seed, 9)
    assert [hit.distance for hit in hits] == approx(np.hypot(*outline.T))


@pytest.mark.parametrize("seed", SEEDS)
def test_no_ray_enters_a_polygon_through_a_corner(space, seed):
    rng = np.random.default_rng(seed)
    outline = star(rng, 80)
    body = space.spawn(Body(position=rng.uniform(-99, 99, 2), angle=seed), Shape(Polygon(outline)))
    hits = cast(space, [body.to_world(corner * 7) for corner in outline], body.position)
    assert [hit.distance for hit in hits] == approx(6 * np.hypot(*outline.T))


@pytest.mark.parametrize("count", [5, 41, 200])
@pytest.mark.parametrize(("ahead", "spread"), [(0, 0.3), (math.pi, 0.3), (2, math.pi), (0, 1e-9)])
def test_the_ray_calls_agree_on_every_geometry(space, count, ahead, spread):
    rng = np.random.default_rng(count)
    for geometry in LOOSE * 6:
        space.spawn(Body(position=rng.uniform(-7, 7, 2), angle=rng.uniform(0, 7)), Shape(geometry))
    put(space, Chain([(-8, -8), (8, -8), (8, 8), (-8, 8)], loop=True))
    assert all(fan(space, (0, 0), rng.permutation(ahead + np.linspace(-spread, spread, count)), 12))


def test_fans_agree_among_tiles_in_rows(space):
    """Enough tiles for the tree to be reshuffled, and angles that run along their edges and through their corners."""
    tile = Shape(Box(1, 1, (0.5, 0.5)))
    for y, x in itertools.product(range(-12, 12), repeat=2):
        if max(abs(x + 0.5), abs(y + 0.5)) > 3:
            space.spawn(Body("static", position=(x, y)), tile)
    angles = np.arange(72) * math.tau / 72
    hits = fan(space, (0, 0), angles, 20)
    assert [hit.distance for hit in hits] == approx(3 / np.maximum(abs(np.cos(angles)), abs(np.sin(angles))))
    assert all(space.query_point(body.to_world((0.5, 0.5))) == [body] for body in space.bodies[::7])
