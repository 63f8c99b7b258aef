"""Tiled's objects: their forms, templates and properties, and spawning them."""

import json
import math
import pickle

import pytest
from level_files import object_layer, solid, spawned, tile_layer, tileset, tmj, tmx
from pytest import approx

from ecs_physics import Box, Capsule, Chain, Circle, InvalidValueError, PhysicsError, Polygon, Segment, World
from ecs_physics.levels import read_level


def properties(**values):
    each = (f'<property name="{name}" value="{value}"/>' for name, value in values.items())
    return f"<properties>{''.join(each)}</properties>"


@pytest.mark.parametrize(
    ("size", "inside", "expected"),
    [
        ((4, 2), "", [Box(4, 2, center=(2, 1))]),
        ((4, 4), "<ellipse/>", [Circle(2, center=(2, 2))]),
        ((2, 8), "<capsule/>", [Capsule((1, 1), (1, 7), 1)]),
        ((8, 2), "<capsule/>", [Capsule((1, 1), (7, 1), 1)]),
        ((4, 0), "", [Segment((0, 0), (4, 0))]),
        ((0, 0), '<polygon points="0,0 4,0 0,3"/>', [Polygon([(0, 0), (4, 0), (0, 3)])]),
        ((0, 0), '<polygon points="0,0 2,0 4,0"/>', [Chain([(0, 0), (2, 0), (4, 0)])]),
        ((0, 0), '<polyline points="0,0 4,0 0,3"/>', [Chain([(0, 0), (4, 0), (0, 3)])]),
        ((0, 0), "", []),
        ((0, 0), "<point/>", []),
        ((9, 9), "<text>Hello</text>", []),
    ],
)
def test_each_form_gives_its_geometry(write, size, inside, expected):
    path = write(tmx(object_layer(f'<object x="5" y="6" width="{size[0]}" height="{size[1]}">{inside}</object>')))
    [item] = read_level(path).objects
    assert list(item.geometries) == expected and item.position == (5, 6)
    assert len(spawned(path).bodies) == len(expected)


def test_an_ellipse_and_outlines_that_cross_themselves(write):
    points = 'points="0,0 4,4 4,0 0,4"'
    forms = [f'<object width="8" height="2"><{form}/></object>' for form in ("ellipse", f"polygon {points}")]
    ellipse, bow, line = read_level(write(tmx(object_layer(*forms, f"<object><polyline {points}/></object>")))).objects
    assert ellipse.geometries[0].area == approx(math.pi * 4, rel=0.005)
    assert [part.area for part in bow.geometries] == [4, 4]
    assert [(part.a, part.b) for part in line.geometries] == [((0, 0), (4, 4)), ((4, 4), (4, 0)), ((4, 0), (0, 4))]


def test_an_object_turns_clockwise_on_the_screen_about_its_position(write):
    path = write(tmx(object_layer('<object x="10" y="5" width="20" height="2" rotation="90"/>')))
    assert solid(spawned(path), (9, 24), (11, 24), (9, 4)) == [True, False, False]
    assert solid(spawned(path, y_up=True), (9, 32 - 24), (11, 32 - 24), (9, 32 - 4)) == [True, False, False]
    assert read_level(path).objects[0].angle == math.pi / 2


@pytest.mark.parametrize(("alignment", "center"), [("unspecified", (4, -16)), ("center", (0, 0)), ("top", (0, 16))])
def test_a_tile_object_is_stretched_and_aligned(write, alignment, center):
    tiles = tileset(attributes=f'tilewidth="16" tileheight="16" objectalignment="{alignment}"')
    level = read_level(write(tmx(object_layer('<object gid="1" width="8" height="32"/>'), tiles)))
    assert level.objects[0].geometries == (Box(8, 32, center=center),)


