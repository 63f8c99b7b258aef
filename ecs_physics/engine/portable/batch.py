"""Many copies of one world, as the kernel's `batch/` has them. `protocol.Copies` explains every method.

A copy is only its state, and is worked on inside a workspace. The twin has no use for more than one.
"""

import copy
import functools
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ecs_physics.core.interrupts import atomically
from ecs_physics.core.vectors import Floats, Point
from ecs_physics.engine import saved_state, touch_rows
from ecs_physics.engine.access import DISTURB, FIRST_JOINT_EDIT, WAKE
from ecs_physics.engine.layout import NO_BODY, BodyRow, CharacterRow, TouchRow, WorldRow
from ecs_physics.engine.portable import edits
from ecs_physics.engine.portable.bindings import PortableKernel
from ecs_physics.engine.portable.queries.contact_lists import TouchEntry, touch_entries_in
from ecs_physics.engine.portable.readings import flag_members, read_members
from ecs_physics.engine.portable.tables import rows_of
from ecs_physics.engine.protocol import Camera, Flags, HitArrays, Kernel, Operands
from ecs_physics.engine.tables import PIECE, Slots, Table


@dataclass(slots=True)
class Copy:
    """This is what a copy has beside its rows."""

    contacts: tuple[Table, ...] = ()
    """These are its contacts, its resting contacts, its touches, its characters and their contacts."""
    began: set[TouchEntry] = field(default_factory=set)


@functools.lru_cache(maxsize=256)
def with_materials(pieces: bytes, friction: float, restitution: float) -> bytes:
    """Return pieces with another friction and restitution, where those are not negative."""
    changed, at = bytearray(pieces), 0
    while at < len(pieces):
        row = np.frombuffer(changed, PIECE, 1, at)
        for name, value in (("friction", friction), ("restitution", restitution)):
            if value >= 0:
                row[name] = value
        at += int(row["size"][0])
    return bytes(changed)


