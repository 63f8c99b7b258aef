"""Nothing passes through a static body, however it is thrown or driven."""

import itertools
import math
import random

import pytest
import shapely
from motion_stage import DT, Stage, log_uniform, polar, scaled
from pytest import approx

from ecs_physics import (
    Body,
    Box,
    Capsule,
    Chain,
    Circle,
    Hinge,
    Polygon,
    Segment,
    Shape,
    Slider,
    TileGrid,
    Triangle,
    Vec2,
    World,
)

THROWN = {
    "circle": Circle(0.5),
    "box": Box(1, 0.7),
    "plank": Box(1, 0.06),
    "capsule": Capsule((-0.4, 0), (0.4, 0), 0.1),
    "triangle": Triangle((-0.4, -0.2), (0.5, -0.2), (-0.1, 0.4)),
    "ell": Polygon([(-0.3, -0.3), (0.5, -0.3), (0.5, 0.1), (0.1, 0.1), (0.1, 0.5), (-0.3, 0.5)]),
    "grid": TileGrid([[0, 1, 0], [1, 1, 1], [0, 1, 0]], size=(0.3, 0.3), origin=(-0.45, -0.45)),
    "dumbbell": [Circle(0.15, (-0.35, 0)), Box(0.7, 0.08), Circle(0.15, (0.35, 0))],
    "segment": Segment((-0.5, 0), (0.5, 0)),
    "chain": Chain([(-0.4, -0.2), (-0.2, 0), (0.2, 0), (0.4, 0.2)]),
}
"""Each is about a metre across, and has its origin in itself."""

SQUARE = [(-3, -3), (3, -3), (3, 3), (-3, 3)]
STAR = [polar(3 if i % 2 else 6, i * math.pi / 5) for i in range(10)]
WEDGE = [(-3, -2), (20, 0), (-3, 2)]
RING = [polar(3, i * math.pi / 24) for i in range(48)]


def sides(corners):
    return [(Vec2(*a), Vec2(*b)) for a, b in zip(corners, corners[1:] + corners[:1], strict=True)]


def slab(a, b, thickness):
    """A box on the outside of a room's side."""
    middle = (a + b) / 2 - (b - a).perpendicular_normal() * thickness / 2
    return Box((b - a).length + 2 * thickness, thickness, middle, (b - a).angle)


def border(count):
    return [[row in (0, count - 1) or col in (0, count - 1) for col in range(count)] for row in range(count)]


ROOMS = {
    "boxes": (SQUARE, [slab(a, b, 0.1) for a, b in sides(SQUARE)]),
    "foil": (SQUARE, [slab(a, b, 0.002) for a, b in sides(SQUARE)]),
    "segments": (SQUARE, [Segment(a, b) for a, b in sides(SQUARE)]),
    "capsules": (STAR, [Capsule(a, b, 0.02) for a, b in sides(STAR)]),
    "grid": (SQUARE, [TileGrid(border(26), size=(0.25, 0.25), origin=(-3.25, -3.25))]),
    "star": (STAR, [Chain(STAR, loop=True)]),
    "wedge": (WEDGE, [Chain(WEDGE, loop=True)]),
    "ring": (RING, [Chain(RING, loop=True)]),
}
"""The outline of the free space, and a geometry for each body around it."""


def sized(parts, size):
    return [scaled(part, size) for part in (parts if isinstance(parts, list) else [parts])]


THROWS = list(itertools.product(ROOMS, THROWN, range(2)))
RARE_THROWS = [("wedge", "triangle", 7), ("ring", "segment", 14), ("grid", "segment", 19), ("foil", "segment", 11)]
RARE_THROWS += [("star", "ell", 10), ("foil", "ell", 69), ("ring", "ell", 62), ("wedge", "ell", 110)]
"""A slide into a wedge, one round a bowl, lines that lie flat on a wall, and hooks that are stopped as they spin."""


@pytest.mark.parametrize(("room", "thrown", "seed"), THROWS + RARE_THROWS)
def test_nothing_that_is_thrown_leaves_a_room(room, thrown, seed):
    rng = random.Random(f"{room} {thrown} {seed}")
    outline, walls = ROOMS[room]
    inside = shapely.Polygon(outline)
    for trial in range(4):
        stage = Stage.any(rng, gravity=rng.choice([0, 9.81]), substeps=rng.choice([None, None, 3]))
        for wall in walls:
            stage.fix(wall)
        heading = rng.choice([rng.uniform(-4, 4), Vec2(*rng.choice(outline)).angle])
        body = stage.add(
            sized(THROWN[thrown], log_uniform(rng, 0.04, 1.5)),
            angle=rng.choice([0, rng.uniform(-4, 4)]),
            velocity=polar(rng.choice([1000, log_uniform(rng, 3, 1000)]), heading),
            spin=rng.choice([0, rng.uniform(-20, 20), rng.uniform(-300, 300)]),
            restitution=rng.choice([0, 0.5, 1]),
            friction=rng.choice([0, 0.6]),
            bullet=rng.random() < 0.25,
        )
        for step in range(40):
            stage.step()
            assert inside.distance(shapely.Point(stage.position(body))) < 0.02, (trial, step)


