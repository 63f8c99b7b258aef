"""The joint that makes two bodies move as one."""

import math

from ecs_physics.components.body import Body
from ecs_physics.components.joints.joint import Joint
from ecs_physics.engine.joints import Frame, JointPlan
from ecs_physics.engine.layout import ANGLE, DYNAMIC, OFFSET_X, OFFSET_Y, RIGID


class Weld(Joint, tag="weld"):
    """A joint that holds a's position and angle against b. For what never comes apart, one `Shape` is cheaper."""

    __slots__ = ()

    def __init__(
        self,
        a: Body,
        b: Body | None,
        *,
        collide: bool = False,
        break_force: float = math.inf,
        break_torque: float = math.inf,
    ) -> None:
        super().__init__(a, b, collide=collide, break_force=break_force, break_torque=break_torque)

    def _measure(self) -> Frame:
        # A long lever on the body that turns most easily would need the most geometric stiffness.
        a, b = self._rigids()
        movers = [rigid for rigid in (a, b) if rigid and rigid.dynamics.motion == DYNAMIC] or [a]
        point = min(movers, key=lambda rigid: rigid.dynamics.moment / rigid.dynamics.mass).centre_of_mass()
        if len(movers) == 2 and math.isclose(movers[0].dynamics.mass, movers[1].dynamics.mass, rel_tol=0.75):
            point = (movers[0].centre_of_mass() + movers[1].centre_of_mass()) / 2
        return self._frame_at(point, point)

    def _plan(self) -> JointPlan:
        return JointPlan([(OFFSET_X, RIGID), (OFFSET_Y, RIGID), (ANGLE, RIGID)])
