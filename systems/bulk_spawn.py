"""Spawns many like bodies at once. The first is spawned as any other is, and the rest are copies of it."""

import gc
from collections.abc import Iterator
from itertools import repeat
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from ecs_physics.components.body import Body, state_of
from ecs_physics.components.body_state import BodyState
from ecs_physics.components.layer_membership import LayerMembership
from ecs_physics.components.shape import Shape
from ecs_physics.core import checks
from ecs_physics.core.errors import InvalidValueError
from ecs_physics.core.interrupts import atomically
from ecs_physics.core.layers import Layer
from ecs_physics.core.vectors import Floats
from ecs_physics.engine import quick
from ecs_physics.engine.rigid import Kinematics
from ecs_physics.engine.rigid_copies import Starts, copies_of
from ecs_physics.storage.registry import Registry
from ecs_physics.systems import composition
from ecs_physics.systems.lifecycle import Lifecycle

_PLURALS = dict(zip(Kinematics._fields, Starts._fields, strict=True))


class _Numbers(NamedTuple):
    """Who each of the new bodies is."""

    ids: list[int]
    slots: list[int]
    generations: list[int]
    births: list[int]
    entities: list[int]


def checked_starts(positions: ArrayLike, angles: ArrayLike, velocities: ArrayLike, spins: ArrayLike) -> Starts:
    """Return the arguments of `World.spawn_many` as arrays with a row for each body, or raise."""
    points = checks.array("positions", positions, 2)
    return Starts(
        points,
        _rows("angles", angles, len(points), ()),
        _rows("velocities", velocities, len(points), (2,)),
        _rows("angular_velocities", spins, len(points), ()),
    )


def _rows(name: str, values: ArrayLike, count: int, axes: tuple[int, ...]) -> Floats:
    rows = checks.array(name, values, axes[0] if axes else None)
    if len(rows) not in (1, count):
        raise InvalidValueError(
            f"{name} must have a row for each of the {count} positions, or one for all, got {len(rows)}"
        )
    return np.broadcast_to(rows, (count, *axes))


def spawn_many(
    registry: Registry,
    lifecycle: Lifecycle,
    shape: Shape | None,
    starts: Starts,
    layer: Layer | None,
    options: dict[str, Any],
) -> list[BodyState]:
    """Do what a loop of `Lifecycle.spawn` would, or nothing. `options` are the other arguments of each `Body`."""
    registry.check_open()
    count, first = len(starts.positions), _first_body(starts, options)
    if shape is not None and not isinstance(shape, Shape):
        raise checks.refuse("shape", "a Shape, such as Shape(Circle(0.5)), or None", shape)
    if first.options.name is not None and count > 1:
        raise InvalidValueError(f"name must be unique, so {count} bodies cannot all be {first.options.name!r}")
    membership = None if layer is None else LayerMembership(registry.layers.own("layer", layer))
    given = tuple(each for each in (first.handle, shape, membership) if each is not None)
    components = composition.for_spawn(registry.context, given)
    parts, dynamics = lifecycle.prepare(first, components)
    if not count:
        return []
    ids, slots, generations = registry.bodies.next_numbers_of(count)
    births, start = lifecycle.births_of(_kinematics_in(starts), first.options, dynamics), cast(Kinematics, first.start)
    registry.space.make_room(bodies=max(slots) + 1)
    numbers, bodies = _Numbers(ids, slots, generations, births, registry.context.new_entities(count)), [first]

    def add_all() -> None:
        own = next(zip(*numbers, strict=True))
        lifecycle.add(first, own[:4], own[4], components, parts, dynamics, start)
        registry.entities.file(first.entity)
        if count > 1:
            later = _Numbers(*(each[1:] for each in numbers)), Starts(*(each[1:] for each in starts))
            bodies[1:] = _add_copies(registry, lifecycle, first, *later)

    # None of the new objects is garbage, and the collector would go through them many times over.
    was_collecting = gc.isenabled()
    try:
        gc.disable()
        atomically(add_all)
    finally:
        if was_collecting:
            gc.enable()
    return bodies


def _add_copies(
    registry: Registry, lifecycle: Lifecycle, first: BodyState, numbers: _Numbers, starts: Starts
) -> list[BodyState]:
    """It does no harm if it is run twice. If the memory for the copies runs out, it destroys the first body too."""
    ids, slots, generations, births, entities = numbers
    try:
        bodies, handles = quick.clones(first, len(ids)), quick.clones(first.handle, len(ids))
        tables = list(map(dict.copy, repeat(first.components, len(ids))))
        rigids = copies_of(first.live(), slots, ids, entities, starts)
    except MemoryError:
        lifecycle.destroy([first])
        raise
    for table, handle in zip(tables, handles, strict=True):
        table[Body] = handle
    quick.fill(handles, _state=bodies)
    quick.fill(bodies, handle=handles, rigid=rigids, components=tables)
    quick.fill(bodies, id=ids, slot=slots, generation=generations, birth=births, entity=entities)
    registry.bodies.add_many(bodies, ids, slots, generations)
    registry.entities.settle_many(bodies, entities, tables)
    lifecycle.announce(bodies)
    return bodies


def _first_body(starts: Starts, options: dict[str, Any]) -> BodyState:
    for name in options.keys() & _PLURALS.keys():
        raise TypeError(f"spawn_many() takes {_PLURALS[name]!r}, and not {name!r}")
    start = zip(Kinematics._fields, (each[0].tolist() for each in starts), strict=True) if len(starts.positions) else ()
    return state_of(Body(**options, **dict(start)))


def _kinematics_in(starts: Starts) -> Iterator[tuple[Any, ...]]:
    """Plain tuples that are equal to each body's `Kinematics`."""

    def listed(rows: Floats) -> Any:
        if rows.ndim == 2:
            return repeat(tuple(rows[0].tolist())) if not rows.strides[0] else zip(*rows.T.tolist(), strict=True)
        return rows.tolist() if rows.strides[0] else repeat(float(rows[0]))

    return zip(zip(*starts.positions.T.tolist(), strict=True), *map(listed, starts[1:]), strict=False)
