"""The joint that moves along a line."""

import math
from collections.abc import Mapping
from typing import Any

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
from ecs_physics.components.joints.motorised import Motorised
from ecs_physics.core import checks
from ecs_physics.core.declarations import or_none
from ecs_physics.core.vectors import PointLike, Vec2
from ecs_physics.engine.access import READ_JOINT_SPEED
from ecs_physics.engine.joints import Frame, JointPlan, driven, limited, sprung
from ecs_physics.engine.layout import ACROSS, ALONG, ANGLE, RIGID


class Slider(Motorised, tag="slider"):
    """A joint that lets a move along one axis of b, without turning."""

    __slots__ = ()
    _drive = Drive(ALONG, "max_force")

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
        break_torque: float = math.inf,
        target: float | None = None,
        frequency: float = 4.0,
        damping_ratio: float = 0.7,
        stiffness: float | None = None,
    ) -> None:
        spring = {"target": target, "frequency": frequency, "damping_ratio": damping_ratio, "stiffness": stiffness}
        motor = {"motor_speed": motor_speed, "max_force": max_force}
        super().__init__(
            a,
            b,
            axis=axis,
            limits=limits,
            **motor,
            **spring,
            collide=collide,
            break_force=break_force,
            break_torque=break_torque,
        )

    axis = Argument[Vec2](direction, "The direction of the slider, in world coordinates as given.", settable=False)
    limits = Argument[tuple[float, float] | None](or_none(interval), "The slider's least and greatest `offset`.")
    motor_speed = Argument[float | None](
        or_none(checks.number), "The motor's speed along the axis. 0 is a brake, and None turns the motor off."
    )
    max_force = Argument[float](effort, "The greatest force of the slider's motor, or else of its spring.")
    target = Argument[float | None](
        or_none(checks.number), "The `offset` that the slider's spring draws it to, or None for no spring."
    )
    frequency = Argument[float](
        hertz, "The frequency in hertz at which the slider's two bodies would bounce on its spring."
    )
    damping_ratio = damping_argument()
    stiffness = stiffness_argument("The force of the slider's spring for each world unit")

    @property
    def offset(self) -> float:
        """How far a has moved along the axis since the slider was connected, in world units."""
        return self._offset()

    @property
    def speed(self) -> float:
        """How fast a moves along the axis against b, in world units a second."""
        return self._state.live().read(READ_JOINT_SPEED)

    def _construct(self, a: Body, b: Body | None, arguments: Mapping[str, Any]) -> None:
        if arguments.get("max_force", 0) is None:  # Released scenes, snapshots and pickles may say "no limit" so.
            arguments = {**arguments, "max_force": math.inf}
        super()._construct(a, b, arguments)

    def _measure(self) -> Frame:
        centre = self._rigids()[0].centre_of_mass()
        return self._frame_at(centre, centre, self.axis)

    def _reading(self) -> float:
        return self.offset

    def _plan(self) -> JointPlan:
        plan = limited([(ACROSS, RIGID), (ANGLE, RIGID)], ALONG, self.limits)
        plan = sprung(plan, self.frequency, self.damping_ratio, self.stiffness, self.target)
        return driven(plan, ALONG, self.motor_speed, self.max_force)
