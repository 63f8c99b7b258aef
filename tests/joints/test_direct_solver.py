"""The direct solver's phases and retries, which only hard figures reach."""

import itertools
import math
import random

import numpy as np
import pytest
from playground import portable
from pytest import approx

from ecs_physics import Body, Box, Circle, Hinge, Rod, Rope, Shape, Slider, Vec2, World
from ecs_physics.engine.portable.dynamics import direct_solver


@pytest.mark.parametrize("kind", [Hinge, Rod, Rope])
@pytest.mark.parametrize(("mass", "speed"), [(10, 2), (10, 10), (1000, 10)])
def test_a_light_chain_that_is_snatched_neither_whips_nor_stretches(kind, mass, speed):
    """The chain was under no pull, so its first solve lacks the stiffening for this one, and must be repeated."""
    world, joints, last = World(gravity=(0, 0)), [], None
    points = [Vec2(0.002 * (-1) ** i * (0 < i < 8), -0.3 * i) for i in range(9)]
    for top, bottom in itertools.pairwise(points):
        middle, form = ((top + bottom) / 2, Box(0.04, 0.3)) if kind is Hinge else (bottom, Circle(0.03))
        link = world.spawn(Body(position=middle, mass=0.01, collision_group=1), Shape(form))
        joints.append(world.connect(Hinge(link, last, top) if kind is Hinge else kind(link, last, bottom, top)))
        last = link
    load = world.spawn(
        Body(position=points[-1], mass=mass, velocity=(0, -speed), collision_group=1), Shape(Circle(0.2))
    )
    world.connect(Hinge(load, last, points[-1]))
    for _ in range(30):
        world.step()
        assert max(body.velocity.length for body in world.bodies) < speed
        assert max(math.dist(*joint.anchors) - getattr(joint, "length", 0) for joint in joints) < 0.03


@pytest.mark.parametrize("speed", [50, -50])
def test_a_piston_of_unlimited_strength_backs_out_of_a_jam(speed):
    """The jam bounds its force. That bound goes back to infinity within a step, while the motor is at it."""
    world, ahead = World(gravity=(0, 0)), math.copysign(1, speed)
    world.spawn(Body("static", position=(1.1 * ahead, 0)), Shape(Box(1, 9)))
    piston = world.spawn(Body(), Shape(Box(1, 1)))
    slider = world.connect(Slider(piston, None, (1, 0), motor_speed=ahead))
    world.step(count=30)
    assert piston.position.x == approx(0.1 * ahead, abs=0.02)
    slider.motor_speed = -speed
    world.step(count=3)
    assert piston.velocity == approx((-speed, 0), abs=1e-3)


def shaken_arm(seed, steps):
    """Yield a stiff-jointed arm of unequal links after each step. Its brakes keep sticking and slipping."""
    rng, last = random.Random(seed), None
    with portable():
        world = World(gravity=(0, 0))
    for i in range(6):
        body = Body(position=(i + 0.5, 0), mass=10 ** rng.uniform(-1, 1), angular_velocity=rng.uniform(-9, 9))
        link = world.spawn(body, Shape(Box(1, 0.1)))
        world.connect(Hinge(link, last, (i, 0), motor_speed=0, max_torque=10 ** rng.uniform(0, 2.5)))
        last = link
    for _ in range(steps):
        world.step()
        yield world


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("pivots", "solves"), [(12, 12), (0, 99)], ids=["pivoting", "searching"])
def test_either_phase_alone_finds_the_same_motion(pivots, solves, seed, monkeypatch):
    """The cost is convex, so it has one least. Only the twin's phases can be turned off."""

    def speeds():
        return np.array([world.group().angular_velocities() for world in shaken_arm(seed, 5)])

    usual = speeds()
    monkeypatch.setattr(direct_solver, "MOST_PIVOTS", pivots)
    monkeypatch.setattr(direct_solver, "MOST_SOLVES", solves)
    assert speeds() == approx(usual, abs=1e-6)
