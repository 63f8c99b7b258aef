"""Takes the active bodies into an engine step, moves them, and puts the result in their rows.

In an engine step a body is *started*, which notes its pose, its velocity and its acceleration. It then gets a shift,
from the solver or else from its free flight, and is *placed* at the end of that. A sweep may place it again.

A body that gets too far or too fast, or has a NaN, has *run away*. It is put to rest where it started.
"""

from ecs_physics.core.checks import LIMIT
from ecs_physics.core.planar import size, turned
from ecs_physics.engine.layout import DYNAMIC
from ecs_physics.engine.portable.body import Body, leeway_for, start_of, sunk_of
from ecs_physics.engine.portable.collision.broadphase import fit_boxes
from ecs_physics.engine.portable.dynamics.flight import flight_for
from ecs_physics.engine.portable.dynamics.immersion import float_freely
from ecs_physics.engine.portable.dynamics.loads import (
    acceleration_by,
    is_loaded,
    kick_body,
    load_change,
    make_up_for_age,
)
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
    IMMERSED,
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


def is_overdriven(velocity: Twist) -> bool:
    """Return whether a velocity is beyond any that a user could set."""
    return max(map(abs, velocity)) > LIMIT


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
    """Keep what a body was at the start of the whole step, unless an earlier engine step has."""
    row = body.row
    if row.moved_at != world.settings.tick + 1:
        row.moved_at = world.settings.tick + 1
        row.previous_position, row.previous_angle = row.position, row.angle
        body.step_velocity = twist(row.velocity, row.spin)
        if is_loaded(row):
            world.loaded.append(body)


def start_body(world: World, body: Body, dt: float) -> None:
    """Note where a body starts an engine step, and how gravity and the steady part of its load accelerate it."""
    row, settings = body.row, world.settings
    body.status |= STARTED
    body.velocity, body.shift = twist(row.velocity, row.spin), STILL
    start = body.start = start_of(body)
    note_start(world, body)
    if row.motion == DYNAMIC:
        x, y, angular = acceleration_by(row, row.force, row.torque)
        gravity = times(settings.gravity, row.gravity_scale)
        start.acceleration = gravity.real + x, gravity.imag + y, angular
    # Caught here, a huge force reaches no other body.
    after = twist_plus(start.velocity, start.acceleration, dt)
    if not is_within_limits(row.position, after) or (is_loaded(row) and is_overdriven(after)):
        put_to_rest(world, body)
    elif is_loaded(row):
        start.acceleration = twist_plus(start.acceleration, load_change(world, row), -1.0)


def fly_freely(body: Body, dt: float) -> None:
    """Give a body that has neither contacts nor joints its exact arc. A kinematic body has no damping."""
    v, a = body.start.velocity, body.start.acceleration
    is_damped = body.status & DAMPED
    along = flight_for(body.row.linear_damping if is_damped else 0.0, dt)
    around = flight_for(body.row.angular_damping if is_damped else 0.0, dt)
    body.velocity = (
        v[0] * along.kept + a[0] * along.p,
        v[1] * along.kept + a[1] * along.p,
        v[ANGULAR] * around.kept + a[ANGULAR] * around.p,
    )
    body.shift = (
        v[0] * along.p + a[0] * along.q,
        v[1] * along.p + a[1] * along.q,
        v[ANGULAR] * around.p + a[ANGULAR] * around.q,
    )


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
    swing = turned(row.centre, start.rotation) - centre  # The origin swings round the centre of mass.
    row.position = start.position + (linear(body.shift) + swing) + 0j
    body.frame = Pose(centre + row.position, row.rotation)
    store_velocity(world, body)
    fit_boxes(world, body)


def make_up_lag(body: Body, dt: float) -> None:
    """Add the time that a sweep took from a body's last step.

    A body loses that time if it has a joint, or if something pushes it that moves and has another time to make up.
    """
    lag = body.row.lag
    body.row.lag = 0.0
    if body.status & JOINTED or (body.status & COUPLED and body.status & OUT_OF_STEP):
        return
    time = lag * dt
    acceleration = STILL if body.status & PUSHED else body.start.acceleration
    body.shift = twist_plus(body.shift, twist_plus(body.velocity, acceleration, time / 2), time)
    body.velocity = twist_plus(body.velocity, acceleration, time)
    body.start.span = 1 + lag


def has_run_away(body: Body) -> bool:
    """Return whether a body has run away, or would by its shift."""
    return (
        bool(body.status & RAN_AWAY)
        or not is_within_limits(body.start.position + linear(body.shift), body.velocity)
        or not abs(body.start.angle + body.shift[ANGULAR]) <= RUNAWAY
    )


def note_sweeps(world: World, body: Body) -> None:
    """Set the bits of status that say against what a body must be swept."""
    travel = size(linear(body.shift)) + abs(body.shift[ANGULAR]) * body.reach
    if travel > unswept_travel(world, body):
        body.status |= SPEEDY
    if sunk_of(body) > body.inner_radius / 2:
        body.status |= MUST_SWEEP
    # Each body of a pair may use half of their leeway.
    leeway = leeway_for(body.inner_radius, world.settings.unit, is_lively=False)
    may_pass_through = travel > leeway / 2 or body.status & (MUST_SWEEP | BULLET)
    if body.status & MOVABLE and may_pass_through:
        body.status |= BRISK


def move_body(world: World, body: Body, dt: float, is_first_engine_step: bool) -> None:
    """Move one body. One that the solver had no use for is started here."""
    if not body.status & STARTED:
        start_body(world, body, dt)
        if is_first_engine_step and is_loaded(body.row):
            kick_body(world, body)
    # A kinematic body's move is exact, whether it has contacts or not.
    is_solved = body.status & IN_SOLVER and body.status & MOVABLE
    if not is_solved:
        if body.status & IMMERSED:
            float_freely(world, body, dt)
        else:
            fly_freely(body, dt)
        body.row.effort_level = 0
    if is_loaded(body.row):
        make_up_for_age(world, body, dt)
    if body.row.lag != 0:
        make_up_lag(body, dt)
    if has_run_away(body):
        put_to_rest(world, body)
    x, y, turn = body.shift
    body.shift = x, y, without_dust(turn, DUST * dt)
    note_sweeps(world, body)
    if body.status & JOINTED:
        look_ahead(world, body, dt)
    place_body(world, body)


def move_bodies(world: World, dt: float, is_first_engine_step: bool) -> None:
    """Move every active body, after the solver."""
    for body in world.active:
        move_body(world, body, dt, is_first_engine_step)
