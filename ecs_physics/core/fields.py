"""What a sensor can do to the bodies inside it."""

import dataclasses
from dataclasses import KW_ONLY, dataclass
from typing import Any, TypeAlias

from ecs_physics.core import checks
from ecs_physics.core.vectors import PointLike, Vec2


def _keep(field: object, **checked: object) -> None:
    for name, value in checked.items():
        object.__setattr__(field, name, value)


@dataclass(frozen=True, slots=True)
class Gravity:
    """A shape's `field` that gives the bodies whose centres of mass are inside it another gravity.

    Fields that overlap add up, and together replace the world's gravity unless all of them have `add`.
    """

    acceleration: PointLike = (0.0, 0.0)
    """A gravity that is the same everywhere, in the frame of the field's body."""
    _: KW_ONLY
    pull: float = 0.0
    """An acceleration towards the origin of the field's body. A negative one pushes away."""
    radius: float | None = None
    """The distance beyond which `pull` falls with the square of the distance. With None it never falls."""
    add: bool = False
    """Whether the world's gravity goes on acting inside the field."""

    def __post_init__(self) -> None:
        _keep(
            self,
            acceleration=Vec2(*checks.point("acceleration", self.acceleration)),
            pull=checks.number("pull", self.pull),
            radius=None if self.radius is None else checks.number("radius", self.radius, 1e-9),
            add=checks.flag("add", self.add),
        )


@dataclass(frozen=True, slots=True)
class Fluid:
    """A shape's `field` that buoys bodies up and drags them along. Wind is a light fluid with much drag."""

    density: float
    """The fluid's kilograms a square metre, as a shape's `density` is. A body of a lower one floats."""
    _: KW_ONLY
    drag: float = 2.0
    """A rate a second. The force of drag is this times the displaced mass times the speed through the fluid."""
    flow: PointLike = (0.0, 0.0)
    """The velocity of the fluid, in the frame of the field's body."""

    def __post_init__(self) -> None:
        _keep(
            self,
            density=checks.number("density", self.density, 0),
            drag=checks.number("drag", self.drag, 0),
            flow=Vec2(*checks.point("flow", self.flow)),
        )


Field: TypeAlias = Gravity | Fluid

FIELD_KINDS: dict[str, type[Field]] = {"gravity": Gravity, "fluid": Fluid}
"""By the tag that scenes and snapshots know them by."""


def checked_field(name: str, value: object) -> Field:
    """Check a field."""
    if not isinstance(value, (Gravity, Fluid)):
        raise checks.refuse(name, "a Gravity, a Fluid or None", value)
    return value


def plain_field(field: Field) -> tuple[str, dict[str, Any]]:
    """Return a field's tag, and the arguments that would make it again."""
    tag = next(tag for tag, kind in FIELD_KINDS.items() if isinstance(field, kind))
    return tag, {each.name: getattr(field, each.name) for each in dataclasses.fields(FIELD_KINDS[tag])}
