"""Layers, and the table of a world's 32."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import Any, TypeAlias

from ecs_physics.core import checks
from ecs_physics.core.errors import InvalidValueError, LayerError
from ecs_physics.core.handles import Handle, foreign, stale
from ecs_physics.core.weak_table import WeakTable

LAYER_COUNT = 32
EVERY_LAYER = 0xFFFF_FFFF
DEFAULT_NAME = "default"

LayerKey: TypeAlias = tuple[int, int, str]
"""A layer's number, generation and name."""


class Layer(Handle):
    """One of a world's 32 layers, made by `World.create_layer`. It is not an integer: `mask` is its bit."""

    __slots__ = ("_bit", "_key", "_table")

    def __init__(self, key: LayerKey) -> None:
        if not (isinstance(key, tuple) and len(key) == 3):
            raise InvalidValueError(f"a Layer is made by world.create_layer(name), not by Layer({checks.show(key)})")
        self._key, self._bit = key, 1 << (key[0] - 1)
        self._table: LayerTable | None = None

    @property
    def number(self) -> int:
        """The layer's number, from 1 to 32."""
        return self._key[0]

    @property
    def generation(self) -> int:
        """The counter that tells this layer from others that have had its number."""
        return self._key[1]

    @property
    def name(self) -> str:
        """The layer's name, which is unique among a world's live layers."""
        return self._key[2]

    @property
    def mask(self) -> int:
        """The layer's bit, `1 << (number - 1)`. A destroyed layer has none, since its number may be reused."""
        if self._table is None:
            raise stale(self)
        return self._bit

    @property
    def alive(self) -> bool:
        """Whether the layer exists. It is False once the layer is destroyed, or its world is closed."""
        return self._table is not None

    def __repr__(self) -> str:
        return f"<Layer {self.number} {self.name!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return (Layer, (self._key,)) if self._table is None else self._table.reduce("layer", self.number)


key_of: Callable[[Layer], LayerKey] = attrgetter("_key")
"""The library's own way from a layer to its key."""

ByNumber: TypeAlias = tuple[Layer | None, ...]


