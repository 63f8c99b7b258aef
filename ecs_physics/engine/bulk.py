"""Reading and moving many bodies at once."""

import numpy as np

from ecs_physics.core.vectors import Floats
from ecs_physics.engine import hidden
from ecs_physics.engine.protocol import ANGLE, VELOCITY, Slots
from ecs_physics.engine.rigid import Rigid
from ecs_physics.engine.space import Space
from ecs_physics.engine.table import STATIC


def teleport(space: Space, field: int, slots: Slots, values: Floats) -> None:
    """Set positions or angles, as `Rigid` does for one body."""
    static = slots[space.table["motion"][slots] == STATIC].tolist() if space.settings.sleep else []
    for slot in static:
        space.rigids[slot].wake_neighbours()
    space.kernel.scatter(field, slots, values)
    for slot in static:
        space.rigids[slot].wake_neighbours()
    if field == ANGLE:
        space.table["previous_angle"][slots] = values
    else:
        space.table["previous_x"][slots], space.table["previous_y"][slots] = values.T


def blended(space: Space, field: int, slots: Slots, stamp: int, alpha: float) -> Floats:
    """Positions or angles, `alpha` of the way through the step with this stamp."""
    values, table = space.read(field, slots), space.table
    moved = (table["stamp"][slots] == stamp) & (stamp > 0)
    columns = {"previous_angle": values} if field == ANGLE else {"previous_x": values[:, 0], "previous_y": values[:, 1]}
    for name, now in columns.items():
        before = table[name][slots]
        np.copyto(now, before + (now - before) * alpha, where=moved)
    return values


def top_speed(space: Space, but: list[int]) -> float:
    """The greatest speed along either axis, of all bodies but those in some slots."""
    moving = space.table["motion"] != STATIC
    moving[but] = False
    slots = np.flatnonzero(moving).astype(np.int64, copy=False)
    return float(np.abs(space.read(VELOCITY, slots)).max()) if len(slots) else 0.0


def coming_motion(rigids: list[Rigid]) -> list[tuple[float, ...]]:
    """Each body's angle, velocity and spin, then the x, y and spin of the push-out that its next move adds."""
    rows: list[tuple[float, ...]] = hidden.read_bodies([rigid.pointer for rigid in rigids])[
        ["angle", *hidden.SPEEDS]
    ].tolist()
    return rows
