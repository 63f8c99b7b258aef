"""A world's state as bytes: a tag, a checksum, and MessagePack that msgspec decodes into the records' own types."""

import hashlib
from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec
import numpy as np

from ecs_physics.components.joints import JOINT_TYPES
from ecs_physics.components.shape import Shape
from ecs_physics.core import geometry
from ecs_physics.core.errors import PhysicsError, SceneError
from ecs_physics.core.layers import Layer, LayerKey
from ecs_physics.engine import state as engine_state
from ecs_physics.engine import tables
from ecs_physics.engine.layout import MOST_CONSTRAINTS
from ecs_physics.engine.state import SpaceState
from ecs_physics.persistence.migrations import from_version_1
from ecs_physics.persistence.records import BodyRecord, EventsRecord, JointRecord, WorldState
from ecs_physics.persistence.soundness import checked_joint, checked_state
from ecs_physics.persistence.wire_format import JointEntry, Part, Payload, columns_of

TAG = b"ecs_physics snapshot 2\n"
_READERS: dict[bytes, Callable[[bytes], Payload]] = {
    b"ecs_physics snapshot 1\n": from_version_1,
    TAG: partial(msgspec.msgpack.decode, type=Payload),
}
_CHECKSUM_SIZE = 16
_GEOMETRIES = {name: getattr(geometry, name) for name in geometry.__all__ if name.istitle() or name == "TileGrid"}
_TABLES = (
    (tables.WORLD, engine_state.WORLD_STATE),
    (tables.BODY, engine_state.BODY_STATE),
    (tables.JOINT, engine_state.JOINT_STATE),
    (tables.CONSTRAINT, engine_state.CONSTRAINT_STATE),
    (tables.CONTACT, None),
    (tables.CONTACT, None),
    (tables.TOUCH, None),
)
"""The tables of a `SpaceState`, each with the fields that are saved, or None for all."""


def encode(state: WorldState) -> bytes:
    """The bytes of a state."""
    parts: list[Part] = []
    numbers: dict[object, int] = {}

    def number_of(part: Shape | geometry.Geometry) -> int:
        if part not in numbers:
            if isinstance(part, Shape):
                layer = part.layer and part.layer._key
                arguments = part._material._asdict() | {
                    "layer": layer,
                    "parts": [number_of(each) for each in part.parts],
                }
            elif isinstance(part, geometry.TileGrid):
                arguments = part._arguments() | {"cells": (*part.cells.shape, np.packbits(part.cells).tobytes())}
            else:
                arguments = part._arguments()
            numbers[part] = len(parts)
            parts.append((type(part).__name__, arguments))
        return numbers[part]

    by_id = {id(each.shape): each.shape for each in state.bodies if each.shape}
    shapes = {key: number_of(shape) for key, shape in by_id.items()}
    fields: dict[str, Any] = state._asdict() | {
        "bodies": [(*record[:-1], shapes.get(id(record.shape))) for record in state.bodies],
        "joints": _plain_joints(state.joints),
        "latest": (*state.latest[:2], _plain_joints(state.latest.broken)),
        "undelivered": (*state.undelivered[:2], _plain_joints(state.undelivered.broken)),
        "banked": state.banked.tobytes(),
        "space": (*map(columns_of, state.space, (fields for _, fields in _TABLES)), state.space.has_contacts),
    }
    return seal(msgspec.msgpack.encode(Payload(**fields, parts=parts)))


def seal(payload: bytes, tag: bytes = TAG) -> bytes:
    """Put the tag and the checksum in front."""
    return tag + hashlib.blake2b(payload, digest_size=_CHECKSUM_SIZE).digest() + payload


def decode(data: bytes) -> WorldState:
    """The state in some bytes. The checksum catches accidents, and the checks after it all else."""
    tag = data[: len(TAG)]
    if tag not in _READERS:
        raise SceneError(
            "data is not a snapshot, or is one from a later release; pass the bytes from Snapshot.to_bytes()"
        )
    payload = data[len(TAG) + _CHECKSUM_SIZE :]
    if seal(payload, tag) != data:
        raise SceneError("the snapshot's data was cut short or altered: its checksum does not match")
    try:
        return checked_state(_state_from(_READERS[tag](payload)))
    except (
        PhysicsError,
        msgspec.DecodeError,
        ValueError,
        TypeError,
        LookupError,
        OverflowError,
        RecursionError,
    ) as error:
        raise SceneError(f"the snapshot's data is not that of a world: {error}") from None


def _plain_joints(joints: list[JointRecord]) -> list[tuple[Any, ...]]:
    return [(record.kind.__name__.lower(), *record[1:]) for record in joints]


def _joints_from(joints: list[JointEntry]) -> list[JointRecord]:
    return [checked_joint(JointRecord(JOINT_TYPES[joint[0]], *joint[1:])) for joint in joints]


def _state_from(wire: Payload) -> WorldState:
    parts: list[Any] = []
    for kind, arguments in wire.parts:
        parts.append(_part_from(kind, arguments, parts))
    *saved, has_contacts = wire.space
    counts = 1, len(wire.bodies), len(wire.joints), MOST_CONSTRAINTS * len(wire.joints), None, None, None
    space = [
        _table_from(columns, dtype, count) for columns, (dtype, _), count in zip(saved, _TABLES, counts, strict=True)
    ]
    space[3] = space[3].reshape(-1, MOST_CONSTRAINTS)
    fields: dict[str, Any] = wire._asdict() | {
        "bodies": [BodyRecord(*body[:-1], None if body[-1] is None else parts[body[-1]]) for body in wire.bodies],
        "departed": [BodyRecord(*body[:-1], None) for body in wire.departed],
        "joints": _joints_from(wire.joints),
        "latest": EventsRecord(*wire.latest[:2], _joints_from(wire.latest[2])),
        "undelivered": EventsRecord(*wire.undelivered[:2], _joints_from(wire.undelivered[2])),
        "banked": np.frombuffer(wire.banked).reshape(-1, 3),
        "space": SpaceState._make([*space, has_contacts]),
    }
    del fields["parts"]
    return WorldState(**fields)


def _table_from(columns: Any, dtype: np.dtype[Any], count: int | None) -> tables.Table:
    rows, fields = columns
    values = {name: np.frombuffer(data, dtype[name]) for name, data in fields.items()}
    # A table with no fields must not be able to ask for any amount of memory.
    if {len(each) for each in values.values()} - {rows} or rows != (rows * bool(values) if count is None else count):
        raise ValueError("a table has the wrong number of rows")
    table = np.zeros(rows, dtype)
    for name, each in values.items():
        table[name] = each
    return table


def _part_from(kind: str, arguments: dict[str, Any], earlier: list[Any]) -> Any:
    """Through the public constructors, which check everything."""
    if kind == "Shape":
        parts, layer = [earlier[index] for index in arguments.pop("parts")], arguments.pop("layer")
        return Shape(*parts, **arguments, layer=layer and Layer(msgspec.convert(layer, LayerKey)))
    if kind == "TileGrid":
        rows, columns, bits = msgspec.convert(arguments["cells"], tuple[int, int, bytes])
        arguments["cells"] = np.unpackbits(np.frombuffer(bits, np.uint8))[: rows * columns].reshape(rows, columns)
    return _GEOMETRIES[kind](**arguments)
