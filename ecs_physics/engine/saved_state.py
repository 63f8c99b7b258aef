"""The engine's state as a snapshot holds it, and as tables that can be checked and written to bytes."""

import struct
from typing import NamedTuple

import numpy as np

from ecs_physics.core.slot_table import SlotTable
from ecs_physics.engine.layout import MOST_CONSTRAINTS, STATIC
from ecs_physics.engine.tables import (
    BODY,
    CHARACTER,
    CHARACTER_CONTACT,
    CONSTRAINT,
    CONTACT,
    JOINT,
    TOUCH,
    WORLD,
    Slots,
    Table,
)

_COUNTS = struct.Struct("=8q")


class Tables(NamedTuple):
    """The parts of a block of saved state. A block is eight counts and then the bytes of these, in this order."""

    world: Table
    slots: Slots
    bodies: Table
    """A row for each of `slots`, which are in no order."""
    joints: Table
    """A row for each slot of a joint, in use or not."""
    constraints: Table
    contacts: Table
    resting: Table
    touches: Table
    characters: Table
    character_contacts: Table
    spent: Table
    """The contacts that pushed in the last step, and ended in it."""

    def of_kernel(self) -> tuple[Table, ...]:
        """Return the last tables, which the kernel owns and which have any number of rows."""
        return self[self._fields.index("contacts") :]


def packed(tables: Tables) -> bytes:
    """Join tables into a block."""
    counts = map(len, (tables.bodies, tables.joints, *tables.of_kernel()))
    return b"".join([_COUNTS.pack(*counts), *(table.tobytes() for table in tables)])


def unpacked(block: bytes) -> Tables:
    """Return read-only views of the tables in a block."""
    bodies, joints, *own = _COUNTS.unpack_from(block)
    dtypes = (
        WORLD,
        np.dtype(np.int64),
        BODY,
        JOINT,
        CONSTRAINT,
        CONTACT,
        CONTACT,
        TOUCH,
        CHARACTER,
        CHARACTER_CONTACT,
        CONTACT,
    )
    counts = 1, bodies, bodies, joints, MOST_CONSTRAINTS * joints, *own
    views, offset = [], _COUNTS.size
    for dtype, count in zip(dtypes, counts, strict=True):
        views.append(np.frombuffer(block, dtype, count, offset))
        offset += count * dtype.itemsize
    views[4] = views[4].reshape(-1, MOST_CONSTRAINTS)
    return Tables(*views)


class SpaceState:
    """All the state of a space. The rows of its static bodies are shared with other states for as long as they last."""

    __slots__ = ("has_contacts", "joint_slots", "moving", "slots", "statics")

    def __init__(
        self, moving: bytes, statics: SlotTable[bytes], slots: int, joint_slots: int, has_contacts: bool = True
    ) -> None:
        self.moving, self.statics = moving, statics
        self.slots, self.joint_slots = slots, joint_slots
        """How many rows the tables of bodies and of joints need."""
        self.has_contacts = has_contacts
        """False for a state from an earlier engine, whose contacts must be found anew."""

    @classmethod
    def of(cls, tables: Tables, has_contacts: bool = True) -> "SpaceState":
        """Make a state from tables that hold the static bodies too."""
        still = tables.bodies["motion"] == STATIC
        rows = zip(tables.slots[still].tolist(), tables.bodies[still], strict=True)
        statics = SlotTable[bytes]().updated({slot: row.tobytes() for slot, row in rows})
        named = [
            tables.slots,
            *(table[end] for table in (tables.contacts, tables.resting, tables.touches) for end in "ab"),
        ]
        moving = packed(tables._replace(slots=tables.slots[~still], bodies=tables.bodies[~still]))
        return cls(
            moving, statics, 1 + max(int(each.max(initial=0)) for each in named), len(tables.joints), has_contacts
        )

    def tables(self) -> Tables:
        """Return the whole state as tables, with the bodies in the order of their slots."""
        moving, statics = unpacked(self.moving), dict(self.statics.items())
        slots = np.concatenate([moving.slots, np.array(list(statics), np.int64)])
        bodies = np.frombuffer(b"".join([moving.bodies.tobytes(), *statics.values()]), BODY)
        order = slots.argsort()
        return moving._replace(slots=slots[order], bodies=bodies.take(order))
