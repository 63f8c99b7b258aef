"""An angle that is set to the same pose upsets no joint."""

import copy
import math

import numpy as np
import pytest
from pytest import approx

from ecs_physics import Body, Box, Circle, Gear, Hinge, Shape, Slider, Weld, World

JOINTS = {
    "weld": lambda a, b: Weld(a, b),
    "slider": lambda a, b: Slider(a, b, (1, 0), limits=(-0.1, 0.1)),
    "hinge": lambda a, b: Hinge(a, b, (1, 0), limits=(-0.5, 0.2), motor_speed=1, max_torque=2),
    "wide hinge": lambda a, b: Hinge(a, b, (1, 0), limits=(-1, 8), motor_speed=9),
    "gear": lambda a, b: Gear(a, b, -0.3),
}


def spinning_pair(kind):
    world = World(gravity=(0, 0))
    starts = [Body(position=(x, 0), angle=x / 10 - 0.1, angular_velocity=7, velocity=(0, 7 * (x - 1))) for x in (0, 2)]
    pair = [world.spawn(body, Shape(Box(1, 1))) for body in starts]
    return world, pair, world.connect(JOINTS[kind](*pair))


def poses(pair):
    return np.array([[*body.position, math.cos(body.angle), math.sin(body.angle)] for body in pair])


@pytest.mark.parametrize("kind", JOINTS)
@pytest.mark.parametrize("way", ["body", "group", "scene", "copy"])
def test_wrapping_at_every_step_changes_nothing(kind, way, tmp_path):
    (world, pair, joint), (plain, others, other_joint) = spinning_pair(kind), spinning_pair(kind)
    for step in range(90):
        if way == "group":
            world.group().set_angles(world.group().angles() % math.tau)
        for body in pair * (way != "group"):
            body.angle %= math.tau
        if step == 70 and way == "scene":
            world.save(tmp_path / "pair.json"), plain.save(tmp_path / "plain.json")
            world, plain = World.load(tmp_path / "pair.json"), World.load(tmp_path / "plain.json")
        if step == 70 and way == "copy":
            world = copy.deepcopy(world)
        pair, others, joint, other_joint = world.bodies, plain.bodies, world.joints[0], plain.joints[0]
        world.step(), plain.step()
    assert poses(pair) == approx(poses(others), abs=1e-6)
    if "hinge" in kind:
        assert joint.angle == approx(other_joint.angle) == world.joint_group([joint]).positions()[0]


@pytest.mark.parametrize("kind", JOINTS)
def test_a_batch_wraps_as_a_world_does(kind):
    world, pair, _ = spinning_pair(kind)
    batch = world.batch(2)
    rows, own = batch.group(pair), world.group(pair)
    for _ in range(90):
        rows.set_angles(rows.angles() % math.tau), own.set_angles(own.angles() % math.tau)
        batch.step(), world.step()
    assert (rows.positions()[1] == own.positions()).all()


@pytest.mark.parametrize("limits", [None, (-0.1, 0.1)])
def test_a_turret_whose_angle_is_set_within_one_turn_keeps_its_barrel(limits):
    world = World(gravity=(0, 0))
    turret, barrel = world.spawn(Body("kinematic")), world.spawn(Body(position=(1, 0)), Shape(Box(1, 0.1)))
    joint = world.connect(Hinge(barrel, turret, (0, 0), limits=limits) if limits else Weld(barrel, turret))
    for step in range(700):
        turret.angle = step / 100 % math.tau
        world.step()
        assert abs(turret.to_local(barrel.position).angle) < 0.15
    assert not limits or abs(joint.angle) < 0.15 > abs(world.joint_group([joint]).positions()[0])


def test_a_reset_makes_a_hinge_read_from_zero_again():
    world = World(gravity=(0, 0))
    wheel = world.spawn(Body(angular_velocity=20), Shape(Circle(1)))
    hinge = world.connect(Hinge(wheel, None, (0, 0)))
    world.step(count=60)
    wheel.angle %= math.tau
    assert hinge.angle == approx(20)
    wheel.angle = 0
    assert hinge.angle == 0
