"""How a kind of joint declares its arguments, and the checks that several kinds share."""

import math
from collections.abc import Callable
from typing import Any

from ecs_physics.components.option import Option, Value
from ecs_physics.core import checks
from ecs_physics.core.declarations import Check, not_negative, or_none
from ecs_physics.core.vectors import Vec2


class Argument(Option[Value]):
    """One of a joint's arguments, with its check. Scenes, snapshots and pickles all go by this declaration.

    Args:
        name: The constructor's name for it, if that is not the name of this attribute.
        later: The constructor does not take it. It is None until it is set.
        fallback: Gives what it reads as while it is None, from the joint.
    """

    def __init__(
        self,
        check: Check,
        doc: str,
        *,
        settable: bool = True,
        name: str | None = None,
        later: bool = False,
        fallback: Callable[[Any], Value] | None = None,
    ) -> None:
        super().__init__(doc, settable=settable)
        self.check, self.name, self.later, self.fallback = check, name, later, fallback

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = self.name or name
        super().__set_name__(owner, self.name)


def world_point(name: str, value: object) -> Vec2:
    """Check a point in world coordinates. Such an argument moves with the offset of `World.add_scene`."""
    return Vec2(*checks.point(name, value))


def vector(name: str, value: object) -> Vec2:
    """Check a vector, such as a velocity."""
    return Vec2(*checks.point(name, value))


def direction(name: str, value: object) -> Vec2:
    """Check a vector that is not zero."""
    return Vec2(*checks.direction(name, value))


def effort(name: str, value: object) -> float:
    """Check the size of a force or a torque, which may be infinite."""
    return checks.number(name, value, 0, math.inf)


def hertz(name: str, value: object) -> float:
    """Check a frequency, which may be infinite."""
    return checks.number(name, value, 1e-9, math.inf)


def interval(name: str, value: object) -> tuple[float, float]:
    """Check a pair of limits."""
    low, high = checks.point(name, value, limit=math.inf)
    if low > high or low > checks.LIMIT or high < -checks.LIMIT:
        raise checks.refuse(name, "(low, high) with low <= high; either may be infinite on its own side", value)
    return low, high


def stiffness_argument(doc: str) -> Argument[float | None]:
    """Declare a spring's stiffness. `doc` gives its unit."""
    return Argument(
        or_none(effort), f"{doc}, whatever the masses. It takes the place of `frequency` unless it is None."
    )


def damping_argument() -> Argument[float]:
    """Declare a spring's damping."""
    return Argument(
        not_negative, "The damping of the joint's spring. At 0 it bounces for ever, and at 1 it just does not bounce."
    )
