import math

import esper
import numpy as np
import pytest
from helpers import put
from pytest import approx

import ecs_physics as ep
from ecs_physics import Body, Box, Circle, Drag, Hinge, Rod, Rope, Shape, Slider, Spring, Vec2, Weld, Wheel, World

G = 9.81

EVERY_KIND = {
    "hinge": lambda a, b, **more: Hinge(a, b, a.position, limits=(-1, 1), motor_speed=1, max_torque=5, **more),
    "weld": Weld,
    "slider": lambda a, b, **more: Slider(a, b, (1, 0), limits=(-1, 1), motor_speed=0.2, max_force=5, **more),
    "rod": lambda a, b, **more: Rod(a, b, a.position, a.position + Vec2(0, 1), **more),
    "rope": lambda a, b, **more: Rope(a, b, a.position, a.position + Vec2(0, 1), **more),
    "spring": lambda a, b, **more: Spring(a, b, a.position, a.position + Vec2(0, 1), **more),
    "wheel": lambda a, b, **more: Wheel(a, b, (0, 1), motor_speed=1, max_torque=5, **more),
    "drag": lambda a, _, **more: Drag(a, a.position, **more),
}
every_kind = pytest.mark.parametrize("make", EVERY_KIND.values(), ids=EVERY_KIND)


def weight(world, position=(0, 0), radius=0.2, **options):
    return world.spawn(Body(position=position, **options), Shape(Circle(radius)))


def trace(world, steps, read):
    return np.array([(world.step(), read())[1] for _ in range(steps)])


def period_of(values, dt):
    rising = np.flatnonzero((values[:-1] < 0) & (values[1:] >= 0))
    return (rising[-1] - rising[0]) * dt / (len(rising) - 1)


@pytest.mark.parametrize(("unit", "down"), [(1, (0, -1)), (100, (0, 1)), (0.01, (0.6, 0.8))])
@pytest.mark.parametrize("kind", ["rod", "rope", "hinge"])
def test_a_pendulum_keeps_its_period(kind, unit, down):
    down = Vec2(*down)
    world = World(gravity=down * G * unit, length_unit=unit)
    bob = weight(world, down.rotated(0.1) * 2 * unit, 0.02 * unit)
    ends = bob, None, bob.position, (0, 0)
    world.connect({"rod": Rod(*ends), "rope": Rope(*ends), "hinge": Hinge(bob, None, (0, 0))}[kind])
    swing = trace(world, 720, lambda: down.cross(bob.position))
    assert period_of(swing, world.dt) == approx(2 * math.pi * math.sqrt(2 / G), rel=0.01)


@pytest.mark.parametrize("mass", [0.001, 1, 5000])
@pytest.mark.parametrize("frequency", [0.5, 2, 6])
def test_a_spring_has_its_frequency_at_any_mass(mass, frequency):
    world = World(gravity=(0, 0))
    a, b = weight(world, (1.2, 0), mass=mass), weight(world, (0, 0), mass=3 * mass)
    world.connect(Spring(a, b, a.position, b.position, length=1, frequency=frequency, damping_ratio=0))
    stretch = trace(world, 600, lambda: a.position.x - b.position.x - 1)
    assert period_of(stretch, world.dt) == approx(1 / frequency, rel=0.01)
    assert abs(stretch[-120:]).max() == approx(0.2, rel=0.03)


@pytest.mark.parametrize(
    "make", [lambda a: Spring(a, None, (0, 0), (0, 1), frequency=1), lambda a: Wheel(a, None, (0, 1), frequency=1)]
)
def test_a_spring_sags_by_g_over_omega_squared(make):
    world = World()
    body = weight(world, mass=7)
    joint = world.connect(make(body))
    world.step(count=400)
    assert body.position == approx((0, -G / (2 * math.pi) ** 2), abs=1e-4)
    assert joint.force == approx(7 * G, rel=1e-3)
    joint.frequency = 2
    world.step(count=400)
    assert body.position.y == approx(-G / (4 * math.pi) ** 2, abs=1e-4)


