"""What happened in a step, as data."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter
from types import MappingProxyType
from typing import Any

from ecs_physics.components.body import Body, state_of
from ecs_physics.components.body_state import BodyState
from ecs_physics.components.grid_place import KnownCell, Places, cell_of
from ecs_physics.components.joints.joint import Joint
from ecs_physics.core import checks, released_pickles
from ecs_physics.core.handles import stale
from ecs_physics.core.layers import ByNumber, Layer, check_same_world, not_a_layer
from ecs_physics.core.memo import new
from ecs_physics.core.vectors import Vec2
from ecs_physics.engine.protocol import PairKey, Touch
from ecs_physics.engine.touch_rows import KEY, NUMBERS, ROW_SIZE, reader_of, row_of

_blank = object.__new__
_LAYERS, _IMPULSE, _EPOCH = reader_of("layer_a", "layer_b"), reader_of("impulse"), reader_of("layer_epoch")
_parts_of, _point_of, _normal_of = (
    reader_of(*names).unpack for names in (("part_a", "part_b"), ("point",), ("normal",))
)
_speed_of, _velocity_a_of, _velocity_b_of = (reader_of(name).unpack for name in ("speed", "velocity_a", "velocity_b"))
NO_PLACES: Mapping[tuple[int, PairKey], Places] = MappingProxyType({})

BEGAN, ENDED, LATE_HITS = range(3)
"""The kinds of event. A `began` that is fast enough is a hit too, and the late hits are all the others."""


class Contact:
    """Two bodies that touch, or a sensor part and a body in it.

    Unless it was turned, `a` is the sensor's owner, or else the older body. Either may have been destroyed since.
    An `ended` contact repeats the parts, cell, point, normal, speed and velocities of its `began`.
    """

    __slots__ = ("_layers", "_places", "_row", "a", "b", "impulse", "step")

    _places: Places
    a: Body
    """The contact's first body."""
    b: Body
    """The contact's second body."""
    step: int
    """The world's `step_count` after the step that the contact is from."""
    impulse: float
    """The impulse along the normal: the impact's in a `began` or a hit, and the last step's in `Body.contacts`.

    It is 0 in an `ended`.
    """

    def __init__(
        self, a: Body, b: Body, key: PairKey, touch: Touch, layers: ByNumber, step: int, impulse: float = 0.0
    ) -> None:
        self.a = a
        self.b = b
        self._row = row_of(key, touch)
        """Most contacts are never looked into, so their numbers become objects only when they are read."""
        self._layers = layers
        self.step = step
        self.impulse = impulse

    @property
    def _key(self) -> PairKey:
        return KEY.unpack(self._row)

    @property
    def _touch(self) -> Touch:
        return new(Touch, NUMBERS.unpack(self._row))

    @property
    def part_a(self) -> int:
        """The part of a that touches, as an index into the parts of its `Shape`."""
        part: int = _parts_of(self._row)[0]
        return part

    @property
    def part_b(self) -> int:
        """The part of b that touches, as an index into the parts of its `Shape`."""
        part: int = _parts_of(self._row)[1]
        return part

    @property
    def cell(self) -> tuple[int, int] | None:
        """The row and the column of the solid cell that was met, or None if neither part is a `TileGrid`.

        Of two grids, it is the cell of the sensor's, or else of the older body's.
        """
        # Most contacts have no grid, and so are quicker to make without this field.
        places = getattr(self, "_places", (None, None))
        return cell_of(places, self._touch if state_of(self.a).id == self._key[0] else self._touch.turned())

    @property
    def sensor(self) -> bool:
        """Whether one of the two parts is a sensor."""
        return self._key[2] >= 0

    @property
    def point(self) -> Vec2:
        """The point where the two touch, in world coordinates."""
        return new(Vec2, _point_of(self._row))

    @property
    def normal(self) -> Vec2:
        """The unit normal of the contact, from a to b."""
        return new(Vec2, _normal_of(self._row))

    @property
    def speed(self) -> float:
        """The speed at which the two approached along the normal, in world units a second."""
        speed: float = _speed_of(self._row)[0]
        return speed

    @property
    def velocity_a(self) -> Vec2:
        """The velocity that a's centre of mass had just before the impact."""
        return new(Vec2, _velocity_a_of(self._row))

    @property
    def velocity_b(self) -> Vec2:
        """The velocity that b's centre of mass had just before the impact."""
        return new(Vec2, _velocity_b_of(self._row))

    def other(self, body: Body) -> Body:
        """Return the one of `a` and `b` that is not `body`."""
        if body is not self.a and body is not self.b:
            raise checks.refuse("body", f"{self.a!r} or {self.b!r}", body)
        return self.b if body is self.a else self.a

    def _turned(self) -> Contact:
        contact = Contact(self.b, self.a, self._key, self._touch.turned(), self._layers, self.step, self.impulse)
        if hasattr(self, "_places"):
            contact._places = self._places
        return contact

    def __getstate__(self) -> tuple[None, dict[str, object]]:
        slots = {name: getattr(self, name) for name in ("_key", "_layers", "a", "b", "impulse", "step")}
        slots["_touch"] = tuple(self._touch)
        return None, slots | ({"_places": (KnownCell(self.cell), None)} if hasattr(self, "_places") else {})

    def __setstate__(self, state: object) -> None:
        slots = released_pickles.contact_slots(state)
        self._row = row_of(slots.pop("_key"), slots.pop("_touch"))
        for name, value in slots.items():
            setattr(self, name, value)

    def _fields(self) -> tuple[object, ...]:
        return self.a, self.b, self._key, self._touch, self.step, self.impulse

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Contact) and self._fields() == other._fields()

    def __hash__(self) -> int:
        return hash(self._fields())

    def __repr__(self) -> str:
        return f"<{'Sensor contact' if self.sensor else 'Contact'} of {self.a!r} and {self.b!r} in step {self.step}>"


