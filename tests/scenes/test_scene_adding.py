"""`World.add_scene` puts a file's bodies and joints into a world that exists."""

import json

import esper
import numpy as np
import pytest
from playground import playground
from pytest import approx

import ecs_physics as ep
from ecs_physics import Body, SceneError, World

BALL = {"parts": [{"type": "circle", "radius": 0.5}]}
CART = {
    "layers": ["carts", {"name": "wheels", "number": 1}],
    "no_collision": [["carts", "wheels"]],
    "bodies": [{"layer": "carts", "shape": BALL, "user_data": []}, {"layer": "wheels", "position": [2, 0]}],
    "joints": [{"type": "wheel", "a": 1, "b": 0, "axis": [0, 1]}],
}


@pytest.fixture
def file(tmp_path):
    def write(scene):
        (tmp_path / "added.json").write_text(json.dumps(scene))
        return tmp_path / "added.json"

    return write


@pytest.fixture
def attached():
    esper.switch_world("adding")
    with World.attach() as world:
        yield world
    esper.switch_world("default")
    esper.delete_world("adding")


@pytest.mark.parametrize("age", [0, 12])
def test_every_kind_of_joint_moves_with_the_offset(age, tmp_path):
    source, path, offset = playground(loose=0), tmp_path / "level.json", np.array([64, -32])
    for joint in source.joints[1:]:  # Each kind also holds a body to the world itself.
        body = source.spawn(Body(position=(30 + len(source.bodies), 5)))
        kind, at = type(joint), body.position
        ends = {ep.Weld: (), ep.Slider: ((1, 1),), ep.Wheel: ((0, 1),)}.get(kind, (at, at + (1, 1)))  # noqa: RUF005
        source.connect(ep.Drag(body, at) if kind is ep.Drag else kind(body, None, *ends))
    source.step(count=age)
    source.save(path)
    assert ('"rest"' in path.read_text()) == bool(age)
    alone, world = World.load(path), World(sleep=True)
    assert world.add_scene(path, offset) == world.bodies
    for _ in range(2):
        for ours, theirs in zip(world.joints, alone.joints, strict=True):
            assert np.array(ours.anchors) - offset == approx(np.array(theirs.anchors), abs=1e-4)
            assert np.array(ours.a.position) - offset == approx(np.array(theirs.a.position), abs=1e-4)
        world.step(count=10), alone.step(count=10)


def test_a_prefab_without_names_is_added_twice(file):
    world = World()
    first, second = (world.add_scene(file(CART), (x, 0)) for x in (0, 10))
    assert [body.position.x for body in world.bodies] == [0, 2, 10, 12] and world.bodies == first + second
    assert [[joint.b, joint.a] for joint in world.joints] == [first, second]
    assert first[0].layer is second[0].layer and first[0].user_data is not second[0].user_data


def test_layers_are_matched_by_name_or_made(file):
    world = World()
    level, carts = world.create_layer("level"), world.create_layer("carts")
    world.set_layer_collision(level, carts, False)
    cart, wheel = world.add_scene(file(CART))
    assert cart.layer is carts and world.layers == [level, carts, wheel.layer] and wheel.layer.number == 3
    assert not world.layers_collide(carts, wheel.layer) and not world.layers_collide(level, carts)
    assert world.layers_collide(level, wheel.layer)


def test_the_files_pairs_are_turned_off(file):
    world = World(gravity=(0, 0))
    a, b = world.create_layer("a"), world.create_layer("b")
    world.spawn(Body(position=(50, 0)))
    scene = {"layers": ["b", "a"], "no_collision": [["a", "b"]], "bodies": [{"shape": BALL}] * 2}
    world.add_scene(file(scene | {"no_body_collision": [[0, 1]]}))
    assert not world.layers_collide(a, b) and world.step().began == []


def test_the_files_settings_are_not_read(file):
    world = World()
    world.add_scene(file(CART | {"world": {"gravity": [0, 5], "dt": 0.5, "sleep": True}}))
    assert (world.gravity, world.dt, world.sleep) == ((0, -9.81), 1 / 60, False)


