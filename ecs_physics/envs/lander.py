"""The task of Gymnasium's LunarLander."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ecs_physics import Body, Box, Chain, Hinge, LayerMembership, Polygon, Shape, Vec2, World
from ecs_physics.core import checks
from ecs_physics.core.vectors import Floats
from ecs_physics.envs.batch_env import BatchEnv, Flags
from ecs_physics.envs.single_env import SingleEnv

PIXEL = 1 / 30
"""Metres. The task's lengths are in these."""
RATE, WIDTH, HEIGHT = 50, 600 * PIXEL, 400 * PIXEL
HULL = np.array([(-17, -10), (17, -10), (17, 0), (14, 17), (-14, 17), (-17, 0)]) * PIXEL
LEG_SIZE, LEG_REACH = Vec2(4, 16) * PIXEL, Vec2(20, -18) * PIXEL
LEG_ANGLE, LEG_LIMITS = 0.49, (0.35, 0.85)
GROUND_X, PAD_Y = np.linspace(-WIDTH / 2, WIDTH / 2, 11), HEIGHT / 4
START, FIRST_PUSH = Vec2(0, HEIGHT + 0.006), 1000.0
PUSHED_AT = np.array(START) + np.array([0, 0.113])
"""A little above the centre of mass, for the spin that Box2D's first step gives as it puts the legs in place."""
MAIN_IMPULSE, SIDE_IMPULSE = 13.0, 0.6
PRIZE = 100.0

GOAL = np.array([0, PAD_Y - LEG_REACH.y, 0, 0, 0, 0, 0, 0])
UNITS = np.array([WIDTH / 2, HEIGHT / 2, 2 * RATE / WIDTH, 2 * RATE / HEIGHT, 1, RATE / 20, 1, 1])
"""What 1 means in each column of an observation, in metres, seconds and radians."""
NOZZLE = np.array([-17, 14]) * PIXEL
"""Times the sine and the cosine of the hull's angle, this is where the side engines push."""


def engines(throttles: Floats) -> Floats:
    """Return a column for each pair of a main and a side throttle.

    Its rows are the two engines' powers, the cost, and then the factors of the flutter and the constants that make
    their impulses' x and y, in the hull's frame.
    """
    up, aside = np.clip(throttles, -1, 1).T
    main, side = np.where(up > 0, (1 + up) / 2, 0), np.where(np.abs(aside) > 0.5, aside, 0)
    power, nothing = np.abs(side), np.zeros(len(side))
    factors = MAIN_IMPULSE * main, 3 * SIDE_IMPULSE * power, 2 * MAIN_IMPULSE * main, SIDE_IMPULSE * power
    constants = nothing, 12 * PIXEL * SIDE_IMPULSE * side, 4 * PIXEL * MAIN_IMPULSE * main, nothing
    return np.array([main, power, 0.3 * main + 0.03 * power, *factors, *constants])


BUTTONS = engines(np.array([(0.0, 0.0), (0.0, -1.0), (1.0, 0.0), (0.0, 1.0)]))
"""The engines for each discrete action."""


def lander_world(gravity: float = -10.0) -> World:
    """Return the world of one lander above level ground, with bodies named ground, hull, right leg and left leg."""
    world = World(gravity=(0, gravity), dt=1 / RATE, sleep=True)
    land, hulls, legs = map(world.create_layer, ("land", "hull", "legs"))
    for pair in ((hulls, legs), (legs, legs)):
        world.set_layer_collision(*pair, False)
    level = Shape(Chain([(x, 0.99 * PAD_Y) for x in GROUND_X]), friction=0.1)
    world.spawn(Body("static", name="ground"), level, LayerMembership(land))
    shape = Shape(Polygon(HULL), density=5, friction=0.1)
    hull = world.spawn(Body(position=START, name="hull"), shape, LayerMembership(hulls))
    for name, side in (("right leg", 1), ("left leg", -1)):
        place = START + Vec2(side * LEG_REACH.x, LEG_REACH.y).rotated(side * LEG_ANGLE)
        body = Body(position=place, angle=side * LEG_ANGLE, name=name)
        leg = world.spawn(body, Shape(Box(*LEG_SIZE), friction=0.2), LayerMembership(legs))
        # A motor presses the leg against one limit, so that it gives way only to a hard landing.
        low, high = sorted(side * (limit - LEG_ANGLE) for limit in LEG_LIMITS)
        world.connect(Hinge(leg, hull, START, limits=(low, high), motor_speed=-side * 0.3, max_torque=40))
    return world


