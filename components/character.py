"""The component that walks a kinematic body through a level."""

from __future__ import annotations

import copyreg
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, NamedTuple

from ecs_physics.components.body import Body
from ecs_physics.components.body_options import HEAVIEST, LIGHTEST
from ecs_physics.components.body_state import BodyState
from ecs_physics.components.option import Option
from ecs_physics.core import checks, released_pickles
from ecs_physics.core.handles import stale
from ecs_physics.core.subclasses import Extensible, set_attributes
from ecs_physics.core.vectors import Point, PointLike, Vec2

ZERO = (0.0, 0.0)


class CharacterOptions(NamedTuple):
    """A character's arguments. None is a default in metres, which the world scales."""

    max_slope: float
    step_height: float | None
    snap: float | None
    push_force: float | None
    mass: float | None = None
    inherit: bool = False
    max_fall: float = math.inf
    corner_nudge: float = 0.0


class Intent(NamedTuple):
    """The motion that a character carries into its next step."""

    move: Point = ZERO
    rise: float = 0.0
    """The speed against gravity."""
    knock: Point = ZERO
    drop: bool = False
    inherited: Point = ZERO
    """The velocity of the platform that it stands on or has left, if it inherits that."""


class Push(NamedTuple):
    """What a character did to a body in its last step, so that the next can tell what held that body back."""

    id: int
    direction: Point
    place: float
    """Where the push left the body's centre, along `direction`."""
    speed: float
    acceleration: float
    """What the push's force would give the body if nothing held it back."""
    resistance: float
    """The deceleration that the body was thought to be under."""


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
    """These two are no longer used. Released snapshots hold the fields by position."""
    pushes: tuple[Push, ...] = ()
    crushed: bool = False
    ballast: tuple[tuple[int, float, float], ...] = ()
    """For each body that has had some of its mass lately: that body's id, and the mass and the moment that it had."""


@dataclass(slots=True)
class CharacterState:
    """All that the library knows of one character. Each value is replaced whole, so a snapshot need not copy it."""

    options: CharacterOptions
    intent: Intent = field(default=Intent())
    stance: Stance = field(default=Stance())
    body: BodyState | None = None


def checked_option(name: str, value: object) -> Any:
    """One of a character's arguments as a plain value within its range."""
    if name == "max_slope":
        return checks.number(name, value, 0, math.pi / 2)
    if name == "inherit":
        return checks.flag(name, value)
    if name in ("max_fall", "corner_nudge"):
        return checks.number(name, value, 0, math.inf if name == "max_fall" else checks.LIMIT)
    if name == "mass":
        return None if value is None else checks.number(name, value, LIGHTEST, HEAVIEST)
    return None if value is None else checks.number(name, value, 0, math.inf if name == "push_force" else checks.LIMIT)


class Character(Extensible):
    """The component that walks a kinematic body whose one solid part is a `Capsule`, a `Box` or a `Circle`.

    Each step it is swept, and slides along what it may collide with, under the world's gravity times the body's
    `gravity_scale`. It stands on slopes, climbs steps, rides platforms and pushes dynamic bodies.
    `body.velocity` reads its real motion. Each argument is also a settable property.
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
    ) -> None:
        values = max_slope, step_height, snap, push_force, mass, inherit, max_fall, corner_nudge
        given = zip(CharacterOptions._fields, values, strict=True)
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
    mass = Option[float | None]("The kilograms that the character puts on the dynamic body that it stands on, or None.")
    inherit = Option[bool]("Whether the character takes the velocity of its platform or belt into a jump or a fall.")
    max_fall = Option[float]("The character's top falling speed, in world units a second.")
    corner_nudge = Option[float](
        "How far the rising character slips sideways past the corner of a ceiling that is not dynamic, in world units."
    )

    def _get_option(self, name: str) -> Any:
        return getattr(self._state.options, name)

    def _set_option(self, name: str, value: object) -> None:
        self._state.options = self._state.options._replace(**{name: checked_option(name, value)})

    def _intend(self, **changes: Any) -> None:
        body = self._state.body
        if body is not None and body.link is None:
            raise stale(body.handle)
        self._state.intent = self._state.intent._replace(**changes)

    @property
    def move(self) -> Vec2:
        """The character's wanted walking velocity, in world units a second.

        It stays until it is changed, and its part along gravity is ignored.
        """
        return Vec2(*self._state.intent.move)

    @move.setter
    def move(self, velocity: PointLike) -> None:
        self._intend(move=checks.point("move", velocity))

    def jump(self, speed: float) -> None:
        """Set the character's speed against gravity, grounded or not. A lower speed than it has cuts a jump short."""
        self._intend(rise=checks.number("speed", speed))

    @property
    def rise(self) -> float:
        """The character's own speed against gravity, in world units a second.

        It shows a `jump` at once, is negative in a fall and zero on the ground, and leaves out an inherited velocity.
        """
        return self._state.intent.rise

    def push(self, velocity: PointLike) -> None:
        """Add a knock-back velocity to the character, which fades within about half a second."""
        (x, y), (old_x, old_y) = checks.point("velocity", velocity), self._state.intent.knock
        self._intend(knock=checks.point("velocity, with the knock-back so far,", (x + old_x, y + old_y)))

    def drop(self) -> None:
        """Let the character fall through the one-way platform that it stands on. Anywhere else it does nothing."""
        self._intend(drop=True)

    @property
    def grounded(self) -> bool:
        """Whether the character ended the last step on ground that it can stand on, or wedged between steep sides."""
        return self.ground is not None

    @property
    def ground(self) -> Body | None:
        """The body that the character stands on, or None.

        Astride two floors it is the one under the character's middle, and a dynamic body is chosen last.
        """
        world = self._state.body and self._state.body.link
        return world.body_with_id(self._state.stance.ground_id) if world else None

    @property
    def ground_normal(self) -> Vec2:
        """The unit normal out of the ground that the character stands on, or zero in the air."""
        return Vec2(*self._state.stance.ground_normal)

    @property
    def on_wall(self) -> bool:
        """Whether the character has run into something too steep to stand on, and is still against it."""
        return self._state.stance.wall_normal != ZERO

    @property
    def wall_normal(self) -> Vec2:
        """The unit normal out of the wall that the character is against, or zero."""
        return Vec2(*self._state.stance.wall_normal)

    @property
    def on_ceiling(self) -> bool:
        """Whether something overhead stopped the character in the last step."""
        return self._state.stance.on_ceiling

    @property
    def crushed(self) -> bool:
        """Whether a kinematic body has pressed the character against another solid, and it could not get out.

        It may be pressed directly or through crates. This stays true until the character is free.
        """
        return self._state.stance.crushed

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
        self._state.intent = Intent(**saved["intent"])
        return set_attributes(self, saved.get("attributes"))


character_state_of: Callable[[Character], CharacterState] = attrgetter("_state")
"""The library's own way from a character to its state."""
