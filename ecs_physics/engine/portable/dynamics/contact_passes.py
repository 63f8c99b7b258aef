"""The stages of the contact solver's substep, by sequential impulses.

Each point of a contact has the gap C, the parting speed J v and the effective mass m. With `last` its impulse so far,
and `rate` and `share` from `softness.py`, its impulse in a substep h is at least zero, and is

    last - m (J v + C / h)              while the pieces are apart, which lets them just meet,
    share (last - m (J v + rate C))     in the soft pass, with the push-out speed -rate C capped,
    last - m J v                        in the rigid pass.

The cap also limits the load that a contact can bear. So at a raised effort the cap works in another way: the contact is
an uncapped spring unless that would part the pieces faster than the cap, and is then rigid at that speed.

Two points are solved together and exactly, so that a box lands straight. Friction is solved after them, and is bounded
by their new impulses.

The twin spends much of its time here, so these functions work on plain numbers and make few calls.
"""

from ecs_physics.engine.portable.body import Body
from ecs_physics.engine.portable.dynamics.contact_constraints import ContactConstraint, ContactPoint
from ecs_physics.engine.portable.dynamics.softness import Softness
from ecs_physics.engine.portable.dynamics.solver_contacts import store_impulses
from ecs_physics.engine.portable.vector import ANGULAR, divide, twist_plus
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.status import MOVABLE
from ecs_physics.engine.tuning import PUSH_OUT_RATE


def write_velocities(
    constraint: ContactConstraint, spin_a: float, spin_b: float, normal: float, friction: float
) -> None:
    """Give two bodies impulses along the normal and the tangent. The spins already have those along the normal."""
    a, b = constraint.a, constraint.b
    impulse_x = normal * constraint.normal_x - friction * constraint.normal_y
    impulse_y = normal * constraint.normal_y + friction * constraint.normal_x
    if a.status & MOVABLE:
        x, y, _ = a.velocity
        spin_a -= (constraint.inverse_moment_a * constraint.tangent_a) * friction
        a.velocity = x - constraint.inverse_mass_a * impulse_x, y - constraint.inverse_mass_a * impulse_y, spin_a
    x, y, _ = b.velocity
    spin_b += (constraint.inverse_moment_b * constraint.tangent_b) * friction
    b.velocity = x + constraint.inverse_mass_b * impulse_x, y + constraint.inverse_mass_b * impulse_y, spin_b


def warm_start(constraints: list[ContactConstraint]) -> None:
    """Give the bodies the impulses that the last engine step ended with."""
    for constraint in constraints:
        spin_a, spin_b = constraint.a.velocity[ANGULAR], constraint.b.velocity[ANGULAR]
        load = 0.0
        for point in constraint.points:
            load += point.impulse
            spin_a -= (constraint.inverse_moment_a * point.lever_a) * point.impulse
            spin_b += (constraint.inverse_moment_b * point.lever_b) * point.impulse
        write_velocities(constraint, spin_a, spin_b, load, constraint.friction_impulse)


def impulse_alone(point: ContactPoint, last: float, parting: float, spin_a: float, spin_b: float) -> float:
    """Return what a point would push with if the other did not push. The centres part at the speed `parting`."""
    turning = spin_b * point.lever_b - spin_a * point.lever_a
    alone = last - point.mass * ((parting + point.bias) + turning)
    if point.spring_bias is not None:
        as_spring = last - point.mass * ((parting + point.spring_bias) + turning)
        as_rigid = alone + point.impulse * (1 / point.share - 1)
        alone = min(as_rigid, as_spring)
    return alone * point.share


def solve_two_points(
    first: ContactPoint, second: ContactPoint, parting: float, spin_a: float, spin_b: float
) -> tuple[float, float]:
    """Return two points' impulses, each of which is max(alone - coupling * the other's impulse, 0).

    The first pushes alone, unless the second would then push too.
    """
    first_alone = impulse_alone(first, first.impulse + first.coupling * second.impulse, parting, spin_a, spin_b)
    second_alone = impulse_alone(second, second.impulse + second.coupling * first.impulse, parting, spin_a, spin_b)
    first_coupling = first.coupling * first.share
    second_coupling = second.coupling * second.share
    impulse = first_alone if first_alone > 0 else 0.0
    if second_alone > second_coupling * impulse:
        inverse_determinant = divide(1.0, 1 - first_coupling * second_coupling)
        impulse = max(0.0, (first_alone - first_coupling * second_alone) * inverse_determinant)
    return impulse, max(0.0, second_alone - second_coupling * impulse)


