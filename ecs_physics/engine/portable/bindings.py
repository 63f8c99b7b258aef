"""The twin's face, which does what the kernel's `bindings/` do. `protocol.py` explains every method."""

from typing import Any, Literal

import numpy as np

from ecs_physics.core.checks import LIMIT
from ecs_physics.core.interrupts import atomically
from ecs_physics.core.layers import LAYER_COUNT
from ecs_physics.core.vectors import Floats, Point
from ecs_physics.engine import access, saved_state, touch_rows
from ecs_physics.engine.layout import (
    STATE,
    BodyRow,
    CharacterContactRow,
    CharacterRow,
    ConstraintRow,
    ContactRow,
    JointRow,
    TouchRow,
    WorldRow,
)
from ecs_physics.engine.portable import edits
from ecs_physics.engine.portable.body import Body
from ecs_physics.engine.portable.caches import outdate_body, replace_pieces, set_pieces, update_caches
from ecs_physics.engine.portable.characters.commands import character_of, put_character, skin_contacts_of
from ecs_physics.engine.portable.characters.stage import rejoin_parted
from ecs_physics.engine.portable.collision.touches import key_of
from ecs_physics.engine.portable.dynamics.sleep import wake_near, wake_neighbours
from ecs_physics.engine.portable.dynamics.step import find_contacts_afresh, step_world
from ecs_physics.engine.portable.piece import pieces_in
from ecs_physics.engine.portable.queries import raster, senses
from ecs_physics.engine.portable.queries.contact_lists import (
    contacts_of,
    event_rows,
    touch_entries_in,
    touches_of,
)
from ecs_physics.engine.portable.queries.probe import ProbeInput, run_probe
from ecs_physics.engine.portable.queries.queries import Filter
from ecs_physics.engine.portable.queries.rays import (
    cast_batch,
    cast_in_trees,
    cast_through_all,
    ray_at_angle,
    ray_between,
    ray_record,
)
from ecs_physics.engine.portable.readings import flag_members, read_members
from ecs_physics.engine.portable.tables import Tables, rows_of, table_of
from ecs_physics.engine.portable.world import World, blank_body, id_pair
from ecs_physics.engine.protocol import (
    Camera,
    ContactRecord,
    Flags,
    HitArrays,
    Operands,
    Owner,
    RayHit,
    ShapeHitRecord,
    StepLog,
    TouchRecord,
)
from ecs_physics.engine.tables import CHARACTER, CHARACTER_CONTACT, CONTACT, TOUCH, Slots, Table


def plain_point(point: object) -> complex | None:
    """Return a tuple of two plain numbers within the limit as a vector. Anything else is left for the caller."""
    if not isinstance(point, tuple) or len(point) != 2:
        return None
    is_plain = all((isinstance(each, float) or type(each) is int) and abs(each) <= LIMIT for each in point)
    return complex(*point) if is_plain else None


def members_in(slots: int | Slots, table: Table) -> list[int]:
    """Return one slot or an array of them as a list, or raise if the table lacks any."""
    members: list[int] = [slots] if isinstance(slots, int) else slots.tolist()
    if not all(0 <= slot < len(table) for slot in members):
        raise IndexError("there is no such slot")
    return members


