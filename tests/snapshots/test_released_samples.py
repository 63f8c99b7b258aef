"""What each release saved still opens whole. A folder of `tests/samples` holds one world, as that commit saved it.

`expected.json` is what that release read from the world. `types.pickle` has a smaller world, with one of each public
type that `things.pickle` lacks, and `additions.pickle` has the types that were new. `unlimited_slider.*` hold a
slider that was made with `max_force=None`. The files must never be made again by a later one.
"""

import json
import math
import pickle
from pathlib import Path
from types import SimpleNamespace

import esper
import pytest
from pytest import approx

import ecs_physics as ep
from ecs_physics import Snapshot, World

SAMPLES = Path(__file__).parents[1] / "samples"
RELEASES = sorted(path.parent for path in SAMPLES.glob("*/expected.json"))

READERS = {
    "scene.json": World.load,
    "snapshot.bin": lambda path: World.from_snapshot(Snapshot.from_bytes(path.read_bytes())),
    "things.pickle": lambda path: pickle.loads(path.read_bytes())[0],
}


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def folder(request):
    return request.param


@pytest.fixture(params=READERS)
def kind(request):
    return request.param


@pytest.fixture
def world(folder, kind):
    with READERS[kind](folder / kind) as world:
        yield world


def test_the_samples_are_there():
    assert {"b227166", "a5b1030"} <= {folder.name for folder in RELEASES}


def test_it_holds_what_the_release_saw(world, folder, kind):
    expected = json.loads((folder / "expected.json").read_text())
    assert [[layer.name, layer.number] for layer in world.layers] == expected["layers"]
    assert world.collision_matrix.sum(axis=1).tolist() == expected["matrix"]
    assert [type(joint).__name__ for joint in world.joints] == expected["joints"]
    assert world.step_count == (0 if kind == "scene.json" else expected["steps"])
    for body, described, moving in zip(world.bodies, expected["bodies"], expected["motion"], strict=True):
        name, motion, layer, user_data, parts = described
        assert (body.name, body.motion, body.layer.name, len(body.shape.parts)) == (name, motion, layer, parts)
        assert body.user_data == (None if kind == "snapshot.bin" else user_data)
        assert [*body.position, body.angle, *body.velocity] == approx(moving, abs=1e-9)


def test_it_has_the_settings_of_the_scene_that_the_release_wrote(world, folder, tmp_path):
    world.save(tmp_path / "again.json")
    old, new = (json.loads(path.read_text()) for path in (folder / "scene.json", tmp_path / "again.json"))
    for scene in (old, new):
        del scene["version"]
        for body in scene["bodies"]:
            body.pop("user_data", None)
            body.get("character", {}).setdefault("rise", 0)  # Version 3 writes it beside any velocity.
        for joint in scene["joints"]:
            joint.get("rest", {}).pop("saved_for", None)
    assert new == old


def test_it_goes_on_from_where_it_was(world):
    tower = [world.body(f"sleeper{i}") for i in range(3)]
    hero, (hinge, weld, rod, *others) = world.body("hero"), world.joints
    drag = next(each for each in others if isinstance(each, ep.Drag))
    start = hero.position.x
    world.step(count=30)
    assert hero.position.x - start == approx(1, abs=0.05)
    assert [box.position.y for box in tower] == approx([0.5, 1.5, 2.5], abs=0.005)
    assert hinge.angle == approx(-1, abs=0.01) and weld.a.angle == approx(weld.b.angle, abs=0.01)
    assert rod.anchors[0].get_distance(rod.anchors[1]) == approx(1, abs=0.005)
    assert tuple(drag.a.position) == approx((-10, 9), abs=0.01)


@pytest.mark.parametrize("kind", ["snapshot.bin", "things.pickle"])
def test_sleepers_sleep_on_and_old_contacts_do_not_begin_again(world):
    tower = [world.body(f"sleeper{i}") for i in range(3)]
    assert all(box.sleeping for box in tower) and tower[1].touching == [tower[0], tower[2]]
    tower[0].wake()
    events = world.step(count=5)
    assert not [contact for contact in events.began + events.ended if {contact.a, contact.b} & set(tower)]


def test_it_can_be_saved_in_the_present_format(world):
    again = World.from_snapshot(Snapshot.from_bytes(world.snapshot().to_bytes()))
    for each in (world, again):
        each.step(count=10)
    assert again.state_hash() == world.state_hash()


def test_the_handles_and_values_that_were_pickled_with_it_work(folder):
    world, handles, values, others = pickle.loads((folder / "things.pickle").read_bytes())
    hero, props, joint, group = handles
    assert (hero, props, joint) == (world.body("hero"), world.layer("props"), world.joints[0])
    assert group.positions().tolist() == world.group().positions().tolist()
    *geometries, shape, motion = values
    assert geometries[:2] == [ep.Circle(1), ep.Box(1, 2)] and (shape.friction, motion) == (0.2, ep.Motion.STATIC)
    for geometry in geometries:
        body = world.spawn(ep.Body("static", position=(100, 100)), ep.Shape(geometry))
        assert world.overlap(ep.Circle(5), (100, 100)) == [body]
        world.destroy(body)

    snapshot, user_data, loose, character, hits, chosen = others
    assert World.from_snapshot(snapshot).state_hash() == world.state_hash()
    assert user_data.value == 7 and len(hits.distance) == 3
    loose.motion = "kinematic"
    assert world.spawn(loose, ep.Shape(geometries[2]), character).position == (1, 2)
    assert set(world.overlap(ep.Circle(99), (0, 0), chosen)) < set(world.bodies)


