"""Fast solids, presses, riders, piles, and the seams of one-way shapes."""

import math

import pytest
from character_stage import Stage, on_every_stage
from pytest import approx

from ecs_physics import Box, Chain, Circle, Shape

stage = on_every_stage()

G = 9.81


@pytest.mark.parametrize("speed", [12, 100])
@pytest.mark.parametrize("thickness", [0, 0.2])
def test_a_fast_wall_sweeps_it_along(stage, speed, thickness):
    stage.block(-9, -1, 99, 0)
    hero = stage.enter()
    line = Chain([(0, -stage.unit), (0, stage.unit)])
    shape = Shape(Box(thickness * stage.unit, 2 * stage.unit) if thickness else line)
    wall = stage.place(shape, -2.3, 1.05, "kinematic", velocity=(speed, 0))
    assert not any(hero.crushed for _ in stage.steps(0.4))
    assert stage.x - stage.back(wall.position).real == approx(stage.half_width + thickness / 2 + 0.005)


@pytest.mark.parametrize("one_way", [None, (0, 1)])
def test_a_fast_lift_picks_it_up(stage, one_way):
    hero = stage.enter()
    lift = stage.block(-1, -5.1, 1, -5, "kinematic", (0, 100), one_way=one_way)
    stage.run(0.3)
    assert hero.ground is lift and stage.feet == approx(25.005)


@pytest.mark.parametrize("speed", [30, 100])
@pytest.mark.parametrize("side", [-1, 1])
def test_it_stays_in_a_fast_wagon_that_it_jumps_in(stage, speed, side):
    hero = stage.enter(feet=0.005, inherit=True)
    wagon = [stage.block(-1, -1, 1, 0, "kinematic")] + [stage.block(x, 0, x + 0.05, 3, "kinematic") for x in (-1, 0.95)]
    stage.run()
    for part in wagon:
        part.velocity = stage.out(speed, 0)
    stage.run(0.1)
    stage.walk(3 * side)
    hero.jump(5 * stage.unit)
    stage.run(0.8)
    assert stage.x - stage.back(wagon[0].position).real == approx(side * (0.945 - stage.half_width), abs=0.005)


def test_a_fast_blade_does_not_pass_through_it(stage):
    stage.world.gravity = (0, 0)
    stage.enter(2, 0.5)
    blade = stage.block(-4, -0.05, 4, 0.05, "kinematic")
    blade.angular_velocity = 30
    stage.run(0.04)
    x, y = blade.to_local(stage.body.position) / stage.unit
    assert y > 0.3 or x > 4


def test_a_fast_wall_drives_a_crate_into_it_and_neither_passes(stage):
    stage.block(-9, -1, 99, 0)
    stage.enter()
    crate = stage.block(-3, 0, -2, 1, "dynamic")
    stage.block(-3.5, 0.05, -3, 2, "kinematic", (25, 0))
    stage.run(0.5)
    assert stage.x > stage.back(crate.position).real > 9


@pytest.mark.parametrize("speed", [1, 20, 100])
@pytest.mark.parametrize("direction", [1, 1j, -1j])
@pytest.mark.parametrize("thickness", [0.2, 3])
def test_a_press_leaves_it_where_it_is_even_if_that_goes_on(stage, speed, direction, thickness):
    half = stage.half_width if direction.real else 0.5
    hero = stage.enter()
    stage.body.gravity_scale = 0
    for start, depth, motion in ((half + 0.005, 1, "static"), (-half - 0.1 - thickness, thickness, "kinematic")):
        corners = [0.5j + direction * each for each in (start - 2j, start + depth + 2j)]
        (left, right), (bottom, top) = sorted(c.real for c in corners), sorted(c.imag for c in corners)
        stage.block(left, bottom, right, top, motion, (speed * direction.real, speed * direction.imag))
    crushed = []
    for _ in stage.steps(max((2 * half + 0.1) / speed, stage.dt) + stage.dt):
        crushed.append(hero.crushed)
        assert complex(stage.x, stage.feet) == approx(0, abs=0.02)
    assert any(crushed)


