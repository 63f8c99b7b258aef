"""Reads the payloads of earlier versions of a snapshot's bytes.

Version 1 is from the engine that ran on pymunk's solver. Its impulses mean nothing to this one, so they are dropped
and the contacts are found anew. Everything else is kept, the open touches included. Version 2 differs from the
present one only in where it has the characters.
"""

import math
from typing import Any, NamedTuple

import msgspec
import numpy as np

from ecs_physics.components.body_options import MOTION_CODES, BodyOptions
from ecs_physics.core.layers import LayerKey
from ecs_physics.core.settings import Settings
from ecs_physics.core.vectors import Point
from ecs_physics.engine.joints import Frame
from ecs_physics.engine.layout import MOST_CONSTRAINTS, NO_BODY
from ecs_physics.engine.protocol import PairKey
from ecs_physics.engine.tables import BODY, JOINT, TOUCH, WORLD, Table, column
from ecs_physics.engine.tuning import IDLE_TIME
from ecs_physics.persistence.snapshot.columns import SavedSpace, columns_of
from ecs_physics.persistence.snapshot.old_characters import with_characters_in_tables
from ecs_physics.persistence.snapshot.payload import Part, Payload
from ecs_physics.storage.clock import Reading

_Body = tuple[int, int, int, int, BodyOptions, LayerKey, int | None]
_Touch = tuple[int, int, int, int, float, float, float, float, float]
_Contact = tuple[PairKey, _Touch, int, int]
_Joint = tuple[str, int, int, int, int, dict[str, Any], Frame, tuple[float, ...]]
_Events = tuple[list[_Contact], list[_Contact], list[_Joint]]
_MOTION = np.dtype(
    [
        ("centre", "f8", 2), ("angle", "f8"), ("velocity", "f8", 2), ("spin", "f8"), ("push_out", "f8", 3),
        ("force", "f8", 2), ("torque", "f8"), ("idle", "f8"),
    ]
)  # fmt: skip
_POSE = np.dtype(
    [
        ("position", "f8", 2), ("sleeping", "i8"), ("moved_at", "i8"), ("previous_position", "f8", 2),
        ("previous_angle", "f8"),
    ]
)  # fmt: skip


class _Version1(NamedTuple):
    settings: Settings
    gravity: Point
    clock: tuple[float, float, int, float, bool, float, int]
    layers: list[LayerKey]
    matrix: list[int]
    last_id: int
    bodies: list[_Body]
    departed: list[_Body]
    characters: list[Any]
    joints: list[_Joint]
    apart: list[tuple[int, int]]
    contacts: list[_Contact]
    waiting: list[PairKey]
    reported: list[tuple[PairKey, list[_Touch]]]
    layer_tables: list[list[LayerKey]]
    latest: _Events
    undelivered: _Events
    banked_ids: list[int]
    banked: bytes
    space: tuple[bytes, bytes, bytes, float]
    parts: list[Part]


def from_version_1(data: bytes) -> Payload:
    """Return the payload that this release would have written."""
    old = msgspec.msgpack.decode(data, type=_Version1)
    slot_of, bodies = {body[0]: body[1] for body in old.bodies}, _bodies(old)
    loaded = ((bodies["force"] != 0) | (bodies["torque"] != 0)).tolist()
    banked = sorted(
        zip(map(slot_of.__getitem__, old.banked_ids), np.frombuffer(old.banked).reshape(-1, 3).tolist(), strict=True)
    )
    reported = [(key, list(map(_touch, touches))) for key, touches in old.reported if slot_of.keys() >= set(key[:2])]
    records = {
        "layers": (old.layers, len(old.layer_tables), list(enumerate(old.layer_tables))),
        "bodies": (old.bodies, old.last_id),
        "joints": (
            [(number, *_joint(joint)) for number, joint in enumerate(old.joints, 1)],
            max([len(old.joints), *(joint[1] + 1 for joint in old.joints)]),
        ),
        "filter": (old.matrix, old.apart),
        "characters": old.characters,
        "events": (_events(old.latest), _events(old.undelivered), reported, old.departed, old.layer_tables),
        "motion": _space(old, bodies),
        "forces": (
            sorted(body[1] for body, has_load in zip(old.bodies, loaded, strict=True) if has_load),
            [slot for slot, _ in banked],
            np.array([load for _, load in banked]).tobytes(),
            bytes(24 * len(banked)),
        ),
    }
    parts = [("tile_grid" if kind == "TileGrid" else kind.lower(), arguments) for kind, arguments in old.parts]
    encoded = {key: msgspec.Raw(msgspec.msgpack.encode(record)) for key, record in records.items()}
    return with_characters_in_tables(Payload(old.settings, old.gravity, Reading(*old.clock[:5]), parts, encoded))


