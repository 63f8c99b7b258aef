"""Crates, other characters, sensors, events and the matrix."""

import pytest
from character_stage import Stage, on_every_stage
from pytest import approx

from ecs_physics import Circle, Shape, World

stage = on_every_stage()


def crate_at(stage, left, bottom=0, **options):
    return stage.block(left, bottom, left + 1, bottom + 1, "dynamic", **options)


@pytest.mark.parametrize("mass, speed", [(1, 2), (1, 0.1), (30, 1)])
def test_it_pushes_a_crate_at_its_own_pace(stage, mass, speed):
    stage.floor()
    crate = crate_at(stage, stage.half_width + 0.01, mass=mass)
    stage.enter()
    stage.walk(speed)
    stage.run(0.7)
    for _ in stage.steps(0.5):
        assert stage.back(crate.velocity) == approx(speed, rel=0.05) and stage.velocity == approx(speed, rel=0.05)
    assert len(stage.began) == 3 and not stage.ended


@pytest.mark.parametrize("push_force, newtons", [(None, 500), (100, 100), (0, 0)])
def test_push_force_is_the_most_that_it_gives(stage, push_force, newtons):
    stage.floor(friction=0)
    crate = crate_at(stage, stage.half_width + 0.005, mass=200)
    stage.enter(push_force=push_force and push_force * stage.unit)
    stage.walk(5)
    stage.run(0.5)
    assert stage.back(crate.velocity) == approx(newtons / 200 * 0.5, abs=0.01)


def test_a_crate_whose_friction_is_too_much_stays(stage):
    stage.floor()
    crate = crate_at(stage, 0.6, mass=200)
    hero = stage.enter()
    stage.walk(3)
    stage.run(0.7)
    assert stage.back(crate.position) == approx(1.1 + 0.5j, abs=0.01) and hero.on_wall


@pytest.mark.parametrize("masses", [[0.05], [20], [1, 1, 1], [1, 20]], ids=str)
def test_it_never_drives_crates_through_a_wall(stage, masses):
    stage.floor()
    wall = 1.5 + len(masses)
    stage.line((wall, 0), (wall, 3))
    crates = [crate_at(stage, 0.6 + index, mass=mass) for index, mass in enumerate(masses)]
    stage.enter()
    stage.walk(3)
    assert max(stage.back(crates[-1].position).real for _ in stage.steps(2)) < wall - 0.35
    assert [stage.back(crate.position) for crate in crates] == approx(
        [2 + i + 0.5j for i in range(len(masses))], abs=0.05
    )
    assert stage.x == approx(1.5 - stage.half_width, abs=0.05)


@pytest.mark.parametrize("speed", [5, 12])
def test_a_crate_rammed_into_a_wall_comes_out_again(stage, speed):
    stage.floor()
    stage.block(4, 0, 4.2, 3)
    crate = crate_at(stage, 0.6)
    stage.enter()
    stage.walk(speed)
    stage.run(2)
    assert stage.back(crate.position) == approx(3.5 + 0.5j, abs=0.02)


def test_it_pushes_a_crate_up_a_ramp(stage):
    stage.line((-2, 0), (2, 0), (22, 5))
    crate = crate_at(stage, 0.6, mass=5)
    stage.enter()
    stage.walk(3)
    assert stage.keeps_grounded(2) and 5 < stage.x < stage.back(crate.position).real - 0.7


def test_it_pushes_a_crate_that_has_fallen_asleep():
    stage = Stage(sleep=True)
    stage.floor()
    crate = crate_at(stage, 1)
    stage.enter()
    stage.run(1)
    assert crate.sleeping
    stage.walk(2)
    stage.run(1)
    assert crate.position.x == approx(2.9, abs=0.06)


def test_it_stands_on_a_crate_and_rides_it(stage):
    stage.floor(friction=0)
    crate = crate_at(stage, -0.5)
    hero = stage.enter(feet=1.3)
    stage.run(0.6)
    crate.velocity = stage.out(2, 0)
    assert stage.keeps_grounded(0.5) and hero.ground is crate
    assert (stage.x, stage.feet) == approx((1, 1), abs=0.01)


def test_a_crate_on_its_head_stops_neither_its_walk_nor_its_lift():
    stage = Stage()
    lift = stage.block(-9, -1, 9, 0, "kinematic")
    crate = crate_at(stage, -0.45, 1.1)
    stage.enter()
    stage.run(1)
    lift.velocity = (0, 2)
    stage.run(0.5)
    assert stage.feet == approx(1.005) and crate.position.y == approx(2.5, abs=0.05)
    stage.walk(0.5)
    stage.run(1)
    assert stage.x == approx(0.5, abs=0.02)


@pytest.mark.parametrize("bullet, speed", [(False, 8), (True, 30), (True, 600)])
@pytest.mark.parametrize("height", [0.1, 0.5])
def test_what_is_thrown_at_it_does_not_move_it(stage, bullet, speed, height):
    floor = stage.floor()
    hero = stage.enter()
    stage.run()
    ball = stage.place(Shape(Circle(0.08 * stage.unit)), -2, height, "dynamic", velocity=(speed, 0), bullet=bullet)
    ball.gravity_scale = 0
    for _ in stage.steps(0.4):
        assert (stage.x, stage.feet) == approx((0, 0.005)) and hero.ground is floor
    assert ball in [contact.b for contact in stage.began if contact.a is stage.body]


