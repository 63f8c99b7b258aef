"""Heaps that need stiffer contacts get them, and no other heap does."""

import random

import pytest
from motion_stage import Stage
from pytest import approx

from ecs_physics import Box, Circle, Slider, Weld


def column(stage, size, count, x=0, y=0, **more):
    rng = random.Random(count)
    places = [(x + size * rng.uniform(-0.01, 0.01), y + size * (i + 0.5)) for i in range(count)]
    return [stage.add(Box(size, size), at, **more) for at in places]


def portal(stage):
    return [*column(stage, 0.1, 20), *column(stage, 0.1, 20, x=0.5), stage.add(Box(0.7, 0.05), (0.25, 2.025))]


def jenga(stage):
    posts = [stage.add(Box(0.1, 0.1), (x, 0.2 * i + 0.05)) for i in range(16) for x in (-0.052, 0.052)]
    return posts + [stage.add(Box(0.2, 0.1), (0.001 * (i % 3), 0.2 * i + 0.15)) for i in range(16)]


def on_a_base(stage):
    return [stage.add(Box(4, 0.5), (0, 0.25)), *column(stage, 0.1, 20, y=0.5)]


def by_a_wall(stage):
    stage.fix(Box(1, 10), (-0.552, 5))
    return column(stage, 0.1, 20)


def spawned_late(stage):
    stage.step()
    return column(stage, 0.02, 16)


def efforts(stage, bodies):
    return {int(stage.world._registry.space.bodies["effort_level"][body._state.slot]) for body in bodies}


@pytest.mark.parametrize("build", [portal, jenga, on_a_base, by_a_wall, spawned_late])
def test_a_slender_stack_that_is_in_balance_stands(build):
    stage = Stage.any(random.Random(build.__name__))
    stage.floor()
    bodies = build(stage)
    starts = list(map(stage.position, bodies))
    stage.step(count=360)
    assert max((stage.position(body) - start).length for body, start in zip(bodies, starts, strict=True)) < 0.002


@pytest.mark.parametrize("load", ["ball", "welded", "on a slider", "dropped"])
def test_light_boxes_carry_ten_thousand_times_their_mass(load):
    stage = Stage.any(random.Random(load))
    stage.floor()
    top = column(stage, 0.5, 2, mass=1)[-1]
    at = stage.position(top).x, 1.25 + (load == "dropped")
    heavy = stage.add(Circle(0.25) if load == "ball" else Box(0.5, 0.5), at, mass=1e4)
    if load == "welded":
        stage.world.connect(Weld(stage.add(Circle(0.1), (at[0], 1.4), mass=1e3), heavy))
    if load == "on a slider":
        stage.world.connect(Slider(heavy, None, stage.to_world((0, 1))))
    stage.step(count=180)
    assert stage.position(heavy).y == approx(1.25, abs=0.01) and stage.velocity(heavy).length < 0.01


@pytest.mark.parametrize("speed", [0.5, 3, 10])
def test_a_light_box_at_a_wall_stops_a_heavy_one_that_slides_into_it(speed):
    stage = Stage(gravity=0)
    stage.fix(Box(1, 4), (1, 0)), stage.add(Box(1, 1), mass=1)
    heavy = stage.add(Box(1, 1), (-1.1, 0), velocity=(speed, 0), mass=1e4)
    for _ in range(60):
        stage.step()
        assert heavy.position.x < -0.94
    assert abs(heavy.velocity.x) < 0.02


def test_only_the_heap_that_needs_more_effort_gets_it_and_only_for_as_long():
    stage, alone = Stage(), Stage()
    for each in (stage, alone):
        each.floor()
        rows = [(20 + i - (9 - row) / 2, row + 0.5) for row in range(10) for i in range(10 - row)]
        each.pyramid = [each.add(Box(1, 1), at) for at in rows]
    tower = column(stage, 0.1, 20)
    carrier = [stage.add(Box(2, 2), (-20, 1), mass=1e4), stage.add(Box(0.1, 0.1), (-20, 2.05))]
    stage.step(count=30), alone.step(count=30)
    assert efforts(stage, stage.pyramid + carrier) == {0} and min(efforts(stage, tower)) > 0
    assert [body.position for body in stage.pyramid] == [body.position for body in alone.pyramid]
    for body in tower[2:]:
        stage.world.destroy(body)
    stage.step()
    assert efforts(stage, tower[:2]) == {0}
