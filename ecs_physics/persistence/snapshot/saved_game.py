"""The tracked components in a snapshot's bytes. Msgspec writes and checks these types, which are stored by position.

Each value says what class it is of, so it comes back exactly as it was, whatever its field's annotation. Reading makes
objects only of the classes that the caller has given, and sets their attributes without calling their `__init__`.
"""

import enum
import math
from collections.abc import Iterable
from typing import Annotated, Any, NamedTuple, TypeAlias

import msgspec
import numpy as np

from ecs_physics.components.body import Body
from ecs_physics.components.character import Character
from ecs_physics.components.joints import Joint
from ecs_physics.components.user_data import UserData
from ecs_physics.core.errors import SceneError
from ecs_physics.core.layers import Layer
from ecs_physics.core.subclasses import set_attributes
from ecs_physics.persistence.snapshot import classes
from ecs_physics.persistence.snapshot.classes import Catalogue, ClassMismatchError, ClassName, allows, defaults_of
from ecs_physics.persistence.snapshot.values import Link, Node, Value, Values, fields_of, sorted_kinds
from ecs_physics.systems.base import Validated, are_distinct, require
from ecs_physics.systems.tracking import references
from ecs_physics.systems.tracking.checkpoint import Checkpoint, Saved
from ecs_physics.systems.tracking.forms import BIT_GENERATORS, Layouts
from ecs_physics.systems.tracking.game import Column, Game, Seats
from ecs_physics.systems.tracking.references import Reference, ToBody, ToCharacter, ToJoint, ToLayer
from ecs_physics.systems.tracking.system import can_track

Index: TypeAlias = Annotated[int, msgspec.Meta(ge=0)]
Entity: TypeAlias = Annotated[int, msgspec.Meta(gt=0, lt=1 << 62)]

_HANDLES: dict[type, type] = {ToBody: Body, ToJoint: Joint, ToLayer: Layer, ToCharacter: Character}


class Binary(msgspec.Struct, array_like=True, tag="b"):
    """Bytes. Msgspec cannot tell them from text in a union."""

    data: bytes


class Pointer(msgspec.Struct, array_like=True, tag="p"):
    """A mutable object, which several values may hold."""

    index: Index


class Object(msgspec.Struct, array_like=True, tag="o"):
    """A `Node`, with the values of the attributes that its heading names."""

    heading: Index
    items: list["SavedValue"]
    attributes: list["SavedValue"]


SavedValue: TypeAlias = (
    bool | int | float | str | Binary | Pointer | Object | ToBody | ToJoint | ToLayer | ToCharacter | None
)


class Heading(NamedTuple):
    """What some objects of one class have in common."""

    kind: ClassName
    fields: list[str]
    """Those that the class declared. One that it has gained since gets its default, and a lost one is dropped."""
    attributes: list[str]
    unchecked: list[str]
    """The attributes whose annotation did not allow their values even then, as when a field of `int` holds 2.5."""


class SavedColumn(NamedTuple):
    """A `Column`."""

    kind: ClassName
    entities: list[Entity]
    components: list[SavedValue]
    has_aliases: bool
    """Whether `type_alias` has filed something there that is not of the class."""


class SavedGame(NamedTuple):
    """A `Game`, with the fields of its `Seats`."""

    kinds: list[ClassName]
    headings: list[Heading]
    objects: list[Object]
    columns: list[SavedColumn]
    bodies: list[tuple[int, Entity]]
    joints: list[tuple[int, Entity]]
    next_entity: Entity
    doomed: list[Entity]
    ranks: list[tuple[Entity, Entity]]


def _kind_of(value: object) -> type:
    return value.kind if isinstance(value, (Node, Link)) else _HANDLES.get(type(value), type(value))


class _Writer:
    def __init__(self) -> None:
        self.headings: list[Heading] = []
        self.objects: list[Object] = []
        self._headings: dict[object, tuple[int, dict[str, Any]]] = {}
        self._indices: dict[int, int] = {}
        self._named: dict[ClassName, type] = {}

    def name(self, kind: type) -> ClassName:
        if self._named.setdefault(name := classes.name_of(kind), kind) is not kind:
            raise SceneError(f"two tracked classes are both named {kind.__module__}.{kind.__qualname__}; rename one")
        return name

    def value(self, value: Value) -> Any:
        if not isinstance(value, (Node, Link)):
            return Binary(value) if type(value) is bytes else value
        if isinstance(value, Node) and not value.source:
            return self._object(value)
        if (index := self._indices.setdefault(value.source, len(self.objects))) == len(self.objects):
            self.objects.append(_UNWRITTEN)
        if isinstance(value, Node) and self.objects[index] is _UNWRITTEN:
            self.objects[index] = self._object(value)
        return Pointer(index)

    def _object(self, node: Node) -> Object:
        if (key := (node.kind, *node.attributes)) not in self._headings:
            self._headings[key] = len(self.headings), classes.hints_of(node.kind, {}) if node.attributes else {}
            self.headings.append(Heading(self.name(node.kind), [*defaults_of(node.kind)], [*node.attributes], []))
        index, hints = self._headings[key]
        unchecked = self.headings[index].unchecked
        for name, value in node.attributes.items():
            if name not in unchecked and not (name in hints and allows(hints[name], _kind_of(value))):
                unchecked.append(name)
        return Object(index, [*map(self.value, node.items)], [*map(self.value, node.attributes.values())])


