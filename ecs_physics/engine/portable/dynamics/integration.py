"""Takes the active bodies into an engine step, moves them, and puts the result in their rows."""

from ecs_physics.core.checks import LIMIT
from ecs_physics.core.elementary import decay
from ecs_physics.core.planar import size, turned
from ecs_physics.engine.layout import DYNAMIC
from ecs_physics.engine.portable.body import Body, Start, leeway_for, sunk_of
from ecs_physics.engine.portable.collision.broadphase import fit_boxes
from ecs_physics.engine.portable.dynamics.loads import is_loaded, kick_body, load_change, make_up_for_age
from ecs_physics.engine.portable.vector import (
    ANGULAR,
    STILL,
    Pose,
    Twist,
    linear,
    rotation_by,
    times,
    twist,
    twist_plus,
)
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.status import (
    BRISK,
    BULLET,
    COUPLED,
    DAMPED,
    IN_SOLVER,
    JOINTED,
    MOVABLE,
    MUST_SWEEP,
    OUT_OF_STEP,
    PUSHED,
    RAN_AWAY,
    SPEEDY,
    STARTED,
)
from ecs_physics.engine.tuning import DUST, FAST, MOST_LOOKAHEAD, RUNAWAY


def without_dust(speed: float, dust: float) -> float:
    """Return a speed, or zero if it is so low that it is only rounding."""
    return 0.0 if abs(speed) < dust else speed


def is_within_limits(position: complex, velocity: Twist) -> bool:
    """Return whether a body has not run away. One with a NaN has."""
    return abs(position.real) + abs(position.imag) + abs(velocity[0]) + abs(velocity[1]) + abs(velocity[2]) <= RUNAWAY


def unswept_travel(world: World, body: Body) -> float:
    """Return how far a body may move against another in a step without a sweep."""
    return min(FAST * world.settings.unit, body.inner_radius / 2)


def put_to_rest(world: World, body: Body) -> None:
    """Stop a body that has run away, where it was at the start of the engine step."""
    if not body.status & RAN_AWAY:
        world.runaways.append(body)
    body.status |= RAN_AWAY
    row = body.row
    row.force = row.slow_velocity = 0j
    row.loaded_at = 0
    row.torque = row.lag = row.slow_spin = row.stiffening = row.last_stiffening = 0.0
    body.velocity = body.shift = body.start.velocity = body.start.acceleration = STILL


def note_start(world: World, body: Body) -> None:
    """Keep what a body was at the start of the step."""
    row = body.row
    if row.moved_at != world.settings.tick + 1:
        row.moved_at, row.previous_position, row.previous_angle = world.settings.tick + 1, row.position, row.angle
        body.step_velocity = twist(row.velocity, row.spin)
        if is_loaded(row):
            world.loaded.append(body)


def start_body(world: World, body: Body, dt: float) -> None:
    """Note where a body starts an engine step, and how gravity and its forces accelerate it."""
    row, settings = body.row, world.settings
    body.status |= STARTED
    body.velocity, body.shift = twist(row.velocity, row.spin), STILL
    start = body.start = Start(body.velocity, STILL, row.position, body.frame.point, row.rotation, row.angle)
    note_start(world, body)
    if row.motion == DYNAMIC:
        along = times(settings.gravity, row.gravity_scale) + times(row.force, row.inverse_mass)
        start.acceleration = twist(along, row.torque * row.inverse_moment if row.inverse_moment > 0 else 0.0)
    # Caught here, a huge force reaches no other body.
    after = twist_plus(start.velocity, start.acceleration, dt)
    if not is_within_limits(row.position, after) or (is_loaded(row) and max(map(abs, after)) > LIMIT):
        put_to_rest(world, body)
    if is_loaded(row):
        start.acceleration = twist_plus(start.acceleration, load_change(world, row), -1.0)


def flight_for(damping: float, dt: float) -> tuple[float, float, float]:
    """Return the factors k, p and q of a free flight under an acceleration a and a damping c.

    v(t) = v k + a p,   x(t) = v p + a q,   where k = exp(-c t),  p = (1 - k) / c  and  q = (t - p) / c.
    """
    if damping == 0:
        return 1.0, dt, dt * dt / 2
    exponent = damping * dt
    kept = decay(exponent)
    if exponent < 1e-3:  # The closed forms lose their digits as the damping goes to zero.
        return kept, dt * (1 - exponent / 2 * (1 - exponent / 3)), dt * dt / 2 * (1 - exponent / 3 * (1 - exponent / 4))
    p = (1 - kept) / damping
    return kept, p, (dt - p) / damping


