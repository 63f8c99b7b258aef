"""Many two-legged walkers as one Gymnasium vector environment. They stagger at random."""

import argparse
import time

import numpy as np
from batch_env import BatchEnv
from gymnasium import spaces

from ecs_physics import Body, Box, Chain, Hinge, LayerMembership, Polygon, Shape, Vec2, World

HULL = np.array([(-30, -8), (34, -8), (34, 1), (6, 9), (-30, 9)]) / 30
BONE, HIP_DROP, KNEE_BEND = 34 / 30, 8 / 30, -0.1
TOP_SPEEDS, TORQUE = np.array([4, 6, 4, 6]), 80
GROUND_X = np.arange(200) * 14 / 30
START, LEVEL_UNTIL, FINISH = Vec2(GROUND_X[10], 2 * BONE + HIP_DROP + 0.02), GROUND_X[20], GROUND_X[190]
WAVELENGTHS = np.geomspace(2.5, 25, 8)[:, None]
BEAMS, RANGE = 0.15 * np.arange(10) - np.pi / 2, 16 / 3


class Walkers(BatchEnv):
    """The task of Gymnasium's BipedalWalker, with its observations, actions and rewards.

    An observation is the hull's angle, spin and velocity, then for each leg the angle and speed of the hip and of the
    knee and whether the foot is down, then ten lidar beams. An action is the torque at each hip and knee, from -1 to 1.
    The whole course earns about 300, and a fall ends the episode with a reward of -100.
    """

    most_actions = 1600

    def __init__(self, num_envs=1, *, threads=None, render_mode=None):
        # So few bodies need only half the solver's usual effort.
        world = World(gravity=(0, -10), dt=1 / 50, iterations=5)
        self.land, walker = world.create_layer("land"), world.create_layer("walker")
        world.set_layer_collision(walker, walker, False)
        flat = Shape(Chain([(x, 0) for x in GROUND_X]), friction=2.5)
        self.ground = world.spawn(Body("static"), flat, LayerMembership(self.land))
        body = Body(position=START, name="hull")
        hull = world.spawn(body, Shape(Polygon(HULL), density=5, friction=0.1), LayerMembership(walker))
        joints, shins = [], []

        def limb(parent, top, angle, width, limits):
            """Hang a bone from a point of its parent. Its own origin is at that point."""
            shape = Shape(Box(width, BONE, (0, -BONE / 2)), friction=0.2)
            bone = world.spawn(Body(position=parent.to_world(top), angle=angle), shape, LayerMembership(walker))
            joints.append(world.connect(Hinge(bone, parent, bone.position, limits=limits)))
            return bone

        for stride in (-0.05, 0.05):
            thigh = limb(hull, (0, -HIP_DROP), stride, 0.27, (-0.8, 1.1))
            shins.append(limb(thigh, (0, -BONE), stride + KNEE_BEND, 0.21, (-1.5, 0)))

        observations, actions = spaces.Box(-np.inf, np.inf, (24,)), spaces.Box(-1, 1, (4,))
        super().__init__(world, num_envs, observations, actions, threads, render_mode)
        self.hull, self.parts = self.batch.group([hull]), self.batch.group([hull, *shins])
        self.joints = self.batch.joint_group(joints)
        self.terrain = np.zeros((num_envs, len(GROUND_X), 2))
        self.terrain[..., 0] = GROUND_X

    def begin(self, where):
        phases = self.np_random.uniform(0, 2 * np.pi, (where.sum(), len(WAVELENGTHS), 1))
        hills = np.sum(0.005 * WAVELENGTHS * np.sin(2 * np.pi * GROUND_X / WAVELENGTHS + phases), axis=1)
        self.terrain[where, :, 1] = hills * np.clip((GROUND_X - LEVEL_UNTIL) / 4, 0, 1)
        self.batch.set_chain(self.ground, self.terrain, where)
        self.hull.set_velocities(self.np_random.uniform(-0.02, 0.02, (self.num_envs, 1, 1)) * (1, 0), where)

    def act(self, actions):
        efforts = TORQUE * np.minimum(np.abs(actions), 1)
        self.joints.set_motors(TOP_SPEEDS * np.sign(actions), efforts)
        return 0.00035 * efforts.sum(axis=1)

    def observe(self):
        hull, self.touching, self.x = self.hull, self.parts.touching(), self.hull.positions()[:, 0, 0]
        angles, speeds = self.joints.positions(), self.joints.speeds() / TOP_SPEEDS
        knees, feet = angles[:, 1::2] + KNEE_BEND + 1, self.touching[:, 1:]
        legs = np.dstack([angles[:, ::2], speeds[:, ::2], knees, speeds[:, 1::2], feet]).reshape(-1, 10)
        lidar = hull.scan(BEAMS, RANGE, self.land, turn=False)[:, 0] / RANGE
        tilt, spin, velocity = hull.angles(), hull.angular_velocities(), hull.velocities()[:, 0]
        seen = np.hstack([tilt, 0.04 * spin, velocity * (0.12, 0.08), legs, lidar])
        return seen, 13 / 3 * self.x - 5 * np.abs(tilt[:, 0])

    def judge(self, observations, rewards):
        fallen = self.touching[:, 0] | (self.x < 0)
        return np.where(fallen, -100, rewards), fallen | (self.x > FINISH)

    def view(self, world):
        x = world.body("hull").position.x
        return (x - 4, -2, x + 8, 6)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--headless", action="store_true", help="changes nothing, since no window is opened")
    parser.parse_args()
    envs, steps, falls = Walkers(256), 200, 0
    envs.reset(seed=0)
    envs.action_space.seed(0)
    start = time.perf_counter()
    for _ in range(steps):
        _, _, terminated, _, _ = envs.step(envs.action_space.sample())
        falls += terminated.sum()
    rate = steps * envs.num_envs / (time.perf_counter() - start)
    print(f"{envs.num_envs} walkers fell {falls} times in {steps} steps each, at {rate:,.0f} steps a second.")
    envs.close()


if __name__ == "__main__":
    main()
