"""The error for a step that the kernel has refused because too many pieces overlap."""

import numpy as np

from ecs_physics.core.errors import SimulationError
from ecs_physics.engine.tables import Table
from ecs_physics.engine.tuning import MOST_PAIRS

_A_HEAP = 10


def too_many_pairs(bodies: Table) -> SimulationError:
    """Return the error, with the likely cause. `bodies` has a row of bodies for each copy of the world."""
    count, place, where = 0, 0j, ""
    for index, rows in enumerate(bodies):
        places, counts = np.unique(rows["position"][(rows["id"] > 0) & (rows["disabled"] == 0)], return_counts=True)
        if counts.max(initial=0) > count:
            count, place = int(counts.max()), complex(places[counts.argmax()])
            where = f" in copy {index}" if len(bodies) > 1 else ""
    cause = "look for many bodies in one place, or for shapes that are far too large"
    if count >= _A_HEAP:
        cause = f"{count:,} bodies are at ({place.real:g}, {place.imag:g}){where}, so give each its own position"
    return SimulationError(
        f"the step was refused, as it would have more than {MOST_PAIRS:,} contacts; {cause}. "
        "Bodies that are meant to overlap need a collision_group, or a layer that does not collide with itself"
    )
