"""What a world does for its live components."""

import weakref
from collections.abc import Callable
from typing import Any

from ecs_physics.components.body import Body
from ecs_physics.components.body_options import BodyOptions
from ecs_physics.components.body_state import BodyState
from ecs_physics.components.events import Contact
from ecs_physics.components.joints.joint import JointState
from ecs_physics.components.world_link import Component
from ecs_physics.core import checks
from ecs_physics.storage.clock import Clock
from ecs_physics.storage.registry import Registry
from ecs_physics.systems.collision import live_contacts
from ecs_physics.systems.collision.event_log import EventLog
from ecs_physics.systems.forces import Forces
from ecs_physics.systems.joints import JointSystem
from ecs_physics.systems.lifecycle import Lifecycle
from ecs_physics.systems.sync import Sync


class Link:
    """Implements `WorldLink`, which explains each call, by handing the call to a system.

    The longer calls hold the world, so that the garbage collector cannot close a dropped one half way through.
    """

    def __init__(self, world: weakref.ref[object], reduce: Callable[[str, int], tuple[Any, ...]]) -> None:
        self._world, self._reduce = world, reduce

    def connect(
        self,
        registry: Registry,
        clock: Clock,
        sync: Sync,
        lifecycle: Lifecycle,
        joints: JointSystem,
        forces: Forces,
        log: EventLog,
    ) -> None:
        """Take the systems, which needed the link before they could be made."""
        self._registry, self._clock, self._sync, self._log = registry, clock, sync, log
        self._lifecycle, self._joints, self._forces = lifecycle, joints, forces

    def sync(self) -> None:
        if self._registry.context.is_current():
            self._sync.take_in()

    def set_options(self, body: BodyState, options: BodyOptions) -> None:
        _world = self._world()
        self._registry.gate.run(self._lifecycle.set_options, body, options)

    def set_component(self, body: BodyState, kind: type, component: object | None) -> None:
        _world = self._world()
        self._registry.gate.run(self._lifecycle.set_component, body, kind, component)

    def component_of(self, body: BodyState, kind: type[Component]) -> Component | None:
        if not isinstance(kind, type):
            raise checks.refuse("component_type", "a class", kind)
        return body.components.get(kind) if self._registry.entities.holds(body) else None

    def velocity_set(self, body: BodyState) -> None:
        self._lifecycle.velocity_set(body)

    def push(self, body: BodyState, x: float, y: float, torque: float) -> None:
        self._forces.push(body.live(), x, y, torque)

    def touching(self, body: BodyState) -> list[Body]:
        _world = self._world()
        return live_contacts.touching(self._registry, body)

    def contacts(self, body: BodyState) -> list[Contact]:
        _world = self._world()
        return live_contacts.solid_contacts(self._registry, self._log, body, self._clock.step_count)

    def body_with_id(self, body_id: int) -> Body | None:
        body = self._registry.bodies.by_id.get(body_id)
        return body.handle if body else None

    def set_arguments(self, joint: JointState, arguments: dict[str, Any]) -> None:
        self._registry.gate.run(self._joints.set_arguments, joint, arguments)

    def reduce(self, kind: str, key: int) -> tuple[Any, ...]:
        return self._reduce(kind, key)
