"""All that the library knows of one character. While it is in a world, that is its row in the engine."""

import math
from typing import Any, NamedTuple

import numpy as np

from ecs_physics.components.body_options import HEAVIEST, LIGHTEST, BodyOptions
from ecs_physics.components.body_state import BodyState
from ecs_physics.components.shape import Shape, compiled
from ecs_physics.core import checks
from ecs_physics.core.errors import InvalidValueError
from ecs_physics.core.geometry import Box, Capsule, Circle
from ecs_physics.core.handles import stale
from ecs_physics.core.interrupts import atomically
from ecs_physics.core.motion import Motion
from ecs_physics.core.planar import pair
from ecs_physics.core.vectors import Point
from ecs_physics.engine import access
from ecs_physics.engine.layout import UNSET, CharacterRow
from ecs_physics.engine.rigid import Rigid
from ecs_physics.engine.tables import CHARACTER, Table

ZERO = (0.0, 0.0)
_FLAGS, _UNBOUNDED = ("inherit", "enabled"), ("push_force", "max_fall", "acceleration", "air_acceleration")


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
    acceleration: float = math.inf
    air_acceleration: float = math.inf
    enabled: bool = True


class Intent(NamedTuple):
    """The motion that a character takes into its next step. `CharacterRow` explains the fields."""

    move: Point = ZERO
    rise: float = 0.0
    knock: Point = ZERO
    drop: bool = False
    inherited: Point = ZERO
    carried: Point = ZERO
    walk: Point = ZERO


def checked_option(name: str, value: object) -> Any:
    """Return one of a character's arguments as a plain value within its range."""
    if name in _FLAGS:
        return checks.flag(name, value)
    if value is None and name in ("step_height", "snap", "push_force", "mass"):
        return None
    if name == "mass":
        return checks.number(name, value, LIGHTEST, HEAVIEST)
    return checks.number(
        name, value, 0, math.pi / 2 if name == "max_slope" else math.inf if name in _UNBOUNDED else checks.LIMIT
    )


def check_walkable(options: BodyOptions, shape: Shape | None) -> None:
    """Raise unless a character can walk a body with these options and this shape."""
    if options.motion != Motion.KINEMATIC:
        raise InvalidValueError(
            f"motion must be 'kinematic' for a body with an enabled Character, got {options.motion.value!r}"
        )
    solids = [each.geometry for each in compiled(shape).model.surfaces if not each.material.sensor] if shape else []
    if len(solids) != 1 or not isinstance(solids[0], (Capsule, Box, Circle)):
        raise InvalidValueError(
            f"a Character's Shape must have one solid part, a Capsule, Box or Circle; got {shape!r}"
        )


def new_row(options: CharacterOptions, intent: Intent) -> Table:
    """Return a table of one character that has yet to take a step."""
    row = np.zeros(1, CHARACTER)
    for name, value in options._asdict().items():
        row[name] = UNSET if value is None else value
    for name in ("move", "knock", "inherited", "carried", "walk"):
        row[name] = complex(*getattr(intent, name))
    row["rise"], row["given_rise"], row["drops"] = intent.rise, intent.rise, intent.drop
    return row


def options_in(row: CharacterRow) -> CharacterOptions:
    """Return the options that a row holds."""
    numbers = {name: getattr(row, name) for name in CharacterOptions._fields}
    return CharacterOptions._make(
        bool(each) if name in _FLAGS else None if each == UNSET else each for name, each in numbers.items()
    )


def intent_in(row: CharacterRow) -> Intent:
    """Return the motion that a row holds."""
    move, knock, inherited, carried, walk = map(pair, (row.move, row.knock, row.inherited, row.carried, row.walk))
    return Intent(move, row.rise, knock, bool(row.drops), inherited, carried, walk)


_COMMANDED = {access.SET_MOVE: "move", access.SET_RISE: "rise", access.SET_KNOCK: "knock"}


class CharacterState:
    """A character is in a world while it has a `rigid`. Until then, and afterwards, its values are kept here."""

    __slots__ = ("_intent", "_options", "body", "is_new", "rigid")

    def __init__(self, options: CharacterOptions) -> None:
        self._options, self._intent = options, Intent()
        self.body: BodyState | None = None
        """This stays when the body is destroyed."""
        self.rigid: Rigid | None = None
        self.is_new = True
        """Whether the character has no motion of its own yet, and so takes that of a body which it is spawned with."""

    def _row(self) -> CharacterRow | None:
        data = self.rigid and self.rigid.space.kernel.character(self.rigid.slot)
        return CharacterRow(*np.frombuffer(data, CHARACTER).item()) if data else None

    @property
    def options(self) -> CharacterOptions:
        """The character's arguments."""
        return options_in(row) if (row := self._row()) else self._options

    @property
    def intent(self) -> Intent:
        """The character's motion."""
        return intent_in(row) if (row := self._row()) else self._intent

    def lasting_walk(self) -> Point:
        """Return the character's walk, or zero if the next step will put `move` in its place."""
        options = self.options
        return self.intent.walk if min(options.acceleration, options.air_acceleration) < math.inf else ZERO

    def start_with(self, intent: Intent) -> None:
        """Give a character that is in no world a motion that was saved."""
        self._intent, self.is_new = intent, False

    def set_options(self, options: CharacterOptions) -> None:
        """Change the character's arguments. One that is enabled goes on with the velocity that its body has."""
        rigid, body = self.rigid, self.body
        if rigid is None or body is None:
            self._options = options
        elif options.enabled == self.options.enabled:
            rigid.space.kernel.put_character(rigid.slot, new_row(options, Intent()).tobytes(), True)
        else:
            if options.enabled:
                check_walkable(body.options, body.shape)
            atomically(_put, rigid, options, Intent(self.intent.move), rigid.velocity() if options.enabled else ZERO)

    def attach(self, body: BodyState, velocity: Point) -> None:
        """Give the character a row, and a whole `velocity` unless that is zero. It does no harm if it is run twice."""
        _put(body.live(), self._options, self._intent, velocity)
        self.body, self.rigid, self.is_new = body, body.live(), False

    def detach(self) -> None:
        """Take the character's values back from its row, which is about to go."""
        if row := self._row():
            self._options, self._intent = options_in(row), intent_in(row)
        self.rigid = None

    def command(self, kind: int, value: Point | float) -> None:
        """Make one of the edits in `access.py` that only characters take."""
        if rigid := self.rigid:
            rigid.space.kernel.edit(kind, rigid.slot, value, None)
        elif self.body is not None:
            raise stale(self.body.handle)
        else:
            changes: dict[str, Any] = {"drop": True} if kind == access.DROP else {_COMMANDED[kind]: value}
            self._intent = self._intent._replace(**changes)

    def read(self, kind: int) -> tuple[float, ...]:
        """Return one of the readings in `access.py` that only characters give."""
        if rigid := self.rigid:
            return rigid.space.kernel.read(kind, rigid.slot, ZERO, None)
        intent = self._intent
        own = {access.READ_MOVE: intent.move, access.READ_RISE: (intent.rise,), access.READ_KNOCK: intent.knock}
        return own.get(kind, ZERO)


def _put(rigid: Rigid, options: CharacterOptions, intent: Intent, velocity: Point) -> None:
    kernel = rigid.space.kernel
    if any(velocity):
        kernel.edit(access.SET_VELOCITY, rigid.slot, ZERO, None)  # A velocity that is only given back changes no rise.
    kernel.put_character(rigid.slot, new_row(options, intent).tobytes(), False)
    if any(velocity):
        kernel.edit(access.SET_VELOCITY, rigid.slot, tuple(velocity), None)
