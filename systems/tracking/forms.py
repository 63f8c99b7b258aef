"""How an object of any class is read one level deep, filled again, and made anew.

An object's state is its attributes and its *items*. The items are a flat list of whatever else it holds, such as the
members of a set or the bytes of an array. Its `Form` knows what they mean.
"""

import datetime
import decimal
import enum
import pathlib
import random
import re
import struct
import types
import uuid
import warnings
import weakref
from collections import OrderedDict, defaultdict, deque
from operator import is_
from typing import Any, NamedTuple

import msgspec
import numpy as np

from ecs_physics.core.subclasses import set_attributes
from ecs_physics.systems.tracking.references import Reference, is_named_by_reference

BIT_GENERATORS = "MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64"

_CONSTANT = (
    type, enum.Enum, types.ModuleType, types.FunctionType, types.BuiltinFunctionType, types.MethodType, weakref.ref,
    np.generic, np.dtype, pathlib.PurePath, re.Pattern, uuid.UUID, decimal.Decimal, datetime.date, datetime.time,
    datetime.timedelta, datetime.tzinfo, Reference,
)  # fmt: skip
_ATOMS = {type(None), bool, int, float, complex, str, bytes, range, object, msgspec.UnsetType}
_TWISTER = struct.Struct("<625I")
_NOT_FROM_A_CLASS_STATEMENT = 1 << 7 | 1 << 8
"""The flags of a type that cannot be called, or whose attributes cannot be set."""


class Form:
    """The form of an object that has only attributes."""

    has_items = False
    is_fixed = False
    """Whether a new object is made whole from its items. Any other is made blank, and is filled later."""
    turn = 0
    """A restore fills the forms in this order, so that a key has its old value before it is hashed."""

    def read(self, value: Any) -> list[Any]:
        """Return an object's items, in a new list."""
        return []

    def needed_first(self, items: list[Any]) -> int:
        """Return how many of the first items must be complete before an object can take them."""
        return 0

    def make(self, kind: Any, items: list[Any]) -> Any:
        """Return a new object, without calling the `__init__` of a user's class."""
        return object.__new__(kind)

    def fits(self, value: Any, items: list[Any]) -> bool:
        """Say whether an object can be filled with some items."""
        return True

    def fill(self, value: Any, items: list[Any]) -> None:
        """Give an object these items in place of its own."""


class _Struct(Form):
    def make(self, kind: Any, items: list[Any]) -> Any:
        # Only a call makes a struct. It gets lists, as the collector ignores one that starts with no container.
        blanks: dict[str, Any] = {name: [] for name in kind.__struct_fields__}
        if not hasattr(kind, "__post_init__"):
            return kind(**blanks)
        made = msgspec.defstruct("_Blank", [], bases=(kind,), namespace={"__post_init__": lambda _: None})(**blanks)
        vars(object)["__class__"].__set__(made, kind)
        return made


class _Items(Form):
    """A list, or the base of the other forms with items."""

    has_items = True

    def __init__(self, base: Any = list) -> None:
        self.base = base

    def read(self, value: Any) -> list[Any]:
        return list(self.base.__iter__(value))

    def make(self, kind: Any, items: list[Any]) -> Any:
        return self.base.__new__(kind)

    def fill(self, value: Any, items: list[Any]) -> None:
        self.base.__setitem__(value, slice(None), items)


class _Immutable(_Items):
    is_fixed = True

    def needed_first(self, items: list[Any]) -> int:
        return len(items) if self.base is frozenset else 0

    def make(self, kind: Any, items: list[Any]) -> Any:
        return self.base.__new__(kind, items)

    def fill(self, value: Any, items: list[Any]) -> None:
        pass


class _Bytes(_Items):
    def read(self, value: Any) -> list[Any]:
        return [bytes(value)]

    def fill(self, value: Any, items: list[Any]) -> None:
        value[:] = memoryview(items[0])


class _Set(_Items):
    turn = 1

    def needed_first(self, items: list[Any]) -> int:
        return len(items)

    def fill(self, value: Any, items: list[Any]) -> None:
        if len(value) != len(items) or not all(map(is_, value, items)):  # To fill it again might change its order.
            set.clear(value)
            set.update(value, items)


