"""The joint that moves along a line."""

import math

from ecs_physics.components.body import Body
from ecs_physics.components.joints.joint import Joint
from ecs_physics.components.option import Option
from ecs_physics.core.vectors import PointLike, Vec2, rotated
from ecs_physics.engine.joints import Frame, JointPlan, driven
from ecs_physics.engine.layout import ACROSS, ALONG, ANGLE, RIGID


class Slider(Joint):
    """Lets a move along one axis of b, without turning. Offsets are along the axis, from 0 when connected."""

    __slots__ = ()

    def __init__(
        self,
        a: Body,
        b: Body | None,
        axis: PointLike,
        *,
        limits: PointLike | None = None,
        motor_speed: float | None = None,
        max_force: float = math.inf,
        collide: bool = False,
        break_force: float = math.inf,
    ) -> None:
        motor = {"motor_speed": motor_speed, "max_force": max_force}
        super().__init__(a, b, axis=axis, limits=limits, **motor, collide=collide, break_force=break_force)

    axis = Option[Vec2]("The direction, as given.", settable=False)
    limits = Option[tuple[float, float] | None]("The least and the greatest offset.", settable=False)
    motor_speed = Option[float | None]("Along the axis. 0 is a brake, and None turns the motor off.")
    max_force = Option[float]("The most that the motor gives.")

    @property
    def offset(self) -> float:
        """How far a has moved along the axis."""
        on_a, on_b = self.anchors
        return (on_a - on_b).dot(self._world_axis())

    @property
    def speed(self) -> float:
        """How fast a moves along the axis, against b."""
        point = self.anchors[0]
        return (self._a.velocity_at(point) - (self._b.velocity_at(point) if self._b else (0, 0))).dot(
            self._world_axis()
        )

    def _world_axis(self) -> Vec2:
        return Vec2(*rotated(self._live()[1].axis, *(self._b._live().rotation() if self._b else (1.0, 0.0))))

    def _measure(self) -> Frame:
        centre = self._a._live().centre_of_mass()
        return self._frame_at(centre, centre, self.axis)

    def _plan(self) -> JointPlan:
        effort = self._arguments["max_force"]
        fixed = [(ACROSS, RIGID), (ANGLE, RIGID)]
        return driven(fixed, ALONG, self.limits, self.motor_speed, math.inf if effort is None else effort)
