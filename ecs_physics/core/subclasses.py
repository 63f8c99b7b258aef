"""The attributes that a user's subclass adds to one of the library's classes, which a copy must keep."""

from collections.abc import Mapping
from typing import Any


def own_attributes(instance: object, base: type) -> dict[str, Any]:
    """Return all that is in an instance's `__dict__` and slots, but for the slots of the library's class `base`."""
    ours = {name for kind in base.__mro__ for name in vars(kind).get("__slots__", ())}
    state: Any = object.__getstate__(instance)
    tables = state if isinstance(state, tuple) else (state,)
    return {name: value for table in tables for name, value in (table or {}).items() if name not in ours}


def set_attributes(instance: object, attributes: Mapping[str, Any] | None) -> None:
    """Give an instance what `own_attributes` has returned."""
    for name, value in (attributes or {}).items():
        object.__setattr__(instance, name, value)
