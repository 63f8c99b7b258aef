"""The system that says what may touch what: the 32-layer matrix, and the pairs of bodies that are kept apart."""

from typing import NamedTuple, TypeAlias

from ecs_physics.components.body_state import BodyState
from ecs_physics.components.shape import sensor_layers_of
from ecs_physics.core.interrupts import atomically
from ecs_physics.core.layers import EVERY_LAYER, LAYER_COUNT, Layer
from ecs_physics.core.motion import Motion
from ecs_physics.storage.registry import Registry
from ecs_physics.systems.base import Kept, Restoring, System, Validated, require

Pair: TypeAlias = tuple[int, int]


def pair_of(id_a: int, id_b: int) -> Pair:
    """Return two body ids, the older first."""
    return (id_a, id_b) if id_a < id_b else (id_b, id_a)


class FilterRecord(NamedTuple):
    """The matrix as a mask for each layer, and the pairs that the user has turned off."""

    matrix: tuple[int, ...] = (EVERY_LAYER,) * LAYER_COUNT
    apart: frozenset[Pair] = frozenset()


class ContactFilter(System[FilterRecord]):
    """Keeps the matrix and the pairs. The engine applies them, so neither costs any Python in a step."""

    key, record_type = "filter", FilterRecord
    in_batches = True

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self.matrix = FilterRecord().matrix
        """The mask that each layer collides with, where 0 is none. An unused number collides with all."""
        self.apart: set[Pair] = set()
        self._partners: dict[int, set[int]] = {}
        self._record: FilterRecord | None = None

    def layers_collide(self, a: Layer, b: Layer) -> bool:
        """Return one entry of the matrix."""
        return bool(self.matrix[a.number - 1] & b.mask)

    def set_layers(self, a: Layer, b: Layer, enabled: bool) -> None:
        """Set one entry of the matrix and its mirror image."""
        if self.layers_collide(a, b) != enabled:
            rows = list(self.matrix)
            for one, other in ((a, b), (b, a)):
                rows[one.number - 1] = rows[one.number - 1] & ~other.mask | other.mask * enabled
            atomically(self._set_matrix, tuple(rows), {a, b})

    def _set_matrix(self, rows: tuple[int, ...], layers: set[Layer]) -> None:
        self._record, self.matrix = None, rows
        self._registry.space.set_matrix(rows)
        # Each contact has a body that is not static, and it is enough that that one finds its contacts anew.
        for body in self._registry.bodies.by_id.values() if layers else ():
            shape = None if body.options.motion == Motion.STATIC else body.shape
            if shape and not layers.isdisjoint((body.layer, *sensor_layers_of(shape).values())):
                body.live().disturb()

    def set_bodies(self, a: BodyState, b: BodyState, enabled: bool) -> None:
        """Turn one pair of bodies off, or on again."""
        if enabled == (pair_of(a.id, b.id) in self.apart):
            atomically(self._set_bodies, a, b, not enabled)

    def _set_bodies(self, a: BodyState, b: BodyState, apart: bool) -> None:
        self._set_pair(pair_of(a.id, b.id), apart)
        rigids = a.live(), b.live()
        max(rigids, key=lambda rigid: rigid.dynamics.motion).disturb()
        for rigid in rigids:
            rigid.wake()

    def _set_pair(self, pair: Pair, apart: bool) -> None:
        self._record = None
        self._registry.space.keep_apart(pair, apart=apart)
        (self.apart.add if apart else self.apart.discard)(pair)
        for one, other in (pair, pair[::-1]):
            partners = self._partners.setdefault(one, set())
            (partners.add if apart else partners.discard)(other)
            if not partners:
                del self._partners[one]

    def body_removed(self, body: BodyState) -> None:
        for other in list(self._partners.get(body.id, ())):
            atomically(self._set_pair, pair_of(body.id, other), False)

    def clear(self) -> None:
        self.apart, self._partners, self._record = set(), {}, None

    def capture(self, kept: Kept) -> FilterRecord:
        self._record = self._record or FilterRecord(self.matrix, frozenset(self.apart))
        return self._record

    @classmethod
    def validate(cls, record: FilterRecord, known: Validated) -> FilterRecord:
        rows = record.matrix
        require(len(rows) == LAYER_COUNT and all(0 <= row <= EVERY_LAYER for row in rows), "the matrix")
        require(all(rows[i] >> j & 1 == rows[j] >> i & 1 for i in range(LAYER_COUNT) for j in range(i)), "the matrix")
        require(all(a < b and a in known.bodies and b in known.bodies for a, b in record.apart), "the pairs kept apart")
        return record

    def restore(self, record: FilterRecord, restoring: Restoring) -> None:
        if record is self._record:
            return
        if record.matrix != self.matrix:
            atomically(self._set_matrix, record.matrix, set[Layer]())
        bodies = self._registry.bodies.by_id
        for a, b in record.apart ^ self.apart:
            atomically(self._set_bodies, bodies[a], bodies[b], (a, b) in record.apart)
        self._record = record
