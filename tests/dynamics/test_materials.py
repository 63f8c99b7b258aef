"""Shapes, friction and bounce."""

import math

import pytest
from helpers import put, run
from pytest import approx

import ecs_physics as ep
from ecs_physics import (
    Body,
    Box,
    Circle,
    InvalidValueError,
    LayerMembership,
    Shape,
    TileGrid,
    Triangle,
    Vec2,
    World,
)


def rebound(speed, ball_restitution, floor_restitution=0, **settings):
    world = World(gravity=(0, 0), **settings)
    put(world, Box(10, 1), (0, -0.5), restitution=floor_restitution)
    ball = put(world, Circle(0.5), (0, 0.6), motion="dynamic", restitution=ball_restitution)
    ball.velocity = (0, -speed)
    (contact,), _ = run(world, 30)
    assert contact.speed == approx(speed)
    return ball.velocity.y


@pytest.mark.parametrize(("ball", "floor", "expected"), [(0.8, 0, 4), (0, 0.8, 4), (0.2, 0.6, 3), (1, 1, 5), (0, 0, 0)])
def test_the_greater_restitution_counts(ball, floor, expected):
    assert rebound(5, ball, floor) == approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("speed", "threshold", "bounces"),
    [
        (0.3, None, True),
        (0.99, 1, False),
        (1, 1, True),
        (0.5, 0, True),
        (2.9, 3, False),
        (3, 3, True),
        (9, math.inf, False),
    ],
)
def test_only_a_fast_enough_contact_bounces(speed, threshold, bounces):
    assert rebound(speed, 1, bounce_threshold=threshold) == approx(speed * bounces, abs=1e-6)


def test_a_bouncy_ball_bounces_lower_each_time_and_then_rests(yard):
    ball = put(yard, Circle(0.5), (0, 5), motion="dynamic", restitution=0.7)
    began, _ = run(yard, 600)
    speeds = [contact.speed for contact in began]
    assert speeds[1] / speeds[0] == approx(0.7, abs=0.05) and speeds[2] / speeds[1] == approx(0.7, abs=0.05)
    assert ball.sleeping


def test_an_elastic_collision_keeps_momentum_and_energy(space):
    light = space.spawn(Body(velocity=(4, 0), mass=1), Shape(Circle(0.5), restitution=1))
    heavy = space.spawn(Body(position=(2, 0), mass=3), Shape(Circle(0.5)))
    space.step(count=40)
    assert (light.velocity.x, heavy.velocity.x) == approx((-2, 2))


@pytest.mark.parametrize(("floor", "crate"), [(0.6, 0.6), (0.9, 0.1), (0.04, 1), (0, 5)])
def test_friction_mixes_as_the_geometric_mean(floor, crate):
    world = World()
    put(world, Box(100, 1), (0, -0.5), friction=floor)
    body = put(world, Box(2, 0.5), (0, 0.25), motion="dynamic", friction=crate)
    world.step(count=30)
    body.velocity = (10, 0)
    world.step(count=60)
    assert body.velocity.x == approx(10 - math.sqrt(floor * crate) * 9.81, abs=0.02)


def test_each_part_has_its_own_material(space):
    space.spawn(Body("static"), Shape(Box(2, 1, (-2, 0)), Shape(Box(2, 1, (2, 0)), restitution=1), restitution=0.5))
    balls = [space.spawn(Body(position=(x, 1.5), velocity=(0, -4)), Shape(Circle(0.5))) for x in (-2, 2)]
    space.step(count=30)
    assert [ball.velocity.y for ball in balls] == approx([2, 4])


def test_a_triangle_is_a_full_shape():
    world = World()
    put(world, Triangle((-10, 0), (10, 0), (-10, 20)), friction=0)
    ball = put(world, Circle(0.5), (0, 10.7), motion="dynamic")
    world.step(count=60)
    assert ball.velocity == approx((9.81 / 2, -9.81 / 2), abs=0.1)


def test_a_shape_is_readable_immutable_and_shareable(space):
    shape = Shape(Circle(1))
    assert (shape.parts, shape.density, shape.friction, shape.restitution) == ((Circle(1),), 1, 0.6, 0)
    assert (shape.sensor, shape.one_way, shape.surface_velocity, shape.layer) == (False, None, (0, 0), None)
    for component, name in [(shape, "friction"), (shape, "parts"), (LayerMembership(space.create_layer("a")), "layer")]:
        with pytest.raises(AttributeError):
            setattr(component, name, 1)
    pixels = World(length_unit=10)
    first, second, small = space.spawn(Body(), shape), space.spawn(Body(), shape), pixels.spawn(Body(), shape)
    space.destroy(first)
    assert space.query_point((0, 0)) == [second] and second.mass == approx(100 * small.mass)


def test_only_a_sensor_may_name_a_layer(space):
    with pytest.raises(InvalidValueError, match="sensor"):
        Shape(Circle(1), layer=space.create_layer("vision"))


def test_replace_changes_inner_shapes_only_if_there_are_no_other_parts(space):
    head, handle = Shape(Box(1, 1), density=8, friction=0.1), Shape(Box(2, 1))
    assert Shape(head, Box(2, 1)).replace(density=3).parts[0] == head
    changed = Shape(head, handle).replace(density=3)
    assert [(part.density, part.friction) for part in changed.parts] == [(3, 0.1), (3, 0.6)]
    assert space.spawn(Body(), changed).mass == approx(9) and changed.density == 3
    assert Shape(Box(1, 1)).replace(parts=[head], sensor=True).parts[0].sensor


def test_replace_gives_a_layer_to_inner_sensors_and_the_world_keeps_each_ones_own(space):
    eyes, ears, heir = map(space.create_layer, ("eyes", "ears", "heir"))
    senses = Shape(*(Shape(Box(1, 1), sensor=True, layer=layer) for layer in (eyes, ears)))
    assert [part.layer for part in senses.replace(layer=heir, senses_sensors=True).parts] == [heir, heir]
    body = space.spawn(Body(), senses)
    space.restore(space.snapshot())
    space.destroy_layer(ears, heir)
    assert [part.layer for part in body.shape.parts] == [eyes, heir]


@pytest.mark.parametrize("angle", [0, 0.3, math.pi])
@pytest.mark.parametrize("belt", [Box(40, 1), TileGrid([[1] * 40], origin=(-20, -0.5))])
def test_a_belt_carries_a_box_along_itself(belt, angle):
    world = World(sleep=True)
    world.spawn(Body("static", angle=angle), Shape(belt, surface_velocity=(2, 0), friction=1))
    box = world.spawn(Body(position=Vec2(0, 1).rotated(angle % math.pi), angle=angle), Shape(Box(1, 1), friction=1))
    run(world, 90)
    assert box.velocity == approx(Vec2(2, 0).rotated(angle), abs=0.01)


def test_replace_changes_only_what_it_is_given():
    inner = Shape(Circle(1), friction=0.1)
    shape = Shape(Box(1, 2), inner, density=3, one_way=(0, 1))
    assert shape.replace() == shape and shape.replace(parts=Circle(2)) == Shape(Circle(2), density=3, one_way=(0, 1))
    assert shape.replace(friction=1, one_way=None) == Shape(Box(1, 2), inner, density=3, friction=1)
    with pytest.raises(TypeError, match="frction"):
        shape.replace(frction=1)
    with pytest.raises(ep.InvalidValueError, match="sensor=True"):
        shape.replace(senses_sensors=True)
