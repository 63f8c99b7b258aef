"""A world's place in a game's own esper context."""

from typing import Any, Protocol

import esper

from ecs_physics.core.errors import PhysicsError
from ecs_physics.core.host import HOSTS
from ecs_physics.systems.context import delete_entity_of, holds
from ecs_physics.systems.simulation import Simulation


class Attached(Protocol):
    """What is needed of a `World`."""

    _simulation: Simulation

    def step(self) -> object: ...

    def advance(self, elapsed: float) -> object: ...

    def close(self) -> None: ...


_attached: dict[str, Attached] = {}
"""By context. An attached world lives until it is closed, as the game's own processors do."""


class _Processor(esper.Processor):
    def __init__(self, world: Attached) -> None:
        self._world = world

    def process(self, elapsed: float | None = None, *_: Any, **named: Any) -> None:
        elapsed = named.get("elapsed", named.get("dt")) if elapsed is None else elapsed
        if elapsed is None:
            self._world.step()
        else:
            self._world.advance(elapsed)


def check_vacant() -> None:
    """Raise if the current context has an open world."""
    name = esper.current_world
    if name in _attached and not _attached[name]._simulation.registry.context.is_current():
        _attached[name].close()  # Its context was deleted, and this is a new one of the same name.
    if name in HOSTS:
        raise PhysicsError(f"the esper context {name!r} has an open World already; close that, or switch contexts")


def move_in(world: Attached, priority: int, auto_step: bool) -> None:
    """Settle a new world in the current context."""
    _attached[esper.current_world] = world
    world._simulation.sync.overlook_leftovers()
    if auto_step:
        esper.add_processor(_Processor(world), priority)


def move_out(world: Attached) -> None:
    """Remove what the world itself has put into the game's context, if it is an attached one."""
    context = world._simulation.registry.context
    if _attached.get(context.name) is not world:
        return
    del _attached[context.name]
    if context.name in esper.list_worlds():
        with context:
            esper.remove_processor(_Processor)
            for joint in world._simulation.joints.alive:
                if holds(joint.entity, joint) and len(esper.components_for_entity(joint.entity)) == 1:
                    delete_entity_of(joint.entity, joint)
