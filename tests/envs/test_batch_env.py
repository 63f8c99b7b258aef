"""`BatchEnv` against Gymnasium's own vector environment, wrappers and checker."""

import copy
import subprocess
import sys
import types
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector as wrappers

import ecs_physics as ep
from ecs_physics.envs import BatchEnv, to_sb3

pytestmark = pytest.mark.filterwarnings("ignore:.*symmetric and normalized")

SMALL = {"observation_width": 24, "observation_height": 16}
TASKS = {
    "lander": ("Lander", {}),
    "lander in wind": ("Lander", {"continuous": True, "enable_wind": True}),
    "walker": ("Walker", {}),
    "push-t": ("PushT", {}),
    "push-t from pixels": ("PushT", {"obs_type": "pixels_agent_pos", **SMALL}),
    "maze": ("Maze", {"rooms": 2}),
}


@pytest.fixture(params=TASKS)
def task(request):
    name, arguments = TASKS[request.param]
    return {"id": f"ecs_physics/{name}-v0", **arguments}


class Drift(BatchEnv):
    """A puck that is seen through noise. Its hooks draw for every copy, as a careless task would."""

    def __init__(self, num_envs, **options):
        world = ep.World(gravity=(0, 0))
        puck = world.spawn(ep.Body())
        super().__init__(world, num_envs, spaces.Box(-9, 9, (2,), np.float64), spaces.Discrete(3, start=-1), **options)
        self.pucks = self.batch.group([puck])

    def begin(self, where):
        self.pucks.set_positions(self.uniform(-1, 1, (1, 2)), where)

    def act(self, actions):
        self.pucks.set_velocities(actions[:, None, None] * self.uniform(0.0, 60.0, (1, 2)))

    def observe(self, where):
        return self.pucks.positions()[:, 0] + self.normal(0, 0.01, 2)

    def judge(self, observations):
        return observations[:, 0].copy(), np.abs(observations[:, 0]) > 1


def test_gymnasiums_checker_passes(task):
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*WARN(?!.*symmetric and normalized)")
        check_env(gymnasium.make(**task, render_mode="rgb_array").unwrapped)


def plain(info):
    """Gymnasium boxes some values in arrays of objects, and the two orders of keys differ."""
    return {
        name: plain(each) if isinstance(each, dict) else each.tolist()
        for name, each in info.items()
        if name != "final_obs"
    }


@pytest.mark.parametrize("mode", AutoresetMode)
def test_a_batch_does_what_gymnasium_does_with_single_environments(task, mode):
    ours = gymnasium.make_vec(**task, num_envs=3, max_episode_steps=4, autoreset_mode=mode.value)
    theirs = gymnasium.make_vec(
        **task, num_envs=3, max_episode_steps=4, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}
    )
    assert ours.metadata["autoreset_mode"] is mode and isinstance(ours, BatchEnv)
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
    ours.action_space.seed(0)

    def both(name, *arguments, **keywords):
        (*found, info), (*wanted, their_info) = (
            getattr(each, name)(*arguments, **copy.deepcopy(keywords)) for each in (ours, theirs)
        )
        assert data_equivalence(found, wanted, exact=True) and found[0] in ours.observation_space
        assert plain(info) == plain(their_info)
        assert data_equivalence(list(info.get("final_obs", ())), list(their_info.get("final_obs", ())), exact=True)
        return found

    both("reset", seed=5)
    for step in range(11):
        _, _, terminated, truncated = both("step", ours.action_space.sample())
        if step == 1:
            both("reset", seed=[None, 70, 71], options={"reset_mask": np.array([False, True, False])})
        if mode is AutoresetMode.DISABLED and (terminated | truncated).any():
            both("reset", options={"reset_mask": terminated | truncated})


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_copys_episodes_do_not_depend_on_its_neighbours(mode):
    many, one = Drift(7, autoreset_mode=mode), Drift(1, autoreset_mode=mode)
    assert np.array_equal(many.reset(seed=10)[0][3], one.reset(seed=13)[0][0])
    ends = 0
    for step, actions in enumerate(np.random.default_rng(0).integers(-1, 2, (80, 7))):
        ours, alone = many.step(actions), one.step(actions[3:4])
        assert all(np.array_equal(a[3], b[0]) for a, b in zip(ours[:4], alone[:4], strict=True))
        ends += alone[2][0]
        if step % 9 == 0:
            many.reset(options={"reset_mask": np.arange(7) < 2})
    assert ends > 5


