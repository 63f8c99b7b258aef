"""Snapshot bytes of version 2, and a pickle that holds them, open in every later release. Neither file may change.

They are of `scenes/version_2.json` after 30 steps.
"""

import pickle
from pathlib import Path

import pytest

from ecs_physics import Snapshot, World

TESTS = Path(__file__).parents[1]
OPENERS = {"snapshot.bin": lambda data: World.from_snapshot(Snapshot.from_bytes(data)), "world.pickle": pickle.loads}


@pytest.mark.parametrize("name", OPENERS)
def test_the_sample_opens_whole(name):
    world = OPENERS[name]((TESTS / "samples" / "version_2" / name).read_bytes())
    scene = World.load(TESTS / "scenes" / "version_2.json")
    assert (world.step_count, world.state_hash()) == (30, "bf2842638195182c23bc322dd27a556e")
    for field in ("name", "enabled", "collision_group", "mass", "moment"):
        assert [getattr(body, field) for body in world.bodies] == [getattr(body, field) for body in scene.bodies]
    assert world.body("level").shape == scene.body("level").shape
    assert list(map(type, world.joints)) == list(map(type, scene.joints))
    world.step()
    assert world.body("level") in world.body("hero").touching
