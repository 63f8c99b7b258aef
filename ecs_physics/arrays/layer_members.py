"""The bodies on one layer, kept up to date as they come and go."""

from array import array
from bisect import bisect_left

import numpy as np

from ecs_physics.engine import bulk
from ecs_physics.engine.tables import Slots
from ecs_physics.storage.registry import Registry


def members_now(registry: Registry, layer: int, known: tuple[int, Slots, Slots] | None) -> tuple[Slots, Slots]:
    """Return the ids and the slots of the bodies on the layer with this number, in creation order.

    `known` is a past revision of the bodies, with the answer then. A few changes since cost far less than a search.
    """
    changed = known and registry.bodies.changed_since(known[0])
    if known is None or changed is None:
        return bulk.members_of_layer(registry.space, layer)
    ids, slots = array("q", known[1].tobytes()), array("q", known[2].tobytes())
    for body_id in changed:
        at, body = bisect_left(ids, body_id), registry.bodies.by_id.get(body_id)
        if at < len(ids) and ids[at] == body_id:
            del ids[at], slots[at]
        if body and body.live().collision.layer == layer:
            ids.insert(at, body_id)
            slots.insert(at, body.slot)
    return np.frombuffer(ids, np.int64), np.frombuffer(slots, np.int64)
