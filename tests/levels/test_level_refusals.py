"""Damaged, unsupported and oversized files, and bad arguments."""

import random
import re
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from level_files import (
    WEDGE,
    data_layer,
    ldtk,
    ldtk_layer,
    ldtk_level,
    object_layer,
    packed,
    spawned,
    tile_layer,
    tileset,
    tmj,
    tmx,
)

from ecs_physics import InvalidValueError, SceneError
from ecs_physics.levels import read_level


def base64_layer(text, compression):
    return data_layer(f'encoding="base64" compression="{compression}"', text)


def chunks(*places):
    each = (f'<chunk x="{x}" y="{y}" width="1" height="1">1</chunk>' for x, y in places)
    return data_layer('encoding="csv"', "".join(each))


def one_object(attributes, inside=""):
    return tmx(object_layer(f'<object id="5" {attributes}>{inside}</object>'))


SIX = [1] * 6
LAUGHS = "".join(f'<!ENTITY e{depth + 1} "{f"&e{depth};" * 10}">' for depth in range(9))
REFUSALS = [
    (".tmx", "", "not valid XML.*line 1"),
    (".tmx", '<?xml version="1.0" encoding="nonsense"?><map/>', "not valid XML"),
    (".tmx", tileset(), "must hold a <map>"),
    (".tmx", tmx("", attributes='orientation="oblique"'), "orientation 'oblique'"),
    (".tmx", tmx("", '<tileset firstgid="1" source="gone.tsx"/>'), "tileset 'gone.tsx'.*is missing.*locate or remove"),
    (".tmx", tmx("", '<tileset firstgid="1" source="."/>'), "not a regular file"),
    (".tmx", tmx(data_layer('encoding="csv"', "1,1,1")), "layer 'ground': it has 3 tiles.* need 6"),
    (".tmx", tmx(data_layer('encoding="csv"', "1,1,x,1,1,1")), "layer 'ground': column 2, row 0: .*got 'x'"),
    (".tmx", tmx(data_layer('encoding="csv"', "1,1,1,\n1,1 2,1")), "column 1, row 1: .*got '1 2'"),
    (".tmx", tmx(data_layer('encoding="csv"', "1,1,1,4294967296,1,1")), "column 0, row 1: .*got '4294967296'"),
    (".tmx", tmx(data_layer('encoding="csv"', f"1,{'9' * 5000},1,1,1,1")), "column 1, row 0: .*got '999"),
    (".tmx", tmx(data_layer("", '<tile/><tile gid="-3"/>')), "column 1, row 0: .*got -3"),
    (".tmx", tmx(chunks((-7, 9)).replace(">1<", ">1.5<")), "column -7, row 9: .*got '1.5'"),
    (".tmx", tmx("", attributes='orientation="staggered"').replace("16", "1"), "at least 2 pixels"),
    (".tmx", tmx(data_layer('encoding="hex"', "00")), "encoding 'hex'"),
    (".tmx", tmx(base64_layer("@@@@", "")), "not valid base64"),
    (".tmx", tmx(base64_layer(packed(SIX, ""), "lzma")), "compression 'lzma'"),
    (".tmx", tmx(base64_layer(packed(SIX, "zlib")[:-4], "zlib")), "zlib data is damaged"),
    (".tmx", tmx(base64_layer(packed(SIX, "zlib"), "gzip")), "gzip data is damaged"),
    (".tmx", tmx(base64_layer(packed(SIX, "zlib"), "zstd")), "zstd data is damaged"),
    (".tmx", tmx(tile_layer([[0, 0], [0, 5]]), ""), "layer 'ground': column 1, row 1: .*5 is in no tileset"),
    (".tmx", tmx(chunks((0, 0), (0, 0))), "chunks overlap"),
    (".tmx", tmx(chunks((0, 0), (10**6, 10**6))), "layer 'ground'.*16 million cells"),
    (".tmx", tmx(base64_layer("", "zlib"), size=(4001, 4000)), "16 million cells"),
    (".tmx", f'<!DOCTYPE map [<!ENTITY e0 "ha">{LAUGHS}]><map name="&e9;"/>', "line 1: .*entities"),
    (".tmx", tmx("<group>" * 5000 + "</group>" * 5000), "nested too deeply"),
    (".tmx", tmx(f'<group name="{"a" * 5000}"/>'), "4,096 characters"),
    (
        ".tmx",
        one_object('template="gone.tx"'),
        "layer 'things': object 5: template .*gone.tx: .*missing.*put the file there",
    ),
    (".tmx", one_object('template="loop.tx"'), "object 5: template .*loop.tx: it refers to itself"),
    (".tmx", one_object('rotation="1e11"'), r"object 5: .*\.rotation"),
    (".tmx", one_object('y="1e9"').replace("<objectgroup name", '<objectgroup offsety="1" name'), "5: its position"),
    (".tmx", one_object('x="nan"'), r"object 5: .*\.x"),
    (".tmx", one_object("", "<star/>"), "object 5: the shape 'star' is unknown"),
    (".tmx", one_object("", '<polygon points="0,0 1 2,2"/>'), r"object 5: .*polygon\[1\]"),
    (".tmx", tmx('<properties><property name="n" type="int" value="x"/></properties>'), "property 'n'"),
    (".tmj", "{", "not valid JSON.*line 1"),
    (".tmj", "[" * 100_000, "nested too deeply"),
    (".json", '{"bodies": []}', "not a Tiled map"),
    (".tmj", tmj({"type": "voxels", "name": "v"}), "layer 'v': the layer type 'voxels'"),
    (".tmj", tmj({"type": "tilelayer", "data": [1, 1, 1, 1, 1, -1]}), "layer at index 0: column 2, row 1"),
    (".ldtk", "{}", "no levels"),
    (".ldtk", ldtk(ldtk_level("One", ldtk_layer("A", "IntGrid", intGridCsv=[1]))), "level 'One': layer 'A': .*need 6"),
    (".ldtk", ldtk(ldtk_level("One", ldtk_layer("A", "Tiles", gridTiles=[{"px": [10**9] * 2}]))), "16 million"),
    (".ldtk", ldtk(ldtk_level("One", ldtk_layer("A", "IntGrid", intGridCsv=[1, 1, 1, None]))), "column 0, row 1"),
    (".json", ldtk(jsonVersion="0.4.0"), "LDtk 0.4.0; open it in"),
    (".world", "{}", "not a Tiled world"),
    (".world", '{"maps": [{"fileName": "gone.tmx"}]}', "map .*gone.tmx: cannot be read"),
    (".world", '{"patterns": [{"regexp": "(a"}]}', "pattern '.a': it is not a regular expression"),
    (".world", '{"patterns": [{"regexp": "(a)"}]}', "must capture two numbers"),
    (".png", "", "suffix.*'.png'"),
]


