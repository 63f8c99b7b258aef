"""The kernel's quick routes for rays, which are fans and the grid over terrain, against its twin and brute force."""

import dataclasses
import math

import numpy as np
import pytest
from helpers import LOOSE
from playground import portable

import ecs_physics as ep
from ecs_physics import Body, Chain, Circle, Polygon, Shape, TileGrid, World
from ecs_physics.core.layers import EVERY_LAYER

pytestmark = pytest.mark.skipif(not ep.accelerated, reason="needs the compiled kernel")

COMPASS = np.arange(16) * math.pi / 8
POSES = {
    "plain": ((0, 0), 0),
    "quarter turn": ((3, -2), math.pi / 2),
    "rotated": ((1.3, 0.4), 0.7),
    "far": ((3e5, -7e5), 0),
    "far and rotated": ((-4e5, 1e5), 2.1),
    "too far for the grid": ((5e8, 5e8), 0),
}


def both(make):
    with portable():
        twin = make()
    return make(), twin


def kernel_of(world):
    return world._registry.space.kernel


def scan_many(world, origins, headings, angles, distance, mask=EVERY_LAYER, ignored=None):
    distances = np.full((len(origins), len(angles)), np.nan)
    ignored = np.zeros(len(origins), np.int64) if ignored is None else ignored
    kernel_of(world).scan_many(origins, headings, angles, distance, mask, ignored, distances)
    return distances


def columns(hits):
    return [column.tobytes() for column in dataclasses.astuple(hits)]


def warm(world):
    """Cast enough rays for the kernel to build its grid."""
    world.scan((0, 0), np.zeros(4000), 0.0)
    return world


def cave(seed, share=0.3):
    return TileGrid(np.random.default_rng(seed).random((20, 24)) < share, size=(0.5, 0.5), origin=(-6, -5))


def placed(points, pose):
    (x, y), angle = pose
    turned = (points[:, 0] + 1j * points[:, 1]) * complex(math.cos(angle), math.sin(angle))
    return np.column_stack([turned.real + x, turned.imag + y])


def spots(rng, count, pose=POSES["plain"]):
    """Corners of cells, the middles of their sides, their centres, points on their sides, and points anywhere."""
    points = rng.integers(-28, 28, (count, 2)) / 4
    points[::3] += rng.uniform(0, 0.25, points[::3].shape)
    points[1::6, 0] += rng.uniform(0, 0.25, len(points[1::6]))
    return placed(points, pose)


def level(seed, pose, mixed):
    """A cave. If mixed, it shares faces with a second one, and has a chain, a star, a sensor and loose shapes."""
    world, rng, (position, angle) = World(), np.random.default_rng(seed), pose
    layers = [world.create_layer(name) for name in "abc"]

    def put(shape, layer):
        world.spawn(Body("static", position=position, angle=angle), shape, ep.LayerMembership(layers[layer]))

    put(Shape(cave(seed, 0.12 if mixed else 0.3)), 0)
    if mixed:
        put(Shape(cave(seed + 1, 0.1)), 1)
        put(Shape(cave(seed + 2, 0.08), sensor=True), 2)
        put(Shape(Chain([(x / 2 - 7, rng.integers(-2, 2) / 2) for x in range(29)])), 1)
        turns = np.arange(80) * math.tau / 80
        radii = np.resize([1.0, 1.6], 80)
        put(Shape(Polygon(np.column_stack([radii * np.cos(turns) + 4, radii * np.sin(turns) + 4]))), 2)
        for i, at in enumerate(spots(rng, 12, pose)):
            body = Body("static" if i % 2 else "kinematic", position=at, angle=angle)
            world.spawn(body, Shape(LOOSE[i % 8]), ep.LayerMembership(layers[i % 3]))
    return world


