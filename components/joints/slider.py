"""The joint that moves along a line."""

import math
from collections.abc import Mapping
from typing import Any

from ecs_physics.components.body import Body
from ecs_physics.components.joints.arguments import Argument, direction, effort, interval
from ecs_physics.components.joints.joint import Motor
from ecs_physics.components.joints.motorised import Motorised
from ecs_physics.core import checks
from ecs_physics.core.declarations import or_none
from ecs_physics.core.vectors import PointLike, Vec2, rotated
from ecs_physics.engine.joints import Frame, JointPlan, driven
from ecs_physics.engine.layout import ACROSS, ALONG, ANGLE, RIGID


class Slider(Motorised, tag="slider"):
    """A joint that lets a move along one axis of b, without turning."""

    __slots__ = ()
    _motor = Motor(ALONG, "max_force")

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

    axis = Argument[Vec2](direction, "The direction of the slider, in world coordinates as given.", settable=False)
    limits = Argument[tuple[float, float] | None](or_none(interval), "The slider's least and greatest `offset`.")
    motor_speed = Argument[float | None](
        or_none(checks.number), "The motor's speed along the axis. 0 is a brake, and None turns the motor off."
    )
    max_force = Argument[float](effort, "The greatest force that the motor gives.")

    @property
    def offset(self) -> float:
        """How far a has moved along the axis since the slider was connected, in world units."""
        on_a, on_b = self.anchors
        return (on_a - on_b).dot(self._world_axis())

    @property
    def speed(self) -> float:
        """How fast a moves along the axis against b, in world units a second."""
        point, (a, b) = self.anchors[0], self._rigids()
        return (a.velocity_at(point) - (b.velocity_at(point) if b else (0, 0))).dot(self._world_axis())

    def _construct(self, a: Body, b: Body | None, arguments: Mapping[str, Any]) -> None:
        if arguments.get("max_force", 0) is None:  # Released scenes, snapshots and pickles may say "no limit" so.
            arguments = {**arguments, "max_force": math.inf}
        super()._construct(a, b, arguments)

    def _world_axis(self) -> Vec2:
        b = self._rigids()[1]
        return Vec2(*rotated(self._frame().axis, *(b.rotation() if b else (1.0, 0.0))))

    def _measure(self) -> Frame:
        centre = self._rigids()[0].centre_of_mass()
        return self._frame_at(centre, centre, self.axis)

    def _reading(self) -> float:
        return self.offset

    def _plan(self) -> JointPlan:
        return driven([(ACROSS, RIGID), (ANGLE, RIGID)], ALONG, self.limits, self.motor_speed, self.max_force)
