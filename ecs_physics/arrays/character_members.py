"""The members of a group of characters, in a world or in each copy of a batch."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ecs_physics.arrays.batch.members import InBatch
from ecs_physics.arrays.batch.state import BatchState
from ecs_physics.arrays.members import members_of
from ecs_physics.arrays.world_members import InWorld
from ecs_physics.components.body_state import BodyState
from ecs_physics.components.character import Character, character_state_of
from ecs_physics.core import checks
from ecs_physics.core.errors import ForeignHandleError, InvalidValueError, StaleHandleError
from ecs_physics.core.vectors import Floats
from ecs_physics.engine.tables import Slots
from ecs_physics.runtime.simulation import Simulation
from ecs_physics.systems.characters.system import CharacterSystem


def _body_of(name: str, character: object) -> BodyState:
    if not isinstance(character, Character):
        raise checks.refuse(name, "a Character (for a body, use body.get(Character))", character)
    if (body := character_state_of(character).body) is None:
        raise InvalidValueError(f"{name} is a Character that has no body; pass it to world.spawn first")
    return body


class WorldCharacters(InWorld):
    """Some characters of a world."""

    def __init__(self, simulation: Simulation, characters: Iterable[Character]) -> None:
        super().__init__(simulation)
        self._registry.refresh()
        self._bodies = members_of("characters", characters, self._own)
        self._handles = tuple([body.extras[Character] for body in self._bodies])

    def _own(self, name: str, character: object) -> BodyState:
        return self._registry.own(name, _body_of(name, character).handle)

    def handles(self) -> tuple[Character, ...]:
        return self._handles

    def __len__(self) -> int:
        return len(self._handles)

    def slots(self) -> Slots:
        if self._checked_at != (revision := self._simulation.characters.revision):
            self._registry.check_open()
            self._slots = np.array([body.live().slot for body in self._bodies], np.int64)
            for body, character in zip(self._bodies, self._handles, strict=True):
                if body.extras.get(Character) is not character:
                    raise StaleHandleError(f"a member of this group has left {body.handle!r}; make a new group")
            self._checked_at = revision
        return self._slots

    def _rows(self, name: str, values: ArrayLike, count: int, axes: tuple[int, ...]) -> Floats:
        rows = checks.floats(name, values)
        return rows.reshape(0, *axes) if rows.shape == (0,) and not count else rows

    def _edit(self, kind: int, slots: Slots, values: Floats, extras: Floats | None) -> int | None:
        return self._space.kernel.edit(kind, slots, values, extras)

    def reduce(self) -> tuple[Any, ...]:
        return self._simulation.link.call_on_world("character_group", self._handles)


class BatchCharacters(InBatch):
    """The same characters in each copy."""

    def __init__(self, batch: BatchState, characters: Iterable[Character]) -> None:
        def slot_of(name: str, character: object) -> int:
            slot = batch.slot_of_body(name, _body_of(name, character).handle)
            if batch.record_in(slot).id not in ids:
                raise ForeignHandleError(f"{name} is {character!r}, which was not in the world when the batch was made")
            return slot

        with batch:
            ids = set(batch.first.state.record_of(CharacterSystem))
            listed = list(characters) if isinstance(characters, Iterable) else characters
            slots = members_of("characters", listed, slot_of)
            super().__init__(batch, tuple(listed), slots)
