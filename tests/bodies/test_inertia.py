"""A given moment and centre of mass, against closed forms."""

import math

import pytest
from pytest import approx

from ecs_physics import (
    Body,
    Box,
    Hinge,
    Shape,
    World,
)

G = 9.81


@pytest.mark.parametrize("unit", [1, 100])
def test_a_compound_pendulum_swings_by_its_given_moment_and_centre(unit):
    world = World(length_unit=unit)
    body = Body(angle=0.05, mass=2, moment=3 * unit**2, center_of_mass=(0, -0.5 * unit))
    world.connect(Hinge(world.spawn(body, Shape(Box(unit, unit))), None, (0, 0)))
    while body.angle > 0:
        world.step()
    assert 4 * world.time == approx(math.tau * math.sqrt((3 + 2 * 0.5**2) / (2 * G * 0.5)), rel=0.02)


def test_a_free_body_turns_about_its_given_centre():
    world = World(gravity=(0, 0))
    body = world.spawn(Body(center_of_mass=(2, 0), angular_velocity=math.pi), Shape(Box(1, 1)))
    world.step(count=60)
    assert body.position == approx((4, 0), abs=1e-6)


def test_a_box_tips_over_once_its_centre_is_beyond_its_base():
    world = World()
    world.spawn(Body("static", position=(0, -0.5)), Shape(Box(20, 1)))
    box = world.spawn(Body(position=(0, 1), center_of_mass=(0.45, 0)), Shape(Box(1, 2)))
    world.step(count=60)
    assert box.angle == approx(0, abs=0.01)
    box.center_of_mass = 0.6, 0
    world.step(count=120)
    assert box.angle == approx(-math.pi / 2, abs=0.05)


def test_none_gives_the_inertia_back_to_the_shape():
    world = World()
    body = world.spawn(Body(mass=6, moment=9, center_of_mass=(0, 0)), Shape(Box(1, 3, center=(2, 0))))
    body.mass = 12
    assert (body.moment, body.center_of_mass) == (9, (0, 0))
    body.fixed_rotation = True
    assert body.moment == math.inf
    body.fixed_rotation, body.moment, body.center_of_mass = False, None, None
    assert (body.moment, *body.center_of_mass) == approx((12 * (1 + 9) / 12, 2, 0))
