"""Reports the touches that begin and end within one step, between pieces that cannot stop each other.

A fast piece can go right through another in a step, and then the two never have a contact. Where a sweep cannot stop
it, the time of impact is found all the same and is reported as a pass. That is so if either piece is a sensor, or is of
a kinematic bullet.
"""

import bisect

from ecs_physics.core.planar import dot
from ecs_physics.engine.layout import KINEMATIC, PASSING, TOUCHING
from ecs_physics.engine.portable.body import Body, Collider
from ecs_physics.engine.portable.collision.broadphase import thickness_of
from ecs_physics.engine.portable.collision.one_way import meet_on_solid_sides
from ecs_physics.engine.portable.collision.pairs import pairs_swept_by
from ecs_physics.engine.portable.collision.reports import BriefTouch, report_pass
from ecs_physics.engine.portable.collision.time_of_impact import (
    HIT,
    TOO_NEAR,
    SweptPair,
    Tolerances,
    find_impact,
    path_of,
    travel_between,
)
from ecs_physics.engine.portable.collision.tree import EVERY_TREE
from ecs_physics.engine.portable.vector import linear
from ecs_physics.engine.portable.world import World, contact_order
from ecs_physics.engine.status import BULLET
from ecs_physics.engine.tuning import FAST, TOUCH_DEPTH


def has_open_contact(world: World, a: Collider, b: Collider) -> bool:
    """Return whether a pair has a contact that is touching or passing, and so will itself tell when the pieces part."""
    place = bisect.bisect_left(world.contacts, (b.key, a.key), key=contact_order)
    return any(
        contact_order(contact) == (b.key, a.key) and contact.flags & (TOUCHING | PASSING)
        for contact in world.contacts[place : place + 1]
    )


def is_kinematic_bullet(body: Body) -> bool:
    """Return whether a body is a bullet that nothing can stop."""
    return body.row.motion == KINEMATIC and bool(body.status & BULLET)


def is_fast(pair: SweptPair) -> bool:
    """Return whether two pieces move far enough against each other to cross unseen. A bullet always counts as fast."""
    a, b = pair.a.body, pair.b.body
    thickness = thickness_of(pair.a.piece, pair.unit) + thickness_of(pair.b.piece, pair.unit)
    has_bullet = bool((a.status | b.status) & BULLET)
    return has_bullet or travel_between(a, b) > min(FAST * pair.unit, thickness / 2)


def look_for_crossing(world: World, a: Collider, b: Collider) -> None:
    """Report a pass if two pieces have met on their final paths."""
    are_solid = not a.piece.sensor and not b.piece.sensor
    if are_solid and not is_kinematic_bullet(a.body) and not is_kinematic_bullet(b.body):
        return
    pair = SweptPair(a, b, path_of(a.body), path_of(b.body), world.settings.unit)
    if not is_fast(pair) or has_open_contact(world, a, b):
        return
    outcome, impact = find_impact(pair, Tolerances(near=0.0, target=-TOUCH_DEPTH * pair.unit, enough=0.0, latest=1.0))
    if outcome not in (HIT, TOO_NEAR):
        return
    if are_solid and not meet_on_solid_sides(pair, impact.normal):
        return
    speed = max(dot(linear(a.body.velocity) - linear(b.body.velocity), impact.normal), 0.0)
    report_pass(world, a, b, BriefTouch(impact.point, impact.normal, speed=speed, impulse=0.0, time=impact.time))


def report_crossings(world: World) -> None:
    """Report the crossings of all active bodies."""
    for a, b in pairs_swept_by(world, world.active, EVERY_TREE) if world.crossers else ():
        look_for_crossing(world, a, b)
