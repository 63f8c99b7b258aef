"""Bodies and joints as plain records, which share the world's immutable values.

Snapshot bytes hold these fields by position, so a new one goes at the end and has a default.
"""

from typing import Any, NamedTuple

from ecs_physics.components.body_options import BodyOptions
from ecs_physics.components.body_state import BodyState
from ecs_physics.components.joints.joint import JointState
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


def body_record(body: BodyState) -> BodyRecord:
    """Return the record of a body as it is now."""
    shape = body.shape and with_layers(body.shape, _detached)
    return new(BodyRecord, (*body.identity(), body.options, key_of(body.layer), shape))


def joint_record(joint: JointState) -> JointRecord:
    """Return the record of a joint as it is now."""
    ends = joint.a.id, joint.b.id if joint.b else 0
    return new(JointRecord, (joint.id, joint.slot, joint.generation, joint.tag, *ends, joint.arguments, joint.frame))


def _detached(layer: Layer) -> Layer:
    return Layer(key_of(layer))
