"""Keeps fast bodies from passing through what they may collide with.

Every dynamic body is swept against static and kinematic pieces, and `encounters.py` sweeps them against each other. A
path that hits is changed in one of three ways, and what is left of it is swept again:

- The body stops just inside the target, and goes on with it if that moves. The narrowphase then finds the contact,
  and the impact is resolved. A free body makes up for the lost time in its next step, as its `lag`.
- A body that is already pressed against something slides on from a glancing hit, as a ball does in a bowl.
- A piece that starts in contact with the target is the solver's to hold. It is stopped only if it would swing much
  deeper in, and its centroid is kept outside, so that neither spin nor a crushing load can take it through.
"""

import math
from dataclasses import replace
from typing import NamedTuple

from ecs_physics.core.planar import dot, size, turned
from ecs_physics.engine.layout import DYNAMIC, KINEMATIC, STATIC
from ecs_physics.engine.portable.body import Backing, Body, Collider, back_with, pose_of, sunk_of
from ecs_physics.engine.portable.collision.broadphase import (
    box_over_move,
    check_limit,
    find_colliders,
    may_collide,
    thickness_of,
)
from ecs_physics.engine.portable.collision.manifold import hulls_of, separation
from ecs_physics.engine.portable.collision.one_way import is_solid_at
from ecs_physics.engine.portable.collision.seams import holds
from ecs_physics.engine.portable.collision.time_of_impact import (
    CLEAR,
    HIT,
    TOO_NEAR,
    Impact,
    Path,
    Tolerances,
    core_hits,
    path_from,
    path_of,
    pose_at,
    time_of_impact,
)
from ecs_physics.engine.portable.collision.touches import are_touching, report_pass
from ecs_physics.engine.portable.dynamics.integration import place_body, unswept_travel
from ecs_physics.engine.portable.dynamics.sleep import wake_body
from ecs_physics.engine.portable.piece import box_of, has_seams, is_line, placed_hull, reach_from
from ecs_physics.engine.portable.vector import (
    ANGULAR,
    STILL,
    box_between,
    boxes_meet,
    divide,
    left_of,
    linear,
    relative,
    rotation_by,
    times,
    to_local,
    to_world,
    turned_back,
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
    REROUTED,
    SPEEDY,
    TO_SWEEP,
)
from ecs_physics.engine.tuning import (
    GLANCING,
    MARGIN,
    MOST_LEGS,
    MOST_UNTURNS,
    ONE_WAY_MOST_PIECES,
    STILL_MASS,
    SWEEP_DEPTH,
    WIDE_TURN,
)


class Hit(NamedTuple):
    """A hit says which piece of the swept body meets which target."""

    own: Collider
    target: Collider
    impact: Impact
    by_core: bool
    """Only the piece's centroid was swept."""
    swung: bool
    """The piece started in contact with the target, and its turn would have taken it deep inside."""
    held: complex = 0j
    """This is the sum of the normals of what the body starts in contact with."""


def outruns_contacts(world: World, body: Body, own: Path, other: Path) -> bool:
    """Return whether a body moves far enough against another for contacts alone to be unsafe."""
    travel = own.shift - other.shift
    if other.turn != 0:
        travel -= times(left_of(own.centre - other.centre), other.turn)
    return size(travel) + abs(own.turn - other.turn) * body.reach > unswept_travel(world, body)


def is_stopped_by(world: World, own: Collider, path: Path, target: Collider, other: Path, impact: Impact) -> bool:
    """Return whether an impact counts. A one-way shape stops only what comes from its solid side and is not in it."""
    if own.piece.one_way == 0 and target.piece.one_way == 0:
        return True
    own_pose, other_pose = pose_at(path, 0.0), pose_at(other, 0.0)
    if not is_solid_at(target.piece, turned_back(impact.normal, other_pose.rotation)):
        return False
    if not is_solid_at(own.piece, -turned_back(impact.normal, own_pose.rotation)):
        return False
    if are_touching(world, own.body.row.id, target.body.row.id):
        return True
    pose = relative(other_pose, own_pose)
    return not any(
        not each.piece.sensor and separation(target.piece.hull, placed_hull(each.piece.hull, pose))[0] < 0
        for each in (own.body.colliders if len(own.body.colliders) <= ONE_WAY_MOST_PIECES else [own])
    )


