"""A world's esper context. This is the one place that knows esper's private names, so esper's minor version is pinned.

Esper's own functions work on its current context, which is global to the process. So the library edits its context's
tables directly, and switches to the context only to run the user's code in it.

Esper has no hooks either. But each of its calls that changes an entity calls `add` or `discard` on the set of entities
that have that type of component, so the sets for this library's types are swapped for ones that take note.
"""

import contextlib
import contextvars
import dataclasses
import itertools
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from types import FrameType
from typing import Any, TypeVar

import esper

from ecs_physics.components.handle_state import Components
from ecs_physics.core.errors import PhysicsError
from ecs_physics.core.interrupts import whole

_esper: Any = esper
_numbers = itertools.count(1)
_COUNTER, _ENTITIES = 0, 2
"""Places in the tuple that esper keeps for each context."""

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
        esper.switch_world(block.context.name)


def _leave(block: _Block) -> None:
    if block not in turns.blocks:
        return
    if block is not turns.blocks[-1]:
        turns.blocks[turns.blocks.index(block) + 1].outer = block.outer
    elif esper.current_world != block.outer:
        esper.switch_world(block.outer)
    turns.blocks.remove(block)


def _interleaved() -> PhysicsError:
    return PhysicsError(
        "the `with world.context():` blocks of two worlds are interleaved, and esper has only one current context; "
        "do not await or yield inside such a block, or use world.spawn, which needs none"
    )


class _NotingSet(set[int]):
    __slots__ = ("noted",)
    noted: set[int]

    def add(self, entity: int) -> None:
        self.noted.add(entity)
        set.add(self, entity)

    def discard(self, entity: Any) -> None:
        self.noted.add(entity)
        set.discard(self, entity)

    def __bool__(self) -> bool:
        return True  # Esper would drop an empty set.


class EsperContext:
    """The entities of one esper context."""

    def __init__(self, *, attach: bool) -> None:
        self.owned = not attach
        """Whether the world made the context for itself, and did not join a game's."""
        self.name = esper.current_world if attach else f"ecs_physics world {next(_numbers)}"
        if attach:
            tables = _esper._components, _esper._entities, _esper._dead_entities
            caches = _esper._get_component_cache, _esper._get_components_cache
        else:
            tables, caches = ({}, {}, set()), ({}, {})
            _esper._context_map[self.name] = (itertools.count(1), *tables, *caches, [], {}, False, {}, {})
        self._by_kind: dict[type, set[int]] = tables[0]
        self.entities: dict[int, Components] = tables[1]
        self.doomed: set[int] = tables[2]
        """The entities whose deferred delete has yet to happen."""
        self.noted: set[int] = set()
        """The entities on which plain esper calls have added or removed a component of a watched type."""
        self._caches: tuple[dict[Any, Any], dict[Any, Any]] = caches
        self._watched: dict[type, _NotingSet] = {}
        self._processors: list[object] = _esper._processors if attach else []
        self.processor: object = None
        """The one that steps an attached world, if `auto_step` has added it."""
        self._spare_counter = itertools.count(1 << 40)
        self.watch([_NotingSet])

    def call(self, function: Callable[[Argument], object], argument: Argument) -> None:
        """Call a function with this context current."""
        with turns.lock:
            block = _Block(self, esper.current_world)
            try:
                _enter(block)
                function(argument)
                _leave(block)
            except BaseException:
                whole(_leave, block)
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
                whole(_leave, block)
                raise
            finally:
                _innermost.set(outer)
        if not in_order:
            raise _interleaved()

    def is_current(self) -> bool:
        """Say whether plain esper calls reach this context. That is not so once another has taken its name."""
        return _esper._entities is self.entities

    def is_run_by_game(self) -> bool:
        """Say whether a game can be trusted to call `esper.process` here, which finishes the deferred deletes."""
        return not self.owned and (any(each is not self.processor for each in self._processors) or _is_processing())

    # Taking note of plain esper calls

    def watch(self, kinds: Iterable[type]) -> None:
        """Take note of these types of component from now on, starting with the entities that have one now."""
        for kind in kinds:
            if kind not in self._watched or self._by_kind.get(kind) is not self._watched[kind]:
                noting = _NotingSet(self._by_kind.get(kind, ()))
                noting.noted = self.noted
                self.noted.update(noting)
                self._watched[kind] = self._by_kind[kind] = noting

    def has_news(self) -> bool:
        """Say whether plain esper calls may have done anything that the world has to take in."""
        if self.noted or self.doomed:
            return True
        return _NotingSet not in self._by_kind

    def was_cleared(self) -> bool:
        """Say whether `esper.clear_database` has dropped the sets that take note."""
        return _NotingSet not in self._by_kind

    def watch_again(self) -> None:
        """Take note again after `esper.clear_database`."""
        self.watch(reversed(list(self._watched)))

    # The library's own changes, of which no note is taken. Each can be made twice with no harm.

    def new_entity(self) -> int:
        """Return an entity id that has not been used."""
        stored = _esper._context_map.get(self.name)
        if self.is_current():
            counter: Iterator[int] = _esper._entity_count
        else:
            counter = stored[_COUNTER] if stored and stored[_ENTITIES] is self.entities else self._spare_counter
        return next(counter)

    def create(self, entity: int, components: Components) -> None:
        """Make an entity, whose table of components is the very dict that is given."""
        self.entities[entity], by_kind = components, self._by_kind
        for kind in components:
            set.add(by_kind[kind] if kind in by_kind else by_kind.setdefault(kind, set()), entity)
        self._forget_lists()

    def put(self, entity: int, kind: type, component: object | None) -> None:
        """Add or swap one component of an entity, or remove it if it is None."""
        if component is None:
            self._unlist(entity, kind)
            self.entities[entity].pop(kind, None)
        else:
            self.entities[entity][kind] = component
            set.add(self._by_kind.setdefault(kind, set()), entity)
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

    def _unlist(self, entity: int, kind: type) -> None:
        if (listed := self._by_kind.get(kind)) is not None:
            set.discard(listed, entity)
            if not listed:
                del self._by_kind[kind]

    def _forget_lists(self) -> None:
        self._caches[0].clear()
        self._caches[1].clear()

    def close(self) -> None:
        """Free an owned context, which esper would keep for ever, or give a game's context its plain sets back."""
        if not self.owned:
            for kind, noting in self._watched.items():
                if self._by_kind.get(kind) is noting:
                    self._by_kind[kind] = set(noting)
                    self._unlist(0, kind)
            self.processor = None
            return
        if esper.current_world == self.name:
            esper.switch_world(next((each.outer for each in turns.blocks if each.context is self), "default"))
        for block in turns.blocks:
            block.outer = block.outer if block.outer != self.name else esper.current_world
        _esper._context_map.pop(self.name, None)
        for table in (self.entities, self._by_kind, self._watched, *self._caches):
            table.clear()


def _is_processing() -> bool:
    """Say whether the caller is running inside `esper.process`, in the middle of a game's frame."""
    loops = esper.process.__code__, esper.timed_process.__code__
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_code not in loops:
        frame = frame.f_back
    return frame is not None
