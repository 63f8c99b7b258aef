"""Settings that do not exist, and the default of `max_steps`."""

import copy
import json

import pytest

import ecs_physics as ep
from ecs_physics import Body, Snapshot, World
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
        (batch, "gravity", "on the world"),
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
