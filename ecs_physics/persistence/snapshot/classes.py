"""The classes that snapshot bytes can name, and what those declare of their fields."""

import contextlib
import dataclasses
import datetime
import decimal
import enum
import inspect
import random
import sys
import types
import typing
import uuid
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import msgspec
import numpy as np

from ecs_physics.components.user_data import UserData
from ecs_physics.core.errors import SceneError
from ecs_physics.core.motion import Motion
from ecs_physics.core.vectors import Vec2
from ecs_physics.systems.tracking.forms import is_record

SCALARS = datetime.datetime, datetime.date, datetime.time, datetime.timedelta, decimal.Decimal, uuid.UUID
"""The classes whose values msgspec writes as text."""
FACTORIES = bool, int, float, str, list, tuple, set, dict
"""What a `defaultdict` may make its values with."""
BUILT_IN: dict[str, type] = {
    kind.__name__: kind
    for kind in (
        *SCALARS, *FACTORIES, bytes, bytearray, frozenset, defaultdict, OrderedDict, Counter, type, msgspec.UnsetType,
        Vec2, Vec2.__mro__[1], UserData, Motion,
        random.Random, np.random.Generator, np.ndarray, np.generic, np.dtype,
    )
}  # fmt: skip
"""The classes that need not be given to `from_bytes`, by the names that bytes have for them."""


class ClassMismatchError(SceneError):
    """The data is sound, and the classes that were given do not suit it."""


class ClassName(NamedTuple):
    """A class is found by its name. The rest only tells apart several that have one name."""

    name: str
    within: str = ""
    """The classes that it is nested in."""
    module: str = ""
    """It is empty for one of `BUILT_IN`."""


def name_of(kind: type) -> ClassName:
    """Return what bytes call a class."""
    if BUILT_IN.get(kind.__name__) is kind:
        return ClassName(kind.__name__)
    return ClassName(kind.__name__, kind.__qualname__.rpartition("<locals>.")[2].rpartition(".")[0], kind.__module__)


def defaults_of(kind: Any) -> dict[str, Callable[[Any], object] | None]:
    """Return a record's fields in their order, each with what makes its default from the object, if it has one."""
    if issubclass(kind, tuple):
        defaults = getattr(kind, "_field_defaults", {})
        return {name: _default(defaults.get(name, _NONE), _NONE) for name in getattr(kind, "_fields", ())}
    if issubclass(kind, msgspec.Struct):
        names = kind.__struct_fields__
        given = dict(zip(reversed(names), reversed(kind.__struct_defaults__), strict=False))
        return {name: _default_or_factory(given.get(name, _NONE)) for name in names}
    if dataclasses.is_dataclass(kind):
        return {field.name: _default(field.default, field.default_factory) for field in dataclasses.fields(kind)}
    return {field.name: _default_or_factory(field.default) for field in getattr(kind, "__attrs_attrs__", ())}


_NONE: Any = dataclasses.MISSING


def _default(value: object, factory: Any) -> Callable[[Any], object] | None:
    if factory is not _NONE:
        return lambda _: factory()
    return None if value is _NONE or value is msgspec.NODEFAULT else lambda _: value


def _default_or_factory(default: Any) -> Callable[[Any], object] | None:
    """Both attrs and msgspec wrap a factory in an object of their own, and attrs has a value that stands for none."""
    if not type(default).__module__.startswith(("attr.", "msgspec")) or default is msgspec.UNSET:
        return _default(default, _NONE)
    if getattr(default, "takes_self", False):
        return typing.cast(Callable[[Any], object], default.factory)
    return _default(_NONE, getattr(default, "factory", _NONE))


def hints_of(kind: type, known: dict[str, type]) -> dict[str, Any]:
    """Return those of a class's annotations that can be evaluated, with these classes at hand beside its module's."""
    hints = {}
    for base in reversed(kind.__mro__):
        names = known | getattr(sys.modules.get(base.__module__), "__dict__", {})
        nested = {name: each for name, each in vars(base).items() if isinstance(each, type)}
        with contextlib.suppress(NameError):  # From Python 3.14 on, they are evaluated here.
            for name, hint in inspect.get_annotations(base).items():
                with contextlib.suppress(Exception):  # It may name what only a type checker imports.
                    holder = types.SimpleNamespace(__annotations__={name: hint})
                    hints[name] = typing.get_type_hints(holder, names, {base.__name__: base} | nested)[name]
    return hints


def allows(hint: Any, kind: type) -> bool:
    """Say whether an annotation allows a value of a class, whatever that value holds."""
    origin = typing.get_origin(hint) or hint
    if origin in (typing.Union, types.UnionType):
        return any(allows(each, kind) for each in typing.get_args(hint))
    if origin is Any or not isinstance(origin, type) or (origin is float and kind is int):
        return True
    try:
        return issubclass(kind, origin)
    except TypeError:  # A protocol or a typed dict cannot say.
        return True


class Catalogue:
    """The classes that were given to `from_bytes`, with their subclasses and those that their annotations name."""

    def __init__(self, given: Iterable[type]) -> None:
        self._given = list(dict.fromkeys(given))
        self._by_name = {kind.__name__: kind for kind in self._given}
        self.hints: dict[type, dict[str, Any]] = {}
        pending = list(self._given)
        while pending:
            if (kind := pending.pop()) not in self.hints and BUILT_IN.get(kind.__name__) is not kind:
                self.hints[kind] = hints = hints_of(kind, self._by_name)
                pending += [each for hint in hints.values() for each in _classes_in(hint, set())]
                if is_record(kind) or kind in self._given:
                    pending += type.__subclasses__(kind)
            elif kind is UserData:
                pending += type.__subclasses__(kind)

    def find(self, saved: ClassName, *, is_tracked: bool = False) -> type:
        """Return the class with a saved name. One that was tracked must have been given itself."""
        if not saved.module:
            return BUILT_IN[saved.name]
        found = [kind for kind in (self._given if is_tracked else self.hints) if kind.__name__ == saved.name]
        for is_alike in (
            lambda kind: name_of(kind).within == saved.within,
            lambda kind: kind.__module__ == saved.module,
            lambda kind: kind in self._given,
            lambda kind: getattr(sys.modules.get(kind.__module__), kind.__name__, None) is kind,
        ):
            found = list(filter(is_alike, found)) or found
        if not found:
            raise ClassMismatchError(
                f"the snapshot has the class {saved.name}, which was not given; "
                f"pass it too, as in Snapshot.from_bytes(data, track=[..., {saved.name}])"
            )
        if len(found) > 1:
            raise ClassMismatchError(f"several classes are named {saved.name}; pass just the saved one in `track`")
        return found[0]


def _classes_in(hint: Any, seen: set[int]) -> Iterator[type]:
    if id(hint) in seen:
        return
    seen = seen | {id(hint)}
    origin = typing.get_origin(hint) or hint
    if isinstance(origin, type) and origin.__module__ not in ("builtins", "typing", "collections.abc"):
        yield origin
    elif isinstance(origin, enum.Enum):  # It is in a `Literal`.
        yield type(origin)
    meanings = [getattr(origin, name, None) for name in ("__value__", "__supertype__", "__bound__")]
    for each in (*typing.get_args(hint), *filter(None, meanings)):
        yield from _classes_in(each, seen)
