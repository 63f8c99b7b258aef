"""What happened in a step, as data."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from operator import attrgetter, itemgetter
from typing import Any

from ecs_physics.components.body import Body, state_of
from ecs_physics.components.body_state import BodyState
from ecs_physics.components.grid_place import KnownCell, Places, cell_of
from ecs_physics.components.joints.joint import Joint
from ecs_physics.core import checks, released_pickles
from ecs_physics.core.handles import stale
from ecs_physics.core.layers import ByNumber, Layer, LayerTable, check_same_world, not_a_layer
from ecs_physics.core.memo import new
from ecs_physics.core.vectors import Vec2
from ecs_physics.engine.protocol import PairKey, Touch, TouchRecord


def _getter_of(*names: str) -> Callable[[tuple[Any, ...]], Any]:
    return itemgetter(*map(Touch._fields.index, names))


_point_of, _normal_of = _getter_of("x", "y"), _getter_of("normal_x", "normal_y")
_velocity_a_of, _velocity_b_of = _getter_of("velocity_a_x", "velocity_a_y"), _getter_of("velocity_b_x", "velocity_b_y")
_layers_of = _getter_of("layer_a", "layer_b")


class Contact:
    """Two bodies that touch, or a sensor part and a body in it.

    Unless it was turned, `a` is the sensor's owner, or else the older body. Either may have been destroyed since.
    An `ended` contact repeats the parts, cell, point, normal, speed and velocities of its `began`.
    """

    __slots__ = ("_key", "_layers", "_numbers", "_places", "a", "b", "impulse", "step")

    _places: Places
    a: Body
    """The contact's first body."""
    b: Body
    """The contact's second body."""
    step: int
    """The world's `step_count` after the step that the contact is from."""
    impulse: float
    """The impulse along the normal: the impact's in a `began`, and the last step's in `Body.contacts`.

    It is 0 in an `ended`.
    """

    def __init__(
        self, a: Body, b: Body, key: PairKey, touch: Touch, layers: ByNumber, step: int, impulse: float = 0.0
    ) -> None:
        self.a = a
        self.b = b
        self._key = key
        self._numbers: tuple[Any, ...] = touch
        self._layers = layers
        self.step = step
        self.impulse = impulse

    @property
    def _touch(self) -> Touch:
        """Most contacts are never looked into, so their numbers are named only when they are read."""
        return new(Touch, self._numbers)

    @property
    def part_a(self) -> int:
        """The part of a that touches, as an index into the parts of its `Shape`."""
        return self._touch.part_a

    @property
    def part_b(self) -> int:
        """The part of b that touches, as an index into the parts of its `Shape`."""
        return self._touch.part_b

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
        return new(Vec2, _point_of(self._numbers))

    @property
    def normal(self) -> Vec2:
        """The unit normal of the contact, from a to b."""
        return new(Vec2, _normal_of(self._numbers))

    @property
    def speed(self) -> float:
        """The speed at which the two approached along the normal, in world units a second."""
        return self._touch.speed

    @property
    def velocity_a(self) -> Vec2:
        """The velocity that a's centre of mass had just before the impact."""
        return new(Vec2, _velocity_a_of(self._numbers))

    @property
    def velocity_b(self) -> Vec2:
        """The velocity that b's centre of mass had just before the impact."""
        return new(Vec2, _velocity_b_of(self._numbers))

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
        slots = {name: getattr(self, name) for name in Contact.__slots__ if name not in ("_numbers", "_places")}
        slots["_touch"] = tuple(self._numbers)
        return None, slots | ({"_places": (KnownCell(self.cell), None)} if hasattr(self, "_places") else {})

    def __setstate__(self, state: object) -> None:
        for name, value in released_pickles.contact_slots(state).items():
            setattr(self, "_numbers" if name == "_touch" else name, value)

    def _fields(self) -> tuple[object, ...]:
        return self.a, self.b, self._key, self._numbers, self.step, self.impulse

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Contact) and self._fields() == other._fields()

    def __hash__(self) -> int:
        return hash(self._fields())

    def __repr__(self) -> str:
        return f"<{'Sensor contact' if self.sensor else 'Contact'} of {self.a!r} and {self.b!r} in step {self.step}>"


def contacts_from(
    records: list[TouchRecord], bodies: Mapping[int, BodyState], layers: LayerTable, step: int, *, ended: bool
) -> list[Contact]:
    """Make the contacts of the touches that a step has opened, or closed."""
    contacts, blank, now, epoch_now = [], object.__new__, layers.by_number, layers.epoch
    # A call of `__init__` for each would be a twentieth of a busy step.
    for key, touch, epoch, impulse in records:
        contact = blank(Contact)
        contact.a = bodies[key[0]].handle
        contact.b = bodies[key[1]].handle
        contact._key = key
        contact._numbers = touch
        contact._layers = layers.at(epoch) if epoch != epoch_now else now
        contact.step = step
        contact.impulse = 0.0 if ended else impulse
        contacts.append(contact)
    return contacts


def set_places(contact: Contact, places: Places) -> None:
    """Tell a contact where its bodies with grids were, in the order of its key."""
    contact._places = places


details_of: Callable[[Contact], tuple[PairKey, Touch, ByNumber]] = attrgetter("_key", "_touch", "_layers")
"""What a contact was made from, beside its public fields."""


@dataclass(slots=True)
class Events:
    """What one call of `step` or `advance` brought, step by step and within a step by the bodies' ids."""

    began: list[Contact]
    """The contacts that began."""
    ended: list[Contact]
    """The contacts that ended."""
    broken: list[Joint]
    """The joints whose force passed their `break_force`. They are destroyed."""

    def __getstate__(self) -> tuple[None, dict[str, object]]:
        """Without this, a world that has events could not be pickled with the oldest protocols."""
        return None, {"began": self.began, "ended": self.ended, "broken": self.broken}

    def between(self, layer_a: Layer, layer_b: Layer) -> Events:
        """Return the events between two layers, with each contact turned so that `a` is on `layer_a`.

        A contact counts by the layers that its two parts had when it began, so that each `began` finds its `ended`.
        """
        for name, layer in (("layer_a", layer_a), ("layer_b", layer_b)):
            if not isinstance(layer, Layer):
                raise not_a_layer(name, layer)
            if not layer.alive and not any(layer in contact._layers for contact in self.began + self.ended):
                raise stale(layer)
        check_same_world(layer_a, "layer_b", layer_b)
        broken = [joint for joint in self.broken if joint.b and {joint.a.layer, joint.b.layer} == {layer_a, layer_b}]
        return Events(_between(self.began, layer_a, layer_b), _between(self.ended, layer_a, layer_b), broken)


def _between(contacts: list[Contact], layer_a: Layer, layer_b: Layer) -> list[Contact]:
    found = []
    for contact in contacts:
        number_a, number_b = _layers_of(contact._numbers)
        first, second = contact._layers[number_a], contact._layers[number_b]
        if first is layer_a and second is layer_b:
            found.append(contact)
        elif first is layer_b and second is layer_a:
            found.append(contact._turned())
    return found
