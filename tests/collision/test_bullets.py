"""Fast bodies against thin, moving and many-pieced targets."""

import cmath
import math
import random

import pytest
from helpers import LOOSE, put, run
from pytest import approx

from ecs_physics import (
    Body,
    Box,
    Capsule,
    Chain,
    Circle,
    Polygon,
    Segment,
    Shape,
    TileGrid,
    Triangle,
    World,
    accelerated,
)

WALLS = {
    "box": Box(0.1, 400, (0.05, 0)),
    "segment": Segment((0, -200), (0, 200)),
    "chain": Chain([(0, y) for y in (-200, -1, 0, 1, 200)]),
    "tiles": TileGrid([[1, 0], [1, 1]] * 200, size=(0.05, 1), origin=(0, -200)),
    "notched": Polygon([(0, -200), (0.2, -200), (0.01, 0), (0.2, 200), (0, 200)]),
}
"""The near face of each is the line x = 0."""

SHOTS = {
    "ball": Circle(0.05),
    "speck": Circle(0.0005),
    "cube": Box(0.02, 0.02),
    "arrow": Box(0.8, 0.02),
    "pill": Capsule((-0.1, 0), (0.1, 0), 0.02),
    "dart": Triangle((0.2, 0), (0, 0.03), (0, -0.03)),
}
BALL = SHOTS["ball"]


def space(**settings):
    return World(gravity=(0, 0), **settings)


def fire(world, velocity, geometry=BALL, position=(0, 0), spin=0, angle=0, fixed_rotation=False, **material):
    body = Body(
        position=position,
        angle=angle,
        velocity=velocity,
        angular_velocity=spin,
        fixed_rotation=fixed_rotation,
        bullet=True,
    )
    return world.spawn(body, Shape(geometry, **material))


@pytest.mark.parametrize("collides, events, x", [(True, 1, 4.95), (False, 0, 20)])
def test_the_matrix_decides_whether_a_wall_stops_it(collides, events, x):
    world = space()
    wall, shot = put(world, Box(0.1, 4), (5.05, 0), world.create_layer("walls")), fire(world, (120, 0))
    world.set_layer_collision(wall.layer, shot.layer, collides)
    assert len(run(world, 10)[0]) == events and shot.position.x == approx(x, abs=0.003)


def test_a_layer_that_collides_with_nothing():
    world = space()
    layers = [world.create_layer(str(number)) for number in range(31)]
    for layer in layers:
        put(world, Box(0.1, 4), (layer.number, 0), layer, sensor=layer.number % 2 == 0)
    shot = fire(world, (600, 0))
    for layer in world.layers:
        world.set_layer_collision(shot.layer, layer, False)
    assert run(world, 6) == ([], []) and shot.position.x == approx(60)


def test_it_leaves_its_shooter_and_hits_the_next_body():
    world = space()
    shooter, victim = put(world, Box(1, 2), motion="dynamic"), put(world, Box(0.1, 2), (9, 0), motion="kinematic")
    shot = fire(world, (900, 0), position=(-0.3, 0))
    world.set_body_collision(shot, shooter, False)
    assert [contact.a for contact in run(world, 3)[0]] == [victim] and shooter.velocity == (0, 0)


@pytest.mark.parametrize("wall", WALLS)
@pytest.mark.parametrize("shot", SHOTS)
@pytest.mark.parametrize("speed", [15, 1000])
def test_head_on_it_stops_at_the_wall(wall, shot, speed):
    world = space()
    target, bullet = put(world, WALLS[wall], (3, 0)), fire(world, (speed, 0), SHOTS[shot], fixed_rotation=True)
    (contact,), ended = run(world, 20)
    assert not ended and bullet.bounds[2] == approx(3, abs=0.003) and abs(bullet.velocity) < 1e-3
    assert contact.a is target and contact.speed == approx(speed) and contact.normal == approx((-1, 0), abs=1e-6)
    assert contact.point == approx((3, 0), abs=0.011)


