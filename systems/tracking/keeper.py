"""Reads the tracked components out of a world, and puts them back."""

import random
from collections import Counter
from collections.abc import Iterable
from itertools import repeat
from operator import is_, itemgetter

import numpy as np

from ecs_physics.components.user_data import UserData
from ecs_physics.core.interrupts import atomically
from ecs_physics.storage.registry import Registry
from ecs_physics.systems.tracking.checkpoint import Copier
from ecs_physics.systems.tracking.forms import Layouts, is_frozen
from ecs_physics.systems.tracking.game import Column, Game
from ecs_physics.systems.tracking.references import Referee
from ecs_physics.systems.tracking.seating import Census, Seating, Tables


class Keeper:
    """Makes a `Game` of one world's tracked components, and gives that world the components of any `Game`."""

    def __init__(self, registry: Registry, world: object) -> None:
        self._registry, self._context = registry, registry.context
        self._seating, self._referee, self._layouts = Seating(registry), Referee(registry, world), Layouts()

    def covered(self, tracked: tuple[type, ...], kinds: Iterable[type]) -> list[type]:
        """Return those of some types that are tracked ones or their subclasses, and are not the physics' own."""
        is_apart, base_of = frozenset(tracked).isdisjoint, self._context.base_of
        return [
            kind for kind in kinds if not is_apart(getattr(kind, "__mro__", ())) and base_of(kind) in (None, UserData)
        ]

    def capture(self, tracked: tuple[type, ...]) -> tuple[Game, Census]:
        """Return the game as it is, and the census that a restore of this same world needs."""
        context, columns = self._context, {}
        for kind in self.covered(tracked, context.kinds()):
            if entities := [*context.listed(kind)]:
                tables = map(context.entities.__getitem__, entities)
                columns[kind] = Column(entities, list(map(itemgetter(kind), tables)))
        seats, census = self._seating.capture()
        return Game.of(tracked, columns, seats, self._layouts, self._referee.name), census

    def restore(self, game: Game, census: Census | None, spares: Tables, by_name: bool) -> None:
        """Put a game back. With no census it is from elsewhere, and is copied. See `Seating.restore`."""
        context = self._context
        if displaced := self._seating.restore(game, self.covered(game.kinds, context.kinds()), census, spares, by_name):
            columns = game.columns.items()
            moved = {kind: Column([displaced.get(each, each) for each in ids], own) for kind, (ids, own) in columns}
            game = game._replace(columns=moved)
        copier = self._copier_into_this_world(game) if census is None else game.checkpoint.put_back()
        wanted = game.copies(copier) if copier else game.columns
        for kind in dict.fromkeys([*self.covered(game.kinds, context.kinds()), *wanted]):
            self._file(kind, wanted.get(kind) or Column([], []))

    def _copier_into_this_world(self, game: Game) -> Copier:
        """A component that is there is filled, unless it is frozen or is shared otherwise than the saved one."""
        copier, tables = Copier(game.checkpoint, self._referee.find), self._context.entities
        pairs = [
            (saved, tables[entity].get(kind))
            for kind, column in game.columns.items()
            for entity, saved in zip(*column, strict=True)
        ]
        kinds = self.covered(game.kinds, self._context.kinds())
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
