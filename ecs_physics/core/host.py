"""How a live component reaches the world above it."""

from __future__ import annotations

import weakref
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import esper

if TYPE_CHECKING:
    from ecs_physics.components.body import Body
    from ecs_physics.components.body_options import BodyOptions
    from ecs_physics.components.joints.joint import Joint
    from ecs_physics.core.events import Contact

Component = TypeVar("Component")


class Host(Protocol):
    """What a world does for its components."""

    def sync(self) -> None:
        """Take in what plain esper calls did."""

    def set_options(self, body: Body, options: BodyOptions) -> None:
        """Change how a body behaves."""

    def set_component(self, body: Body, kind: type, component: object | None) -> None:
        """Add, swap or remove one of this library's components on a body's entity."""

    def component_of(self, body: Body, kind: type[Component]) -> Component | None:
        """Any component on a body's entity."""

    def push(self, body: Body, x: float, y: float, torque: float) -> None:
        """Add to the force and the torque on a body."""

    def touching(self, body: Body) -> list[Body]:
        """The bodies in solid or sensor contact with one."""

    def contacts(self, body: Body) -> list[Contact]:
        """A body's solid contacts."""

    def body_with_id(self, body_id: int) -> Body | None:
        """The live body with an id."""

    def joint_changed(self, joint: Joint) -> None:
        """Take in a joint's new settings."""

    def reduce(self, kind: str, key: int) -> tuple[Any, ...]:
        """How to pickle a live handle: as the one with this id, number or slot in a copy of the world."""


HOSTS: weakref.WeakValueDictionary[str, Host] = weakref.WeakValueDictionary()
"""The open worlds, by the name of their esper context."""


def sync_current_context() -> None:
    """Let a component that was just given to `esper.create_entity` be used before the next step."""
    if (host := HOSTS.get(esper.current_world)) is not None:
        host.sync()
