"""The scenes of `race/`, each timed over its whole run. No engine's events are read."""

import gc
import time
from contextlib import ExitStack, closing
from functools import partial

import numpy as np

from benchmarks.agreement import require, same_numbers
from benchmarks.peers import BOX2D, OURS
from benchmarks.race import scenes
from benchmarks.race.engines import OnEcsPhysics, engines
from benchmarks.table import Line, against_peers

TARGETS = {
    "large-pyramid": (scenes.large_pyramid, 1.5, 2.2),
    "many-pyramids": (scenes.many_pyramids, 1.8, 2.7),
    "pile": (scenes.pile, 1.15, 1.7),
    "big-tumbler": (scenes.big_tumbler, 1.15, 1.7),
    "smash": (scenes.smash, 1.1, 1.6),
    "spinner": (scenes.spinner, 0.6, 1.2),
    "gas": (scenes.gas, 1.4, 2),
    "bullets": (scenes.bullets, 1.05, 1.5),
    "chain": (scenes.chain, 0.75, 1.1),
    "bridge": (scenes.bridge, 0.75, 1.1),
    "ragdolls": (scenes.ragdolls, 0.55, 1.5),
    "rain": (scenes.rain, 0.33, 1.3),
    "net": (scenes.net, 0.11, 0.5),
}
"""Each row's scene, with its floor and its aim against the wheel."""
RUNS = 3
WIDEST_GAP = 0.5
"""A joint that is open by more metres than this is doing no work."""


def _race(make, floor, aim, effort):
    race = make(effort)
    seconds, _ = timed(race, engines(), min(RUNS, effort.rounds))
    return against_peers(f"`step`, {race.title}", seconds, {BOX2D: (floor, aim)})


ROWS = {name: partial(_race, *entry) for name, entry in TARGETS.items()}


def threads(effort):
    race = scenes.many_pyramids(effort)
    makers = {count: partial(OnEcsPhysics, threads=count) for count in (1, 2)}
    seconds, poses = timed(race, makers, min(RUNS, effort.rounds), time.perf_counter)
    same_numbers("poses on one thread and on two", poses[1], poses[2], tolerance=0)
    return [
        Line(f"`step`, {race.title}, on two threads, in wall time", seconds[2], "one thread", seconds[1], 1.25, 1.7)
    ]


def net_growth(effort):
    small, large = (scenes.net(effort, side, steps=20) for side in (30, 95))
    makers, runs = engines(), min(RUNS, effort.rounds)
    # The two sizes take turns, with no peer in between to push the large one out of the cache.
    turns = [[timed(each, {OURS: makers[OURS]}, 1)[0][OURS] for each in (small, large)] for _ in range(2 * runs)]
    (few, many), (_, poses) = np.min(turns, axis=0).tolist(), timed(large, makers, 1)
    gaps = {name: _gaps(large, each).max() for name, each in poses.items()}
    return [
        Line(f"`step`, {large.title}", many, small.title, few, floor=15, cost=True),
        *(
            Line("the widest gap in that net", gaps[OURS], name, gap, floor=1, cost=True, unit="m")
            for name, gap in gaps.items()
            if name != OURS
        ),
    ]


def timed(race, makers, runs, clock=time.process_time):
    """Each engine's seconds for a step, and its poses at the end, by name.

    A step's cost changes as a scene goes on, and every run is the same. So the engines take turns of a few steps, each
    turn costs its least time in any run, and the figure is the mean of those.
    """
    turn = min(race.steps, 5 if len(race.moving) > 9_000 else 10 if len(race.moving) > 500 else 60)
    taken = np.zeros((runs, race.steps // turn, len(makers)))
    for run in taken:
        with ExitStack() as stack:
            built = [stack.enter_context(closing(make(race))) for make in makers.values()]
            for engine in built:
                engine.run(1)  # The first step builds the trees and the pairs.
            gc.collect()
            for at, index in np.ndindex(run.shape):
                start = clock()
                built[index].run(turn)
                run[at, index] = clock() - start
            poses = {name: engine.poses() for name, engine in zip(makers, built, strict=True)}
    for name, each in poses.items():
        _check(race, name, each)
    return dict(zip(makers, (taken.min(axis=0).mean(axis=0) / turn).tolist(), strict=True)), poses


def _check(race, name, poses):
    """Colliding bodies soon take different paths in different engines, so this asks only that the scene holds."""
    travel = np.linalg.norm(poses[:, :2] - [body.position for body in race.moving], axis=1)
    require(np.mean(travel < race.reach) > 0.98, f"the bodies of {name} stay within {race.reach:g} m of their starts")
    require(travel.any(), f"the bodies of {name} move")
    require(_gaps(race, poses).max(initial=0) < WIDEST_GAP, f"the joints of {name} hold")


def _gaps(race, poses):
    """The metres by which each hinge is open."""
    starts = np.array([complex(*body.position) for body in race.moving])
    places, turns = poses[:, 0] + 1j * poses[:, 1], np.exp(1j * poses[:, 2])

    def end(index, anchor):
        return anchor if index is None else places[index] + turns[index] * (anchor - starts[index])

    return np.array([abs(end(a, complex(*at)) - end(b, complex(*at))) for a, b, at, *_ in race.joints])
