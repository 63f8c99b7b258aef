"""The kernel's short ways give what the Python beside them does."""

import math
import pickle

import numpy as np
import pytest

from ecs_physics import Body, Box, Capsule, Circle, Shape, StaleHandleError, TileGrid, Vec2, World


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
