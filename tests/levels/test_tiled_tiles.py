"""Tiled's tile layers: encodings, chunks, offsets, flips and collision shapes."""

import itertools

import numpy as np
import pytest
from level_files import (
    COMPRESSORS,
    FLIP_DIAGONAL,
    FLIP_X,
    FLIP_Y,
    csv,
    data_layer,
    grid_of,
    object_layer,
    packed,
    solid,
    spawned,
    tile_layer,
    tileset,
    tmj,
    tmx,
)
from PIL import Image
from pytest import approx

from ecs_physics import World
from ecs_physics.levels import read_level

CELLS = [[1, 0, 3], [0, 4, 1 | FLIP_X]]
FLAT = [gid for row in CELLS for gid in row]
JSON_LAYER = {"type": "tilelayer", "name": "ground"}
FILES = {
    "csv.tmx": tmx(tile_layer(CELLS)),
    "elements.tmx": tmx(data_layer("", "".join(f'<tile gid="{gid}"/>' if gid else "<tile/>" for gid in FLAT))),
    "list.json": tmj({**JSON_LAYER, "data": FLAT}),
    "UPPER.TMJ": tmj({**JSON_LAYER, "data": FLAT}),
}
for kind in COMPRESSORS:
    text = packed(CELLS, kind)
    FILES[f"base64{kind}.tmx"] = tmx(data_layer(f'encoding="base64" compression="{kind}"', f"\n  {text}\n "))
    FILES[f"base64{kind}.tmj"] = tmj({**JSON_LAYER, "encoding": "base64", "compression": kind, "data": text})


@pytest.mark.parametrize("name", FILES)
def test_every_encoding_gives_the_files_own_numbers(write, name):
    grid = grid_of(write(FILES[name], name))
    assert grid.numbers.tolist() == CELLS and grid.size == (16, 16) and grid.origin == (0, 0)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["csv.tmx", "list.json"])
def test_accents_byte_order_marks_and_crlf(write, name, encoding):
    text = FILES[name].replace("ground", "forêt").replace("\n", "\r\n")
    assert grid_of(write(text.encode(encoding), f"é/{name}"), "forêt").numbers.tolist() == CELLS


def test_the_doctype_of_old_maps_is_accepted(write):
    text = '<?xml version="1.0" encoding="ISO-8859-1"?><!DOCTYPE map SYSTEM "map.dtd">' + tmx(tile_layer(CELLS, "é"))
    assert read_level(write(text.encode("latin-1"))).names == ["é"]


def test_an_external_tileset_is_found_through_backslashes(write):
    write(tileset(), "sets/set.TSX")
    path = write(tmx(tile_layer([[11]]), r'<tileset firstgid="10" source="..\sets\set.TSX"/>'), "maps/map.tmx")
    assert grid_of(path).area == 64


def test_chunks_lie_where_they_say(write):
    chunks = "".join(f'<chunk x="{x}" y="{y}" width="3" height="2">{csv(CELLS)}</chunk>' for x, y in [(-6, -2), (3, 4)])
    empty = '<layer name="empty"><data encoding="csv"/></layer>'
    path = write(tmx(data_layer('encoding="csv"', chunks) + empty, attributes='infinite="1"'))
    assert read_level(path).names == ["ground"] and grid_of(path).area == 8 * 16**2
    assert solid(spawned(path), (-88, -24), (-72, -24), (56, 72), (56, 88)) == [True, False, True, False]


def test_groups_give_their_names_and_offsets_and_hidden_layers_count(write):
    inner = tile_layer([[1]], attributes='offsetx="1.5" visible="0"') + tile_layer([[0, FLIP_X]], "empty")
    groups = f'<group name="a" offsetx="100"><group name="b" offsety="-7">{inner}</group></group>'
    path = write(tmx(tile_layer([[1]], "first") + groups + '<imagelayer name="sky"/>' + object_layer()))
    assert read_level(path).names == ["first", "a/b/ground"]
    assert grid_of(path, "a/b/ground", scale=2).origin == (203, -14)


@pytest.mark.parametrize("y_up", [False, True])
@pytest.mark.parametrize("as_object", [False, True])
@pytest.mark.parametrize("flips", list(itertools.product([0, FLIP_DIAGONAL], [0, FLIP_X], [0, FLIP_Y])))
def test_a_flipped_tile_covers_what_its_flipped_image_does(write, flips, as_object, y_up):
    rows, columns = np.indices((16, 16)) + 0.5
    image = rows > 16 - columns / 2
    for flip, change in zip(flips, [np.transpose, np.fliplr, np.flipud], strict=True):
        image = change(image) if flip else image
    gid = 2 | sum(flips)
    layer = object_layer(f'<object gid="{gid}" x="16" y="16"/>') if as_object else tile_layer([[0, gid, 0], [0, 0, 0]])
    world = spawned(write(tmx(layer)), scale=0.5, y_up=y_up)
    points = np.stack([16 + columns, 32 - rows if y_up else rows], axis=-1).reshape(-1, 2) / 2
    assert solid(world, *points.tolist()) == image.ravel().tolist()


