"""A bullet meets targets that move: dynamic ones, other bullets, and kinematic ones that slide or turn."""

import math
import random

import pytest
from motion_stage import DT, G, Stage, log_uniform, polar
from pytest import approx

from ecs_physics import Box, Capsule, Circle, Segment


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("target", ["dynamic", "bullet", "kinematic"])
def test_two_discs_on_crossing_paths_part_as_the_closed_form_says(target, seed):
    rng = random.Random(f"{target} {seed}")
    stage = Stage.any(rng, gravity=0, substeps=rng.choice([None, None, 4]))
    radii, masses = [log_uniform(rng, 0.02, 0.3) for _ in "ab"], [log_uniform(rng, 0.1, 10) for _ in "ab"]
    bounce, time, normal = rng.choice([0, 0.5, 1]), rng.uniform(0.5, 4) * DT, polar(1, rng.uniform(-4, 4))
    against = normal.rotated(rng.uniform(-1, 1)) * log_uniform(rng, 10, 700)
    second = polar(log_uniform(rng, 1, 300), rng.uniform(-4, 4))
    first = second + against
    material = {"restitution": bounce, "friction": 0}
    shot = stage.add(Circle(radii[0]), -first * time, velocity=first, mass=masses[0], bullet=True, **material)
    other = stage.add(
        Circle(radii[1]),
        normal * sum(radii) - second * time,
        "kinematic" if target == "kinematic" else "dynamic",
        velocity=second,
        mass=masses[1],
        bullet=target == "bullet",
        **material,
    )
    (hit,) = stage.until_began(6)
    leeway = 0.004 / against.dot(normal)  # The time that they take to close a few millimetres.
    assert time - leeway < hit.step * DT < time + DT + leeway
    found = hit.normal.rotated(-stage.tilt)
    # Without a bounce, the normal may be the one that they had when they were 2 cm apart.
    assert (found - normal).length < (0.004 if bounce else 0.03) / sum(radii)
    yields = 1 / masses[0], (target != "kinematic") / masses[1]
    impulse = found * (1 + bounce) * against.dot(found) / sum(yields)
    assert (stage.velocity(shot) - (first - impulse * yields[0])).length < 0.01 * against.length
    assert (stage.velocity(other) - (second + impulse * yields[1])).length < 0.01 * against.length


