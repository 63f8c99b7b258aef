"""A world at one moment."""

from __future__ import annotations

from typing import Any

from ecs_physics.core import checks
from ecs_physics.persistence.records import WorldState


class Snapshot:
    """All of the library's state of a world, from `World.snapshot`. It is immutable, and can be restored many times.

    The values in `UserData`, the user's own components and the systems are not in it.
    """

    __slots__ = ("_characters", "_kept", "_state")

    def __init__(self, state: WorldState, characters: dict[int, Any] | None = None, kept: object = None) -> None:
        if not isinstance(state, WorldState):
            raise checks.refuse("a Snapshot's source", "world.snapshot() or Snapshot.from_bytes(data)", state)
        self._state, self._characters = state, characters or {}
        self._kept = kept
        """Keeps the handles, and with them the user's components, for a restore to revive."""

    @property
    def time(self) -> float:
        """The world's `time` when it was taken."""
        return self._state.clock.time

    @property
    def step_count(self) -> int:
        """The world's `step_count` when it was taken."""
        return self._state.clock.step_count

    def to_bytes(self) -> bytes:
        """Return bytes that `from_bytes` reads in any process, in this release and in every later one."""
        from ecs_physics.persistence.wire import encode

        return encode(self._state)

    @classmethod
    def from_bytes(cls, data: bytes | bytearray | memoryview) -> Snapshot:
        """Undo `to_bytes`. It runs no code from the data, and raises `SceneError` if that is cut short or altered."""
        from ecs_physics.persistence.wire import decode

        if not isinstance(data, (bytes, bytearray, memoryview)):
            raise checks.refuse("data", "the bytes from Snapshot.to_bytes()", data)
        return cls(decode(bytes(data)))

    def __repr__(self) -> str:
        return f"<Snapshot of {len(self._state.bodies)} bodies at step {self.step_count}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Snapshot.from_bytes, (self.to_bytes(),)

    def __deepcopy__(self, memo: object) -> Snapshot:
        return self
