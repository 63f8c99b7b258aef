"""Every later release must read `version_1.json` as these values. Neither the file nor they may change."""

import json
from math import inf

import pytest
from pytest import approx

from ecs_physics import (
    Box,
    Capsule,
    Chain,
    Character,
    Circle,
    Polygon,
    Segment,
    Shape,
    TileGrid,
    Triangle,
    UserData,
    World,
)  # fmt: skip


@pytest.fixture(params=["as it is", "saved again"])
def world(request, sample, load, saved):
    world = World.load(sample)
    return world if request.param == "as it is" else load(saved(world))


def has(thing, **expected):
    assert {name: getattr(thing, name) for name in expected} == expected


def test_settings(world, saved, sample):
    has(world, gravity=(0.5, -20), dt=0.01, length_unit=2, time=0)
    assert (world.dt, world.length_unit, world.iterations, world.substeps) == (0.01, 2, 12, 3)
    assert (world.sleep, world.bounce_threshold, world.simd, world.max_steps) == (True, inf, False, 4)
    assert json.loads(saved(world))["world"] == json.loads(sample.read_bytes())["world"]


def test_layers_and_pairs(world):
    numbers = [(layer.name, layer.number) for layer in world.layers]
    assert numbers == [("terrain", 2), ("décor", 1), ("props", 3), ("vision", 20), ("default", 32)]
    off = {(row + 1, column + 1) for row, column in zip(*(~world.collision_matrix).nonzero(), strict=True)}
    assert off == {(1, 3), (3, 1), (20, 20), (20, 32), (32, 20)}
    assert world._simulation.filter.apart == {(3, 4), (5, 8)}


def test_bodies(world):
    ground, table, shot, hero, ball, *_, point = world.bodies
    has(ground, name="ground", motion="static", layer=world.layer("terrain"))
    has(table, name="café table", motion="dynamic", angle=0.25, velocity=(3, -1), angular_velocity=0.5, mass=7)
    has(table, gravity_scale=0.5, linear_damping=0.1, angular_damping=0.2, position=approx((1, 5)))
    assert (
        repr(table.user_data)
        == "{'label': 'Café ☕', 'loot': [3, 2.0, None, True], 'type': 'Not A Tag', 'limit': 'inf'}"
    )
    has(shot, bullet=True, fixed_rotation=True, velocity=(90, 0), mass=approx(8 / 2**2))
    has(hero, motion="kinematic", position=(-15, 4), layer=world.layer("props"))
    has(ball, name=None, layer=world.layer("default"))
    has(point, shape=None, mass=1)
    assert [entity for entity, _ in world.each(UserData)] == [table.entity, point.entity]


def test_shapes(world):
    ground, table, shot, hero, *balls, _ = (body.shape for body in world.bodies)
    assert ground == Shape(
        TileGrid([[1, 1, 1], [1, 0, 1]], (20, 1), (-30, -2)),
        Chain([(40, 0), (44, 0), (42, 3)], loop=True),
        Shape(Segment((-28, 3), (-24, 3)), one_way=(0, 1), surface_velocity=(2, 0)),
        friction=0.9,
    )
    assert table == Shape(Polygon([(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)]), Box(1, 0.5, (-1, 0), 0.1))
    assert shot == Shape(Triangle((0, 0), (2, 0), (0, 1)), density=8)
    eye = Shape(Circle(3, (1, 0)), sensor=True, layer=world.layer("vision"))
    assert hero == Shape(Capsule((0, -0.5), (0, 0.5), 0.4), eye)
    assert balls[0] == Shape(Circle(0.5), restitution=0.25) and all(ball is balls[0] for ball in balls)


def test_character(world):
    [(_, (character,))] = world.each(Character)
    has(character, max_slope=0.5, step_height=0.4, snap=0.2, push_force=inf, move=(2, 0))
    world.step()
    assert world.body("hero").velocity == approx((2 - 1, 6), abs=0.2)


def test_joints(world):
    kinds = [type(joint).__name__ for joint in world.joints]
    assert kinds == ["Hinge", "Weld", "Slider", "Rod", "Rope", "Spring", "Wheel", "Drag", "Hinge"]
    hinge, weld, slider, rod, rope, spring, wheel, drag, turned = world.joints
    b4, b5, b6, b7, b8, point = world.bodies[4:]
    has(hinge, a=b4, b=None, anchor=(9, 10), limits=(-inf, 1), motor_speed=2, max_torque=50, break_force=inf, angle=0)
    has(weld, a=b5, b=b4, collide=True, break_force=9000)
    has(slider, a=b6, b=None, axis=(0, 2), limits=(-1, inf), motor_speed=-1, max_force=30)
    has(rod, a=b7, b=b6, anchor_a=(16, 10), anchor_b=(14, 10), length=2, collide=False)
    has(rope, length=4, anchors=((16, 10), (16, 13)))
    has(spring, frequency=inf, damping_ratio=1, length=2.5)
    has(wheel, a=point, b=b8, axis=(1, 0), frequency=3, damping_ratio=0.2, motor_speed=0, max_torque=5)
    has(drag, anchor=(1, 5), max_force=40, target=(2, 6))
    has(turned, angle=0.5, limits=None, max_torque=inf)