class _Dict(_Items):
    """The items are the factory of a `defaultdict` or else None, then the keys, and then the values."""

    turn = 1

    def read(self, value: Any) -> list[Any]:
        factory = value.default_factory if self.base is defaultdict else None
        return [factory, *self.base.keys(value), *self.base.values(value)]

    def needed_first(self, items: list[Any]) -> int:
        return 1 + len(items) // 2

    def fill(self, value: Any, items: list[Any]) -> None:
        middle = self.needed_first(items)
        self.base.clear(value)
        self.base.update(value, zip(items[1:middle], items[middle:], strict=True))
        if self.base is defaultdict:
            value.default_factory = items[0]


class _Deque(_Items):
    """The first item is its `maxlen`."""

    def read(self, value: Any) -> list[Any]:
        return [value.maxlen, *value]

    def fill(self, value: Any, items: list[Any]) -> None:
        deque.__init__(value, items[1:], items[0])


class _Random(_Items):
    def read(self, value: Any) -> list[Any]:
        return [_TWISTER.pack(*self.base.getstate(value))]

    def fill(self, value: Any, items: list[Any]) -> None:
        self.base.setstate(value, _TWISTER.unpack(items[0]))


class _Array(_Items):
    """The items are its dtype and its shape, and then its bytes or else each of its objects."""

    def read(self, value: Any) -> list[Any]:
        return [value.dtype, value.shape, *(value.ravel().tolist() if value.dtype.hasobject else [value.tobytes()])]

    def make(self, kind: Any, items: list[Any]) -> Any:
        return np.empty(items[1], items[0])

    def fits(self, value: Any, items: list[Any]) -> bool:
        is_alike = (value.dtype, value.shape) == (items[0], items[1])
        return bool(is_alike and (value.flags.writeable or _are_equal(self.read(value), items)))

    def fill(self, value: Any, items: list[Any]) -> None:
        if value.flags.writeable and value.nbytes:
            dtype, shape, *rest = items
            cells = np.fromiter(rest, dtype, len(rest)) if dtype.hasobject else np.frombuffer(rest[0], dtype)
            value[...] = cells.reshape(shape)


class _Generator(_Items):
    """The items are its bit generator's class, by name if it is numpy's own, and that one's state."""

    turn = 2

    def read(self, value: Any) -> list[Any]:
        kind = type(value.bit_generator)
        is_numpys = kind.__name__ in BIT_GENERATORS and kind is getattr(np.random, kind.__name__)
        return [kind.__name__ if is_numpys else kind, value.bit_generator.state]

    def needed_first(self, items: list[Any]) -> int:
        return len(items)

    def make(self, kind: Any, items: list[Any]) -> Any:
        made = self.base.__new__(kind)
        self.base.__init__(made, (getattr(np.random, items[0]) if items[0] in BIT_GENERATORS else items[0])(0))
        return made

    def fits(self, value: Any, items: list[Any]) -> bool:
        return bool(self.read(value)[0] == items[0])

    def fill(self, value: Any, items: list[Any]) -> None:
        state = items[1]
        # Numpy would take these indices from damaged bytes, and read beyond its buffers.
        if not (0 <= state["state"].get("pos", 0) <= 624 and 0 <= state.get("buffer_pos", 0) <= 4):
            raise ValueError("a generator's position is out of range")
        value.bit_generator.state = state


class _Pickled(_Items):
    """An object that keeps its state out of sight, such as a `pygame.Rect`. The items are what `pickle` would save.

    One that cannot be pickled, such as a lock or an image, has no items, and is left as it is.
    """

    is_fixed, turn = True, 3

    def read(self, value: Any) -> list[Any]:
        if isinstance(value, (types.GeneratorType, types.CoroutineType)):
            message = f"a tracked component holds {value.__qualname__}(), which Python cannot roll back; use a counter"
            warnings.warn(message, RuntimeWarning, stacklevel=1)
        try:
            reduced = value.__reduce_ex__(4)
        except Exception:  # Each library refuses in its own way.
            return []
        if isinstance(reduced, str):
            return []
        function, arguments, state, members, pairs = (*reduced, None, None, None)[:5]
        return [function, arguments, state, list(members or ()), list(pairs or ())]

    def needed_first(self, items: list[Any]) -> int:
        return len(items)

    def make(self, kind: Any, items: list[Any]) -> Any:
        function, arguments, _, members, pairs = items
        self.fill(made := function(*arguments), items)
        for member in members:
            made.append(member)
        for key, member in pairs:
            made[key] = member
        return made

    def fits(self, value: Any, items: list[Any]) -> bool:
        """If the object is made by a call of its class, this tries that call's `__init__` on it."""
        if not items:
            return True
        if not self._is_made_alike(value, items) and items[0] is type(value):
            type(value).__init__(value, *items[1])
        return self._is_made_alike(value, items)

    def _is_made_alike(self, value: Any, items: list[Any]) -> bool:
        now = self.read(value)
        return bool(now) and _are_equal([now[1], now[2] is None, *now[3:]], [items[1], items[2] is None, *items[3:]])

    def fill(self, value: Any, items: list[Any]) -> None:
        if not items or (state := items[2]) is None:
            return
        if hasattr(value, "__setstate__"):
            value.__setstate__(state)
        else:
            for attributes in state if isinstance(state, tuple) else [state]:
                set_attributes(value, dict(attributes or ()))