_UNWRITTEN = Object(0, [], [])


def to_saved(game: Game) -> SavedGame:
    """Return what is saved of a game, or raise `SceneError` for a value that cannot be."""
    writer, columns = _Writer(), []
    for kind, values in Values(game).columns.items():
        has_aliases = not all(issubclass(_kind_of(each), kind) for each in values)
        columns.append(
            SavedColumn(writer.name(kind), game.columns[kind].entities, [*map(writer.value, values)], has_aliases)
        )
    kinds = [*map(writer.name, sorted_kinds(game.kinds))]
    bodies, joints, ranks = (sorted(each.items()) for each in (game.seats.bodies, game.seats.joints, game.seats.ranks))
    return SavedGame(
        kinds,
        writer.headings,
        writer.objects,
        columns,
        bodies,
        joints,
        game.seats.next_entity,
        game.seats.doomed,
        ranks,
    )


def from_saved(data: msgspec.Raw, given: Iterable[type], known: Validated) -> Game:
    """Return the game in some bytes, whose bodies and joints have been validated, or raise if it is unsound."""
    saved, catalogue = msgspec.msgpack.decode(data, type=SavedGame), Catalogue(given)
    kinds = tuple(catalogue.find(each, is_tracked=True) for each in saved.kinds)
    require(kinds and all(map(can_track, kinds)) and are_distinct(kinds), "the tracked types")
    seats = Seats(dict(saved.bodies), dict(saved.joints), saved.next_entity, saved.doomed, dict(saved.ranks))
    require(seats.bodies.keys() == known.bodies.keys() and are_distinct(seats.bodies.values()), "the bodies' entities")
    require(seats.joints.keys() == {joint.id for joint in known.joints}, "the joints' entities")
    reader, columns = _Reader(saved, catalogue, known), dict[type, Column]()
    for name, entities, values, has_aliases in saved.columns:
        kind = catalogue.find(name)
        if not (can_track(kind) and set(kinds).intersection(kind.__mro__)):
            raise ClassMismatchError(
                f"the snapshot has {kind.__name__} as a subclass of a tracked class, and it is none"
            )
        require(kind not in columns and are_distinct(entities) and len(entities) == len(values) > 0, "the components")
        columns[kind] = Column(entities, [*map(reader.value, values)])
        is_checked = not has_aliases or issubclass(kind, UserData)
        require(all(each is not None for each in values), "a component")
        require(not is_checked or all(issubclass(reader.kind_of(each), kind) for each in values), "a component")
    game = Game(kinds, columns, Checkpoint.of(reader.states), seats)
    try:
        game.detached()
    except Exception as error:  # It has run the `__hash__` of the user's classes, and the checks of numpy's.
        raise ValueError(f"a tracked value cannot be as given ({error!r})") from None
    return game


