"""Remembers how the grids were when their touches began, since an `ended` names the cell of its `began`."""

from collections.abc import Iterable

from ecs_physics.components.body import state_of
from ecs_physics.components.events import Contact, Events, details_of, set_places
from ecs_physics.components.grid_place import Places, place_of
from ecs_physics.engine.protocol import PairKey


class GridTouches:
    """The places of the open touches that have a grid. After a restore from bytes, the present grids stand in."""

    def __init__(self) -> None:
        self.ids: set[int] = set()
        """The live bodies that have a grid."""
        self.open: dict[PairKey, Places] = {}
        self.closed: dict[PairKey, Places] = {}
        """Those that the last step with events closed."""

    def take(self, events: Events) -> None:
        """Give a step's events their places."""
        self.closed = {}
        for contact in events.began:
            key = details_of(contact)[0]
            if key[0] in self.ids or key[1] in self.ids:
                self.open[key] = places = places_of(contact)
                set_places(contact, places)
        for contact in events.ended:
            if (key := details_of(contact)[0]) in self.open:
                self.closed[key] = self.open.pop(key)
        self.recall(events.ended)

    def recall(self, contacts: Iterable[Contact]) -> None:
        """Give their places to contacts that began earlier."""
        for contact in contacts:
            key = details_of(contact)[0]
            if places := self.closed.get(key) or self.open.get(key):
                set_places(contact, places)
            elif key[0] in self.ids or key[1] in self.ids:
                set_places(contact, places_of(contact))


def places_of(contact: Contact) -> Places:
    """Return the places that a contact's bodies have now."""
    a, b = state_of(contact.a), state_of(contact.b)
    return (place_of(a), place_of(b)) if a.id == details_of(contact)[0][0] else (place_of(b), place_of(a))
