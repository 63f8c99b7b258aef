"""What does no work changes no energy."""

import itertools
import math
import random

import pytest
from motion_stage import G, Stage
from pytest import approx

from ecs_physics import Box, Capsule, Circle, Hinge, Rope, Weld

FRAMES = {"30": [1 / 30], "75": [1 / 75], "144": [1 / 144], "uneven": [0.0165, 0.0171, 0.0162, 0.0173, 0.0159]}


@pytest.mark.parametrize("frames", FRAMES)
@pytest.mark.parametrize("kind", ["free", "on ice", "on a hinge"])
def test_a_spring_of_one_push_a_frame_keeps_its_swing(kind, frames):
    stage, offsets = Stage(gravity=G * (kind == "on ice")), []
    stage.floor(friction=0)
    body = stage.add(Box(1, 1), (0, 0.5 if kind == "on ice" else 5), mass=1, moment=1)
    if kind == "on a hinge":
        stage.world.connect(Hinge(body, None, body.position))
    for elapsed in itertools.takewhile(lambda _: stage.world.time < 10, itertools.cycle(FRAMES[frames])):
        offset = (body.angle if kind == "on a hinge" else body.position.x) - 1
        body.apply_torque(-40 * offset) if kind == "on a hinge" else body.apply_force((-40 * offset, 0))
        stage.world.advance(elapsed)
        offsets.append(abs(offset))
    assert max(offsets[-len(offsets) // 10 :]) == approx(1, abs=0.15 if frames == "uneven" else 0.05)


@pytest.mark.parametrize("stiffness", [30, 300])
def test_a_floor_made_of_a_force_gives_back_the_height(stiffness):
    stage, heights = Stage(), []
    ball = stage.add(Circle(0.1), (0, 2), mass=1)
    for _ in range(1200):
        if ball.position.y < 0:
            ball.apply_force((0, -stiffness * ball.position.y))
        stage.step()
        heights.append(ball.position.y)
    assert max(heights[-200:]) == approx(2, rel=0.02)


@pytest.mark.parametrize(("radius", "offset", "angle"), [(0.5, 0.4, 1), (0.1, 0.05, 1), (0.5, 0.25, 2.5), (2, 1, 1.5)])
@pytest.mark.parametrize("geometry", ["ball", "capsule"])
def test_a_loaded_ball_that_rocks_comes_back_to_its_angle(geometry, radius, offset, angle):
    stage, angles = Stage.any(random.Random(f"{radius} {offset}")), []
    stage.floor(friction=2)
    shape = Circle(radius) if geometry == "ball" else Capsule((0, 0), (0, radius), radius)
    angle = angle if geometry == "ball" else min(angle, 1)
    ball = stage.add(shape, (0, radius), angle=angle, center_of_mass=(0, -offset * stage.unit), friction=2)
    for _ in range(1200):
        stage.step()
        angles.append(abs(stage.angle(ball)))
    assert max(angles[-400:]) == approx(angle, rel=0.02)


@pytest.mark.parametrize(("length", "spin"), [(2, 400), (0.2, 100), (0.05, 200), (10, 30)])
def test_a_whirled_arm_keeps_its_spin(length, spin):
    stage = Stage.any(random.Random(spin), gravity=0)
    arm = stage.add(Box(length, length / 20), (length / 2, 0), velocity=(0, spin * length / 2), spin=spin)
    hinge = stage.world.connect(Hinge(arm, None, (0, 0)))
    stage.step(count=60)
    assert arm.angular_velocity == approx(spin, rel=0.02) and math.dist(*hinge.anchors) < 0.002 * stage.unit


def test_a_stone_on_a_rope_and_a_welded_pair_keep_their_speed():
    stage = Stage(gravity=0)
    stone = stage.add(Circle(0.1), (1, 0), velocity=(0, 100))
    bars = [stage.add(Box(1, 0.1), (x, 50), velocity=(0, 100 * x), spin=100) for x in (-0.5, 0.5)]
    stage.world.connect(Rope(stone, None, (1, 0), (0, 0))), stage.world.connect(Weld(*bars))
    stage.step(count=60)
    assert (stone.velocity.length, bars[0].angular_velocity) == approx((100, 100), rel=0.02)


@pytest.mark.parametrize("seed", range(8))
def test_anvils_that_crush_jointed_figures_never_add_energy(seed):
    rng, stage, bodies = random.Random(seed), Stage(), []
    stage.floor(), stage.fix(Box(1, 60), (-1.5, 0)), stage.fix(Box(1, 60), (1.5, 0))
    for row in range(12):
        start = rng.uniform(-0.85, -0.4)
        bone = Capsule((-0.1, 0), (0.1, 0), 0.04)
        limbs = [stage.add(bone, (start + 0.25 * i, 0.1 + 0.2 * row), density=100) for i in range(6)]
        for a, b in itertools.pairwise(limbs):
            stage.world.connect(Hinge(a, b, (a.position + b.position) / 2, limits=(-1, 1)))
        bodies += limbs
    for row in range(12):
        size, place = rng.choice([0.1, 0.2, 0.5]), (rng.uniform(-0.7, 0.7), 5 + 0.7 * row)
        bodies.append(stage.add(Box(size, size), place, density=3000, velocity=(0, -rng.choice([10, 30]))))

    def energy():
        return sum(body.mass * (body.velocity.length_squared / 2 + G * body.position.y) for body in bodies)

    first = energy()
    for _ in range(120):
        stage.step()
        assert energy() < 1.01 * first
