"""Disabled bodies, as a pool of shots uses them."""

import numpy as np
import pytest
from helpers import pairs, put, run, stack
from pytest import approx

import ecs_physics as ep
from ecs_physics import Body, Box, Circle, LayerMembership, Shape, World


@pytest.mark.parametrize("motion", ["static", "kinematic", "dynamic"])
def test_no_query_sees_a_disabled_body(motion):
    world = World(gravity=(0, 0))
    body, eye = put(world, Box(1, 1), motion=motion), world.group([world.spawn(Body(position=(-3, 0)))])

    def sightings():
        return [
            bool(world.raycast((-3, 0), (3, 0))),
            bool(world.raycast_all((-3, 0), (3, 0))),
            world.raycast_many((-3, 0), [(3, 0)] * 99).entity.all(),
            world.scan((-3, 0), [0] * 99, 6).entity.all(),
            eye.scan([0], 6).max() < 6,
            bool(world.shape_cast(Circle(0.1), (-3, 0), (3, 0))),
            bool(world.query_point((0, 0))),
            bool(world.overlap(Circle(1), (0, 0))),
            bool(world.nearest((0, 2), 2)),
        ]

    for enabled in (True, False, True, False):
        body.enabled = enabled
        assert set(sightings()) == {enabled}
        world.step()
        assert set(sightings()) == {enabled}


@pytest.mark.parametrize("motion", ["kinematic", "dynamic"])
def test_a_disabled_body_keeps_its_state_and_drops_its_forces(motion):
    world = World()
    body = world.spawn(Body(motion, velocity=(3, 0), angular_velocity=2, linear_damping=1), Shape(Circle(1)))
    body.apply_force((900, 0))
    body.enabled = False
    body.apply_force((900, 0)), body.apply_torque(9), world.group().apply_forces((900, 0))
    world.advance(0.11)
    assert (body.position, body.render_position, body.angle, body.velocity) == ((0, 0), (0, 0), 0, (3, 0))
    assert body.alive and world.bodies == [body] and body.bounds == (-1, -1, 1, 1)
    body.linear_damping, body.enabled = 0, True
    world.advance(1 / 60)
    assert (body.position.x, body.velocity.x, body.angular_velocity) == approx((0.05, 3, 2))


def test_a_body_that_is_disabled_in_flight_is_drawn_where_it_is():
    world = World()
    body = world.spawn(Body(velocity=(60, 0)))
    world.advance(1.5 / 60)
    body.enabled = False
    world.advance(1 / 60)
    assert body.render_position == body.position == tuple(world.group().render_positions()[0])


@pytest.mark.parametrize("sleep", [False, True])
def test_what_lay_on_a_disabled_body_falls(sleep):
    world, floor, low, high = stack(sleep=sleep)
    assert high.sleeping == sleep
    low.enabled = False
    assert low.touching == low.contacts == floor.touching == [] and not world.group().touching().any()
    assert pairs(world.step().ended) == [(floor, low), (low, high)]
    assert pairs(world.step(count=90).began) == [(floor, high)] and high.position.y == approx(0.5, abs=0.01)
    floor.enabled = False
    world.step(count=60)
    assert high.position.y < -4 and low.position.y == approx(0.5, abs=0.01) and not low.sleeping


def test_an_enabled_body_wakes_the_sleepers_that_it_appears_in():
    world, _, low, _ = stack(sleep=True)
    wedge = world.spawn(Body("static", position=(0.9, 0.5), enabled=False), Shape(Box(1, 1)))
    world.step(count=5)
    assert low.sleeping
    wedge.enabled = True
    assert (low, wedge) in pairs(world.step(count=60).began) and low.position.x < -0.09


def test_off_and_on_between_two_steps_gives_no_event():
    world, floor, low, high = stack()
    low.enabled = False
    low.enabled = True
    assert run(world, 10) == ([], []) and low.touching == [floor, high]


