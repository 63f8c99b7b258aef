"""The contact solver's loops.

Each point of a contact is a row with the gap C, the parting speed J v and the effective mass m. In a substep of
length h its impulse is at least zero, and is

    last - m (J v + C / h)             while the pieces are apart, which lets them just meet,
    kept (last - m (J v + rate C))     in the soft pass, with the push-out capped,
    last - m J v                       in the rigid pass.

The cap also limits the load that a contact can bear. So at a raised effort it leaves that part of the bias out: the
contact is a spring unless that would part the pieces faster than the cap, and is then rigid at that speed.

Two points are solved together and exactly, so that a box lands straight. They lie on one tangent, so a contact has one
row of friction. Levers are scalars, and are fixed for the step. So gravity and the warm start together are just what
the last substep did to a body: v += v - before.

The kernel's `larger(a, b)` is `a if a > b else b`, which is `max(b, a)`, and its `smaller` is likewise.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from ecs_physics.core.planar import dot, turned
from ecs_physics.engine.layout import FRESH, TOUCHING, ContactRow
from ecs_physics.engine.portable.body import Body
from ecs_physics.engine.portable.collision.touches import begin_touch, report_impulse
from ecs_physics.engine.portable.vector import (
    ANGULAR,
    cross,
    divide,
    left_of,
    linear,
    relative,
    times,
    turned_back,
    twist_plus,
)
from ecs_physics.engine.portable.world import World, points_of
from ecs_physics.engine.status import ACTIVE, COUPLED, JOINTED, MOVABLE, PUSHED
from ecs_physics.engine.tuning import (
    CONTACT_FREQUENCY,
    FAR_HEAVIER,
    JOINTED_FREQUENCY,
    MOST_LEAD,
    PUSH_OUT_RATE,
    STIFFEST_CONTACT,
    WALL_FREQUENCY,
)


class Softness(NamedTuple):
    """This is what a substep's passes need."""

    substep: float
    push_out_speed: float
    is_raised: bool
    springs: dict[float, tuple[float, float]]
    """For each multiple of the frequency, this has a rate and the share of an impulse that the spring keeps."""


@dataclass(slots=True)
class ContactPoint:
    """This is the row of one point of a contact."""

    lever_a: float
    lever_b: float
    mass: float
    impulse: float
    gap: float
    first_gap: float
    """This is the gap at the start of the engine step."""
    relief: float = 0.0
    """The point pushes this much less for each unit that the other point pushes."""
    bias: float = 0.0
    """The present pass lets the point close at this speed."""
    share: float = 1.0
    """The present pass keeps this share of the rigid impulse."""
    spring_bias: float | None = None
    """At a raised effort, this is the bias without its cap."""


@dataclass(slots=True)
class ContactConstraint:
    """This is a contact in the world's frame, which is one lane of a packet in the kernel. Masses are inverses."""

    contact: ContactRow
    a: Body
    b: Body
    mass_a: float
    moment_a: float
    mass_b: float
    moment_b: float
    nx: float
    ny: float
    points: list[ContactPoint]
    tangent_a: float
    tangent_b: float
    tangent_mass: float
    friction_impulse: float
    total: float = 0.0
    """This is the impulse along the normal so far in the engine step."""


def contact_phase(substep: float) -> float:
    """Return the radians of a contact's spring in a substep. A tiny step must not turn an overlap into a kick."""
    return 2 * math.pi * min(CONTACT_FREQUENCY, STIFFEST_CONTACT * substep)


def contact_compliance(substep: float) -> float:
    """Return how far a contact between loose bodies is pressed in, for each unit of force on each unit of mass."""
    period = substep / contact_phase(substep)
    return period * period


def frequency_between(a: Body, b: Body) -> float:
    """Return what the frequency of a contact outside the islands is multiplied by.

    A jointed body that is far heavier than what it touches barely moves for it, and so is like a wall.
    """
    if not (a.status | b.status) & JOINTED:
        return 1.0 if a.status & MOVABLE else WALL_FREQUENCY
    is_light = any(
        own.status & JOINTED and FAR_HEAVIER * own.row.inverse_mass >= other.row.inverse_mass
        for own, other in ((a, b), (b, a))
    )
    return JOINTED_FREQUENCY if is_light else WALL_FREQUENCY


