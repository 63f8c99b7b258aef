"""Forces, torques and impulses, and the time that each acts for."""

import random

import esper
import pytest
from helpers import put
from pytest import approx

from ecs_physics import Body, Box, Circle, Shape, World


class Thruster(esper.Processor):
    def __init__(self, body):
        self.body = body

    def process(self, dt):
        self.body.apply_force((0, 60))


@pytest.mark.parametrize("substeps", [1, 3])
@pytest.mark.parametrize("fps", [10, 30, 50, 60, 144, 500])
def test_a_push_a_frame_gives_the_same_speed_at_any_frame_rate(fps, substeps):
    world = World(gravity=(0, 0), substeps=substeps)
    disc = world.spawn(Body(mass=2), Shape(Circle(0.5)))
    for _ in range(2 * fps):
        disc.apply_force((6, 0))
        disc.apply_torque(0.5)
        world.advance(1 / fps)
    assert disc.velocity == approx((6, 0)) and disc.angular_velocity == approx(4)


def test_no_momentum_is_lost_between_uneven_frames(space):
    body, rng, momentum = space.spawn(Body()), random.Random(2), 0.0
    for _ in range(300):
        force, elapsed = rng.choice([0, rng.uniform(-9, 9)]), rng.choice([0, 0.001, 0.01, 0.05]) * rng.random()
        if force:
            body.apply_force((force, 0))
        if rng.random() < 0.1 and elapsed:
            space.step(elapsed)
        else:
            space.advance(elapsed)
        momentum += force * elapsed
    space.advance(space.dt)
    assert body.velocity.x == approx(momentum)


def test_a_force_lasts_for_all_the_steps_of_one_call(space):
    body = space.spawn(Body())
    body.apply_force((1, 0))
    body.apply_force((2, 0))
    space.step(0.1, count=5)
    space.step(count=5)
    assert body.velocity.x == approx(1.5)


def test_pushes_do_not_pile_up_during_a_pause(space):
    body = space.spawn(Body())
    space.paused = True
    for _ in range(50):
        body.apply_force((100, 0))
        space.advance(space.dt)
    space.paused = False
    space.advance(space.dt)
    assert body.velocity == (0, 0)


def test_a_stall_gives_only_the_push_of_the_steps_taken(space):
    body = space.spawn(Body())
    body.apply_force((60, 0))
    space.advance(10)
    assert body.velocity.x == approx(8)


@pytest.mark.parametrize("call", [lambda w: w.step(count=3), lambda w: w.advance(3.5 * w.dt)])
def test_a_systems_force_lasts_one_step_beside_the_callers(space, call):
    body = space.spawn(Body())
    space.add_system(thruster := Thruster(body))
    body.apply_force((60, 0))
    call(space)
    assert body.velocity == approx((3, 3))
    space.remove_system(thruster)
    space.advance(space.dt)
    assert body.velocity.y == approx(3)


CALLS = [World.step, lambda w: w.step(count=3), lambda w: w.advance(w.dt)]


@pytest.mark.parametrize("call", CALLS)
def test_a_failing_system_leaves_no_push_for_the_next_frame(space, call):
    body = space.spawn(Body())
    space.add_system(Thruster(body))
    space.add_system(failing := Thruster(None))
    body.apply_force((60, 0))
    with pytest.raises(AttributeError):
        call(space)
    space.remove_system(failing)
    body.apply_force((60, 0))
    space.step()
    assert body.velocity == approx((1, 1))


@pytest.mark.parametrize("call", CALLS)
def test_a_snapshot_taken_by_a_system_holds_the_callers_push(space, call):
    class Photographer(esper.Processor):
        def process(self, dt):
            snapshots.append(space.snapshot())

    snapshots, doomed = [], space.spawn(Body())
    space.spawn(Body())
    space.destroy(doomed)
    space.spawn(Body(name="pushed"), Shape(Circle(1))).apply_force((60, 0), (0, 1))
    space.add_system(Photographer())
    call(space)
    twin = World.from_snapshot(snapshots[0])
    call(twin)
    assert twin.body("pushed").velocity.x > 0 and twin.state_hash() == space.state_hash()


@pytest.mark.parametrize("carried", [0, 0.5])
def test_a_push_never_reaches_the_slots_next_owner(space, carried):
    first = space.spawn(Body())
    first.apply_force((100, 0))
    if carried:
        space.advance(carried * space.dt)
    space.destroy(first)
    heir = space.spawn(Body())
    space.advance(2 * space.dt)
    assert heir.velocity == (0, 0)


@pytest.mark.parametrize("motion", ["static", "kinematic"])
def test_an_immovable_body_neither_takes_nor_stores_a_push(space, motion):
    body = put(space, Box(1, 1), motion=motion)
    body.apply_force((9, 9), (1, 0))
    body.apply_torque(9)
    body.apply_impulse((9, 9), (1, 0))
    space.step()
    body.motion = "dynamic"
    space.step()
    assert (body.position, body.velocity, body.angular_velocity) == ((0, 0), (0, 0), 0)


def test_pushes_are_in_world_coordinates_about_the_centre_of_mass(space):
    def turned():
        """Its centre of mass is at (10, 2), and its moment is 2."""
        return space.spawn(Body(position=(10, 0), angle=1.5707963267948966, mass=4), Shape(Circle(1, (2, 0))))

    for push in (lambda b, *given: b.apply_impulse(*given), lambda b, *given: (b.apply_force(*given), space.step(1))):
        for point, spin in [(None, 0), ((10, 2), 0), ((10, 0), 8), ((0, 3), -4)]:
            body = turned()
            push(body, (8, 0), point)
            assert (*body.velocity, body.angular_velocity) == approx((2, 0, spin))
            space.destroy(body)


def test_fixed_rotation_takes_the_push_but_not_the_turn(space):
    body = space.spawn(Body(fixed_rotation=True, angular_velocity=2), Shape(Box(1, 1)))
    body.apply_impulse((1, 0), (0, 1))
    body.apply_force((1, 0), (0, 1))
    body.apply_torque(5)
    space.step(1)
    assert (body.velocity, body.angle, body.angular_velocity) == ((2, 0), 0, 0)