@pytest.mark.parametrize(("suffix", "text", "message"), REFUSALS, ids=[message for *_, message in REFUSALS])
def test_a_refusal_names_the_file_the_place_and_the_cause(write, suffix, text, message):
    write('<template><object template="./loop.tx"/></template>', "loop.tx")
    with pytest.raises(SceneError, match=f"(?s)bad{suffix}: .*{message}"):
        read_level(write(text, f"bad{suffix}"))


@pytest.mark.parametrize("compression", ["gzip", "zlib", "zstd"])
def test_data_that_unpacks_to_too_much_is_refused_in_little_memory(write, compression):
    path = write(tmx(base64_layer(packed(np.zeros(8_000_000, "<u4"), compression), compression)))
    tracemalloc.start()
    try:
        with pytest.raises(SceneError, match="more than the 6 tiles"):
            read_level(path)
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()


def test_the_limits_on_a_whole_level(write):
    with pytest.raises(SceneError, match="limit of 256 MB"):
        read_level(write(tmx(chunks((0, 0), (3999, 3999)) * 5)))
    points = " ".join(f"{x},{x % 2}" for x in range(5000))
    write(f'<template><object><polyline points="{points}"/></object></template>', "long.tx")
    with pytest.raises(SceneError, match="5,000,000 points"):
        read_level(write(tmx(object_layer('<object template="long.tx"/>' * 1001))))
    with (path := write("")).open("wb") as file:
        file.truncate(256 * 2**20 + 1)
    with pytest.raises(SceneError, match="at most 256 MB"):
        read_level(path)


