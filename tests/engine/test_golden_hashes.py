"""Steps give the same bits on every system, with any width of vector, and on the portable twin.

After a change that is meant to alter results, record the new hashes with

    UPDATE_GOLDEN_HASHES=1 pytest tests/engine/test_golden_hashes.py
"""

import contextlib
import hashlib
import json
import os
from pathlib import Path

import pytest
from hard_scenarios import efforts, encounters, pushes
from playground import portable
from scenarios import bullets, everything, hoists, linkages, machines, pixels, pools, seams, trace

import ecs_physics as ep

RECORDED = Path(__file__).with_name("golden_hashes.json")
GOLDEN = [everything, seams, bullets, linkages, machines, pixels, hoists, pools, efforts, encounters, pushes]


def hash_of(scenario, **settings):
    digest = hashlib.blake2b(digest_size=16)
    for record in trace(scenario, **settings):
        for value in record.values():
            digest.update(value.encode() if isinstance(value, str) else value)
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
