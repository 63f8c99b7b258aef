"""Takes the contacts into the solvers, and their impulses back out.

Each contact that can push goes one of three ways:

- to no solver, if its pieces are still apart and to stop them there would be wrong;
- to the direct solver, if the contact solver would spoil a joint or a roll with it;
- or else, as most do, to the contact solver.
"""

import math
from dataclasses import replace
from typing import NamedTuple

from ecs_physics.core.planar import dot, turned
from ecs_physics.engine.layout import FRESH, ROLLS, STATIC, STRUCK, TOUCHING, TWO_POINTS, ContactRow
from ecs_physics.engine.portable.body import Body, are_uneven, collider_with, is_anchored, mass_with_figure, sunk_of
from ecs_physics.engine.portable.collision.time_of_impact import CLEAR, Path, Tolerances, path_of, time_of_impact
from ecs_physics.engine.portable.collision.touches import begin_touch, contact_point, report_impulse, velocity_against
from ecs_physics.engine.portable.dynamics.approach import arrives_at
from ecs_physics.engine.portable.dynamics.integration import start_body
from ecs_physics.engine.portable.dynamics.shorthand import (
    SolverContact,
    can_push,
    clear_warm_start,
    head_on_speed,
    is_old_touch,
    last_impulse_of,
    normal_of,
    rolls_alone,
    velocity_between,
)
from ecs_physics.engine.portable.vector import ANGULAR, cross, divide, linear, times
from ecs_physics.engine.portable.world import World, least_gap
from ecs_physics.engine.status import (
    ACTIVE,
    COUPLED,
    CROWDED,
    JOINTED,
    MOVABLE,
    MUST_SWEEP,
    OUT_OF_STEP,
    PUSHED,
    ROLLING,
    STARTED,
    SUNK,
    SUPPORTED,
)
from ecs_physics.engine.tuning import (
    FAST,
    HARD_IMPACT,
    HEAVY_RATIO,
    MARGIN,
    PARTING,
    SETTLED_SPEED,
    SPECULATION_REACH,
    TOUCH_DEPTH,
)


class Assignment(NamedTuple):
    """These are the contacts for the contact solver and those for the direct solver, each in the world's order."""

    contacts: list[SolverContact]
    direct_contacts: list[SolverContact]


def closes_hard(world: World, entry: SolverContact) -> bool:
    """Return whether a contact's bodies head into each other at the speed of a hard impact."""
    return head_on_speed(entry) > HARD_IMPACT * world.settings.unit


def note_depth(entry: SolverContact, gap: float, dt: float) -> None:
    """Note how deep body b is in a wall. One that is leaving the wall, as after a bounce, does not count as sunk."""
    leaving = max(dot(velocity_between(entry.b, entry.a), normal_of(entry)), 0.0)
    entry.b.sunk = max(sunk_of(entry.b), -gap - leaving * dt)
    entry.b.status |= SUNK


def note_neighbours(entry: SolverContact) -> None:
    """Set the bits of status that tell the later stages what a contact's bodies are up against."""
    contact, a, b = entry.contact, entry.a, entry.b
    if a.status & ACTIVE and a.row.lag != b.row.lag:
        a.status |= OUT_OF_STEP
        b.status |= OUT_OF_STEP
    supported = SUPPORTED if last_impulse_of(contact) > 0 else 0
    if a.status & MOVABLE:
        a.status |= CROWDED | supported
        b.status |= CROWDED | supported
    else:
        rolls = contact.flags & ROLLS and contact.impulse_0 > 0 and b.velocity[ANGULAR] != 0
        b.status |= (ROLLING if rolls else 0) | supported


def gather_contacts(world: World, dt: float, is_first_engine_step: bool) -> list[SolverContact]:
    """Return the contacts that can push, and start their bodies."""
    entries = []
    for index, contact in enumerate(world.contacts):
        if is_first_engine_step:
            contact.flags &= ~FRESH
        if not can_push(world, contact):
            continue
        if is_first_engine_step:
            contact.impulse = 0.0
        contact.rebound = 0.0
        a, b = world.bodies[contact.a], world.bodies[contact.b]
        for body in (a, b):
            if body.status & (ACTIVE | STARTED) == ACTIVE:
                start_body(world, body, dt)
        gap = least_gap(contact)
        entry = SolverContact(index, contact, a, b, is_speculative=gap > 0 and not contact.flags & TOUCHING)
        if gap < 0 and not a.status & MOVABLE:
            note_depth(entry, gap, dt)
        note_neighbours(entry)
        entries.append(entry)
    return entries


