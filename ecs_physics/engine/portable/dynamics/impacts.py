"""Changes velocities at once where pieces have struck each other.

A contact that is new and still closing, or that is bouncy and closes fast enough, is an impact. It must part at its
restitution times its closing speed.

Impacts that share a body are solved together, so that a box which lands on two tiles bounces straight. So are the
joints and the resting contacts behind them, so that a ball bounces off a crate on the floor. A bouncy contact that is
at rest waits for the next round instead, which is how a hit runs through a row of balls.

With friction such a solution can gain energy. The gain is sum(impulse (before + after) / 2) over the rows' speeds, and
if that is positive the impulses are scaled until it is zero.

That is no bound where a kinematic body drives loose ones into a wall, and the only answer is to shoot one out of the
jam. There the impulses are scaled until no body gains more than `MOST_WEDGING` times the speed that a contact lacked,
and the solver, whose contacts give, does the rest.

Contacts are named here by their numbers in the world's list, which set the order of the work.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from ecs_physics.core.planar import dot, turned
from ecs_physics.engine.layout import FRESH, INERT, MOTOR, TOUCHING, ContactRow
from ecs_physics.engine.portable.body import Body, leeway_for, other_end, thickness_between
from ecs_physics.engine.portable.collision.touches import begin_touch, report_impulse
from ecs_physics.engine.portable.dynamics.adjustment import is_adjusting
from ecs_physics.engine.portable.dynamics.direct_solver import solve_island
from ecs_physics.engine.portable.dynamics.integration import store_velocity
from ecs_physics.engine.portable.dynamics.joint_rows import (
    add_joint_rows,
    add_up_impulses,
    aim_joint_for_impact,
    each_row,
    measure_joint,
)
from ecs_physics.engine.portable.dynamics.ordering import order_system
from ecs_physics.engine.portable.dynamics.system import (
    AT_HIGH,
    AT_LOW,
    ContactRows,
    Row,
    System,
    change_of,
    point_row,
    push_along,
    response,
    speed_of,
)
from ecs_physics.engine.portable.vector import ANGULAR, clamped, cross, divide, left_of, linear, twist_plus
from ecs_physics.engine.portable.world import World, least_gap, points_of
from ecs_physics.engine.status import BULLET, JOINTED, LIVELY, MOVABLE, STARTED, SUPPORTED
from ecs_physics.engine.tuning import (
    GROUP_PASSES,
    HARD_IMPACT,
    IMPACT_STIFFNESS,
    KEEP_MANIFOLD,
    LEAST_REBOUND,
    MARGIN,
    MOST_IMPACT_ROUNDS,
    MOST_STRUCK,
    MOST_WEDGING,
    PAIR_PASSES,
    PARTING,
    SETTLED_SPEED,
)


class Approach(NamedTuple):
    """This is a contact as its two bodies are now."""

    normal: complex
    between: complex
    """This is the way from body a's centre of mass to body b's."""
    closing: list[float]
    """Each point closes at this speed."""
    fastest: float
    bounces: bool
    is_impact: bool


@dataclass(slots=True)
class Group:
    """A group is the bodies and the contacts that are solved with one impact."""

    struck: list[Body] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)
    members: int = 0
    """This counts the loose bodies and the figures among the struck."""


def may_be_impact(contact: ContactRow) -> bool:
    """Return whether a contact is of a kind that can be an impact."""
    return bool(contact.flags & FRESH or contact.restitution > 0) and not contact.flags & INERT


def can_push(world: World, contact: ContactRow) -> bool:
    """Return whether a contact can change a velocity."""
    return not contact.flags & INERT and bool(world.bodies[contact.b].status & MOVABLE)


def is_in_range(world: World, contact: ContactRow, gap: float, closing: float, dt: float) -> bool:
    """Return whether a point is near enough to bounce now. If not, a sweep brings it there."""
    a, b, unit = world.bodies[contact.a], world.bodies[contact.b], world.settings.unit
    either, near = a.status | b.status, PARTING * unit
    if a.status & MOVABLE and either & JOINTED:
        near = MARGIN * unit
    elif a.status & MOVABLE and not either & BULLET:
        leeway = leeway_for(thickness_between(a, b), unit, is_lively=bool(either & LIVELY))
        near = max(near if contact.flags & TOUCHING else 0.0, leeway)
    return gap < closing * dt and least_gap(contact) <= near


def fall_of(body: Body, normal: complex) -> float:
    """Return the acceleration along a normal of a body that is free to follow it."""
    falls = body.status & (MOVABLE | STARTED | SUPPORTED) == MOVABLE | STARTED
    return dot(linear(body.start.acceleration), normal) if falls else 0.0


def arrives_at(world: World, contact: ContactRow, normal: complex, closing: float, gap: float, speed: float) -> bool:
    """Return whether two pieces that close across a gap meet at no less than a speed.

    Under an acceleration a they meet at sqrt(closing^2 + 2 a gap), which for an overlap is how fast they did meet.
    """
    if not closing > 0 or contact.flags & (TOUCHING | FRESH) == TOUCHING:
        return closing >= speed
    a, b = world.bodies[contact.a], world.bodies[contact.b]
    fall = fall_of(a, normal) - fall_of(b, normal) if a.status & MOVABLE else -dot(linear(b.start.acceleration), normal)
    return closing * closing + 2 * fall * gap >= speed * speed


def room_of(contact: ContactRow, gap: float) -> float:
    """Return how far a point with this gap may still close once the contact's nearest point has landed."""
    return gap - min(gap, max(least_gap(contact), 0.0))


