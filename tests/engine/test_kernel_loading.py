"""What is checked when the library is imported and the kernel is called, and what happens without the kernel."""

import dataclasses
import os
import subprocess
import sys

import numpy as np
import pymunk
import pytest
from helpers import put

import ecs_physics as ep
from ecs_physics.engine import access, chipmunk
from ecs_physics.engine.model import POINT
from ecs_physics.engine.tables import CONTACT

needs_kernel = pytest.mark.skipif(not ep.accelerated, reason="needs the compiled kernel")


@needs_kernel
def test_the_kernel_checks_its_arguments():
    world = ep.World()
    put(world, ep.Circle(1))
    native, slots = world._registry.space.kernel, np.zeros(1, np.int64)
    arrays = dataclasses.astuple(world.scan((0, 0), [0, 1], 1))
    for call, error in [
        (lambda: native.edit(access.WAKE, slots + 99, None, None), IndexError),
        (lambda: native.edit(access.SET_MOTOR, slots, 1.0, None), IndexError),
        (lambda: native.edit(access.EDIT_KINDS, slots, None, None), ValueError),
        (lambda: native.edit(access.SET_SPIN, slots, np.zeros(1, np.float32), None), ValueError),
        (lambda: native.read(access.READ_POSITION, slots, (0, 0), np.zeros(1)), ValueError),
        (lambda: native.disturb(-1), IndexError),
        (lambda: native.reload(np.zeros(1, np.int32)), TypeError),
        (lambda: native.scan((0, 0), np.zeros(3), 1, 1, 0, arrays), ValueError),
        (lambda: native.raycast_many(np.zeros((2, 2)), np.zeros((1, 2)), 1, 0, arrays), ValueError),
        (lambda: native.near(POINT[:-1], (0, 0), 0, 1, 1, 0, False), ValueError),
        (lambda: native.load(bytes(3), b"", b""), TypeError),
        (lambda: native.load(bytes(CONTACT.itemsize)), ValueError),
        (lambda: type(native)().step(0.1), RuntimeError),
    ]:
        with pytest.raises(error):
            call()


@needs_kernel
def test_any_difference_from_pymunks_declarations_is_noticed():
    from ecs_physics.engine.kernel import _native

    wrong = ["function;cpSpaceStep;void(*)(cpSpace *, float)", "function;cpGone;void(*)(void)", "size;cpVect;8"]
    wrong += ["offset;cpVect.y;0", "offset;cpVect.z;16"]
    assert chipmunk.mismatches("\n".join([*_native.assumptions().splitlines(), *wrong])) == wrong


def test_the_portable_path_warns_once():
    script = "import ecs_physics as ep; ep.World().step(), ep.World().step(); print(ep.accelerated)"
    environment = os.environ | {"ECS_PHYSICS_KERNEL": "0"}
    result = subprocess.run(
        [sys.executable, "-W", "always", "-c", script], env=environment, capture_output=True, text=True
    )
    assert result.stdout == "False\n" and result.stderr.count("unset that") == 1


def imported_after(change):
    """Import the library in a process whose pymunk has been changed, and step a world."""
    script = f"import pymunk, sys; {change}; import ecs_physics as ep; ep.World().step(); print(ep.accelerated)"
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)


@needs_kernel
def test_the_twin_takes_over_if_pymunks_private_bindings_are_gone():
    result = imported_after("sys.modules['pymunk._chipmunk_cffi'] = None")
    assert result.stdout == "False\n" and chipmunk.REMEDY in result.stderr


def test_a_pymunk_that_would_give_wrong_results_stops_the_import():
    result = imported_after("pymunk.Space.reindex_shape = lambda space, shape: None")
    complaint = result.stderr.splitlines()[-1]
    assert complaint.startswith("ImportError") and pymunk.version in complaint and chipmunk.REMEDY in complaint


def grown(box, margin):
    return pymunk.BB(box.left - margin, box.bottom - margin, box.right + margin, box.top + margin)


def distances_changed(change):
    return lambda query: lambda *given: query(*given)._replace(distance=change(query(*given).distance))


FAULTS = {
    "a mutable vector": (pymunk, "Vec2d", lambda _: dataclasses.make_dataclass("Vec2d", "xy")),
    "boxes that touch miss": (pymunk.Space, "bb_query", lambda f: lambda s, box, only: f(s, grown(box, -1e-9), only)),
    "boxes are padded": (pymunk.Space, "bb_query", lambda f: lambda s, box, only: f(s, grown(box, 1e-9), only)),
    "shapes are found twice": (pymunk.Space, "bb_query", lambda f: lambda *given: 2 * f(*given)),
    "a filter selects nothing": (pymunk, "ShapeFilter", lambda f: lambda: f(mask=0)),
    "a move waits for a step": (pymunk.Space, "reindex_shape", lambda _: lambda space, shape: None),
    "a removal waits for a step": (pymunk.Space, "remove", lambda _: lambda space, shape: None),
    "a method is gone": (pymunk.Segment, "unsafe_set_endpoints", lambda _: None),
    "distances have no sign": (pymunk.Shape, "point_query", distances_changed(abs)),
    "distances are coarse": (pymunk.Shape, "point_query", distances_changed(lambda value: round(value, 7))),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_any_difference_in_pymunks_behaviour_is_noticed(fault, monkeypatch):
    chipmunk.check_behaviour()
    owner, name, spoil = FAULTS[fault]
    monkeypatch.setattr(owner, name, spoil(getattr(owner, name)))
    with pytest.raises(ImportError, match="needs a pymunk whose"):
        chipmunk.check_behaviour()
