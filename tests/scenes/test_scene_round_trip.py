import json
import math
import random

import numpy as np
import pytest
from helpers import LOOSE, put
from pytest import approx

from ecs_physics import (
    Body,
    Box,
    Circle,
    Hinge,
    Motion,
    Polygon,
    Rod,
    SceneError,
    Shape,
    Slider,
    Spring,
    UserData,
    Weld,
    Wheel,
    World,
)  # fmt: skip


def test_defaults_are_left_out(saved):
    world = World(length_unit=100)
    world.spawn(Body(), Shape(Circle(2)))
    assert saved(World()) == '{\n  "version": 3\n}\n'
    body = {"shape": {"parts": [{"type": "circle", "radius": 2}]}}
    assert json.loads(saved(world)) == {"version": 3, "world": {"length_unit": 100}, "bodies": [body]}


def test_gravity_scales_only_when_left_out(load, saved):
    assert load({"world": {"length_unit": 100}}).gravity == (0, -981)
    assert load(saved(World(length_unit=100, gravity=(0, -9.81)))).gravity == (0, -9.81)
    assert load(saved(World(gravity=(0, 0)))).gravity == (0, 0)


@pytest.mark.parametrize("steps", [0, 1, 40])
def test_saving_what_was_loaded_gives_the_same_file(steps, sample, load, saved):
    world = World.load(sample)
    world.step(count=steps)
    text = saved(world)
    again = load(text)
    assert saved(again) == text and again.state_hash() == world.state_hash()
    assert max(map(len, text.splitlines())) <= 125


@pytest.mark.parametrize("seed", range(4))
def test_so_does_any_pose_of_any_geometry(seed, load, saved):
    world, uniform = World(), random.Random(seed).uniform
    for geometry in LOOSE * 20:
        world.spawn(Body(position=(uniform(-30, 30), uniform(-30, 30)), angle=uniform(-9, 9)), Shape(geometry))
    world.step(count=seed)
    text = saved(world)
    again = load(text)
    assert saved(again) == text
    assert [(body.shape, body.mass) for body in again.bodies] == [(body.shape, body.mass) for body in world.bodies]


@pytest.mark.parametrize("seed", range(20))
def test_layers_keep_their_numbers_and_their_order(seed, load, saved):
    world, chance = World(), random.Random(seed)
    for index in range(chance.randrange(25)):
        if chance.random() < 0.1:
            world.spawn(Body())
        world.create_layer(f"layer {index}")
        if chance.random() < 0.3 and (victim := chance.choice(world.layers)).name != "default":
            world.destroy_layer(victim)
        elif chance.random() < 0.5:
            world.set_layer_collision(chance.choice(world.layers), chance.choice(world.layers), False)
    if seed % 2:
        world.spawn(Body())
    if seed % 3 == 0:
        world.clear()
    again = load(saved(world))
    assert [(each.name, each.number) for each in again.layers] == [(each.name, each.number) for each in world.layers]
    assert (again.collision_matrix == world.collision_matrix).all()


def test_a_mass_stays_given_or_derived(load, saved):
    world = World()
    world.spawn(Body(mass=4), Shape(Box(2, 2)))
    world.spawn(Body(), Shape(Box(2, 2)))
    again = load(saved(world))
    for body in again.bodies:
        body.shape = Shape(Box(3, 3))
    assert [body.mass for body in again.bodies] == [4, 9]


@pytest.mark.parametrize(
    "connect",
    [
        lambda a, b: Hinge(a, b, (1, 0), limits=(0, 0)),
        lambda a, b: Slider(a, b, (1, 1), limits=(0, 0)),
        lambda a, b: Wheel(a, b, (0, 1), damping_ratio=1),
        lambda a, b: Spring(a, b, (2, 0), (0, 0)),
        lambda a, b: Rod(a, b, (2, 0), (0, 0)),
        Weld,
    ],
)
def test_a_strained_joint_goes_back_to_its_rest(connect, load, saved):
    world = World(gravity=(0, 0))
    base = world.spawn(Body("static", angle=0.3))
    arm = world.spawn(Body(position=(2, 0), linear_damping=5, angular_damping=5), Shape(Box(1, 1)))
    world.connect(connect(arm, base))
    arm.position, arm.angle = (2.5, 0), 0.2
    again = load(saved(world))
    again.step(count=240)
    assert again.bodies[1].position == approx((2, 0), abs=0.02)


def test_a_pair_that_was_turned_off_stays_off(load, saved):
    world = World()
    floor = put(world, Box(10, 1))
    through, _ = (put(world, Circle(0.5), (x, 2), motion="dynamic") for x in (-2, 2))
    world.set_body_collision(through, floor, False)
    again = load(saved(world))
    again.step(count=90)
    assert again.bodies[1].position.y < -3 and again.bodies[2].position.y == approx(1, abs=0.02)


def test_shapes_are_shared_again_and_a_long_one_is_written_once(load, saved):
    world = World()
    star = [((2 + turn % 2) * math.cos(turn / 4), (2 + turn % 2) * math.sin(turn / 4)) for turn in range(24)]
    for x in range(6):
        put(world, Polygon(star) if x % 2 else Circle(1), (10 * x, 0))
    text = saved(world)
    assert text.count('"polygon"') == 1 and text.count('"circle"') == 3
    again = load(text)
    assert len({id(body.shape) for body in again.bodies}) == 2


def nested(depth, width=1):
    value = []
    for _ in range(depth - 1):
        value = [value] * width
    return value


def cycle():
    value = {}
    value["self"] = [value]
    return value


@pytest.mark.parametrize(
    "value",
    [0, -0.0, 1.0, "", [], {}, False, 10**40, 1e300, '"\\\n\0\u2028😀[[', nested(97), [[1]] * 2, ["x" * 90] * 3],
)
def test_user_data_comes_back_the_same(value, load, saved):
    world = World()
    world.spawn(Body(), UserData(value))
    assert repr(load(saved(world)).bodies[0].user_data) == repr(value)


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (object(), "not JSON"),
        ({"loot": [1, {2}]}, r"user_data.loot\[1\].*set"),
        ((1, 2), "tuple"),
        (Motion.STATIC, "Motion"),
        (np.zeros(2), "ndarray"),
        ([math.nan], "finite"),
        (math.inf, "finite"),
        ({1: "one"}, "key"),
        ("\udc80", "surrogate"),
        (cycle(), "holds itself"),
        (nested(98), "nested"),
        (nested(50_000), "nested"),
        (nested(80, width=2), "256 MB"),
        ([10**5000], "too large"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isascii() else "",
)
def test_other_user_data_is_refused_by_its_body(value, cause, tmp_path):
    world = World()
    world.spawn(Body(name="chest"), UserData(value))
    with pytest.raises(SceneError, match=f"'chest'.*{cause}"):
        world.save(tmp_path / "scene.json")
    assert not list(tmp_path.iterdir())
