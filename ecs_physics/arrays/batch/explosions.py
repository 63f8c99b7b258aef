"""Explosions in a batch. Each copy's is worked out in the batch's private world, and all are made as one edit."""

import numpy as np
from numpy.typing import ArrayLike

from ecs_physics.arrays.batch.snapshots import state_of_copy
from ecs_physics.arrays.batch.state import BatchState
from ecs_physics.arrays.members import checked
from ecs_physics.core.checks import LIMIT
from ecs_physics.engine.access import ADD_IMPULSE
from ecs_physics.engine.layout import NO_BODY
from ecs_physics.engine.protocol import Flags, Selection
from ecs_physics.systems import explosions


def explode(
    batch: BatchState, centers: ArrayLike, radius: float, impulse: float, filter: object, shields: object, chosen: Flags
) -> None:
    """Push the bodies that an explosion reaches in each of the chosen copies."""
    copies, centres = batch.copies, checked("centers", centers, (batch.count, 2), chosen, -LIMIT, LIMIT)
    selections = _selection(batch, filter), None if shields is None else _selection(batch, shields)
    explosion = explosions.checked((0, 0), radius, impulse, *selections)
    (impulses, points), reached = np.zeros((2, *copies.bodies.shape, 2)), np.zeros(copies.bodies.shape, np.bool_)
    for index in np.flatnonzero(chosen).tolist():
        state_of_copy(batch, index)
        blast = explosions.blast_of(batch.model.registry, explosion._replace(centre=tuple(centres[index].tolist())))
        cells = index, copies.columns[blast.slots]
        impulses[cells], points[cells], reached[cells] = blast.impulses, blast.points, True
    if reached.any() and copies.kernel.edit(ADD_IMPULSE, copies.slots, impulses, points, reached) is not None:
        raise explosions.too_strong(impulse)


def _selection(batch: BatchState, given: object) -> Selection:
    mask, slot = batch.selection(given)
    return mask, 0 if slot == NO_BODY else int(batch.copies.shared["id"][slot])
