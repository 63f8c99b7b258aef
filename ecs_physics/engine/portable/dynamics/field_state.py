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


class Path(NamedTuple):
    """A free body that starts at the velocity `before` moves by `shift`, and ends at the velocity `after`."""

    before: Twist
    after: Twist
    shift: Twist


@dataclass(slots=True)
class Immersion:
    """This is what the fields do in one engine step to a body that is in a fluid, or crosses the edge of a field."""

    up: complex
    """Across this direction, only the rate of `heave` acts."""
    push: Twist
    """This is the body's acceleration at rest."""
    heave: Resistance
    turn: Resistance
    stiffness: float
    """This is the most that the omega^2 of its bobbing can be."""
    path: Path | None = None
    """This is for a step that was sampled in slices."""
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
