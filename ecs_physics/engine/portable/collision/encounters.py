"""Keeps dynamic bodies from passing through each other.

An encounter is a time at which two dynamic pieces meet, if they would go on to pass each other or to overlap by more
than their leeway. This module finds them, and `yielding.py` settles them. Each round settles the earliest encounter of
each body, and sweeps the changed paths against the walls. The next looks at those paths again.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from ecs_physics.core.planar import dot, size, turned
from ecs_physics.engine.layout import DYNAMIC
from ecs_physics.engine.portable.body import Body, Collider, leeway_for, mass_with_figure, thickness_between
from ecs_physics.engine.portable.collision.broadphase import swept_pairs
from ecs_physics.engine.portable.collision.manifold import hulls_of, separation
from ecs_physics.engine.portable.collision.sweep import is_stopped_by, sweep_against_walls
from ecs_physics.engine.portable.collision.time_of_impact import (
    CLEAR,
    UNDECIDED,
    Impact,
    Path,
    Tolerances,
    path_of,
    pose_at,
    time_of_impact,
)
from ecs_physics.engine.portable.collision.yielding import Encounter, settle
from ecs_physics.engine.portable.piece import placed_hull
from ecs_physics.engine.portable.vector import ANGULAR, linear, relative
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.status import BACKED, BRISK, BULLET, COUPLED, JOINTED, LIVELY, REROUTED
from ecs_physics.engine.tuning import (
    FAR_HEAVIER,
    JOINTED_LEEWAY,
    LIVELY_LEEWAY,
    MARGIN,
    MOST_ENCOUNTER_ROUNDS,
    MOST_STRIDES,
    PRESSED_LEEWAY,
    SAME_FACE,
    STILL_MASS,
    SWEEP_DEPTH,
)


class Course(NamedTuple):
    """These are two pieces on their paths."""

    a: Collider
    b: Collider
    path_a: Path
    path_b: Path
    thickness: float
    """This is the inner radius of the smaller body."""
    unit: float


def separation_at(course: Course, time: float) -> tuple[float, complex]:
    """Return the gap between two pieces at a time, and its normal in the world."""
    pose = pose_at(course.path_a, time)
    a, b = hulls_of(course.a.piece, course.b.piece, course.unit)
    gap, normal = separation(a, placed_hull(b, relative(pose, pose_at(course.path_b, time))))
    return gap, turned(normal, pose.rotation)


def reach_depth(course: Course, level: float, depth: float) -> Impact | None:
    """Return when two pieces are between half of a depth and all of it deeper than a level.

    A corner that swings close by leaves that undecided. The pieces are then followed in strides of their thickness, and
    are stopped where those run out.
    """
    moves = course.a.piece, course.path_a, course.b.piece, course.path_b, course.unit
    limits = Tolerances(near=-math.inf, target=level - depth, enough=level - depth / 2, latest=1.0)
    outcome, impact = time_of_impact(*moves, limits)
    if outcome == UNDECIDED:
        limits = limits._replace(target=level - course.thickness, more_advances=MOST_STRIDES)
        outcome, impact = time_of_impact(*moves, limits)
    if outcome == UNDECIDED:
        impact = Impact(impact.time, *separation_at(course, impact.time))
    return None if outcome == CLEAR else impact


def sinks_in(course: Course, gap: float, leeway: float) -> Impact | None:
    """Return where to stop pieces that start in contact, which are the solver's to hold.

    They are stopped only on their way much deeper, as a spin or a changed path can take them. Those that start deep in
    each other must be free to come out at any side.
    """
    is_changed = (course.a.body.status | course.b.body.status) & (BACKED | REROUTED)
    level, depth = min(gap, 0.0), leeway if is_changed else PRESSED_LEEWAY * course.thickness
    room = course.thickness + level  # Any deeper, and it may be through.
    return reach_depth(course, level, min(depth, room / 2)) if room > 0 else None


def runs_in(course: Course, leeway: float, depth: float) -> Impact | None:
    """Return where to stop pieces that start apart, unless they end in a shallow contact on the face that they met."""
    if (impact := reach_depth(course, 0.0, depth)) is None:
        return None
    last_gap, normal = separation_at(course, 1.0)
    return impact if last_gap > 0 or last_gap < -leeway or dot(normal, impact.normal) < SAME_FACE else None


def is_driven_into(body: Body, other: Body) -> bool:
    """Return whether a sweep has put a body on a dynamic one that is far heavier than another that it may now meet."""
    return bool(body.status & BACKED) and FAR_HEAVIER * mass_with_figure(other) < body.backing.mass < STILL_MASS


def leeway_of(a: Body, b: Body, thickness: float, unit: float) -> float:
    """Return how far two bodies may run into each other."""
    if (a.status | b.status) & BULLET:
        return min(SWEEP_DEPTH * unit, LIVELY_LEEWAY * thickness)
    if is_driven_into(a, b) or is_driven_into(b, a):
        return leeway_for(thickness, unit, is_lively=True)
    if a.status & b.status & (COUPLED | JOINTED):
        return PRESSED_LEEWAY * thickness
    return leeway_for(thickness, unit, is_lively=bool((a.status | b.status) & LIVELY))


def rides_on(body: Body, other: Body) -> bool:
    """Return whether a body still ends its step where it was put on another."""
    is_unchanged = body.backing.revisions == body.revision + other.revision
    return bool(body.status & BACKED) and body.backing.carrier is other and is_unchanged


def look_for_encounter(world: World, own: Collider, other: Collider) -> Iterator[Encounter]:
    """Yield the encounter of a pair of dynamic pieces, if they have one."""
    a, b, unit = own.body, other.body, world.settings.unit
    thickness, are_jointed = thickness_between(a, b), a.status & b.status & JOINTED
    if are_jointed:
        thickness *= JOINTED_LEEWAY  # To stop a figure in the middle of its turns opens its joints a little.
    leeway = leeway_of(a, b, thickness, unit)
    swing = abs(a.shift[ANGULAR]) * a.reach + abs(b.shift[ANGULAR]) * b.reach
    if not size(linear(a.shift) - linear(b.shift)) + swing > leeway or own.piece.sensor or other.piece.sensor:
        return
    if (are_jointed and a.figure is b.figure) or rides_on(a, b) or rides_on(b, a):
        return
    course = Course(own, other, path_of(a), path_of(b), thickness, unit)
    # One that is sunk in a floor of loose bodies must not stop at the next of them.
    depth = min((MARGIN / 2 if (a.status | b.status) & COUPLED else SWEEP_DEPTH) * unit, leeway / 2)
    gap, _ = separation_at(course, 0.0)
    in_contact = gap <= (MARGIN * unit if a.status & b.status & COUPLED else 0.0)
    impact = sinks_in(course, gap, leeway) if in_contact else runs_in(course, leeway, depth)
    if impact and is_stopped_by(world, other, course.path_b, own, course.path_a, impact):
        yield Encounter(impact.time, max(-impact.gap - depth, 0.0), impact.normal, own, other)


def sweep_dynamic_pairs(world: World, dt: float) -> None:
    """Settle the encounters of the bodies that are `BRISK`, and those that follow from that."""
    changed = [body for body in world.active if body.status & BRISK]
    for _ in range(MOST_ENCOUNTER_ROUNDS):
        pairs = swept_pairs(world, changed, [DYNAMIC])
        encounters = [each for a, b in pairs for each in look_for_encounter(world, a, b)]
        if not encounters:
            return
        changed = []
        for encounter in sorted(encounters, key=lambda each: each.time):
            settle(world, encounter, changed)
        for body in changed:
            sweep_against_walls(world, body, dt)
