"""What the library knows of both bodies and joints."""

from collections.abc import Hashable
from typing import Any, TypeAlias

from ecs_physics.components.world_link import WorldLink

Components: TypeAlias = dict[type, Any]
"""An entity's components, by the type that esper has filed each under."""


class HandleState:
    """The part of a body's or a joint's state that says where it is in a world and in esper."""

    __slots__ = (
        "__weakref__",
        "components",
        "entity",
        "filed_as",
        "generation",
        "handle",
        "home",
        "id",
        "link",
        "slot",
    )

    handle: Any
    """The `Body` or the joint that users hold."""
    filed_as: type
    """The type under which its entity has the handle."""
    components: Components
    """Esper's own table for its entity. That outlasts the entity, so a restore can give the components back."""
    link: WorldLink | None
    """The link to the handle's world, or None unless the handle is alive."""
    home: WorldLink
    """The link to the world that a stale handle was in. It is unset before that."""
    id: int
    """Its place in the world's creation order, from 1."""
    entity: int
    slot: int
    generation: int

    def reduce_stale(self) -> tuple[Any, ...] | None:
        """Say how to pickle a stale handle as one of its world's copy, or return None if that world has no copies."""
        return self.home.reduce_stale(self) if hasattr(self, "home") else None

    def identity(self) -> Hashable:
        """Return what tells it from every other, in its world or in one that was built alike."""
        raise NotImplementedError
