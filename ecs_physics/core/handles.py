"""Slots with generation counters, and the errors for handles that have lost theirs."""

from collections.abc import Iterable
from typing import ClassVar

from ecs_physics.core.errors import ForeignHandleError, StaleHandleError


class Handle:
    """A body, layer or joint. Each is equal only to itself, so none can be taken for its slot's next owner."""

    __slots__ = ("__weakref__",)
    _kind: ClassVar[str]


def stale(handle: Handle) -> StaleHandleError:
    """The error for using something that is gone."""
    return StaleHandleError(f"{handle!r} was destroyed, or its world was closed; check `alive` before using it")


def foreign(name: str, handle: Handle) -> ForeignHandleError:
    """The error for giving a world something that is another's."""
    return ForeignHandleError(f"{name} is {handle!r} of another world; it must be one of this world")


class Slots:
    """Hands out small numbers, each time under a generation that the number has never had."""

    def __init__(self) -> None:
        self._generations: list[int] = []
        self._free: list[int] = []

    def take(self) -> tuple[int, int]:
        """A free slot and its new generation."""
        if not self._free:
            self._generations.append(1)
            return len(self._generations) - 1, 1
        slot = self._free.pop()
        self._generations[slot] += 1
        return slot, self._generations[slot]

    def release(self, slot: int) -> None:
        """Free a slot."""
        self._free.append(slot)

    def reset(self, held: Iterable[tuple[int, int]]) -> None:
        """Make exactly these slots taken, under these generations. No counter goes back."""
        generations, taken = self._generations, dict(held)
        generations += [0] * (max(taken, default=-1) + 1 - len(generations))
        for slot, generation in taken.items():
            generations[slot] = max(generations[slot], generation)
        self._free = [slot for slot in reversed(range(len(generations))) if slot not in taken]
