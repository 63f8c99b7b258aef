"""A game's tracked values as trees, which its bytes, its hash and the search for a difference all read."""

import enum
import functools
import hashlib
import math
import random
from typing import Any, NamedTuple, TypeAlias

import msgspec
import numpy as np

from ecs_physics.core.errors import SceneError
from ecs_physics.persistence.snapshot.classes import FACTORIES, SCALARS, defaults_of
from ecs_physics.storage.ordering import in_order
from ecs_physics.systems.tracking.checkpoint import Saved
from ecs_physics.systems.tracking.forms import HANDLE, PICKLED, Layout, is_frozen, is_record
from ecs_physics.systems.tracking.game import Game
from ecs_physics.systems.tracking.references import Reference, ToBody, ToCharacter, ToJoint, ToLayer, ToWorld

_LONGEST_KEY = 256
_CACHED_HASH = "_attrs_cached_hash"
_PLAIN = {bool, int, float, str, bytes, type(None)}
_WRITABLE_BASES = list, tuple, set, frozenset, dict, bytearray, np.ndarray, random.Random, np.random.Generator
_WRITABLE = (
    "a record such as a dataclass, a plain value, an enum, a list, a tuple, a set, a dict, a Vec2, a handle, "
    "a numpy array or a random generator"
)

_encode = msgspec.msgpack.Encoder().encode


class Node(NamedTuple):
    """A value that MessagePack has no type for."""

    kind: type
    items: list["Value"]
    """As its `Form` has them, but that a set's are sorted and a named tuple's are attributes."""
    attributes: dict[str, "Value"]
    key: msgspec.Raw
    """It is equal for equal values in any process, whichever objects they share."""
    source: int
    """The `id` of the object, or 0 if it is immutable, so that it cannot matter what else holds it."""


class Link(NamedTuple):
    """A tracked component that another value holds."""

    kind: type
    source: int
    place: int
    """Where its first entity is among the rows, or -1 if that is about to be deleted."""


Value: TypeAlias = bool | int | float | str | bytes | Node | Link | Reference | None


class Row(NamedTuple):
    """An entity that has a tracked component."""

    entity: int
    owner: tuple[str, int] | None
    """The kind and the id of its body, or else of its first joint."""
    components: dict[type, Value]


class _UnwritableError(Exception):
    def __init__(self, cause: str) -> None:
        self.cause, self.path, self.field = cause, "", ""


def key_of_value(value: Value) -> object:
    """Return plain data that is equal for equal values. It leaves out entity ids, slots and generations."""
    if type(value) in _PLAIN:
        return value if value == value else math.nan  # Processors differ in the bits of the NaN that they make.
    match value:
        case Node():
            return value.key
        case Link(kind, _, place):
            return 0, kind.__name__, place
        case ToLayer((number, _, name)):
            return 1, number, name
        case ToBody(number, remains) | ToJoint(number, remains):
            return 2, type(value) is ToBody, number, remains is None
        case ToCharacter(number):
            return 3, number
    return value


def bytes_of(value: Value) -> bytes:
    """Return bytes that are equal exactly for equal values."""
    return _encode(key_of_value(value))


def sorted_kinds(kinds: Any) -> list[type]:
    """Put some classes in an order that is the same in every process."""
    return sorted(kinds, key=lambda kind: (kind.__name__, kind.__qualname__, kind.__module__))


