"""The four tasks, against the originals where those are installed, and against geometry and simple controllers."""

import ast
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import gymnasium
import numpy as np
import pymunk
import pytest
import shapely
from shapely import affinity

from ecs_physics import World
from ecs_physics.envs import Landers, Mazes, PushTs, Walkers, maze, push_t, walker
from examples import lander

pytestmark = pytest.mark.filterwarnings("ignore:builtin type .* has no __module__")

play = partial(lander.play, seed=0)


def from_gymnasium(module, name):
    """Its modules cannot be imported without Box2D, which their controllers do not need."""
    source = Path(gymnasium.__file__).parent / "envs" / "box2d" / f"{module}.py"
    found = [node for node in ast.parse(source.read_bytes()).body if getattr(node, "name", "") == name]
    exec(compile(ast.Module(found, []), source, "exec"), names := {"np": np})
    return names[name] if found else pytest.skip(f"this Gymnasium has no {name}")


@pytest.mark.parametrize("continuous", [False, True])
def test_gymnasiums_heuristic_flies_the_lander(continuous):
    envs, heuristic = (
        Landers(24, continuous=continuous, max_episode_steps=500),
        from_gymnasium("lunar_lander", "heuristic"),
    )
    totals, lasts = play(envs, lambda rows: [heuristic(envs, row) for row in rows])
    assert np.sum(lasts == 100) >= 19 and np.median(totals) >= 240


def test_a_lander_that_only_falls_crashes():
    assert np.all(play(Landers(8), lambda _: np.zeros(8, int))[1] == -100)


class SameLuck:
    """Gives Gymnasium's lander the random numbers that ours draws, in the order in which it asks for them."""

    def __init__(self, seed, wind):
        self.stream = Landers()
        self.stream._streams.seed([seed])
        first = self.stream.uniform(0, 1, 16)[0].tolist()
        self.heights, self.waiting = first[1:12] + first[:1], [*first[13:15], 0.5, 0.5]

    def uniform(self, low, high, size=None):
        shares = self.heights if size else self.waiting.pop(0) if self.waiting else self.stream.uniform(0, 1)[0]
        return low + (high - low) * np.array(shares)

    def integers(self, low, high):
        return int(np.floor(self.stream.uniform(low, high)[0]))


@pytest.mark.parametrize(("continuous", "wind"), [(False, False), (True, True)])
def test_the_lander_flies_as_gymnasiums_does(continuous, wind):
    pytest.importorskip("Box2D")
    ours, theirs = (
        gymnasium.make(name, continuous=continuous, enable_wind=wind).unwrapped
        for name in ("ecs_physics/Lander-v0", "LunarLander-v3")
    )
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
    theirs.np_random = SameLuck(3, wind)
    assert ours.reset(seed=3)[0] == pytest.approx(theirs.reset()[0], abs=0.01)
    ground = World.from_snapshot(ours.envs.batch.snapshot(0)).body("ground").shape.parts[0].points
    assert [y for _, y in ground[:-1]] == pytest.approx([each[0][1] for each in theirs.sky_polys])
    ours.action_space.seed(0)
    gained = 0
    for _ in range(50):
        action = ours.action_space.sample()
        (seen, reward, *_), (wanted, their_reward, *_) = ours.step(action), theirs.step(action)
        gained += reward - their_reward
        assert seen == pytest.approx(wanted, abs=0.02) and abs(gained) < 2


def test_the_walker_moves_as_gymnasiums_does():
    pytest.importorskip("Box2D")
    ours, theirs = gymnasium.make("ecs_physics/Walker-v0"), gymnasium.make("BipedalWalker-v3")
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
    for each in ours, theirs:
        each.reset(seed=0), each.step(np.zeros(4, np.float32))
    for _ in range(4):
        (seen, reward, *_), (wanted, their_reward, *_) = (
            each.step(np.float32([0.5, -1, -0.7, -0.2])) for each in (ours, theirs)
        )
        assert np.delete(seen, [8, 13]) == pytest.approx(np.delete(wanted, [8, 13]), abs=0.16)
        assert reward == pytest.approx(their_reward, abs=0.05)


def test_gymnasiums_heuristic_walks():
    kind = from_gymnasium("bipedal_walker", "BipedalWalkerHeuristics")
    envs, gaits = Walkers(6, max_episode_steps=300), [kind() for _ in range(6)]
    totals, _ = play(
        envs, lambda rows: [gait.step_heuristic(row).copy() for gait, row in zip(gaits, rows, strict=True)]
    )
    assert np.median(totals) > 30


def test_a_limp_walker_falls_and_one_at_the_finish_has_earned_about_300():
    totals, lasts = play(Walkers(), lambda _: np.zeros((1, 4)))
    assert lasts == -100 and totals == pytest.approx(-92, abs=1)  # As in Gymnasium.
    envs = Walkers()
    envs.reset(seed=0)
    parts = envs.batch.group(envs.world.bodies[1:])
    parts.set_positions(parts.positions() + np.array([walker.FINISH - walker.START.x + 0.1, 2]))
    _, rewards, terminated, _, _ = envs.step(np.zeros((1, 4)))
    assert terminated[0] and 300 < rewards[0] < 370  # Walking there also costs torque.


