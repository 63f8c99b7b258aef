"""Explosions, against the impulses that their rule gives."""

import math

import numpy as np
import pytest
from pytest import approx

import ecs_physics as ep
from ecs_physics import Body, Box, Circle, LayerMembership, Shape, World


def test_the_push_goes_by_width_and_distance_at_the_nearest_point():
    world = World(gravity=(0, 0))
    plank = world.spawn(Body(position=(2.1, 1), mass=2, moment=4), Shape(Box(0.2, 3)))
    ball = world.spawn(Body(position=(-1.8, -2.4), mass=1), Shape(Circle(0.5), Shape(Circle(2), sensor=True)))
    edgewise = world.spawn(Body(position=(0, 2.5), mass=1, angle=math.pi / 2), Shape(Box(3, 0.2)))
    others = [world.spawn(Body(motion, position=(-1, 0)), Shape(Circle(0.1))) for motion in ("static", "kinematic")]
    others.append(world.spawn(Body(position=(5.5, 0)), Shape(Circle(0.5))))
    assert world.explode((0, 0), 5, 10) == [plank, ball, edgewise]
    assert (*plank.velocity, plank.angular_velocity) == approx((9, 0, 4.5))
    assert (*ball.velocity, *edgewise.velocity) == approx((-3, -4, 0, 1.6))
    assert all(each.velocity == (0, 0) for each in others)


def test_a_blast_inside_a_body_pushes_its_centre_away():
    world = World(gravity=(0, 0))
    crate, bomb = (world.spawn(Body(position=(x, 0), mass=1), Shape(Box(2, 2))) for x in (0.5, 0))
    assert world.explode((0, 0), 1, 3) == [crate, bomb]
    assert (*crate.velocity, *bomb.velocity) == approx((6, 0, 0, 0))


def test_filters_shields_and_sleepers():
    world = World(sleep=True)
    ghosts = world.create_layer("ghosts")
    world.spawn(Body("static", position=(0, -0.5)), Shape(Box(30, 1)))
    near, behind, other = (world.spawn(Body(position=(x, 0.5)), Shape(Box(1, 1))) for x in (2, 4, -2))
    ghost = world.spawn(Body(position=(-4, 0.5)), Shape(Box(1, 1)), LayerMembership(ghosts))
    world.step(count=60)
    assert world.explode((0, 0.2), 9, 0, ghosts) == [ghost]
    assert world.explode((0, 0.2), 9, 1, {"ignore": near}, shields={"ignore": other}) == [other, ghost]
    assert world.explode((0, 0), 2, 5, shields=0) == [near, other] and behind.sleeping and not near.sleeping


def test_a_refused_explosion_changes_nothing():
    world = World()
    heavy, light = (
        world.spawn(Body(position=(x, 0), mass=mass), Shape(Circle(0.5))) for x, mass in ((1, 1e6), (-1, 1e-6))
    )
    for name, arguments in {"center": (1, 2, 3), "radius": ((0, 0), -1, 1), "impulse": ((0, 0), 2, 1e9)}.items():
        with pytest.raises(ep.InvalidValueError, match=f"^{name}"):
            world.explode(*arguments)
    assert heavy.velocity == light.velocity == (0, 0)


def test_a_batch_explodes_as_a_world_does():
    world = World()
    floor = world.spawn(Body("static", position=(0, -0.5)), Shape(Box(30, 1)))
    bodies = [world.spawn(Body(position=(x, 1), angle=x), Shape(Box(1, 0.5))) for x in (-2, 1, 3)]
    batch = world.batch(3)
    world.step(count=20), batch.step(count=20)
    world.explode((0, 0.2), 5, 4, {"ignore": floor}, shields=0)
    batch.explode([(9, 9), (0, 0.2), (math.nan, 0)], 5, 4, {"ignore": floor}, shields=0, where=np.arange(3) < 2)
    world.step(count=20), batch.step(count=20)
    positions = batch.group(bodies).positions()
    assert (
        positions[1].tolist()
        == world.group(bodies).positions().tolist()
        != positions[0].tolist()
        == positions[2].tolist()
    )