class _Reader:
    """Turns saved values into those of a checkpoint, in which a token stands for each object."""

    def __init__(self, saved: SavedGame, catalogue: Catalogue, known: Validated) -> None:
        self._saved, self._catalogue, self._known, self._layouts = saved, catalogue, known, Layouts()
        self._kinds = [catalogue.find(heading.kind) for heading in saved.headings]
        self._fields = [defaults_of(kind) for kind in self._kinds]
        self._joint_ids = {joint.id for joint in known.joints}
        self._tokens = [object() for _ in saved.objects]
        self.states: list[tuple[object, Saved]] = []
        for token, each in zip(self._tokens, saved.objects, strict=True):
            # Tuples that hold one another many times over could take for ever to hash.
            require(self._kinds[each.heading] not in (tuple, frozenset), "a tuple")
            self.states.append((token, self._state(each)))

    def kind_of(self, value: SavedValue) -> type:
        if isinstance(value, (Object, Pointer)):
            return self._kinds[(self._saved.objects[value.index] if isinstance(value, Pointer) else value).heading]
        return bytes if isinstance(value, Binary) else _kind_of(value)

    def value(self, value: SavedValue) -> Any:
        if isinstance(value, Object):
            kind = self._kinds[value.heading]
            if self._layouts[kind] is None:
                return _constant(kind, [*map(self.value, value.items)])
            state = self._state(value)
            # An array's shape is needed before the array is made, so it must be a true tuple.
            token = tuple(state.items) if kind is tuple and state.items else object()
            self.states.append((token, state))
            return token
        if isinstance(value, Reference):
            return references.validated(value, self._known, self._joint_ids)
        if isinstance(value, Pointer):
            return self._tokens[value.index]
        return value.data if isinstance(value, Binary) else value

    def _state(self, saved: Object) -> Saved:
        kind, fields = self._kinds[saved.heading], self._fields[saved.heading]
        heading = self._saved.headings[saved.heading]
        if (layout := self._layouts[kind]) is None or fields_of(layout) is None:
            raise ClassMismatchError(f"the snapshot has objects of {kind.__name__}, which cannot be saved now")
        items, attributes, hints = [*map(self.value, saved.items)], {}, self._catalogue.hints.get(kind, {})
        for name, value in zip(heading.attributes, saved.attributes, strict=True):
            if name not in fields and (name in heading.fields or not (layout.has_dict or name in layout.slots)):
                continue
            if name in hints and name not in heading.unchecked and not allows(hints[name], self.kind_of(value)):
                raise ClassMismatchError(
                    f"{kind.__name__}.{name} was saved as {self.kind_of(value).__name__}, which its annotation does "
                    "not allow; allow that too, or give the field a new name and a default"
                )
            attributes[name] = self.value(value)
        for name, default in fields.items():
            if name not in heading.fields and name not in attributes:
                if default is None:
                    raise ClassMismatchError(f"{kind.__name__}.{name} is not in the snapshot; give the field a default")
                attributes[name] = self._default(Saved(layout, items, attributes), default)
        if issubclass(kind, tuple) and fields:
            items = [attributes.pop(name) for name in fields]
        self._check(kind, items, attributes)
        return Saved(layout, items, attributes)

    def _check(self, kind: type, items: list[Any], attributes: dict[str, Any]) -> None:
        """Refuse what would crash or ask for any amount of memory. To make the objects once finds the rest."""
        if issubclass(kind, np.ndarray):
            dtype, shape, data = items
            shape = msgspec.convert(shape, tuple[Index, ...]) if type(shape) is tuple else ()
            require(isinstance(dtype, np.dtype) and len(data) == dtype.itemsize * math.prod(shape), "an array")
            items[1] = shape
        elif issubclass(kind, np.random.Generator):
            require(items[0] in BIT_GENERATORS, "a generator")
        elif issubclass(kind, dict):
            require(items[0] in (None, *classes.FACTORIES), "a dict")
        elif issubclass(kind, UserData):
            require("value" in attributes, "a UserData")

    def _default(self, state: Saved, default: Any) -> object:
        """Each restore gets a copy of it. Only attrs passes the object, which has just its plain values."""
        owner: object = None
        if hasattr(state.layout.kind, "__attrs_attrs__"):
            owner = object.__new__(state.layout.kind)
            set_attributes(owner, {name: each for name, each in state.attributes.items() if type(each) is not object})
        value = default(owner)
        checkpoint = Checkpoint([[value]], self._layouts, lambda _: None)
        self.states += checkpoint.states()
        return value


def _constant(kind: type, items: list[Any]) -> object:
    """Undo `values._constant`."""
    if kind is msgspec.UnsetType:
        return msgspec.UNSET
    if kind is np.generic:
        (scalar,) = np.frombuffer(items[1], items[0])
        return scalar
    if kind is str:
        return msgspec.convert(items[0], bytes).decode(errors="surrogatepass")
    text = msgspec.convert(items[0], str)
    if issubclass(kind, enum.Enum):
        try:
            return kind(int(text, 16)) if issubclass(kind, enum.Flag) else kind[text]
        except (KeyError, ValueError):
            raise ClassMismatchError(f"the snapshot has {kind.__name__}.{text}, which the enum lacks") from None
    if kind is np.dtype:
        require(not (dtype := dtype_from(text)).hasobject, "an array")
        return dtype
    if kind is type:
        return {each.__name__: each for each in classes.FACTORIES}[text]
    if kind is not int and kind not in classes.SCALARS:
        raise ClassMismatchError(f"the snapshot has {kind.__name__} as an enum, and it is none")
    return int(text, 16) if kind is int else msgspec.convert(text, kind)


def dtype_from(text: str) -> np.dtype[Any]:
    """Return the dtype that some saved text describes."""
    try:
        return np.lib.format.descr_to_dtype(msgspec.json.decode(text))
    except (SyntaxError, Warning) as error:  # Numpy parses the text, and warns of names that it has given up.
        raise ValueError(error) from None
