"""Gravity fields, against Kepler and Galileo, and the rules that all fields share."""

import copy
import math
import pickle

import numpy as np
import pytest
from pytest import approx

import ecs_physics as ep
from ecs_physics import Body, Box, Circle, Fluid, Gravity, LayerMembership, Shape, Snapshot, World

BALL = Shape(Circle(0.1))
ROOM = Box(20, 20)


def zone(world, field, geometry=ROOM, motion="static", **body):
    return world.spawn(Body(motion, **body), Shape(geometry, field=field))


def acceleration_of(world, body):
    before = body.velocity
    world.step()
    return tuple((body.velocity - before) / world.dt)


@pytest.mark.parametrize("unit", [1, 100])
def test_an_ellipse_closes_after_keplers_period(unit):
    world = World(length_unit=unit)
    zone(world, Gravity(pull=25 * unit, radius=2 * unit), Circle(50 * unit))
    moon = world.spawn(Body(position=(12 * unit, 0), velocity=(0, unit * math.sqrt(100 * (2 / 12 - 1 / 8)))), BALL)
    period = math.tau * math.sqrt(8**3 / 100)
    world.step(period / 850, count=850 * 10)
    assert tuple(moon.position / unit) == approx((12, 0), abs=0.05)


def test_a_jointed_satellite_stays_up():
    world = World()
    zone(world, Gravity(pull=25, radius=2), Circle(50))
    a, b = (world.spawn(Body(position=(10, y), velocity=(0, math.sqrt(10))), BALL) for y in (-0.1, 0.1))
    world.connect(ep.Weld(a, b))
    world.step(count=6000)
    assert a.position.length == approx(10, abs=0.12)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ([Gravity()], (0, 0)),
        ([Gravity((1, 0))], (0, 2)),
        ([Gravity((1, 0), add=True)], (0, -18)),
        ([Gravity((1, 0), add=True), Gravity((0, 3))], (-6, 2)),
        ([Gravity((1, 0), add=True), Gravity((1, 0), add=True)], (0, -16)),
        ([Gravity(pull=5)], (-6, -8)),
        ([Gravity(pull=-5, radius=2.5)], (1.5, 2)),
    ],
)
def test_fields_add_up_in_their_bodies_frames_from_the_first_step(fields, expected):
    world = World(gravity=(0, -10))
    for field in fields:
        zone(world, field, angle=math.pi / 2)
    ball = world.spawn(Body(position=(3, 4), gravity_scale=2), BALL)
    assert acceleration_of(world, ball) == approx(expected)
    ball.position, ball.velocity = (10.05, 0), (0, 0)
    assert acceleration_of(world, ball) == approx((0, -20))


@pytest.mark.parametrize("count", [2, 14])
def test_the_pieces_of_one_field_count_once(count):
    world = World()
    zone(world, Gravity((1, 0)), ep.TileGrid(np.indices((count, count)).sum(axis=0) % 2 == 0))
    on_corner, in_gap = (world.spawn(Body(position=at), BALL) for at in ((1, 1), (1.5, 0.5)))
    world.step()
    assert [*on_corner.velocity * 60, *in_gap.velocity * 60] == approx([1, 0, 0, -9.81])


def test_a_field_obeys_the_matrix_groups_and_pairs():
    world = World(gravity=(0, 0))
    magnets, wood = world.create_layer("magnets"), world.create_layer("wood")
    world.set_layer_collision(magnets, wood, False)
    magnet = world.spawn(Body(collision_group=3), Shape(Circle(0.1), Shape(ROOM, field=Gravity((1, 0)), layer=magnets)))
    iron, apart = (world.spawn(Body(position=(0, y)), BALL) for y in (1, 2))
    others = [world.spawn(Body(position=(0, 3)), BALL, LayerMembership(wood)), magnet, apart]
    others += [world.spawn(Body(position=(0, 4), collision_group=3), BALL), world.spawn(Body("kinematic"), BALL)]
    others[-1].position = (0, 5)
    world.set_body_collision(magnet, apart, False)
    assert [each.b for each in world.step(count=60).began if each.b is iron] == [iron]
    assert iron.velocity.x == approx(1) and all(each.velocity == (0, 0) for each in others)


