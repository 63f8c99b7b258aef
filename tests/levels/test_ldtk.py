"""LDtk projects."""

import json
import random

import pytest
from level_files import grid_of, ldtk, ldtk_layer, ldtk_level, solid, spawned

from ecs_physics import Box, SceneError, World
from ecs_physics.levels import read_level

WALLS = ldtk_layer("Walls", "IntGrid", layerDefUid=7, intGridCsv=[1, 0, 3, 2, 2, 0], __pxTotalOffsetX=4)


def test_an_int_grid_gives_a_layer_for_each_value_in_use(write):
    path = write(ldtk(ldtk_level("One", WALLS, worldX=500)), "game.ldtk")
    assert read_level(path).names == ["Walls", "Walls/rock", "Walls/mud", "Walls/3"]
    assert grid_of(path, "Walls").numbers.tolist() == [[1, 0, 3], [2, 2, 0]]
    assert solid(spawned(path, "Walls/rock"), (3, 12), (19, 12), (5, 4)) == [False, True, False]
    assert solid(spawned(path, "Walls/rock", y_up=True, scale=2), (38, 8), (10, 24)) == [True, False]


def test_a_tile_belongs_to_the_cell_under_its_middle(write):
    tiles = ldtk_layer("Tiles", "Tiles", gridTiles=[{"px": [16, 0], "t": 0}])
    ruled = ldtk_layer("Ruled", "AutoLayer", autoLayerTiles=[{"px": [-7, 9], "t": 5}])
    path = write(ldtk(ldtk_level("One", tiles, ruled, ldtk_layer("Empty", "Tiles"))), "game.ldtk")
    assert read_level(path).names == ["Tiles", "Ruled"]
    assert grid_of(path, "Tiles").numbers.tolist() == [[0, 0, 1], [0, 0, 0]]
    assert spawned(path, "Ruled").raycast((9, 12), (-9, 12)).point == (1, 12)
    assert grid_of(path, "Ruled").numbers.tolist() == [[0, 0, 0, 0], [6, 0, 0, 0]]


@pytest.mark.parametrize("y_up", [False, True])
@pytest.mark.parametrize("only_sharp", [False, True])
def test_nudged_tiles_are_solid_where_they_are_drawn_even_in_a_stack(write, y_up, only_sharp):
    rng, nudges = random.Random(3), (0, 0, 0, -4, 1, 3)
    tiles = [
        {"px": [8 * rng.randrange(count) + rng.choice(nudges) for count in (5, 4)], "t": rng.randrange(4)}
        for _ in range(24)
    ]
    layer = ldtk_layer("Art", "AutoLayer", __tilesetDefUid=2, autoLayerTiles=tiles)
    level, world = read_level(write(ldtk(ldtk_level("One", layer)), "game.ldtk"), y_up=y_up), World()
    [body] = level.spawn(world, "Art", tiles=lambda tile: "Sharp" in tile.properties or not only_sharp)
    [grid] = body.shape.parts
    assert set(grid.numbers[grid.cells].tolist()) <= level.tiles("Art").keys()
    corners = [tile["px"] for tile in tiles if tile["t"] in (1, 2) or not only_sharp]
    points = [(x + 0.5, y + 0.5) for x in range(-6, 46) for y in range(-6, 38)]
    wanted = [any(0 < x - left < 8 and 0 < y - top < 8 for left, top in corners) for x, y in points]
    assert solid(world, *((x, 16 - y if y_up else y) for x, y in points)) == wanted


def test_an_entity_is_a_box_around_its_pivot(write):
    fields = [{"__identifier": "keys", "__value": ["red"]}]
    hero = {"__identifier": "Hero", "iid": "a-1", "px": [8, 12], "width": 4, "height": 6, "__pivot": [0.5, 1]}
    layer = ldtk_layer("Cast", "Entities", entityInstances=[{**hero, "fieldInstances": fields}], __pxTotalOffsetY=1)
    level = read_level(write(ldtk(ldtk_level("One", layer, fieldInstances=fields)), "game.ldtk"), y_up=True)
    [item] = level.objects
    assert (item.id, item.type, item.position, item.geometries) == ("a-1", "Hero", (8, 3), (Box(4, 6, center=(0, 3)),))
    assert item.properties == level.properties == {"keys": ["red"]} and level.size == (24, 16)


