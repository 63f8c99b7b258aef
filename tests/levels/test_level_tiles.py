"""What tiles say about themselves, and choosing and placing what is spawned."""

import copy
import json
import pickle
from pathlib import Path

import pytest
from level_files import FLIP_X, WEDGE, object_layer, solid, tile_layer, tmj, tmx
from PIL import Image

from ecs_physics import InvalidValueError, World
from ecs_physics.levels import LevelTile, read_level

HURTS = '<properties><property name="hurts" type="int" value="02"/></properties>'
TILES = f"""<tileset firstgid="1" tilewidth="16" tileheight="16">
<tile id="1" type="spike">{HURTS}<objectgroup>{WEDGE}</objectgroup></tile><tile id="2" class="ice"/>
<tile id="3"><objectgroup>{HURTS}</objectgroup></tile></tileset>"""


def hurts(tile):
    return "hurts" in tile.properties


def test_tiles_are_listed_by_the_grids_numbers(write):
    level = read_level(write(tmx(tile_layer([[1, 2 | FLIP_X, 3], [4, 0, FLIP_X]]), TILES)), scale=0.5)
    tiles, [body] = level.tiles("ground"), level.spawn(World(), "ground")
    grid, spike = body.shape.parts[0], tiles[2 | FLIP_X]
    assert {0, *tiles} == set(grid.numbers.flat)
    assert (spike.type, spike.properties, spike.geometries) == ("spike", {"hurts": 2}, grid.tiles[2 | FLIP_X])
    assert [tiles[1], tiles[3], tiles[4]] == [LevelTile("", {}), LevelTile("ice", {}), LevelTile("", {"hurts": 2})]
    assert len(set(tiles.values())) == 4


@pytest.mark.parametrize("attributes", ["", 'orientation="staggered"'])
def test_a_layer_is_split_by_its_tiles(write, attributes):
    level, world = read_level(write(tmx(tile_layer([[1, 4, 3]]), TILES, attributes=attributes))), World()
    level = pickle.loads(pickle.dumps(copy.deepcopy(level)))
    [spikes] = level.spawn(world, "ground", tiles=hurts, offset=(100, -50), friction=0)
    [ground] = level.spawn(world, "ground", tiles=lambda tile: not hurts(tile), offset=(100, -50))
    assert [world.query_point((x, -42)) for x in (108, 124, 140, 8)] == [[ground], [spikes], [ground], []]
    assert level.spawn(world, "ground", tiles=lambda tile: tile.type == "lava") == []


def test_of_objects_only_the_chosen_tiles_are_taken(write):
    objects = '<object id="1" gid="2" x="5"/>', '<object id="2" gid="1"/>', '<object id="3" width="1" height="1"/>'
    level = read_level(write(tmx(object_layer(*objects), TILES)))
    [body] = level.spawn(World(), "things", tiles=hurts, offset=(1, 2))
    assert body.user_data is level.objects[0] and body.position == (6, 2)


def test_only_an_unknown_name_is_a_key_error(write):
    empty = '<layer name="bare"/><layer name="blank"><data encoding="csv">\n</data></layer><imagelayer name="sky"/>'
    group = f'<group name="all">{tile_layer([[1]])}{tile_layer([[0, 1]], "more")}</group><group name="none"/>'
    level, world = read_level(write(tmx(empty + group + tile_layer([[0]], "zeros") + object_layer()))), World()
    for name in "bare", "blank", "sky", "none", "zeros", "things":
        assert level.spawn(world, name) == [] and level.tiles(name) == {}
    assert len(level.spawn(world, "all")) == 2 and solid(world, (8, 8), (24, 8)) == [True, True]
    with pytest.raises(KeyError, match=r"no layer 'ground'.*'zeros'"):
        level.tiles("ground")


@pytest.mark.parametrize(
    "arguments",
    [
        {"tiles": [1]},
        {"offset": 3},
        {"offset": "12"},
        {"offset": (0, float("nan"))},
        {"offset": {1, 2}},
        {"friction": -1},
    ],
)
def test_a_bad_argument_is_refused_even_for_an_empty_layer(write, arguments):
    with pytest.raises(InvalidValueError, match=f"^{next(iter(arguments))} "):
        read_level(write(tmx(object_layer()))).spawn(World(), "things", **arguments)


def test_a_file_property_leads_from_the_map(write):
    references = {"near": "hum.ogg", "none": "", "url": "https://example.org/a.ogg", "fixed": "C:/a.ogg"}
    files = "".join(f'<property name="{name}" type="file" value="{path}"/>' for name, path in references.items())
    files += f'<property name="kit" type="class"><properties>{files}</properties></property>'
    files += '<property name="all" type="list"><item type="file" value="../maps/x.ogg"/><item value="x"/></property>'
    tile = f'<tile id="0"><properties>{files}</properties></tile>'
    write(f'<tileset tilewidth="16" tileheight="16">{tile}</tileset>', "art/new.xml")
    old = {"tileproperties": {"0": references}, "tilepropertytypes": {"0": dict.fromkeys(references, "file")}}
    write(json.dumps({"tilewidth": 16, "tileheight": 16, **old}), "art/old.json")
    links = '<tileset firstgid="1" source="../art/new.xml"/><tileset firstgid="5" source="../art/old.json"/>'
    tiles = read_level(write(tmx(tile_layer([[1, 5]]), links), "maps/map.xml")).tiles("ground")
    wanted = references | {"near": "../art/hum.ogg"}
    assert tiles[1].properties == wanted | {"kit": wanted, "all": ["x.ogg", "x"]} and tiles[5].properties == wanted


