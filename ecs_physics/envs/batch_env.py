"""What all vector environments on a batch share: seeding, autoreset, a time limit and drawing."""

import math
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral
from typing import Any, TypeAlias, TypeVar

import numpy as np
from gymnasium import Space, spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from ecs_physics.core import checks
from ecs_physics.core.errors import InvalidValueError
from ecs_physics.core.vectors import Floats
from ecs_physics.envs.streams import Streams
from ecs_physics.world import World

Flags: TypeAlias = NDArray[np.bool_]
Info: TypeAlias = dict[str, Any]
Shape: TypeAlias = int | tuple[int, ...]

Result = TypeVar("Result")

_USUAL: Any = object()


class BatchEnv(VectorEnv[Any, Any, NDArray[Any]]):
    """A Gymnasium vector environment in which each sub-environment is one copy in a batch.

    A task subclasses it, and fills in `begin`, `act`, `observe` and `judge`, each for all the copies at once. If it
    draws its random numbers from `uniform` and `normal`, a copy's episodes depend on its seed and its actions alone.

    Args:
        world: The world that every episode starts from. The environment closes it with itself.
        num_envs: The number of copies, N.
        observation_space: The space of one copy's observations.
        action_space: The space of one copy's actions.
        max_episode_steps: An episode is truncated after this many actions, or with None never. By default it is the
            class's attribute of this name.
        autoreset_mode: When a copy whose episode has ended starts the next, as an `AutoresetMode` or its value:
            "NextStep", "SameStep" or "Disabled".
        render_mode: "rgb_array" or None.
        threads: The batch's threads. None is every core.
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012
    """What Gymnasium asks of an environment. Each instance adds its own `autoreset_mode` and `render_fps`."""
    max_episode_steps: int | None = None
    """The number of actions after which an episode is truncated, or None."""
    steps_per_action = 1
    """The steps that the batch takes for each action."""

    def __init__(
        self,
        world: World,
        num_envs: int,
        observation_space: Space[Any],
        action_space: Space[Any],
        *,
        max_episode_steps: int | None = _USUAL,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        threads: int | None = None,
    ) -> None:
        if max_episode_steps is None or max_episode_steps == -1:  # The latter is how `gymnasium.make` says it.
            self.max_episode_steps = None
        elif max_episode_steps is not _USUAL:
            self.max_episode_steps = checks.whole("max_episode_steps", max_episode_steps, 1, 2**62)
        self.autoreset_mode = _checked_mode(autoreset_mode)
        if render_mode is not None and render_mode not in self.metadata["render_modes"]:
            raise checks.refuse("render_mode", f"None or one of {self.metadata['render_modes']}", render_mode)
        self.num_envs, self.render_mode = checks.whole("num_envs", num_envs, 1, 1_000_000_000), render_mode
        self.world, self.batch = world, world.batch(num_envs, threads=threads)
        usual = {"render_fps": max(1, round(1 / (world.dt * self.steps_per_action)))}
        self.metadata = usual | self.metadata | {"autoreset_mode": self.autoreset_mode}
        self.single_observation_space, self.single_action_space = observation_space, action_space
        self.observation_space = _batched(observation_space, self.num_envs)
        self.action_space = _batched(action_space, self.num_envs)
        self.episode_steps = np.zeros(self.num_envs, np.int64)
        """The number of actions that each copy has taken in its episode."""
        self.options: Mapping[str, Any] = {}
        """While `begin` runs for a call of `reset`, the options of that call."""
        self._streams, self._action_bounds = Streams(self.num_envs), _bounds_of(action_space)
        self._unstarted: Flags | None = np.ones(self.num_envs, np.bool_)
        self._ended: Flags | None = None
        """The copies that the next step resets, if there are any."""

    # The hooks

    def begin(self, where: Flags) -> None:
        """Make the copies differ that have just been put back to the start. It must leave the others alone."""

    def act(self, actions: Any) -> None:
        """Apply an action to each copy. Those of a `Box`, a `Discrete` or a `MultiDiscrete` have been checked."""
        raise NotImplementedError(f"{type(self).__name__} must define act(actions)")

    def advance(self, where: Flags | None) -> Flags:
        """Step some copies, or all, for one action, and return in which a body ran away. That truncates an episode."""
        return self.batch.step(count=self.steps_per_action, where=where)

    def observe(self, where: Flags | None) -> Any:
        """Return every copy's observation, in a new array or a dict of them. With `where`, only its rows count."""
        raise NotImplementedError(f"{type(self).__name__} must define observe(where)")

    def judge(self, observations: Any) -> tuple[Floats, Flags]:
        """Return in new arrays each copy's reward for the last action, and whether its episode has terminated."""
        raise NotImplementedError(f"{type(self).__name__} must define judge(observations)")

    def describe(self) -> Info:
        """Return the info for the last observations, as new arrays with a row for each copy."""
        return {}

    def draw(self) -> NDArray[np.uint8]:
        """Return a picture of each copy, of shape (N, H, W, 3), such as `batch.rasterize` gives."""
        raise NotImplementedError(f"{type(self).__name__} must define draw() to be rendered")

    # Random numbers

    def uniform(self, low: ArrayLike, high: ArrayLike, shape: Shape = (), where: ArrayLike | None = None) -> Floats:
        """Return numbers from `low` up to `high`, of shape (N, *shape), with each row from its copy's own stream.

        The bounds broadcast with that shape. A copy that `where` leaves out draws nothing, and its row is `low`.
        """
        axes = _axes(shape)
        if type(low) is float and type(high) is float:
            return low + (high - low) * self._shares(axes, where)
        start, end = (checks.broadcast(*each, (self.num_envs, *axes)) for each in (("low", low), ("high", high)))
        return start + (end - start) * self._shares(axes, where)

    def normal(
        self, mean: ArrayLike = 0.0, deviation: ArrayLike = 1.0, shape: Shape = (), where: ArrayLike | None = None
    ) -> Floats:
        """Return normally distributed numbers as `uniform` does. The row of a copy that is left out is `mean`."""
        axes, given = _axes(shape), (("mean", mean), ("deviation", deviation))
        middle, width = (checks.broadcast(*each, (self.num_envs, *axes)) for each in given)
        size, turn = np.moveaxis(self._shares((*axes, 2), where), -1, 0).copy()
        numbers: Floats = middle + width * np.sqrt(-2 * np.log1p(-size)) * np.cos(2 * np.pi * turn)
        return numbers

    def _shares(self, axes: tuple[int, ...], where: ArrayLike | None) -> Floats:
        count = math.prod(axes)
        if where is None:
            return self._streams.take_from_all(count).reshape(self.num_envs, *axes)
        shares, indices = np.zeros((self.num_envs, count)), self._mask("where", where).nonzero()[0]
        shares[indices] = self._streams.take(count, indices)
        return shares.reshape(self.num_envs, *axes)

    def _for(self, chosen: Flags | None, work: Callable[..., Result], *arguments: object) -> Result:
        """Run hooks for some copies, or all. Whatever they draw, the streams of the others stay where they are."""
        if chosen is None:
            return work(*arguments)
        mark = self._streams.mark()
        result = work(*arguments)
        self._streams.rewind(mark, ~chosen)
        return result

    # Gymnasium's side

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        """Start a new episode in every copy, or in those of `options["reset_mask"]`, and return all the observations.

        Copy i's stream is seeded by `seed + i`, or by `seed[i]` of a list. With None it goes on.
        """
        options = options or {}
        chosen = self._mask("reset_mask", options.get("reset_mask", np.ones(self.num_envs, np.bool_)))
        seeds = _checked_seeds(seed, self.num_envs)
        self.check_options(options)
        if seeds:
            super().reset(seed=next((each for each in seeds if each is not None), None))
            self._streams.seed([each if is_chosen else None for each, is_chosen in zip(seeds, chosen, strict=True)])
        self.options = options
        try:
            self._for(chosen, self._restart, chosen)
        finally:
            self.options = {}
        self._unstarted, self._ended = _without(self._unstarted, chosen), _without(self._ended, chosen)
        return self._for(chosen, self.observe, None), _masked(_only(self.describe(), chosen), chosen)

    def check_options(self, options: Mapping[str, Any]) -> None:
        """Raise if the options of a call of `reset` are wrong. Nothing has changed yet."""

    def _restart(self, chosen: Flags) -> None:
        self.batch.reset(chosen)
        self.episode_steps[chosen] = 0
        self.begin(chosen)

    def _play(self, actions: Any, playing: Flags | None) -> Flags:
        self.act(actions)
        return self.advance(playing)

    def step(self, actions: Any) -> tuple[Any, Floats, Flags, Flags, Info]:
        """Take an action in each copy, and return the observations, rewards, terminations, truncations and info."""
        if self._unstarted is not None:
            raise ResetNeeded("every copy must be reset before the first step; call reset()")
        fresh = self._ended
        playing = None if fresh is None else ~fresh
        truncated = self._for(playing, self._play, self._checked_actions(actions, fresh), playing)
        self.episode_steps += 1
        if fresh is not None:
            self._for(fresh, self._restart, fresh)
        observations = self.observe(None)
        rewards, terminated = self._for(playing, self.judge, observations)
        if fresh is not None:
            rewards[fresh], terminated[fresh] = 0, False
        if self.max_episode_steps is not None:
            truncated |= self.episode_steps >= self.max_episode_steps
        info, ended = self.describe(), terminated | truncated
        info, self._ended = info and _masked(info, np.ones(self.num_envs, np.bool_)), None
        if self.autoreset_mode is not AutoresetMode.DISABLED and np.count_nonzero(ended):
            if self.autoreset_mode is AutoresetMode.NEXT_STEP:
                self._ended = ended
            else:
                info = self._restart_at_once(ended, observations, info)
        return observations, rewards, terminated, truncated, info

    def _restart_at_once(self, ended: Flags, observations: Any, info: Info) -> Info:
        """Put the first observations of new episodes in place of the last ones, which go in the info."""
        last = np.full(self.num_envs, None, object)
        for index in ended.nonzero()[0].tolist():
            last[index] = row_of(observations, index)
        final = _masked(_only({name: each for name, each in info.items() if f"_{name}" in info}, ended), ended)
        self._for(ended, self._restart, ended)
        _merge(observations, self._for(ended, self.observe, ended), ended)
        first = self.describe()
        _merge({name: info[name] for name in first}, first, ended)
        return info | _masked({"final_obs": last, "final_info": final}, ended)

    def render(self) -> Any:
        """Return a tuple of each copy's picture, or None without a `render_mode`."""
        return tuple(self.draw()) if self.render_mode else None

    def close_extras(self, **kwargs: Any) -> None:
        """Free the batch and the world."""
        if hasattr(self, "batch"):  # Some releases of Gymnasium also close an environment that could not be made.
            self.batch.close()
            self.world.close()

    def _mask(self, name: str, given: object) -> Flags:
        try:
            mask = np.array(given)
        except ValueError:
            mask = np.empty(0)
        if mask.dtype != np.bool_ or mask.shape != (self.num_envs,):
            raise checks.refuse(name, f"a bool array of shape ({self.num_envs},)", given)
        return mask

    def _checked_actions(self, actions: Any, ignored: Flags | None) -> Any:
        """Those of the copies that are about to be reset may be anything."""
        space, bounds = self.single_action_space, self._action_bounds
        if bounds is None:
            return actions
        (low, high), is_real = bounds, type(bounds[0]) is float
        given = checks.floats("actions", actions) if is_real else np.asarray(actions)
        if not is_real and given.dtype.kind not in "iu":
            raise checks.refuse("actions", "whole numbers, in an array of integers", actions)
        if given.shape != self.action_space.shape:
            raise InvalidValueError(f"actions must have the shape {self.action_space.shape}, got shape {given.shape}")
        is_fit = (given >= low) & (given <= high)
        if np.count_nonzero(is_fit) == given.size:
            return given
        for index in np.argwhere(~is_fit)[:, 0].tolist():
            if ignored is None or not ignored[index]:
                wanted = "finite" if is_real else f"in {space}"
                raise checks.refuse(f"actions[{index}]", wanted, given[index].tolist())
        return np.where(is_fit, given, np.clip(0, low, high))


