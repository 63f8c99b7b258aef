"""A world's place in a game's own esper context."""

from typing import Any, Protocol

import esper

from ecs_physics.components.world_link import OPEN_WORLDS
from ecs_physics.core.errors import PhysicsError
from ecs_physics.runtime.world_link import SimulationLink
from ecs_physics.storage.registry import Registry


class Attached(Protocol):
    """What is needed of a `World`."""

    def step(self) -> object: ...

    def advance(self, elapsed: float) -> object: ...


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
    if isinstance(link := OPEN_WORLDS.get(name), SimulationLink):
        if link.is_current():
            raise PhysicsError(f"the esper context {name!r} has an open World already; close that, or switch contexts")
        link.world.close()  # Its context was deleted, and this is a new one of the same name.


def move_in(world: Attached, registry: Registry, priority: int) -> None:
    """Add the processor that steps a world to the current context."""
    registry.context.processor = processor = _Processor(world)
    esper.add_processor(processor, priority)


def move_out(registry: Registry) -> None:
    """Remove what a world itself has put into the game's context, if it is an attached one."""
    context = registry.context
    if context.owned or not context.exists():
        return
    context.call(esper.remove_processor, _Processor)
    for joint in registry.joints.by_id.values():
        is_alone = all(each is joint.handle for each in joint.components.values())
        if registry.entities.holds(joint) and is_alone and joint.entity not in context.doomed:
            context.delete(joint.entity)
