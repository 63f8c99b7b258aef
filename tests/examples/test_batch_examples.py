"""The vector environments as Gymnasium uses them, and the programs that learn, plan and localise."""

import ast
import importlib
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from PIL import Image

from ecs_physics import Chain, World

EXAMPLES = Path(__file__).parents[2] / "examples"
TASKS = {"lander": "Landers", "walker": "Walkers", "lidar_robots": "LidarRobots"}


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    return importlib.import_module


@pytest.fixture(params=TASKS)
def task(request, example):
    return getattr(example(request.param), TASKS[request.param])


@pytest.fixture
def run(tmp_path):
    def run(name, *arguments):
        command = [sys.executable, EXAMPLES / f"{name}.py", "--headless", *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=240)
        assert done.returncode == 0, done.stderr
        return done

    return run


def numbers(text):
    return [float(each) for each in re.findall(r"-?\d+(?:\.\d+)?", text)]


def frames_in(path):
    with Image.open(path) as gif:
        return gif.n_frames


def rollout(envs, seed, steps=150):
    envs.action_space.seed(0)
    rows = [envs.reset(seed=seed)[0]]
    return np.hstack(rows + [np.column_stack(envs.step(envs.action_space.sample())[:4]) for _ in range(steps)])


def terrain(envs, index):
    with World.from_snapshot(envs.batch.snapshot(index)) as world:
        return tuple(part.points for body in world.bodies for part in body.shape.parts if isinstance(part, Chain))


def test_a_step_gives_what_the_spaces_say(task):
    envs = task(3)
    assert envs.metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP
    assert envs.reset(seed=0)[0] in envs.observation_space
    observations, rewards, terminated, truncated, _ = envs.step(envs.action_space.sample())
    assert observations in envs.observation_space and observations.dtype == np.float32
    assert rewards.shape == terminated.shape == truncated.shape == (3,)
    assert terminated.dtype == truncated.dtype == bool


def test_a_seed_decides_everything(task):
    envs = task(4, threads=1)
    first = rollout(envs, seed=1)
    assert not np.array_equal(first[0], first[1])
    assert not np.array_equal(rollout(envs, seed=2), first)
    assert np.array_equal(rollout(envs, seed=1), first)
    assert np.array_equal(rollout(task(4, threads=2), seed=1), first)


def test_a_copy_out_of_time_starts_again_on_new_terrain_in_the_next_step(task):
    envs = task(2)
    envs.most_actions, actions = 3, np.ones_like(envs.action_space.sample())
    envs.reset(seed=0)
    envs.step(actions)
    envs.reset(options={"reset_mask": np.array([False, True])})
    before = [terrain(envs, index) for index in range(2)]
    assert [envs.step(actions)[3].tolist() for _ in range(2)] == [[False, False], [True, False]]
    assert terrain(envs, 0) == before[0] != before[1]

    _, rewards, terminated, truncated, _ = envs.step(actions)
    assert rewards[0] == 0 != rewards[1] and not terminated.any() and truncated.tolist() == [False, True]
    assert envs.batch.step_counts[0] == 0
    assert terrain(envs, 0) not in before and terrain(envs, 1) == before[1]


def test_the_action_in_a_resetting_step_is_ignored(task):
    def after(action):
        envs = task(1)
        envs.most_actions, ones = 1, np.ones_like(envs.action_space.sample())
        envs.reset(seed=0)
        return [envs.step(each * ones)[0] for each in (1, action, 0)]

    assert np.array_equal(after(0), after(1))


def test_each_copy_is_drawn(task):
    envs = task(2, render_mode="rgb_array")
    envs.reset(seed=0)
    one, other = envs.render()
    assert one.shape == (*envs.picture_size[::-1], 3) and one.dtype == np.uint8
    assert not np.array_equal(one, other)


def test_gymnasiums_statistics_agree_about_crashes(example):
    lander = example("lander")
    totals, lasts = example("batch_env").play(lander.Landers(8), lambda _: np.zeros(8, int), seed=0)
    assert np.all(lasts == -100)

    envs, recorded = gymnasium.wrappers.vector.RecordEpisodeStatistics(lander.Landers(8)), {}
    envs.reset(seed=0)
    while len(recorded) < 8:
        *_, terminated, _, info = envs.step(np.zeros(8, int))
        recorded = {index: info["episode"]["r"][index] for index in np.flatnonzero(terminated)} | recorded
    assert [recorded[index] for index in range(8)] == pytest.approx(totals)


