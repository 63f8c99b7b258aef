"""Every later release must read `version_2.json` as these values. Neither the file nor they may change.

It has the keys that version 2 added to version 1.
"""

import json
from importlib import resources
from pathlib import Path

import jsonschema
import pytest
from pytest import approx

from ecs_physics import Box, Character, Circle, Shape, World

SAMPLE = Path(__file__).with_name("version_2.json")


@pytest.fixture(params=["as it is", "saved again"])
def world(request, load, saved):
    world = World.load(SAMPLE)
    return world if request.param == "as it is" else load(saved(world))


def has(thing, **expected):
    assert {name: getattr(thing, name) for name in expected} == expected


def test_the_schema_takes_it():
    schema = resources.files("ecs_physics.persistence") / "scene.schema.json"
    jsonschema.validate(json.loads(SAMPLE.read_bytes()), json.loads(schema.read_bytes()))


def test_tiles_holes_and_characters(world):
    grid, frame = world.body("level").shape.parts
    assert (grid.numbers.tolist(), grid.area, frame.area) == ([[7, 2, 0]], 1.5, 15.5)
    has(world.body("hero").get(Character), mass=70, max_fall=20, corner_nudge=0.125)


def test_bodies_and_shapes(world):
    top, spare, pinion, *_ = world.bodies
    has(top, mass=2, moment=5, center_of_mass=(0.25, 0), enabled=True, collision_group=-3)
    has(spare, enabled=False, collision_group=0, velocity=(4, 0))
    has(pinion, collision_group=None, center_of_mass=(0, 0), moment=approx(pinion.mass * 0.5**2 / 2))
    assert top.shape == Shape(
        Box(1, 1), Shape(Circle(2), sensor=True, senses_sensors=True, layer=world.layer("blades"))
    )


def test_joints(world):
    assert [type(joint).__name__ for joint in world.joints] == ["Hinge", "Hinge", "Gear", "Pulley", "Rod"]
    (_, hinge, gear, pulley, rod), (pinion, cog, bucket, block, bob) = world.joints, world.bodies[2:7]
    has(hinge, a=cog, angle=1.5, limits=(-4, 2))
    has(gear, a=pinion, b=cog, ratio=-0.5)
    has(
        pulley,
        a=bucket,
        b=block,
        anchors=((20, 0), (22, 0)),
        over_a=(20, 30),
        over_b=(22, 30),
        ratio=2,
        break_force=500,
    )
    has(rod, a=bob, length=3)


def test_motion(world):
    world.step(count=60)
    has(world.body("spare"), position=(0, 9))
    has(world.body("cog"), angular_velocity=approx(-1, abs=1e-3))
    has(world.body("bucket"), velocity=approx((0, 9.81), abs=0.01))
    has(world.body("bob"), position=approx((30, 1), abs=0.01))


def test_a_mistake_in_a_hole_or_a_tile_is_placed(refusal, load):
    text = SAMPLE.read_text("utf-8")
    assert "holes[0][1]" in refusal(text.replace("[7, 1]", '"corner"'))
    assert "tiles[0].parts[0]" in refusal(text.replace('"c": [0, 1]', '"c": [2, 0]'))
    assert load(text.replace('"polygon"', '"Polygon"')).body("level").shape == load(text).body("level").shape