def set_places(contact: Contact, places: Places) -> None:
    """Tell a contact where its bodies with grids were, in the order of its key."""
    contact._places = places


details_of: Callable[[Contact], tuple[PairKey, Touch, ByNumber]] = attrgetter("_key", "_touch", "_layers")
"""What a contact was made from, beside its public fields."""


class StepEvents:
    """One step's events as the engine has given them, with all that it takes to make contacts of them at any time."""

    __slots__ = ("bodies", "broken", "epochs", "hit_speed", "layers", "places", "rows", "step")

    step: int
    rows: tuple[bytes, bytes, bytes]
    """The rows of the touches, for each of `BEGAN`, `ENDED` and `LATE_HITS`."""
    bodies: tuple[Sequence[BodyState], ...]
    """The two bodies of each of those rows."""
    hit_speed: float
    broken: Sequence[Joint]
    layers: ByNumber
    epochs: Mapping[int, ByNumber]
    """The tables of layers that held before `layers` did."""
    places: Mapping[tuple[int, PairKey], Places]
    """The places of the touches that have a grid, by their kind and their key."""

    def hits(self) -> list[Contact]:
        """Make the hits."""
        hits = [each for each in self.contacts(BEGAN) if each.speed >= self.hit_speed and not each.sensor]
        if late := self.contacts(LATE_HITS):
            by_pair = {(each.step, each._key): each for each in hits + late}
            return [by_pair[key] for key in sorted(by_pair)]
        return hits

    def contacts(self, kind: int, between: tuple[Layer, Layer] | None = None) -> list[Contact]:
        """Make the contacts of one kind. With `between`, those of other layers may be left out."""
        rows, bodies, ended = self.rows[kind], self.bodies[kind], kind == ENDED
        contacts, layers, step = [], self.layers, self.step
        # A call of `__init__` for each would take three times as long.
        for index in range(len(bodies) // 2) if between is None or self.epochs else self._select(rows, between):
            contact = _blank(Contact)
            contact.a = bodies[2 * index].handle
            contact.b = bodies[2 * index + 1].handle
            contact._row = row = rows[index * ROW_SIZE : (index + 1) * ROW_SIZE]
            contact._layers = layers
            contact.step = step
            contact.impulse = 0.0 if ended else _IMPULSE.unpack(row)[0]
            contacts.append(contact)
        for contact in contacts if self.epochs else ():
            contact._layers = self.epochs.get(_EPOCH.unpack(contact._row)[0], layers)
        for contact in contacts if self.places else ():
            if places := self.places.get((kind, contact._key)):
                contact._places = places
        return contacts

    def _select(self, rows: bytes, between: tuple[Layer, Layer]) -> list[int]:
        if not (rows and between[0] in self.layers and between[1] in self.layers):
            return []
        forward = self.layers.index(between[0]), self.layers.index(between[1])
        wanted = {forward, forward[::-1]}
        return [index for index, numbers in enumerate(_LAYERS.iter_unpack(rows)) if numbers in wanted]


class RestoredEvents(StepEvents):
    """The events of one step or more, whose contacts a restore has made already."""

    __slots__ = ("_made",)

    def __init__(self, made: Sequence[list[Contact]], broken: list[Joint], hit_speed: float) -> None:
        self._made, self.broken, self.hit_speed, self.step = made, broken, hit_speed, 0

    def contacts(self, kind: int, between: tuple[Layer, Layer] | None = None) -> list[Contact]:
        return list(self._made[kind])


def blank_step() -> StepEvents:
    """Return a step's events with no broken joint and no grid. The caller sets all the rest."""
    events = _blank(StepEvents)
    events.broken, events.places = (), NO_PLACES
    return events


def events_of(steps: Sequence[StepEvents]) -> Events:
    """Return the events of some steps. Each of its lists is made when it is first read."""
    events = _blank(Events)
    events._steps = steps
    events._began = events._ended = events._broken = events._hits = None
    return events


steps_of: Callable[[Events], list[StepEvents]] = attrgetter("_steps")
"""What `events_of` was given."""


class Events:
    """What one call of `step` or `advance` brought, step by step and within a step by the bodies' ids."""

    __slots__ = ("_began", "_broken", "_ended", "_hits", "_picked_from", "_steps")
    __match_args__ = ("began", "ended", "broken")
    _picked_from: tuple[Events, Layer, Layer]
    """What `between` has made it of, so that it need not find the hits unless they are read."""

    def __init__(
        self, began: list[Contact], ended: list[Contact], broken: list[Joint], hits: Sequence[Contact] = ()
    ) -> None:
        self._steps: Sequence[StepEvents] = ()
        self._hits: list[Contact] | None = list(hits)
        self._began: list[Contact] | None = began
        self._ended: list[Contact] | None = ended
        self._broken: list[Joint] | None = broken

    @property
    def began(self) -> list[Contact]:
        """The contacts that began."""
        if self._began is None:
            self._began = self._contacts(BEGAN) if self._steps else []
        return self._began

    @began.setter
    def began(self, contacts: list[Contact]) -> None:
        self._began = contacts

    @property
    def ended(self) -> list[Contact]:
        """The contacts that ended."""
        if self._ended is None:
            self._ended = self._contacts(ENDED) if self._steps else []
        return self._ended

    @ended.setter
    def ended(self, contacts: list[Contact]) -> None:
        self._ended = contacts

    @property
    def hits(self) -> list[Contact]:
        """The impacts of solids at the world's `hit_threshold` or faster, also between bodies that touched already.

        Each pair has at most one in a step, which is its fastest.
        """
        if self._hits is None:
            self._hits = self._find_hits()
        return self._hits

    @property
    def broken(self) -> list[Joint]:
        """The joints that passed their `break_force` or their `break_torque`. They are destroyed."""
        if self._broken is None:
            self._broken = [joint for step in self._steps for joint in step.broken] if self._steps else []
        return self._broken

    @broken.setter
    def broken(self, joints: list[Joint]) -> None:
        self._broken = joints

    def _find_hits(self) -> list[Contact]:
        if not hasattr(self, "_picked_from"):
            return [hit for step in self._steps for hit in step.hits()]
        whole, layer_a, layer_b = self._picked_from
        return _between(whole.hits, layer_a, layer_b)

    def _contacts(self, kind: int, between: tuple[Layer, Layer] | None = None) -> list[Contact]:
        contacts: list[Contact] = []
        for step in self._steps:
            contacts += step.contacts(kind, between)
        return contacts

    def __getstate__(self) -> tuple[None, dict[str, object]]:
        return None, {"began": self.began, "ended": self.ended, "broken": self.broken, "hits": self.hits}

    def __setstate__(self, state: tuple[None, dict[str, Any]]) -> None:
        Events.__init__(self, **state[1])

    def __eq__(self, other: object) -> bool:
        return self.__getstate__() == other.__getstate__() if isinstance(other, Events) else NotImplemented

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        return f"Events({', '.join(f'{name}={listed!r}' for name, listed in self.__getstate__()[1].items())})"

    def between(self, layer_a: Layer, layer_b: Layer) -> Events:
        """Return the events between two layers, with each contact turned so that `a` is on `layer_a`.

        A contact counts by the layers that its two parts had when it began, so that each `began` finds its `ended`.
        """
        for name, layer in (("layer_a", layer_a), ("layer_b", layer_b)):
            if not isinstance(layer, Layer):
                raise not_a_layer(name, layer)
            if not layer.alive and not any(layer in contact._layers for contact in self.began + self.ended + self.hits):
                raise stale(layer)
        check_same_world(layer_a, "layer_b", layer_b)
        broken = [joint for joint in self.broken if joint.b and {joint.a.layer, joint.b.layer} == {layer_a, layer_b}]
        began = self._contacts(BEGAN, (layer_a, layer_b)) if self._began is None else self._began
        ended = self._contacts(ENDED, (layer_a, layer_b)) if self._ended is None else self._ended
        events = Events(_between(began, layer_a, layer_b), _between(ended, layer_a, layer_b), broken)
        events._hits, events._picked_from = None, (self, layer_a, layer_b)
        return events


def _between(contacts: list[Contact], layer_a: Layer, layer_b: Layer) -> list[Contact]:
    found = []
    for contact in contacts:
        number_a, number_b = _LAYERS.unpack(contact._row)
        first, second = contact._layers[number_a], contact._layers[number_b]
        if first is layer_a and second is layer_b:
            found.append(contact)
        elif first is layer_b and second is layer_a:
            found.append(contact._turned())
    return found
