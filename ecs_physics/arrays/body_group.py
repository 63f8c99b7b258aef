"""Many bodies at once, as arrays."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecs_physics.arrays.members import Bodies
from ecs_physics.components.body import Body
from ecs_physics.core import checks
from ecs_physics.core.attributes import NoNewAttributes
from ecs_physics.core.vectors import Floats, PointLike
from ecs_physics.engine import access
from ecs_physics.engine.protocol import Flags
from ecs_physics.systems.query.filters import FilterLike


class BodyGroup(NoNewAttributes):
    """Bodies in an order, read and written as numpy arrays at C speed. `World.group` and `Batch.group` make one.

    With B bodies, readers return new arrays of B rows. Writers take a row for each body, or one row for all, and act as
    each body's own property or method does. Once a member of a world's fixed group has been destroyed, or the layer
    that a group follows, every call raises `StaleHandleError`.

    In a batch of N copies every array has a leading axis of N, and arguments broadcast as in numpy. `where` is then a
    bool array of shape (N,) that limits a change to some copies, and values are still given for all N. The copies share
    the static bodies, so their poses, masses and frictions cannot be set.
    """

    _instead = "set it on each of the group's `bodies`, which for a batch must be done before the batch is made"

    def __init__(self, members: Bodies) -> None:
        self._members = members

    @property
    def bodies(self) -> tuple[Body, ...]:
        """The group's members, in the order of the rows. A batch's are the handles of its original world."""
        return self._members.handles()

    def __len__(self) -> int:
        return len(self._members)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._members.reduce()

    def entities(self) -> NDArray[np.int64]:
        """Return the bodies' esper entities, of shape (B,)."""
        self._members.read(access.READ_ANGLE)  # It raises if the group is stale.
        return np.array([body.entity for body in self.bodies], np.int64)

    def positions(self) -> Floats:
        """Return the world positions of the bodies' origins, of shape (B, 2)."""
        return self._members.read(access.READ_POSITION)

    def angles(self) -> Floats:
        """Return the bodies' angles in radians, of shape (B,)."""
        return self._members.read(access.READ_ANGLE)

    def velocities(self) -> Floats:
        """Return the velocities of the bodies' centres of mass, of shape (B, 2)."""
        return self._members.read(access.READ_VELOCITY)

    def angular_velocities(self) -> Floats:
        """Return the bodies' spins in radians a second, of shape (B,)."""
        return self._members.read(access.READ_SPIN)

    def render_positions(self) -> Floats:
        """Return the positions to draw the bodies at, blended by `World.alpha`, of shape (B, 2)."""
        return self._members.read(access.READ_BLENDED_POSITION, (self._members.alpha(), 0.0))

    def render_angles(self) -> Floats:
        """Return the angles in radians to draw the bodies at, blended by `World.alpha`, of shape (B,)."""
        return self._members.read(access.READ_BLENDED_ANGLE, (self._members.alpha(), 0.0))

    def sleeping(self) -> Flags:
        """Return which bodies are asleep, of shape (B,)."""
        return self._members.read(access.READ_SLEEPING).astype(np.bool_)

    def masses(self) -> Floats:
        """Return the bodies' masses in kilograms, of shape (B,)."""
        return self._members.masses()

    def touching(self, filter: FilterLike = None) -> Flags:
        """Return which bodies are in solid or sensor contact with something that the filter selects, of shape (B,)."""
        return self._members.touching(filter, began=False)

    def began(self, filter: FilterLike = None) -> Flags:
        """Return which bodies began a contact that the filter selects in the last call that stepped them, as (B,)."""
        return self._members.touching(filter, began=True)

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
        origins = self._members.read(access.READ_POINT, checks.point("offset", offset))
        headings = self.angles() if checks.flag("turn", turn) else np.zeros(origins.shape[:-1])
        fan, distance = checks.array("angles", angles, None), checks.number("distance", distance, 0)
        return self._members.scan(origins, headings, fan, distance, filter)

    def set_positions(self, positions: ArrayLike, where: ArrayLike | None = None) -> None:
        """Teleport the bodies' origins to world positions."""
        self._members.edit(access.SET_POSITION, ("positions",), positions, None, where)

    def set_angles(self, angles: ArrayLike, where: ArrayLike | None = None) -> None:
        """Turn each body about its origin, to an angle in radians."""
        self._members.edit(access.SET_ANGLE, ("angles",), angles, None, where)

    def set_velocities(self, velocities: ArrayLike, where: ArrayLike | None = None) -> None:
        """Set the velocities of the bodies' centres of mass. Static bodies ignore theirs."""
        self._members.edit(access.SET_VELOCITY, ("velocities",), velocities, None, where)

    def set_angular_velocities(self, angular_velocities: ArrayLike, where: ArrayLike | None = None) -> None:
        """Set the bodies' spins in radians a second. Bodies that cannot turn ignore theirs."""
        self._members.edit(access.SET_SPIN, ("angular_velocities",), angular_velocities, None, where)

    def apply_forces(self, forces: ArrayLike, points: ArrayLike | None = None, where: ArrayLike | None = None) -> None:
        """Push each dynamic body at a world point, or at its centre of mass, through the next call that steps it."""
        self._members.edit(access.ADD_FORCE, ("forces", "points"), forces, points, where)

    def apply_torques(self, torques: ArrayLike, where: ArrayLike | None = None) -> None:
        """Turn each dynamic body with a torque, which lasts as long as a force does."""
        self._members.edit(access.ADD_TORQUE, ("torques",), torques, None, where)

    def apply_impulses(
        self, impulses: ArrayLike, points: ArrayLike | None = None, where: ArrayLike | None = None
    ) -> None:
        """Change each dynamic body's velocity at once, by an impulse at a world point or at its centre of mass."""
        self._members.edit(access.ADD_IMPULSE, ("impulses", "points"), impulses, points, where)

    def set_masses(self, masses: ArrayLike, where: ArrayLike | None = None) -> None:
        """Set the bodies' masses in kilograms. Each moment scales with its mass."""
        self._members.set_masses(masses, where)

    def set_frictions(self, frictions: ArrayLike, where: ArrayLike | None = None) -> None:
        """Set the coefficient of friction of every part of each body."""
        self._members.set_frictions(frictions, where)
