"""One world's systems, wired together."""

import functools
from typing import TYPE_CHECKING, Any, NamedTuple

from ecs_physics.components.body import Body
from ecs_physics.components.body_state import BodyState
from ecs_physics.components.joints.joint import Joint, JointState
from ecs_physics.components.shape import sensor_layers_of, with_layers
from ecs_physics.components.world_link import OPEN_WORLDS
from ecs_physics.core import checks
from ecs_physics.core.errors import LayerError
from ecs_physics.core.interrupts import atomically
from ecs_physics.core.layers import Layer
from ecs_physics.core.settings import Settings
from ecs_physics.core.vectors import Point
from ecs_physics.engine.saved_state import SpaceState
from ecs_physics.engine.space import Space
from ecs_physics.runtime.step import Stepper
from ecs_physics.runtime.world_link import SimulationLink
from ecs_physics.storage.clock import Clock, Reading
from ecs_physics.storage.esper_context import EsperContext
from ecs_physics.storage.registry import Registry
from ecs_physics.systems.base import Kept, Restoring, System
from ecs_physics.systems.bodies import BodySystem
from ecs_physics.systems.characters.system import CharacterSystem
from ecs_physics.systems.collision.contact_filter import ContactFilter
from ecs_physics.systems.collision.event_log import EventLog
from ecs_physics.systems.collision.materials import MIXED, LayerMaterials
from ecs_physics.systems.collision.system import CollisionSystem
from ecs_physics.systems.forces import Forces
from ecs_physics.systems.joints import JointSystem
from ecs_physics.systems.layers import LayerSystem
from ecs_physics.systems.lifecycle import Lifecycle
from ecs_physics.systems.motion import MotionSystem
from ecs_physics.systems.query.system import QuerySystem
from ecs_physics.systems.sync import Sync
from ecs_physics.systems.tracking.system import Tracking

if TYPE_CHECKING:
    from ecs_physics.systems.tracking.game import Game

SYSTEMS: tuple[type[System[Any]], ...] = (
    LayerSystem, BodySystem, JointSystem, ContactFilter, LayerMaterials, CharacterSystem, EventLog, Tracking,
    MotionSystem, Forces,
)  # fmt: skip
"""The systems that have state, in the order in which they are restored and validated."""

_MOTION, _TRACKING = SYSTEMS.index(MotionSystem), SYSTEMS.index(Tracking)


class WorldState(NamedTuple):
    """What a snapshot holds."""

    settings: Settings
    gravity: Point
    clock: Reading
    records: list[Any]
    """The record of each of `SYSTEMS`, in that order."""

    def record_of(self, system: type[System[Any]]) -> Any:
        """Return one system's record."""
        return self.records[SYSTEMS.index(system)]

    @property
    def game(self) -> "Game | None":
        """The tracked components, or None if the world tracked nothing."""
        return next(iter(self.records[_TRACKING]), None)

    def with_game(self, game: "Game | None") -> "WorldState":
        """Return the state with other tracked components, or with none."""
        return self._replace(
            records=[*self.records[:_TRACKING], (game,) if game else (), *self.records[_TRACKING + 1 :]]
        )


