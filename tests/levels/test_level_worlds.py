"""Files that hold several levels."""

import json

import pytest
from level_files import ldtk, ldtk_layer, ldtk_level, solid, tile_layer, tmx

from ecs_physics import SceneError, World
from ecs_physics.cli import main
from ecs_physics.levels import read_level, read_levels

CORNER = ldtk_layer("ground", "IntGrid", intGridCsv=[1, 0, 0, 0, 0, 0])
LEVELS = ldtk_level("Yard", CORNER, worldX=-24, worldY=8), ldtk_level("Tower", CORNER, worldY=-40, pxHei=64)


@pytest.fixture
def world_file(write):
    for name in "rooms/hall.tmx", "cave_2_-1.tmx", "cave_0_1.tmx":
        write(tmx(tile_layer([[1, 0, 0], [0, 0, 0]])), name)
    write("", "cave_3_3.png")
    pattern = {"regexp": r"cave_(?<x>\d+)_(-?\d+)", "multiplierX": 48, "multiplierY": 32, "offsetX": 1000}
    maps = [{"fileName": "rooms\\hall.tmx", "x": -48, "y": 8}, {"fileName": "cave_0_1.tmx", "x": 0, "y": 0}]
    return write(json.dumps({"maps": maps, "patterns": [pattern], "type": "world"}), "game.world")


def test_a_tiled_world_lists_maps_and_matches_patterns(world_file):
    places = [(level.name, level.position) for level in read_levels(world_file, scale=0.5)]
    assert places == [("hall", (-24, 4)), ("cave_0_1", (0, 0)), ("cave_2_-1", (548, -16))]
    assert read_level(world_file, level="cave_2_-1").position == (1096, -32)


@pytest.mark.parametrize(
    "start",
    [
        "(?:a+)+b",
        "(?:a|aa)*b",
        "(?:a+[(]?)+b",
        "(?:a?){40}b",
        "a*" * 12,
        r"\d*" * 12,
        "a{0,40}" * 12,
        "a?" * 40,
        "(?x:a)",
    ],
)
def test_a_pattern_that_might_search_for_ever_is_refused(write, start):
    write("", "a" * 40 + "1" * 40 + ".tmx")
    with pytest.raises(SceneError, match=r"pattern .*might not end; write it with fewer repeats"):
        read_levels(write(json.dumps({"patterns": [{"regexp": start + r"(\d+)_(\d+)"}]}), "game.world"))


@pytest.mark.parametrize(
    "regexp", [r"^.*?_0*([-+]?[0-9]+)_0*(-?\d+)\.tmx$", r"(?i)(?:DEEP_)+[^()*]*_(\d{1,3})_(\d{2})\.(?:tmx|tmj)"]
)
def test_ordinary_patterns_are_searched(write, regexp):
    write(tmx(""), "deep_deep_caves_under_the_old_northern_mountains_02_03.tmx")
    [level] = read_levels(write(json.dumps({"patterns": [{"regexp": regexp}]}), "game.world"))
    assert level.position == (2, 3)


@pytest.mark.parametrize("y_up", [False, True])
def test_levels_of_unequal_heights_keep_their_places(write, y_up):
    world, sign = World(), -2 if y_up else 2
    for level in read_levels(write(ldtk(*LEVELS), "game.ldtk"), scale=2, y_up=y_up):
        level.spawn(world, "ground", offset=level.position)
    points = [(-20, 12), (4, -36), (-20, 20), (4, -28)]
    assert solid(world, *((2 * x, sign * y) for x, y in points)) == [True, True, False, False]


@pytest.mark.parametrize(("layout", "second"), [("LinearHorizontal", (72, 0)), ("LinearVertical", (0, 64))])
def test_a_linear_layout_has_the_editors_gaps(write, layout, second):
    levels = [{**level, "worldX": -1, "worldY": -1} for level in LEVELS]
    path = write(ldtk(worlds=[{"worldLayout": layout, "levels": levels}, {"levels": LEVELS[:1]}]), "game.ldtk")
    assert [level.position for level in read_levels(path)] == [(0, 0), second, (-24, 8)]


def test_a_single_map_is_one_level_at_the_origin(write):
    [level] = read_levels(write(tmx(""), "yard.v2.tmx"), y_up=True)
    assert (level.name, level.position) == ("yard.v2", (0, 0))


def test_the_limit_on_cells_is_for_all_levels_together(write):
    wide = ldtk_layer("ground", "Tiles", gridTiles=[{"px": [0, 0]}]) | {"__cWid": 4000, "__cHei": 4000}
    path = write(ldtk(*(ldtk_level(name, wide) for name in "ABCDE")), "game.ldtk")
    assert read_level(path, level="E").names == ["ground"]
    with pytest.raises(SceneError, match=r"level 'E'.*limit of 256 MB"):
        read_levels(path)


def test_the_command_line_opens_all_levels_or_one(world_file, write, capsys):
    out = world_file.with_name("out.json")
    assert main(["run", str(world_file), "--seconds", "0", "--out", str(out)]) == 0
    assert solid(World.load(out), (8, 24), (56, 32), (1152, 64), (8, 8)) == [True, True, True, False]
    project = write(ldtk(*LEVELS), "game.json")
    assert main(["run", str(project), "--level", "Tower", "--seconds", "0", "--out", str(out)]) == 0
    assert solid(World.load(out), (4, 60), (4, 12)) == [True, False]
    assert main(["run", str(project), "--level", "Moat"]) == 1 and "['Yard', 'Tower']" in capsys.readouterr().err
    assert main(["run", str(out), "--level", "Yard"]) == 1 and "is a scene" in capsys.readouterr().err
