"""Keeps pymunk's trees in shape as bodies are spawned."""

import numpy as np

from ecs_physics.engine.protocol import PLACE, POSITION
from ecs_physics.engine.rigid import Rigid
from ecs_physics.engine.shuffle import SMALLEST_SHUFFLE, shuffled_order

_SHUFFLES = (32_768, 4_096, 512, SMALLEST_SHUFFLE)
_FAR_AWAY = (8e9, 0.0)
_MOST_SHAPES = 16


def keep_balanced(rigid: Rigid) -> None:
    """Call after each spawn. Users spawn in rows.

    So at every 64th spawn the last 64 are taken away and put back in a shuffled order, likewise at 512, and so on.
    """
    space = rigid.space
    recent = space.recent_slots
    recent.append(rigid.slot)
    if len(recent) % SMALLEST_SHUFFLE:
        return
    count = next(count for count in _SHUFFLES if len(recent) % count == 0)
    shuffled = np.array(recent[-count:])[shuffled_order(count)].tolist()
    if count == _SHUFFLES[0]:
        recent.clear()
    found = [space.rigids[slot] for slot in dict.fromkeys(shuffled) if slot in space.rigids]
    sleep = space.settings.sleep
    chosen = [each.slot for each in found if 0 < len(each.shapes) <= _MOST_SHAPES and not (sleep and each.sleeping())]
    slots = np.array(chosen, dtype=np.int64)
    positions = space.read(POSITION, slots)
    space.kernel.scatter(PLACE, slots, positions + _FAR_AWAY)
    space.kernel.scatter(PLACE, slots, positions)
