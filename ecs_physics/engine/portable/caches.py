"""Keeps a world's caches true to its tables, as the kernel's `world.c` does.

Python says which bodies it has changed, and the work is done when a step or a query needs it.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence

from ecs_physics.engine.layout import DYNAMIC, INDEX_BITS, KINEMATIC, NO_BODY, STATIC
from ecs_physics.engine.portable.body import Body, Collider, pose_of, start_of
from ecs_physics.engine.portable.collision.broadphase import fit_boxes, thickness_of
from ecs_physics.engine.portable.collision.materials import is_lively_layer
from ecs_physics.engine.portable.piece import Piece, reach_from
from ecs_physics.engine.portable.vector import STILL, Pose, to_world, twist
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.status import ACTIVE, ASLEEP, BULLET, DAMPED, JOINTED, LIVELY, MOVABLE
from ecs_physics.engine.tuning import LIVELY_RESTITUTION


def set_pieces(world: World, body: Body, pieces: Sequence[Piece], sensor_layers: Sequence[int]) -> None:
    """Give a body other pieces, or none. They are on the body's layer, unless their part has one of its own."""
    world.tables.read_bodies([body])
    for collider in body.colliders:
        world.trees[collider.motion].remove_leaf(collider)
    row, body.colliders = body.row, []
    for piece in pieces:
        layer = sensor_layers[piece.part] if piece.part < len(sensor_layers) else 0
        body.colliders.append(
            Collider(piece, row.id << INDEX_BITS | piece.index, body, layer or row.layer, row.motion, piece.friction)
        )
    outdate_body(world, body)


def replace_pieces(world: World, body: Body, first: int, end: int, pieces: Sequence[Piece]) -> None:
    """Give a body other pieces for those with indices from `first` to before `end`."""
    world.tables.read_bodies([body])
    low, high = (bisect_left(body.colliders, index, key=lambda each: each.piece.index) for index in (first, end))
    for collider in body.colliders[low:high]:
        world.trees[collider.motion].remove_leaf(collider)
    row = body.row
    body.colliders[low:high] = [
        Collider(piece, row.id << INDEX_BITS | piece.index, body, row.layer, row.motion, piece.friction)
        for piece in pieces
    ]
    outdate_body(world, body)


def outdate_body(world: World, body: Body) -> None:
    """Have `update_caches` take up a body's row."""
    world.outdated[body] = None


def update_status(world: World, body: Body) -> None:
    """Take up a change of a body's life, motion type or sleep."""
    row, was = body.row, body.status
    status = was & (JOINTED | LIVELY)
    present = row.id and not row.disabled
    if present and row.motion == KINEMATIC:
        status |= ACTIVE
    if present and row.motion == DYNAMIC:
        status |= ACTIVE | MOVABLE if row.next_sleeper == NO_BODY else ASLEEP
    if row.bullet:
        status |= BULLET
    if row.motion == DYNAMIC and (row.linear_damping != 0 or row.angular_damping != 0):
        status |= DAMPED
    body.status = status
    if (status ^ was) & ASLEEP:
        world.sleeper_count += 1 if status & ASLEEP else -1
        world.partition_outdated = True
    if status & ACTIVE:
        world.active[body] = None
    else:
        world.active.pop(body, None)


def load_body(body: Body) -> None:
    """Set what a step works on from a body's row, as for a body that has not moved yet."""
    row = body.row
    body.frame = Pose(to_world(pose_of(body), row.centre), row.rotation)
    body.velocity = twist(row.velocity, row.spin)
    body.shift = STILL
    body.lookahead = 0.0
    body.start = start_of(body)


def update_kinds(world: World, body: Body) -> None:
    """Take up what kinds of piece a body has."""
    pieces = [collider.piece for collider in body.colliders]
    is_lively = any(not piece.sensor and piece.restitution >= LIVELY_RESTITUTION for piece in pieces)
    is_lively |= any(not each.piece.sensor and is_lively_layer(world, each.layer) for each in body.colliders)
    body.status = body.status & ~LIVELY | LIVELY * is_lively
    # A static sensor that has gone may have had contacts with sleepers.
    world.partition_outdated |= body in world.crossers and bool(world.resting)
    if any(piece.sensor for piece in pieces) or (body.row.bullet and body.row.motion == KINEMATIC):
        world.crossers[body] = None
    else:
        world.crossers.pop(body, None)


def update_body(world: World, body: Body) -> None:
    """Work out anew all that is cached of a body."""
    world.joints_outdated |= bool(body.joints)
    if body.row.id and body.row.motion != STATIC:
        world.movers[body] = None
    else:
        world.movers.pop(body, None)
    update_kinds(world, body)
    update_status(world, body)
    load_body(body)
    body.reach, body.inner_radius = 0.0, math.inf
    for collider in body.colliders if body.row.motion != STATIC else ():
        body.reach = max(body.reach, reach_from(collider.piece, body.row.centre))
        if not collider.piece.sensor:
            body.inner_radius = min(body.inner_radius, thickness_of(collider.piece, world.settings.unit))
    fit_boxes(world, body)


def update_caches(world: World) -> None:
    """Take up the world's settings, and the rows of the outdated bodies."""
    world.settings = world.tables.read_settings()
    world.tables.read_bodies(world.outdated)
    for body in world.outdated:
        update_body(world, body)
    world.outdated.clear()
