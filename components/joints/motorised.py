"""What the joints that have a motor have in common."""

from ecs_physics.components.joints.joint import Joint
from ecs_physics.engine.access import READ_JOINT_POSITION, READ_JOINT_SPEED


class Motorised(Joint):
    """The base of `Hinge`, `Slider`, `Wheel`, `Tire` and `Motor`."""

    __slots__ = ()

    @property
    def motor_effort(self) -> float:
        """The torque of the joint's motor on a, or a slider's or a tire's force, as the mean over the last step.

        For a hinge or a slider that has a `target` and no motor, it is that of the spring.
        """
        return self._state.live().mean("effort")


class Turning(Motorised):
    """The base of `Hinge` and `Wheel`."""

    __slots__ = ()

    @property
    def angle(self) -> float:
        """How far a has turned against b since the joint was connected, in radians, plus a hinge's given `angle`."""
        return self._state.live().read(READ_JOINT_POSITION)

    @property
    def speed(self) -> float:
        """How fast a turns against b, in radians a second."""
        return self._state.live().read(READ_JOINT_SPEED)
