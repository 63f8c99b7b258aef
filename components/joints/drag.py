"""The joint that pulls a body about."""

import math
from typing import TypeVar

from ecs_physics.components.body import Body
from ecs_physics.components.joints.arguments import Argument, effort, world_point
from ecs_physics.components.joints.joint import Joint
from ecs_physics.core.declarations import or_none
from ecs_physics.core.vectors import Floats, PointLike, Vec2
from ecs_physics.engine.joints import Frame, JointPlan
from ecs_physics.engine.layout import OFFSET_X, OFFSET_Y, PULL

DEFAULT_PULL = 1000.0
"""Metres a second squared."""


Mass = TypeVar("Mass", float, Floats)


def default_pull(mass: Mass, length_unit: float) -> Mass:
    """Return the greatest force of a drag that is given none, on a body of this mass."""
    return DEFAULT_PULL * mass * length_unit


class Drag(Joint, tag="drag"):
    """A joint that pulls one point of a towards `target`, as a mouse does. Its `anchors` are those two."""

    __slots__ = ()
    _takes_b = False

    def __init__(
        self,
        a: Body,
        anchor: PointLike,
        *,
        max_force: float | None = None,
        collide: bool = False,
        break_force: float = math.inf,
        break_torque: float = math.inf,
    ) -> None:
        super().__init__(
            a,
            None,
            anchor=anchor,
            max_force=max_force,
            collide=collide,
            break_force=break_force,
            break_torque=break_torque,
        )

    anchor = Argument[Vec2](
        world_point, "The point that the drag holds, in world coordinates as given.", settable=False
    )
    max_force = Argument[float | None](
        or_none(effort), "The drag's greatest force. None is 1,000 N for each kilogram of the body."
    )
    target = Argument[Vec2](
        world_point,
        "The world point that the drag pulls to. It starts at the anchor.",
        later=True,
        fallback=lambda drag: drag.anchor,
    )

    def _anchors(self) -> tuple[Vec2, Vec2]:
        return super()._anchors()[0], self.target

    def _measure(self) -> Frame:
        return self._frame_at(self.anchor, self.anchor)

    def _plan(self) -> JointPlan:
        rigid = self._rigids()[0]
        default = default_pull(rigid.dynamics.mass, rigid.space.settings.length_unit)
        force = default if self.max_force is None else self.max_force
        return JointPlan([(OFFSET_X, PULL), (OFFSET_Y, PULL)], max_effort=force)

    def _working_frame(self) -> Frame:
        return self._frame()._replace(anchor_b=self.target)
