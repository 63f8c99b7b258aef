"""Bodies and joints as plain records, which share the world's immutable values.

Snapshot bytes hold these fields by position, so a new one goes at the end and has a default.
"""

from collections.abc import Hashable
from typing import Any, NamedTuple

from ecs_physics.components.body import Body, state_of
from ecs_physics.components.body_options import BodyOptions
from ecs_physics.components.body_state import BodyState
from ecs_physics.components.joints.joint import Breakage, JointState, joint_identity
from ecs_physics.components.shape import Shape, with_layers
from ecs_physics.core.layers import Layer, LayerKey, key_of
from ecs_physics.core.memo import new
from ecs_physics.engine.joints import Frame


class BodyRecord(NamedTuple):
    """A body without its pose and velocity, which the engine saves. The first four fields are its identity."""

    id: int
    slot: int
    generation: int
    birth: int
    options: BodyOptions
    layer: LayerKey
    shape: Shape | None
    """Its sensors name copies of their layers, so that the record does not change with any world."""


class JointRecord(NamedTuple):
    """A joint. Its bodies are ids, with 0 for the world itself."""

    id: int
    slot: int
    generation: int
    tag: str
    a: int
    b: int
    arguments: dict[str, Any]
    frame: Frame
    host: int = 0
    """The body whose entity it is on, or 0."""
    breakage: Breakage | None = None


def body_record(body: BodyState) -> BodyRecord:
    """Return the record of a body as it is now."""
    shape = body.shape and with_layers(body.shape, _detached)
    return new(BodyRecord, (*body.identity(), body.options, key_of(body.layer), shape))


def joint_record(joint: JointState) -> JointRecord:
    """Return the record of a joint as it is now."""
    ends = joint.a.id, joint.b.id if joint.b else 0
    body = joint.components.get(Body) if joint.link else None
    host = body.id if isinstance(body, Body) and body.alive and state_of(body).components is joint.components else 0
    numbers = joint.id, joint.slot, joint.generation
    return new(JointRecord, (*numbers, joint.tag, *ends, joint.arguments, joint.frame, host, joint.breakage))


def identity_of(record: JointRecord, a: BodyState, b: BodyState | None) -> Hashable:
    """Return the identity of a recorded joint between these bodies."""
    return joint_identity(record.tag, record.slot, record.generation, record.frame, a, b)


def _detached(layer: Layer) -> Layer:
    return Layer(key_of(layer))