def approach_of(world: World, contact: ContactRow, dt: float) -> Approach:
    """Measure how fast a contact closes, and decide whether it is an impact."""
    a, b, unit = world.bodies[contact.a], world.bodies[contact.b], world.settings.unit
    normal, between = turned(contact.normal, a.frame.rotation), b.frame.point - a.frame.point
    aside, head_on = cross(between, normal), dot(linear(a.velocity) - linear(b.velocity), normal)
    is_old = contact.flags & (TOUCHING | FRESH) == TOUCHING
    threshold = max(world.settings.bounce_speed, (LEAST_REBOUND if is_old else SETTLED_SPEED) * unit)
    speeds, fastest, bounces = [], -math.inf, contact.rebound > 0
    for lever, gap, _ in points_of(contact):
        closing = head_on + (a.velocity[ANGULAR] * lever - b.velocity[ANGULAR] * (lever - aside))
        speeds.append(closing)
        fastest = max(fastest, closing - room_of(contact, gap) / dt)
        if contact.restitution > 0 and is_in_range(world, contact, gap, closing, dt):
            bounces |= arrives_at(world, contact, normal, closing, gap, threshold)
    # One point that is only near may be a near miss.
    adjoins = contact.flags & TOUCHING or (len(speeds) == 2 and least_gap(contact) <= PARTING * unit)
    rammed = bool(adjoins) and not a.status & MOVABLE and fastest > HARD_IMPACT * unit
    is_impact = bounces or rammed or bool(contact.flags & FRESH and fastest > SETTLED_SPEED * unit)
    return Approach(normal, between, speeds, fastest, bounces, is_impact)


def link_bodies(world: World) -> dict[Body, list[int]]:
    """Return for each body the numbers of its contacts that can push, in order."""
    contacts_of: defaultdict[Body, list[int]] = defaultdict(list)
    for number, contact in enumerate(world.contacts):
        if can_push(world, contact):
            contacts_of[world.bodies[contact.a]].append(number)
            contacts_of[world.bodies[contact.b]].append(number)
    return contacts_of


def strike(group: Group, first: Body) -> None:
    """Add a body to a group, with its figure, if it is movable and new there."""
    if not first.status & MOVABLE or first in group.struck:
        return
    figure, known = [first], {first, *group.struck}
    for body in figure:
        for joint in body.joints:
            other = other_end(joint, body)
            if other.status & MOVABLE and other not in known:
                known.add(other)
                figure.append(other)
    group.struck += figure
    group.members += 1


def gather_group(
    world: World, contacts_of: dict[Body, list[int]], seed: int, *, bounces: bool, hard: bool, dt: float
) -> tuple[Group, bool]:
    """Return the group around an impact, and whether it may be used.

    A hard impact takes as much of a heap as it can. A soft one takes all that it reaches, or cannot use the group.
    """
    group = Group()
    strike(group, world.bodies[world.contacts[seed].a])
    strike(group, world.bodies[world.contacts[seed].b])
    for body in group.struck:
        for number in contacts_of[body]:
            contact = world.contacts[number]
            other = world.bodies[contact.a if contact.b == body.slot else contact.b]
            supports = contact.flags & TOUCHING and not (bounces and contact.restitution > 0)
            if number in group.numbers or not (supports or number == seed or approach_of(world, contact, dt).is_impact):
                continue
            is_full = group.members + len(group.struck) // 4 > MOST_STRUCK
            if is_full and other.status & MOVABLE and other not in group.struck:
                if hard:
                    continue
                return group, False
            strike(group, other)
            group.numbers.append(number)
    return group, hard or len(group.struck) <= 2 * MOST_STRUCK


