"""The rows that a contact has in the direct solver, during the substeps.

A direct contact is a spring, as in `softness.py`, but on the mass m of its whole island. With the gap C, in a solve of
length h, its rows have the stiffness D = m s and the impulses

    max(-D (J v + bias), 0)                  at each point, where the bias is C / h while apart, and else rate C;
    last - D (J v + slip), within +-mu N     for friction, where N is the points' impulse in the last solve.
"""

import math
from typing import NamedTuple

from ecs_physics.core.planar import dot, turned
from ecs_physics.engine.layout import ROLLS, ContactRow
from ecs_physics.engine.portable.body import Body, collider_with
from ecs_physics.engine.portable.dynamics.contact_constraints import ContactConstraint
from ecs_physics.engine.portable.dynamics.nets import bearing_bias
from ecs_physics.engine.portable.dynamics.rows import along_row, island_of, set_contact_row
from ecs_physics.engine.portable.dynamics.shorthand import rolls_alone
from ecs_physics.engine.portable.dynamics.softness import contact_phase, spring_rate, spring_stiffness
from ecs_physics.engine.portable.dynamics.solver_contacts import store_impulses
from ecs_physics.engine.portable.dynamics.system import AT_HIGH, AT_LOW, FREE, ContactRows, System
from ecs_physics.engine.portable.vector import ANGULAR, cross, left_of, linear, rotation_by, times, turned_back, twist
from ecs_physics.engine.portable.world import World, points_of
from ecs_physics.engine.tuning import ISLAND_PUSH_OUT_SPEED, ISLAND_STRIDE, STICKING_SHARE, WALL_FREQUENCY


def direct_phase(world: World, h: float) -> float:
    """Return the phase of a direct contact's spring in one solve. It is as stiff as a contact with a wall."""
    return WALL_FREQUENCY * ISLAND_STRIDE * contact_phase(h * world.effort / ISLAND_STRIDE)


def axle_of(body: Body, contact: ContactRow, normal: complex) -> complex:
    """Return the way from the centre of mass to the corner of a round piece's core that is nearest to its wall."""
    collider = collider_with(body, contact.key_b)
    if collider is None:
        return 0j
    corners = (turned(point - body.row.centre, body.frame.rotation) for point in collider.piece.hull.points)
    return min(corners, key=lambda corner: dot(corner, normal))


def prepare_contact(system: System, rows: ContactRows, geometry: ContactConstraint, scale: float, phase: float) -> None:
    """Set what lasts for an engine step in one contact's rows."""
    contact, friction = rows.contact, rows.friction
    normal = complex(geometry.normal_x, geometry.normal_y)
    stiffness = island_of(system, friction).mass * spring_stiffness(phase)
    load = 0.0
    for point, led, stored in zip(rows.points, geometry.points, points_of(contact), strict=True):
        set_contact_row(point, normal, led.lever_a, led.lever_b)
        point.stiffness = stiffness
        point.impulse = stored.impulse * scale
        point.error = led.gap
        point.high = math.inf
        point.state = FREE if point.impulse > 0 else AT_LOW
        load += point.impulse
    set_contact_row(friction, left_of(normal), geometry.tangent_a, geometry.tangent_b)
    friction.stiffness = stiffness
    friction.impulse = contact.friction_impulse * scale
    sticks = abs(friction.impulse) < STICKING_SHARE * contact.friction * load
    friction.state = FREE if sticks else AT_LOW if friction.impulse < 0 else AT_HIGH
    if contact.flags & ROLLS and rolls_alone(geometry.b) and geometry.a.velocity[ANGULAR] == 0:
        rows.axle = axle_of(geometry.b, contact, normal)


def prepare_contact_rows(
    world: World, system: System, geometries: list[ContactConstraint], h: float, impulse_scale: float
) -> None:
    """Set what lasts for an engine step, from the contacts' geometries."""
    for rows, geometry in zip(system.contacts, geometries, strict=True):
        prepare_contact(system, rows, geometry, impulse_scale, direct_phase(world, h))


class Roll(NamedTuple):
    """This is where a rolling contact is now."""

    gap: float
    curving: complex
    """The axle's curve adds this to the speeds along the normal and the tangent."""


def follow_axle(rows: ContactRows, h: float) -> Roll:
    """Bring a rolling contact's rows up to its axle.

    A round piece is held at its axle, which circles the centre of mass. Rows that stayed as they were for a whole step
    would take energy at each step's start, by turning the velocity to their new direction. So they follow the axle e,
    and allow for its curve: at the spin w, the chord that it takes in a solve has the velocity v + w x e - w^2 h e / 2.
    """
    point, friction = rows.points[0], rows.friction
    a, b = point.a.body, point.b.body
    collider = collider_with(b, rows.contact.key_b)
    radius = collider.piece.radius if collider else 0.0
    normal = linear(point.jacobian_b)
    axle = turned(rows.axle, rotation_by(b.shift[ANGULAR]))
    point.jacobian_b = twist(normal, cross(axle, normal))
    friction.jacobian_b = twist(linear(friction.jacobian_b), dot(axle, normal) - radius)
    moved = (linear(b.shift) - linear(a.shift)) + (axle - rows.axle)
    spin = b.velocity[ANGULAR]
    return Roll(gap=point.error + dot(moved, normal), curving=times(turned_back(axle, normal), -spin * spin * h / 2))


def aim_contact(world: World, rows: ContactRows, h: float, rate: float, *, is_in_net: bool) -> None:
    """Set what lasts for one solve in one contact's rows."""
    curving = 0j
    load = 0.0
    for point in rows.points:
        gap = point.error + along_row(point, point.a.body.shift, point.b.body.shift)
        if rows.axle != 0:
            gap, curving = follow_axle(rows, h)
        cap = ISLAND_PUSH_OUT_SPEED * world.settings.unit + (bearing_bias(point) if is_in_net else 0.0)
        bias = gap / h if gap > 0 else max(rate * gap, -cap)
        point.base = -point.stiffness * (bias + curving.real)
        load += point.impulse
    friction = rows.friction
    friction.high = rows.contact.friction * load
    friction.low = -friction.high
    friction.base = friction.impulse - friction.stiffness * (rows.contact.slip + curving.imag)


def aim_contact_rows(world: World, system: System, h: float) -> None:
    """Set what lasts for one solve."""
    rate = spring_rate(direct_phase(world, h), h)
    for rows in system.contacts:
        aim_contact(world, rows, h, rate, is_in_net=island_of(system, rows.friction).is_net)


def store_contact_rows(world: World, system: System) -> None:
    """Put the impulses back in the contacts, as for a substep."""
    for rows in system.contacts:
        normal = [point.impulse / ISLAND_STRIDE + 0.0 for point in rows.points]
        friction = rows.friction.impulse / ISLAND_STRIDE + 0.0
        store_impulses(
            world,
            rows.contact,
            normal=normal,
            friction=friction,
            total=rows.total_impulse,
            total_friction=rows.total_friction,
        )
