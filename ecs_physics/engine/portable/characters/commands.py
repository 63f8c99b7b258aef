"""The table of characters between two steps. Its rows are sorted by their bodies' ids, and are replaced whole."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any

from ecs_physics.core.checks import LIMIT
from ecs_physics.core.planar import pair
from ecs_physics.engine import access
from ecs_physics.engine.layout import TOUCHED, BodyRow, CharacterRow, WorldRow
from ecs_physics.engine.portable.characters.momentum import (
    add_momentum,
    follow_gravity,
    mass_of_character,
    pull_on,
    set_whole_velocity,
)
from ecs_physics.engine.portable.vector import over
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.protocol import ContactRecord

OPTIONS = (
    "max_slope", "step_height", "snap", "push_force", "mass", "max_fall", "corner_nudge", "acceleration",
    "air_acceleration", "inherit",
)  # fmt: skip
PUSHES = (access.SET_VELOCITY, access.ADD_IMPULSE, access.ADD_FORCE, access.ADD_LOAD)
"""These edits of a body act on its character, unless that is disabled."""


def place_of(characters: Sequence[CharacterRow], body_id: int) -> slice:
    """Return where the row with an id is, which is an empty slice if there is none."""
    place = bisect_left(characters, body_id, key=attrgetter("id"))
    return slice(place, place + (place < len(characters) and characters[place].id == body_id))


def character_of(characters: Sequence[CharacterRow], body: BodyRow, settings: WorldRow) -> CharacterRow | None:
    """Return a copy of the row of a body's character, under the gravity that it has now."""
    for row in map(replace, characters[place_of(characters, body.id)]):
        follow_gravity(row, settings, body)
        return row
    return None


def put_character(world: World, slot: int, row: CharacterRow | None, only_options: bool) -> None:
    """Give the body in a slot a character with no contacts, or none, or its character other options."""
    body = BodyRow(*world.tables.bodies.item(slot))
    place = place_of(world.characters, body.id)
    if row and only_options and place.stop > place.start:
        row = replace(world.characters[place.start], **{name: getattr(row, name) for name in OPTIONS})
    elif row:
        row = replace(row, id=body.id, slot=slot, first_contact=0, contact_count=0)
        follow_gravity(row, world.tables.read_settings(), body)
    world.characters[place] = [row] if row else []


def skin_contacts_of(world: World, body_id: int) -> list[ContactRecord]:
    """Return what characters have touched across their skins, where one of the two is this body, as that sees it."""
    records: list[ContactRecord] = []
    for row in world.characters:
        for c in world.character_contacts[row.first_contact : row.first_contact + row.contact_count]:
            if c.kind == TOUCHED and row.id == body_id:
                records.append((c.other_id, c.part, c.other_part, *pair(c.point), *pair(c.normal), 0.0))
            elif c.kind == TOUCHED and c.other_id == body_id:
                records.append((row.id, c.other_part, c.part, *pair(c.point), *pair(-c.normal), 0.0))
    return records


def push_character(row: CharacterRow, settings: WorldRow, body: BodyRow, kind: int, value: complex) -> dict[str, Any]:
    """Make one of `PUSHES`, and return the body's new fields. Raise `OverflowError` if it would be too fast."""
    has_weight = bool(pull_on(settings, body))
    if kind == access.SET_VELOCITY:
        set_whole_velocity(row, value, body.velocity, has_weight)
        return {"velocity": value, "lag": 0.0}
    if kind != access.ADD_IMPULSE:
        return {} if body.disabled else {"force": body.force + value}
    change = over(value, mass_of_character(row, body))
    add_momentum(row, change, has_weight)
    after = body.velocity + change
    if not (abs(after.real) <= LIMIT and abs(after.imag) <= LIMIT):
        raise OverflowError
    return {"velocity": after}


def command_character(row: CharacterRow, kind: int, value: complex) -> bool:
    """Make one of the edits that only characters take, and return whether it has done anything."""
    if kind in (access.JUMP, access.DROP) and not value:
        return False
    if kind == access.SET_MOVE:
        row.move = value
    elif kind == access.SET_KNOCK:
        row.knock = value
    elif kind == access.DROP:
        row.drops = 1
    else:
        row.rise = row.given_rise = value.real
    return True


def read_character(row: CharacterRow | None, kind: int, id_in: Callable[[int], int]) -> complex:
    """Return one reading of a character, or zero for none. `id_in` gives the id of the body in a slot, or 0."""
    if row is None:
        return 0j
    if kind == access.READ_GROUND:
        return float(row.ground_id if id_in(row.ground_slot) == row.ground_id else 0)
    return {
        access.READ_MOVE: row.move,
        access.READ_KNOCK: row.knock,
        access.READ_RISE: row.rise,
        access.READ_GROUND_NORMAL: row.ground_normal,
        access.READ_WALL_NORMAL: row.wall_normal,
        access.READ_ON_WALL: float(row.wall_normal != 0),
        access.READ_ON_CEILING: float(row.on_ceiling),
        access.READ_CRUSHED: float(row.crushed),
    }[kind]
