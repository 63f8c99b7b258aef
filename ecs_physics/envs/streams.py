"""A stream of random numbers for each of many copies, drawn from all at once.

Each is a SplitMix64 generator (Steele, Lea and Flood, 2014): its state goes up by a constant for each number, and the
number is a hash of the state. So the next few numbers of every stream are one expression in numpy.
"""

import hashlib
import os
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ecs_physics.core.vectors import Floats

_GAMMA = np.uint64(0x9E3779B97F4A7C15)
_ROUNDS = (np.uint64(30), np.uint64(0xBF58476D1CE4E5B9)), (np.uint64(27), np.uint64(0x94D049BB133111EB))
_LAST_SHIFT, _SPARE_BITS = np.uint64(31), np.uint64(11)
_AHEAD = 4096
"""About this many numbers are worked out at a time, since a few cost numpy as much as that."""


class Streams:
    """Some streams of numbers from 0 up to 1. Until it is seeded, each starts from the system's entropy."""

    def __init__(self, count: int) -> None:
        self._states = np.frombuffer(os.urandom(8 * count), np.uint64).copy()
        self._ahead, self._used = np.empty((count, 0)), 0
        """The numbers that follow those states, of which every stream has used so many."""

    def seed(self, seeds: Sequence[int | None]) -> None:
        """Start each stream anew from a whole number of any size, or with None let it go on."""
        self._catch_up()
        for index, seed in enumerate(seeds):
            if seed is not None:
                digest = hashlib.blake2b(b"%x" % seed, digest_size=8).digest()
                self._states[index] = int.from_bytes(digest, "little")

    def take_from_all(self, count: int) -> Floats:
        """Return the next numbers of every stream, in a row for each. The caller must not write to them."""
        if self._used + count > self._ahead.shape[1]:
            self._catch_up()
            self._ahead = _numbers_after(self._states, max(count, min(_AHEAD // len(self._states), 16 * count)))
        self._used += count
        return self._ahead[:, self._used - count : self._used]

    def take(self, count: int, indices: NDArray[np.intp]) -> Floats:
        """Return the next numbers of some streams, in a row for each."""
        self._catch_up()
        states = self._states[indices]
        self._states[indices] = states + _stride(count)
        return _numbers_after(states, count)

    def mark(self) -> NDArray[np.uint64]:
        """Return where the streams are, for `rewind`."""
        return self._states + _stride(self._used)

    def rewind(self, mark: NDArray[np.uint64], which: NDArray[np.bool_]) -> None:
        """Put some streams back to where they were."""
        self._catch_up()
        np.copyto(self._states, mark, where=which)

    def _catch_up(self) -> None:
        if self._ahead.size:
            self._states += _stride(self._used)
            self._ahead, self._used = self._ahead[:, :0], 0


def _stride(count: int) -> np.uint64:
    return np.uint64(int(_GAMMA) * count % 2**64)


def _numbers_after(states: NDArray[np.uint64], count: int) -> Floats:
    mixed = states[:, None] + np.arange(1, count + 1, dtype=np.uint64) * _GAMMA
    for shift, factor in _ROUNDS:
        mixed ^= mixed >> shift
        mixed *= factor
    mixed ^= mixed >> _LAST_SHIFT
    numbers: Floats = (mixed >> _SPARE_BITS).view(np.int64).astype(np.float64) * 2.0**-53
    return numbers
