"""Motors and tires, against Coulomb's law and Ackermann's geometry."""

import math

import pytest
from pytest import approx

from ecs_physics import Body, Box, Circle, Motor, Shape, Snapshot, Tire, Vec2, World


@pytest.mark.parametrize("angle", [0, 0.1, 0.8, 2])
def test_a_puck_stops_in_a_straight_line_and_holds_to_its_limit(angle):
    world, way = World(gravity=(0, 0)), Vec2(1, 0).rotated(angle)
    puck = world.spawn(Body(velocity=way * 5, mass=2), Shape(Circle(0.5)))
    motor = world.connect(Motor(puck, None, max_force=10))
    world.step(count=70)
    stop = puck.position
    assert tuple(stop) == approx(tuple(way * 2.5), abs=0.02)
    puck.apply_force(way.perpendicular() * 9.8)
    world.step(count=300)
    assert (puck.position - stop).length < 1e-4 and motor.force == approx(9.8)
    puck.apply_force(way * 12)
    world.step(count=60)
    assert tuple(puck.velocity) == approx(tuple(way), abs=0.01)


def test_a_motor_drives_in_the_frame_of_b():
    world = World(gravity=(0, 0))
    table = world.spawn(Body("kinematic", angle=1, angular_velocity=0.5))
    toy = world.spawn(Body(position=table.to_world((1, 0))), Shape(Circle(0.1, center=(0, 0))))
    world.connect(Motor(toy, table, velocity=(0, 1), angular_velocity=2))
    world.step(count=120)
    assert tuple(table.to_local(toy.position)) == approx((1, 2), abs=0.01) and toy.angular_velocity == approx(2.5)


def test_a_motor_of_any_strength_does_not_drive_through_a_wall():
    world = World(gravity=(0, 0))
    world.spawn(Body("static", position=(2, 0)), Shape(Box(0.1, 10)))
    box = world.spawn(Body(), Shape(Box(1, 1)))
    world.connect(Motor(box, None, velocity=(5, 0)))
    world.step(count=120)
    assert box.position.x == approx(1.45, abs=0.02)


def test_braked_pucks_bounce_as_free_ones_do():
    world = World(gravity=(0, 0))
    shape = Shape(Circle(0.5), restitution=1, friction=0)
    cue, ball = world.spawn(Body(velocity=(20, 0)), shape), world.spawn(Body(position=(3, 0)), shape)
    for each in (cue, ball):
        world.connect(Motor(each, None, max_force=0.01, max_torque=0))
    world.step(count=20)
    assert (cue.velocity.x, ball.velocity.x) == approx((0, 20), abs=0.05)


def test_a_slow_motor_stays_awake_and_a_brake_sleeps():
    world = World(gravity=(0, 0), sleep=True)
    slow, still = world.spawn(Body()), world.spawn(Body(velocity=(1, 0)))
    world.connect(Motor(slow, None, velocity=(0, 0.01))), world.connect(Motor(still, None, max_force=5))
    world.step(count=120)
    assert slow.position.y == approx(0.02) and still.sleeping


def car(world, unit=1, grip=2500, **body):
    chassis = world.spawn(Body(mass=1000, **body), Shape(Box(4 * unit, 2 * unit)))
    spots = [chassis.to_world((x * unit, y * unit)) for x in (1.25, -1.25) for y in (0.8, -0.8)]
    ahead = Vec2(1, 0).rotated(chassis.angle)
    return chassis, [world.connect(Tire(chassis, at, ahead, grip=grip * unit)) for at in spots]


@pytest.mark.parametrize("unit", [1, 50])
def test_a_car_keeps_to_its_turning_circle(unit):
    world = World(gravity=(0, 0), length_unit=unit)
    chassis, tires = car(world, unit, angle=0.7)
    tires[0].steer, tires[1].steer = math.atan(2.5 / (8 - 0.8)), math.atan(2.5 / (8 + 0.8))
    tires[2].motor_speed = 3.6 * unit
    middle = chassis.to_world((-1.25 * unit, 8 * unit))
    world.step(count=400)
    assert chassis.angular_velocity == approx(0.5, rel=0.005) and tires[3].speed == approx(4.4 * unit, rel=0.005)
    assert (chassis.to_world((-1.25 * unit, 8 * unit)) - middle).length < 0.1 * unit
    assert tires[0].heading.angle == approx((chassis.angle + tires[0].steer + math.pi) % math.tau - math.pi)


@pytest.mark.parametrize(
    ("velocity", "motor_speed", "max_force", "gain"),
    [
        ((0, 20), None, math.inf, (0, -10)),
        ((12, 16), 0, math.inf, (-6, -8)),
        ((0, 0), 50, math.inf, (10, 0)),
        ((0, 0), 50, 500, (2, 0)),
        ((0, 20), 500, 1500, (6, -8)),
        ((20, 0), None, math.inf, (0, 0)),
    ],
)
def test_both_forces_together_are_at_most_the_grip(velocity, motor_speed, max_force, gain):
    world = World(gravity=(0, 0))
    chassis, tires = car(world, velocity=velocity)
    for tire in tires:
        tire.motor_speed, tire.max_force = motor_speed, max_force
    world.step(count=60)
    assert tuple(chassis.velocity - velocity) == approx(gain, abs=0.05)
    assert all(tire.force <= 2500.001 and tire.motor_effort == approx(250 * gain[0], abs=15) for tire in tires)


def test_a_parked_car_does_not_creep_down_a_slope():
    world = World(gravity=(6, 6))
    chassis, tires = car(world)
    world.joint_group(tires).set_motors(0)
    world.step(count=30)
    before = chassis.position
    world.step(count=300)
    assert before.length < 0.002 and (chassis.position - before).length < 1e-5


def test_tires_in_a_batch_a_snapshot_and_a_scene(tmp_path):
    world = World(gravity=(0, 0))
    chassis, tires = car(world, angle=1)
    world.connect(Motor(chassis, None, velocity=(1, 0), max_force=100, max_torque=50, break_torque=3))
    batch = world.batch(2)
    for each in (world, batch):
        group = each.joint_group(tires)
        group.set_steering([0.4, 0.3, 0, 0]), group.set_motors(9, 1500), group.apply_efforts(100)
        each.step(count=90)
    assert group.positions()[1].tolist() == [0.4, 0.3, 0, 0]
    assert group.speeds()[1].tolist() == [tire.speed for tire in tires]
    world.save(tmp_path / "car.json")
    loaded = World.load(tmp_path / "car.json")
    copy = World.from_snapshot(Snapshot.from_bytes(batch.snapshot(1).to_bytes()))
    for each in (world, loaded, copy):
        each.step(count=30)
    assert copy.state_hash() == world.state_hash()
    assert tuple(loaded.bodies[0].position) == approx(tuple(chassis.position), abs=0.01)
