"""Keeps fast bodies from passing through walls. A wall is any solid piece of a static or kinematic body.

The solver sees only contacts that are already within the margin, so a fast body can jump over a thin wall in one step.
This stage runs after the solver, when every body has been placed at the end of its `Path`. It shortens or bends the
paths that go into walls, and places those bodies again. A wall's own path never changes.

A body is followed leg by leg. `wall_hits.py` finds the first hit on what is left of its path, and the body then does
one of three things, after which the rest is searched again:

- It stops, a little way inside the wall, and rides along with the wall if that moves. The narrowphase comes next and
  finds the contact, and the bounce is left to `dynamics/impacts.py`.
- It slides on along the wall, as a ball does in a bowl. That is for a glancing hit by a body that is already pressed
  against something, which would stutter if it were stopped at every step.
- The end of its path is pushed out of the wall. That is for a piece that starts in contact and would sink deep.

Time is a share of a path, from 0 to 1. A hit's normal points out of the wall, at the body.
"""

import math
from dataclasses import dataclass, replace

from ecs_physics.core.planar import dot, size, turned
from ecs_physics.engine.layout import DYNAMIC, KINEMATIC, STATIC
from ecs_physics.engine.portable.body import Backing, Body, Collider, back_with
from ecs_physics.engine.portable.collision.broadphase import find_colliders, may_collide
from ecs_physics.engine.portable.collision.materials import restitution_between
from ecs_physics.engine.portable.collision.pairs import check_limit
from ecs_physics.engine.portable.collision.reports import BriefTouch, report_pass
from ecs_physics.engine.portable.collision.time_of_impact import Path, path_from, path_of
from ecs_physics.engine.portable.collision.wall_hits import (
    RUNS_IN,
    SINKS_IN,
    TURNS_IN,
    WallHit,
    first_wall_hit,
    takes_centroid_into_wall,
)
from ecs_physics.engine.portable.dynamics.integration import place_body
from ecs_physics.engine.portable.dynamics.sleep import wake_body
from ecs_physics.engine.portable.piece import reach_from
from ecs_physics.engine.portable.vector import (
    ANGULAR,
    STILL,
    boxes_meet,
    divide,
    linear,
    rotation_by,
    times,
    twist,
    twist_plus,
    velocity_at,
)
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.status import (
    ASLEEP,
    BACKED,
    BRISK,
    COUPLED,
    JOINTED,
    MOVABLE,
    MUST_SWEEP,
    PUSHED,
    SPEEDY,
    TO_SWEEP,
)
from ecs_physics.engine.tuning import GLANCING, MOST_LEGS, MOST_UNTURNS, STILL_MASS, WIDE_TURN


@dataclass(slots=True)
class Sweep:
    """This is one body on its way from hit to hit."""

    body: Body
    path: Path
    """This is what is left of its move."""
    elapsed: float = 0.0
    """This share of the step has passed where that starts."""


def postpone_rest_of_move(body: Body, elapsed: float) -> None:
    """Have a body that stops when this share of the step has passed make up the rest in its next move, as its `lag`.

    So a bouncing ball keeps time. One that moves with others would leave them behind, and just loses the time.
    """
    start = body.start
    if body.status & (COUPLED | JOINTED):
        return
    if not body.status & PUSHED:
        # In free flight it has gained only that share of the step's speed so far: v = v0 + elapsed (v1 - v0).
        gain = twist_plus(body.velocity, start.velocity, -1.0)
        body.velocity = twist_plus(start.velocity, gain, elapsed)
    body.row.lag = min(body.row.lag + (1 - elapsed) * start.span, 1.0)
    start.span *= elapsed


def ride_along(body: Body, path: Path, carrier: Collider, carrier_path: Path) -> Path:
    """Return a body's path as if it were fixed to a carrier. Both paths start at the same moment.

    With r from the carrier's centre to the body's, and R the carrier's turn, shift = carrier's shift + R r - r.
    """
    # A disc that spins about its own centre covers no new ground.
    if carrier_path.turn == 0 or reach_from(carrier.piece, carrier_path.local_centre) == 0:
        return replace(path, shift=carrier_path.shift, turn=0.0)
    lever = path.centre - carrier_path.centre
    shift = carrier_path.shift + (turned(lever, rotation_by(carrier_path.turn)) - lever)
    return replace(path, shift=shift, turn=carrier_path.turn if body.row.inverse_moment > 0 else 0.0)