@pytest.mark.parametrize(
    "arguments", [{"scale": 0}, {"scale": float("nan")}, {"scale": "2"}, {"y_up": "no"}, {"level": 1.5}, {"level": 0}]
)
def test_a_bad_argument_is_refused_by_name(write, arguments):
    with pytest.raises(InvalidValueError, match=f"^{next(iter(arguments))} "):
        read_level(write(tmx("")), **arguments)


def test_without_the_extra_the_core_works_and_levels_say_what_to_install():
    hide = "import sys; sys.modules.update(dict.fromkeys(['shapely', 'yaml', 'PIL', 'zstandard']))"
    code = f"{hide}; import ecs_physics.cli; print(ecs_physics.World().bodies); import ecs_physics.levels"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "[]\n" and 'pip install ".[levels]"' in done.stderr.splitlines()[-1]


OBJECTS = [
    '<object id="1" gid="2" x="3" y="4" width="8" height="9" rotation="30"/>',
    '<object id="2" x="1" width="2" height="7"><capsule/></object><object width="2" height="3"><ellipse/></object>',
    '<object><polygon points="0,0 4,4 4,0 0,5"/>',
    '<properties><property name="a" type="int" value="1"/></properties></object>',
]
ENTITY = {"__identifier": "Hero", "px": [8, 12], "width": 4, "height": 6, "__pivot": [0.5, 1]}
SEEDS = {
    "tiles.tmx": tmx(tile_layer([[1, 2]], attributes='offsetx="1"') + chunks((0, 0), (2, 3))),
    "packed.tmx": tmx("".join(base64_layer(packed(SIX, kind), kind) for kind in ("zlib", "zstd"))),
    "hexagons.tmx": tmx(
        tile_layer([[1, 2], [1, 1]]) + object_layer(*OBJECTS), attributes='orientation="hexagonal" hexsidelength="6"'
    ),
    "diamonds.tmx": tmx(
        tile_layer([[1, 2], [2, 1]]) + object_layer(*OBJECTS),
        tileset(OBJECTS[1] + WEDGE, inside='<grid orientation="isometric" width="16" height="8"/>'),
        attributes='orientation="isometric"',
    ),
    "objects.tmx": tmx(f'<group name="g" offsety="2">{object_layer(*OBJECTS)}</group>'),
    "map.tmj": tmj(
        {"type": "tilelayer", "name": "a", "data": [1, 2, 0, 0, 3, 4]},
        {"type": "objectgroup", "objects": [{"gid": 2, "x": 1, "properties": [{"type": "class", "value": {"a": 1}}]}]},
    ),
    "game.ldtk": ldtk(
        ldtk_level(
            "One",
            ldtk_layer("A", "IntGrid", layerDefUid=7, intGridCsv=[1, 0, 3, 2, 2, 0]),
            ldtk_layer("B", "Tiles", __tilesetDefUid=1, gridTiles=[{"px": [8, 0], "t": 1, "f": 1}, {"px": [8, 0]}]),
            ldtk_layer("C", "Entities", entityInstances=[ENTITY]),
        )
    ),
}
NUMBERS = ["0", "-1", "2", "0.5", "1e-12", "1e-320", "1e11", "1e400", "NaN", "2147483647", "4294967295", "9" * 30]
TOKENS = [*NUMBERS, "", "null", "true", "[]", "{}", '""', '"\\ud800"', '"\\u0000"', "é", "<", "&#0;"]


def mutated(text, chance):
    for _ in range(chance.randint(1, 3)):
        pattern, choices = chance.choice(
            [(r"\d+", NUMBERS)] * 3 + [(r'"[^"]*"|\[[^][]*\]', TOKENS), (r"\w+|.", TOKENS)]
        )
        found = chance.choice(list(re.finditer(pattern, text)))
        text = text[: found.start()] + chance.choice(choices) + text[found.end() :]
    return text


@pytest.mark.parametrize("name", SEEDS)
def test_a_mutated_file_spawns_or_is_a_scene_error(write, name):
    chance, outcomes = random.Random(name), set()
    for _ in range(300):
        path = write(mutated(SEEDS[name], chance), name)
        try:
            spawned(path, y_up=chance.random() < 0.5).close()
            outcomes.add("spawned")
        except SceneError as error:
            assert name in str(error)
            outcomes.add("refused")
    assert outcomes == {"spawned", "refused"}
