"""Pymunk's trees never rebalance, so shapes that go in row by row make a list of them. This is the order to use."""

import functools
import random

import numpy as np

from ecs_physics.engine.protocol import Slots

SMALLEST_SHUFFLE = 64


@functools.lru_cache(maxsize=8)
def shuffled_order(count: int) -> Slots:
    """The numbers below `count` in an order that looks random and is always the same. A few stay as they are."""
    order = range(count) if count < SMALLEST_SHUFFLE else random.Random(count).sample(range(count), count)
    return np.array(order, dtype=np.int64)