@pytest.mark.parametrize("mixed", [False, True])
@pytest.mark.parametrize("pose", POSES.values(), ids=POSES)
def test_rays_through_terrain_equal_the_twins(pose, mixed):
    (ours, twin), rng = both(lambda: level(1, pose, mixed)), np.random.default_rng(2)
    warm(ours)
    starts, ends = spots(rng, 120, pose), spots(rng, 120, pose)
    ends[:4] = starts[:4]
    afar = starts + (starts - ends) * 1e4
    assert columns(ours.raycast_many(afar, ends)) == columns(twin.raycast_many(afar, ends))
    for mask in EVERY_LAYER, 5:
        assert columns(ours.raycast_many(starts, ends, mask)) == columns(twin.raycast_many(starts, ends, mask))
    for i, (start, end) in enumerate(zip(starts[:24].tolist(), ends[:24].tolist(), strict=True)):
        angles = COMPASS + pose[1] if i % 2 else rng.uniform(-9, 9, 16)
        scans, singles = [], []
        for world in ours, twin:
            ignored = next(iter(world.bodies)) if i % 5 == 0 else None
            scans.append(columns(world.scan(start, angles, 0.5 + i / 2, {"ignore": ignored})))
            singles.append(repr(kernel_of(world).raycast(tuple(start), tuple(end), EVERY_LAYER, i % 3)))
        assert scans[0] == scans[1] and singles[0] == singles[1]


@pytest.mark.parametrize("angle", [0, 0.7, math.pi / 4, 2.1, math.pi, -1.2])
def test_a_ray_into_a_corner_gets_the_least_normal_whichever_pieces_are_tried(angle):
    pose, grid = ((1.3, 0.4), angle), cave(3)

    def make():
        world = World()
        world.spawn(Body("static", position=pose[0], angle=angle), Shape(grid))
        return world

    ours, twin = both(make)
    solid, centres, corners, normals = np.pad(grid.cells, 1), [], [], []
    for row, column in np.argwhere(~solid[1:-1, 1:-1]) + 1:
        for x, y in (1, 1), (1, -1), (-1, 1), (-1, -1):
            sides = int(solid[row + y, column]) + int(solid[row, column + x])
            if solid[row + y, column + x] and sides != 1:  # An outer corner, or a hollow one.
                centres.append((np.array([column, row]) - 0.5) / 2 + grid.origin)
                corners.append(centres[-1] + (x, y))
                normals.append(placed(np.array([(-x, 0), (0, -y)]), ((0, 0), angle)))
    starts, ends, normals = placed(np.array(centres), pose), placed(np.array(corners), pose), np.array(normals)
    singly = [list(ours.raycast(start, end).normal) for start, end in zip(starts, ends, strict=True)]
    hits = warm(ours).raycast_many(starts, ends)
    assert hits.normal.tolist() == singly and columns(hits) == columns(twin.raycast_many(starts, ends))
    assert hits.normal[:, 0] == pytest.approx(normals[:, :, 0].min(axis=1))


@pytest.mark.parametrize("seed", range(4))
def test_distances_in_a_grid_equal_those_to_the_nearest_solid_cell(seed):
    rng, grid, world = np.random.default_rng(seed), cave(seed, 0.1 + 0.1 * seed), World()
    world.spawn(Body("static"), Shape(grid))
    origins, headings, angles = rng.uniform(-8, 8, (60, 2)), rng.uniform(-3, 3, 60), rng.uniform(-3, 3, 40)
    lows = np.argwhere(grid.cells)[:, ::-1] * 0.5 + grid.origin
    for origin, heading, found in zip(origins, headings, scan_many(world, origins, headings, angles, 9.0), strict=True):
        directions = np.column_stack([np.cos(heading + angles), np.sin(heading + angles)])[:, None]
        sides = (lows - origin) / directions, (lows + 0.5 - origin) / directions
        enter, leave = np.minimum(*sides).max(axis=2).clip(0), np.maximum(*sides).min(axis=2)
        assert found == pytest.approx(np.where(enter <= leave, enter, 9).min(axis=1).clip(0, 9), abs=1e-9)


