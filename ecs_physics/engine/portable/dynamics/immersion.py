"""Moves the bodies that are in fluids. `fluids.py` has the equations."""

from ecs_physics.core.planar import turned
from ecs_physics.engine.layout import ContactRow
from ecs_physics.engine.portable.body import Body, mass_with_figure, square_speed
from ecs_physics.engine.portable.dynamics.field_state import Immersion, Resistance
from ecs_physics.engine.portable.dynamics.flight import Flight, flight_for
from ecs_physics.engine.portable.dynamics.shorthand import can_push, last_impulse_of
from ecs_physics.engine.portable.vector import ANGULAR, Twist, linear, times, turned_back, twist, twist_plus
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.status import MOVABLE
from ecs_physics.engine.tuning import DRIFT_SPEED, IDLE_TIME, PUSH_OUT_SPEED


def travel_in(flight: Flight, speed: float, acceleration: float) -> tuple[float, float]:
    """Return the speed after a flight, and the shift."""
    return speed * flight.kept + acceleration * flight.p, speed * flight.p + acceleration * flight.q


def travel_against(resistance: Resistance, speed: float, push: float, dt: float) -> tuple[float, float]:
    """Return the speed after an engine step, and the shift."""
    return travel_in(flight_for(resistance.rate * resistance.share, dt), speed, push * resistance.share)


def path_through(immersion: Immersion, start: Twist, dt: float) -> tuple[Twist, Twist]:
    """Return the exact velocity and shift of a free body that starts at a velocity."""
    # The x of these is up.
    velocity, push = turned_back(linear(start), immersion.up), turned_back(linear(immersion.push), immersion.up)
    across = travel_in(flight_for(immersion.heave.rate, dt), velocity.imag, push.imag)
    up = travel_against(immersion.heave, velocity.real, push.real, dt)
    turn = travel_against(immersion.turn, start[ANGULAR], immersion.push[ANGULAR], dt)
    return (
        twist(turned(complex(up[0], across[0]), immersion.up), turn[0]),
        twist(turned(complex(up[1], across[1]), immersion.up), turn[1]),
    )


def float_freely(world: World, body: Body, dt: float) -> None:
    """Give a body that has neither contacts nor joints its path through the fields."""
    immersion, start = world.immersions[body], body.start.velocity
    if immersion.path and immersion.path.before == start:
        _, body.velocity, body.shift = immersion.path
    else:
        body.velocity, body.shift = path_through(immersion, start, dt)


def share_in_solver(resistance: Resistance, dt: float) -> float:
    """Return a body's own inertia as a share of what the solvers give it."""
    rate, share = resistance
    return 2 / (rate * dt) if rate * share * dt > 2 else share


def add_inertia(world: World, dt: float) -> None:
    """Give the immersed bodies the inertia, the acceleration and the damping that the solvers use."""
    for body, immersion in world.immersions.items():
        row = body.row
        heave, turn = immersion.heave, immersion.turn
        along, around = share_in_solver(heave, dt), share_in_solver(turn, dt)
        immersion.acceleration = twist(times(linear(immersion.push), along), immersion.push[ANGULAR] * around)
        immersion.damping = heave.rate * along, heave.rate * along, turn.rate * around
        immersion.has_added_inertia = min(along, around) < 1
        immersion.inverse_mass, immersion.inverse_moment = row.inverse_mass, row.inverse_moment
        row.inverse_mass *= along
        row.inverse_moment *= around


def limit_warm_start(world: World, contact: ContactRow, a: Body, b: Body) -> None:
    """Cut down a warm start that was for added inertia. That may be gone in the next step, and it would be a shot."""
    mass = mass_with_figure(b) + (mass_with_figure(a) if a.status & MOVABLE else 0.0)
    limit = mass * PUSH_OUT_SPEED * world.settings.unit
    if last_impulse_of(contact) > limit:
        share = limit / last_impulse_of(contact)
        contact.impulse_0 *= share
        contact.impulse_1 *= share
        contact.friction_impulse *= share


def remove_inertia(world: World) -> None:
    """Give the immersed bodies their own inertia back."""
    for body, immersion in world.immersions.items():
        body.row.inverse_mass, body.row.inverse_moment = immersion.inverse_mass, immersion.inverse_moment
    light = {body.slot for body, immersion in world.immersions.items() if immersion.has_added_inertia}
    for contact in world.contacts if light else ():
        if can_push(world, contact) and (contact.a in light or contact.b in light):
            limit_warm_start(world, contact, world.bodies[contact.a], world.bodies[contact.b])


def floats_at_rest(world: World, body: Body, dt: float) -> bool:
    """Return whether a fluid holds a body still. It does not if that drifts slowly, or is at the top of a bob."""
    row, limit = body.row, DRIFT_SPEED * world.settings.unit
    velocity = twist(row.velocity, row.spin)
    gain, gain_limit = (
        twist_plus(velocity, body.start.velocity, -1.0),
        limit * dt / (IDLE_TIME * world.settings.engine_steps),
    )
    return square_speed(row, velocity) <= limit * limit and square_speed(row, gain) <= gain_limit * gain_limit
