"""The checks of joints' arguments. An argument means the same in every joint that has it."""

import math
from collections.abc import Callable
from typing import Any

from ecs_physics.core import checks
from ecs_physics.core.vectors import Vec2


def _point(name: str, value: object) -> Vec2:
    return Vec2(*checks.point(name, value))


def _effort(name: str, value: object) -> float:
    return checks.number(name, value, 0, math.inf)


def _limits(name: str, value: object) -> tuple[float, float]:
    low, high = checks.point(name, value, limit=math.inf)
    if low > high or low > checks.LIMIT or high < -checks.LIMIT:
        raise checks.refuse(name, "(low, high) with low <= high; either may be infinite on its own side", value)
    return low, high


def _or_none(check: Callable[[str, Any], Any]) -> Callable[[str, Any], Any]:
    return lambda name, value: None if value is None else check(name, value)


_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    "anchor": _point,
    "anchor_a": _point,
    "anchor_b": _point,
    "target": _point,
    "axis": lambda name, value: Vec2(*checks.direction(name, value)),
    "limits": _or_none(_limits),
    "length": _or_none(lambda name, value: checks.number(name, value, 0)),
    "motor_speed": _or_none(checks.number),
    "max_torque": _effort,
    "max_force": _or_none(_effort),
    "frequency": lambda name, value: checks.number(name, value, 1e-9, math.inf),
    "damping_ratio": lambda name, value: checks.number(name, value, 0),
    "collide": checks.flag,
    "break_force": _effort,
}


def checked_arguments(arguments: dict[str, Any]) -> dict[str, Any]:
    """The same arguments as plain values within their ranges."""
    return {name: _CHECKS[name](name, value) for name, value in arguments.items()}