@pytest.mark.parametrize("mode", AutoresetMode)
def test_gymnasiums_wrappers_count_the_episodes(mode):
    envs = gymnasium.make_vec(
        "ecs_physics/PushT-v0", 2, max_episode_steps=3, autoreset_mode=mode, obs_type="pixels", **SMALL
    )
    envs = wrappers.RescaleAction(wrappers.GrayscaleObservation(envs) if mode.name != "SAME_STEP" else envs, -1, 1)
    counted = wrappers.RecordEpisodeStatistics(wrappers.NormalizeReward(envs))
    envs = wrappers.DictInfoToList(counted)
    envs.reset(seed=0)
    for _ in range(12):
        *_, truncated, infos = envs.step(envs.action_space.sample())
        assert ["episode" in info for info in infos] == truncated.tolist()
        if mode is AutoresetMode.DISABLED and truncated.any():
            envs.reset(options={"reset_mask": truncated})
    assert list(counted.length_queue) == [3] * (6 if mode is AutoresetMode.NEXT_STEP else 8)


def test_the_streams_have_the_right_distributions():
    envs = Drift(50)
    envs.reset(seed=2**70)
    shares, bells = envs.uniform(0, 1, 4000), envs.normal(3, 2, 4000)
    assert np.abs(np.sort(shares.ravel()) - np.linspace(0, 1, shares.size)).max() < 0.004
    assert np.abs(np.corrcoef(shares) - np.eye(50)).max() < 0.07 > abs(np.corrcoef(shares[0, 1:], shares[0, :-1])[0, 1])
    assert [np.mean(bells < 3 + 2 * each) for each in (-2, 0, 1)] == pytest.approx([0.0228, 0.5, 0.8413], abs=0.004)


def test_a_stream_gives_the_same_numbers_however_they_are_drawn():
    one, other, first = Drift(2), Drift(2), np.array([True, False])
    one.reset(seed=1), other.reset(seed=1)
    whole = one.uniform(0, 1, 60)
    assert other.uniform((2, 3), 4, 2, first)[1].tolist() == [2, 3]
    parts = np.hstack([other.uniform(0, 1, count) for count in (1, 3, 20, 0, 30)])
    assert np.array_equal(parts, [whole[0, 2:56], whole[1, :54]])
    assert not np.array_equal(Drift(1).uniform(0, 1), Drift(1).uniform(0, 1))


def test_bad_input_is_refused_and_changes_nothing():
    envs, untouched = Drift(2, max_episode_steps=1), Drift(2, max_episode_steps=1)
    with pytest.raises(gymnasium.error.ResetNeeded):
        envs.step(np.zeros(2, int))
    envs.reset(seed=0), untouched.reset(seed=0)
    calls = {
        r"actions\[1\] must be in Discrete": lambda: envs.step([0, 2]),
        "actions must have the shape": lambda: envs.step([0]),
        "actions must be whole": lambda: envs.step([0.5, 0]),
        "seed must": lambda: envs.reset(seed=[1]),
        "seed must be None": lambda: envs.reset(seed=-1),
        "reset_mask must": lambda: envs.reset(seed=3, options={"reset_mask": [0, 1]}),
        "where must": lambda: envs.uniform(0, 1, where=[True]),
        "low must": lambda: envs.uniform((0, 0, 0), 1, 2),
        "autoreset_mode must": lambda: Drift(1, autoreset_mode="next"),
        "render_mode must": lambda: Drift(1, render_mode="ansi"),
        "num_envs must": lambda: Drift(0),
        "max_episode_steps must": lambda: Drift(1, max_episode_steps=0),
        "obs_type must": lambda: gymnasium.make_vec("ecs_physics/PushT-v0", obs_type="picture"),
        "fit in memory": lambda: gymnasium.make_vec("ecs_physics/Maze-v0", 10**9),
    }
    for cause, call in calls.items():
        with pytest.raises(ep.InvalidValueError, match=cause):
            call()
    for actions in ([1, 0], [99, 99]):  # The second step resets both copies, and so ignores its actions.
        assert data_equivalence(envs.step(actions), untouched.step(actions), exact=True)