def test_a_plank_that_tumbles_into_a_sharp_corner_of_lines_stays_in_it():
    stage, corner = Stage(gravity=0), [(-6, -6), (6, 0), (-6, 6)]
    stage.fix(Chain(corner))
    plank = stage.add(Box(1, 0.06), (0, 0.2), angle=1.6, velocity=(30, 0), friction=0)
    stage.step(count=120)
    assert plank.position.x < 6


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("room", ["boxes", "grid", "star"])
def test_a_crowd_of_fast_bodies_knocks_none_out_of_a_room(room, seed):
    rng = random.Random(f"{room} {seed}")
    outline, walls = ROOMS[room]
    stage, inside = Stage.any(rng), shapely.Polygon(outline)
    for wall in walls:
        stage.fix(wall)
    bodies = [
        stage.add(
            sized(THROWN[rng.choice(["circle", "box", "capsule", "triangle"])], rng.uniform(0.15, 0.7)),
            (i % 4 - 1.5, i // 4 - 1.5),
            velocity=polar(log_uniform(rng, 1, 300), rng.uniform(-4, 4)),
            mass=log_uniform(rng, 0.1, 100),
            restitution=rng.choice([0, 0.6]),
            bullet=i % 3 == 0,
        )
        for i in range(16)
    ]
    for step in range(60):
        stage.step()
        assert inside.distance(shapely.points([stage.position(body) for body in bodies])).max() < 0.02, step


WALLS = {
    "box": Box(0.05, 60, center=(2.025, 0)),
    "segment": Segment((2, -30), (2, 30)),
    "chain": Chain([(2, y / 2) for y in range(-60, 61)]),
    "grid": TileGrid([[1, row % 2] for row in range(120)], size=(0.5, 0.5), origin=(2, -30)),
}
"""Each has its face at x = 2."""


@pytest.mark.parametrize("speed", [0.8, 6, 45, 150, 1000])
@pytest.mark.parametrize("driven", [Circle(0.25), Box(0.5, 0.9), Capsule((0, -0.3), (0, 0.3), 0.25)], ids=repr)
@pytest.mark.parametrize("wall", WALLS)
def test_a_body_that_is_driven_into_a_wall_stays_out_of_it_and_slides(wall, driven, speed):
    rng = random.Random(f"{wall} {driven} {speed}")
    stage = Stage.any(rng, gravity=0)
    stage.fix(WALLS[wall], friction=0)
    body = stage.add(driven, (1.2, -5), fixed_rotation=True, bullet=rng.random() < 0.5)
    for _ in range(120):
        body.velocity = stage.to_world((speed, 3))
        stage.step()
        assert stage.position(body).x < 1.75 + 0.005
    # The step in which it arrives may be cut short.
    assert stage.position(body).x == approx(1.75, abs=0.01) and stage.position(body).y == approx(1, abs=3 * DT + 0.01)


@pytest.mark.parametrize("speed", [2, 15, 200])
@pytest.mark.parametrize("opening", [0.2, 0.8, 1.3])
def test_a_disc_that_is_driven_into_a_corner_stops_where_it_touches_both_sides(opening, speed):
    stage = Stage(gravity=0)
    stage.fix(Chain([polar(-8, opening), (0, 0), polar(-8, -opening)]), friction=0)
    disc = stage.add(Circle(0.3), (-3, 0.1))
    for _ in range(150):
        disc.velocity = speed, 0
        stage.step()
    assert tuple(disc.position) == approx((-0.3 / math.sin(opening), 0), abs=0.01 / math.sin(opening))


@pytest.mark.parametrize("speed", [3, 12])
def test_a_driven_body_does_not_press_a_crate_into_a_wall(speed):
    stage = Stage(gravity=0)
    stage.fix(WALLS["segment"])
    crate, robot = stage.add(Box(0.5, 0.5), (1, 0)), stage.add(Box(0.6, 0.6), fixed_rotation=True)
    for _ in range(120):
        robot.velocity = speed, 0
        stage.step()
    assert (crate.position.x, robot.position.x) == approx((1.75, 1.2), abs=0.02)


@pytest.mark.parametrize("seed", range(12))
def test_what_is_dropped_on_hills_of_lines_stays_above_them(seed):
    rng = random.Random(seed)
    stage = Stage.any(rng)
    hills = [(-12, 40), *[(x, rng.uniform(-0.8, 0.8)) for x in range(-11, 12)], (12, 40)]
    stage.fix(Chain(hills))
    names = [name for name in THROWN if name not in ("segment", "chain")]
    bodies = [
        stage.add(sized(THROWN[name], rng.uniform(0.08, 0.6)), (2 * i - 7.5, rng.uniform(2, 25)), angle=i)
        for i, name in enumerate(names)
    ]
    stage.step(count=240)
    assert shapely.Polygon(hills).contains(shapely.points([stage.position(body) for body in bodies])).all()


@pytest.mark.parametrize("speed", [1, 30])
def test_a_motor_of_unlimited_strength_stalls_at_a_wall(speed):
    world = World()
    world.spawn(Body("static", position=(1.5, 1)), Shape(Box(1, 1)))
    bar, piston = (
        world.spawn(Body(position=at), Shape(form)) for at, form in [((0, 0), Box(4, 0.2)), ((-3, 1), Box(1, 0.5))]
    )
    world.set_body_collision(bar, piston, False)
    world.connect(Hinge(bar, None, (0, 0), motor_speed=speed))
    world.connect(Slider(piston, None, (1, 0), motor_speed=speed))
    world.step(count=300)
    # The bar's corner, at (2, 0.1) in its own frame, has come up to the underside of the box.
    assert bar.to_world((2, 0.1)).y == pytest.approx(0.5, abs=0.005)
    assert piston.position.x == pytest.approx(0.5, abs=0.005)
