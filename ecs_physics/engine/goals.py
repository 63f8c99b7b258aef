"""Spreads the moves that `move_to` has asked for over the steps of a call."""

import numpy as np

from ecs_physics.engine.protocol import Flags
from ecs_physics.engine.tables import Table


def spread_goals(worlds: Table, bodies: Table, count: int, chosen: Flags | None = None) -> None:
    """Have the bodies that are on their way arrive after `count` steps. `bodies` has a line for each of `worlds`."""
    waiting = worlds["arrives_at"] > worlds["tick"]
    if not waiting.any():
        return
    waiting &= True if chosen is None else chosen
    ticks = worlds["tick"][:, np.newaxis]
    np.copyto(bodies["arrives_at"], ticks + count, where=waiting[:, np.newaxis] & (bodies["arrives_at"] > ticks))
    np.copyto(worlds["arrives_at"], ticks[:, 0] + count, where=waiting)
