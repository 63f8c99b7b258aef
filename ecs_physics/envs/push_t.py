"""The task of gym-pusht: a round agent pushes a T-shaped block onto a target. Lengths are pixels, with y down."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import Space, spaces
from numpy.typing import NDArray

from ecs_physics import Body, Box, Capsule, Circle, LayerMembership, Shape, World
from ecs_physics.core import checks
from ecs_physics.core.vectors import Floats
from ecs_physics.envs.batch_env import BatchEnv, Flags, Info
from ecs_physics.envs.single_env import SingleEnv

SIDE, DT, STEPS = 512, 0.01, 10
STIFFNESS, DAMPING = 100.0, 20.0
"""Of the controller that draws the agent to its action, for each unit of its mass."""
BARS = np.array([(-60, 0, 60, 30), (-15, 30, 15, 120)], np.float64)
"""The block's two rectangles, each as its least and its greatest corner."""
OUTLINE = np.array([(-60, 0), (60, 0), (60, 30), (15, 30), (15, 120), (-15, 120), (-15, 30), (-60, 30), (-60, 0.0)])
KEYPOINTS = np.array([(-60, 0), (60, 0), (60, 30), (-60, 30), (-15, 30), (15, 30), (15, 120), (-15, 120.0)])
AREA, CENTRE, MOMENT = 6300.0, (0.0, 45.0), 3000.0
GOAL, ENOUGH = np.array([256, 256, np.pi / 4]), 0.95
COLORS = (144, 238, 144), (211, 211, 211), (70, 115, 240), (134, 153, 172)
OBSERVATION_TYPES = "state", "pixels", "pixels_agent_pos", "environment_state_agent_pos"


def push_t_world() -> World:
    """Return the world of the task. Its bodies are named goal, walls, agent and block, and so are their layers."""
    world = World(gravity=(0, 0), dt=DT, length_unit=100)
    goal, walls, agent, block = map(world.create_layer, ("goal", "walls", "agent", "block"))
    for pair in ((goal, agent), (goal, block), (walls, agent)):
        world.set_layer_collision(*pair, False)
    tee = Shape(*(Box(bar[2] - bar[0], bar[3] - bar[1], (bar[:2] + bar[2:]) / 2) for bar in BARS), friction=0)
    corners = (5, 5), (506, 5), (506, 506), (5, 506)
    fence = Shape(*(Capsule(corners[side - 1], corners[side], 2) for side in range(4)), friction=0)
    world.spawn(Body("static", position=GOAL[:2], angle=GOAL[2], name="goal"), tee, LayerMembership(goal))
    world.spawn(Body("static", name="walls"), fence, LayerMembership(walls))
    world.spawn(
        Body("kinematic", position=(256, 480), name="agent"), Shape(Circle(15), friction=0), LayerMembership(agent)
    )
    body = Body(position=(256, 256), mass=1, moment=MOMENT, center_of_mass=CENTRE, name="block")
    world.spawn(body, tee, LayerMembership(block))
    return world


def placed(points: Floats, x: Floats, y: Floats, angles: Floats) -> tuple[Floats, Floats]:
    """Return the x and the y of P points of the block at N poses, each of shape (P, N)."""
    cos, sin, across, along = np.cos(angles), np.sin(angles), points[:, :1], points[:, 1:]
    return x + across * cos - along * sin, y + across * sin + along * cos


