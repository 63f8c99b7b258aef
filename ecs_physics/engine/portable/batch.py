"""Many copies of one world, as the kernel's `batch/` has them. `protocol.Copies` explains every method.

A copy is only its state, and is worked on inside a workspace. The twin has no use for more than one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ecs_physics.core.interrupts import atomically
from ecs_physics.core.vectors import Floats, Point
from ecs_physics.engine import saved_state, touch_rows
from ecs_physics.engine.access import DISTURB, FIRST_JOINT_EDIT, WAKE
from ecs_physics.engine.layout import NO_BODY, BodyRow, TouchRow
from ecs_physics.engine.portable import edits
from ecs_physics.engine.portable.bindings import PortableKernel
from ecs_physics.engine.portable.queries.contact_lists import TouchEntry, touch_entries_in
from ecs_physics.engine.portable.readings import flag_members, read_members
from ecs_physics.engine.portable.tables import rows_of
from ecs_physics.engine.protocol import Flags, Kernel, Operands
from ecs_physics.engine.tables import Slots, Table


@dataclass(slots=True)
class Copy:
    """This is what a copy has beside its rows."""

    contacts: tuple[Table, ...] = ()
    """These are its contacts, its resting contacts, its touches, its characters and their contacts."""
    began: set[TouchEntry] = field(default_factory=set)
    chains: dict[int, bytes] = field(default_factory=dict)
    """By slot, these are a static body's own pieces."""


class PortableCopies:
    """This implements `protocol.Copies` in plain Python."""

    def __init__(
        self, count: int, mover_count: int, joint_count: int, slots: Slots, columns: Slots, worlds: Table,
        bodies: Table, joints: Table, constraints: Table, frictions: Floats, /,
    ) -> None:  # fmt: skip
        self._slots, self._worlds, self._bodies, self._joints = slots, worlds, bodies, joints
        self._constraints, self._frictions, self._joint_count = constraints, frictions, joint_count
        self._columns, self._copies = columns, [Copy() for _ in range(count)]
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
            self._copies[index] = Copy(saved_state.unpacked(block).of_kernel())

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
        self._copies[index].contacts = tuple(table.copy() for table in saved.of_kernel())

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
            touches, _, broken, runaways = self._kernel.step(dt, None) or (b"", b"", (), ())
            for key in touch_rows.KEY.iter_unpack(touches):
                touch = self._kernel.world.touches[key]
                began |= {TouchEntry(touch.a, touch.b, touch.layer_b), TouchEntry(touch.b, touch.a, touch.layer_a)}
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
        self._kernel.edit(WAKE, self._slots[loaded], None, None)

    def _remove_broken_joint(self, slot: int) -> None:
        """Do what `EngineJoint.remove` does."""
        tables = self._kernel.world.tables
        joint, motions = tables.joints[slot], tables.bodies["motion"]
        ends = [int(joint[end]) for end in "ab" if joint[end] != NO_BODY]
        freer = max(ends, key=lambda each: motions[each])
        joint["force"] = joint["torque"] = joint["effort"] = 0
        self._kernel.edit(DISTURB, freer, None, None)
        self._kernel.edit(WAKE, np.array(ends), None, None)

    def scan(
        self, origins: Floats, headings: Floats, angles: Floats, distance: float, mask: int, ignored: Slots,
        distances: Floats, threads: int, /,
    ) -> None:  # fmt: skip
        for index in range(len(self._copies)):
            self.enter(index)
            self._kernel.scan_many(origins[index], headings[index], angles, distance, mask, ignored, distances[index])

    def _rows(self, index: int) -> edits.Rows:
        def body(slot: int) -> BodyRow:
            column, shared = self._columns[slot], self._kernel.world.tables.bodies
            return BodyRow(*(shared.item(slot) if column < 0 else self._bodies.item(index, column)))

        return edits.Rows(int(self._worlds["tick"][index]), body, self._joints[index], self._constraints[index])

    def edit(self, kind: int, slots: Slots, values: Operands, extras: Operands, chosen: Flags | None, /) -> int | None:
        shape, members, plans = (len(self._copies), len(slots)), slots.tolist(), {}
        cells = np.broadcast_to(True if chosen is None else chosen[:, None] if chosen.ndim == 1 else chosen, shape)
        index = 0
        try:
            given = edits.broadcast(kind, values, extras, shape)
            for index in range(len(self._copies)):
                own = [None if each is None else each[index] for each in given]
                changes = edits.planned(self._rows(index), kind, members, own, cells[index])
                plans[index] = [each for each in changes if kind >= FIRST_JOINT_EDIT or self._columns[each.slot] >= 0]
        except edits.Refused as refusal:
            return index * len(members) + int(refusal.args[0])
        atomically(self._carry_out, kind, plans)
        return None

    def _carry_out(self, kind: int, plans: dict[int, list[edits.Change]]) -> None:
        for index, changes in plans.items():
            if changes:
                self.enter(index)
                edits.carry_out(self._kernel.world, kind, changes)
                self._leave(index)

    def read(self, kind: int, slots: Slots, argument: Point, numbers: Floats, /) -> None:
        for index, own in enumerate(numbers):
            own.reshape(-1)[:] = read_members(self._rows(index), kind, slots.tolist(), complex(*argument))

    def touching(self, slots: Slots, mask: int, ignored_slot: int, flags: Flags, began: bool, /) -> None:
        for own, copy in zip(flags, self._copies, strict=True):
            _, _, touches, *_ = copy.contacts
            entries = copy.began if began else touch_entries_in(self._kernel.world, rows_of(touches, TouchRow))
            own[:] = flag_members(entries, slots.tolist(), mask, ignored_slot)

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