class PortableCopies:
    """This implements `protocol.Copies` in plain Python."""

    def __init__(
        self, count: int, mover_count: int, joint_count: int, slots: Slots, columns: Slots, worlds: Table,
        bodies: Table, joints: Table, constraints: Table, traits: Table, /,
    ) -> None:  # fmt: skip
        self._slots, self._worlds, self._bodies, self._joints = slots, worlds, bodies, joints
        self._constraints, self._traits, self._joint_count = constraints, traits, joint_count
        self._columns, self._copies = columns, [Copy() for _ in range(count)]
        self._fixture_slots = self._original_forms = slots[:0]
        self._fixtures = np.zeros((count, 0, 2), np.int64)
        self._forms: dict[int, tuple[bytes, tuple[int, ...]]] = {}
        self._seats: dict[int, tuple[bytes, tuple[int, ...]]] = {}
        """By slot, the pieces and the sensors' layers that a body has in the workspace."""

    def add_workspace(self, kernel: Kernel, /) -> None:
        if not isinstance(kernel, PortableKernel):
            raise ValueError("a workspace must be a kernel")
        if not hasattr(self, "_kernel"):
            self._kernel = kernel

    def use_fixtures(self, slots: Slots, originals: Slots, rows: Slots, /) -> None:
        self._fixture_slots, self._original_forms, self._fixtures = slots, originals, rows

    def set_form(self, number: int, slot: int, pieces: bytes, sensor_layers: tuple[int, ...], /) -> None:
        self._forms[number] = pieces, sensor_layers

    def drop_form(self, number: int, /) -> None:
        self._forms.pop(number, None)

    def chain_pieces(self, like: bytes, points: Floats, /) -> None:
        """The twin has no shortcuts."""

    def grid_pieces(self, like: bytes, cells: Flags, columns: int, side: int, size: Point, origin: Point, /) -> None:
        """The twin has no shortcuts."""

    def copy_from(self, sources: Slots, chosen: Flags, /) -> None:
        taken = [copy.deepcopy(self._copies[sources[i]]) if chosen[i] else own for i, own in enumerate(self._copies)]

        def change() -> None:
            self._copies, chosen[:] = taken, False

        atomically(change)

    def load(self, block: bytes, chosen: Flags, /) -> None:
        for index in np.flatnonzero(chosen):
            self._copies[index] = Copy(saved_state.unpacked(block).of_kernel())

    def enter(self, index: int, /) -> None:
        tables, own, count = self._kernel.world.tables, self._copies[index], self._joint_count
        tables.settings[0], tables.bodies[self._slots] = self._worlds[index], self._bodies[index]
        tables.joints[:count], tables.constraints[:count] = self._joints[index], self._constraints[index]
        rows = tables.settings, self._slots, self._bodies[index], tables.joints, tables.constraints
        self._kernel.load(saved_state.packed(saved_state.Tables(*rows, *own.contacts)))
        self._kernel.joints_changed()
        movers = self._slots.tolist(), self._traits[index].tolist(), self._bodies["disabled"][index].tolist()
        for slot, (form, friction, restitution, *_), disabled in zip(*movers, strict=True):
            pieces, layers = self._forms[form]
            self._seat(slot, b"" if disabled else with_materials(pieces, friction, restitution), layers)
        fixtures = self._fixture_slots.tolist(), self._original_forms.tolist(), self._fixtures[index].tolist()
        for slot, original, (form, disturbed_at) in zip(*fixtures, strict=True):
            tables.bodies["disturbed_at"][slot] = disturbed_at
            if original >= 0 and not tables.bodies["disabled"][slot]:
                self._seat(slot, *self._forms[original if form < 0 else form])
        self._kernel.reload(self._fixture_slots)

    def _seat(self, slot: int, pieces: bytes, layers: tuple[int, ...]) -> None:
        if self._seats.get(slot) != (pieces, layers):
            self._seats.pop(slot, None)
            self._kernel.set_pieces(slot, self._kernel.world.bodies[slot].entity, pieces, layers)
            self._seats[slot] = pieces, layers

    def leave(self, index: int, /) -> None:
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
            touches, _, _, broken, runaways = self._kernel.step(dt) or (b"", b"", b"", (), ())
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
        self.leave(index)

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

    def _sense(self, name: str, arguments: tuple[Any, ...], answers: Any, chosen: Flags | None) -> None:
        for index in range(len(self._copies)):
            if chosen is None or chosen[index]:
                self.enter(index)
                own = tuple(each[index] for each in answers) if isinstance(answers, tuple) else answers[index]
                getattr(self._kernel, name)(*arguments, own)

    def scan_from(
        self, slots: Slots, offset: Point, turns: bool, angles: Floats, distance: float, mask: int, ignores_group: bool,
        answers: Floats | HitArrays, chosen: None, threads: int, /,
    ) -> None:  # fmt: skip
        self._sense("scan_from", (slots, offset, turns, angles, distance, mask, ignores_group), answers, chosen)

    def overlapping(self, slots: Slots, mask: int, ignored: int, flags: Flags, chosen: None, threads: int, /) -> None:
        self._sense("overlapping", (slots, mask, ignored), flags, chosen)

    def contact_forces(
        self, slots: Slots, mask: int, ignored: int, forces: Floats, chosen: None, threads: int, /
    ) -> None:
        self._sense("contact_forces", (slots, mask, ignored), forces, chosen)

    def rasterize(self, camera: Camera, pixels: Table, chosen: Flags | None, threads: int, /) -> None:
        pixels[:] = list(camera.colors[:3])
        self._sense("rasterize", (camera,), pixels, chosen)

    def _open_touches(self, index: int) -> list[TouchEntry]:
        _, _, touches, *_ = self._copies[index].contacts
        if len(touches):
            self.enter(index)
        return list(touch_entries_in(self._kernel.world, rows_of(touches, TouchRow)))

    def touch_entries(self) -> bytes:
        entries = [(index, *entry) for index in range(len(self._copies)) for entry in self._open_touches(index)]
        return np.array(entries, np.int32).tobytes()

    def _rows(self, index: int) -> edits.Rows:
        def body(slot: int) -> BodyRow:
            column, shared = self._columns[slot], self._kernel.world.tables.bodies
            return BodyRow(*(shared.item(slot) if column < 0 else self._bodies.item(index, column)))

        characters = rows_of(self._copies[index].contacts[3], CharacterRow)
        own = self._joints[index], self._constraints[index], characters, len(self._columns)
        return edits.Rows(WorldRow(*self._worlds.item(index)), body, *own)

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
                self.leave(index)

    def read(self, kind: int, slots: Slots, argument: Point, numbers: Floats, /) -> None:
        for index, own in enumerate(numbers):
            own.reshape(-1)[:] = read_members(self._rows(index), kind, slots.tolist(), complex(*argument))

    def touching(self, slots: Slots, mask: int, ignored_slot: int, flags: Flags, began: bool, /) -> None:
        for index, own in enumerate(flags):
            entries = self._copies[index].began if began else self._open_touches(index)
            own[:] = flag_members(entries, slots.tolist(), mask, ignored_slot)
