"""A bullet reports what it crosses and cannot be stopped by: sensors, and solids if it is a sensor or is kinematic."""

import bisect

from ecs_physics.core.planar import dot
from ecs_physics.engine.layout import DYNAMIC, PASSING, TOUCHING
from ecs_physics.engine.portable.body import Body, Collider
from ecs_physics.engine.portable.collision.broadphase import find_colliders, may_collide
from ecs_physics.engine.portable.collision.one_way import is_solid_at
from ecs_physics.engine.portable.collision.time_of_impact import HIT, TOO_NEAR, Tolerances, path_of, time_of_impact
from ecs_physics.engine.portable.collision.touches import report_pass
from ecs_physics.engine.portable.collision.tree import EVERY_TREE
from ecs_physics.engine.portable.vector import linear, turned_back
from ecs_physics.engine.portable.world import World, contact_order


def is_known(world: World, a: Collider, b: Collider) -> bool:
    """Return whether two pieces, in this order, have a contact that is touching or passing."""
    at = bisect.bisect_left(world.contacts, (b.key, a.key), key=contact_order)
    return any(
        contact_order(contact) == (b.key, a.key) and contact.flags & (TOUCHING | PASSING)
        for contact in world.contacts[at : at + 1]
    )


def report_crossings(world: World, body: Body) -> None:
    """Report a pass for each piece that a bullet has crossed on its final path."""
    path, unit = path_of(body), world.settings.unit
    limits = Tolerances(near=0.0, target=-1e-6 * unit, enough=0.0, latest=1.0)
    for own in body.colliders:
        for target in find_colliders(world, EVERY_TREE, own.swept_box):
            solid = not own.piece.sensor and not target.piece.sensor
            if (solid and own.motion == DYNAMIC) or not may_collide(world, own, target):
                continue
            other = path_of(target.body)
            outcome, impact = time_of_impact(target.piece, other, own.piece, path, unit, limits)
            # What it is known to be in has a contact, which tells when it leaves.
            if outcome != HIT and (outcome != TOO_NEAR or is_known(world, own, target) or is_known(world, target, own)):
                continue
            if solid and not (
                is_solid_at(target.piece, turned_back(impact.normal, other.rotation))
                and is_solid_at(own.piece, -turned_back(impact.normal, path.rotation))
            ):
                continue
            speed = max(dot(linear(target.body.velocity) - linear(body.velocity), impact.normal), 0.0)
            report_pass(world, target, own, impact.point, impact.normal, speed=speed, impulse=0.0, time=impact.time)
