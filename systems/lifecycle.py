"""The system that carries bodies from esper into the engine, changes them there, and takes them out again."""

import zlib
from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any

from ecs_physics.components.body import Body, state_of
from ecs_physics.components.body_options import BodyOptions
from ecs_physics.components.body_state import BodyState
from ecs_physics.components.handle_state import Components
from ecs_physics.components.layer_membership import LayerMembership
from ecs_physics.components.shape import Shape, compiled, inertia_of_shape, sensor_layers_of
from ecs_physics.components.user_data import UserData
from ecs_physics.core.errors import InvalidValueError
from ecs_physics.core.handles import foreign, stale
from ecs_physics.core.interrupts import atomically
from ecs_physics.core.layers import Layer
from ecs_physics.core.memo import new
from ecs_physics.engine.model import NO_MODEL
from ecs_physics.engine.rigid import Collision, Dynamics, Kinematics, Rigid
from ecs_physics.storage.clock import Clock
from ecs_physics.storage.parts import Parts, check_aliases, parts_in, parts_of, user_data_in
from ecs_physics.storage.registry import Registry
from ecs_physics.systems import composition
from ecs_physics.systems.base import System


class Lifecycle:
    """Spawns, changes and destroys bodies, and tells the `observers` of each that comes, changes or goes.

    It checks everything before it changes anything, so that a refused call leaves the world as it was.
    """

    def __init__(self, registry: Registry, clock: Clock, observers: Sequence[System[Any]]) -> None:
        self._registry, self._clock, self._observers = registry, clock, observers
        self._drivers = {system.component: system for system in observers if system.component}
        self.kinds: tuple[type, ...] = (Body, Shape, LayerMembership, UserData, *self._drivers)
        """The types of component that make up a body."""
        self._are_plain = composition.PlainKinds(registry.context)

    def spawn(self, components: tuple[object, ...]) -> Body:
        """Make an entity and take it in."""
        self._registry.check_open()
        by_type: Components = dict(zip(map(type, components), components, strict=False))
        if Body in by_type and len(by_type) == len(components) and self._are_plain[tuple(by_type)]:
            return self._take_in(None, by_type).handle
        body = self._take_in(None, composition.for_spawn(self._registry.context, components))
        self._registry.entities.file(body.entity)
        return body.handle

    def take_in(self, entity: int, components: Components) -> None:
        """Take in the new body, or the changed parts, that plain esper calls have given an entity."""
        if not self._are_plain[tuple(components)]:
            composition.check(self._registry.context, components)
        check_aliases(components, self.kinds)
        body = self._registry.entities.body_at.get(entity)
        if body is None:
            self._take_in(entity, components)
        else:
            self._change(body, body.options, parts_in(components, self._drivers))

    def _take_in(self, entity: int | None, components: Components) -> BodyState:
        registry, body = self._registry, state_of(components[Body])
        if body.start is None:
            raise _not_new(body, registry)
        parts, dynamics = self.prepare(body, components)
        identity = *registry.bodies.next_numbers(), hash((body.start, *self._circumstances(body.options, dynamics)))
        atomically(
            self.add, body, identity, entity or registry.context.new_entity(), components, parts, dynamics, body.start
        )
        return body

    def prepare(self, body: BodyState, components: Components) -> tuple[Parts, Dynamics]:
        """Check that a new body can have some components, and return what `add` takes of them."""
        parts = parts_in(components, self._drivers)
        self._check(body, body.options, parts)
        return parts, self.dynamics_of(body.options, parts.shape)

    def births_of(self, starts: Iterable[tuple[Any, ...]], options: BodyOptions, dynamics: Dynamics) -> list[int]:
        """Return the `birth` of each of some bodies that differ only in their `Kinematics`."""
        return list(map(hash, zip(starts, *map(repeat, self._circumstances(options, dynamics)), strict=False)))

    def _circumstances(self, options: BodyOptions, dynamics: Dynamics) -> tuple[object, int, int]:
        """What a `birth` digests beside the start. Saved games hold that, so it takes in no more in a later release."""
        motion, mass, moment, centre, _ = dynamics
        response = motion, mass, moment, centre, options.gravity_scale, options.linear_damping, options.angular_damping
        # Numbers hash alike in every process, and text does not.
        return response, self._clock.step_count, zlib.crc32(options.name.encode()) if options.name else 0

    def announce(self, bodies: list[BodyState]) -> None:
        """Tell the systems of the copies that `spawn_many` has made."""
        for system in self._observers:
            system.bodies_added(bodies)

    def set_options(self, body: BodyState, options: BodyOptions) -> None:
        """Change a live body's options. Games set flags at every frame, so setting what it has costs little."""
        if options != body.options:
            self._change(body, options, parts_of(body))

    def set_component(self, body: BodyState, kind: type, component: object | None) -> None:
        """Add, swap or remove one of this library's components, on the entity and in the world alike."""
        if kind is UserData:  # Games set it at every frame, and nothing else depends on it.
            atomically(self._set_data, body, component)
            return
        now = {Shape: body.shape, LayerMembership: LayerMembership(body.layer), UserData: body.data, **body.extras}
        components = {key: each for key, each in (now | {kind: component}).items() if each is not None}
        self._change(body, body.options, parts_in(components, self._drivers), {kind: component})

    def change_many(self, changes: Sequence[tuple[BodyState, BodyOptions, Shape | None]]) -> None:
        """Give live bodies other options and shapes, or raise with none changed. Their names stay."""
        updates = []
        for body, options, shape in changes:
            parts, rigid = parts_of(body)._replace(shape=shape), body.live()
            self._check(body, options, parts)
            edits: Components = {} if shape is body.shape else {Shape: shape}
            updates.append((body, options, parts, edits, options.name, rigid.collision, rigid.dynamics))

        def update_all() -> None:
            for each in updates:
                self.update(*each)

        atomically(update_all)

    def _set_data(self, body: BodyState, data: Any) -> None:
        body.data = data
        self._registry.entities.put(body, UserData, data)

    def _change(self, body: BodyState, options: BodyOptions, parts: Parts, edits: Components | None = None) -> None:
        self._check(body, options, parts)
        atomically(
            self.update,
            body,
            options,
            parts,
            edits or {},
            body.options.name,
            body.live().collision,
            body.live().dynamics,
        )

    def destroy(self, bodies: Sequence[BodyState]) -> None:
        """Take some live bodies out, with their joints and their entities."""
        atomically(self._destroy, bodies)

    def _destroy(self, bodies: Sequence[BodyState]) -> None:
        for body in bodies:
            self.remove(body)
        self._registry.entities.delete_orphans()

    def destroy_all(self) -> None:
        """Take every body out. A level that is then built anew gets the slots that it would get in a new world."""
        self.destroy(self._registry.bodies.in_order())
        self._registry.bodies.slots.tidy()
        self._registry.joints.slots.tidy()

    def _check(self, body: BodyState, options: BodyOptions, parts: Parts) -> None:
        registry, (shape, layer, _, extras) = self._registry, parts
        if options.name is not None and (namesake := registry.names.get(options.name, body)) is not body:
            raise InvalidValueError(f"name must be unique, and {options.name!r} is that of {namesake.handle!r}")
        if layer is None:
            registry.layers.check_default()
        else:
            registry.layers.own("the LayerMembership's layer", layer)
        if shape is not None:
            for sensor_layer in sensor_layers_of(shape).values():
                registry.layers.own("a sensor's layer", sensor_layer)
        for kind, component in extras.items():
            self._drivers[kind].check(component, body, options, shape)

    def dynamics_of(self, options: BodyOptions, shape: Shape | None) -> Dynamics:
        """Return how a body with these options and this shape responds to forces in this world."""
        return options.dynamics(inertia_of_shape(shape), self._registry.space.settings.length_unit)

    # The three changes that all others are made of. They check nothing, and do no harm if they are run twice.

    def add(
        self,
        body: BodyState,
        identity: tuple[int, int, int, int],
        entity: int,
        components: Components,
        parts: Parts,
        dynamics: Dynamics,
        start: Kinematics,
    ) -> None:
        """Bring a body to life under an id, a slot, a generation and a `birth`, on an entity that need not exist."""
        registry, layer = self._registry, parts.layer or self._registry.layers.default()
        collision = _collision_of(body.options, parts.shape, layer)
        body.rigid = Rigid(registry.space, identity[1], identity[0], entity, dynamics, collision, start)
        body.id, body.slot, body.generation, body.birth = identity
        body.shape, _, body.data, body.extras = parts
        body.layer, body.link, body.start, body.filed_as = layer, registry.link, None, Body
        registry.bodies.add(body)
        registry.entities.settle(body, entity, components)
        if body.options.name is not None:
            registry.names[body.options.name] = body
        for system in self._observers:
            system.body_added(body)

    def update(
        self,
        body: BodyState,
        options: BodyOptions,
        parts: Parts,
        edits: Components,
        old_name: str | None,
        old_collision: Collision,
        old_dynamics: Dynamics,
    ) -> None:
        """Give a live body other options and parts, and make the `edits` on its entity, where None removes a type."""
        registry, layer = self._registry, parts.layer or self._registry.layers.default()
        dynamics, collision = self.dynamics_of(options, parts.shape), _collision_of(options, parts.shape, layer)
        registry.bodies.touch(body)
        # An equal shape that is compiled anew is no change.
        if (
            parts.shape == body.shape
            and collision.filters_as(old_collision)
            and body.live().model is old_collision.model
        ):
            collision = old_collision
        if (dynamics, collision) != (old_dynamics, old_collision):
            body.live().change(dynamics, collision)
        self._unname(body, old_name)
        body.options, body.layer, body.shape, body.data, body.extras = options, layer, parts.shape, *parts[2:]
        if options.name is not None:
            registry.names[options.name] = body
        for kind, component in edits.items():
            registry.entities.put(body, kind, component)
        for system in self._observers:
            system.body_changed(body)

    def remove(self, body: BodyState) -> None:
        """Take a body and its joints out of the world. Their entities last until `Entities.delete_orphans`."""
        registry = self._registry
        if body.rigid is None:
            return
        for system in self._observers:
            system.body_removed(body)
        body.rigid.remove()
        registry.bodies.remove(body)
        registry.entities.orphan(body)
        self._unname(body, body.options.name)
        if added := [each for each in user_data_in(body.components) if each is not body.data]:
            body.data = added[-1]  # A plain esper call has added it since the last sync.
        registry.deaths += 1
        body.home, body.link = registry.link, None
        body.rigid = None

    def _unname(self, body: BodyState, name: str | None) -> None:
        if name is not None and self._registry.names.get(name) is body:
            del self._registry.names[name]


def _collision_of(options: BodyOptions, shape: Shape | None, layer: Layer) -> Collision:
    flags = 0 if options.collision_group is None else 2 * options.collision_group + 1, options.enabled
    if shape is None:
        return new(Collision, (NO_MODEL, layer.number, (), *flags))
    own = sensor_layers_of(shape)
    layers = tuple(own[part].number if part in own else 0 for part in range(len(shape.parts))) if own else ()
    return new(Collision, (compiled(shape).model, layer.number, layers, *flags))


def _not_new(body: BodyState, registry: Registry) -> Exception:
    if body.link is None:
        return stale(body.handle)
    if body.link is not registry.link:
        return foreign("the Body", body.handle)
    return InvalidValueError(f"one Body belongs to one entity, and {body.handle!r} has one; make a new Body")
