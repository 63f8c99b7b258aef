"""Isometric, staggered and hexagonal maps."""

import math

import numpy as np
import pytest
from level_files import FLIP_DIAGONAL, FLIP_X, csv, data_layer, object_layer, solid, spawned, tile_layer, tileset, tmx
from pytest import approx

from ecs_physics import Body, Box, Circle, SceneError, Shape, World
from ecs_physics.levels import read_level

THIRD_TURN = 1 << 28
ISOMETRIC = 'orientation="isometric"'
HEXAGONAL = 'orientation="hexagonal" hexsidelength="8"'
# For a map of 5 x 4 cells of 16 pixels: the middle of a cell, the corners around it, and the map's size.
DIAMOND = [(-8, 0), (0, -8), (8, 0), (0, 8)]
POINTY = [(-8, 4), (-8, -4), (0, -8), (8, -4), (8, 4), (0, 8)]
FLAT = [(-8, 0), (-4, -8), (4, -8), (8, 0), (4, 8), (-4, 8)]
KINDS = {
    ISOMETRIC: (lambda c, r: (32 + 8 * (c - r), 8 + 8 * (c + r)), DIAMOND, (72, 72)),
    'orientation="staggered"': (lambda c, r: (8 + 16 * c + 8 * (r % 2), 8 + 8 * r), DIAMOND, (88, 40)),
    'orientation="staggered" staggeraxis="x" staggerindex="even" hexsidelength="5"': (
        lambda c, r: (8 + 8 * c, 16 + 16 * r - 8 * (c % 2)), DIAMOND, (48, 72)
    ),
    f'{HEXAGONAL} staggerindex="even"': (lambda c, r: (16 + 16 * c - 8 * (r % 2), 8 + 12 * r), POINTY, (88, 52)),
    f'{HEXAGONAL} staggeraxis="x"': (lambda c, r: (8 + 12 * c, 8 + 16 * r + 8 * (c % 2)), FLAT, (64, 72)),
}  # fmt: skip


def inside(points, middle, corners):
    starts = np.add(corners, middle)
    sides, reach = np.roll(starts, -1, axis=0) - starts, points[:, None] - starts
    return (sides[:, 0] * reach[..., 1] > sides[:, 1] * reach[..., 0]).all(axis=1)


def outline(geometry):
    return sorted((round(x, 6), round(y, 6)) for x, y in geometry.outlines()[0][:-1])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("attributes", KINDS)
def test_each_plain_tile_fills_its_cell(write, attributes, seed):
    (middle, corners, size), chance, y_up = KINDS[attributes], np.random.default_rng(seed), seed % 2 == 1
    cells, (left, top) = (chance.random((4, 5)) < 0.7) * 3, (-3, -1) if seed > 1 else (0, 0)
    layer = data_layer('encoding="csv"', f'<chunk x="{left}" y="{top}" width="5" height="4">{csv(cells)}</chunk>')
    path = write(tmx(f'<group offsetx="3" offsety="-2">{layer}</group>', size=(5, 4), attributes=attributes))
    world, points = spawned(path, scale=0.1, y_up=y_up), chance.uniform(-45, 95, (600, 2))
    wanted = np.any([inside(points, middle(left + c, top + r), corners) for r, c in np.argwhere(cells)], axis=0)
    x, y = (points + np.array((3, -2))).T
    assert solid(world, *(np.column_stack((x, size[1] - y if y_up else y)) / 10).tolist()) == wanted.tolist()
    assert len(world.bodies) == 1 and read_level(path).size == size


@pytest.mark.parametrize("gid", [1, 2])
def test_a_row_of_diamonds_is_one_slope_that_nothing_catches_on(write, gid):
    drawn = tileset('<object><polygon points="0,8 8,0 16,8 8,16"/></object>')
    path = write(tmx(tile_layer([[1, gid] * 15]), drawn, size=(30, 1), attributes=ISOMETRIC))
    world = World(gravity=(-7, 7))  # It presses the box straight against the slope.
    [ground] = read_level(path, scale=0.1).spawn(world, "ground", friction=0)
    [slope] = ground.shape.parts
    assert outline(slope) == [(0, 0.8), (0.8, 0), (24, 24.8), (24.8, 24)]
    box = Body(position=(2.8 + 0.125**0.5, 2 - 0.125**0.5), angle=math.pi / 4, velocity=(4, 4))
    box = world.spawn(box, Shape(Box(1, 1), friction=0))
    world.step(count=240)
    assert tuple(box.velocity) == approx((4, 4), abs=0.01)


def test_round_shapes_and_lines_stand_in_each_cell(write):
    shapes = '<object x="2" width="4" height="4"><ellipse/></object><object><polyline points="0,0 4,9"/></object>'
    path = write(tmx(tile_layer([[2, 0, 2]]), tileset(shapes), size=(3, 1), attributes=ISOMETRIC))
    first, second, *lines = spawned(path, scale=2, y_up=True).bodies[0].shape.parts
    assert (first, second) == (Circle(4, (8, 60)), Circle(4, (40, 28)))
    assert [(line.a, line.b) for line in lines] == [((0, 64), (8, 46)), ((32, 32), (40, 14))]


@pytest.mark.parametrize(("bits", "degrees"), [(FLIP_DIAGONAL, 60), (THIRD_TURN, 120), (FLIP_X | THIRD_TURN, 300)])
def test_a_hexagon_turns_by_sixths(write, bits, degrees):
    dot = tileset('<object x="12" y="7" width="2" height="2"><ellipse/></object>')
    [circle] = spawned(write(tmx(tile_layer([[2 | bits]]), dot, attributes=HEXAGONAL))).bodies[0].shape.parts
    angle = math.radians(degrees)
    assert tuple(circle.center) == approx((8 + 5 * math.cos(angle), 8 + 5 * math.sin(angle)))


def test_isometric_objects_lie_on_the_ground_and_tiles_stand_upright(write):
    objects = '<object x="16" width="16" height="32"/>', '<object gid="1" x="16" y="16" width="10" height="20"/>'
    text = tmx(object_layer(*objects), attributes=ISOMETRIC).replace('tilewidth="16"', 'tilewidth="32"', 1)
    floor, tree = read_level(write(text)).objects
    assert floor.position == (48, 8) and outline(floor.geometries[0]) == [(-32, 16), (-16, 24), (0, 0), (16, 8)]
    assert tree.position == (32, 16) and tree.geometries == (Box(10, 20, center=(0, -10)),)


def test_shapes_that_were_drawn_on_an_isometric_grid(write):
    grid = '<grid orientation="isometric" width="16" height="8"/>'
    level = read_level(write(tmx(tile_layer([[2]]), tileset('<object width="8" height="8"/>', inside=grid))))
    assert outline(level.tiles("ground")[2].geometries[0]) == [(0, 12), (8, 8), (8, 16), (16, 12)]


def test_a_layer_with_too_many_sides_is_refused_when_it_is_spawned(write):
    cells = np.indices((720, 720)).sum(axis=0) % 2
    level, world = read_level(write(tmx(tile_layer(cells.tolist()), attributes=ISOMETRIC))), World()
    with pytest.raises(SceneError, match=r"map\.tmx: layer 'ground': .*at most 500,000 sides"):
        level.spawn(world, "ground")
    assert world.bodies == []
