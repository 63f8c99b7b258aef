"""Copying a space's motion and contacts out, and into a fresh space that holds the same bodies."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ecs_physics.core.memo import new
from ecs_physics.engine import hidden
from ecs_physics.engine.chipmunk import lib
from ecs_physics.engine.protocol import ANGLE, POSITION, SAVED_CONTACT, PairKey, Records, Slots
from ecs_physics.engine.rigid import Kinematics, Rigid
from ecs_physics.engine.space import IDLE_TIME, Space
from ecs_physics.engine.table import STATIC

_PREVIOUS = ("stamp", "previous_x", "previous_y", "previous_angle")

POSE = np.dtype([("origin", "f8", 2), ("sleeping", "i8"), ("stamp", "i8"), *((name, "f8") for name in _PREVIOUS[1:])])


class SpaceState(NamedTuple):
    """The rows of `bodies` and `poses` follow the order of the bodies given to `capture`."""

    bodies: Records
    poses: Records
    contacts: Records
    last_dt: float

    def starts(self) -> list[Kinematics]:
        """What to create each body with."""
        columns = (self.bodies[name].tolist() for name in ("angle", "vx", "vy", "spin"))
        rows = zip(self.poses["origin"].tolist(), *columns, strict=True)
        return [new(Kinematics, ((x, y), angle, (vx, vy), spin)) for (x, y), angle, vx, vy, spin in rows]


def _slots_of(rigids: Sequence[Rigid]) -> Slots:
    return np.array([rigid.slot for rigid in rigids], dtype=np.int64)


def capture(space: Space, rigids: Sequence[Rigid]) -> SpaceState:
    """Copy the state, and change nothing."""
    slots = _slots_of(rigids)
    poses, rows = np.zeros(len(slots), POSE), space.table[slots]
    poses["origin"] = space.read(POSITION, slots)
    for name in _PREVIOUS:
        poses[name] = rows[name]
    if space.settings.sleep:
        poses["sleeping"] = [rigid.sleeping() for rigid in rigids]
    bodies = hidden.read_bodies([rigid.pointer for rigid in rigids])
    bodies["idle"][rows["motion"] == STATIC] = 0.0  # Pymunk marks a static body with an infinite one.
    return SpaceState(bodies, poses, np.frombuffer(space.kernel.save_contacts(), SAVED_CONTACT), space.last_dt)


def impose(space: Space, rigids: Sequence[Rigid], state: SpaceState) -> list[PairKey]:
    """Give a state to fresh bodies, made from its `starts`. Returns a key for each pair of pieces that touch.

    Pymunk finds the contacts itself, in a step of no time in which nothing moves and the sleepers fall asleep again.
    The links' impulses do not outlast that step, so they are set after this.
    """
    slots = _slots_of(rigids)
    moving = space.table["motion"][slots] != STATIC
    pointers = [rigid.pointer for rigid, moves in zip(rigids, moving.tolist(), strict=True) if moves]
    bodies = state.bodies[moving]
    frozen = bodies.copy()
    for name in hidden.SPEEDS:
        frozen[name] = 0.0
    frozen["idle"] = state.poses["sleeping"][moving] * 2 * IDLE_TIME
    hidden.write_bodies(pointers, frozen)
    touching = space.kernel.load_contacts(state.contacts)
    hidden.write_bodies(pointers, bodies)
    # A joint that is far from holding can overflow in that step, and spread NaN to its immovable side.
    for anchor in [
        space.ground,
        *(rigid.pointer for rigid in rigids if rigid.links and rigid.dynamics.motion == STATIC),
    ]:
        lib.cpBodySetVelocity(anchor, (0.0, 0.0))
        lib.cpBodySetAngularVelocity(anchor, 0.0)
    for name in _PREVIOUS:
        space.table[name][slots] = state.poses[name]
    space.last_dt = state.last_dt
    lib.cpSpaceSetCurrentTimeStep(space.pointer, state.last_dt)
    return touching


def put_to_rest(space: Space, runaways: Sequence[int]) -> None:
    """Put runaway bodies back where they last were, and clear what they have spread, ready for `capture`."""
    slots = np.array(runaways, dtype=np.int64)
    rows = space.table[slots]
    pointers = [space.rigids[slot].pointer for slot in runaways]
    hidden.write_bodies(pointers, np.zeros(len(slots), hidden.BODY_STATE))
    for pointer in pointers:
        lib.cpBodyUpdatePosition(pointer, 0.0)
    space.kernel.scatter(ANGLE, slots, rows["previous_angle"].copy())
    space.kernel.scatter(POSITION, slots, np.column_stack([rows["previous_x"], rows["previous_y"]]))


def without_impulses(state: SpaceState) -> SpaceState:
    """A state with nothing left over from a step in which something ran away."""
    bodies, contacts = state.bodies.copy(), state.contacts.copy()
    for name in hidden.SPEEDS:
        bodies[name][~np.isfinite(bodies[name]) | name.startswith("push")] = 0.0
    contacts["impulses"] = 0.0
    return state._replace(bodies=bodies, contacts=contacts[np.isfinite(contacts["normal"]).all(axis=1)])