def push_out(path: Path, hit: WallHit, depth: float) -> Path:
    """Return a path whose end is moved out of a wall by a depth."""
    return replace(path, shift=path.shift + times(hit.impact.normal, depth))


def deflect(world: World, sweep: Sweep, hit: WallHit) -> None:
    """Take out of a body's velocity the part that heads into the wall."""
    body, wall, normal = sweep.body, hit.wall.body, hit.impact.normal
    wall_velocity = velocity_at(wall.velocity, sweep.path.centre - wall.frame.point)
    closing = dot(wall_velocity - linear(body.velocity), normal)
    if closing <= 0:
        return
    if hit.kind == RUNS_IN:
        # The body may have slid off this wall by the end of the step, and then no contact would tell of the touch.
        impulse = divide(closing, body.row.inverse_mass)
        touch = BriefTouch(hit.impact.point, normal, speed=closing, impulse=impulse, time=sweep.elapsed)
        report_pass(world, hit.wall, hit.own, touch)
    body.velocity = twist(linear(body.velocity) + times(normal, closing), body.velocity[ANGULAR])


def is_bouncy(world: World, hit: WallHit) -> bool:
    """Return whether the two pieces of a hit have any restitution."""
    return restitution_between(world, hit.own, hit.wall) > 0


def should_slide(world: World, body: Body, hit: WallHit, travel: complex, dt: float) -> bool:
    """Return whether a body slides on from a hit. `travel` is how far it would move against the wall in a step."""
    inward = -dot(travel, hit.impact.normal)
    is_pressed = bool(body.status & (PUSHED | JOINTED))
    is_glancing = 0 < inward <= GLANCING * size(travel)
    bounces = is_bouncy(world, hit) and inward >= world.settings.bounce_speed * dt
    is_wedged = dot(hit.contact_normals, hit.impact.normal) < 0  # It would slide into the other side.
    return hit.kind == RUNS_IN and is_pressed and is_glancing and not bounces and not is_wedged


def respond_to_hit(world: World, sweep: Sweep, hit: WallHit, dt: float) -> bool:
    """Take a body up to a hit, and give it a path on from there. Return False if it has stopped for this step."""
    impact = hit.impact
    if hit.kind == SINKS_IN:
        # No time passes, so the whole leg is searched again. A bouncy body keeps its speed for the bounce.
        sweep.path = push_out(sweep.path, hit, -impact.gap)
        if not is_bouncy(world, hit):
            deflect(world, sweep, hit)
        return True

    # From the moment of the hit there are two ways on: as the body was going, or with the wall.
    wall_path = path_of(hit.wall.body)
    time_left = 1 - sweep.elapsed
    travel = times(sweep.path.shift, 1 / time_left) - wall_path.shift
    sweep.elapsed += time_left * impact.time
    onward = path_from(sweep.path, impact.time)
    riding = ride_along(sweep.body, onward, hit.wall, path_from(wall_path, sweep.elapsed))

    depth_onward = -dot(onward.shift - riding.shift, impact.normal)  # How much deeper it would end.
    if depth_onward > 0 and should_slide(world, sweep.body, hit, travel, dt):
        sweep.path = push_out(onward, hit, depth_onward - impact.gap)
        deflect(world, sweep, hit)
        return True

    sweep.path = riding
    if hit.kind == TURNS_IN and impact.time == 0:
        # It is too deep to turn at all, so it spends the step on coming out.
        sweep.path = push_out(riding, hit, -impact.gap)
        return True
    is_carried = riding.shift != 0 or riding.turn != 0
    if not is_carried:
        postpone_rest_of_move(sweep.body, sweep.elapsed)
    return is_carried


