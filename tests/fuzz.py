"""Fuzzes the scene reader or `Snapshot.from_bytes` with atheris. `make fuzz` runs both.

Each input must be refused with a `SceneError` or give a world that steps, within 10 s and 2 GB.
"""

import contextlib
import sys
import tempfile
import warnings
from collections import defaultdict
from datetime import date
from pathlib import Path

import atheris
import numpy as np

with atheris.instrument_imports(include=["ecs_physics"]):
    import tracked_game
    from playground import playground

    import ecs_physics as ep
    from ecs_physics.persistence.scene import files  # noqa: F401
    from ecs_physics.persistence.snapshot import codec

ROOT = Path(__file__).parents[1]

MOST_PASSES = 200
"""A file may well ask for a thousand substeps. That is slow, and no fault."""


def use(world):
    with world, contextlib.suppress(ep.SimulationError):
        if world.iterations * (world.substeps or 1) <= MOST_PASSES:
            world.step(count=2)
        world.raycast_all((-30, 0.5), (30, 1))
        world.restore(world.snapshot())


def read_scene(data, folder):
    (folder / "scene.json").write_bytes(data)
    with contextlib.suppress(ep.SceneError):
        use(ep.World.load(folder / "scene.json"))


def read_snapshot(data, _):
    # Nothing random would get past the checksum, so each input is given a true one.
    tag, payload = data[: len(codec.TAG)], data[len(codec.TAG) :]
    with contextlib.suppress(ep.SceneError):
        use(ep.World.from_snapshot(ep.Snapshot.from_bytes(codec.seal(payload, tag), tracked_game.TRACKED)))


def scene_samples():
    patterns = "tests/scenes/*.json", "examples/scenes/*.json", "tests/samples/*/scene.json"
    return [path.read_bytes() for pattern in patterns for path in ROOT.glob(pattern)]


def tracking_worlds():
    """A game, and a small world with a value of each kind that bytes can hold."""
    game, small = tracked_game.new_game(), ep.World()
    game.step(count=45)
    bodies = [small.spawn(ep.Body()) for _ in range(2)]
    health = tracked_game.Health(
        wounds=[{1: {"a"}}, defaultdict(list), (b"", 1 << 70), ep.Vec2(1, 2), date(2000, 1, 1)]
    )
    health.wounds += np.ones((2, 1)), np.int8(1), np.random.default_rng(1), health, small.layers[0]
    health.wounds += *bodies, *(small.connect(ep.Weld(each, None)) for each in bodies)
    small.track(tracked_game.Health, ep.UserData)
    small.spawn(ep.Body(), health, ep.UserData(tracked_game.Stunned(1)))
    small.destroy(bodies[0])
    return game, small


def snapshot_samples():
    """Each is a tag and a payload. Those of earlier releases lead into the migrations."""
    world = playground(loose=8)
    samples = [(world.step(count=steps), world.snapshot().to_bytes())[1] for steps in (1, 45)]
    samples += [each.snapshot().to_bytes() for each in tracking_worlds()]
    samples += [path.read_bytes() for path in ROOT.glob("tests/samples/*/snapshot.bin")]
    return [sample[: len(codec.TAG)] + sample[len(codec.seal(b"")) :] for sample in samples]


def main(target, *options):
    warnings.simplefilter("error")
    read, samples = {"scene": (read_scene, scene_samples), "snapshot": (read_snapshot, snapshot_samples)}[target]
    with tempfile.TemporaryDirectory() as name:
        folder, corpus = Path(name), Path(name, "corpus")
        corpus.mkdir()
        for number, sample in enumerate(samples()):
            (corpus / str(number)).write_bytes(sample)
        atheris.Setup(
            [target, str(corpus), "-timeout=10", "-rss_limit_mb=2048", *options], lambda data: read(data, folder)
        )
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
