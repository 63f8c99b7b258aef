"""The joint that turns about a point."""

import math

from ecs_physics.components.body import Body
from ecs_physics.components.joints.arguments import (
    Argument,
    damping_argument,
    effort,
    hertz,
    interval,
    stiffness_argument,
    world_point,
)
from ecs_physics.components.joints.joint import Drive
from ecs_physics.components.joints.motorised import Turning
from ecs_physics.core import checks
from ecs_physics.core.declarations import or_none
from ecs_physics.core.vectors import PointLike, Vec2
from ecs_physics.engine.joints import Frame, JointPlan, driven, limited, sprung
from ecs_physics.engine.layout import ANGLE, OFFSET_X, OFFSET_Y, RIGID
from ecs_physics.engine.winding import unwound


class Hinge(Turning, tag="hinge"):
    """A joint that lets two bodies turn about a shared point. Angles and speeds are a's relative to b's.

    The argument `angle` is what the hinge's `angle` reads when it is connected, and `limits` count on the same scale.
    """

    __slots__ = ()
    _drive = Drive(ANGLE, "max_torque")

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
        break_torque: float = math.inf,
        angle: float = 0.0,
        target: float | None = None,
        frequency: float = 4.0,
        damping_ratio: float = 0.7,
        stiffness: float | None = None,
    ) -> None:
        spring = {"target": target, "frequency": frequency, "damping_ratio": damping_ratio, "stiffness": stiffness}
        motor = {"motor_speed": motor_speed, "max_torque": max_torque}
        super().__init__(
            a,
            b,
            anchor=anchor,
            angle=angle,
            limits=limits,
            **motor,
            **spring,
            collide=collide,
            break_force=break_force,
            break_torque=break_torque,
        )

    anchor = Argument[Vec2](
        world_point, "The point that the hinge turns about, in world coordinates as given.", settable=False
    )
    limits = Argument[tuple[float, float] | None](
        or_none(interval), "The hinge's least and greatest `angle` in radians, or None for no limits."
    )
    motor_speed = Argument[float | None](
        or_none(checks.number), "The speed of the hinge's motor in radians a second. 0 is a brake, and None is off."
    )
    max_torque = Argument[float](
        effort, "The greatest torque of the hinge's motor, or else of its spring, in N·m if lengths are metres."
    )
    target = Argument[float | None](
        or_none(checks.number), "The `angle` that the hinge's spring draws it to, or None for no spring."
    )
    frequency = Argument[float](
        hertz, "The frequency in hertz at which the hinge's two bodies would swing on its spring."
    )
    damping_ratio = damping_argument()
    stiffness = stiffness_argument("The torque of the hinge's spring for each radian")

    _first_angle = Argument[float](
        checks.number, "What `angle` reads when the hinge is connected.", settable=False, name="angle"
    )

    def _measure(self) -> Frame:
        frame = self._frame_at(self.anchor, self.anchor)
        return frame._replace(angle=frame.angle - self._first_angle)

    def _reading(self) -> float:
        rest, (a, b) = self._frame().angle, self._rigids()
        angle = a.joint_angle() - (b.joint_angle() if b else 0.0) - rest
        return unwound(angle, *self.limits) if self.limits else angle

    def _plan(self) -> JointPlan:
        plan = limited([(OFFSET_X, RIGID), (OFFSET_Y, RIGID)], ANGLE, self.limits)
        plan = sprung(plan, self.frequency, self.damping_ratio, self.stiffness, self.target)
        return driven(plan, ANGLE, self.motor_speed, self.max_torque)
