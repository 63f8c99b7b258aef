"""What gravity, forces, drag and walls do to a character's momentum in a step.

A force is split as a dynamic body's load is, so that one which follows the position adds no energy. Its steady part
is held through the step, and the rest is a kick at the start.
"""

import math

from ecs_physics.core.checks import LIMIT
from ecs_physics.core.elementary import decay
from ecs_physics.core.planar import dot, size
from ecs_physics.engine.character_tuning import FADED_SPEED, KNOCK_FADE, SAME_FORCE
from ecs_physics.engine.portable.characters.bodies import belt_of
from ecs_physics.engine.portable.characters.escapes import get_free_again
from ecs_physics.engine.portable.characters.momentum import across, add_momentum, mass_of_character, upward_part
from ecs_physics.engine.portable.characters.neighbours import slices_for
from ecs_physics.engine.portable.characters.state import Obstacle, Stride
from ecs_physics.engine.portable.characters.surroundings import velocity_of_obstacle
from ecs_physics.engine.portable.characters.walker import first_obstacle, is_alongside
from ecs_physics.engine.portable.dynamics.fields import immerse_character
from ecs_physics.engine.portable.dynamics.flight import flight_for
from ecs_physics.engine.portable.vector import clamped, linear, magnitude, over, times
from ecs_physics.engine.tuning import DUST, NEGLIGIBLE, RUNAWAY


def take_force(stride: Stride, mass: float) -> complex:
    """Use up the force on the character's body, and return the acceleration that is held."""
    row, body = stride.row, stride.actor.body.row
    force = body.force
    is_steady = magnitude(force - row.force) <= SAME_FORCE * magnitude(force)
    if is_steady or not force or not row.force or stride.old_ground:
        row.steady_force = force
    else:
        add_momentum(row, times(over(force - row.steady_force, mass), stride.dt), bool(stride.pull))
    row.force, body.force, body.load_age = force, 0j, 0.0
    return over(row.steady_force, mass)


def meet_fluids(stride: Stride, up: complex, mass: float) -> None:
    """Add buoyancy and drag to what acts on the character. As `linear_damping` does, drag spares its walk."""
    velocity = (stride.row.walk + stride.row.carried) + times(up, stride.row.rise)
    if immersion := immerse_character(stride.cast.world, stride.actor.body, mass, velocity, stride.dt):
        (rate, share), push = immersion.heave, linear(immersion.push)
        stride.flight = flight_for(rate * share, stride.dt)
        stride.acceleration += across(push, up)
        if share < 1:
            # The added inertia is only along gravity. This ends the step with the velocity that it would have without.
            own = flight_for(rate, stride.dt)
            gain = times(stride.row.carried, own.kept - stride.flight.kept) + times(stride.acceleration, own.p)
            stride.acceleration = over(gain, stride.flight.p)
        stride.sinking = (stride.sinking - upward_part(push, up)) * share


def start_flight(stride: Stride) -> bool:
    """Work out what acts on the character through the step. Return False if that would make it run away."""
    row, up = stride.row, stride.up if stride.pull else 0j
    if upward_part(row.carried, up) != 0:  # What it has carried from a ladder becomes a rise.
        carried, row.carried = row.carried, 0j
        add_momentum(row, carried, True)
    mass = mass_of_character(row, stride.actor.body.row)
    acceleration = take_force(stride, mass)
    stride.acceleration, stride.sinking = across(acceleration, up), size(stride.pull) - upward_part(acceleration, up)
    if stride.cast.world.fields:
        meet_fluids(stride, up, mass)
    gain = (abs(row.force.real) + abs(row.force.imag)) / mass * stride.dt
    return gain <= LIMIT and abs(row.carried.real) + abs(row.carried.imag) + abs(row.rise) <= RUNAWAY


def wanted_velocity(stride: Stride) -> complex:
    """Return its mean velocity in the step, but for its rise and its ground. The part along gravity is ignored."""
    row = stride.row
    coasted = times(row.carried, stride.flight.p) + times(stride.acceleration, stride.flight.q)
    return (row.walk + row.knock + stride.drift) + (over(coasted, stride.dt) + stride.restraint)


def rising_speed(stride: Stride) -> float:
    """Return its speed along up at the start of the step."""
    return stride.row.rise + upward_part(stride.row.knock + stride.row.inherited, stride.up)


def floor_to_walk_on(stride: Stride) -> complex:
    """Return the normal of the character's floor, or zero if it has none or is leaving it."""
    stays_down = stride.old_ground and rising_speed(stride) <= 0 and stride.sinking >= 0
    normal = stride.actor.last.ground_normal
    return normal if stride.pull and stays_down and stride.is_floor(normal) else 0j


def flight_height(stride: Stride) -> float:
    """Return what free flight gains in the step. The exact arc makes a jump just as high at any length of step."""
    row, dt, speed = stride.row, stride.dt, rising_speed(stride)
    free = row.rise * stride.flight.p + (speed - row.rise) * dt - stride.sinking * stride.flight.q
    lowest = -row.max_fall * dt
    if stride.sinking > 0 and speed - stride.sinking * dt < -row.max_fall:
        spare = max(speed + row.max_fall, 0.0)
        lowest += spare * spare / (2 * stride.sinking)
    height = max(free, lowest)
    if row.rise > 0 and not row.inherit:
        height -= dot(stride.carry, stride.up)  # A jump has the speed that was asked for, off a lift too.
    return min(height, stride.most_height)


def walking_rate(stride: Stride) -> float:
    """Return the acceleration of its walk."""
    return stride.row.air_acceleration if stride.pull and not floor_to_walk_on(stride) else stride.row.acceleration


