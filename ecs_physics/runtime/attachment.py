"""A world's place in a game's own esper context."""

from typing import Any, Protocol

import esper

from ecs_physics.components.world_link import OPEN_WORLDS
from ecs_physics.core.errors import PhysicsError
from ecs_physics.storage.registry import Registry


class Attached(Protocol):
    """What is needed of a `World`."""

    def step(self) -> object: ...

    def advance(self, elapsed: float) -> object: ...

    def close(self) -> None: ...


_attached: dict[str, tuple[Attached, Registry]] = {}
"""The attached worlds, by their context's name. Each lives until it is closed, as the game's own processors do."""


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
    if name in _attached and not _attached[name][1].context.is_current():
        _attached[name][0].close()  # Its context was deleted, and this is a new one of the same name.
    if name in OPEN_WORLDS:
        raise PhysicsError(f"the esper context {name!r} has an open World already; close that, or switch contexts")


def move_in(world: Attached, registry: Registry, *, priority: int, auto_step: bool) -> None:
    """Register a new world in the current context, and add its processor if `auto_step` asks for one."""
    _attached[registry.context.name] = world, registry
    if auto_step:
        registry.context.processor = processor = _Processor(world)
        esper.add_processor(processor, priority)


def move_out(registry: Registry) -> None:
    """Remove what a world itself has put into the game's context, if it is an attached one."""
    context = registry.context
    if context.owned or _attached.pop(context.name, None) is None or context.name not in esper.list_worlds():
        return
    context.call(esper.remove_processor, _Processor)
    for joint in registry.joints.by_id.values():
        if registry.entities.holds(joint) and len(joint.components) == 1 and joint.entity not in context.doomed:
            context.delete(joint.entity)
