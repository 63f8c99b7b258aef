"""Destroying a layer, which touches the bodies, the matrix and the table of layers."""

import numpy as np

from ecs_physics.components.layer_membership import LayerMembership
from ecs_physics.components.shape import Shape
from ecs_physics.core.errors import LayerError
from ecs_physics.core.layers import Layer
from ecs_physics.engine.tables import TOUCH
from ecs_physics.systems.simulation import Simulation


def destroy_layer(simulation: Simulation, layer: Layer, move_to: Layer | None) -> None:
    """Move a layer's members, bodies and sensor parts alike, and free its number."""
    registry, lifecycle = simulation.registry, simulation.lifecycle
    registry.layers.own("layer", layer)
    if move_to is not None and registry.layers.own("move_to", move_to) is layer:
        raise LayerError(f"move_to must be another layer than the one that is destroyed, got {layer!r}")
    simulation.sync.catch_up()
    members = [body for body in registry.bodies.values() if body._layer is layer]
    sensors = [
        body for body in registry.bodies.values() if body._shape and layer in body._shape._sensor_layers.values()
    ]
    if move_to is not None:
        for body in members:
            lifecycle.set_component(body, LayerMembership, LayerMembership(move_to))
        for body in sensors:
            moved = body._shape and body._shape._with_layers(lambda old: move_to if old is layer else old)
            lifecycle.set_component(body, Shape, moved)
    elif members or sensors:
        example, count = (members or sensors)[0], len({*members, *sensors})
        raise LayerError(f"{layer!r} still has {count} member(s), such as {example!r}; destroy them, or give move_to")
    for other in registry.layers.by_name.values():
        simulation.collisions.set_layer_collision(layer, other, True)
    touches = np.frombuffer(registry.space.kernel.save()[2], TOUCH)
    registry.layers.remove(layer, set(touches["layer_epoch"].tolist()))
    registry.space.world["layer_epoch"] = registry.layers.epoch