def row_of(rows: Any, index: int) -> Any:
    """Return a copy of one row of an array, or of each array in a dict."""
    if isinstance(rows, Mapping):
        return {name: row_of(each, index) for name, each in rows.items()}
    return rows[index].copy() if isinstance(rows[index], np.ndarray) else rows[index]


def info_of(info: Info, index: int) -> Info:
    """Return what a vector environment's info says of one copy."""
    own = {name: each for name, each in info.items() if f"_{name}" in info and info[f"_{name}"][index]}
    return {name: info_of(each, index) if isinstance(each, dict) else row_of(each, index) for name, each in own.items()}


def _batched(space: Space[Any], count: int) -> Space[Any]:
    """As `batch_space`, whose bounds for many pictures would take gigabytes. These are views of one row."""
    if isinstance(space, spaces.Dict):
        return spaces.Dict({name: _batched(each, count) for name, each in space.items()})
    if not isinstance(space, spaces.Box):
        return batch_space(space, count)
    batched: Any = batch_space(space, 1)
    vars(batched)["_shape"] = count, *space.shape
    for name in ("low", "high", "bounded_below", "bounded_above"):
        setattr(batched, name, np.broadcast_to(getattr(batched, name), batched.shape))
    return batched  # type: ignore[no-any-return]


def _bounds_of(space: Space[Any]) -> tuple[Any, Any] | None:
    """The least and the greatest action that is taken. A task clips those of a `Box` as it likes."""
    if isinstance(space, (spaces.Discrete, spaces.MultiDiscrete)):
        return space.start, space.start + (space.n if isinstance(space, spaces.Discrete) else space.nvec) - 1
    return (-checks.LIMIT, checks.LIMIT) if isinstance(space, spaces.Box) else None


