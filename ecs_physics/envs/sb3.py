"""A Gymnasium vector environment as Stable-Baselines3 wants one."""

from typing import Any

from gymnasium.vector import VectorEnv

from ecs_physics.core import checks


def to_sb3(env: VectorEnv[Any, Any, Any]) -> Any:
    """Return a Stable-Baselines3 `VecEnv` that steps a vector environment, in any autoreset mode and under wrappers.

    That package is imported only now. Wrap the result in its `VecMonitor` to have the episodes' returns logged.
    """
    if not isinstance(env, VectorEnv):
        raise checks.refuse("env", "a vector environment, such as gymnasium.make_vec gives", env)
    try:
        from ecs_physics.envs.sb3_vec_env import BatchVecEnv
    except ModuleNotFoundError as error:
        raise ImportError("to_sb3 needs Stable-Baselines3; install it with pip install stable-baselines3") from error
    return BatchVecEnv(env)
