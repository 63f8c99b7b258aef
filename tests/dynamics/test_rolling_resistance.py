"""Rolling resistance, against the deceleration that its torque must give."""

import math

import pytest
from pytest import approx

from ecs_physics import Body, Box, Capsule, Circle, Shape, Wheel, World

G = 9.81


def slope(angle=0.0, resistance=0.0, **settings):
    world = World(gravity=(G * math.sin(angle), -G * math.cos(angle)), **settings)
    world.spawn(Body("static", position=(0, -3)), Shape(Capsule((-99, 0), (99, 0), 3), rolling_resistance=resistance))
    return world


@pytest.mark.parametrize(("radius", "own", "floors"), [(0.5, 0.1, 0), (0.05, 0.02, 0.1), (4, 0, 0.1)])
def test_a_disc_stops_where_its_energy_runs_out(radius, own, floors):
    world = slope(resistance=floors)
    disc = Body(position=(0, radius), velocity=(2, 0), angular_velocity=-2 / radius)
    world.spawn(disc, Shape(Circle(radius), rolling_resistance=own))
    world.step(count=240)
    assert disc.position.x == approx(0.75 * 2**2 / (0.1 * G), rel=0.02) and disc.velocity.length < 1e-6


@pytest.mark.parametrize("tangent", [0.05, 0.19, 0.3])
def test_a_disc_stays_on_a_slope_that_is_less_than_its_resistance(tangent):
    angle = math.atan(tangent)
    world = slope(angle)
    disc = world.spawn(Body(position=(0, 0.5)), Shape(Circle(0.5), rolling_resistance=0.2))
    world.step(count=120)
    before = disc.velocity.x
    world.step(count=60)
    acceleration = max(2 / 3 * G * (math.sin(angle) - 0.2 * math.cos(angle)), 0)
    assert (before, disc.velocity.x - before) == approx((2 * acceleration, acceleration), rel=0.03, abs=1e-4)


@pytest.mark.parametrize("length", [0.001, 0.01])
def test_a_stubby_capsule_stops_as_a_disc_does_although_both_its_ends_are_near_the_floor(length):
    world = slope()
    pill = Body(position=(0, 0.5), velocity=(2, 0), angular_velocity=-4)
    world.spawn(pill, Shape(Capsule((-length / 2, 0), (length / 2, 0), 0.5), rolling_resistance=0.1))
    world.step(count=240)
    assert pill.position.x == approx(0.75 * 2**2 / (0.1 * G), rel=0.04) and pill.velocity.length < 1e-3


@pytest.mark.parametrize("angle", [0, 0.03])
def test_a_cart_coasts_to_a_stop_and_stays(angle):
    world = slope(angle)
    cart = world.spawn(Body(position=(0, 0.6), velocity=(2, 0), mass=100), Shape(Box(3, 0.4)))
    for x in (-1, 1):
        wheel = Body(position=(x, 0.3), velocity=(2, 0), angular_velocity=-2 / 0.3, mass=2)
        world.spawn(wheel, Shape(Circle(0.3), rolling_resistance=0.1))
        world.connect(Wheel(wheel, cart, (0, 1)))
    world.step(count=300)
    assert cart.position.x == approx(2 / (G * (0.1 - angle)) * 106 / 104, rel=0.04) and cart.velocity.length < 1e-3


def test_a_pyramid_of_discs_stands_only_with_it():
    def height(resistance):
        world = slope()
        discs = [
            world.spawn(
                Body(position=(x + row / 2, 0.5 + row * 0.867)), Shape(Circle(0.5), rolling_resistance=resistance)
            )
            for row in range(4)
            for x in range(4 - row)
        ]
        world.step(count=300)
        return discs[-1].position.y

    assert height(0) < 1.5 and height(0.4) == approx(3.1, abs=0.03)