def swings_in(
    world: World, own: Collider, path: Path, target: Collider, other: Path, *, start: Impact, latest: float
) -> Impact | None:
    """Return where to stop a piece that starts in contact, if its turn would take it much deeper."""
    unit = world.settings.unit
    leeway, level = min(thickness_of(own.piece, unit), MARGIN * unit) / 2, min(start.gap, 0.0)
    if not abs(path.turn - other.turn) * own.body.reach > leeway:
        return None
    of_target, of_own = hulls_of(target.piece, own.piece, unit)
    at_end = placed_hull(of_own, relative(pose_at(other, 1.0), pose_at(path, 1.0)))
    if not separation(of_target, at_end)[0] < level - leeway:
        return None
    limits = Tolerances(near=-math.inf, target=-leeway, enough=-leeway / 2, latest=latest)
    outcome, impact = time_of_impact(target.piece, other, own.piece, path, unit, limits)
    return impact if outcome == HIT else None


def try_target(
    world: World, own: Collider, path: Path, target: Collider, other: Path, hit: Hit | None
) -> tuple[Hit | None, complex]:
    """Return the earlier of `hit` and the hit of one piece on one target, and the normal if they start in contact."""
    unit, latest = world.settings.unit, hit.impact.time if hit else 1.0
    thickness = thickness_of(own.piece, unit)
    # A body that has sunk into one piece of a floor must not stop at the next.
    depth, sunk = min(SWEEP_DEPTH * unit, thickness / 2), min(sunk_of(own.body), thickness / 4)
    if is_line(own.piece):
        depth = min(depth, thickness_of(target.piece, unit) / 2)
    limits = Tolerances(near=depth, target=-(sunk + depth), enough=-(sunk + depth / 2), latest=latest)
    outcome, impact = time_of_impact(target.piece, other, own.piece, path, unit, limits)
    if outcome == CLEAR:
        return hit, 0j
    if outcome == TOO_NEAR and own.body.status & REROUTED:
        # The solver has not seen this path, so it has not kept the piece out of what it lies on.
        carried = to_world(pose_at(other, 1.0), to_local(pose_at(other, 0.0), path.centre)) - path.centre
        last_gap = max(impact.gap, 0.0) + dot(path.shift - carried, impact.normal)
        if last_gap < -depth and is_stopped_by(world, own, path, target, other, impact):
            return Hit(own, target, impact._replace(gap=last_gap), by_core=True, swung=False), impact.normal
    held, swing = 0j, None
    if outcome == TOO_NEAR:
        held, swing = impact.normal, swings_in(world, own, path, target, other, start=impact, latest=latest)
    if swing is not None:
        impact = swing
    elif outcome != HIT:
        of_core = core_hits(target.piece, other, own.piece.centroid, path, thickness / 4)
        if of_core is None:
            return hit, held
        impact = of_core._replace(gap=of_core.gap - thickness / 4)
    if (hit is None or impact.time < latest) and is_stopped_by(world, own, path, target, other, impact):
        return Hit(own, target, impact, by_core=outcome != HIT and swing is None, swung=swing is not None), held
    return hit, held


def burying_body(own: Collider, path: Path, targets: list[Collider]) -> Body | None:
    """Return the static body whose geometry of many pieces a piece's centroid is inside, if there is one.

    That body's seams must not keep the piece from coming out.
    """
    core = to_world(pose_at(path, 0.0), own.piece.centroid)
    for target in targets:
        piece = target.piece
        can_bury = has_seams(piece) and not piece.sensor and piece.one_way == 0 and target.motion == STATIC
        if can_bury and holds(piece, to_local(pose_of(target.body), core)):
            return target.body
    return None


