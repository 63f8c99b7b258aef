"""Moves a world's bodies into a fresh space: to restore a state, or to recover from one that ran away."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from ecs_physics.components.joints import Joint
from ecs_physics.core.errors import SimulationError
from ecs_physics.engine import state as engine_state
from ecs_physics.engine.balance import SMALLEST_SHUFFLE, shuffled_order
from ecs_physics.engine.protocol import PairKey, Touch
from ecs_physics.engine.state import SpaceState

if TYPE_CHECKING:
    from ecs_physics.systems.simulation import Simulation

Impulses = tuple[float, ...]


def capture(simulation: Simulation) -> SpaceState:
    """The engine's state, with the bodies in creation order."""
    registry = simulation.registry
    return engine_state.capture(registry.space, [body._live() for body in registry.bodies.values()])


def refill(
    simulation: Simulation,
    state: SpaceState,
    joints: Iterable[tuple[Joint, Impulses]],
    apart: Iterable[tuple[int, int]],
) -> None:
    """Fill a renewed space. The registry holds the state's bodies, and no joint is enlisted.

    Nothing here may depend on the world's past, so that every restore of one state continues alike.
    """
    registry, joints = simulation.registry, list(joints)
    bodies, starts = list(registry.bodies.values()), state.starts()
    order = range(len(bodies)) if len(bodies) < SMALLEST_SHUFFLE else shuffled_order(len(bodies)).tolist()
    for index in order:
        simulation.lifecycle.embody(bodies[index], starts[index])
    simulation.collisions._forget_all()
    for pair in apart:
        simulation.collisions._keep_apart(*pair)
    for joint, _ in joints:
        simulation.joints.enlist(joint)
    if joints and simulation.stepper.last_dt:
        simulation.joints.prepare(simulation.stepper.last_dt)  # Now, because tuning a spring wakes its bodies.
    simulation.collisions._tracker.recount(
        engine_state.impose(registry.space, [body._live() for body in bodies], state)
    )
    for joint, impulses in joints:
        joint._live()[0].set_impulses(impulses)


def made_finite(begins: list[tuple[PairKey, Touch]]) -> list[tuple[PairKey, Any]]:
    """The contacts that began in a step in which something ran away, fit to be events."""
    return [(key, tuple(each if math.isfinite(each) else 0.0 for each in touch)) for key, touch in begins]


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
