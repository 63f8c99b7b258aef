"""Mends the worlds in a forked child, where only the forking thread lives on."""

import os
import weakref

from ecs_physics.runtime.simulation import Simulation
from ecs_physics.storage.esper_context import turns

_watched: set[weakref.ref[Simulation]] = set()


def watch(simulation: Simulation) -> None:
    """Have a world mended after each fork, for as long as it lives."""
    # A `WeakSet` has a callback in Python, which would swallow a Ctrl-C that landed in it.
    _watched.add(weakref.ref(simulation, _watched.discard))


def _after_fork() -> None:
    turns.reopen()
    for simulation in filter(None, [each() for each in list(_watched)]):
        gate = simulation.registry.gate
        if gate.reopen():
            half_changed, gate.busy, simulation.stepper.running = gate.busy, False, False
            if half_changed:
                simulation.close()
                simulation.space.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