class Simulation:
    """Makes one world's systems, and carries out the calls that involve several of them.

    Nothing global holds a self-contained world, so it is freed as any cycle is, once nothing holds it or its handles.
    """

    def __init__(
        self, world: object, settings: Settings, gravity: Point, *, attach: bool, like: Space | None = None
    ) -> None:
        self.space, self.clock = Space(settings, gravity, like=like), Clock()
        self.link = link = SimulationLink(world)
        self.registry = registry = Registry(self.space, EsperContext(link, attach=attach), link)
        self.filter, self.log, self.forces = ContactFilter(registry), EventLog(registry), Forces(self.space)
        self.joints, self.characters = JointSystem(registry), CharacterSystem(registry)
        observers: list[System[Any]] = [self.joints, self.filter, self.characters, self.log, self.forces]
        self.lifecycle = Lifecycle(registry, self.clock, observers)
        others = BodySystem(registry, self.lifecycle), LayerSystem(registry.layers), MotionSystem(self.space)
        self.tracking = Tracking(registry, self.log, world)
        self.materials = LayerMaterials(registry)
        made = {type(each): each for each in (*observers, *others, self.tracking, self.materials)}
        self._systems: list[System[Any]] = [made[kind] for kind in SYSTEMS]
        self.sync = Sync(registry, self.lifecycle, self.joints)
        self.stepper = Stepper(registry, self.clock, self.sync, self.forces, self.joints, self.log)
        self.collisions, self.queries = CollisionSystem(registry, self.filter, self.materials), QuerySystem(registry)
        link.connect(registry, self.clock, self.sync, self.lifecycle, self.joints, self.log)
        OPEN_WORLDS[registry.context.name] = link

    def destroy(self, handle: object, missing_ok: bool) -> None:
        """Destroy a body or a joint, or put that off if the call has broken into another."""
        gate, missing_ok = self.registry.gate, checks.flag("missing_ok", missing_ok)
        if not gate.must_wait():
            gate.run(self._destroy, handle, missing_ok)
        elif self._to_destroy(handle, missing_ok):
            gate.waiting.append(functools.partial(self._destroy, handle, True))

    def _to_destroy(self, handle: object, missing_ok: bool) -> BodyState | JointState | None:
        if isinstance(handle, (Body, Joint)) and missing_ok and handle.generation and not handle.alive:
            return None
        self.registry.check_open()
        if isinstance(handle, Body):
            return self.registry.own("body_or_joint", handle)
        if isinstance(handle, Joint):
            return self.joints.own("body_or_joint", handle)
        raise checks.refuse("body_or_joint", "a Body or a joint (for an entity, use world.body(entity))", handle)

    def _destroy(self, handle: object, missing_ok: bool) -> None:
        state = self._to_destroy(handle, missing_ok)
        if isinstance(state, BodyState):
            self.lifecycle.destroy([state])
        elif state:
            self.joints.disconnect([state])

    def clear(self) -> None:
        """Destroy every body and joint, those that plain esper calls have just made too."""
        self.registry.check_open()
        self.sync.take_in()
        self.lifecycle.destroy_all()

    def destroy_layer(self, layer: Layer, move_to: Layer | None) -> None:
        """Move a layer's members, bodies and sensor parts alike, and free its number."""
        self.registry.check_open()
        layers = self.registry.layers
        layers.own("layer", layer)
        if move_to is not None and layers.own("move_to", move_to) is layer:
            raise LayerError(f"move_to must be another layer than the one that is destroyed, got {layer!r}")
        self.sync.catch_up()
        if move_to is None and (members := self._members_of(layer)):
            raise LayerError(
                f"{layer!r} still has {len(members)} member(s), such as {members[0]!r}; destroy them, or give move_to"
            )
        atomically(self._free_layer, layer, move_to or layer)

    def _members_of(self, layer: Layer) -> list[Body]:
        bodies = self.registry.bodies.in_order()
        return [
            each.handle
            for each in bodies
            if each.layer is layer or (each.shape and layer in sensor_layers_of(each.shape).values())
        ]

    def _free_layer(self, layer: Layer, heir: Layer) -> None:
        layers = self.registry.layers
        for body in self._members_of(layer):
            if body.layer is layer:
                body.layer = heir
            body.shape = body.shape and with_layers(body.shape, lambda old: heir if old is layer else old)
        if layer.alive:
            for other in layers.by_name.values():
                self.filter.set_layers(layer, other, True)
                self.materials.set(layer, other, MIXED)
            atomically(layers.become, *layers.without(layer, self.space.layer_epochs()))
        self.space.start_layer_epoch(layers.epoch)

    def capture(self) -> tuple[WorldState, Kept]:
        """Return all of the world's state, and the live objects that a restore of it should have at hand."""
        self.registry.check_open()
        self.sync.catch_up()
        kept: Kept = {}
        records = [system.capture(kept) for system in self._systems]
        return tuple.__new__(WorldState, (self.space.settings, self.space.gravity, self.clock.read(), records)), kept

    def restore(self, state: WorldState, kept: Kept, by_name: bool) -> None:
        """Make the world hold exactly a state. It costs time for what differs."""
        self.sync.catch_up()
        if tracked := state.records[_TRACKING]:
            self.tracking.rehearse(tracked[0], kept, by_name)
        motion: SpaceState = state.records[_MOTION]
        self.space.make_room(bodies=motion.slots, joints=motion.joint_slots)
        if state.settings.threads != self.space.settings.threads:  # They are the machine's, and no part of the state.
            state = state._replace(settings=state.settings._replace(threads=self.space.settings.threads))
        atomically(self._restore, state, Restoring(kept, by_name, by_name or state.settings != self.space.settings))

    def _restore(self, state: WorldState, restoring: Restoring) -> None:
        space, (settings, gravity, clock, records) = self.space, state
        if restoring.everything or gravity != space.gravity:
            space.configure(settings, gravity)
        for system, record in zip(self._systems, records):  # noqa: B905 (The keyword would cost a tenth of a small restore.)
            system.restore(record, restoring)
        if self.registry.entities.orphans:
            self.registry.entities.delete_orphans(spare_joints=True)
        self.clock.set(clock)
        space.alpha = clock.alpha

    def close(self) -> None:
        """Make every handle stale, and leave the engine's memory to the caller or to the garbage collector."""
        registry = self.registry
        if registry.closed:
            return
        for system in self._systems:
            system.clear()
        self.stepper.systems = []
        if OPEN_WORLDS.get(registry.context.name) is registry.link:
            del OPEN_WORLDS[registry.context.name]
        registry.context.close()
        registry.entities.clear()
        registry.deaths += 1
        registry.closed = True

    def find(self, kind: str, key: int) -> object:
        """Return the live body with an id, layer with a number, or joint in a slot, or else the system of this name."""
        if kind in ("collisions", "queries"):
            return getattr(self, kind)
        if kind == "layer":
            return self.registry.layers.by_number[key]
        return (self.registry.bodies.by_id[key] if kind == "body" else self.registry.joints.by_slot[key]).handle
