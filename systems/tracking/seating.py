"""Makes a context's entities those of a snapshot, once its bodies and joints are.

An entity is *held* by a snapshot if it has a tracked component, a body or a joint there, and is *loose* if it has only
tracked components. Ids are used again, so an entity is known by its table of components. No table moves to another id.
"""

import math
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import count, takewhile
from operator import le
from typing import NamedTuple, TypeAlias

from ecs_physics.components.handle_state import Components, HandleState
from ecs_physics.core.interrupts import atomically
from ecs_physics.storage.entities import handles_in
from ecs_physics.storage.registry import Registry
from ecs_physics.storage.roster import Roster
from ecs_physics.systems.tracking.game import Game, Seats

Tables: TypeAlias = dict[int, Components]
"""Tables of components, by entity."""

_TO_COME = object()
"""Holds a component's place, so that a restore which is run again after an interrupt knows the entity for its own."""


@dataclass(slots=True, weakref_slot=True)
class Census:
    """The table of every entity that a context had at one moment. Only that context's own snapshots have one.

    They share it while it is true. The world holds it weakly, so that only they keep a deleted entity.
    """

    tables: Tables


class _Move(NamedTuple):
    """An entity to make, with the table that it will have and what goes in that."""

    entity: int
    table: Components
    contents: Components
    handles: list[HandleState]


class _EntityIds:
    """The entity of each member of a roster, by id. Snapshots share the dict for as long as it is true."""

    def __init__(self, roster: Roster[HandleState, object]) -> None:
        self._roster, self._known = roster, (-1 << 62, dict[int, int]())

    def read(self) -> dict[int, int]:
        roster, (revision, ids) = self._roster, self._known
        if (changed := roster.changed_since(revision)) is None:
            ids = {key: member.entity for key, member in roster.by_id.items()}
        elif changed:
            ids = ids.copy()
            for key in changed:
                if member := roster.by_id.get(key):
                    ids[key] = member.entity
                else:
                    ids.pop(key, None)
        self._known = roster.revision, ids
        return ids

    def agrees_with(self, ids: dict[int, int]) -> bool:
        if agrees := (now := self.read()) is ids or now == ids:
            self._known = self._roster.revision, ids
        return agrees

    def forget(self) -> None:
        self._known = -1 << 62, {}


