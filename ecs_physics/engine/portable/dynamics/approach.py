"""Measures how fast a contact closes, and decides whether it is an impact.

A contact is an impact in three cases:

- It is new and still closing.
- It is bouncy, is near enough, and closes at no less than the world's `bounce_speed`.
- It is with a wall, and its body has been sent hard into that.
"""

import math
from dataclasses import dataclass

from ecs_physics.core.planar import dot, turned
from ecs_physics.engine.layout import FRESH, TOUCHING, TWO_POINTS, ContactRow
from ecs_physics.engine.portable.body import Body, leeway_for, thickness_between
from ecs_physics.engine.portable.dynamics.shorthand import is_old_touch, velocity_between
from ecs_physics.engine.portable.vector import ANGULAR, cross, linear
from ecs_physics.engine.portable.world import World, least_gap, points_of
from ecs_physics.engine.status import BULLET, JOINTED, LIVELY, MOVABLE, STARTED, SUPPORTED
from ecs_physics.engine.tuning import HARD_IMPACT, LEAST_REBOUND, MARGIN, PARTING, SETTLED_SPEED


@dataclass(slots=True)
class Approach:
    """This is a contact as its two bodies are now."""

    normal: complex
    aside: float
    """This is body b's centre from a's, crossed with the normal."""
    along: float
    """This is the same, dotted with the normal."""
    closing: list[float]
    """Each point closes at this speed."""
    fastest: float
    """This is the most by which a point closes faster than it has room to."""
    bounces: bool
    is_impact: bool = False


def room_of(contact: ContactRow, gap: float) -> float:
    """Return how far a point with this gap may still close once the contact's nearest point has landed."""
    return gap - min(gap, max(least_gap(contact), 0.0))


def is_in_range(world: World, contact: ContactRow, gap: float, closing: float, dt: float) -> bool:
    """Return whether a point of a bouncy contact is near enough to bounce now. If not, a sweep brings it there."""
    a, b, unit = world.bodies[contact.a], world.bodies[contact.b], world.settings.unit
    either = a.status | b.status
    near = PARTING * unit
    if a.status & MOVABLE and either & JOINTED:
        near = MARGIN * unit
    elif a.status & MOVABLE and not either & BULLET:
        leeway = leeway_for(thickness_between(a, b), unit, is_lively=bool(either & LIVELY))
        near = max(near if contact.flags & TOUCHING else 0.0, leeway)
    return gap < closing * dt and least_gap(contact) <= near


def acceleration_along(body: Body, normal: complex) -> float:
    """Return a body's acceleration along a normal."""
    return dot(linear(body.start.acceleration), normal)


def fall_of(body: Body, normal: complex) -> float:
    """Return a body's acceleration along a normal, or zero if it is not free to follow that."""
    falls = body.status & (MOVABLE | STARTED | SUPPORTED) == MOVABLE | STARTED
    return acceleration_along(body, normal) if falls else 0.0


def arrives_at(world: World, contact: ContactRow, normal: complex, closing: float, gap: float, speed: float) -> bool:
    """Return whether two pieces that close across a gap meet at no less than a speed.

    Under an acceleration a they meet at sqrt(closing^2 + 2 a gap), which for an overlap is how fast they did meet.
    """
    if not closing > 0 or is_old_touch(contact):
        return closing >= speed
    a, b = world.bodies[contact.a], world.bodies[contact.b]
    acceleration = fall_of(a, normal) - fall_of(b, normal) if a.status & MOVABLE else -acceleration_along(b, normal)
    return closing * closing + 2 * acceleration * gap >= speed * speed


def is_driven_into_wall(world: World, contact: ContactRow, fastest: float) -> bool:
    """Return whether a body that lies against a wall closes on it at the speed of a hard impact."""
    unit = world.settings.unit
    # One point that is only near may be a near miss.
    adjoins = contact.flags & TOUCHING or (contact.flags & TWO_POINTS and least_gap(contact) <= PARTING * unit)
    return bool(adjoins) and not world.bodies[contact.a].status & MOVABLE and fastest > HARD_IMPACT * unit


def approach_of(world: World, contact: ContactRow, dt: float) -> Approach:
    """Measure a contact that can push."""
    a, b, unit = world.bodies[contact.a], world.bodies[contact.b], world.settings.unit
    normal = turned(contact.normal, a.frame.rotation)
    between = b.frame.point - a.frame.point
    approach = Approach(
        normal=normal,
        aside=cross(between, normal),
        along=dot(between, normal),
        closing=[],
        fastest=-math.inf,
        bounces=contact.rebound > 0,
    )
    head_on = dot(velocity_between(a, b), normal)
    spin_a, spin_b = a.velocity[ANGULAR], b.velocity[ANGULAR]
    least_speed = (LEAST_REBOUND if is_old_touch(contact) else SETTLED_SPEED) * unit
    bounce_speed = max(world.settings.bounce_speed, least_speed)
    for point in points_of(contact):
        closing = head_on + (spin_a * point.lever - spin_b * (point.lever - approach.aside))
        approach.closing.append(closing)
        approach.fastest = max(approach.fastest, closing - room_of(contact, point.gap) / dt)
        if contact.restitution > 0 and is_in_range(world, contact, point.gap, closing, dt):
            approach.bounces |= arrives_at(world, contact, normal, closing, point.gap, bounce_speed)
    is_arriving = bool(contact.flags & FRESH) and approach.fastest > SETTLED_SPEED * unit
    approach.is_impact = approach.bounces or is_arriving or is_driven_into_wall(world, contact, approach.fastest)
    return approach