@pytest.mark.parametrize("substeps", [None, 1])
@pytest.mark.parametrize("ratio", [0, 0.5, 1e6])
def test_a_net_of_absurdly_stiff_springs_is_stable(substeps, ratio):
    world = World(substeps=substeps)
    knots = {(i, j): weight(world, (i, -j), 0.05, mass=10.0 ** (i - 2)) for i in range(4) for j in range(4)}
    stiff = {"frequency": 1e6, "damping_ratio": ratio}
    for (i, j), a in knots.items():
        for b in filter(None, map(knots.get, [(i + 1, j), (i, j + 1), (i + 1, j + 1), (i - 1, j + 1)])):
            world.connect(Spring(a, b, a.position + Vec2(0.05, 0), b.position, **stiff))
        if not j:
            world.connect(Spring(a, None, a.position, (i, 1), **stiff))
    group = world.group()
    assert trace(world, 300, lambda: abs(group.positions()).max()).max() < 6


def test_a_hinge_motor_turns_a_against_b():
    world = World(gravity=(0, 0))
    a, b = weight(world, mass=1), weight(world, mass=3)
    hinge = world.connect(Hinge(a, b, (0, 0), motor_speed=4))
    world.step(count=60)
    assert (a.angular_velocity, b.angular_velocity, hinge.speed) == approx((3, -1, 4))
    assert hinge.angle == approx(4, abs=0.02)
    hinge.motor_speed = None
    a.angular_velocity = 9
    world.step(count=5)
    assert a.angular_velocity == approx(9)
    hinge.motor_speed = 0
    world.step()
    assert hinge.speed == approx(0, abs=1e-9)


def test_motors_give_no_more_than_their_limit():
    world = World(gravity=(0, 0))
    disc, block = weight(world, mass=50), weight(world, (5, 0), mass=4)
    world.connect(Hinge(disc, None, (0, 0), motor_speed=-100, max_torque=2))
    slider = world.connect(Slider(block, None, (3, 4), motor_speed=100, max_force=10))
    world.step(count=60)
    assert disc.angular_velocity == approx(-2 / disc.moment)
    assert block.velocity == approx((1.5, 2), abs=1e-5) and slider.speed == approx(2.5, abs=1e-5)


@pytest.mark.parametrize("kind", ["hinge", "slider"])
@pytest.mark.parametrize("effort", [math.inf, 500])
def test_a_motor_stops_at_a_limit_and_turns_back_at_once(kind, effort):
    world = World()
    body = world.spawn(Body(angle=0.7), Shape(Box(1, 1)))
    if kind == "hinge":
        joint = world.connect(Hinge(body, None, (0.5, 0), limits=(-0.5, 1), motor_speed=2, max_torque=effort))
    else:
        joint = world.connect(Slider(body, None, (1, 1), limits=(-0.5, 1), motor_speed=2, max_force=effort))
    place = lambda: joint.angle if kind == "hinge" else joint.offset  # noqa: E731
    assert trace(world, 300, place).max() == approx(1, abs=0.02) and place() == approx(1, abs=0.02)
    joint.motor_speed = -2
    world.step(count=30)
    assert place() == approx(0, abs=0.05)
    world.step(count=60)
    assert place() == approx(-0.5, abs=0.02)


def test_limits_hold_against_gravity():
    world = World()
    arm, block = put(world, Box(2, 0.1), (1, 0), motion="dynamic"), weight(world, (9, 0))
    world.connect(Hinge(arm, None, (0, 0), limits=(-0.4, 0.1)))
    world.connect(Slider(block, None, (0, 1), limits=(-2, math.inf)))
    world.step(count=180)
    assert arm.angle == approx(-0.4, abs=0.01) and block.position == approx((9, -2), abs=0.01)


def test_a_slider_is_a_frictionless_slope_that_turns_with_b():
    world = World()
    rail = world.spawn(Body("kinematic", angle=1))
    block = weight(world, (2, 0))
    slider = world.connect(Slider(block, rail, (math.cos(0.3), math.sin(0.3))))
    world.step(count=60)
    assert slider.speed == approx(-G * math.sin(0.3), rel=1e-3) and block.angle == approx(0, abs=1e-6)
    assert slider.force == approx(block.mass * G * math.cos(0.3), rel=1e-3)
    rail.angular_velocity = 0.5
    world.step(count=60)
    assert block.angle == approx(0.5, abs=0.01)


