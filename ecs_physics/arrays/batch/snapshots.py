"""Turns a snapshot into the start of some copies, and one copy into a snapshot, by way of the batch's private world."""

import math

from ecs_physics.arrays.batch.differences import check_shared
from ecs_physics.arrays.batch.state import BatchState, Origin
from ecs_physics.arrays.batch.traits import KEPT_OPTIONS, shape_with
from ecs_physics.engine.copies import ORIGINAL
from ecs_physics.engine.layout import MOTOR, SERVO
from ecs_physics.runtime.simulation import WorldState
from ecs_physics.systems.bodies import BodySystem


def origin_of(batch: BatchState, state: WorldState) -> Origin:
    """Return the origin for a state, or raise if that differs from the batch in anything that the copies share."""
    check_shared(state, batch.first.state)
    batch.model.restore(state, {}, by_name=False)
    batch.forms.sweep()
    slots = state.record_of(BodySystem).bodies.differences(batch.first.state.record_of(BodySystem).bodies)
    return batch.origin_for(state, [slot for slot in slots if batch.copies.columns[slot] < 0])


def state_of_copy(batch: BatchState, index: int) -> WorldState:
    """Return the state of a world that was given the calls that one copy was given."""
    model, copies = batch.model, batch.copies
    model.restore(batch.origins[index], {}, by_name=False)
    steps = int(copies.worlds["tick"][index]) - model.clock.step_count
    gravity = complex(copies.worlds["gravity"][index])
    model.space.set_gravity((gravity.real, gravity.imag))
    _change_bodies(batch, index)
    _change_joints(batch, index)
    block, rows = copies.save(index)
    model.space.take_over(block, rows, list(copies.fixtures))
    model.space.has_loads = True
    for _ in range(steps):
        model.clock.tick(copies.settings.dt)
    if steps:
        model.log.forget()
    return model.capture()[0]


def _change_bodies(batch: BatchState, index: int) -> None:
    bodies, copies, forms = batch.model.registry.bodies.by_slot, batch.copies, batch.forms.all
    rows = copies.bodies[[*KEPT_OPTIONS, "disabled"]][index].tolist()
    shapes = {}
    for slot, traits, row in zip(copies.slots.tolist(), copies.traits[index].tolist(), rows, strict=True):
        (form, friction, restitution, mass, moment, centre), (linear, angular, fixed, disabled) = traits, row
        options = bodies[slot].options._replace(
            mass=None if math.isnan(mass) else mass,
            moment=None if math.isnan(moment) else moment,
            center_of_mass=None if math.isnan(centre.real) else (centre.real, centre.imag),
            linear_damping=linear,
            angular_damping=angular,
            fixed_rotation=bool(fixed),
            enabled=not disabled,
        )
        batch.model.lifecycle.set_options(bodies[slot], options)
        shapes[slot] = shape_with(forms[form].shape, friction, restitution)
    for slot, form in zip(copies.fixtures, copies.static_forms[index].tolist(), strict=True):
        shapes[slot] = batch.shapes[slot] if form == ORIGINAL else forms[form].whole()
    for slot, shape in shapes.items():
        if shape != bodies[slot].shape or (shape is not batch.shapes[slot] and copies.columns[slot] < 0):
            bodies[slot].handle.shape = shape


def _change_joints(batch: BatchState, index: int) -> None:
    system, copies = batch.model.joints, batch.copies
    for joint in batch.model.registry.joints.in_order():
        row, drive = copies.joints[index, joint.slot], joint.drive()
        if row["serial"] < 0:
            system.disconnect([joint])
        elif drive:
            modes, changes = copies.constraints["mode"][index, joint.slot, : row["constraint_count"]].tolist(), {}
            if MOTOR in modes:
                changes = {"motor_speed": float(row["motor_speed"]), drive.effort: float(row["max_effort"])}
            if SERVO in modes or joint.takes("steer"):
                changes["target" if SERVO in modes else "steer"] = float(row["target"])
            if changes:
                system.set_arguments(joint, joint.arguments | changes)
