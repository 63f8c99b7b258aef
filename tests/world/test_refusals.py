"""Bad input is refused by name and changes nothing; extreme input never takes the interpreter down."""

import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import put, run
from pytest import approx

from ecs_physics import Body, Box, Circle, InvalidValueError, Shape, SimulationError, UserData, World

NOT_NUMBERS = [math.nan, math.inf, -math.inf, 10**400, "1", [], 1j, True]
NOT_POINTS = [None, 1, "ab", (1,), (1, 2, 3), {1, 2}, (2e9, 0), *((0, value) for value in NOT_NUMBERS)]
BODY = {
    "motion": ["flying", None, 2], "position": NOT_POINTS, "velocity": NOT_POINTS, "angle": NOT_NUMBERS,
    "angular_velocity": NOT_NUMBERS, "mass": [0, -1, *NOT_NUMBERS], "gravity_scale": NOT_NUMBERS,
    "linear_damping": [-1, *NOT_NUMBERS], "angular_damping": [-1, *NOT_NUMBERS], "fixed_rotation": ["no"],
    "bullet": ["no"], "name": [5, ""],
}  # fmt: skip
SHAPE = {name: [-1, *NOT_NUMBERS] for name in ("density", "friction", "restitution")} | {
    "sensor": ["no"], "one_way": [(0, 0), True], "surface_velocity": NOT_POINTS, "layer": [1],
}  # fmt: skip
WORLD = {name: [0, -1, *NOT_NUMBERS] for name in ("dt", "length_unit", "iterations", "substeps", "max_steps")} | {
    "gravity": NOT_POINTS, "bounce_threshold": [-1, math.nan], "sleep": ["no"], "simd": ["no"],
}  # fmt: skip


@pytest.mark.parametrize(
    ("make", "table"),
    [(Body, BODY), (lambda **given: Shape(Circle(1), **given), SHAPE), (World, WORLD), (World.attach, WORLD)],
)
def test_a_constructor_names_the_argument_that_it_refuses(game, make, table):
    for name, values in table.items():
        for value in values:
            with pytest.raises(InvalidValueError, match=f"{name} must be .*, got "):
                make(**{name: value})
    World.attach().close()


def bad_calls(world, body):
    """Each argument's name, a call that takes it, and values to refuse."""
    group = world.group([body])
    yield from [(name, lambda value, name=name: setattr(body, name, value), bad) for name, bad in BODY.items()]
    not_pushes = [value for value in NOT_POINTS if value != (2e9, 0)]
    yield "force", body.apply_force, not_pushes
    yield "impulse", body.apply_impulse, [*not_pushes, (1e300, 0)]
    yield "torque", body.apply_torque, NOT_NUMBERS
    yield "point", lambda value: body.apply_impulse((1, 0), value), NOT_POINTS[1:]
    yield "point", lambda value: body.apply_force((1, 0), value), NOT_POINTS[1:]
    yield "name", lambda value: setattr(body, "name", value), ["floor"]
    yield "name", lambda value: world.spawn(Body(name=value)), ["floor"]
    yield "shape", lambda value: setattr(body, "shape", value), [Circle(1)]
    yield "layer", lambda value: setattr(body, "layer", value), ["default", 1, None]
    yield "gravity", lambda value: setattr(world, "gravity", value), NOT_POINTS
    yield "dt", world.step, [-1, 1e-300, *NOT_NUMBERS]
    yield "count", lambda value: world.step(count=value), [-1, 1.5, None, *NOT_NUMBERS]
    yield "elapsed", world.advance, [-1, None, *NOT_NUMBERS]
    yield "name", world.create_layer, [None, 1, ""]
    yield "enabled", lambda value: world.set_layer_collision(body.layer, body.layer, value), ["no", None]
    yield "body_or_joint", world.destroy, [None, body.entity, body.layer]
    yield "start", lambda value: world.raycast(value, (0, 0)), NOT_POINTS
    yield "end", lambda value: world.raycast_all((0, 0), value), NOT_POINTS
    yield "point", world.query_point, NOT_POINTS
    yield "ends", lambda value: world.raycast_many((0, 0), [(1.5, 1), value]), NOT_POINTS[:-1]
    yield "angles", lambda value: world.scan((0, 0), [0.5] * 20 + [value], 1), NOT_NUMBERS[:-1]
    yield "distance", lambda value: world.scan((0, 0), [0], value), [-1, *NOT_NUMBERS]
    for name in ("positions", "velocities", "angles", "angular_velocities"):
        yield name, getattr(group, f"set_{name}"), [None, [math.nan], [(0, math.nan)], np.zeros((2, 2)), [1, 2, 3]]
    yield "forces", group.apply_forces, [[(math.inf, 0)]]
    yield "impulses", group.apply_impulses, [[(math.inf, 0)], [(1e300, 0)]]
    wrong = [(), (Shape(Circle(1)),), (Body(), Body()), (Body(), Circle(1)), (Body(), body.layer), (Body(), UserData)]
    yield "components", lambda value: world.spawn(*value), wrong


def test_a_refused_call_changes_nothing():
    outcomes = []
    for refusing in (False, True):
        world = World()
        world.spawn(Body("static", position=(0, -99), name="floor"), Shape(Box(9, 1)))
        body = put(world, Circle(1), motion="dynamic")
        body.apply_torque(1)
        for name, call, values in bad_calls(world, body) if refusing else ():
            for value in values:
                with pytest.raises(InvalidValueError, match=name):
                    call(value)
        world.step(count=61)
        newcomer = world.spawn(Body())
        assert body.velocity.y == approx(-9.81 * 61 / 60)
        outcomes.append((world.state_hash(), newcomer.id, newcomer.entity, len(world.layers), world.alpha))
    assert outcomes[0] == outcomes[1]


@pytest.mark.parametrize("settings", [{}, {"substeps": 3}, {"sleep": True}])
@pytest.mark.parametrize("push", [lambda body: body.apply_force((1e308, 0)), lambda body: body.apply_torque(1e308)])
def test_a_runaway_is_named_and_put_to_rest_and_blinds_no_query(settings, push):
    world = World(**settings)
    floor, crate = put(world, Box(20, 1), (0, -0.5)), put(world, Box(1, 1), (5, 0.5), motion="dynamic")
    rocket = world.spawn(Body(position=(0, 0.5), mass=1e-6, name="rocket"), Shape(Box(1, 1)))
    assert len(run(world, 60)[0]) == 2
    place = rocket.position
    push(rocket)
    with pytest.raises(SimulationError, match="rocket"):
        world.step(count=3)
    assert (rocket.position, rocket.velocity, rocket.angular_velocity) == (approx(place, abs=1e-6), (0, 0), 0)
    assert world.raycast((-5, 0.5), (9, 0.5)).body is rocket and world.raycast((5, 5), (5, -5)).body is crate
    assert run(world, 60) == ([], []) and floor.touching == [crate, rocket]
    assert (*rocket.position, *crate.position) == approx((0, 0.5, 5, 0.5), abs=0.01)


def test_extreme_values_take_no_optimised_interpreter_down():
    script = Path(__file__).with_name("extremes.py")
    done = subprocess.run([sys.executable, "-O", script], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout.strip()) == (0, "survived"), done.stderr[-2000:]
