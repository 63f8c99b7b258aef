"""Many lunar landers as one Gymnasium vector environment. A simple pilot lands them."""

import argparse

import numpy as np
from batch_env import BatchEnv, play
from gymnasium import spaces

from ecs_physics import Body, Box, Chain, Hinge, Polygon, Shape, Vec2, World

HULL = np.array([(-17, -10), (17, -10), (17, 0), (14, 17), (-14, 17), (-17, 0)]) / 30
GROUND_X = np.array([-12, -10, -8, -6, -4, -2, 2, 4, 6, 8, 10, 12])  # The pad is at y = 0, from x = -2 to 2.
START, STANDING, VIEW = (0, 10), 0.6, (-10, -2.3, 10, 11)
MAIN_THRUST, SIDE_THRUST, SIDE_HEIGHT = 87, 12, 0.47
PRIZE = 100
UNITS = np.array([10, 20 / 3, 5, 7.5, 1, 2.5, 1, 1])
"""What 1 means in each column of an observation, in metres, seconds and radians."""
BUTTONS = np.array([(0, 0), (0, -1), (1, 0), (0, 1)])
"""The main and the side throttle for each discrete action."""


class Landers(BatchEnv):
    """The task of Gymnasium's LunarLander, with its observations, actions and rewards, and with no wind.

    An observation is the position, the velocity, the angle, the spin, and whether each leg is down. An action is 0 to
    coast, 1 to push left, 2 to push up or 3 to push right. With `continuous` it is a main and a side throttle.
    An episode ends with a reward of 100 when the lander falls asleep, or of -100 when it crashes or flies away.
    """

    def __init__(self, num_envs=1, *, continuous=False, threads=None, render_mode=None):
        self.continuous = continuous
        # So few bodies need only half the solver's usual effort.
        world = World(gravity=(0, -10), dt=1 / 50, iterations=5, sleep=True)
        self.ground = world.spawn(Body("static"), Shape(Chain([(x, 0) for x in GROUND_X]), friction=0.1))
        hull, legs = world.spawn(Body(position=START), Shape(Polygon(HULL), density=5, friction=0.1)), []
        for side in (1, -1):
            place = Body(position=Vec2(side * 0.83, -0.33) + START, angle=side * 0.35)
            legs.append(world.spawn(place, Shape(Box(0.13, 0.53), friction=0.2)))
            # A motor presses the leg against one limit, so that it gives way only to a hard landing.
            limits = sorted((0, side * 0.5))
            world.connect(Hinge(legs[-1], hull, START, limits=limits, motor_speed=-side * 0.3, max_torque=40))

        most = np.array([2.5, 2.5, 10, 10, 2 * np.pi, 10, 1, 1], np.float32)
        actions = spaces.Box(-1, 1, (2,)) if continuous else spaces.Discrete(4)
        observations = spaces.Box(np.where(np.arange(8) < 6, -most, 0), most)
        super().__init__(world, num_envs, observations, actions, threads, render_mode)
        self.hull, self.parts = self.batch.group([hull]), self.batch.group([hull, *legs])
        self.terrain = np.zeros((num_envs, len(GROUND_X), 2))
        self.terrain[..., 0] = GROUND_X

    def begin(self, where):
        rough = self.np_random.uniform(-1.5, 1.5, (where.sum(), len(GROUND_X)))
        self.terrain[where, :, 1] = rough * np.clip((np.abs(GROUND_X) - 2) / 4, 0, 1)
        self.batch.set_chain(self.ground, self.terrain, where)
        self.parts.set_velocities(self.np_random.uniform(-4, 4, (self.num_envs, 1, 2)), where)

    def act(self, actions):
        up, aside = (np.clip(actions, -1, 1) if self.continuous else BUTTONS[actions]).T
        main, side = np.where(up > 0, (1 + up) / 2, 0), np.where(np.abs(aside) > 0.5, aside, 0)
        angles = self.hull.angles()
        ups, rights = np.dstack([-np.sin(angles), np.cos(angles)]), np.dstack([np.cos(angles), np.sin(angles)])
        flutter = self.np_random.uniform(-1, 1, (3, self.num_envs, 1, 1))
        lift = MAIN_THRUST * main[:, None, None] * (ups * (1 + flutter[0] / 2) + rights * flutter[1] / 4)
        shove = SIDE_THRUST * side[:, None, None] * rights * (1 + flutter[2] / 4)
        # Even a force of zero wakes a body, so only the engines that burn may push.
        origins = self.hull.positions()
        self.hull.apply_forces(lift, origins, where=main != 0)
        self.hull.apply_forces(shove, origins + SIDE_HEIGHT * ups, where=side != 0)
        return 0.3 * main + 0.03 * np.abs(side)

    def observe(self):
        hull, self.touching = self.hull, self.parts.touching()
        place, velocity = hull.positions()[:, 0] - (0, STANDING), hull.velocities()[:, 0]
        seen = np.hstack([place, velocity, hull.angles(), hull.angular_velocities(), self.touching[:, 1:]]) / UNITS
        x, y, vx, vy, angle, _, right, left = seen.T
        return seen, 10 * (right + left) - 100 * (np.hypot(x, y) + np.hypot(vx, vy) + np.abs(angle))

    def judge(self, observations, rewards):
        lost, landed = self.touching[:, 0] | (np.abs(observations[:, 0]) >= 1), self.hull.sleeping()[:, 0]
        return np.select([lost, landed], [-PRIZE, PRIZE], rewards), lost | landed

    def view(self, world):
        return VIEW


def pilot(observations):
    """Lean towards the pad, and sink more slowly the nearer the ground is. It gives discrete actions."""
    x, y, vx, vy, angle, spin, right, left = (observations * UNITS).T
    turn = np.clip(0.06 * x + 0.17 * vx, -0.4, 0.4) - angle - 0.5 * spin
    too_fast = -vy - 0.4 - 0.5 * (y - 0.5 * np.abs(x))
    return np.select([right + left > 0, too_fast > 3 * np.abs(turn), turn > 0.05, turn < -0.05], [0, 2, 1, 3], 0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--headless", action="store_true", help="changes nothing, since no window is opened")
    parser.parse_args()
    envs = Landers(256)
    totals, lasts = play(envs, pilot, seed=0)
    print(f"{np.sum(lasts == PRIZE)} of {envs.num_envs} landed, with a mean return of {totals.mean():.0f}.")
    envs.close()


if __name__ == "__main__":
    main()
