"""A simple pilot lands many of Gymnasium's lunar landers, which are one batch."""

import argparse

import gymnasium
import numpy as np

import ecs_physics.envs  # noqa: F401 (It registers the environments.)

PRIZE = 100
UNITS = np.array([10, 20 / 3, 5, 7.5, 1, 2.5, 1, 1])
"""What 1 means in each column of an observation, in metres, seconds and radians."""


def pilot(observations):
    """Lean towards the pad, and sink more slowly the nearer the ground is. It gives discrete actions."""
    x, y, vx, vy, angle, spin, right, left = (observations * UNITS).T
    turn = np.clip(0.06 * x + 0.17 * vx, -0.4, 0.4) - angle - 0.5 * spin
    too_fast = -vy - 0.4 - 0.5 * (y - 0.5 * np.abs(x))
    return np.select([right + left > 0, too_fast > 3 * np.abs(turn), turn > 0.05, turn < -0.05], [0, 2, 1, 3], 0)


def play(envs, policy, seed=None):
    """Play one episode in every copy, and return each one's total reward and last reward."""
    observations, _ = envs.reset(seed=seed)
    totals, lasts, playing = np.zeros(envs.num_envs), np.zeros(envs.num_envs), np.ones(envs.num_envs, bool)
    while playing.any():
        observations, rewards, terminated, truncated, _ = envs.step(policy(observations))
        totals[playing] += rewards[playing]
        lasts[playing] = rewards[playing]
        playing &= ~(terminated | truncated)
    return totals, lasts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--headless", action="store_true", help="changes nothing, since no window is opened")
    parser.parse_args()
    envs = gymnasium.make_vec("ecs_physics/Lander-v0", 256)
    totals, lasts = play(envs, pilot, seed=0)
    print(f"{np.sum(lasts == PRIZE)} of {envs.num_envs} landed, with a mean return of {totals.mean():.0f}.")
    envs.close()


if __name__ == "__main__":
    main()
