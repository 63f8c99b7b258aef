"""A body's identity and its life: before a world takes it in, while it is alive, and after it is destroyed."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ecs_physics.components.body_options import BodyOptions
from ecs_physics.core.errors import PhysicsError
from ecs_physics.core.handles import Handle, stale
from ecs_physics.core.host import Host, sync_current_context
from ecs_physics.engine.rigid import Kinematics, Rigid

if TYPE_CHECKING:
    from ecs_physics.components.character import Character
    from ecs_physics.components.shape import Shape
    from ecs_physics.components.user_data import UserData
    from ecs_physics.core.layers import Layer


class BodyHandle(Handle):
    """The base of `Body`. The systems fill in these fields."""

    __slots__ = (
        "_birth", "_character", "_components", "_data", "_entity", "_generation", "_host", "_id", "_layer",
        "_options", "_rigid", "_shape", "_slot", "_start",
    )  # fmt: skip
    _kind = "body"

    def __init__(self, options: BodyOptions, start: Kinematics | None) -> None:
        self._options = options
        self._start = start
        """Only until a world takes the body in."""
        self._host: Host | None = None
        self._rigid: Rigid | None = None
        self._id = self._entity = self._slot = self._generation = 0
        self._birth = 0
        """A digest of how it was spawned, which tells it from a body with the same numbers in another world."""
        self._layer: Layer | None = None
        self._shape: Shape | None = None
        self._data: UserData | None = None
        self._character: Character | None = None
        self._components: tuple[object, ...] = ()
        """All that the entity held when last seen. A restore gives them back to a destroyed body."""

    @property
    def alive(self) -> bool:
        """Whether it is in a world: False before it is taken in, and after it is destroyed."""
        return self._rigid is not None

    @property
    def id(self) -> int:
        """Counts a world's bodies from 1. Unlike `entity`, it is the same after a restore, a replay or a copy."""
        return self._id

    @property
    def entity(self) -> int:
        """Its esper entity, or 0 before a world has taken it in."""
        return self._entity

    @property
    def generation(self) -> int:
        """Tells this body from the others that have had its slot."""
        return self._generation

    def _live(self) -> Rigid:
        """The engine's body, or the error that says why there is none."""
        if self._rigid is None:
            if self._start is None:
                raise stale(self)
            sync_current_context()
            if self._rigid is None:
                raise PhysicsError(f"{self!r} is in no world yet; pass it to world.spawn, or call world.sync()")
        return self._rigid

    def _live_host(self) -> Host:
        self._live()
        return self._host  # type: ignore[return-value]

    def _identity(self) -> tuple[int, int, int, int]:
        return self._id, self._slot, self._generation, self._birth

    def __repr__(self) -> str:
        words = ["Body", str(self._id or "(new)"), *([repr(self._options.name)] if self._options.name else [])]
        return f"<{' '.join(words)}{f' (entity {self._entity})' if self._entity else ''}>"

    def __reduce_ex__(self, protocol: Any) -> Any:
        return super().__reduce_ex__(2) if self._host is None else self._host.reduce("body", self._id)
