"""The attributes that a user's subclass adds to one of the library's classes, which a copy must keep."""

from collections.abc import Mapping
from types import MemberDescriptorType
from typing import Any, TypeVar

Value = TypeVar("Value")


class Extensible:
    """The base of the classes that users may subclass. Their state for `pickle` is only what the user has added."""

    __slots__ = ()

    def __getstate__(self) -> dict[str, Any]:
        kinds = [kind for kind in type(self).__mro__ if kind.__module__.startswith("ecs_physics.")]
        ours = {name for kind in kinds for name in vars(kind).get("__slots__", ())}
        return {name: value for name, value in _attributes(self).items() if name not in ours}

    def __setstate__(self, state: Any) -> None:
        set_attributes(self, state)


def _attributes(instance: object) -> dict[str, Any]:
    state: Any = object.__getstate__(instance)
    tables = state if isinstance(state, tuple) else (state,)
    return {name: value for table in tables for name, value in (table or {}).items()}


def set_attributes(instance: object, attributes: Mapping[str, Any] | None) -> None:
    """Put some values straight into an instance's slots or its `__dict__`."""
    for name, value in (attributes or {}).items():
        if isinstance(getattr(type(instance), name, None), MemberDescriptorType):
            object.__setattr__(instance, name, value)
        else:
            vars(instance)[name] = value


def replaced(instance: Value, **changes: object) -> Value:
    """Return a shallow copy with some attributes changed. It is of the same class, whose constructor is not called."""
    copy = object.__new__(type(instance))
    set_attributes(copy, _attributes(instance) | changes)
    return copy
