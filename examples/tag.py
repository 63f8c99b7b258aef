"""Three hunters chase a runner among pillars, as a PettingZoo parallel environment."""

import argparse
from typing import ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from ecs_physics import Body, Chain, Circle, LayerMembership, Shape, World

HALF, RADIUS, RANGE, MOST_ACTIONS = 5.0, 0.3, 6.0, 300
BEAMS = np.linspace(0, 2 * np.pi, 16, endpoint=False)
PUSHES = np.array([[8.0], [8.0], [8.0], [10.0]])


class Tag(ParallelEnv):
    """One group moves all the agents, and senses for them.

    An action is a push along x and y, from -1 to 1. An observation is a scan, which beams see the other team, the
    agent's velocity, and where the others are. A catch ends the episode, with 1 for each hunter and -1 for the runner.
    """

    metadata: ClassVar = {"name": "tag_v0", "render_modes": ["rgb_array"], "render_fps": 15}
    possible_agents: ClassVar = ["hunter_0", "hunter_1", "hunter_2", "runner"]

    def __init__(self, render_mode=None):
        self.render_mode, self.agents, self.random = render_mode, [], np.random.default_rng()
        self.world = world = World(gravity=(0, 0))
        self.walls, hunters, runners = map(world.create_layer, ("walls", "hunters", "runners"))
        fence = Chain([(-HALF, -HALF), (HALF, -HALF), (HALF, HALF), (-HALF, HALF)], loop=True)
        pillars = [Circle(0.7, (x, y)) for x in (-2, 2) for y in (-2, 2)]
        world.spawn(Body("static"), Shape(fence, *pillars), LayerMembership(self.walls))
        disc, teams = Shape(Circle(RADIUS), friction=0), [hunters] * 3 + [runners]
        bodies = [world.spawn(Body(mass=1, linear_damping=2), disc, LayerMembership(team)) for team in teams]
        self.players, self.runner = world.group(bodies), world.group(bodies[-1:])
        self.foes = np.array([[runners.number]] * 3 + [[hunters.number]])
        self.start = world.snapshot()
        self.spaces = {
            agent: (spaces.Box(-1, 1, (2 * len(BEAMS) + 8,)), spaces.Box(-1, 1, (2,))) for agent in self.possible_agents
        }

    def observation_space(self, agent):
        return self.spaces[agent][0]

    def action_space(self, agent):
        return self.spaces[agent][1]

    def reset(self, seed=None, options=None):
        if seed is not None:
            self.random = np.random.default_rng(seed)
        self.world.restore(self.start)
        self.agents = list(self.possible_agents)
        while self.players.overlapping().any():  # At the start they all lie in one place.
            self.players.set_positions(self.random.uniform(RADIUS - HALF, HALF - RADIUS, (4, 2)))
        return self.observe(), {agent: {} for agent in self.agents}

    def step(self, actions):
        self.players.apply_forces(PUSHES * np.clip([actions[agent] for agent in self.agents], -1, 1))
        self.world.step(count=4)
        caught = bool(self.runner.began(self.world.layer("hunters"))[0])
        late, agents = self.world.step_count >= 4 * MOST_ACTIONS, self.agents
        rewards = {agent: float(caught) * (-1 if agent == "runner" else 1) for agent in agents}
        if caught or late:
            self.agents = []
        return (
            self.observe(),
            rewards,
            dict.fromkeys(agents, caught),
            dict.fromkeys(agents, late),
            {each: {} for each in agents},
        )

    def observe(self):
        hits, places = self.players.scan_hits(BEAMS, RANGE, turn=False), self.players.positions()
        others = np.hstack([np.roll(places, -shift, axis=0) - places for shift in (1, 2, 3)]) / (2 * HALF)
        rows = np.hstack([hits.fraction, hits.layer == self.foes, self.players.velocities() / 10, others])
        return dict(zip(self.possible_agents, np.clip(rows, -1, 1).astype(np.float32), strict=True))

    def render(self):
        colors = dict(zip(self.world.layers, [(200, 200, 200), (230, 80, 70), (80, 200, 120)], strict=True))
        return (
            self.world.rasterize((420, 420), (-5.25, -5.25, 5.25, 5.25), colors, samples=2)
            if self.render_mode
            else None
        )

    def close(self):
        self.world.close()


def chase(agent, observation):
    """A hunter heads for the runner, and the runner flees from the nearest hunter."""
    others = observation[-6:].reshape(3, 2)
    way = -others[np.hypot(*others.T).argmin()] if agent == "runner" else others[2 - int(agent[-1])]
    return way / np.abs(way).max()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--headless", action="store_true", help="changes nothing, since no window is opened")
    parser.parse_args()
    env, catches, games = Tag(), 0, 10
    for seed in range(games):
        observations, _ = env.reset(seed=seed)
        while env.agents:
            observations, rewards, *_ = env.step({agent: chase(agent, observations[agent]) for agent in env.agents})
        catches += rewards["hunter_0"] > 0
    print(f"The hunters caught the runner in {catches} of {games} games.")
    env.close()


if __name__ == "__main__":
    main()