@pytest.mark.parametrize("masses", [(1, 1), (1, 50), (50, 1)])
def test_welded_bodies_move_as_one(masses):
    world = World(gravity=(0, 0))
    a, b = (
        world.spawn(Body(position=(x, 0), angle=x, mass=m), Shape(Box(1, 1)))
        for x, m in zip((0, 1.5), masses, strict=True)
    )
    world.connect(Weld(a, b))
    a.apply_impulse((0, 2))
    world.step(count=240)
    assert a.to_local(b.position) == approx((1.5, 0), abs=0.01) and b.angle - a.angle == approx(1.5, abs=0.01)
    assert a.velocity * a.mass + b.velocity * b.mass == approx((0, 2), abs=1e-6)


def test_a_rope_is_slack_until_it_is_taut():
    world = World()
    body = weight(world)
    rope = world.connect(Rope(body, None, (0, 0), (0, 1), length=3))
    world.step(count=30)
    assert body.velocity.y == approx(-G / 2) and rope.force == 0
    world.step(count=240)
    assert body.position.y == approx(-2, abs=0.02)


def test_a_car_drives_at_its_wheels_speed():
    world = World()
    put(world, Box(400, 1), (0, -0.5), friction=1)
    chassis = put(world, Box(3, 0.5), (0, 1), motion="dynamic")
    wheels = [put(world, Circle(0.4), (x, 0.4), motion="dynamic", friction=1) for x in (-1, 1)]
    for wheel in wheels:
        world.connect(Wheel(wheel, chassis, (0, 1), motor_speed=-10, max_torque=2))
    world.step(count=300)
    assert chassis.velocity == approx((4, 0), abs=0.05)
    assert [chassis.to_local(wheel.position).x for wheel in wheels] == approx([-1, 1], abs=0.01)


@pytest.mark.parametrize("unit", [1, 100])
def test_drag_pulls_the_anchor_to_its_target(unit):
    world = World(length_unit=unit, sleep=True)
    box = put(world, Box(unit, unit), motion="dynamic")
    drag = world.connect(Drag(box, (0, 0.4 * unit)))
    world.step(count=90)
    assert box.sleeping
    drag.target = (3 * unit, 2 * unit)
    world.step(count=90)
    assert box.to_world((0, 0.4 * unit)) == approx(drag.target, abs=0.03 * unit)
    drag.max_force = box.mass * unit
    world.step(count=60)
    assert box.position.y < 0 and drag.force == approx(drag.max_force)


@every_kind
def test_an_overloaded_joint_breaks_once(make):
    world = World()
    weak, strong = (
        world.connect(make(weight(world, (x, 0), mass=10), None, break_force=f)) for x, f in ((0, 50), (9, 200))
    )
    assert world.step(count=180).broken == [weak]
    assert world.joints == [strong] and not weak.alive and weak.a.velocity.y < -20
    assert strong.force == approx(98.1, rel=0.02)
    assert weak.force > 50
    with pytest.raises(ep.StaleHandleError, match="destroyed"):
        _ = weak.break_force


@every_kind
@pytest.mark.parametrize("sleep", [False, True])
def test_no_mix_of_motion_types_makes_a_joint_unsolvable(make, sleep):
    world = World(sleep=sleep)
    a, b = weight(world), weight(world, (1, 0))
    joint = world.connect(make(a, b))
    states = [(motion, fixed) for motion in ("dynamic", "kinematic", "static") for fixed in (False, True)]
    for a.motion, a.fixed_rotation in states:
        for b.motion, b.fixed_rotation in states:
            world.step(count=3)
    assert joint.alive and joint.force == 0
    a.motion = "dynamic"
    world.step(count=120)
    assert math.dist(a.position, joint.anchors[1]) < 2.1


@pytest.mark.parametrize("collide", [False, True])
def test_jointed_bodies_collide_only_if_asked(collide):
    world = World(gravity=(0, 0))
    a, b = weight(world, radius=1), weight(world, (1, 0), radius=1)
    rope = world.connect(Rope(a, b, a.position, b.position, length=5, collide=collide))
    assert len(world.step(count=2).began) == collide
    world.destroy(rope)
    assert len(world.step().began) == (not collide)


