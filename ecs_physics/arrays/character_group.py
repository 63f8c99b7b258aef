"""Many characters at once, as arrays."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ecs_physics.arrays.members import Members
from ecs_physics.components.character import Character
from ecs_physics.core import checks
from ecs_physics.core.attributes import NoNewAttributes
from ecs_physics.engine import access
from ecs_physics.engine.protocol import Flags


class CharacterGroup(NoNewAttributes):
    """Characters that are read and commanded as numpy arrays. `character_group` on a world or a batch makes one.

    With C characters, every array has the shape (C,), or (C, 2) for velocities, and arguments broadcast as in numpy.
    Once a member of a world's group has left its body, every call raises `StaleHandleError`.

    In a batch of N copies every array has a leading axis of N, and `where` limits a change to some copies.
    """

    _instead = "call set_moves, or set it on each of the group's `characters`, for a batch before the batch is made"

    def __init__(self, members: Members) -> None:
        self._members = members

    @property
    def characters(self) -> tuple[Character, ...]:
        """The group's members, in the order of the rows. A batch's are those of its original world."""
        return self._members.handles()

    def __len__(self) -> int:
        return len(self._members)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._members.reduce()

    def set_moves(self, velocities: ArrayLike, where: ArrayLike | None = None) -> None:
        """Set each character's `move`, in world units a second."""
        self._members.edit(access.SET_MOVE, ("velocities",), velocities, None, where)

    def jump(self, speeds: ArrayLike, where: ArrayLike | None = None) -> None:
        """Set each character's speed against gravity, in world units a second. A speed of 0 leaves that one alone."""
        self._members.edit(access.JUMP, ("speeds",), speeds, None, where)

    def drop(self, which: ArrayLike, where: ArrayLike | None = None) -> None:
        """Let the characters that a bool array picks fall through the one-way platforms that they stand on."""
        try:
            flags = np.asarray(which)
        except ValueError:
            flags = np.zeros(1)
        if flags.dtype != np.bool_ and flags.size:
            raise checks.refuse("which", "a bool, or a bool array with an entry for each character", which)
        self._members.edit(access.DROP, ("which",), flags.astype(np.float64), None, where)

    def _flags(self, kind: int) -> Flags:
        return self._members.read(kind).astype(np.bool_)

    def grounded(self) -> Flags:
        """Return which characters ended the last step on the ground."""
        return self._flags(access.READ_GROUND)

    def on_wall(self) -> Flags:
        """Return which characters have run into something too steep to stand on, and are still against it."""
        return self._flags(access.READ_ON_WALL)

    def on_ceiling(self) -> Flags:
        """Return which characters something overhead stopped in the last step."""
        return self._flags(access.READ_ON_CEILING)

    def crushed(self) -> Flags:
        """Return which characters a kinematic body has pressed against another solid."""
        return self._flags(access.READ_CRUSHED)
