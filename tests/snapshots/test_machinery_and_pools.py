"""Gears, pulleys, winches, pools and hitboxes go on bit for bit in every kind of copy."""

import copy
import itertools
import pickle
import random

import numpy as np
import pytest
from gameplay_scenarios import hoists, pools
from playground import history

import ecs_physics as ep
from ecs_physics import Body, Circle, Shape, Snapshot, World

MOMENTS = pytest.mark.parametrize(("scenario", "steps"), [(hoists, 11), (hoists, 50), (pools, 11), (pools, 40)])
COPIES = {
    "snapshot": lambda world: World.from_snapshot(world.snapshot()),
    "bytes": lambda world: World.from_snapshot(Snapshot.from_bytes(world.snapshot().to_bytes())),
    "pickle": lambda world: pickle.loads(pickle.dumps(world)),
    "deepcopy": copy.deepcopy,
}


def started(scenario, steps):
    """The scenario's world with a change made that no step has seen yet, and the rest of the scenario."""
    rest = scenario(random.Random(3))
    for world in itertools.islice(rest, steps - 1):
        world.step()
    return next(rest), rest


def readings(world):
    of_body = "enabled", "collision_group", "moment", "center_of_mass", "shape"
    of_joint = "length", "limits", "ratio", "over_a", "over_b"
    return (
        [[getattr(body, name) for name in of_body] for body in world.bodies],
        [[type(joint), *(getattr(joint, name, None) for name in of_joint)] for joint in world.joints],
    )


@MOMENTS
@pytest.mark.parametrize("how", COPIES)
def test_a_copy_goes_on_alike(scenario, steps, how):
    world, _ = started(scenario, steps)
    other = COPIES[how](world)
    assert readings(other) == readings(world) and history(other, 20) == history(world, 20)


@MOMENTS
def test_a_restore_undoes_later_changes(scenario, steps):
    (world, rest), (untouched, _) = started(scenario, steps), started(scenario, steps)
    snapshot = world.snapshot()
    for _ in rest:
        world.step()
    assert readings(world) != readings(untouched)
    world.restore(snapshot)
    assert readings(world) == readings(untouched) and history(world, 20) == history(untouched, 20)


@MOMENTS
def test_a_batch_moves_as_the_world_does(scenario, steps):
    world, _ = started(scenario, steps)
    ours = world.group()
    with world.batch(2) as batch:
        theirs = batch.group(world.bodies)
        for _ in range(20):
            ours.apply_forces((1, 2)), theirs.apply_forces((1, 2))
            ours.apply_impulses((0.01, 0), (0, 0)), theirs.apply_impulses((0.01, 0), (0, 0))
            world.step(), batch.step()
            for reader in ("positions", "angles", "velocities", "sleeping", "touching", "began"):
                assert np.array_equal(getattr(theirs, reader)()[1], getattr(ours, reader)()), reader
        assert np.array_equal(theirs.scan([0, 2, 4], 9)[1], ours.scan([0, 2, 4], 9))
        other = World.from_snapshot(Snapshot.from_bytes(batch.snapshot(1).to_bytes()))
    assert readings(other) == readings(world) and history(other, 10) == history(world, 10)


@MOMENTS
def test_a_scene_file_holds_it_all(scenario, steps, tmp_path):
    world, _ = started(scenario, steps)
    world.save(tmp_path / "scene.json")
    other = World.load(tmp_path / "scene.json")
    assert readings(other) == readings(world)
    for ours, theirs in zip(world.joints, other.joints, strict=True):
        assert np.array(theirs.anchors) == pytest.approx(np.array(ours.anchors))
        assert getattr(theirs, "angle", 0) == pytest.approx(getattr(ours, "angle", 0))


def test_a_saved_tackle_and_gears_go_on_where_they_were_even_when_moved(tmp_path):
    world, _ = started(hoists, 8)
    world.step()
    world.save(tmp_path / "scene.json")
    other = World()
    moved = other.group(other.add_scene(tmp_path / "scene.json", offset=(100, 50)))
    world.step(count=5), other.step(count=5)
    assert moved.positions()[4:] - (100, 50) == pytest.approx(world.group().positions()[4:], abs=0.01)
    assert moved.angles()[4:] == pytest.approx(world.group().angles()[4:], abs=0.01)


def test_a_given_moment_scales_with_a_batchs_mass():
    world = World(gravity=(0, 0))
    body = world.spawn(Body(mass=2, moment=5), Shape(Circle(1)))
    with world.batch(1) as batch:
        group = batch.group([body])
        group.set_masses([[8]]), group.apply_torques([[3]]), batch.step(count=10)
        body.mass, body.moment = 8, 20
        body.apply_torque(3), world.step(count=10)
        assert group.angular_velocities()[0, 0] == body.angular_velocity == pytest.approx(0.025)
        assert World.from_snapshot(batch.snapshot(0)).bodies[0].moment == 20


def test_components_that_are_in_no_world_pickle():
    a, b = Body(moment=2, center_of_mass=(1, 0), enabled=False, collision_group=0), Body()
    joints = (
        ep.Gear(a, b, -2),
        ep.Pulley(a, b, (0, 0), (1, 0), (0, 3), (1, 3), ratio=2),
        ep.Hinge(a, b, (0, 0), angle=1),
    )
    gear, pulley, hinge, shape = pickle.loads(
        pickle.dumps((*joints, Shape(Circle(1), sensor=True, senses_sensors=True)))
    )
    world = World()
    body, _ = world.spawn(gear.a, shape), world.spawn(gear.b)
    assert (body.moment, body.center_of_mass, body.enabled, body.collision_group) == (2, (1, 0), False, 0)
    assert (gear.ratio, pulley.over_b, pulley.ratio, world.connect(hinge).angle) == (-2, (1, 3), 2, 1)
    assert shape.senses_sensors
