"""Many bodies at once, as arrays."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecs_physics.components.body import Body
from ecs_physics.components.body_state import BodyState
from ecs_physics.core import checks
from ecs_physics.core.errors import InvalidValueError
from ecs_physics.core.vectors import Floats
from ecs_physics.engine import bulk
from ecs_physics.engine.layout import DYNAMIC, STATIC
from ecs_physics.engine.tables import Slots
from ecs_physics.runtime.simulation import Simulation


class BodyGroup:
    """Bodies in a fixed order, read and written as numpy arrays at C speed. `World.group` makes one.

    Readers return new arrays. Writers take a row for each body, or one row for all, and act as each body's own
    property or method does. If a member has been destroyed, every call raises `StaleHandleError`.
    """

    def __init__(self, simulation: Simulation, bodies: Iterable[Body] | None) -> None:
        self._simulation = simulation
        self._space, registry = simulation.registry.space, simulation.registry
        registry.check_open()
        if bodies is not None and not isinstance(bodies, Iterable):
            raise checks.refuse("bodies", "a list of bodies, or None for all", bodies)
        members: dict[BodyState, None] = {}
        for index, body in enumerate(
            [each.handle for each in registry.bodies.in_order()] if bodies is None else bodies
        ):
            if (state := registry.own(f"bodies[{index}]", body)) in members:
                raise InvalidValueError(f"bodies must each be there once, got {body!r} twice")
            members[state] = None
        self._members, self._bodies, self._checked_at = list(members), tuple(each.handle for each in members), -1
        self._live()

    @property
    def bodies(self) -> tuple[Body, ...]:
        """The members, in the order of the rows."""
        return self._bodies

    def __len__(self) -> int:
        return len(self._bodies)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._simulation.call_on_world("group", self._bodies)

    def entities(self) -> NDArray[np.int64]:
        """The esper entities, of shape (N,)."""
        self._live()
        return np.array([body.entity for body in self._bodies], np.int64)

    def positions(self) -> Floats:
        """Of shape (N, 2)."""
        return self._space.read("position", self._live())

    def angles(self) -> Floats:
        """Of shape (N,)."""
        return self._space.read("angle", self._live())

    def velocities(self) -> Floats:
        """Of shape (N, 2)."""
        return self._space.read("velocity", self._live())

    def angular_velocities(self) -> Floats:
        """Of shape (N,)."""
        return self._space.read("spin", self._live())

    def render_positions(self) -> Floats:
        """The positions to draw at, blended by `World.alpha`."""
        return bulk.blended(self._space, "position", self._live())

    def render_angles(self) -> Floats:
        """The angles to draw at, blended by `World.alpha`."""
        return bulk.blended(self._space, "angle", self._live())

    def set_positions(self, positions: ArrayLike) -> None:
        """Teleport the bodies."""
        bulk.teleport(self._space, "position", self._live(), self._rows("positions", positions, 2))

    def set_angles(self, angles: ArrayLike) -> None:
        """Turn each body about its origin."""
        bulk.teleport(self._space, "angle", self._live(), self._rows("angles", angles, None))

    def set_velocities(self, velocities: ArrayLike) -> None:
        """Static bodies ignore theirs."""
        slots, rows = self._live(), self._rows("velocities", velocities, 2)
        self._write("velocity", rows, self._space.bodies["motion"][slots] != STATIC)

    def set_angular_velocities(self, angular_velocities: ArrayLike) -> None:
        """Bodies that cannot turn ignore theirs."""
        slots, rows = self._live(), self._rows("angular_velocities", angular_velocities, None)
        self._write(
            "spin",
            rows,
            (self._space.bodies["motion"][slots] != STATIC) & (self._space.bodies["fixed_rotation"][slots] == 0),
        )

    def apply_forces(self, forces: ArrayLike) -> None:
        """Push each dynamic body at its centre of mass, for as long as `Body.apply_force` does."""
        slots, rows = self._live(), self._rows("forces", forces, 2, checks.FINITE)
        self._simulation.forces.push_many(slots, np.column_stack([rows, np.zeros(len(rows))]))

    def apply_impulses(self, impulses: ArrayLike) -> None:
        """Change each dynamic body's velocity at once, through its centre of mass."""
        slots, rows = self._live(), self._rows("impulses", impulses, 2, checks.FINITE)
        with np.errstate(over="ignore"):
            velocities = self.velocities() + rows * self._space.read("inverse_mass", slots)[:, None]
        checks.array("the velocity after impulses", velocities, 2)
        self._write("velocity", velocities, self._space.bodies["motion"][slots] == DYNAMIC)

    def _live(self) -> Slots:
        registry = self._simulation.registry
        if self._checked_at != registry.deaths:
            registry.check_open()
            self._slots = np.array([body.live().slot for body in self._members], np.int64)
            self._checked_at = registry.deaths
        return self._slots

    def _rows(self, name: str, values: ArrayLike, width: int | None, limit: float = checks.LIMIT) -> Floats:
        rows = checks.array(name, values, width, limit=limit)
        if len(rows) == len(self):
            return rows
        if np.ndim(values) == rows.ndim:
            raise InvalidValueError(f"{name} must have a row for each of the {len(self)} bodies, got {len(rows)}")
        return rows.repeat(len(self), axis=0)

    def _write(self, field: str, rows: Floats, chosen: NDArray[np.bool_]) -> None:
        bulk.set_speeds(self._space, field, self._slots[chosen], rows[chosen])
