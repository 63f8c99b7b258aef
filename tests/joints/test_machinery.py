"""Gears, pulleys, wheels, limits and motors, against closed forms."""

import math

import pytest
from helpers import weight
from pytest import approx

from ecs_physics import (
    Body,
    Box,
    Circle,
    Gear,
    Hinge,
    InvalidValueError,
    Pulley,
    Rod,
    Rope,
    Shape,
    Slider,
    Wheel,
    World,
)

G = 9.81


def cog(world, x, moment, **motor):
    body = weight(world, (x, 0), moment=moment)
    return body, world.connect(Hinge(body, None, (x, 0), **motor))


def tackle(world, mass_a, mass_b, ratio=1, height=20, **options):
    a, b = weight(world, (0, 0), mass_a), weight(world, (2, 0), mass_b)
    return a, b, world.connect(Pulley(a, b, (0, 0), (2, 0), (0, height), (2, height), ratio=ratio, **options))


@pytest.mark.parametrize("ratio", [1, -1, 0.1, -3, 50])
def test_a_gear_adds_its_inertia_times_the_ratio_squared(ratio):
    world = World()
    (a, _), (b, _) = cog(world, 0, 2), cog(world, 3, 0.5)
    world.connect(Gear(a, b, ratio))
    a.apply_torque(6)
    world.step(count=60)
    assert a.angular_velocity == approx(6 / (2 + 0.5 * ratio**2), rel=1e-3)
    assert (b.angular_velocity, b.angle) == approx((ratio * a.angular_velocity, ratio * a.angle), rel=1e-3)


def test_a_gear_counts_from_the_angles_at_which_it_was_connected_and_never_slips():
    world = World()
    (a, _), (b, _) = cog(world, 0, 1, motor_speed=20), cog(world, 3, 1)
    a.angle, b.angle = 1, 7
    world.connect(Gear(a, b, -2.5))
    world.step(count=1200)
    assert a.angle == approx(401, abs=0.5) and b.angle - 7 == approx(-2.5 * (a.angle - 1), abs=1e-3)


def test_a_motor_feels_a_load_through_a_train_of_gears():
    world = World()
    (a, motor), (b, _), (c, _) = cog(world, 0, 1, motor_speed=6), cog(world, 3, 1), cog(world, 6, 1)
    world.connect(Gear(a, b, -1 / 2)), world.connect(Gear(b, c, -1 / 3))
    c.apply_torque(-12)
    world.step(count=30)
    assert (c.angular_velocity, motor.motor_effort) == approx((1, 2), rel=1e-3)


@pytest.mark.parametrize(("mass_a", "mass_b", "ratio"), [(1, 3, 1), (1, 2, 2), (1, 5, 2), (4, 1, 0.5), (1, 1000, 1)])
def test_atwoods_machine(mass_a, mass_b, ratio):
    world = World()
    a, b, pulley = tackle(world, mass_a, mass_b, ratio)
    world.step(count=60)
    tension = G * (1 + ratio) / (1 / mass_a + ratio**2 / mass_b)
    assert (a.velocity.y, b.velocity.y) == approx((tension / mass_a - G, ratio * tension / mass_b - G), abs=0.01)
    assert pulley.force == approx(tension, rel=0.01)
    assert a.position.y + ratio * b.position.y == approx(0, abs=1e-3)


def test_a_pulley_goes_slack_and_never_pushes():
    world = World()
    a, b, pulley = tackle(world, 1, 1)
    a.velocity = 0, 8
    world.step(count=12)
    assert (a.velocity.y, b.velocity.y, pulley.force) == approx((8 - G / 5, -G / 5, 0))


@pytest.mark.parametrize("ratio", [0.5, 1, 2])
@pytest.mark.parametrize("rises", [0, 1])
def test_an_anchor_stops_at_the_point_that_its_rope_runs_over(ratio, rises):
    world = World()
    *ends, _ = tackle(world, *[(1, 9), (9, 1)][rises], ratio, height=2)
    world.step(count=300)
    assert ends[1 - rises].position.y == approx(-2 * ratio if rises else -2 / ratio, abs=0.05)
    assert ends[1 - rises].velocity.length < 0.05
    assert abs(ends[rises].position.y - 2) < 0.05


def test_a_pulley_breaks_at_its_tension():
    for break_force, breaks in [(1.45 * G, True), (1.55 * G, False)]:
        world = World()
        *_, pulley = tackle(world, 1, 3, break_force=break_force)
        assert world.step(count=30).broken == [pulley] * breaks


