"""A world's state as bytes: a tag, a checksum, and MessagePack that msgspec decodes into the systems' own records."""

import hashlib
from collections.abc import Callable, Iterable
from typing import Any, get_args, get_origin

import msgspec

from ecs_physics.components.shape import Shape
from ecs_physics.core.errors import PhysicsError, SceneError
from ecs_physics.core.slot_table import SlotTable
from ecs_physics.engine.saved_state import SpaceState
from ecs_physics.persistence.piece_budget import check_pieces
from ecs_physics.persistence.snapshot import columns
from ecs_physics.persistence.snapshot.classes import ClassMismatchError
from ecs_physics.persistence.snapshot.migrations import from_version_1, from_version_2
from ecs_physics.persistence.snapshot.payload import Payload
from ecs_physics.persistence.snapshot.saved_game import from_saved, to_saved
from ecs_physics.persistence.snapshot.shapes import ShapeWriter, read_parts
from ecs_physics.persistence.snapshot.validate import validated
from ecs_physics.runtime.simulation import SYSTEMS, WorldState
from ecs_physics.systems.bodies import BodySystem
from ecs_physics.systems.collision.grid_touches import SavedCells, TouchCells
from ecs_physics.systems.joints import JointSystem
from ecs_physics.systems.tracking.system import Tracking

TAG = b"ecs_physics snapshot 3\n"
_READERS: dict[bytes, Callable[[bytes], Payload]] = {
    b"ecs_physics snapshot 1\n": from_version_1,
    b"ecs_physics snapshot 2\n": from_version_2,
    TAG: msgspec.msgpack.Decoder(Payload).decode,
}
_CHECKSUM_SIZE = 16
_FAULTS = PhysicsError, msgspec.DecodeError, ValueError, TypeError, LookupError, OverflowError, RecursionError


def encode(state: WorldState) -> bytes:
    """Return the bytes of a state. They do not depend on how the world came to be in it."""
    _check_pieces(state)
    shapes = ShapeWriter()

    def plain(value: object) -> object:
        if isinstance(value, SlotTable):
            return sorted(value.values(), key=lambda record: record.slot)
        if isinstance(value, SpaceState):
            return columns.from_state(value)
        if isinstance(value, Shape):
            return shapes.number_of(value)
        if isinstance(value, TouchCells):
            return value.saved()
        raise NotImplementedError(type(value))

    encoder = msgspec.msgpack.Encoder(enc_hook=plain, order="deterministic")
    pairs = zip(SYSTEMS, state.records, strict=True)
    records = {system.key: msgspec.Raw(encoder.encode(each)) for system, each in pairs if system is not Tracking}
    if state.game:
        records[Tracking.key] = msgspec.Raw(encoder.encode(to_saved(state.game)))
    return seal(encoder.encode(Payload(state.settings, state.gravity, state.clock, shapes.parts, records)))


def seal(payload: bytes, tag: bytes = TAG) -> bytes:
    """Put the tag and the checksum in front of a payload."""
    return tag + hashlib.blake2b(payload, digest_size=_CHECKSUM_SIZE).digest() + payload


def decode(data: bytes, classes: Iterable[type] = ()) -> WorldState:
    """Return the state in some bytes. The checksum catches accidents, and the checks after it catch all else."""
    tag = data[: len(TAG)]
    if tag not in _READERS:
        raise SceneError(
            "data is not a snapshot, or is one from a later release; pass the bytes from Snapshot.to_bytes()"
        )
    payload = data[len(TAG) + _CHECKSUM_SIZE :]
    if seal(payload, tag) != data:
        raise SceneError("the snapshot's data was cut short or altered: its checksum does not match")
    try:
        parts = _READERS[tag](payload)
        tracked, state = parts.records.pop(Tracking.key, None), _state_from(parts)
        _check_pieces(state)
        state, known = validated(state)
        return state if tracked is None else state.with_game(from_saved(tracked, classes, known))
    except ClassMismatchError as error:
        raise SceneError(str(error)) from None
    except _FAULTS as error:
        raise SceneError(f"the snapshot's data is not that of a world: {error}") from None


def _check_pieces(state: WorldState) -> None:
    check_pieces([body.shape for body in state.record_of(BodySystem).bodies.values()])


def _state_from(payload: Payload) -> WorldState:
    parts, records = read_parts(payload.parts), list[Any]()

    def typed(kind: Any, value: Any) -> object:
        if get_origin(kind) is SlotTable:
            listed: Any = list.__class_getitem__(get_args(kind)[0])
            entries = msgspec.convert(value, listed, dec_hook=typed)
            by_slot = {entry.slot: entry for entry in entries}
            if len(by_slot) < len(entries):
                raise ValueError("a slot is there twice")
            return SlotTable[Any]().updated(by_slot)
        if kind is SpaceState:
            joints = records[SYSTEMS.index(JointSystem)].joints
            return columns.to_state(value, sorted(slot for slot, _ in joints.items()))
        if kind is TouchCells:
            return TouchCells.from_saved(msgspec.convert(value, tuple[SavedCells, SavedCells]))
        return parts[msgspec.convert(value, int)]

    if unknown := payload.records.keys() - {system.key for system in SYSTEMS}:
        raise ValueError(f"it has state for {min(unknown)!r}, which only a later release knows")
    for system in SYSTEMS:
        data, kind = payload.records.get(system.key), system.record_type
        records.append(kind() if data is None else msgspec.msgpack.decode(data, type=kind, dec_hook=typed))
    return WorldState(payload.settings, payload.gravity, payload.clock, records)
