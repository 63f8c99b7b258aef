"""The programs that learn, plan and localise."""

import importlib
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    return importlib.import_module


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


def test_the_pilot_lands(run):
    landed, count, mean = numbers(run("lander").stdout)
    assert landed >= 0.95 * count and mean >= 240


def test_the_game_of_tag_passes_pettingzoos_tests(example):
    from pettingzoo.test import parallel_api_test, parallel_seed_test

    tag = example("tag").Tag
    parallel_api_test(tag(), num_cycles=400)
    parallel_seed_test(tag, num_cycles=50)
    env = tag("rgb_array")
    observations, _ = env.reset(seed=0)
    assert all(observations[agent] in env.observation_space(agent) for agent in env.agents)
    assert len(np.unique(env.render().reshape(-1, 3), axis=0)) > 4


def test_the_hunters_catch_the_runner(run):
    catches, games = numbers(run("tag").stdout)
    assert catches > games / 2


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
