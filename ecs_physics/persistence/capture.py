"""Reads a world's state into records, and changes nothing."""

import hashlib
import struct
from typing import cast

import numpy as np

from ecs_physics.components.body import Body
from ecs_physics.components.character import Character
from ecs_physics.components.joints import Joint
from ecs_physics.core.events import Contact, Events
from ecs_physics.core.layers import ByNumber
from ecs_physics.core.memo import new
from ecs_physics.engine import state as engine_state
from ecs_physics.engine.joints import Frame
from ecs_physics.engine.state import SpaceState
from ecs_physics.engine.tables import column
from ecs_physics.persistence.records import (
    BodyRecord,
    CharacterRecord,
    Clock,
    ContactRecord,
    EventsRecord,
    JointRecord,
    WorldState,
)
from ecs_physics.systems.simulation import Simulation


def capture(simulation: Simulation) -> tuple[WorldState, dict[int, Character], object]:
    """The state, the characters by body id, and the handles that must be kept alive for a restore to revive them."""
    registry, stepper, tracker = simulation.registry, simulation.stepper, simulation.collisions._tracker
    bodies, joints = list(registry.bodies.values()), list(simulation.joints.alive)
    characters = [(body._id, body._character) for body in bodies if body._character]
    noted = _Noted()
    noted.departed.update(tracker.departed.values())
    epochs = {epoch: noted.number_of(table) for epoch, table in registry.layers.epochs.items()}
    slots = (np.array([each._slot for each in handles], np.int64) for handles in (bodies, joints))
    id_at = registry.space.bodies["id"]
    latest, undelivered = noted.events(stepper.latest), noted.events(stepper.undelivered)
    departed = sorted(noted.departed, key=lambda body: body._id)
    state = WorldState(
        settings=registry.space.settings,
        gravity=registry.space.gravity,
        clock=Clock._make(getattr(stepper, name) for name in Clock._fields),
        layers=registry.layers.keys(),
        matrix=list(simulation.collisions._matrix.rows),
        last_id=registry.last_id,
        bodies=[_body_record(body) for body in bodies],
        departed=[_body_record(body)._replace(shape=None) for body in departed],
        characters=[
            CharacterRecord(body_id, each._options, each._intent, each._stance) for body_id, each in characters
        ],
        joints=[_joint_record(joint) for joint in joints],
        apart=sorted(simulation.collisions._apart),
        reported=[each for each in tracker.reported.items() if all(map(registry.bodies.__contains__, each[0][:2]))],
        layer_tables=[[layer._key for layer in table if layer] for table in noted.tables],
        epochs=epochs,
        latest=latest,
        undelivered=undelivered,
        banked_ids=id_at[simulation.forces.slots].tolist(),
        banked=simulation.forces.banked.copy(),
        space=_with_held_loads(simulation, engine_state.capture(registry.space, *slots)),
    )
    return state, dict(characters), [bodies, departed, joints, registry.layers.by_number, noted.tables]


def state_hash(simulation: Simulation) -> str:
    """A digest of how everything lies and moves, in creation order."""
    bodies, space = simulation.registry.bodies.values(), simulation.registry.space
    slots = np.array([body._slot for body in bodies], np.int64)
    digest = hashlib.blake2b(digest_size=16)
    for field in ("position", "angle", "velocity", "spin"):
        digest.update((space.read(field, slots) + 0.0).tobytes())  # Adding zero turns -0.0 into 0.0.
    for body_id in sorted(simulation.characters.ids):
        if character := simulation.registry.bodies[body_id]._character:
            digest.update(struct.pack("<3d", character._intent.rise + 0.0, *character._intent.knock))
    return digest.hexdigest()


def _with_held_loads(simulation: Simulation, state: SpaceState) -> SpaceState:
    """Inside a system, the forces that the caller of `step` or `advance` applied may be out of the engine."""
    slots, loads = simulation.forces.held()
    if loads.any():
        row_of = {body._slot: row for row, body in enumerate(simulation.registry.bodies.values())}
        rows = [row_of[slot] for slot in slots.tolist()]
        column(state.bodies, "force")[rows] += loads[:, :2]
        state.bodies["torque"][rows] += loads[:, 2]
    return state


def _body_record(body: Body) -> BodyRecord:
    return new(BodyRecord, (*body._identity(), body._options, body.layer._key, body._shape))


def _joint_record(joint: Joint) -> JointRecord:
    ends = joint._a._id, joint._b._id if joint._b else 0
    return JointRecord(type(joint), joint._slot, joint._generation, *ends, joint._arguments, cast(Frame, joint._frame))


class _Noted:
    """Collects the destroyed bodies and the past tables of layers that contacts and events refer to."""

    def __init__(self) -> None:
        self.departed: set[Body] = set()
        self.tables: list[ByNumber] = []
        self._numbers: dict[int, int] = {}

    def number_of(self, table: ByNumber) -> int:
        if id(table) not in self._numbers:
            self._numbers[id(table)] = len(self.tables)
            self.tables.append(table)
        return self._numbers[id(table)]

    def contacts(self, contacts: list[Contact]) -> list[ContactRecord]:
        self.departed.update(body for each in contacts for body in (each.a, each.b) if body._rigid is None)
        return [
            new(ContactRecord, (each._key, each._touch, self.number_of(each._layers), each.step, each.impulse))
            for each in contacts
        ]

    def events(self, events: Events) -> EventsRecord:
        self.departed.update(body for joint in events.broken for body in (joint.a, joint.b) if body and not body.alive)
        return EventsRecord(
            self.contacts(events.began), self.contacts(events.ended), list(map(_joint_record, events.broken))
        )
