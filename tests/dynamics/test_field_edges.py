"""Fast bodies that cross the edges of fields, against closed forms."""

import pytest
from pytest import approx

from ecs_physics import Body, Box, Capsule, Circle, Fluid, Gravity, Polygon, Shape, Slider, World

# Each is 20 cm thick along the x axis.
THIN = [Box(0.2, 10), Capsule((0, -5), (0, 5), 0.1)]
BENT = Polygon([(-0.1, -5), (3, -5), (3, -4), (0.1, -4), (0.1, 5), (-0.1, 5)])


@pytest.mark.parametrize("sheet", [*THIN, BENT])
@pytest.mark.parametrize(("speed", "start"), [(30, 0.3), (30, 0.55), (100, 0.4), (100, 0.85)])
@pytest.mark.parametrize("mover", ["ball", "sheet"])
def test_a_thin_fluid_takes_the_speed_that_its_thickness_should(sheet, speed, start, mover):
    world, frame = World(gravity=(0, 0)), speed if mover == "sheet" else 0
    world.spawn(Body("kinematic", velocity=(-frame, 0)), Shape(sheet, field=Fluid(1, drag=40)))
    ball = world.spawn(Body(position=(-start, 0), velocity=(speed - frame, 0)), Shape(Circle(0.05), density=1))
    world.step(count=5)
    assert speed - frame - ball.velocity.x == approx(40 * 0.2, rel=0.01)


@pytest.mark.parametrize("others", [0, 60])
def test_a_fast_gust_does_not_skip_a_sleeper(others):
    world = World(gravity=(0, 0), sleep=True)
    for index in range(others):
        world.spawn(Body("static", position=(index, 50)), Shape(Circle(0.1), field=Gravity()))
    ball = world.spawn(Body(), Shape(Circle(0.05), density=1))
    world.step(count=60)
    assert ball.sleeping
    world.spawn(Body("kinematic", position=(-4, 0), velocity=(100, 0)), Shape(THIN[0], field=Fluid(1, drag=40)))
    world.step(count=5)
    assert ball.velocity.x == approx(40 * 0.2, rel=0.01)


@pytest.mark.parametrize("start", [0.3, 0.55, 0.7])
def test_a_thin_fluid_slows_a_body_on_a_rail(start):
    world = World(gravity=(0, 0))
    world.spawn(Body("static"), Shape(THIN[0], field=Fluid(1, drag=10)))
    ball = world.spawn(Body(position=(-start, 0), velocity=(30, 0)), Shape(Circle(0.05), density=1))
    world.connect(Slider(ball, None, (1, 0)))
    world.step(count=5)
    assert 30 - ball.velocity.x == approx(10 * 0.2, rel=0.05)


@pytest.mark.parametrize("sheet", THIN)
@pytest.mark.parametrize("start", [0.3, 0.55, 0.7])
def test_a_thin_gravity_field_acts_for_as_long_as_a_body_is_in_it(sheet, start):
    world = World(gravity=(0, 0))
    world.spawn(Body("static"), Shape(sheet, field=Gravity((0, 10))))
    ball = world.spawn(Body(position=(-start, 0), velocity=(30, 0)), Shape(Circle(0.05)))
    world.step(count=5)
    assert ball.velocity.y == approx(10 * 0.2 / 30, rel=0.03)


def test_a_ball_that_swings_between_two_gravities_keeps_its_energy():
    world = World()
    world.spawn(Body("static", position=(0, -50)), Shape(Box(10, 100), field=Gravity((0, 25))))
    ball = world.spawn(Body(position=(0, 2)), Shape(Circle(0.1)))
    for _ in range(20):
        world.step(count=60)
        height = ball.position.y
        assert ball.velocity.y**2 / 2 + max(9.81 * height, -25 * height) == approx(9.81 * 2, rel=0.03)


def test_a_float_with_no_drag_gains_no_height_from_its_splashes():
    world = World(dt=1 / 30)
    world.spawn(Body("static", position=(0, -50)), Shape(Box(10, 100), field=Fluid(1, drag=0)))
    ball = world.spawn(Body(position=(0, 2)), Shape(Circle(0.2), density=0.1))
    world.step(count=900)
    assert max((world.step(), ball.position.y)[1] for _ in range(90)) == approx(2, abs=0.05)
