"""Tells which of a level's joints are those of a saved game. Joints have no names, so it goes by how alike they are."""

from collections.abc import Callable, Hashable, Sequence

from ecs_physics.components.body_state import BodyState
from ecs_physics.components.joints.joint import JointState
from ecs_physics.storage.records import JointRecord


def match_joints(
    records: Sequence[JointRecord], ends: Sequence[tuple[BodyState, BodyState | None]], joints: Sequence[JointState]
) -> list[JointState | None]:
    """Return for each record, whose bodies are its `ends`, a different joint of its kind between those, or None."""
    found: list[JointState | None] = [None] * len(records)

    def match_by(likeness: Callable[[JointState | JointRecord], Hashable]) -> None:
        alike: dict[object, list[JointState]] = {}
        for joint in sorted(set(joints).difference(found), key=lambda each: -each.id):
            alike.setdefault((joint.tag, joint.a, joint.b, likeness(joint)), []).append(joint)
        for index, (record, pair) in enumerate(zip(records, ends, strict=True)):
            if found[index] is None and (candidates := alike.get((record.tag, *pair, likeness(record)))):
                found[index] = candidates.pop()

    match_by(lambda joint: (_place(joint), _arguments(joint), joint.id))
    match_by(lambda joint: (_place(joint), _arguments(joint)))
    match_by(lambda joint: (_place(joint), joint.id))
    match_by(_place)
    # If both made their joints in one order, then one that the level has since moved is known by its number.
    if all(joint is None or joint.id == record.id for joint, record in zip(found, records, strict=True)):
        match_by(lambda joint: joint.id)
    return found


def _place(joint: JointState | JointRecord) -> Hashable:
    """Where a joint holds its bodies, rounded so that a level which was built elsewhere gives the same."""
    (anchor_a, anchor_b, axis, *_), arguments = joint.frame, joint.arguments
    numbers = *anchor_a, *anchor_b, *axis, *arguments.get("over_a", ()), *arguments.get("over_b", ())
    return tuple(round(each, 6) for each in numbers), arguments.get("ratio")


def _arguments(joint: JointState | JointRecord) -> Hashable:
    return frozenset((name, value) for name, value in joint.arguments.items() if not name.startswith("anchor"))
