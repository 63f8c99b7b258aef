"""The moves that one step of a character is made of. Every one is a sweep, so none can end inside a solid."""

import math

from ecs_physics.engine.rigid import Rigid
from ecs_physics.engine.table import DYNAMIC
from ecs_physics.systems.surroundings import Obstacle, Surroundings, dot

MOST_SLIDES = 5


class Walker:
    """`up` is zero where there is no gravity. Each move updates `position`, and notes what was in the way."""

    __slots__ = ("_around", "_flattest", "_step_height", "blockers", "ground", "position", "up")

    def __init__(
        self, around: Surroundings, position: complex, up: complex, max_slope: float, step_height: float
    ) -> None:
        self._around, self._step_height = around, step_height
        self._flattest = max(math.cos(max_slope) - 1e-6, 1e-3)
        self.position, self.up = position, up
        self.ground: Obstacle | None = None
        self.blockers: list[Obstacle] = []

    def is_floor(self, normal: complex) -> bool:
        """Whether it can stand on a surface."""
        return dot(normal, self.up) >= self._flattest

    def is_ceiling(self, normal: complex) -> bool:
        """Whether a surface is a floor upside down."""
        return self.is_floor(-normal)

    def go(self, move: complex, but: Rigid | None = None, *, one_ways: bool = True) -> Obstacle | None:
        """Move in a straight line, as far as it can."""
        obstacle = self._around.first(self.position, move, but, one_ways=one_ways)
        self.position += move if obstacle is None else move * obstacle.share
        return obstacle

    def slide(self, move: complex, but: Rigid | None = None) -> None:
        """Move, and go on along whatever is in the way."""
        wanted = move
        for _ in range(MOST_SLIDES):
            if dot(move, wanted) <= 0 or (obstacle := self.go(move, but)) is None:
                return
            self.blockers.append(obstacle)
            move = _along(move * (1 - obstacle.share), obstacle.normal)

    def get_free(self) -> None:
        """Move out of what has moved into it, or it was placed in. Of dynamic bodies, only its floor may move it."""
        skin = self._around.skin
        for _ in range(MOST_SLIDES):
            near = self._around.around(self.position, skin / 2)
            deepest = next(
                (each for each in near if each.rigid.dynamics.motion != DYNAMIC or self.is_floor(each.normal)), None
            )
            if deepest is None:
                return
            before = self.position
            self.slide(deepest.normal * (skin - deepest.gap))
            if abs(self.position - before) < skin / 100:
                return

    def walk(self, move: complex, floor: complex) -> None:
        """Move across gravity, up and down slopes. `floor` is the normal of what it stands on, or zero in the air."""
        on_ground = bool(floor)
        for _ in range(MOST_SLIDES):
            path = move - self.up * (dot(move, floor) / dot(self.up, floor)) if floor else move
            if (obstacle := self.go(path)) is None:
                return
            move *= 1 - obstacle.share
            if self.is_floor(obstacle.normal):
                floor = obstacle.normal
            elif not (on_ground and self._climb(move, obstacle)):
                self.blockers.append(obstacle)
                return
            else:
                return

    def _climb(self, move: complex, obstacle: Obstacle) -> bool:
        """Try to go up, over and down onto a step."""
        start, skin = self.position, self._around.skin
        highest = dot(start, self.up) - self._around.depth_below(self.up) + self._step_height + skin / 2
        if dot(obstacle.point, self.up) > highest:
            return False
        self.go(self.up * (self._step_height + skin))
        raised = self.position
        self.go(move)
        if abs(self.position - raised) > skin / 100:
            landing = self.go(start - raised)
            if landing is None or (dot(landing.point, self.up) <= highest and self._footing(landing)):
                return True
        self.position = start
        return False

    def _footing(self, obstacle: Obstacle) -> Obstacle | None:
        """An obstacle as ground. A round foot on the corner of a step stands on the step's top."""
        if self.is_floor(obstacle.normal):
            return obstacle
        height = dot(obstacle.point - self.position, self.up) + self._around.depth_below(self.up)
        if dot(obstacle.normal, self.up) > 1e-3 and height <= self._step_height + self._around.skin:
            top = self._around.face_normal(obstacle, self.up)
            if self.is_floor(top):
                return obstacle._replace(normal=top)
        return None

    def keep_to_ground(self, reach: float) -> None:
        """Go down onto ground within reach, or else stay."""
        start = self.position
        below = self.go(self.up * -reach)
        self.ground = below and self._footing(below)
        if self.ground is None:
            self.position = start

    def fall(self, distance: float) -> None:
        """Go down until it lands, sliding off what is too steep."""
        move, steep = self.up * -distance, None
        for _ in range(MOST_SLIDES):
            if (obstacle := self.go(move)) is None:
                return
            self.ground = self._footing(obstacle)
            if self.ground is not None:
                return
            self.blockers.append(obstacle)
            move = _along(move * (1 - obstacle.share), obstacle.normal)
            if steep is not None and dot(move, self.up) >= 0:
                # Wedged between two steep slopes. That must count as ground, or it could never jump out.
                self.ground = obstacle._replace(normal=self.up)
                return
            steep = obstacle

    def rise(self, distance: float) -> bool:
        """Go up, sliding along walls. False if something stops it."""
        move = self.up * distance
        for _ in range(MOST_SLIDES):
            if (obstacle := self.go(move)) is None:
                return True
            self.blockers.append(obstacle)
            move = _along(move * (1 - obstacle.share), obstacle.normal)
            if self.is_ceiling(obstacle.normal) or dot(move, self.up) < 0:
                return False
        return False


def _along(move: complex, normal: complex) -> complex:
    return move - normal * dot(move, normal)