@pytest.mark.parametrize("sleep", [False, True])
def test_limits_can_move_come_and_go(sleep):
    world = World(sleep=sleep)
    arm, block = weight(world, (1, 0), angular_damping=3, linear_damping=3), weight(world, (5, 0))
    hinge, slider = world.connect(Hinge(arm, None, (0, 0))), world.connect(Slider(block, None, (0, 1)))
    for low in (-0.3, -0.8, 0.4):
        hinge.limits = slider.limits = low, 1
        world.step(count=120)
        assert (hinge.angle, slider.offset) == approx((low, low), abs=0.005)
    hinge.limits = slider.limits = None
    world.step(count=400)
    assert hinge.angle == approx(-math.pi / 2, abs=0.02) and slider.offset < -100


def test_a_hinges_limits_count_from_its_given_angle():
    world = World()
    arm = weight(world, (1, 0))
    hinge = world.connect(Hinge(arm, None, (0, 0), angle=2, limits=(1.5, 3)))
    assert hinge.angle == 2
    world.step(count=120)
    assert (hinge.angle, arm.angle) == approx((1.5, -0.5), abs=0.005)


@pytest.mark.parametrize("substeps", [None, 3])
def test_a_motors_effort_is_its_load(substeps):
    world = World(substeps=substeps)
    brake = world.connect(Hinge(weight(world, (2, 0), 3), None, (0, 0), motor_speed=0))
    lift = world.connect(Slider(weight(world, (5, 0), 4), None, (0, 1), motor_speed=1))
    wheel = world.connect(Wheel(weight(world, (9, 0), moment=2), None, (0, 1), motor_speed=-99, max_torque=5))
    world.step(count=60)
    assert (brake.motor_effort, lift.motor_effort, wheel.motor_effort) == approx((6 * G, 4 * G, -5), rel=1e-3)
    assert (wheel.speed, wheel.angle) == approx((-2.5, -1.25), rel=0.02)
    brake.motor_speed = None
    world.step()
    assert brake.motor_effort == 0


def test_a_refused_value_changes_nothing():
    world = World()
    a, b, pulley = tackle(world, 1, 1)
    rod, rope = (world.connect(kind(a, b, (0, 0), (2, 0))) for kind in (Rod, Rope))
    hinge, before = world.connect(Hinge(a, None, (0, 0))), world.snapshot().to_bytes()
    for thing, name, values in [
        (a, "moment", [0, -1, math.nan, "1"]),
        (a, "center_of_mass", [1, (math.inf, 0)]),
        (a, "enabled", [None, "no"]),
        (a, "collision_group", [1.5, "a", True, 2**70]),
        (rod, "length", [0, -1, math.inf]),
        (rope, "length", [-1, math.nan]),
        (hinge, "limits", [(1, 0), 3]),
    ]:
        for value in values:
            with pytest.raises(InvalidValueError, match=name):
                setattr(thing, name, value)
    for ratio in (0, math.inf, math.nan, "2"):
        with pytest.raises(InvalidValueError, match="ratio"):
            Gear(a, b, ratio)
    with pytest.raises(InvalidValueError, match="ratio"):
        Pulley(a, b, (0, 0), (2, 0), (0, 1), (2, 1), ratio=-1)
    with pytest.raises(AttributeError):
        pulley.ratio = 2
    assert world.snapshot().to_bytes() == before


def test_a_gears_force_is_its_torque_on_a_and_can_break_it():
    world = World(gravity=(0, 0))
    a, b = (world.spawn(Body(position=(x, 0)), Shape(Circle(1))) for x in (0, 3))
    world.connect(Hinge(a, None, a.position)), world.connect(Hinge(b, None, b.position, motor_speed=0))
    gear = world.connect(Gear(a, b, -3, break_force=50))
    a.apply_torque(40)
    assert not world.step(count=3).broken and gear.force == approx(40, rel=1e-3)
    a.apply_torque(-60)
    assert world.step(count=3).broken == [gear] and gear.force > 50


@pytest.mark.parametrize(("mass", "places"), [(0.5, (-1, 1)), (10, (-1, 0, 1)), (300, (-1, 1))])
def test_a_wheels_frequency_is_that_of_the_chassis_on_all_its_wheels(mass, places):
    world = World()
    world.spawn(Body("static", position=(0, -0.5)), Shape(Box(40, 1)))
    chassis = world.spawn(Body(position=(0, 1.5), mass=400), Shape(Box(3, 0.3)))
    for x in places:
        wheel = world.spawn(Body(position=(x, 0.4), mass=mass), Shape(Circle(0.4)))
        world.connect(Wheel(wheel, chassis, (0, 1), frequency=2))
    world.step(count=180)
    assert 1.5 - chassis.position.y == approx(9.81 / (2 * math.tau) ** 2, rel=0.01)
