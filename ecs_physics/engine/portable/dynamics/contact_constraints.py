"""Turns manifolds into the constraints that the contact solver works on.

With the normal n, a point's *lever* about a body is r x n, where r runs from the centre of mass to the point. So the
point parts at the speed J v, and has the effective mass m:

    J v = (v_b - v_a) . n + spin_b lever_b - spin_a lever_a,
    1 / m = 1 / mass_a + 1 / mass_b + lever_a^2 / moment_a + lever_b^2 / moment_b.

A contact's points lie on one tangent, so it has one row of friction, whose levers are r . n.

The kernel's `larger(a, b)` is `a if a > b else b`, which is `max(b, a)`, and its `smaller` is likewise.
"""

from dataclasses import dataclass

from ecs_physics.core.planar import dot, turned
from ecs_physics.engine.layout import ContactRow
from ecs_physics.engine.portable.body import Body
from ecs_physics.engine.portable.dynamics.shorthand import SolverContact, last_impulse_of, velocity_between
from ecs_physics.engine.portable.dynamics.softness import spring_between
from ecs_physics.engine.portable.vector import ANGULAR, cross, divide, left_of, relative, times, turned_back
from ecs_physics.engine.portable.world import ManifoldPoint, World, points_of
from ecs_physics.engine.tuning import LEAD_CURVATURE, MOST_LEAD, NEGLIGIBLE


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
    coupling: float = 0.0
    """The point pushes this much less for each unit that the other point pushes."""
    bias: float = 0.0
    """The present pass lets the point close at this speed."""
    share: float = 1.0
    """The present pass keeps this share of the rigid impulse."""
    spring_bias: float | None = None
    """In a soft pass at a raised effort, this is the bias without its cap."""


@dataclass(slots=True, kw_only=True)
class ContactConstraint:
    """This is a contact in the world's frame, which is one lane of a `Packet` in the kernel."""

    contact: ContactRow
    a: Body
    b: Body
    spring: int
    inverse_mass_a: float
    inverse_moment_a: float
    inverse_mass_b: float
    inverse_moment_b: float
    normal_x: float
    normal_y: float
    points: list[ContactPoint]
    tangent_a: float
    tangent_b: float
    tangent_mass: float
    friction_impulse: float
    total_friction: float = 0.0
    total_impulse: float = 0.0
    """This is the impulse along the normal so far in the engine step."""


@dataclass(slots=True, kw_only=True)
class Extrapolation:
    """This is how a manifold has changed since it was made. All but the first two fields include the lead."""

    turned_by: float
    """Body b has turned this far against a by now."""
    drift: float
    """Body b has moved this far along the normal by now."""
    tilt: float
    """The normal turns by this angle in body a's frame."""
    lever_change: float
    aside: float
    """This is body b's centre from a's, crossed with the normal."""
    along: float
    """This is the same, dotted with the normal."""
    normal: complex
    """This is in the world's frame."""


def tilted(a: complex, angle: float) -> complex:
    """Turn a vector by a small angle, to first order. That lengthens it by half the angle's square."""
    return complex(a.real - angle * a.imag, a.imag + angle * a.real)


def lead_for(world: World, entry: SolverContact, velocity: complex, dt: float) -> float:
    """Return the time by which to look ahead. It is zero without a load, and is cut short for fast bodies."""
    if not last_impulse_of(entry.contact) > 0:
        return 0.0
    sliding = abs(velocity.real) + abs(velocity.imag)
    spinning = abs(entry.a.velocity[ANGULAR]) + abs(entry.b.velocity[ANGULAR])
    turning = spinning + sliding * (LEAD_CURVATURE / world.settings.unit)
    return min(MOST_LEAD / (turning + NEGLIGIBLE), dt)


