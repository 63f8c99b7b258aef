"""The payload of a snapshot's bytes, as the types that msgspec decodes its MessagePack into.

A field that a later release adds to one of these, or to a record in them, goes at the end and has a default.
"""

from typing import Any, NamedTuple, TypeAlias

from ecs_physics.components.body_options import BodyOptions
from ecs_physics.core.events import PairKey, Touch
from ecs_physics.core.layers import LayerKey
from ecs_physics.core.settings import Settings
from ecs_physics.core.vectors import Point
from ecs_physics.engine.joints import Frame
from ecs_physics.persistence.records import CharacterRecord, Clock, ContactRecord

Part: TypeAlias = tuple[str, dict[str, Any]]
"""A geometry's or a shape's class and arguments. A shape's parts are indices of earlier entries."""
BodyEntry: TypeAlias = tuple[int, int, int, int, BodyOptions, LayerKey, int | None]
JointEntry: TypeAlias = tuple[str, int, int, int, int, dict[str, Any], Frame]
EventsEntry: TypeAlias = tuple[list[ContactRecord], list[ContactRecord], list[JointEntry]]
Columns: TypeAlias = tuple[int, dict[str, bytes]]
"""A table as its number of rows and its fields by name. A field that is missing is zero."""


class Payload(NamedTuple):
    """Version 2. The fields are those of `WorldState`, with the shapes in `parts`."""

    settings: Settings
    gravity: Point
    clock: Clock
    layers: list[LayerKey]
    matrix: list[int]
    last_id: int
    bodies: list[BodyEntry]
    departed: list[BodyEntry]
    characters: list[CharacterRecord]
    joints: list[JointEntry]
    apart: list[tuple[int, int]]
    reported: list[tuple[PairKey, list[Touch]]]
    layer_tables: list[list[LayerKey]]
    epochs: dict[int, int]
    latest: EventsEntry
    undelivered: EventsEntry
    banked_ids: list[int]
    banked: bytes
    space: tuple[Columns, Columns, Columns, Columns, Columns, Columns, Columns, bool]
    parts: list[Part]


def columns_of(table: Any, fields: list[str] | None = None) -> Columns:
    """Some fields of a table, or all of them."""
    return table.size, {name: table[name].tobytes() for name in fields or table.dtype.names}
