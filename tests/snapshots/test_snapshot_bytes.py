import contextlib
import pickle
import random
import tracemalloc

import msgspec
import numpy as np
import pytest
from playground import playground

import ecs_physics as ep
from ecs_physics import Snapshot, World
from ecs_physics.persistence.snapshot import codec, columns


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


WILD = [-1, 0, 1, 2, 3, 7, 33, 4_000_000, 2**31 - 1, 2**31, -(2**31), 2**63 - 1]


def places_in(node):
    """Every container in some decoded MessagePack, with each of its keys."""
    for key in range(len(node)) if isinstance(node, list) else node if isinstance(node, dict) else ():
        yield node, key
        yield from places_in(node[key])


def mutated(value, rng):
    if isinstance(value, bytes) and len(value) >= 8:
        numbers = np.frombuffer(
            value[: len(value) // 4 * 4], "i4" if len(value) % 8 else rng.choice(["i4", "i8", "f8"])
        )
        numbers, at = numbers.copy(), rng.randrange(len(numbers))
        wild = [0, -1, 1e-300, 1e14, 1e300, np.inf, np.nan] if numbers.dtype.kind == "f" else WILD[:9]
        numbers[at] = rng.choice([rng.choice(wild), rng.choice(numbers), numbers[at] ^ 1 if wild[0] else 0.5])
        return numbers.tobytes()
    if isinstance(value, list) and value:
        at = rng.randrange(len(value))
        return rng.choice([value[:at] + value[at + 1 :], [*value, value[at]], value[::-1], []])
    if isinstance(value, dict) and value:
        return dict(rng.sample(list(value.items()), len(value) - 1))
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return rng.choice([*WILD, value + 1, value - 1])
    if isinstance(value, float):
        return rng.choice([0.0, -1.0, 1e-300, 1e14, 1e300, np.inf, np.nan, -value])
    return rng.choice([None, "", "hinge", "static", 1, [], {}])


def crafted(data, rng):
    """The bytes with one value changed, and a true checksum. Each system's record is as likely to be chosen."""
    payload = msgspec.msgpack.decode(data[len(codec.seal(b"")) :])
    records = payload[-1]
    node, key = rng.choice(list(places_in(rng.choice([payload, *filter(None, records.values()), records["motion"]]))))
    node[key] = mutated(node[key], rng)
    return codec.seal(msgspec.msgpack.encode(payload))


def use_thoroughly(world, snapshot):
    home, expected = world.snapshot(), world.state_hash()
    world.restore(snapshot)
    for _ in range(3):
        for body in world.bodies:
            assert all(each.alive for each in body.touching + [contact.b for contact in body.contacts])
        world.snapshot().to_bytes()
        with contextlib.suppress(ep.SimulationError):
            world.step(count=2)
        world.raycast_all((-30, 0.5), (30, 1))
        for body in world.bodies[::3]:
            world.destroy(body)
    world.restore(home)
    assert world.state_hash() == expected


def test_crafted_records_are_refused_or_give_a_working_world(data):
    world, accepted = World.from_snapshot(Snapshot.from_bytes(data)), 0
    for seed in range(400):
        try:
            snapshot = Snapshot.from_bytes(crafted(data, random.Random(seed)))
        except ep.SceneError:
            continue
        accepted += 1
        use_thoroughly(world, snapshot)
    assert 0 < accepted < 300


def test_a_wild_slot_is_refused_before_a_table_is_made_for_it(data):
    payload = msgspec.msgpack.decode(data[len(codec.seal(b"")) :])
    payload[-1]["motion"][columns.SavedSpace._fields.index("joint_slots")][-1] = 300_000
    tracemalloc.start()
    try:
        with pytest.raises(ep.SceneError):
            Snapshot.from_bytes(codec.seal(msgspec.msgpack.encode(payload)))
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("count", [2, 9, 40])
def test_what_is_made_after_a_rollback_can_be_saved(count):
    world = World()
    empty = world.snapshot()
    for _ in range(count):
        world.connect(ep.Weld(world.spawn(ep.Body()), None))
    for body in world.bodies:
        world.destroy(body)
    world.restore(empty)
    for _ in range(count + 1):
        world.connect(ep.Weld(world.spawn(ep.Body()), None))
        assert World.from_snapshot(Snapshot.from_bytes(world.snapshot().to_bytes())).state_hash() == world.state_hash()
