"""How stiff a contact is.

A contact is a spring of angular frequency w and damping ratio z on its bodies' effective mass. Its *phase* is h w, the
radians that it goes through in a substep h. Solved implicitly, it closes a gap C at the speed rate C, and gives a share
of the impulse that a rigid contact would:

    rate = w / (2 z + h w),   share = s / (1 + s),   where s = h w (2 z + h w).
"""

import math
from typing import NamedTuple

from ecs_physics.engine.portable.body import Body
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.status import JOINTED, MOVABLE
from ecs_physics.engine.tuning import (
    CONTACT_DAMPING_RATIO,
    CONTACT_FREQUENCY,
    FAR_HEAVIER,
    JOINTED_FREQUENCY,
    PUSH_OUT_SPEED,
    RAISED_PUSH_OUT_SPEED,
    STIFFEST_CONTACT,
    WALL_FREQUENCY,
)

BETWEEN_LOOSE, WITH_WALL, WITH_JOINTED = range(3)
"""These are the kinds of spring, by what a contact is between. A loose body is a movable one that has no joint."""


class Spring(NamedTuple):
    """This is one kind of spring, for one length of substep."""

    rate: float
    share: float


class Softness(NamedTuple):
    """This is what the passes of a substep need."""

    substep: float
    push_out_speed: float
    is_raised: bool
    """The effort is above 1."""
    springs: list[Spring]
    """There is one for each kind."""


def contact_phase(substep: float) -> float:
    """Return the phase between loose bodies. It is capped, or a tiny step would turn an overlap into a kick."""
    return 2 * math.pi * min(CONTACT_FREQUENCY, STIFFEST_CONTACT * substep)


def spring_rate(phase: float, substep: float) -> float:
    """Return the rate a second at which a spring closes its gap."""
    return phase / (2 * CONTACT_DAMPING_RATIO + phase) / substep


def spring_stiffness(phase: float) -> float:
    """Return s, which is a spring's stiffness in a substep as a multiple of its mass."""
    return phase * (2 * CONTACT_DAMPING_RATIO + phase)


def contact_compliance(substep: float) -> float:
    """Return how far a contact between loose bodies is pressed in, for each unit of force on each unit of mass."""
    inverse_frequency = substep / contact_phase(substep)
    return inverse_frequency * inverse_frequency


def spring_between(a: Body, b: Body) -> int:
    """Return the kind of spring that a contact has in the contact solver.

    A jointed body that is far heavier than what it touches barely moves for it, and so is like a wall.
    """
    if not (a.status | b.status) & JOINTED:
        return BETWEEN_LOOSE if a.status & MOVABLE else WITH_WALL
    a_gives_way = a.status & JOINTED and FAR_HEAVIER * a.row.inverse_mass >= b.row.inverse_mass
    b_gives_way = b.status & JOINTED and FAR_HEAVIER * b.row.inverse_mass >= a.row.inverse_mass
    return WITH_JOINTED if a_gives_way or b_gives_way else WITH_WALL


def frequency_of(spring: int) -> float:
    """Return what the frequency of a kind of spring is multiplied by."""
    return WALL_FREQUENCY if spring == WITH_WALL else JOINTED_FREQUENCY if spring == WITH_JOINTED else 1.0


def softness_for(world: World, substep: float) -> Softness:
    """Tune the springs. A raised effort keeps the phase of each substep, so its shorter substeps make them stiffer."""
    springs = []
    for spring in (BETWEEN_LOOSE, WITH_WALL, WITH_JOINTED):
        phase = contact_phase(substep * world.effort) * frequency_of(spring)
        stiffness = spring_stiffness(phase)
        springs.append(Spring(rate=spring_rate(phase, substep), share=stiffness / (1 + stiffness)))
    is_raised = world.effort > 1
    push_out_speed = (RAISED_PUSH_OUT_SPEED if is_raised else PUSH_OUT_SPEED) * world.settings.unit
    return Softness(substep=substep, push_out_speed=push_out_speed, is_raised=is_raised, springs=springs)
