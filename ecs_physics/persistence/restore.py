"""Makes a world hold exactly a recorded state.

A handle is matched by its identity, so the same objects come back to life, also in a world that was built alike.
The engine's side is always made anew.
"""

from typing import Any

import esper
import numpy as np

from ecs_physics.components.body import Body
from ecs_physics.components.character import Character
from ecs_physics.components.joints import Joint
from ecs_physics.components.layer_membership import LayerMembership
from ecs_physics.components.shape import Shape
from ecs_physics.core.events import Contact, Events
from ecs_physics.core.interrupts import uninterrupted
from ecs_physics.core.layers import LAYER_COUNT, ByNumber, LayerKey
from ecs_physics.engine import state as engine_state
from ecs_physics.engine.rigid import Kinematics
from ecs_physics.persistence.records import BodyRecord, ContactRecord, EventsRecord, JointRecord, WorldState
from ecs_physics.systems.context import holds
from ecs_physics.systems.lifecycle import put_component
from ecs_physics.systems.simulation import Simulation


def restore(simulation: Simulation, state: WorldState, characters: dict[int, Character]) -> None:
    """`characters` are the components, by body id, that the state was captured from, if they are at hand."""
    simulation.sync.catch_up()
    context = simulation.registry.context
    with context, uninterrupted():
        _Restore(simulation, state).run(characters)
        context.mark_seen()


