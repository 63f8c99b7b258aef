"""The joint that drives a body's velocity."""

import math

from ecs_physics.components.body import Body
from ecs_physics.components.joints.arguments import Argument, effort, vector
from ecs_physics.components.joints.motorised import Motorised
from ecs_physics.core import checks
from ecs_physics.core.vectors import PointLike, Vec2
from ecs_physics.engine.joints import Frame, JointPlan, driven
from ecs_physics.engine.layout import ACROSS, ALONG, ANGLE, GRIP


class Motor(Motorised, tag="motor"):
    """A joint that drives a's centre of mass and its spin, relative to b and in b's frame.

    At rest it is friction seen from above: it brakes with `max_force` and `max_torque`, and holds without creeping.
    """

    __slots__ = ()

    def __init__(
        self,
        a: Body,
        b: Body | None,
        *,
        velocity: PointLike = (0.0, 0.0),
        angular_velocity: float = 0.0,
        max_force: float = math.inf,
        max_torque: float = math.inf,
        collide: bool = False,
        break_force: float = math.inf,
        break_torque: float = math.inf,
    ) -> None:
        speeds = {"velocity": velocity, "angular_velocity": angular_velocity}
        limits = {"max_force": max_force, "max_torque": max_torque}
        super().__init__(a, b, **speeds, **limits, collide=collide, break_force=break_force, break_torque=break_torque)

    velocity = Argument[Vec2](vector, "The velocity that the motor drives a at, against b and in b's frame.")
    angular_velocity = Argument[float](
        checks.number, "The spin that the motor drives a at against b, in radians a second."
    )
    max_force = Argument[float](effort, "The motor's greatest force, which is the same in every direction.")
    max_torque = Argument[float](effort, "The motor's greatest torque, in N·m if lengths are metres.")

    def _anchors(self) -> tuple[Vec2, Vec2]:
        self._state.live()
        a, b = self._rigids()
        return a.centre_of_mass(), (b or a).centre_of_mass()

    def _measure(self) -> Frame:
        return Frame((0.0, 0.0), (0.0, 0.0))

    def _working_frame(self) -> Frame:
        a, b = self._rigids()
        return Frame(a.dynamics.centre, b.dynamics.centre if b else (0.0, 0.0))

    def _plan(self) -> JointPlan:
        plan = JointPlan([(ACROSS, GRIP), (ALONG, GRIP)], grip=self.max_force, velocity=self.velocity)
        return driven(plan, ANGLE, self.angular_velocity, self.max_torque)