class Values:
    """The trees of one game's components. It raises `SceneError` for a value that cannot be written."""

    def __init__(self, game: Game) -> None:
        self._saved, self._nodes, self._fields = game.checkpoint.saved, dict[int, Node | None](), dict[type, Any]()
        seats, doomed = game.seats, set(game.seats.doomed)
        entities = in_order(game.holders() - doomed, seats.ranks)
        places, kinds = {entity: place for place, entity in enumerate(entities)}, sorted_kinds(game.columns)
        self._links: dict[int, Link] = {}
        is_mutable = functools.cache(lambda kind, form: not (form.is_fixed or form is HANDLE or is_frozen(kind)))
        for kind in kinds:
            for entity, component in zip(*game.columns[kind], strict=True):
                if (saved := self._saved.get(id(component))) and is_mutable(*saved.layout[:2]):
                    link = self._links.get(id(component))
                    if link is None or link.place < 0:
                        self._links[id(component)] = Link(saved.layout.kind, id(component), places.get(entity, -1))
        self.columns = {
            kind: [self._component(kind, entity, each) for entity, each in zip(*game.columns[kind], strict=True)]
            for kind in kinds
        }
        owners = {entity: ("joint", key) for key, entity in sorted(seats.joints.items(), reverse=True)}
        owners |= {entity: ("body", key) for key, entity in seats.bodies.items() if entity in places}
        self.rows = [Row(entity, owners.get(entity), {}) for entity in entities]
        """In esper's order, without the entities whose delete is deferred."""
        for kind, values in self.columns.items():
            for entity, value in zip(game.columns[kind].entities, values, strict=True):
                if entity in places:
                    self.rows[places[entity]].components[kind] = value

    def digested(self) -> bytes:
        """Return what the game adds to the world's hash, which is nothing if no entity has a tracked component."""
        return b"".join(
            _encode((row.owner, [(kind.__name__, key_of_value(each)) for kind, each in row.components.items()]))
            for row in self.rows
        )

    def _component(self, kind: type, entity: int, component: object) -> Value:
        try:
            return self._value(component, is_component=True)
        except RecursionError:
            cause, place = "is nested too deeply", kind.__name__
        except _UnwritableError as error:
            cause, place = error.cause, kind.__name__ + error.path
            place += "" if place.startswith(error.field) and "." not in error.path[1:] else f" ({error.field})"
        raise SceneError(
            f"{place} of entity {entity} cannot be saved or hashed, as it {cause}. It still rolls back in "
            "memory. Move what is no state of the game, such as an image, to a component that is not tracked"
        )

    def _value(self, value: Any, *, is_component: bool = False) -> Value:
        kind = type(value)
        if kind is float or kind is bool or value is None or kind is bytes:
            return value  # type: ignore[no-any-return]
        if kind is int:
            return value if -(2**63) <= value < 2**64 else _node(int, [hex(value)])
        if kind is str:
            return value if value.isascii() else _text(value)
        if (saved := self._saved.get(key := id(value))) is None:
            return _constant(value)
        if saved.layout.form is HANDLE:
            return _constant(saved.items[0])
        if key in self._links and not is_component:
            return self._links[key]
        if key not in self._nodes:
            self._nodes[key] = None
            self._nodes[key] = self._object(saved, 0 if issubclass(saved.layout.kind, (tuple, frozenset)) else key)
        if (node := self._nodes[key]) is None:
            raise _UnwritableError("is part of a cycle; only a tracked component may be held by what it holds")
        return node

    def _object(self, saved: Saved, source: int) -> Node:
        kind, items, attributes = saved.layout.kind, saved.items, saved.attributes
        if kind not in self._fields:
            self._fields[kind] = fields_of(saved.layout)
        if (fields := self._fields[kind]) is None:
            having = f" with the attributes {', '.join(attributes)}" if attributes else ""
            raise _UnwritableError(f"is of the class {kind.__name__}{having}, and is not {_WRITABLE}")
        if fields and issubclass(kind, tuple):
            items, attributes = [], dict(zip(fields, items, strict=False)) | attributes
        if _CACHED_HASH in attributes:
            attributes = attributes | {_CACHED_HASH: None}
        names, named = fields if attributes.keys() == fields.keys() else _names_of(kind, fields, attributes), {}
        for name in names:
            try:
                named[name] = self._value(attributes[name])
            except _UnwritableError as error:
                error.path, error.field = f".{name}{error.path}", error.field or f"{kind.__name__}.{name}"
                raise
        return _node(kind, self._items(kind, items) if items else [], named, source)

    def _items(self, kind: type, items: list[Any]) -> list[Value]:
        values: list[Value] = []
        if issubclass(kind, np.ndarray) and items[0].hasobject:
            raise _UnwritableError("is an array of objects, and not of numbers")
        if issubclass(kind, dict):
            if items[0] not in (None, *FACTORIES):
                raise _UnwritableError("is a defaultdict whose factory is not a built-in class, such as list or int")
            values.append(items[0] and _node(type, [items[0].__name__]))
        try:
            for each in items[len(values) :]:
                values.append(self._value(each))
        except _UnwritableError as error:
            error.path = (f"[{len(values)}]" if issubclass(kind, (list, tuple)) else "[...]") + error.path
            raise
        return sorted(values, key=bytes_of) if issubclass(kind, (set, frozenset)) else values


def _names_of(kind: type, fields: dict[str, Any], attributes: dict[str, Any]) -> list[str]:
    """The fields that are set and then the other attributes. A cached property is no state, as one peer may lack it."""
    others = sorted(attributes.keys() - fields - {"__orig_class__"})  # A call of `Stack[int]` sets that.
    others = [name for name in others if not isinstance(getattr(kind, name, None), functools.cached_property)]
    return [*filter(attributes.__contains__, fields), *others]


def fields_of(layout: Layout) -> dict[str, Any] | None:
    """Return the fields that a class declares, or None if its objects cannot be written."""
    is_writable = is_record(layout.kind) or issubclass(layout.kind, _WRITABLE_BASES)
    return defaults_of(layout.kind) if is_writable and layout.form not in (PICKLED, HANDLE) else None


def _node(kind: type, items: list[Value], attributes: dict[str, Value] | None = None, source: int = 0) -> Node:
    attributes = attributes or {}
    key = _encode(
        (kind.__name__, [*map(key_of_value, items)], [*attributes], [*map(key_of_value, attributes.values())])
    )
    if len(key) > _LONGEST_KEY:
        key = _encode((4, hashlib.blake2b(key, digest_size=16).digest()))
    return Node(kind, items, attributes, msgspec.Raw(key), source)


def _text(text: str) -> Value:
    try:
        text.encode()
    except UnicodeEncodeError:  # A file's name can have half of a surrogate pair.
        return _node(str, [text.encode(errors="surrogatepass")])
    return text


def _constant(value: Any) -> Value:
    kind = type(value)
    if isinstance(value, Reference) and kind is not ToWorld:
        return value
    if isinstance(value, enum.Enum):
        return _node(kind, [hex(value.value) if isinstance(value, enum.Flag) else value.name])
    if kind in SCALARS:
        return _node(kind, [msgspec.to_builtins(value)])
    if isinstance(value, np.generic) and not value.dtype.hasobject:
        array = np.asarray(value)
        return _node(np.generic, [_constant(array.dtype), array.tobytes()])
    if isinstance(value, np.dtype) and not value.hasobject:
        return _node(np.dtype, [msgspec.json.encode(np.lib.format.dtype_to_descr(value)).decode()])
    if value is msgspec.UNSET:
        return _node(kind, [])
    if value is None:
        raise _UnwritableError("is a handle that has never been in this world")
    what = "the World" if kind is ToWorld else "a class" if isinstance(value, type) else f"of the class {kind.__name__}"
    raise _UnwritableError(f"is {what}, and is not {_WRITABLE}")
