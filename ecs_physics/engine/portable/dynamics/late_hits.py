"""Reports the impacts at contacts that touch already, as when a box that topples slaps down flat.

Every other impact shows in the report of a contact that begins to touch.
"""

from ecs_physics.core.planar import dot, turned
from ecs_physics.engine.layout import ContactRow, TouchRow
from ecs_physics.engine.portable.body import Body, collider_with
from ecs_physics.engine.portable.collision.reports import add_report, touch_of
from ecs_physics.engine.portable.dynamics.shorthand import SolverContact, is_old_touch
from ecs_physics.engine.portable.vector import ANGULAR, cross, left_of, linear, times, to_world
from ecs_physics.engine.portable.world import LATE_HIT, World, points_of


def top_speed_of(body: Body) -> float:
    """Return a speed that no point of a body closes faster than."""
    x, y, spin = body.velocity
    return abs(x) + abs(y) + abs(spin) * body.reach


def report_landing(world: World, contact: ContactRow, time: float, *, only_unloaded: bool) -> TouchRow | None:
    """Report and return the fastest of a contact's points that is about to land, if that is a hit.

    A point that bears a load has landed before, so with `only_unloaded` it does not count.
    """
    a, b = world.bodies[contact.a], world.bodies[contact.b]
    if not top_speed_of(a) + top_speed_of(b) >= world.settings.hit_speed:
        return None
    normal = turned(contact.normal, a.frame.rotation)
    aside, head_on = cross(b.frame.point - a.frame.point, normal), dot(linear(a.velocity) - linear(b.velocity), normal)
    speed = fastest_lever = 0.0
    for lever, gap, impulse in points_of(contact):
        closing = head_on + (a.velocity[ANGULAR] * lever - b.velocity[ANGULAR] * (lever - aside))
        if (not only_unloaded or impulse == 0) and closing > speed and gap < closing * time:
            speed, fastest_lever = closing, lever
    collider_a, collider_b = collider_with(a, contact.key_a), collider_with(b, contact.key_b)
    if not speed >= world.settings.hit_speed or collider_a is None or collider_b is None:
        return None
    touch = touch_of(contact)
    touch.layer_a, touch.layer_b = collider_a.layer, collider_b.layer
    point = times(contact.normal, contact.tangent_lever) - times(left_of(contact.normal), fastest_lever)
    touch.point, touch.normal, touch.speed = to_world(a.frame, point), normal, speed
    touch.velocity_a, touch.velocity_b = linear(a.velocity), linear(b.velocity)
    add_report(world, LATE_HIT, touch, contact.flags, 0.0)
    return touch


def report_late_hit(world: World, contact: ContactRow, impulse: float) -> None:
    """Report an impact that has been solved. The bodies must still have their old velocities."""
    if touch := report_landing(world, contact, 1 / world.steps_a_second, only_unloaded=False):
        touch.impulse = impulse


def foresee_late_hits(world: World, contacts: list[SolverContact], dt: float) -> list[tuple[TouchRow, ContactRow]]:
    """Report the hits that the solver is about to take. It stops a point up to a substep past the step's end."""
    time, touching = dt + world.settings.last_substep, (each.contact for each in contacts if is_old_touch(each.contact))
    return [(touch, each) for each in touching if (touch := report_landing(world, each, time, only_unloaded=True))]


def confirm_late_hits(foreseen: list[tuple[TouchRow, ContactRow]]) -> None:
    """Give those hits their impulses. One at which the solver has not pushed was no hit."""
    for touch, contact in foreseen:
        touch.impulse = contact.impulse
        touch.speed = touch.speed if touch.impulse > 0 else 0.0
