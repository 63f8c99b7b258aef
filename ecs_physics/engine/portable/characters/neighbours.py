"""Finds the solid pieces that a seeker may meet, each where it will be at the end of the step.

Characters that start a step deep inside each other are *piled*. They do not block each other, and the newer one leaves
if it has room. All but the oldest few of a pile are *buried*, and no character sees those, or a pile would cost the
square of its size. They touch the oldest few, and stay where they are.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from ecs_physics.core.planar import dot, size
from ecs_physics.engine.character_tuning import MOST_PILED, MOST_SLICES, PILED_SHARE, SKIN, SLICE_TRAVEL
from ecs_physics.engine.layout import DYNAMIC, KINEMATIC, STATIC
from ecs_physics.engine.portable.body import Collider, pose_of
from ecs_physics.engine.portable.characters.bodies import driver_behind, is_flying_bullet, pose_ahead, travel_of
from ecs_physics.engine.portable.characters.state import Cast, Seeker
from ecs_physics.engine.portable.collision.broadphase import find_colliders, may_meet
from ecs_physics.engine.portable.piece import Hull, box_of, placed_hull
from ecs_physics.engine.portable.queries.queries import margin_in
from ecs_physics.engine.portable.vector import Box, Pose, box_grown, box_swept, boxes_meet, over, times, to_world


@dataclass(slots=True, eq=False)
class NearPiece:
    """This is a solid piece near a seeker, where its body will be. `measure` gives it the last three fields."""

    collider: Collider
    pose: Pose
    hull: Hull
    is_piled: bool
    """It is another character's, which the seeker is deep inside."""
    normal: complex = 0j
    gap: float = 0.0
    slack: float = 0.0


def box_moved(box: Box, by: complex) -> Box:
    """Return a box that has been shifted."""
    return box[0] + by.real, box[1] + by.imag, box[2] + by.real, box[3] + by.imag


def candidates_in(cast: Cast, own: Collider, trees: Iterable[int], box: Box) -> list[Collider]:
    """Return at least the solid colliders of some motion types that one may collide with, and that are in a box."""
    world = cast.world
    return [
        other
        for other in find_colliders(world, trees, box_grown(box, margin_in(box)))
        if not other.piece.sensor
        and may_meet(world, own, other)
        and not is_flying_bullet(world, other.body.row)
        and not (other.body in cast.actors and cast.actors[other.body].row.is_buried)
    ]


def are_piled(cast: Cast, own: Collider, other: Collider) -> bool:
    """Return whether two characters started the step deep inside each other."""
    if own.body not in cast.actors or other.body not in cast.actors:
        return False
    way = to_world(pose_of(own.body), own.piece.centroid) - to_world(pose_of(other.body), other.piece.centroid)
    reach = PILED_SHARE * (own.piece.inner_radius + other.piece.inner_radius)
    return dot(way, way) < reach * reach


def new_seeker(cast: Cast, collider: Collider, rotation: complex) -> Seeker:
    """Return a seeker. Of those that it is piled with, it heeds the older ones."""
    near = candidates_in(cast, collider, [KINEMATIC], collider.box) if collider.body in cast.actors else []
    pile = [other for other in near if are_piled(cast, collider, other)]
    is_buried = sum(other.key < collider.key for other in pile) >= MOST_PILED
    unheeded = {other for other in pile if other.key > collider.key}
    pose, unit = Pose(0j, rotation), cast.world.settings.unit
    hull, box = placed_hull(collider.piece.hull, pose), box_of(collider.piece, pose)
    return Seeker(cast, collider, hull, box, unit, SKIN * unit, cast.dt, cast.dt, unheeded, is_buried)


def find_neighbours(seeker: Seeker, box: Box) -> list[NearPiece]:
    """Return the pieces whose boxes will meet a box, in the order of their keys."""
    cast, own, found = seeker.cast, seeker.collider, []
    movers = candidates_in(cast, own, [KINEMATIC, DYNAMIC], box_grown(box, cast.margin + size(seeker.lift)))
    for collider in sorted(movers + candidates_in(cast, own, [STATIC], box), key=lambda each: each.key):
        body = collider.body
        if collider in seeker.unheeded or (seeker.ignores_riders and body in seeker.riders):
            continue
        pose = pose_of(body) if collider.motion == STATIC else pose_ahead(body.row, seeker.ahead)
        if body in seeker.riders:
            pose.point += seeker.lift
        if boxes_meet(collider.box if collider.motion == STATIC else box_of(collider.piece, pose), box):
            hull = placed_hull(collider.piece.hull, pose)
            found.append(NearPiece(collider, pose, hull, are_piled(cast, own, collider)))
    return found


def harmless_travel(seeker: Seeker) -> float:
    """Return how far a solid may move in a step, and not get deep into a character."""
    return SLICE_TRAVEL * max(seeker.collider.piece.inner_radius, seeker.skin)


def threat_of(cast: Cast, collider: Collider, box: Box, frame: complex, harmless: float) -> float:
    """Return how far a piece moves against a velocity, if it may strike a box and would push a character, or else 0."""
    body, velocity = collider.body, collider.body.row.velocity
    turning = abs(body.row.spin) * body.reach * cast.dt
    travel = size(velocity - frame) * cast.dt + turning
    path = box_grown(box_swept(collider.box, times(velocity, cast.dt)), turning)
    if min(travel, travel_of(body, cast.dt)) <= harmless or not boxes_meet(path, box) or body in cast.actors:
        return 0.0
    if collider.motion == DYNAMIC:
        return travel if size(velocity) > 0 and driver_behind(cast, body, over(velocity, -size(velocity))) else 0.0
    return travel


def slices_for(seeker: Seeker, position: complex, carry: complex, frame: complex) -> int:
    """Return into how many slices a step must be cut, so that no solid gets deep into a character in one of them.

    The character is taken along by `carry`, and what keeps to the velocity `frame` does not count.
    """
    cast, harmless = seeker.cast, harmless_travel(seeker)
    if not cast.has_drivers or cast.margin <= harmless:
        return 1
    box = box_grown(box_swept(box_moved(seeker.box, position), carry), seeker.skin)
    near = candidates_in(cast, seeker.collider, [KINEMATIC, DYNAMIC], box_grown(box, cast.margin))
    furthest = max([threat_of(cast, each, box, frame, harmless) for each in near], default=0.0)
    return math.ceil(min(furthest / harmless, MOST_SLICES)) if furthest > 0 else 1
