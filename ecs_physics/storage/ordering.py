"""Entity ids and an order of entities that a restore can put back.

Esper lists entities as its sets happen to hold them, which depends on all that was ever added and discarded. So in a
world that tracks components, each set gives its entities in the order of their ids, which depends on no history.
"""

import itertools
from collections.abc import Container, Iterable, Iterator
from typing import Any


def in_order(entities: Iterable[int], ranks: dict[int, int]) -> list[int]:
    """Sort some entities by id. One that is in `ranks` goes where that other id would."""
    ordered = sorted(entities)
    return sorted(ordered, key=lambda entity: ranks.get(entity, entity)) if ranks else ordered


def iterate_in_order(entities: Any) -> Iterator[int]:
    """The `__iter__` of a set of entities that knows its context."""
    return iter(in_order(set.__iter__(entities), entities.context.ranks))


class OrderedSet(set[int]):
    """The entities that have one type of component."""

    __slots__ = ("context",)
    context: Any
    __iter__ = iterate_in_order


class Counter:
    """Gives out entity ids. It can be set back, and so it skips those that are in use."""

    __slots__ = ("_in_use", "numbers")

    def __init__(self, first: int, in_use: Container[int]) -> None:
        self.numbers, self._in_use = itertools.count(first), in_use

    def __iter__(self) -> Iterator[int]:
        return self

    def __next__(self) -> int:
        entity = next(self.numbers)
        while entity in self._in_use:
            entity = next(self.numbers)
        return entity

    def __repr__(self) -> str:
        return repr(self.numbers)
