"""Names for the parts of a world that a tracked value may hold, by which another world finds its own.

Snapshot bytes hold these by position, so a new field goes at the end and has a default.
"""

from collections.abc import Container
from typing import Any, NamedTuple, TypeAlias

import msgspec

from ecs_physics.components.body import Body, state_of
from ecs_physics.components.body_options import BodyOptions, checked_options
from ecs_physics.components.body_state import BodyState
from ecs_physics.components.character import Character
from ecs_physics.components.handle_state import HandleState
from ecs_physics.components.joints.joint import Joint, joint_state_of
from ecs_physics.core.layers import Layer, LayerKey, key_of
from ecs_physics.storage.records import BodyRecord, JointRecord, identity_of, joint_record
from ecs_physics.storage.registry import Registry
from ecs_physics.systems.base import Validated, require
from ecs_physics.systems.joints import validated_joint
from ecs_physics.systems.layers import are_layers


class Reference(msgspec.Struct, array_like=True, eq=False):
    """The base of the references."""

    def __reduce__(self) -> tuple[Any, ...]:
        return from_bytes, (msgspec.msgpack.encode(self),)


class Remains(NamedTuple):
    """What a destroyed body still answers, and is known by."""

    slot: int
    generation: int
    birth: int
    options: BodyOptions
    layer: LayerKey


class ToBody(Reference, tag="body"):
    """A live body or, with its `remains`, a destroyed one."""

    id: int
    remains: Remains | None = None


class ToJoint(Reference, tag="joint"):
    """A live joint or, with its `remains` and its bodies, a destroyed one."""

    id: int
    remains: JointRecord | None = None
    a: ToBody | None = None
    b: ToBody | None = None


class ToLayer(Reference, tag="layer"):
    """A layer, live or not."""

    key: LayerKey


class ToCharacter(Reference, tag="character"):
    """The `Character` of the live body with an id."""

    id: int


class ToWorld(Reference, tag="world"):
    """The world itself."""


AnyReference: TypeAlias = ToBody | ToJoint | ToLayer | ToCharacter | ToWorld


def from_bytes(data: bytes) -> Reference:
    """Read a pickled reference. Pickles name this function."""
    reference: Reference = msgspec.msgpack.decode(data, type=AnyReference)
    return _with_checked_joint(reference)


def _with_checked_joint(reference: Reference) -> Reference:
    if isinstance(reference, ToJoint) and reference.remains:
        return msgspec.structs.replace(reference, remains=validated_joint(reference.remains))
    return reference


def is_named_by_reference(kind: type) -> bool:
    """Say whether the objects of a class are parts of a world, or worlds."""
    is_world = any(base.__module__ == "ecs_physics.world" for base in kind.__mro__)  # That floor cannot be imported.
    return is_world or issubclass(kind, (Body, Joint, Layer, Character))


def validated(reference: Reference, known: Validated, joint_ids: Container[int]) -> Reference:
    """Return a reference from bytes as `Referee.find` needs it, or raise if it names what the snapshot lacks."""
    match reference:
        case ToBody(_, Remains() as remains):
            checked_options(*remains.options)
            require(remains.generation > 0 and are_layers((remains.layer,)), "a destroyed body")
        case ToBody(body_id) | ToCharacter(body_id):
            require(body_id in known.bodies, "a tracked body")
        case ToJoint(_, JointRecord() as remains, a, b):
            require(a is not None and (b is not None) == bool(remains.b), "a destroyed joint")
            require(a is None or b is None or a.id != b.id, "a destroyed joint")
            for end in filter(None, (a, b)):
                validated(end, known, joint_ids)
        case ToJoint(joint_id):
            require(joint_id in joint_ids, "a tracked joint")
        case ToLayer(key):
            require(are_layers((key,)), "a tracked layer")
    return _with_checked_joint(reference)


class Referee:
    """Turns the parts of one world into references, and back."""

    def __init__(self, registry: Registry, world: object) -> None:
        self._registry, self._world = registry, world

    def name(self, part: object) -> Reference | None:
        """Return the reference to something, or None if it has never been in this world."""
        registry = self._registry
        if isinstance(part, Body):
            return self._body(state_of(part))
        if isinstance(part, Joint):
            if (joint := joint_state_of(part)).link is registry.link:
                return ToJoint(joint.id)
            if not self._has_left(joint):
                return None
            return ToJoint(joint.id, joint_record(joint), self._body(joint.a), self._body(joint.b) if joint.b else None)
        if isinstance(part, Layer):
            is_ours = registry.layers.by_number[part.number] is part or not part.alive
            return ToLayer(key_of(part)) if is_ours else None
        if isinstance(part, Character):
            bodies = filter(None, map(registry.entities.body_at.get, registry.context.having((Character,))))
            return next((ToCharacter(body.id) for body in bodies if body.extras.get(Character) is part), None)
        return ToWorld() if part is self._world else None

    def _body(self, body: BodyState) -> ToBody | None:
        if body.link is self._registry.link:
            return ToBody(body.id)
        if not self._has_left(body):
            return None
        return ToBody(body.id, Remains(body.slot, body.generation, body.birth, body.options, key_of(body.layer)))

    def _has_left(self, state: HandleState) -> bool:
        return state.link is None and getattr(state, "home", None) is self._registry.link

    def find(self, reference: Reference) -> object:
        """Return what a reference names, in a world that has been given the bodies and the joints of its snapshot."""
        registry = self._registry
        match reference:
            case ToBody():
                return self._find_body(reference).handle
            case ToJoint(_, JointRecord() as record, ToBody() as a, b):
                ends = self._find_body(a), self._find_body(b) if b else None
                joint = registry.joints.former.get(identity_of(record, *ends))
                if joint is None or joint.link:
                    joint = registry.stand_in_joint(record, *ends)
                joint.breakage = joint.last_breakage = record.breakage
                return joint.handle
            case ToJoint(joint_id):
                return registry.joints.by_id[joint_id].handle
            case ToLayer(key):
                return registry.layers.handle(key)
            case ToCharacter(body_id):
                return registry.bodies.by_id[body_id].extras.get(Character)
        return self._world

    def _find_body(self, reference: ToBody) -> BodyState:
        if reference.remains is None:
            return self._registry.bodies.by_id[reference.id]
        record = BodyRecord(reference.id, *reference.remains, None)
        body = self._registry.bodies.former.get(record[:4])
        if body is None or body.link or body.identity() != record[:4]:
            return self._registry.stand_in_body(record)
        return body