@pytest.mark.parametrize(
    ("attributes", "inside", "gid", "corners"),
    [
        ("", "", 2, (0, -32, 32, 16)),
        ("", "", 2 | FLIP_DIAGONAL, (0, -16, 48, 16)),
        ("", '<tileoffset x="3" y="-5"/>', 2, (3, -37, 35, 11)),
        ('tilerendersize="grid"', "", 2, (0, 0, 16, 16)),
        ('tilerendersize="grid" fillmode="preserve-aspect-fit"', "", 2, (8 - 16 / 3, 0, 8 + 16 / 3, 16)),
        ("", "", 1, (0, -32, 32, 16)),
        ("", "", 99 | FLIP_DIAGONAL, (0, -16, 48, 16)),
        ("", '<tileoffset x="3" y="-5"/>', 1 | FLIP_X, (3, -37, 35, 11)),
        ('tilerendersize="grid"', "", 1, (0, 0, 16, 16)),
    ],
)
def test_a_large_tile_stands_on_its_cells_bottom_left_corner(write, attributes, inside, gid, corners):
    tiles = tileset('<object width="32" height="48"/>', f'tilewidth="32" tileheight="48" {attributes}', inside)
    points = np.concatenate(grid_of(write(tmx(tile_layer([[gid]]), tiles))).outlines())
    assert (*points.min(axis=0), *points.max(axis=0)) == approx(corners)


def test_a_million_tiles_that_each_have_a_full_box_are_within_a_grids_limits(write):
    layer = data_layer('encoding="base64" compression="zlib"', packed(np.full((1000, 1000), 2), "zlib"))
    path = write(tmx(layer, tileset('<object width="16" height="16"/>'), size=(1000, 1000)))
    assert grid_of(path, scale=0.1).area == approx(1600**2)


def test_a_tile_that_the_map_does_not_use_has_its_shape_when_it_is_set(write):
    world = World()
    (ground,) = read_level(write(tmx(tile_layer([[1, 0, 0], [0, 0, 0]])), "a.tmx")).spawn(world, "ground")
    ground.set_tiles({(0, 1): 2})
    assert world.raycast((24, -5), (24, 20)).point.y == approx(12)


def test_a_fault_in_a_tile_that_the_map_does_not_use_is_no_fault(write):
    faulty = tileset('<object gid="1" x="0" y="0"/>')
    assert grid_of(write(tmx(tile_layer([[1, 0, 0], [0, 0, 0]]), faulty), "a.tmx")).area == 256


def test_numbers_may_be_padded_or_blank(write):
    layer = data_layer('encoding="csv"', "001, ,\t03 ,\n,000000000004,2147483649,\n")
    text = tmx(layer.replace("<layer ", '<layer width="03" offsetx="+.5" offsety="" '))
    grid = grid_of(write(text))
    assert grid.numbers.tolist() == CELLS and grid.origin == (0.5, 0)


@pytest.mark.parametrize("y_up", [False, True])
def test_plain_tiles_with_an_offset_still_merge(write, y_up):
    path = write(tmx(tile_layer([[1, 1, 2], [1, 1, 1]]), tileset(inside='<tileoffset x="3" y="5"/>')))
    grid = grid_of(path, y_up=y_up)
    assert grid.origin == (3, -5 if y_up else 5) and len(grid.outlines()) == 1 and grid.area == 5 * 256 + 64


def test_an_unused_large_tile_has_its_rectangle_when_it_is_set(write):
    world = spawned(write(tmx(tile_layer([[1, 0, 0]]), tileset(attributes='tilewidth="16" tileheight="48"'))))
    world.bodies[0].set_tiles({(0, 2): 4})
    assert world.raycast((40, -99), (40, 0)).point.y == approx(-32)


def test_each_image_of_a_collection_has_its_own_size(write, tmp_path):
    Image.new("RGB", (5, 40)).save(tmp_path / "post.png")
    images = '<image source="post.png"/>', '<image source="gone.png" width="8" height="4"/>'
    tiles = "".join(f'<tile id="{index}">{image}</tile>' for index, image in enumerate(images))
    collection = f'<tileset firstgid="1" tilewidth="99" tileheight="99">{tiles}</tileset>'
    areas = [grid_of(write(tmx(tile_layer([[gid]]), collection))).area for gid in (1, 2, 3)]
    assert areas == [200, 32, 256]