def add_contact_rows(world: World, system: System, contact: ContactRow, dt: float) -> None:
    """Add a contact's rows to an impact's system. Each row's `rate` is the speed that it must reach."""
    approach = approach_of(world, contact, dt)
    aside, along = cross(approach.between, approach.normal), dot(approach.between, approach.normal)
    rows = system.add_contact(contact, world.bodies[contact.a], world.bodies[contact.b])
    for row, (lever, gap, _), closing in zip(rows.points, points_of(contact), approach.closing, strict=True):
        point_row(row, approach.normal, lever, lever - aside)
        row.high, room = math.inf, room_of(contact, gap)
        if contact.rebound > 0 and room <= KEEP_MANIFOLD * world.settings.unit:
            row.rate = contact.rebound
        elif approach.bounces and closing > 0 and gap < closing * dt:
            row.rate = contact.restitution * closing
        else:
            row.rate = -room / dt  # A corner that has yet to land may go on down.
    point_row(rows.friction, left_of(approach.normal), contact.tangent_lever, contact.tangent_lever - along)
    rows.friction.rate = -contact.slip


def shortfall_of(row: Row) -> float:
    """Return by how much a row is slower than it must be."""
    return row.rate - (speed_of(row) + change_of(row))


def set_impulse(row: Row, impulse: float) -> None:
    """Change a row's impulse, and the answer with it."""
    push_along(row, impulse - row.impulse)
    row.impulse = impulse


def solve_two_points(p: Row, q: Row) -> None:
    """Of the four ways in which two points can push or not, take the one that leaves neither closing too fast."""
    k00, k11, k01 = divide(1.0, p.mass), divide(1.0, q.mass), response(p, q)
    determinant = k00 * k11 - k01 * k01
    need_0 = shortfall_of(p) + (k00 * p.impulse + k01 * q.impulse)
    need_1 = shortfall_of(q) + (k01 * p.impulse + k11 * q.impulse)
    first = max(divide(need_0, k00), 0.0)
    if need_1 > k01 * first:
        first = max((k11 * need_0 - k01 * need_1) / determinant, 0.0) if determinant > 1e-9 * k00 * k11 else 0.0
    set_impulse(p, first)
    set_impulse(q, max(divide(need_1 - k01 * first, k11), 0.0))


def bound_friction(rows: ContactRows) -> float:
    """Bound a contact's friction by its present load, and return that limit."""
    load = rows.points[0].impulse + rows.points[1].impulse if len(rows.points) == 2 else rows.points[0].impulse
    limit = rows.contact.friction * load
    rows.friction.low, rows.friction.high = -limit, limit
    return limit


def solve_pair(rows: ContactRows) -> None:
    """Solve the usual impact, which is one contact and needs no matrix."""
    first, friction = rows.points[0], rows.friction
    for passes in range(1, PAIR_PASSES + 1):
        if len(rows.points) == 2:
            solve_two_points(first, rows.points[1])
        else:
            set_impulse(first, max(first.impulse + first.mass * shortfall_of(first), 0.0))
        limit = bound_friction(rows)
        if passes == PAIR_PASSES or limit == friction.impulse == 0:
            return
        set_impulse(friction, clamped(friction.impulse + friction.mass * shortfall_of(friction), -limit, limit))


def solve_group(system: System) -> None:
    """Solve an impact of several contacts or of joints directly."""
    order_system(system)
    mass = system.islands[0].mass
    for row in system.rows:
        stiffness = min(IMPACT_STIFFNESS * mass * (linear(row.jacobian_a) != 0), 1e9 * row.mass)
        row.stiffness = max(stiffness, IMPACT_STIFFNESS * row.mass)
    for _ in range(GROUP_PASSES):
        for rows in system.contacts:
            # Friction starts out against the sliding, since it cannot stop most of what an impact brings about.
            if rows.friction.high == 0:
                rows.friction.side = AT_LOW if shortfall_of(rows.friction) < 0 else AT_HIGH
            bound_friction(rows)
        for row in system.rows:
            row.base = row.impulse + row.stiffness * row.rate
        for island in system.islands:
            solve_island(island, 0.0)


def share_without_gain(system: System) -> float:
    """Return the share s of the impulses at which the gain of energy, s first + s s second / 2, is at most zero."""
    # What speed an idle joint has is only drift. In a jam it would be a motor without a limit.
    for source in system.joints:
        for constraint, row in each_row(source):
            if constraint.mode != MOTOR and not is_adjusting(source.joint.row):
                row.rate = 0.0
    first = second = 0.0
    first_contact_row = system.rows.index(system.contacts[0].points[0])
    for index, row in enumerate(system.rows):
        # The speeds of a motor, a winch and a belt are given from outside, and are not the bodies' to keep.
        given = row.rate if index < first_contact_row or row.high != math.inf else 0.0
        first += row.impulse * (speed_of(row) - given)
        second += row.impulse * change_of(row)
    return max(-2 * first / second, 0.0) if second > max(-2 * first * (1 + 1e-9), 0.0) else 1.0


