"""The task of Gymnasium's BipedalWalker."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ecs_physics import Body, Box, Chain, Hinge, LayerMembership, Polygon, Shape, Vec2, World
from ecs_physics.core.vectors import Floats
from ecs_physics.envs.batch_env import BatchEnv, Flags
from ecs_physics.envs.single_env import SingleEnv

PIXEL = 1 / 30
"""Metres. The task's lengths are in these."""
RATE = 50
HULL = np.array([(-30, -8), (34, -8), (34, 1), (6, 9), (-30, 9)]) * PIXEL
BONE, THIGH_WIDTH, HIP_DROP = 34 * PIXEL, 8 * PIXEL, 8 * PIXEL
TOP_SPEEDS, TORQUE = np.array([4.0, 6.0, 4.0, 6.0]), 80.0
THIGH_ANGLE, KNEE_ANGLE = 0.385, -0.885
"""The crouch that Gymnasium's walker is in after its first action, by when its joints have been pulled together."""
FIRST_ANGLES = np.array([THIGH_ANGLE + 0.05, KNEE_ANGLE, THIGH_ANGLE - 0.05, KNEE_ANGLE])
"""What the task counts the hips and the knees as, in that crouch."""
LIMITS = (-0.8, 1.1), (-1.6, -0.1)
GROUND_X, LEVEL_POINTS = np.arange(200) * 14 * PIXEL, 20
START, FINISH, FIRST_PUSH = Vec2(GROUND_X[10], 2.40), GROUND_X[190], 5.0 / RATE
BEAMS, RANGE = 0.15 * np.arange(10) - np.pi / 2, 160 * PIXEL
UNITS = np.array([1, RATE / 2, RATE / 6, RATE / 4])
"""What 1 means in the hull's angle, spin and velocity, in radians, metres and seconds."""


def walker_world() -> World:
    """Return the world of one walker on level ground. Its bodies are the ground, the hull, and each thigh and shin."""
    world = World(gravity=(0, -10), dt=1 / RATE)
    land, hulls, *legs = map(world.create_layer, ("land", "hull", "far leg", "near leg"))
    for one in (hulls, *legs):
        for other in legs:
            world.set_layer_collision(one, other, False)
    level = Shape(Chain([(x, 0) for x in GROUND_X]), friction=2.5)
    world.spawn(Body("static", name="ground"), level, LayerMembership(land))
    shape = Shape(Polygon(HULL), density=5, friction=0.1)
    hull = world.spawn(Body(position=START, name="hull"), shape, LayerMembership(hulls))
    for layer, firsts in zip(legs, FIRST_ANGLES.reshape(2, 2), strict=True):
        parent, top = hull, Vec2(0, -HIP_DROP)
        for turn, share, (low, high), first in zip((THIGH_ANGLE, KNEE_ANGLE), (1, 0.8), LIMITS, firsts, strict=True):
            body = Body(position=parent.to_world(top), angle=parent.angle + turn)  # Its origin is at its joint.
            shape = Shape(Box(share * THIGH_WIDTH, BONE, (0, -BONE / 2)), friction=0.2)
            bone = world.spawn(body, shape, LayerMembership(layer))
            world.connect(Hinge(bone, parent, bone.position, limits=(low - first, high - first)))
            parent, top = bone, Vec2(0, -BONE)
    return world


def hills(shares: list[float]) -> list[float]:
    """Return the ground's heights, from two random numbers of 0 to 1 for each.

    The slope wanders, and is drawn back towards the starting height. Every fifth to ninth link is level.
    """
    heights, height, slope, until_level = [0.0] * (LEVEL_POINTS + 1), 0.0, 0.0, 5 + int(5 * shares[0])
    for share, length in zip(shares[2 * LEVEL_POINTS + 2 :: 2], shares[2 * LEVEL_POINTS + 3 :: 2], strict=True):
        until_level -= 1
        if until_level:
            slope = 0.8 * slope + 0.01 * ((height < 0) - (height > 0)) + (2 * share - 1) * PIXEL
            height += slope
        else:
            until_level = 5 + int(5 * length)
        heights.append(height)
    return heights


