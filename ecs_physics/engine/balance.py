"""Keeps pymunk's trees in shape."""

import functools
import random

import numpy as np

from ecs_physics.engine.protocol import POSITION, Slots
from ecs_physics.engine.rigid import Rigid

SMALLEST_SHUFFLE = 64
_SHUFFLES = (32_768, 4_096, 512, SMALLEST_SHUFFLE)
_FAR_AWAY = (8e9, 0.0)
_MOST_SHAPES = 16


@functools.lru_cache(maxsize=8)
def shuffled_order(count: int) -> Slots:
    """The numbers below `count` in an order that looks random and is always the same."""
    return np.array(random.Random(count).sample(range(count), count), dtype=np.int64)


def keep_balanced(rigid: Rigid) -> None:
    """Call after each spawn. Pymunk's tree never rebalances, and bodies spawned in rows would make it a list.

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
    space.kernel.scatter(POSITION, slots, positions + _FAR_AWAY)
    space.kernel.scatter(POSITION, slots, positions)
