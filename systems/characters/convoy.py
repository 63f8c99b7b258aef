"""Finds all that has to move when a character pushes one body, and how fast there is room for it to go.

The pushed body is swept along its move. Each dynamic body in its way must move too, and is swept in its turn. What
cannot move turns the body aside or, if it is met head on, jams it. Bodies are taken not to turn.
"""

from collections.abc import Callable
from typing import NamedTuple

from ecs_physics.core.planar import dot, size
from ecs_physics.engine.layout import DYNAMIC
from ecs_physics.engine.rigid import Rigid
from ecs_physics.systems.characters.surroundings import Obstacle, Surroundings

MOST_SWEEPS = 48
"""For one convoy. What lies beyond them is left to the engine."""

MOST_TURNS = 3

GLANCING = 0.1
"""The sine of the angle below which a body only slides along a dynamic one, and does not push it."""

WEDGING = 0.4
"""A body is jammed if the first push has less than this share of the speed of its way out, or it would be shot out."""


class Member(NamedTuple):
    """A body that must move along a direction."""

    rigid: Rigid
    direction: complex
    wanted: float
    """The speed that would get it out of the way."""
    possible: float
    """The speed that it has room for, which is no more than `wanted`."""


class Convoy:
    """The bodies that one push moves, by their ids. Their speeds count from the velocity `frame`."""

    def __init__(
        self, around: Surroundings, dt: float, is_jointed: Callable[[Rigid], bool], frame: complex = 0j
    ) -> None:
        self._around, self._dt, self._is_jointed, self._frame = around, dt, is_jointed, frame
        self._sweeps, self._first_speed = 0, 0.0
        self._pushers: set[int] = set()
        self.members: dict[int, Member] = {}

    def add(self, rigid: Rigid, direction: complex, speed: float) -> float:
        """Add a body that should have a speed along a direction, and return the speed that it has room for."""
        if not self._pushers:
            self._first_speed = speed
        if self._is_jointed(rigid):  # Its joints may hold it, so it is trusted only with the speed that it has.
            heading, share = direction, 1.0
            possible = min(max(dot(complex(*rigid.velocity()) - self._frame, direction), 0.0), speed)
        else:
            self._pushers.add(rigid.id)
            heading, share = self._find_way(rigid, direction, speed)
            self._pushers.discard(rigid.id)
            possible = speed * share
        slant, known = dot(heading, direction), self.members.get(rigid.id)
        if known is None or known.wanted < speed / slant:
            self.members[rigid.id] = Member(rigid, heading, speed / slant, possible / slant)
        return possible

    def _find_way(self, rigid: Rigid, direction: complex, speed: float) -> tuple[complex, float]:
        """The direction in which a body can give way, and the share of the speed that it has room for."""
        heading, best = direction, (direction, 0.0)
        if speed <= 0:
            return direction, 1.0
        for _ in range(MOST_TURNS):
            share, normal = self._room(rigid, heading, speed / dot(heading, direction) * self._dt)
            if share > best[1]:
                best = heading, share
            heading = direction - normal * dot(direction, normal)
            if share > 0.999 or size(heading) < WEDGING * max(speed / self._first_speed, 1.0):
                break
            heading /= size(heading)
        return best

    def _room(self, rigid: Rigid, heading: complex, travel: float) -> tuple[float, complex]:
        """The share of a move that a body can make, and the normal of what stops it."""
        self._sweeps += 1
        if self._sweeps > MOST_SWEEPS:
            return 1.0, 0j
        # The sweep goes a little further, so that a body stays in the convoy while it keeps just ahead.
        reach, room, normal = travel + self._around.skin, travel, 0j
        met = self._around.in_way_of(rigid, self._frame * self._dt, heading * reach)
        for obstacle in sorted(met, key=lambda each: each.rigid.dynamics.motion == DYNAMIC):
            closing, free = -dot(heading, obstacle.normal), obstacle.share * reach
            if obstacle.rigid.dynamics.motion == DYNAMIC:
                if closing < GLANCING or obstacle.rigid.id in self._pushers or free > room + self._around.skin:
                    continue
                free = room - self._shortfall(obstacle, (room - free) * closing, room * closing) / closing
            elif (travel - free) * closing < self._around.skin / 10 and closing < GLANCING:
                continue
            if free < room:
                room, normal = max(free, 0.0), obstacle.normal
        return room / travel, normal

    def _shortfall(self, obstacle: Obstacle, overlap: float, most: float) -> float:
        """Add a body that another would overlap, and return how much of that overlap it cannot undo."""
        direction = -obstacle.normal
        speed = speed_to_clear(obstacle, overlap - min(obstacle.gap, 0.0), most / self._dt, self._dt, self._frame)
        return (speed - self.add(obstacle.rigid, direction, speed)) * self._dt


def speed_to_clear(obstacle: Obstacle, overlap: float, most: float, dt: float, frame: complex) -> float:
    """The speed away from a pusher at which a body ends the step `overlap` further off, but no more than `most`."""
    return min(overlap / dt - dot(complex(*obstacle.rigid.velocity()) - frame, obstacle.normal), most)
