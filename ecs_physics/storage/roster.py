"""A world's live bodies, or its live joints, with the records of them that snapshots share."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Generic, TypeVar

from ecs_physics.components.handle_state import HandleState
from ecs_physics.core.handles import Slots
from ecs_physics.core.slot_table import SlotTable
from ecs_physics.core.weak_table import WeakTable

State = TypeVar("State", bound=HandleState)
Record = TypeVar("Record")

REMEMBERED = 64
"""How many of its last changes a roster can name."""


class Roster(Generic[State, Record]):
    """The live bodies, or the live joints, of one world, by id and by slot.

    Every change to a member must be told to `add`, `remove` or `touch`, or a restore will not undo it.
    A record is made only when a snapshot needs it, and then serves every snapshot until its member changes.
    """

    # The kernel's short ways read these in place.
    __slots__ = ("__dict__", "__weakref__", "by_id", "last_id")

    def __init__(self, record_of: Callable[[State], Record]) -> None:
        self._record_of = record_of
        self.by_id: dict[int, State] = {}
        """The members, in no order. `in_order` gives creation order."""
        self.by_slot: dict[int, State] = {}
        self.slots = Slots()
        self.last_id = 0
        self.revision = 0
        """Grows whenever a member may have come, gone or changed."""
        self._recent = [0] * REMEMBERED
        """The id of the member that each of the last revisions was for, in a ring."""
        self.former: WeakTable[State] = WeakTable()
        """The removed members that someone still holds, by identity, for a restore to revive."""
        self._newest, self._is_sorted = 0, True
        self._changed: set[int] = set()
        self._records = SlotTable[Record]()
        self._members = SlotTable[State]()

    def in_order(self) -> list[State]:
        """Return the members in creation order, in a new list."""
        if not self._is_sorted:
            self.by_id = {key: self.by_id[key] for key in sorted(self.by_id)}
            self._newest, self._is_sorted = next(reversed(self.by_id), 0), True
        return list(self.by_id.values())

    def next_numbers(self) -> tuple[int, int, int]:
        """Return the id, the slot and the generation for a new member.

        A slot is always below the last id, which is how a wild one is told in bytes. A restore may have freed others.
        """
        slot, generation = self.slots.next()
        if slot > self.last_id:
            self.slots.tidy()
            slot, generation = self.slots.next()
        return self.last_id + 1, slot, generation

    def add(self, member: State) -> None:
        """Add a member, under the id, the slot and the generation that it has been given."""
        self._recent[self.revision % REMEMBERED] = member.id
        self.revision += 1
        self._changed.add(member.slot)
        self.slots.take(member.slot, member.generation)
        if member.id < self._newest:
            self._is_sorted = False
        else:
            self._newest = member.id
        self.by_id[member.id] = self.by_slot[member.slot] = member
        if member.id > self.last_id:
            self.last_id = member.id

    def next_numbers_of(self, count: int) -> tuple[list[int], list[int], list[int]]:
        """Return the ids, the slots and the generations that `next_numbers` would give to some members in turn."""
        return list(range(self.last_id + 1, self.last_id + 1 + count)), *self.slots.next_many(count, self.last_id)

    def add_many(self, members: list[State], ids: list[int], slots: list[int], generations: list[int]) -> None:
        """Add some members that are newer than all others, under the numbers that they have been given."""
        self.revision += REMEMBERED + 1
        self._changed.update(slots)
        self.slots.take_many(slots, generations)
        self._is_sorted &= ids[0] >= self._newest
        self.by_id.update(zip(ids, members, strict=True))
        self.by_slot.update(zip(slots, members, strict=True))
        self._newest, self.last_id = max(self._newest, ids[-1]), ids[-1]

    def remove(self, member: State) -> None:
        """Undo `add`."""
        self.touch(member)
        self.former[member.identity()] = member
        self.by_id.pop(member.id, None)
        self.by_slot.pop(member.slot, None)
        self.slots.release(member.slot)
        if self._members.get(member.slot):
            self._members = self._members.updated({member.slot: None})

    def touch(self, member: State) -> None:
        """Note that a member's record is out of date. The old one is let go, so that only snapshots keep it."""
        self._recent[self.revision % REMEMBERED] = member.id
        self.revision += 1
        if member.slot not in self._changed:
            self._changed.add(member.slot)
            self._records = self._records.updated({member.slot: None})

    def changed_since(self, revision: int) -> set[int] | None:
        """Return the ids of the members that may have come, gone or changed since a revision, or None if many have."""
        if self.revision - revision > REMEMBERED:
            return None
        return {self._recent[each % REMEMBERED] for each in range(revision, self.revision)}

    def clear(self) -> None:
        """Let go of everything."""
        self.revision += REMEMBERED + 1
        self.by_id, self.by_slot, self._records, self._members = {}, {}, SlotTable(), SlotTable()

    def capture(self) -> tuple[SlotTable[Record], SlotTable[State]]:
        """Return the records and the members by slot. Holding the members keeps the user's components alive."""
        if self._changed:
            members = {slot: self.by_slot.get(slot) for slot in self._changed}
            self.adopt(
                self._records.updated({slot: self._record_of(each) if each else None for slot, each in members.items()})
            )
        return self._records, self._members

    def differences(
        self, records: SlotTable[Record], members: SlotTable[State] | None, *, everything: bool
    ) -> set[int]:
        """Return the slots whose member may not be as a snapshot has it. Only this world's own has `members`."""
        if members is not None and members is not self._members:
            self._changed.update(self._members.differences(members))
        if everything:
            self._changed.update(self.by_slot, SlotTable[Record]().differences(records))
        elif records is not self._records:
            self._changed.update(self._records.differences(records))
        return self._changed.copy()

    def adopt(self, records: SlotTable[Record], members: SlotTable[State] | None = None) -> None:
        """Take these tables as up to date. If no `members` are given, that table is worked out."""
        if members is not None:
            self._members = members
        elif self._changed:
            now = {slot: self.by_slot.get(slot) for slot in self._changed}
            if others := {slot: each for slot, each in now.items() if self._members.get(slot) is not each}:
                self._members = self._members.updated(others)
        self._records = records
        self._changed.clear()

    def match(self, wanted: Iterable[tuple[Hashable, int]], preferred: Sequence[State | None]) -> list[State | None]:
        """Find a different handle for each identity and slot that has no preferred one. Call `differences` first."""
        found, claimed = [], set(preferred)
        for (identity, slot), state in zip(wanted, preferred, strict=True):
            if state is None:
                live = self.by_slot.get(slot)
                state = live if live and live.identity() == identity else self.former.get(identity)
                if state in claimed or (state and state.link and state.slot not in self._changed):
                    state = None
                claimed.add(state)
            found.append(state)
        return found
