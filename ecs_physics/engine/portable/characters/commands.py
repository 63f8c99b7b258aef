"""The table of characters between two steps. Its rows are sorted by their bodies' ids, and are replaced whole."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any

from ecs_physics.core.checks import LIMIT
from ecs_physics.engine import access
from ecs_physics.engine.layout import BodyRow, CharacterRow, WorldRow
from ecs_physics.engine.portable.characters.momentum import (
    add_momentum,
    follow_gravity,
    mass_of_character,
    pull_on,
    set_whole_velocity,
)
from ecs_physics.engine.portable.vector import over
from ecs_physics.engine.portable.world import World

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


def put_character(world: World, row: CharacterRow) -> None:
    """Add a row, or replace the one with its id."""
    world.characters[place_of(world.characters, row.id)] = [row]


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
        row.rise = value.real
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
