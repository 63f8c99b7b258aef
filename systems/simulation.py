"""One world's systems, wired together."""

import operator
import weakref
from typing import Any

from ecs_physics.components.body import Body
from ecs_physics.components.joints import Joint
from ecs_physics.core import checks
from ecs_physics.core.host import HOSTS
from ecs_physics.core.interrupts import uninterrupted
from ecs_physics.core.settings import Settings
from ecs_physics.core.vectors import Point
from ecs_physics.engine.space import Space
from ecs_physics.systems.characters import CharacterSystem
from ecs_physics.systems.collision import CollisionSystem
from ecs_physics.systems.context import EsperContext
from ecs_physics.systems.forces import Forces
from ecs_physics.systems.host import WorldHost
from ecs_physics.systems.joints import JointSystem
from ecs_physics.systems.lifecycle import Lifecycle
from ecs_physics.systems.query import QuerySystem
from ecs_physics.systems.registry import Registry
from ecs_physics.systems.stepping import Stepper
from ecs_physics.systems.sync import Sync


class Simulation:
    """Esper's global table keeps the components alive, and they keep this alive.

    So it holds its `World` only weakly, and a world that the user drops can still be closed.
    """

    def __init__(self, world: object, settings: Settings, gravity: Point, *, attach: bool) -> None:
        self.world = weakref.ref(world)
        self.registry = registry = Registry(Space(settings, gravity), EsperContext(attach=attach), self.reduce)
        self.host = HOSTS[registry.context.name] = WorldHost(self)
        self.collisions = CollisionSystem(registry)
        self.queries = QuerySystem(registry)
        self.forces = Forces(registry.space)
        self.characters = CharacterSystem(registry, self.collisions, self.forces)
        self.joints = JointSystem(self)
        self.lifecycle = Lifecycle(self)
        self.sync = Sync(self)
        self.stepper = Stepper(self)

    def destroy(self, handle: object, missing_ok: bool) -> None:
        """Destroy a body or a joint."""
        self.registry.check_open()
        missing_ok = checks.flag("missing_ok", missing_ok)
        if isinstance(handle, (Body, Joint)) and missing_ok and handle.generation and not handle.alive:
            return
        if isinstance(handle, Body):
            self.registry.own("body_or_joint", handle)
            self.lifecycle.destroy(handle, with_entity=True)
        elif isinstance(handle, Joint):
            self.joints.own("body_or_joint", handle)
            self.joints.disconnect(handle)
        else:
            raise checks.refuse("body_or_joint", "a Body or a joint (for an entity, use world.body(entity))", handle)

    def clear(self) -> None:
        """Destroy every body and joint, those that plain esper calls have just made too."""
        self.registry.check_open()
        self.sync.run(finish_deletes=False)
        self.start_afresh()

    @uninterrupted()
    def start_afresh(self) -> None:
        """Destroy every body and joint that the world knows, in time that grows only linearly."""
        self.forces.reset()
        with self.registry.context:
            for body in list(self.registry.bodies.values()):
                self.lifecycle.destroy(body, with_entity=True)
        self.registry.slots.reset(())
        self.joints.slots.reset(())

    def _bury_all(self) -> None:
        for joint in list(self.joints.alive):
            self.joints.bury(joint, with_entity=False)
        for body in list(self.registry.bodies.values()):
            self.lifecycle.bury(body, with_entity=False)
        self.registry.slots.reset(())
        self.joints.slots.reset(())
        self.collisions._forget_all()
        self.forces.pushed.clear()
        self.forces.reset()
        self.collisions._tracker.departed.clear()

    def close(self) -> None:
        """Make every handle stale, and leave the engine's memory to the caller or to the garbage collector.

        The collector calls this for a dropped world, at any time, so it never switches to the context.
        """
        registry = self.registry
        if registry.closed:
            return
        self._bury_all()
        registry.closed = True
        registry.deaths += 1
        registry.layers.reset(())
        self.stepper.systems = []
        if HOSTS.get(registry.context.name) is self.host:
            del HOSTS[registry.context.name]
        if registry.context.owned:
            registry.context.delete()

    def call_on_world(self, method: str, *arguments: object) -> tuple[Any, ...]:
        """A result for `__reduce__` that calls a method of the world's copy."""
        self.registry.check_open()
        return operator.call, (getattr(self.world(), method), *arguments)

    def reduce(self, kind: str, key: int) -> tuple[Any, ...]:
        """How to pickle a live handle: as `find` of its kind and key, in the world's copy."""
        return self.call_on_world("_find", kind, key)

    def find(self, kind: str, key: int) -> object:
        """The live body with an id, layer with a number, or joint in a slot, or else the system of this name."""
        if kind in ("collisions", "queries"):
            return getattr(self, kind)
        if kind == "joint":
            return next(joint for joint in self.joints.alive if joint._slot == key)
        return self.registry.bodies[key] if kind == "body" else self.registry.layers.by_number[key]
