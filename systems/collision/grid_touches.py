"""Remembers how the grids were when their touches began, since an `ended` names the cell of its `began`."""

from collections.abc import Iterable
from typing import TypeAlias

from ecs_physics.components.body import state_of
from ecs_physics.components.events import BEGAN, ENDED, Contact, StepEvents, details_of, set_places
from ecs_physics.components.grid_place import KnownCell, Places, cell_of, place_of
from ecs_physics.core.geometry.chunks import Cell
from ecs_physics.core.memo import new
from ecs_physics.engine.protocol import PairKey, Touch
from ecs_physics.engine.touch_rows import KEY, NUMBERS, ROW_SIZE

Met: TypeAlias = dict[PairKey, tuple[Places, Touch]]
SavedCells: TypeAlias = list[tuple[PairKey, Cell | None]]

_ANY_TOUCH = Touch._make([0] * len(Touch._fields))


class TouchCells:
    """The open touches with a grid, and those that the last step with events closed, as a snapshot keeps them."""

    __slots__ = ("closed", "open")

    def __init__(self, still_open: Met, closed: Met) -> None:
        self.open, self.closed = still_open, closed

    def saved(self) -> list[SavedCells]:
        """Return both as bytes hold them. Only now are the cells worked out."""
        return [[(key, cell_of(*met[key])) for key in sorted(met)] for met in (self.open, self.closed)]

    @classmethod
    def from_saved(cls, saved: tuple[SavedCells, SavedCells]) -> "TouchCells":
        """Undo `saved`."""
        both: list[Met] = [{key: ((KnownCell(cell), None), _ANY_TOUCH) for key, cell in cells} for cells in saved]
        return cls(*both)


NO_CELLS = TouchCells({}, {})


class GridTouches:
    """The places of the open touches that have a grid. Where none is known, the present grids stand in."""

    __slots__ = ("closed", "ids", "open")

    def __init__(self, ids: set[int]) -> None:
        self.ids = ids
        """The live bodies that have a grid."""
        self.open: Met = {}
        self.closed: Met = {}
        """Those that the last step with events closed."""

    def take(self, events: StepEvents) -> dict[tuple[int, PairKey], Places]:
        """Take up a step's events, and return the places of those that have a grid, by their kind and their key."""
        ids, found, self.closed = self.ids, dict[tuple[int, PairKey], Places](), {}
        for kind, (rows, bodies) in enumerate(zip(events.rows, events.bodies, strict=True)):
            for index, key in enumerate(KEY.iter_unpack(rows)):
                if kind == ENDED and key in self.open:
                    self.closed[key] = self.open.pop(key)
                    found[kind, key] = self.closed[key][0]
                elif key[0] in ids or key[1] in ids:
                    found[kind, key] = places = place_of(bodies[2 * index]), place_of(bodies[2 * index + 1])
                    if kind == BEGAN:
                        self.open[key] = places, new(Touch, NUMBERS.unpack_from(rows, index * ROW_SIZE))
        return found

    def recall(self, contacts: Iterable[Contact]) -> None:
        """Give their places to contacts that began earlier."""
        for contact in contacts:
            key = details_of(contact)[0]
            if met := self.closed.get(key) or self.open.get(key):
                set_places(contact, met[0])
            elif key[0] in self.ids or key[1] in self.ids:
                set_places(contact, places_of(contact))

    def capture(self) -> TouchCells:
        """Return what a snapshot keeps."""
        return TouchCells(self.open.copy(), self.closed) if self.open or self.closed else NO_CELLS


def places_of(contact: Contact) -> Places:
    """Return the places that a contact's bodies have now."""
    a, b = state_of(contact.a), state_of(contact.b)
    return (place_of(a), place_of(b)) if a.id == details_of(contact)[0][0] else (place_of(b), place_of(a))
