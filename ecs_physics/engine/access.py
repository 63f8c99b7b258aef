"""The kinds of edit and of reading. The kernel does each for one body or joint, for a group, and in a batch.

`portable/edits.py` has the rules of each edit: what it wakes, what ignores it, and what it disturbs.
"""

import math
from typing import NamedTuple

from ecs_physics.core.checks import FINITE, LIMIT


class Operand(NamedTuple):
    """What an edit takes for each member: this many numbers, each from `low` to `high`."""

    width: int = 0
    low: float = -LIMIT
    high: float = LIMIT

    @property
    def axes(self) -> tuple[int, ...]:
        """The shape of one member's value."""
        return (self.width,) if self.width > 1 else ()


_NONE, _NUMBER, _POINT = Operand(), Operand(1), Operand(2)

OPERANDS: list[tuple[Operand, Operand]] = []
"""By the kind of edit, its values and the extras that it may be given too."""
WIDTHS: list[int] = []
"""By the kind of reading, how many numbers it gives for each member."""


def _edit(values: Operand = _NONE, extras: Operand = _NONE) -> int:
    OPERANDS.append((values, extras))
    return len(OPERANDS) - 1


def _reading(width: int) -> int:
    WIDTHS.append(width)
    return len(WIDTHS) - 1


SET_POSITION = _edit(_POINT)
SET_ANGLE = _edit(_NUMBER)
DISTURB = _edit()
"""Has the next step find a body's contacts anew, as a teleport does."""
SET_VELOCITY = _edit(_POINT)
SET_SPIN = _edit(_NUMBER)
ADD_FORCE = _edit(Operand(2, -FINITE, FINITE), _POINT)
"""The extra is the world point that it acts at."""
ADD_IMPULSE = _edit(Operand(2, -FINITE, FINITE), _POINT)
ADD_TORQUE = _edit(Operand(1, -FINITE, FINITE))
ADD_LOAD = _edit(Operand(3, -math.inf, math.inf))
"""A force and a torque that have been checked before, and may since have overflowed. It is never refused."""
MOVE_TO = _edit(_POINT, _NUMBER)
"""Gives a kinematic body a goal for the next step. The extra is its angle. Any other body refuses it."""
WAKE = _edit()
FIRST_CHARACTER_EDIT = len(OPERANDS)
"""These take the slots of bodies too, and a body without a character ignores them."""
SET_MOVE = _edit(_POINT)
SET_RISE = _edit(_NUMBER)
JUMP = _edit(_NUMBER)
"""Sets a rise, unless the speed is 0."""
SET_KNOCK = _edit(_POINT)
DROP = _edit(_NUMBER)
"""Has a character fall through its one-way platform, unless the number is 0."""
FIRST_JOINT_EDIT = len(OPERANDS)
SET_MOTOR = _edit(_NUMBER, Operand(1, 0, math.inf))
"""Turns a motor on at a speed. The extra is its greatest effort."""
SET_TARGET = _edit(_NUMBER)
"""Turns a servo on."""
SET_STEER = _edit(_NUMBER)
ADD_EFFORT = _edit(Operand(1, -FINITE, FINITE))
"""Loads a joint's two bodies, as its motor would."""

TELEPORTS = (SET_POSITION, SET_ANGLE, DISTURB)
LOADS = (ADD_FORCE, ADD_TORQUE, ADD_LOAD, ADD_EFFORT)

READ_POSITION = _reading(2)
READ_ANGLE = _reading(1)
READ_VELOCITY = _reading(2)
READ_SPIN = _reading(1)
READ_SLEEPING = _reading(1)
READ_POINT = _reading(2)
"""Where the point of a body's frame is that the reading is given."""
READ_BLENDED_POSITION = _reading(2)
"""The position at the share of the last step which is the x of the reading's argument."""
READ_BLENDED_ANGLE = _reading(1)
FIRST_CHARACTER_READING = len(WIDTHS)
READ_MOVE = _reading(2)
READ_RISE = _reading(1)
READ_KNOCK = _reading(2)
READ_GROUND = _reading(1)
"""The id of the live body that a character stands on, or 0."""
READ_GROUND_NORMAL = _reading(2)
READ_WALL_NORMAL = _reading(2)
READ_ON_WALL = _reading(1)
READ_ON_CEILING = _reading(1)
READ_CRUSHED = _reading(1)
FIRST_JOINT_READING = len(WIDTHS)
READ_JOINT_POSITION = _reading(1)
READ_JOINT_SPEED = _reading(1)
READ_MOTOR_EFFORT = _reading(1)
READ_JOINT_FORCE = _reading(1)

EDIT_KINDS, READING_KINDS = len(OPERANDS), len(WIDTHS)
