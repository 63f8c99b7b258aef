"""Many bodies of one world at once, as arrays."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecs_physics.arrays import loads
from ecs_physics.arrays.layer_members import members_now
from ecs_physics.arrays.members import flags_for, members_of, refuse_ignored
from ecs_physics.components.body import Body, state_of
from ecs_physics.components.body_state import BodyState
from ecs_physics.components.events import details_of
from ecs_physics.core import checks
from ecs_physics.core.attributes import NoNewAttributes
from ecs_physics.core.errors import InvalidValueError
from ecs_physics.core.interrupts import atomically
from ecs_physics.core.layers import LAYER_COUNT, Layer
from ecs_physics.core.vectors import Floats, PointLike
from ecs_physics.engine import bulk, rays
from ecs_physics.engine.layout import DYNAMIC, NO_BODY, STATIC
from ecs_physics.engine.protocol import Flags
from ecs_physics.engine.tables import TOUCH_ENTRY, Slots, Table
from ecs_physics.runtime.simulation import Simulation
from ecs_physics.systems.query.filters import FilterLike, selection_of


class BodyGroup(NoNewAttributes):
    """Bodies in an order, read and written as numpy arrays at C speed. `World.group` makes one.

    With B bodies, readers return new arrays of B rows. Writers take a row for each body, or one row for all, and act as
    each body's own property or method does. Once a member of a fixed group has been destroyed, or the layer that a
    group follows, every call raises `StaleHandleError`.
    """

    _instead = "set it on each of the group's `bodies`"

    def __init__(self, simulation: Simulation, bodies: Iterable[Body] | None, layer: Layer | None) -> None:
        self._simulation, self._space, self._registry = simulation, simulation.space, simulation.registry
        registry = self._registry
        registry.check_open()
        registry.refresh()
        if layer is not None and bodies is not None:
            raise InvalidValueError("a group takes either bodies or a layer, got both")
        self._layer = None if layer is None else registry.layers.own("layer", layer)
        self._members: list[BodyState] | None = None
        if layer is None:
            self._members = registry.bodies.in_order() if bodies is None else members_of("bodies", bodies, registry.own)
        self._bodies: tuple[Body, ...] | None = None
        self._known: tuple[int, Slots, Slots] | None = None
        self._checked_at = -1
        self._live()

    @property
    def bodies(self) -> tuple[Body, ...]:
        """The members, in the order of the rows."""
        if self._layer is not None:
            self._live()
        if self._bodies is None:
            members = (
                map(self._registry.bodies.by_slot.__getitem__, self._slots.tolist())
                if self._members is None
                else self._members
            )
            self._bodies = tuple([each.handle for each in members])
        return self._bodies

    def __len__(self) -> int:
        return len(self._live() if self._members is None else self._members)

    def __reduce__(self) -> tuple[Any, ...]:
        if self._layer is not None:
            return self._simulation.link.call_on_world("_follow", self._layer)
        return self._simulation.link.call_on_world("group", self.bodies)

    def entities(self) -> NDArray[np.int64]:
        """Return the bodies' esper entities, of shape (B,)."""
        self._live()
        return np.array([body.entity for body in self.bodies], np.int64)

    def positions(self) -> Floats:
        """Return the world positions of the bodies' origins, of shape (B, 2)."""
        return self._space.read("position", self._live())

    def angles(self) -> Floats:
        """Return the bodies' angles in radians, of shape (B,)."""
        return self._space.read("angle", self._live())

    def velocities(self) -> Floats:
        """Return the velocities of the bodies' centres of mass, of shape (B, 2)."""
        return self._space.read("velocity", self._live())

    def angular_velocities(self) -> Floats:
        """Return the bodies' spins in radians a second, of shape (B,)."""
        return self._space.read("spin", self._live())

    def render_positions(self) -> Floats:
        """Return the positions to draw the bodies at, blended by `World.alpha`."""
        return bulk.blended(self._space, "position", self._live())

    def render_angles(self) -> Floats:
        """Return the angles to draw the bodies at, blended by `World.alpha`."""
        return bulk.blended(self._space, "angle", self._live())

    def sleeping(self) -> Flags:
        """Return which bodies are asleep, of shape (B,)."""
        asleep: Flags = self._space.read("next_sleeper", self._live()) != NO_BODY
        return asleep

    def touching(self, filter: FilterLike = None) -> Flags:
        """Return which bodies are in solid or sensor contact with something that the filter selects, of shape (B,)."""
        return self._flags(self._live(), self._space.touch_entries(), filter)

    def began(self, filter: FilterLike = None) -> Flags:
        """Return which bodies began such a contact in the last call of `step` or `advance`, of shape (B,)."""
        slots, entries = self._live(), []
        for contact in self._simulation.stepper.events().began:
            (_, touch, layers), a, b = details_of(contact), state_of(contact.a), state_of(contact.b)
            for own, other, number in ((a, b, touch[3]), (b, a, touch[2])):
                if own.link is not None:
                    # A layer that is gone is selected only along with all others, and not by its number's next owner.
                    is_known = layers[number] is self._registry.layers.by_number[number]
                    entries.append(
                        (
                            0,
                            own.slot,
                            NO_BODY - 1 if other.link is None else other.slot,
                            number if is_known else LAYER_COUNT + 1,
                        )
                    )
        return self._flags(slots, np.array(entries, TOUCH_ENTRY), filter)

    def scan(
        self,
        angles: ArrayLike,
        distance: float,
        filter: FilterLike = None,
        *,
        offset: PointLike = (0, 0),
        turn: bool = True,
    ) -> Floats:
        """Cast a fan of R rays from each body, which leaves out that body, and return the distances, of shape (B, R).

        A fan starts at `offset` in its body's frame. With `turn`, the angles count from the body's own, in radians.
        """
        (mask, ignored), slots = selection_of(self._registry, filter), self._live()
        refuse_ignored(ignored)
        fan, distance = checks.array("angles", angles, None), checks.number("distance", distance, 0)
        poses = loads.fan_poses(self._space.read, slots, offset, turn)
        return rays.cast_fans(self._space, *poses, fan, distance, mask=mask, ignored=self._space.bodies["id"][slots])

    def set_positions(self, positions: ArrayLike) -> None:
        """Teleport the bodies."""
        atomically(bulk.teleport, self._space, "position", self._live(), self._rows("positions", positions, 2))

    def set_angles(self, angles: ArrayLike) -> None:
        """Turn each body about its origin, to an angle in radians."""
        atomically(bulk.teleport, self._space, "angle", self._live(), self._rows("angles", angles, None))

    def set_velocities(self, velocities: ArrayLike) -> None:
        """Set the velocities of the bodies' centres of mass. Static bodies ignore theirs."""
        slots, rows = self._live(), self._rows("velocities", velocities, 2)
        atomically(self._set_velocities, slots, rows)

    def _set_velocities(self, slots: Slots, rows: Floats) -> None:
        bulk.set_velocities(self._space, slots, rows)
        driven = [self._registry.bodies.by_id[each] for each in self._simulation.characters.by_id]
        if self._layer is not None:
            driven = [body for body in driven if body.layer.number == self._layer.number]
        elif driven:
            is_member = np.zeros(len(self._space.bodies), bool)
            is_member[slots] = True
            driven = [body for body in driven if is_member[body.slot]]
        for body in driven:
            self._simulation.lifecycle.velocity_set(body)

    def set_angular_velocities(self, angular_velocities: ArrayLike) -> None:
        """Set the bodies' spins in radians a second. Bodies that cannot turn ignore theirs."""
        slots, rows = self._live(), self._rows("angular_velocities", angular_velocities, None)
        turns = (self._space.read("motion", slots) != STATIC) & (self._space.read("fixed_rotation", slots) == 0)
        atomically(bulk.set_spins, self._space, slots[turns], rows[turns])

    def apply_forces(self, forces: ArrayLike, points: ArrayLike | None = None) -> None:
        """Push each dynamic body at a world point, or at its centre of mass, for as long as `Body.apply_force` does."""
        slots, rows = self._live(), self._rows("forces", forces, 2, checks.FINITE)
        torques = loads.twists(self._space.read, slots, rows, self._points(points))
        self._simulation.forces.push_many(slots, np.column_stack([rows, torques]))

    def apply_torques(self, torques: ArrayLike) -> None:
        """Turn each dynamic body with a torque, which lasts as long as a force does."""
        slots, rows = self._live(), self._rows("torques", torques, None, checks.FINITE)
        self._simulation.forces.push_many(slots, np.column_stack([np.zeros((len(rows), 2)), rows]))

    def apply_impulses(self, impulses: ArrayLike, points: ArrayLike | None = None) -> None:
        """Change each dynamic body's velocity at once, by an impulse at a world point or at its centre of mass."""
        slots, rows = self._live(), self._rows("impulses", impulses, 2, checks.FINITE)
        speeds = loads.speeds_after(self._space.read, slots, rows, self._points(points))
        atomically(self._set_speeds, *speeds, self._space.read("motion", slots) == DYNAMIC)

    def _set_speeds(self, velocities: Floats, spins: Floats, chosen: Flags) -> None:
        bulk.set_velocities(self._space, self._slots[chosen], velocities[chosen])
        bulk.set_spins(self._space, self._slots[chosen], spins[chosen])

    def _live(self) -> Slots:
        registry = self._registry
        if self._layer is not None:
            registry.check_open()
            self._simulation.sync.take_in()
            registry.layers.own("layer", self._layer)
        if self._checked_at != (revision := registry.bodies.revision if self._members is None else registry.deaths):
            registry.check_open()
            if self._layer is not None:
                self._known = known = revision, *members_now(registry, self._layer.number, self._known)
                self._slots, self._bodies = known[2], None
            else:
                self._slots = np.array([body.live().slot for body in self._members or ()], np.int64)
            self._checked_at = revision
        return self._slots

    def _flags(self, slots: Slots, entries: Table, filter: FilterLike) -> Flags:
        mask, ignored = selection_of(self._registry, filter)
        slot = self._registry.bodies.by_id[ignored].slot if ignored else NO_BODY
        flags: Flags = flags_for(entries, slots, copies=1, mask=mask, ignored=slot)[0]
        return flags

    def _points(self, points: ArrayLike | None) -> Floats | None:
        return None if points is None else self._rows("points", points, 2)

    def _rows(self, name: str, values: ArrayLike, width: int | None, limit: float = checks.LIMIT) -> Floats:
        rows, count = checks.array(name, values, width, limit=limit), len(self._slots)
        if len(rows) == count:
            return rows
        if np.ndim(values) == rows.ndim or len(rows) != 1:
            raise InvalidValueError(f"{name} must have a row for each of the {count} bodies, got {len(rows)}")
        return rows.repeat(count, axis=0)