def pack(world: World, contact: ContactRow, dt: float, impulse_scale: float) -> ContactConstraint:
    """Prepare a contact for the solver.

    A manifold is kept in body a's frame, for the pose that b had when it was made. Here it is carried to the present
    pose and, if it bears a load, one step further by the bodies' speeds. Geometry that lagged behind would act as
    negative damping, and a pile of discs and boxes would rock for ever.
    """
    a, b = world.bodies[contact.a], world.bodies[contact.b]
    now, normal = relative(a.frame, b.frame), contact.normal
    turned_by, drift = cross(contact.turn, now.rotation), dot(now.point - contact.offset, normal)

    # The lead is the time by which to look ahead, and `ahead` is where b's centre will then be.
    against, spin_a, spin_b = linear(b.velocity) - linear(a.velocity), a.velocity[ANGULAR], b.velocity[ANGULAR]
    busy = abs(spin_a) + abs(spin_b) + (abs(against.real) + abs(against.imag)) * (4 / world.settings.unit)
    lead = min(MOST_LEAD / (busy + 1e-9), dt) if contact.impulse_0 + contact.impulse_1 > 0 else 0.0
    ahead = now.point + times(turned_back(against, a.frame.rotation) - times(left_of(now.point), spin_a), lead)
    turn, slide = turned_by + lead * (spin_b - spin_a), cross(normal, ahead - contact.offset)
    lever_change = contact.lever_by_turn * turn + contact.lever_by_slide * slide
    tilt = max(min(contact.tilt_by_turn * turn + contact.tilt_by_slide * slide, MOST_LEAD), -MOST_LEAD)
    own_turn = lead * spin_a
    normal += times(left_of(normal), tilt)
    shrink = 1 - 0.5 * (tilt * tilt + own_turn * own_turn)
    in_world = turned(normal, times(a.frame.rotation + times(left_of(a.frame.rotation), own_turn), shrink))

    mass, moment_a, moment_b = a.row.inverse_mass + b.row.inverse_mass, a.row.inverse_moment, b.row.inverse_moment
    aside, points = cross(ahead, normal), []
    for lever, gap, impulse in points_of(contact):
        lever_a = lever + lever_change
        lever_b = lever_a - aside
        gap = gap + drift + turned_by * lever_b
        point_mass = divide(1.0, mass + moment_a * lever_a * lever_a + moment_b * lever_b * lever_b)
        points.append(ContactPoint(lever_a, lever_b, point_mass, impulse * impulse_scale, gap, gap))
    if len(points) == 2:
        p, q = points
        coupling = mass + moment_a * p.lever_a * q.lever_a + moment_b * p.lever_b * q.lever_b
        # The two points of a body that cannot turn are one row twice, and share their load.
        if (p.mass * coupling) * (q.mass * coupling) > 1 - 1e-9:
            coupling *= 1 - 1e-9
        p.relief, q.relief = p.mass * coupling, q.mass * coupling

    tangent_a = contact.tangent_lever - tilt * contact.lever_0 * (2 - len(points))
    tangent_b = tangent_a - dot(ahead, normal)
    tangent_mass = divide(1.0, mass + moment_a * tangent_a * tangent_a + moment_b * tangent_b * tangent_b)
    return ContactConstraint(
        contact, a, b, a.row.inverse_mass, moment_a, b.row.inverse_mass, moment_b, in_world.real, in_world.imag,
        points, tangent_a, tangent_b, tangent_mass, contact.friction_impulse * impulse_scale,
    )  # fmt: skip


def finish_contact(k: ContactConstraint, spin_a: float, spin_b: float, normal: float, friction: float) -> None:
    """Give two bodies impulses along the normal and the tangent. The spins already have those along the normal."""
    px, py = normal * k.nx - friction * k.ny, normal * k.ny + friction * k.nx
    if k.a.status & MOVABLE:
        x, y, _ = k.a.velocity
        k.a.velocity = x - k.mass_a * px, y - k.mass_a * py, spin_a - (k.moment_a * k.tangent_a) * friction
    x, y, _ = k.b.velocity
    k.b.velocity = x + k.mass_b * px, y + k.mass_b * py, spin_b + (k.moment_b * k.tangent_b) * friction


def warm_start(constraints: list[ContactConstraint]) -> None:
    """Give the bodies the impulses of the last step's last substep."""
    for k in constraints:
        spin_a, spin_b, load = k.a.velocity[ANGULAR], k.b.velocity[ANGULAR], 0.0
        for p in k.points:
            load += p.impulse
            spin_a -= (k.moment_a * p.lever_a) * p.impulse
            spin_b += (k.moment_b * p.lever_b) * p.impulse
        finish_contact(k, spin_a, spin_b, load, k.friction_impulse)


def push_alone(p: ContactPoint, last: float, parting: float, turning: float) -> float:
    """Return what a point would push with if the other did not push."""
    alone = last - p.mass * ((parting + p.bias) + turning)
    if p.spring_bias is not None:
        alone = min(alone + p.impulse * (1 / p.share - 1), last - p.mass * ((parting + p.spring_bias) + turning))
    return alone * p.share


