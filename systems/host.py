"""What a world does for its live components."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import esper

from ecs_physics.components.body import Body
from ecs_physics.components.body_options import BodyOptions
from ecs_physics.components.joints import Joint
from ecs_physics.core import checks
from ecs_physics.core.events import Contact
from ecs_physics.core.host import Component
from ecs_physics.systems import live_contacts
from ecs_physics.systems.context import holds

if TYPE_CHECKING:
    from ecs_physics.systems.simulation import Simulation


class WorldHost:
    """Implements `core.host.Host`, which explains each call, by handing it to a system.

    The longer calls hold the world, so that the garbage collector cannot close a dropped one half way through.
    """

    def __init__(self, simulation: Simulation) -> None:
        self.simulation = simulation

    def sync(self) -> None:
        if self.simulation.registry.context.is_current():
            self.simulation.sync.run(finish_deletes=False)

    def set_options(self, body: Body, options: BodyOptions) -> None:
        _world = self.simulation.world()
        self.simulation.lifecycle.set_options(body, options)

    def set_component(self, body: Body, kind: type, component: object | None) -> None:
        _world = self.simulation.world()
        self.simulation.lifecycle.set_component(body, kind, component)

    def component_of(self, body: Body, kind: type[Component]) -> Component | None:
        if not isinstance(kind, type):
            raise checks.refuse("component_type", "a class", kind)
        with self.simulation.registry.context:
            return esper.try_component(body._entity, kind) if holds(body._entity, body) else None

    def push(self, body: Body, x: float, y: float, torque: float) -> None:
        self.simulation.forces.push(body._live(), x, y, torque)

    def touching(self, body: Body) -> list[Body]:
        _world = self.simulation.world()
        return live_contacts.touching(self.simulation.registry, body)

    def contacts(self, body: Body) -> list[Contact]:
        _world, simulation = self.simulation.world(), self.simulation
        tracker, step = simulation.collisions._tracker, simulation.stepper.step_count
        return live_contacts.solid_contacts(simulation.registry, tracker, body, step)

    def body_with_id(self, body_id: int) -> Body | None:
        return self.simulation.registry.bodies.get(body_id)

    def joint_changed(self, joint: Joint) -> None:
        self.simulation.joints.changed(joint)

    def reduce(self, kind: str, key: int) -> tuple[Any, ...]:
        return self.simulation.reduce(kind, key)
