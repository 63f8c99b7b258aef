"""The component that walks a kinematic body through a level."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from ecs_physics.components.body import Body
from ecs_physics.components.option import Option
from ecs_physics.core import checks
from ecs_physics.core.handles import stale
from ecs_physics.core.vectors import Point, PointLike, Vec2

ZERO = (0.0, 0.0)


class CharacterOptions(NamedTuple):
    """A character's arguments. None is a default in metres, which the world scales."""

    max_slope: float
    step_height: float | None
    snap: float | None
    push_force: float | None


class Intent(NamedTuple):
    """The motion that a character carries into its next step."""

    move: Point = ZERO
    rise: float = 0.0
    """The speed against gravity."""
    knock: Point = ZERO
    drop: bool = False


class Stance(NamedTuple):
    """What a character found in its last step. A zero normal means no such contact."""

    ground_id: int = 0
    ground_normal: Point = ZERO
    foot: Point = ZERO
    belt: Point = ZERO
    wall_normal: Point = ZERO
    on_ceiling: bool = False
    position: Point = ZERO
    """Where that step left it. If it is elsewhere now, it was teleported off its ground."""
    pushed_id: int = 0
    pushed_speed: float = 0.0
    """The body that it pushed, and the speed which that would have now if nothing held it back."""


def checked_option(name: str, value: object) -> Any:
    """One of a character's arguments as a plain value within its range."""
    if name == "max_slope":
        return checks.number(name, value, 0, math.pi / 2)
    return None if value is None else checks.number(name, value, 0, math.inf if name == "push_force" else checks.LIMIT)


class Character:
    """Walks a kinematic body whose one solid part is a `Capsule`, a `Box` or a `Circle`.

    Each step it is swept, and slides along what it may collide with, under the world's gravity times the body's
    `gravity_scale`. It stands on slopes, climbs steps, rides platforms and pushes dynamic bodies.
    `body.velocity` reads its real motion.
    """

    __slots__ = ("_body", "_intent", "_options", "_stance")

    def __init__(
        self,
        *,
        max_slope: float = math.pi / 4,
        step_height: float | None = None,
        snap: float | None = None,
        push_force: float | None = None,
    ) -> None:
        given = zip(CharacterOptions._fields, (max_slope, step_height, snap, push_force), strict=True)
        self._options = CharacterOptions._make(checked_option(name, value) for name, value in given)
        self._intent, self._stance = Intent(), Stance()
        self._body: Body | None = None

    max_slope = Option[float]("The steepest ground that it stands on, in radians.")
    step_height = Option[float | None]("The highest ledge that it walks up. None is 0.3 m.")
    snap = Option[float | None]("How far it reaches down to keep to the ground. None is 0.3 m.")
    push_force = Option[float | None]("The most that it pushes a dynamic body with. None is 500 N.")

    def _get_option(self, name: str) -> Any:
        return getattr(self._options, name)

    def _set_option(self, name: str, value: object) -> None:
        self._options = self._options._replace(**{name: checked_option(name, value)})

    def _intend(self, **changes: Any) -> None:
        if self._body is not None and not self._body.alive:
            raise stale(self._body)
        self._intent = self._intent._replace(**changes)

    @property
    def move(self) -> Vec2:
        """The wanted walking velocity. It stays until changed, and its part along gravity is ignored."""
        return Vec2(*self._intent.move)

    @move.setter
    def move(self, velocity: PointLike) -> None:
        self._intend(move=checks.point("move", velocity))

    def jump(self, speed: float) -> None:
        """Set the speed against gravity, grounded or not. A lower speed than it has cuts a jump short."""
        self._intend(rise=checks.number("speed", speed))

    @property
    def rise(self) -> float:
        """Its own speed against gravity, as `jump` sets it: negative in a fall, and zero on the ground."""
        return self._intent.rise

    def push(self, velocity: PointLike) -> None:
        """Add a knock-back, which fades within about half a second."""
        (x, y), (old_x, old_y) = checks.point("velocity", velocity), self._intent.knock
        self._intend(knock=checks.point("velocity, with the knock-back so far,", (x + old_x, y + old_y)))

    def drop(self) -> None:
        """Fall through the one-way platform underfoot, if there is one."""
        self._intend(drop=True)

    @property
    def grounded(self) -> bool:
        """Whether it ended the last step on ground that it can stand on."""
        return self.ground is not None

    @property
    def ground(self) -> Body | None:
        """What it stands on."""
        host = self._body and self._body._host
        return host.body_with_id(self._stance.ground_id) if host else None

    @property
    def ground_normal(self) -> Vec2:
        """Out of the ground, or zero in the air."""
        return Vec2(*self._stance.ground_normal)

    @property
    def on_wall(self) -> bool:
        """Whether it has run into something too steep to stand on, and is still against it."""
        return self._stance.wall_normal != ZERO

    @property
    def wall_normal(self) -> Vec2:
        """Out of that wall, or zero."""
        return Vec2(*self._stance.wall_normal)

    @property
    def on_ceiling(self) -> bool:
        """Whether something overhead stopped it in the last step."""
        return self._stance.on_ceiling

    def __repr__(self) -> str:
        return f"<Character of {self._body!r}>" if self._body else "<Character (new)>"

    def __reduce_ex__(self, protocol: Any) -> Any:
        if self._body is not None and self._body.alive:
            return getattr, (self._body, "_character")
        return super().__reduce_ex__(2)
