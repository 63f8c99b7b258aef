"""The system that says what may touch what."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs_physics.components.body import Body
from ecs_physics.core import checks
from ecs_physics.core.errors import InvalidValueError
from ecs_physics.core.layers import Layer
from ecs_physics.core.motion import Motion
from ecs_physics.engine.protocol import PairKey
from ecs_physics.systems.contacts import ContactTracker
from ecs_physics.systems.matrix import Matrix
from ecs_physics.systems.registry import Registry


def pair_of(id_a: int, id_b: int) -> tuple[int, int]:
    """Two body ids, the older first."""
    return (id_a, id_b) if id_a < id_b else (id_b, id_a)


class CollisionSystem:
    """Applies the 32-layer matrix to contacts, and is the one source of contact events. It is `world.collisions`.

    The matrix is compiled into pymunk's shape filters, so a pair that is off costs no Python.
    """

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._matrix = Matrix()
        self._tracker = ContactTracker(registry, self._permits)
        self._apart: set[tuple[int, int]] = set()
        self._partners: dict[int, set[int]] = {}
        self._joined: Counter[tuple[int, int]] = Counter()
        """How many joints keep each pair from colliding."""
        registry.space.apart = self._apart

    def set_layer_collision(self, a: Layer, b: Layer, enabled: bool) -> None:
        """Say whether two layers, or a layer and itself, collide.

        It governs solid contacts, sensors, bullets and characters from the next step on. Queries ignore it.
        """
        if self.layers_collide(a, b) != checks.flag("enabled", enabled):
            self._matrix.set(a, b, enabled)
            for body in self._registry.bodies.values():
                shape = body._shape
                if shape and not {a, b}.isdisjoint((body._layer, *shape._sensor_layers.values())):
                    self._refilter(body)

    def layers_collide(self, a: Layer, b: Layer) -> bool:
        """Whether two layers collide, in either order."""
        self._registry.check_open()
        layers = self._registry.layers
        return self._matrix.collide(layers.own("a", a), layers.own("b", b))

    @property
    def collision_matrix(self) -> NDArray[np.bool_]:
        """A read-only 32 x 32 copy of the matrix, in which layer number n is row and column n - 1."""
        self._registry.check_open()
        return self._matrix.as_array()

    def set_body_collision(self, a: Body, b: Body, enabled: bool) -> None:
        """Turn one pair of bodies off, or on again, such as a shot and its shooter. Queries ignore it."""
        self._registry.check_open()
        rigids = self._registry.own("a", a), self._registry.own("b", b)
        if a is b:
            raise InvalidValueError(f"a and b must be two different bodies, got {a!r} twice")
        pair = pair_of(a._id, b._id)
        if checks.flag("enabled", enabled) == (pair in self._apart):
            (self._let_meet if enabled else self._keep_apart)(*pair)
            for rigid in rigids:
                rigid.wake()

    def __reduce__(self) -> tuple[Any, ...]:
        return self._registry.reduce("collisions", 0)

    def _keep_apart(self, older: int, newer: int) -> None:
        self._apart.add((older, newer))
        self._partners.setdefault(older, set()).add(newer)
        self._partners.setdefault(newer, set()).add(older)
        # Watching one of the two is enough, and the newer is more often the one with few contacts.
        self._registry.bodies[newer]._live().watch(True)
        self._tracker.rules_changed = True

    def _let_meet(self, older: int, newer: int) -> None:
        self._apart.remove((older, newer))
        for one, other in ((older, newer), (newer, older)):
            self._partners[one].remove(other)
            if not self._partners[one]:
                del self._partners[one]
        if min(self._partners.get(newer, ()), default=newer) >= newer:
            self._registry.bodies[newer]._live().watch(False)

    def _forget(self, body: Body) -> None:
        for other in sorted(self._partners.get(body._id, ())):
            self._let_meet(*pair_of(body._id, other))

    def _forget_all(self) -> None:
        self._apart.clear()
        self._partners.clear()
        self._joined.clear()

    def _refilter(self, body: Body) -> None:
        if body._shape:
            body._live().set_filters(self._matrix.filters(body.layer, body._shape))
        self._tracker.rules_changed = True

    def _kept_apart(self, id_a: int, id_b: int) -> bool:
        pair = pair_of(id_a, id_b)
        return pair in self._apart or pair in self._joined

    def _permits(self, a: Body, b: Body, key: PairKey) -> bool:
        """Whether two live bodies could still be in a contact with this key."""
        if not (a._shape and b._shape) or a.motion == b.motion == Motion.STATIC or self._kept_apart(a._id, b._id):
            return False
        return self._matrix.collide(a._shape._sensor_layers.get(key[2], a.layer), b.layer)
