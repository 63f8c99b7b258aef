"""Finds the layers, shapes and bodies that a scene refers to by name."""

import unicodedata
from collections.abc import Mapping
from typing import Generic, TypeVar

from ecs_physics.core import checks
from ecs_physics.core.layers import DEFAULT_NAME, LAYER_COUNT, Layer, LayerTable
from ecs_physics.persistence.scene import types
from ecs_physics.persistence.scene.faults import Fault, Within, advice, quoted

Named = TypeVar("Named")


class Names(Generic[Named]):
    """An accent may be one character with its letter, or two. Both look alike, so both find the name."""

    def __init__(self, kind: str, known: Mapping[str, Named], remedy: str = "") -> None:
        self._kind, self._known, self._remedy = kind, known, remedy
        self._composed: dict[str, Named] = {}

    def find(self, name: str, step: str | int) -> Named:
        """What has this name. `step` is the key or index under which the name stands."""
        if name in self._known:
            return self._known[name]
        self._composed = self._composed or {_composed(key): value for key, value in self._known.items()}
        if _composed(name) in self._composed:
            return self._composed[_composed(name)]
        raise Fault(f"no {self._kind} is named {quoted(name)}{advice(name, self._known, self._remedy)}", step)


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name) if len(name) <= 1000 else name  # A heap of accents sorts slowly.


class SceneLayers:
    """Creates a scene's layers in their order. Those without a number take the lowest that no other asks for.

    If the world has layers already, those with a listed name are used, and a number that is taken gives way.
    """

    def __init__(self, table: LayerTable, entries: list[str | types.Layer]) -> None:
        had = dict(table.by_name)
        if len(entries) > LAYER_COUNT:
            raise Fault(f"there may be at most {LAYER_COUNT} layers, got {len(entries):,}", "layers")
        layers = [types.Layer(entry) if isinstance(entry, str) else entry for entry in entries]
        free = (number for number in range(1, LAYER_COUNT + 1) if all(layer.number != number for layer in layers))
        for index, layer in enumerate(layers):
            with Within("layers", index):
                number = next(free) if layer.number is None else checks.whole("number", layer.number, 1, LAYER_COUNT)
                if layer.name in had:
                    continue
                if had and table.by_number[number]:
                    table.create(layer.name)
                    continue
                if checks.text("name", layer.name) in table.by_name:
                    raise Fault(f"the layer {quoted(layer.name)} is there more than once")
                if other := table.by_number[number]:
                    raise Fault(f"the number {number} is that of the layer {quoted(other.name)} too", "number")
                table.create_numbered(layer.name, number)
        self._table, self._names = table, Names("layer", table.by_name, 'list it in "layers"')

    def find(self, name: str, step: str | int) -> Layer:
        """A listed layer, or the default one, which need not be listed."""
        return self._table.default() if name == DEFAULT_NAME else self._names.find(name, step)
