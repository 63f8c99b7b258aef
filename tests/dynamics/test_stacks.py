"""What should stand stands, at the defaults and at the ends of the settings' ranges."""

import math
import random

import pytest
from motion_stage import DT, G, Stage
from pytest import approx

from ecs_physics import Box, Circle, Hinge


def column(stage, rng, count, size):
    return [stage.add(Box(size, size), (size * rng.uniform(-0.02, 0.02), size * (i + 0.5))) for i in range(count)]


def greatest_move(stage, bodies, seconds):
    starts, most = [stage.position(body) for body in bodies], 0
    for _ in range(round(seconds * 4)):
        stage.step(count=15)
        most = max(most, *((stage.position(body) - start).length for body, start in zip(bodies, starts, strict=True)))
    return most


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("count", "size"), [(8, 0.25), (12, 0.5), (15, 1), (15, 3)])
def test_a_column_of_boxes_stands(count, size, seed):
    rng = random.Random(f"{count} {size} {seed}")
    stage = Stage.any(rng)
    stage.floor()
    boxes = column(stage, rng, count, size)
    assert greatest_move(stage, boxes, 20) < 0.1 * size
    assert stage.velocity(boxes[-1]).length < 0.02


@pytest.mark.parametrize("seed", range(3))
def test_a_tower_of_two_bays_stands_and_falls_asleep(seed):
    rng = random.Random(seed)
    stage, bodies = Stage.any(rng, sleep=True), []
    stage.floor()
    for storey in range(9):
        bodies += [stage.add(Box(0.25, 1.5), (x + rng.uniform(-0.02, 0.02), 1.75 * storey + 0.75)) for x in (-1, 0, 1)]
        bodies.append(stage.add(Box(2.6, 0.25), (0, 1.75 * storey + 1.625)))
    assert greatest_move(stage, bodies, 8) < 0.05 and all(body.sleeping for body in bodies)


def test_the_floor_carries_all_of_a_pyramid():
    stage = Stage(unit=20, tilt=math.pi)
    floor = stage.floor()
    boxes = [stage.add(Box(0.5, 0.5), (0.55 * (i + j / 2), 0.25 + j / 2)) for j in range(14) for i in range(14 - j)]
    assert greatest_move(stage, boxes, 4) < 0.02
    weight = sum(box.mass for box in boxes) * G
    assert sum(contact.impulse for contact in floor.contacts) / stage.unit / DT == approx(weight, rel=0.01)


@pytest.mark.parametrize(("overhang", "stands"), [(0.9, True), (1.1, False)])
def test_leaning_planks_stand_exactly_if_statics_lets_them(overhang, stands):
    """The nth plank from the top can stick out by 1/2n of its length."""
    stage, x, planks = Stage(), -0.5, []
    stage.fix(Box(4, 4), (-2, -2))
    for level, nth in enumerate((4, 3, 2, 1)):
        x += overhang / (2 * nth)
        planks.append(stage.add(Box(1, 0.1), (x, 0.05 + 0.1 * level)))
    moved = greatest_move(stage, planks, 5)
    assert moved < 0.01 if stands else moved > 1


@pytest.mark.parametrize("ratio", [10, 100])
def test_a_light_box_bears_a_heavy_one(ratio):
    stage = Stage()
    stage.floor()
    boxes = [stage.add(Box(1, 1), (0, 0.5), mass=1), stage.add(Box(1, 1), (0.1, 1.5), mass=ratio)]
    assert greatest_move(stage, boxes, 5) < 0.03 and boxes[1].velocity.length < 0.01


@pytest.mark.parametrize("slope", [0.2, 0.44, 0.49, 0.9])
def test_a_box_on_a_slope_sticks_or_slides_by_coulombs_law(slope):
    stage = Stage()
    stage.world.gravity = G * math.sin(slope), -G * math.cos(slope)
    stage.floor(friction=0.5)
    box = stage.add(Box(1, 0.3), (0, 0.15), friction=0.5)
    stage.step(count=180)
    acceleration = max(G * (math.sin(slope) - 0.5 * math.cos(slope)), 0)
    assert box.position.x == approx(acceleration * 3**2 / 2, rel=0.02, abs=0.003)


EFFORTS = [(1, None), (1, 16), (3, 2), (10, 100), (100, 1), (100, 8), (10_000, None), (1, 1000)]


@pytest.mark.parametrize(("iterations", "substeps"), EFFORTS)
def test_a_stack_and_a_chain_are_stable_at_any_effort(iterations, substeps):
    rng = random.Random(0)
    stage = Stage(iterations=iterations, substeps=substeps)
    stage.floor()
    bodies, link = column(stage, rng, 4, 1), None
    for i in range(4):
        link, above = stage.add(Box(0.1, 0.5), (5, 4.75 - i / 2)), link
        stage.world.connect(Hinge(link, above, (5, 5 - i / 2)))
        bodies.append(link)
    ball = stage.add(Circle(0.2), (-5, 0.7))
    assert greatest_move(stage, bodies, 1) < 0.02
    assert ball.position.y == approx(0.2, abs=0.005) and max(body.velocity.length for body in (ball, *bodies)) < 0.02


def test_more_iterations_are_stiffer():
    def sag(iterations):
        stage = Stage(iterations=iterations)
        stage.floor()
        top = [stage.add(Box(1, 1), (0, i + 0.5)) for i in range(5)][-1]
        stage.step(count=120)
        return 4.5 - top.position.y

    assert 0.1 > sag(4) > sag(10) > sag(40) > 0


def test_no_substeps_is_one_even_with_joints():
    def play(substeps):
        stage = Stage(substeps=substeps)
        stage.floor()
        stage.world.connect(Hinge(stage.add(Box(2, 0.1), (1, 1)), None, (0, 1)))
        stage.step(count=60)
        return stage.world.state_hash()

    assert play(None) == play(1) != play(2)


def test_substeps_are_whole_steps():
    """The ball crosses the shaft in less than a step, so it must find new contacts within one."""

    def play(substeps, dt, count):
        stage = Stage(substeps=substeps, dt=dt)
        stage.fix([Box(1, 99, (-0.8, 0)), Box(1, 99, (0.8, 0))], friction=0)
        ball = stage.add(Circle(0.1), velocity=(70, 0), restitution=1)
        stage.step(count=count)
        return *ball.position, *ball.velocity

    assert play(4, 1 / 64, 64) == approx(play(1, 1 / 256, 256), abs=1e-9)