def first_hit(world: World, body: Body, path: Path, elapsed: float, thorough: bool) -> Hit | None:
    """Return the first hit on a path that starts when this share of the step has passed."""
    hit, end, held = None, pose_at(path, 1.0), 0j
    trees = STATIC, KINEMATIC
    for own in body.colliders:
        if own.piece.sensor:
            continue
        targets = find_colliders(world, trees, box_over_move(box_of(own.piece, end), path.shift, path.turn, body.reach))
        is_deep = sunk_of(body) > thickness_of(own.piece, world.settings.unit) / 2
        buried = burying_body(own, path, targets) if is_deep else None
        for target in targets:
            if target.piece.sensor or target.body is buried or not may_collide(world, own, target):
                continue
            other = path_from(path_of(target.body), elapsed) if elapsed > 0 else path_of(target.body)
            if thorough or outruns_contacts(world, body, path, other):
                hit, normal = try_target(world, own, path, target, other, hit)
                held += normal
    return hit and hit._replace(held=held)


def deflect(world: World, body: Body, hit: Hit, centre: complex, time: float | None) -> None:
    """Take out of a body's velocity what heads into an immovable target. With a time, report that as a pass."""
    other, normal = hit.target.body, hit.impact.normal
    closing = dot(velocity_at(other.velocity, centre - other.frame.point) - linear(body.velocity), normal)
    if closing <= 0:
        return
    if time is not None:
        impulse = divide(closing, body.row.inverse_mass)
        report_pass(world, hit.target, hit.own, hit.impact.point, normal, speed=closing, impulse=impulse, time=time)
    body.velocity = twist(linear(body.velocity) + times(normal, closing), body.velocity[ANGULAR])


def is_bouncy(hit: Hit) -> bool:
    """Return whether the two pieces of a hit have any restitution."""
    return max(hit.own.piece.restitution, hit.target.piece.restitution) > 0


def slides(world: World, body: Body, hit: Hit, against_target: complex, dt: float) -> bool:
    """Return whether a body slides on from a hit, given its whole step's travel against the target."""
    if hit.swung or dot(hit.held, hit.impact.normal) < 0:
        return False  # In a wedge it would slide into the other side.
    into = -dot(against_target, hit.impact.normal)
    bounces = is_bouncy(hit) and into >= world.settings.bounce_speed * dt
    return bool(body.status & (PUSHED | JOINTED)) and not bounces and 0 < into <= GLANCING * size(against_target)


def hold_back(body: Body, share: float) -> None:
    """Let a body keep only this share of its move's time. If nothing pushed it, it has yet to gain the rest's speed."""
    start = body.start
    if body.status & (COUPLED | JOINTED):
        return
    if not body.status & PUSHED:
        body.velocity = twist_plus(start.velocity, twist_plus(body.velocity, start.velocity, -1.0), share)
    body.row.lag = min(body.row.lag + (1 - share) * start.span, 1.0)
    start.span *= share


def ride(body: Body, target: Collider, other: Path, path: Path) -> Path:
    """Return the rest of a path for a body that goes on with its target."""
    if other.turn == 0 or reach_from(target.piece, other.local_centre) == 0:
        return replace(path, shift=other.shift, turn=0.0)
    lever = path.centre - other.centre
    shift = other.shift + (turned(lever, rotation_by(other.turn)) - lever)
    return replace(path, shift=shift, turn=other.turn if body.row.inverse_moment > 0 else 0.0)


def follow_hit(world: World, body: Body, hit: Hit, path: Path, elapsed: float, dt: float) -> tuple[Path, float, bool]:
    """Return the path that is left after a hit, the share of the step that has passed, and whether the body goes on."""
    target, normal = hit.target.body, hit.impact.normal
    if hit.by_core:
        if not is_bouncy(hit):
            deflect(world, body, hit, path.centre, None)
        return replace(path, shift=path.shift - times(normal, hit.impact.gap)), elapsed, True
    left = 1 - elapsed
    elapsed += left * hit.impact.time
    onward = path_from(path, hit.impact.time)
    riding = ride(body, hit.target, path_from(path_of(target), elapsed), onward)
    if hit.swung and hit.impact.time == 0:
        # It is too deep to turn at all, so it spends the step on coming out.
        return replace(riding, shift=riding.shift - times(normal, hit.impact.gap)), elapsed, True
    into = dot(onward.shift - riding.shift, normal)
    if slides(world, body, hit, times(path.shift - linear(target.shift), 1 / left), dt) and into < 0:
        onward.shift -= times(normal, into + hit.impact.gap)
        deflect(world, body, hit, onward.centre, elapsed)
        return onward, elapsed, True
    if riding.shift != 0 or riding.turn != 0:
        return riding, elapsed, True
    hold_back(body, elapsed)
    return riding, elapsed, False


