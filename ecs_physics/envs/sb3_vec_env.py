"""The class behind `to_sb3`. Importing it imports Stable-Baselines3."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from stable_baselines3.common.vec_env import VecEnv

from ecs_physics.envs.batch_env import Info, info_of, row_of


class BatchVecEnv(VecEnv):  # type: ignore[misc, unused-ignore]
    """A copy starts its next episode in the step that ends its last, whose last observation goes in its info.

    The copies are one object, so an attribute or a method is that of them all.
    """

    def __init__(self, env: VectorEnv[Any, Any, Any]) -> None:
        self.env = env
        self._resets_itself = env.metadata.get("autoreset_mode") is AutoresetMode.SAME_STEP
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)
        self.metadata = dict(env.metadata)

    def reset(self) -> Any:
        seeds: Any = None if all(each is None for each in self._seeds) else self._seeds
        observations, info = self.env.reset(seed=seeds, options=self._options[0] or None)
        self.reset_infos = self._infos(info)
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        observations, rewards, terminated, truncated, info = self.env.step(self._actions)
        infos, ended = self._infos(info), terminated | truncated
        indices = np.flatnonzero(ended).tolist()
        for index in indices:
            if self._resets_itself:
                last, final = infos[index].pop("final_obs"), infos[index].pop("final_info", {})
                self.reset_infos[index], infos[index] = infos[index], infos[index] | final
            else:
                last = row_of(observations, index)
            infos[index]["terminal_observation"] = last
        for own, is_cut_short in zip(infos, (truncated & ~terminated).tolist(), strict=True):
            own["TimeLimit.truncated"] = is_cut_short
        if indices and not self._resets_itself:
            observations, info = self.env.reset(options={"reset_mask": ended.copy()})
            for index in indices:
                self.reset_infos[index] = info_of(info, index)
        return observations, rewards.astype(np.float32), ended, infos

    def _infos(self, info: Info) -> list[Info]:
        return [info_of(info, index) if info else {} for index in range(self.num_envs)]

    def close(self) -> None:
        self.env.close()

    def get_images(self) -> Any:
        return list(self.env.render() or [None] * self.num_envs)

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        value = getattr(self.env if hasattr(self.env, attr_name) else self.env.unwrapped, attr_name)
        return [value for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        self._check_all("set_attr", indices)
        setattr(self.env.unwrapped, attr_name, value)

    def env_method(self, method_name: str, *arguments: Any, indices: Any = None, **keywords: Any) -> list[Any]:
        self._check_all("env_method", indices)
        return [self.get_attr(method_name)[0](*arguments, **keywords)] * self.num_envs

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _check_all(self, name: str, indices: Any) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise ValueError(f"{name} acts on all the copies, which are one object, so it takes no indices")
