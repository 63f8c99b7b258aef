"""How fields, tires and motors are drawn."""

import itertools
import math

from ecs_physics import Body, Box, Fluid, Gravity, Motor, Shape, Tire, World
from ecs_physics.draw import View

NEAR = View((-2, -2, 2, 2), size=(200, 200))


def all_differ(pictures):
    return all((a != b).any(axis=-1).sum() > 10 for a, b in itertools.combinations(pictures, 2))


def test_each_field_has_its_own_signs_which_turn_with_its_body(picture):
    def drawn(field, angle=0.0):
        world = World()
        world.spawn(Body("static", angle=angle), Shape(Box(9, 9), sensor=True, field=field))
        return picture(world, NEAR)

    fields = None, Fluid(1), Fluid(1, flow=(1, 0)), Gravity((1, 0)), Gravity((0, 1)), Gravity(pull=1)
    assert all_differ(map(drawn, fields))
    assert abs(drawn(Gravity((1, 0)), math.pi / 2) - drawn(Gravity((0, 1)))).mean() < 0.1


def test_a_tire_shows_where_it_points(picture):
    def drawn(joint):
        world = World()
        car = world.spawn(Body(), Shape(Box(3, 2)))
        joint and world.connect(joint(car))
        return picture(world, NEAR)

    tires = [lambda car, steer=steer: Tire(car, (1, 0), (1, 0), grip=1, steer=steer) for steer in (0, 0.6)]
    assert all_differ(map(drawn, [None, lambda car: Motor(car, None), *tires]))