def solve_contact(k: ContactConstraint) -> float:
    """Solve a contact's points by their `bias` and `share`, and then its friction. Return its load."""
    ax, ay, spin_a = k.a.velocity
    bx, by, spin_b = k.b.velocity
    dx, dy = bx - ax, by - ay
    parting, p = dx * k.nx + dy * k.ny, k.points[0]
    turning = spin_b * p.lever_b - spin_a * p.lever_a
    if len(k.points) == 1:
        alone = push_alone(p, p.impulse, parting, turning)
        load = alone if alone > 0 else 0.0
        added, p.impulse = load - p.impulse, load
        spin_a -= (k.moment_a * p.lever_a) * added
        spin_b += (k.moment_b * p.lever_b) * added
    else:
        q = k.points[1]
        turning_q = spin_b * q.lever_b - spin_a * q.lever_a
        alone, relief = push_alone(p, p.impulse + p.relief * q.impulse, parting, turning), p.relief * p.share
        alone_q, relief_q = push_alone(q, q.impulse + q.relief * p.impulse, parting, turning_q), q.relief * q.share
        first = alone if alone > 0 else 0.0
        if alone_q > relief_q * first:
            first = max(0.0, (alone - relief * alone_q) * divide(1.0, 1 - relief * relief_q))
        second = max(0.0, alone_q - relief_q * first)
        added_p, added_q = first - p.impulse, second - q.impulse
        p.impulse, q.impulse, added, load = first, second, added_p + added_q, first + second
        spin_a = spin_a - (k.moment_a * p.lever_a) * added_p - (k.moment_a * q.lever_a) * added_q
        spin_b = spin_b + (k.moment_b * p.lever_b) * added_p + (k.moment_b * q.lever_b) * added_q

    sliding = ((dy * k.nx - dx * k.ny) + k.contact.slip) + (spin_b * k.tangent_b - spin_a * k.tangent_a)
    friction, limit = k.friction_impulse - k.tangent_mass * sliding, k.contact.friction * load
    friction = limit if limit < friction else friction
    friction = -limit if -limit > friction else friction
    finish_contact(k, spin_a, spin_b, added, friction - k.friction_impulse)
    k.friction_impulse = friction
    return load


def soft_pass(constraints: list[ContactConstraint], softness: Softness) -> None:
    """Solve the contacts as springs, which pushes overlapping pieces apart."""
    inverse_substep, cap = 1 / softness.substep, -softness.push_out_speed
    for k in constraints:
        rate, kept = softness.springs[frequency_between(k.a, k.b)]
        for p in k.points:
            if p.gap > 0:
                p.bias, p.share = p.gap * inverse_substep, 1.0
            else:
                p.bias, p.share = max(cap + PUSH_OUT_RATE * p.gap, rate * p.gap), kept
                p.spring_bias = rate * p.gap if softness.is_raised else None
        solve_contact(k)


def rigid_pass(constraints: list[ContactConstraint], softness: Softness) -> None:
    """Bring the gaps up to the bodies' shifts, and solve the contacts with no push-out."""
    inverse_substep = 1 / softness.substep
    for k in constraints:
        ax, ay, turn_a = k.a.shift
        bx, by, turn_b = k.b.shift
        drift = (bx - ax) * k.nx + (by - ay) * k.ny
        for p in k.points:
            p.gap = gap = p.first_gap + drift + (turn_b * p.lever_b - turn_a * p.lever_a)
            p.bias, p.share, p.spring_bias = gap * inverse_substep if gap > 0 else 0.0, 1.0, None
        k.total += solve_contact(k)


def advance(bodies: list[Body], substep: float) -> None:
    """Move bodies by their velocities for a substep."""
    for body in bodies:
        body.shift = twist_plus(body.shift, body.velocity, substep)


def carry_on(bodies: list[Body]) -> None:
    """Start a substep: damp each body, and add to its velocity what the last substep added."""
    for body in bodies:
        (x, y, spin), before, kept = body.velocity, body.before, body.damping
        body.before = damped = x * kept[0], y * kept[1], spin * kept[2]
        body.velocity = damped[0] + (x - before[0]), damped[1] + (y - before[1]), damped[2] + (spin - before[2])


def store_impulses(world: World, contact: ContactRow, impulses: list[float], friction: float, total: float) -> None:
    """Take a contact's last impulses, which are kept as for the least effort, and their total over the engine step.

    A contact that has pushed touches, even if its pieces are apart again by the end of the step.
    """
    contact.impulse_0, contact.impulse_1 = (
        impulses[0] * world.effort,
        impulses[1] * world.effort if impulses[1:] else 0.0,
    )
    contact.friction_impulse = friction * world.effort
    if not total > 0:
        contact.rebound = 0.0
        return
    a, b = world.bodies[contact.a], world.bodies[contact.b]
    pushed = PUSHED | COUPLED if a.status & ACTIVE else PUSHED
    if a.status & MOVABLE:
        a.status |= pushed
    b.status |= pushed
    contact.impulse += total
    if contact.flags & (TOUCHING | FRESH) != TOUCHING:
        if not contact.flags & TOUCHING:
            begin_touch(world, contact, a.start.velocity, b.start.velocity)
        report_impulse(world, contact, total)


def store(world: World, constraints: list[ContactConstraint]) -> None:
    """Put the results in the contacts. They must be in the contacts' order, which is that of the reports."""
    for k in constraints:
        store_impulses(world, k.contact, [p.impulse for p in k.points], k.friction_impulse, k.total)
