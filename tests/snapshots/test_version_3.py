"""The files in `tests/samples/version_3` open whole. They must never be made again by a later release.

Both hold the playground after 30 steps, with fields, a tire, a motor and tracked values of every kind. The pickled
world also holds its own snapshot.
"""

import collections
import datetime
import pickle
import random
from pathlib import Path

import numpy as np
import pytest
from tracked_game import TRACKED, Director, Health, Mood, Stunned, Timer

import ecs_physics as ep
from ecs_physics import Snapshot, World

FOLDER = Path(__file__).parents[1] / "samples" / "version_3"


@pytest.fixture(params=["bytes", "a pickled world", "a pickled snapshot"])
def world(request):
    if request.param == "bytes":
        return World.from_snapshot(Snapshot.from_bytes((FOLDER / "snapshot.bin").read_bytes(), track=TRACKED))
    world = pickle.loads((FOLDER / "world.pickle").read_bytes())
    return world if request.param == "a pickled world" else World.from_snapshot(world.start)


def test_the_physics_is_whole(world):
    raft, hero = world.body("raft"), world.body("hero")
    assert (world.step_count, len(world.bodies), len(world.joints)) == (30, 26, 9)
    assert raft.position == (10.027567272432517, 2.0962884685306307) and raft.shape.rolling_resistance == 0.1
    assert hero.position == (-11.000000000000004, 0.605) and hero.get(ep.Character).move == (2, 0)
    assert world.body("pool").shape.field == ep.Fluid(2, flow=(0.1, 0))
    assert world.body("planet").shape.field == ep.Gravity(pull=5)
    assert list(map(type, world.body("cart").joints)) == [ep.Tire, ep.Motor] and world.joints[-1].break_torque == 99
    assert world.layer_material(world.layer("props"), world.layer("level")).friction == 0.25
    world.step()
    assert world.body("pool") in raft.touching and hero.get(ep.Character).grounded


def test_the_tracked_values_are_whole(world):
    raft, hero, data = world.body("raft"), world.body("hero"), world.body("cart").user_data
    ((_, (director,)),), ((_, (timer,)),) = world.each(Director), world.each(Timer)
    assert raft.get(Health) == Health(2, Mood.CROSS, ["arm"], hero) and timer == Timer(5, raft.entity)
    assert data["plain"][:8] == [None, True, 1 << 70, 2.5, "é", b"\0", (1, ep.Vec2(1, 2)), {3}]
    assert data["plain"][8:] == [collections.defaultdict(list, a=[1]), datetime.date(2020, 1, 2), Stunned(4)]
    assert data["shared"][0] is director.dice and data["shared"][1] is raft.get(Health)

    array, scalar, generator = data["numpy"]
    assert (array.tolist(), array.dtype, type(scalar), scalar) == ([[0, 1], [2, 3]], np.float32, np.int8, 3)
    dice = random.Random(1)
    assert director.dice.random() == [dice.random(), dice.random()][1]
    assert generator.random() == np.random.default_rng(1).random(2)[1]

    gone, weld, *alive = data["handles"]
    assert (gone.name, gone.alive, weld.alive, weld.a) == ("gone", False, False, gone)
    assert alive == [world.joints[0], world.layer("props"), hero.get(ep.Character)]
