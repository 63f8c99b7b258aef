"""A world's esper context. This is the one place that knows esper's private names, so esper's minor version is pinned.

Esper's own functions work on its current context, which is global to the process. So the library edits its context's
tables directly, and switches to the context only to run the user's code in it.

Esper's table of contexts is global too, and would keep a world alive. So a world's own context is in it only while
that is in use.

Esper has no hooks either. But each of its calls that changes an entity calls `add` or `discard` on the set of entities
that have that type of component. So the table of those sets is swapped for one in which the sets for this library's
types, and for their subclasses, take note.
"""

import contextlib
import contextvars
import dataclasses
import itertools
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from types import MethodType
from typing import Any, TypeVar

import esper

from ecs_physics.components.handle_state import Components
from ecs_physics.core.errors import PhysicsError
from ecs_physics.core.interrupts import atomically
from ecs_physics.storage import ordering

_esper: Any = esper
_numbers = itertools.count(1)
_COUNTER, _INDEX, _ENTITIES = range(3)
"""Places in the tuple that esper keeps for each context."""

_NO_ENTITIES = set[int]()

Argument = TypeVar("Argument")


@dataclasses.dataclass(eq=False, slots=True)
class _Block:
    context: "EsperContext"
    outer: str
    """The context to go back to."""
    is_users: bool = False


class _Turns:
    """Worlds on different threads must take turns in being the current context."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.blocks: list[_Block] = []
        """The open blocks of the thread whose turn it is, the innermost last."""

    def reopen(self) -> None:
        """After a fork, end the turn of a thread that is gone."""
        if self.lock.acquire(blocking=False):
            self.lock.release()
            return
        self.lock = threading.RLock()
        while self.blocks:
            _leave(self.blocks[-1])


turns = _Turns()
_innermost = contextvars.ContextVar[_Block | None]("the innermost block of this asyncio task", default=None)


def _enter(block: _Block) -> None:
    turns.blocks.append(block)
    if esper.current_world != block.context.name:
        if block.context.owned:
            _esper._context_map.setdefault(block.context.name, block.context.tables)
        esper.switch_world(block.context.name)


def _leave(block: _Block) -> None:
    if block not in turns.blocks:
        return
    if block is not turns.blocks[-1]:
        turns.blocks[turns.blocks.index(block) + 1].outer = block.outer
    elif esper.current_world != block.outer:
        esper.switch_world(block.outer)
    context, name = block.context, block.context.name
    in_use = [name for each in turns.blocks if each is not block for name in (each.context.name, each.outer)]
    if context.owned and name != esper.current_world and name not in in_use:
        context.tables = _esper._context_map.get(name, context.tables)
        _esper._context_map.pop(name, None)
    turns.blocks.remove(block)


def _interleaved() -> PhysicsError:
    return PhysicsError(
        "the `with world.context():` blocks of two worlds are interleaved, and esper has only one current context; "
        "do not await or yield inside such a block, or use world.spawn, which needs none"
    )


class _NotingSet(set[int]):
    """The entities that have one of the library's types of component."""

    __slots__ = ("context", "kind")
    context: "EsperContext"
    kind: type

    def add(self, entity: int) -> None:
        context = self.context
        context.noted.add(entity)
        if entity in context.entities:
            context.added.setdefault(entity, []).append(self.kind)
        set.add(self, entity)

    def discard(self, entity: Any) -> None:
        self.context.noted.add(entity)
        set.discard(self, entity)

    def __bool__(self) -> bool:
        return True  # Esper would drop an empty set, and it costs time to make it again.


class _OrderedNotingSet(_NotingSet):
    __slots__ = ()
    __iter__ = ordering.iterate_in_order


class _Index(dict[type, set[int]]):
    """The entities that have each type of component."""

    __slots__ = ("context",)
    context: "EsperContext"

    def __setitem__(self, kind: type, entities: set[int]) -> None:
        context = self.context
        if context.base_of(kind):
            entities = noting = (_OrderedNotingSet if context.is_ordered else _NotingSet)(entities)
            noting.context, noting.kind = context, kind
            context.noted.update(noting)
        elif context.is_ordered:
            entities = ordered = ordering.OrderedSet(entities)
            ordered.context = context
        dict.__setitem__(self, kind, entities)

    def clear(self) -> None:
        """Only `esper.clear_database` calls this, once it has made a new counter."""
        context = self.context
        context.was_cleared, context._counter = True, _esper._entity_count
        context.noted.add(0)
        context.added.clear()
        context.ranks = {}
        dict.clear(self)


