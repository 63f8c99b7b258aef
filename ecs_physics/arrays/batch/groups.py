"""The bodies and the joints of every copy in a batch, as arrays."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from ecs_physics.arrays import loads
from ecs_physics.arrays.batch.state import BatchState
from ecs_physics.arrays.members import flags_for, measures_of, members_of, refuse_ignored
from ecs_physics.components.body import Body
from ecs_physics.components.body_options import HEAVIEST, LIGHTEST
from ecs_physics.components.joints import Joint
from ecs_physics.core import checks
from ecs_physics.core.attributes import NoNewAttributes
from ecs_physics.core.errors import InvalidValueError
from ecs_physics.core.interrupts import atomically
from ecs_physics.core.vectors import Floats, PointLike
from ecs_physics.engine import motors
from ecs_physics.engine.layout import ALONG, DYNAMIC, MOST_CONSTRAINTS, NO_BODY, STATIC
from ecs_physics.engine.protocol import Flags
from ecs_physics.engine.tables import Slots
from ecs_physics.engine.winding import rewound
from ecs_physics.systems.query.filters import FilterLike

Cells = tuple[Slots, Slots]
"""Some copies, and for each the column of one body."""


def _checked(name: str, values: ArrayLike, shape: tuple[int, ...], chosen: Flags, low: float, high: float) -> Floats:
    """The values for all copies. Those of the copies that are not chosen may be anything, and are replaced."""
    spread = checks.broadcast(name, values, shape)
    rows = spread if chosen.all() else np.where(chosen.reshape(-1, *[1] * (len(shape) - 1)), spread, max(low, 0.0))
    checks.within(name, rows, low, high)
    return rows


class BatchBodyGroup(NoNewAttributes):
    """The same B bodies in each of a batch's N copies. `Batch.group` makes one.

    It has the calls of a `BodyGroup`, each with a leading axis of N. Arguments broadcast as in numpy. `where` is a bool
    array of shape (N,) that limits a change to some copies, and values are still given for all N.
    """

    _instead = "set it on the bodies before you make the batch"

    def __init__(self, batch: BatchState, bodies: Iterable[Body]) -> None:
        with batch as copies:
            listed = list(bodies) if isinstance(bodies, Iterable) else bodies
            self._batch, self._slots = batch, np.array(members_of("bodies", listed, batch.slot_of_body), np.int64)
            self._bodies, self._shape = tuple(listed), (batch.count, len(self._slots))
            self._motions, self._columns = copies.shared["motion"][self._slots], copies.columns[self._slots]

    @property
    def bodies(self) -> tuple[Body, ...]:
        """The original world's handles of the members, in the order of the second axis."""
        return self._bodies

    def __len__(self) -> int:
        return len(self._bodies)

    def _read(self, field: str) -> Floats:
        with self._batch as copies:
            return copies.read(field, self._slots)

    def positions(self) -> Floats:
        """Return the world positions of the bodies' origins, of shape (N, B, 2)."""
        return self._read("position")

    def angles(self) -> Floats:
        """Return the bodies' angles in radians, of shape (N, B)."""
        return self._read("angle")

    def velocities(self) -> Floats:
        """Return the velocities of the bodies' centres of mass, of shape (N, B, 2)."""
        return self._read("velocity")

    def angular_velocities(self) -> Floats:
        """Return the bodies' spins in radians a second, of shape (N, B)."""
        return self._read("spin")

    def sleeping(self) -> Flags:
        """Return which bodies are asleep, of shape (N, B)."""
        asleep: Flags = self._read("next_sleeper") != NO_BODY
        return asleep

    def masses(self) -> Floats:
        """Return the bodies' masses in kilograms, of shape (N, B)."""
        with self._batch:
            masses, own = np.empty(self._shape), self._columns >= 0
            masses[:, own] = self._batch.masses[:, self._columns[own]]
            masses[:, ~own] = [self._batch.mass_in(slot) for slot in self._slots[~own].tolist()]
            return masses

    def touching(self, filter: FilterLike = None) -> Flags:
        """Return which bodies touch something that the filter selects, as solids or as sensors, of shape (N, B)."""
        return self._flags(filter, began=False)

    def began(self, filter: FilterLike = None) -> Flags:
        """Return which bodies began such a contact in the last call that stepped their copy, of shape (N, B)."""
        return self._flags(filter, began=True)

    def _flags(self, filter: FilterLike, *, began: bool) -> Flags:
        with self._batch as copies:
            mask, ignored = self._batch.selection(filter)
            return flags_for(
                copies.touch_entries(began=began), self._slots, copies=self._shape[0], mask=mask, ignored=ignored
            )

    def scan(
        self,
        angles: ArrayLike,
        distance: float,
        filter: FilterLike = None,
        *,
        offset: PointLike = (0, 0),
        turn: bool = True,
    ) -> Floats:
        """Cast a fan of R rays from each body, as `BodyGroup.scan` does. The distances have the shape (N, B, R)."""
        with self._batch as copies:
            mask, ignored = self._batch.selection(filter)
            refuse_ignored(ignored != NO_BODY)
            fan, distance = checks.array("angles", angles, None), checks.number("distance", distance, 0)
            poses = loads.fan_poses(copies.read, self._slots, offset, turn)
            return copies.scan(*poses, fan, distance, mask=mask, ignored=copies.shared["id"][self._slots])

    def set_positions(self, positions: ArrayLike, where: ArrayLike | None = None) -> None:
        """Teleport the bodies. None may be static, since the copies share those."""
        self._teleport("position", "positions", positions, (2,), where)

    def set_angles(self, angles: ArrayLike, where: ArrayLike | None = None) -> None:
        """Turn each body about its origin, to an angle in radians. None may be static."""
        self._teleport("angle", "angles", angles, (), where)

    def _teleport(
        self, field: str, name: str, values: ArrayLike, axes: tuple[int, ...], where: ArrayLike | None
    ) -> None:
        with self._batch as copies:
            chosen = self._batch.chosen(where)
            rows, picked = self._rows(name, values, axes, chosen), self._all_movable(name, chosen)

            def teleport(cells: Cells, values: Floats) -> None:
                copies.wake_neighbours(cells)
                if field == "angle":
                    rows = copies.bodies
                    copies.write("winding", cells, rewound(rows["winding"][cells], rows["angle"][cells], values))
                copies.write(field, cells, values)
                copies.write(f"previous_{field}", cells, values)
                copies.disturb(cells)

            atomically(teleport, self._cells(picked), rows[picked])

    def set_velocities(self, velocities: ArrayLike, where: ArrayLike | None = None) -> None:
        """Set the velocities of the bodies' centres of mass. Static bodies ignore theirs."""
        with self._batch:
            chosen = self._batch.chosen(where)
            rows = self._rows("velocities", velocities, (2,), chosen)
            atomically(
                self._set, chosen[:, None] & (self._motions != STATIC), {"velocity": rows, "lag": np.zeros(self._shape)}
            )

    def set_angular_velocities(self, angular_velocities: ArrayLike, where: ArrayLike | None = None) -> None:
        """Set the bodies' spins in radians a second. Bodies that cannot turn ignore theirs."""
        with self._batch:
            chosen = self._batch.chosen(where)
            rows = self._rows("angular_velocities", angular_velocities, (), chosen)
            atomically(
                self._set,
                chosen[:, None] & (self._motions != STATIC) & (self._read("fixed_rotation") == 0),
                {"spin": rows},
            )

    def apply_forces(self, forces: ArrayLike, points: ArrayLike | None = None, where: ArrayLike | None = None) -> None:
        """Push each dynamic body at a world point, or at its centre of mass, through its copy's next call of `step`."""
        with self._batch as copies:
            chosen = self._batch.chosen(where)
            rows = self._rows("forces", forces, (2,), chosen, checks.FINITE)
            self._push(
                chosen,
                rows,
                None
                if points is None
                else loads.twists(copies.read, self._slots, rows, self._rows("points", points, (2,), chosen)),
            )

    def apply_torques(self, torques: ArrayLike, where: ArrayLike | None = None) -> None:
        """Turn each dynamic body with a torque, which lasts as long as a force does."""
        with self._batch:
            chosen = self._batch.chosen(where)
            self._push(chosen, None, self._rows("torques", torques, (), chosen, checks.FINITE))

    def _push(self, chosen: Flags, forces: Floats | None, torques: Floats | None) -> None:
        totals = {}
        with np.errstate(all="ignore"):
            if forces is not None:
                totals["force"] = self._read("force") + forces
            if torques is not None:
                totals["torque"] = np.where(self._read("fixed_rotation"), 0.0, self._read("torque") + torques)
        atomically(
            self._set,
            chosen[:, None] & (self._motions == DYNAMIC) & (self._batch.copies.shared["disabled"][self._slots] == 0),
            totals,
        )

    def apply_impulses(
        self, impulses: ArrayLike, points: ArrayLike | None = None, where: ArrayLike | None = None
    ) -> None:
        """Change each dynamic body's velocity at once, by an impulse at a world point or at its centre of mass."""
        with self._batch as copies:
            chosen = self._batch.chosen(where)
            rows = self._rows("impulses", impulses, (2,), chosen, checks.FINITE)
            at = None if points is None else self._rows("points", points, (2,), chosen)
            velocities, spins = loads.speeds_after(copies.read, self._slots, rows, at)
            fields = {"velocity": velocities, "spin": spins, "lag": np.zeros(self._shape)}
            atomically(self._set, chosen[:, None] & (self._motions == DYNAMIC), fields)

    def set_masses(self, masses: ArrayLike, where: ArrayLike | None = None) -> None:
        """Set the bodies' masses in kilograms. Each moment scales with its mass. None of the bodies may be static."""
        with self._batch:
            chosen = self._batch.chosen(where)
            rows = _checked("masses", masses, self._shape, chosen, LIGHTEST, HEAVIEST)
            picked = self._all_movable("masses", chosen) & (rows != self.masses())
            atomically(self._batch.set_masses, self._cells(picked), rows[picked])

    def set_frictions(self, frictions: ArrayLike, where: ArrayLike | None = None) -> None:
        """Set the friction of every part of each body. None of the bodies may be static."""
        with self._batch:
            chosen = self._batch.chosen(where)
            rows = _checked("frictions", frictions, self._shape, chosen, 0, checks.LIMIT)
            picked = self._all_movable("frictions", chosen)
            picked &= ~self._batch.has_friction(self._columns, rows)
            atomically(self._batch.set_frictions, self._cells(picked), rows[picked])

    def _rows(
        self, name: str, values: ArrayLike, axes: tuple[int, ...], chosen: Flags, limit: float = checks.LIMIT
    ) -> Floats:
        return _checked(name, values, self._shape + axes, chosen, -limit, limit)

    def _all_movable(self, name: str, chosen: Flags) -> Flags:
        if (static := self._motions == STATIC).any():
            raise InvalidValueError(
                f"{name} cannot be set for {self._bodies[static.argmax()]!r}, as the copies share the static bodies; "
                "make it kinematic, or use set_chain"
            )
        return np.repeat(chosen[:, None], len(self), axis=1)

    def _cells(self, picked: Flags) -> Cells:
        copies, members = np.nonzero(picked)
        return copies, self._columns[members]

    def _set(self, picked: Flags, fields: dict[str, Floats]) -> None:
        copies, cells = self._batch.copies, self._cells(picked)
        for field, values in fields.items():
            copies.write(field, cells, values[picked])
        copies.wake(cells)


