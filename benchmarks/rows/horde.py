"""A whole frame of a game, and the pools that it keeps."""

import contextlib
import importlib
import sys
from pathlib import Path
from unittest import mock

import esper
import numpy as np

from benchmarks import scenes
from benchmarks.agreement import alike, require, same_numbers
from benchmarks.peers import OURS, PYMUNK, OnEcsPhysics
from benchmarks.peers.horde_on_pymunk import HordeOnPymunk, HordeOnPymunksBatch
from benchmarks.table import Line, against_peers
from benchmarks.timing import cpu_time, race
from ecs_physics import Body, Circle, Shape

EXAMPLES = Path(__file__).parents[2] / "examples"
BATCH = "pymunk, steered by its batch calls"


@contextlib.contextmanager
def _own_esper_context():
    before = esper.current_world
    esper.switch_world(__name__)
    try:
        yield
    finally:
        esper.switch_world(before)
        esper.delete_world(__name__)


def frame(effort):
    """The example itself, from twelve seconds in, when the horde has reached the hero's sword.

    The floor is against pymunk's ordinary calls, since pymunk marks its batch calls as highly experimental.
    """
    with mock.patch.object(sys, "path", [str(EXAMPLES), *sys.path]):  # It imports `window` from beside it.
        rules = importlib.import_module("horde")
    count = effort.count(2_000, least=100)
    peers = {PYMUNK: HordeOnPymunk(rules, count), BATCH: HordeOnPymunksBatch(rules, count)}
    with _own_esper_context(), (game := rules.start(count)).world as world:
        game.hero.swinging = True
        frames = {OURS: lambda: esper.process(scenes.DT)} | {name: peer.frame for name, peer in peers.items()}
        race(frames, 1, calls=720)
        seconds = race(frames, effort.rounds, calls=10)
        for name, peer in peers.items():
            _compare(game, name, peer, count)
        own, turns = {"frame": 0.0, "step": 0.0}, 20 * effort.rounds
        for _ in range(turns):  # These are sums, since the best single frame would be one with no kill.
            own["frame"] += cpu_time(frames[OURS]) + cpu_time(world.sync)
            own["step"] += cpu_time(world.step)
            game.process(scenes.DT)
            world.sync()
    work = f"a frame of the horde game without drawing, {count:,} enemies"
    return [
        *against_peers(work, seconds, {PYMUNK: (5, 10)}),
        Line(work, own["frame"] / turns, "its own `step`", own["step"] / turns, floor=2, cost=True),
    ]


def _compare(game, name, peer, count):
    same_numbers(f"points in sight of {name}", game.view, peer.view, strays=0.02)  # A beam may graze a corner.
    require(len(game.swarm) == len(peer.enemies) == count, "each enemy that dies is replaced")
    alike("number of kills", {OURS: game.hero.kills, name: peer.kills}, 0.25)
    places = {OURS: game.swarm.positions(), name: np.array([enemy.position for enemy in peer.enemies])}
    alike("mean distance", {key: np.hypot(*(at - peer.here).T).mean() for key, at in places.items()}, 0.1)


def disabled(effort):
    """The pool lies within the pile, where it would be in the way if it were not disabled."""
    scene, count = scenes.pile(effort.count(2_000)), effort.count(10_000)
    engines, shape = {OURS: OnEcsPhysics(scene), "the pile alone": OnEcsPhysics(scene)}, Shape(Circle(0.1))
    for index in range(count):
        place = scene.dynamic[index % len(scene.dynamic)].position
        engines[OURS].world.spawn(Body(position=place, bullet=index % 2 == 0, enabled=False), shape)
    steps = {name: engine.step for name, engine in engines.items()}
    race(steps, 1, calls=300)
    seconds = race(steps, 3 * effort.rounds, calls=5)
    same_numbers("positions", *(engine.group.positions() for engine in engines.values()), tolerance=0)
    work, ours = (
        f"`step` with events, a pile of {len(scene.dynamic):,} and {count:,} disabled bodies",
        seconds.pop(OURS),
    )
    return [Line(work, ours, name, theirs, floor=1.05, cost=True) for name, theirs in seconds.items()]