def approach_move(stride: Stride) -> None:
    """Take the walk one step nearer to `move`."""
    row, up = stride.row, stride.up if stride.pull else 0j
    goal, walk, most_change = across(row.move, up), across(row.walk, up), walking_rate(stride) * stride.dt
    change = goal - walk
    row.walk = goal if size(change) <= most_change else walk + times(change, most_change / size(change))


def stopped_by(
    stride: Stride, velocity: complex, wall: Obstacle, spare: float = 0.0, *, ahead: bool = False
) -> complex:
    """Return a velocity without the part that runs into a wall or a ceiling, but for a `spare` speed.

    Another character may have yet to move, so it is taken to keep its velocity, unless this looks `ahead` for a crush.
    """
    outward = across(wall.normal, stride.up) if stride.pull else wall.normal
    if size(outward) <= NEGLIGIBLE or (stride.pull and stride.is_floor(wall.normal)):
        return velocity
    if not stride.is_ceiling(wall.normal):
        outward = over(outward, size(outward))
    closing = dot(velocity - velocity_of_obstacle(wall), outward)
    if not ahead and (other := stride.cast.actors.get(wall.body)):
        closing = max(closing, dot(velocity - other.last_velocity, outward))
    return velocity - times(outward, min(max(closing, min(dot(velocity, outward), 0.0)) + spare, 0.0))


def foresee_wall(stride: Stride) -> None:
    """Make a carry of the inherited velocity that a wall will stop in this step, if something fast is near.

    What keeps pace with the character then counts as moving against it, and so cannot pass through it at the wall.
    """
    row, move = stride.row, times(stride.row.inherited, stride.dt)
    if slices_for(stride.seeker, stride.position, move, 0j) == 1:
        return
    wall = first_obstacle(stride, stride.position, move, lambda each: is_alongside(stride, each))
    if wall and not stride.is_ceiling(wall.normal):
        kept = stopped_by(stride, row.inherited, wall, ahead=True)
        stride.carry += times(row.inherited - kept, stride.dt)
        row.inherited = kept


def end_flight(stride: Stride) -> None:
    """Apply the step's accelerations, and end the motion that a floor, a ceiling or a wall has stopped."""
    row, up, flight = stride.row, stride.up, stride.flight
    has_inertia = walking_rate(stride) < math.inf
    if not stride.pull:
        row.rise = 0.0
    elif stride.flies:
        row.inherited -= times(up, min(dot(row.inherited, up) + row.max_fall, 0.0))
        row.rise = max(row.rise * flight.kept - stride.sinking * flight.p, -row.max_fall - dot(row.inherited, up))
    else:
        row.rise, row.knock = 0.0, across(row.knock, up)
        if row.inherited and stride.blockers:
            row.inherited -= times(up, dot(row.inherited - velocity_of_obstacle(stride.blockers[-1]), up))
    row.carried = times(row.carried, flight.kept) + times(stride.acceleration, flight.p)
    # On the ground it keeps enough of its walk to tell a step from a wall.
    spare = stride.skin / 25 / stride.dt if stride.ground else 0.0
    for wall in stride.blockers:
        stopped = stopped_by(stride, row.carried, wall)
        if wall.is_loose:  # A light body takes only its share, as in a collision that does not bounce.
            own = mass_of_character(row, stride.actor.body.row)
            stopped += times(row.carried - stopped, own / (own + wall.body.row.mass))
        row.carried = stopped
        if has_inertia and not wall.is_loose:
            row.walk = stopped_by(stride, row.walk, wall, spare)


def meet_platforms(stride: Stride) -> None:
    """With an inherited velocity, lose that against walls, land on a floor that has caught up, and get free."""
    row = stride.row
    for wall in stride.blockers:
        if not stride.is_ceiling(wall.normal):
            row.inherited = stopped_by(stride, row.inherited, wall)
    velocity = stride.velocity + times(stride.pull, stride.dt)
    for floor in () if stride.ground else stride.touched:
        is_underfoot = floor.gap < stride.skin and stride.is_floor(floor.normal)
        if is_underfoot and dot(velocity_of_obstacle(floor) - velocity, floor.normal) > 0:
            stride.ground, row.rise = floor, 0.0
    if stride.touched and stride.touched[0].gap < stride.skin / 2:
        get_free_again(stride)


def match_ground(stride: Stride, ground: Obstacle) -> None:
    """On landing, carry only what goes beyond the velocity of the ground, which from now on takes it along."""
    row, speed = stride.row, size(stride.row.carried)
    if speed > 0:
        heading = over(row.carried, speed)
        deck = velocity_of_obstacle(ground) + belt_of(ground.body.row, ground.collider.piece, ground.normal)
        row.carried -= times(heading, clamped(dot(deck - row.inherited, heading), 0.0, speed))


def faded(stride: Stride, velocity: complex, least_speed: float) -> complex:
    """Return what a step leaves of a velocity that fades."""
    velocity = times(velocity, decay(KNOCK_FADE * stride.dt)) if velocity else 0j
    return velocity if size(velocity) > least_speed else 0j


def fade_momentum(stride: Stride) -> None:
    """Let a knock-back fade, and also what the character carries unless it is in the air."""
    row, least_speed = stride.row, FADED_SPEED * stride.unit
    if stride.ground and not stride.actor.ground:
        match_ground(stride, stride.ground)
    row.knock = faded(stride, row.knock, least_speed)
    if stride.ground or not stride.pull:
        is_driven = row.force or stride.acceleration or stride.tethers
        row.carried = faded(stride, row.carried, DUST * stride.unit if is_driven else least_speed)
