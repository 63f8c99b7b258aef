"""What all queries share. A query may bring the caches up to date, and changes no state."""

from typing import NamedTuple

from ecs_physics.engine.portable.body import Collider
from ecs_physics.engine.portable.collision.broadphase import find_colliders
from ecs_physics.engine.portable.collision.tree import EVERY_TREE
from ecs_physics.engine.portable.vector import Box, boxes_meet
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.tuning import QUERY_MARGIN


class Filter(NamedTuple):
    """A filter says what a query may meet."""

    mask: int
    """This has a bit for each layer."""
    ignored: int
    """This is a body's id, or 0."""
    group: int = 0
    """The bodies that have this are left out too, unless it is 0."""


def selects(selection: Filter, collider: Collider) -> bool:
    """Return whether a query may meet a collider."""
    row = collider.body.row
    is_left_out = row.id == selection.ignored or (selection.group and row.group == selection.group)
    return bool(selection.mask >> (collider.layer - 1) & 1) and not is_left_out


def margin_in(region: Box) -> float:
    """Return how far a box must grow so that rounding cannot hide a shape from a query within a region."""
    return QUERY_MARGIN * (1 + max(map(abs, region)))


def select_colliders(world: World, box: Box, selection: Filter) -> list[Collider]:
    """Return the selected colliders whose boxes meet a box, in the order of their keys."""
    found = find_colliders(world, EVERY_TREE, box)
    return [collider for collider in found if selects(selection, collider) and boxes_meet(collider.box, box)]