@pytest.mark.parametrize("restitution", [0.3, 1])
@pytest.mark.parametrize("substeps", [1, 4])
@pytest.mark.parametrize("unit", [1, 100])
def test_it_bounces_like_any_body(restitution, substeps, unit):
    world = space(substeps=substeps, length_unit=unit)
    put(world, Segment((3 * unit, -9 * unit), (3 * unit, 9 * unit)), friction=0)
    shot = fire(world, (600 * unit, 300 * unit), Circle(0.05 * unit), restitution=restitution)
    (contact,), ended = run(world, 4)
    assert shot.velocity / unit == approx((-600 * restitution, 300)) and len(ended) == 1
    assert contact.point / unit == approx((3, 2.95 / 2), abs=0.003)


@pytest.mark.parametrize("substeps", [1, 3])
def test_between_two_near_walls_it_keeps_its_speed(substeps):
    world = space(substeps=substeps)
    for x in (-0.2, 0.2):
        put(world, WALLS["segment"], (x, 0))
    shot = fire(world, (1000, 0), restitution=1)
    for _ in range(30):
        world.step()
        assert abs(shot.position.x) < 0.153 and abs(shot.velocity.x) == approx(1000)


@pytest.mark.parametrize("opening", [0.2, 1, 3])
@pytest.mark.parametrize("y", [0, 0.03])
def test_it_does_not_squeeze_out_of_a_corner(opening, y):
    world = space()
    put(world, Chain([(-50, -55 * opening), (5, 0), (-50, 55 * opening)]))
    shot = fire(world, (1000, 0), position=(0, y))
    run(world, 10)
    assert abs(shot.position.y) < (5 - shot.position.x) * opening


@pytest.mark.parametrize("motion", ["kinematic", "dynamic"])
@pytest.mark.parametrize("own, other", [(500, -500), (1000, 400), (0, -300), (-50, -900)])
def test_it_hits_a_thin_plate_that_moves(motion, own, other):
    world = space()
    plate = world.spawn(Body(motion, position=(20, 0), velocity=(other, 0), mass=1e6), Shape(Box(0.02, 4)))
    shot = fire(world, (own, 0))
    (contact,), _ = run(world, 10)
    assert contact.speed == approx(own - other) and shot.velocity == approx((other, 0), abs=1e-3)
    assert plate.position.x - shot.position.x == approx(0.06, abs=0.003)


@pytest.mark.parametrize("y, hits", [(-5, True), (-2, False), (0, False)])
def test_a_crossing_target_is_hit_only_if_it_is_there_in_time(y, hits):
    world = space()
    world.spawn(Body("kinematic", position=(5, y), velocity=(0, 600)), Shape(Box(0.1, 1)))
    fire(world, (600, 0))
    assert len(run(world, 1)[0]) == hits


def test_it_gives_its_momentum_to_a_crate():
    world = space()
    crate, shot = put(world, Box(1, 1), (30, 0), motion="dynamic"), fire(world, (800, 0))
    run(world, 5)
    assert crate.velocity.x == approx(800 * shot.mass / (shot.mass + crate.mass), rel=1e-4) == shot.velocity.x


@pytest.mark.parametrize("shot", ["cube", "arrow", "pill", "dart"])
@pytest.mark.parametrize("motion, drift", [("static", 0), ("kinematic", -40), ("dynamic", 0), ("dynamic", -40)])
def test_a_tumbling_shot_does_not_work_its_way_through_a_plate(shot, motion, drift):
    for angle in range(1, 7):
        world = space()
        plate = world.spawn(Body(motion, position=(5, 0), velocity=(drift, 0), mass=1e6), Shape(Box(0.01, 900)))
        bullet = fire(world, (900, 0), SHOTS[shot], angle=angle / 2, spin=40 * (angle - 3))
        assert run(world, 20)[0] and bullet.position.x < plate.position.x + 0.05


def test_one_that_spins_half_a_turn_a_step_does_not_hang_on_the_wall():
    world = space()
    put(world, WALLS["box"], (1, 0), friction=0)
    shot = fire(world, (20, 0), SHOTS["arrow"], spin=60 * math.pi, angle=1)
    run(world, 30)
    assert shot.velocity.x < 1 and shot.position.x < 1


