"""The engine's tables as the plain values in a snapshot's bytes.

A table is its number of rows and the bytes of its fields by name. A field that is missing is zero, so the bytes do not
depend on how a release lays out its rows.
"""

from typing import Any, NamedTuple, TypeAlias

import msgspec
import numpy as np

from ecs_physics.engine import layout, tables
from ecs_physics.engine.layout import MOST_CONSTRAINTS, STATE
from ecs_physics.engine.saved_state import SpaceState, Tables
from ecs_physics.engine.tables import Table
from ecs_physics.systems.base import MOST_SLOTS

Columns: TypeAlias = tuple[int, dict[str, bytes]]


class SavedSpace(NamedTuple):
    """The tables of a `SpaceState`, with rows only for the bodies and the joints in the slots that are listed."""

    world: Columns
    slots: list[int]
    bodies: Columns
    joint_slots: list[int]
    joints: Columns
    constraints: Columns
    contacts: Columns
    resting: Columns
    touches: Columns
    has_contacts: bool
    characters: Columns = 0, {}
    character_contacts: Columns = 0, {}
    spent: Columns = 0, {}


def columns_of(table: Table, fields: list[str] | None = None) -> Columns:
    """Return some fields of a table, or all of them."""
    return table.size, {name: table[name].tobytes() for name in fields or table.dtype.names or ()}


def from_state(state: SpaceState) -> SavedSpace:
    """Return what is saved of a state."""
    world, slots, bodies, joints, constraints, contacts, resting, touches, characters, character_contacts, spent = (
        state.tables()
    )
    used = np.flatnonzero(joints["serial"])
    return SavedSpace(
        columns_of(world, STATE[layout.WorldRow]),
        slots.tolist(),
        columns_of(bodies, [*STATE[layout.BodyRow], "motion"]),
        used.tolist(),
        columns_of(joints[used], STATE[layout.JointRow]),
        columns_of(constraints[used], STATE[layout.ConstraintRow]),
        columns_of(contacts),
        columns_of(resting),
        columns_of(touches),
        state.has_contacts,
        columns_of(characters),
        columns_of(character_contacts),
        columns_of(spent, ["a", "b", "key_a", "key_b", "impulse", "push"]),
    )


def to_state(plain: object, joint_slots: list[int]) -> SpaceState:
    """Return the state whose saved form has been decoded into lists and dicts. It has yet to be validated.

    Its joints must be in `joint_slots`. That is checked first, so that a wild slot cannot ask for a huge table.
    """
    saved = msgspec.convert(plain, SavedSpace, builtin_types=[bytes])
    used = saved.joint_slots
    if used != joint_slots or any(
        slots != sorted(set(slots)) or not all(0 <= each < MOST_SLOTS for each in slots)
        for slots in (saved.slots, used)
    ):
        raise ValueError("the slots cannot be as given")
    joints = np.zeros(max(used, default=-1) + 1, tables.JOINT)
    constraints = np.zeros((len(joints), MOST_CONSTRAINTS), tables.CONSTRAINT)
    joints[used] = _table(saved.joints, tables.JOINT, len(used))
    joints["serial"][used] = 1  # It only marks the slots in use. The joints' own system has the true ones.
    width = min(saved.constraints[0] // max(len(used), 1), MOST_CONSTRAINTS)  # Earlier releases had room for fewer.
    constraints[used, :width] = _table(saved.constraints, tables.CONSTRAINT, width * len(used)).reshape(
        len(used), width
    )
    whole = Tables(
        _table(saved.world, tables.WORLD, 1),
        np.array(saved.slots, np.int64),
        _table(saved.bodies, tables.BODY, len(saved.slots)),
        joints,
        constraints,
        _table(saved.contacts, tables.CONTACT),
        _table(saved.resting, tables.CONTACT),
        _table(saved.touches, tables.TOUCH),
        _table(saved.characters, tables.CHARACTER),
        _table(saved.character_contacts, tables.CHARACTER_CONTACT),
        _table(saved.spent, tables.CONTACT),
    )
    return SpaceState.of(whole, saved.has_contacts)


def _table(columns: Columns, dtype: np.dtype[Any], count: int | None = None) -> Table:
    rows, fields = columns
    values = {name: np.frombuffer(data, dtype[name]) for name, data in fields.items()}
    # A table with no fields must not be able to ask for any amount of memory.
    if {len(each) for each in values.values()} - {rows} or rows != (rows * bool(values) if count is None else count):
        raise ValueError("a table has the wrong number of rows")
    table = np.zeros(rows, dtype)
    for name, each in values.items():
        table[name] = each
    return table
