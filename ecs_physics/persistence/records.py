"""All of a world's state as plain records, which share the world's immutable values."""

from typing import Any, NamedTuple

from ecs_physics.components.body_options import BodyOptions
from ecs_physics.components.character import CharacterOptions, Intent, Stance
from ecs_physics.components.joints import Joint
from ecs_physics.components.shape import Shape
from ecs_physics.core.events import PairKey, Touch
from ecs_physics.core.layers import LayerKey
from ecs_physics.core.settings import Settings
from ecs_physics.core.vectors import Floats, Point
from ecs_physics.engine.joints import Frame
from ecs_physics.engine.state import SpaceState


class CharacterRecord(NamedTuple):
    """A character, and the id of its body."""

    id: int
    options: CharacterOptions
    intent: Intent
    stance: Stance


class BodyRecord(NamedTuple):
    """A body, but for its motion, which is in the `SpaceState`."""

    id: int
    slot: int
    generation: int
    birth: int
    options: BodyOptions
    layer: LayerKey
    shape: Shape | None


class JointRecord(NamedTuple):
    """A joint. Its bodies are ids, with 0 for the world itself."""

    kind: type[Joint]
    slot: int
    generation: int
    a: int
    b: int
    arguments: dict[str, Any]
    frame: Frame


class ContactRecord(NamedTuple):
    """A contact. `layers` is an index into the state's `layer_tables`."""

    key: PairKey
    touch: Touch
    layers: int
    step: int
    impulse: float


class EventsRecord(NamedTuple):
    """Events that the world's systems or its caller have yet to see."""

    began: list[ContactRecord]
    ended: list[ContactRecord]
    broken: list[JointRecord]


class Clock(NamedTuple):
    """The stepper's fields of the same names."""

    time: float
    time_error: float
    step_count: int
    alpha: float
    paused: bool


class WorldState(NamedTuple):
    """What a snapshot holds."""

    settings: Settings
    gravity: Point
    clock: Clock
    layers: list[LayerKey]
    matrix: list[int]
    last_id: int
    bodies: list[BodyRecord]
    departed: list[BodyRecord]
    """Destroyed bodies that an event still names."""
    characters: list[CharacterRecord]
    joints: list[JointRecord]
    apart: list[tuple[int, int]]
    reported: list[tuple[PairKey, list[Touch]]]
    layer_tables: list[list[LayerKey]]
    """The layers as they were when each event's contact began."""
    epochs: dict[int, int]
    """For each past epoch of the layers that a touch is from, its index in `layer_tables`."""
    latest: EventsRecord
    undelivered: EventsRecord
    banked_ids: list[int]
    banked: Floats
    space: SpaceState
