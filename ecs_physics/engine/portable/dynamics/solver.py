"""Finds the bodies' velocities and shifts in one engine step, by the soft step.

Each substep adds gravity and the last impulses, solves the contacts as stiff springs, moves the bodies, and solves the
contacts again rigidly, which takes the springs' push-out back out of the velocities.

The contacts are coloured so that no two of a colour share a movable body. The kernel solves those of one colour side
by side. Solving them one by one, colour after colour, gives the same result.
"""

from collections import defaultdict
from dataclasses import replace

from ecs_physics.core.elementary import decay
from ecs_physics.core.planar import dot, turned
from ecs_physics.engine.layout import FRESH, INERT, ROLLS, STATIC, STRUCK, TOUCHING, TWO_POINTS, ContactRow, WorldRow
from ecs_physics.engine.portable.body import Body, collider_with, is_far_heavier, sunk_of
from ecs_physics.engine.portable.collision.time_of_impact import CLEAR, Tolerances, path_of, time_of_impact
from ecs_physics.engine.portable.collision.touches import contact_point, velocity_against
from ecs_physics.engine.portable.dynamics.contact_solver import (
    ContactConstraint,
    Softness,
    advance,
    carry_on,
    contact_phase,
    pack,
    rigid_pass,
    soft_pass,
    store,
    warm_start,
)
from ecs_physics.engine.portable.dynamics.effort import choose_levels, effort_at
from ecs_physics.engine.portable.dynamics.heaps import SolverContact
from ecs_physics.engine.portable.dynamics.impacts import arrives_at
from ecs_physics.engine.portable.dynamics.integration import start_body
from ecs_physics.engine.portable.dynamics.islands import (
    advance_islands,
    belongs_inside,
    build_islands,
    finish_islands,
    solve_islands,
    start_islands,
)
from ecs_physics.engine.portable.dynamics.system import System
from ecs_physics.engine.portable.vector import ANGULAR, STILL, clamped, cross, linear, times, twist_plus
from ecs_physics.engine.portable.world import World, least_gap
from ecs_physics.engine.status import (
    ACTIVE,
    CROWDED,
    DAMPED,
    IN_SOLVER,
    JOINTED,
    MOVABLE,
    MUST_SWEEP,
    OUT_OF_STEP,
    ROLLING,
    STARTED,
    SUNK,
    SUPPORTED,
)
from ecs_physics.engine.tuning import (
    COLOURS,
    CONTACT_DAMPING_RATIO,
    FAST,
    HARD_IMPACT,
    ISLAND_STRIDE,
    JOINTED_FREQUENCY,
    MARGIN,
    PARTING,
    PUSH_OUT_SPEED,
    RAISED_PUSH_OUT_SPEED,
    SETTLED_SPEED,
    WALL_FREQUENCY,
)


def note_depth(contact: ContactRow, wall: Body, body: Body, dt: float) -> None:
    """Note how deep a body is in a wall. One that is leaving it, as after a bounce, does not count as sunk."""
    leaving = max(dot(linear(body.velocity) - linear(wall.velocity), turned(contact.normal, wall.frame.rotation)), 0.0)
    body.sunk = max(sunk_of(body), -least_gap(contact) - leaving * dt)
    body.status |= SUNK


def closing_of(link: SolverContact) -> float:
    """Return how fast body b's centre heads into body a."""
    return dot(linear(link.a.velocity) - linear(link.b.velocity), turned(link.contact.normal, link.a.frame.rotation))


def may_be_struck(world: World, link: SolverContact) -> bool:
    """Return whether a contact can bounce, or its body heads into an immovable one at the speed of a hard impact."""
    is_rammed = not link.a.status & MOVABLE and closing_of(link) > HARD_IMPACT * world.settings.unit
    return link.contact.restitution > 0 or is_rammed


def strikes_figure(world: World, link: SolverContact) -> bool:
    """Return whether a jointed body and a loose one are about to hit hard, or have just done so.

    Stopped by itself, the jointed one would be thrown back by the rest of its figure.
    """
    (_, contact, a, b, apart), hard = link, HARD_IMPACT * world.settings.unit
    was_struck, is_mixed = bool(contact.flags & STRUCK), bool((a.status ^ b.status) & JOINTED)
    is_coming = is_mixed and apart and closing_of(link) > max(hard, least_gap(contact) * world.steps_a_second)
    contact.flags = contact.flags & ~STRUCK | is_coming * STRUCK
    return is_coming or (is_mixed and was_struck)


