"""Characters that were saved in the middle of a push, a jump, a ride or a crush go on as they would have.

Each `characters.json` has what the release that wrote `characters.bin` read from its world, then and 20 steps later.
"""

import json
from pathlib import Path

import pytest
from pytest import approx

from ecs_physics import Character, Snapshot, World

SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.mark.parametrize("folder", ["a5b1030", "version_3"])
def test_they_open_whole_and_go_on(folder):
    world = World.from_snapshot(Snapshot.from_bytes((SAMPLES / folder / "characters.bin").read_bytes()))
    expected = json.loads((SAMPLES / folder / "characters.json").read_text())
    for moment, steps, tolerance in (("saved", 0, 1e-12), ("20 steps later", 20, 0.02)):
        events = world.step(count=steps)
        assert not [each for each in events.began if each.a.name in ("pusher", "plank", "carrier")]
        for name, values in expected[moment].items():
            body = world.body(name)
            assert [*body.position, *body.velocity] == approx(values[:4], abs=tolerance), name
            if character := body.get(Character):
                rise, *rest = values[4:]
                touched = [each.b.name for each in body.contacts]
                assert [character.crushed, character.ground and character.ground.name, touched] == rest, name
                assert character.rise == approx(rise, abs=tolerance)