def test_the_coverage_is_the_area_that_shapely_finds():
    random, tee = np.random.default_rng(0), shapely.union_all(shapely.box(*push_t.BARS.T))
    poses = push_t.GOAL + random.normal(0, (40, 40, 1), (200, 3)) * random.choice([0, 1e-13, 1e-6, 1, 1], (200, 3))
    poses[::7, 2] += np.pi / 2
    goal, *blocks = (
        affinity.translate(affinity.rotate(tee, angle, (0, 0), True), x, y) for x, y, angle in (push_t.GOAL, *poses)
    )
    shared = shapely.area(shapely.intersection(goal, blocks, grid_size=1e-7)) / tee.area
    assert push_t.coverage(poses[:, :2].copy(), poses[:, 2]) == pytest.approx(shared, abs=1e-6)


def pymunks_table(state):
    """The task's physics on pymunk, which is what gym-pusht runs on."""
    space, agent, block = pymunk.Space(), pymunk.Body(body_type=pymunk.Body.KINEMATIC), pymunk.Body(1, 3000)
    space.damping, block.center_of_gravity = 0, (0, 45)
    bars = [pymunk.Poly.create_box_bb(block, pymunk.BB(*bar)) for bar in push_t.BARS]
    space.add(agent, block, pymunk.Circle(agent, 15), *bars)
    agent.position, block.position, block.angle = state[:2], state[2:4], state[4]
    return SimpleNamespace(space=space, agent=agent, block=block)


@pytest.mark.parametrize("angle", [0.3, 2, -1.2])
def test_the_block_is_pushed_as_on_pymunk(angle):
    envs, state = PushTs(), (100, 260, 250, 230, angle)
    table, (start, _) = pymunks_table(state), envs.reset(options={"reset_to_state": state})
    for x in range(110, 300, 10):
        seen = envs.step([(x, 260)])[0][0]
        for _ in range(10):
            table.agent.velocity += (100 * ((x, 260) - table.agent.position) - 20 * table.agent.velocity) * 0.01
            table.space.step(0.01)
    assert np.abs(seen - start)[0, 2:4].max() > 20
    assert seen[:4] == pytest.approx([*table.agent.position, *table.block.position], abs=1)
    assert seen[4] == pytest.approx(table.block.angle % (2 * np.pi), abs=0.02)


def test_the_block_on_the_target_ends_the_episode_and_hides_the_green():
    envs, turn = PushTs(2, obs_type="pixels"), np.pi / 4
    on_target = 256 - 45 * np.sin(turn), 256 - 45 * (1 - np.cos(turn)), turn
    envs.reset(options={"reset_to_state": [(60, 60, *on_target), (60, 60, 400, 100, 0)]})
    pixels, rewards, terminated, _, info = envs.step([(60, 60)] * 2)
    assert rewards.tolist() == [1, 0] and terminated.tolist() == info["is_success"].tolist() == [True, False]
    goal, _, agent, block = (np.all(pixels == color, axis=3) for color in push_t.COLORS)
    assert not goal[0].any() and goal[1].sum() > 150 and agent[:, 11, 11].all() and block[1, 21, 75]


def test_a_maze_has_one_way_between_any_two_rooms():
    for rooms in 2, 3, 7:
        goal, onward, steps = maze.carve(rooms, np.random.default_rng(rooms).random(rooms**2).tolist())
        cells = np.reshape(steps, (2 * rooms + 1, -1)) >= 0
        assert cells[1::2, 1::2].all() and cells.sum() == 2 * rooms**2 - 1 and steps[goal] == 0
        assert all(steps[onward[cell]] == max(steps[cell] - 1, 0) for cell in np.flatnonzero(cells))


def test_a_robot_that_knows_the_way_earns_its_length_and_the_prize():
    envs = Mazes(6, rooms=3)
    lengths, robots = envs.reset(seed=0)[1]["distance"], envs.batch.group([envs.world.body("robot")])

    def drive(_):
        places = robots.positions()[:, 0]
        x, y = (envs._centres[envs._onward[range(6), places.astype(int) @ (1, 7)]] - places).T
        off = (np.arctan2(y, x) - robots.angles()[:, 0] + np.pi) % (2 * np.pi) - np.pi
        return np.maximum(1 - 2 * np.abs(off), 0)[:, None] + off[:, None] * (-0.5, 0.5)

    totals, lasts = play(envs, drive)
    assert np.all(lasts > 10) and totals == pytest.approx(lengths - 0.3 + 10, abs=0.6)


def test_each_episode_has_a_new_maze_which_the_lidar_sees():
    envs, seen = Mazes(3, max_episode_steps=1), set()
    envs.reset(seed=0)
    for _ in range(3):
        envs.step(np.zeros((3, 2)))
        observations = envs.step(np.zeros((3, 2)))[0]
        for index, row in enumerate(observations):
            world = World.from_snapshot(envs.batch.snapshot(index))
            robot, walls = world.body("robot"), world.body("walls")
            seen.add(walls.shape.parts[0].cells.tobytes())
            assert row[:32] == pytest.approx(
                world.scan(robot.position, maze.BEAMS + robot.angle, 5, walls.layer).fraction
            )
    assert len(seen) == 9
