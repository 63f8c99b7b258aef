"""The joint that pulls a body about."""

import math

from ecs_physics.components.body import Body
from ecs_physics.components.joints.joint import Joint
from ecs_physics.components.option import Option
from ecs_physics.core.vectors import PointLike, Vec2
from ecs_physics.engine.joints import Frame, JointPlan
from ecs_physics.engine.layout import OFFSET_X, OFFSET_Y, PULL

DEFAULT_PULL = 1000.0
"""Metres a second squared."""


class Drag(Joint):
    """Pulls one point of a towards `target`, as a mouse does."""

    __slots__ = ()

    def __init__(
        self,
        a: Body,
        anchor: PointLike,
        *,
        max_force: float | None = None,
        collide: bool = False,
        break_force: float = math.inf,
    ) -> None:
        super().__init__(a, None, anchor=anchor, max_force=max_force, collide=collide, break_force=break_force)
        self._arguments["target"] = self.anchor

    anchor = Option[Vec2]("The point that is held, as given.", settable=False)
    max_force = Option[float | None]("The most that it pulls with. None is 1,000 N for each kilogram of the body.")

    @property
    def target(self) -> Vec2:
        """The world point that it pulls to. It starts at the anchor."""
        return Vec2(*self._get_option("target"))

    @target.setter
    def target(self, point: PointLike) -> None:
        self._set_option("target", point)

    @property
    def anchors(self) -> tuple[Vec2, Vec2]:
        """Where the point that is held is now, and the target."""
        return super().anchors[0], self.target

    def _measure(self) -> Frame:
        return self._frame_at(self.anchor, self.anchor)

    def _plan(self) -> JointPlan:
        rigid = self._a._live()
        default = DEFAULT_PULL * rigid.dynamics.mass * rigid.space.settings.length_unit
        force = default if self.max_force is None else self.max_force
        return JointPlan([(OFFSET_X, PULL), (OFFSET_Y, PULL)], max_effort=force)

    def _working_frame(self) -> Frame:
        return self._live()[1]._replace(anchor_b=self.target)
