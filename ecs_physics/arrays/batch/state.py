"""All that one batch knows, which its groups work on too."""

import math
import os
import threading
import weakref
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from ecs_physics.arrays.batch.forms import Forms
from ecs_physics.components.body import Body, state_of
from ecs_physics.components.joints.joint import Joint, JointState, joint_state_of
from ecs_physics.components.shape import Shape, sensor_layers_of, with_layers
from ecs_physics.core import checks
from ecs_physics.core.errors import ForeignHandleError, PhysicsError, StaleHandleError
from ecs_physics.core.layers import EVERY_LAYER, Layer, key_of
from ecs_physics.engine.copies import TRAITS, Copies, Start
from ecs_physics.engine.layout import NO_BODY
from ecs_physics.engine.protocol import Flags
from ecs_physics.runtime.simulation import Simulation, WorldState
from ecs_physics.storage.records import BodyRecord
from ecs_physics.systems.bodies import BodySystem
from ecs_physics.systems.query.filters import read_filter


class Origin(NamedTuple):
    """What copies can be reset or loaded to."""

    boxed_state: NDArray[Any]
    """An array of the one state, as numpy would take a bare tuple apart."""
    start: Start

    @property
    def state(self) -> WorldState:
        """The state of the whole world."""
        state: WorldState = self.boxed_state[0]
        return state