@pytest.mark.parametrize("seed", range(20))
def test_bullets_whose_paths_cross_at_different_times_do_not_meet(seed):
    rng = random.Random(seed)
    stage, speed = Stage.any(rng, gravity=0), log_uniform(rng, 20, 1000)
    start = rng.uniform(0.3, 2) * speed * DT + 0.2
    # At right angles they come no nearer than the lead over the root of two, which leaves a centimetre.
    lead = math.sqrt(2) * 0.11
    a = stage.add(Circle(0.05), (-start, 0), velocity=(speed, 0), bullet=True)
    b = stage.add(Circle(0.05), (0, -start - lead), velocity=(0, speed), bullet=True)
    assert stage.step(count=5).began == []
    assert (*stage.velocity(a), *stage.velocity(b)) == approx((speed, 0, 0, speed), abs=1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_a_break_of_pool_balls_keeps_its_momentum_and_no_ball_passes_another(seed):
    rng = random.Random(seed)
    stage, ball = Stage.any(rng, gravity=0), {"restitution": 0.9, "friction": 0, "bullet": True, "mass": 0.17}
    cue = polar(rng.uniform(4, 14), rng.uniform(-0.02, 0.02))
    balls = [stage.add(Circle(0.03), (-rng.uniform(0.5, 1), 0), velocity=cue, **ball)]
    balls += [stage.add(Circle(0.03), (0.053 * i, 0.061 * (j - i / 2)), **ball) for i in range(4) for j in range(i + 1)]
    energy = stage.energy(balls)
    first = stage.until_began(30)
    assert any({hit.a, hit.b} == set(balls[:2]) for hit in first)
    for _ in range(30):
        stage.step()
        places = [stage.position(each) for each in balls]
        assert min((a - b).length for i, a in enumerate(places) for b in places[:i]) > 0.045
    assert (sum(map(stage.velocity, balls[1:]), stage.velocity(balls[0])) - cue).length < 1e-6
    assert 0.5 * energy < stage.energy(balls) <= energy


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("paddle", [Box(2, 0.04), Capsule((-1, 0), (1, 0), 0.03), Segment((-1, 0), (1, 0))], ids=repr)
def test_a_turning_paddle_bats_a_bullet_at_the_speed_of_its_face(paddle, seed):
    rng = random.Random(f"{paddle} {seed}")
    stage = Stage.any(rng, gravity=0, sleep=seed % 2 == 0)
    spin, reach, bounce = rng.choice([-1, 1]) * rng.uniform(5, 60), rng.uniform(0.3, 0.9), rng.choice([0, 0.6])
    bat = stage.add(paddle, motion="kinematic", friction=0)
    ball = stage.add(Circle(0.04), polar(reach, rng.uniform(0.5, 2.5)), bullet=True, restitution=bounce)
    stage.step(count=40)
    assert ball.sleeping == stage.world.sleep
    bat.angular_velocity = spin
    stage.until_began(40)
    # A ball that stays on the paddle slides outwards for the rest of the step, at a distance of reach * cosh(turn).
    gain = 1 if bounce else math.sqrt(math.cosh(2 * spin * DT))
    assert 0.94 < stage.velocity(ball).length / ((1 + bounce) * abs(spin) * reach) < 1.06 * gain
    assert stage.position(ball).cross(stage.velocity(ball)) * spin > 0


@pytest.mark.parametrize("seed", range(30))
def test_a_flipper_throws_the_ball_that_rolls_down_it(seed):
    rng = random.Random(seed)
    stage, rate = Stage.any(rng), rng.uniform(12, 40)
    flipper = stage.add(Capsule((0, 0), (0.8, 0), 0.03), motion="kinematic", angle=-0.4)
    ball = stage.add(Circle(0.04), polar(0.2, -0.4) + polar(0.075, math.pi / 2 - 0.4), bullet=True, restitution=0.3)
    stage.step(count=rng.randrange(25))
    for _ in range(6):
        flipper.angular_velocity = min(rate, (0.5 - stage.angle(flipper)) / DT)
        stage.step()
        along, above = flipper.to_local(ball.position) / stage.unit
        assert above > 0.055 or along > 0.8
    assert stage.velocity(ball).y > 0.2 * rate - 6 * DT * G - 0.5


@pytest.mark.parametrize("speed", [4, 60, 1000])
def test_a_piston_pushes_a_bullet_ahead_of_it(speed):
    stage = Stage(gravity=0)
    piston = stage.add(Box(0.02, 2), motion="kinematic", velocity=(speed, 0))
    shot = stage.add(Circle(0.03), (0.77, 0.2), bullet=True)
    for _ in range(30):
        stage.step()
        assert shot.position.x - piston.position.x > 0.035
    assert tuple(shot.velocity) == approx((speed, 0), abs=0.01)


@pytest.mark.parametrize("bullet", [False, True])
def test_a_skidding_disc_ends_up_rolling_at_two_thirds_of_its_speed(bullet):
    stage = Stage()
    stage.floor(friction=0.8)
    disc = stage.add(Circle(0.1), (-50, 0.1), velocity=(24, 0), friction=0.8, bullet=bullet)
    stage.step(count=120)
    skid = 24 / (3 * 0.8 * G)
    assert disc.velocity.x == approx(16, rel=0.01) and disc.angular_velocity == approx(-160, rel=0.01)
    assert disc.position.x == approx(-50 + 20 * skid + 16 * (2 - skid), abs=0.15)


@pytest.mark.parametrize("bullet", [False, True])
def test_a_sliding_box_stops_where_friction_says(bullet):
    stage = Stage()
    stage.floor(friction=0.5)
    box = stage.add(Box(0.6, 0.2), (0, 0.1), velocity=(14, 0), friction=0.5, bullet=bullet)
    stage.step(count=200)
    assert box.position.x == approx(14**2 / (2 * 0.5 * G), rel=0.01) and box.velocity.length < 1e-3
