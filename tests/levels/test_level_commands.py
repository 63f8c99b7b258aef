"""`ecs-physics run` on levels."""

import pytest
from level_files import ldtk, ldtk_layer, ldtk_level, object_layer, solid, tile_layer, tmj, tmx

from ecs_physics import World
from ecs_physics.cli import main

FLOOR = [0, 0, 0, 1, 1, 1]
FILES = {
    "map.TMX": tmx(tile_layer([FLOOR[:3], FLOOR[3:]])),
    "map.json": tmj({"type": "tilelayer", "name": "ground", "data": FLOOR}),
    "game.ldtk": ldtk(ldtk_level("One", ldtk_layer("ground", "IntGrid", intGridCsv=FLOOR, __gridSize=16), pxHei=32)),
}


def final_world(path):
    out = path.with_name("out.json")
    assert main(["run", str(path), "--seconds", "0.1", "--out", str(out)]) == 0
    return World.load(out)


@pytest.mark.parametrize("name", FILES)
def test_a_levels_floor_is_at_the_bottom(write, name):
    world = final_world(write(FILES[name], name))
    assert solid(world, (8, 8), (8, 24)) == [True, False] and world.bodies[0].layer.name == "ground"


def test_layers_past_the_last_share_it(write, capsys):
    names = ["", "unnamed", "default", *map(str, range(3, 34))]
    layers = (object_layer('<object type="box" width="1" height="1"/>', name=name) for name in names)
    world = final_world(write(tmx("".join(layers))))
    assert [body.layer.name for body in world.bodies] == ["unnamed", "unnamed'", *names[2:32], "31", "31"]
    assert world.bodies[0].user_data.type == "box" and "the last 3 share '31'" in capsys.readouterr().err


def test_a_bad_json_map_is_refused_as_a_map(write, capsys):
    assert main(["run", str(write(tmj(orientation="oblique"), "map.json"))]) == 1
    assert "orientation 'oblique'" in capsys.readouterr().err