def extrapolate(world: World, entry: SolverContact, dt: float) -> Extrapolation:
    """Carry a manifold to the present pose, and then a *lead* further by the bodies' velocities.

    A manifold is kept in body a's frame, for the pose that b had when it was made. Geometry that lagged behind would
    act as negative damping, and a pile of discs and boxes would rock for ever.
    """
    contact, a, b = entry.contact, entry.a, entry.b
    spin_a, spin_b = a.velocity[ANGULAR], b.velocity[ANGULAR]

    # This is where body b is in a's frame, now and after the lead.
    now = relative(a.frame, b.frame)
    turned_by = cross(contact.turn, now.rotation)
    velocity = velocity_between(b, a)
    lead = lead_for(world, entry, velocity, dt)
    ahead = now.point + times(turned_back(velocity, a.frame.rotation) - times(left_of(now.point), spin_a), lead)
    turn = turned_by + lead * (spin_b - spin_a)
    slide = cross(contact.normal, ahead - contact.offset)

    # The normal tilts in a's frame, and that frame turns. Both lengthen it, which `shrink` undoes.
    tilt = max(min(contact.tilt_by_turn * turn + contact.tilt_by_slide * slide, MOST_LEAD), -MOST_LEAD)
    frame_turn = lead * spin_a
    shrink = 1 - 0.5 * (tilt * tilt + frame_turn * frame_turn)
    normal = tilted(contact.normal, tilt)
    return Extrapolation(
        turned_by=turned_by,
        drift=dot(now.point - contact.offset, contact.normal),
        tilt=tilt,
        lever_change=contact.lever_by_turn * turn + contact.lever_by_slide * slide,
        aside=cross(ahead, normal),
        along=dot(ahead, normal),
        normal=turned(normal, times(tilted(a.frame.rotation, frame_turn), shrink)),
    )


def mobility_between(entry: SolverContact, lever_a: float, lever_b: float, other_a: float, other_b: float) -> float:
    """Return the speed that a unit impulse on one row gives another along the same direction. For one it is 1 / m."""
    a, b = entry.a.row, entry.b.row
    inverse_mass = a.inverse_mass + b.inverse_mass
    return inverse_mass + a.inverse_moment * lever_a * other_a + b.inverse_moment * lever_b * other_b


def prepare_point(entry: SolverContact, point: ManifoldPoint, change: Extrapolation, scale: float) -> ContactPoint:
    """Return the row of one point, with its impulse scaled for the warm start."""
    lever_a = point.lever + change.lever_change
    lever_b = lever_a - change.aside
    mass = divide(1.0, mobility_between(entry, lever_a, lever_b, lever_a, lever_b))
    gap = point.gap + change.drift + change.turned_by * lever_b
    return ContactPoint(lever_a, lever_b, mass, impulse=point.impulse * scale, gap=gap, first_gap=gap)


def couple_points(entry: SolverContact, first: ContactPoint, second: ContactPoint) -> None:
    """Couple two points. Those of a body that cannot turn are one row twice, and just short of 1 they share a load."""
    mobility = mobility_between(entry, first.lever_a, first.lever_b, second.lever_a, second.lever_b)
    if (first.mass * mobility) * (second.mass * mobility) > 1 - NEGLIGIBLE:
        mobility *= 1 - NEGLIGIBLE
    first.coupling = first.mass * mobility
    second.coupling = second.mass * mobility


def prepare_constraint(world: World, entry: SolverContact, dt: float, impulse_scale: float) -> ContactConstraint:
    """Prepare a contact for the solver, with a lead of at most `dt`."""
    contact, a, b = entry.contact, entry.a, entry.b
    change = extrapolate(world, entry, dt)
    points = [prepare_point(entry, point, change, impulse_scale) for point in points_of(contact)]
    has_two_points = len(points) == 2
    if has_two_points:
        couple_points(entry, *points)
    tangent_a = contact.tangent_lever - change.tilt * contact.lever_0 * (1 - has_two_points)
    tangent_b = tangent_a - change.along
    return ContactConstraint(
        contact=contact,
        a=a,
        b=b,
        spring=spring_between(a, b),
        inverse_mass_a=a.row.inverse_mass,
        inverse_moment_a=a.row.inverse_moment,
        inverse_mass_b=b.row.inverse_mass,
        inverse_moment_b=b.row.inverse_moment,
        normal_x=change.normal.real,
        normal_y=change.normal.imag,
        points=points,
        tangent_a=tangent_a,
        tangent_b=tangent_b,
        tangent_mass=divide(1.0, mobility_between(entry, tangent_a, tangent_b, tangent_a, tangent_b)),
        friction_impulse=contact.friction_impulse * impulse_scale,
    )
