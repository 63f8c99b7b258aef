"""A whole Gymnasium environment."""

from functools import partial

import numpy as np

from benchmarks.agreement import require, same_numbers
from benchmarks.peers import OURS, PYMUNK
from benchmarks.peers.robot_on_pymunk import RobotOnPymunk
from benchmarks.table import against_peers
from benchmarks.timing import race
from examples.lidar_robot import LidarRobot, drive


def lidar(effort):
    envs, actions, over = {OURS: LidarRobot(), PYMUNK: RobotOnPymunk()}, [], False
    observation, _ = envs[OURS].reset(seed=0)
    while not over:
        actions.append(drive(observation))
        observation, _, arrived, timed_out, _ = envs[OURS].step(actions[-1])
        over = arrived or timed_out
    require(arrived, "the robot reaches the goal")

    def episode(env):
        env.reset(seed=0)
        return [env.step(action) for action in actions]

    ours, theirs = ([np.hstack(result[:4]) for result in episode(env)] for env in envs.values())
    same_numbers("observations, rewards and ends", ours, theirs, 1e-5)
    seconds = race({name: partial(episode, env) for name, env in envs.items()}, effort.rounds, per=len(actions))
    return against_peers("a step of the lidar robot's environment, 360 beams", seconds, {PYMUNK: (5,)})