class BatchState:
    """As a `with` block it takes the batch for one call, and raises if the batch was closed."""

    def __init__(self, world: Simulation, state: WorldState, count: int, threads: int) -> None:
        registry = world.registry
        self.count, self._lock, self._process = count, threading.RLock(), os.getpid()
        # A handle would keep the original world alive.
        self._slots: dict[object, int] = {
            weakref.ref(each): each.slot for each in (*registry.bodies.by_id.values(), *registry.joints.by_id.values())
        }
        self._layers = {weakref.ref(layer): layer.mask for layer in registry.layers.by_name.values()}
        self.model = Simulation(None, state.settings, state.gravity, attach=False, like=world.space)
        """A private world, which turns snapshots into rows and back."""
        self.model.restore(state, {}, by_name=False)
        rigids = (each.live() for each in self.model.registry.bodies.by_id.values())
        entities = {body.slot: body.entity for body in registry.bodies.by_id.values()}
        self._copies: Copies | None = Copies(
            self.model.space, rigids, self.model.filter.apart, entities, count=count, threads=threads
        )
        self.shapes = {body.slot: body.shape for body in self.model.registry.bodies.by_id.values()}
        """By slot, the shapes that the bodies had at first."""
        self.forms = Forms(self._copies)
        self.model_pieces: dict[int, bytes] = {}
        """By the slot of a static body, a piece that those of its copies' own tiles are modelled on."""
        self._original_forms: dict[int, int] = {}
        self.first = self.origin_for(state, [])
        self.forms.pin(*self.forms.all)
        self.origins: NDArray[Any] = np.empty(count, object)
        """The state that each copy was last reset or loaded to."""
        self.load(self.first, np.ones(count, np.bool_))

    def __enter__(self) -> Copies:
        (self._lock if self._process == os.getpid() else self._own_lock()).acquire()
        if self._copies is None:
            self._lock.release()
        return self._copies or self.copies

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def __reduce__(self) -> NoReturn:
        raise PhysicsError(
            "a Batch and its groups cannot be pickled or copied; send the World, and make a batch of that"
        )

    def _own_lock(self) -> "threading.RLock":
        if self._process != os.getpid():  # A thread that held the lock at a fork does not exist in the child.
            self._lock, self._process = threading.RLock(), os.getpid()
        return self._lock

    @property
    def copies(self) -> Copies:
        """The engine's side of the batch."""
        if self._copies is None:
            raise StaleHandleError(
                "this Batch was closed, and its groups with it; make a new one with world.batch(count)"
            )
        return self._copies

    def close(self) -> None:
        """Free everything."""
        with self._own_lock():
            self._copies = None
            self.model.close()
            self.model.space.close()
            self._slots, self.shapes, self.origins = {}, {}, np.empty(0, object)
            vars(self).pop("forms", None)

    def origin_for(self, state: WorldState, static_slots: list[int]) -> Origin:
        """Return the origin for a state, which the model must be in. Only these static bodies may have other shapes."""
        by_slot, number_of, rows = self.model.registry.bodies.by_slot, self.forms.number_of, []
        for body in map(by_slot.__getitem__, self.copies.slots.tolist()):
            mass, moment, centre = body.options.mass, body.options.moment, body.options.center_of_mass
            given = mass or math.nan, moment or math.nan, complex(*centre) if centre else math.nan
            rows.append((number_of(NO_BODY, body.shape), -1.0, -1.0, *given))
        others = {}
        for slot in static_slots:
            if by_slot[slot].shape != self.shapes[slot]:
                self.original_form(slot)
                others[slot] = number_of(slot, by_slot[slot].shape)
        start, boxed = self.copies.start_from(self.model.space, np.array(rows, TRAITS), others), np.empty(1, object)
        boxed[0] = state
        return Origin(boxed, start)

    def original_form(self, slot: int) -> int:
        """Return the number of the shape that a static body had at first. From now on it may have others."""
        if slot not in self._original_forms:
            self.forms.pin(number := self.forms.number_of(slot, self.shapes[slot]))
            self.copies.add_fixtures({slot: number})
            self._original_forms[slot] = number
        return self._original_forms[slot]

    def adopt(self, name: str, shape: Shape | None) -> Shape | None:
        """Return a shape whose sensors are on the private world's layers, which do not keep the original alive."""
        if shape is None:
            return None
        for layer in sensor_layers_of(shape).values():
            self.mask_of(f"a sensor's layer in {name}", layer)
        return with_layers(shape, lambda layer: self.model.registry.layers.handle(key_of(layer)))

    def load(self, origin: Origin, chosen: Flags) -> None:
        """Put some copies at an origin. It does no harm if it is run twice."""
        if len(indices := chosen.nonzero()[0]):
            self.copies.load(origin.start, chosen, indices)
            self.origins[indices] = origin.boxed_state

    def chosen(self, where: object) -> Flags:
        """Check a mask of copies. None means all."""
        if where is None:
            return np.ones(self.count, np.bool_)
        try:
            mask = np.array(where, order="C")
        except ValueError:
            mask = np.empty(0)
        if mask.dtype != np.bool_ or mask.shape != (self.count,):
            raise checks.refuse("where", f"None, or a bool array of shape ({self.count},)", where)
        return mask

    def slot_of_body(self, name: str, body: object) -> int:
        """Return the slot of an argument that must be a body which the world had when the batch was made."""
        if not isinstance(body, Body):
            raise checks.refuse(name, "a Body", body)
        return self._slot_of(name, body, state_of(body))

    def joint(self, name: str, joint: object) -> tuple[JointState, int]:
        """Return the state and the slot of an argument that must be such a joint."""
        if not isinstance(joint, Joint):
            raise checks.refuse(name, "a joint, such as Hinge(a, b, anchor)", joint)
        return joint_state_of(joint), self._slot_of(name, joint, joint_state_of(joint))

    def _slot_of(self, name: str, handle: object, state: object) -> int:
        if weakref.ref(state) not in self._slots:
            raise ForeignHandleError(f"{name} is {handle!r}, which was not in the world when the batch was made")
        return self._slots[weakref.ref(state)]

    def record_in(self, slot: int) -> BodyRecord:
        """Return the record that a body had when the batch was made."""
        record: BodyRecord = self.first.state.record_of(BodySystem).bodies.get(slot)
        return record

    def selection(self, given: object) -> tuple[int, int]:
        """Return a filter as a mask, and the slot of the ignored body or -1."""
        if given is None:
            return EVERY_LAYER, NO_BODY
        layers, mask, ignore = read_filter(given)
        for layer in layers:
            mask |= self.mask_of("a filter's layer", layer)
        return mask or EVERY_LAYER, NO_BODY if ignore is None else self.slot_of_body("a filter's ignore", ignore)

    def mask_of(self, name: str, layer: Layer) -> int:
        """Return the bit of an argument that must be a layer which the world had when the batch was made."""
        mask = self._layers.get(weakref.ref(layer))
        if mask is None:
            raise ForeignHandleError(f"{name} is {layer!r}, which was not in the world when the batch was made")
        return mask
