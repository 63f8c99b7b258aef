"""One copy of a task as a plain Gymnasium environment."""

from collections.abc import Callable
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.utils import EzPickle
from gymnasium.vector import AutoresetMode

from ecs_physics.envs.batch_env import BatchEnv, Info, info_of, row_of


class SingleEnv(gymnasium.Env[Any, Any], EzPickle):
    """A `gymnasium.Env` that is a `BatchEnv` of one copy, for `gymnasium.make`. A subclass names its `task`.

    It takes that task's keyword arguments. With the same seed, it has the episodes of a copy in the vector environment.
    """

    task: ClassVar[type[BatchEnv]]
    """The `BatchEnv` subclass, whose first argument is the number of copies."""
    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012
    """What Gymnasium asks of an environment. Each instance takes its task's."""

    def __init__(self, **arguments: Any) -> None:
        EzPickle.__init__(self, **arguments)
        make: Callable[..., BatchEnv] = self.task
        # Gymnasium's `TimeLimit` wrapper truncates the episodes.
        self.envs = make(1, **{"max_episode_steps": None} | arguments, autoreset_mode=AutoresetMode.DISABLED)
        self.metadata = {name: each for name, each in self.envs.metadata.items() if name != "autoreset_mode"}
        self.observation_space, self.action_space = self.envs.single_observation_space, self.envs.single_action_space
        self.render_mode = self.envs.render_mode

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Info]:
        """Start a new episode, and return its first observation and info."""
        super().reset(seed=seed)
        observations, info = self.envs.reset(seed=seed, options=options)
        return row_of(observations, 0), _plain(info_of(info, 0))

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        """Take an action, and return the observation, the reward, the termination, the truncation and the info."""
        observations, rewards, terminated, truncated, info = self.envs.step(_with_axis(action))
        outcome = float(rewards[0]), bool(terminated[0]), bool(truncated[0])
        return row_of(observations, 0), *outcome, info and _plain(info_of(info, 0))

    def render(self) -> Any:
        """Return a picture, or None without a `render_mode`."""
        return self.envs.draw()[0] if self.render_mode else None

    def close(self) -> None:
        """Free the batch and the world."""
        self.envs.close()


def _with_axis(action: Any) -> Any:
    return {name: _with_axis(each) for name, each in action.items()} if isinstance(action, dict) else np.array([action])


def _plain(info: Info) -> Info:
    return {name: each.item() if isinstance(each, np.generic) else each for name, each in info.items()}