def hang_chain(world, links):
    link = None
    for i in range(links):
        link, above = put(world, Box(0.1, 0.5), (0, -0.25 - 0.5 * i), motion="dynamic"), link
        world.connect(Hinge(link, above, (0, -0.5 * i)))
    return link


@pytest.mark.parametrize("links", [5, 20, 40, 80])
@pytest.mark.parametrize("kick", [0, 2, 10])
def test_a_hanging_chain_keeps_its_length(links, kick):
    world = World()
    last = hang_chain(world, links)
    last.velocity = (kick, 0)
    assert trace(world, 1500, lambda: last.position.length).max() < 1.05 * (links / 2 - 0.25)


@pytest.mark.parametrize(("substeps", "load"), [(1, 1), (None, 100)])
def test_a_chain_comes_to_rest_with_one_substep_or_a_heavy_load(substeps, load):
    world = World(substeps=substeps)
    last = hang_chain(world, 20)
    last.mass *= load
    world.step(count=2400)
    assert last.position == approx((0, -9.75), abs=0.05) and last.velocity.length < 0.05


@pytest.mark.parametrize(("links", "load"), [(2, 100), (5, 1), (20, 1)])
@pytest.mark.parametrize("limits", [None, (0, 0), (-0.1, 0.1), (-0.6, 0.6)])
def test_a_beam_of_stiff_links_does_not_blow_up(links, load, limits):
    world, link = World(), None
    for i in range(links):
        link, inner = put(world, Box(0.5, 0.1), (0.5 * i + 0.25, 0), motion="dynamic"), link
        world.connect(Hinge(link, inner, (0.5 * i, 0), limits=limits) if limits else Weld(link, inner))
    link.mass *= load
    reach, speed = trace(world, 900, lambda: (link.position.length, link.velocity.length)).max(axis=0)
    assert reach < 1.05 * (links / 2 - 0.25) and speed < 2.5 * math.sqrt(G * links)


@pytest.mark.parametrize(("planks", "load"), [(8, 1), (12, 10), (20, 2), (20, 10), (30, 30)])
def test_a_bridge_does_not_throw_what_is_set_on_it(planks, load):
    world, plank = World(), None
    for i in range(planks):
        plank, before = put(world, Box(1, 0.2), (i + 0.5, 0), motion="dynamic"), plank
        world.connect(Hinge(plank, before, (i, 0)))
    world.connect(Hinge(plank, None, (planks, 0)))
    crate = world.spawn(Body(position=(planks / 2, 0.6), mass=load), Shape(Box(1, 1)))
    heights = trace(world, 900, lambda: crate.position.y)
    assert -planks / 8 < heights.min() and heights.max() < 1


@pytest.mark.parametrize("iterations", [10, 100])
def test_heavy_wheels_on_a_light_chassis_stay_on_their_axes(iterations):
    world = World(iterations=iterations)
    put(world, Box(400, 1), (0, -0.5))
    chassis = put(world, Box(0.5, 0.2), (0, 1.5), motion="dynamic")
    wheels = [weight(world, (side, 0.8 + 0.3 * side), 0.4, mass=5) for side in (-1, 1)]
    for wheel in wheels:
        world.connect(Wheel(wheel, chassis, (0, 1)))
    assert trace(world, 240, lambda: chassis.velocity.length).max() < 10
    assert [chassis.to_local(wheel.position).x for wheel in wheels] == approx([-1, 1], abs=0.05)


def test_slow_motors_and_belts_do_not_fall_asleep():
    world = World(sleep=True)
    put(world, Box(9, 1), (20, -0.5), surface_velocity=(0.02, 0))
    disc, block, parcel = weight(world), weight(world, (5, 0)), put(world, Box(1, 1), (20, 0.5), motion="dynamic")
    hinge = world.connect(Hinge(disc, None, (0, 0), motor_speed=0.3))
    world.connect(Slider(block, None, (0, 1), motor_speed=0.02))
    world.step(count=600)
    assert (disc.angle, block.position.y, parcel.position.x - 20) == approx((3, 0.2, 0.2), rel=0.03)
    hinge.motor_speed = 0
    world.step(count=60)
    assert disc.sleeping


