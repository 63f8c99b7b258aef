"""Fluids, against Archimedes, terminal velocities and shapely's areas."""

import math
import random

import pytest
import shapely
from pytest import approx

import ecs_physics as ep
from ecs_physics import Body, Box, Capsule, Circle, Fluid, Polygon, Shape, World

G = 9.81


def lake(world, unit=1, **fluid):
    return world.spawn(
        Body("static", position=(0, -50 * unit)), Shape(Box(900 * unit, 100 * unit), field=Fluid(**fluid))
    )


def outline_of(body):
    """The body's one geometry in the world, made without the library's help."""
    part = body.shape.parts[0]
    if isinstance(part, Circle):
        return shapely.Point(body.to_world(part.center)).buffer(part.radius, 256)
    if isinstance(part, Capsule):
        return shapely.LineString([body.to_world(part.a), body.to_world(part.b)]).buffer(part.radius, 256)
    return shapely.Polygon([body.to_world(point) for point in part.outlines()[0]])


FORMS = [
    Circle(0.7, center=(0.2, 0)),
    Capsule((-0.6, 0), (0.5, 0.3), 0.4),
    Box(1.5, 0.8),
    Polygon([(-1, -1), (1, -1), (1, 1), (0, -0.3), (-1, 1)]),
]


@pytest.mark.parametrize("pool", FORMS)
@pytest.mark.parametrize("form", FORMS)
def test_buoyancy_acts_on_what_is_really_under_at_its_centroid(form, pool):
    rng = random.Random(1)
    for _ in range(12):
        world = World(gravity=(6, -8))
        water = world.spawn(Body("static", angle=rng.uniform(0, 7)), Shape(pool, field=Fluid(3, drag=0)))
        pose = {"position": (rng.uniform(-1, 1), rng.uniform(-1, 1)), "angle": rng.uniform(0, 7)}
        body = world.spawn(Body(**pose, mass=2, moment=5), Shape(form))
        under, centre = outline_of(body) & outline_of(water), body.to_world(body.center_of_mass)
        lift = world.gravity * -3 * under.area
        torque = (ep.Vec2(*under.centroid.coords[0]) - centre).cross(lift) if under.area else 0
        world.step()
        assert (*(body.velocity * 60 - world.gravity) * 2, body.angular_velocity * 300) == approx(
            (*lift, torque), abs=1e-3
        )


@pytest.mark.parametrize("unit", [1, 64])
@pytest.mark.parametrize("density", [1e-3, 1, 20, 300, 800])
def test_a_raft_rights_itself_at_its_draught_and_sleeps(density, unit):
    world = World(length_unit=unit, sleep=True)
    lake(world, unit, density=1000)
    raft = world.spawn(Body(position=(0, unit), angle=0.5), Shape(Box(2 * unit, 0.3 * unit), density=density))
    world.step(count=1500)
    assert (raft.position.y / unit, math.sin(raft.angle)) == approx((0.15 - 0.3 * density / 1000, 0), abs=1e-3)
    assert raft.sleeping


def test_a_float_without_drag_bobs_at_its_frequency_for_good():
    world = World()
    lake(world, density=2, drag=0)
    raft = world.spawn(Body(position=(0, 0.1)), Shape(Box(4, 1)))
    period = math.tau / math.sqrt(2 * G)
    world.step(period / 85, count=85 * 20)
    assert raft.position.y == approx(0.1, abs=1e-3)


@pytest.mark.parametrize("geometry", [Circle(0.2), Circle(0.01), Box(1, 0.05), Box(0.03, 0.03), FORMS[1]])
@pytest.mark.parametrize("drag", [0, 2, 1e6])
@pytest.mark.parametrize("density", [1e-6, 1, 50])
def test_a_light_body_never_leaps_higher_than_it_fell_from(density, drag, geometry):
    world = World()
    lake(world, density=1000, drag=drag)
    body = world.spawn(Body(position=(0, 2), angle=0.3), Shape(geometry, density=density))
    heights = [(world.step(count=4), body.position.y)[1] for _ in range(450)]
    assert max(heights) < 2.5
    assert drag != 2 or (body.velocity.length < 0.01 and abs(body.bounds.bottom) < 0.1)


