"""The one way to change a pose, a speed, a load or a motor. `access.py` lists the kinds of edit.

An edit gives a row new values, and then has an effect: it wakes a body, or disturbs it so that its contacts are found
anew. All of that is planned first, so that a refused edit changes nothing and an interrupted one can be run again.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ecs_physics.core.checks import LIMIT
from ecs_physics.core.planar import turned
from ecs_physics.engine import access
from ecs_physics.engine.layout import (
    ANGLE,
    DYNAMIC,
    KINEMATIC,
    NO_BODY,
    STATIC,
    BodyRow,
    CharacterRow,
    JointRow,
    WorldRow,
)
from ecs_physics.engine.portable.caches import outdate_body, update_caches
from ecs_physics.engine.portable.characters.commands import (
    PUSHES,
    character_of,
    command_character,
    place_of,
    push_character,
)
from ecs_physics.engine.portable.dynamics.sleep import wake_body, wake_neighbours
from ecs_physics.engine.portable.joint_edits import edited_joint, free_axis_of
from ecs_physics.engine.portable.vector import cross, rotation_by, times
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.tables import Table
from ecs_physics.engine.winding import rewound

Numbers = list[float]
Fields = dict[str, Any]


class Rows(NamedTuple):
    """The rows of one world, or of one copy in a batch. Edits and readings see no more than this of either."""

    settings: WorldRow
    body: Callable[[int], BodyRow]
    joints: Table
    constraints: Table
    characters: list[CharacterRow]
    slot_count: int


class Change(NamedTuple):
    """What an edit does to one member."""

    slot: int
    fields: Fields
    new_modes: tuple[int, ...] = ()
    character: CharacterRow | None = None


class Refused(Exception):
    """Its argument is the number of the first member that cannot take what it is given."""


def broadcast(kind: int, values: Any, extras: Any, shape: tuple[int, ...]) -> list[Table | None]:
    """Return an edit's values and extras, each None or with a last axis for the numbers of one member."""
    try:
        return [
            np.broadcast_to(np.asarray(given, np.float64), shape + operand.axes).reshape(*shape, operand.width)
            if given is not None and operand.width
            else None
            for given, operand in zip((values, extras), access.OPERANDS[kind], strict=True)
        ]
    except ValueError:
        raise Refused(0) from None


def moment_of(body: BodyRow, push: complex, point: Numbers | None) -> float:
    """Return the moment of a push about the centre of mass."""
    return 0.0 if point is None else cross(complex(*point) - (turned(body.centre, body.rotation) + body.position), push)


def with_load(body: BodyRow, force: complex, torque: float) -> Fields | None:
    """Return the fields of a body that has been given a further load."""
    if body.motion != DYNAMIC or body.disabled:
        return None
    return {"force": body.force + force} | ({} if body.fixed_rotation else {"torque": body.torque + torque})


def called_off(body: BodyRow, field: str) -> Fields:
    """Return the change that ends a kinematic body's move to its goal, or just its turn."""
    return {field: 0} if body.motion == KINEMATIC else {}


def with_velocity(body: BodyRow, velocity: complex) -> Fields | None:
    """Return the fields for a new velocity, at which the travel that a sweep held back is not made up."""
    return None if body.motion == STATIC else {"velocity": velocity, "lag": 0.0, **called_off(body, "arrives_at")}


def with_spin(body: BodyRow, spin: float) -> Fields | None:
    """Return the fields for a new spin."""
    return None if body.motion == STATIC or body.fixed_rotation else {"spin": spin, **called_off(body, "turns_to_goal")}


def with_impulse(body: BodyRow, impulse: complex, point: Numbers | None) -> Fields | None:
    """Return the fields after an impulse, or raise `OverflowError` if that would leave the body too fast."""
    if body.motion != DYNAMIC:
        return None
    velocity = body.velocity + times(impulse, body.inverse_mass)
    spin = body.spin + moment_of(body, impulse, point) * body.inverse_moment
    if not all(abs(speed) <= LIMIT for speed in (velocity.real, velocity.imag, spin)):
        raise OverflowError
    return (with_velocity(body, velocity) or {}) | (with_spin(body, spin) or {})


def with_goal(tick: int, goal: complex, angle: Numbers | None) -> Fields:
    """Return the fields of a kinematic body that gets to a pose in the next step."""
    return {
        "goal": goal,
        "goal_angle": angle[0] if angle else 0.0,
        "turns_to_goal": bool(angle),
        "arrives_at": tick + 1,
    }


def edited_body(body: BodyRow, kind: int, value: Numbers, extra: Numbers | None) -> Fields | None:
    """Return the fields that an edit changes, or None if the body ignores it."""
    vector = complex(*value[:2])
    match kind:
        case access.SET_POSITION:
            return {"position": vector, "previous_position": vector, **called_off(body, "arrives_at")}
        case access.SET_ANGLE:
            [angle] = value
            winding = rewound(body.winding, body.angle, angle)
            return {"angle": angle, "previous_angle": angle, "winding": winding, **called_off(body, "turns_to_goal")}
        case access.SET_VELOCITY:
            return with_velocity(body, vector)
        case access.SET_SPIN:
            return with_spin(body, value[0])
        case access.ADD_FORCE:
            return with_load(body, vector, moment_of(body, vector, extra))
        case access.ADD_TORQUE:
            return with_load(body, 0j, value[0])
        case access.ADD_LOAD:
            return with_load(body, vector, value[2])
        case access.ADD_IMPULSE:
            return with_impulse(body, vector, extra)
    return {}