class Landers(BatchEnv):
    """The task of Gymnasium's LunarLander, with its observations, actions, rewards and arguments.

    An observation is the position, the velocity, the angle, the spin, and whether each leg is down. An action is 0 to
    coast, 1 to push left, 2 to push up or 3 to push right. With `continuous` it is a main and a side throttle.
    An episode ends with a reward of 100 when the lander falls asleep, or of -100 when it crashes or flies away.
    The other keyword arguments are those of `BatchEnv`.
    """

    max_episode_steps = 1000
    """The actions after which an episode is truncated, by default."""

    def __init__(
        self,
        num_envs: int = 1,
        *,
        continuous: bool = False,
        gravity: float = -10.0,
        enable_wind: bool = False,
        wind_power: float = 15.0,
        turbulence_power: float = 1.5,
        **options: Any,
    ) -> None:
        self.continuous, self._has_wind = checks.flag("continuous", continuous), checks.flag("enable_wind", enable_wind)
        self._wind_powers = (
            checks.number("wind_power", wind_power, 0),
            checks.number("turbulence_power", turbulence_power, 0),
        )
        world = lander_world(checks.number("gravity", gravity, -12, 0))
        most = np.array([2.5, 2.5, 10, 10, 2 * np.pi, 10, 1, 1], np.float32)
        actions = spaces.Box(-1, 1, (2,)) if continuous else spaces.Discrete(4)
        super().__init__(world, num_envs, spaces.Box(np.where(np.arange(8) < 6, -most, 0), most), actions, **options)
        self._ground, *parts = world.bodies
        self._hull, self._parts = self.batch.group(parts[:1]), self.batch.group(parts)
        # Box2D moves a body by its velocity at the end of a step, which gravity has taken half a step beyond the mean.
        # To fly as it does there, the lander starts with that much more, which is not observed in flight.
        self._lead = world.gravity.y / RATE / 2
        self._first_impulse = np.array([0, self._lead * sum(part.mass for part in parts)])
        self._terrain = np.zeros((num_envs, len(GROUND_X), 2))
        self._terrain[..., 0] = GROUND_X
        self._wind_times, self._scores = np.zeros((num_envs, 2)), np.zeros(num_envs)
        self._touching = np.zeros((num_envs, 3), np.bool_)

    def begin(self, where: Flags) -> None:
        """Make new hills around the pad, and give the lander a random push for one step."""
        shares = self.uniform(0.0, 1.0, 16, where)[where]
        heights = shares[:, :13] * (HEIGHT / 2)
        heights[:, 4:9] = PAD_Y
        self._terrain[where, :, 1] = 0.33 * (heights[:, :-2] + heights[:, 1:-1] + heights[:, 2:])
        self.batch.set_chain(self._ground, self._terrain, where)
        pushes = np.empty((self.num_envs, 1, 2))
        pushes[where, 0] = (shares[:, 13:15] - 0.5) * (2 * FIRST_PUSH / RATE) + self._first_impulse
        self._hull.apply_impulses(pushes, PUSHED_AT, where)
        if self._has_wind:
            self._wind_times[where] = np.floor(self.uniform(-9999.0, 9999.0, 2, where)[where])
            self._touching[where] = False
            self._blow(where)
        self.batch.step(where=where)

    def act(self, actions: NDArray[Any]) -> None:
        """Fire the engines, whose thrust flutters."""
        if self._has_wind:
            self._blow(~(self._touching[:, 1] | self._touching[:, 2]))
        rows = engines(actions) if self.continuous else BUTTONS.take(actions, axis=1)
        burning, self._costs, flutter = rows[:2] > 0, rows[2], self.uniform(-PIXEL, PIXEL, 2)
        x, y = rows[3:5] * flutter[:, 1] + rows[7:9], rows[5:7] * flutter[:, 0] + rows[9:]
        cos, sin, vectors = np.cos(self._angles), np.sin(self._angles), np.empty((3, self.num_envs, 1, 2))
        vectors[:2, :, 0, 0], vectors[:2, :, 0, 1] = x * cos - y * sin, x * sin + y * cos
        vectors[2, :, 0, 0], vectors[2, :, 0, 1] = sin, cos
        # Even an impulse of zero wakes a body, so only the engines that burn may push.
        self._hull.apply_impulses(vectors[0], self._origins, burning[0])
        self._hull.apply_impulses(vectors[1], self._origins + NOZZLE * vectors[2], burning[1])

    def _blow(self, where: Flags) -> None:
        times = self._wind_times
        gusts = np.tanh(np.sin(0.02 * times) + np.sin(0.01 * np.pi * times)) * self._wind_powers
        times[where] += 1
        self._hull.apply_forces(gusts[:, None] * (1, 0), where=where)
        self._hull.apply_torques(gusts[:, 1:], where)

    def observe(self, where: Flags | None) -> NDArray[np.float32]:
        """Read the hull and the legs, and score the state."""
        hull, seen = self._hull, np.empty((self.num_envs, 8))
        self._origins, self._angles, self._touching = hull.positions(), hull.angles()[:, 0], self._parts.touching()
        seen[:, :2], seen[:, 2:4], seen[:, 4] = self._origins[:, 0], hull.velocities()[:, 0], self._angles
        seen[:, 5:6], seen[:, 6:] = hull.angular_velocities(), self._touching[:, 1:]
        seen[:, 3] -= self._lead * ~(self._touching[:, 1] | self._touching[:, 2])
        seen -= GOAL
        seen /= UNITS
        self._distances, squares = np.abs(seen[:, 0]), (seen * seen).T
        errors = np.sqrt(squares[0:4:2] + squares[1:4:2])
        scores = 10 * (squares[6] + squares[7]) - 100 * (errors[0] + errors[1] + np.abs(self._angles))
        self._gains, self._scores = scores - self._scores, scores
        return seen.astype(np.float32)

    def judge(self, observations: NDArray[np.float32]) -> tuple[Floats, Flags]:
        """Reward the gain in score, less the fuel."""
        lost, landed = self._touching[:, 0] | (self._distances >= 1), self._hull.sleeping()[:, 0]
        rewards = self._gains - self._costs
        rewards[lost], rewards[landed] = -PRIZE, PRIZE
        return rewards, lost | landed

    def draw(self) -> NDArray[np.uint8]:
        """Paint the ground and the lander on a black sky."""
        colors = zip(self.world.layers, [(255, 255, 255), (128, 102, 230), (178, 152, 255)], strict=True)
        return self.batch.rasterize((600, 400), (-WIDTH / 2, 0, WIDTH / 2, HEIGHT), dict(colors), samples=2)


class Lander(SingleEnv):
    """One lander, for `gymnasium.make`."""

    task = Landers

    @property
    def continuous(self) -> bool:
        """Whether an action is two throttles. Gymnasium's own `heuristic` asks for this."""
        return isinstance(self.action_space, spaces.Box)