# Goal: the area that the block shares with the target, which in its own frame is two upright rectangles.
# By Green's theorem, the area of a polygon within a rectangle is the sum over its sides of
#
#     -∫ clip(y, bottom, top) dx,
#
# for the x from left to right. Along a side y is linear in x, so that is the side's clipped width times the mean of the
# clipped y between its two ends.
def coverage(positions: Floats, angles: Floats) -> Floats:
    """Return the share of the target that the block covers at each of some poses."""
    dx, dy, (cos, sin) = positions[:, 0] - GOAL[0], positions[:, 1] - GOAL[1], (np.cos(GOAL[2]), np.sin(GOAL[2]))
    xs, ys = placed(OUTLINE, dx * cos + dy * sin, dy * cos - dx * sin, angles - GOAL[2])
    left, bottom, right, top = BARS.T[..., None, None]
    clipped, widths = np.clip(xs, left, right), xs[1:] - xs[:-1]
    slopes, heights = (ys[1:] - ys[:-1]) / np.where(widths, widths, 1), (ys[:-1], ys[1:])
    starts, ends = clipped[:, :-1], clipped[:, 1:]
    first, last = (
        np.clip(ys[:-1] + (each - xs[:-1]) * slopes, np.minimum(*heights), np.maximum(*heights))
        for each in (starts, ends)
    )
    low, high = np.clip(first, bottom, top), np.clip(last, bottom, top)
    below, above = np.minimum(last, bottom) - np.minimum(first, bottom), np.maximum(last, top) - np.maximum(first, top)
    integral, rises = (high - low) * ((low + high) / 2 - bottom) + above * (top - bottom), below + (high - low) + above
    means = np.where(rises, integral / np.where(rises, rises, 1), low - bottom)
    # A running sum adds in the same order for any number of poses.
    areas: Floats = ((starts - ends) * means).reshape(-1, len(angles)).cumsum(axis=0)[-1]
    return np.clip(areas / AREA, 0, 1)