def gather_contacts(world: World, dt: float, first_engine_step: bool) -> list[SolverContact]:
    """Return the contacts that can push, and start their bodies."""
    links = []
    for number, contact in enumerate(world.contacts):
        a, b = world.bodies[contact.a], world.bodies[contact.b]
        if first_engine_step:
            contact.flags &= ~FRESH
        if contact.flags & INERT or not b.status & MOVABLE:
            continue
        if first_engine_step:
            contact.impulse = 0.0
        for body in (a, b):
            if body.status & (ACTIVE | STARTED) == ACTIVE:
                start_body(world, body, dt)
        contact.rebound, gap = 0.0, least_gap(contact)
        if gap < 0 and not a.status & MOVABLE:
            note_depth(contact, a, b, dt)
        links.append(SolverContact(number, contact, a, b, apart=gap > 0 and not contact.flags & TOUCHING))
        if a.status & ACTIVE and a.row.lag != b.row.lag:
            a.status |= OUT_OF_STEP
            b.status |= OUT_OF_STEP
        supported = SUPPORTED if contact.impulse_0 + contact.impulse_1 > 0 else 0
        b.status |= supported
        if a.status & MOVABLE:
            a.status |= CROWDED | supported
            b.status |= CROWDED
        elif contact.flags & ROLLS and contact.impulse_0 > 0 and b.velocity[ANGULAR] != 0:
            b.status |= ROLLING
    return links


def is_near_miss(world: World, link: SolverContact, dt: float) -> bool:
    """Return whether two pieces would pass each other untouched, though they head into the plane between them."""
    a, b = collider_with(link.a, link.contact.key_a), collider_with(link.b, link.contact.key_b)
    if a is None or b is None:
        return False
    path_a, path_b = (
        replace(path_of(body), shift=times(linear(body.velocity), dt), turn=body.velocity[ANGULAR] * dt)
        for body in (link.a, link.b)
    )
    unit = world.settings.unit
    limits = Tolerances(near=0.0, target=-1e-6 * unit, enough=0.0, latest=1.0)
    return time_of_impact(a.piece, path_a, b.piece, path_b, unit, limits)[0] == CLEAR


def sits_out(world: World, link: SolverContact, dt: float) -> bool:
    """Return whether the solver must leave alone a contact whose pieces are still apart.

    The solver would stop them dead at their plane. That is wrong for a near miss. It is wrong for a bounce too, which
    is left to a sweep or, as that would open a joint, is given its speed back afterwards. A fast landing on a wall
    is left to a sweep as well, since only an impact solves the two sides of a join together.
    """
    _, contact, a, b, _ = link
    normal, unit = turned(contact.normal, a.frame.rotation), world.settings.unit
    point, are_loose = contact_point(world, contact), not (a.status | b.status) & JOINTED
    against = velocity_against(a, b, point)
    closing, sliding = dot(against, normal), abs(cross(against, normal))
    gap = least_gap(contact)
    # The solver's last pass looks one substep past the step, which is at most a quarter of it.
    if 1.25 * closing * dt > gap and sliding * dt > MARGIN / 2 * unit and is_near_miss(world, link, dt):
        return True
    if contact.restitution > 0 and contact.flags & TWO_POINTS and are_loose:  # Either corner may strike.
        turning, lever = a.velocity[ANGULAR] - b.velocity[ANGULAR], cross(point - a.frame.point, normal)
        closing += max(turning * (contact.lever_0 - lever), turning * (contact.lever_1 - lever))
    is_wall = is_far_heavier(a, b) or is_far_heavier(b, a) if a.status & MOVABLE else a.row.motion == STATIC
    slams = is_wall and are_loose and closing * dt > FAST * unit and gap > PARTING * unit
    threshold = max(world.settings.bounce_speed, SETTLED_SPEED * unit)
    if not slams and (contact.restitution == 0 or not arrives_at(world, contact, normal, closing, gap, threshold)):
        return False
    if not are_loose:
        contact.rebound = contact.restitution * closing
        return False
    for body in (a, b):
        if body.status & MOVABLE:
            body.status |= MUST_SWEEP
    return True


def sort_out_links(
    world: World, links: list[SolverContact], dt: float
) -> tuple[list[SolverContact], list[SolverContact]]:
    """Return the links for the contact solver, and those that are inside the islands of the direct solver."""
    outside, inside = [], []
    for link in links:
        contact = link.contact
        if link.apart and not contact.flags & TOUCHING and sits_out(world, link, dt):
            contact.impulse_0 = contact.impulse_1 = contact.friction_impulse = 0.0
        elif (link.a.status | link.b.status) & (JOINTED | ROLLING) and (
            strikes_figure(world, link) or belongs_inside(link.a, link.b)
        ):
            inside.append(link)
        else:
            outside.append(link)
    return outside, inside


