"""What the groups of a world and those of a batch have in common: checking their members, and flagging contacts."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np

from ecs_physics.components.joints.joint import JointState
from ecs_physics.core import checks
from ecs_physics.core.errors import FilterError, InvalidValueError
from ecs_physics.core.layers import EVERY_LAYER, LAYER_COUNT
from ecs_physics.engine.protocol import Flags
from ecs_physics.engine.tables import Slots, Table

Member = TypeVar("Member")


def members_of(name: str, handles: object, own: Callable[[str, Any], Member]) -> list[Member]:
    """Check a list of handles, none of which may be there twice. `own` checks one, and gives what is kept of it."""
    if not isinstance(handles, Iterable):
        raise checks.refuse(name, f"a list of {name}", handles)
    members: dict[Member, None] = {}
    for index, handle in enumerate(handles):
        if (member := own(f"{name}[{index}]", handle)) in members:
            raise InvalidValueError(f"{name} must each be there once, got {handle!r} twice")
        members[member] = None
    return list(members)


def measures_of(joints: list[JointState]) -> Slots:
    """Return what each joint's motor drives, or raise for a joint that has none."""
    for index, joint in enumerate(joints):
        if joint.motor() is None:
            raise checks.refuse(f"joints[{index}]", "a Hinge, a Slider or a Wheel", joint.handle)
    return np.array([motor.measure for joint in joints if (motor := joint.motor())], np.int64)


def flags_for(entries: Table, slots: Slots, *, copies: int, mask: int, ignored: int) -> Flags:
    """Say, by copy and member, which bodies meet a part on one of some layers. `ignored` is a slot, or -1."""
    mask |= (mask == EVERY_LAYER) << LAYER_COUNT  # A layer that has been destroyed has the number after the last.
    chosen = entries[(mask >> (entries["layer"].astype(np.int64) - 1) & 1 == 1) & (entries["other"] != ignored)]
    # A last column takes the bodies that are no members.
    columns = np.full(max(slots.max(initial=0), chosen["own"].max(initial=0)) + 1, len(slots))
    columns[slots] = np.arange(len(slots))
    flags = np.zeros((copies, len(slots) + 1), np.bool_)
    flags[chosen["copy"], columns[chosen["own"]]] = True
    return flags[:, :-1].copy()


def refuse_ignored(ignored: int) -> None:
    """Raise if the filter of a group's scan ignores a body."""
    if ignored:
        raise FilterError("each fan of a group's scan leaves out its own body, so the filter cannot ignore another")