def test_rays_see_terrain_that_moves_goes_and_comes():
    worlds, rng = both(lambda: level(3, POSES["plain"], mixed=True)), np.random.default_rng(4)
    changes = [
        lambda world: setattr(next(iter(world.bodies)), "position", (0.001, 0)),
        lambda world: setattr(list(world.bodies)[1], "angle", 0.3),
        lambda world: world.destroy(next(iter(world.bodies))),
        lambda world: world.spawn(Body("static", position=(5, 0)), Shape(cave(9))),
        lambda world: setattr(next(iter(world.bodies)), "motion", "kinematic"),
    ]
    for change in changes:
        warm(worlds[0])
        for world in worlds:
            change(world)
        starts, ends = spots(rng, 30), spots(rng, 30)
        expected = columns(worlds[1].raycast_many(starts, ends))
        assert columns(worlds[0].raycast_many(starts, ends)) == expected
        assert columns(warm(worlds[0]).raycast_many(starts, ends)) == expected


def test_maps_that_lie_far_apart_are_still_hit():
    world = World()
    for x in 0, 1e6:
        world.spawn(Body("static", position=(x, 0)), Shape(cave(5)))
    near, far = (warm(world).scan((x - 7, 0.125), np.linspace(-0.5, 0.5, 50), 20.0) for x in (0, 1e6))
    assert near.hit.any() and far.distance == pytest.approx(near.distance, abs=1e-6)


def crowd(count, side):
    world, rng = level(6, POSES["plain"], mixed=False), np.random.default_rng(7)
    for i, at in enumerate(rng.uniform(-side, side, (count, 2))):
        world.spawn(Body(position=at, angle=i), Shape(LOOSE[i % 8] if i % 2 else Circle(0.3)))
    return world


@pytest.mark.parametrize(("count", "side"), [(5, 7), (200, 12), (1500, 25)])
@pytest.mark.parametrize("beams", [1, 10, 2100])
def test_each_row_of_many_scans_is_a_scan_and_each_beam_is_a_ray(count, side, beams):
    world, rng = crowd(count, side), np.random.default_rng(8)
    bodies = list(world.bodies)[1:41]
    origins, ids = np.array([body.position for body in bodies]), np.array([body.id for body in bodies])
    headings, angles = rng.uniform(-1e9, 1e9, len(bodies)), rng.uniform(-4, 4, beams)
    headings[1:] /= 2
    for distance in 0.0, 3.0, 60.0:
        rows = scan_many(world, origins, headings, angles, distance, ignored=ids)
        for body, heading, row in zip(bodies, headings, rows, strict=True):
            turned, others = heading + angles, {"ignore": body}
            assert row.tobytes() == world.scan(body.position, turned, distance, others).distance.tobytes()
            alone = [world.scan(body.position, [angle], distance, others).distance[0] for angle in turned[:20]]
            assert row[:20].tolist() == alone


def test_many_scans_equal_the_twins():
    worlds, rng = both(lambda: level(10, POSES["plain"], mixed=True)), np.random.default_rng(11)
    origins, headings, ignored = spots(rng, 24), rng.integers(0, 4, 24) * math.pi / 4, rng.integers(0, 8, 24)
    for mask in EVERY_LAYER, 6:
        ours, twins = (scan_many(world, origins, headings, COMPASS, 6.0, mask, ignored) for world in worlds)
        assert ours.tobytes() == twins.tobytes()


def test_many_scans_take_empty_arrays_and_refuse_those_that_do_not_fit():
    world, origins, headings = crowd(5, 7), np.zeros((3, 2)), np.zeros(3)
    assert scan_many(world, origins[:0], headings[:0], COMPASS, 1.0).shape == (0, 16)
    assert scan_many(world, origins, headings, COMPASS[:0], 1.0).shape == (3, 0)
    with pytest.raises(ValueError, match="does not fit"):
        scan_many(world, origins, headings[:2], COMPASS, 1.0)
    with pytest.raises(ValueError, match="does not fit"):
        kernel_of(world).scan_many(origins, headings, COMPASS, 1.0, 1, np.zeros(3, np.int64), np.zeros((3, 15)))
