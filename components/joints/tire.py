"""The joint of a wheel on the ground, seen from above."""

import math

from ecs_physics.components.body import Body
from ecs_physics.components.joints import arguments
from ecs_physics.components.joints.arguments import Argument, effort, world_point
from ecs_physics.components.joints.joint import Drive
from ecs_physics.components.joints.motorised import Motorised
from ecs_physics.core import checks
from ecs_physics.core.declarations import or_none
from ecs_physics.core.elementary import cos_sin
from ecs_physics.core.vectors import PointLike, Vec2, rotated, unit
from ecs_physics.engine.access import READ_JOINT_SPEED
from ecs_physics.engine.joints import Frame, JointPlan, driven
from ecs_physics.engine.layout import FORWARD, GRIP, SIDEWAYS


class Tire(Motorised, tag="tire"):
    """A joint that is a wheel on the ground, seen from above. Its anchor rolls one way, and does not slip across that.

    The force across and that of the motor are together at most `grip`. Beyond that the tire skids.
    """

    __slots__ = ()
    _takes_b = False
    _drive = Drive(FORWARD, "max_force")

    def __init__(
        self,
        a: Body,
        anchor: PointLike,
        direction: PointLike,
        *,
        grip: float,
        steer: float = 0.0,
        motor_speed: float | None = None,
        max_force: float = math.inf,
        collide: bool = False,
        break_force: float = math.inf,
        break_torque: float = math.inf,
    ) -> None:
        wheel = {"anchor": anchor, "direction": direction, "grip": grip, "steer": steer}
        motor = {"motor_speed": motor_speed, "max_force": max_force}
        super().__init__(a, None, **wheel, **motor, collide=collide, break_force=break_force, break_torque=break_torque)

    anchor = Argument[Vec2](
        world_point, "Where the tire meets the ground, in world coordinates as given.", settable=False
    )
    direction = Argument[Vec2](
        arguments.direction,
        "The way that the tire rolls unless it is steered, in world coordinates as given.",
        settable=False,
    )
    grip = Argument[float](effort, "The tire's greatest force: its friction times the weight that it carries.")
    steer = Argument[float](checks.number, "The angle in radians by which the tire is turned against its body.")
    motor_speed = Argument[float | None](
        or_none(checks.number), "The `speed` that the tire's motor drives it at. 0 is a brake, and None lets it roll."
    )
    max_force = Argument[float](effort, "The greatest force of the tire's motor.")

    @property
    def heading(self) -> Vec2:
        """The unit vector along which the tire rolls now, in world coordinates."""
        steered = rotated(self._frame().axis, *cos_sin(self.steer))
        return Vec2(*rotated(steered, *self._rigids()[0].rotation()))

    @property
    def speed(self) -> float:
        """How fast the tire's anchor moves along its `heading`, in world units a second."""
        return self._state.live().read(READ_JOINT_SPEED)

    def _anchors(self) -> tuple[Vec2, Vec2]:
        on_a, _ = super()._anchors()
        return on_a, on_a

    def _measure(self) -> Frame:
        a = self._rigids()[0]
        cos, sin = a.rotation()
        return Frame(a.to_local(self.anchor), self.anchor, rotated(unit(self.direction), cos, -sin))

    def _plan(self) -> JointPlan:
        plan = JointPlan([(SIDEWAYS, GRIP)], grip=self.grip, target=self.steer)
        return driven(plan, FORWARD, self.motor_speed, self.max_force)
