"""The order of a step, and what a contact tells of an impact."""

import math
import random

import pytest
from motion_stage import DT, G, Stage, log_uniform, polar
from pytest import approx

from ecs_physics import Box, Circle, Vec2

SUBSTEPS = [None, 1, 2, 7, 30]


@pytest.mark.parametrize("substeps", SUBSTEPS)
def test_a_force_and_a_torque_show_in_the_pose_in_their_own_step(substeps):
    stage = Stage(gravity=0, substeps=substeps)
    body = stage.add(Box(1, 2), mass=4)
    body.apply_force((24, -12))
    body.apply_torque(5 * body.moment)
    stage.step()
    assert (*body.velocity, body.angular_velocity) == approx((6 * DT, -3 * DT, 5 * DT))
    assert (*body.position, body.angle) == approx((3 * DT**2, -1.5 * DT**2, 2.5 * DT**2))


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("substeps", SUBSTEPS)
def test_an_impact_on_a_wall_is_settled_and_told_in_one_step(substeps, seed):
    rng = random.Random(f"{substeps} {seed}")
    stage = Stage.any(rng, gravity=0, substeps=substeps)
    wall = stage.floor(friction=0)
    across, down = rng.uniform(-5, 5), log_uniform(rng, 1.2, 300)
    mass, bounce = log_uniform(rng, 0.01, 1000), rng.choice([0, 0.3, 1])
    start = 0, 0.25 + down * DT * rng.uniform(0.1, 5)
    geometry = rng.choice([Circle(0.25), Box(0.8, 0.5)])
    body = stage.add(geometry, start, velocity=(across, -down), mass=mass, restitution=bounce)
    (hit,) = stage.until_began(8)
    assert (hit.a, hit.b, hit.velocity_a) == (wall, body, (0, 0))
    assert tuple(stage.from_world(hit.velocity_b)) == approx((across, -down), abs=1e-6)
    assert hit.speed / stage.unit == approx(down)
    assert tuple(stage.velocity(body)) == approx((across, bounce * down), abs=0.01 * down)
    assert hit.impulse / stage.unit == approx(mass * (1 + bounce) * down, rel=0.01)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("substeps", SUBSTEPS)
def test_the_impulse_between_two_bodies_is_the_momentum_that_changed_hands(substeps, seed):
    rng = random.Random(f"{substeps} {seed}")
    stage = Stage.any(rng, gravity=0, substeps=substeps)
    masses, bounce = [log_uniform(rng, 0.1, 100) for _ in "ab"], rng.choice([0, 0.4, 1])
    speeds = rng.uniform(1, 8), rng.uniform(-8, -0.5)
    a = stage.add(Circle(0.5), (-rng.uniform(0.6, 1), 0), velocity=(speeds[0], 0), mass=masses[0], restitution=bounce)
    b = stage.add(rng.choice([Circle(0.5), Box(1, 1)]), (0.7, 0), velocity=(speeds[1], 0), mass=masses[1])
    (hit,) = stage.until_began()
    impulse = (1 + bounce) * (speeds[0] - speeds[1]) / (1 / masses[0] + 1 / masses[1])
    assert [stage.from_world(each).x for each in (hit.velocity_a, hit.velocity_b)] == approx(speeds)
    assert hit.impulse / stage.unit == approx(impulse, rel=0.01)
    after = speeds[0] - impulse / masses[0], speeds[1] + impulse / masses[1]
    assert (stage.velocity(a).x, stage.velocity(b).x) == approx(after, abs=0.05)


@pytest.mark.parametrize("seed", range(15))
def test_a_box_that_lands_on_a_corner_turns_as_the_closed_form_says(seed):
    rng = random.Random(seed)
    stage, angle, bounce = Stage.any(rng, gravity=0), rng.uniform(0.3, 1.2), rng.choice([0.3, 1])
    stage.floor(friction=0)
    down = rng.uniform(2, 50)
    box = stage.add(Box(1, 0.6), (0, rng.uniform(0.7, 2)), angle=angle, velocity=(0, -down), mass=2, restitution=bounce)
    (hit,) = stage.until_began()
    lever, moment = Vec2(-0.5, -0.3).rotated(angle).x, 2 * (1 + 0.6**2) / 12
    impulse = (1 + bounce) * down / (1 / 2 + lever**2 / moment)
    assert hit.impulse / stage.unit == approx(impulse, rel=0.01)
    assert stage.velocity(box).y == approx(impulse / 2 - down, abs=0.01 * down)
    assert box.angular_velocity == approx(impulse * lever / moment, abs=0.03 * down)


@pytest.mark.parametrize("substeps", SUBSTEPS)
def test_resting_contacts_carry_the_whole_steps_weight(substeps):
    stage = Stage(unit=50, tilt=2, substeps=substeps)
    floor = stage.floor()
    lower, upper = stage.add(Box(1, 1), (0, 0.5), mass=3), stage.add(Circle(0.4), (0, 1.4), mass=5)
    stage.step(count=60)
    carried = {contact.b: contact.impulse / stage.unit for contact in lower.contacts}
    assert carried == approx({floor: 8 * G * DT, upper: 5 * G * DT}, rel=0.01)


