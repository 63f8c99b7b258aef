"""The state of some objects, and of all that they hold, at one moment.

A checkpoint copies nothing deeply. It lists each object that can be reached, with a shallow copy of that one's state.
To put it back is to fill each of those very objects again, so whatever was shared or cyclic stays so. The objects of
one class are read and filled together, in loops that run in C, which makes it far quicker than `copy.deepcopy`.
"""

import gc
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain, repeat
from operator import attrgetter, ior
from typing import Any, NamedTuple

from ecs_physics.systems.tracking.forms import HANDLE, PICKLED, Layout, Layouts
from ecs_physics.systems.tracking.references import Reference

_UNSET = object()
"""Stands for the value of a slot that has none."""

_dict_of: Callable[[Any], dict[str, Any]] = attrgetter("__dict__")
_run = deque[object](maxlen=0).extend


class Saved(NamedTuple):
    """One object's state."""

    layout: Layout
    items: list[Any]
    attributes: dict[str, Any]


class _Group(NamedTuple):
    """The state of some objects of one class. Each list has an entry for each object, or is empty."""

    layout: Layout
    objects: list[Any]
    items: list[list[Any]]
    dicts: list[dict[str, Any]]
    slots: list[list[Any]]
    """The values in each of the layout's slots."""
    has_unset_slots: bool

    def held(self) -> list[Any]:
        """The values in all those lists and dicts. The collector lists them several times as fast as a loop does."""
        return gc.get_referents(*self.items, *self.dicts, *self.slots)

    def put_back(self) -> list[Any]:
        """Fill the objects, and return those that can no longer take their items."""
        form, objects, misfits = self.layout.form, self.objects, []
        if form.has_items and (form is PICKLED or not form.is_fixed):
            for each, items in zip(objects, self.items, strict=True):
                if form.fits(each, items):
                    form.fill(each, items)
                else:
                    misfits.append(each)
        if self.dicts:
            tables = list(map(_dict_of, objects))
            _run(map(ior, tables, self.dicts))
            if sum(map(len, tables)) != sum(map(len, self.dicts)):
                for table, saved in zip(tables, self.dicts, strict=True):
                    _run(map(table.pop, table.keys() - saved.keys()))
        for slot, values in zip(self.layout.slots.values(), self.slots, strict=True):
            if self.has_unset_slots:
                _run(map(_set_slot, repeat(slot), objects, values))
            else:
                _run(map(slot.__set__, objects, values))
        return misfits

    def each(self) -> Iterator[tuple[object, Saved]]:
        layout, none = self.layout, repeat(dict[str, Any](), len(self.objects))
        attributes: Iterable[dict[str, Any]] = self.dicts or none
        if self.slots:
            rows = map(zip, repeat(layout.slots), zip(*self.slots, strict=True))
            in_slots = ({name: value for name, value in row if value is not _UNSET} for row in rows)
            attributes = map(ior, in_slots, attributes)
        return zip(self.objects, map(Saved, repeat(layout), self.items or repeat([]), attributes), strict=True)


def _read(layout: Layout, objects: list[Any], name: Callable[[Any], Reference | None]) -> _Group:
    form, has_unset_slots = layout.form, False
    if form is HANDLE:
        items = [[name(each)] for each in objects]
    else:
        items = list(map(form.read, objects)) if form.has_items else []
    dicts = list(map(dict.copy, map(_dict_of, objects))) if layout.has_dict else []
    try:
        slots = [list(map(slot.__get__, objects)) for slot in layout.slots.values()]
    except AttributeError:
        slots, has_unset_slots = [[_get_slot(slot, each) for each in objects] for slot in layout.slots.values()], True
    return _Group(layout, objects, items, dicts, slots, has_unset_slots)


def _get_slot(slot: Any, owner: object) -> object:
    try:
        return slot.__get__(owner)
    except AttributeError:
        return _UNSET


def _set_slot(slot: Any, owner: object, value: object) -> None:
    if value is not _UNSET:
        slot.__set__(owner, value)
    elif _get_slot(slot, owner) is not _UNSET:
        slot.__delete__(owner)


