"""Gymnasium environments in which each sub-environment is one copy in a batch. They need the `envs` extra.

Importing this package registers `ecs_physics/Lander-v0`, `Walker-v0`, `PushT-v0` and `Maze-v0`, for `gymnasium.make`
and `gymnasium.make_vec`.
"""

try:
    import gymnasium
except ImportError as error:
    raise ImportError('ecs_physics.envs needs Gymnasium; install it with pip install "ecs-physics[envs]"') from error

from ecs_physics.envs.batch_env import BatchEnv
from ecs_physics.envs.lander import Lander, Landers
from ecs_physics.envs.maze import Maze, Mazes
from ecs_physics.envs.push_t import PushT, PushTs
from ecs_physics.envs.sb3 import to_sb3
from ecs_physics.envs.single_env import SingleEnv
from ecs_physics.envs.walker import Walker, Walkers

__all__ = ["BatchEnv", "Landers", "Mazes", "PushTs", "SingleEnv", "Walkers", "to_sb3"]

for _single, _threshold in ((Lander, 200.0), (Walker, 300.0), (PushT, None), (Maze, None)):
    gymnasium.register(
        f"ecs_physics/{_single.__name__}-v0",
        entry_point=f"{_single.__module__}:{_single.__name__}",
        vector_entry_point=f"{_single.__module__}:{_single.task.__name__}",
        max_episode_steps=_single.task.max_episode_steps,
        reward_threshold=_threshold,
    )