@pytest.mark.parametrize("substeps", [None, 5])
def test_a_shot_goes_on_through_the_panes_that_it_breaks(substeps):
    stage = Stage(gravity=0, substeps=substeps)
    panes = [stage.fix(Box(0.02, 4), (x, 0)) for x in (3, 3.5, 6)]
    shot = stage.add(Circle(0.05), velocity=(200, 10), bullet=True)
    for pane in panes:
        (hit,) = stage.until_began(5)
        assert hit.a is pane
        stage.world.destroy(pane)
        shot.velocity = hit.velocity_b * 0.5
    assert tuple(shot.velocity) == approx((25, 1.25))


@pytest.mark.parametrize("seed", range(40))
def test_a_body_that_passes_close_by_is_neither_reported_nor_turned(seed):
    rng = random.Random(seed)
    stage, gap = Stage.any(rng, gravity=0), rng.uniform(0.001, 0.02)
    obstacle, top = rng.choice([(Circle(0.5), 0.5), (Box(1, 1), 0.5), (Box(1, 1, angle=math.pi / 4), math.sqrt(0.5))])
    stage.add(obstacle, (0, -top - gap), rng.choice(["static", "kinematic", "dynamic"]))
    speed = log_uniform(rng, 1, 200)
    geometry = rng.choice([Circle(0.2), Box(0.4, 0.4)])
    body = stage.add(geometry, (-rng.uniform(1, 1.5), 0.2), velocity=(speed, 0), bullet=rng.random() < 0.5)
    assert stage.step(count=int(3 / speed / DT) + 2).began == []
    assert tuple(stage.velocity(body)) == approx((speed, 0), abs=1e-9)


def test_a_graze_is_no_contact_wherever_the_steps_fall():
    for start in range(100):
        stage = Stage(gravity=0)
        stage.fix(Circle(0.5), (0, -0.707))
        ball = stage.add(Circle(0.2), (-0.5 - start / 1000, 0), velocity=(5.6, 0))
        assert stage.step(count=12).began == [] and ball.velocity == (5.6, 0), start


def test_bodies_that_rest_a_hair_apart_do_not_touch():
    stage = Stage()
    floor = stage.floor()
    boxes = [stage.add(Box(1, 1), (1.002 * i, 0.5)) for i in range(3)]
    stage.step(count=60)
    assert [box.touching for box in boxes] == [[floor]] * 3


@pytest.mark.parametrize("bounce", [0.5, 0.8, 1])
@pytest.mark.parametrize("drop", [0.9, 3.3, 20])
def test_a_ball_comes_back_to_the_square_of_its_restitution(drop, bounce):
    stage = Stage()
    stage.floor()
    ball = stage.add(Circle(0.1), (0, 0.1 + drop), restitution=bounce)
    stage.until_began()
    while ball.velocity.y > 0:
        stage.step()
    assert ball.position.y - 0.1 == approx(bounce**2 * drop, rel=0.02)


@pytest.mark.parametrize("seed", range(6))
def test_a_gas_of_elastic_bodies_keeps_its_energy(seed):
    rng = random.Random(seed)
    stage, elastic = Stage.any(rng, gravity=0, bounce_threshold=0), {"restitution": 1, "friction": 0}
    stage.fix([Box(8, 1, polar(3.5, i * math.pi / 2), (i + 1) * math.pi / 2) for i in range(4)], **elastic)
    bodies = [
        stage.add(
            rng.choice([Circle(0.25), Box(0.5, 0.3)]),
            (i % 4 - 1.5, i // 4 - 1.5),
            velocity=polar(8, rng.uniform(-4, 4)),
            mass=log_uniform(rng, 1, 10),
            **elastic,
        )
        for i in range(16)
    ]
    energy = stage.energy(bodies)
    for _ in range(30):
        stage.step(count=10)
        assert 0.9 * energy < stage.energy(bodies) < 1.005 * energy


@pytest.mark.parametrize("seed", range(12))
def test_a_ram_that_meets_a_jam_does_not_shoot_the_bodies_out(seed):
    rng = random.Random(seed)
    stage = Stage.any(rng, gravity=0)
    stage.fix(Box(1, 9), (1, 0), angle=rng.uniform(0.01, 0.04))
    stage.add(Box(1, 9), (-1.53, 0), "kinematic", velocity=(2, 0))
    balls = [stage.add(Circle(0.25), (x, 0), mass=log_uniform(rng, 0.01, 10)) for x in (0.25, -0.25, -0.75)]
    assert stage.step().began
    assert max(stage.velocity(ball).length for ball in balls) < 8


@pytest.mark.parametrize(("speed", "bounces"), [(0.95, False), (1.05, True)])
def test_the_threshold_is_the_speed_of_the_impact_on_a_loose_crate_too(speed, bounces):
    for phase in range(8):
        stage, time = Stage(), (4 + phase / 8) / 60
        stage.floor(), stage.add(Box(1, 1), (0, 0.5), mass=100)
        stage.step(count=20)
        start, rises = speed - G * time, []
        ball = stage.add(Circle(0.1), (0, 1.1 + (start + speed) / 2 * time), velocity=(0, -start), restitution=0.8)
        for _ in range(10):
            stage.step()
            rises.append(ball.velocity.y)
        assert (max(rises) > 0.4) == bounces
