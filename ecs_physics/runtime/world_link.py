"""What a world does for its live components."""

import operator
from collections.abc import Callable
from typing import Any

from ecs_physics.components.body import Body, state_of
from ecs_physics.components.body_options import BodyOptions
from ecs_physics.components.body_state import BodyState
from ecs_physics.components.events import Contact
from ecs_physics.components.handle_state import HandleState
from ecs_physics.components.joints.joint import Joint, JointState
from ecs_physics.components.world_link import Component
from ecs_physics.core import checks
from ecs_physics.core.layers import key_of
from ecs_physics.engine.joints import Frame
from ecs_physics.storage.clock import Clock
from ecs_physics.storage.records import BodyRecord, JointRecord, identity_of
from ecs_physics.storage.registry import Registry
from ecs_physics.systems.collision import live_contacts
from ecs_physics.systems.collision.event_log import EventLog
from ecs_physics.systems.joints import JointSystem
from ecs_physics.systems.lifecycle import Lifecycle
from ecs_physics.systems.sync import Sync


class SimulationLink:
    """Implements `WorldLink`, which explains each call, by handing the call to a system."""

    def __init__(self, world: Any) -> None:
        self.world = world
        self.copying: Callable[[], object] = lambda: None
        """Gives the state of the world's latest pickle or deep copy, which that holds until it is done."""

    def connect(
        self,
        registry: Registry,
        clock: Clock,
        sync: Sync,
        lifecycle: Lifecycle,
        joints: JointSystem,
        log: EventLog,
    ) -> None:
        """Take the systems, which needed the link before they could be made."""
        self._registry, self._clock, self._sync, self._log = registry, clock, sync, log
        self._lifecycle, self._joints = lifecycle, joints

    def sync(self) -> None:
        if self.is_current():
            self._sync.take_in()

    def refresh(self) -> None:
        self._sync.refresh()

    def set_options(self, body: BodyState, options: BodyOptions) -> None:
        self._registry.gate.run(self._lifecycle.set_options, body, options)

    def set_component(self, body: BodyState, kind: type, component: object | None) -> None:
        self._registry.gate.run(self._lifecycle.set_component, body, kind, component)

    def component_of(self, body: BodyState, kind: type[Component]) -> Component | None:
        if not isinstance(kind, type):
            raise checks.refuse("component_type", "a class", kind)
        return body.components.get(kind) if self._registry.entities.holds(body) else None

    def touching(self, body: BodyState) -> list[Body]:
        return live_contacts.touching(self._registry, body)

    def contacts(self, body: BodyState) -> list[Contact]:
        return live_contacts.solid_contacts(self._registry, body, self._clock.step_count)

    def joints(self, body: BodyState) -> list[Joint]:
        self._sync.refresh()
        return [joint.handle for joint in sorted(self._joints.on_body(body), key=lambda joint: joint.id)]

    def body_with_id(self, body_id: int) -> Body | None:
        body = self._registry.bodies.by_id.get(body_id)
        return body.handle if body else None

    def set_arguments(self, joint: JointState, arguments: dict[str, Any]) -> None:
        self._registry.gate.run(self._joints.set_arguments, joint, arguments)

    def is_current(self) -> bool:
        """Say whether plain esper calls reach the world."""
        return self._registry.context.is_current()

    # Pickles

    def call_on_world(self, method: str, *arguments: object) -> tuple[Any, ...]:
        """Return a result for `__reduce__` that calls a method of the world's copy."""
        self._registry.check_open()
        return operator.call, (getattr(self.world, method), *arguments)

    def reduce(self, kind: str, key: int) -> tuple[Any, ...]:
        return self.call_on_world("_find", kind, key)

    def reduce_stale(self, state: HandleState) -> tuple[Any, ...] | None:
        context, record = self._registry.context, list[object]()
        if self._registry.closed or not context.owned:
            return None
        remains: dict[str, object] = {"filed_as": state.filed_as}
        if isinstance(state, JointState):
            ends = state.a.handle, state.b and state.b.handle
            record += state.id, state.slot, state.generation, state.tag, *ends, state.arguments, tuple(state.frame)
            remains["is_guest"] = state.is_guest
        elif isinstance(state, BodyState):
            record += *state.identity(), key_of(state.layer)
        # An entity that has outlasted the handle is copied with the world.
        entity = state.entity if context.entities.get(state.entity) is state.components else 0
        remains |= {} if entity else {"components": state.components}
        return *self.call_on_world("_find_stale", type(state.handle), record, entity), remains

    def find_stale(self, kind: Any, given: list[Any], entity: int) -> object:
        """Return the stale handle that `reduce_stale` has described, which a restore can bring back to life."""
        registry = self._registry
        state: HandleState | None
        if issubclass(kind, Body):
            state = registry.bodies.former.get(tuple(given[:4]))
            if state is None or state.link or type(state.handle) is not kind:
                state = registry.stand_in_body(BodyRecord._make((*given[:4], BodyOptions(), given[4], None)), kind)
        else:
            a, b = state_of(given[4]), None if given[5] is None else state_of(given[5])
            record = JointRecord._make((*given[:4], 0, 0, given[6], Frame(*given[7]), 0, None))
            state = registry.joints.former.get(identity_of(record, a, b))
            if state is None or state.link or type(state.handle) is not kind:
                state = registry.stand_in_joint(record, a, b, kind)
        if entity:
            state.components = registry.context.entities[entity]
        return state.handle

    def is_being_copied(self) -> bool:
        return not self._registry.closed and self.copying() is not None
