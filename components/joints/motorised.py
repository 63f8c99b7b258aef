"""What the joints that have a motor have in common."""

from ecs_physics.components.joints.joint import Joint
from ecs_physics.engine.winding import unwound


class Motorised(Joint):
    """The base of `Hinge`, `Slider` and `Wheel`."""

    __slots__ = ()

    @property
    def motor_effort(self) -> float:
        """The torque of the joint's motor on a, or for a slider its force, as the mean over the last step."""
        return self._state.live().effort()


class Turning(Motorised):
    """The base of `Hinge` and `Wheel`."""

    __slots__ = ()

    @property
    def angle(self) -> float:
        """How far a has turned against b since the joint was connected, in radians, plus a hinge's given `angle`."""
        rest, (a, b) = self._frame().angle, self._rigids()
        angle, limits = a.joint_angle() - (b.joint_angle() if b else 0.0) - rest, self._state.arguments.get("limits")
        return unwound(angle, *limits) if limits else angle

    @property
    def speed(self) -> float:
        """How fast a turns against b, in radians a second."""
        self._state.live()
        a, b = self._rigids()
        return a.angular_velocity() - (b.angular_velocity() if b else 0.0)