class Walkers(BatchEnv):
    """The task of Gymnasium's BipedalWalker, with its observations, actions and rewards.

    An observation is the hull's angle, spin and velocity, then for each leg the angle and speed of the hip and of the
    knee and whether the foot is down, then ten lidar beams. An action is the torque at each hip and knee, from -1 to 1.
    The whole course earns about 300, and a fall ends the episode with a reward of -100.
    The keyword arguments are those of `BatchEnv`.
    """

    max_episode_steps = 1600
    """The actions after which an episode is truncated, by default."""

    def __init__(self, num_envs: int = 1, **options: Any) -> None:
        world, leg = walker_world(), [np.pi, 5, np.pi, 5, 5]
        high = np.array([np.pi, 5, 5, 5, *leg, *leg, *[1] * len(BEAMS)], np.float32)
        low = -high
        low[[8, 13]] = 0
        super().__init__(world, num_envs, spaces.Box(low, high), spaces.Box(-1, 1, (4,)), **options)
        self._ground, self._body, *bones = world.bodies
        self._hull, self._parts = self.batch.group([self._body]), self.batch.group([self._body, *bones[1::2]])
        self._joints, self._land = self.batch.joint_group(world.joints), world.layer("land")
        self._terrain, self._scores = np.zeros((num_envs, len(GROUND_X), 2)), np.zeros(num_envs)
        self._terrain[..., 0] = GROUND_X

    def begin(self, where: Flags) -> None:
        """Make new hills, and give the hull a small random push."""
        shares = self.uniform(0.0, 1.0, 2 * len(GROUND_X), where)
        for index in where.nonzero()[0].tolist():
            self._terrain[index, :, 1] = hills(shares[index].tolist())
        self.batch.set_chain(self._ground, self._terrain, where)
        self._hull.apply_impulses((2 * shares[:, 1, None, None] - 1) * (FIRST_PUSH, 0), where=where)

    def act(self, actions: Floats) -> None:
        """Drive each joint towards its top speed, with a share of the greatest torque."""
        efforts = TORQUE * np.minimum(np.abs(actions), 1)
        self._joints.set_motors(TOP_SPEEDS * np.sign(actions), efforts)
        self._costs = 0.00035 * ((efforts[:, 0] + efforts[:, 1]) + (efforts[:, 2] + efforts[:, 3]))

    def observe(self, where: Flags | None) -> NDArray[np.float32]:
        """Read the hull, the joints, the feet and the lidar, and score the state."""
        hull, seen = self._hull, np.empty((self.num_envs, 24))
        self._touching, self._x = self._parts.touching(), hull.positions()[:, 0, 0]
        seen[:, :1], seen[:, 1:2], seen[:, 2:4] = hull.angles(), hull.angular_velocities(), hull.velocities()[:, 0]
        seen[:, :4] /= UNITS
        seen[:, [4, 6, 9, 11]] = self._joints.positions() + FIRST_ANGLES + (0, 1, 0, 1)
        seen[:, [5, 7, 10, 12]], seen[:, 8:14:5] = self._joints.speeds() / TOP_SPEEDS, self._touching[:, 1:]
        seen[:, 14:] = hull.scan(BEAMS, RANGE, self._land, turn=False)[:, 0] / RANGE
        scores = 130 * PIXEL * self._x - 5 * np.abs(seen[:, 0])
        self._gains, self._scores = scores - self._scores, scores
        return seen.astype(np.float32)

    def judge(self, observations: NDArray[np.float32]) -> tuple[Floats, Flags]:
        """Reward the gain in score, less the torque."""
        fallen = self._touching[:, 0] | (self._x < 0)
        return np.where(fallen, -100.0, self._gains - self._costs), fallen | (self._x > FINISH)

    def draw(self) -> NDArray[np.uint8]:
        """Paint the ground and the walker, from a camera that follows it."""
        land, hull, far, near = self.world.layers
        colors = {land: (40, 110, 40), far: (178, 101, 152), hull: (127, 51, 229), near: (128, 51, 102)}
        view = -4, -5, 11, 5
        return self.batch.rasterize(
            (600, 400), view, colors, follow=self._body, turn=False, background=(215, 215, 255), samples=2
        )


class Walker(SingleEnv):
    """One walker, for `gymnasium.make`."""

    task = Walkers