class PushTs(BatchEnv):
    """The task of gym-pusht, with its observations, actions, rewards and arguments.

    An action is the point, from 0 to 512 along each axis, that the agent is drawn to for a tenth of a second. The
    reward is the share of the target that the block covers, divided by 0.95, and an episode terminates beyond that
    share. `reset` takes the option `reset_to_state`, of shape (5,) or (N, 5). The other keyword arguments are those of
    `BatchEnv`.

    Args:
        num_envs: The number of copies.
        obs_type: "state" is the agent's position, the block's position and the block's angle. "pixels" is a picture.
            "pixels_agent_pos" and "environment_state_agent_pos" are dicts with `agent_pos`, and `pixels` or the block's
            corners as `environment_state`.
        observation_width: The width of an observed picture, in pixels.
        observation_height: Its height.
        visualization_width: The width of a rendered picture.
        visualization_height: Its height.
    """

    max_episode_steps, steps_per_action = 300, STEPS

    def __init__(
        self,
        num_envs: int = 1,
        *,
        obs_type: str = "state",
        observation_width: int = 96,
        observation_height: int = 96,
        visualization_width: int = 680,
        visualization_height: int = 680,
        **options: Any,
    ) -> None:
        if not isinstance(obs_type, str) or obs_type not in OBSERVATION_TYPES:
            raise checks.refuse("obs_type", f"one of {OBSERVATION_TYPES}", obs_type)
        self.obs_type = obs_type
        self._observed_size = _size("observation", observation_width, observation_height)
        self._rendered_size = _size("visualization", visualization_width, visualization_height)
        world = push_t_world()
        super().__init__(world, num_envs, self._space(), spaces.Box(0, SIDE, (2,)), **options)
        agent, block = world.bodies[2:]
        self._both, self._block = self.batch.group([agent, block]), self.batch.group([block])
        self._colors = dict(zip(world.layers, COLORS, strict=True))
        self._velocities = np.zeros((num_envs, 2, 2))
        """The agent's, and the block's, which is always 0 as a step starts."""

    def _space(self) -> Space[Any]:
        def box(count: int) -> spaces.Box:
            return spaces.Box(0, SIDE, (count,), np.float64)

        pixels = spaces.Box(0, 255, (*self._observed_size[::-1], 3), np.uint8)
        choices: list[Space[Any]] = [
            spaces.Box(np.zeros(5), np.array([SIDE] * 4 + [2 * np.pi]), dtype=np.float64),
            pixels,
            spaces.Dict({"pixels": pixels, "agent_pos": box(2)}),
            spaces.Dict({"environment_state": box(16), "agent_pos": box(2)}),
        ]
        return choices[OBSERVATION_TYPES.index(self.obs_type)]

    def check_options(self, options: Mapping[str, Any]) -> None:
        """Check `reset_to_state`."""
        if (state := options.get("reset_to_state")) is not None:
            checks.within("reset_to_state", checks.broadcast("reset_to_state", state, (self.num_envs, 5)), -1e6, 1e6)

    def begin(self, where: Flags) -> None:
        """Place the agent and the block. As in gym-pusht, the block is placed and then turned about its centre."""
        if (given := self.options.get("reset_to_state")) is not None:
            states = checks.broadcast("reset_to_state", given, (self.num_envs, 5))
        else:
            states = self.uniform((50, 50, 100, 100, -np.pi), (450, 450, 400, 400, np.pi), 5, where)
            states[:, :4] = np.floor(states[:, :4])
        positions, angles = states[:, :4].reshape(-1, 2, 2).copy(), states[:, 4].copy()
        positions[:, 1, 0] += CENTRE[1] * np.sin(angles)
        positions[:, 1, 1] += CENTRE[1] * (1 - np.cos(angles))
        self._both.set_positions(positions, where)
        self._block.set_angles(angles[:, None], where)
        self._velocities[where] = 0

    def act(self, actions: Floats) -> None:
        """Aim the agent's controller."""
        self._offsets = actions - self._positions[:, 0]

    def advance(self, where: Flags | None) -> Flags:
        """Run the agent's controller at each step. The block keeps no speed from one step to the next."""
        offsets, velocities, ran_away = self._offsets, self._velocities[:, 0].copy(), np.zeros(self.num_envs, np.bool_)
        for _ in range(STEPS):
            velocities += (STIFFNESS * offsets - DAMPING * velocities) * DT
            offsets -= velocities * DT
            self._velocities[:, 0] = velocities
            self._both.set_velocities(self._velocities)
            self._block.set_angular_velocities(0.0)
            ran_away |= self.batch.step(where=where)
        return ran_away

    def observe(self, where: Flags | None) -> Any:
        """Read the poses, and paint them if that is asked for."""
        self._positions, self._angles = self._both.positions(), self._block.angles()[:, 0]
        self._coverage = coverage(self._positions[:, 1], self._angles)
        inside = np.clip(self._positions, 0, SIDE)
        if self.obs_type == "state":
            return np.column_stack([inside.reshape(-1, 4), self._angles % (2 * np.pi)])
        if self.obs_type == "environment_state_agent_pos":
            corners = np.array(placed(KEYPOINTS, self._positions[:, 1, 0], self._positions[:, 1, 1], self._angles)).T
            return {"environment_state": np.clip(corners.reshape(-1, 16), 0, SIDE), "agent_pos": inside[:, 0]}
        pixels = self._paint(self._observed_size, where)
        return pixels if self.obs_type == "pixels" else {"pixels": pixels, "agent_pos": inside[:, 0]}

    def judge(self, observations: Any) -> tuple[Floats, Flags]:
        """Reward the coverage."""
        return np.minimum(self._coverage / ENOUGH, 1), self._coverage > ENOUGH

    def describe(self) -> Info:
        """Give the poses and the coverage, under gym-pusht's names."""
        return {
            "pos_agent": self._positions[:, 0].copy(),
            "vel_agent": self._velocities[:, 0].copy(),
            "block_pose": np.column_stack([self._positions[:, 1], self._angles]),
            "goal_pose": np.tile(GOAL, (self.num_envs, 1)),
            "coverage": self._coverage.copy(),
            "is_success": self._coverage > ENOUGH,
        }

    def draw(self) -> NDArray[np.uint8]:
        """Paint the table from above."""
        return self._paint(self._rendered_size, None)

    def _paint(self, size: tuple[int, int], where: Flags | None) -> NDArray[np.uint8]:
        white = 255, 255, 255
        return self.batch.rasterize(size, (0, SIDE, SIDE, 0), self._colors, background=white, samples=2, where=where)


def _size(name: str, width: int, height: int) -> tuple[int, int]:
    return checks.whole(f"{name}_width", width, 1, 4096), checks.whole(f"{name}_height", height, 1, 4096)


class PushT(SingleEnv):
    """One table, for `gymnasium.make`."""

    task = PushTs
