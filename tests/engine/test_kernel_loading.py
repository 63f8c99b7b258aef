"""What the compiled kernel checks when it is loaded and called, and what happens without it."""

import dataclasses
import os
import subprocess
import sys

import numpy as np
import pytest
from helpers import put

import ecs_physics as ep
from ecs_physics.engine import chipmunk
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
        (lambda: native.wake(slots + 99), IndexError),
        (lambda: native.disturb(-1), IndexError),
        (lambda: native.reload(np.zeros(1, np.int32)), TypeError),
        (lambda: native.scan((0, 0), np.zeros(3), 1, 1, 0, arrays), ValueError),
        (lambda: native.raycast_many(np.zeros((2, 2)), np.zeros((1, 2)), 1, 0, arrays), ValueError),
        (lambda: native.near(POINT[:-1], (0, 0), 0, 1, 1, 0, False, 0, 0), ValueError),
        (lambda: native.load(bytes(3), b"", b""), TypeError),
        (lambda: native.load(bytes(CONTACT.itemsize)), ValueError),
        (lambda: type(native)().step(0.1, None), RuntimeError),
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
