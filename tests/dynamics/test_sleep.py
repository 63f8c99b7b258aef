"""Sleepers, and all that must wake them."""

import pytest
from helpers import put, run
from motion_stage import G, Stage
from pytest import approx

from ecs_physics import Body, Box, Circle, Hinge, Shape, World


@pytest.fixture
def stack(yard):
    """Two sleeping boxes, one on the other."""
    props = yard.create_layer("props")
    boxes = [put(yard, Box(1, 1), (0, y), props, "dynamic") for y in (0.5, 1.5)]
    began, ended = run(yard, 180)
    assert all(box.sleeping for box in boxes) and (len(began), ended) == (2, [])
    return boxes


@pytest.mark.parametrize("sleep", [True, False])
def test_half_a_second_of_rest_puts_a_body_to_sleep(sleep):
    world = World(gravity=(0, 0), sleep=sleep)
    still, drifting = world.spawn(Body()), world.spawn(Body(velocity=(0.1, 0)))
    world.step(count=28)
    assert not still.sleeping
    world.step(count=5)
    assert still.sleeping == sleep and not drifting.sleeping


FLOOR_CHANGES = {
    "destroyed": lambda world, floor: world.destroy(floor),
    "moved": lambda world, floor: setattr(floor, "position", (0, -50)),
    "moved in a group": lambda world, floor: world.group([floor]).set_positions([(0, -50)]),
    "sensor": lambda world, floor: setattr(floor, "shape", Shape(Box(60, 1), sensor=True)),
    "shapeless": lambda world, floor: setattr(floor, "shape", None),
    "dynamic": lambda world, floor: setattr(floor, "motion", "dynamic"),
    "matrix": lambda world, floor: world.set_layer_collision(floor.layer, world.layer("props"), False),
    "layer": lambda world, floor: (
        world.set_layer_collision(ghosts := world.create_layer("ghosts"), world.layer("props"), False),
        world.step(count=90),
        setattr(floor, "layer", ghosts),
    ),
}


@pytest.mark.parametrize("change", FLOOR_CHANGES.values(), ids=FLOOR_CHANGES)
def test_sleepers_fall_when_their_floor_goes(yard, stack, change):
    change(yard, yard.bodies[0])
    yard.step(count=60)
    assert stack[0].position.y < -4 and stack[1].position.y < -3


@pytest.mark.parametrize(
    "change",
    [
        lambda world, box: world.destroy(box),
        lambda world, box: setattr(box, "position", (9, 0.5)),
        lambda world, box: setattr(box, "shape", None),
        lambda world, box: (setattr(box, "motion", "static"), world.step(count=60), world.destroy(box)),
        lambda world, box: (
            setattr(box, "motion", "kinematic"),
            world.step(count=60),
            setattr(box, "velocity", (0, -2)),
        ),
        lambda world, box: world.set_layer_collision(box.layer, box.layer, False),
        lambda world, box: world.set_body_collision(box, world.bodies[-1], False),
    ],
)
def test_a_sleeper_falls_when_the_sleeper_below_goes(yard, stack, change):
    change(yard, stack[0])
    yard.step(count=90)
    assert stack[1].position.y == approx(0.5, abs=0.02)


@pytest.mark.parametrize(
    "disturb",
    [
        Body.wake,
        lambda box: box.apply_force((1, 0)),
        lambda box: box.apply_impulse((1, 0)),
        lambda box: box.apply_torque(1),
        lambda box: setattr(box, "velocity", (1, 0)),
        lambda box: setattr(box, "angular_velocity", 1),
        lambda box: setattr(box, "angle", 0.1),
        lambda box: setattr(box, "gravity_scale", -1),
    ],
)
def test_a_disturbance_wakes_the_whole_stack(stack, disturb):
    disturb(stack[1])
    assert not any(box.sleeping for box in stack)


def test_changes_that_mean_nothing_wake_nobody(yard, stack):
    stack[0].name, stack[0].user_data, stack[0].layer, stack[0].shape = "crate", 1, stack[0].layer, Shape(Box(1, 1))
    yard.gravity = yard.gravity
    yard.set_layer_collision(stack[0].layer, stack[0].layer, True)
    yard.set_layer_collision(yard.create_layer("a"), yard.create_layer("b"), False)
    for x in range(130):
        put(yard, Circle(0.1), (x, 9))
    yard.step()
    assert all(box.sleeping for box in stack)


def test_new_gravity_wakes_every_sleeper(yard):
    boxes = [put(yard, Box(1, 1), (2 * index, 0.5), motion="dynamic") for index in range(9)]
    yard.step(count=90)
    yard.gravity = (0, 9.81)
    yard.step(count=60)
    assert min(box.position.y for box in boxes) > 5


@pytest.mark.parametrize("motion", ["static", "kinematic", "dynamic"])
@pytest.mark.parametrize("sensor", [True, False])
@pytest.mark.parametrize("teleported", [True, False])
def test_what_appears_over_a_sleeper_meets_it(yard, stack, motion, sensor, teleported):
    newcomer = yard.spawn(
        Body(motion, position=(0, 2.2 + 9 * teleported), gravity_scale=0), Shape(Circle(0.3), sensor=sensor)
    )
    if teleported:
        yard.step(count=60)
        newcomer.position = (0, 2.2)
    assert [contact.other(newcomer) for contact in yard.step().began] == [stack[1]]
    newcomer.position = (0, 20)
    assert [contact.other(newcomer) for contact in run(yard, 2)[1] if newcomer in (contact.a, contact.b)] == [stack[1]]


def test_a_moving_sensor_passes_over_sleepers(yard, stack):
    yard.spawn(Body("kinematic", position=(-2, 1), velocity=(1, 0)), Shape(Circle(0.3), sensor=True))
    began, ended = run(yard, 240)
    assert [c.b for c in began] == [c.b for c in ended] == stack


def test_a_sleeping_sensor_sees_a_body_come_and_go():
    world = World(gravity=(0, 0), sleep=True)
    zone = put(world, Circle(1), motion="dynamic", sensor=True)
    world.step(count=60)
    world.spawn(Body(position=(-2, 0), velocity=(1, 0)), Shape(Circle(0.5)))
    assert zone.sleeping and [len(contacts) for contacts in run(world, 240)] == [1, 1]


def test_a_sensor_that_is_disabled_lets_go_of_a_sleeper():
    world = World(gravity=(0, 0), sleep=True)
    sleeper, sensor = world.spawn(Body(), Shape(Circle(1))), world.spawn(Body(), Shape(Circle(1), sensor=True))
    assert len(world.step(count=60).began) == 1 and sleeper.sleeping and sensor.sleeping
    sensor.enabled = False
    assert len(world.step().ended) == 1 and sleeper.sleeping


def test_sleep_lets_a_ball_gather_speed_on_the_gentlest_slope():
    stage = Stage(sleep=True)
    stage.fix(Box(200, 2), (0, -1), angle=-0.002)
    ball = stage.add(Circle(0.5), (0, 0.5))
    stage.step(count=600)
    assert ball.velocity.x == approx(2 / 3 * G * 0.002 * 10, rel=0.02)


def test_sleep_stops_no_figure_that_falls_or_drifts_freely():
    for gravity, speed in ((0.001, 0.004), (0, 0.01)):
        stage = Stage(gravity=gravity, sleep=True)
        pair = [stage.add(Box(1, 1), (x, 0), velocity=(0, speed)) for x in (0, 1)]
        stage.world.connect(Hinge(*pair, (0.5, 0)))
        stage.step(count=600)
        assert pair[0].velocity.y == approx(speed - 10 * gravity)