def test_a_path_in_a_class_of_a_json_tileset_has_its_type_from_the_project(write):
    value = {"sound": "hum.ogg", "label": "hum.ogg", "inner": {"sound": "../x.ogg", "inner": {"sound": 3}}, "old": 1}
    tile = {"id": 0, "properties": [{"name": "kit", "type": "class", "propertytype": "Kit", "value": value}]}
    write(json.dumps({"tilewidth": 16, "tileheight": 16, "tiles": [tile]}), "art/set.tsj")
    path = write(tmx(tile_layer([[1]]), '<tileset firstgid="1" source="../art/set.tsj"/>'), "maps/map.tmx")
    assert read_level(path).tiles("ground")[1].properties == {"kit": value}
    members = [{"name": "sound", "type": "file"}, {"name": "label", "type": "string"}]
    members.append({"name": "inner", "type": "class", "propertyType": "Kit"})
    write(json.dumps({"propertyTypes": [{"name": "Kit", "type": "class", "members": members}]}), "game.tiled-project")
    write(b"\0\5\26\7", "._game.tiled-project")
    assert read_level(path).tiles("ground")[1].properties == {"kit": value | {"sound": "../art/hum.ogg"}}


@pytest.mark.parametrize("link", ['template="foe.tx"', 'gid="1"'])
def test_objects_do_not_share_the_classes_and_lists_that_they_inherit(write, link):
    loot = '<properties><property name="loot" type="list"><item value="key"/></property></properties>'
    stats = f'<properties><property name="stats" type="class">{loot}</property></properties>'
    write(f"<template><object>{stats}</object></template>", "foe.tx")
    tiles = f'<tileset tilewidth="16" tileheight="16"><tile id="0">{stats}</tile></tileset>'
    first, second = read_level(write(tmx(object_layer(f"<object {link}/>" * 2), tiles))).objects
    first.properties["stats"]["loot"].clear()
    assert second.properties == {"stats": {"loot": ["key"]}}


@pytest.mark.parametrize(("part", "bounds"), [("", (0, -24, 30, 16)), ('width="20" height="18"', (0, -2, 20, 16))])
def test_an_image_of_a_collection_may_have_grown(write, tmp_path, part, bounds):
    Image.new("RGB", (30, 40)).save(tmp_path / "tree.png")
    tile = f'<tile id="0" {part}><image source="tree.png" width="24" height="24"/></tile>'
    path = write(tmx(tile_layer([[1]]), f'<tileset tilewidth="24" tileheight="24">{tile}</tileset>'))
    assert read_level(path).spawn(World(), "ground")[0].bounds == bounds


def test_a_level_that_version_0_1_0_pickled():
    cave, yard = pickle.loads((Path(__file__).parents[1] / "samples/a5b1030/levels.pickle").read_bytes())
    world = World()
    assert (cave.name, cave.names, cave.size, cave.properties) == ("cave", ["ground", "things"], (48, 32), {"a": "b"})
    cave.spawn(world, "ground")
    assert [body.user_data.name for body in cave.spawn(world, "things")] == ["gate"]
    points = (8, 8), (30, 14), (18, 4), (42, 22)
    assert [bool(world.query_point(point)) for point in points] == [True, True, False, True]
    [rock] = pickle.loads(pickle.dumps(yard)).spawn(world, "Walls/rock")
    assert rock.shape.parts[0].numbers.tolist() == [[0, 0, 0], [2, 2, 0]]


def test_nested_properties_read_alike_from_both_formats(write):
    stop = '<properties><property name="waits" type="list"><item type="float" value=".5"/></property></properties>'
    stops = f'<property name="stops" type="list"><item type="class">{stop}</item><item type="list"/></property>'
    lift = f'<properties>{stops}<property name="note">\n </property></properties>'
    xml = tmx(f'<properties><property name="lift" type="class">{lift}</property></properties>')
    items = [{"type": "class", "propertytype": "Stop", "value": {"waits": [{"type": "float", "value": 0.5}]}}]
    value = {"stops": [*items, {"type": "list", "value": []}], "note": ""}
    as_json = tmj(properties=[{"name": "lift", "type": "class", "value": value}])
    for path in write(xml), write(as_json, "map.tmj"):
        assert read_level(path).properties == {"lift": {"stops": [{"waits": [0.5]}, []], "note": ""}}
