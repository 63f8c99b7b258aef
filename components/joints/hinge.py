"""The joint that turns about a point."""

import math

from ecs_physics.components.body import Body
from ecs_physics.components.joints.joint import Joint
from ecs_physics.components.option import Option
from ecs_physics.core.vectors import PointLike, Vec2
from ecs_physics.engine.joints import Frame, JointPlan, driven
from ecs_physics.engine.layout import ANGLE, OFFSET_X, OFFSET_Y, RIGID


class Hinge(Joint):
    """Keeps one point of a on one point of b. Angles and speeds are a's relative to b, from 0 when connected."""

    __slots__ = ()

    def __init__(
        self,
        a: Body,
        b: Body | None,
        anchor: PointLike,
        *,
        limits: PointLike | None = None,
        motor_speed: float | None = None,
        max_torque: float = math.inf,
        collide: bool = False,
        break_force: float = math.inf,
    ) -> None:
        motor = {"motor_speed": motor_speed, "max_torque": max_torque}
        super().__init__(a, b, anchor=anchor, limits=limits, **motor, collide=collide, break_force=break_force)

    anchor = Option[Vec2]("The shared point, as given.", settable=False)
    limits = Option[tuple[float, float] | None]("The least and the greatest angle.", settable=False)
    motor_speed = Option[float | None]("In radians a second. 0 is a brake, and None turns the motor off.")
    max_torque = Option[float]("The most that the motor gives.")

    @property
    def angle(self) -> float:
        """How far a has turned against b."""
        rest = self._live()[1].angle
        return self._a.angle - (self._b.angle if self._b else 0.0) - rest

    @property
    def speed(self) -> float:
        """How fast a turns against b."""
        self._live()
        return self._a.angular_velocity - (self._b.angular_velocity if self._b else 0.0)

    def _measure(self) -> Frame:
        return self._frame_at(self.anchor, self.anchor)

    def _plan(self) -> JointPlan:
        return driven([(OFFSET_X, RIGID), (OFFSET_Y, RIGID)], ANGLE, self.limits, self.motor_speed, self.max_torque)