def share_without_wedging(world: World, system: System) -> float:
    """Return the share of the impulses at which a kinematic body shoots no loose one out of a jam."""
    ends = [world.bodies[slot] for rows in system.contacts for slot in (rows.contact.a, rows.contact.b)]
    driven = any(any(body.velocity) for body in ends if not body.status & MOVABLE)
    if len(system.contacts) == 1 or system.joints or not driven:
        return 1.0
    changes = [linear(node.change) for node in system.movable.values()]
    fastest = math.sqrt(max(0.0, *[dot(change, change) for change in changes]))
    lack = 0.0
    for row in system.rows:
        short_by = row.rate - speed_of(row)
        lack = max(lack, short_by if row.high == math.inf else abs(short_by))
    return MOST_WEDGING * lack / fastest if fastest > MOST_WEDGING * lack else 1.0


def apply_solution(world: World, system: System) -> None:
    """Give an impact's impulses to its bodies, and report them."""
    gives_energy = any(rows.contact.rebound > 0 or rows.contact.restitution > 1 for rows in system.contacts)
    share = min(1.0 if gives_energy else share_without_gain(system), share_without_wedging(world, system))
    for row in system.rows if share < 1 else ():
        row.impulse *= share
    add_up_impulses(world, system)
    for rows in system.contacts:
        contact = rows.contact
        contact.rebound = 0.0
        if not rows.total > 0:
            continue
        if not contact.flags & TOUCHING:
            begin_touch(world, contact, world.bodies[contact.a].velocity, world.bodies[contact.b].velocity)
        if contact.flags & FRESH:
            report_impulse(world, contact, rows.total)
        contact.impulse += rows.total
        if any(row.rate > 0 for row in rows.points):  # After a bounce, its last push is no guide to the next.
            contact.impulse_0 = contact.impulse_1 = contact.friction_impulse = 0.0
    for body, node in system.movable.items():
        body.velocity = twist_plus(body.velocity, node.change, share)
        store_velocity(world, body)


def resolve(
    world: World, contacts_of: dict[Body, list[int]], seed: int, approach: Approach, taken: set[int], dt: float
) -> list[Body]:
    """Resolve one impact, and return the bodies that it struck. `taken` has the contacts that are done for this round.

    A soft impact on a heap moves only the two bodies that meet, and the solver passes it on in the next step.
    """
    hard = approach.bounces or approach.fastest > HARD_IMPACT * world.settings.unit
    group, whole = gather_group(world, contacts_of, seed, bounces=approach.bounces, hard=hard, dt=dt)
    system = System()
    if whole:
        for body in group.struck:
            for joint in body.joints:
                if body is joint.a or not joint.a.status & MOVABLE:
                    add_joint_rows(system, joint)
    else:
        taken.difference_update(group.numbers)
        ends = world.bodies[world.contacts[seed].a], world.bodies[world.contacts[seed].b]
        group = Group([body for body in ends if body.status & MOVABLE], [seed])
    taken.update(group.numbers)
    for source in system.joints:
        measure_joint(world, source)
        aim_joint_for_impact(world, source, dt)
    for number in group.numbers:
        add_contact_rows(world, system, world.contacts[number], dt)
    if len(system.contacts) == 1 and not system.joints:
        solve_pair(system.contacts[0])
    else:
        solve_group(system)
    apply_solution(world, system)
    return group.struck


def resolve_impacts(world: World, seeds: list[int], dt: float) -> None:
    """Resolve the impacts among some contacts, and in further rounds the bounces that those bring about."""
    contacts_of: dict[Body, list[int]] = {}
    for _ in range(MOST_IMPACT_ROUNDS):
        taken: set[int] = set()
        struck: set[Body] = set()
        for seed in seeds:
            if seed in taken or not can_push(world, world.contacts[seed]):
                continue
            approach = approach_of(world, world.contacts[seed], dt)
            if approach.is_impact:
                contacts_of = contacts_of or link_bodies(world)
                struck.update(resolve(world, contacts_of, seed, approach, taken, dt))
        if not struck:
            return
        reached = {number for body in struck for number in contacts_of[body]}
        seeds = sorted(number for number in reached if world.contacts[number].restitution > 0)
