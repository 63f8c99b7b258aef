"""What a step costs in some scenes of the gauntlet. These rows check only that a scene holds together."""

import math
from contextlib import ExitStack, closing
from statistics import fmean

import numpy as np

from benchmarks.agreement import require
from benchmarks.gauntlet import SCENES
from benchmarks.gauntlet.engines import ENGINES
from benchmarks.gauntlet.measures import Run
from benchmarks.peers import BOX2D, OURS
from benchmarks.scenes import DT
from benchmarks.table import against_peers
from benchmarks.timing import cpu_time, race

SETTINGS = {OURS: {}, BOX2D: {"continuous": False}}
"""Box2D is quicker without continuous collision, and needs none here."""
JOINT_TARGETS = (0.33, 0.7)
WIDEST_GAP = 0.25
"""A joint that opens by more metres than this is doing no work. Box2D's open by up to a third as much."""


def pyramid(effort):
    base = max(3, round(50 * math.sqrt(effort.scale)))
    scene = SCENES["pyramid50"](base=base)
    engines = {name: _build(name, scene) for name in ENGINES}
    steps = {name: engine.step_with_events for name, engine in engines.items()}
    race(steps, 1, calls=120)  # It settles.
    seconds = race(steps, effort.rounds, calls=10)
    for name, engine in engines.items():
        moved = engine.state()[:, :2] - [body.position for body in scene.moving]
        require(np.abs(moved).max() < 1, f"the pyramid of {name} stands")
    return against_peers(f"`step` with events, a pyramid of base {base}", seconds, {BOX2D: (1.25, 2)})


def tumbler(effort):
    scene = _shortened(SCENES["tumbler"](), effort)
    for name, run in _runs(scene):
        require(scene.marks(run)["out"].passed, f"{name} keeps every box in the drum")
    return _whole_run(f"{len(scene.moving) - 1} boxes in a turning drum", scene, (1.1, 1.8), effort)


def chain(effort):
    return _jointed("a heavy ball on a chain of 20 links", SCENES["chain"](), effort)


def bridge(effort):
    return _jointed("crates on a bridge of 30 planks", SCENES["bridge"](), effort)


def ragdolls(effort):
    return _jointed("8 ragdolls that fall into a heap", SCENES["ragdolls"](), effort)


def _jointed(work, scene, effort):
    scene = _shortened(scene, effort)
    for name, run in _runs(scene):
        require(run.gaps().max() < WIDEST_GAP, f"the joints of {name} hold")
    return _whole_run(work, scene, JOINT_TARGETS, effort)


def _whole_run(work, scene, targets, effort):
    """A step's cost changes as these scenes go on, so the figure is the mean over a whole run from the start.

    Every run is the same. The engines take turns for each second of it, and the best time for each second counts.
    """
    turns = {name: [] for name in ENGINES}
    for _ in range(math.ceil(effort.rounds / 2)):
        with ExitStack() as stack:
            engines = {name: stack.enter_context(closing(_build(name, scene))) for name in ENGINES}
            for runs in turns.values():
                runs.append([])
            for _ in range(math.ceil(scene.seconds)):
                for name, engine in engines.items():
                    turns[name][-1].append(cpu_time(engine.step_with_events, round(1 / DT)))
    best = {name: fmean(map(min, zip(*runs, strict=True))) for name, runs in turns.items()}
    return against_peers(f"`step` with events, {work}, over {scene.seconds:g} s", best, {BOX2D: targets})


def _shortened(scene, effort):
    return scene._replace(seconds=effort.count(scene.seconds))


def _build(name, scene):
    return ENGINES[name](scene, **SETTINGS[name])


def _runs(scene):
    return [(name, Run(scene, _build(name, scene))) for name in ENGINES]