@pytest.mark.parametrize(
    ("change", "offset", "message"),
    [
        ({"bodies": [*CART["bodies"], {"name": "taken"}]}, (0, 0), r"bodies\[2\].name.*in use"),
        ({"bodies": [*CART["bodies"], {"mass": -1}]}, (0, 0), "mass"),
        ({"bodies": [*CART["bodies"], {"layer": "spare 0"}]}, (0, 0), "no layer is named"),
        ({"joints": [{"type": "weld", "a": 0, "b": "taken"}]}, (0, 0), "no body is named"),
        ({"layers": ["carts", "wheels", "one too many"]}, (0, 0), "3 more layer.*room for 2"),
        ({}, (1e9, 0), "position"),
    ],
)
def test_a_refused_scene_changes_nothing(file, change, offset, message):
    world = World()
    world.spawn(Body(name="taken"))
    for index in range(29):
        world.create_layer(f"spare {index}")
    before, contexts = world.snapshot().to_bytes(), set(esper.list_worlds())
    with pytest.raises(SceneError, match=message):
        world.add_scene(file(CART | change), offset)
    assert world.snapshot().to_bytes() == before and set(esper.list_worlds()) <= contexts
    assert len(world.add_scene(file(CART))) == 2 and len(world.layers) == 32


def test_bad_arguments_are_refused(file, tmp_path):
    world = World()
    with pytest.raises(ep.InvalidValueError, match="offset"):
        world.add_scene(file(CART), (0, np.nan))
    with pytest.raises(FileNotFoundError):
        world.add_scene(tmp_path / "missing.json")
    world.close()
    with pytest.raises(ep.StaleHandleError):
        world.add_scene(file(CART))


def test_a_system_can_add_a_scene(file):
    class Spawner(esper.Processor):
        def process(self, dt):
            world.add_scene(file(CART), (10 * world.step_count, 0))
            assert len(esper.get_component(Body)) == len(world.bodies)

    world = World()
    world.add_system(Spawner())
    world.step(count=3)
    assert len(world.joints) == 3 and all(body.velocity.y < 0 for body in world.bodies)


def test_a_restore_takes_an_added_scene_out_again(file):
    world = World()
    snapshot, added = world.snapshot(), world.add_scene(file(CART))
    world.restore(snapshot)
    assert world.layers == world.joints == [] and not added[0].alive and world.collision_matrix.all()


def test_an_attached_world_gets_entities_and_sees_the_games_own(attached, file):
    added = attached.add_scene(file(CART))
    assert sorted(esper.get_component(Body)) == [(body.entity, body) for body in added]
    esper.create_entity(Body(name="boss"))
    with pytest.raises(SceneError, match="in use"):
        attached.add_scene(file({"bodies": [{"name": "boss"}]}))


@pytest.mark.parametrize("remove", [esper.delete_entity, lambda _: esper.clear_database()])
def test_a_level_that_esper_has_just_deleted_can_be_added_again(attached, file, remove):
    path = file({"bodies": [{"name": "boss"}]})
    (old,) = attached.add_scene(path)
    remove(old.entity)
    added = attached.add_scene(path)
    esper.process()
    assert attached.bodies == added and not old.alive


def test_each_call_gets_collision_groups_that_are_not_in_use(file):
    world = World(gravity=(0, 0))
    for group in (0, 3):
        world.spawn(Body(collision_group=group, enabled=False))
    path = file({"bodies": [{"shape": BALL, "collision_group": group} for group in (0, 0, 1, None, -7)]})
    first, second = ([body.collision_group for body in world.add_scene(path)] for _ in range(2))
    assert (first, second) == ([2, 2, 1, None, -7], [5, 5, 6, None, 4])
    assert [body.collision_group for body in World.load(path).bodies] == [0, 0, 1, None, -7]


@pytest.mark.parametrize(("stated", "own"), [(100, 1), (1, 32), (32, 100)])
def test_a_file_that_states_another_length_unit_is_refused(file, stated, own):
    world = World(length_unit=own)
    with pytest.raises(SceneError, match=rf"world\.length_unit: the file has {stated} units .* the world has {own};"):
        world.add_scene(file(CART | {"world": {"length_unit": stated}}))
    assert world.bodies == world.layers == []
    for settings in ({"length_unit": own, "dt": 0.5}, {}):
        assert world.add_scene(file(CART | {"world": settings}))[1].position == (2, 0)
