"""The joints that act along the line between two anchors."""

import math
from collections.abc import Mapping
from typing import Any

from ecs_physics.components.body import Body
from ecs_physics.components.joints.arguments import Argument, damping_argument, hertz, stiffness_argument, world_point
from ecs_physics.components.joints.joint import Joint
from ecs_physics.core import checks
from ecs_physics.core.declarations import not_negative, or_none
from ecs_physics.core.elementary import distance
from ecs_physics.core.vectors import PointLike, Vec2
from ecs_physics.engine.joints import Frame, JointPlan, sprung
from ecs_physics.engine.layout import DISTANCE, LOWER, RIGID, SPRING, UPPER

_SHORTEST_ROPE = 0.001
"""Metres. A rope that is reeled in all the way has no direction to pull in, and would shake its load for good."""


def _between_anchors(joint: "_Distance") -> float:
    return distance(joint.anchor_a, joint.anchor_b)


class _Distance(Joint):
    __slots__ = ()

    anchor_a = Argument[Vec2](world_point, "The joint's point on a, in world coordinates as given.", settable=False)
    anchor_b = Argument[Vec2](world_point, "The joint's point on b, in world coordinates as given.", settable=False)
    length = Argument[float](
        or_none(not_negative),
        "The joint's length in world units: as given, or else the distance between the anchors as they were given.",
        fallback=_between_anchors,
    )

    def _working_frame(self) -> Frame:
        return self._frame()._replace(length=self.length)

    def _reading(self) -> float:
        return distance(*self.anchors) - self.length

    def _measure(self) -> Frame:
        return self._frame_at(self.anchor_a, self.anchor_b, length=self.length)


class Rod(_Distance, tag="rod"):
    """A joint that keeps two anchors at a fixed distance."""

    __slots__ = ()

    def __init__(
        self,
        a: Body,
        b: Body | None,
        anchor_a: PointLike,
        anchor_b: PointLike,
        *,
        collide: bool = False,
        break_force: float = math.inf,
        break_torque: float = math.inf,
    ) -> None:
        super().__init__(
            a,
            b,
            anchor_a=anchor_a,
            anchor_b=anchor_b,
            collide=collide,
            break_force=break_force,
            break_torque=break_torque,
        )
        if self.length < 1e-9:
            raise checks.refuse("anchor_b", "apart from anchor_a (for one shared point, use a Hinge)", anchor_b)

    length = Argument[float](
        lambda name, value: checks.number(name, value, 1e-9),
        "The rod's length in world units. It starts as the distance between the anchors, and can be set.",
        later=True,
        fallback=_between_anchors,
    )

    def _plan(self) -> JointPlan:
        return JointPlan([(DISTANCE, RIGID)], DISTANCE, low=0.0, high=0.0)


class Rope(_Distance, tag="rope"):
    """A joint that keeps two anchors no further apart than `length`, and no nearer than `min_length`."""

    __slots__ = ()

    def __init__(
        self,
        a: Body,
        b: Body | None,
        anchor_a: PointLike,
        anchor_b: PointLike,
        *,
        length: float | None = None,
        min_length: float = 0.0,
        collide: bool = False,
        break_force: float = math.inf,
        break_torque: float = math.inf,
    ) -> None:
        anchors = {"anchor_a": anchor_a, "anchor_b": anchor_b}
        super().__init__(
            a,
            b,
            **anchors,
            length=length,
            min_length=min_length,
            collide=collide,
            break_force=break_force,
            break_torque=break_torque,
        )

    length = Argument[float](
        or_none(not_negative),
        "The rope's length in world units, by default that between the anchors. A winch changes it at each step.",
        fallback=_between_anchors,
    )
    min_length = Argument[float](not_negative, "The least distance between the rope's anchors, in world units.")

    def _check_together(self, arguments: Mapping[str, Any], changed: str | None) -> None:
        least, given = arguments["min_length"], arguments["length"]
        length = distance(arguments["anchor_a"], arguments["anchor_b"]) if given is None else given
        if least <= length or (given is None and math.isclose(least, length)):
            return
        if changed == "length":
            raise checks.refuse("length", f"at least the rope's min_length of {least:g}", given)
        raise checks.refuse("min_length", f"at most the rope's length of {length:g}", least)

    def _working_frame(self) -> Frame:
        shortest = _SHORTEST_ROPE * self._rigids()[0].space.settings.length_unit
        return self._frame()._replace(length=max(self.length, shortest))

    def _plan(self) -> JointPlan:
        if not self.min_length:
            return JointPlan([(DISTANCE, UPPER)], DISTANCE, high=0.0)
        low = min(self.min_length - self._working_frame().length, 0.0)
        return JointPlan([(DISTANCE, UPPER), (DISTANCE, LOWER)], DISTANCE, low=low, high=0.0)


class Spring(_Distance, tag="spring"):
    """A joint that pulls two anchors towards `length`. It is stable at any frequency, and a very stiff one is a rod."""

    __slots__ = ()

    def __init__(
        self,
        a: Body,
        b: Body | None,
        anchor_a: PointLike,
        anchor_b: PointLike,
        *,
        frequency: float = 4.0,
        damping_ratio: float = 0.5,
        stiffness: float | None = None,
        length: float | None = None,
        collide: bool = False,
        break_force: float = math.inf,
        break_torque: float = math.inf,
    ) -> None:
        anchors = {"anchor_a": anchor_a, "anchor_b": anchor_b}
        spring = {"frequency": frequency, "damping_ratio": damping_ratio, "stiffness": stiffness}
        super().__init__(
            a,
            b,
            **anchors,
            **spring,
            length=length,
            collide=collide,
            break_force=break_force,
            break_torque=break_torque,
        )

    frequency = Argument[float](hertz, "The spring's frequency in hertz, whatever the masses.")
    damping_ratio = damping_argument()
    stiffness = stiffness_argument("The spring's force for each world unit")

    def _plan(self) -> JointPlan:
        return sprung(JointPlan([(DISTANCE, SPRING)], DISTANCE), self.frequency, self.damping_ratio, self.stiffness)
