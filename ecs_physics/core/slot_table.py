"""An immutable table of values by slot, whose versions share all that they have in common."""

from collections.abc import Iterator, Mapping
from typing import Any, Generic, Self, TypeVar

Value = TypeVar("Value")

_SHIFTS = 15, 10, 5
_EMPTY: dict[int, Any] = {}


class SlotTable(Generic[Value]):
    """A tree of dicts with 32 branches each. A change copies only the path to its slot.

    So a new version costs time for what changed, and so does finding where two related versions differ.
    """

    __slots__ = ("_root",)

    def __init__(self, root: dict[int, Any] = _EMPTY) -> None:
        self._root = root

    def get(self, slot: int) -> Value | None:
        """Return the value in a slot, or None if it is empty."""
        value: Value | None = (
            self._root.get(slot >> 15, _EMPTY).get(slot >> 10, _EMPTY).get(slot >> 5, _EMPTY).get(slot)
        )
        return value

    def items(self) -> Iterator[tuple[int, Value]]:
        """Yield each slot that is in use with its value, in no order."""
        for upper in self._root.values():
            for lower in upper.values():
                for leaf in lower.values():
                    yield from leaf.items()

    def values(self) -> list[Value]:
        """Return the values, in no order."""
        return [value for _, value in self.items()]

    def updated(self, changes: Mapping[int, Value | None]) -> "SlotTable[Value]":
        """Return a version with other values in some slots. None empties a slot."""
        return SlotTable(_updated(self._root, changes, 0))

    def differences(self, other: Self) -> list[int]:
        """Return the slots in which two tables do not hold the very same object."""
        return [] if self is other else _differences(self._root, other._root, 0)


def _updated(node: dict[int, Any], changes: Mapping[int, Any], depth: int) -> dict[int, Any]:
    if depth < len(_SHIFTS):
        groups: dict[int, dict[int, Any]] = {}
        for slot, value in changes.items():
            groups.setdefault(slot >> _SHIFTS[depth], {})[slot] = value
        changes = {key: _updated(node.get(key, _EMPTY), group, depth + 1) or None for key, group in groups.items()}
    node = node.copy()
    for key, value in changes.items():
        if value is None:
            node.pop(key, None)
        else:
            node[key] = value
    return node


def _differences(one: dict[int, Any], other: dict[int, Any], depth: int) -> list[int]:
    keys = [key for key in one.keys() | other.keys() if one.get(key) is not other.get(key)]
    if depth == len(_SHIFTS):
        return keys
    return [slot for key in keys for slot in _differences(one.get(key, _EMPTY), other.get(key, _EMPTY), depth + 1)]
