"""The arguments of a body that are not its pose or its velocity."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from ecs_physics.core import checks
from ecs_physics.core.memo import new, remembered
from ecs_physics.core.motion import Motion, checked_motion
from ecs_physics.core.vectors import Point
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
    moment: float | None = None
    center_of_mass: Point | None = None
    enabled: bool = True
    collision_group: int | None = None

    def _mass(self, inertia: Inertia, length_unit: float) -> float:
        if self.mass is not None:
            return self.mass
        return max(inertia.mass / (length_unit * length_unit), LIGHTEST) if inertia.mass else 1.0

    def gyration(self, inertia: Inertia, length_unit: float) -> float:
        """The body's moment for each kilogram of its mass, which is infinite if it may not turn."""
        if self.fixed_rotation:
            return math.inf
        if self.moment is not None:
            return self.moment / self._mass(inertia, length_unit)
        return inertia.gyration or _SHAPELESS_GYRATION * length_unit * length_unit

    def dynamics(self, inertia: Inertia, length_unit: float) -> Dynamics:
        """What the engine needs, for a body with these options and a shape of this inertia."""
        mass = self._mass(inertia, length_unit)
        moment = self.moment if self.moment and not self.fixed_rotation else mass * self.gyration(inertia, length_unit)
        return new(
            Dynamics, (MOTION_CODES[self.motion], mass, moment, self.center_of_mass or inertia.centre, *self[3:6])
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
    "moment": lambda name, value: None if value is None else checks.number(name, value, 1e-30, 1e60),
    "center_of_mass": lambda name, value: None if value is None else checks.point(name, value),
    "enabled": checks.flag,
    "collision_group": lambda name, value: None if value is None else checks.whole(name, value, -(2**62), 2**62 - 1),
}


def checked_option(name: str, value: object) -> Any:
    """One option as a plain value within its range."""
    return _CHECKS[name](name, value)


@remembered
def checked_options(*values: object) -> BodyOptions:
    """All the options, in their order. Bodies that are alike share them."""
    return BodyOptions._make(check(name, value) for (name, check), value in zip(_CHECKS.items(), values, strict=True))