def test_it_cannot_walk_out_through_a_press_and_is_freed_when_the_wall_goes(stage):
    stage.floor()
    wall, hero = stage.block(stage.half_width + 0.005, 0, 2, 2), stage.enter()
    press = stage.block(-0.7, 0.01, -0.6, 2, "kinematic", (2, 0))
    stage.run(0.4)
    press.velocity = (0, 0)
    stage.walk(-3)
    assert all(hero.crushed and abs(stage.x) < 0.01 for _ in stage.steps(0.2))
    stage.world.destroy(wall)
    stage.run()
    assert not hero.crushed and stage.x == approx(0.205 + stage.half_width)


def tower(stage, count=2, **options):
    stage.enter(feet=0.005)
    riders = [stage.actor(0, 0.005 + 1.005 * storey, **options) for storey in range(1, count)]
    stage.run(0.1)
    return riders


def test_it_takes_steps_and_slopes_with_two_on_its_head(stage):
    stage.floor()
    stage.block(1, 0, 9, 0.25)
    stage.line((2, 0.25), (12, 5.25))
    riders = tower(stage, 3, mass=70)
    stage.walk(3)
    assert stage.keeps_grounded(1.5) and stage.x == approx(4.5, abs=0.02)
    assert stage.back(riders[1][0].position - stage.body.position) == approx(2.01j, abs=0.02)


@pytest.mark.parametrize("mass, low, high", [(1, 1.2, 1.28), (30, 0.1, 0.8), (60, 0, 0.001)])
def test_a_rider_is_a_load_on_its_jump(stage, mass, low, high):
    stage.floor()
    [(_, rider)] = tower(stage, mass=mass)
    stage.hero.jump(5 * stage.unit)
    stage.run()
    assert stage.hero.on_ceiling == (mass == 60)
    assert low - 1e-9 <= max(stage.feet for _ in stage.steps(0.6)) - 0.005 <= high and rider.ground is stage.body


def test_a_ceiling_over_its_rider_ends_its_jump(stage):
    stage.floor()
    stage.block(-2, 2.5, 2, 3)
    [(body, rider)] = tower(stage)
    stage.hero.jump(6 * stage.unit)
    assert any(stage.hero.on_ceiling for _ in stage.steps(0.3))
    assert stage.feet_of(body).imag == approx(1.495) and stage.feet == approx(0.49, abs=1e-3) and not rider.crushed


@pytest.mark.parametrize("short", [0.02, 0.1, 0.4])
@pytest.mark.parametrize("rows", [1, 2])
def test_flush_one_way_shapes_are_as_one(stage, short, rows):
    stage.floor()
    for row in range(rows):
        for column in range(8):
            stage.block(column / 2, 1.75 - row / 4, column / 2 + 0.5, 2 - row / 4, one_way=(0, 1))
    hero = stage.enter(0.7)
    stage.run()
    stage.walk(2)
    hero.jump(math.sqrt(2 * G * (1.995 - short)) * stage.unit)
    assert not any(hero.grounded for _ in stage.steps(1.1))


def test_a_one_way_floor_holds_it_inside_a_one_way_crate_that_stands_there(stage):
    stage.block(-5, -0.2, 5, 0, one_way=(0, 1))
    stage.block(1, 0, 3, 0.8, one_way=(0, 1))
    stage.enter()
    stage.run()
    stage.walk(3)
    assert stage.keeps_grounded(1.3) and stage.feet == approx(0.005)


def test_a_pile_walks_off_together_and_is_stopped_by_one_in_its_way():
    stage = Stage()
    stage.floor()
    pile, (guard, _) = [stage.actor() for _ in range(30)], stage.actor(4)
    for _, character in pile:
        character.move = (3, 0)
    stage.run(2)
    places = [body.position.x for body, _ in pile]
    assert min(places) > 0.5 and max(places) < guard.position.x - 0.79 and guard.position.x == approx(4)
    assert all(character.grounded and not character.crushed for _, character in pile)


def test_a_large_one_touches_all_the_small_ones_around_it():
    stage = Stage("circle")
    stage.world.gravity = (0, 0)
    stage.enter(0, -0.5)
    stage.body.shape = Shape(Circle(5))
    for index in range(24):
        stage.actor(5.506 * math.cos(index * math.tau / 24), 5.506 * math.sin(index * math.tau / 24) - 0.5)
    stage.run()
    assert len(stage.body.touching) == 24