def fly_freely(body: Body, dt: float) -> None:
    """Move a body that has neither contacts nor joints along its exact arc. A kinematic body has no damping."""
    (vx, vy, spin), (ax, ay, spin_up) = body.start.velocity, body.start.acceleration
    damped = body.status & DAMPED
    kept, p, q = flight_for(body.row.linear_damping if damped else 0.0, dt)
    spin_kept, spin_p, spin_q = flight_for(body.row.angular_damping if damped else 0.0, dt)
    body.velocity = vx * kept + ax * p, vy * kept + ay * p, spin * spin_kept + spin_up * spin_p
    body.shift = vx * p + ax * q, vy * p + ay * q, spin * spin_p + spin_up * spin_q


def look_ahead(world: World, body: Body, dt: float) -> None:
    """Grow a jointed body's margin by its travel in a step, since a sweep would open its joints."""
    speed = size(linear(body.velocity)) + abs(body.velocity[ANGULAR]) * body.reach
    body.lookahead = min(speed * dt, MOST_LOOKAHEAD * world.settings.unit)


def store_velocity(world: World, body: Body) -> None:
    """Put a body's velocity in its row."""
    if body.status & RAN_AWAY or not is_within_limits(0j, body.velocity):
        put_to_rest(world, body)
    (x, y, spin), dust = body.velocity, DUST * world.settings.unit
    body.velocity = without_dust(x, dust), without_dust(y, dust), without_dust(spin, DUST)
    body.row.velocity, body.row.spin = linear(body.velocity), body.velocity[ANGULAR]


def place_body(world: World, body: Body) -> None:
    """Put a body at the end of its shift, with the velocity that it has there. Adding zero turns -0.0 into 0.0."""
    row, start, turn = body.row, body.start, body.shift[ANGULAR]
    if not body.status & STARTED:  # It has woken in this step.
        note_start(world, body)
    row.angle = start.angle + turn + 0.0
    row.rotation = rotation_by(row.angle) if turn != 0 else start.rotation
    centre = turned(row.centre, row.rotation)
    swung = turned(row.centre, start.rotation) - centre
    row.position = start.position + (linear(body.shift) + swung) + 0j
    body.frame = Pose(centre + row.position, row.rotation)
    store_velocity(world, body)
    fit_boxes(world, body)


def make_up_lag(body: Body, dt: float) -> None:
    """Add the time that a sweep took from a body's last step, unless others without it go by where the body is."""
    lag, body.row.lag = body.row.lag, 0.0
    if body.status & JOINTED or (body.status & COUPLED and body.status & OUT_OF_STEP):
        return
    time, gain = lag * dt, STILL if body.status & PUSHED else body.start.acceleration
    body.shift = twist_plus(body.shift, twist_plus(body.velocity, gain, time / 2), time)
    body.velocity = twist_plus(body.velocity, gain, time)
    body.start.span = 1 + lag


def move_bodies(world: World, dt: float, first_engine_step: bool) -> None:
    """Move every active body after the solver, and note which may need a sweep."""
    for body in world.active:
        if not body.status & STARTED:
            start_body(world, body, dt)
            if first_engine_step and is_loaded(body.row):
                kick_body(world, body)
        if not (body.status & IN_SOLVER and body.status & MOVABLE):
            fly_freely(body, dt)  # A kinematic body's move is exact, whether it has contacts or not.
            body.row.effort_level = 0
        if is_loaded(body.row):
            make_up_for_age(world, body, dt)
        if body.row.lag != 0:
            make_up_lag(body, dt)
        if (
            body.status & RAN_AWAY
            or not is_within_limits(body.start.position + linear(body.shift), body.velocity)
            or not abs(body.start.angle + body.shift[ANGULAR]) <= RUNAWAY
        ):
            put_to_rest(world, body)
        body.shift = twist(linear(body.shift), without_dust(body.shift[ANGULAR], DUST * dt))
        travel = size(linear(body.shift)) + abs(body.shift[ANGULAR]) * body.reach
        if travel > unswept_travel(world, body):
            body.status |= SPEEDY
        if sunk_of(body) > body.inner_radius / 2:
            body.status |= MUST_SWEEP
        if body.status & JOINTED:
            look_ahead(world, body, dt)
        leeway = leeway_for(body.inner_radius, world.settings.unit, is_lively=False)
        if body.status & MOVABLE and (travel > leeway / 2 or body.status & (MUST_SWEEP | BULLET)):
            body.status |= BRISK
        place_body(world, body)
