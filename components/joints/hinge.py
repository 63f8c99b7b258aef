"""The joint that turns about a point."""

import math

from ecs_physics.components.body import Body
from ecs_physics.components.joints.arguments import Argument, effort, interval, or_none, world_point
from ecs_physics.components.joints.joint import Joint, Motor
from ecs_physics.core import checks
from ecs_physics.core.vectors import PointLike, Vec2
from ecs_physics.engine.joints import Frame, JointPlan, driven
from ecs_physics.engine.layout import ANGLE, OFFSET_X, OFFSET_Y, RIGID


class Hinge(Joint, tag="hinge"):
    """A joint that keeps one point of a on one point of b. Angles and speeds are a's relative to b's."""

    __slots__ = ()
    _motor = Motor(ANGLE, "max_torque")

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

    anchor = Argument[Vec2](
        world_point, "The point that the two bodies share, in world coordinates as given.", settable=False
    )
    limits = Argument[tuple[float, float] | None](
        or_none(interval), "The hinge's least and greatest `angle`, in radians.", settable=False
    )
    motor_speed = Argument[float | None](
        or_none(checks.number), "The motor's speed in radians a second. 0 is a brake, and None turns the motor off."
    )
    max_torque = Argument[float](effort, "The greatest torque that the motor gives.")

    @property
    def angle(self) -> float:
        """How far a has turned against b since the hinge was connected, in radians."""
        rest, (a, b) = self._frame().angle, self._rigids()
        return a.angle() - (b.angle() if b else 0.0) - rest

    @property
    def speed(self) -> float:
        """How fast a turns against b, in radians a second."""
        self._state.live()
        a, b = self._rigids()
        return a.angular_velocity() - (b.angular_velocity() if b else 0.0)

    def _measure(self) -> Frame:
        return self._frame_at(self.anchor, self.anchor)

    def _plan(self) -> JointPlan:
        return driven([(OFFSET_X, RIGID), (OFFSET_Y, RIGID)], ANGLE, self.limits, self.motor_speed, self.max_torque)
