"""The component that walks a kinematic body through a level."""

from __future__ import annotations

import copyreg
import math
from collections.abc import Callable
from operator import attrgetter
from typing import Any

from ecs_physics.components.body import Body
from ecs_physics.components.character_state import CharacterOptions, CharacterState, Intent, checked_option
from ecs_physics.components.option import Option
from ecs_physics.core import checks, released_pickles
from ecs_physics.core.memo import new
from ecs_physics.core.subclasses import Extensible, set_attributes
from ecs_physics.core.vectors import PointLike, Vec2
from ecs_physics.engine import access


class Stance(tuple[Any, ...]):
    """What the first release's pickles have of a character's last step. Nothing reads it."""

    def __new__(cls, *fields: Any) -> Stance:
        return super().__new__(cls, fields)


class Character(Extensible):
    """The component that walks a kinematic body whose one solid part is a `Capsule`, a `Box` or a `Circle`.

    Each step it is swept, and slides along what it may collide with, under the world's gravity times the body's
    `gravity_scale`. It stands on slopes, climbs steps, rides platforms and pushes dynamic bodies.
    Velocities, impulses, forces, ropes, rods and springs act on it through its body.

    Each argument is also a settable property.
    """

    __slots__ = ("_state",)

    def __init__(
        self,
        *,
        max_slope: float = math.pi / 4,
        step_height: float | None = None,
        snap: float | None = None,
        push_force: float | None = None,
        mass: float | None = None,
        inherit: bool = False,
        max_fall: float = math.inf,
        corner_nudge: float = 0.0,
        acceleration: float = math.inf,
        air_acceleration: float = math.inf,
        enabled: bool = True,
    ) -> None:
        values = max_slope, step_height, snap, push_force, mass, inherit, max_fall, corner_nudge
        given = zip(CharacterOptions._fields, (*values, acceleration, air_acceleration, enabled), strict=True)
        self._state = CharacterState(CharacterOptions._make(checked_option(name, value) for name, value in given))

    max_slope = Option[float](
        "The steepest ground that the character stands on, in radians. It slides off steeper ground without friction."
    )
    step_height = Option[float | None](
        "The highest obstacle of any form that the character walks up, in world units. None is 0.3 m."
    )
    snap = Option[float | None](
        "How far the character reaches down in a step to keep to the ground, in world units. None is 0.3 m."
    )
    push_force = Option[float | None](
        "The greatest force that the character pushes dynamic bodies with, all together. None is 500 N."
    )
    mass = Option[float | None](
        "The character's kilograms, which weigh on the dynamic body that it stands on. "
        "With None it weighs on nothing, and forces act on it by its body's mass."
    )
    inherit = Option[bool]("Whether the character takes the velocity of its platform or belt into a jump or a fall.")
    max_fall = Option[float]("The character's top falling speed, in world units a second.")
    corner_nudge = Option[float](
        "How far the rising character slips sideways past the corner of a ceiling that is not dynamic, in world units."
    )
    acceleration = Option[float](
        "How fast the character's walk approaches `move` on the ground or without gravity, in world units a second "
        "squared."
    )
    air_acceleration = Option[float](
        "How fast the character's walk approaches `move` in the air, in world units a second squared."
    )
    enabled = Option[bool](
        "Whether the character walks its body. While it does not, that is an ordinary body, and may be made dynamic."
    )

    def _get_option(self, name: str) -> Any:
        return getattr(self._state.options, name)

    def _set_option(self, name: str, value: object) -> None:
        self._state.set_options(self._state.options._replace(**{name: checked_option(name, value)}))

    @property
    def move(self) -> Vec2:
        """The character's wanted walking velocity, in world units a second.

        It stays until it is changed, and its part along gravity is ignored.
        """
        return new(Vec2, self._state.read(access.READ_MOVE))

    @move.setter
    def move(self, velocity: PointLike) -> None:
        self._state.command(access.SET_MOVE, checks.point("move", velocity))

    def jump(self, speed: float) -> None:
        """Set the character's speed against gravity, grounded or not. A lower speed than it has cuts a jump short."""
        self._state.command(access.SET_RISE, checks.number("speed", speed))

    @property
    def rise(self) -> float:
        """The character's own speed against gravity, in world units a second.

        It shows a `jump` at once, is negative in a fall and zero on the ground, and leaves out an inherited velocity.
        """
        return self._state.read(access.READ_RISE)[0]

    def push(self, velocity: PointLike) -> None:
        """Add a knock-back velocity to the character, which fades within about half a second."""
        (x, y), (old_x, old_y) = checks.point("velocity", velocity), self._state.read(access.READ_KNOCK)
        knock = checks.point("velocity, with the knock-back so far,", (x + old_x, y + old_y))
        self._state.command(access.SET_KNOCK, knock)

    def drop(self) -> None:
        """Let the character fall through the one-way platform that it stands on. Anywhere else it does nothing."""
        self._state.command(access.DROP, 1.0)

    @property
    def grounded(self) -> bool:
        """Whether the character ended the last step on ground that it can stand on, or wedged between steep sides."""
        return self._state.read(access.READ_GROUND)[0] != 0

    @property
    def ground(self) -> Body | None:
        """The body that the character stands on, or None.

        Astride two floors it is the one under the character's middle, and a dynamic body is chosen last.
        """
        world = self._state.body and self._state.body.link
        return world.body_with_id(int(self._state.read(access.READ_GROUND)[0])) if world else None

    @property
    def ground_normal(self) -> Vec2:
        """The unit normal out of the ground that the character stands on, or zero in the air."""
        return new(Vec2, self._state.read(access.READ_GROUND_NORMAL))

    @property
    def on_wall(self) -> bool:
        """Whether the character has run into something too steep to stand on, and is still against it."""
        return self._state.read(access.READ_ON_WALL)[0] != 0

    @property
    def wall_normal(self) -> Vec2:
        """The unit normal out of the wall that the character is against, or zero."""
        return new(Vec2, self._state.read(access.READ_WALL_NORMAL))

    @property
    def on_ceiling(self) -> bool:
        """Whether something overhead stopped the character in the last step."""
        return self._state.read(access.READ_ON_CEILING)[0] != 0

    @property
    def crushed(self) -> bool:
        """Whether a kinematic body has pressed the character against another solid, and it could not get out.

        It may be pressed directly or through crates. This stays true until the character is free.
        """
        return self._state.read(access.READ_CRUSHED)[0] != 0

    def __repr__(self) -> str:
        return f"<Character of {self._state.body.handle!r}>" if self._state.body else "<Character (new)>"

    def __reduce__(self) -> tuple[Any, ...]:
        state = self._state
        if state.body is not None and state.body.link is not None:
            return getattr, (state.body.handle, "_character"), self.__getstate__() or None
        saved = {
            "arguments": state.options._asdict(),
            "intent": state.intent._asdict(),
            "attributes": self.__getstate__(),
        }
        return copyreg.__newobj__, (type(self),), saved  # type: ignore[attr-defined]

    def __setstate__(self, state: Any) -> None:
        if hasattr(self, "_state"):  # It is a live one, which its world has made.
            return set_attributes(self, state)
        saved = released_pickles.character_state(state)
        Character.__init__(self, **saved["arguments"])
        self._state.start_with(Intent(**saved["intent"]))
        return set_attributes(self, saved.get("attributes"))


character_state_of: Callable[[Character], CharacterState] = attrgetter("_state")
"""The library's own way from a character to its state."""
