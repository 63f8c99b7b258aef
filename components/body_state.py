"""All that the library knows of one body. The systems work on this, and users see only its `Body`."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from ecs_physics.components.body_options import BodyOptions
from ecs_physics.components.handle_state import HandleState
from ecs_physics.components.shape import Shape
from ecs_physics.components.user_data import UserData
from ecs_physics.components.world_link import WorldLink, sync_current_context
from ecs_physics.core.errors import PhysicsError
from ecs_physics.core.handles import stale
from ecs_physics.core.layers import Layer
from ecs_physics.engine.rigid import Kinematics, Rigid

if TYPE_CHECKING:
    from ecs_physics.components.body import Body

NO_EXTRAS: Mapping[type, Any] = MappingProxyType({})


class BodyState(HandleState):
    """One body's state. It is new while it has a `start`, alive while it has a `rigid`, and otherwise stale."""

    __slots__ = ("birth", "data", "extras", "layer", "options", "rigid", "shape", "start")

    handle: Body
    layer: Layer
    """The body's layer, which is unset while the body is new."""

    def __init__(self, handle: Body, options: BodyOptions, start: Kinematics) -> None:
        self.handle, self.options = handle, options
        self.start: Kinematics | None = start
        self.rigid: Rigid | None = None
        self.link = None
        self.id = self.entity = self.slot = self.generation = 0
        self.birth = 0
        """A digest of how it was spawned, which tells it from a body with the same numbers in another world."""
        self.shape: Shape | None = None
        self.data: UserData | None = None
        self.extras = NO_EXTRAS
        """The components that have a system of their own, such as a `Character`, by type."""

    def live(self) -> Rigid:
        """Return the engine's side of the body, or raise the error that says why there is none."""
        if self.rigid is None:
            if self.start is None:
                raise stale(self.handle)
            sync_current_context()
            if self.rigid is None:
                raise PhysicsError(f"{self.handle!r} is in no world yet; pass it to world.spawn, or call world.sync()")
        return self.rigid

    def world(self) -> WorldLink:
        """Return the link to the body's world, or raise as `live` does."""
        if self.link is None:
            self.live()
        return self.link  # type: ignore[return-value]

    def set_extra(self, kind: type, component: object | None) -> None:
        """Add, swap or remove one of the `extras` in a restore. The caller puts it on the entity."""
        others = {each: extra for each, extra in self.extras.items() if each is not kind}
        self.extras = others if component is None else others | {kind: component}

    def identity(self) -> tuple[int, int, int, int]:
        return self.id, self.slot, self.generation, self.birth