class BatchJointGroup(NoNewAttributes):
    """The same J hinges, sliders and wheels in each of a batch's N copies. `Batch.joint_group` makes one.

    Every array has the shape (N, J). In a copy in which a joint has broken, its motor does nothing.
    """

    _instead = "call set_motors, or set it on the joints before you make the batch"

    def __init__(self, batch: BatchState, joints: Iterable[Joint]) -> None:
        with batch:
            members = members_of("joints", joints, batch.joint)
            self._batch, self._joints = batch, tuple(state.handle for state, _ in members)
            self._measures, self._slots = (
                measures_of([state for state, _ in members]),
                np.array([slot for _, slot in members], np.int64),
            )
            self._readings = motors.Readings(batch.first.start.joints[self._slots], self._measures == ALONG)

    @property
    def joints(self) -> tuple[Joint, ...]:
        """The original world's handles of the members, in the order of the second axis."""
        return self._joints

    def __len__(self) -> int:
        return len(self._joints)

    def positions(self) -> Floats:
        """Return the angle of each hinge and wheel in radians, and the offset of each slider."""
        with self._batch as copies:
            return self._readings.positions(copies.read, copies.joints, self._slots)

    def speeds(self) -> Floats:
        """Return how fast each position changes, in radians or world units a second."""
        with self._batch as copies:
            return self._readings.speeds(copies.read)

    def motor_efforts(self) -> Floats:
        """Return the torque or the force of each motor, as the mean over the last step."""
        with self._batch as copies:
            return np.ascontiguousarray(copies.joints["effort"][:, self._slots])

    def set_motors(
        self, speeds: ArrayLike, max_efforts: ArrayLike | None = None, where: ArrayLike | None = None
    ) -> None:
        """Turn the motors on at these speeds, and set their greatest torques or forces."""
        with self._batch as copies:
            chosen, shape = self._batch.chosen(where), (self._batch.count, len(self))
            wanted = _checked("speeds", speeds, shape, chosen, -checks.LIMIT, checks.LIMIT)
            efforts = None if max_efforts is None else _checked("max_efforts", max_efforts, shape, chosen, 0, math.inf)
            picked = chosen[:, None] & (copies.joints["serial"][:, self._slots] > 0)
            atomically(self._set_motors, picked, wanted[picked], None if efforts is None else efforts[picked])

    def _set_motors(self, picked: Flags, speeds: Floats, efforts: Floats | None) -> None:
        copies, (indices, members) = self._batch.copies, np.nonzero(picked)
        joints, rows = copies.joints.reshape(-1), indices * copies.joints.shape[1] + self._slots[members]
        changed = motors.set_motors(
            joints, copies.constraints.reshape(-1, MOST_CONSTRAINTS), rows, self._measures[members], speeds, efforts
        )
        for end in "ab" if copies.settings.sleep else "":
            columns = copies.columns[joints[end][rows]]
            woken = changed & (columns >= 0)
            copies.wake((indices[woken], columns[woken]))
