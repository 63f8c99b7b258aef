"""Many bodies at once."""

import numpy as np
import pytest
from helpers import put
from pytest import approx

from ecs_physics import Body, Box, Circle, InvalidValueError, Shape, StaleHandleError, World

READERS = {
    "entities": "entity", "positions": "position", "angles": "angle", "velocities": "velocity",
    "angular_velocities": "angular_velocity", "render_positions": "render_position", "render_angles": "render_angle",
}  # fmt: skip
WRITERS = {
    "set_positions": (2, lambda body, row: setattr(body, "position", row)),
    "set_angles": (0, lambda body, row: setattr(body, "angle", row)),
    "set_velocities": (2, lambda body, row: setattr(body, "velocity", row)),
    "set_angular_velocities": (0, lambda body, row: setattr(body, "angular_velocity", row)),
    "apply_forces": (2, Body.apply_force),
    "apply_impulses": (2, Body.apply_impulse),
}


def mixed_world():
    """Every kind of body, one of them asleep, half way through a step."""
    world = World(gravity=(0, 0), sleep=True)
    moving = {"velocity": (0, 1), "angular_velocity": 1}
    kinds = [{"motion": "static"}, {"motion": "kinematic", **moving}, moving, {"fixed_rotation": True, "mass": 7}, {}]
    for index, arguments in enumerate(kinds):
        world.spawn(Body(position=(50 * index, 0), angle=index, **arguments), Shape(Box(1, 2, (1, 0))))
    world.step(count=40)
    world.advance(1.5 * world.dt)
    return world


def state_of(world):
    return np.column_stack([[getattr(body, name) for body in world.bodies] for name in [*READERS.values(), "sleeping"]])


@pytest.mark.parametrize(("reader", "name"), READERS.items())
def test_a_reader_gives_a_new_array_of_each_bodys_value(reader, name):
    world = mixed_world()
    bodies = world.bodies[::-1]
    read = getattr(world.group(iter(bodies)), reader)
    read()[:] = 0
    assert np.array_equal(read(), [getattr(body, name) for body in bodies]) and bodies[0].sleeping


@pytest.mark.parametrize("writer", WRITERS)
def test_a_writer_does_what_each_body_would(writer):
    (width, write_one), grouped, single = WRITERS[writer], mixed_world(), mixed_world()
    rows = np.random.default_rng(0).uniform(-50, 50, (5, width) if width else 5)
    getattr(grouped.group(), writer)(rows)
    for body, row in zip(single.bodies, rows, strict=True):
        write_one(body, row)
    for _ in range(3):
        assert state_of(grouped) == approx(state_of(single))
        assert all(grouped.query_point(body.to_world((1, 0))) == [body] for body in grouped.bodies)
        grouped.advance(0.7 / 60), single.advance(0.7 / 60)


def test_a_group_keeps_its_order_through_sleep_and_removals(yard):
    boxes = [put(yard, Box(1, 1), (2 * index, 0.5 + index), motion="dynamic") for index in range(6)]
    members = boxes[:0:-1]
    group = yard.group(members)
    yard.destroy(boxes[0])
    for index in range(40):
        put(yard, Circle(0.1), (index, 50))
    yard.step(count=80)
    assert {box.sleeping for box in members} == {True, False}
    assert np.array_equal(group.positions(), [box.position for box in members])
    group.set_velocities((0, 3))
    assert all(box.velocity == (0, 3) and not box.sleeping for box in members)


def test_a_destroyed_member_makes_every_call_stale(space):
    doomed = space.spawn(Body(name="doomed"))
    group = space.group()
    space.destroy(doomed)
    heir = space.spawn(Body())
    calls = [(name, ()) for name in READERS] + [
        (name, ((1, 1) if width else 1,)) for name, (width, _) in WRITERS.items()
    ]
    for name, arguments in calls:
        with pytest.raises(StaleHandleError, match="doomed"):
            getattr(group, name)(*arguments)
    assert (heir.position, heir.velocity) == ((0, 0), (0, 0))


def test_an_empty_group_works_and_a_repeated_member_is_refused(space):
    body, empty = space.spawn(Body()), space.group([])
    assert (len(empty), empty.positions().shape, empty.render_angles().shape) == (0, (0, 2), (0,))
    for name, (width, _) in WRITERS.items():
        getattr(empty, name)(np.zeros((0, 2) if width else 0))
    with pytest.raises(InvalidValueError, match="twice"):
        space.group([body, body])
