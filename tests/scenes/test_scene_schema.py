import inspect
import json
import math
from importlib import resources
from pathlib import Path

import jsonschema
import msgspec
import pytest

import ecs_physics
from ecs_physics import World
from ecs_physics.components.joints import JOINT_KINDS
from ecs_physics.persistence.scene import types as scene_types
from ecs_physics.persistence.scene.schema import schema_text

SHIPPED = json.loads((resources.files("ecs_physics.persistence") / "scene.schema.json").read_bytes())
EXAMPLES = Path(__file__).parents[2] / "examples" / "scenes"
GEOMETRIES = [
    name
    for name, kind in vars(ecs_physics).items()
    if isinstance(kind, type) and issubclass(kind, ecs_physics.Geometry) and name != "Geometry"
]


def test_the_shipped_schema_is_current():
    assert json.loads(schema_text()) == SHIPPED, "generate it again, as scene_schema.py says"
    jsonschema.Draft202012Validator.check_schema(SHIPPED)


@pytest.mark.parametrize("path", [Path(__file__).with_name("version_1.json"), *sorted(EXAMPLES.glob("*.json"))])
def test_it_accepts_scenes_as_written_and_as_saved(path, saved):
    jsonschema.validate(json.loads(path.read_bytes()), SHIPPED)
    world = World.load(path)
    world.step(count=5)
    jsonschema.validate(json.loads(saved(world)), SHIPPED)


@pytest.mark.parametrize("body", [{"positon": [0, 0]}, {"position": [0]}, {"shape": {"parts": [{"type": "circle"}]}}])
def test_it_refuses_mistakes(body):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"bodies": [body]}, SHIPPED)


@pytest.mark.parametrize(
    "name", ["World", "Body", "Shape", "Character", *GEOMETRIES, *(kind.__name__ for kind in JOINT_KINDS.values())]
)
def test_every_argument_is_a_key_with_the_same_default(name):
    entry = {each.__name__: each for each in scene_types.JOINT_TYPES}.get(name) or getattr(scene_types, name)
    defaults = {field.name: field.default for field in msgspec.structs.fields(entry)}
    for key, parameter in inspect.signature(getattr(ecs_physics, name)).parameters.items():
        assert key in defaults
        if parameter.default is not parameter.empty and key not in ("gravity", "length_unit"):
            assert defaults[key] == ("inf" if parameter.default == math.inf else parameter.default)


def test_the_dominoes_all_fall():
    world = World.load(EXAMPLES / "dominoes.json")
    world.step(count=300)
    assert [body.angle < -1 for body in world.bodies if body.layer.name == "dominoes"] == [True] * 8


def test_the_sorter_sorts():
    world = World.load(EXAMPLES / "sorter.json")
    world.step(count=300)
    assert {(body.layer.name, body.position.x > 0) for body in world.bodies[2:]} == {("sand", False), ("stones", True)}