class _Doomed(set[int]):
    """The entities whose deferred delete has yet to happen. One that is gone would make every `esper.process` raise."""

    __slots__ = ("entities",)
    entities: dict[int, Components]

    def add(self, entity: int) -> None:
        if entity in self.entities:
            set.add(self, entity)

    def __iter__(self) -> Iterator[int]:
        return iter([entity for entity in set.__iter__(self) if entity in self.entities])


class _Bases(dict[type, type | None]):
    """For each type of component, the type of the library's that it counts as."""

    watched: frozenset[type] = frozenset()

    def __missing__(self, kind: type) -> type | None:
        self[kind] = base = next((each for each in getattr(kind, "__mro__", ()) if each in self.watched), None)
        return base


class EsperContext:
    """The entities of one esper context. A game's context keeps the `owner`, as it keeps the game's processors."""

    def __init__(self, owner: object, *, attach: bool) -> None:
        self._owner, self.owned = owner, not attach
        """Whether the world made the context for itself, and did not join a game's."""
        self.name = esper.current_world if attach else f"ecs_physics world {next(_numbers)}"
        self._counter: Iterator[int] = _esper._entity_count if attach else itertools.count(1)
        self.entities: dict[int, Components] = _esper._entities if attach else {}
        self._by_kind = _Index(_esper._components if attach else ())
        self.doomed = _Doomed(_esper._dead_entities if attach else ())
        self._by_kind.context, self.doomed.entities = self, self.entities
        self._caches: tuple[dict[Any, Any], dict[Any, Any]] = (
            (_esper._get_component_cache, _esper._get_components_cache) if attach else ({}, {})
        )
        self._processors: list[object] = _esper._processors if attach else []
        self.processor: object = None
        """The one that steps an attached world, if `auto_step` has added it."""
        self.noted: set[int] = set()
        """The entities on which plain esper calls have added or removed a component of a watched type."""
        self.postponed: set[int] = set()
        """The noted entities that have been looked at, and wait for the next sync."""
        self.added: dict[int, list[type]] = {}
        """The watched types that `esper.add_component` has given to each noted entity, in their order."""
        self.was_cleared = False
        """Whether `esper.clear_database` has been called since the last sync."""
        self.is_ordered = False
        """Whether esper lists the entities in an order that depends on no history."""
        self.ranks: dict[int, int] = {}
        """For an entity that a restore has given a new id, the old one, which still gives its place in that order."""
        self._bases = _Bases()
        self.base_of = self._bases.__getitem__
        """Gives the watched type that a type of component is or derives from, or else None."""
        own = self._counter, self._by_kind, self.entities, self.doomed, *self._caches, self._processors
        self.tables: tuple[Any, ...] = (*own, {}, False, {}, {})
        """An owned context as esper keeps it."""
        if attach:
            _esper._components, _esper._dead_entities = self._by_kind, self.doomed

    def call(self, function: Callable[[Argument], object], argument: Argument) -> None:
        """Call a function with this context current."""
        with turns.lock:
            block = _Block(self, esper.current_world)
            try:
                _enter(block)
                function(argument)
                _leave(block)
            except BaseException:
                atomically(_leave, block)
                raise

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        """Open a block of the user's in which this context is current. Blocks may nest, but not interleave."""
        with turns.lock:
            innermost, outer = turns.blocks[-1] if turns.blocks else None, _innermost.get()
            if innermost and innermost.is_users and innermost is not outer and innermost.context is not self:
                raise _interleaved()
            block = _Block(self, esper.current_world, is_users=True)
            try:
                _enter(block)
                _innermost.set(block)
                yield
                in_order = all(each.context is self for each in turns.blocks[turns.blocks.index(block) :])
                _leave(block)
            except BaseException:
                atomically(_leave, block)
                raise
            finally:
                _innermost.set(outer)
        if not in_order:
            raise _interleaved()

    def is_current(self) -> bool:
        """Say whether plain esper calls reach this context. That is not so once another has taken its name."""
        return _esper._entities is self.entities

    def exists(self) -> bool:
        """Say whether esper still has a game's context."""
        if esper.current_world == self.name:
            return self.is_current()
        stored = _esper._context_map.get(self.name)
        return stored is not None and stored[_ENTITIES] is self.entities

    def is_run_by_game(self) -> bool:
        """Say whether a game can be trusted to call `esper.process` here, which finishes the deferred deletes."""
        return not self.owned and any(each is not self.processor for each in self._processors)

    # Taking note of plain esper calls

    def watch(self, kinds: Iterable[type]) -> None:
        """Take note of these types of component and their subclasses, starting with the entities that have one now."""
        self._bases.clear()
        self._bases.watched = frozenset(kinds)
        for kind, entities in list(self._by_kind.items()):
            self._by_kind[kind] = entities

    def has_subclass(self, components: Components) -> bool:
        """Say whether any of some components is filed under a subclass of a watched type."""
        for kind in components:  # noqa: SIM110 (A generator would take twice as long.)
            if (base := self.base_of(kind)) is not kind and base is not None:
                return True
        return False

    def has_news(self) -> bool:
        """Say whether plain esper calls may have done anything that the world has to take in."""
        if self.noted or self.doomed or self.postponed:  # noqa: SIM103 (A call of `bool` would slow every step.)
            return True
        return False

    # The library's own changes, of which no note is taken. Each can be made twice with no harm.

    def new_entity(self) -> int:
        """Return an entity id that has not been used."""
        return next(self._counter)

    def new_entities(self, count: int) -> list[int]:
        """Return what so many calls of `new_entity` would."""
        return list(itertools.islice(self._counter, count))

    def next_entity(self) -> int:
        """Return the id that the next new entity will get."""
        return int(repr(self._counter).removeprefix("count(").removesuffix(")"))  # There is no other way to read it.

    def is_vacant(self, entity: int) -> bool:
        """Say whether an id is one that no entity has, and that none will be given."""
        return entity > 0 and entity not in self.entities and entity < self.next_entity()

    def create(self, entity: int, components: Components) -> None:
        """Make an entity, whose table of components is the very dict that is given."""
        self.entities[entity], listed = components, self._by_kind.get
        for kind in components:
            entities = listed(kind)
            set.add(self._new_set(kind) if entities is None else entities, entity)
        self._forget_lists()

    def create_many(self, entities: list[int], tables: list[Components]) -> None:
        """Do `create` for some entities whose components are all of the same types."""
        self.entities.update(zip(entities, tables, strict=True))
        for kind in tables[0]:
            set.update(self._by_kind[kind] if kind in self._by_kind else self._new_set(kind), entities)
        self._forget_lists()

    def put(self, entity: int, kind: type, component: object | None) -> None:
        """Add or swap one component of an entity, or remove it if it is None."""
        if component is None:
            self._unlist(entity, kind)
            self.entities[entity].pop(kind, None)
        else:
            self.entities[entity][kind] = component
            set.add(self._by_kind[kind] if kind in self._by_kind else self._new_set(kind), entity)
        self._forget_lists()

    def delete(self, entity: int) -> None:
        """Delete an entity at once."""
        for kind in self.entities.get(entity, ()):
            self._unlist(entity, kind)
        self._forget_lists()
        self.entities.pop(entity, None)

    def having(self, kinds: tuple[type, ...]) -> list[int]:
        """Return the entities that have all these types of component, in no order."""
        fewest, *others = sorted((self._by_kind.get(kind, set()) for kind in kinds), key=len)
        return list(fewest.intersection(*others))

    def kinds(self) -> list[type]:
        """Return the types that components are filed under."""
        return list(self._by_kind)

    def listed(self, kind: type) -> set[int]:
        """Return the entities that have a type of component, in a set that must not be changed."""
        return self._by_kind.get(kind, _NO_ENTITIES)

    def _new_set(self, kind: type) -> set[int]:
        self._by_kind[kind] = set()
        return self._by_kind[kind]

    def _unlist(self, entity: int, kind: type) -> None:
        if (listed := self._by_kind.get(kind)) is not None:
            set.discard(listed, entity)
            if not listed:
                del self._by_kind[kind]

    def _forget_lists(self) -> None:
        self._caches[0].clear()
        self._caches[1].clear()

    def close(self) -> None:
        """Empty an owned context, or give a game's context its plain sets back. It still ignores needless deletes."""
        if not self.owned:
            plain = {kind: set(entities) for kind, entities in self._by_kind.items() if len(entities)}
            if self.is_current():
                _esper._components = plain
            if self.exists():  # While it is current, esper's entry is out of date, and may hold this context.
                stored = _esper._context_map[self.name]
                _esper._context_map[self.name] = (*stored[:_INDEX], plain, *stored[_INDEX + 1 :])
            self.processor = None
            return
        if esper.current_world == self.name:
            esper.switch_world(next((each.outer for each in turns.blocks if each.context is self), "default"))
        for block in turns.blocks:
            block.outer = block.outer if block.outer != self.name else esper.current_world
        _esper._context_map.pop(self.name, None)
        dict.clear(self._by_kind)
        for table in self.tables[_ENTITIES:]:
            if not isinstance(table, bool):
                table.clear()

    # Ids and an order that a restore can put back

    def keep_in_order(self) -> None:
        """Have esper list entities by id from now on. That goes for every type, since a query may loop over any."""
        self.is_ordered = True
        for kind, entities in list(self._by_kind.items()):
            if isinstance(entities, _NotingSet):
                entities.__class__ = _OrderedNotingSet  # A new one would note all of its entities.
            elif type(entities) is set:
                self._by_kind[kind] = entities
        self._forget_lists()

    def in_order(self, entities: Iterable[int]) -> list[int]:
        """Return some entities in that order."""
        return ordering.in_order(entities, self.ranks)

    def counted(self) -> object:
        """Return what is equal for as long as no id is given out and the counter is not replaced."""
        return self._counter, self.next_entity()

    def set_order(self, next_entity: int, ranks: dict[int, int]) -> None:
        """Set the `ranks`, and have ids count on from one, skipping those in use."""
        if ranks != self.ranks:
            self._forget_lists()
            self.ranks = ranks
        if isinstance(self._counter, ordering.Counter):
            self._counter.numbers = itertools.count(next_entity)
            return
        counter = ordering.Counter(next_entity, self.entities)
        self.tables = counter, *self.tables[_COUNTER + 1 :]
        if (stored := _esper._context_map.get(self.name)) and stored[_ENTITIES] is self.entities:
            _esper._context_map[self.name] = counter, *stored[_COUNTER + 1 :]
        if self.is_current():
            _esper._entity_count = counter
        self._counter = counter

    # Copies of an owned context

    def count_from(self, entity: int) -> None:
        """Give the next new entity this id, in a context that has not been used."""
        self._counter = itertools.count(entity)
        self.tables = self._counter, *self.tables[_COUNTER + 1 :]

    def belongings(self) -> dict[str, Any]:
        """Return what the context has beside its entities, for `hand_over`."""
        *_, processors, by_type, _, _, handlers = self.tables
        return {
            "doomed": list(self.doomed),
            "postponed": list(self.postponed),
            "processors": (list(processors), dict(by_type)),
            "handlers": {name: [found for each in known if (found := each())] for name, known in handlers.items()},
        }

    def hand_over(self, copies: dict[str, Any]) -> None:
        """Take copies of another context's belongings. As esper does, hold the event handlers weakly."""
        *_, processors, by_type, _, _, handlers = self.tables
        self.doomed.update(copies["doomed"])
        self.postponed.update(copies["postponed"])
        processors[:] = copies["processors"][0]
        by_type.update(copies["processors"][1])
        for name, functions in copies["handlers"].items():
            known = handlers[name] = set[object]()
            for each in functions:
                known.add((weakref.WeakMethod if isinstance(each, MethodType) else weakref.ref)(each, known.discard))
