"""Moves a world's bodies into a fresh space, in a given state."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from ecs_physics.components.joints import Joint
from ecs_physics.engine import state as engine_state
from ecs_physics.engine.shuffle import shuffled_order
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
    simulation.bullets.forget_forms()
    for index in shuffled_order(len(bodies)).tolist():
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
