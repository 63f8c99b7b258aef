"""A world at one moment."""

from __future__ import annotations

import copy
from itertools import chain
from typing import Any

from ecs_physics.components.body import Body, state_of
from ecs_physics.components.joints.joint import Joint, joint_state_of
from ecs_physics.core import checks
from ecs_physics.core.slot_table import SlotTable
from ecs_physics.runtime.simulation import WorldState
from ecs_physics.systems.base import Kept
from ecs_physics.systems.bodies import BodySystem


class Snapshot:
    """All of the library's state of a world, from `World.snapshot`. It is immutable, and can be restored many times.

    The values in `UserData`, the user's own components and the systems are not in it.
    """

    __slots__ = ("_kept", "_state")

    def __init__(self, state: WorldState, kept: Kept | None = None) -> None:
        if not isinstance(state, WorldState):
            raise checks.refuse("a Snapshot's source", "world.snapshot() or Snapshot.from_bytes(data)", state)
        self._state, self._kept = state, kept or {}

    @property
    def time(self) -> float:
        """The world's `time` when the snapshot was taken, in seconds."""
        return self._state.clock.time

    @property
    def step_count(self) -> int:
        """The world's `step_count` when the snapshot was taken."""
        return self._state.clock.step_count

    def to_bytes(self) -> bytes:
        """Return bytes that `from_bytes` reads in any process, in this release and in every later one."""
        from ecs_physics.persistence.snapshot.codec import encode

        return encode(self._state)

    @classmethod
    def from_bytes(cls, data: bytes | bytearray | memoryview) -> Snapshot:
        """Read what `to_bytes` gave. It runs no code from the data, and raises `SceneError` for damaged bytes."""
        from ecs_physics.persistence.snapshot.codec import decode

        if not isinstance(data, (bytes, bytearray, memoryview)):
            raise checks.refuse("data", "the bytes from Snapshot.to_bytes()", data)
        return cls(decode(bytes(data)))

    def __repr__(self) -> str:
        return (
            f"<Snapshot of {len(self._state.record_of(BodySystem).bodies.values())} bodies at step {self.step_count}>"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Snapshot.from_bytes, (self.to_bytes(),), self._handles_to_copy() or None

    def __setstate__(self, handles: list[Body | Joint]) -> None:
        self._kept = {
            Snapshot: [state_of(each) if isinstance(each, Body) else joint_state_of(each) for each in handles]
        }

    def __deepcopy__(self, memo: dict[int, Any]) -> Snapshot:
        if not (handles := self._handles_to_copy()):
            return self
        twin = memo[id(self)] = Snapshot(self._state)
        twin.__setstate__(copy.deepcopy(handles, memo))
        return twin

    def _handles_to_copy(self) -> list[Body | Joint]:
        """A snapshot that is copied with its world keeps its handles, so that a restore gives them their components."""
        tables = [table for table in self._kept.values() if isinstance(table, SlotTable)]
        members = chain(self._kept.get(Snapshot, ()), (member for table in tables for _, member in table.items()))
        first: Any = next(members, None)
        link = first and (first.link or getattr(first, "home", None))
        return [each.handle for each in (first, *members)] if link and link.is_being_copied() else []


def contents_of(snapshot: object) -> tuple[WorldState, Kept]:
    """Return what is in an argument that must be a snapshot."""
    if not isinstance(snapshot, Snapshot):
        raise checks.refuse("snapshot", "a Snapshot, from world.snapshot() or Snapshot.from_bytes(data)", snapshot)
    return snapshot._state, snapshot._kept
