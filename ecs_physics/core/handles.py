"""Slots with generation counters, and the errors for handles that have lost theirs."""

from itertools import islice

from ecs_physics.core.errors import ForeignHandleError, StaleHandleError
from ecs_physics.core.subclasses import Extensible


class Handle(Extensible):
    """A body, layer or joint. Each is equal only to itself, so none can be taken for its slot's next owner."""

    __slots__ = ("__weakref__",)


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
        self._free: dict[int, None] = {}
        """The free slots, in the order in which they were freed."""

    def next(self) -> tuple[int, int]:
        """Return the slot to take next, which is the one that was freed last, and a new generation for it."""
        if not self._free:
            return len(self._generations), 1
        slot = next(reversed(self._free))
        return slot, self._generations[slot] + 1

    def next_many(self, count: int, last_id: int) -> tuple[list[int], list[int]]:
        """Return the slots and generations that `next` would give in turn, to the ids after `last_id`.

        As for one, the free slots are tidied where a slot would not be below its id.
        """
        slots, known = list(islice(reversed(self._free), count)), len(self._generations)
        if (wild := next((at for at, slot in enumerate(slots) if slot > last_id + at), None)) is not None:
            slots[wild:] = sorted(self._free.keys() - slots[:wild])[: count - wild]
            self.tidy()
        fresh = count - len(slots)
        return [*slots, *range(known, known + fresh)], [self._generations[slot] + 1 for slot in slots] + [1] * fresh

    def take_many(self, slots: list[int], generations: list[int]) -> None:
        """Take what `next_many` has given, or the last of that."""
        known = len(self._generations)
        reused = len(slots) - max(slots[-1] + 1 - known, 0)
        for slot, generation in zip(slots[:reused], generations, strict=False):
            self.take(slot, generation)
        self._generations += generations[reused:]

    def take(self, slot: int, generation: int) -> None:
        """Take a slot. A restore may give an old generation, which does not lower the slot's counter."""
        generations = self._generations
        if slot > len(generations):
            self._free.update(dict.fromkeys(reversed(range(len(generations), slot))))
            generations += [0] * (slot - len(generations))
        if slot == len(generations):
            generations.append(generation)
        elif generation > generations[slot]:
            generations[slot] = generation
        if self._free and next(reversed(self._free)) == slot:
            self._free.popitem()  # Unlike `pop`, this leaves no hole for `reversed` to step over.
        else:
            self._free.pop(slot, None)

    def release(self, slot: int) -> None:
        """Free a slot."""
        self._free[slot] = None

    def history(self) -> tuple[list[int], list[int]]:
        """Return each slot's last generation and the free slots, which decide what `next` gives."""
        return list(self._generations), list(self._free)

    def adopt(self, generations: list[int], free: list[int]) -> None:
        """Go on from the `history` of a world with the same members."""
        self._generations, self._free = list(generations), dict.fromkeys(free)

    def tidy(self) -> None:
        """Hand the free slots out from the lowest again, so that a level which is built anew gets the same ones."""
        self._free = dict.fromkeys(sorted(self._free, reverse=True))