def _checked_mode(mode: object) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        raise checks.refuse("autoreset_mode", f"one of {[each.value for each in AutoresetMode]}", mode) from None


def _checked_seeds(seed: Any, count: int) -> list[int | None]:
    if seed is None:
        return []
    seeds = range(int(seed), int(seed) + count) if isinstance(seed, Integral) else seed
    is_list = isinstance(seeds, (Sequence, np.ndarray)) and np.shape(seeds) == (count,)
    if not is_list or not all(each is None or (isinstance(each, Integral) and int(each) >= 0) for each in seeds):
        raise checks.refuse("seed", f"None, a whole number of at least 0, or a list of {count} of those", seed)
    return [None if each is None else int(each) for each in seeds]


def _axes(shape: Any) -> tuple[int, ...]:
    axes = shape if type(shape) is tuple else tuple(shape) if isinstance(shape, Sequence) else (shape,)
    for each in axes:
        if type(each) is not int or each < 0:
            checks.whole("each length in shape", each, 0, 2**31)
    return axes


def _without(flags: Flags | None, removed: Flags) -> Flags | None:
    left = None if flags is None else flags & ~removed
    return left if left is not None and left.any() else None


def _masked(info: Info, mask: Flags) -> Info:
    """Gymnasium's info says under `_name` which copies have a value for `name`."""
    return info | {f"_{name}": mask.copy() for name in info}


def _only(info: Info, chosen: Flags) -> Info:
    kept = {name: np.zeros_like(values) for name, values in info.items()}
    _merge(kept, info, chosen)
    return kept


def _merge(rows: Any, others: Any, chosen: Flags) -> None:
    if isinstance(rows, Mapping):
        for name, each in rows.items():
            _merge(each, others[name], chosen)
    else:
        rows[chosen] = others[chosen]