def from_version_2(data: bytes) -> Payload:
    """Return the payload that this release would have written."""
    return with_characters_in_tables(msgspec.msgpack.decode(data, type=Payload))


def _joint(old: _Joint) -> tuple[object, ...]:
    tag, slot, generation, a, b, arguments, frame, _ = old
    return slot, generation, tag, a, b, arguments, frame


def _touch(old: _Touch) -> tuple[float, ...]:
    return (*old, 0.0, 0.0, 0.0, 0.0)


def _events(old: _Events) -> tuple[object, ...]:
    began, ended = ([(key, _touch(touch), table, step, 0.0) for key, touch, table, step in each] for each in old[:2])
    return began, ended, [(0, *_joint(joint)) for joint in old[2]]


def _space(old: _Version1, bodies: Table) -> SavedSpace:
    world = np.zeros(1, WORLD)
    world["tick"], world["layer_epoch"] = old.clock[2], len(old.layer_tables)
    slots, by_slot = (
        np.array([body[1] for body in old.bodies], np.int64),
        sorted(old.joints, key=lambda joint: joint[1]),
    )
    joints = np.zeros(len(by_slot), JOINT)
    joints["force"] = [_force(joint, old.space[3]) for joint in by_slot]
    return SavedSpace(
        world=columns_of(world),
        slots=np.sort(slots).tolist(),
        bodies=columns_of(bodies[slots.argsort()]),
        joint_slots=[joint[1] for joint in by_slot],
        joints=columns_of(joints),
        constraints=(MOST_CONSTRAINTS * len(joints), {}),
        contacts=(0, {}),
        resting=(0, {}),
        touches=columns_of(_touches(old)),
        has_contacts=False,
    )


def _bodies(old: _Version1) -> Table:
    motions, poses = np.frombuffer(old.space[0], _MOTION), np.frombuffer(old.space[1], _POSE)
    bodies = np.zeros(len(motions), BODY)
    for name in ("angle", "velocity", "spin", "force", "torque"):
        column(bodies, name)[:] = motions[name]
    for name in ("position", "moved_at", "previous_position", "previous_angle"):
        column(bodies, name)[:] = poses[name]
    # Those that have been at rest for long enough fall asleep again as their contacts are found.
    bodies["idle"] = np.where(poses["sleeping"], IDLE_TIME, np.minimum(motions["idle"], 0.99 * IDLE_TIME))
    bodies["motion"] = [MOTION_CODES[body[4].motion] for body in old.bodies]
    bodies["rotation"], bodies["next_sleeper"] = 1, NO_BODY
    bodies["slow_velocity"], bodies["slow_spin"] = bodies["velocity"], bodies["spin"]
    return bodies


def _touches(old: _Version1) -> Table:
    slot_of, waiting = {body[0]: body[1] for body in old.departed + old.bodies}, set(old.waiting)
    rows = []
    for key, (*names, x, y, nx, ny, speed), table, _ in sorted(old.contacts):
        a, b = slot_of[key[0]], slot_of[key[1]]
        rows.append((*key, *names, table, complex(x, y), complex(nx, ny), speed, 0, 0, 0, a, b, 0, key in waiting))
    return np.array(rows, TOUCH)


def _force(joint: _Joint, substep: float) -> float:
    """A joint's numbers end with a stamp, a sum of impulses and their count for each of its linear constraints."""
    kind, arguments, numbers = joint[0], joint[5], joint[7]
    limited = any(map(math.isfinite, arguments.get("limits") or ()))
    tallies = numbers[-3 * {"wheel": 2, "slider": 2 + limited}.get(kind, 1) :]
    means = [total / count for total, count in zip(tallies[1::3], tallies[2::3], strict=False) if count > 0]
    return math.hypot(*means) / substep if substep else 0.0
