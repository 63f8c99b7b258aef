"""Says how a snapshot differs from a batch's world in what all the copies share."""

from collections.abc import Callable, Iterator, Mapping
from itertools import combinations_with_replacement
from typing import Any, TypeAlias

import numpy as np

from ecs_physics.components.joints.joint import JOINT_KINDS
from ecs_physics.core import checks
from ecs_physics.core.errors import InvalidValueError
from ecs_physics.core.layers import LAYER_COUNT
from ecs_physics.core.motion import Motion
from ecs_physics.core.slot_table import SlotTable
from ecs_physics.engine.tables import BODY
from ecs_physics.runtime.simulation import SYSTEMS, WorldState
from ecs_physics.storage.records import BodyRecord, JointRecord
from ecs_physics.systems.bodies import BodySystem
from ecs_physics.systems.characters.system import CharacterSystem
from ecs_physics.systems.collision.contact_filter import ContactFilter
from ecs_physics.systems.collision.materials import MIXED, LayerMaterials
from ecs_physics.systems.joints import JointSystem
from ecs_physics.systems.layers import LayerSystem
from ecs_physics.systems.motion import MotionSystem

Facts: TypeAlias = Mapping[str, object]


def beyond_a_batch(state: WorldState) -> str | None:
    """Return the key of the first system that has work in a state, and that a batch cannot run."""
    pairs = zip(SYSTEMS, state.records, strict=True)
    return next(
        (system.key for system, record in pairs if not system.in_batches and record != system.record_type()), None
    )


def check_shared(given: WorldState, own: WorldState) -> None:
    """Raise for the first difference between a snapshot's state and the batch's own. What both share costs no time."""
    bodies = given.record_of(BodySystem).bodies, own.record_of(BodySystem).bodies
    joints = given.record_of(JointSystem).joints, own.record_of(JointSystem).joints
    walkers = set(given.record_of(CharacterSystem)), set(own.record_of(CharacterSystem))

    def name_of(body_id: int) -> str:
        known = (body for table in bodies for body in table.values() if body.id == body_id)
        return _body_name(next(known)) if body_id else "the world"

    def joint_name(joint: JointRecord) -> str:
        return f"the {JOINT_KINDS[joint.tag].__name__} of {name_of(joint.a)} and {name_of(joint.b)}"

    differences = {
        "settings": _compared(
            "the world", given.settings._replace(threads=own.settings.threads)._asdict(), own.settings._asdict()
        ),
        "bodies and layers": _members(*bodies, _body_name, _body_facts),
        "joints": _members(*joints, joint_name, _joint_facts),
        "poses of its static bodies": _static_poses(given, own),
        "characters": (
            f"{name_of(body_id)} has one only in the {'snapshot' if body_id in walkers[0] else 'batch'}"
            for body_id in sorted(walkers[0] ^ walkers[1])
        ),
        "components": (f"it has {each}, which a batch cannot run" for each in [beyond_a_batch(given)] if each),
        "layer materials": _layer_materials(given, own),
        "matrix and pairs kept apart": _collision_rules(given, own, name_of),
    }
    for what, found in differences.items():
        if first := next(found, None):
            raise InvalidValueError(
                f"snapshot must have the same {what} as the batch's world had, but {first}; make a new batch"
            )


def _static_poses(given: WorldState, own: WorldState) -> Iterator[str]:
    there, here = given.record_of(MotionSystem).statics, own.record_of(MotionSystem).statics
    for slot in sorted(there.differences(here)):
        name = _body_name(own.record_of(BodySystem).bodies.get(slot))
        yield from _compared(name, _pose(there.get(slot)), _pose(here.get(slot)))


def _collision_rules(given: WorldState, own: WorldState, name_of: Callable[[int], str]) -> Iterator[str]:
    there, here = given.record_of(ContactFilter), own.record_of(ContactFilter)
    for a, b in sorted(there.apart ^ here.apart):
        yield f"{name_of(a)} and {name_of(b)} {_collide_only_in((a, b) in here.apart)}"
    if there.matrix != here.matrix:
        names = {number - 1: name for state in (given, own) for number, _, name in state.record_of(LayerSystem).layers}
        for a, b in combinations_with_replacement(range(LAYER_COUNT), 2):
            if (collide := there.matrix[a] >> b & 1) != here.matrix[a] >> b & 1:
                yield f"the layers {names.get(a, a + 1)!r} and {names.get(b, b + 1)!r} {_collide_only_in(collide)}"


def _layer_materials(given: WorldState, own: WorldState) -> Iterator[str]:
    there, here = (dict(state.record_of(LayerMaterials)) for state in (given, own))
    for pair in sorted(there.keys() | here.keys()) if there != here else ():
        names = {number: name for state in (given, own) for number, _, name in state.record_of(LayerSystem).layers}
        materials = (each.get(pair, MIXED)._asdict() for each in (there, here))
        yield from _compared(f"the pair of {names[pair[0]]!r} and {names[pair[1]]!r}", *materials)


def _collide_only_in(snapshot: bool) -> str:
    return f"collide only in the {'snapshot' if snapshot else 'batch'}"


def _compared(subject: str, given: Facts, own: Facts) -> Iterator[str]:
    for key, value in given.items():
        if value != own.get(key):
            shown = [checks.show(tuple(each) if isinstance(each, tuple) else each) for each in (value, own.get(key))]
            yield f"the {key} of {subject} is {shown[0]} in the snapshot and {shown[1]} in the batch"


def _members(
    given: SlotTable[Any], own: SlotTable[Any], name_of: Callable[[Any], str], facts_of: Callable[[Any], Facts]
) -> Iterator[str]:
    for slot in sorted(given.differences(own)):
        there, here = given.get(slot), own.get(slot)
        if there is None or here is None:
            yield f"{name_of(there or here)} is only in the {'snapshot' if there else 'batch'}"
        elif (facts := facts_of(there)) != (own_facts := facts_of(here)):
            if facts["identity"] != own_facts["identity"]:
                yield f"the snapshot has {name_of(there)} where the batch has {name_of(here)}"
            yield from _compared(name_of(here), facts, own_facts)


def _body_name(body: BodyRecord) -> str:
    return f"body {body.id}" + (f" {body.options.name!r}" if body.options.name else "")


def _body_facts(body: BodyRecord) -> Facts:
    options = body.options
    return {
        "identity": body.id,
        "motion": options.motion.value,
        "enabled flag": options.enabled or options.motion is not Motion.STATIC,
        "collision_group": options.collision_group,
        "layer's number": body.layer[0],
    }


def _joint_facts(joint: JointRecord) -> Facts:
    rest = {f"resting {name}": value for name, value in joint.frame._asdict().items()}
    return {"identity": (joint.tag, joint.a, joint.b), **rest}


def _pose(row: bytes) -> Facts:
    position, angle = np.frombuffer(row, BODY)[["position", "angle"]].item()
    return {"position": (position.real, position.imag), "angle": angle}
