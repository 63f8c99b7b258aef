"""What fields do to one body."""

from dataclasses import dataclass
from typing import NamedTuple

from ecs_physics.engine.layout import BodyRow, WorldRow
from ecs_physics.engine.portable.vector import STILL, Twist


class Resistance(NamedTuple):
    """This is how the fluids move a body, or turn it. At the speed v its acceleration is share (push - rate v)."""

    rate: float = 0.0
    share: float = 1.0
    """This is its own inertia, as a share of that with the added inertia."""


@dataclass(slots=True)
class Immersion:
    """This is what the fluids do to a body in one engine step."""

    up: complex
    """Across this direction, only the rate of `heave` acts."""
    push: Twist
    """This is the body's acceleration at rest."""
    heave: Resistance
    turn: Resistance
    acceleration: Twist = STILL
    """The solvers use this and `damping` in place of the body's own."""
    damping: Twist = STILL
    has_added_inertia: bool = False
    inverse_mass: float = 0.0
    """This and `inverse_moment` are the body's own, while the solvers have others."""
    inverse_moment: float = 0.0


def gravity_around(settings: WorldRow, row: BodyRow) -> complex:
    """Return a body's gravity, before its `gravity_scale`."""
    return row.field_gravity if settings.field_count and row.has_field_gravity else settings.gravity
