"""Keeps dynamic bodies from passing through each other.

An encounter is a time of impact of two dynamic pieces that would go on to pass each other, or to overlap by more than
their leeway. Lesser overlaps are left to the solver, so that a jostling pile needs no sweeps.

This module finds the encounters, and `yielding.py` changes the paths. That goes in rounds. Each round resolves the
earliest encounter of each body, and sweeps the changed paths against the walls. The next looks at those again.
"""

import math

from ecs_physics.core.planar import dot
from ecs_physics.engine.layout import DYNAMIC
from ecs_physics.engine.portable.body import Body, Collider, leeway_for, mass_with_figure, thickness_between
from ecs_physics.engine.portable.collision.one_way import is_solid_hit
from ecs_physics.engine.portable.collision.pairs import pairs_swept_by
from ecs_physics.engine.portable.collision.sweep import sweep_against_walls
from ecs_physics.engine.portable.collision.time_of_impact import (
    CLEAR,
    UNDECIDED,
    Impact,
    SweptPair,
    Tolerances,
    find_impact,
    path_of,
    separation_at,
    travel_between,
)
from ecs_physics.engine.portable.collision.yielding import Encounter, resolve_encounter
from ecs_physics.engine.portable.vector import from_segment, linear
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.status import BACKED, BRISK, BULLET, COUPLED, JOINTED, LIVELY, REROUTED
from ecs_physics.engine.tuning import (
    FAR_HEAVIER,
    JOINTED_LEEWAY,
    LINE_SKIN,
    LIVELY_LEEWAY,
    MARGIN,
    MOST_ENCOUNTER_ROUNDS,
    MOST_STRIDES,
    PRESSED_LEEWAY,
    SAME_FACE,
    STILL_MASS,
    SWEEP_DEPTH,
)


def reaches_depth(pair: SweptPair, thickness: float, level: float, depth: float) -> Impact | None:
    """Return when two pieces are between half of `depth` and all of it deeper than the gap `level`, if ever.

    A corner that swings close by leaves that undecided. The pieces are then followed in strides of their thickness, and
    are stopped where those run out.
    """
    limits = Tolerances(near=-math.inf, target=level - depth, enough=level - depth / 2, latest=1.0)
    outcome, impact = find_impact(pair, limits)
    if outcome == UNDECIDED:
        outcome, impact = find_impact(pair, limits._replace(target=level - thickness, more_advances=MOST_STRIDES))
    if outcome == UNDECIDED:
        gap, normal = separation_at(pair, impact.time)
        return Impact(impact.time, gap, normal)
    return None if outcome == CLEAR else impact


def sinks_in(pair: SweptPair, thickness: float, gap: float, leeway: float) -> Impact | None:
    """Return where to stop pieces that start in contact, which are the solver's to hold.

    They are stopped only on their way much deeper, as a spin or a changed path can take them. Those that start deep in
    each other must be free to come out at any side.
    """
    is_changed = (pair.a.body.status | pair.b.body.status) & (BACKED | REROUTED)
    level = min(gap, 0.0)
    depth = leeway if is_changed else PRESSED_LEEWAY * thickness
    room = thickness + level  # Any deeper, and it may be through.
    return reaches_depth(pair, thickness, level, min(depth, room / 2)) if room > 0 else None


def runs_in(pair: SweptPair, thickness: float, leeway: float, depth: float) -> Impact | None:
    """Return where to stop pieces that start apart, unless they end in a shallow contact on the face that they met."""
    impact = reaches_depth(pair, thickness, 0.0, depth)
    if impact is None:
        return None
    last_gap, last_normal = separation_at(pair, 1.0)
    return impact if last_gap > 0 or last_gap < -leeway or dot(last_normal, impact.normal) < SAME_FACE else None


def is_driven_into(body: Body, other: Body) -> bool:
    """Return whether a sweep has put a body on a dynamic one that is far heavier than another that it may now meet."""
    is_on_dynamic_body = bool(body.status & BACKED) and body.backing.mass < STILL_MASS
    return is_on_dynamic_body and body.backing.mass > FAR_HEAVIER * mass_with_figure(other)


