"""The arguments of a body that are not its pose or its velocity."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from ecs_physics.core import checks
from ecs_physics.core.memo import new, remembered
from ecs_physics.core.motion import Motion, checked_motion
from ecs_physics.engine import layout
from ecs_physics.engine.inertia import Inertia
from ecs_physics.engine.rigid import Dynamics

LIGHTEST, HEAVIEST = 1e-12, 1e30

MOTION_CODES = {Motion.STATIC: layout.STATIC, Motion.KINEMATIC: layout.KINEMATIC, Motion.DYNAMIC: layout.DYNAMIC}
_SHAPELESS_GYRATION = 0.125
"""Square metres: a body with nothing solid turns as a disc 1 m across does."""


class BodyOptions(NamedTuple):
    """A body's options. They are immutable, so that a snapshot need not copy them."""

    motion: Motion = Motion.DYNAMIC
    mass: float | None = None
    fixed_rotation: bool = False
    gravity_scale: float = 1.0
    linear_damping: float = 0.0
    angular_damping: float = 0.0
    bullet: bool = False
    name: str | None = None

    def gyration(self, inertia: Inertia, length_unit: float) -> float:
        """The body's moment for each kilogram of its mass, which is infinite if it may not turn."""
        return math.inf if self.fixed_rotation else inertia.gyration or _SHAPELESS_GYRATION * length_unit * length_unit

    def dynamics(self, inertia: Inertia, length_unit: float) -> Dynamics:
        """What the engine needs, for a body with these options and a shape of this inertia."""
        motion, mass, _, gravity_scale, linear_damping, angular_damping, _, _ = self
        if mass is None:
            mass = max(inertia.mass / (length_unit * length_unit), LIGHTEST) if inertia.mass else 1.0
        moment = mass * self.gyration(inertia, length_unit)
        return new(
            Dynamics,
            (MOTION_CODES[motion], mass, moment, inertia.centre, gravity_scale, linear_damping, angular_damping),
        )


_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    "motion": lambda _, value: checked_motion(value),
    "mass": lambda name, value: None if value is None else checks.number(name, value, LIGHTEST, HEAVIEST),
    "fixed_rotation": checks.flag,
    "gravity_scale": checks.number,
    "linear_damping": lambda name, value: checks.number(name, value, 0),
    "angular_damping": lambda name, value: checks.number(name, value, 0),
    "bullet": checks.flag,
    "name": lambda name, value: None if value is None else checks.text(name, value),
}


def checked_option(name: str, value: object) -> Any:
    """One option as a plain value within its range."""
    return _CHECKS[name](name, value)


@remembered
def checked_options(*values: object) -> BodyOptions:
    """All the options, in their order. Bodies that are alike share them."""
    return BodyOptions._make(check(name, value) for (name, check), value in zip(_CHECKS.items(), values, strict=True))
