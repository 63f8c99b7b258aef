"""Finds which pieces may touch, by their boxes and by the filters.

The kernel keeps its list of pairs from step to step, and the twin searches for them anew. The narrowphase tests each
pair again on exact boxes, so it does not matter which other pairs either list holds.
"""

import operator
from collections.abc import Iterable, Iterator

from ecs_physics.engine.portable.body import Body, Collider, pose_of, share_a_group
from ecs_physics.engine.portable.collision.tree import EVERY_TREE
from ecs_physics.engine.portable.piece import Piece, box_of, is_line
from ecs_physics.engine.portable.vector import ANGULAR, Box, box_grown, box_swept, boxes_meet, linear, magnitude
from ecs_physics.engine.portable.world import World, id_pair
from ecs_physics.engine.status import ACTIVE, ASLEEP
from ecs_physics.engine.tuning import LINE_SKIN, MARGIN, MOST_PAIRS, PAIRS_A_BODY


def thickness_of(piece: Piece, unit: float) -> float:
    """Return a piece's inner radius, or for a line the skin that stands in for one."""
    return LINE_SKIN * unit if is_line(piece) else piece.inner_radius


def box_over_move(end: Box, shift: complex, turn: float, reach: float) -> Box:
    """Return what a box passes over in a move that ends there. No corner strays from its end by more than this."""
    return box_grown(box_swept(end, -shift), min(abs(turn), 2.0) * reach)


def fit_boxes(world: World, body: Body) -> None:
    """Bring a body's boxes up to its pose, and to the shift that took it there."""
    pose = pose_of(body)
    for collider in body.colliders:
        collider.box = box_of(collider.piece, pose)
        collider.swept_box = box_over_move(collider.box, linear(body.shift), body.shift[ANGULAR], body.reach)
        world.trees[collider.motion].move_leaf(collider)


def kept_apart(world: World, id_a: int, id_b: int) -> bool:
    """Return whether the user or a joint has turned a pair of bodies off."""
    ids = id_pair(id_a, id_b)
    return ids in world.apart or ids in world.joined


def layers_collide(world: World, layer_a: int, layer_b: int) -> bool:
    """Return whether the matrix lets two layers collide."""
    return bool(world.matrix[layer_a - 1] >> (layer_b - 1) & 1)


def may_collide(world: World, a: Collider, b: Collider) -> bool:
    """Return whether the filters let two colliders have a contact."""
    return (
        a.body is not b.body
        and layers_collide(world, a.layer, b.layer)
        and not share_a_group(a.body, b.body)
        and not (a.piece.sensor == 1 and b.piece.sensor == 1)
        and not kept_apart(world, a.body.row.id, b.body.row.id)
    )


def find_colliders(world: World, trees: Iterable[int], box: Box) -> list[Collider]:
    """Return the colliders of some motion types whose swept boxes meet a box, in the order of their keys."""
    found = [collider for motion in trees for collider in world.trees[motion].find_leaves(box)]
    found.sort(key=operator.attrgetter("key"))
    return found


def neighbours_of(world: World, bodies: Iterable[Body]) -> Iterator[tuple[Collider, Collider]]:
    """Yield each collider of some bodies with each that is near it, so two of those bodies come twice."""
    for body in bodies:
        # This is more than the narrowphase's margin, so that rounding cannot lose a pair.
        margin = 1.02 * MARGIN * world.settings.unit + 2.01 * body.lookahead + 1e-15 * magnitude(body.row.position)
        for own in body.colliders:
            for motion in EVERY_TREE if world.matrix[own.layer - 1] else ():
                for other in world.trees[motion].find_leaves(box_grown(own.box, margin)):
                    yield own, other


def in_order(world: World, found: Iterable[tuple[Collider, Collider]]) -> list[tuple[Collider, Collider]]:
    """Return those pairs that may collide, once each and in the contacts' order.

    The first of a pair is on the body that is less free to move, or else on the older.
    """
    pairs = {(b, a) if (b.motion, b.key) < (a.motion, a.key) else (a, b) for a, b in found}
    return sorted((pair for pair in pairs if may_collide(world, *pair)), key=lambda pair: (pair[1].key, pair[0].key))


def swept_pairs(world: World, bodies: Iterable[Body], trees: Iterable[int]) -> list[tuple[Collider, Collider]]:
    """Return the pairs of some bodies' colliders and those of some motion types whose swept boxes meet."""
    owns = [own for body in bodies for own in body.colliders]
    return in_order(world, ((own, other) for own in owns for other in find_colliders(world, trees, own.swept_box)))


def check_limit(world: World) -> None:
    """Raise `OverflowError` if too many pairs may collide and have boxes within the margin of each other."""
    most, halves = max(MOST_PAIRS, PAIRS_A_BODY * len(world.active)), 0
    if sum(len(body.colliders) for body in world.active) * sum(len(world.trees[each]) for each in EVERY_TREE) <= most:
        return
    margin = MARGIN * world.settings.unit
    for own, other in neighbours_of(world, world.active):
        a, b = (other, own) if (other.motion, other.key) < (own.motion, own.key) else (own, other)
        if boxes_meet(a.box, box_grown(b.box, margin)) and may_collide(world, a, b):
            halves += 1 if other.body.status & ACTIVE else 2
            if halves > 2 * most:
                raise OverflowError


def find_pairs(world: World) -> list[tuple[Collider, Collider]]:
    """Return the pairs of colliders that are near, and of which one is active or is watching a sleeper."""
    check_limit(world)
    watched = [(own, other) for own, other in neighbours_of(world, world.watching) if other.body.status & ASLEEP]
    return in_order(world, [*neighbours_of(world, world.active), *watched])
