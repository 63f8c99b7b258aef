"""A world's settings and their defaults, and settings that do not exist."""

import copy
import json

import pytest
from helpers import put, run
from pytest import approx

import ecs_physics as ep
from ecs_physics import Body, Box, Circle, Snapshot, World
from ecs_physics.draw import Recorder


@pytest.mark.parametrize(
    ("name", "remedy"),
    [
        ("damping", "linear_damping"),
        ("sleep_time_threshold", r"sleep=True"),
        ("allowSleeping", r"sleep=True"),
        ("collision_slop", "length_unit"),
        ("velocityIterations", "iterations="),
        ("timestep", "dt="),
        ("restitution_threshold", "bounce_threshold"),
        ("substeps", "when you make the World"),
    ],
)
def test_a_world_refuses_another_engines_setting_and_says_what_to_use(name, remedy):
    world = World()
    with pytest.raises(AttributeError, match=remedy):
        setattr(world, name, 1)
    assert vars(world) == {}


def test_a_world_keeps_the_users_own_attributes_and_a_subclass_any():
    class Pond(World):
        pass

    world, pond = World(), Pond()
    world.score, pond.damping = 3, 0.5
    assert (copy.deepcopy(world).score, copy.deepcopy(pond).damping) == (3, 0.5)


def test_batches_and_groups_take_no_attributes():
    world = World()
    ball = world.spawn(Body())
    hinge = world.connect(ep.Hinge(ball, None, (0, 0)))
    batch = world.batch(2)
    for owner, name, remedy in [
        (batch, "gravity", "set_gravities"),
        (batch.group([ball]), "mass", "set_masses"),
        (batch.joint_group([hinge]), "motor_speed", "set_motors"),
        (world.group(), "velocity", "set_velocities"),
        (world.group(), "positions", "set_positions"),
        (world.group(), "bullet", "each of"),
        (world.joint_group([hinge]), "limits", "each of"),
        (world.collisions, "matrix", "set_layer_collision"),
        (world.queries, "filter", "each query"),
        (Recorder(world), "view", "when you make"),
    ]:
        with pytest.raises(AttributeError, match=f"{name}.*{remedy}"):
            setattr(owner, name, 0)


@pytest.mark.parametrize(("rate", "steps"), [(10, 8), (60, 8), (120, 16), (240, 32), (600, 80), (1000, 134)])
def test_by_default_one_advance_covers_eight_frames_at_any_dt(rate, steps, game, tmp_path):
    world, path = World(dt=1 / rate), tmp_path / "scene.json"
    world.save(path)
    assert "max_steps" not in json.loads(path.read_text()).get("world", {})
    with World.attach(dt=1 / rate) as attached:
        copies = [World.load(path), World.from_snapshot(Snapshot.from_bytes(world.snapshot().to_bytes()))]
        for each in (world, attached, *copies):
            each.advance(5)
            assert each.max_steps == each.step_count == steps


def test_a_given_max_steps_is_kept(tmp_path):
    World(dt=0.001, max_steps=8).save(tmp_path / "scene.json")
    world = World.load(tmp_path / "scene.json")
    world.advance(1)
    assert world.max_steps == world.step_count == 8


def test_a_new_world_has_the_documented_defaults():
    world = World()
    assert (world.gravity, world.dt, world.length_unit) == ((0, -9.81), 1 / 60, 1)
    assert (world.time, world.step_count, world.alpha, world.paused) == (0, 0, 0, False)
    assert world.bodies == world.joints == world.layers == world.events.began == world.events.ended == []


def bouncing_scene(unit, flip):
    world = World(gravity=(0, -9.81 * unit * flip), length_unit=unit, sleep=True)
    put(world, Box(40 * unit, unit), (0, -0.5 * unit * flip))
    ball = put(world, Circle(0.5 * unit), (0, 3 * unit * flip), motion="dynamic", restitution=0.5, density=3)
    crate = put(world, Box(unit, unit), (5 * unit, 0.6 * unit * flip), motion="dynamic")
    crate.apply_force((200 * unit, 0))
    began, _ = run(world, 300)
    poses = [(body.position.x / unit, body.position.y / unit * flip) for body in (ball, crate)]
    return [*poses[0], *poses[1], ball.mass, ball.moment / unit**2, *[c.step for c in began], ball.sleeping]


@pytest.mark.parametrize(("unit", "flip"), [(100, -1), (32, 1), (0.01, 1)])
def test_the_length_unit_changes_no_motion_mass_or_bounce(unit, flip):
    assert bouncing_scene(unit, flip) == approx(bouncing_scene(1, 1), abs=1e-3)


def test_the_default_gravity_grows_with_the_length_unit():
    assert World(length_unit=100).gravity == approx((0, -981))
    assert World(length_unit=100, gravity=(0, -9.81)).gravity == (0, -9.81)


def test_gravity_can_be_turned(space):
    body = space.spawn(Body())
    space.gravity = [3, 4]
    space.step(count=60)
    assert space.gravity == (3, 4) and body.velocity == approx((3, 4))


def test_the_settings_can_be_read_back():
    given = {"iterations": 3, "substeps": 2, "sleep": True, "bounce_threshold": 4, "simd": False, "max_steps": 5}
    world = World(**given)
    assert {name: getattr(world, name) for name in given} == given
