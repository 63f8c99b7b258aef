"""Springs, servos and stiffness, against the closed forms of a damped oscillator."""

import math

import numpy as np
import pytest
from pytest import approx

import ecs_physics as ep
from ecs_physics import Body, Box, Circle, Hinge, Rope, Shape, Slider, Spring, Wheel, World


def swing_of(world, reading, steps=240):
    """The frequency of a reading that swings about zero, and its last peak."""
    values = np.array([(world.step(), reading())[1] for _ in range(steps)])
    at = np.flatnonzero(values[:-1] * values[1:] < 0)
    times = (at + values[at] / (values[at] - values[at + 1])) * world.dt
    return (len(times) - 1) / (2 * (times[-1] - times[0])), np.abs(values[at[-2] :]).max()


@pytest.mark.parametrize("unit", [1, 100])
@pytest.mark.parametrize("geometry", [Box(1, 0.1), Circle(0.01)])
@pytest.mark.parametrize("is_free", [False, True])
def test_a_hinge_swings_at_its_frequency_and_keeps_its_swing(unit, geometry, is_free):
    world = World(gravity=(0, 0), length_unit=unit)
    shape = Shape(Box(unit, 0.1 * unit) if isinstance(geometry, Box) else Circle(0.01 * unit))
    arm = world.spawn(Body(position=(0.5 * unit, 0), mass=2), shape)
    other = world.spawn(Body(position=(-0.5 * unit, 0), mass=5), Shape(Box(unit, unit))) if is_free else None
    hinge = world.connect(Hinge(arm, other, (0, 0), target=0.05, frequency=1.5, damping_ratio=0))
    assert swing_of(world, lambda: hinge.angle - 0.05) == approx((1.5, 0.05), rel=0.03)


@pytest.mark.parametrize("mass", [0.5, 8])
@pytest.mark.parametrize("kind", [Slider, Wheel])
def test_stiffness_gives_the_frequency_of_the_mass(kind, mass):
    world = World(gravity=(0, 0))
    block = world.spawn(Body(velocity=(1, 0), mass=mass), Shape(Box(1, 1)))
    spring = {"target": 0} if kind is Slider else {}
    joint = world.connect(kind(block, None, (1, 0), stiffness=200, damping_ratio=0, **spring))
    omega = math.sqrt(200 / mass)
    assert swing_of(world, lambda: joint.offset) == approx((omega / math.tau, 1 / omega), rel=0.02)


def test_a_damped_slider_overshoots_as_its_ratio_says():
    world = World(gravity=(0, 0))
    slider = world.connect(Slider(world.spawn(Body()), None, (0, 1), target=1, frequency=1, damping_ratio=0.3))
    peak = max((world.step(), slider.offset)[1] for _ in range(60))
    assert peak - 1 == approx(math.exp(-math.pi * 0.3 / math.sqrt(1 - 0.09)), rel=0.02)


@pytest.mark.parametrize("spring", [{"stiffness": 1e12}, {"stiffness": math.inf}, {"frequency": 500}, {"stiffness": 0}])
def test_a_chain_of_servos_is_stable_at_any_stiffness(spring):
    world, last, hinges = World(), None, []
    for index in range(5):
        link = world.spawn(Body(position=(index + 0.5, 0), mass=1), Shape(Box(1, 0.1)))
        hinges.append(world.connect(Hinge(link, last, (index, 0), target=0, damping_ratio=0, **spring)))
        last = link
    world.step(count=120)
    assert last.velocity.length < 20
    assert (abs(last.position.y) < 0.05) == (spring != {"stiffness": 0})


def test_a_motor_takes_the_cap_and_the_reading_from_the_spring():
    world = World(gravity=(0, 0))
    disc = world.spawn(Body(moment=1), Shape(Circle(1)))
    hinge = Hinge(disc, None, (0, 0), target=0, stiffness=100, limits=(-1, 1), motor_speed=1, max_torque=30)
    world.connect(hinge)
    world.step(count=180)
    assert (hinge.angle, hinge.motor_effort, hinge.torque) == approx((0.3, 30, 30), rel=0.01)
    hinge.motor_speed, hinge.target = None, -2
    world.step(count=180)
    assert (hinge.angle, hinge.motor_effort) == approx((-1, -30), rel=0.01)


def test_a_spring_stays_true_while_its_limits_glide():
    world = World(gravity=(0, 0))
    slider = world.connect(Slider(world.spawn(Body()), None, (1, 0), target=0, limits=(-1, 1)))
    for step in range(30):
        slider.limits = (-1, 1 + step / 10)
        world.step()
    assert slider.offset == 0


def test_a_wheel_stops_at_its_limits_and_spins_on():
    world = World()
    disc = world.spawn(Body(mass=10), Shape(Circle(0.5)))
    wheel = world.connect(Wheel(disc, None, (0, 1), stiffness=100, limits=(-0.2, 0.1), motor_speed=6))
    world.step(count=120)
    assert (wheel.offset, wheel.speed, wheel.angle) == approx((-0.2, 6, 12), abs=0.01)
    wheel.limits = (0.3, 0.4)
    world.step(count=60)
    assert (wheel.offset, wheel.speed, wheel.angle) == approx((0.3, 6, 18), abs=0.01)


