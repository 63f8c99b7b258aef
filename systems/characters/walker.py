"""The moves that one step of a character is made of. Every one is a sweep, so none can end inside a solid."""

import functools
from collections.abc import Callable, Container
from typing import TypeAlias

from ecs_physics.core.elementary import cos_sin
from ecs_physics.core.planar import dot, size
from ecs_physics.engine.layout import DYNAMIC
from ecs_physics.engine.rigid import Rigid
from ecs_physics.systems.characters.surroundings import Obstacle, Passable, Surroundings

MOST_SLIDES = 5

CEILING = 0.7
"""A surface whose normal has this much of straight down ends a jump. It slides along any other."""

BRUSHING = 0.05
"""The sine of the angle within which it walks on under a dynamic body that lies on it."""

CREEP = 0.1
"""Metres a second. A crate that comes back any faster is stopped, and does not shove the character."""

IsJammed: TypeAlias = Callable[[Obstacle, complex], bool]
"""Says whether a dynamic body has no room to get out of the way of a move."""


@functools.lru_cache(maxsize=32)
def _flattest_for(max_slope: float) -> float:
    return max(cos_sin(max_slope)[0] - 1e-6, 1e-3)


class Walker:
    """`up` is zero where there is no gravity. Each move updates `position`, and notes what was in the way."""

    __slots__ = ("_around", "_flattest", "_step_height", "blockers", "ground", "position", "up")

    def __init__(
        self, around: Surroundings, position: complex, up: complex, max_slope: float, step_height: float
    ) -> None:
        self._around, self._step_height = around, step_height
        self._flattest = _flattest_for(max_slope)
        self.position, self.up = position, up
        self.ground: Obstacle | None = None
        self.blockers: list[Obstacle] = []

    def is_floor(self, normal: complex) -> bool:
        """Whether it can stand on a surface."""
        return dot(normal, self.up) >= self._flattest

    def is_ceiling(self, normal: complex) -> bool:
        """Whether a surface is overhead."""
        return dot(normal, self.up) <= -CEILING

    def stands_on(self, obstacle: Obstacle) -> bool:
        """Whether an obstacle is underfoot, if only by a corner."""
        on_corner = self.ground is not None and obstacle.rigid is self.ground.rigid
        return on_corner or self.is_floor(obstacle.normal)

    def along_floor(self, move: complex, floor: complex) -> complex:
        """A move across gravity, raised or lowered to follow a floor with this normal, if there is one."""
        return move - self.up * (dot(move, floor) / dot(self.up, floor)) if floor else move

    def go(self, move: complex, passable: Passable = None, *, bare: bool = False) -> Obstacle | None:
        """Move in a straight line, as far as it can."""
        obstacle = self._around.first(self.position, move, passable, bare=bare)
        self.position += move if obstacle is None else move * obstacle.share
        return obstacle

    def slide(self, move: complex, passable: Passable = None) -> None:
        """Move, and go on along whatever is in the way."""
        wanted = move
        for _ in range(MOST_SLIDES):
            if dot(move, wanted) <= 0 or (obstacle := self.go(move, passable)) is None:
                return
            self.blockers.append(obstacle)
            move = _along(move * (1 - obstacle.share), obstacle.normal)

    def get_free(
        self, ground: Rigid | None, pushed: Container[int], is_jammed: IsJammed, is_driven: Callable[[Obstacle], bool]
    ) -> None:
        """Move out of what has moved into it, or it was placed in."""
        for _ in range(MOST_SLIDES):
            near = self._around.around(self.position, self._around.skin / 2)
            if not near:
                return
            firm = (each for each in near if self._yields_to(each, ground, pushed) or is_driven(each))
            if not any(self._leave(each, is_jammed) for each in firm):
                return

    def _yields_to(self, obstacle: Obstacle, ground: Rigid | None, pushed: Container[int]) -> bool:
        """Of free dynamic bodies, only to its floor, and to a crate that must come out of a wall after a push."""
        rigid = obstacle.rigid
        if rigid.dynamics.motion != DYNAMIC or (rigid is ground and self.is_floor(obstacle.normal)):
            return True
        return rigid.id in pushed and dot(complex(*rigid.velocity()), obstacle.normal) < CREEP * self._around.unit

    def _leave(self, obstacle: Obstacle, is_jammed: IsJammed) -> bool:
        """Whether it got any way out. To leave what cannot give way, it shoulders aside what can."""
        around, before = self._around, self.position
        move = obstacle.normal * (around.skin - obstacle.gap)
        if around.gives_way(obstacle):
            self.slide(move)
        elif jam := around.first(before, move, lambda each: not is_jammed(each, move)):
            # To slide along a crate that is caught behind it would drag that about.
            self.slide(move * jam.share, around.gives_way)
        else:
            self.slide(move, around.gives_way)
        return size(self.position - before) > around.skin / 100

    def walk(self, move: complex, floor: complex) -> None:
        """Move across gravity, up and down slopes. `floor` is the normal of what it stands on, or zero in the air."""
        on_ground, ducked = bool(floor), False
        for _ in range(MOST_SLIDES):
            path = self.along_floor(move, floor)
            if (obstacle := self.go(path)) is not None and self._only_brushes(obstacle, path):
                move *= 1 - obstacle.share
                path = self.along_floor(move, floor)
                obstacle = self.go(path, functools.partial(self._only_brushes, path=path))
            if obstacle is None:
                return
            move *= 1 - obstacle.share
            if self.is_floor(obstacle.normal):
                floor = obstacle.normal
            elif obstacle.share and size(move) < self._around.skin / 50:
                return  # Too little is left to tell a step from a wall.
            elif on_ground and not ducked and self._duck(obstacle):
                ducked = True
            elif on_ground and self._climb(move, obstacle):
                return
            else:
                self.blockers.append(obstacle)
                if on_ground or not self.is_ceiling(obstacle.normal):
                    return
                floor = obstacle.normal

    def _only_brushes(self, obstacle: Obstacle, path: complex) -> bool:
        loose = obstacle.rigid.dynamics.motion == DYNAMIC
        return loose and self.is_ceiling(obstacle.normal) and -dot(obstacle.normal, path) < BRUSHING * size(path)

    def _duck(self, obstacle: Obstacle) -> bool:
        """Give up the skin underfoot, if that gets it into a passage that is just as high as it is."""
        skin = self._around.skin
        if dot(obstacle.point - self.position, self.up) < self._around.depth_below(-self.up) - 2.001 * skin:
            return False
        self.go(self.up * -skin, bare=True)
        return True

    def _climb(self, move: complex, obstacle: Obstacle) -> bool:
        """Try to go up, over and down onto a step."""
        around, start = self._around, self.position
        highest = dot(start, self.up) - around.depth_below(self.up) + self._step_height + around.skin / 2
        if dot(obstacle.point, self.up) > highest:
            return False
        self.go(self.up * (self._step_height + around.skin))
        raised = self.position
        fits, landing = self._step_over(move, start - raised, highest)
        if landing and not (fits or around.gives_way(landing)):
            # On the steep side of something low, it may go on if a longer stride would reach the top.
            short, ahead, self.position = self.position, move / size(move), raised
            stride = ahead * (self._step_height + around.depth_below(-ahead))
            fits, _ = self._step_over(stride, start - raised, highest)
            self.position, self.ground = short, landing._replace(normal=self.up) if fits else None
        if not fits:
            self.position = start
        return fits

    def _step_over(self, move: complex, down: complex, highest: float) -> tuple[bool, Obstacle | None]:
        """Go forward and down. Returns whether it may stay there, and what it came down on if that is low enough."""
        raised = self.position
        self.go(move)
        if size(self.position - raised) <= self._around.skin / 100:
            return False, None
        if (landing := self.go(down)) is None:
            return True, None
        if dot(landing.point, self.up) > highest:
            return False, None
        past_the_top = dot(landing.normal, move) > 0
        return past_the_top or self._footing(landing) is not None, landing

    def _footing(self, obstacle: Obstacle, reach: float = 0.0) -> Obstacle | None:
        """An obstacle as ground. A round foot on the corner of a step stands on the step's top."""
        if self.is_floor(obstacle.normal):
            return obstacle
        height = dot(obstacle.point - self.position, self.up) + self._around.depth_below(self.up)
        if dot(obstacle.normal, self.up) > 1e-3 and height <= max(self._step_height + self._around.skin, reach):
            top = self._around.face_normal(obstacle, self.up)
            if self.is_floor(top):
                return obstacle._replace(normal=top)
        return None

    def keep_to_ground(self, reach: float) -> None:
        """Go down onto ground within reach, or else stay."""
        start = self.position
        below = self.go(self.up * -reach)
        self.ground = below and self._footing(below, reach)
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
            if steep is not None and (dot(move, self.up) > 0 or dot(move, steep.normal) < -1e-6 * size(move)):
                # Wedged between two steep sides. That must count as ground, or it could never jump out.
                self.ground = max(steep, obstacle, key=lambda side: dot(side.normal, self.up))._replace(normal=self.up)
                return
            steep = obstacle

    def choose_ground(self, touched: list[Obstacle]) -> None:
        """Of the floors that it stands on at once, take the one most under its middle, and a fixed one if it can."""
        floors = [each for each in touched if each.gap < 1.1 * self._around.skin and self.is_floor(each.normal)]
        if self.ground is not None and floors:
            self.ground = min(floors, key=self._unsteadiness)

    def _unsteadiness(self, floor: Obstacle) -> tuple[bool, float]:
        return floor.rigid.dynamics.motion == DYNAMIC, abs(dot(floor.point - self.position, self.up * 1j))

    def rise(self, distance: float, nudge: float) -> bool:
        """Go up, sliding along walls and slipping up to `nudge` past a corner. False if something stops it."""
        move = self.up * distance
        for _ in range(MOST_SLIDES):
            if (obstacle := self.go(move)) is None:
                return True
            if nudge and self._slip_past(obstacle, size(move) * (1 - obstacle.share), nudge):
                move, nudge = move * (1 - obstacle.share), 0.0
                continue
            self.blockers.append(obstacle)
            move = _along(move * (1 - obstacle.share), obstacle.normal)
            if self.is_ceiling(obstacle.normal) or dot(move, self.up) < 0:
                return False
        return False

    def _slip_past(self, corner: Obstacle, rest: float, nudge: float) -> bool:
        """Go sideways by the least that clears something overhead, if that is no more than `nudge`.

        The distance is found by sweeping in from each side, with the character's middle as high as the corner.
        """
        around, start = self._around, self.position
        if corner.rigid.dynamics.motion == DYNAMIC or dot(corner.normal, self.up) > -BRUSHING:
            return False
        level = start + self.up * max(dot(corner.point - start, self.up), 4 * around.skin)
        reach, across, shifts = nudge + 1.01 * around.skin, complex(-self.up.imag, self.up.real), []
        for side in (across * reach, across * -reach):
            edge = around.first(level + side, -side, lambda each: each.rigid.dynamics.motion == DYNAMIC)
            if edge is not None and edge.share > 0:
                shifts.append(side * (1 - edge.share))
        for shift in sorted(shifts, key=size):
            if self.go(shift) is None and around.first(self.position, self.up * min(rest, 4 * around.skin)) is None:
                return True
            self.position = start
        return False


def _along(move: complex, normal: complex) -> complex:
    return move - normal * dot(move, normal)
