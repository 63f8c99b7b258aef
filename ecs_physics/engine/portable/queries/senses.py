"""What a group's bodies sense around them. `protocol.py` explains the arguments."""

from collections.abc import Iterator

import numpy as np

from ecs_physics.core.planar import pair
from ecs_physics.core.vectors import Floats
from ecs_physics.engine.layout import INERT
from ecs_physics.engine.portable.body import Body, pose_of
from ecs_physics.engine.portable.queries.probe import ProbeInput, run_probe
from ecs_physics.engine.portable.queries.queries import Filter
from ecs_physics.engine.portable.queries.ray_piece import Ray
from ecs_physics.engine.portable.queries.rays import ray_at_angle
from ecs_physics.engine.portable.vector import over, to_world
from ecs_physics.engine.portable.world import World, is_alive
from ecs_physics.engine.probe import ShapeHit


def fan_of(body: Body, offset: complex, turns: bool, angles: Floats, distance: float) -> Iterator[Ray]:
    """Yield the rays of one body's scan."""
    origin, heading = to_world(pose_of(body), offset), body.row.angle if turns else 0.0
    return (ray_at_angle(origin, heading + angle, distance) for angle in angles.tolist())


def overlaps_any(world: World, body: Body, selection: Filter) -> bool:
    """Return whether a solid piece of a body overlaps another body's piece that a filter selects."""
    given = ProbeInput(Filter(selection.mask, body.row.id), body.row.position, body.row.angle, first_only=False)
    found = run_probe(world, given, [each.piece for each in body.colliders if not each.piece.sensor])
    return any(hit.gap < 0 and hit.id != selection.ignored for hit in map(ShapeHit._make, found))


def contact_forces(world: World, slots: list[int], selection: Filter) -> Floats:
    """Return what the bodies that a filter selects pushed each of some with, as the mean over the last step."""
    impulses, dt = dict.fromkeys(slots, 0j), float(world.tables.settings["last_step"][0])
    spent = [each for each in world.spent if 0 <= min(each.a, each.b) <= max(each.a, each.b) < len(world.bodies)]
    for contact in world.contacts + world.resting + spent:
        if not contact.impulse > 0 or contact.flags & INERT or not is_alive(world, contact):
            continue
        for slot, other, impulse in ((contact.a, contact.b, -contact.push), (contact.b, contact.a, contact.push)):
            row = world.bodies[other].row
            if slot in impulses and selection.mask >> (row.layer - 1) & 1 and row.id != selection.ignored:
                impulses[slot] += impulse
    return np.array([pair(over(impulses[slot], dt) if dt > 0 else 0j) for slot in slots]).reshape(-1, 2)