def test_every_other_public_type_that_the_release_pickled_works(folder):
    things = SimpleNamespace(**pickle.loads((folder / "types.pickle").read_bytes()))
    world, gone = things.world, things.stale_body
    floor, ball, props = world.body("floor"), world.body("ball"), world.layer("props")
    (landing,) = things.events.between(props, floor.layer).began
    assert (landing.a, landing.b, landing.step, landing.normal) == (ball, floor, 2, (0, -1))
    assert landing.velocity_a.y == approx(0 if folder.name == "b227166" else -9.81 / 60)
    assert things.events.broken == [things.stale_joint] and things.later_events.ended[0].other(floor) is gone
    assert things.contact.b is floor and things.contact.impulse > 0
    assert (things.hit.body, things.hit.layer, things.hit.user_data, things.hit.normal) == (ball, props, "mine", (0, 1))
    assert things.stale_hit.body is gone and things.hits.hit.tolist() == [True, False]

    assert (gone.name, gone.user_data, gone.layer) == ("gone", "was here", things.stale_layer)
    assert things.stale_joint.a is world.body("weak") and things.stale_character.snap == 0.1
    for use in (lambda: gone.position, lambda: things.stale_layer.mask, lambda: things.stale_joint.force):
        with pytest.raises(ep.StaleHandleError):
            use()

    assert things.character is world.body("hero").get(ep.Character) and [things.joint] == world.joints
    assert (things.collisions, things.queries) == (world.collisions, world.queries)
    assert things.group.positions()[0].tolist() == list(things.vector)
    assert [world.raycast((0, 5), (0, -5), each).body for each in things.filters] == [ball, ball, floor]
    assert things.view.to_world((50, 30)) == (1, 0) and isinstance(things.errors[0], ep.SceneError)

    hinge, *_, drag = things.joints
    world.spawn(hinge.a, things.shape, things.membership), world.spawn(hinge.b)
    assert len({type(world.connect(joint)) for joint in things.joints}) == 8
    assert (hinge.limits, hinge.motor_speed, hinge.a.mass, drag.target) == ((-1, 1), 2, 3, (4, 4))
    world.step()


def test_the_types_that_came_with_a5b1030_work():
    things = SimpleNamespace(**pickle.loads((SAMPLES / "a5b1030" / "additions.pickle").read_bytes()))
    world, (motor,) = things.world, things.motors.joints
    arm = world.body("arm")
    assert (world.damping, world.note, world.max_steps, arm.get(dict)) == (0.5, "kept", 8, {"own": 1})
    assert arm.user_data == things.level.objects[0] and things.level.spawn(World(), "terrain")
    assert (things.contact.b, things.contact.cell, things.hit.cell) == (arm, (0, 1), (0, 2))
    assert things.followers.bodies == (arm,) and things.bounds == arm.bounds and world.joints == [motor]
    with world.context():
        assert esper.get_component(str) == [(motor.entity, "on the joint")]
    gear, pulley = things.joints
    world.spawn(gear.a), world.spawn(gear.b), world.connect(gear), world.connect(pulley)
    world.step()
    assert (gear.ratio, pulley.over_b) == (-2, (32, 5))


@pytest.mark.parametrize("release", ["b227166", "a5b1030"])
def test_a_slider_that_was_saved_with_no_max_force_has_no_limit(release, kind):
    path = SAMPLES / release / f"unlimited_slider{Path(kind).suffix}"
    world = READERS[kind](path)
    (slider,) = world.joints
    slider.a.mass = 1e6
    world.step(count=5)
    assert (slider.max_force, slider.speed) == (math.inf, approx(2))
    if path.suffix == ".pickle":
        assert pickle.loads(path.read_bytes())[1].max_force == math.inf
    with pytest.raises(ep.InvalidValueError, match="max_force"):
        slider.max_force = None
    with pytest.raises(ep.InvalidValueError, match="max_force"):
        ep.Slider(slider.a, None, (1, 0), max_force=None)


@pytest.mark.parametrize("name", ["snapshot.bin", "world.pickle"])
def test_the_machines_and_pools_of_version_2_open_whole(name):
    """Both files hold `scenes/version_2.json` after 30 steps."""
    world = READERS.get(name, lambda path: pickle.loads(path.read_bytes()))(SAMPLES / "version_2" / name)
    scene = World.load(SAMPLES.parent / "scenes" / "version_2.json")
    assert (world.step_count, world.state_hash()) == (30, "bf2842638195182c23bc322dd27a556e")
    for field in ("name", "enabled", "collision_group", "mass", "moment"):
        assert [getattr(body, field) for body in world.bodies] == [getattr(body, field) for body in scene.bodies]
    assert world.body("level").shape == scene.body("level").shape
    assert list(map(type, world.joints)) == list(map(type, scene.joints))
    world.step()
    assert world.body("level") in world.body("hero").touching
