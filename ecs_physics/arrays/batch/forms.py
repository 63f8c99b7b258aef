"""The shapes that a batch's bodies have in its copies. Each is kept once, under a number, while a copy has it."""

import math
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecs_physics.components.shape import Shape, compiled, inertia_of_shape, sensor_layers_of
from ecs_physics.core.geometry import Chain, TileGrid
from ecs_physics.core.interrupts import atomically
from ecs_physics.engine.copies import Copies
from ecs_physics.engine.layout import NO_BODY

FACTS = np.dtype(
    [
        *[(name, "f8") for name in ("mass", "gyration")],
        ("centre", "c16"),
        *[(name, "f8") for name in ("friction", "restitution", "first_friction")],
    ]
)
"""A form's `Inertia`, the friction and the restitution of all its parts or else NaN, and what `frictions` reads."""

LEAST_TO_SWEEP = 1 << 18
"""Bytes of new forms. Until there are more, no search is made for those that have gone out of use."""
BYTES_A_FORM = 512
"""Beside its pieces."""


class Form(NamedTuple):
    """A shape, or one whose chain or grid has other points or numbers."""

    shape: Shape | None
    pieces: bytes
    contents: bytes = b""
    """The bytes of the array of points or numbers, if there is one."""
    layout: tuple[str, tuple[int, ...]] = ("", ())
    """The type and the shape of that array."""

    def whole(self) -> Shape | None:
        """Return the shape, with the contents in it."""
        if self.shape is None or not self.contents:
            return self.shape
        return with_contents(self.shape, np.frombuffer(self.contents, self.layout[0]).reshape(self.layout[1]))


def with_contents(shape: Shape, contents: NDArray[Any]) -> Shape:
    """Return a shape whose one grid has other numbers or, if it has no grid, whose one chain has other points."""
    has_grid = compiled(shape).model.has_grid

    def changed(part: Any) -> Any:
        if isinstance(part, Shape):
            return part.replace(parts=list(map(changed, part.parts)))
        if isinstance(part, TileGrid):
            return TileGrid(contents, part.size, part.origin, part.tiles)
        return Chain(contents.tolist(), part.loop) if isinstance(part, Chain) and not has_grid else part

    result: Shape = changed(shape)
    return result


def friction_of(shape: Shape | None) -> float:
    """Return a shape's friction, which is its first part's if all are inner shapes, or 0 for no shape."""
    if shape is None:
        return 0.0
    inner = [part for part in shape.parts if isinstance(part, Shape)]
    return inner[0].friction if len(inner) == len(shape.parts) else shape.friction


def _common(shape: Shape | None, name: str) -> float:
    values = {getattr(each, name) for each in (shape, *shape.parts) if isinstance(each, Shape)} if shape else set()
    return float(values.pop()) if len(values) == 1 else math.nan


class Forms:
    """The forms by number. A form is for one static body, whose slot is given, or with `NO_BODY` for all the others."""

    def __init__(self, copies: Copies) -> None:
        self._copies = copies
        self.all: dict[int, Form] = {}
        self.facts = np.zeros(8, FACTS)
        """By number. Only the forms that are for no static body have any."""
        self._numbers: dict[Hashable, int] = {}
        self._keys: dict[int, Hashable] = {}
        self._free: list[int] = []
        self._pinned: set[int] = set()
        self._old_bytes = self._new_bytes = 0
        self.pin(self.number_of(NO_BODY, None))

    def pin(self, *numbers: int) -> None:
        """Keep some forms for good."""
        self._pinned.update(numbers)

    def number_of(self, slot: int, shape: Shape | None) -> int:
        """Return the number of a shape, whose layers must be the private world's. It lasts until the next `sweep`."""
        number = self._numbers.get((slot, shape))
        if number is None:
            number = self.add((slot, shape), slot, Form(shape, compiled(shape).model.pieces if shape else b""))
        return number

    def find(self, key: Hashable) -> int | None:
        """Return the number of the form that was added under a key, if it is still there."""
        return self._numbers.get(key)

    def add(self, key: Hashable, slot: int, form: Form) -> int:
        """Give a form a number."""
        number = self._free[-1] if self._free else len(self.all)
        own = sensor_layers_of(form.shape) if form.shape else {}
        layers = tuple(own[part].number if part in own else 0 for part in range(max(own) + 1)) if own else ()
        self._copies.kernel.set_form(number, slot, form.pieces, layers)
        if slot == NO_BODY:
            if number >= len(self.facts):
                self.facts = np.resize(self.facts, 2 * number)
            mass, centre, gyration = inertia_of_shape(form.shape)
            materials = _common(form.shape, "friction"), _common(form.shape, "restitution"), friction_of(form.shape)
            self.facts[number] = mass, gyration, complex(*centre), *materials
        atomically(self._file, number, key, form)
        self._new_bytes += BYTES_A_FORM + len(form.pieces)
        return number

    def _file(self, number: int, key: Hashable, form: Form) -> None:
        self.all[number], self._keys[number], self._numbers[key] = form, key, number
        if self._free and self._free[-1] == number:
            self._free.pop()

    def sweep(self) -> None:
        """Drop the forms that no copy has, if enough have been added since the last time to pay for the search."""
        copies = self._copies
        if self._new_bytes < max(LEAST_TO_SWEEP, self._old_bytes // 4, 8 * copies.traits.size):
            return
        is_used = np.zeros(len(self.all) + len(self._free) + 1, np.bool_)  # The last place is for `ORIGINAL`.
        is_used[copies.traits["form"]] = is_used[copies.static_forms] = is_used[list(self._pinned)] = True
        is_used[self._free] = True
        unused = np.flatnonzero(~is_used[:-1]).tolist()
        atomically(self._drop, unused, self._free + unused)

    def _drop(self, unused: list[int], free: list[int]) -> None:
        for number in unused:
            self._numbers.pop(self._keys.get(number), None)
            self._keys.pop(number, None)
            self.all.pop(number, None)
            self._copies.kernel.drop_form(number)
        self._free, self._new_bytes = free, 0
        self._old_bytes = sum(BYTES_A_FORM + len(form.pieces) for form in self.all.values())
