"""Searches through the rows of all the bodies."""

from collections.abc import Callable

import numpy as np

from ecs_physics.engine.layout import DYNAMIC, KINEMATIC, STATIC
from ecs_physics.engine.rigid import Bounds
from ecs_physics.engine.space import Space
from ecs_physics.engine.tables import Slots

NEARBY = 100.0
"""Metres: more than a character is across, or starts to move in one step."""


def members_of_layer(space: Space, layer: int) -> tuple[Slots, Slots]:
    """The ids and the slots of the bodies on the layer with this number, in creation order."""
    slots = np.flatnonzero(space.bodies["layer"] == layer).astype(np.int64, copy=False)
    # One plain sort, with the slot in the low bits, is several times as quick as an `argsort`.
    both = np.sort(space.bodies["id"][slots].astype(np.int64) << 32 | slots)
    return both >> 32, both & 0xFFFFFFFF


def kinematic_ids(space: Space) -> list[int]:
    """The ids of the kinematic bodies."""
    ids: list[int] = space.bodies["id"][space.bodies["motion"] == KINEMATIC].tolist()
    return ids


def target_travel(space: Space, characters: list[int], dt: float, bounds_of: Callable[[int], Bounds]) -> float:
    """How far along an axis anything can move in a step that the characters in these slots might meet.

    Their searches must be that much wider. Bullets are no obstacles, and nor is what has fallen off the map.
    """
    bodies, unit = space.bodies, space.settings.length_unit
    if (furthest := space.kernel.top_speed() * dt) <= unit:
        return furthest
    slots = np.flatnonzero(bodies["motion"] != STATIC).astype(np.int64, copy=False)
    slots = slots[
        ((bodies["bullet"][slots] == 0) | (bodies["motion"][slots] != DYNAMIC)) & (bodies["disabled"][slots] == 0)
    ]
    seekers, travel = np.array(characters, np.int64), np.abs(space.read("velocity", slots)).max(axis=1) * dt
    places, leeway = space.read("position", seekers), np.abs(space.read("velocity", seekers)).max() * dt + NEARBY * unit
    for index in np.flatnonzero(travel > unit).tolist():
        box, by = bounds_of(int(bodies["id"][slots[index]])), leeway + travel[index]
        within = (places > (box.left - by, box.bottom - by)) & (places < (box.right + by, box.top + by))
        if not within.all(axis=1).any():
            travel[index] = 0
    return float(travel.max())
