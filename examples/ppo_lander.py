"""Stable-Baselines3's PPO learns to land. It needs that package: pip install stable-baselines3."""

import argparse
import time

import gymnasium
import numpy as np
from lander import PRIZE, play

from ecs_physics.envs import to_sb3


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1_500_000, help="of all the copies together")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--headless", action="store_true", help="changes nothing, since no window is opened")
    options = parser.parse_args()
    from stable_baselines3 import PPO
    from stable_baselines3.common.vec_env import VecMonitor, VecNormalize

    start = time.process_time()
    envs = VecNormalize(
        VecMonitor(to_sb3(gymnasium.make_vec("ecs_physics/Lander-v0", 64))), norm_obs=False, gamma=0.999
    )
    settings = {"n_steps": 256, "batch_size": 512, "n_epochs": 4, "gamma": 0.999, "gae_lambda": 0.98, "ent_coef": 0.01}
    model = PPO("MlpPolicy", envs, learning_rate=1e-3, seed=options.seed, device="cpu", verbose=1, **settings)
    model.learn(options.steps, log_interval=10)
    print(f"Learning took {time.process_time() - start:.0f} s of processor time.")

    trial = gymnasium.make_vec("ecs_physics/Lander-v0", 200)
    totals, lasts = play(trial, lambda rows: model.predict(rows, deterministic=True)[0], seed=options.seed + 1_000_000)
    print(f"{np.sum(lasts == PRIZE)} of {len(totals)} new flights landed, with a mean return of {totals.mean():.0f}.")


if __name__ == "__main__":
    main()