def test_an_object_overrides_its_template_which_overrides_its_tile(write):
    tile = f'<tile id="0" type="crate">{properties(a="tile", b="tile", c="tile")}</tile>'
    write(tileset(inside=tile), "parts/set.tsx")
    base = f'<object name="box" gid="7" width="4" height="6" rotation="180">{properties(b="base", c="base")}</object>'
    write(f'<template><tileset firstgid="7" source="set.tsx"/>{base}</template>', "parts/box.tx")
    own = f'<object template="parts/box.tx" name="big" width="8" height="8" rotation="0">{properties(c="own")}</object>'
    plain, changed = read_level(write(tmx(object_layer('<object template="parts\\box.tx"/>', own), ""))).objects
    assert (plain.name, plain.type, plain.angle, plain.geometries[0].area) == ("box", "crate", math.pi, 24)
    assert (changed.name, changed.angle, changed.geometries[0].area) == ("big", 0, 64)
    assert (plain.properties["c"], changed.properties) == ("base", {"a": "tile", "b": "base", "c": "own"})


def test_properties_have_their_types_in_both_formats(write):
    xml = """<properties>
        <property name="n" type="int" value="3"/><property name="f" type="float" value="1"/>
        <property name="b" type="bool" value="false"/><property name="s" value="3"/><property name="t">a\nb</property>
        <property name="c" type="class"><properties><property name="n" type="object" value="2"/></properties></property>
        <property name="l" type="list"><item type="int" value="1"/><item value="x"/></property></properties>"""
    expected = {"n": 3, "f": 1.0, "b": False, "s": "3", "t": "a\nb", "c": {"n": 2}, "l": [1, "x"]}
    kinds = ["int", "float", "bool", "string", "string", "class", "list"]
    values = {**expected, "f": 1, "l": [{"type": "int", "value": 1}, {"type": "string", "value": "x"}]}
    listed = [{"name": name, "type": kind, "value": values[name]} for name, kind in zip(values, kinds, strict=True)]
    for path in write(tmx(xml)), write(tmj(properties=listed), "map.tmj"):
        assert repr(read_level(path).properties) == repr(expected)


def test_a_json_template(write):
    write(json.dumps({"object": {"class": "ball", "ellipse": True, "width": 2, "height": 2}}), "ball.tj")
    layer = {"type": "objectgroup", "name": "balls", "offsetx": 1, "objects": [{"id": 9, "template": "ball.tj"}]}
    [ball] = read_level(write(tmj(layer), "map.tmj")).objects
    assert (ball.id, ball.type, ball.position, ball.geometries) == (9, "ball", (1, 0), (Circle(1, center=(1, 1)),))


@pytest.fixture
def level(write):
    crates = object_layer('<object id="1" width="4" height="4"/>', '<object id="2" x="9" width="4" height="4"/>')
    return read_level(write(tmx(tile_layer([[1]]) + crates + tile_layer([[0, 1]]))))


def test_spawn_passes_on_the_layer_the_motion_and_the_material(level):
    world = World()
    layer = world.create_layer("crates")
    bodies = level.spawn(world, "things", layer=layer, motion="dynamic", density=2)
    assert [(body.user_data.id, body.layer, body.mass) for body in bodies] == [(1, layer, 32), (2, layer, 32)]
    assert [body.user_data for body in pickle.loads(pickle.dumps(world)).bodies] == level.objects


def test_layers_of_one_name_are_spawned_together(level):
    assert level.names == ["ground", "things"] and len(level.spawn(World(), "ground")) == 2


def test_an_unknown_name_lists_the_names(level):
    with pytest.raises(KeyError, match=r"'walls'.*\['ground', 'things'\]"):
        level.spawn(World(), "walls")


def test_a_refused_spawn_adds_nothing(level, monkeypatch):
    world, other = World(), World()
    for arguments in {"friction": -1}, {"motion": "fast"}, {"layer": other.create_layer("theirs")}, {"layer": "name"}:
        with pytest.raises(PhysicsError):
            level.spawn(world, "things", **arguments)
    spawn = World.spawn

    def spawn_only_one(world, *components):
        if world.bodies:
            raise InvalidValueError("full")
        return spawn(world, *components)

    monkeypatch.setattr(World, "spawn", spawn_only_one)
    with pytest.raises(InvalidValueError, match="full"):
        level.spawn(world, "things")
    assert world.bodies == []
