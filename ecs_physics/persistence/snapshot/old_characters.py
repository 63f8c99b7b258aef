"""Moves the characters of snapshot bytes of versions 1 and 2 into the engine's tables.

They were then a record of their own, and what they touched was in the record of events.
"""

import math
from typing import Any, NamedTuple

import msgspec
import numpy as np

from ecs_physics.components.character_state import ZERO, CharacterOptions, Intent, checked_option, new_row
from ecs_physics.core.vectors import Point
from ecs_physics.engine.layout import BURDENED, SHOVED, TOUCHED
from ecs_physics.engine.protocol import PairKey, Touch
from ecs_physics.engine.tables import CHARACTER, CHARACTER_CONTACT, Table
from ecs_physics.persistence.snapshot.columns import SavedSpace, columns_of
from ecs_physics.persistence.snapshot.payload import Payload

_REPORTED = 2
"""The place of the characters' touches in the record of events."""


class _Stance(NamedTuple):
    ground_id: int = 0
    ground_normal: Point = ZERO
    foot: Point = ZERO
    belt: Point = ZERO
    wall_normal: Point = ZERO
    on_ceiling: bool = False
    position: Point = ZERO
    pushed_id: int = 0
    pushed_speed: float = 0.0
    pushes: tuple[tuple[int, Point, float, float, float, float], ...] = ()
    crushed: bool = False
    ballast: tuple[tuple[int, float, float], ...] = ()


class _Character(NamedTuple):
    id: int
    options: CharacterOptions
    intent: Intent
    stance: _Stance


class _Body(NamedTuple):
    slot: int
    gravity_scale: float


def with_characters_in_tables(payload: Payload) -> Payload:
    """Return the payload of version 3 for one of version 2."""
    records = dict(payload.records)

    def taken(key: str, kind: Any) -> Any:
        return msgspec.msgpack.decode(records[key], type=kind) if key in records else []

    characters, events = sorted(taken("characters", list[_Character]), key=lambda each: each.id), taken("events", list)
    reported = msgspec.convert(events.pop(_REPORTED) if events[_REPORTED:] else [], list[tuple[PairKey, list[Touch]]])
    changed = {"characters": [each.id for each in characters], "events": events}
    if characters:
        # A body's record starts with its id and its slot, and the fourth of its options is its gravity_scale.
        bodies = {each[0]: _Body(each[1], each[4][3]) for each in taken("bodies", list)[0]}
        rows, contacts = np.zeros(len(characters), CHARACTER), list[Table]()
        for index, character in enumerate(characters):
            own = _contacts_of(character, reported, bodies)
            rows[index] = _row_of(character, bodies, complex(*payload.gravity))[0]
            rows["first_contact"][index], rows["contact_count"][index] = len(contacts), len(own)
            contacts += own
        changed["motion"] = taken("motion", SavedSpace)._replace(
            characters=columns_of(rows), character_contacts=columns_of(np.array(contacts, CHARACTER_CONTACT))
        )
    return payload._replace(
        records=records | {key: msgspec.Raw(msgspec.msgpack.encode(each)) for key, each in changed.items()}
    )


def _row_of(character: _Character, bodies: dict[int, _Body], gravity: complex) -> Table:
    options = CharacterOptions._make(checked_option(*each) for each in character.options._asdict().items())
    row, stance, (slot, scale) = new_row(options, character.intent), character.stance, bodies[character.id]
    row["id"], row["slot"], row["on_ceiling"], row["crushed"] = character.id, slot, stance.on_ceiling, stance.crushed
    for name in ("ground_normal", "foot", "belt", "wall_normal", "position"):
        row[name] = complex(*getattr(stance, name))
    if stance.ground_id in bodies:
        row["ground_id"], row["ground_slot"] = stance.ground_id, bodies[stance.ground_id].slot
    if strength := math.hypot(gravity.real, gravity.imag):
        row["up"] = gravity / (strength if scale < 0 else -strength) + 0j
    return row


def _contacts_of(character: _Character, reported: list[tuple[PairKey, list[Touch]]], bodies: dict[int, _Body]) -> Any:
    found: list[tuple[int, int, dict[str, Any]]] = [
        (other, BURDENED, {"mass": mass, "moment": moment}) for other, mass, moment in character.stance.ballast
    ]
    for other, direction, *numbers in character.stance.pushes:
        push = dict(zip(("place", "speed", "acceleration", "resistance"), numbers, strict=True))
        found.append((other, SHOVED, push | {"normal": complex(*direction)}))
    for (a, b, _), touches in reported:
        for each in [touch if a == character.id else touch.turned() for touch in touches if character.id in (a, b)]:
            place = {"point": complex(each.x, each.y), "normal": complex(each.normal_x, each.normal_y)}
            found.append((a + b - character.id, TOUCHED, place | {"part": each.part_a, "other_part": each.part_b}))
    rows = []
    for other, kind, fields in found:
        if other in bodies:
            rows.append(row := np.zeros((), CHARACTER_CONTACT))
            for name, value in (fields | {"other_id": other, "other": bodies[other].slot, "kind": kind}).items():
                row[name] = value
    return rows