def test_each_copy_is_drawn(task):
    envs = gymnasium.make_vec(**task, num_envs=2, render_mode="rgb_array")
    envs.reset(seed=0)
    one, other = envs.render()
    assert one.ndim == 3 and one.dtype == np.uint8 and not np.array_equal(one, other)
    envs.close()
    assert Drift(1).render() is None


@pytest.fixture
def stable_baselines(monkeypatch):
    """What the adapter needs of `VecEnv`, which cannot be imported without PyTorch."""

    class VecEnv:
        def __init__(self, num_envs, observation_space, action_space):
            self.num_envs, self.observation_space, self.action_space = num_envs, observation_space, action_space
            self._reset_seeds(), self._reset_options()

        def _reset_seeds(self):
            self._seeds = [None] * self.num_envs

        def _reset_options(self):
            self._options = [{}] * self.num_envs

        def _get_indices(self, indices):
            return range(self.num_envs) if indices is None else indices

    monkeypatch.setitem(sys.modules, "stable_baselines3.common.vec_env", types.SimpleNamespace(VecEnv=VecEnv))
    yield
    sys.modules.pop("ecs_physics.envs.sb3_vec_env", None)


@pytest.mark.parametrize("mode", AutoresetMode)
def test_to_sb3_resets_in_the_step_that_ends_an_episode(stable_baselines, mode):
    def make(mode):
        return gymnasium.make_vec("ecs_physics/Maze-v0", 2, max_episode_steps=2, autoreset_mode=mode)

    ours, theirs, actions = to_sb3(make(mode)), make("SameStep"), np.ones((2, 2))
    ours._seeds = [4, 5]
    assert np.array_equal(ours.reset(), theirs.reset(seed=4)[0])
    for step in range(5):
        ours.step_async(actions)
        (seen, rewards, ended, infos), (wanted, their_rewards, *_, info) = ours.step_wait(), theirs.step(actions)
        assert np.array_equal(seen, wanted) and rewards == pytest.approx(their_rewards)
        assert ended.tolist() == [each["TimeLimit.truncated"] for each in infos] == [step % 2 == 1] * 2
        if ended[1]:
            assert np.array_equal(infos[1]["terminal_observation"], info["final_obs"][1])
            assert infos[1]["distance"] == info["final_info"]["distance"][1]
    assert ours.get_attr("rooms", [1]) == [4]
    with pytest.raises(ValueError, match="all the copies"):
        ours.set_attr("rooms", 3, [0])


def test_a_missing_package_is_named():
    code = """
import sys, pytest, ecs_physics
assert "gymnasium" not in sys.modules
sys.modules["gymnasium"] = sys.modules["stable_baselines3"] = None
with pytest.raises(ImportError, match="ecs-physics.envs."):
    import ecs_physics.envs
del sys.modules["gymnasium"]
from ecs_physics.envs import Mazes, to_sb3
with pytest.raises(ImportError, match="pip install stable-baselines3"):
    to_sb3(Mazes())
"""
    subprocess.run([sys.executable, "-c", code], check=True)
