"""Reading and moving many bodies at once."""

import numpy as np

from ecs_physics.core.vectors import Floats
from ecs_physics.engine import hidden
from ecs_physics.engine.protocol import ANGLE, POSITION, VELOCITY, Slots
from ecs_physics.engine.rigid import Rigid
from ecs_physics.engine.shuffle import shuffled_order
from ecs_physics.engine.space import Space
from ecs_physics.engine.table import STATIC

NEARBY = 100.0
"""Metres: more than a bullet or a character is across, or a character starts to move in one step."""


def teleport(space: Space, field: int, slots: Slots, values: Floats) -> None:
    """Set positions or angles, as `Rigid` does for one body."""
    static = slots[space.table["motion"][slots] == STATIC].tolist() if space.settings.sleep else []
    for slot in static:
        space.rigids[slot].wake_neighbours()
    order = shuffled_order(len(slots))
    space.kernel.scatter(field, slots[order], values[order])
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


def target_travel(space: Space, bullets: list[int], characters: list[int], dt: float) -> float:
    """How far along an axis anything can move in a step that these bullets or characters might meet.

    Their searches must be that much wider. Bullets are no targets, and nor is what has fallen off the map.
    """
    moving = space.table["motion"] != STATIC
    moving[bullets] = False
    slots, unit = np.flatnonzero(moving).astype(np.int64, copy=False), space.settings.length_unit
    travel = np.abs(space.read(VELOCITY, slots)) * dt
    if (furthest := float(travel.max(initial=0))) <= unit:
        return furthest
    seekers, travel = np.array(bullets + characters, np.int64), travel.max(axis=1)
    places, leeway = space.read(POSITION, seekers), np.abs(space.read(VELOCITY, seekers)).max() * dt + NEARBY * unit
    for index in np.flatnonzero(travel > unit).tolist():
        box, by = space.rigids[int(slots[index])].bounds(), leeway + travel[index]
        within = (places > (box.left - by, box.bottom - by)) & (places < (box.right + by, box.top + by))
        if not within.all(axis=1).any():
            travel[index] = 0
    return float(travel.max())


def coming_motion(rigids: list[Rigid]) -> list[tuple[float, ...]]:
    """Each body's angle, velocity and spin, then the x, y and spin of the push-out that its next move adds."""
    rows: list[tuple[float, ...]] = hidden.read_bodies([rigid.pointer for rigid in rigids])[
        ["angle", *hidden.SPEEDS]
    ].tolist()
    return rows
