"""The system that says what may touch what."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs_physics.components.body import Body
from ecs_physics.core import checks
from ecs_physics.core.errors import InvalidValueError
from ecs_physics.core.layers import Layer
from ecs_physics.systems.contacts import ContactTracker
from ecs_physics.systems.matrix import Matrix
from ecs_physics.systems.registry import Registry


def pair_of(id_a: int, id_b: int) -> tuple[int, int]:
    """Two body ids, the older first."""
    return (id_a, id_b) if id_a < id_b else (id_b, id_a)


class CollisionSystem:
    """Applies the 32-layer matrix to contacts, and is the one source of contact events. It is `world.collisions`.

    The engine applies the matrix and the pairs that are off, so neither costs any Python in a step.
    """

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._matrix = Matrix()
        self._tracker = ContactTracker(registry)
        self._apart: set[tuple[int, int]] = set()
        self._partners: dict[int, set[int]] = {}
        self._joined: Counter[tuple[int, int]] = Counter()
        """How many joints keep each pair from colliding."""

    def set_layer_collision(self, a: Layer, b: Layer, enabled: bool) -> None:
        """Say whether two layers, or a layer and itself, collide.

        It governs solid contacts, sensors, bullets and characters from the next step on. Queries ignore it.
        """
        if self.layers_collide(a, b) != checks.flag("enabled", enabled):
            self._matrix.set(a, b, enabled)
            self._registry.space.matrix[:] = self._matrix.rows
            for body in self._registry.bodies.values():
                shape = body._shape
                if shape and not {a, b}.isdisjoint((body._layer, *shape._sensor_layers.values())):
                    body._live().disturb()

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
            max(rigids, key=lambda rigid: rigid.dynamics.motion).disturb()
            for rigid in rigids:
                rigid.wake()

    def __reduce__(self) -> tuple[Any, ...]:
        return self._registry.reduce("collisions", 0)

    def _keep_apart(self, older: int, newer: int) -> None:
        self._registry.space.kernel.keep_apart(older, newer, True)
        self._apart.add((older, newer))
        self._partners.setdefault(older, set()).add(newer)
        self._partners.setdefault(newer, set()).add(older)

    def _let_meet(self, older: int, newer: int) -> None:
        self._registry.space.kernel.keep_apart(older, newer, False)
        self._apart.remove((older, newer))
        for one, other in ((older, newer), (newer, older)):
            self._partners[one].remove(other)
            if not self._partners[one]:
                del self._partners[one]

    def _forget(self, body: Body) -> None:
        for other in sorted(self._partners.get(body._id, ())):
            self._let_meet(*pair_of(body._id, other))

    def _forget_all(self) -> None:
        self._apart.clear()
        self._partners.clear()
        self._joined.clear()

    def _kept_apart(self, id_a: int, id_b: int) -> bool:
        pair = pair_of(id_a, id_b)
        return pair in self._apart or pair in self._joined
