"""Applies the forces and torques that users give. A body's force and torque together are its *load*.

A load is sampled at the start of a step. Held for the whole step it would lag by half of one, and a load that follows
the position would pump energy into its own swing. Given as one kick at the start it would not, which is the symplectic
Euler method. But a kick is no match for gravity or friction, which act all through the step.

So a load is split. Its steady part is held, and only the change from that is a kick. The steady part is the load as it
began, or as it was when the body had last been in balance for `BALANCE_TIME`. A body is in balance while its velocity
changes by far less than its kick. However the load is split, the step's impulse is the load times the step.
"""

from ecs_physics.core.planar import dot
from ecs_physics.engine.layout import BodyRow
from ecs_physics.engine.portable.body import Body, square_gyration, square_speed
from ecs_physics.engine.portable.vector import ANGULAR, STILL, Twist, clamped, linear, times, twist, twist_plus
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.status import JOINTED, PUSHED
from ecs_physics.engine.tuning import (
    BALANCE,
    BALANCE_TIME,
    JUST_BEGUN,
    MOST_STRETCH,
    RISING_SHARE,
    SETTLED_SPEED,
    STALLED_SPEED,
)


def is_loaded(row: BodyRow) -> bool:
    """Return whether a body has a force or a torque."""
    return row.force != 0 or row.torque != 0


def acceleration_by(row: BodyRow, force: complex, torque: float) -> Twist:
    """Return the acceleration that a load gives a body."""
    return twist(times(force, row.inverse_mass), torque * row.inverse_moment if row.inverse_moment > 0 else 0.0)


def steady_acceleration(row: BodyRow) -> Twist:
    """Return the acceleration by the stored steady part of a body's load."""
    return acceleration_by(row, row.steady_force, row.steady_torque)


def change_since_steady(row: BodyRow) -> Twist:
    """Return the acceleration by how much a body's load differs from its stored steady part."""
    return acceleration_by(row, row.force - row.steady_force, row.torque - row.steady_torque)


def rises_from_nothing(row: BodyRow) -> bool:
    """Return whether a load has changed much in its second step, as that of water or of a soft wall does."""
    if row.balanced_for != JUST_BEGUN:
        return False
    square_change = square_speed(row, change_since_steady(row))
    return square_change / (RISING_SHARE * RISING_SHARE) > square_speed(row, steady_acceleration(row))


def has_just_begun(world: World, row: BodyRow) -> bool:
    """Return whether a body had no load in the last step."""
    return row.loaded_at != world.settings.tick + 1


def load_change(world: World, row: BodyRow) -> Twist:
    """Return the acceleration by the part of a body's load that is not steady."""
    if has_just_begun(world, row) or row.balanced_for >= BALANCE_TIME:
        return STILL
    return acceleration_by(row, row.force, row.torque) if rises_from_nothing(row) else change_since_steady(row)


def kick_body(world: World, body: Body) -> None:
    """Give a body that has been started the kick of a whole step."""
    body.velocity = twist_plus(body.velocity, load_change(world, body.row), 1 / world.steps_a_second)
    body.start.velocity = body.velocity


def make_up_for_age(world: World, body: Body, dt: float) -> None:
    """Move a body as far as its kick would have, had that come when its load was sampled.

    The same goes for the first step of a load that has proved to rise from nothing, which was held and so lagged by
    half a step. A body that is not free to move that way goes further, or less far, along the path that it has.
    """
    row, shift = body.row, body.shift
    owed = twist_plus(STILL, load_change(world, row), row.load_age)
    if not has_just_begun(world, row) and rises_from_nothing(row):
        owed = twist_plus(owed, steady_acceleration(row), 0.5)
    if owed == STILL:
        return
    square_time = dt / world.steps_a_second
    square_shift = square_speed(row, shift)
    if not body.status & (PUSHED | JOINTED):
        body.shift = twist_plus(shift, owed, square_time)
    elif square_shift > 0:
        along = dot(linear(owed), linear(shift)) + owed[ANGULAR] * shift[ANGULAR] * square_gyration(row)
        body.shift = twist_plus(shift, shift, clamped(along * square_time / square_shift, -MOST_STRETCH, MOST_STRETCH))


def is_in_balance(world: World, body: Body, dt: float) -> bool:
    """Return whether a body's velocity has changed by far less in this step than its kick alone would have made it."""
    row = body.row
    # Contacts give a little as their load changes.
    noise = (SETTLED_SPEED if body.status & PUSHED else STALLED_SPEED) * world.settings.unit * dt
    gained = twist_plus(twist(row.velocity, row.spin), body.step_velocity, -1.0)
    square_kick = 0.0 if has_just_begun(world, row) else square_speed(row, change_since_steady(row)) * (dt * dt)
    return square_speed(row, gained) <= BALANCE * BALANCE * square_kick + noise * noise


def settle_load(world: World, body: Body) -> None:
    """Work out which part of a body's load is steady in its next step."""
    row, dt = body.row, 1 / world.steps_a_second
    is_new = has_just_begun(world, row)
    is_balanced = is_in_balance(world, body, dt)
    if is_new or row.balanced_for >= BALANCE_TIME:
        row.steady_force, row.steady_torque = row.force, row.torque
        row.balanced_for = BALANCE_TIME if is_balanced else JUST_BEGUN if is_new else 0.0
    else:
        if rises_from_nothing(row):
            row.steady_force, row.steady_torque = 0j, 0.0
        row.balanced_for = max(row.balanced_for, 0.0) + dt if is_balanced else 0.0
    row.loaded_at = world.settings.tick + 2  # That is the tick after the next step.


def use_up_loads(world: World) -> None:
    """Clear the loads at the end of a step, before its tick is counted."""
    for body in world.loaded:
        if is_loaded(body.row):
            settle_load(world, body)
        body.row.force, body.row.torque, body.row.load_age = 0j, 0.0, 0.0
