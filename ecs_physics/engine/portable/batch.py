"""Many copies of one world, as the kernel's `batch/` has them. `protocol.Copies` explains every method.

A copy is only its state, and is worked on inside a workspace. The twin has no use for more than one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ecs_physics.core.vectors import Floats
from ecs_physics.engine import saved_state
from ecs_physics.engine.layout import DISTURB, DYNAMIC, NO_BODY, WAKE, WAKE_NEIGHBOURS, TouchRow
from ecs_physics.engine.portable.bindings import PortableKernel
from ecs_physics.engine.portable.queries.contact_lists import touch_entries_in
from ecs_physics.engine.portable.tables import rows_of
from ecs_physics.engine.protocol import Flags, Kernel
from ecs_physics.engine.tables import TOUCH_ENTRY, Slots, Table


@dataclass(slots=True)
class Copy:
    """This is what a copy has beside its rows."""

    contacts: tuple[Table, ...] = ()
    """These are its contacts, its resting contacts and its touches."""
    began: set[tuple[int, int, int, int]] = field(default_factory=set)
    chains: dict[int, bytes] = field(default_factory=dict)
    """By slot, these are a static body's own pieces."""


class PortableCopies:
    """This implements `protocol.Copies` in plain Python."""

    def __init__(
        self, count: int, mover_count: int, joint_count: int, slots: Slots, worlds: Table, bodies: Table, joints: Table,
        constraints: Table, frictions: Floats, /,
    ) -> None:  # fmt: skip
        self._slots, self._worlds, self._bodies, self._joints = slots, worlds, bodies, joints
        self._constraints, self._frictions, self._joint_count = constraints, frictions, joint_count
        self._copies = [Copy() for _ in range(count)]
        self._originals: dict[int, bytes] = {}
        self._static_slots, self._static_ticks = slots[:0], np.zeros((count, 0), np.int64)
        self._in_use: dict[int, bytes] = {}

    def use_workspaces(self, kernels: Sequence[Kernel], /) -> None:
        if not isinstance(kernels[0], PortableKernel):
            raise ValueError("a workspace must be a kernel")
        self._kernel, self._in_use = kernels[0], {}

    def use_static_ticks(self, slots: Slots, ticks: Slots, /) -> None:
        self._static_slots, self._static_ticks = slots, ticks

    def load(self, block: bytes, chosen: Flags, /) -> None:
        for index in np.flatnonzero(chosen):
            self._copies[index] = Copy(saved_state.unpacked(block)[-3:])

    def enter(self, index: int, /) -> None:
        world, copy, count = self._kernel.world, self._copies[index], self._joint_count
        tables = world.tables
        tables.settings[0], tables.bodies[self._slots] = self._worlds[index], self._bodies[index]
        tables.joints[:count], tables.constraints[:count] = self._joints[index], self._constraints[index]
        rows = tables.settings, self._slots, self._bodies[index], tables.joints, tables.constraints
        self._kernel.load(saved_state.packed(saved_state.Tables(*rows, *copy.contacts)))
        self._kernel.joints_changed()
        for slot, friction in zip(self._slots.tolist(), self._frictions[index].tolist(), strict=True):
            for collider in world.bodies[slot].colliders:
                collider.friction = collider.piece.friction if friction < 0 else friction
        tables.bodies["disturbed_at"][self._static_slots] = self._static_ticks[index]
        self._kernel.reload(self._static_slots)
        for slot, pieces in (self._originals | copy.chains).items():
            self._put_chain(slot, pieces)

    def _put_chain(self, slot: int, pieces: bytes) -> None:
        if self._in_use.get(slot) is not pieces:
            body = self._kernel.world.bodies[slot]
            self._kernel.set_pieces(slot, body.entity, pieces, (body.colliders[0].layer,))
            self._in_use[slot] = pieces

    def _leave(self, index: int) -> None:
        saved, count = saved_state.unpacked(self._kernel.save()), self._joint_count
        self._worlds[index], self._bodies[index] = saved.world[0], self._kernel.world.tables.bodies[self._slots]
        self._joints[index], self._constraints[index] = saved.joints[:count], saved.constraints[:count]
        self._copies[index].contacts = tuple(table.copy() for table in saved[-3:])

    def step(
        self, dt: float, steps: int, is_first: bool, keeps_loads: bool, chosen: Flags, ran_away: Flags, threads: int, /
    ) -> None:
        refused = False
        for index in np.flatnonzero(chosen).tolist():
            try:
                self._step_copy(index, dt, steps, is_first, keeps_loads, ran_away)
            except OverflowError:
                refused = True
        if refused:
            raise OverflowError

    def _step_copy(self, index: int, dt: float, steps: int, is_first: bool, keeps_loads: bool, ran_away: Flags) -> None:
        self.enter(index)
        rows, began = self._bodies[index], self._copies[index].began
        if is_first:
            began.clear()
        for step in range(steps):
            if step:
                self._apply_loads(rows)
            touches, _, broken, runaways = self._kernel.step(dt, None) or ((), (), (), ())
            for key, said, _, _ in touches:
                touch = self._kernel.world.touches[key]
                began |= {(index, touch.a, touch.b, said[3]), (index, touch.b, touch.a, said[2])}
            for slot in broken:
                self._remove_broken_joint(slot)
            if runaways:
                ran_away[index], stopped = True, np.isin(self._slots, runaways)
                rows["force"][stopped] = rows["torque"][stopped] = 0
        if keeps_loads:
            self._apply_loads(rows)
        self._leave(index)

    def _apply_loads(self, rows: Table) -> None:
        """A force lasts for every step of a call. The copy's own rows still have them."""
        tables, loaded = self._kernel.world.tables, (rows["force"] != 0) | (rows["torque"] != 0)
        for name in ("force", "torque"):
            tables.bodies[name][self._slots[loaded]] = rows[name][loaded]
        if tables.settings["sleep"][0]:
            self._kernel.wake(self._slots[loaded])

    def _remove_broken_joint(self, slot: int) -> None:
        """Do what `EngineJoint.remove` does."""
        tables = self._kernel.world.tables
        joint, motions = tables.joints[slot], tables.bodies["motion"]
        ends = [int(joint[end]) for end in "ab" if joint[end] != NO_BODY]
        freer = max(ends, key=lambda each: motions[each])
        joint["force"] = joint["effort"] = 0
        self._kernel.disturb(freer)
        if tables.settings["sleep"][0]:
            if motions[freer] != DYNAMIC:
                self._kernel.wake_neighbours(freer)
            self._kernel.wake(np.array(ends))

    def scan(
        self, origins: Floats, headings: Floats, angles: Floats, distance: float, mask: int, ignored: Slots,
        distances: Floats, threads: int, /,
    ) -> None:  # fmt: skip
        for index in range(len(self._copies)):
            self.enter(index)
            self._kernel.scan_many(origins[index], headings[index], angles, distance, mask, ignored, distances[index])

    def act(self, action: int, chosen: Flags, /) -> None:
        kernel = self._kernel
        act = {WAKE: kernel.wake, WAKE_NEIGHBOURS: kernel.wake_neighbours, DISTURB: kernel.disturb}[action]
        for index in np.flatnonzero(chosen.any(axis=1)).tolist():
            self.enter(index)
            act(self._slots[chosen[index]])
            self._leave(index)

    def touch_entries(self, began: bool, /) -> bytes:
        lists = (
            copy.began if began else touch_entries_in(self._kernel.world, rows_of(copy.contacts[2], TouchRow), index)
            for index, copy in enumerate(self._copies)
        )
        return np.array([entry for each in lists for entry in each], TOUCH_ENTRY).tobytes()

    def swap_pieces_of(self, slot: int, original: bytes, /) -> None:
        self._originals.setdefault(slot, original)

    def set_pieces(self, index: int, slot: int, pieces: bytes, /) -> None:
        if self._worlds["sleep"][index]:
            self.enter(index)
            self._kernel.wake_neighbours(slot)
            self._put_chain(slot, pieces)
            self._kernel.wake_neighbours(slot)
            self._leave(index)
        self._worlds["disturbed_at"][index] = self._worlds["tick"][index]
        self._copies[index].chains[slot] = pieces