@pytest.mark.parametrize("substeps", [None, 1, 9])
def test_force_and_breaking_go_by_the_whole_step(substeps):
    world = World(gravity=(0, 0), substeps=substeps)
    weak, strong = (world.connect(Weld(weight(world, (x, 0), mass=1), None, break_force=x)) for x in (500, 700))
    for joint in (weak, strong):
        joint.a.apply_impulse((10, 0))
    assert world.step().broken == [weak]
    world.restore(world.snapshot())
    assert strong.force == approx(600, rel=0.11)  # Correcting the first substep's error adds a little.


@pytest.mark.parametrize("frequency", [10, 1000])
def test_a_taut_undamped_spring_on_a_corner_gains_no_energy(frequency):
    world = World()
    box = put(world, Box(1, 1), (3, 0), motion="dynamic")
    world.connect(Spring(box, None, (2.5, 0.5), (0, 0), frequency=frequency, damping_ratio=0, length=1))
    assert trace(world, 900, lambda: box.position.length).max() < 3.5


def test_a_joint_goes_with_its_body_or_its_entity():
    world = World()
    a, b = weight(world), weight(world, (1, 0))
    first, second = world.connect(Weld(a, b)), world.connect(Weld(b, None))
    world.destroy(a)
    with world.context():
        assert not esper.entity_exists(first.entity) and world.joints == [second]
        esper.delete_entity(second.entity)
        plain = Hinge(b, None, (1, 0))
        entity = esper.create_entity(plain)
    assert world.joints == [plain] and plain.entity == entity and not second.alive
    world.step(count=30)
    assert b.position == approx((1, 0), abs=1e-6)


def test_moving_a_static_anchor_wakes_what_hangs_from_it():
    world = World(sleep=True)
    hook, body = world.spawn(Body("static", position=(0, 3))), weight(world)
    world.connect(Rod(body, hook, (0, 0), (0, 3)))
    world.step(count=60)
    assert body.sleeping
    hook.position = (0, 4)
    world.step(count=90)
    assert body.position.y == approx(1, abs=0.01)


def test_bad_joints_are_refused_by_name():
    world = World()
    a, b, gone, stranger = weight(world), weight(world), weight(world), weight(other := World())
    world.destroy(gone)
    used = world.connect(Weld(a, b))
    for call, error, word in [
        (lambda: Hinge(a, a, (0, 0)), ep.InvalidValueError, "different"),
        (lambda: Hinge(None, a, (0, 0)), ep.InvalidValueError, "a must"),
        (lambda: Hinge(a, b, (math.nan, 0)), ep.InvalidValueError, "anchor"),
        (lambda: Hinge(a, b, (0, 0), limits=(1, -1)), ep.InvalidValueError, "limits"),
        (lambda: Hinge(a, b, (0, 0), max_torque=-1), ep.InvalidValueError, "max_torque"),
        (lambda: Slider(a, b, (0, 0)), ep.InvalidValueError, "axis"),
        (lambda: Rod(a, b, (1, 1), (1, 1)), ep.InvalidValueError, "Hinge"),
        (lambda: Rope(a, b, (0, 0), (1, 1), length=-1), ep.InvalidValueError, "length"),
        (lambda: Spring(a, b, (0, 0), (1, 1), frequency=0), ep.InvalidValueError, "frequency"),
        (lambda: setattr(used, "break_force", math.nan), ep.InvalidValueError, "break_force"),
        (lambda: world.connect(used), ep.InvalidValueError, "already"),
        (lambda: world.connect(Weld(a, gone)), ep.StaleHandleError, "destroyed"),
        (lambda: world.connect(Weld(a, stranger)), ep.ForeignHandleError, "another world"),
        (lambda: other.destroy(used), ep.ForeignHandleError, "another world"),
    ]:
        with pytest.raises(error, match=word):
            call()
    assert world.joints == [used] and used.break_force == math.inf
