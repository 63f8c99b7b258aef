"""The component that puts a body on a layer."""

from dataclasses import dataclass
from typing import cast

from ecs_physics.core.layers import Layer, not_a_layer
from ecs_physics.core.subclasses import replaced


@dataclass(frozen=True, slots=True)
class LayerMembership:
    """The component that names a body's one layer. To move the body, swap the component or set `body.layer`."""

    layer: Layer
    """The layer that the body is on."""

    def __post_init__(self) -> None:
        if type(self.layer) is not Layer:
            raise not_a_layer("layer", self.layer)


def moved(membership: object, layer: Layer) -> LayerMembership:
    """Return the membership of a layer that takes another's place, which is of the same class."""
    plain = LayerMembership(layer)
    is_subclass = isinstance(membership, LayerMembership) and type(membership) is not LayerMembership
    return cast(LayerMembership, replaced(membership, layer=layer)) if is_subclass else plain
