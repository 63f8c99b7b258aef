"""How a live component reaches the world above it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import esper

from ecs_physics.core.weak_table import WeakTable

if TYPE_CHECKING:
    from ecs_physics.components.body import Body
    from ecs_physics.components.body_options import BodyOptions
    from ecs_physics.components.body_state import BodyState
    from ecs_physics.components.events import Contact
    from ecs_physics.components.handle_state import HandleState
    from ecs_physics.components.joints.joint import Joint, JointState

Component = TypeVar("Component")


class WorldLink(Protocol):
    """What a world does for its components. Whoever holds the link keeps the world."""

    def sync(self) -> None:
        """Take in what plain esper calls did."""

    def refresh(self) -> None:
        """Take in what plain esper calls have added or changed, and raise nothing."""

    def set_options(self, body: BodyState, options: BodyOptions) -> None:
        """Change how a body behaves."""

    def set_component(self, body: BodyState, kind: type, component: object | None) -> None:
        """Add, swap or remove one of this library's components on a body's entity."""

    def component_of(self, body: BodyState, kind: type[Component]) -> Component | None:
        """Return any component on a body's entity."""

    def touching(self, body: BodyState) -> list[Body]:
        """Return the bodies in solid or sensor contact with one."""

    def contacts(self, body: BodyState) -> list[Contact]:
        """Return a body's solid contacts."""

    def joints(self, body: BodyState) -> list[Joint]:
        """Return the joints that a body is an end of, in creation order."""

    def body_with_id(self, body_id: int) -> Body | None:
        """Return the live body with an id."""

    def set_arguments(self, joint: JointState, arguments: dict[str, Any]) -> None:
        """Give a live joint other arguments."""

    def reduce(self, kind: str, key: int) -> tuple[Any, ...]:
        """Say how to pickle a live handle: as the one with this id, number or slot in a copy of the world."""

    def reduce_stale(self, state: HandleState) -> tuple[Any, ...] | None:
        """Return the same for a stale handle, with what it had on its entity, or None if the world has no copies."""

    def is_being_copied(self) -> bool:
        """Say whether a pickle or a deep copy that has the world in it is under way."""


OPEN_WORLDS = WeakTable[WorldLink]()
"""The links to the open worlds, by the name of their esper context."""


def sync_current_context() -> None:
    """Let a component that was just given to `esper.create_entity` be used before the next step."""
    if (link := OPEN_WORLDS.get(esper.current_world)) is not None:
        link.sync()
