"""The system that keeps joints in the engine, and destroys those that break."""

from __future__ import annotations

from typing import TYPE_CHECKING

import esper

from ecs_physics.components.body import Body
from ecs_physics.components.joints import Joint
from ecs_physics.core import checks
from ecs_physics.core.errors import InvalidValueError
from ecs_physics.core.handles import Slots, foreign, stale
from ecs_physics.engine.joints import EngineJoint, Frame
from ecs_physics.systems.collision import pair_of
from ecs_physics.systems.context import Edit, delete_entity_of

if TYPE_CHECKING:
    from ecs_physics.systems.simulation import Simulation


class JointSystem:
    """The engine drives and breaks the joints, so none costs any Python in a step."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation, self._registry = simulation, simulation.registry
        self.alive: dict[Joint, None] = {}
        """In creation order."""
        self.slots = Slots()
        self._by_slot: dict[int, Joint] = {}
        self._by_body: dict[Body, dict[Joint, None]] = {}
        self._serial = 0

    def connect(self, joint: Joint, frame: Frame | None = None) -> None:
        """Give a joint an entity and take it in, at rest as the bodies are now or in a given frame."""
        frame = self._checked_frame(joint, frame)
        with Edit(self._registry.context):
            entity = esper.create_entity(joint)
        self._admit(entity, joint, frame, (joint,))

    def take_in(self, entity: int, joint: Joint, components: tuple[object, ...]) -> None:
        """Take in a joint that a plain esper call has put on an entity."""
        own = (joint,) if Body in map(type, components) else components
        self._admit(entity, joint, self._checked_frame(joint, None), own)

    def _checked_frame(self, joint: Joint, frame: Frame | None) -> Frame:
        self._registry.check_open()
        if not isinstance(joint, Joint):
            raise checks.refuse("joint", "a joint, such as Hinge(a, b, anchor)", joint)
        if joint._generation:
            self.own("joint", joint)
            raise InvalidValueError(f"{joint!r} is connected already; make a new joint")
        self._registry.own("the joint's a", joint._a)
        if joint._b is not None:
            self._registry.own("the joint's b", joint._b)
        return frame or joint._measure()

    def own(self, name: str, joint: Joint) -> None:
        """Raise unless a joint is alive in this world."""
        if joint not in self.alive:
            joint._live()
            if joint not in self.alive:
                raise foreign(name, joint) if joint.alive else stale(joint)

    def _admit(self, entity: int, joint: Joint, frame: Frame, components: tuple[object, ...]) -> None:
        joint._entity, joint._frame, joint._components = entity, frame, components
        joint._slot, joint._generation = self.slots.take()
        self.enlist(joint)

    def enlist(self, joint: Joint) -> None:
        """Count a joint among the living, and make the engine's side of it."""
        joint._host = self._simulation.host
        self.alive[joint] = None
        for body in filter(None, (joint._a, joint._b)):
            self._by_body.setdefault(body, {})[joint] = None
        self._count_as_joined(joint, 1)
        self._by_slot[joint._slot] = joint
        self._serial += 1
        ends = joint._a._live(), joint._b._live() if joint._b else None
        joint._link = EngineJoint(joint._slot, self._serial, *ends, joint._arguments["collide"])
        self.changed(joint)

    def changed(self, joint: Joint) -> None:
        """Take in a joint's arguments."""
        joint._live()[0].configure(joint._working_frame(), joint._plan(), joint._arguments["break_force"])

    def _count_as_joined(self, joint: Joint, change: int) -> None:
        if joint._b is not None and not joint._arguments["collide"]:
            collisions, pair = self._simulation.collisions, pair_of(joint._a._id, joint._b._id)
            collisions._joined[pair] += change
            if not collisions._joined[pair]:
                del collisions._joined[pair]

    def disconnect(self, joint: Joint, *, with_entity: bool = True) -> None:
        """Destroy a live joint."""
        joint._live()[0].remove()
        self.slots.release(joint._slot)
        self.bury(joint, with_entity=with_entity)

    def disconnect_all(self, body: Body) -> None:
        """Destroy a body's joints."""
        for joint in list(self._by_body.get(body, ())):
            self.disconnect(joint)

    def delist(self, joint: Joint) -> None:
        """Undo `enlist`, but leave the engine's side to the caller."""
        del self.alive[joint], self._by_slot[joint._slot]
        for body in filter(None, (joint._a, joint._b)):
            del self._by_body[body][joint]
            if not self._by_body[body]:
                del self._by_body[body]
        self._count_as_joined(joint, -1)
        joint._link = joint._host = None
        self._registry.departed[joint._identity()] = joint

    def bury(self, joint: Joint, *, with_entity: bool = True) -> None:
        """Make a joint's handle stale. The engine's side is the caller's to free."""
        self.delist(joint)
        if with_entity:
            with Edit(self._registry.context):
                joint._components = self.take_off_entity(joint)

    def take_off_entity(self, joint: Joint) -> tuple[object, ...]:
        """Delete a joint's entity, unless the user has put the joint on a body's."""
        if esper.try_component(joint._entity, Body) is None:
            return delete_entity_of(joint._entity, joint) or joint._components
        esper.try_remove_component(joint._entity, type(joint))
        return (joint,)

    def body_changed(self, body: Body) -> None:
        """Take in a change of a body's mass, which a drag's default force goes by."""
        for joint in self._by_body.get(body, ()):
            self.changed(joint)

    def destroy_broken(self, slots: list[int]) -> list[Joint]:
        """Destroy the joints that the engine has found overloaded."""
        broken = [self._by_slot[slot] for slot in slots]
        for joint in broken:
            self.disconnect(joint)
        return broken
