"""What all queries share. A query may bring the caches up to date, and changes no state."""

from typing import NamedTuple

from ecs_physics.engine.portable.body import Collider
from ecs_physics.engine.portable.collision.broadphase import find_colliders
from ecs_physics.engine.portable.collision.tree import EVERY_TREE
from ecs_physics.engine.portable.vector import Box, boxes_meet
from ecs_physics.engine.portable.world import World


class Filter(NamedTuple):
    """A filter says what a query may meet."""

    mask: int
    """This has a bit for each layer."""
    ignored: int
    """This is a body's id, or 0."""


def margin_in(region: Box) -> float:
    """Return how far a box must grow so that rounding cannot hide a shape from a query within a region."""
    return 1e-10 * (1 + max(map(abs, region)))


def select_colliders(world: World, box: Box, selection: Filter) -> list[Collider]:
    """Return the selected colliders whose boxes meet a box, in the order of their keys."""
    mask, ignored = selection
    return [
        collider
        for collider in find_colliders(world, EVERY_TREE, box)
        if mask >> (collider.layer - 1) & 1 and collider.body.row.id != ignored and boxes_meet(collider.box, box)
    ]