def test_a_stack_stands_on_the_side_of_a_planet_and_a_lift_pumps_no_energy():
    world = World()
    world.spawn(Body("static"), Shape(Box(10, 10), Shape(Circle(20), field=Gravity(pull=10))))
    boxes = [world.spawn(Body(position=(5.25 + index / 2, 0)), Shape(Box(0.5, 0.5))) for index in range(8)]
    zone(world, Gravity((0, 9.81)), position=(100, -10))
    ball = world.spawn(Body(position=(100, 2)), BALL)
    heights = [(world.step(count=3), ball.position.y)[1] for _ in range(600)]
    assert tuple(boxes[-1].position) == approx((8.75, 0), abs=0.02) and max(heights[-60:]) == approx(2, rel=0.15)


CHANGES = {
    "goes": lambda world, field: world.destroy(field),
    "is teleported": lambda world, field: setattr(field, "position", (100, 0)),
    "is disabled": lambda world, field: setattr(field, "enabled", False),
    "changes": lambda world, field: setattr(field, "shape", field.shape.replace(field=Gravity((1, 0)))),
    "is joined by another": lambda world, field: zone(world, Fluid(9, flow=(1, 0))),
}


@pytest.mark.parametrize("motion", ["static", "kinematic", "dynamic"])
@pytest.mark.parametrize("change", CHANGES)
def test_a_sleeper_wakes_when_its_field(change, motion):
    world = World(sleep=True)
    field = zone(world, Gravity(), motion=motion, gravity_scale=0)
    zone(world, Gravity(), position=(0, 50))
    ball, far = world.spawn(Body(), BALL), world.spawn(Body(position=(0, 50)), BALL)
    world.step(count=40)
    assert ball.sleeping and far.sleeping
    CHANGES[change](world, field)
    world.step()
    assert ball.velocity.length > 0.01 and far.sleeping


def test_a_field_that_glides_in_wakes_a_sleeper():
    world = World(sleep=True, gravity=(0, 0))
    zone(world, Gravity((0, 1)), Box(2, 2), "kinematic", position=(-3, 0), velocity=(2, 0))
    ball = world.spawn(Body(), BALL)
    world.step(count=40)
    assert ball.sleeping
    world.step(count=120)
    assert ball.velocity.y == approx(1, abs=0.02)


def test_fields_survive_every_kind_of_copy(tmp_path):
    world = World(sleep=True)
    ocean = Shape(Circle(3), field=Fluid(2, drag=1, flow=(0.1, 0)))
    world.spawn(Body(angular_velocity=0.2), Shape(Circle(2), ocean, Shape(ROOM, field=Gravity(pull=9, radius=2))))
    world.bodies[0].motion = "kinematic"
    for x in (-1, 0, 1):
        world.spawn(Body(position=(x, 3.2)), Shape(Box(0.9, 0.3), rolling_resistance=0.1))
    world.step(count=20)
    world.save(tmp_path / "planet.json")
    loaded, batch = World.load(tmp_path / "planet.json"), world.batch(2)
    assert [each.shape for each in loaded.bodies] == [each.shape for each in world.bodies]
    data = Snapshot.from_bytes(world.snapshot().to_bytes())
    copies = [World.from_snapshot(data), copy.deepcopy(world), pickle.loads(pickle.dumps(world))]
    for each in (world, batch, *copies):
        each.step(count=60)
    assert {each.state_hash() for each in (*copies, World.from_snapshot(batch.snapshot(1)))} == {world.state_hash()}


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("acceleration", lambda: Gravity(9.81)),
        ("pull", lambda: Gravity(pull=math.nan)),
        ("radius", lambda: Gravity(pull=1, radius=0)),
        ("add", lambda: Gravity(add="no")),
        ("density", lambda: Fluid(-1)),
        ("drag", lambda: Fluid(1, drag=math.inf)),
        ("flow", lambda: Fluid(1, flow=2)),
        ("field", lambda: Shape(ROOM, field=Fluid)),
        ("parts", lambda: Shape(ep.Segment((0, 0), (1, 0)), field=Gravity())),
        ("sensor", lambda: Shape(ROOM, field=Gravity()).replace(sensor=False)),
    ],
)
def test_a_bad_field_is_refused_by_name(name, make):
    with pytest.raises(ep.InvalidValueError, match=f"^{name}"):
        make()
