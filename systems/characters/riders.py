"""Keeps a character from holding down the lift, the seesaw or the bridge that it stands on.

To the engine a character is kinematic, so a floor that sets off upwards would run into a body of infinite mass. So the
two are kept apart in the engine's step. The character gets free of its floor in the next, and `weights.py` gives the
floor its true load. Under a ceiling the contact stays, since it is what stalls the lift. A character is also kept apart
from a dynamic one-way shape that it drops through, which it would otherwise push ahead of it.
"""

from collections.abc import Callable
from typing import NamedTuple

from ecs_physics.core.interrupts import atomically
from ecs_physics.engine.layout import DYNAMIC
from ecs_physics.engine.protocol import StepLog
from ecs_physics.engine.rigid import Rigid
from ecs_physics.systems.characters.services import Services
from ecs_physics.systems.characters.stride import Stride
from ecs_physics.systems.characters.surroundings import HEADROOM


class Rider(NamedTuple):
    """A character's body, and a dynamic body that it stands on or passes through."""

    rigid: Rigid
    floor: Rigid


def riders_of(services: Services, rigid: Rigid, stride: Stride) -> list[Rider]:
    """Return a character with each body that it must be kept apart from."""
    floor = _free_floor(services, stride)
    return [Rider(rigid, each) for each in [floor, *stride.around.passed] if each]


def _free_floor(services: Services, stride: Stride) -> Rigid | None:
    """A character's floor, if that is jointed, awake, and free to lift it."""
    walker, around = stride.walker, stride.around
    if walker.ground is None or (floor := walker.ground.rigid).dynamics.motion != DYNAMIC:
        return None
    if floor.sleeping() or not services.is_jointed(floor):
        return None
    if any(each.rigid is floor and not walker.is_floor(each.normal) for each in stride.touched):
        return None
    overhead = around.first(walker.position, walker.up * HEADROOM * around.unit)
    return None if overhead else floor


def step_with_riders(riders: list[Rider], step: Callable[[], StepLog | None]) -> StepLog | None:
    """Take the engine's step with each rider apart from its floor."""

    def keep(*, apart: bool) -> None:
        for rigid, floor in riders:
            rigid.space.keep_apart((rigid.id, floor.id), apart=apart)
            rigid.space.kernel.disturb(rigid.slot)

    try:
        keep(apart=True)
        log = step()
        keep(apart=False)
    except BaseException:
        atomically(lambda: keep(apart=False))
        raise
    return log