@pytest.mark.parametrize("muzzle", [4, 2, -1])
@pytest.mark.parametrize("options", [{}, {"restitution": 0.8}, {"sensor": True}])
@pytest.mark.parametrize("enabled_first", [False, True])
def test_a_shot_that_is_fired_again_from_close_by_ends_one_contact_and_then_begins_another(
    muzzle, options, enabled_first
):
    world = World(gravity=(0, 0))
    put(world, Box(1, 9), (5, 0))
    shot = world.spawn(Body(position=(4, 0), velocity=(100, 0), bullet=True), Shape(Circle(0.1), **options))
    assert len(world.step().began) == 1
    shot.enabled = False
    shot.enabled = enabled_first
    shot.position, shot.velocity, shot.enabled = (muzzle, 2), (120, 0), True
    first = world.step()
    assert (len(first.began), len(first.ended), shot.touching) == (0, 1, []) and first.ended[0].point.y == approx(0)
    copy = World.from_snapshot(ep.Snapshot.from_bytes(world.snapshot().to_bytes()))
    for each in (world, copy):
        (hit,) = each.step(count=3).began
        assert (hit.point.y, hit.speed) == approx((2, 120))


@pytest.mark.parametrize("leave", [World.destroy, lambda _, shot: setattr(shot, "enabled", False)])
def test_a_hit_that_has_not_been_reported_when_its_shot_leaves_never_is(leave):
    world = World(gravity=(0, 0))
    put(world, Box(1, 9), (5, 0))
    shot = world.spawn(Body(position=(4, 0), velocity=(100, 0), bullet=True), Shape(Circle(0.1)))
    world.step()
    shot.enabled = False
    shot.position, shot.velocity, shot.enabled = (4, 2), (100, 0), True
    assert len(world.step().ended) == 1
    leave(world, shot)
    assert run(world, 5) == ([], [])


def test_a_graze_in_a_pooled_bodys_first_step_ends_in_a_later_one():
    rng, world = np.random.default_rng(0), World()
    put(world, Box(99, 1), (0, -0.5))
    box, count = put(world, Box(0.5, 0.5), (0, 5), motion="dynamic"), 0
    for _ in range(300):
        box.enabled = False
        box.position, box.angle, box.velocity = (0, rng.uniform(0.3, 0.4)), rng.uniform(0, 2), (0, 0)
        box.angular_velocity, box.enabled = rng.uniform(-20, 20), True
        for _ in range(3):
            events = world.step()
            count += len(events.began)
            assert not (events.began and events.ended)
    assert count > 50


def test_a_shot_that_is_fired_again_at_once_reports_its_next_hit():
    world = World(gravity=(0, 0))
    wall, shot = put(world, Box(1, 9), (5, 0)), world.spawn(Body(bullet=True, enabled=False), Shape(Circle(0.1)))
    began, ended = [], []
    for _ in range(3):
        shot.position, shot.velocity, shot.enabled = (0, 0), (100, 0), True
        events = world.step(count=3)
        began, ended, shot.enabled = began + events.began, ended + events.ended, False
    assert pairs(began) == pairs(ended + world.step().ended) == [(wall, shot)] * 3


@pytest.mark.parametrize("sleep", [False, True])
def test_the_joints_of_a_disabled_body_lie_dormant(sleep):
    world = World(sleep=sleep)
    hook, load = (put(world, Circle(0.1), (0, y), motion="dynamic") for y in (0, -1))
    world.connect(ep.Hinge(hook, None, (0, 0)))
    rod = world.connect(ep.Rod(load, hook, (0, -1), (0, 0), break_force=9))
    world.step(count=90)
    hook.enabled = False
    assert not world.step(count=30).broken and rod.force == 0 and load.velocity.y == approx(-9.81 / 2)
    load.position, load.velocity, hook.enabled = (0, -1), (0, 0), True
    world.step(count=20)
    assert (load.position.y, rod.force) == approx((-1, load.mass * 9.81), rel=0.01)


def test_a_group_of_bodies_keeps_its_disabled_members():
    world = World(gravity=(0, 0))
    layer = world.create_layer("shots")
    shots = [world.spawn(Body(enabled=enabled), LayerMembership(layer)) for enabled in (True, False)]
    group = world.group(layer=layer)
    group.set_velocities((6, 0))
    world.step(count=10)
    assert list(group.bodies) == shots and group.positions()[:, 0] == approx([1, 0]) and shots[1].velocity == (6, 0)
