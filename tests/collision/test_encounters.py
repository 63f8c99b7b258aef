"""Fast bodies meet dynamic ones, at any unit and with gravity in any direction."""

import random

import pytest
import shapely
from motion_stage import DT, Stage, log_uniform
from pytest import approx

from ecs_physics import Box, Capsule, Circle, Hinge, Polygon, Segment, Weld


def crosses(stage, shot, door, steps=12):
    """Whether the shot's middle goes through the door, as opposed to round it."""
    last = door.to_local(shot.position) / stage.unit
    for _ in range(steps):
        spin = abs(door.angular_velocity)
        stage.step()
        now = door.to_local(shot.position) / stage.unit
        if last.x < 0 < now.x and max(abs(now.y), abs(last.y)) < 1.7 and max(spin, abs(door.angular_velocity)) < 30:
            return True
        last = now
    return False


@pytest.mark.parametrize("kind", ["thin", "spinning", "heavy", "knocked", "knocked by a wall", "asleep"])
def test_no_shot_goes_through_a_door(kind):
    for seed in range(25):
        rng = random.Random(f"{kind} {seed}")
        stage = Stage.any(rng, gravity=0, sleep=kind == "asleep")
        speed, size, mass = log_uniform(rng, 5, 300), log_uniform(rng, 0.016, 0.2), log_uniform(rng, 1, 100)
        leaf = rng.choice([Segment((0, -2), (0, 2)), Box(rng.uniform(0.02, 0.1), 4)])
        door = stage.add(leaf, mass=mass, moment=mass * 16 / 12 * stage.unit**2)
        stage.step(count=40 * (kind == "asleep"))
        thin = [Box(8 * size, size / 5), Segment((-2 * size, 0), (2 * size, 0))]
        stout = [Circle(size), Box(2 * size, 2 * size), Capsule((-2 * size, 0), (2 * size, 0), size / 2)]
        is_knocked = kind.startswith("knocked")
        x = -2.2 * size - 0.1 if is_knocked else -0.9 - rng.random() * speed * DT
        shot = stage.add(
            rng.choice(thin if kind == "thin" else stout), (x, rng.uniform(-0.3, 0.3)), angle=rng.uniform(0, 6),
            velocity=(0 if is_knocked else speed, 0), spin=rng.uniform(-200, 200) * (kind == "spinning"),
            mass=mass * (log_uniform(rng, 1, 100) if kind == "heavy" else log_uniform(rng, 0.003, 0.3)),
            restitution=rng.choice([0, 0.5, 1]),
        )  # fmt: skip
        if is_knocked:
            motion = "kinematic" if "wall" in kind else "dynamic"
            stage.add(Box(0.3, 1), (x - 1, 0), motion, velocity=(speed, 0), mass=5 * shot.mass)
        assert not crosses(stage, shot, door), seed


@pytest.mark.parametrize("restitution", [0, 1])
def test_the_centre_of_mass_of_two_free_balls_keeps_its_pace(restitution):
    stage = Stage(gravity=0)
    cue = stage.add(Circle(0.05), (-1.3, 0), velocity=(30, 0), restitution=restitution, friction=0)
    struck = stage.add(Circle(0.05), (0, 0.05), friction=0)
    stage.step(count=12)
    assert tuple((cue.position + struck.position) / 2) == approx(((-1.3 + 30 * 12 * DT) / 2, 0.025), abs=0.005)


@pytest.mark.parametrize("tail", [0.1, 1.5])
def test_a_jointed_body_without_restitution_does_not_rebound(tail):
    for phase in range(10):
        stage = Stage(gravity=0)
        stage.add(Box(2, 2), (1, 0), mass=1000)
        ball = stage.add(Circle(0.04), (-1 - phase / 15, 0), velocity=(40, 0), mass=0.15)
        stage.world.connect(Weld(stage.add(Circle(0.02), ball.position, velocity=(40, 0), mass=tail), ball))
        stage.step(count=6)
        assert ball.velocity.x == approx(40 * (0.15 + tail) / 1000, abs=0.3)


def test_a_hinged_bat_meets_a_hinged_door():
    stage = Stage(gravity=0)
    door, bat = stage.add(Box(2, 0.03), (2.5, 0)), stage.add(Box(2, 0.03), (0, -1), angle=-1.5708, spin=40)
    bat.velocity = (40, 0)
    stage.world.connect(Hinge(door, None, (3.5, 0))), stage.world.connect(Hinge(bat, None, (0, 0)))
    stage.step(count=4)
    assert abs(door.angular_velocity) > 5


def test_a_fast_kinematic_body_does_not_pass_over_a_sleeper():
    stage = Stage(gravity=0, sleep=True)
    ball = stage.add(Circle(0.05))
    stage.step(count=40)
    paddle = stage.add(Box(0.05, 1), (-2.5, 0), "kinematic", velocity=(60, 0))
    assert ball.sleeping
    stage.step(count=6)
    assert ball.position.x > paddle.position.x


@pytest.mark.parametrize("seed", range(4))
def test_cups_that_fall_in_a_heap_do_not_lock_into_each_other(seed):
    rng, stage = random.Random(seed), Stage()
    outline = [
        (-0.25, -0.25),
        (0.25, -0.25),
        (0.25, 0.25),
        (0.2, 0.25),
        (0.2, -0.2),
        (-0.2, -0.2),
        (-0.2, 0.25),
        (-0.25, 0.25),
    ]
    stage.floor(), stage.fix(Box(1, 40), (-2, 20)), stage.fix(Box(1, 40), (2, 20))
    places = [(0.8 * (i % 3 - 1), 2 + 1.2 * (i // 3)) for i in range(24)]
    cups = [stage.add(Polygon(outline), at, angle=rng.uniform(0, 6), spin=rng.uniform(-5, 5)) for at in places]
    stage.step(count=240)
    shapes = [shapely.Polygon([cup.to_world(point) for point in outline]) for cup in cups]
    assert max(a.intersection(b).area for i, a in enumerate(shapes) for b in shapes[:i]) < 0.05**2 / 2


@pytest.mark.parametrize("speed", [2, 4.5, 7])
@pytest.mark.parametrize("upright", [False, True])
def test_a_box_slides_over_loose_crates_as_over_a_floor(speed, upright):
    stage = Stage()
    stage.floor()
    for x in range(16):
        stage.add(Box(1, 1), (x, 0.5), mass=20, friction=0.25)
    stage.step(count=30)
    box = stage.add(Box(0.8, 0.8), (0, 1.4), velocity=(speed, 0), friction=0.01, fixed_rotation=upright)
    stage.step(count=120)
    assert box.position.x == approx(2 * speed - 0.05 * 9.81 * 2, rel=0.02)