class Seating:
    """Reads and restores which entities there are, their ids and their order."""

    def __init__(self, registry: Registry) -> None:
        self._registry, self._context, self._entities = registry, registry.context, registry.entities
        self._bodies, self._joints = _EntityIds(registry.bodies), _EntityIds(registry.joints)  # type: ignore[arg-type]
        self._last_census: Callable[[], Census | None] = lambda: None
        self._its_stamp: object = None

    def _stamp(self) -> object:
        """It changes whenever an entity comes or goes."""
        registry, context = self._registry, self._context
        return context.counted(), len(context.entities), registry.bodies.revision, registry.joints.revision

    def capture(self) -> tuple[Seats, Census]:
        """Return the seats, and the census that a restore of this same world needs."""
        context = self._context
        if (census := self._last_census()) is None or self._stamp() != self._its_stamp:
            self._remember(census := Census(context.entities.copy()))
        ranks = {entity: rank for entity, rank in context.ranks.items() if entity in context.entities}
        seats = Seats(self._bodies.read(), self._joints.read(), context.next_entity(), sorted(context.doomed), ranks)
        return seats, census

    def _remember(self, census: Census) -> None:
        self._last_census, self._its_stamp = weakref.ref(census), self._stamp()

    def restore(
        self, game: Game, kinds: list[type], census: Census | None, spares: Tables, by_name: bool
    ) -> dict[int, int]:
        """Make the held entities exist, and delete the others that have a component of these kinds.

        With no census, a loose entity that comes back has the components in its table among the `spares`.
        Returns the new id of each held entity whose own is taken by one that is outside the snapshot.
        """
        context, seats, displaced = self._context, game.seats, dict[int, int]()
        is_as_it_was = census is not None and census is self._last_census() and self._stamp() == self._its_stamp
        self._its_stamp = None
        if not is_as_it_was:
            for state in self._entities.orphans:
                if census and state.link is None and census.tables.get(state.entity) is state.components:
                    self._entities.strip(state)  # The entity is older than its body, and outlasts it.
            self._entities.delete_orphans(spare_joints=True)
            displaced = self._reseat(game, kinds, census, spares, by_name)
        ranks = {each: rank for each, rank in seats.ranks.items() if each not in displaced}
        ranks |= {new: seats.ranks.get(old, old) for old, new in displaced.items()}
        context.set_order(seats.next_entity, ranks)
        if context.doomed or seats.doomed:
            self._restore_doomed(game, kinds, displaced)
        if is_as_it_was and census is not None:
            self._remember(census)
        else:
            self._sort()
        return displaced

    def _restore_doomed(self, game: Game, kinds: list[type], displaced: dict[int, int]) -> None:
        context, holders = self._context, game.holders()
        held = {displaced.get(each, each) for each in holders}.union(*map(context.listed, kinds))
        doomed = {each for each in context.doomed if each not in held}
        doomed.update(displaced.get(each, each) for each in game.seats.doomed if each in holders)
        atomically(_become, context.doomed, doomed)

    def _reseat(
        self, game: Game, kinds: list[type], census: Census | None, spares: Tables, by_name: bool
    ) -> dict[int, int]:
        context, entities, tables = self._context, self._entities, self._context.entities
        context.doomed.difference_update(context.doomed.difference(tables))  # Their ids will be given out again.
        moving = self._misplaced(game.seats)
        loose = set[int]().union(*map(context.listed, kinds)).difference(entities.body_at, entities.joints_at)
        if moving is None:
            moving, wanted = {}, game.holders().difference(entities.body_at, entities.joints_at)
        else:
            wanted = game.loose()
        if census is None:
            found = self._matches(game, loose, wanted, by_name)
            strangers = loose - found.keys()
            moving |= {now: saved for now, saved in found.items() if now != saved}
            missing = wanted.difference(found.values())
            known = {each: dict(spares.get(each, ())) for each in missing}
            for kind, column in game.columns.items():
                for entity in missing.intersection(column.entities):
                    known[entity].setdefault(kind, _TO_COME)
        else:
            known = census.tables
            strangers = {each for each in loose if known.get(each) is not tables[each]}
            missing = {each for each in wanted if tables.get(each) is not known[each] or each in moving}
        # An entity loses its body as soon as its delete is deferred. One that was made since must not keep its id.
        strangers.update(each for each in context.doomed - loose - wanted if each >= game.seats.next_entity)
        if not (strangers or moving or missing):
            return {}
        leaving = {each: tables[each] for each in (*strangers, *moving)}
        moves, displaced = self._plan(game.seats, wanted, leaving, moving, missing, known)
        atomically(self._carry_out, leaving, moves)
        return displaced

    def _misplaced(self, seats: Seats) -> dict[int, int] | None:
        """The saved id of each entity whose body or first joint has another, or None if all of them agree."""
        if self._bodies.agrees_with(seats.bodies) and self._joints.agrees_with(seats.joints):
            return None
        saved = {joint.entity: seats.joints[joint.id] for joint in reversed(self._registry.joints.in_order())}
        saved |= {entity: seats.bodies[body.id] for entity, body in self._entities.body_at.items()}
        return {now: wanted for now, wanted in saved.items() if now != wanted}

    def _matches(self, game: Game, loose: set[int], wanted: set[int], by_name: bool) -> dict[int, int]:
        """For a snapshot from elsewhere, the saved id of each loose entity that stands for one of the snapshot's."""
        tables, ranks = self._context.entities, self._context.ranks
        saved_kinds: dict[int, set[type]] = {each: set() for each in wanted}
        for kind, column in game.columns.items():
            for entity in wanted.intersection(column.entities):
                saved_kinds[entity].add(kind)
        by_rank, found = {game.seats.ranks.get(each, each): each for each in wanted}, {}
        for now in sorted(loose):
            rank = ranks.get(now, now)
            if rank in by_rank and not saved_kinds[by_rank[rank]].isdisjoint(tables[now]):
                found[now] = by_rank.pop(rank)
        # In a level that was built afresh the ids may differ, but there is no doubt about the only one of a type.
        for kind, column in game.columns.items() if by_name else ():
            if len(column.entities) == len(listed := self._context.listed(kind)) == 1:
                (now,), (saved,) = listed, column.entities
                if now in loose and now not in found and saved in wanted and saved not in found.values():
                    found[now] = saved
        return found

    def _plan(
        self,
        seats: Seats,
        wanted: set[int],
        leaving: Tables,
        moving: dict[int, int],
        missing: set[int],
        known: Tables,
    ) -> tuple[list[_Move], dict[int, int]]:
        entities, tables = self._entities, self._context.entities
        arrivals: list[tuple[int, Components, list[HandleState]]] = [
            (saved, tables[now], entities.handles_at(now)) for now, saved in sorted(moving.items())
        ]
        for saved in sorted(missing):
            table = known.get(saved, {})
            dead = [state.handle for state in handles_in(table).values() if state.generation]
            own = {kind: each for kind, each in table.items() if not any(each is handle for handle in dead)}
            arrivals.append((saved, own, []))

        def is_taken(entity: int) -> bool:
            return entity in tables and entity not in leaving

        def spare_ids() -> "filter[int]":
            held = {*wanted, *seats.bodies.values(), *seats.joints.values()}
            return filter(lambda each: each not in held and not is_taken(each), count(seats.next_entity))

        moves, displaced, spare = dict[int, _Move](), dict[int, int](), None
        for saved, contents, handles in sorted(arrivals, key=lambda each: each[0]):
            entity = displaced.get(saved, saved)
            if entity not in moves and is_taken(entity) and (hosts := entities.handles_at(entity)):
                moves[entity] = _Move(entity, tables[entity], dict(tables[entity]), hosts)  # Joints may share one.
            if entity in moves and moves[entity].contents.keys().isdisjoint(handles_in(contents)):
                moves[entity].contents.update(contents)
                moves[entity].handles.extend(handles)
                continue
            if entity in moves or (is_taken(entity) and tables[entity] is not known.get(entity)):
                spare = spare or spare_ids()
                is_first, entity = entity not in moves, next(spare)
                if is_first:
                    displaced[saved] = entity
            table = known.get(entity, {}) if entity == saved else {}
            moves[entity] = _Move(entity, table, dict(contents), handles)
        return list(moves.values()), displaced

    def _carry_out(self, leaving: Tables, moves: list[_Move]) -> None:
        if any(move.handles for move in moves):
            self._bodies.forget()
            self._joints.forget()
        for entity, table in leaving.items():
            if self._context.entities.get(entity) is table:
                self._entities.lift(entity)
        for move in moves:
            self._entities.place(*move)

    def _sort(self) -> None:
        """Put the entities in order for `esper.get_entities`. Those that have come back are at the end."""
        context, tables, lowest = self._context, self._context.entities, self._entities.lowest_back
        last = context.in_order(tables if context.ranks else takewhile(partial(le, lowest), reversed(tables)))
        atomically(_move_to_end, tables, {entity: tables[entity] for entity in last})
        self._entities.lowest_back = math.inf


def _move_to_end(tables: Tables, last: Tables) -> None:
    for entity, table in last.items():
        tables.pop(entity, None)
        tables[entity] = table


def _become(members: set[int], wanted: set[int]) -> None:
    set.clear(members)
    set.update(members, wanted)
