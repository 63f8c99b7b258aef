"""The system that keeps joints in the engine, and destroys those that break."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from ecs_physics.components.body import Body
from ecs_physics.components.body_state import BodyState
from ecs_physics.components.handle_state import Components
from ecs_physics.components.joints.joint import Joint, JointState, joint_state_of, make_joint
from ecs_physics.core import checks
from ecs_physics.core.errors import InvalidValueError
from ecs_physics.core.handles import foreign
from ecs_physics.core.interrupts import atomically
from ecs_physics.core.memo import new
from ecs_physics.core.slot_table import SlotTable
from ecs_physics.engine.joints import EngineJoint, Frame
from ecs_physics.storage.parts import check_made
from ecs_physics.storage.records import JointRecord, identity_of
from ecs_physics.storage.registry import Registry
from ecs_physics.systems.base import MOST_SLOTS, Kept, Restoring, System, Validated, are_distinct, is_bounded, require
from ecs_physics.systems.joint_matching import match_joints


class JointsRecord(NamedTuple):
    """The live joints, and the last id that was given out."""

    joints: SlotTable[JointRecord] = SlotTable()
    last_id: int = 0


class JointSystem(System[JointsRecord]):
    """Connects, changes and destroys joints. The engine drives them, so none costs any Python in a step."""

    key, record_type = "joints", JointsRecord
    in_batches = True

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._by_body: dict[BodyState, dict[JointState, None]] = {}

    def connect(self, joint: Joint, frame: Frame | None = None, host: BodyState | None = None) -> None:
        """Take a joint in, at rest as the bodies are now or in a given frame.

        It gets an entity of its own, unless a `host` has room for it on its entity.
        """
        self._registry.check_open()
        if not isinstance(joint, Joint):
            raise checks.refuse("joint", "a joint, such as Hinge(a, b, anchor)", joint)
        check_made(joint)
        if host and type(joint) not in host.components:
            self._take_in(joint, host.entity, host.components, type(joint), frame)
        else:
            self._take_in(joint, None, {}, type(joint), frame)

    def take_in(self, entity: int, components: Components, kind: type) -> None:
        """Take in the joint that plain esper calls have filed under a type on an entity."""
        self._take_in(components[kind], entity, components, kind, None)

    def _take_in(
        self, handle: Joint, entity: int | None, components: Components, kind: type, frame: Frame | None
    ) -> None:
        registry, joint = self._registry, joint_state_of(handle)
        if joint.generation:
            self.own("joint", joint.handle)
            raise InvalidValueError(f"{joint.handle!r} is connected already; make a new joint")
        registry.own("the joint's a", joint.a.handle)
        if joint.b is not None:
            registry.own("the joint's b", joint.b.handle)
        joint.frame, joint.filed_as = frame or joint.measure(), kind
        numbers = registry.joints.next_numbers()
        atomically(self._add, joint, numbers, entity or registry.context.new_entity(), components)

    def on_body(self, body: BodyState) -> list[JointState]:
        """Return the joints that a body is an end of, in no particular order."""
        return list(self._by_body.get(body, ()))

    def own(self, name: str, joint: object) -> JointState:
        """Return the state of an argument that must be a live joint of this world."""
        if not isinstance(joint, Joint):
            raise checks.refuse(name, "a joint, such as Hinge(a, b, anchor)", joint)
        state = joint_state_of(joint)
        state.live()
        if state.link is not self._registry.link:
            raise foreign(name, joint)
        return state

    def set_arguments(self, joint: JointState, arguments: dict[str, Any]) -> None:
        """Give a live joint other arguments."""
        atomically(self._update, joint, arguments)

    def remove_broken(self, joints: Sequence[JointState]) -> None:
        """Destroy the joints that the last step has broken, which go on answering where and how hard that was."""
        for joint in joints:
            joint.note_break()
        self.disconnect(joints)

    def disconnect(self, joints: Sequence[JointState]) -> None:
        """Destroy some live joints, with their entities."""
        atomically(self._disconnect, joints)

    def _disconnect(self, joints: Sequence[JointState]) -> None:
        for joint in joints:
            self._remove(joint)
        self._registry.entities.delete_orphans()

    # The three changes that all others are made of. Each does no harm if it is run twice.

    def _add(self, joint: JointState, numbers: tuple[int, int, int], entity: int, components: Components) -> None:
        registry, (a, b) = self._registry, (joint.a, joint.b)
        (joint_id, slot, _), drive = numbers, joint.drive()
        ends = a.live(), b.live() if b else None
        joint.engine = EngineJoint(slot, joint_id, *ends, joint.arguments["collide"], drive.measure if drive else 0)
        joint.id, joint.slot, joint.generation = numbers
        joint.link, joint.breakage = registry.link, None
        joint.configure()
        registry.joints.add(joint)
        registry.entities.settle(joint, entity, components)
        for body in filter(None, (a, b)):
            self._by_body.setdefault(body, {})[joint] = None

    def _update(self, joint: JointState, arguments: dict[str, Any]) -> None:
        self._registry.joints.touch(joint)
        joint.arguments = arguments
        joint.configure()

    def _remove(self, joint: JointState) -> None:
        if joint.engine is None:
            return
        joint.engine.remove()
        self._registry.joints.remove(joint)
        self._registry.entities.orphan(joint)
        self._registry.deaths += 1
        for body in filter(None, (joint.a, joint.b)):
            self._by_body.get(body, {}).pop(joint, None)
            if not self._by_body.get(body):
                self._by_body.pop(body, None)
        joint.home, joint.link = self._registry.link, None
        joint.engine = None

    def body_added(self, body: BodyState) -> None:
        if body.entity in self._registry.entities.joints_at:
            self._touch_guests(body)

    def bodies_added(self, bodies: list[BodyState]) -> None:
        """Their entities are new, and so have no joints."""

    def _touch_guests(self, host: BodyState) -> None:
        for joint in self._registry.entities.joints_at.get(host.entity, ()):
            self._registry.joints.touch(joint)

    def body_changed(self, body: BodyState) -> None:
        for joint in self._by_body.get(body, ()):
            joint.configure()  # A drag's default force goes by the body's mass.
            if not body.options.enabled:
                joint.live().let_go()

    def body_removed(self, body: BodyState) -> None:
        self.body_added(body)
        for joint in list(self._by_body.get(body, ())):
            atomically(self._remove, joint)

    def clear(self) -> None:
        for joint in self._registry.joints.by_id.values():
            joint.link = joint.engine = None
        self._registry.joints.clear()
        self._by_body.clear()

    def capture(self, kept: Kept) -> JointsRecord:
        joints = self._registry.joints
        records, kept[self] = joints.capture()
        return new(JointsRecord, (records, joints.last_id))

    @classmethod
    def validate(cls, record: JointsRecord, known: Validated) -> JointsRecord:
        known.joints = joints = list(map(validated_joint, record.joints.values()))
        require(0 <= record.last_id < 1 << 62 and are_distinct(each.id for each in joints), "the joints' ids")
        require(all(0 < each.id <= record.last_id and each.slot < record.last_id for each in joints), "a joint's id")
        require(
            all(each.a in known.bodies and (not each.b or each.b in known.bodies) for each in joints),
            "a joint's bodies",
        )
        require(all(not each.host or each.host in known.bodies for each in joints), "a joint's entity")
        return record._replace(joints=record.joints.updated({each.slot: each for each in joints}))

    def restore(self, record: JointsRecord, restoring: Restoring) -> None:
        registry, joints = self._registry, self._registry.joints
        members = None if restoring.by_name else restoring.kept.get(self)
        if slots := joints.differences(record.joints, members, everything=restoring.everything):
            wanted, by_id = sorted(filter(None, map(record.joints.get, slots))), registry.bodies.by_id
            ends = [(by_id[each.a], by_id.get(each.b)) for each in wanted]
            identities = [(identity_of(each, *pair), each.slot) for each, pair in zip(wanted, ends, strict=True)]
            if restoring.by_name:
                held = {*registry.entities.orphans, *joints.by_id.values()}
                preferred = match_joints(wanted, ends, [each for each in held if isinstance(each, JointState)])
            else:
                preferred = [members and members.get(each.slot) for each in wanted]
            found = joints.match(identities, preferred)
            pairs = [
                (each, joint or registry.stand_in_joint(each, *pair))
                for each, pair, joint in zip(wanted, ends, found, strict=True)
            ]
            staying = {joint for each, joint in pairs if _can_become(joint, each)}
            leaving = [joint for joint in map(joints.by_slot.get, slots) if joint and joint not in staying]
            atomically(self._replace, leaving, pairs, staying)
            for joint in registry.entities.orphans:
                if isinstance(joint, JointState) and joint.link is None:
                    joint.breakage = joint.last_breakage
        joints.adopt(record.joints, members)
        joints.last_id = record.last_id

    def _replace(
        self,
        leaving: list[JointState],
        pairs: list[tuple[JointRecord, JointState]],
        staying: set[JointState],
    ) -> None:
        while leaving:
            self._remove(leaving[-1])
            leaving.pop()
        for record, joint in pairs:
            joint.frame, joint.arguments = record.frame, record.arguments
            if joint not in staying:
                self._registry.entities.move_home(joint, self._registry.bodies.by_id.get(record.host))
                self._add(joint, record[:3], joint.entity, joint.components)
            else:
                joint.configure()


def _can_become(joint: JointState, record: JointRecord) -> bool:
    """Whether a joint is alive with all that cannot be changed as a record has it."""
    now = joint.id, joint.slot, joint.generation, joint.arguments["collide"]
    return joint.engine is not None and now == (*record[:3], record.arguments["collide"])


def validated_joint(record: JointRecord) -> JointRecord:
    """Return a joint from bytes with the arguments that its constructor has checked, or raise."""
    require(
        0 <= record.slot < MOST_SLOTS and 0 < record.generation < 1 << 62 and record.a != record.b, "a joint's slot"
    )
    require(is_bounded(record.frame) and math.isclose(math.hypot(*record.frame.axis), 1), "a joint's rest state")
    require(record.frame.length >= 0, "a joint's length")
    if broke := record.breakage:
        require(is_bounded(broke[:2]) and not math.isnan(broke.force + broke.torque), "a break")
    made = make_joint(record.tag, Body(), Body() if record.b else None, record.arguments)
    return record._replace(arguments=joint_state_of(made).arguments)