@pytest.mark.parametrize("is_jointed", [False, True])
@pytest.mark.parametrize(("density", "drag"), [(1e-4, 3), (500, 3), (3000, 9), (3000, 5000)])
def test_terminal_velocity(density, drag, is_jointed):
    world = World()
    lake(world, density=1000, drag=drag, flow=(2, 0))
    a, b = (world.spawn(Body(position=(x, -50)), Shape(Circle(0.2), density=density)) for x in (0, 1))
    if is_jointed:
        world.connect(ep.Weld(a, b))
    world.step(count=240)
    assert tuple(a.velocity) == approx((2, (1 - density / 1000) * G / drag), rel=1e-3)


def test_drag_slows_spin_and_travel_at_one_rate_against_the_fields_body():
    world = World(gravity=(0, 0))
    world.spawn(Body("kinematic", velocity=(1, 0), angle=math.pi / 2), Shape(Circle(30), field=Fluid(1, flow=(2, 0))))
    box = world.spawn(Body(angular_velocity=3), Shape(Box(1, 2), density=4))
    world.step(count=120)
    left = math.exp(-1)
    assert (*box.velocity, box.angular_velocity) == approx((1 - left, 2 - 2 * left, 3 * left))


@pytest.mark.parametrize("density", [1e-3, 400])
def test_a_mooring_holds_the_lift_and_the_drag(density):
    world = World()
    lake(world, density=1000, flow=(1, 0))
    buoy = world.spawn(Body(position=(0, -5)), Shape(Box(1, 1), density=density))
    rope = world.connect(ep.Rope(buoy, None, (0, -5), (0, -7)))
    world.step(count=900)
    lift, drag = (1000 - density) * G, 2000
    assert (rope.force, (buoy.position - (0, -7)).angle) == approx(
        (math.hypot(lift, drag), math.atan2(lift, drag)), 0.01
    )


@pytest.mark.parametrize("density", [1, 200])
def test_a_raft_sinks_by_its_cargo_and_they_sleep_together(density):
    world = World(sleep=True)
    lake(world, density=1000)
    raft = world.spawn(Body(position=(0, 0.2)), Shape(Box(4, 0.5), density=density))
    crate = world.spawn(Body(position=(0, 0.8), mass=600), Shape(Box(1, 0.5)))
    world.step(count=1200)
    assert raft.position.y == approx(0.25 - (600 + 2 * density) / 4000, abs=2e-3) and crate.sleeping


def test_a_very_light_float_drifts_with_its_own_mass_and_rides_a_tide():
    world = World()
    sea = lake(world, density=1000, flow=(1, 0))
    ball = world.spawn(Body(position=(0, 0.2)), Shape(Circle(0.2)))
    world.step(count=150)
    assert ball.velocity.x == approx(1, abs=0.02)
    sea.motion, sea.velocity = "kinematic", (0, 0.5)
    world.step(count=120)
    assert ball.position.y == approx(1.2, abs=0.01)


@pytest.mark.parametrize(("density", "flow"), [(1.002, 0), (0.5, 0.01)])
def test_what_sinks_or_drifts_slowly_stays_awake(density, flow):
    world = World(sleep=True)
    lake(world, density=1, flow=(flow, 0))
    body = world.spawn(Body(position=(0, -5 * (flow == 0)), linear_damping=0.001), Shape(Box(2, 1), density=density))
    world.step(count=1500)
    assert body.velocity.length == approx(0.01, rel=0.03)


def test_a_capsule_displaces_the_same_at_any_pose_whether_one_side_of_the_fluid_cuts_it_or_two():
    def lift(parts, height, angle):
        world = World()
        world.spawn(Body("static"), Shape(*parts, field=Fluid(1, drag=0)))
        body = world.spawn(Body(position=(0, height), angle=angle), Shape(ep.Capsule((-0.5, 0), (0.5, 0), 0.5)))
        world.step()
        return body.velocity.y, body.angular_velocity

    whole, halves = [Box(8, 8, center=(0, -4))], [Box(4, 8, center=(x, -4)) for x in (-2, 2)]
    for height in range(-9, 10):
        for turn in range(24):
            pose = height / 8, turn * math.tau / 24
            assert lift(whole, *pose) == approx(lift(halves, *pose), abs=1e-9)
