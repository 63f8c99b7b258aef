"""Reports what a fast piece crosses within a step and cannot be stopped by.

That is a sensor, a solid if the piece is itself a sensor, and a solid if the piece is of a kinematic bullet.
"""

import bisect

from ecs_physics.core.planar import dot, size
from ecs_physics.engine.layout import KINEMATIC, PASSING, TOUCHING
from ecs_physics.engine.portable.body import Collider
from ecs_physics.engine.portable.collision.broadphase import swept_pairs, thickness_of
from ecs_physics.engine.portable.collision.one_way import is_solid_at
from ecs_physics.engine.portable.collision.time_of_impact import HIT, TOO_NEAR, Tolerances, path_of, time_of_impact
from ecs_physics.engine.portable.collision.touches import report_pass
from ecs_physics.engine.portable.collision.tree import EVERY_TREE
from ecs_physics.engine.portable.vector import linear, turned_back
from ecs_physics.engine.portable.world import World, contact_order
from ecs_physics.engine.status import BULLET
from ecs_physics.engine.tuning import FAST


def is_known(world: World, a: Collider, b: Collider) -> bool:
    """Return whether a pair has a contact that is touching or passing, and so will tell when the pieces part."""
    at = bisect.bisect_left(world.contacts, (b.key, a.key), key=contact_order)
    return any(
        contact_order(contact) == (b.key, a.key) and contact.flags & (TOUCHING | PASSING)
        for contact in world.contacts[at : at + 1]
    )


def look_for_crossing(world: World, a: Collider, b: Collider) -> None:
    """Report a pass if two pieces have met on their final paths."""
    are_solid = not a.piece.sensor and not b.piece.sensor
    if are_solid and not any(each.motion == KINEMATIC and each.body.status & BULLET for each in (a, b)):
        return
    of_a, of_b, unit = path_of(a.body), path_of(b.body), world.settings.unit
    thickness = thickness_of(a.piece, unit) + thickness_of(b.piece, unit)
    swing = abs(of_a.turn) * a.body.reach + abs(of_b.turn) * b.body.reach
    is_fast = size(of_a.shift - of_b.shift) + swing > min(FAST * unit, thickness / 2)
    if not ((a.body.status | b.body.status) & BULLET or is_fast) or is_known(world, a, b):
        return
    limits = Tolerances(near=0.0, target=-1e-6 * unit, enough=0.0, latest=1.0)
    outcome, impact = time_of_impact(a.piece, of_a, b.piece, of_b, unit, limits)
    if outcome not in (HIT, TOO_NEAR):
        return
    if are_solid and not (
        is_solid_at(a.piece, turned_back(impact.normal, of_a.rotation))
        and is_solid_at(b.piece, -turned_back(impact.normal, of_b.rotation))
    ):
        return
    speed = max(dot(linear(a.body.velocity) - linear(b.body.velocity), impact.normal), 0.0)
    report_pass(world, a, b, impact.point, impact.normal, speed=speed, impulse=0.0, time=impact.time)


def report_crossings(world: World) -> None:
    """Report the crossings of all active bodies."""
    for a, b in swept_pairs(world, world.active, EVERY_TREE) if world.crossers else ():
        look_for_crossing(world, a, b)
