"""A body's own setter, a world's group and a batch's group make the same edit."""

import contextlib
import inspect
import random

import numpy as np
import pytest
from playground import portable

import ecs_physics as ep
from ecs_physics import Body, Box, Circle, Hinge, Shape, Slider, World
from ecs_physics.components.body_options import BodyOptions
from ecs_physics.core.material import Material


def set_friction(body, friction):
    body.shape = body.shape.replace(friction=friction)


def set_mass(body, mass):
    moment = mass * (body.moment / body.mass)
    body.mass = mass
    if body.name == "given a moment":
        body.moment = moment


EDITS = {
    "set_positions": (2, lambda body, value: setattr(body, "position", value)),
    "set_angles": (1, lambda body, value: setattr(body, "angle", value)),
    "set_velocities": (2, lambda body, value: setattr(body, "velocity", value)),
    "set_angular_velocities": (1, lambda body, value: setattr(body, "angular_velocity", value)),
    "apply_forces": (2, Body.apply_force),
    "apply_impulses": (2, Body.apply_impulse),
    "apply_torques": (1, Body.apply_torque),
    "set_masses": (1, set_mass),
    "set_frictions": (1, set_friction),
}


def yard():
    """The last body is asleep on the kinematic one, and is in no group."""
    world = World(sleep=True)
    world.spawn(Body("static", position=(0, -0.5)), Shape(Box(40, 1)))
    kinds = [{"motion": "kinematic"}, {}, {"fixed_rotation": True}, {"moment": 3, "name": "given a moment"}]
    kinds += [{"enabled": False}, {"center_of_mass": (0.2, 0)}]
    bodies = [world.spawn(Body(position=(-3 * i, 0.5), **kind), Shape(Box(1, 1))) for i, kind in enumerate(kinds)]
    world.spawn(Body(position=(0, 1.5)), Shape(Box(1, 1)))
    world.step(count=60)
    return world, bodies


@pytest.mark.parametrize("path", ["kernel", "twin"])
@pytest.mark.parametrize("name", EDITS)
def test_an_edit_is_the_same_by_every_way(name, path):
    width, by_hand = EDITS[name]
    with portable() if path == "twin" else contextlib.nullcontext():
        (single, bodies), (grouped, members) = yard(), yard()
        batch = grouped.batch(2)
    untouched, rng = single.state_hash(), np.random.default_rng(1)
    for _ in range(2):
        values = rng.uniform(1, 6, (len(bodies), 2) if width == 2 else len(bodies))
        for body, value in zip(bodies, values.tolist(), strict=True):
            by_hand(body, value)
        getattr(grouped.group(members), name)(values)
        getattr(batch.group(members), name)(values, where=np.array([False, True]))
        copy = World.from_snapshot(batch.snapshot(1))
        for world in (grouped, copy):
            assert [(each.sleeping, each.mass, each.moment, each.shape) for each in world.bodies] == [
                (each.sleeping, each.mass, each.moment, each.shape) for each in single.bodies
            ]
        single.step(count=3), grouped.step(count=3), batch.step(count=3, where=np.array([False, True]))
        assert single.state_hash() == grouped.state_hash() == World.from_snapshot(batch.snapshot(1)).state_hash()
    assert World.from_snapshot(batch.snapshot(0)).state_hash() == untouched


@pytest.mark.parametrize("name", EDITS)
def test_a_refused_edit_names_the_member_and_changes_no_other(name):
    world, bodies = yard()
    values = np.ones((len(bodies), 2) if EDITS[name][0] == 2 else len(bodies))
    values[-1] = np.nan
    with world.batch(2) as batch:
        before = world.snapshot().to_bytes(), batch.snapshot(0).to_bytes()
        for owner, place in ((world, r"\[5"), (batch, r"\[0, 5")):
            with pytest.raises(ep.InvalidValueError, match=name.partition("_")[2] + place):
                getattr(owner.group(bodies), name)(values)
        assert (world.snapshot().to_bytes(), batch.snapshot(0).to_bytes()) == before


def test_an_array_may_have_any_strides_and_alignment():
    world, bodies = yard()
    values = np.arange(12.0).reshape(6, 2)
    askew = np.frombuffer(b"?" + values.tobytes(), offset=1).reshape(6, 2)
    for given in (values[::-1], np.asfortranarray(values), askew, values.astype(">f8"), values.astype(np.int16)):
        world.group(bodies).set_positions(given)
        assert [list(body.position) for body in bodies] == given.tolist()


def test_a_worlds_group_has_no_copies_to_choose_among():
    world, bodies = yard()
    with pytest.raises(ep.InvalidValueError, match="where must be None"):
        world.group(bodies).set_velocities((1, 0), where=np.ones(6, bool))


@pytest.mark.parametrize("path", ["kernel", "twin"])
def test_a_group_reads_what_each_joint_does(path):
    rng = random.Random(3)
    with portable() if path == "twin" else contextlib.nullcontext():
        world = World()
    a, b, c = (
        world.spawn(Body(position=(x, 0), angle=x, angular_velocity=rng.uniform(-3, 3)), Shape(Circle(0.4, (0.1, 0))))
        for x in range(3)
    )
    joints = [Hinge(a, None, (0, 1), limits=(-2, 2)), Slider(b, a, (1, 2)), Hinge(c, b, (2, 1), motor_speed=1)]
    group = world.joint_group([world.connect(joint) for joint in joints])
    world.step(count=20)
    a.angle += 2 * np.pi + 0.01
    assert group.positions() == pytest.approx([joints[0].angle, joints[1].offset, joints[2].angle], abs=1e-12)
    assert group.speeds() == pytest.approx([joint.speed for joint in joints], abs=1e-12)


@pytest.mark.parametrize(("component", "record"), [(Body, BodyOptions), (Shape, Material)])
def test_a_constructor_has_the_declared_defaults_and_a_property_for_each(component, record):
    parameters = inspect.signature(component).parameters
    assert {name: parameters[name].default for name in record._fields} == record._field_defaults
    assert all(getattr(component, name).__doc__ for name in record._fields)