def test_a_rope_keeps_its_least_length():
    world = World()
    bob = world.spawn(Body(position=(0, 2)))
    rope = world.connect(Rope(bob, None, (0, 2), (0, 0), length=3, min_length=1))
    world.step(count=90)
    assert bob.position.y == approx(1, abs=1e-3) and rope.force == approx(9.81, rel=0.01)
    rope.length = 5
    world.step(count=30)
    assert bob.position.y == approx(1, abs=1e-3)
    rope.min_length = 2.5
    world.step(count=90)
    assert bob.position.y == approx(2.5, abs=1e-3)
    for name, value in (("length", 2), ("min_length", 6)):
        with pytest.raises(ep.InvalidValueError, match=f"^{name} must"):
            setattr(rope, name, value)
    assert (rope.length, rope.min_length) == (5, 2.5)


def test_torque_leaves_motors_out_and_outlasts_a_break():
    world = World()
    beams = [world.spawn(Body(position=(1, y), mass=10), Shape(Box(2, 0.1))) for y in (0, 5)]
    braked = world.connect(Hinge(beams[0], None, (0, 0), motor_speed=0, break_torque=1))
    sprung = world.connect(Hinge(beams[1], None, (0, 5), target=0, break_torque=50))
    assert world.step(count=30).broken == [sprung]
    assert (braked.torque, braked.motor_effort) == approx((0, 98.1), rel=0.01) and 50 < sprung.torque < 98
    assert [beam.joints for beam in beams] == [[braked], []]


def arm(world):
    links = [world.spawn(Body(position=(x, 0), mass=1), Shape(Box(1, 0.2))) for x in (0.5, 1.5, 2.5)]
    return [
        world.connect(Hinge(links[0], None, (0, 0), limits=(-1, 1), motor_speed=0, max_torque=2)),
        world.connect(Hinge(links[1], links[0], (1, 0), max_torque=20)),
        world.connect(Slider(links[2], links[1], (1, 0), stiffness=300)),
    ]


def test_targets_are_the_same_by_property_by_group_and_in_a_batch():
    one, two = World(sleep=True), World(sleep=True)
    joints, group = arm(one), two.joint_group(arm(two))
    batch = one.batch(2)
    copies = batch.joint_group(joints)
    for targets in ([0.5, -0.3, 0.2], [0, 0.4, 0.2]):
        one.step(count=10), two.step(count=10), batch.step(count=10)
        for joint, target in zip(joints, targets, strict=True):
            joint.target = target
        group.set_targets(targets), copies.set_targets(targets, where=np.array([False, True]))
    one.step(count=10), two.step(count=10), batch.step(count=10)
    copy = World.from_snapshot(batch.snapshot(1))
    assert one.state_hash() == two.state_hash() == copy.state_hash()
    assert [each.target for each in copy.joints] == [each.target for each in group.joints] == [0, 0.4, 0.2]
    assert [each.target for each in World.from_snapshot(batch.snapshot(0)).joints] == [None] * 3
    assert copies.forces()[1].tolist() == group.forces().tolist() == [each.force for each in joints]


def test_an_effort_acts_on_both_bodies_for_the_whole_call():
    world = World(gravity=(0, 0))
    a, b, c = (world.spawn(Body(mass=mass, moment=mass)) for mass in (1, 2, 4))
    joints = [world.connect(Hinge(a, b, (0, 0))), world.connect(Slider(c, b, (1, 0)))]
    batch = world.batch(1)
    for each in (world, batch):
        each.joint_group(joints).apply_efforts([6, 0])
        each.step(count=30), each.step(count=5)
    assert (a.angular_velocity, b.angular_velocity) == approx((3, -0.5), rel=1e-3)
    assert World.from_snapshot(batch.snapshot(0)).state_hash() == world.state_hash()
    a.angular_velocity = b.angular_velocity = c.angular_velocity = 0
    world.joint_group(joints).apply_efforts([0, 12])
    world.step(count=30)
    assert (c.velocity.length, b.velocity.length, joints[1].speed) == approx((1.5, 2, 3.5), rel=1e-3)


def test_what_a_joint_cannot_take_is_refused_by_name():
    world = World()
    body = world.spawn(Body())
    group = world.joint_group([world.connect(Wheel(body, None, (0, 1)))])
    for name, call in [
        (r"joints\[0\]", lambda: group.set_targets(0)),
        (r"joints\[0\]", lambda: group.set_steering(0)),
        ("efforts", lambda: group.apply_efforts(math.nan)),
        ("stiffness", lambda: Spring(body, None, (0, 0), (0, 1), stiffness=-1)),
        ("target", lambda: Hinge(body, None, (0, 0), target=math.inf)),
        ("min_length", lambda: Rope(body, None, (0, 0), (0, 1), min_length=2)),
        ("break_torque", lambda: ep.Weld(body, None, break_torque=-1)),
    ]:
        with pytest.raises(ep.InvalidValueError, match=name):
            call()
