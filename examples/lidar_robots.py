"""Many lidar robots as one Gymnasium vector environment, each in a room of its own. A simple driver steers them."""

import argparse

import numpy as np
from gymnasium import spaces
from lander import play
from lidar_robot import BEAMS, GOAL, MOST_ACTIONS, PILLARS, RADIUS, RANGE, STEPS_PER_ACTION, TOP_SPEED, WALLS, drive

from ecs_physics import Body, Box, Chain, Circle, LayerMembership, Shape, World
from ecs_physics.envs import BatchEnv

ROCK_X = np.linspace(-10, 10, 15)


class LidarRobots(BatchEnv):
    """The task of `lidar_robot.LidarRobot`. Each reset also shifts the pillars, and makes two walls of rough rock."""

    steps_per_action, max_episode_steps = STEPS_PER_ACTION, MOST_ACTIONS

    def __init__(self, num_envs=1, **options):
        world = World(gravity=(0, 0))
        self.walls, self.goals, robots = map(world.create_layer, ["walls", "goal", "robot"])

        def wall(body, geometry):
            return world.spawn(body, Shape(geometry), LayerMembership(self.walls))

        for position, size in WALLS:
            wall(Body("static", position=position), Box(*size))
        # The copies share the static bodies, so what differs between them is a chain or is kinematic.
        self.rocks = [wall(Body("static", position=(0, y)), Chain([(x, 0) for x in ROCK_X])) for y in (-9.2, 9.2)]
        pillars = [wall(Body("kinematic", position=position), Circle(0.5)) for position in PILLARS]
        world.spawn(Body("static", position=GOAL), Shape(Circle(0.5), sensor=True), LayerMembership(self.goals))
        robot = world.spawn(Body(position=(-8.5, 0)), Shape(Circle(RADIUS)), LayerMembership(robots))

        observations, actions = spaces.Box(-1, 1, (len(BEAMS) + 2,)), spaces.Box(-1, 1, (2,))
        super().__init__(world, num_envs, observations, actions, **options)
        self.robot, self.pillars = self.batch.group([robot]), self.batch.group(pillars)
        self.distances = np.zeros(num_envs)

    def begin(self, where):
        for rock in self.rocks:
            points = np.dstack(np.broadcast_arrays(ROCK_X, self.uniform(-0.5, 0.5, len(ROCK_X))))
            self.batch.set_chain(rock, points, where)
        self.pillars.set_positions(PILLARS + self.uniform(-0.4, 0.4, (len(PILLARS), 2)), where)
        self.robot.set_positions(self.uniform((-8.5, -8), (-8.5, 8), (1, 2)), where)
        self.robot.set_angles(self.uniform(-np.pi, np.pi, 1), where)

    def act(self, actions):
        left, right = np.hsplit(TOP_SPEED * np.clip(actions, -1, 1), 2)
        speeds, headings = (left + right) / 2, self.robot.angles()
        self.robot.set_velocities(np.dstack([speeds * np.cos(headings), speeds * np.sin(headings)]))
        self.robot.set_angular_velocities((right - left) / (2 * RADIUS))

    def observe(self, where):
        x, y = (GOAL - self.robot.positions()[:, 0]).T
        bearings = np.arctan2(y, x) - self.robot.angles()[:, 0]
        lidar = self.robot.scan(BEAMS, RANGE, self.walls)[:, 0] / RANGE
        self.before, self.distances = self.distances, np.hypot(x, y)
        return np.column_stack([lidar, np.cos(bearings), np.sin(bearings)]).astype(np.float32)

    def judge(self, observations):
        bumped, arrived = self.robot.began(self.walls)[:, 0], self.robot.began(self.goals)[:, 0]
        return self.before - self.distances - bumped, arrived

    def draw(self):
        colors = dict(zip(self.world.layers, [(200, 200, 200), (80, 200, 120), (80, 140, 240)], strict=True))
        return self.batch.rasterize((640, 640), (-11, -11, 11, 11), colors, samples=2)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--headless", action="store_true", help="changes nothing, since no window is opened")
    parser.parse_args()
    envs = LidarRobots(32)
    totals, _ = play(envs, drive, seed=0)
    print(f"{envs.num_envs} robots earned {totals.mean():.1f} on average, and the worst earned {totals.min():.1f}.")
    envs.close()


if __name__ == "__main__":
    main()
