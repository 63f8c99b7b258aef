"""Which layers collide."""

import numpy as np
from numpy.typing import NDArray

from ecs_physics.core.layers import EVERY_LAYER, LAYER_COUNT, Layer


class Matrix:
    """A symmetric 32 x 32 table, as one mask for each layer. Unused numbers collide with all, ready for a new layer."""

    def __init__(self) -> None:
        self.rows = [EVERY_LAYER] * LAYER_COUNT

    def row(self, layer: Layer) -> int:
        """The layers that one collides with. Unlike in a query's filter, 0 means none."""
        return self.rows[layer._key[0] - 1]

    def collide(self, a: Layer, b: Layer) -> bool:
        """One entry."""
        return bool(self.row(a) & b._bit)

    def set(self, a: Layer, b: Layer, enabled: bool) -> None:
        """One entry and its mirror image."""
        for one, other in ((a, b), (b, a)):
            self.rows[one.number - 1] = self.row(one) | other._bit if enabled else self.row(one) & ~other._bit

    def as_array(self) -> NDArray[np.bool_]:
        """A read-only copy, in which layer n is row and column n - 1."""
        array = (np.array(self.rows, np.int64)[:, None] >> np.arange(LAYER_COUNT) & 1).astype(np.bool_)
        array.flags.writeable = False
        return array