def solve_constraint(constraint: ContactConstraint) -> float:
    """Solve a contact's points by their `bias` and `share`, and then its friction. Return the points' impulse."""
    a_x, a_y, spin_a = constraint.a.velocity
    b_x, b_y, spin_b = constraint.b.velocity
    relative_x, relative_y = b_x - a_x, b_y - a_y
    parting = relative_x * constraint.normal_x + relative_y * constraint.normal_y
    inverse_moment_a, inverse_moment_b = constraint.inverse_moment_a, constraint.inverse_moment_b

    # The points' impulses together are the `load`, and this pass has `added` to that.
    first = constraint.points[0]
    if len(constraint.points) == 1:
        alone = impulse_alone(first, first.impulse, parting, spin_a, spin_b)
        load = alone if alone > 0 else 0.0
        added = load - first.impulse
        first.impulse = load
        spin_a -= (inverse_moment_a * first.lever_a) * added
        spin_b += (inverse_moment_b * first.lever_b) * added
    else:
        second = constraint.points[1]
        first_impulse, second_impulse = solve_two_points(first, second, parting, spin_a, spin_b)
        first_added, second_added = first_impulse - first.impulse, second_impulse - second.impulse
        first.impulse, second.impulse = first_impulse, second_impulse
        load = first_impulse + second_impulse
        added = first_added + second_added
        spin_a -= (inverse_moment_a * first.lever_a) * first_added
        spin_a -= (inverse_moment_a * second.lever_a) * second_added
        spin_b += (inverse_moment_b * first.lever_b) * first_added
        spin_b += (inverse_moment_b * second.lever_b) * second_added

    # Friction stops the sliding, within Coulomb's limit.
    turning = spin_b * constraint.tangent_b - spin_a * constraint.tangent_a
    sliding = (
        (relative_y * constraint.normal_x - relative_x * constraint.normal_y) + constraint.contact.slip
    ) + turning
    limit = constraint.contact.friction * load
    friction = constraint.friction_impulse - constraint.tangent_mass * sliding
    friction = limit if limit < friction else friction
    friction = -limit if -limit > friction else friction
    write_velocities(constraint, spin_a, spin_b, added, friction - constraint.friction_impulse)
    constraint.friction_impulse = friction
    return load


def soft_pass(constraints: list[ContactConstraint], softness: Softness) -> None:
    """Solve the contacts as springs, which pushes overlapping pieces apart. It uses the last rigid pass's gaps."""
    inverse_substep = 1 / softness.substep
    lowest_bias = -softness.push_out_speed
    for constraint in constraints:
        spring = softness.springs[constraint.spring]
        for point in constraint.points:
            if point.gap > 0:
                point.bias = point.gap * inverse_substep
                point.share = 1.0
            else:
                spring_bias = spring.rate * point.gap
                point.bias = max(lowest_bias + PUSH_OUT_RATE * point.gap, spring_bias)
                point.share = spring.share
                point.spring_bias = spring_bias if softness.is_raised else None
        solve_constraint(constraint)


def rigid_pass(constraints: list[ContactConstraint], softness: Softness) -> None:
    """Bring the gaps up to the bodies' shifts, and solve the contacts with no push-out."""
    inverse_substep = 1 / softness.substep
    for constraint in constraints:
        a_x, a_y, turn_a = constraint.a.shift
        b_x, b_y, turn_b = constraint.b.shift
        drift = (b_x - a_x) * constraint.normal_x + (b_y - a_y) * constraint.normal_y
        for point in constraint.points:
            point.gap = gap = point.first_gap + drift + (turn_b * point.lever_b - turn_a * point.lever_a)
            point.bias = gap * inverse_substep if gap > 0 else 0.0
            point.share = 1.0
            point.spring_bias = None
        constraint.total_impulse += solve_constraint(constraint)
        constraint.total_friction += constraint.friction_impulse


def integrate_velocities(bodies: list[Body]) -> None:
    """Start a substep that is not the first.

    Levers are fixed for the step. So gravity, the loads and the warm start together are just what the last substep
    added to a body, and no contact need be visited:

        v <- damping v + (v - previous).
    """
    for body in bodies:
        x, y, spin = body.velocity
        previous, kept = body.previous_velocity, body.damping
        body.previous_velocity = damped = x * kept[0], y * kept[1], spin * kept[2]
        body.velocity = damped[0] + (x - previous[0]), damped[1] + (y - previous[1]), damped[2] + (spin - previous[2])


def integrate_positions(bodies: list[Body], substep: float) -> None:
    """Move bodies by their velocities for a substep."""
    for body in bodies:
        body.shift = twist_plus(body.shift, body.velocity, substep)


def store_contacts(world: World, constraints: list[ContactConstraint]) -> None:
    """Put the impulses back in the contacts. They must be in the contacts' order, which is that of the reports."""
    for each in constraints:
        normal = [point.impulse for point in each.points]
        store_impulses(
            world,
            each.contact,
            normal=normal,
            friction=each.friction_impulse,
            total=each.total_impulse,
            total_friction=each.total_friction,
        )
