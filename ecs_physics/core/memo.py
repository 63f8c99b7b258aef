"""Caches and shortcuts for code that runs once for each body."""

from typing import TypeVar

Value = TypeVar("Value")

new = tuple.__new__
"""`new(Kind, values)` makes a named tuple three times as quickly as its own constructor does."""


class Memo(dict[object, Value]):
    """A cache that forgets everything when it is full. Unlike with `lru_cache`, the key need not be the arguments."""

    def __init__(self, size: int) -> None:
        self._size = size

    def keep(self, key: object, value: Value) -> Value:
        """Remember a value, and return it."""
        if len(self) >= self._size:
            self.clear()
        self[key] = value
        return value
