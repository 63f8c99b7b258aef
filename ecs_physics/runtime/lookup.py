"""Finding bodies, layers and components."""

import difflib
from collections.abc import Collection, Iterator, Mapping
from numbers import Integral
from operator import attrgetter
from typing import Any, Generic, NamedTuple, TypeVar

from ecs_physics.components.body import Body
from ecs_physics.core import checks
from ecs_physics.core.layers import Layer
from ecs_physics.runtime.simulation import Simulation

Components = TypeVar("Components")


class Rows(list[tuple[int, Components]], Generic[Components]):
    """A list of `(entity, components)`. A loop over it skips those whose body or entity has been destroyed since."""

    def __init__(self, rows: list[tuple[int, Components]], owners: dict[int, "Body | _Loose"]) -> None:
        super().__init__(rows)
        self._owners = owners

    def __iter__(self) -> Iterator[tuple[int, Components]]:
        return (row for row in super().__iter__() if row[0] not in self._owners or self._owners[row[0]].alive)


class _Loose(NamedTuple):
    """An entity without a body."""

    tables: Mapping[int, object]
    entity: int
    table: object

    @property
    def alive(self) -> bool:
        return self.tables.get(self.entity) is self.table


def each(simulation: Simulation, component_types: tuple[type, ...]) -> Rows[Any]:
    """Return the entities that have all these components, in creation order. They need a body unless one is tracked."""
    registry = simulation.registry
    registry.check_open()
    for kind in component_types:
        if not isinstance(kind, type):
            raise checks.refuse("component_types", "classes, such as Body", kind)
    simulation.sync.take_in()
    context, body_at, tracking = registry.context, registry.entities.body_at, simulation.tracking
    tables, owners = context.entities, dict[int, Body | _Loose]()
    if tracking.kinds and Body not in map(context.base_of, component_types) and tracking.covers_any(component_types):
        for entity in context.in_order(context.having(component_types)):
            owners[entity] = body_at[entity].handle if entity in body_at else _Loose(tables, entity, tables[entity])
    else:
        bodies = filter(None, map(body_at.get, context.having((Body, *component_types))))
        owners = {body.entity: body.handle for body in sorted(bodies, key=attrgetter("id"))}
    return Rows([(entity, tuple([tables[entity][kind] for kind in component_types])) for entity in owners], owners)


def body(simulation: Simulation, key: object) -> Body:
    """Return the live body with an entity or a name."""
    registry = simulation.registry
    registry.check_open()
    for attempt in ("as it is", "after a sync"):
        if attempt == "after a sync":
            simulation.sync.take_in()
        if isinstance(key, str) and key in registry.names:
            return registry.names[key].handle
        if isinstance(key, Integral) and not isinstance(key, bool):
            found = registry.entities.body_at.get(int(key))
            if found is not None and registry.entities.holds(found):
                return found.handle
    raise KeyError(f"no live body has the entity or name {checks.show(key)}{_suggestion(key, registry.names)}")


def layer(simulation: Simulation, name: object) -> Layer:
    """Return the live layer with a name."""
    simulation.registry.check_open()
    layers = simulation.registry.layers.by_name
    if isinstance(name, str) and name in layers:
        return layers[name]
    raise KeyError(f"no live layer has the name {checks.show(name)}{_suggestion(name, layers)}")


def _suggestion(name: object, known: Collection[str]) -> str:
    close = difflib.get_close_matches(name, known, 1) if isinstance(name, str) and len(known) < 1000 else []
    return f"; did you mean {close[0]!r}?" if close else ""
