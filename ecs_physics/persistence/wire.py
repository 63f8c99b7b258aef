"""A world's state as bytes: a tag, a checksum, and MessagePack that msgspec decodes into the records' own types."""

import hashlib
from typing import Any, NamedTuple

import msgspec
import numpy as np

from ecs_physics.components.body_options import BodyOptions
from ecs_physics.components.joints import JOINT_TYPES
from ecs_physics.components.joints.joint import Frame
from ecs_physics.components.shape import Shape
from ecs_physics.core import geometry
from ecs_physics.core.errors import PhysicsError, SceneError
from ecs_physics.core.layers import Layer, LayerKey
from ecs_physics.core.settings import Settings
from ecs_physics.core.vectors import Point
from ecs_physics.engine.hidden import BODY_STATE
from ecs_physics.engine.protocol import SAVED_CONTACT, PairKey, Touch
from ecs_physics.engine.state import POSE, SpaceState
from ecs_physics.persistence.records import (
    BodyRecord,
    CharacterRecord,
    Clock,
    ContactRecord,
    EventsRecord,
    JointRecord,
    WorldState,
)
from ecs_physics.persistence.soundness import checked_joint, checked_state

TAG = b"ecs_physics snapshot 1\n"
_CHECKSUM_SIZE = 16
_GEOMETRIES = {name: getattr(geometry, name) for name in geometry.__all__ if name.istitle() or name == "TileGrid"}

_Part = tuple[str, dict[str, Any]]
"""A geometry's or a shape's class and arguments. A shape's parts are indices of earlier entries."""
_Body = tuple[int, int, int, int, BodyOptions, LayerKey, int | None]
_Joint = tuple[str, int, int, int, int, dict[str, Any], Frame, tuple[float, ...]]
_Events = tuple[list[ContactRecord], list[ContactRecord], list[_Joint]]


class _Wire(NamedTuple):
    settings: Settings
    gravity: Point
    clock: Clock
    layers: list[LayerKey]
    matrix: list[int]
    last_id: int
    bodies: list[_Body]
    departed: list[_Body]
    characters: list[CharacterRecord]
    joints: list[_Joint]
    apart: list[tuple[int, int]]
    contacts: list[ContactRecord]
    waiting: list[PairKey]
    reported: list[tuple[PairKey, list[Touch]]]
    layer_tables: list[list[LayerKey]]
    latest: _Events
    undelivered: _Events
    banked_ids: list[int]
    banked: bytes
    space: tuple[bytes, bytes, bytes, float]
    parts: list[_Part]


def encode(state: WorldState) -> bytes:
    """The bytes of a state."""
    parts: list[_Part] = []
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
        "space": (*(rows.tobytes() for rows in state.space[:3]), state.space.last_dt),
    }
    return seal(msgspec.msgpack.encode(_Wire(**fields, parts=parts)))


def seal(payload: bytes) -> bytes:
    """Put the tag and the checksum in front."""
    return TAG + hashlib.blake2b(payload, digest_size=_CHECKSUM_SIZE).digest() + payload


def decode(data: bytes) -> WorldState:
    """The state in some bytes. The checksum catches accidents, and the checks after it all else."""
    if not data.startswith(TAG):
        raise SceneError(
            "data is not a snapshot, or is one from another release; pass the bytes from Snapshot.to_bytes()"
        )
    payload = data[len(TAG) + _CHECKSUM_SIZE :]
    if seal(payload) != data:
        raise SceneError("the snapshot's data was cut short or altered: its checksum does not match")
    try:
        return checked_state(_state_from(msgspec.msgpack.decode(payload, type=_Wire)))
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


def _joints_from(joints: list[_Joint]) -> list[JointRecord]:
    return [checked_joint(JointRecord(JOINT_TYPES[joint[0]], *joint[1:])) for joint in joints]


def _state_from(wire: _Wire) -> WorldState:
    parts: list[Any] = []
    for kind, arguments in wire.parts:
        parts.append(_part_from(kind, arguments, parts))
    bodies, poses, contacts, last_dt = wire.space
    fields: dict[str, Any] = wire._asdict() | {
        "bodies": [BodyRecord(*body[:-1], None if body[-1] is None else parts[body[-1]]) for body in wire.bodies],
        "departed": [BodyRecord(*body[:-1], None) for body in wire.departed],
        "joints": _joints_from(wire.joints),
        "latest": EventsRecord(*wire.latest[:2], _joints_from(wire.latest[2])),
        "undelivered": EventsRecord(*wire.undelivered[:2], _joints_from(wire.undelivered[2])),
        "banked": np.frombuffer(wire.banked).reshape(-1, 3),
        "space": SpaceState(
            np.frombuffer(bodies, BODY_STATE),
            np.frombuffer(poses, POSE),
            np.frombuffer(contacts, SAVED_CONTACT).copy(),
            last_dt,
        ),
    }
    del fields["parts"]
    return WorldState(**fields)


def _part_from(kind: str, arguments: dict[str, Any], earlier: list[Any]) -> Any:
    """Through the public constructors, which check everything."""
    if kind == "Shape":
        parts, layer = [earlier[index] for index in arguments.pop("parts")], arguments.pop("layer")
        return Shape(*parts, **arguments, layer=layer and Layer(msgspec.convert(layer, LayerKey)))
    if kind == "TileGrid":
        rows, columns, bits = msgspec.convert(arguments["cells"], tuple[int, int, bytes])
        arguments["cells"] = np.unpackbits(np.frombuffer(bits, np.uint8))[: rows * columns].reshape(rows, columns)
    return _GEOMETRIES[kind](**arguments)
