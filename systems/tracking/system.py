"""The system that keeps the game's own components in snapshots."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeAlias

from ecs_physics.components.user_data import UserData
from ecs_physics.core import checks
from ecs_physics.core.errors import InvalidValueError
from ecs_physics.core.interrupts import atomically
from ecs_physics.core.level_object import LevelObject
from ecs_physics.core.vectors import Vec2
from ecs_physics.storage.registry import Registry
from ecs_physics.systems.base import Kept, Restoring, System
from ecs_physics.systems.collision.event_log import EventLog

if TYPE_CHECKING:
    from ecs_physics.systems.tracking.game import Game
    from ecs_physics.systems.tracking.keeper import Keeper

TrackedRecord: TypeAlias = "tuple[Game] | tuple[()]"
"""It is empty in a world that tracks nothing."""


def can_track(kind: type) -> bool:
    """Say whether a class is one whose components are the game's own."""
    ours = {base for base in kind.__mro__ if base.__module__.startswith("ecs_physics.")}
    return kind not in (object, type(None)) and ours <= {UserData, Vec2, LevelObject}


class Tracking(System[TrackedRecord]):
    """Knows which types of component are tracked. Its `Keeper` does the work, and is not even imported until one is."""

    key, record_type = "tracked", tuple
    in_batches = True  # No step changes a tracked value, so each copy keeps those that it started with.

    def __init__(self, registry: Registry, log: EventLog, world: object) -> None:
        self._registry, self._log, self._world = registry, log, world
        self._keeper: Keeper | None = None
        self.kinds: tuple[type, ...] = ()
        """The tracked types. Their subclasses are tracked too."""

    def track(self, kinds: tuple[Any, ...]) -> None:
        """Add some types to those that are tracked."""
        self._registry.check_open()
        for kind in kinds:
            if not isinstance(kind, type) or kind in (object, type(None)):
                raise checks.refuse("component_types", "classes of your components, as in track(Health, Timer)", kind)
            if not can_track(kind):
                raise InvalidValueError(
                    f"{kind.__name__} cannot be tracked, since every snapshot holds the library's own state already; "
                    "keep the game's state in a component of your own, and track that"
                )
        if kinds:
            atomically(self._track, kinds)

    def _track(self, kinds: tuple[type, ...]) -> Keeper:
        from ecs_physics.systems.tracking.keeper import Keeper

        self._keeper = self._keeper or Keeper(self._registry, self._world)
        self._registry.context.keep_in_order()
        self._log.saves_returned = True
        # A body has one `UserData`, of whichever class.
        added = [UserData if issubclass(kind, UserData) else kind for kind in kinds]
        self.kinds = tuple(dict.fromkeys([*self.kinds, *added]))
        return self._keeper

    def covers_any(self, kinds: Iterable[type]) -> bool:
        """Say whether the components that are filed under any of some types are tracked."""
        return bool(self._keeper and self._keeper.covered(self.kinds, kinds))

    def is_being_copied(self) -> bool:
        """Say whether a pickle or a deep copy of the world is under way."""
        return self._registry.link.is_being_copied()

    def capture(self, kept: Kept) -> TrackedRecord:
        if self._keeper is None:
            return ()
        game, kept[self] = self._keeper.capture(self.kinds)
        return (game,)

    def rehearse(self, game: Game, kept: Kept, by_name: bool) -> None:
        """Raise now, with nothing changed, if a restore would have to copy a game's values and could not."""
        if by_name or self not in kept:
            game.detached()

    def restore(self, record: TrackedRecord, restoring: Restoring) -> None:
        if record:
            (game,), kept, keeper = record, restoring.kept, self._keeper
            if keeper is None or not set(self.kinds).issuperset(game.kinds):
                keeper = self._track(game.kinds)
            census = None if restoring.by_name else kept.get(self)
            keeper.restore(game, census, kept.get(Tracking, {}), restoring.by_name)
