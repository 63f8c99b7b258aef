"""A table that does not keep its values alive."""

import functools
import weakref
from collections.abc import Hashable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class WeakTable(Generic[Value]):
    """As `WeakValueDictionary`, whose callback is Python code, and so swallows a Ctrl-C that lands in it."""

    def __init__(self) -> None:
        self._references: dict[Hashable, weakref.ref[Value]] = {}

    def __setitem__(self, key: Hashable, value: Value) -> None:
        self._references[key] = weakref.ref(value, functools.partial(self._references.pop, key))

    def __delitem__(self, key: Hashable) -> None:
        del self._references[key]

    def get(self, key: Hashable) -> Value | None:
        """Return the value with a key, or None if there is none or it is gone."""
        reference = self._references.get(key)
        return None if reference is None else reference()
