"""The broadphase's trees of boxes, one for each motion type. This is all that the twin uses pymunk for.

Each tree is the static tree of a pymunk space that is never stepped. A collider's proxy in it is the diagonal of its
swept box. Proxies are brought up to date only when a search needs them, and a tree of a few is searched directly.
"""

import functools
import random

import pymunk

from ecs_physics.engine.layout import DYNAMIC, KINEMATIC, STATIC
from ecs_physics.engine.portable.body import Collider
from ecs_physics.engine.portable.vector import Box, boxes_meet

EVERY_TREE = (STATIC, KINEMATIC, DYNAMIC)
FEW = 24

_EVERYTHING = pymunk.ShapeFilter()


class Tree:
    """A tree finds the colliders whose swept boxes meet a box."""

    def __init__(self) -> None:
        self._members: dict[Collider, pymunk.Segment | None] = {}
        self._owners: dict[pymunk.Shape, Collider] = {}
        self._stale: dict[Collider, None] = {}
        # A space holds on to its removed shapes until it is stepped, so they are used again.
        self._spare: list[pymunk.Segment] = []

    @functools.cached_property
    def _space(self) -> pymunk.Space:
        return pymunk.Space()

    def __len__(self) -> int:
        return len(self._members)

    def move_leaf(self, collider: Collider) -> None:
        """Take up the swept box of a collider, which may be new to the tree."""
        self._members.setdefault(collider)
        self._stale[collider] = None

    def remove_leaf(self, collider: Collider) -> None:
        """Forget a collider."""
        self._stale.pop(collider, None)
        if proxy := self._members.pop(collider, None):
            self._space.remove(proxy)
            del self._owners[proxy]
            self._spare.append(proxy)

    def find_leaves(self, box: Box) -> list[Collider]:
        """Return the colliders whose swept boxes meet a box, in no particular order."""
        if len(self._members) <= FEW:
            return [collider for collider in self._members if boxes_meet(collider.swept_box, box)]
        if self._stale:
            self._update_proxies()
        return [self._owners[proxy] for proxy in self._space.bb_query(pymunk.BB(*box), _EVERYTHING)]

    def _update_proxies(self) -> None:
        space, new = self._space, []
        for collider in self._stale:
            if proxy := self._members[collider]:
                proxy.unsafe_set_endpoints(collider.swept_box[:2], collider.swept_box[2:])
                space.reindex_shape(proxy)
            else:
                new.append(collider)
        if len(new) > FEW:
            random.Random(0).shuffle(new)  # Pymunk's tree never rebalances, and users spawn in rows.
        for collider in new:
            proxy = self._spare.pop() if self._spare else pymunk.Segment(space.static_body, (0, 0), (0, 0), 0)
            proxy.unsafe_set_endpoints(collider.swept_box[:2], collider.swept_box[2:])
            space.add(proxy)
            self._members[collider], self._owners[proxy] = proxy, collider
        self._stale.clear()
