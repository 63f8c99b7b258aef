import contextlib
import pickle
import random

import pytest
from playground import playground

import ecs_physics as ep
from ecs_physics import Snapshot, World
from ecs_physics.persistence.snapshot import codec

pytestmark = pytest.mark.once


@pytest.fixture(scope="module")
def data():
    world = playground(loose=8)
    world.step(count=45)
    world.destroy(world.body("sleeper1"))
    return world.snapshot().to_bytes()


def test_the_bytes_are_a_fixed_point(data):
    assert Snapshot.from_bytes(bytearray(data)).to_bytes() == data


def test_cut_or_altered_bytes_are_refused(data):
    for at in range(0, len(data), 37):
        for bad in (data[:at], data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :], data + data[: at + 1]):
            with pytest.raises(ep.SceneError, match="snapshot"):
                Snapshot.from_bytes(bad)


def test_other_things_are_refused(data):
    with pytest.raises(ep.SceneError, match="not a snapshot"):
        Snapshot.from_bytes(pickle.dumps({}))
    for call in (lambda: Snapshot.from_bytes("text"), lambda: World().restore(data), lambda: World.from_snapshot(None)):
        with pytest.raises(ep.InvalidValueError):
            call()


def test_altered_bytes_with_a_true_checksum_are_refused_or_give_a_working_world(data):
    rng, payload, accepted = random.Random(0), data[len(codec.seal(b"")) :], 0
    for _ in range(300):
        altered = bytearray(payload)
        altered[rng.randrange(len(altered))] = rng.randrange(256)
        try:
            snapshot = Snapshot.from_bytes(codec.seal(bytes(altered)))
        except ep.SceneError:
            continue
        accepted += 1
        world = World.from_snapshot(snapshot)
        with contextlib.suppress(ep.SimulationError):
            world.step()
        assert abs(world.group().positions()).max() < 1e30
    assert 0 < accepted < 300
