"""All that one batch knows, which its groups work on too."""

import os
import threading
import weakref
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from ecs_physics.components.body import Body, state_of
from ecs_physics.components.body_options import GREATEST_MOMENT, LEAST_MOMENT
from ecs_physics.components.joints.drag import Drag, default_pull
from ecs_physics.components.joints.joint import JOINT_KINDS, Joint, JointState, joint_state_of
from ecs_physics.components.shape import Shape, inertia_of_shape
from ecs_physics.core import checks
from ecs_physics.core.errors import ForeignHandleError, PhysicsError, StaleHandleError
from ecs_physics.core.layers import EVERY_LAYER
from ecs_physics.core.vectors import Floats
from ecs_physics.engine.copies import Copies, Start
from ecs_physics.engine.layout import DYNAMIC, NO_BODY
from ecs_physics.engine.protocol import Flags
from ecs_physics.engine.tables import Slots
from ecs_physics.runtime.simulation import Simulation, WorldState
from ecs_physics.storage.records import BodyRecord
from ecs_physics.systems.bodies import BodySystem
from ecs_physics.systems.joints import JointSystem
from ecs_physics.systems.query.filters import read_filter


class Origin(NamedTuple):
    """What a copy was last reset or loaded to."""

    state: WorldState
    start: Start
    masses: Floats
    moments: Floats
    gyrations: Floats
    """Each body's moment for a kilogram of its mass, or NaN if it was given a moment."""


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
        self._copies: Copies | None = Copies(
            self.model.space, rigids, self.model.filter.apart, count=count, threads=threads
        )
        self.first = self.origin_for(state)
        self.origins: NDArray[Any] = np.empty(count, object)
        self.masses, self.moments, self._gyrations = np.empty((3, *self.copies.bodies.shape))
        self.points: dict[int, tuple[Floats, Flags]] = {}
        """By slot, each copy's points for a chain, and whether the copy has been given any."""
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
            self._slots, self.points, self.origins = {}, {}, np.empty(0, object)
            self.masses = self.moments = self._gyrations = np.empty(0)

    def origin_for(self, state: WorldState) -> Origin:
        """Return the origin for a state, which the model must be in."""
        by_slot, unit = self.model.registry.bodies.by_slot, state.settings.length_unit
        bodies = [by_slot[slot] for slot in self.copies.slots.tolist()]
        masses, moments = (
            np.array([getattr(body.live().dynamics, name) for body in bodies]) for name in ("mass", "moment")
        )
        gyrations = np.array([body.options.gyration(inertia_of_shape(body.shape), unit) for body in bodies])
        gyrations[[body.options.has_moment() for body in bodies]] = np.nan
        return Origin(state, self.copies.start_from(self.model.space), masses, moments, gyrations)

    def load(self, origin: Origin, chosen: Flags) -> None:
        """Put some copies at an origin. It does no harm if it is run twice."""
        if not np.count_nonzero(chosen):
            return
        self.copies.load(origin.start, chosen)
        boxed = np.empty(1, object)
        boxed[0] = origin
        self.origins[chosen], self.masses[chosen] = boxed, origin.masses
        self.moments[chosen], self._gyrations[chosen] = origin.moments, origin.gyrations
        for _, is_own in self.points.values():
            is_own[chosen] = False

    def mass_in(self, slot: int) -> float:
        """Return the mass of a body as it was when the batch was made."""
        record = self.record_in(slot)
        return record.options.dynamics(inertia_of_shape(record.shape), self.copies.settings.length_unit).mass

    def moments_for(self, cells: tuple[Slots, Slots], masses: Floats) -> Floats:
        """Return the moments that `BodyOptions.with_mass` leads to in some cells, each a copy and a column."""
        scaled = np.clip(masses * (self.moments[cells] / self.masses[cells]), LEAST_MOMENT, GREATEST_MOMENT)
        moments: Floats = np.where(np.isnan(self._gyrations[cells]), scaled, masses * self._gyrations[cells])
        return moments

    def set_masses(self, cells: tuple[Slots, Slots], masses: Floats, moments: Floats) -> None:
        """Write masses and moments into some cells. The caller disturbs the bodies."""
        copies, dynamic = self.copies, self.copies.bodies["motion"][cells] == DYNAMIC
        self.masses[cells], self.moments[cells] = masses, moments
        copies.bodies["mass"][cells] = masses
        copies.bodies["inverse_mass"][cells] = np.where(dynamic, 1 / masses, 0.0)
        copies.bodies["inverse_moment"][cells] = np.where(dynamic, 1 / moments, 0.0)
        for joint in self.first.state.record_of(JointSystem).joints.values():
            if JOINT_KINDS[joint.tag] is Drag and joint.arguments["max_force"] is None:
                own = cells[1] == copies.columns[copies.joints["a"][0, joint.slot]]
                copies.joints["max_effort"][cells[0][own], joint.slot] = default_pull(
                    masses[own], copies.settings.length_unit
                )

    def has_friction(self, columns: Slots, frictions: Floats) -> Flags:
        """Say, by copy, which of the bodies in some columns have these frictions in all their parts already."""
        shapes = [self.record_in(slot).shape for slot in self.copies.slots[columns].tolist()]
        had = [
            {each.friction for each in (shape, *shape.parts) if isinstance(each, Shape)} if shape else set()
            for shape in shapes
        ]
        first = np.array([min(each) if len(each) == 1 else np.nan for each in had])
        now = self.copies.frictions[:, columns]
        same: Flags = (np.where(now < 0, first, now) == frictions) | np.array([not each for each in had], np.bool_)
        return same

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
        layers, mask, ignore = ((), 0, None) if given is None else read_filter(given)
        for layer in layers:
            if weakref.ref(layer) not in self._layers:
                raise ForeignHandleError(
                    f"a filter's layer is {layer!r}, which was not in the world when the batch was made"
                )
            mask |= self._layers[weakref.ref(layer)]
        return mask or EVERY_LAYER, NO_BODY if ignore is None else self.slot_of_body("a filter's ignore", ignore)
