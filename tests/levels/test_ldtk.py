"""LDtk projects."""

import json

import pytest
from level_files import grid_of, ldtk, ldtk_layer, ldtk_level, solid, spawned

from ecs_physics import Box, SceneError
from ecs_physics.levels import read_level

WALLS = ldtk_layer("Walls", "IntGrid", layerDefUid=7, intGridCsv=[1, 0, 3, 2, 2, 0], __pxTotalOffsetX=4)


def test_an_int_grid_gives_a_layer_for_each_value_in_use(write):
    path = write(ldtk(ldtk_level("One", WALLS, worldX=500)), "game.ldtk")
    assert read_level(path).names == ["Walls", "Walls/rock", "Walls/mud", "Walls/3"]
    assert grid_of(path, "Walls").numbers.tolist() == [[1, 0, 3], [2, 2, 0]]
    assert solid(spawned(path, "Walls/rock"), (3, 12), (19, 12), (5, 4)) == [False, True, False]
    assert solid(spawned(path, "Walls/rock", y_up=True, scale=2), (38, 8), (10, 24)) == [True, False]


def test_tiles_fill_the_cell_under_their_middle(write):
    tiles = ldtk_layer("Tiles", "Tiles", gridTiles=[{"px": [16, 0], "t": 0}])
    ruled = ldtk_layer("Ruled", "AutoLayer", autoLayerTiles=[{"px": [-7, 9], "t": 5}])
    path = write(ldtk(ldtk_level("One", tiles, ruled, ldtk_layer("Empty", "Tiles"))), "game.ldtk")
    assert read_level(path).names == ["Tiles", "Ruled"]
    assert grid_of(path, "Tiles").numbers.tolist() == [[0, 0, 1], [0, 0, 0]]
    assert solid(spawned(path, "Ruled"), (-4, 12), (4, 12), (20, 12)) == [True, False, False]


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
