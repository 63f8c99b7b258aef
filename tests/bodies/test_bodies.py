"""A body's mass, state and options."""

import itertools
import math

import numpy as np
import pymunk
import pytest
from helpers import LOOSE, put
from pytest import approx

from ecs_physics import Body, Box, Capsule, Circle, Motion, Polygon, Segment, Shape, TileGrid, Triangle, Vec2, World

ELL = Polygon([(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)])


@pytest.mark.parametrize(
    ("shape", "mass", "moment"),
    [
        (Shape(Circle(2, (5, 5)), density=3), 12 * math.pi, 24 * math.pi),
        (Shape(Box(2, 3, (1, 0), 0.7)), 6, 6.5),
        (Shape(Triangle((0, 0), (3, 0), (0, 3))), 4.5, pymunk.moment_for_poly(4.5, [(-1, -1), (2, -1), (-1, 2)])),
        (Shape(ELL), 3, 11 / 6),
        (Shape(TileGrid([[1, 1], [1, 0]])), 3, 11 / 6),
        (Shape(Capsule((-1, 0), (1, 0), 1)), 4 + math.pi, 16 / 3 + 1.5 * math.pi),
        (Shape(Box(1, 1), Shape(Box(1, 1, (4, 0)), density=3)), 4, 4 / 6 + 12),
        (Shape(Box(1, 1), Shape(Circle(9, (3, 3)), sensor=True)), 1, 1 / 6),
    ],
)
def test_mass_and_moment_come_from_the_solid_parts(space, shape, mass, moment):
    body = space.spawn(Body(), shape)
    assert (body.mass, body.moment) == approx((mass, moment), rel=1e-4)
    body.mass = 10 * mass
    assert (body.mass, body.moment) == approx((10 * mass, 10 * moment), rel=1e-4)
    body.mass = None
    assert body.mass == approx(mass, rel=1e-4)


@pytest.mark.parametrize(
    "shape", [None, Shape(Circle(3), sensor=True), Shape(Circle(3), density=0), Shape(Segment((0, 0), (1, 0)))]
)
def test_a_body_that_loses_all_its_area_weighs_a_kilogram(shape):
    world = World()
    body = put(world, Box(2, 2), motion="dynamic")
    body.shape = shape
    body.apply_torque(1)
    world.step(count=60)
    assert body.mass == 1 and body.velocity.y == approx(-9.81) and body.angular_velocity == approx(1 / body.moment)


@pytest.mark.parametrize(
    ("name", "value"),
    {
        "motion": "kinematic", "position": (1, 2), "angle": 7, "velocity": (3, 4), "angular_velocity": -2, "mass": 5,
        "fixed_rotation": True, "gravity_scale": -0.5, "linear_damping": 2, "angular_damping": 3, "bullet": True,
        "name": "crate",
    }.items(),
)  # fmt: skip
def test_every_argument_is_a_property_before_and_after_spawning(space, name, value):
    given, early, late = Body(**{name: value}), Body(), space.spawn(Body(), Shape(ELL))
    for body in (early, late):
        setattr(body, name, value)
    others = World(), World()
    assert getattr(given, name) == getattr(early, name) == getattr(late, name) == approx(value)
    for world, body in zip(others, (given, early), strict=True):
        assert getattr(world.spawn(body, Shape(ELL)), name) == approx(value)


@pytest.mark.parametrize("point", [[1, 2], np.array([1, 2], np.float32), (np.int8(1), 2.0), Vec2(1, 2)])
def test_any_pair_goes_in_and_a_vec2_comes_out(space, point):
    body = space.spawn(Body(position=point, velocity=point))
    for vector in (body.position, body.velocity, body.render_position, body.to_world((0, 0)), body.velocity_at(point)):
        assert type(vector) is Vec2 and vector == (1, 2) and type(vector.x) is float
    assert body.motion is Motion.DYNAMIC


@pytest.mark.parametrize(("dt", "substeps"), [(1 / 60, 1), (1 / 10, 1), (1 / 60, 3)])
@pytest.mark.parametrize(("linear", "angular"), [(0.7, 0), (0, 2), (3, 0.5), (1e9, 1e9)])
def test_damping_is_a_rate_a_second(dt, substeps, linear, angular):
    world = World(gravity=(0, 0), dt=dt, substeps=substeps)
    body = world.spawn(Body(velocity=(3, -4), angular_velocity=5, linear_damping=linear, angular_damping=angular))
    world.step(count=round(1 / dt))
    assert body.velocity == approx((3 * math.exp(-linear), -4 * math.exp(-linear)))
    assert body.angular_velocity == approx(5 * math.exp(-angular))