def note_hit(body: Body, hit: WallHit) -> None:
    """Tell `yielding.py` that a body's path has changed, and that it cannot be pushed back towards this wall."""
    is_wall_still = hit.wall.body.shift == STILL
    back_with(body, Backing(hit.impact.normal, STILL_MASS if is_wall_still else math.inf))
    body.revision += 1


def stand_still(path: Path) -> Path:
    """Return a path that stays where another starts."""
    return replace(path, shift=0j, turn=0.0)


def keep_centroids_out(world: World, body: Body, move: Path) -> Path:
    """Return a swept body's whole move, with less of its turn if that would take a piece through a wall.

    Centroids are swept along chords. So a hit that stops a body in the middle of a wide turn can leave the centroid of
    another of its pieces beyond a thin wall. If turning less does not help, the body stays where it was.
    """
    is_at_risk = len(body.colliders) > 1 and abs(move.turn) > WIDE_TURN
    if not is_at_risk:
        return move
    for _ in range(MOST_UNTURNS + 1):
        if not takes_centroid_into_wall(world, body, move):
            return move
        move = replace(move, turn=move.turn / 2)
    return stand_still(move)


def finish_sweep(world: World, sweep: Sweep) -> None:
    """Replace a body's move with the straight one from where it started to where its last leg ends."""
    last_leg, move = sweep.path, path_of(sweep.body)
    move.shift = (last_leg.centre - move.centre) + last_leg.shift
    move.turn = (last_leg.angle - move.angle) + last_leg.turn
    move = keep_centroids_out(world, sweep.body, move)
    sweep.body.shift = twist(move.shift, move.turn)
    place_body(world, sweep.body)


def sweep_against_walls(world: World, body: Body, dt: float) -> None:
    """Follow a body from hit to hit, and place it where that ends. One that hits nothing is left as it is."""
    body.status &= ~TO_SWEEP
    sweep = Sweep(body, path_of(body))

    # Contacts can be trusted with a wall that the body nears slowly, but only on a path that the solver has made.
    hit = first_wall_hit(world, body, sweep.path, sweep.elapsed, trusts_contacts=not body.status & MUST_SWEEP)
    if hit is None:
        return
    leg = 0
    while hit is not None:
        note_hit(body, hit)
        goes_on = leg < MOST_LEGS and respond_to_hit(world, sweep, hit, dt)
        if not goes_on or sweep.elapsed >= 1:
            sweep.path = stand_still(sweep.path)
            break
        leg += 1
        hit = first_wall_hit(world, body, sweep.path, sweep.elapsed, trusts_contacts=False)
    finish_sweep(world, sweep)


def wake_sleepers_in_the_way(world: World) -> None:
    """Wake the sleepers that a fast kinematic body would pass through, since only awake bodies are swept."""
    sleepers = [
        other.body
        for body in world.active
        if body.status & (MOVABLE | SPEEDY) == SPEEDY
        for own in body.colliders
        for other in find_colliders(world, [DYNAMIC], own.swept_box)
        if other.body.status & ASLEEP and not own.piece.sensor and not other.piece.sensor
        if boxes_meet(other.box, own.swept_box) and may_collide(world, own, other)
    ]
    for body in sleepers:
        wake_body(world, body)
    if sleepers:
        check_limit(world)


def is_near_a_wall(world: World, body: Body) -> bool:
    """Return whether a body's move comes near a kinematic piece or, if the body is fast, a static one."""
    trees = (STATIC, KINEMATIC) if body.status & (SPEEDY | MUST_SWEEP) else (KINEMATIC,)
    return any(
        may_collide(world, wall, own) for own in body.colliders for wall in find_colliders(world, trees, own.swept_box)
    )


def sweep_bodies(world: World, dt: float) -> None:
    """Sweep the bodies that need it against the walls. All have been placed at the ends of their paths."""
    check_limit(world)
    if world.sleeper_count:
        wake_sleepers_in_the_way(world)
    for body in world.active:
        if body.status & MOVABLE and is_near_a_wall(world, body):
            sweep_against_walls(world, body, dt)
            if body.status & BACKED:
                # The bodies that were following it may now run into it, however slow it is itself.
                body.status |= BRISK