def test_levels_are_chosen_through_worlds_and_separate_files(write):
    separate = write(json.dumps(ldtk_level("Two", WALLS)), "game/Two.ldtkl")
    second = ldtk_level("Two", layerInstances=None, externalRelPath="game\\Two.ldtkl")
    path = write(ldtk(worlds=[{"levels": [ldtk_level("One")]}, {"levels": [second]}]), "game.ldtk")
    assert [len(read_level(path, level=which).names) for which in (None, 0, "One", 1, "Two")] == [0, 0, 0, 4, 4]
    for which in "Three", 2:
        with pytest.raises(SceneError, match=r"game.ldtk: it has no level .*\['One', 'Two'\]"):
            read_level(path, level=which)
    separate.unlink()
    with pytest.raises(SceneError, match=r"game.ldtk: level 'Two': .*Two.ldtkl: cannot be read"):
        read_level(path, level=1)


def test_what_is_defined_but_empty_spawns_nothing(write):
    blank = ldtk_layer("Blank", "IntGrid", layerDefUid=7, intGridCsv=[0] * 6)
    layers = WALLS, blank, ldtk_layer("Art", "Tiles"), ldtk_layer("Cast", "Entities")
    level, world = read_level(write(ldtk(ldtk_level("One", *layers)), "game.json")), World()
    for name in "Walls/ice", "Blank", "Blank/mud", "Art", "Cast":
        assert level.spawn(world, name) == [] and level.tiles(name) == {}
    with pytest.raises(KeyError, match="Walls/ice"):
        level.spawn(world, "Walls/lava")
    assert {number: tile.type for number, tile in level.tiles("Walls").items()} == {1: "mud", 2: "rock", 3: ""}


def test_a_tile_under_another_is_chosen_by_its_tags(write):
    stack = [{"px": [0, 0], "t": 2}, {"px": [0, 0], "t": 0}, {"px": [8, 0], "t": 0}, {"px": [16, 8], "t": 1}]
    path = write(ldtk(ldtk_level("One", ldtk_layer("Art", "Tiles", __tilesetDefUid=2, gridTiles=stack))), "game.ldtk")
    level = read_level(path)
    properties = {number: tile.properties for number, tile in level.tiles("Art").items()}
    assert properties == {1: {}, 2: {"Sharp": True}, 3: {"Sharp": True, "customData": "hurts 3"}}
    [body] = level.spawn(World(), "Art", tiles=lambda tile: "Sharp" in tile.properties)
    assert body.shape.parts[0].numbers.tolist() == [[3, 0, 0], [0, 0, 2]]
    assert grid_of(path).numbers.tolist() == [[1, 1, 0], [0, 0, 2]]


@pytest.mark.parametrize("y_up", [False, True])
@pytest.mark.parametrize(
    ("definition", "tiles", "corners"),
    [
        (None, [{"px": [8, 8]}], [(8, 8)]),
        (None, [{"px": [8, 8], "f": 1}], [(-8, 8)]),
        (None, [{"px": [8, 8], "f": 2}, {"px": [8, 8]}, {"px": [19, 0], "t": 4}], [(8, -8), (8, 8), (19, 0)]),
        (8, [{"px": [8, 8]}], [(0, -8)]),
    ],
)
def test_a_large_tile_fills_the_square_that_it_is_drawn_in(write, definition, tiles, corners, y_up):
    layer = ldtk_layer("Art", "Tiles", __tilesetDefUid=1, layerDefUid=definition, gridTiles=tiles)
    world = spawned(write(ldtk(ldtk_level("One", layer)), "game.ldtk"), y_up=y_up, scale=2)
    points = [(x + 0.5, y + 0.5) for x in range(-12, 48, 2) for y in range(-12, 36, 2)]
    wanted = [any(0 < x - left < 24 and 0 < y - top < 24 for left, top in corners) for x, y in points]
    assert solid(world, *((2 * x, 2 * (16 - y if y_up else y)) for x, y in points)) == wanted


def test_a_project_of_version_0_6(write):
    walls = ldtk_layer("Walls", "IntGrid", layerDefUid=1, intGrid=[{"coordId": 4, "v": 1}])
    cast = ldtk_layer("Cast", "Entities", entityInstances=[{"__identifier": "Hero", "defUid": 2, "px": [8, 8]}])
    definitions = {
        "layers": [{"uid": 1, "intGridValues": [{"identifier": "mud"}, {"identifier": "rock"}]}],
        "entities": [{"uid": 2, "width": 4, "height": 6, "pivotX": 0.5, "pivotY": 1}],
    }
    path = write(ldtk(ldtk_level("One", walls, cast), defs=definitions, jsonVersion="0.6.0"), "game.ldtk")
    assert grid_of(path, "Walls/rock").numbers.tolist() == [[0, 0, 0], [0, 2, 0]]
    assert read_level(path).objects[0].geometries == (Box(4, 6, center=(0, -3)),)
