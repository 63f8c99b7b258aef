"""Gymnasium vector environments under random actions, with their observations, rewards and resets."""

import types
from importlib.util import find_spec
from unittest import mock

import gymnasium
import numpy as np
import pymunk

from benchmarks.agreement import alike, require, same_numbers
from benchmarks.peers import OURS
from benchmarks.table import Line, against_peers
from benchmarks.timing import race
from ecs_physics import Shape, TileGrid
from ecs_physics.envs import Landers, PushTs, Walkers, maze

GYMNASIUM, ENVPOOL, GYM_PUSHT = "Gymnasium's SyncVectorEnv", "EnvPool", "gym-pusht"
COPIES, PEER_COPIES, WARM_UP = 1024, 64, 200
"""The peers get a small vector, which keeps the run short. Times are for a step of one environment."""


def landers(effort):
    return _race(effort, "landers", Landers, "LunarLander-v3", (7, 15), effort.count(COPIES, PEER_COPIES))


def few_landers(effort):
    return _race(effort, "landers", Landers, "LunarLander-v3", (1.2, 3), 8)


def walkers(effort):
    return _race(effort, "walkers", Walkers, "BipedalWalker-v3", (5, 10), effort.count(COPIES, PEER_COPIES))


def push_t(effort):
    """gym-pusht has no vector environment of its own, and one of it is as quick for each copy as several are."""
    if not find_spec("gym_pusht"):
        return []
    ours = PushTs(effort.count(256), obs_type="pixels", threads=1)
    # It counts contacts through a call that pymunk 7 has dropped. Without the count it is only quicker.
    with mock.patch.object(pymunk.Space, "add_collision_handler", lambda *_: types.SimpleNamespace(), create=True):
        theirs = gymnasium.make_vec("gym_pusht:gym_pusht/PushT-v0", 1, vectorization_mode="sync", obs_type="pixels")
        options = {"reset_to_state": [100, 100, 300, 200, 1]}
        first = [each.reset(seed=0, options=options)[0][0].astype(int) for each in (ours, theirs)]
        same_numbers("the first pictures' bytes", *first, tolerance=40, strays=0.02)
        ours.reset(seed=0)
        rivals = {OURS: ours, GYM_PUSHT: theirs}
        players = {name: _Player(each, each.num_envs, ours.single_action_space) for name, each in rivals.items()}
        seconds = race(players, effort.rounds, calls=10)
    seconds = {name: seconds[name] / player.count for name, player in players.items()}
    work = f"a step of one of {ours.num_envs} PushT tables from pixels"
    return against_peers(work, seconds, {GYM_PUSHT: (30, 100)})


def mazes(effort):
    """Robots drive and scan as in `Maze-v0`, whose mazes are 9 cells wide, and in mazes of 21."""
    return [_mazes(effort, rooms) for rooms in (4, 10)]


def _mazes(effort, rooms):
    count, random, side = effort.count(COPIES, 8), np.random.default_rng(0), 2 * rooms + 1
    steps = [maze.carve(rooms, random.random(rooms**2).tolist())[2] for _ in range(count)]
    cells, actions = np.reshape(steps, (count, side, side)) < 0, random.uniform(-0.5, 1.5, (count, 2))
    starts = 2 * random.integers(0, rooms, (count, 1, 2)) + 1.5

    def driver(has_own_cells):
        world = maze.maze_world(rooms)
        walls, _, robot = world.bodies
        walls.shape = Shape(TileGrid(cells[0]), friction=0.1)
        batch = world.batch(count, threads=1)
        robots, tires = batch.group([robot]), batch.joint_group(world.joints)
        robots.set_positions(starts)
        if has_own_cells:
            batch.set_tiles(walls, cells)

        def drive():
            tires.set_motors(actions)
            batch.step(count=3)
            return robots.scan(maze.BEAMS, maze.RANGE, walls.layer)

        return drive

    rivals = {"own": driver(True), "shared": driver(False)}
    seconds = race(rivals, effort.rounds, calls=5, per=count)
    same_numbers("the scans in the first maze", *(drive()[0] for drive in rivals.values()), tolerance=0)
    work = f"a robot's steps and scan in one of {count:,} mazes of {side} x {side} cells"
    return Line(work, seconds["own"], "one shared maze", seconds["shared"], floor=2, aim=1.2, cost=True)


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


def _race(effort, what, ours, task, targets, count):
    few = min(count, PEER_COPIES)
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
    seconds = race(players, effort.rounds, calls=10 * PEER_COPIES // few)
    require(players[OURS].ends > 0, "some episodes end")
    alike("episodes a copy", {name: player.ends / player.count for name, player in players.items()}, 0.5)
    for player in players.values():
        player.envs.close()
    seconds = {name: seconds[name] / player.count for name, player in players.items()}
    return against_peers(f"a step of one of {count:,} {what} in a `VectorEnv`", seconds, {GYMNASIUM: targets})
