"""The joint of a rope that runs over two fixed points."""

import math

from ecs_physics.components.body import Body
from ecs_physics.components.joints.arguments import Argument, world_point
from ecs_physics.components.joints.joint import Joint
from ecs_physics.core import checks
from ecs_physics.core.elementary import distance
from ecs_physics.core.vectors import PointLike, Vec2
from ecs_physics.engine.joints import Frame, JointPlan
from ecs_physics.engine.layout import PULLEY, PULLEY_A, PULLEY_B, UPPER


class Pulley(Joint, tag="pulley"):
    """A joint with a rope from each anchor to a fixed world point. Side a plus `ratio` times side b cannot grow.

    The rope can go slack. An anchor that is hauled up to its point stops there. `force` is the tension on side a.
    """

    __slots__ = ()

    def __init__(
        self,
        a: Body,
        b: Body | None,
        anchor_a: PointLike,
        anchor_b: PointLike,
        over_a: PointLike,
        over_b: PointLike,
        *,
        ratio: float = 1.0,
        collide: bool = False,
        break_force: float = math.inf,
        break_torque: float = math.inf,
    ) -> None:
        points = {"anchor_a": anchor_a, "anchor_b": anchor_b, "over_a": over_a, "over_b": over_b}
        super().__init__(
            a, b, **points, ratio=ratio, collide=collide, break_force=break_force, break_torque=break_torque
        )
        if self._length() < 1e-9:
            raise checks.refuse("over_a", "apart from anchor_a, or over_b apart from anchor_b", over_a)

    anchor_a = Argument[Vec2](world_point, "The rope's end on a, in world coordinates as given.", settable=False)
    anchor_b = Argument[Vec2](world_point, "The rope's end on b, in world coordinates as given.", settable=False)
    over_a = Argument[Vec2](world_point, "The world point that the rope from a runs over.", settable=False)
    over_b = Argument[Vec2](world_point, "The world point that the rope from b runs over.", settable=False)
    ratio = Argument[float](
        lambda name, value: checks.number(name, value, 1e-6, 1e6),
        "How far a moves for each unit that b does, as with a block and tackle on b.",
        settable=False,
    )

    def _length(self) -> float:
        return distance(self.anchor_a, self.over_a) + self.ratio * distance(self.anchor_b, self.over_b)

    def _measure(self) -> Frame:
        return self._frame_at(self.anchor_a, self.anchor_b)

    def _working_frame(self) -> Frame:
        return self._frame()._replace(length=self._length())

    def _plan(self) -> JointPlan:
        limits = [(measure, UPPER) for measure in (PULLEY, PULLEY_A, PULLEY_B)]
        return JointPlan(limits, high=0.0, ratio=self.ratio, over_a=self.over_a, over_b=self.over_b)