class _Restore:
    def __init__(self, simulation: Simulation, state: WorldState) -> None:
        self._simulation, self._registry, self._state = simulation, simulation.registry, state
        self._bodies: dict[int, Body] = {}
        self._shapes: dict[int, Shape] = {}
        self._tables: list[ByNumber] = []

    def run(self, characters: dict[int, Character]) -> None:
        simulation, registry, state = self._simulation, self._registry, self._state
        old_joints = list(simulation.joints.alive)
        for joint in old_joints:
            simulation.joints.delist(joint)
        self._bury_strangers()
        registry.space.renew(state.settings, state.gravity)
        registry.space.matrix[:] = state.matrix
        registry.layers.reset(state.layers)
        simulation.collisions._matrix.rows = list(state.matrix)
        for name, value in state.clock._asdict().items():
            setattr(simulation.stepper, name, value)
        self._restore_bodies()
        self._restore_characters(characters)
        joints = self._restore_joints(old_joints)
        self._restore_events()
        self._fill_space(joints)
        self._restore_forces()

    def _fill_space(self, joints: list[Joint]) -> None:
        simulation, state, bodies = self._simulation, self._state, list(self._registry.bodies.values())
        for body in bodies:
            simulation.lifecycle.embody(body, Kinematics((0.0, 0.0), 0.0, (0.0, 0.0), 0.0))
        simulation.collisions._forget_all()
        for pair in state.apart:
            simulation.collisions._keep_apart(*pair)
        for joint in joints:
            simulation.joints.enlist(joint)
        slots = [np.array([each._slot for each in handles], np.int64) for handles in (bodies, joints)]
        engine_state.load(self._registry.space, slots[0], slots[1], state.space)
        self._registry.space.blend = state.clock.step_count, state.clock.alpha

    def _bury_strangers(self) -> None:
        wanted = {record[:4] for record in self._state.bodies}
        for body in list(self._registry.bodies.values()):
            if body._identity() not in wanted:
                self._simulation.lifecycle.bury(body, with_entity=True)

    def _restore_bodies(self) -> None:
        registry, state = self._registry, self._state
        survivors = registry.bodies.copy()
        for listing in (registry.bodies, registry.names):
            listing.clear()
        for record in state.bodies:
            body = survivors.get(record.id) or self._revived(record)
            layer, shape = registry.layers.by_number[record.layer[0]], self._own_shape(record.shape)
            if body._layer is not layer and layer is not None:
                _put(body, LayerMembership, LayerMembership(layer))
            if body._shape is not shape:
                _put(body, Shape, shape)
            body._options, body._layer, body._shape = record.options, layer, shape
            self._simulation.lifecycle.enlist(body)
        registry.last_id = state.last_id
        registry.slots.reset(record[1:3] for record in state.bodies)
        self._bodies = registry.bodies | {record.id: self._departed(record) for record in state.departed}

    def _departed(self, record: BodyRecord) -> Body:
        """The stale handle of a recorded body, or a new one that stands for it."""
        body: Body | None = self._registry.departed.get(record[:4])
        if body is None:
            body = self._registry.departed[record[:4]] = Body()
            body._id, body._slot, body._generation, body._birth, body._options = record[:5]
            body._start, body._layer = None, self._registry.layers.handle(record.layer)
            body._components = body, LayerMembership(body._layer)
        return body

    def _revived(self, record: BodyRecord) -> Body:
        body = self._departed(record)
        if not holds(body._entity, body):
            body._components = tuple(each for each in body._components if not isinstance(each, Joint))
            body._entity = esper.create_entity(*body._components)
        return body

    def _own_shape(self, shape: Shape | None) -> Shape | None:
        """A shape whose sensors may name the layers of another world, or of none."""
        layers = self._registry.layers
        if shape is None or all(layer._table is layers for layer in shape._sensor_layers.values()):
            return shape
        if id(shape) not in self._shapes:
            self._shapes[id(shape)] = shape._with_layers(lambda layer: layers.handle(layer._key))
        return self._shapes[id(shape)]

    def _restore_characters(self, originals: dict[int, Character]) -> None:
        system, bodies = self._simulation.characters, self._registry.bodies
        wanted = {record.id: record for record in self._state.characters}
        system.ids.clear()
        had = {body._id: body._character for body in bodies.values() if body._character}
        for body_id in had:
            system.bind(bodies[body_id], None)
        for body_id in had.keys() - wanted.keys():
            _put(bodies[body_id], Character, None)
        for body_id, record in wanted.items():
            # One that another live body has, here or in another world, cannot be taken back.
            free = (
                each
                for each in (originals.get(body_id), had.get(body_id))
                if each and not (each._body and each._body._host)
            )
            character = next(free, None) or Character()
            if character is not had.get(body_id):
                _put(bodies[body_id], Character, character)
            system.bind(bodies[body_id], character)
            character._options, character._intent, character._stance = record[1:]

    def _restore_joints(self, old_joints: list[Joint]) -> list[Joint]:
        system = self._simulation.joints
        joints = [self._joint(record) for record in self._state.joints]
        kept = set(joints)
        for joint in old_joints:
            if joint not in kept:
                joint._components = system.take_off_entity(joint)
        for joint in joints:
            if not holds(joint._entity, joint):
                joint._entity = esper.create_entity(*joint._components)
        system.slots.reset((record.slot, record.generation) for record in self._state.joints)
        return joints

    def _joint(self, record: JointRecord) -> Joint:
        ends = self._bodies[record.a], self._bodies.get(record.b)
        identity = record.kind, record.slot, record.generation, *ends
        joint: Joint | None = self._registry.departed.get(identity)
        if joint is None:
            joint = self._registry.departed[identity] = record.kind.__new__(record.kind)
            Joint.__init__(joint, *ends)
            joint._slot, joint._generation, joint._components = record.slot, record.generation, (joint,)
        joint._arguments, joint._frame = record.arguments, record.frame
        return joint

    def _restore_events(self) -> None:
        state, stepper, tracker = self._state, self._simulation.stepper, self._simulation.collisions._tracker
        self._tables = [self._table(keys) for keys in state.layer_tables]
        self._registry.layers.epochs = {epoch: self._tables[index] for epoch, index in state.epochs.items()}
        self._registry.layers.epoch = int(state.space.world["layer_epoch"][0])
        tracker.reported, tracker.last_stepped_id = dict(state.reported), state.last_id
        tracker.departed = {record.id: self._bodies[record.id] for record in state.departed}
        stepper.events = Events([], [], [])
        stepper.latest, stepper.undelivered = self._events(state.latest), self._events(state.undelivered)

    def _table(self, keys: list[LayerKey]) -> ByNumber:
        layers = self._registry.layers
        by_number = {key[0]: layers.handle(key) for key in keys}
        table = tuple(by_number.get(number) for number in range(LAYER_COUNT + 1))
        return layers.by_number if table == layers.by_number else table

    def _contacts(self, records: list[ContactRecord]) -> list[Contact]:
        bodies, tables = self._bodies, self._tables
        return [
            Contact(bodies[key[0]], bodies[key[1]], key, touch, tables[table], step, impulse)
            for key, touch, table, step, impulse in records
        ]

    def _events(self, record: EventsRecord) -> Events:
        return Events(self._contacts(record.began), self._contacts(record.ended), list(map(self._joint, record.broken)))

    def _restore_forces(self) -> None:
        state, forces, motion = self._state, self._simulation.forces, self._state.space.bodies
        loaded = (motion["force"] != 0) | (motion["torque"] != 0)
        forces.pushed = {state.bodies[index].slot for index in np.flatnonzero(loaded).tolist()}
        slots = np.array([self._bodies[body_id]._slot for body_id in state.banked_ids], np.int64)
        order = slots.argsort()
        forces.reset(slots[order], state.banked[order])


def _put(body: Body, kind: type, component: Any) -> None:
    put_component(body, kind, component)
    body._components = esper.components_for_entity(body._entity)
