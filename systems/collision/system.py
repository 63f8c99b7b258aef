"""The public face of the collision system."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs_physics.components.body import Body
from ecs_physics.core import checks
from ecs_physics.core.attributes import NoNewAttributes
from ecs_physics.core.errors import InvalidValueError
from ecs_physics.core.layers import LAYER_COUNT, Layer
from ecs_physics.storage.registry import Registry
from ecs_physics.systems.collision.contact_filter import ContactFilter
from ecs_physics.systems.collision.materials import LayerMaterial, LayerMaterials, checked_layer_material


class CollisionSystem(NoNewAttributes):
    """The system that applies the 32-layer matrix to contacts. It is `world.collisions`."""

    _instead = "call set_layer_collision, set_layer_material or set_body_collision"

    def __init__(self, registry: Registry, contact_filter: ContactFilter, materials: LayerMaterials) -> None:
        self._registry, self._filter, self._materials = registry, contact_filter, materials

    def set_layer_collision(self, a: Layer, b: Layer, enabled: bool) -> None:
        """Set whether two layers, or a layer and itself, collide.

        This governs solid contacts, sensors, bullets and characters from the next step on. Queries ignore it.
        """
        self._filter.set_layers(*self._own(a, b), checks.flag("enabled", enabled))

    def layers_collide(self, a: Layer, b: Layer) -> bool:
        """Return whether two layers collide, in either order."""
        return self._filter.layers_collide(*self._own(a, b))

    @property
    def collision_matrix(self) -> NDArray[np.bool_]:
        """A read-only 32 x 32 copy of the matrix, in which layer number n is row and column n - 1."""
        self._registry.check_open()
        array = (np.array(self._filter.matrix, np.int64)[:, None] >> np.arange(LAYER_COUNT) & 1).astype(np.bool_)
        array.flags.writeable = False
        return array

    def set_layer_material(
        self, a: Layer, b: Layer, *, friction: float | None = None, restitution: float | None = None
    ) -> None:
        """Give the contacts between two layers these values in place of their shapes' mixed ones. None is mixed."""
        layers, material = self._own(a, b), checked_layer_material(friction, restitution)
        self._registry.gate.run(self._materials.set, *layers, material)

    def layer_material(self, a: Layer, b: Layer) -> LayerMaterial:
        """Return the `friction` and the `restitution` that two layers were given, in either order."""
        return self._materials.get(*self._own(a, b))

    def set_body_collision(self, a: Body, b: Body, enabled: bool) -> None:
        """Turn the collisions of two bodies off, or on again, as for a shot and its shooter. Queries ignore it."""
        self._registry.check_open()
        bodies = self._registry.own("a", a), self._registry.own("b", b)
        if a is b:
            raise InvalidValueError(f"a and b must be two different bodies, got {a!r} twice")
        self._filter.set_bodies(*bodies, checks.flag("enabled", enabled))

    def _own(self, a: Layer, b: Layer) -> tuple[Layer, Layer]:
        self._registry.check_open()
        return self._registry.layers.own("a", a), self._registry.layers.own("b", b)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._registry.link.reduce("collisions", 0)
