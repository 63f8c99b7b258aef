"""Turns a snapshot into the start of some copies, and one copy into a snapshot, by way of the batch's private world."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ecs_physics.arrays.batch.chains import with_points
from ecs_physics.arrays.batch.state import BatchState, Origin
from ecs_physics.components.shape import Shape, material_of
from ecs_physics.core.errors import InvalidValueError
from ecs_physics.core.layers import key_of
from ecs_physics.core.slot_table import SlotTable
from ecs_physics.engine.layout import MOTOR
from ecs_physics.engine.tables import BODY
from ecs_physics.runtime.simulation import WorldState
from ecs_physics.storage.records import BodyRecord, JointRecord
from ecs_physics.systems.bodies import BodySystem
from ecs_physics.systems.characters.system import CharacterSystem
from ecs_physics.systems.collision.contact_filter import ContactFilter
from ecs_physics.systems.joints import JointSystem
from ecs_physics.systems.motion import MotionSystem


def origin_of(batch: BatchState, state: WorldState) -> Origin:
    """Return the origin for a state, or raise if that differs from the batch in anything that the copies share."""
    first = batch.first.state
    tables: dict[str, tuple[Callable[[WorldState], SlotTable[Any]], Callable[[Any], object]]] = {
        "bodies, layers and shapes": (lambda each: each.record_of(BodySystem).bodies, _shared_of_body),
        "joints": (lambda each: each.record_of(JointSystem).joints, _shared_of_joint),
        "poses of its static bodies": (lambda each: each.record_of(MotionSystem).statics, _pose),
    }
    differences = [what for what, (table_of, key) in tables.items() if _differ(table_of(first), table_of(state), key)]
    differences += ["settings"] * (state.settings != first.settings) + ["characters"] * bool(
        state.record_of(CharacterSystem)
    )
    differences += ["matrix and pairs kept apart"] * (state.record_of(ContactFilter) != first.record_of(ContactFilter))
    if differences:
        raise InvalidValueError(
            f"snapshot must have the same {differences[0]} as the batch's world had; make a new batch"
        )
    batch.model.restore(state, {}, by_name=False)
    return batch.origin_for(state)


def _differ(one: SlotTable[Any], other: SlotTable[Any], key: Callable[[Any], object]) -> bool:
    pairs = ((one.get(slot), other.get(slot)) for slot in one.differences(other))
    return any(a is None or b is None or key(a) != key(b) for a, b in pairs)


def _shared_of_body(body: BodyRecord) -> object:
    options = body.options
    return (
        body.id,
        options.motion,
        options.enabled,
        options.collision_group,
        body.layer[0],
        body.shape and _by_value(body.shape),
    )


def _by_value(shape: Shape) -> object:
    """Layers are equal only to themselves, and each record has its own."""
    parts = [_by_value(part) if isinstance(part, Shape) else part for part in shape.parts]
    return parts, material_of(shape)._replace(layer=None), shape.layer and key_of(shape.layer)[0]


def _shared_of_joint(joint: JointRecord) -> object:
    return joint.tag, joint.a, joint.b, joint.frame


def _pose(row: bytes) -> object:
    return np.frombuffer(row, BODY)[["position", "angle"]].item()


def state_of_copy(batch: BatchState, index: int) -> WorldState:
    """Return the state of a world that was given the calls that one copy was given."""
    model, copies, origin = batch.model, batch.copies, batch.origins[index]
    model.restore(origin.state, {}, by_name=False)
    steps = int(copies.worlds["tick"][index]) - model.clock.step_count
    _change_bodies(batch, index)
    _change_joints(batch, index)
    block, rows = copies.save(index)
    model.space.take_over(block, rows, list(batch.points))
    model.forces.pushed = set(np.flatnonzero((rows["force"] != 0) | (rows["torque"] != 0)).tolist())
    for _ in range(steps):
        model.clock.tick(copies.settings.dt)
    if steps:
        model.log.latest, model.log.undelivered, model.log.departed = None, None, {}
    return model.capture()[0]


def _change_bodies(batch: BatchState, index: int) -> None:
    bodies, copies = batch.model.registry.bodies.by_slot, batch.copies
    for column, slot in enumerate(copies.slots.tolist()):
        body, mass, friction = (
            bodies[slot].handle,
            float(batch.masses[index, column]),
            float(copies.frictions[index, column]),
        )
        if mass != body.mass:
            body.mass = mass
            if bodies[slot].options.moment is not None and not body.fixed_rotation:
                body.moment = mass * float(batch.origins[index].gyrations[column])
        if friction >= 0 and body.shape:
            body.shape = _with_friction(body.shape, friction)
    for slot, (points, is_own) in batch.points.items():
        if is_own[index] and (shape := bodies[slot].shape):
            bodies[slot].handle.shape = with_points(shape, points[index])


def _with_friction(shape: Shape, friction: float) -> Shape:
    parts = [_with_friction(part, friction) if isinstance(part, Shape) else part for part in shape.parts]
    return shape.replace(parts=parts, friction=friction)


def _change_joints(batch: BatchState, index: int) -> None:
    system, copies = batch.model.joints, batch.copies
    for joint in batch.model.registry.joints.in_order():
        row, motor = copies.joints[index, joint.slot], joint.motor()
        if row["serial"] < 0:
            system.disconnect([joint])
        elif motor and copies.constraints["mode"][index, joint.slot, row["constraint_count"] - 1] == MOTOR:
            system.set_arguments(
                joint,
                joint.arguments | {"motor_speed": float(row["motor_speed"]), motor.effort: float(row["max_effort"])},
            )
