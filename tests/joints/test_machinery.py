"""Gears, pulleys, winches, limits, motors and given inertia, against closed forms."""

import math

import pytest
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
    Spring,
    Wheel,
    World,
)

G = 9.81


def weight(world, position, mass=1, **options):
    return world.spawn(Body(position=position, mass=mass, **options), Shape(Circle(0.1)))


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


@pytest.mark.parametrize("kind", [Rod, Rope])
@pytest.mark.parametrize("speed", [2, -1])
@pytest.mark.parametrize("settings", [{}, {"substeps": 3}, {"sleep": True}])
def test_a_winch_gives_its_load_its_speed_and_carries_its_weight(kind, speed, settings):
    world = World(**settings)
    load = weight(world, (0, 0), 50)
    line = world.connect(kind(load, None, (0, 0), (0, 5)))
    world.step(count=60)
    for _ in range(60):
        line.length -= speed / 60
        world.step()
    assert (line.length, load.position.y, load.velocity.y) == approx((5 - speed, speed, speed), abs=0.01)
    assert line.force == approx(50 * G, rel=0.01)


@pytest.mark.parametrize("kind", [Rod, Rope])
def test_one_change_of_length_throws_nothing(kind):
    world = World()
    load = weight(world, (0, 0))
    line = world.connect(kind(load, None, (0, 0), (0, 5)))
    world.step(count=5)
    line.length = 3
    assert max((world.step(), load.position.y)[1] for _ in range(60)) == approx(2, abs=0.01)


def lift(world, kind):
    """A thin deck with a crate on it, and a function that sets how high its joint holds it."""
    deck = world.spawn(Body(position=(0, 0), fixed_rotation=True), Shape(Box(2, 0.2)))
    crate = world.spawn(Body(position=(0, 0.25)), Shape(Box(0.3, 0.3)))
    if kind in (Rod, Rope):
        line = world.connect(kind(deck, None, (0, 0), (0, 20)))
        return deck, crate, lambda height: setattr(line, "length", 20 - height)
    slider = world.connect(Slider(deck, None, (0, 1), limits=(0, 0), motor_speed=0 if kind == "brake" else None))
    return deck, crate, lambda height: setattr(slider, "limits", (height, 9 if kind == "low" else height))


LIFTS = [Rod, Rope, "low", "both", "brake"]


@pytest.mark.parametrize("kind", LIFTS)
@pytest.mark.parametrize("settings", [{}, {"substeps": 3}, {"sleep": True}])
@pytest.mark.parametrize("height", [0.01, 0.3, 4])
def test_one_change_lifts_a_decks_cargo_and_does_not_toss_it(kind, settings, height):
    world = World(**settings)
    deck, crate, hold_at = lift(world, kind)
    world.step(count=60)
    hold_at(height)
    for _ in range(round(60 * math.sqrt(2 * height / 9)) + 8):
        world.step()
        assert crate.position.y - deck.position.y == approx(0.25, abs=0.03) and deck.position.y < height + 0.005
    assert (deck.position.y, deck.velocity.y) == approx((height, 0), abs=0.01)