def is_seed(world: World, entry: SolverContact) -> bool:
    """Return whether a gathered contact may be an impact already, before the solver has run."""
    return entry.contact.restitution > 0 or (not entry.a.status & MOVABLE and closes_hard(world, entry))


def path_ahead(body: Body, dt: float) -> Path:
    """Return the path that a body would take at its present velocity."""
    return replace(path_of(body), shift=times(linear(body.velocity), dt), turn=body.velocity[ANGULAR] * dt)


def is_near_miss(world: World, entry: SolverContact, dt: float) -> bool:
    """Return whether two pieces would pass each other untouched, though they head into the plane between them."""
    a, b = collider_with(entry.a, entry.contact.key_a), collider_with(entry.b, entry.contact.key_b)
    if a is None or b is None:
        return False
    path_a, path_b = path_ahead(entry.a, dt), path_ahead(entry.b, dt)
    unit = world.settings.unit
    tolerances = Tolerances(near=0.0, target=-TOUCH_DEPTH * unit, enough=0.0, latest=1.0)
    return time_of_impact(a.piece, path_a, b.piece, path_b, unit, tolerances)[0] == CLEAR


def corner_speed(entry: SolverContact, lever: float) -> float:
    """Return how much faster the quicker of a contact's two points closes than one with this lever about body a."""
    turning = entry.a.velocity[ANGULAR] - entry.b.velocity[ANGULAR]
    return max(turning * (entry.contact.lever_0 - lever), turning * (entry.contact.lever_1 - lever))


def lands_fast(world: World, entry: SolverContact, closing: float, dt: float) -> bool:
    """Return whether a loose body comes fast at a static or far heavier one, from so far that a sweep would stop it."""
    a, b, unit = entry.a, entry.b, world.settings.unit
    comes_fast = closing * dt > FAST * unit and least_gap(entry.contact) > PARTING * unit
    if not comes_fast or (a.status | b.status) & JOINTED:
        return False
    return are_uneven(a, b) if a.status & MOVABLE else a.row.motion == STATIC


def will_bounce(world: World, contact: ContactRow, normal: complex, closing: float) -> bool:
    """Return whether a contact is bouncy, and its pieces will meet fast enough to bounce."""
    threshold = max(world.settings.bounce_speed, SETTLED_SPEED * world.settings.unit)
    return contact.restitution != 0 and arrives_at(world, contact, normal, closing, least_gap(contact), threshold)


def skips_speculation(world: World, entry: SolverContact, dt: float) -> bool:
    """Return whether the solvers must leave a speculative contact alone.

    They would stop its pieces dead at the plane between them, and that is wrong in three cases:

    - A near miss, in which the pieces would never touch.
    - A bounce, whose speed would be lost. That is left to a sweep. But a sweep would open a joint, so a jointed body is
      stopped all the same, and is given its `rebound` afterwards.
    - A fast landing. That is left to a sweep too, since only an impact solves the two sides of a seam together.
    """
    contact, a, b = entry.contact, entry.a, entry.b
    is_jointed = (a.status | b.status) & JOINTED
    normal = normal_of(entry)
    point = contact_point(world, contact)
    velocity = velocity_against(a, b, point)
    closing = dot(velocity, normal)

    would_be_stopped = SPECULATION_REACH * closing * dt > least_gap(contact)
    slides_past = abs(cross(velocity, normal)) * dt > MARGIN / 2 * world.settings.unit
    if would_be_stopped and slides_past and is_near_miss(world, entry, dt):
        return True
    if contact.restitution > 0 and contact.flags & TWO_POINTS and not is_jointed:
        closing += corner_speed(entry, cross(point - a.frame.point, normal))
    if not lands_fast(world, entry, closing, dt) and not will_bounce(world, contact, normal, closing):
        return False
    if is_jointed:
        contact.rebound = contact.restitution * closing
        return False
    if a.status & MOVABLE:
        a.status |= MUST_SWEEP
    b.status |= MUST_SWEEP
    return True


