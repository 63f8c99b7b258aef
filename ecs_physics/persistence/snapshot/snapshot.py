"""A world at one moment."""

from __future__ import annotations

import copy
from collections.abc import Iterable
from itertools import chain
from typing import Any

from ecs_physics.components.body import Body, state_of
from ecs_physics.components.joints.joint import Joint, joint_state_of
from ecs_physics.core import checks
from ecs_physics.core.slot_table import SlotTable
from ecs_physics.runtime.simulation import WorldState
from ecs_physics.systems.base import Kept
from ecs_physics.systems.bodies import BodySystem
from ecs_physics.systems.tracking.system import Tracking


class Snapshot:
    """A world's state at one moment, from `World.snapshot`. It is immutable, and can be restored many times.

    It holds all of the physics, and the components of the types that were given to `World.track`.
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
        """Return bytes that `from_bytes` reads in any process, in this release and in every later one.

        A tracked value that cannot be written raises a `SceneError` that names its class and its field.
        """
        from ecs_physics.persistence.snapshot.codec import encode

        return encode(self._state)

    @classmethod
    def from_bytes(cls, data: bytes | bytearray | memoryview, track: Iterable[type] = ()) -> Snapshot:
        """Read what `to_bytes` gave. It runs no code that the data names, and raises `SceneError` for damaged bytes.

        `track` has the classes that the world tracked. Their subclasses, and the classes that their annotations name,
        need not be listed. Any other saved class that is left out raises a `SceneError` that names it.
        """
        from ecs_physics.persistence.snapshot.codec import decode

        if not isinstance(data, (bytes, bytearray, memoryview)):
            raise checks.refuse("data", "the bytes from Snapshot.to_bytes()", data)
        classes = list(track) if isinstance(track, Iterable) and not isinstance(track, type) else [None]
        if not all(isinstance(each, type) for each in classes):
            raise checks.refuse("track", "a list of classes, as in track=[Health, Timer]", track)
        return cls(decode(bytes(data), classes))  # type: ignore[arg-type]

    def difference(self, other: Snapshot) -> str | None:
        """Name the first body and the first tracked field in which two snapshots differ, with both values.

        It returns None exactly if worlds in the two states have the same `state_hash`. Otherwise it also names the
        first joint, option or setting that differs, since the hash shows those only by their effects.
        """
        from ecs_physics.persistence.snapshot.difference import difference

        return difference(self._state, contents_of(other, "other")[0])

    def __repr__(self) -> str:
        return (
            f"<Snapshot of {len(self._state.record_of(BodySystem).bodies.values())} bodies at step {self.step_count}>"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        game, physics = self._state.game, Snapshot(self._state.with_game(None)).to_bytes()
        # A pickle can hold tracked values that bytes cannot.
        state = self._live_objects() | {"game": game.to_pickle()} if game else self._handles_to_copy() or None
        return Snapshot.from_bytes, (physics,), state

    def __setstate__(self, state: list[Body | Joint] | dict[str, Any]) -> None:
        saved: dict[str, Any] = state if isinstance(state, dict) else {"handles": state, "tables": {}}
        if "game" in saved:
            from ecs_physics.systems.tracking.game import Game

            self._state = self._state.with_game(Game.from_pickle(saved["game"]))
        members = [state_of(each) if isinstance(each, Body) else joint_state_of(each) for each in saved["handles"]]
        self._kept = {Snapshot: members, Tracking: saved["tables"]}

    def __deepcopy__(self, memo: dict[int, Any]) -> Snapshot:
        if not any((objects := self._live_objects()).values()):
            return self
        twin = memo[id(self)] = Snapshot(self._state)
        twin.__setstate__(copy.deepcopy(objects, memo))
        return twin

    def _live_objects(self) -> dict[str, Any]:
        """What goes along when the snapshot is copied with its world: the handles, and the other entities' tables."""
        handles, game = self._handles_to_copy(), self._state.game
        known = (each.tables for key, each in self._kept.items() if isinstance(key, Tracking) and key.is_being_copied())
        census: Any = next(known, self._kept.get(Tracking, {}) if handles else {})
        return {"handles": handles, "tables": {each: census[each] for each in game.loose()} if game and census else {}}

    def _handles_to_copy(self) -> list[Body | Joint]:
        """A snapshot that is copied with its world keeps its handles, so that a restore gives them their components."""
        tables = [table for table in self._kept.values() if isinstance(table, SlotTable)]
        members = chain(self._kept.get(Snapshot, ()), (member for table in tables for _, member in table.items()))
        first: Any = next(members, None)
        link = first and (first.link or getattr(first, "home", None))
        return [each.handle for each in (first, *members)] if link and link.is_being_copied() else []


def contents_of(snapshot: object, name: str = "snapshot") -> tuple[WorldState, Kept]:
    """Return what is in an argument that must be a snapshot."""
    if not isinstance(snapshot, Snapshot):
        raise checks.refuse(name, "a Snapshot, from world.snapshot() or Snapshot.from_bytes(data)", snapshot)
    return snapshot._state, snapshot._kept