def test_a_tip_that_is_caught_in_a_corner_of_tiles_comes_free():
    world = World()
    put(world, TileGrid([[1, 1, 1], [1, 0, 0], [1, 0, 0]]), friction=0)
    shot = fire(world, (0.07, -4), SHOTS["dart"], (1.0673, 1.184), spin=-0.5, angle=-33.36)
    run(world, 60)
    assert abs(shot.velocity.y) < 2 and shot.position.y > 1


def test_it_wakes_a_sleeping_target():
    world = space(sleep=True)
    crate = put(world, Box(0.1, 1), (30, 0), motion="dynamic")
    run(world, 60)
    assert crate.sleeping
    fire(world, (800, 0))
    assert len(run(world, 4)[0]) == 1 and crate.velocity.x > 10


def test_a_target_that_flees_through_a_wall_does_not_take_it_along():
    world = space()
    put(world, WALLS["segment"], (5, 0))
    target = world.spawn(Body(position=(1, 0), velocity=(500, 0)), Shape(Box(0.1, 1)))
    world.set_body_collision(target, world.bodies[0], False)
    shot = fire(world, (900, 0))
    run(world, 3)
    assert shot.position.x == approx(4.95, abs=0.003)


@pytest.mark.parametrize(
    "floor", [Box(400, 1, (0, -0.5)), Chain([(x, 0) for x in range(-2, 99)])], ids=["box", "chain"]
)
@pytest.mark.parametrize("geometry", [Circle(0.25), Box(0.5, 0.5)], ids=["ball", "crate"])
def test_on_a_floor_it_moves_as_any_other_body_does(floor, geometry):
    ends = []
    for bullet in (False, True):
        world = World()
        put(world, floor, friction=0.05)
        body = world.spawn(Body(position=(0, 0.25), bullet=bullet), Shape(geometry))
        run(world, 20)
        body.velocity = (40, 0)
        assert run(world, 60) == ([], [])
        ends.append(body.position)
    assert ends[1] == approx(ends[0], abs=0.01) and ends[0].x > 38


def test_pressed_onto_the_floor_it_slides_on_up_to_the_wall():
    world = space()
    put(world, Chain([(-5, 0), (25, 0), (25, 5)]), friction=0)
    shot = fire(world, (600, 0), position=(0, 0.049))
    for x in (10, 20, 24.95):
        shot.apply_impulse((0, -3 * shot.mass))
        world.step()
        assert shot.position == approx((x, 0.05), abs=0.003)


@pytest.mark.parametrize("substeps", [1, 4])
def test_it_reports_the_sensors_on_its_way_and_none_behind_the_wall(substeps):
    world = space(substeps=substeps)
    gates = [put(world, wall, (2 + index, 0), sensor=True) for index, wall in enumerate(WALLS.values())]
    wall = put(world, WALLS["box"], (8, 0))
    put(world, WALLS["box"], (9, 0), sensor=True)
    fire(world, (1000, 0))
    began, ended = run(world, 5)
    assert [contact.a for contact in began] == [*gates, wall] and [contact.a for contact in ended] == gates
    assert [contact.point.x for contact in began] == approx([2, 3, 4, 5, 6, 8], abs=0.06)
    assert [contact.sensor for contact in began] == [True] * 5 + [False]


@pytest.mark.parametrize("left, width, steps", [(5, 30, (1, 4)), (9.99, 0.5, (1, 2)), (-1, 8, (1, 2))])
def test_a_sensor_begins_and_ends_once_wherever_the_steps_fall(left, width, steps):
    world = space()
    put(world, Box(width, 40), (left + width / 2, 0), sensor=True)
    fire(world, (600, 0))
    (began,), (ended,) = run(world, 8)
    assert (began.step, ended.step) == steps


def test_a_sensor_bullet_reports_solids_and_flies_on():
    world = space()
    walls = [put(world, wall, (2 + index, 0)) for index, wall in enumerate(WALLS.values())]
    put(world, WALLS["box"], (9, 0), sensor=True)
    shot = fire(world, (600, 0), sensor=True)
    began, ended = run(world, 3)
    assert [contact.b for contact in began] == [contact.b for contact in ended] == walls
    assert all(contact.a is shot for contact in began) and shot.position.x == approx(30)


