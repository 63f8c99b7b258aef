"""The system that keeps the game's own components in snapshots."""

import random
from collections import Counter
from collections.abc import Iterable
from itertools import repeat
from operator import is_, itemgetter
from typing import Any, TypeAlias

import numpy as np

from ecs_physics.components.user_data import UserData
from ecs_physics.core import checks
from ecs_physics.core.errors import InvalidValueError
from ecs_physics.core.interrupts import atomically
from ecs_physics.core.level_object import LevelObject
from ecs_physics.core.vectors import Vec2
from ecs_physics.storage.registry import Registry
from ecs_physics.systems.base import Kept, Restoring, System
from ecs_physics.systems.collision.event_log import EventLog
from ecs_physics.systems.tracking.checkpoint import Copier
from ecs_physics.systems.tracking.forms import Layouts, is_frozen
from ecs_physics.systems.tracking.game import Column, Game
from ecs_physics.systems.tracking.references import Referee
from ecs_physics.systems.tracking.seating import Seating

TrackedRecord: TypeAlias = tuple[Game] | tuple[()]
"""It is empty in a world that tracks nothing."""


def can_track(kind: type) -> bool:
    """Say whether a class is one whose components are the game's own."""
    ours = {base for base in kind.__mro__ if base.__module__.startswith("ecs_physics.")}
    return kind not in (object, type(None)) and ours <= {UserData, Vec2, LevelObject}


class Tracking(System[TrackedRecord]):
    """Saves and restores the components of the tracked types, and the entities that have them."""

    key, record_type = "tracked", tuple
    in_batches = True  # No step changes a tracked value, so each copy keeps those that it started with.

    def __init__(self, registry: Registry, log: EventLog, world: object) -> None:
        self._registry, self._context, self._log = registry, registry.context, log
        self._seating, self._referee, self._layouts = Seating(registry), Referee(registry, world), Layouts()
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

    def _track(self, kinds: tuple[type, ...]) -> None:
        self._context.keep_in_order()
        self._log.saves_returned = True
        # A body has one `UserData`, of whichever class.
        added = [UserData if issubclass(kind, UserData) else kind for kind in kinds]
        self.kinds = tuple(dict.fromkeys([*self.kinds, *added]))

    def covers_any(self, kinds: Iterable[type]) -> bool:
        """Say whether the components that are filed under any of some types are tracked."""
        return bool(self._covered(self.kinds, kinds))

    def _covered(self, tracked: tuple[type, ...], kinds: Iterable[type]) -> list[type]:
        is_apart, base_of = frozenset(tracked).isdisjoint, self._context.base_of
        return [
            kind for kind in kinds if not is_apart(getattr(kind, "__mro__", ())) and base_of(kind) in (None, UserData)
        ]

    def is_being_copied(self) -> bool:
        """Say whether a pickle or a deep copy of the world is under way."""
        return self._registry.link.is_being_copied()

    def clear(self) -> None:
        self._seating = Seating(self._registry)

    def capture(self, kept: Kept) -> TrackedRecord:
        if not self.kinds:
            return ()
        context, columns = self._context, {}
        for kind in self._covered(self.kinds, context.kinds()):
            if entities := context.in_order(set.__iter__(context.listed(kind))):
                tables = map(context.entities.__getitem__, entities)
                columns[kind] = Column(entities, list(map(itemgetter(kind), tables)))
        seats, kept[self] = self._seating.capture()
        return (Game.of(self.kinds, columns, seats, self._layouts, self._referee.name),)

    def rehearse(self, game: Game, kept: Kept, by_name: bool) -> None:
        """Raise now, with nothing changed, if a restore would have to copy a game's values and could not."""
        if by_name or self not in kept:
            game.detached()

    def restore(self, record: TrackedRecord, restoring: Restoring) -> None:
        if not record:
            return
        (game,), context = record, self._context
        if game.kinds is not self.kinds:
            self._track(game.kinds)
        census = None if restoring.by_name else restoring.kept.get(self)
        kinds = self._covered(game.kinds, context.kinds())
        displaced = self._seating.restore(game, kinds, census, restoring.kept.get(Tracking, {}), restoring.by_name)
        if displaced:
            columns = game.columns.items()
            moved = {kind: Column([displaced.get(each, each) for each in ids], own) for kind, (ids, own) in columns}
            game = game._replace(columns=moved)
        copier = self._copier_into_this_world(game) if census is None else game.checkpoint.put_back()
        wanted = game.copies(copier) if copier else game.columns
        for kind in dict.fromkeys([*self._covered(game.kinds, context.kinds()), *wanted]):
            self._file(kind, wanted.get(kind) or Column([], []))

    def _copier_into_this_world(self, game: Game) -> Copier:
        """A component that is there is filled, unless it is frozen or is shared otherwise than the saved one."""
        copier, tables = Copier(game.checkpoint, self._referee.find), self._context.entities
        pairs = [
            (saved, tables[entity].get(kind))
            for kind, column in game.columns.items()
            for entity, saved in zip(*column, strict=True)
        ]
        kinds = self._covered(game.kinds, self._context.kinds())
        holders = Counter(id(tables[entity][kind]) for kind in kinds for entity in self._context.listed(kind))
        saved_holders, used = Counter(id(saved) for saved, _ in pairs), set[int]()

        def reuse(saved: object, present: object) -> bool:
            state = game.checkpoint.saved.get(id(saved))
            if not state or state.layout.kind is not type(present) or id(saved) in copier.targets:
                return False
            if id(present) in used or is_frozen(type(present)):
                return False
            used.add(id(present))
            copier.targets[id(saved)] = present
            return True

        for (key, present_key), shared in Counter((id(saved), id(now)) for saved, now in pairs).items():
            if saved_holders[key] != shared or holders[present_key] > shared:
                used.add(present_key)
        for saved, present in pairs:
            if reuse(saved, present):
                # A system often holds the game's random generator too.
                for name, value in game.checkpoint.saved[id(saved)].attributes.items():
                    if isinstance(inner := getattr(present, name, None), (random.Random, np.random.Generator)):
                        reuse(value, inner)
        return copier

    def _file(self, kind: type, column: Column) -> None:
        context, (entities, components) = self._context, column
        present = map(dict.get, map(context.entities.__getitem__, entities), repeat(kind))
        if not all(map(is_, present, components)):
            for entity, component in zip(entities, components, strict=True):
                if context.entities[entity].get(kind) is not component:
                    atomically(self._put, entity, kind, component)
        if len(listed := context.listed(kind)) != len(entities):
            for entity in listed.difference(entities):
                atomically(self._put, entity, kind, None)

    def _put(self, entity: int, kind: type, component: object | None) -> None:
        self._context.put(entity, kind, component)
        if self._context.base_of(kind) is UserData:
            self._registry.entities.follow_user_data(entity)