def test_two_characters_block_each_other(stage):
    stage.floor()
    other, rival = stage.actor(3)
    hero = stage.enter()
    stage.walk(3)
    rival.move = stage.out(-3, 0)
    stage.run(1)
    assert stage.feet_of(other).real - stage.x == approx(2 * stage.half_width + 0.005)
    assert hero.on_wall and rival.on_wall and stage.feet == approx(0.005)
    assert len(stage.began) == 3 and not stage.ended


def test_two_spawned_in_one_place_come_apart(stage):
    stage.floor()
    other, _ = stage.actor()
    stage.enter()
    stage.run(0.2)
    assert abs(stage.back(other.position - stage.body.position)) > 2 * stage.half_width
    assert min(stage.feet, stage.feet_of(other).imag) > 0


@pytest.mark.parametrize("rider_is_older", [False, True])
def test_one_rides_on_another_on_a_lift(stage, rider_is_older):
    lift = stage.block(-9, -1, 9, 0, "kinematic")
    actors = [stage.actor(0, feet) for feet in ((1.01, 0) if rider_is_older else (0, 1.01))]
    (below, carrier), (above, rider) = actors[::-1] if rider_is_older else actors
    stage.run(0.2)
    for speed in (3, -3):
        lift.velocity, carrier.move = stage.out(0, speed), stage.out(speed, 0)
        for _ in stage.steps(0.3):
            assert rider.ground is below and stage.back(above.position - below.position) == approx(1.005j, abs=0.003)
            assert carrier.ground is lift and stage.back(below.velocity) == approx(speed + speed * 1j)


def test_a_walk_through_a_sensor_into_a_wall_reports_each_once(stage):
    floor, sensor, wall = (
        stage.tiles([[1] * 9], -2, -1),
        stage.block(1, 0, 1.1, 2, sensor=True),
        stage.block(3, 0, 4, 2),
    )
    stage.enter()
    stage.walk(3)
    stage.run(1.5)
    assert [(each.a, each.sensor) for each in stage.began] == [(floor, False), (sensor, True), (wall, False)]
    assert [each.a for each in stage.ended] == [sensor]
    assert stage.direction(stage.began[2].normal) == approx(-1) and stage.began[2].speed == approx(3 * stage.unit)
    assert stage.body.touching == [floor, wall] == [contact.b for contact in stage.body.contacts]


@pytest.mark.parametrize("bullet", [False, True])
def test_a_dash_sets_off_a_thin_sensor(bullet):
    stage = Stage()
    stage.floor()
    gate = stage.block(2, 0, 2.1, 2, sensor=True)
    stage.enter()
    stage.body.bullet = bullet
    stage.walk(240)
    stage.run(0.1)
    assert [each.a for each in stage.began if each.sensor] == [each.a for each in stage.ended] == [gate]


def test_its_own_sensor_senses_and_does_not_block():
    stage = Stage()
    stage.floor()
    wall = stage.block(3, 0, 4, 2)
    stage.enter()
    stage.body.shape = Shape(Shape(Circle(0.4, (1, 0)), sensor=True), *stage.body.shape.parts)
    stage.walk(3)
    stage.run(1)
    assert stage.x == approx(2.595)
    assert [contact.sensor for contact in stage.began if wall in (contact.a, contact.b)] == [True, False]


@pytest.mark.parametrize("rule", ["matrix", "pair"])
def test_it_passes_what_it_may_not_collide_with(stage, rule):
    world, wall = stage.world, stage.block(1, 0, 1.5, 2)
    stage.floor()
    stage.enter()
    stage.walk(3)
    stage.run(0.5)
    if rule == "pair":
        world.set_body_collision(wall, stage.body, False)
    else:
        wall.layer = world.create_layer("doors")
        world.set_layer_collision(wall.layer, stage.body.layer, False)
    stage.run()
    assert [contact.a for contact in stage.ended] == [wall]
    assert stage.keeps_grounded(0.5) and stage.x > 2


def test_on_a_layer_that_collides_with_nothing_it_falls_through_everything():
    stage = Stage()
    layers = [stage.floor().layer]
    layers += [stage.world.create_layer(str(number)) for number in range(31)]
    stage.enter()
    stage.body.layer = layers[1]
    for layer in layers:
        stage.world.set_layer_collision(layers[1], layer, False)
    stage.run(1)
    assert stage.feet == approx(-9.81 / 2) and not stage.began


def test_a_snapshot_in_the_middle_of_a_push_goes_on_alike():
    stage = Stage()
    stage.floor()
    crate_at(stage, 0.5, mass=10)
    stage.enter()
    stage.walk(1)
    stage.run(0.5)
    snapshot = stage.world.snapshot()
    copy = World.from_snapshot(type(snapshot).from_bytes(snapshot.to_bytes()))
    stage.world.restore(snapshot)
    for _ in stage.steps(0.3):
        assert not copy.step().began and copy.state_hash() == stage.world.state_hash()
        assert stage.velocity == approx(1, abs=0.02)
