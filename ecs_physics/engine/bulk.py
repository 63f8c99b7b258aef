"""Searches through the rows of all the bodies."""

import numpy as np

from ecs_physics.engine.space import Space
from ecs_physics.engine.tables import Slots


def members_of_layer(space: Space, layer: int) -> tuple[Slots, Slots]:
    """The ids and the slots of the bodies on the layer with this number, in creation order."""
    slots = np.flatnonzero(space.bodies["layer"] == layer).astype(np.int64, copy=False)
    # One plain sort, with the slot in the low bits, is several times as quick as an `argsort`.
    both = np.sort(space.bodies["id"][slots].astype(np.int64) << 32 | slots)
    return both >> 32, both & 0xFFFFFFFF