def takes_core_in(world: World, body: Body, move: Path) -> bool:
    """Return whether a move takes the centroid of one of a body's pieces into a static piece."""
    start, end = pose_at(move, 0.0), pose_at(move, 1.0)
    for own in body.colliders:
        if own.piece.sensor or own.piece.one_way != 0:
            continue
        core, clearance = own.piece.centroid, thickness_of(own.piece, world.settings.unit) / 16
        targets = find_colliders(world, [STATIC], box_between(to_world(start, core), to_world(end, core)))
        buried = burying_body(own, move, targets)
        for target in targets:
            if target.piece.sensor or target.piece.one_way != 0 or target.body is buried:
                continue
            if may_collide(world, own, target) and core_hits(target.piece, path_of(target.body), core, move, clearance):
                return True
    return False


def keeping_cores_out(world: World, body: Body, move: Path) -> Path:
    """Return a swept body's whole move, with less of its turn if that would take a piece through a wall.

    Centroids are swept along chords. So a hit that stops a body in the middle of a wide turn can leave the centroid of
    another of its pieces beyond a thin wall. If turning less does not help, the body stays where it was.
    """
    if len(body.colliders) < 2 or not abs(move.turn) > WIDE_TURN:
        return move
    for _ in range(MOST_UNTURNS + 1):
        if not takes_core_in(world, body, move):
            return move
        move = replace(move, turn=move.turn / 2)
    return replace(move, shift=0j, turn=0.0)


def sweep_against_walls(world: World, body: Body, dt: float) -> None:
    """Follow a body's path from hit to hit, and put the body where that ends."""
    start = path = path_of(body)
    elapsed = 0.0
    body.status &= ~TO_SWEEP
    for leg in range(MOST_LEGS + 1):
        hit = first_hit(world, body, path, elapsed, thorough=bool(leg or body.status & MUST_SWEEP))
        if hit is None and not leg:
            return
        if hit is None:
            break
        body.revision += 1
        back_with(body, Backing(hit.impact.normal, STILL_MASS if hit.target.body.shift == STILL else math.inf))
        goes_on = False
        if leg < MOST_LEGS:
            path, elapsed, goes_on = follow_hit(world, body, hit, path, elapsed, dt)
        if not goes_on or elapsed >= 1:
            path = replace(path, shift=0j, turn=0.0)
            break
    move = replace(start, shift=(path.centre - start.centre) + path.shift, turn=(path.angle - start.angle) + path.turn)
    move = keeping_cores_out(world, body, move)
    body.shift = twist(move.shift, move.turn)
    place_body(world, body)


def alerted_sleepers(world: World) -> list[Body]:
    """Return the sleepers that a fast kinematic body has come over, which must be swept too."""
    return [
        other.body
        for body in world.active
        if body.status & (MOVABLE | SPEEDY) == SPEEDY
        for own in body.colliders
        for other in find_colliders(world, [DYNAMIC], own.swept_box)
        if other.body.status & ASLEEP and not own.piece.sensor and not other.piece.sensor
        if boxes_meet(other.box, own.swept_box) and may_collide(world, own, other)
    ]


def nears_a_wall(world: World, body: Body) -> bool:
    """Return whether a body's move comes near a kinematic piece or, if it needs a sweep against them, a static one."""
    trees = (STATIC, KINEMATIC) if body.status & (SPEEDY | MUST_SWEEP) else (KINEMATIC,)
    return any(
        may_collide(world, wall, own) for own in body.colliders for wall in find_colliders(world, trees, own.swept_box)
    )


def sweep_bodies(world: World, dt: float) -> None:
    """Sweep the bodies that need it against the walls. All have been placed at the ends of their paths."""
    check_limit(world)
    alerted = alerted_sleepers(world) if world.sleeper_count else []
    for body in alerted:
        wake_body(world, body)
    if alerted:
        check_limit(world)
    for body in world.active:
        if body.status & MOVABLE and nears_a_wall(world, body):
            sweep_against_walls(world, body, dt)
            if body.status & BACKED:
                body.status |= BRISK
