"""A world at one moment."""

from __future__ import annotations

from typing import Any

from ecs_physics.core import checks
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
        return Snapshot.from_bytes, (self.to_bytes(),)

    def __deepcopy__(self, memo: object) -> Snapshot:
        return self


def contents_of(snapshot: object) -> tuple[WorldState, Kept]:
    """Return what is in an argument that must be a snapshot."""
    if not isinstance(snapshot, Snapshot):
        raise checks.refuse("snapshot", "a Snapshot, from world.snapshot() or Snapshot.from_bytes(data)", snapshot)
    return snapshot._state, snapshot._kept
