"""Turns a snapshot into the start of some copies, and one copy into a snapshot, by way of the batch's private world."""

from ecs_physics.arrays.batch.chains import with_points
from ecs_physics.arrays.batch.differences import check_shared
from ecs_physics.arrays.batch.state import BatchState, Origin
from ecs_physics.components.shape import with_material
from ecs_physics.engine.layout import MOTOR, SERVO
from ecs_physics.runtime.simulation import WorldState


def origin_of(batch: BatchState, state: WorldState) -> Origin:
    """Return the origin for a state, or raise if that differs from the batch in anything that the copies share."""
    check_shared(state, batch.first.state)
    batch.model.restore(state, {}, by_name=False)
    return batch.origin_for(state)


def state_of_copy(batch: BatchState, index: int) -> WorldState:
    """Return the state of a world that was given the calls that one copy was given."""
    model, copies, origin = batch.model, batch.copies, batch.origins[index]
    model.restore(origin.state, {}, by_name=False)
    steps = int(copies.worlds["tick"][index]) - model.clock.step_count
    _change_bodies(batch, index)
    _change_joints(batch, index)
    block, rows = copies.save(index)
    model.space.take_over(block, rows, list(batch.points))
    model.space.has_loads = True
    for _ in range(steps):
        model.clock.tick(copies.settings.dt)
    if steps:
        model.log.forget()
    return model.capture()[0]


def _change_bodies(batch: BatchState, index: int) -> None:
    bodies, copies = batch.model.registry.bodies.by_slot, batch.copies
    for column, slot in enumerate(copies.slots.tolist()):
        body, friction = bodies[slot].handle, float(copies.frictions[index, column])
        if (mass := float(batch.masses[index, column])) != body.mass:
            body.mass = mass
        if bodies[slot].options.has_moment():
            body.moment = float(batch.moments[index, column])
        if friction >= 0 and body.shape:
            body.shape = with_material(body.shape, friction=friction)
    for slot, (points, is_own) in batch.points.items():
        if is_own[index] and (shape := bodies[slot].shape):
            bodies[slot].handle.shape = with_points(shape, points[index])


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
