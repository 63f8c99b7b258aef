"""The joint of a sprung wheel."""

import math

from ecs_physics.components.body import Body
from ecs_physics.components.joints.arguments import (
    Argument,
    damping_argument,
    direction,
    effort,
    hertz,
    interval,
    stiffness_argument,
)
from ecs_physics.components.joints.joint import Drive
from ecs_physics.components.joints.motorised import Turning
from ecs_physics.core import checks
from ecs_physics.core.declarations import or_none
from ecs_physics.core.vectors import PointLike, Vec2
from ecs_physics.engine.joints import Frame, JointPlan, driven, limited, sprung
from ecs_physics.engine.layout import ACROSS, ALONG, ANGLE, RIGID, SPRING


class Wheel(Turning, tag="wheel"):
    """A joint that lets wheel a spin about its centre of mass, and move on a spring along one axis of chassis b."""

    __slots__ = ()
    _drive = Drive(ANGLE, "max_torque")

    def __init__(
        self,
        a: Body,
        b: Body | None,
        axis: PointLike,
        *,
        frequency: float = 4.0,
        damping_ratio: float = 0.7,
        motor_speed: float | None = None,
        max_torque: float = math.inf,
        collide: bool = False,
        break_force: float = math.inf,
        break_torque: float = math.inf,
        stiffness: float | None = None,
        limits: PointLike | None = None,
    ) -> None:
        spring = {"frequency": frequency, "damping_ratio": damping_ratio, "stiffness": stiffness, "limits": limits}
        motor = {"motor_speed": motor_speed, "max_torque": max_torque}
        super().__init__(
            a, b, axis=axis, **spring, **motor, collide=collide, break_force=break_force, break_torque=break_torque
        )

    axis = Argument[Vec2](direction, "The direction of the suspension, in world coordinates as given.", settable=False)
    frequency = Argument[float](hertz, "The frequency in hertz at which the chassis would bounce on all of its wheels.")
    damping_ratio = damping_argument()
    stiffness = stiffness_argument("The force of the wheel's spring for each world unit")
    limits = Argument[tuple[float, float] | None](
        or_none(interval), "The wheel's least and greatest `offset`, or None for no limits."
    )
    motor_speed = Argument[float | None](
        or_none(checks.number),
        "The speed of the wheel's motor against the chassis, in radians a second. 0 is a brake, and None lets it roll.",
    )
    max_torque = Argument[float](effort, "The greatest torque of the wheel's motor, in N·m if lengths are metres.")

    @property
    def offset(self) -> float:
        """How far the wheel has moved along its axis since it was connected, in world units."""
        return self._offset()

    def _measure(self) -> Frame:
        hub = self._rigids()[0].centre_of_mass()
        return self._frame_at(hub, hub, self.axis)

    def _reading(self) -> float:
        return self.offset

    def _plan(self) -> JointPlan:
        plan = limited([(ACROSS, RIGID), (ALONG, SPRING)], ALONG, self.limits)
        plan = sprung(plan, self.frequency, self.damping_ratio, self.stiffness)
        return driven(plan, ANGLE, self.motor_speed, self.max_torque)