def test_gravity_scale_acts_on_dynamic_bodies_only():
    world = World()
    bodies = [world.spawn(Body(gravity_scale=scale)) for scale in (0, -1, 2.5)]
    lift = world.spawn(Body("kinematic", velocity=(0, 1), gravity_scale=2, linear_damping=5))
    wall = world.spawn(Body("static", velocity=(0, 1), angular_velocity=1))
    world.step(count=60)
    bodies[0].gravity_scale = 1
    world.step(count=60)
    assert [body.velocity.y for body in bodies] == approx([-9.81, 19.62, -49.05])
    assert lift.position == approx((0, 2)) and (wall.position, wall.velocity, wall.angle) == ((0, 0), (0, 0), 0)


@pytest.mark.parametrize(("old", "new"), list(itertools.permutations(["static", "kinematic", "dynamic"], 2)))
def test_changing_the_motion_type_keeps_pose_and_mass(old, new):
    world = World()
    body = world.spawn(Body(old, position=(3, 4), angle=1, velocity=(1, 0)), Shape(ELL))
    body.motion = new
    assert (*body.position, body.angle, body.mass) == approx((3, 4, 1, 3))
    world.step(count=60)
    assert body.velocity == approx((0 if "static" in (old, new) else 1, -9.81 if new == "dynamic" else 0))
    assert world.query_point(body.to_world((0.5, 0.5))) == [body]


def test_an_off_centre_body_is_placed_by_its_origin_and_spins_about_its_mass(space):
    body = space.spawn(Body(position=(1, 1), angle=math.pi / 2, angular_velocity=math.pi), Shape(Circle(1, (2, 0))))
    assert body.position == approx((1, 1)) and body.bounds == approx((0, 2, 2, 4))
    assert body.velocity_at((1, 3)) == approx((0, 0)) and body.velocity_at((1, 1)) == approx((2 * math.pi, 0))
    space.step(count=60)
    assert body.position == approx((1, 5)) and body.to_world((2, 0)) == approx((1, 3))
    body.angle = 0
    assert body.position == approx((1, 5)) and body.to_local((3, 6)) == approx((2, 1))
    body.shape = Shape(Circle(1, (0, -7)))
    assert body.position == approx((1, 5)) and space.query_point((1, -2)) == [body]


def test_fixed_rotation_can_be_turned_on_and_off(space):
    body = space.spawn(Body(angular_velocity=3), Shape(Box(1, 1)))
    body.fixed_rotation = True
    space.step(count=10)
    assert (body.angle, body.moment) == (0, math.inf)
    body.fixed_rotation = False
    body.apply_torque(1)
    space.step(1)
    assert body.angular_velocity == approx(6)


@pytest.mark.parametrize("motion", ["static", "kinematic", "dynamic"])
def test_queries_see_a_teleport_at_once(space, motion):
    body = put(space, Box(4, 1), (2, 0), motion=motion)
    space.step()
    body.position = (2, 30)
    assert space.raycast((-5, 0), (5, 0)) is None and space.raycast((-5, 30), (5, 30)).distance == approx(5)
    body.angle = math.pi / 2
    assert space.raycast((-5, 31.9), (5, 31.9)).distance == approx(6.5)


@pytest.mark.parametrize("geometry", LOOSE, ids=lambda geometry: type(geometry).__name__)
def test_every_geometry_comes_to_rest_on_a_floor(yard, geometry):
    body = put(yard, geometry, (0, 1), motion="dynamic")
    yard.step(count=400)
    assert body.bounds.bottom == approx(0, abs=0.02)


def test_ids_count_from_one_and_are_never_reused(space):
    first, second = space.spawn(Body()), space.spawn(Body())
    space.destroy(first)
    third = space.spawn(Body())
    assert [first.id, second.id, third.id] == [1, 2, 3] and space.bodies == [second, third]


@pytest.mark.parametrize("grouped", [False, True])
def test_a_teleport_leaves_the_old_overlap_behind(space, grouped):
    put(space, Box(9, 1), (0, -0.5))
    body = put(space, Box(1, 1), (0, 0.1), motion="dynamic")
    space.step()
    space.group([body]).set_positions((0, 50)) if grouped else setattr(body, "position", (0, 50))
    space.step(count=5)
    assert (body.position, body.angle) == ((0, 50), 0)


def test_spawning_elsewhere_does_not_disturb_a_body():
    heights = []
    for others in (0, 70):
        world = World()
        put(world, Box(9, 1), (0, -0.5))
        box = put(world, Box(1, 1), (0, 0.3), motion="dynamic")
        world.step()
        for i in range(others):
            put(world, Circle(1), (100 + 3 * i, 0))
        world.step()
        heights.append(box.position.y)
    assert heights[0] == approx(heights[1]) and heights[0] > 0.32
