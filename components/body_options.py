"""The arguments of a body that are not its pose or its velocity."""

import math
from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import Annotated, NamedTuple

from ecs_physics.core import checks
from ecs_physics.core.declarations import Declared, between, checker_of, not_negative, or_none
from ecs_physics.core.memo import new
from ecs_physics.core.motion import Motion, checked_motion
from ecs_physics.core.vectors import Point
from ecs_physics.engine import layout
from ecs_physics.engine.inertia import Inertia
from ecs_physics.engine.rigid import Dynamics

LIGHTEST, HEAVIEST = 1e-12, 1e30
LEAST_MOMENT, GREATEST_MOMENT = 1e-30, 1e60

MOTION_CODES = {Motion.STATIC: layout.STATIC, Motion.KINEMATIC: layout.KINEMATIC, Motion.DYNAMIC: layout.DYNAMIC}
_SHAPELESS_GYRATION = 0.125
"""Square metres: a body with nothing solid turns as a disc 1 m across does."""
_given_to_row = attrgetter(*layout.GIVEN[layout.BodyRow])


class BodyOptions(NamedTuple):
    """A body's options. They are immutable, so that a snapshot need not copy them.

    Snapshot bytes hold them by position, so a new one goes at the end. A field of `BodyRow` that is `Given` takes the
    value of the same name.
    """

    motion: Annotated[Motion, Declared(checked_motion, "Whether the body is static, kinematic or dynamic.")] = (
        Motion.DYNAMIC
    )
    mass: Annotated[
        float | None,
        Declared(
            or_none(between(LIGHTEST, HEAVIEST)),
            "The body's mass in kilograms. Without one, it comes from the solid parts' area and density, or else is 1.",
        ),
    ] = None
    fixed_rotation: Annotated[
        bool, Declared(checks.flag, "Whether no force can make the body turn. Setting `angle` still turns it.")
    ] = False
    gravity_scale: Annotated[
        float, Declared(checks.number, "The share of the world's gravity that acts on the body.")
    ] = 1.0
    linear_damping: Annotated[
        float,
        Declared(not_negative, "The body's drag, as a rate a second: its speed falls as `exp(-linear_damping * t)`."),
    ] = 0.0
    angular_damping: Annotated[
        float, Declared(not_negative, "The drag on the body's spin, as a rate a second, like `linear_damping`.")
    ] = 0.0
    bullet: Annotated[
        bool,
        Declared(
            checks.flag, "Whether the body stops right at a dynamic one that it hits, and never carries that off."
        ),
    ] = False
    name: Annotated[
        str | None, Declared(or_none(checks.text), "The body's name, which is unique among a world's live bodies.")
    ] = None
    moment: Annotated[
        float | None,
        Declared(
            or_none(between(LEAST_MOMENT, GREATEST_MOMENT)),
            "The body's moment of inertia about its centre of mass, in kilograms times world units squared. "
            "Without one, it comes from the shape and the mass. It reads as infinite with `fixed_rotation`.",
        ),
    ] = None
    center_of_mass: Annotated[
        Point | None,
        Declared(
            or_none(checks.point),
            "The point that a dynamic body turns about, in its own frame. Without one, it comes from the shape.",
        ),
    ] = None
    enabled: Annotated[
        bool,
        Declared(
            checks.flag,
            "Whether the body takes part. A disabled one keeps its state, but does not move, touch or show in queries, "
            "its joints lie dormant, and forces on it are dropped.",
        ),
    ] = True
    collision_group: Annotated[
        int | None,
        Declared(
            or_none(partial(checks.whole, low=-(2**62), high=2**62 - 1)),
            "An integer that the body shares with those it never touches. Queries ignore it.",
        ),
    ] = None

    def _mass(self, inertia: Inertia, length_unit: float) -> float:
        if self.mass is not None:
            return self.mass
        return max(inertia.mass / (length_unit * length_unit), LIGHTEST) if inertia.mass else 1.0

    def gyration(self, inertia: Inertia, length_unit: float) -> float:
        """The moment that a shape gives each kilogram of the body's mass, which is infinite if it may not turn."""
        if self.fixed_rotation:
            return math.inf
        return inertia.gyration or _SHAPELESS_GYRATION * length_unit * length_unit

    def dynamics(self, inertia: Inertia, length_unit: float) -> Dynamics:
        """What the engine needs, for a body with these options and a shape of this inertia."""
        mass = self._mass(inertia, length_unit)
        moment = self.moment if self.moment and not self.fixed_rotation else mass * self.gyration(inertia, length_unit)
        centre = self.center_of_mass or inertia.centre
        return new(Dynamics, (MOTION_CODES[self.motion], mass, moment, centre, _given_to_row(self)))

    def has_moment(self) -> bool:
        """Say whether the body's moment is one that it was given."""
        return self.moment is not None and not self.fixed_rotation

    def with_mass(self, mass: float, now: Dynamics) -> "BodyOptions":
        """Return the options with another mass, and with a given moment scaled to that."""
        if not self.has_moment():
            return self._replace(mass=mass)
        return self._replace(mass=mass, moment=min(max(mass * (now.moment / now.mass), LEAST_MOMENT), GREATEST_MOMENT))


checked_options: Callable[..., BodyOptions] = checker_of(BodyOptions)
"""Takes all of a body's options, in their order."""
