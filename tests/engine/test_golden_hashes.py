"""Steps give the same bits on every system, with any width of vector, and on the portable twin.

After a change that is meant to alter results, record the new hashes with

    UPDATE_GOLDEN_HASHES=1 pytest tests/engine/test_golden_hashes.py
"""

import contextlib
import hashlib
import json
import os
import random
import struct
from pathlib import Path

import pytest
from hard_scenarios import efforts, encounters, nets, pushes
from playground import portable
from scenarios import bullets, everything, hoists, linkages, machines, pixels, pools, seams

import ecs_physics as ep

RECORDED = Path(__file__).with_name("golden_hashes.json")
GOLDEN = [everything, seams, bullets, linkages, machines, pixels, hoists, pools, efforts, encounters, pushes, nets]


BODY_VALUES = ["id", "position", "angle", "velocity", "angular_velocity", "sleeping"]
CONTACT_VALUES = ["part_a", "part_b", "sensor", "point", "normal", "speed", "impulse", "velocity_a", "velocity_b"]


def numbers_of(things, names):
    """Named values as bits, so that neither a row's layout nor a `repr` shows in a hash."""
    values = [getattr(thing, name) for thing in things for name in names]
    flat = [number for value in values for number in (value if isinstance(value, tuple) else [value])]
    return struct.pack(f"<q{len(flat)}d", len(flat), *flat)


def hash_of(scenario, **settings):
    digest = hashlib.blake2b(digest_size=16)
    for world in scenario(random.Random(0), **settings):
        events = world.step()
        digest.update(numbers_of(world.bodies, BODY_VALUES) + numbers_of([*world.joints, *events.broken], ["force"]))
        for contacts in (events.began, events.ended):
            digest.update(numbers_of([end for each in contacts for end in (each.a, each.b)], ["id"]))
            digest.update(numbers_of(contacts, CONTACT_VALUES))
    return digest.hexdigest()


@pytest.fixture(scope="module")
def recorded():
    if os.environ.get("UPDATE_GOLDEN_HASHES"):
        RECORDED.write_text(json.dumps({each.__name__: hash_of(each) for each in GOLDEN}, indent=2) + "\n")
    return json.loads(RECORDED.read_text())


@pytest.mark.parametrize("scenario", GOLDEN)
@pytest.mark.parametrize("path", ["simd", "no simd", "twin"])
def test_the_hash_is_the_recorded_one(recorded, path, scenario):
    if path != "twin" and not ep.accelerated:
        pytest.skip("needs the compiled kernel")
    with portable() if path == "twin" else contextlib.nullcontext():
        assert hash_of(scenario, simd=path == "simd") == recorded[scenario.__name__]