def with_effort(rows: Rows, joint: JointRow, effort: float, loaded: dict[int, BodyRow]) -> Iterator[Change]:
    """Yield the loads that an effort gives a joint's bodies. `loaded` keeps their rows, as joints may share a body."""
    ends = {slot: loaded.setdefault(slot, rows.body(slot)) for slot in (joint.a, joint.b) if slot != NO_BODY}
    if any(body.disabled for body in ends.values()):
        return
    a = ends[joint.a]
    point = turned(joint.anchor_a, a.rotation) + a.position
    axis = free_axis_of(joint, a.rotation, ends[joint.b].rotation if joint.b in ends else 1 + 0j)
    for (slot, body), own in zip(ends.items(), (effort, -effort), strict=False):
        force = 0j if joint.free_measure == ANGLE else times(axis, own)
        torque = own if joint.free_measure == ANGLE else moment_of(body, force, [point.real, point.imag])
        if fields := with_load(body, force, torque):
            loaded[slot] = replace(body, **fields)
            yield Change(slot, fields)


def joint_changes(
    rows: Rows, kind: int, slot: int, value: float, extra: Numbers | None, loaded: dict[int, BodyRow]
) -> Iterator[Change]:
    """Yield what an edit of a joint changes: its own row or, for an effort, those of its bodies."""
    joint = JointRow(*rows.joints.item(slot))
    if joint.serial <= 0:
        return
    modes = rows.constraints["mode"][slot, : joint.constraint_count].tolist()
    if kind == access.ADD_EFFORT:
        yield from with_effort(rows, joint, value, loaded)
    elif change := edited_joint(joint, modes, kind, value, extra[0] if extra else None):
        yield Change(slot, *change)


def body_changes(rows: Rows, kind: int, slot: int, value: Numbers, extra: Numbers | None) -> Iterator[Change]:
    """Yield the change to a body and to its character, unless they ignore an edit."""
    body, vector, is_command = rows.body(slot), complex(*value[:2]), kind >= access.FIRST_CHARACTER_EDIT
    row = character_of(rows.characters, body, rows.settings) if is_command or kind in PUSHES else None
    if is_command:
        if row and command_character(row, kind, vector):
            yield Change(slot, {}, character=row)
    elif row and row.enabled:
        yield Change(slot, push_character(row, rows.settings, body, kind, vector), character=row)
    elif (fields := edited_body(body, kind, value, extra)) is not None:
        yield Change(slot, fields)


def planned(rows: Rows, kind: int, slots: list[int], operands: list[Table | None], chosen: Table) -> Iterator[Change]:
    """Yield the change to each chosen member that does not ignore an edit, or raise `Refused`."""
    loaded: dict[int, BodyRow] = {}
    for member in np.flatnonzero(chosen).tolist():
        slot, given = slots[member], [None if each is None else each[member].tolist() for each in operands]
        for numbers, operand in zip(given, access.OPERANDS[kind], strict=True):
            if kind != access.ADD_LOAD and not all(operand.low <= each <= operand.high for each in numbers or ()):
                raise Refused(member)
        value, extra = given[0] or [], given[1]
        if kind == access.MOVE_TO:
            character = character_of(rows.characters, rows.body(slot), rows.settings)
            if rows.body(slot).motion != KINEMATIC or (character and character.enabled):
                raise Refused(member)
            yield Change(slot, with_goal(rows.settings.tick, complex(*value), extra))
            continue
        if kind >= access.FIRST_JOINT_EDIT:
            yield from joint_changes(rows, kind, slot, value[0], extra, loaded)
            continue
        try:
            yield from body_changes(rows, kind, slot, value, extra)
        except OverflowError:
            raise Refused(member) from None


def disturb(world: World, slot: int) -> None:
    """Take up a change of a body's pose, mass, pieces or filter."""
    row, settings = world.tables.bodies[slot], world.tables.settings
    row["rotation"], row["lag"] = rotation_by(float(row["angle"])), 0.0
    row["disturbed_at"] = settings["disturbed_at"] = settings["tick"][0]
    wake_body(world, world.bodies[slot])
    outdate_body(world, world.bodies[slot])


def wake_around(world: World, kind: int, changes: list[Change]) -> None:
    """Wake what lies on or hangs from the immovable bodies that are teleported. A dynamic one's wake with it."""
    for slot, *_ in changes if kind in access.TELEPORTS and world.tables.settings["sleep"][0] else ():
        if world.tables.bodies["motion"][slot] != DYNAMIC:
            update_caches(world)
            wake_neighbours(world, world.bodies[slot])


def carry_out(world: World, kind: int, changes: list[Change]) -> None:
    """Make the changes that have been planned. It does no harm if it is run twice."""
    tables, is_joint = world.tables, kind >= access.FIRST_JOINT_EDIT and kind != access.ADD_EFFORT
    wake_around(world, kind, changes)
    for slot, fields, new_modes, character in changes:
        if character:
            world.characters[place_of(world.characters, character.id)] = [character]
        row = (tables.joints if is_joint else tables.bodies)[slot]
        for back, mode in enumerate(reversed(new_modes), 1):
            tables.constraints[slot, fields["constraint_count"] - back] = 0.0, 0.0, 0.0, row["free_measure"], mode
        for name, value in fields.items():
            row[name] = value
        if kind == access.MOVE_TO:
            tables.settings["arrives_at"] = max(tables.settings["arrives_at"][0], row["arrives_at"])
        if kind in access.TELEPORTS:
            disturb(world, slot)
        elif tables.settings["sleep"][0]:
            for woken in {int(row["a"]), int(row["b"])} - {NO_BODY} if is_joint else [slot]:
                wake_body(world, world.bodies[woken])
    wake_around(world, kind, changes)