def gymnasiums_heuristic():
    """Its module cannot be imported without Box2D, which the function itself does not need."""
    source = Path(gymnasium.__file__).parent / "envs" / "box2d" / "lunar_lander.py"
    functions = [node for node in ast.parse(source.read_bytes()).body if getattr(node, "name", "") == "heuristic"]
    exec(compile(ast.Module(functions, []), source, "exec"), names := {"np": np})
    return names["heuristic"]


@pytest.mark.parametrize("continuous", [False, True])
def test_gymnasiums_heuristic_flies_the_lander(example, continuous):
    envs = example("lander").Landers(30, continuous=continuous)
    heuristic = partial(gymnasiums_heuristic(), envs)
    totals, lasts = example("batch_env").play(envs, lambda rows: list(map(heuristic, rows)), seed=0)
    assert np.sum(lasts == 100) >= 28 and totals.mean() >= 250


def test_the_pilot_lands(run):
    landed, count, mean = numbers(run("lander").stdout)
    assert landed >= 0.95 * count and mean >= 240


def test_the_walkers_actions_drive_the_joints_that_it_observes(example):
    envs = example("walker").Walkers(4)
    start, _ = envs.reset(seed=0)
    assert start[0, 14:] == pytest.approx(np.minimum(2.55 / np.cos(0.15 * np.arange(10)) / (16 / 3), 1), abs=0.01)
    observations, *_ = envs.step(-np.eye(4))
    assert np.all(observations[range(4), [5, 7, 10, 12]] < -0.7)
    assert np.all(observations[range(4), [4, 6, 9, 11]] < start[range(4), [4, 6, 9, 11]])


def test_a_limp_walker_lands_on_its_feet_and_then_falls(example):
    envs, feet, terminated = example("walker").Walkers(1), [], [False]
    envs.reset(seed=0)
    while not terminated[0] and len(feet) < 300:
        observations, rewards, terminated, _, _ = envs.step(np.zeros((1, 4)))
        feet.append(observations[0, [8, 13]].tolist())
    assert feet[0] == [0, 0] and [1, 1] in feet
    assert terminated[0] and rewards[0] == -100


def test_a_walker_earns_about_300_for_the_whole_course(example):
    walker = example("walker")
    envs = walker.Walkers(1)
    envs.reset(seed=0)
    parts = envs.batch.group(body for body in envs.world.bodies if body.motion == "dynamic")
    parts.set_positions(parts.positions() + np.array([walker.FINISH - walker.START.x + 0.1, 1]))
    _, rewards, terminated, _, _ = envs.step(np.zeros((1, 4)))
    assert terminated[0] and 300 < rewards[0] < 370  # Walking there also costs torque.


def test_random_walkers_fall(run):
    count, falls, *_ = numbers(run("walker").stdout)
    assert falls > count / 2


def test_the_driver_brings_every_robot_to_the_goal(run):
    *_, worst = numbers(run("lidar_robots").stdout)
    assert worst > 15  # Every start is at least 17 m from the goal's centre, and the goal reaches 0.8 m from that.


def test_a_robot_pays_for_a_bump(example):
    envs = example("lidar_robots").LidarRobots(1)
    envs.reset(seed=0)
    envs.robot.set_angles(np.pi)
    rewards = np.array([envs.step([[1, 1]])[1][0] for _ in range(20)])
    assert np.sum(rewards < -0.9) == 1


def test_evolution_teaches_the_lander_to_land(run, tmp_path):
    done = run("evolve_lander", "--generations", "18", "--seed", "1")
    landed, count, mean = numbers(done.stdout)
    assert landed > 0.7 * count and mean > 200
    assert f"[{'#' * 30}] 18/18" in done.stderr
    assert frames_in(tmp_path / "lander.gif") > 100


def test_the_planner_brings_the_crate_to_the_goal(run, tmp_path):
    seconds, off = numbers(run("planner").stdout)
    assert seconds < 12 and off <= 0.2
    assert frames_in(tmp_path / "planner.gif") > 50


def test_the_particle_filter_finds_the_robot(run, tmp_path):
    first, *_, later, last = numbers(run("particle_filter").stdout)[1::2]
    assert first > 2 and later < 0.15 and last < 0.15
    assert frames_in(tmp_path / "particles.gif") > 50