def test_a_kinematic_bullet_reports_what_it_cannot_be_stopped_by():
    world = space()
    wall = put(world, WALLS["box"], (5, 0))
    shot = world.spawn(Body("kinematic", velocity=(600, 0), bullet=True), Shape(BALL))
    (began,), (ended,) = run(world, 4)
    assert began.a is ended.a is wall and shot.position.x == approx(40)


@pytest.mark.parametrize("wall", ["box", "chain", "tiles"])
@pytest.mark.parametrize("shot, spin", [("ball", 0), ("cube", 50)])
@pytest.mark.parametrize("side", [-1, 1])
def test_a_one_way_wall_stops_it_from_one_side(wall, shot, spin, side):
    world = space()
    put(world, WALLS[wall], (5, 0), one_way=(side, 0), friction=0)
    bullet = fire(world, (700, 0), SHOTS[shot], spin=spin)
    assert bool(run(world, 6)[0]) == (bullet.position.x < 5) == (side < 0)


@pytest.mark.parametrize("short", [0.015, 0.02])
def test_one_that_just_fails_to_clear_a_one_way_platform_falls_back(short):
    world = World()
    put(world, Box(4, 0.5), (0, -0.25), one_way=(0, 1))
    shot = fire(world, (0, 0), position=(0, -0.2))
    run(world, 1)
    shot.position, shot.velocity = (0, 0.05 - short), (0, 0)
    run(world, 60)
    assert shot.position.y < -4


def test_it_is_drawn_between_its_start_and_the_wall():
    world = space()
    put(world, WALLS["box"], (4.05, 0))
    shot = fire(world, (1000, 0))
    world.advance(1.25 * world.dt)
    assert shot.render_position == approx((1, 0), abs=0.002)
    assert world.group([shot]).render_positions()[0] == approx((1, 0), abs=0.002)


def test_the_flag_and_the_shape_may_change_in_flight():
    world = space()
    world.spawn(Body(position=(15, 0), mass=1e9), Shape(WALLS["box"]))
    shot = fire(world, (600, 0), position=(-10, 0))
    world.step()
    shot.bullet = False
    world.step()
    shot.bullet, shot.shape = True, Shape(Circle(1))
    run(world, 3)
    assert shot.position.x == approx(14, abs=0.003)


def rattle(seed, steps):
    """One shot in a closed room of thin walls."""
    rng = random.Random(seed)
    world = World(gravity=(0, rng.choice([0, -9.81])), substeps=rng.choice([1, 1, 3]))
    sides, radius = rng.choice([3, 4, 7, 40]), rng.choice([3, 20])
    corners = [cmath.rect(radius, 2 * math.pi * index / sides) for index in range(sides)]
    edges = list(zip(corners, corners[1:] + corners[:1], strict=True))
    if rng.random() < 0.5:
        put(world, Chain([(corner.real, corner.imag) for corner in corners], loop=True))
    else:
        for a, b in edges:
            put(world, Segment((a.real, a.imag), (b.real, b.imag)))
    geometry = rng.choice([*SHOTS.values(), *SHOTS.values(), *(each for each in LOOSE if each.area)])
    velocity = cmath.rect(rng.choice([20, 200, 1000]), rng.uniform(0, 7))
    material = {"restitution": rng.choice([0, 0.5, 1]), "friction": rng.choice([0, 0.6])}
    spin = rng.choice([0, 0, 10, 300])
    shot = fire(world, (velocity.real, velocity.imag), geometry, spin=spin, angle=rng.uniform(0, 7), **material)
    for step in range(steps):
        world.step()
        left, bottom, right, top = shot.bounds
        middle = complex(left + right, bottom + top) / 2
        outside = max(((middle - a) / (b - a)).imag * -abs(b - a) for a, b in edges)
        assert outside < math.hypot(right - left, top - bottom) / 2, f"left the room at step {step}"


@pytest.mark.parametrize("seed", range(100 if accelerated else 25))
def test_no_shot_leaves_a_closed_room(seed):
    rattle(seed, 60)