class LayerTable:
    """A world's live layers, by name and by number."""

    # The kernel's short ways read this in place.
    __slots__ = ("__dict__", "__weakref__", "by_number")

    def __init__(self, reduce: Callable[[str, int], tuple[Any, ...]]) -> None:
        self.reduce = reduce
        self.by_name: dict[str, Layer] = {}
        """The live layers, in creation order."""
        self.by_number: ByNumber = (None,) * (LAYER_COUNT + 1)
        """The live layers. Each change replaces the tuple, so a hit or a contact can keep the one of its moment."""
        self.epochs: dict[int, ByNumber] = {}
        """The tables that held until each destroy of a layer, for as long as a contact from then lasts."""
        self.epoch = 0
        """The number of layers destroyed so far. Within one epoch a layer's number keeps its meaning."""
        self.generations = [0] * (LAYER_COUNT + 1)
        self._known = WeakTable[Layer]()

    def create(self, name: object) -> Layer:
        """Make a layer with the lowest free number."""
        name = checks.text("name", name)
        if name in self.by_name:
            raise LayerError(f"name {name!r} is in use by another layer; find that one with world.layer({name!r})")
        return self.create_numbered(name, self._free_numbers(name)[0])

    def create_numbered(self, name: str, number: int) -> Layer:
        """Make a layer with a name and a number that are both free."""
        self.reset([*self.keys(), (number, self.generations[number] + 1, name)])
        return self.by_name[name]

    def default(self) -> Layer:
        """Return the layer of bodies that name none. A new one takes the highest free number, out of the user's way."""
        return self.by_name.get(DEFAULT_NAME) or self.create_numbered(
            DEFAULT_NAME, self._free_numbers(DEFAULT_NAME)[-1]
        )

    def check_default(self) -> None:
        """Raise now if `default` would."""
        if DEFAULT_NAME not in self.by_name:
            self._free_numbers(DEFAULT_NAME)

    def _free_numbers(self, name: str) -> list[int]:
        free = [number for number in range(1, LAYER_COUNT + 1) if self.by_number[number] is None]
        if not free:
            advice = "give the body a LayerMembership" if name == DEFAULT_NAME else "destroy one first"
            raise LayerError(f"no room for the layer {name!r}: all {LAYER_COUNT} layers are in use; {advice}")
        return free

    def at(self, epoch: int) -> ByNumber:
        """Return the layers by number as they were in an epoch."""
        return self.epochs.get(epoch, self.by_number)

    def without(self, layer: Layer, epochs_in_use: Iterable[int]) -> tuple[list[LayerKey], int, dict[int, ByNumber]]:
        """Return the arguments of `become` that free a layer's number, which starts a new epoch."""
        keys = [key for key in self.keys() if key != layer._key]
        return keys, self.epoch + 1, {epoch: self.at(epoch) for epoch in epochs_in_use}

    def become(self, keys: list[LayerKey], epoch: int, epochs: dict[int, ByNumber]) -> None:
        """Set the live layers and the epochs."""
        self.epoch, self.epochs = epoch, epochs
        self.reset(keys)

    def keys(self) -> list[LayerKey]:
        """Return the keys of the live layers, in creation order."""
        return [layer._key for layer in self.by_name.values()]

    def handle(self, key: LayerKey) -> Layer:
        """Return the one handle, live or not, that has this key."""
        layer = self._known.get(key)
        if layer is None:
            layer = self._known[key] = Layer(key)
        return layer

    def adopt_by_name(self, keys: Iterable[LayerKey]) -> None:
        """Let each of these keys stand for the live layer that has its name, if there is one."""
        for key in keys:
            if key[2] in self.by_name:
                self._known[key] = self.by_name[key[2]]

    def table_of(self, keys: Iterable[LayerKey]) -> ByNumber:
        """Return the layers with these keys, live or not, by number."""
        by_number = {key[0]: self.handle(key) for key in keys}
        table = tuple(by_number.get(number) for number in range(LAYER_COUNT + 1))
        return self.by_number if table == self.by_number else table

    def mask_of(self, name: str, layers: Iterable[Layer]) -> int:
        """Return the bits of some layers, each of which must be a live layer of this world."""
        mask = 0
        for layer in layers:
            if layer._table is not self:
                self.own(name, layer)
            mask |= layer._bit
        return mask

    def reset(self, keys: Iterable[LayerKey]) -> None:
        """Make exactly these layers live."""
        layers = {self.handle(key): key for key in keys}
        for layer in self.by_name.values():
            layer._table = None
        by_number: list[Layer | None] = [None] * (LAYER_COUNT + 1)
        for layer, key in layers.items():
            layer._key, layer._bit, layer._table, by_number[key[0]] = key, 1 << (key[0] - 1), self, layer
            self.generations[layer.number] = max(self.generations[layer.number], layer.generation)
        self.by_name, self.by_number = {layer.name: layer for layer in layers}, tuple(by_number)

    def own(self, name: str, layer: object) -> Layer:
        """Return an argument that must be a live layer of this world."""
        if not isinstance(layer, Layer):
            raise not_a_layer(name, layer)
        if layer._table is not self:
            raise stale(layer) if layer._table is None else foreign(name, layer)
        return layer


def keys_in(table: ByNumber) -> tuple[LayerKey, ...]:
    """The keys of the layers in a table, under the numbers that they have there."""
    return tuple((number, *layer._key[1:]) for number, layer in enumerate(table) if layer)


def check_same_world(a: Layer, name: str, b: Layer) -> None:
    """Raise if two live layers are of different worlds."""
    if a.alive and b.alive and a._table is not b._table:
        raise foreign(name, b)


def not_a_layer(name: str, value: object) -> InvalidValueError:
    """The error for a name or a number where a layer belongs."""
    return checks.refuse(name, "a Layer, from world.create_layer(name) or world.layer(name)", value)
