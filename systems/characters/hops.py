"""Keeps a character's hop up or down a step from striking the dynamic bodies beside it.

A stair is climbed in one step of time, which as a velocity is tens of metres a second. The engine would also take the
straight way, through the stair's corner. So where dynamic bodies are near, the engine moves the character only at its
walking velocity. It is lifted before that, or lowered afterwards, which is the way that it really went.
"""

from collections.abc import Callable
from typing import NamedTuple

from ecs_physics.core.interrupts import atomically
from ecs_physics.core.planar import dot, pair, size
from ecs_physics.core.vectors import Point
from ecs_physics.engine.layout import DYNAMIC
from ecs_physics.engine.protocol import StepLog
from ecs_physics.engine.rigid import Rigid
from ecs_physics.engine.space import Space
from ecs_physics.systems.characters.stride import Stride

GENTLE = 1.0
"""Metres a second. A hop that is no faster does no harm."""


class Hop(NamedTuple):
    """A move of a character, of which `leap` is made at once."""

    rigid: Rigid
    previous: Point
    """Where it was a step before `start`."""
    start: complex
    end: complex
    leap: complex
    is_upward: bool


def hop_of(rigid: Rigid, stride: Stride, start: complex, dt: float) -> Hop | None:
    """Return a grounded character's hop, if it has risen or sunk beyond its velocity among dynamic bodies."""
    end, up, skin = stride.walker.position, stride.walker.up, stride.around.skin
    rise, meant = dot(end - start, up), dot(stride.velocity, up) * dt
    height = rise - min(max(rise, min(meant, 0.0)), max(meant, 0.0))
    if abs(height) <= max(skin, GENTLE * stride.around.unit * dt):
        return None
    near = stride.around.around(start, size(end - start) + 2 * skin)
    if not any(each.rigid.dynamics.motion == DYNAMIC for each in near):
        return None
    return Hop(rigid, rigid.previous_position(), start, end, up * height, height > 0)


def step_with_hops(space: Space, hops: list[Hop], dt: float, step: Callable[[], StepLog | None]) -> StepLog | None:
    """Take the engine's step. Afterwards each character's pose and velocity are those of its whole move."""
    tick = space.ticks[0]

    def settle() -> None:
        for rigid, previous, start, end, _, is_upward in hops:
            if space.ticks[0] == tick:
                rigid.set_position(pair(start))
                rigid.set_previous_position(previous)
                continue
            if not is_upward:
                rigid.set_position(pair(end))
            rigid.set_previous_position(pair(start))
            rigid.set_velocity(pair((end - start) / dt))

    try:
        for rigid, _, start, end, leap, is_upward in hops:
            if is_upward:
                rigid.set_position(pair(start + leap))
            rigid.set_velocity(pair((end - start - leap) / dt))
        log = step()
        settle()
    except BaseException:
        atomically(settle)
        raise
    return log
