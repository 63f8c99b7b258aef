"""The lidar robot as Gymnasium uses it, and the sweep across processes and a Dask cluster."""

import math
import multiprocessing
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from dask.distributed import Client, LocalCluster
from gymnasium.utils.env_checker import check_env

from ecs_physics import World
from examples import lidar_robot, sweep
from examples.lidar_robot import LidarRobot

ACTIONS = np.random.default_rng(0).uniform(0, 1, (150, 2)).astype(np.float32)


def run_script(module, *arguments):
    command = [sys.executable, Path(module.__file__), "--headless", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def episode(env, seed):
    """A row for each action: the observation, then the reward."""
    env.reset(seed=seed)
    return np.array([np.hstack(env.step(action)[:2]) for action in ACTIONS])


@pytest.fixture
def env():
    with LidarRobot() as env:
        yield env


@pytest.mark.filterwarnings("error::UserWarning:gymnasium")
def test_the_robot_passes_check_env_in_every_render_mode(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    with gymnasium.make(gymnasium.envs.registration.EnvSpec("LidarRobot-v0", LidarRobot)) as env:
        check_env(env.unwrapped)


def test_a_reset_leaves_no_trace_of_the_episode_before(env):
    with LidarRobot() as fresh:
        expected = episode(fresh, seed=1)
    other = episode(env, seed=3)
    assert other[:, -1].min() < -0.5, "that episode should bump into something"
    assert not np.array_equal(other, expected)
    assert np.array_equal(episode(env, seed=1), expected)


def test_the_lidar_sees_the_wall_through_the_goal(env):
    env.reset(seed=0)
    env.robot.position, env.robot.angle = (7, 7), 0
    observation, *_ = env.step((0, 0))
    assert env.world.raycast((7, 7), (10, 7), {"ignore": env.robot}).body is env.goal
    assert observation[180] * lidar_robot.RANGE == pytest.approx(9.8 - 7)
    assert observation[-2:] == pytest.approx((1, 0))


def test_the_wheels_drive_it_in_a_circle(env):
    env.reset(seed=0)
    env.robot.position, env.robot.angle = (-8.5, 0), 0
    for _ in range(20):
        env.step((0, 0.5))
    assert env.robot.angle == pytest.approx(1 / 0.6)  # One wheel at 1 m/s, 0.6 m from the other, for a second.
    assert math.dist(env.robot.position, (-8.5, 0.3)) == pytest.approx(0.3, abs=0.02)


def test_a_frame_shows_the_robot_move():
    with LidarRobot(render_mode="rgb_array") as env:
        env.reset(seed=0)
        first = env.render()
        env.step((1, 1))
        assert first.shape == (640, 640, 3) and first.dtype == np.uint8
        assert not np.array_equal(env.render(), first)


def test_robots_in_other_processes_do_as_one_here(env):
    envs = gymnasium.vector.AsyncVectorEnv([LidarRobot] * 2, context="spawn")
    try:
        envs.reset(seed=[1, 3])
        rows = np.array([np.column_stack(envs.step([action] * 2)[:2]) for action in ACTIONS])
    finally:
        envs.close()
    assert np.array_equal(rows[:, 0], episode(env, seed=1))
    assert np.array_equal(rows[:, 1], episode(env, seed=3))


def test_the_driver_reaches_the_goal():
    done = run_script(lidar_robot)
    assert done.stdout.count("reached the goal") == 3, done.stderr


@pytest.fixture(scope="module")
def snapshot():
    return sweep.settled_world().snapshot()


@pytest.fixture(scope="module")
def serial(snapshot):
    """The outcomes in plain worlds, with no batch."""
    outcomes = []
    for angle in sweep.ANGLES:
        with World.from_snapshot(snapshot) as world:
            crates = world.group(body for body in world.bodies if body.motion == "dynamic")
            sweep.fire(world, angle)
            world.step(count=sweep.STEPS)
            outcomes.append(sweep.Outcome(angle, np.sum(crates.positions()[:, 1] < sweep.SHELF), world.state_hash()))
    assert len({outcome.state_hash for outcome in outcomes}) == len(outcomes)
    assert max(outcome.fallen for outcome in outcomes) > min(outcome.fallen for outcome in outcomes)
    return outcomes


def local_cluster(**options):
    # The scheduler serves HTTP even with no dashboard, by default on a fixed port.
    http = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    return LocalCluster(host="127.0.0.1", dashboard_address=None, scheduler_kwargs=http, **options)


def assert_prints(done, outcomes):
    expected = [[f"{angle}", f"{fallen}", state_hash] for angle, fallen, state_hash in outcomes]
    assert [[words[0], words[2], words[-1]] for words in map(str.split, done.stdout.splitlines()[:-1])] == expected
    assert done.returncode == 0, done.stderr


def test_a_process_pool_gives_the_serial_bits(snapshot, serial):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as executor:
        assert sweep.sweep(executor, snapshot) == serial
    assert_prints(run_script(sweep), serial)


def test_a_dask_cluster_gives_the_serial_bits(snapshot, serial):
    with local_cluster(n_workers=2, threads_per_worker=1) as cluster:
        with Client(cluster) as client, client.get_executor() as executor:
            assert sweep.sweep(executor, snapshot) == serial
        assert_prints(run_script(sweep, "--scheduler", cluster.scheduler_address), serial)


def test_a_dask_worker_with_several_threads_gives_them_too(serial):
    with local_cluster(n_workers=1, threads_per_worker=2, processes=False, protocol="tcp://") as cluster:
        done = run_script(sweep, "--scheduler", cluster.scheduler_address)
    assert_prints(done, serial)
