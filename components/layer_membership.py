"""The component that puts a body on a layer."""

from dataclasses import dataclass

from ecs_physics.core.layers import Layer, not_a_layer


@dataclass(frozen=True, slots=True)
class LayerMembership:
    """The component that names a body's one layer. To move the body, swap the component or set `body.layer`."""

    layer: Layer

    def __post_init__(self) -> None:
        if type(self.layer) is not Layer:
            raise not_a_layer("layer", self.layer)
