"""What the Gymnasium vector environments among the examples share: seeding, autoreset, a time limit and drawing."""

from typing import ClassVar

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ecs_physics import World, draw


class BatchEnv(VectorEnv):
    """A vector environment in which each sub-environment is one copy in a batch.

    A copy whose episode has ended starts a new one in the next call of `step`, which ignores that copy's action and
    gives it no reward. A task fills in `begin`, `act`, `observe` and `judge`, each for all the copies at once.
    """

    metadata: ClassVar = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": ["rgb_array"], "render_fps": 50}
    steps_per_action, most_actions, picture_size = 1, 1000, (600, 400)

    def __init__(self, world, num_envs, observation_space, action_space, threads, render_mode):
        self.world, self.batch = world, world.batch(num_envs, threads=threads)
        self.num_envs, self.render_mode = num_envs, render_mode
        self.single_observation_space, self.single_action_space = observation_space, action_space
        self.observation_space = batch_space(observation_space, num_envs)
        self.action_space = batch_space(action_space, num_envs)
        self.over, self.scores = np.ones(num_envs, bool), np.zeros(num_envs)

    def reset(self, *, seed=None, options=None):
        """One seed serves all the copies. `options={"reset_mask": where}` resets only some."""
        super().reset(seed=seed)
        where = (options or {}).get("reset_mask", np.ones(self.num_envs, bool))
        self.batch.reset(where)
        self.begin(where)
        self.over = self.over & ~where
        observations, self.scores = self.observe()
        return observations.astype(np.float32), {}

    def step(self, actions):
        fresh, playing, before = self.over, ~self.over, self.scores
        costs = self.act(np.asarray(actions))
        ran_away = self.batch.step(count=self.steps_per_action, where=playing)
        if fresh.any():
            self.batch.reset(fresh)
            self.begin(fresh)

        observations, self.scores = self.observe()
        rewards, ended = self.judge(observations, self.scores - before - costs)
        terminated = playing & ended
        truncated = ran_away | (self.batch.step_counts >= self.most_actions * self.steps_per_action)
        self.over = terminated | truncated
        return observations.astype(np.float32), np.where(playing, rewards, 0.0), terminated, truncated, {}

    def render(self):
        """A picture of each copy. This is slow, so draw only a few."""
        return tuple(self.picture(index) for index in range(self.num_envs)) if self.render_mode else None

    def picture(self, index):
        with World.from_snapshot(self.batch.snapshot(index)) as world:
            return np.array(draw.render(world, self.picture_size, self.view(world), legend=False))

    def view(self, world):
        """Return the part of a copy to draw. By default it is all drawn."""

    def close_extras(self):
        self.batch.close()
        self.world.close()

    def begin(self, where):
        """Make the copies that were just reset differ, with `self.np_random`."""
        raise NotImplementedError

    def act(self, actions):
        """Apply the actions, and return what they cost."""
        raise NotImplementedError

    def observe(self):
        """Return the observations, and a score for each copy. A step's reward is its gain in score, less its cost."""
        raise NotImplementedError

    def judge(self, observations, rewards):
        """Return the rewards with any prizes and penalties, and which episodes have ended."""
        raise NotImplementedError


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