class Checkpoint:
    """The state of the objects that some lists of values lead to. `name` gives the reference to a part of a world."""

    def __init__(self, roots: Iterable[list[Any]], layouts: Layouts, name: Callable[[Any], Reference | None]) -> None:
        self._groups: list[_Group] = []
        self._tokens: list[tuple[object, Saved]] = []
        # The roots are not marked as seen, which would cost as much as to read them. To read one twice does no harm.
        pending, seen = [(values, True) for values in roots], set[int]()
        while pending:
            values, are_roots = pending.pop()
            kinds = set(map(type, values))
            for layout in filter(None, map(layouts.__getitem__, kinds)):
                objects = values if len(kinds) == 1 else [each for each in values if type(each) is layout.kind]
                if not are_roots:
                    fresh = {key: each for each in objects if (key := id(each)) not in seen}
                    seen.update(fresh)
                    objects = list(fresh.values())
                if objects:
                    self._groups.append(group := _read(layout, objects, name))
                    pending.append((group.held(), False))
        self._groups.sort(key=lambda group: group.layout.form.turn)

    @classmethod
    def of(cls, states: list[tuple[object, Saved]]) -> "Checkpoint":
        """Make a checkpoint that can only be copied from, in which mere tokens stand for the objects."""
        checkpoint = cls((), Layouts(), lambda _: None)
        checkpoint._tokens = states
        return checkpoint

    @cached_property
    def saved(self) -> dict[int, Saved]:
        """The state of each object, by its `id`. A value that is not here is constant."""
        return {id(each): saved for each, saved in self.states()}

    def states(self) -> Iterator[tuple[object, Saved]]:
        """Yield each object with its state."""
        return chain(self._tokens, *(group.each() for group in self._groups))

    def put_back(self) -> "Copier | None":
        """Fill every object again. If some must be replaced instead, return what gives each value as it should be."""
        misfits = [each for group in self._groups for each in group.put_back()]
        if not misfits:
            return None
        copier, left_out = Copier(self, None), set(map(id, misfits))
        for group in self._groups:
            staying = {id(each): each for each in group.objects if id(each) not in left_out}
            if group.layout.form is PICKLED:
                copier.made.update(staying)
            else:
                copier.targets.update(staying)
        return copier


class Copier:
    """Makes objects as a checkpoint has them. `find` gives what a reference names. With None, handles are kept."""

    def __init__(self, checkpoint: Checkpoint, find: Callable[[Reference], object] | None) -> None:
        self._saved, self._find = checkpoint.saved, find
        self.targets: dict[int, Any] = {}
        """By the `id` of an object in the checkpoint, one of its class that is to be filled, instead of a new one."""
        self.made: dict[int, Any] = {}
        self._unfilled: dict[int, Saved] = {}

    def copies(self, values: Iterable[Any]) -> list[Any]:
        """Return the copies of some values. An object that is reached twice is copied once."""
        copies = list(map(self._copy, values))
        while self._unfilled:
            self._fill(*self._unfilled.popitem(), at_once=False)
        return copies

    def _copy(self, value: Any, at_once: bool = False) -> Any:
        """The filling is put off unless the copy is needed `at_once`, so that a long chain needs no deep stack."""
        if (saved := self._saved.get(key := id(value))) is None:
            return self._find(value) if self._find and isinstance(value, Reference) else value
        kind, form, items = saved.layout.kind, saved.layout.form, saved.items
        if form is HANDLE:
            return self._find(items[0]) if self._find and items[0] else value
        if form is PICKLED and not items:
            return value
        if key not in self.made:
            if form.is_fixed:
                made = form.make(kind, self._items(saved, at_once))
            elif (made := self.targets.get(key)) is None or not form.fits(made, items):
                made = form.make(kind, items)
            if self.made.setdefault(key, made) is made:
                self._unfilled[key] = saved
        if at_once and key in self._unfilled and kind.__hash__ is not object.__hash__:
            self._fill(key, self._unfilled.pop(key), at_once)
        return self.made[key]

    def _items(self, saved: Saved, at_once: bool) -> list[Any]:
        first = saved.layout.form.needed_first(saved.items)
        return [self._copy(each, at_once or index < first) for index, each in enumerate(saved.items)]

    def _fill(self, key: int, saved: Saved, at_once: bool) -> None:
        made, (_, form, has_dict, slots) = self.made[key], saved.layout
        if not form.is_fixed:
            form.fill(made, self._items(saved, at_once))
        attributes = {name: self._copy(each, at_once) for name, each in saved.attributes.items()}
        for name, slot in slots.items():
            _set_slot(slot, made, attributes.pop(name, _UNSET))
        if has_dict:
            table = vars(made)
            table.update(attributes)
            _run(map(table.pop, table.keys() - attributes.keys()))