def leeway_of(a: Body, b: Body, thickness: float, unit: float) -> float:
    """Return how far two bodies may run into each other."""
    either, both = a.status | b.status, a.status & b.status
    if either & BULLET:
        return min(SWEEP_DEPTH * unit, LIVELY_LEEWAY * thickness)
    is_driven = is_driven_into(a, b) or is_driven_into(b, a)
    if not is_driven and both & (COUPLED | JOINTED):
        return PRESSED_LEEWAY * thickness
    return leeway_for(thickness, unit, is_lively=is_driven or bool(either & LIVELY))


def rides_on(body: Body, other: Body) -> bool:
    """Return whether a body still ends its step where it was put on another, since neither path has changed."""
    was_put_on = bool(body.status & BACKED) and body.backing.carrier is other
    return was_put_on and body.backing.revisions == body.revision + other.revision


def sweep_pair(world: World, a: Collider, b: Collider, thickness: float, leeway: float) -> Encounter | None:
    """Return the encounter of two pieces whose bodies move further against each other than their leeway, if any."""
    if a.piece.sensor or b.piece.sensor:
        return None
    pair = SweptPair(a, b, path_of(a.body), path_of(b.body), world.settings.unit)
    either, both = a.body.status | b.body.status, a.body.status & b.body.status
    # One that is sunk in a floor of loose bodies must not stop at the next of them.
    depth = min((MARGIN / 2 if either & COUPLED else SWEEP_DEPTH) * pair.unit, leeway / 2)
    gap, _ = separation_at(pair, 0.0)
    starts_in_contact = gap <= (MARGIN * pair.unit if both & COUPLED else 0.0)
    impact = sinks_in(pair, thickness, gap, leeway) if starts_in_contact else runs_in(pair, thickness, leeway, depth)
    if impact is None or not is_solid_hit(world, pair, impact.normal):
        return None
    return Encounter(time=impact.time, overlap=max(-impact.gap - depth, 0.0), normal=impact.normal, a=a, b=b)


def circles_meet(a: Collider, b: Collider, unit: float) -> bool:
    """Return whether the circles around two pieces, each about its body's centre of mass, overlap at any time."""
    reach = (a.body.reach + a.piece.radius) + (b.body.reach + b.piece.radius) + LINE_SKIN * unit
    start = b.body.start.centre - a.body.start.centre
    nearest = from_segment(0j, start, start + (linear(b.body.shift) - linear(a.body.shift)))
    return dot(nearest, nearest) <= reach * reach


def look_for_encounter(world: World, collider_a: Collider, collider_b: Collider) -> Encounter | None:
    """Return the encounter of a pair of dynamic pieces, if they have one."""
    a, b = collider_a.body, collider_b.body
    thickness, are_jointed = thickness_between(a, b), a.status & b.status & JOINTED
    if are_jointed:
        thickness *= JOINTED_LEEWAY  # To stop a figure in the middle of its turns opens its joints a little.
    leeway = leeway_of(a, b, thickness, world.settings.unit)
    if not travel_between(a, b) > leeway or not circles_meet(collider_a, collider_b, world.settings.unit):
        return None
    move_as_one = (are_jointed and a.figure is b.figure) or rides_on(a, b) or rides_on(b, a)
    return None if move_as_one else sweep_pair(world, collider_a, collider_b, thickness, leeway)


def resolve_round(world: World, encounters: list[Encounter], dt: float) -> list[Body]:
    """Resolve some encounters, earliest first, and return the bodies whose paths that has changed."""
    changed: list[Body] = []
    for encounter in sorted(encounters, key=lambda each: each.time):
        resolve_encounter(world, encounter, changed)
    for body in changed:
        sweep_against_walls(world, body, dt)
    return changed


def sweep_dynamic_pairs(world: World, dt: float) -> None:
    """Resolve the encounters of the bodies that are `BRISK`, and those that follow from that."""
    bodies = [body for body in world.active if body.status & BRISK]
    for _ in range(MOST_ENCOUNTER_ROUNDS):
        found = (look_for_encounter(world, a, b) for a, b in pairs_swept_by(world, bodies, [DYNAMIC]))
        encounters = [each for each in found if each is not None]
        if not encounters:
            return
        bodies = resolve_round(world, encounters, dt)
