"""Gymnasium vector environments under random actions, with their observations, rewards and resets."""

import importlib
import sys
from importlib.util import find_spec
from pathlib import Path

import gymnasium
import numpy as np

from benchmarks.agreement import alike, require
from benchmarks.peers import OURS
from benchmarks.table import against_peers
from benchmarks.timing import race

GYMNASIUM, ENVPOOL = "Gymnasium's SyncVectorEnv", "EnvPool"
COPIES, PEER_COPIES, WARM_UP = 1024, 64, 200
"""The peers get a small vector, which keeps the run short. Times are for a step of one environment."""


def landers(effort):
    return _race(effort, "landers", _example("lander").Landers, "LunarLander-v3", (4, 10))


def walkers(effort):
    return _race(effort, "walkers", _example("walker").Walkers, "BipedalWalker-v3", (5, 10))


def _example(name):
    """The examples are scripts, which import each other by their bare names."""
    if (folder := str(Path(__file__).parents[2] / "examples")) not in sys.path:
        sys.path.append(folder)
    return importlib.import_module(name)


class _Player:
    """Steps a vector environment, and counts the episodes that end."""

    def __init__(self, envs, count, space):
        self.envs, self.count, self.steps, self.ends = envs, count, 0, 0
        actions = gymnasium.vector.utils.batch_space(space, count)
        actions.seed(0)
        self.actions = [actions.sample() for _ in range(499)]

    def __call__(self):
        _, _, terminated, _, _ = self.envs.step(self.actions[self.steps % len(self.actions)])
        self.steps, self.ends = self.steps + 1, self.ends + np.count_nonzero(terminated)


def _race(effort, what, ours, task, targets):
    count, few = effort.count(COPIES, PEER_COPIES), PEER_COPIES
    envs = {OURS: (ours(count, threads=1), count)}
    if find_spec("Box2D"):
        envs[GYMNASIUM] = gymnasium.make_vec(task, few, vectorization_mode="sync"), few
    for each, _ in envs.values():
        each.reset(seed=0)
    if find_spec("envpool"):
        import envpool

        envs[ENVPOOL] = envpool.make_gymnasium(task, num_envs=few, num_threads=1, seed=0), few
        envs[ENVPOOL][0].reset()

    players = {name: _Player(*each, envs[OURS][0].single_action_space) for name, each in envs.items()}
    race(players, 1, calls=WARM_UP)  # The episodes fall out of step, so every turn has its share of resets.
    seconds = race(players, effort.rounds, calls=10)
    require(players[OURS].ends > 0, "some episodes end")
    alike("episodes a copy", {name: player.ends / player.count for name, player in players.items()}, 0.5)
    for player in players.values():
        player.envs.close()
    seconds = {name: seconds[name] / player.count for name, player in players.items()}
    return against_peers(f"a step of one of {count:,} {what} in a `VectorEnv`", seconds, {GYMNASIUM: targets})