@pytest.mark.parametrize("kind", LIFTS)
@pytest.mark.parametrize("steps", [1, 2, 4])
def test_a_lift_that_is_raised_once_a_frame_has_that_speed_and_keeps_its_cargo(kind, steps):
    world = World()
    deck, crate, hold_at = lift(world, kind)
    for frame in range(1, 180 // steps + 1):
        hold_at(2 * frame * steps / 60)
        world.step(count=steps)
        assert crate.position.y - deck.position.y == approx(0.25, abs=0.02)
    assert (deck.velocity.y, crate.velocity.y) == approx((2, 2), abs=0.01 if steps == 1 else 0.3)
    assert deck.position.y == approx(6, abs=0.005 if steps == 1 else 0.3)


def test_a_hinge_has_the_speed_of_the_limit_that_it_lies_on():
    world = World()
    hinge = world.connect(Hinge(weight(world, (-1, 0)), None, (0, 0), limits=(-3, 0)))
    for step in range(1, 61):
        hinge.limits = -3 + step / 600, -step / 120
        world.step()
    assert (hinge.angle, hinge.speed) == approx((-0.5, -0.5), abs=1e-3)


@pytest.mark.parametrize("kind", [Rod, Rope])
@pytest.mark.parametrize("sleep", [False, True])
@pytest.mark.parametrize("change", [1 / 60, 5 / 60, 9])
def test_a_winch_stalls_at_a_ceiling_and_goes_on_once_that_is_gone(kind, sleep, change):
    world = World(sleep=sleep)
    ceiling = world.spawn(Body("static", position=(0, 1.3)), Shape(Box(4, 0.1)))
    load = world.spawn(Body(position=(0, 0)), Shape(Box(0.5, 0.5)))
    line = world.connect(kind(load, None, (0, 0.25), (0, 10.25)))
    for _ in range(300):
        line.length = max(line.length - change, 6)
        world.step()
        assert load.position.y < 1.05
    assert load.position.y == approx(1, abs=0.005)
    world.destroy(ceiling)
    assert max((world.step(), load.position.y)[1] for _ in range(90)) == approx(4, abs=0.01)


@pytest.mark.parametrize(("unit", "gravity"), [(1, 0), (100, 0), (100, 981), (1, 981)])
def test_a_load_arrives_at_rest_with_any_gravity(unit, gravity):
    world, scale = World(gravity=(0, -gravity), length_unit=unit), 100 if gravity else unit
    load = weight(world, (0, 0))
    rope = world.connect(Rope(load, None, (0, 0), (0, 5 * scale)))
    rope.length = 2 * scale
    world.step(count=60)
    assert (load.position.y / scale, load.velocity.y / scale) == approx((3, 0), abs=1e-3)


@pytest.mark.parametrize("speed", [1, 2, 4])
@pytest.mark.parametrize("steps", [3, 4, 6, 8, 30])
def test_a_rope_goes_slack_when_its_winch_stops_dead(speed, steps):
    world = World()
    load = weight(world, (0, 0), 50)
    rope = world.connect(Rope(load, None, (0, 0), (0, 9)))
    for _ in range(steps):
        rope.length -= speed / 60
        world.step()
    before = load.velocity.y
    world.step()
    assert (load.velocity.y, rope.force) == approx((before - G / 60, 0), abs=1e-6)


@pytest.mark.parametrize("angle", [0.1, 0.4])
def test_a_drawbridge_that_is_raised_at_once_does_not_toss_its_cargo(angle):
    world = World()
    deck = world.spawn(Body(position=(2, 0)), Shape(Box(4, 0.2)))
    crate = world.spawn(Body(position=(3.5, 0.25)), Shape(Box(0.3, 0.3)))
    hinge = world.connect(Hinge(deck, None, (0, 0), limits=(0, 0)))
    world.step(count=10)
    hinge.limits = angle, angle
    assert max((world.step(), deck.to_local(crate.position).y)[1] for _ in range(60)) < 0.28
    assert hinge.angle == approx(angle, abs=1e-3)


def test_a_rope_that_is_too_short_from_the_start_hauls_its_load_as_far_as_a_ceiling():
    world = World()
    world.spawn(Body("static", position=(0, 2.05)), Shape(Box(4, 0.1)))
    load = weight(world, (0, 0))
    world.connect(Rope(load, None, (0, 0), (0, 10), length=6))
    assert max((world.step(), load.position.y)[1] for _ in range(60)) == approx(1.9, abs=0.01)


@pytest.mark.parametrize("kind", LIFTS)
def test_a_lift_that_is_saved_on_its_way_goes_on_with_its_cargo(kind, tmp_path):
    world = World()
    lift(world, kind)[2](3)
    world.step(count=10)
    world.save(tmp_path / "lift.json")
    loaded = World.load(tmp_path / "lift.json")
    deck, crate = loaded.bodies
    assert max((loaded.step(), deck.position.y)[1] for _ in range(60)) == approx(3, abs=0.02)
    assert (deck.position.y, crate.position.y) == approx((3, 3.25), abs=0.01)


def test_a_spring_pulls_to_a_new_length():
    world = World(gravity=(0, 0))
    load = weight(world, (0, 0))
    spring = world.connect(Spring(load, None, (0, 0), (0, 5)))
    spring.length = 3
    world.step(count=120)
    assert (spring.length, load.position.y) == approx((3, 2), abs=1e-3)


def test_a_load_comes_to_rest_on_a_rope_that_is_reeled_in_all_the_way():
    world = World()
    load = weight(world, (0, 0))
    rope = world.connect(Rope(load, None, (0, 0), (0, 1)))
    for _ in range(90):
        rope.length = max(rope.length - 1 / 60, 0)
        world.step()
    assert (rope.length, load.position.y, load.velocity.y, rope.force) == approx((0, 1, 0, G), abs=0.01)


def test_reeling_in_keeps_angular_momentum():
    world = World(gravity=(0, 0))
    stone = weight(world, (4, 0), velocity=(0, 2))
    rope = world.connect(Rope(stone, None, (4, 0), (0, 0)))
    for _ in range(240):
        rope.length -= 2 / 240
        world.step()
    assert stone.position.length == approx(2, abs=0.01) and stone.position.cross(stone.velocity) == approx(8, rel=0.02)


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
