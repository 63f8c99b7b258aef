"""Steps a space in which some bodies carry extra mass, for that step only."""

import math
from typing import NamedTuple

from ecs_physics.core.interrupts import atomically
from ecs_physics.engine.protocol import StepLog
from ecs_physics.engine.space import Space
from ecs_physics.engine.tables import Table


class Ballast(NamedTuple):
    """What is added to a dynamic body's mass and moment."""

    mass: float
    moment: float


def step_with_ballast(
    space: Space, dt: float, passes: Table | None, ballast: dict[int, Ballast], joints: dict[int, tuple[int, ...]]
) -> StepLog | None:
    """Take a step with ballast on the bodies in some slots. `joints` has the slots of each of their joints' bodies.

    A spring is tuned by its frequency, so more mass would stiffen it. It is retuned to keep its stiffness and damping.
    """
    masses, moments = space.bodies["inverse_mass"], space.bodies["inverse_moment"]
    frequencies, ratios = space.joints["frequency"], space.joints["damping_ratio"]
    bodies = {slot: (float(masses[slot]), float(moments[slot])) for slot in ballast}
    springs = {slot: (float(frequencies[slot]), float(ratios[slot])) for slot in joints if frequencies[slot]}
    mobilities = {slot: math.fsum(masses[end] for end in joints[slot]) for slot in springs}

    def unload() -> None:
        for slot, (frequency, ratio) in springs.items():
            frequencies[slot], ratios[slot] = frequency, ratio
        for slot, (mass, moment) in bodies.items():
            masses[slot], moments[slot] = mass, moment
            space.kernel.reload(slot)

    try:
        for slot, (mass, moment) in bodies.items():
            masses[slot] = mass / (1 + mass * ballast[slot].mass)
            moments[slot] = moment / (1 + moment * ballast[slot].moment)
            space.kernel.reload(slot)
        for slot, (frequency, ratio) in springs.items():
            factor = math.sqrt(math.fsum(masses[end] for end in joints[slot]) / mobilities[slot])
            frequencies[slot], ratios[slot] = frequency * factor, ratio * factor
        log = space.step(dt, passes)
        unload()
    except BaseException:
        atomically(unload)
        raise
    return log
