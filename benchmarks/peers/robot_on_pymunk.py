"""The environment of `examples/lidar_robot.py`, on raw pymunk."""

import math

import gymnasium
import numpy as np
import pymunk

from benchmarks.peers.on_pymunk import new_space
from benchmarks.scenes import DT
from examples.lidar_robot import BEAMS, GOAL, MOST_ACTIONS, PILLARS, RADIUS, RANGE, STEPS_PER_ACTION, TOP_SPEED, WALLS

WALL, TARGET, ROBOT = 1, 2, 4
"""Each is a collision type and a filter's bit."""


class RobotOnPymunk(gymnasium.Env):
    def __init__(self):
        self.action_space = gymnasium.spaces.Box(-1, 1, (2,))
        self.observation_space = gymnasium.spaces.Box(-1, 1, (len(BEAMS) + 2,))
        self.space, self.robot, self.visible = new_space(), pymunk.Body(), pymunk.ShapeFilter(mask=WALL)
        for position, size in WALLS:
            body = pymunk.Body(body_type=pymunk.Body.STATIC)
            body.position = position
            self.space.add(body, _as(WALL, pymunk.Poly.create_box(body, size)))
        self.space.add(*(_as(WALL, pymunk.Circle(self.space.static_body, 0.5, position)) for position in PILLARS))
        self.space.add(_as(TARGET, pymunk.Circle(self.space.static_body, 0.5, GOAL)))
        self.space.add(self.robot, _as(ROBOT, pymunk.Circle(self.robot, RADIUS)))
        self.began, self.actions = [], 0
        for kind in (WALL, TARGET):
            self.space.on_collision(ROBOT, kind, begin=lambda _, __, kind: self.began.append(kind), data=kind)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.robot.position = (-8.5, self.np_random.uniform(-8, 8))
        self.robot.angle, self.actions = self.np_random.uniform(-math.pi, math.pi), 0
        return self._observe(), {}

    def step(self, action):
        robot, (left, right) = self.robot, (TOP_SPEED * np.clip(action, -1, 1)).tolist()
        speed, heading, before = (left + right) / 2, robot.angle, math.dist(robot.position, GOAL)
        robot.velocity = (speed * math.cos(heading), speed * math.sin(heading))
        robot.angular_velocity = (right - left) / (2 * RADIUS)

        self.began, self.actions = [], self.actions + 1
        for _ in range(STEPS_PER_ACTION):
            self.space.step(DT)
        reward = before - math.dist(robot.position, GOAL) - self.began.count(WALL)
        return self._observe(), reward, TARGET in self.began, self.actions >= MOST_ACTIONS, {}

    def _observe(self):
        (x, y), heading, query = self.robot.position, self.robot.angle, self.space.segment_query_first
        ends = zip(
            (x + RANGE * np.cos(heading + BEAMS)).tolist(), (y + RANGE * np.sin(heading + BEAMS)).tolist(), strict=True
        )
        fractions = [hit.alpha if (hit := query((x, y), end, 0, self.visible)) else 1.0 for end in ends]
        bearing = math.atan2(GOAL[1] - y, GOAL[0] - x) - heading
        return np.array([*fractions, math.cos(bearing), math.sin(bearing)], np.float32)


def _as(kind, shape):
    shape.collision_type, shape.filter, shape.sensor = kind, pymunk.ShapeFilter(categories=kind), kind == TARGET
    shape.density, shape.friction = 1, math.sqrt(0.6)
    return shape