class PortableKernel:
    """This implements `protocol.Kernel` in plain Python."""

    _world: World

    @property
    def world(self) -> World:
        """All that the twin works on, which a batch reaches into."""
        return self._world

    def _bodies_in(self, slots: int | Slots) -> list[Body]:
        return [self._world.bodies[slot] for slot in members_in(slots, self._world.tables.bodies)]

    def _updated(self) -> World:
        update_caches(self._world)
        return self._world

    def use_tables(self, world: Table, matrix: Table, bodies: Table, joints: Table, constraints: Table, /) -> None:
        tables = Tables(world, matrix, bodies, joints, constraints)
        if not hasattr(self, "_world"):
            self._world = World(tables)
        self._world.bodies += map(blank_body, range(len(self._world.bodies), len(bodies)))
        self._world.tables = tables

    def set_pieces(self, slot: int, entity: int, pieces: bytes, sensor_layers: tuple[int, ...], /) -> None:
        [body] = self._bodies_in(slot)
        set_pieces(self._world, body, pieces_in(pieces), sensor_layers)
        body.entity = entity

    def share_pieces(self, slots: Slots, entities: Slots, pieces: bytes, sensor_layers: tuple[int, ...], /) -> None:
        for slot, entity in zip(slots.tolist(), entities.tolist(), strict=True):
            self.set_pieces(slot, entity, pieces, sensor_layers)

    def replace_pieces(self, slot: int, first: int, end: int, pieces: bytes, /) -> bool:
        [body] = self._bodies_in(slot)
        replace_pieces(self._world, body, first, end, pieces_in(pieces))
        return True

    def wake_near_pieces(self, slot: int, first: int, end: int, /) -> None:
        [body] = self._bodies_in(slot)
        wake_near(self._updated(), [each for each in body.colliders if first <= each.piece.index < end])

    def mark_disturbed(self, slot: int, /) -> None:
        tables = self._world.tables
        tables.bodies["disturbed_at"][slot] = tables.settings["disturbed_at"] = tables.read_settings().tick
        self.reload(slot)

    def _rows(self) -> edits.Rows:
        tables = self._world.tables
        own = tables.joints, tables.constraints, self._world.characters, len(tables.bodies)
        return edits.Rows(tables.read_settings(), lambda slot: BodyRow(*tables.bodies.item(slot)), *own)

    def edit(self, kind: int, slots: int | Slots, values: Operands, extras: Operands, /) -> int | None:
        tables = self._world.tables
        members = members_in(slots, tables.bodies if kind < access.FIRST_JOINT_EDIT else tables.joints)
        try:
            given = edits.broadcast(kind, values, extras, (len(members),))
            changes = list(edits.planned(self._rows(), kind, members, given, np.ones(len(members))))
        except edits.Refused as refusal:
            return int(refusal.args[0])
        atomically(edits.carry_out, self._world, kind, changes)
        return None

    def read(self, kind: int, slots: int | Slots, argument: Point, numbers: Floats | None, /) -> tuple[float, ...]:
        tables = self._world.tables
        members = members_in(slots, tables.bodies if kind < access.FIRST_JOINT_READING else tables.joints)
        found = read_members(self._rows(), kind, members, complex(*argument))
        if numbers is not None:
            numbers.reshape(-1)[:] = found
        return tuple(found)

    def touching(self, slots: Slots, mask: int, ignored_slot: int, flags: Flags, /) -> None:
        entries = touch_entries_in(self._world, self._world.touches.values())
        flags[:] = flag_members(entries, slots.tolist(), mask, ignored_slot)

    def loaded_slots(self) -> bytes:
        rows = self._world.tables.bodies
        return np.flatnonzero((rows["force"] != 0) | (rows["torque"] != 0)).astype(np.int32).tobytes()

    def disturb(self, slots: int | Slots, /) -> None:
        for body in self._bodies_in(slots):
            edits.disturb(self._world, body.slot)

    def reload(self, slots: int | Slots, /) -> None:
        for body in self._bodies_in(slots):
            outdate_body(self._world, body)

    def wake_neighbours(self, slots: int | Slots, /) -> None:
        for body in self._bodies_in(slots):
            wake_neighbours(self._updated(), body)

    def character(self, slot: int, /) -> bytes:
        [slot], rows = members_in(slot, self._world.tables.bodies), self._rows()
        row = character_of(rows.characters, rows.body(slot), rows.settings)
        return table_of([row] if row else [], CHARACTER).tobytes()

    def put_character(self, slot: int, row: bytes, only_options: bool, /) -> None:
        [slot], given = (
            members_in(slot, self._world.tables.bodies),
            rows_of(np.frombuffer(row, CHARACTER), CharacterRow),
        )
        put_character(self._world, slot, given[0] if given else None, only_options)

    def skin_contacts_of(self, slot: int, /) -> list[ContactRecord]:
        return skin_contacts_of(self._world, int(self._world.tables.bodies["id"][slot]))

    def refilter(self) -> None:
        """The twin keeps no list of pairs, so it has nothing to take up."""

    def set_materials(self, table: bytes, /) -> None:
        self._world.materials = np.frombuffer(table).reshape(-1, LAYER_COUNT, 2).tolist()

    def keep_apart(self, id_a: int, id_b: int, apart: bool, /) -> None:
        (self._world.apart.add if apart else self._world.apart.discard)(id_pair(id_a, id_b))

    def joints_changed(self) -> None:
        self._world.joints_outdated = True

    def step(self, dt: float, /) -> StepLog | None:
        before = self.save()
        try:
            self._outcome = step_world(self._world, dt)
        except BaseException:
            atomically(self._take_back, before)  # The kernel's step cannot be interrupted, and this one can.
            raise
        return self.last_step()

    def _take_back(self, block: bytes) -> None:
        rejoin_parted(self._world)
        self.load(block)
        self.joints_changed()

    def last_step(self) -> StepLog | None:
        outcome = self._outcome
        if not any(outcome):
            return None
        broken, runaways = (tuple(each.slot for each in listed) for listed in (outcome.broken, outcome.runaways))
        return event_rows(outcome.began), event_rows(outcome.ended), event_rows(outcome.late_hits), broken, runaways

    def owners_of(self, rows: bytes, live: dict[int, Owner], gone: dict[int, Owner], /) -> list[Owner]:
        ids = [each for key in touch_rows.KEY.iter_unpack(rows) for each in key[:2]]
        return [live[each] if each in live else gone[each] for each in ids]

    def find_contacts(self) -> None:
        find_contacts_afresh(self._world)

    def save(self) -> bytes:
        world = self._updated()
        tables, slots = world.tables, np.array([body.slot for body in world.movers], np.int64)
        contacts = table_of(world.contacts, CONTACT), table_of(world.resting, CONTACT)
        touches = table_of(sorted(world.touches.values(), key=key_of), TOUCH)
        characters = table_of(world.characters, CHARACTER), table_of(world.character_contacts, CHARACTER_CONTACT)
        rows = tables.bodies[slots], tables.joints, tables.constraints
        return saved_state.packed(
            saved_state.Tables(
                tables.settings, slots, *rows, *contacts, touches, *characters, table_of(world.spent, CONTACT)
            )
        )

    def load(self, block: bytes, /) -> None:
        world, saved = self._world, saved_state.unpacked(block)
        for a, b in ((table["a"], table["b"]) for table in (saved.contacts, saved.resting, saved.touches)):
            if ((a == b) | (np.minimum(a, b) < 0) | (np.maximum(a, b) >= len(world.bodies))).any():
                raise ValueError("a contact or a touch names no two slots")
        self.reload(saved.slots)
        for table, rows, values, fields in (
            (world.tables.settings, slice(None), saved.world, STATE[WorldRow]),
            (world.tables.bodies, saved.slots, saved.bodies, STATE[BodyRow]),
            (world.tables.joints, slice(len(saved.joints)), saved.joints, STATE[JointRow]),
            (world.tables.constraints, slice(len(saved.joints)), saved.constraints, STATE[ConstraintRow]),
        ):
            for field in fields:
                table[field][rows] = values[field]
        world.contacts, world.resting = rows_of(saved.contacts, ContactRow), rows_of(saved.resting, ContactRow)
        world.touches = {key_of(touch): touch for touch in rows_of(saved.touches, TouchRow)}
        world.characters = rows_of(saved.characters, CharacterRow)
        world.spent = rows_of(saved.spent, ContactRow)
        world.character_contacts = rows_of(saved.character_contacts, CharacterContactRow)
        world.partition_outdated = True

    def contacts_of(self, slot: int, /) -> list[ContactRecord]:
        return contacts_of(self._updated(), slot)

    def touches_of(self, slot: int, /) -> list[TouchRecord]:
        return touches_of(self._world, slot)

    def raycast(self, start: object, end: object, mask: int, ignored: int, /) -> RayHit | Literal[False] | None:
        plain_start, plain_end = plain_point(start), plain_point(end)
        if plain_start is None or plain_end is None:
            return False
        ray = ray_between(plain_start, plain_end)
        hit = cast_in_trees(self._updated(), ray, Filter(mask, ignored))
        return ray_record(ray, hit) if hit else None

    def raycast_all(self, start: Point, end: Point, mask: int, ignored: int, /) -> list[RayHit]:
        ray = ray_between(complex(*start), complex(*end))
        return [ray_record(ray, hit) for hit in cast_through_all(self._updated(), ray, Filter(mask, ignored))]

    def raycast_many(self, starts: Floats, ends: Floats, mask: int, ignored: int, hits: HitArrays, /) -> None:
        points = zip(starts.reshape(-1, 2).tolist(), ends.reshape(-1, 2).tolist(), strict=True)
        rays = (ray_between(complex(*start), complex(*end)) for start, end in points)
        cast_batch(self._updated(), rays, Filter(mask, ignored), hits)

    def scan(self, origin: Point, angles: Floats, distance: float, mask: int, ignored: int, hits: HitArrays, /) -> bool:
        if not (np.abs(angles) <= LIMIT).all():
            return False
        rays = (ray_at_angle(complex(*origin), angle, float(distance)) for angle in angles.tolist())
        cast_batch(self._updated(), rays, Filter(mask, ignored), hits)
        return True

    def scan_many(
        self, origins: Floats, headings: Floats, angles: Floats, distance: float, mask: int, ignored: Slots,
        distances: Floats, /,
    ) -> None:  # fmt: skip
        world, poses = self._updated(), zip(origins.tolist(), headings.tolist(), ignored.tolist(), strict=True)
        for row, (origin, heading, body_id) in zip(distances, poses, strict=True):
            for index, angle in enumerate(angles.tolist()):
                ray = ray_at_angle(complex(*origin), heading + angle, float(distance))
                hit = cast_in_trees(world, ray, Filter(mask, body_id))
                row[index] = hit.distance if hit else ray.length

    def scan_from(
        self, slots: Slots, offset: Point, turns: bool, angles: Floats, distance: float, mask: int, ignores_group: bool,
        answers: Floats | HitArrays, /,
    ) -> None:  # fmt: skip
        world = self._updated()
        for member, body in enumerate(self._bodies_in(slots)):
            selection = Filter(mask, body.row.id, body.row.group if ignores_group else 0)
            rays = senses.fan_of(body, complex(*offset), turns, angles, float(distance))
            if isinstance(answers, tuple):
                own: Any = tuple(each[member] for each in answers)
                cast_batch(world, rays, selection, own)
            else:
                hits = ((ray, cast_in_trees(world, ray, selection)) for ray in rays)
                answers[member] = [hit.distance if hit else ray.length for ray, hit in hits]

    def overlapping(self, slots: Slots, mask: int, ignored: int, flags: Flags, /) -> None:
        world = self._updated()
        flags[:] = [senses.overlaps_any(world, body, Filter(mask, ignored)) for body in self._bodies_in(slots)]

    def contact_forces(self, slots: Slots, mask: int, ignored: int, forces: Floats, /) -> None:
        forces[:] = senses.contact_forces(self._updated(), slots.tolist(), Filter(mask, ignored))

    def rasterize(self, camera: Camera, pixels: Table, /) -> None:
        raster.rasterize(self._updated(), camera, pixels)

    def touch_entries(self) -> bytes:
        entries = touch_entries_in(self._world, self._world.touches.values())
        return np.array([(0, *entry) for entry in entries], np.int32).tobytes()

    def near(
        self, pieces: bytes, position: Point, angle: float, reach: float, mask: int, ignored: int,
        first_only: bool, /,
    ) -> list[ShapeHitRecord]:  # fmt: skip
        given = ProbeInput(Filter(mask, ignored), complex(*position), angle, first_only, reach=reach)
        return run_probe(self._updated(), given, pieces_in(pieces))

    def sweep(
        self, pieces: bytes, position: Point, angle: float, move: Point, mask: int, ignored: int,
        first_only: bool, resting: float, /,
    ) -> list[ShapeHitRecord]:  # fmt: skip
        given = ProbeInput(
            Filter(mask, ignored), complex(*position), angle, first_only,
            moves=True, move=complex(*move), resting=resting,
        )  # fmt: skip
        return run_probe(self._updated(), given, pieces_in(pieces))
