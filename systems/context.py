"""A world's esper context."""

import itertools
import threading

import esper

_numbers = itertools.count(1)

_turn = threading.RLock()
"""Esper's current context is global to the process, so worlds on different threads must take turns in it."""


class _Unused:
    """No entity has one, so esper lists it in no time."""


class EsperContext:
    """A `with` block in which plain esper calls reach the world. It can be nested."""

    __slots__ = ("_mark", "_outer", "_seen", "exposed", "name", "owned")

    def __init__(self, *, attach: bool) -> None:
        self.owned = not attach
        self.exposed = attach
        """Whether the user's code has ever had the context current. Until then there is nothing to sync."""
        self.name = esper.current_world if attach else f"ecs_physics world {next(_numbers)}"
        self._outer: list[str] = []
        self._seen: object = None
        with self:
            self._mark = esper.event_registry

    def __enter__(self) -> None:
        _turn.acquire()
        self._outer.append(esper.current_world)
        if esper.current_world != self.name:
            esper.switch_world(self.name)

    def __exit__(self, *_: object) -> None:
        outer = self._outer.pop()
        if esper.current_world != outer:
            esper.switch_world(outer)
        _turn.release()

    def is_current(self) -> bool:
        """False also if it was deleted, and another context has taken its name."""
        return esper.event_registry is self._mark

    def changed(self) -> bool:
        """Whether any entity or component has come or gone since `mark_seen`. The context must be current.

        Esper has no hooks for that, but it keeps the list that `get_component` returns until such a change.
        """
        return esper.get_component(_Unused) is not self._seen

    def mark_seen(self) -> None:
        """Note that the world knows all that is in the context, which must be current."""
        self._seen = esper.get_component(_Unused)

    def delete(self) -> None:
        """Free an owned context, which esper's global table would keep for ever."""
        if esper.current_world == self.name:
            esper.switch_world(next((name for name in self._outer if name != self.name), "default"))
        self._outer = [name if name != self.name else esper.current_world for name in self._outer]
        if self.name in esper.list_worlds():
            esper.delete_world(self.name)


class Edit:
    """A `with` block for the library's own esper calls, which need no sync afterwards."""

    __slots__ = ("_context", "_was_seen")

    def __init__(self, context: EsperContext) -> None:
        self._context = context

    def __enter__(self) -> None:
        context = self._context
        context.__enter__()
        self._was_seen = context.exposed and not context.changed()

    def __exit__(self, *_: object) -> None:
        if self._was_seen:
            self._context.mark_seen()
        self._context.__exit__()


def holds(entity: int, component: object) -> bool:
    """Whether an entity has this very component. An id alone proves nothing, as `clear_database` reuses them."""
    return esper.try_component(entity, type(component)) is component


def delete_entity_of(entity: int, component: object) -> tuple[object, ...]:
    """Delete the entity if it still holds the component, and return all that it held."""
    if not holds(entity, component):
        return ()
    components: tuple[object, ...] = esper.components_for_entity(entity)
    if esper.entity_exists(entity):
        esper.delete_entity(entity, immediate=True)
    else:
        # The user has a deferred delete waiting, and a second delete would break every later `esper.process`.
        esper.remove_component(entity, type(component))
    return components
