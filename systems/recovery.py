"""Recovers from a step in which a body's state ran away."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from ecs_physics.core.errors import SimulationError
from ecs_physics.core.interrupts import uninterrupted
from ecs_physics.engine import state as engine_state
from ecs_physics.engine.protocol import PairKey, Touch
from ecs_physics.systems.rebuild import capture, refill

if TYPE_CHECKING:
    from ecs_physics.systems.simulation import Simulation


def made_finite(begins: list[tuple[PairKey, Touch]]) -> list[tuple[PairKey, Any]]:
    """The contacts that began in a step in which something ran away, fit to be events."""
    return [(key, tuple(each if math.isfinite(each) else 0.0 for each in touch)) for key, touch in begins]


@uninterrupted()
def recover(simulation: Simulation, runaways: list[int]) -> SimulationError:
    """Put runaway bodies to rest where they last were, and return the error that names them.

    One NaN spreads to the trees, the contacts and the joints, and blinds every query, so the space is made anew.
    """
    registry, space = simulation.registry, simulation.registry.space
    bodies = [registry.bodies[body_id] for body_id in sorted(space.rigids[slot].id for slot in runaways)]
    engine_state.put_to_rest(space, runaways)
    state, joints = engine_state.without_impulses(capture(simulation)), list(simulation.joints.alive)
    for joint in joints:
        simulation.joints.delist(joint)
    for slot in runaways:
        simulation.forces.forget(slot)
    space.renew(space.settings, space.gravity)
    refill(simulation, state, [(joint, ()) for joint in joints], sorted(simulation.collisions._apart))
    others = f" and {len(bodies) - 3} more" if len(bodies) > 3 else ""
    return SimulationError(
        f"the state of {', '.join(map(repr, bodies[:3]))}{others} ran away or turned non-finite in step "
        f"{simulation.stepper.step_count}, and was put to rest where it last was; look for a huge force or a tiny mass"
    )
