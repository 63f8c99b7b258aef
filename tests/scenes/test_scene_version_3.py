"""What version 3 adds: objects of levels, joints on their bodies' entities, edits that overrule `rest`, and forces."""

import json
from pathlib import Path

import pytest
from pytest import approx

import ecs_physics as ep
from ecs_physics import Body, SceneError, UserData, World
from ecs_physics.levels import LevelObject, read_level

SAMPLE = Path(__file__).with_name("version_3.json")
MAP = Path(__file__).parents[2] / "examples" / "scenes" / "platformer.tmx"
GATE = LevelObject(
    "things", "a-1", "gate", "Door", {"key": [1, 2.0]}, ep.Vec2(8, 0.1), 0.5, (ep.Box(8, 16), ep.Circle(1))
)


def test_the_sample_opens_whole():
    world = World.load(SAMPLE)
    door = world.body("door")
    assert door.user_data == {"source": GATE} and door.get(ep.Hinge).angle == approx(0.5)


@pytest.mark.parametrize("again", [False, True])
def test_the_samples_fields_materials_and_joints_open_whole(load, saved, again):
    world = load(saved(World.load(SAMPLE))) if again else World.load(SAMPLE)
    ice, shape = world.layer("ice"), world.body("planet").shape
    assert (world.hit_threshold, world.layer_material(ice, ice), shape.rolling_resistance) == (2, (0.1, 0.2), 0.1)
    fields = [ep.Fluid(9, drag=3, flow=(1, 0)), ep.Gravity((0, 1), pull=5, radius=2, add=True)]
    assert [part.field for part in shape.parts[1:]] == fields
    for joint, entry in zip(world.joints[1:], json.loads(SAMPLE.read_bytes())["joints"][1:], strict=True):
        for name in entry.keys() - {"type", "a", "anchor", "anchor_a", "anchor_b", "axis", "direction"}:
            assert getattr(joint, name) == (tuple(entry[name]) if isinstance(entry[name], list) else entry[name])


@pytest.mark.parametrize("y_up", [True, False])
def test_a_levels_objects_come_back(load, saved, y_up):
    level, world = read_level(MAP, scale=0.1, y_up=y_up), World()
    for name in level.names:
        level.spawn(world, name)
    world.spawn(Body(), UserData(level.objects))
    twin = load(text := saved(world))
    assert [body.user_data for body in twin.bodies] == [body.user_data for body in world.bodies]
    assert saved(twin) == text and type(twin.bodies[-1].user_data[0].position) is ep.Vec2


def test_objects_may_be_anywhere_in_user_data_and_nothing_else_becomes_one(saved, tmp_path):
    values = [GATE, {"a": [None, GATE, {"0": GATE}], "level_objects": [{"at": []}]}, None]
    world = World()
    for value in values:
        world.spawn(Body(), UserData(value))
    saved(world)
    assert [body.user_data for body in World().add_scene(tmp_path / "saved.json", (5, 5))] == values


@pytest.mark.parametrize("value", [{1, 2}, GATE])
def test_a_property_that_is_not_json_is_refused(saved, value):
    world = World()
    world.spawn(Body(name="gate"), UserData(LevelObject("", 1, "", "", {"odd": value}, ep.Vec2(0, 0), 0, ())))
    with pytest.raises(SceneError, match=r"'gate'.*properties\.odd.*not JSON"):
        saved(world)


@pytest.mark.parametrize("at", [[], ["other"], ["source", 0], [0], ["source", "x", "y"]])
def test_an_object_with_no_place_is_refused(refusal, at):
    scene = json.loads(SAMPLE.read_text())
    scene["bodies"][0]["level_objects"][0]["at"] = at
    assert "bodies[0].level_objects[0].at: the body's user_data" in refusal(scene)


@pytest.mark.parametrize(
    ("make", "key", "edit", "reading", "expected"),
    [
        (lambda a: ep.Hinge(a, None, (0, 1)), "anchor", [4, 4], lambda joint: joint.anchors[0], (4, 4)),
        (lambda a: ep.Hinge(a, None, (0, 1)), "angle", 2, lambda joint: (joint.angle,), (2,)),
        (lambda a: ep.Rope(a, None, (0, 0), (0, 9)), "anchor_b", [1, 7], lambda joint: joint.anchors[1], (1, 7)),
        (lambda a: ep.Slider(a, None, (1, 0)), "axis", [0, 1], lambda joint: (joint.speed,), (0,)),
    ],
)
def test_a_key_that_is_edited_by_hand_overrules_rest(load, saved, make, key, edit, reading, expected):
    world = World(gravity=(0, 0))
    world.connect(make(world.spawn(Body(velocity=(1, 0)))))
    world.step(count=20)
    scene = json.loads(saved(world))
    assert "rest" in scene["joints"][0] and load(scene).joints[0].anchors == world.joints[0].anchors
    scene["joints"][0][key] = edit
    assert tuple(reading(load(scene).joints[0])) == approx(expected, abs=1e-6)
