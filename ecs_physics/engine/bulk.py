"""Teleporting and blending many bodies at once, and keeping pymunk's trees in shape."""

import functools
import random

import numpy as np

from ecs_physics.core.vectors import Floats
from ecs_physics.engine.protocol import ANGLE, POSITION, VELOCITY, Slots
from ecs_physics.engine.rigid import Rigid
from ecs_physics.engine.space import Space
from ecs_physics.engine.table import STATIC

SMALLEST_SHUFFLE = 64
_SHUFFLES = (32_768, 4_096, 512, SMALLEST_SHUFFLE)
_FAR_AWAY = (8e9, 0.0)
_MOST_SHAPES = 16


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
