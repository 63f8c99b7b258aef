"""Makes many bodies in the engine that differ from one other only in who and where they are, and how they move."""

from typing import NamedTuple

import numpy as np

from ecs_physics.core.vectors import Floats
from ecs_physics.engine import quick
from ecs_physics.engine.layout import DYNAMIC, STATIC
from ecs_physics.engine.rigid import Rigid
from ecs_physics.engine.space import FREE_BODY
from ecs_physics.engine.tables import BODY, Slots, column

_WHOLE_ROW = np.dtype((np.void, BODY.itemsize))
"""Numpy copies a record field by field, and this at once."""


class Starts(NamedTuple):
    """The `Kinematics` of many bodies, as arrays with a row for each."""

    positions: Floats
    angles: Floats
    velocities: Floats
    angular_velocities: Floats


def copies_of(first: Rigid, slots: list[int], ids: list[int], entities: list[int], starts: Starts) -> list[Rigid]:
    """Do what `Rigid` would for more bodies like one that was just made. The space must have room for them."""
    space, collision, places = first.space, first.collision, np.array(slots, np.int64)
    rigids = quick.clones(first, len(slots))
    quick.fill(rigids, slot=slots, id=ids, entity=entities, at=(places * (BODY.itemsize // 8)).tolist())
    _write_rows(first, places, ids, starts)
    try:
        space.kernel.share_pieces(places, np.array(entities, np.int64), collision.pieces, collision.sensor_layers)
    except MemoryError:
        space.bodies[places] = FREE_BODY
        space.kernel.share_pieces(places, np.zeros_like(places), b"", ())
        raise
    if first.dynamics.motion == STATIC:
        space.changed_statics.update(slots)
    space.kernel.disturb(places)
    if space.settings.sleep and first.dynamics.motion != DYNAMIC:
        space.kernel.wake_neighbours(places)
    return rigids


def _write_rows(first: Rigid, slots: Slots, ids: list[int], starts: Starts) -> None:
    table = first.space.bodies
    whole = table.view(_WHOLE_ROW)
    where = slice(slots[0], slots[-1] + 1) if (np.diff(slots) == 1).all() else slots
    whole[where] = whole[first.slot].copy()
    table["id"][where] = ids
    given = [(("position", "previous_position"), starts.positions), (("angle", "previous_angle"), starts.angles)]
    if first.dynamics.motion != STATIC:
        given.append((("velocity", "slow_velocity"), starts.velocities))
    if first.spins():
        given.append((("spin", "slow_spin"), starts.angular_velocities))
    for names, values in given:
        for name in names:
            column(table, name)[where] = values
