import copy
import json
import random
import re
import unicodedata

import esper
import pytest

from ecs_physics import SceneError, World

BALL = {"type": "circle", "radius": 1}


def shouted(text):
    text = re.sub(r'("(?:type|motion)": )("[a-z_]+")', lambda match: match[1] + match[2].upper(), text)
    return text.replace('"TILE_GRID"', '"TileGrid"').replace('"-inf"', '"-Infinity"')


SPELLINGS = {
    **{name: lambda text, name=name: text.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32")},
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "escapes": lambda text: json.dumps(json.loads(text)),
    "capitals": shouted,
    "whole numbers with a point": lambda text: re.sub(r'("(?:version|iterations|number|a)": \d+)', r"\1.0", text),
    "accents apart": lambda text: text.replace('"layer": "décor"', unicodedata.normalize("NFD", '"layer": "décor"')),
    "no version": lambda text: text.replace('"version": 1,', ""),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_file_as_people_save_it_loads_as_a_clean_one(spelling, sample, load, saved):
    text = sample.read_text("utf-8")
    assert SPELLINGS[spelling](text) != text
    assert saved(load(SPELLINGS[spelling](text))) == saved(load(text))


def one(**body):
    return {"layers": ["props"], "bodies": [{"name": "crate"}, body]}


def joined(**joint):
    return one() | {"joints": [joint]}


@pytest.mark.parametrize(
    ("scene", "message"),
    [
        ({"bodys": []}, 'bodys: unknown key "bodys"; did you mean "bodies"?'),
        (one(shape={"parts": [BALL], "frction": 1}), 'shape.frction: unknown key "frction"; did you mean "friction"?'),
        (one(shape={"parts": [{"type": "cirle"}]}), 'parts[0].type: unknown type "cirle"; did you mean "circle"?'),
        (one(shape={"parts": [{"Type": "circle"}]}), 'did you mean "type"?'),
        (one(shape={"parts": [{"radius": 1}]}), 'the key "type" is missing; it must be one of "circle"'),
        (one(shape={"parts": [{"type": "box", "width": 1}]}), 'bodies[1].shape.parts[0]: the key "height" is missing'),
        (one(shape={"parts": [BALL | {"radius": -1}]}), "bodies[1].shape.parts[0]: radius must be a number from"),
        (one(shape={"parts": [{"parts": [{"parts": [BALL]}]}]}), "may hold only geometries"),
        (one(shape={"parts": []}), "bodies[1].shape: parts must hold at least one"),
        (one(shape={"parts": [BALL], "layer": "props"}), "only a sensor may name a layer"),
        (one(shape={"parts": [{"type": "tile_grid", "cells": [[1, "#"]]}]}), "cells[0][1]: must be true or false or"),
        (one(shape="ball"), 'bodies[1].shape: no shape is named "ball"'),
        (one(motion="statik"), 'bodies[1].motion: unknown word "statik"; did you mean "static"?'),
        (one(layer="Prop"), 'bodies[1].layer: no layer is named "Prop"; did you mean "props"?'),
        (one(position=[1, 2, 3]), "bodies[1].position: must be a list of two, got [1, 2, 3]"),
        (one(mass="2"), 'bodies[1].mass: must be a number or null, got "2"'),
        (one(angle=True), "bodies[1].angle: must be a number, got true"),
        (one(angle=10**400), "bodies[1].angle: the number is too large"),
        (one(angle=float("nan")), "bodies[1].angle: NaN is not JSON"),
        (one(user_data={"a b": [float("inf")]}), 'bodies[1].user_data["a b"][0]: Infinity is not JSON'),
        (one(name="crate"), 'bodies[1].name: the name "crate" is that of bodies[0] too'),
        (one(character={}), "bodies[1]: motion must be 'kinematic'"),
        (joined(type="weld", a="crat"), 'joints[0].a: no body is named "crat"; did you mean "crate"?'),
        (joined(type="weld", a=0, b=-1), "joints[0].b: no body has the index -1; there are 2"),
        (joined(type="weld", a=0, b="crate"), "joints[0]: a and b must be two different bodies"),
        (joined(type="weld", a=0, break_force="lots"), 'must be a number or "-inf" or "inf", got "lots"'),
        (joined(type="weld", a=0, rest={"anchor_a": [0, 0], "anchor_b": [0, 0], "axis": [0, 0]}), "rest: axis must"),
        ({"world": {"dt": 0}}, "world: dt must be a number from"),
        ({"layers": ["a", "a"]}, 'layers[1]: the layer "a" is there more than once'),
        ({"layers": [{"name": name, "number": 3} for name in "ab"]}, "layers[1].number: the number 3 is that of"),
        ({"layers": [{"name": "a", "number": 33}]}, "layers[0]: number must be a whole number from 1 to 32"),
        ({"layers": list(map(str, range(33)))}, "at most 32 layers"),
        ({"layers": list(map(str, range(32))), "bodies": [{}]}, "bodies[0]: no room for the layer 'default'"),
        ({"layers": ["a"], "no_collision": [["a", "b"]]}, 'no_collision[0][1]: no layer is named "b"'),
        ({"version": 0}, "version: must be 1 or 2 or 3, got 0"),
        ({"version": True}, "version: must be 1 or 2 or 3, got true"),
        ([], "must be an object, got []"),
        ('{"bodies": [{"mass": 1, "mass": 2}]}', 'bodies[0]: the key "mass" is there more than once'),
        ('{"bodies": [{"user_data": {"a": 1, "a": 2}}]}', 'bodies[0].user_data: the key "a" is there more than once'),
        ('{"bodies": [{"user_data": 1e999}]}', "must be finite"),
        ('{"bodies": [{"mass": ' + "9" * 5000 + "}]}", "bodies[0].mass: the number is too large"),
        ('{"bodies": [],\n}', "line 1, column 14: this is not JSON: no comma"),
        ('{"layers": ["a", ]}', "line 1, column 16: this is not JSON: no comma"),
        ('{// mine\n"bodies": []}', "line 1, column 2: this is not JSON: it has no comments"),
        ("{'bodies': []}", "straight double quotes"),
        ('{"world": {"sleep": True}}', "true, false and null"),
        ('{"bodies": [', "ends too early"),
        (" \n", "empty"),
        pytest.param(World().snapshot().to_bytes(), "Snapshot.from_bytes", id="snapshot"),
        ('{\n"layers": ["é"]}'.encode("cp1252"), "line 2, column 13: the byte 0xe9 is not UTF-8"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_mistake_is_told_with_its_place_and_cause(scene, message, refusal):
    contexts = set(esper.list_worlds())
    assert message in refusal(scene)
    assert set(esper.list_worlds()) <= contexts


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("old", "new"), [('"push_force"', '"push_farce"'), ('"b": "b8"', '"b": "b9"')])
def test_the_line_and_column_are_those_of_the_key(old, new, ending, sample, refusal):
    lines = sample.read_text("utf-8").replace(old, new).splitlines()
    [(line, column)] = [(number, text.index(new) + 1) for number, text in enumerate(lines, 1) if new in text]
    assert refusal(ending.join(lines)).startswith(f", line {line}, column {column}: ")


@pytest.mark.parametrize(
    "text", ['{"magnets": 1, "magnets": 2, "bodies": 3, "version": 4}', '{"version": 4, // new\n}', '{"version": 4.0}']
)
def test_a_newer_version_is_reported_first(text, refusal):
    assert "newer than this ecs-physics reads" in refusal(text)


def test_absurd_nesting_is_refused_but_brackets_in_text_are_not(load, refusal):
    assert "nested at most 100 deep" in refusal("[" * 3_000_000)
    assert "nested at most 100 deep" in refusal('{"$schema": "\\\\", "a": ' + '{"a":' * 100)
    name = '\\"[{' * 600_000
    assert load({"bodies": [{"name": name}]}).bodies[0].name == name


def slots(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


@pytest.mark.parametrize("seed", range(3))
def test_a_damaged_scene_is_refused_or_can_be_saved_again(seed, sample, load, saved):
    odd = [None, True, 0, -1, 2, 1e-300, 1e9, 1e308, 10**30, 10**400, "", "inf", "-inf", "\ud800", "default", "ball"]
    odd += [[], {}, [0, 0], [[]], [1e9, -1e9], ["inf", "inf"], {"\ud800": 1}, {"type": []}, float("nan")]
    chance, clean, refused = random.Random(seed), json.loads(sample.read_bytes()), 0
    for _ in range(150):
        scene = copy.deepcopy(clean)
        holder, key = chance.choice(list(slots(scene)))
        holder[key] = chance.choice(odd)
        if chance.random() < 0.2:
            del holder[key]
        try:
            world = load(scene)
        except SceneError as error:
            assert len(str(error).encode().splitlines()) == 1
            refused += 1
        else:
            with world, load(saved(world)) as again:
                assert isinstance(again, World) and len(again.bodies) == len(world.bodies)
    assert 50 < refused < 150