@pytest.mark.parametrize("speed, thickness", [(3, 3), (3, 0.4), (30, 0.05)])
def test_two_presses_that_go_through_it_and_each_other_leave_it_there(stage, speed, thickness):
    stage.floor()
    hero = stage.enter(feet=0.005)
    stage.block(-0.7 - thickness, 0.02, -0.7, 3, "kinematic", (speed, 0))
    stage.block(0.7, 0.02, 0.8 + 1.1 * thickness, 3, "kinematic", (-speed, 0))
    assert max(abs(stage.x) for _ in stage.steps((3 + 2 * thickness) / speed)) < 0.02 and not hero.crushed


@pytest.mark.parametrize("seam", [-0.25, 0.1])
def test_the_seam_of_a_press_does_not_wedge_it_aside(stage, seam):
    stage.floor()
    hero = stage.enter(feet=0.005)
    for left, right in ((-2, seam), (seam, 2)):
        stage.block(left, 1.1, right, 2, "kinematic", (0, -3))
    assert max(abs(stage.x) for _ in stage.steps(0.4)) < 0.02 and hero.crushed


@pytest.mark.parametrize("speed", [8, 90])
def test_a_queue_that_a_wall_sweeps_along_is_not_crushed(stage, speed):
    stage.floor()
    queue = [stage.actor(x, 0.005) for x in (2.6, 0, 1.3)]
    queue[0][1].move = stage.out(-5, 0)
    wall = stage.block(-1, 0.05, -0.8, 3, "kinematic", (speed, 0))
    assert not any(each.crushed for _ in stage.steps(0.45) for _, each in queue)
    assert all(stage.back(body.position - wall.position).real > stage.half_width for body, _ in queue)


@pytest.mark.parametrize("speed", [1, 30])
def test_a_press_leaves_a_stack_as_it_stands(stage, speed):
    stage.floor()
    riders = tower(stage, 3)
    stage.block(-2, 3.1, 2, 9, "kinematic", (0, -speed))
    stage.run(3 / speed)
    assert [complex(stage.x, stage.feet), *(stage.feet_of(body) for body, _ in riders)] == approx([0, 1j, 2j], abs=0.02)
    assert stage.hero.crushed and all(each.crushed for _, each in riders)


def test_a_lift_crushes_its_rider_at_a_ceiling():
    stage = Stage()
    stage.block(-2, -1, 2, 0, "kinematic", (0, 1))
    [(_, rider)] = tower(stage)
    stage.block(-2, 2.2, 2, 3)
    stage.run(0.3)
    assert rider.crushed


def test_a_crate_that_crushes_it_does_not_throw_it_on_top():
    stage = Stage("circle")
    stage.floor()
    stage.block(2, 0, 3, 3)
    hero = stage.enter(1, 0.005)
    stage.block(-1, 0, 0, 1, "dynamic", mass=20)
    stage.block(-2, 0.05, -1, 2, "kinematic", (2, 0))
    stage.run(0.85)
    assert hero.crushed and stage.feet < 0.5


def test_a_wall_that_keeps_pace_with_its_jump_crushes_it_at_a_post(stage):
    hero = stage.enter(feet=0.005, inherit=True)
    wagon = [stage.block(-1, -1, 1, 0, "kinematic"), stage.block(-2.6, 0, -0.6, 3, "kinematic")]
    stage.block(12, 0.3, 13, 3)
    stage.run()
    for part in wagon:
        part.velocity = stage.out(50, 0)
    stage.run(0.1)
    hero.jump(6 * stage.unit)
    assert any(hero.crushed for _ in stage.steps(0.3)) and stage.x == approx(11.995 - stage.half_width)


def test_the_buried_ones_of_a_pile_that_is_spawned_on_it_touch_it():
    stage = Stage()
    stage.floor()
    stage.enter()
    pile = [stage.actor()[0] for _ in range(9)]
    stage.run()
    assert set(pile[2:]) <= {each.b for each in stage.began if each.a is stage.body}


@pytest.mark.parametrize("degrees, is_crushed", [(1, True), (3, True), (30, False)])
def test_a_press_that_is_a_little_askew_does_not_shoot_it_out(stage, degrees, is_crushed):
    stage.floor()
    hero = stage.enter(feet=0.005)
    press = Shape(Box(6 * stage.unit, stage.unit))
    stage.place(press, 0, 1.8, "kinematic", tilt=math.radians(degrees), velocity=(0, -2))
    stage.run(0.5)
    assert hero.crushed == is_crushed == (abs(stage.x) < 0.1)
