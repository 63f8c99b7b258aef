"""A robot on two tires finds its way through a maze by lidar. Each episode has a new maze."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ecs_physics import Body, Circle, LayerMembership, Shape, TileGrid, Tire, World
from ecs_physics.core import checks
from ecs_physics.core.vectors import Floats
from ecs_physics.envs.batch_env import BatchEnv, Flags, Info
from ecs_physics.envs.single_env import SingleEnv

RADIUS, TRACK, MASS, TOP_SPEED = 0.25, 0.4, 2.0, 1.5
GRIP = 0.8 * MASS * 9.81 / 2
BEAMS, RANGE = np.linspace(0, 2 * np.pi, 32, endpoint=False), 5.0
GOAL_RADIUS, PRIZE, BUMP = 0.4, 10.0, 0.1


def maze_world(rooms: int) -> World:
    """Return a world of solid rock for so many rooms along a side. Its bodies are the walls, the goal and the robot."""
    world = World(gravity=(0, 0), dt=1 / 30)
    walls, goals, robots, noses = map(world.create_layer, ("walls", "goal", "robot", "nose"))
    for layer in (walls, robots, noses):
        world.set_layer_collision(goals, layer, False)
    world.set_layer_collision(noses, walls, False)
    rock = TileGrid(np.ones((2 * rooms + 1, 2 * rooms + 1), np.bool_))
    world.spawn(Body("static", name="walls"), Shape(rock, friction=0.1), LayerMembership(walls))
    world.spawn(Body("kinematic", name="goal"), Shape(Circle(GOAL_RADIUS)), LayerMembership(goals))
    nose = Shape(Circle(RADIUS / 3, (RADIUS / 2, 0)), sensor=True, layer=noses)  # It is there to be drawn.
    body, shape = Body(position=(-1, -1), mass=MASS, name="robot"), Shape(Circle(RADIUS), nose, friction=0.1)
    robot = world.spawn(body, shape, LayerMembership(robots))
    for side in (1, -1):
        world.connect(
            Tire(robot, robot.to_world((0, side * TRACK / 2)), (1, 0), grip=GRIP, motor_speed=0, max_force=GRIP)
        )
    return world


def carve(rooms: int, shares: list[float]) -> tuple[int, list[int], list[int]]:
    """Dig a maze without loops, depth first from a goal, with a random number of 0 to 1 for each room.

    The cells are numbered row by row, and the rooms are those in an odd row and an odd column. Return the goal's
    cell, and for each cell the next on the way there and the steps of that way. For rock they are itself and -1.
    """
    side, choices = 2 * rooms + 1, iter(shares)
    row, column = divmod(int(next(choices) * rooms * rooms), rooms)
    goal = (2 * row + 1) * side + 2 * column + 1
    onward, steps, trail = list(range(side * side)), [-1] * (side * side), [goal]
    steps[goal] = 0
    while trail:
        here = trail[-1]
        row, column = divmod(here, side)
        ways = (1, column < side - 2), (-1, column > 1), (side, row < side - 2), (-side, row > 1)
        if open_ways := [way for way, is_inside in ways if is_inside and steps[here + 2 * way] < 0]:
            way = open_ways[int(next(choices) * len(open_ways))]
            for cell in (here + way, here + 2 * way):
                onward[cell], steps[cell] = cell - way, steps[cell - way] + 1
            trail.append(here + 2 * way)
        else:
            trail.pop()
    return goal, onward, steps


class Mazes(BatchEnv):
    """A robot on two tires must reach a goal in a maze, which is new in each episode. Its passages are 1 m wide.

    An action is the speed of the left and of the right tire, from -1 to 1, for a tenth of a second. An observation is
    32 lidar beams as shares of 5 m, then where the goal is ahead and to the left as shares of the maze's diagonal, then
    the two tires' speeds as shares of twice the top speed. The reward is the metres by which the way to the goal has
    shortened, less 0.1 for touching a wall, and 10 more at the goal, where the episode terminates.

    `rooms` is the number of rooms along a side. The other keyword arguments are those of `BatchEnv`.
    """

    max_episode_steps, steps_per_action = 400, 3

    def __init__(self, num_envs: int = 1, *, rooms: int = 4, **options: Any) -> None:
        self.rooms = checks.whole("rooms", rooms, 2, 100)
        self._side, world = 2 * self.rooms + 1, maze_world(self.rooms)
        low = np.array([0] * len(BEAMS) + [-1] * 4, np.float32)
        super().__init__(world, num_envs, spaces.Box(low, np.ones_like(low)), spaces.Box(-1, 1, (2,)), **options)
        self._walls, goal, robot = world.bodies
        self._robot, self._both = self.batch.group([robot]), self.batch.group([goal, robot])
        self._tires, self._layer = self.batch.joint_group(world.joints), world.layer("walls")
        self._onward, self._steps = np.zeros((2, num_envs, self._side**2), np.int32)
        self._centres = np.indices((self._side, self._side)).reshape(2, -1)[::-1].T + 0.5
        self._places, self._ways = np.zeros((num_envs, 2, 2)), np.zeros(num_envs)

    def begin(self, where: Flags) -> None:
        """Dig new mazes, and put each robot in a random room other than the goal's, with a random heading."""
        count = self.rooms**2
        shares = self.uniform(0.0, 1.0, count + 2, where)
        for index in where.nonzero()[0].tolist():
            goal, self._onward[index], self._steps[index] = carve(self.rooms, shares[index, :count].tolist())
            others = np.flatnonzero((self._steps[index] > 0) & (self._steps[index] % 2 == 0))
            self._places[index] = self._centres[[goal, others[int(shares[index, count] * len(others))]]]
        self.batch.set_tiles(self._walls, self._steps.reshape(-1, self._side, self._side) < 0, where)
        self._both.set_positions(self._places, where)
        self._robot.set_angles(2 * np.pi * shares[:, -1:], where)

    def act(self, actions: Floats) -> None:
        """Drive the tires."""
        self._tires.set_motors(TOP_SPEED * np.clip(actions, -1, 1))

    def observe(self, where: Flags | None) -> NDArray[np.float32]:
        """Read the lidar, the goal's place and the tires, and measure the way to the goal."""
        positions, angles = self._robot.positions()[:, 0], self._robot.angles()[:, 0]
        seen, (x, y) = np.empty((self.num_envs, len(BEAMS) + 4), np.float32), (self._places[:, 0] - positions).T
        cos, sin, diagonal = np.cos(angles), np.sin(angles), self._side * 2**0.5
        seen[:, :-4] = self._robot.scan(BEAMS, RANGE, self._layer)[:, 0] / RANGE
        seen[:, -4], seen[:, -3] = (x * cos + y * sin) / diagonal, (y * cos - x * sin) / diagonal
        seen[:, -2:] = np.clip(self._tires.speeds() / (2 * TOP_SPEED), -1, 1)
        columns, rows = np.clip(positions, 0, self._side - 1).astype(np.int64).T
        copies = np.arange(self.num_envs)
        onward = self._onward[copies, rows * self._side + columns]
        x, y = (self._centres[onward] - positions).T
        ways = self._steps[copies, onward] + np.sqrt(x * x + y * y)
        self._gains, self._ways = self._ways - ways, ways
        return seen

    def judge(self, observations: NDArray[np.float32]) -> tuple[Floats, Flags]:
        """Reward the progress."""
        arrived = self._ways < GOAL_RADIUS
        return self._gains - BUMP * self._robot.touching(self._layer)[:, 0] + PRIZE * arrived, arrived

    def describe(self) -> Info:
        """Give the metres that are left of the way, and whether the robot has arrived."""
        return {"distance": self._ways.copy(), "is_success": self._ways < GOAL_RADIUS}

    def draw(self) -> NDArray[np.uint8]:
        """Paint the maze from above."""
        colors = zip(self.world.layers, [(60, 66, 82), (90, 200, 120), (50, 110, 230), (255, 255, 255)], strict=True)
        view = 0, 0, self._side, self._side
        return self.batch.rasterize((450, 450), view, dict(colors), background=(240, 238, 230), samples=2)


class Maze(SingleEnv):
    """One maze, for `gymnasium.make`."""

    task = Mazes