def _are_equal(one: list[Any], other: list[Any]) -> bool:
    try:
        return one == other
    except ValueError:  # An array has no one answer.
        return False


PLAIN, STRUCT, PICKLED = Form(), _Struct(), _Pickled()
HANDLE = Form()
"""The form of a part of a world, such as a body. Its one item is its `Reference`, if the world has one for it."""

_TWISTER_BASE = random.Random.__mro__[1]
_FORMS: dict[type, Form] = {
    list: _Items(), tuple: _Immutable(tuple), frozenset: _Immutable(frozenset), set: _Set(set), deque: _Deque(deque),
    dict: _Dict(dict), defaultdict: _Dict(defaultdict), OrderedDict: _Dict(OrderedDict), bytearray: _Bytes(bytearray),
    _TWISTER_BASE: _Random(_TWISTER_BASE),
}  # fmt: skip


class Layout(NamedTuple):
    """Where the objects of one class keep their state."""

    kind: Any
    form: Form
    has_dict: bool = False
    slots: dict[str, Any] = {}  # noqa: RUF012 (It is never changed.)
    """The descriptor of each slot, by name. To set a value through one works in a frozen class too."""


class Layouts(dict[type, Layout | None]):
    """The layout of each class, or None for one whose objects have no state to put back.

    It is not global, since a class may hold a world.
    """

    def __missing__(self, kind: type) -> Layout | None:
        self[kind] = layout = _layout_of(kind)
        return layout


def is_record(kind: type) -> bool:
    """Say whether a class is a dataclass, an attrs class, a named tuple or a msgspec struct."""
    marks = ["_fields"] if issubclass(kind, tuple) else ["__dataclass_fields__", "__attrs_attrs__", "__struct_fields__"]
    return any(hasattr(kind, mark) for mark in marks)


def is_frozen(kind: Any) -> bool:
    """Say whether a class is a record whose fields cannot be set."""
    options = getattr(kind, "__dataclass_params__", None) or getattr(kind, "__struct_config__", None)
    is_frozen_by_attrs = getattr(kind.__setattr__, "__name__", "") == "_frozen_setattrs"
    return is_frozen_by_attrs or bool(options and options.frozen)


def _layout_of(kind: type) -> Layout | None:
    if kind in _ATOMS or issubclass(kind, _CONSTANT):
        return None
    if is_named_by_reference(kind):
        return Layout(kind, HANDLE)
    if not is_record(kind) and any(base.__module__.startswith("ecs_physics.") for base in kind.__mro__):
        return None  # A shape is immutable, and a group or a snapshot is no part of the game's state.
    if (form := _form_of(kind)) is PICKLED:
        return Layout(kind, form)
    slots = {
        name: each
        for base in reversed(kind.__mro__)
        if not _is_native(base)
        for name, each in vars(base).items()
        if isinstance(each, types.MemberDescriptorType) and name not in ("__dict__", "__weakref__")
    }
    return Layout(kind, form, bool(kind.__dictoffset__), slots)


def _form_of(kind: Any) -> Form:
    if issubclass(kind, msgspec.Struct):
        return STRUCT
    if (native := next(filter(_is_native, kind.__mro__), None)) is None:
        reduces = kind.__reduce__ is not object.__reduce__ or kind.__reduce_ex__ is not object.__reduce_ex__
        return PICKLED if reduces and not is_record(kind) else PLAIN
    if kind is np.ndarray:
        return _Array()
    if native.__module__.startswith("numpy.random") and native is np.random.Generator:
        return _Generator(native)
    return _FORMS.get(native, PICKLED)


def _is_native(kind: type) -> bool:
    """Whether a class is written in C, and has state of its own."""
    has_own_new = isinstance(vars(kind).get("__new__"), types.BuiltinFunctionType)
    is_in_c = has_own_new or bool(kind.__flags__ & _NOT_FROM_A_CLASS_STATEMENT)
    return is_in_c and kind.__basicsize__ > object.__basicsize__
