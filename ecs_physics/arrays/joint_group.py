"""Many joints of one world at once, as arrays."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ecs_physics.arrays.members import measures_of, members_of
from ecs_physics.components.joints import Joint
from ecs_physics.core import checks
from ecs_physics.core.attributes import NoNewAttributes
from ecs_physics.core.interrupts import atomically
from ecs_physics.core.vectors import Floats
from ecs_physics.engine import bulk, motors
from ecs_physics.engine.layout import ALONG, NO_BODY
from ecs_physics.engine.tables import Slots
from ecs_physics.runtime.simulation import Simulation


class JointGroup(NoNewAttributes):
    """Hinges, sliders and wheels in a fixed order, read and driven as numpy arrays. `World.joint_group` makes one.

    With J joints, every array has the shape (J,). Once a member has broken or been destroyed, every call raises
    `StaleHandleError`.
    """

    _instead = "call set_motors, or set it on each of the group's `joints`"

    def __init__(self, simulation: Simulation, joints: Iterable[Joint]) -> None:
        simulation.registry.check_open()
        self._simulation, self._space = simulation, simulation.space
        self._members = members_of("joints", joints, simulation.joints.own)
        self._measures, self._checked_at = measures_of(self._members), -1
        self._effort_names = [motor.effort for joint in self._members if (motor := joint.motor())]

    @property
    def joints(self) -> tuple[Joint, ...]:
        """The members, in the order of the rows."""
        return tuple(joint.handle for joint in self._members)

    def __len__(self) -> int:
        return len(self._members)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._simulation.link.call_on_world("joint_group", self.joints)

    def positions(self) -> Floats:
        """Return the angle of each hinge and wheel in radians, and the offset of each slider."""
        slots = self._live()
        return self._readings.positions(self._read, self._space.joints, slots)

    def speeds(self) -> Floats:
        """Return how fast each position changes, in radians or world units a second."""
        self._live()
        return self._readings.speeds(self._read)

    def motor_efforts(self) -> Floats:
        """Return the torque or the force of each motor, as the mean over the last step."""
        efforts: Floats = self._space.joints["effort"][self._live()]
        return efforts

    def set_motors(self, speeds: ArrayLike, max_efforts: ArrayLike | None = None) -> None:
        """Turn the motors on at these speeds, and set their greatest torques or forces. Each is a row, or one value."""
        slots = self._live()
        wanted = checks.broadcast("speeds", speeds, slots.shape)
        checks.within("speeds", wanted)
        efforts = None if max_efforts is None else checks.broadcast("max_efforts", max_efforts, slots.shape)
        if efforts is not None:
            checks.within("max_efforts", efforts, 0, math.inf)
        self._simulation.registry.gate.run(atomically, self._set_motors, slots, wanted, efforts)

    def _set_motors(self, slots: Slots, speeds: Floats, efforts: Floats | None) -> None:
        space, touch = self._space, self._simulation.registry.joints.touch
        for joint, speed in zip(self._members, speeds.tolist(), strict=True):
            touch(joint)
            joint.arguments = {**joint.arguments, "motor_speed": speed}
        if efforts is not None:
            for joint, name, effort in zip(self._members, self._effort_names, efforts.tolist(), strict=True):
                joint.arguments[name] = effort
        changed = motors.set_motors(space.joints, space.constraints, slots, self._measures, speeds, efforts)
        if space.settings.sleep:
            ends = np.concatenate([space.joints[end][slots[changed]] for end in "ab"], dtype=np.int64)
            bulk.wake(space, ends[ends != NO_BODY])

    def _read(self, field: str, slots: Slots) -> Floats:
        values = self._space.read(field, slots)
        values[slots == NO_BODY] = 0
        return values

    def _live(self) -> Slots:
        registry = self._simulation.registry
        if self._checked_at != registry.deaths:
            registry.check_open()
            self._slots = np.array([joint.live().slot for joint in self._members], np.int64)
            self._readings = motors.Readings(self._space.joints[self._slots], self._measures == ALONG)
            self._checked_at = registry.deaths
        return self._slots
