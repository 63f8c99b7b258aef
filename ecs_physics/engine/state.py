"""Copies a space's state out, and into a space that holds the same bodies and joints in the same slots."""

from typing import NamedTuple

import numpy as np

from ecs_physics.engine.space import Space
from ecs_physics.engine.tables import CONTACT, TOUCH, Slots, Table


class SpaceState(NamedTuple):
    """The rows of `bodies`, `joints` and `constraints` are in the order of the slots given to `capture`."""

    world: Table
    bodies: Table
    joints: Table
    constraints: Table
    contacts: Table
    resting: Table
    touches: Table
    has_contacts: bool = True
    """False for a state from an engine whose contacts this one cannot use."""


def capture(space: Space, bodies: Slots, joints: Slots) -> SpaceState:
    """Copy the state, and change nothing."""
    contacts, resting, touches = space.kernel.save()
    return SpaceState(
        space.world.copy(),
        space.bodies.take(bodies),
        space.joints.take(joints),
        space.constraints.take(joints, axis=0),
        np.frombuffer(contacts, CONTACT),
        np.frombuffer(resting, CONTACT),
        np.frombuffer(touches, TOUCH),
    )


BODY_STATE = [
    "position", "rotation", "velocity", "spin", "angle", "force", "torque", "lag", "idle", "previous_position",
    "previous_angle", "moved_at", "disturbed_at", "next_sleeper", "slow_velocity", "slow_spin", "stiffening",
    "last_stiffening",
]  # fmt: skip
"""The fields that a step changes. The others follow from the body's components."""
JOINT_STATE = ["force", "effort", "driving"]
CONSTRAINT_STATE = ["impulse", "stiffening", "last_stiffening"]
WORLD_STATE = ["last_substep", "tick", "disturbed_at", "layer_epoch"]


def load(space: Space, bodies: Slots, joints: Slots, state: SpaceState) -> None:
    """Undo `capture`."""
    for table, slots, rows, fields in (
        (space.world, slice(None), state.world, WORLD_STATE),
        (space.bodies, bodies, state.bodies, BODY_STATE),
        (space.joints, joints, state.joints, JOINT_STATE),
        (space.constraints, joints, state.constraints, CONSTRAINT_STATE),
    ):
        for field in fields:
            table[field][slots] = rows[field]
    slots_in_use = [rows[end].max(initial=0) + 1 for rows in state[4:7] for end in "ab"]
    space.make_room(bodies=max(slots_in_use))
    space.kernel.reload(bodies)
    space.kernel.load(state.contacts.tobytes(), state.resting.tobytes(), state.touches.tobytes())
    if not state.has_contacts:
        space.kernel.disturb(bodies)
        space.bodies["idle"][bodies] = state.bodies["idle"]
        space.kernel.find_contacts()
        for field in ("velocity", "spin"):  # Falling asleep has cleared them.
            space.bodies[field][bodies] = state.bodies[field]
        space.kernel.reload(bodies)
