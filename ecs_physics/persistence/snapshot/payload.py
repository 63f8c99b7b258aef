"""The outermost layer of a snapshot's bytes, in version 3."""

from typing import Any, NamedTuple, TypeAlias

import msgspec

from ecs_physics.core.settings import Settings
from ecs_physics.core.vectors import Point
from ecs_physics.storage.clock import Reading

Part: TypeAlias = tuple[str, dict[str, Any]]
"""The tag and the arguments of a geometry or a shape. A shape's parts are indices of earlier entries."""


class Payload(NamedTuple):
    """A field that a later release adds to this, or to a record in it, goes at the end and has a default."""

    settings: Settings
    gravity: Point
    clock: Reading
    parts: list[Part]
    records: dict[str, msgspec.Raw]
    """By the system's key. A shape in them is an index into `parts`, and a table by slot is a list."""
