"""A differential-drive robot with a lidar, as a Gymnasium environment. A simple driver steers it to the goal."""

import argparse
import math
from typing import ClassVar

import gymnasium
import numpy as np

from ecs_physics import Body, Box, Circle, LayerMembership, QueryFilter, Shape, Vec2, World

WALLS = [((0, -10), (20.4, 0.4)), ((0, 10), (20.4, 0.4)), ((-10, 0), (0.4, 20.4)), ((10, 0), (0.4, 20.4))]
PILLARS = [(x, y + x % 2 * 1.5) for x in (-6, -3, 0, 3, 6) for y in (-7.5, -4.5, -1.5, 1.5, 4.5)]
GOAL, RADIUS, TOP_SPEED, RANGE = (8.5, 7), 0.3, 2.0, 8.0
BEAMS = np.linspace(-math.pi, math.pi, 360, endpoint=False)
STEPS_PER_ACTION, MOST_ACTIONS = 3, 600


class LidarRobot(gymnasium.Env):
    """The action is the left and right wheels' speeds, from -1 to 1.

    The observation is each beam's share of its range, then the cosine and sine of the goal's bearing.
    The reward is the metres gained towards the goal, less 1 for each bump.
    """

    metadata: ClassVar = {"render_modes": ["human", "rgb_array"], "render_fps": 60 // STEPS_PER_ACTION}

    def __init__(self, render_mode=None):
        self.action_space = gymnasium.spaces.Box(-1, 1, (2,))
        self.observation_space = gymnasium.spaces.Box(-1, 1, (len(BEAMS) + 2,))
        self.render_mode, self.clock = render_mode, None

        self.world = world = World(gravity=(0, 0))
        walls, goals, robots = map(world.create_layer, ["walls", "goal", "robot"])
        for position, size in WALLS:
            world.spawn(Body("static", position=position), Shape(Box(*size)), LayerMembership(walls))
        for position in PILLARS:
            world.spawn(Body("static", position=position), Shape(Circle(0.5)), LayerMembership(walls))
        self.goal = world.spawn(Body("static", position=GOAL), Shape(Circle(0.5), sensor=True), LayerMembership(goals))
        self.robot = world.spawn(Body(), Shape(Circle(RADIUS)), LayerMembership(robots))
        self.visible = QueryFilter(layers=[walls])  # The lidar sees neither the goal nor the robot.
        self.start = world.snapshot()

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.world.restore(self.start)
        self.robot.position = (-8.5, self.np_random.uniform(-8, 8))
        self.robot.angle = self.np_random.uniform(-math.pi, math.pi)
        return self._observe(), {}

    def step(self, action):
        robot, (left, right) = self.robot, (TOP_SPEED * np.clip(action, -1, 1)).tolist()
        speed, heading, before = (left + right) / 2, robot.angle, math.dist(robot.position, GOAL)
        robot.velocity = (speed * math.cos(heading), speed * math.sin(heading))
        robot.angular_velocity = (right - left) / (2 * RADIUS)

        began = self.world.step(count=STEPS_PER_ACTION).began
        reward = before - math.dist(robot.position, GOAL) - sum(not contact.sensor for contact in began)
        arrived = any(contact.a is self.goal for contact in began)
        return self._observe(), reward, arrived, self.world.step_count >= MOST_ACTIONS * STEPS_PER_ACTION, {}

    def _observe(self):
        (x, y), heading = self.robot.position, self.robot.angle
        hits = self.world.scan((x, y), heading + BEAMS, RANGE, self.visible)
        bearing = math.atan2(GOAL[1] - y, GOAL[0] - x) - heading
        if self.render_mode == "human":
            self.render()
        return np.concatenate([hits.fraction, (math.cos(bearing), math.sin(bearing))], dtype=np.float32)

    def render(self):
        from ecs_physics import draw

        ways, to_world = [Vec2.from_polar(1, angle) for angle in BEAMS[::6]], self.robot.to_world
        rays = [(to_world(way * RADIUS), to_world(way * RANGE), self.visible) for way in ways]
        if self.render_mode == "rgb_array":
            return np.array(draw.render(self.world, (640, 640), rays=rays).convert("RGB"))
        if self.render_mode == "human":
            import pygame

            if self.clock is None:
                self.screen, self.clock = pygame.display.set_mode((640, 640)), pygame.time.Clock()
                pygame.display.set_caption("Lidar robot")
            draw.draw_pygame(self.screen, self.world, rays=rays)
            pygame.display.flip()
            if pygame.event.get(pygame.QUIT):
                raise SystemExit
            pygame.event.clear()
            self.clock.tick(self.metadata["render_fps"])
        return None

    def close(self):
        self.world.close()
        if self.clock is not None:
            import pygame

            pygame.quit()


def drive(observation):
    """Head for the goal, pushed aside by whatever is near. It takes one observation, or a row for each robot."""
    nearness = np.maximum(0, 1 - observation[..., :-2] * RANGE / 1.2)
    ahead, aside = observation[..., -2:].T - 0.06 * np.array([nearness @ np.cos(BEAMS), nearness @ np.sin(BEAMS)])
    turn = np.arctan2(aside, ahead)
    forward = np.maximum(0, np.cos(turn))
    return np.clip([forward - turn / 2, forward + turn / 2], -1, 1).T.astype(np.float32)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--headless", action="store_true", help="open no window")
    with LidarRobot(render_mode=None if parser.parse_args().headless else "human") as env:
        for seed in range(3):
            observation, _ = env.reset(seed=seed)
            total, arrived, timed_out = 0.0, False, False
            while not (arrived or timed_out):
                observation, reward, arrived, timed_out, _ = env.step(drive(observation))
                total += reward
            outcome = "reached the goal" if arrived else "gave up"
            print(f"Episode {seed}: {outcome} after {env.world.time:.1f} s, with a reward of {total:.1f}")


if __name__ == "__main__":
    main()
