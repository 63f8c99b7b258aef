"""Lists the pairs of pieces that may touch, in the order of contacts.

The kernel keeps its list from step to step, and the twin searches for them anew. The narrowphase tests each pair again
on tight boxes, so it does not matter which other pairs either list holds.
"""

from collections.abc import Iterable, Iterator

from ecs_physics.engine.portable.body import Body, Collider
from ecs_physics.engine.portable.collision.broadphase import find_colliders, may_collide
from ecs_physics.engine.portable.collision.tree import EVERY_TREE
from ecs_physics.engine.portable.vector import box_grown, boxes_meet, magnitude
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.status import ACTIVE, ASLEEP
from ecs_physics.engine.tuning import MARGIN, MOST_PAIRS, PAIRS_A_BODY

SPARE = 1.02
"""A search goes this factor further than the narrowphase's margin, so that rounding cannot lose a pair."""
POSITION_ROUNDING = 1e-15
"""It also allows for the loss of this share of a position. Neither changes a result."""


def neighbours_of(world: World, bodies: Iterable[Body]) -> Iterator[tuple[Collider, Collider]]:
    """Yield each collider of some bodies with each that is near it, so two of those bodies come twice."""
    for body in bodies:
        margin = SPARE * (MARGIN * world.settings.unit + 2 * body.lookahead)
        margin += POSITION_ROUNDING * magnitude(body.row.position)
        for own in body.colliders:
            for motion in EVERY_TREE if world.matrix[own.layer - 1] else ():
                for other in world.trees[motion].find_leaves(box_grown(own.box, margin)):
                    yield own, other


def pair_of(a: Collider, b: Collider) -> tuple[Collider, Collider]:
    """Return two colliders with the one first whose body is less free to move, or else is the older."""
    return (b, a) if (b.motion, b.key) < (a.motion, a.key) else (a, b)


def in_order(world: World, found: Iterable[tuple[Collider, Collider]]) -> list[tuple[Collider, Collider]]:
    """Return those pairs that may collide, once each and in the contacts' order."""
    pairs = {pair_of(a, b) for a, b in found}
    return sorted((pair for pair in pairs if may_collide(world, *pair)), key=lambda pair: (pair[1].key, pair[0].key))


def pairs_swept_by(world: World, bodies: Iterable[Body], trees: Iterable[int]) -> list[tuple[Collider, Collider]]:
    """Return the pairs of some bodies' colliders and those of some motion types whose swept boxes meet."""
    owns = [own for body in bodies for own in body.colliders]
    return in_order(world, ((own, other) for own in owns for other in find_colliders(world, trees, own.swept_box)))


def check_limit(world: World) -> None:
    """Raise `OverflowError` if too many pairs may collide and have boxes within the margin of each other."""
    most = max(MOST_PAIRS, PAIRS_A_BODY * len(world.active))
    if sum(len(body.colliders) for body in world.active) * sum(len(world.trees[each]) for each in EVERY_TREE) <= most:
        return
    margin = MARGIN * world.settings.unit
    halves = 0  # A pair of two active bodies is found twice.
    for own, other in neighbours_of(world, world.active):
        a, b = pair_of(own, other)
        if boxes_meet(a.box, box_grown(b.box, margin)) and may_collide(world, a, b):
            halves += 1 if other.body.status & ACTIVE else 2
            if halves > 2 * most:
                raise OverflowError


def find_pairs(world: World) -> list[tuple[Collider, Collider]]:
    """Return the pairs of colliders that are near, and of which one is active or is watching a sleeper."""
    check_limit(world)
    watched = [(own, other) for own, other in neighbours_of(world, world.watching) if other.body.status & ASLEEP]
    return in_order(world, [*neighbours_of(world, world.active), *watched])
