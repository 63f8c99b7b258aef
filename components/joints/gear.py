"""The joint that ties the turning of two bodies together."""

import math

from ecs_physics.components.body import Body
from ecs_physics.components.joints.arguments import Argument
from ecs_physics.components.joints.joint import Joint
from ecs_physics.core import checks
from ecs_physics.engine.joints import Frame, JointPlan
from ecs_physics.engine.layout import GEARED, RIGID


def _ratio(name: str, value: object) -> float:
    if not 1e-6 <= abs(ratio := checks.as_float(value)) <= 1e6:
        raise checks.refuse(name, "a number of either sign, whose size is from 1e-06 to 1e+06", value)
    return ratio


class Gear(Joint, tag="gear"):
    """A joint that makes b turn `ratio` times as fast as a. It holds neither in place, so each needs a hinge too."""

    __slots__ = ()

    def __init__(
        self,
        a: Body,
        b: Body | None,
        ratio: float,
        *,
        collide: bool = False,
        break_force: float = math.inf,
        break_torque: float = math.inf,
    ) -> None:
        super().__init__(a, b, ratio=ratio, collide=collide, break_force=break_force, break_torque=break_torque)

    ratio = Argument[float](
        _ratio, "How many times as fast as a the body b turns. Meshing teeth make it negative.", settable=False
    )

    def _measure(self) -> Frame:
        a, b = self._rigids()
        frame = self._frame_at(a.centre_of_mass(), (b or a).centre_of_mass())
        return frame._replace(angle=self.ratio * a.joint_angle() - (b.joint_angle() if b else 0.0))

    def _plan(self) -> JointPlan:
        return JointPlan([(GEARED, RIGID)], ratio=self.ratio)