def in_colour_order(constraints: list[ContactConstraint]) -> list[ContactConstraint]:
    """Colour the contacts greedily, and return them in the order of their colours, as the kernel's `fill_lanes` does.

    Those with walls take the last colours, so that the walls have the last word. A body's contacts beyond the last
    colour come after all others.
    """
    used: defaultdict[Body, int] = defaultdict(int)
    by_colour: list[list[ContactConstraint]] = [[] for _ in range(COLOURS + 1)]
    for each in constraints:
        loose = each.a.status & MOVABLE
        free = ~(used[each.a] | used[each.b]) & ((1 << COLOURS) - 1)
        colour = (free & -free if loose else free).bit_length() - 1 if free else COLOURS
        used[each.b] |= 1 << colour
        if loose:
            used[each.a] |= 1 << colour
        by_colour[colour].append(each)
    return [each for of_colour in by_colour for each in of_colour]


def substep_count(settings: WorldRow, dt: float) -> int:
    """Return eight at the default of ten iterations. A long step gets more, so that its contacts are no softer."""
    return 2 * max((2 * settings.iterations + 4) // 5, 2) * int(clamped(dt * 60 + 0.5, 1.0, 4.0))


def softness_for(world: World, substep: float) -> Softness:
    """Tune the contacts' springs.

    A spring of angular frequency w and damping ratio z, solved implicitly over a substep h, closes a gap at the rate
    w / (2 z + h w), and keeps the share s / (1 + s) of a rigid impulse, where s = h w (2 z + h w).
    """
    springs, is_raised = {}, world.effort > 1
    for frequency in (1.0, WALL_FREQUENCY, JOINTED_FREQUENCY):
        phase = contact_phase(substep * world.effort) * frequency
        total = 2 * CONTACT_DAMPING_RATIO + phase
        springs[frequency] = phase / total / substep, phase * total / (1 + phase * total)
    push_out_speed = RAISED_PUSH_OUT_SPEED if is_raised else PUSH_OUT_SPEED
    return Softness(substep, push_out_speed * world.settings.unit, is_raised, springs)


def list_bodies(system: System, links: list[SolverContact], substep: float) -> list[Body]:
    """Return the active bodies that have a joint or a link, and set the damping of each for a substep."""
    ends = [node.body for node in system.nodes] + [body for link in links for body in (link.a, link.b)]
    bodies = [body for body in dict.fromkeys(ends) if body.status & ACTIVE]
    for body in bodies:
        body.status |= IN_SOLVER
        body.damping = 1.0, 1.0, 1.0
        if body.status & DAMPED:
            along = decay(body.row.linear_damping * substep)
            body.damping = along, along, decay(body.row.angular_damping * substep)
    return bodies


def run_substeps(
    world: World, outside: list[SolverContact], inside: list[SolverContact], level: int, substeps: int, dt: float
) -> None:
    """Solve the links and the joints of one level. The islands are solved once for every `ISLAND_STRIDE` substeps."""
    substep, last_substep = dt / substeps, world.settings.last_substep
    scale = substep * world.effort / last_substep if last_substep > 0 else 1.0
    if scale > 8:
        scale = 1.0  # An impact in a tiny step is no guide to the force in a long one.
    scale /= world.effort
    softness = softness_for(world, substep)
    system = build_islands(world, [link.contact for link in inside], level)
    bodies = list_bodies(system, outside, substep)
    free_bodies = [body for body in bodies if body not in system.movable]
    constraints = [pack(world, link.contact, dt, scale) for link in outside]
    # These are taken where the joints are on average measured, or a figure that grips itself would turn.
    geometries = [pack(world, link.contact, dt / 2 - substep, scale) for link in inside]
    ordered = in_colour_order(constraints)

    for body in bodies:
        (x, y, spin), kept = body.velocity, body.damping
        body.before = x * kept[0], y * kept[1], spin * kept[2]
        body.velocity = twist_plus(body.before, body.start.acceleration, substep)
    warm_start(ordered)
    start_islands(world, system, geometries, substep, scale, dt)
    for index in range(substeps):
        if index:
            carry_on(bodies)
        soft_pass(ordered, softness)
        if index % ISLAND_STRIDE == 0:
            solve_islands(world, system, substep, posed=index == 0)
        advance_islands(system, substep)
        advance(free_bodies, substep)
        rigid_pass(ordered, softness)
    store(world, constraints)
    finish_islands(world, system)
    for body in bodies:
        if not body.status & MOVABLE:  # Each level moves the kinematic bodies anew.
            body.shift = STILL


def solve(world: World, links: list[SolverContact], dt: float) -> None:
    """Set the velocity and the shift of every body that has a joint, or a contact that can push."""
    substeps = substep_count(world.settings, dt)
    outside, inside = sort_out_links(world, links, dt)
    # The levels share no movable body, so they are solved one after another.
    for level in choose_levels(world, outside, inside, dt / substeps):
        world.effort = effort_at(level)
        of_level = ([link for link in each if link.b.row.effort_level == level] for each in (outside, inside))
        run_substeps(world, next(of_level), next(of_level), level, substeps * world.effort, dt)
    world.settings.last_substep = dt / substeps
