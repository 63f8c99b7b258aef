"""The kernel's short ways give what the Python beside them does."""

import math
import pickle

import numpy as np
import pytest

from ecs_physics import Body, Box, Capsule, Circle, Shape, StaleHandleError, TileGrid, Vec2, World

BOX = Box(0.5, 0.5)


def test_a_bodys_readings_are_those_of_its_group():
    world = World()
    for x in range(20):  # The table of bodies grows meanwhile.
        world.spawn(Body(position=(3 * x, 1), angle=x, velocity=(x, -1), angular_velocity=-x), Shape(Box(1, 1)))
    world.advance(0.04)
    group = world.group()
    for one, many in [
        ("position", "positions"),
        ("angle", "angles"),
        ("velocity", "velocities"),
        ("angular_velocity", "angular_velocities"),
        ("render_position", "render_positions"),
        ("render_angle", "render_angles"),
    ]:
        assert np.array_equal([getattr(body, one) for body in group.bodies], getattr(group, many)())
        assert getattr(Body, one).__doc__
    position = group.bodies[3].position
    assert type(position) is Vec2 and hash(position) == hash((position.x, position.y))


def test_a_body_that_is_not_alive_is_read_as_ever():
    class Hollow(Body):
        def __init__(self):
            pass

    world, body = World(), Body(position=(1, 2), angle=3)
    assert (body.position, body.angle) == ((1, 2), 3)
    world.spawn(body)
    world.close()
    with pytest.raises(StaleHandleError):
        _ = body.position
    for thing in (Hollow(), object()):
        with pytest.raises(AttributeError):
            Body.angle.fget(thing)


@pytest.mark.parametrize("probe", [None, Circle(0.3), Box(1, 1), Capsule((0, 0), (1, 0), 0.2)], ids=repr)
def test_tuples_and_lists_as_points_give_the_same_hit(probe):
    """Only tuples go the short way. Whole numbers bring ties, and starts inside."""
    world, random = World(), np.random.default_rng(3)
    world.spawn(Body("static", position=(0, -3)), Shape(TileGrid(random.random((3, 9)) < 0.6)))
    for x, y in random.integers(0, 9, (25, 2)).tolist():
        world.spawn(Body("static", position=(x, y)), Shape(Box(1, 1), Circle(0.5)))
    hits = 0
    for start, end in random.integers(-4, 20, (120, 2, 2)) / 2:
        angle = {} if probe is None else {"angle": [0, math.pi / 4][int(start[0]) % 2]}
        cast = world.raycast if probe is None else lambda *ray, **more: world.shape_cast(probe, *ray, **more)
        short, long = cast(tuple(start.tolist()), tuple(end.tolist()), **angle), cast(list(start), list(end), **angle)
        assert short == long
        if short:
            hits += 1
            assert (short.layer, short.cell, hash(short)) == (long.layer, long.cell, hash(long))
            last = short
    copy = pickle.loads(pickle.dumps(last))
    assert hits > 60 and (copy.point, copy.normal, copy.fraction) == (last.point, last.normal, last.fraction)


def _nearest_by_brute_force(world, start, end, ignored):
    """The fraction at which a ray first enters any body, all of which are discs."""
    best, way = None, np.subtract(end, start)
    for body in world.bodies:
        if body.enabled and body is not ignored:
            offset, radius = np.subtract(start, body.position), body.shape.parts[0].radius
            a, b, c = way @ way, offset @ way, offset @ offset - radius**2
            share = 0 if c < 0 else (-b - math.sqrt(b * b - a * c)) / a if b * b > a * c else -1
            if 0 <= share <= 1 and (best is None or share < best):
                best = share
    return best


def test_many_queries_between_changes_see_every_change():
    """So many rays make the kernel keep a grid of the shapes, which each change must outdate."""
    world, random = World(gravity=(0, 0)), np.random.default_rng(8)

    def add(motion):
        at, velocity = random.uniform(0, 12, (2, 2))
        return world.spawn(Body(motion, position=at, velocity=5 * velocity - 30), Shape(Circle(random.uniform(0.4, 1))))

    def pick(motion):
        return random.choice([body for body in world.bodies if body.motion == motion and body.enabled])

    def swap_kinds():
        pick("static").motion, pick("dynamic").motion = "dynamic", "static"

    for motion in ["static", "dynamic", "kinematic"] * 6:
        add(motion)
    start = world.snapshot()
    changes = [
        world.step,
        lambda: world.restore(start),
        swap_kinds,
        lambda: setattr(pick("static"), "motion", "kinematic"),
        lambda: (world.destroy(pick("static")), add("dynamic")),
        lambda: (world.destroy(pick("static")), add("static")),
        *(lambda kind=kind: setattr(pick(kind), "position", (6, 6)) for kind in ("static", "dynamic")),
        *(lambda kind=kind: setattr(pick(kind), "shape", Shape(Circle(2))) for kind in ("static", "kinematic")),
        *(lambda kind=kind: setattr(pick(kind), "enabled", False) for kind in ("static", "dynamic")),
        lambda: world.restore(start),
    ]
    for change in changes:
        change()
        for (begin, end), ignored in zip(random.uniform(-1, 13, (40, 2, 2)).tolist(), world.bodies * 3, strict=False):
            hit = world.raycast(tuple(begin), tuple(end), {"ignore": ignored})
            assert (hit and hit.fraction) == pytest.approx(_nearest_by_brute_force(world, begin, end, ignored))
            assert world.shape_cast(BOX, tuple(begin), tuple(end)) == world.shape_cast(BOX, begin, end)


def test_many_rays_see_a_cell_that_is_swapped_for_a_round_one():
    """A grid with round tiles is no terrain, and an edit replaces its pieces in place."""
    tiles = {1: Circle(0.2, (0.5, 0.5)), 2: Circle(0.4, (0.5, 0.5))}
    world = World()
    ground = world.spawn(Body("static"), Shape(TileGrid(np.ones((12, 12), int), tiles=tiles)))
    for number, radius in ((1, 0.2), (2, 0.4), (1, 0.2)):
        ground.set_tiles({(0, 3): number})
        for _ in range(20):
            assert world.raycast((3.8, -1), (3.8, 0.9)) is None or number == 2
            assert world.raycast((3.5, -1), (3.5, 1)).distance == pytest.approx(1.5 - radius)


def test_long_casts_stop_where_a_search_of_the_whole_way_does():
    world, random = World(), np.random.default_rng(9)
    world.spawn_many(Shape(Box(1, 1)), random.integers(0, 60, (150, 2)), motion="static")
    for start, end in random.integers(-5, 65, (150, 2, 2)).tolist():
        for goal in (end, [end[0], start[1]]):
            assert world.shape_cast(BOX, tuple(start), tuple(goal)) == world.shape_cast(BOX, start, goal)