def strikes_figure(world: World, entry: SolverContact) -> bool:
    """Return whether a jointed body and a loose one are about to hit hard, or did so in the last engine step.

    The flag `STRUCK` remembers that. Stopped by itself, the jointed one would be thrown back by the rest of its figure.
    """
    contact = entry.contact
    has_hit = bool(contact.flags & STRUCK)
    contact.flags &= ~STRUCK
    is_just_one_jointed = (entry.a.status ^ entry.b.status) & JOINTED
    if not is_just_one_jointed:
        return False
    will_hit = (
        entry.is_speculative
        and closes_hard(world, entry)
        and least_gap(contact) * world.steps_a_second < head_on_speed(entry)
    )
    if will_hit:
        contact.flags |= STRUCK
    return will_hit or has_hit


def figure_mass_of(body: Body) -> float:
    """Return the mass that a movable body has behind it."""
    return math.inf if is_anchored(body) else mass_with_figure(body)


def needs_direct_solver(world: World, entry: SolverContact) -> bool:
    """Return whether the direct solver takes a contact.

    The contact solver sees only the two bodies that touch, so a car would sink on its light wheels. So the direct
    solver takes a jointed body's contacts with walls, and those in which the masses on both sides would crush the
    lighter body. It also takes those of a body that rolls alone, since only its rows follow the roll.
    """
    a, b = entry.a, entry.b
    if not (a.status | b.status) & (JOINTED | ROLLING):
        return False
    if strikes_figure(world, entry):
        return True
    if not a.status & MOVABLE:
        return bool(b.status & JOINTED) or rolls_alone(b)
    if not (a.status | b.status) & JOINTED:
        return False
    lighter_mass = divide(1.0, max(a.row.inverse_mass, b.row.inverse_mass))
    return min(figure_mass_of(a), figure_mass_of(b)) > HEAVY_RATIO * lighter_mass


def assign_contacts(world: World, entries: list[SolverContact], dt: float) -> Assignment:
    """Share the gathered contacts out between the solvers."""
    assignment = Assignment(contacts=[], direct_contacts=[])
    for entry in entries:
        # An impact may have made it touch since it was gathered.
        is_still_apart = entry.is_speculative and not entry.contact.flags & TOUCHING
        if is_still_apart and skips_speculation(world, entry, dt):
            clear_warm_start(entry.contact)
        elif needs_direct_solver(world, entry):
            assignment.direct_contacts.append(entry)
        else:
            assignment.contacts.append(entry)
    return assignment


def report_push(world: World, contact: ContactRow, impulse: float) -> None:
    """Report a contact that a solver has pushed with. It touches, even if its pieces are apart again by the end."""
    if not contact.flags & TOUCHING:
        begin_touch(world, contact, world.bodies[contact.a].start.velocity, world.bodies[contact.b].start.velocity)
    report_impulse(world, contact, impulse)


def add_to_totals(world: World, contact: ContactRow, along_normal: float, friction: float) -> None:
    """Add to what a contact has given in this step."""
    push = turned(complex(along_normal, friction), turned(contact.normal, world.bodies[contact.a].frame.rotation))
    contact.push = contact.push + push if contact.impulse > 0 else push
    contact.impulse += along_normal


def store_impulses(
    world: World, contact: ContactRow, *, normal: list[float], friction: float, total: float, total_friction: float
) -> None:
    """Take a contact's impulses in the last substep, and their totals over the engine step.

    The last impulses are kept as for a substep at an effort of 1, so that the next step can use them at any effort.
    """
    contact.impulse_0 = normal[0] * world.effort
    contact.impulse_1 = normal[1] * world.effort if len(normal) == 2 else 0.0
    contact.friction_impulse = friction * world.effort
    if not total > 0:
        contact.rebound = 0.0
        return
    a, b = world.bodies[contact.a], world.bodies[contact.b]
    pushed = PUSHED | COUPLED if a.status & ACTIVE else PUSHED
    if a.status & MOVABLE:
        a.status |= pushed
    b.status |= pushed
    add_to_totals(world, contact, total, total_friction)
    if not is_old_touch(contact):
        report_push(world, contact, total)
