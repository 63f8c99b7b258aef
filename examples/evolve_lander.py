"""Evolution strategies in plain numpy teach the lander to land. Each candidate pilot flies one copy in a batch."""

import argparse
import sys
import time
from functools import partial

import numpy as np
from lander import PRIZE, play

from ecs_physics import World
from ecs_physics.draw import Recorder
from ecs_physics.envs import Landers

PAIRS, NOISE, RATE, PRACTICE_STEPS = 64, 1.0, 6.0, 400
VIEW = -10, 0, 10, 13.3


def fly(weights, observations):
    """A linear pilot, with a row of weights for each throttle. `weights` may hold a different pilot for each copy."""
    inputs = np.column_stack([observations, np.full(len(observations), 0.2)])
    return np.sum(weights * inputs[:, None], axis=2)


def evolve(generations, seed):
    """Yield the weights and the candidates' mean return after each generation."""
    random, weights = np.random.default_rng(seed), np.zeros((2, 9))
    envs = Landers(2 * PAIRS, continuous=True, max_episode_steps=PRACTICE_STEPS)
    envs.reset(seed=seed)
    for _ in range(generations):
        half = random.standard_normal((PAIRS, *weights.shape))
        changes = np.concatenate([half, -half])
        returns, lasts = play(envs, partial(fly, weights + NOISE * changes))
        fitness = returns - PRIZE * (np.abs(lasts) != PRIZE)  # To hover until time runs out is as bad as to crash.
        # Ranks in place of fitness keep one lucky flight from deciding the whole step.
        ranks = fitness.argsort().argsort() / (len(fitness) - 1) - 0.5
        weights = weights + RATE * np.mean(ranks[:, None, None] * changes, axis=0)
        yield weights, returns.mean()
    envs.close()


def record(policy, path, seed, flights=3):
    """Draw a few flights, by restoring one plain world to each moment of the batch's only copy."""
    envs = Landers(continuous=True)
    observations, _ = envs.reset(seed=seed)
    with World.from_snapshot(envs.batch.snapshot(0)) as world:
        recorder = Recorder(world, (480, 320), VIEW, legend=False)
        while flights:
            if envs.batch.step_counts[0] % 2 == 0:
                world.restore(envs.batch.snapshot(0))
                recorder.capture()
            observations, _, terminated, truncated, _ = envs.step(policy(observations))
            flights -= int(terminated[0] or truncated[0])
        recorder.save(path)
    envs.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--generations", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--gif", default="lander.gif", help="where to save a few flights (default: %(default)s)")
    parser.add_argument("--headless", action="store_true", help="changes nothing, since no window is opened")
    options, start = parser.parse_args(), time.perf_counter()
    if options.generations < 1:
        parser.error("--generations must be at least 1")

    for done, (weights, mean) in enumerate(evolve(options.generations, options.seed), 1):
        bar, policy = "#" * (30 * done // options.generations), partial(fly, weights)
        status = f"{done}/{options.generations}, mean return {mean:4.0f}, {time.perf_counter() - start:.0f} s"
        print(f"\r[{bar:.<30}] {status}", end="", file=sys.stderr, flush=True)
    print(file=sys.stderr)

    envs = Landers(200, continuous=True)
    totals, lasts = play(envs, policy, seed=options.seed + 1_000)
    print(f"{np.sum(lasts == PRIZE)} of {envs.num_envs} new flights landed, with a mean return of {totals.mean():.0f}.")
    envs.close()
    record(policy, options.gif, options.seed + 2_000)
    print(f"Saved {options.gif}.")


if __name__ == "__main__":
    main()
