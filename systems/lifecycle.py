"""The system that carries bodies from esper into the engine, changes them there, and takes them out again."""

from __future__ import annotations

import functools
import zlib
from typing import TYPE_CHECKING, cast

import esper

from ecs_physics.components.body import Body
from ecs_physics.components.body_options import BodyOptions
from ecs_physics.components.joints import Joint
from ecs_physics.components.shape import Shape
from ecs_physics.core import checks
from ecs_physics.core.errors import InvalidValueError
from ecs_physics.core.geometry import Geometry
from ecs_physics.core.layers import Layer
from ecs_physics.core.memo import new
from ecs_physics.engine.inertia import Inertia
from ecs_physics.engine.model import NO_MODEL
from ecs_physics.engine.rigid import Collision, Dynamics, Kinematics, Rigid
from ecs_physics.systems.context import Edit, delete_entity_of, holds
from ecs_physics.systems.parts import Parts, check_fit, check_new, parts_from, parts_of

if TYPE_CHECKING:
    from ecs_physics.systems.simulation import Simulation

_NO_INERTIA = Inertia()
_WRAPPERS = {Geometry: "Shape({})", Layer: "LayerMembership({})", Joint: "world.connect({})", type: "an instance of {}"}


class Lifecycle:
    """Checks everything before it changes anything, so that a refused call leaves the world as it was."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation, self._registry = simulation, simulation.registry

    def spawn(self, components: tuple[object, ...]) -> Body:
        """Make an entity and take it in."""
        registry = self._registry
        registry.check_open()
        by_type = dict(zip(map(type, components), components, strict=False))
        body = by_type.get(Body)
        if type(body) is not Body or len(by_type) < len(components) or _has_unwrapped(*by_type):
            raise _wrong_components(components)
        parts = parts_from(by_type)
        check_new(registry, body)
        check_fit(registry, body, body._options, parts)
        with Edit(registry.context):
            entity = esper.create_entity(*components)
        self.admit(entity, body, components, parts)
        return body

    def admit(self, entity: int, body: Body, components: tuple[object, ...], parts: Parts) -> None:
        """Take in a new body whose parts have been checked."""
        registry, start = self._registry, cast(Kinematics, body._start)
        registry.last_id += 1
        body._id, (body._slot, body._generation) = registry.last_id, registry.slots.take()
        body._entity, body._components, body._data, body._shape = entity, components, parts.data, parts.shape
        body._layer = parts.membership.layer if parts.membership else registry.layers.default()
        self.enlist(body)
        rigid = self.embody(body, start)
        # Numbers hash alike in every process, and text does not.
        name = zlib.crc32(body._options.name.encode()) if body._options.name else 0
        body._birth = hash((start, rigid.dynamics, self._simulation.stepper.step_count, name))
        if parts.character:
            self._simulation.characters.bind(body, parts.character)

    def enlist(self, body: Body) -> None:
        """Count a body among the living."""
        body._host, body._start = self._simulation.host, None
        self._registry.bodies[body._id] = body
        if body._options.name is not None:
            self._registry.names[body._options.name] = body

    def embody(self, body: Body, start: Kinematics) -> Rigid:
        """Make the engine's side of a body."""
        dynamics = self._dynamics(body._options, body._shape)
        body._rigid = rigid = Rigid(
            self._registry.space, body._slot, body._id, body._entity, dynamics, _collision_of(body), start
        )
        return rigid

    def _dynamics(self, options: BodyOptions, shape: Shape | None) -> Dynamics:
        return options.dynamics(
            shape._compile()[1] if shape else _NO_INERTIA, self._registry.space.settings.length_unit
        )

    def set_options(self, body: Body, options: BodyOptions) -> None:
        """Change a live body's options."""
        self.change(body, options, parts_of(body._components))

    def set_component(self, body: Body, kind: type, component: object | None) -> None:
        """Add, swap or remove one of this library's components, on the entity and in the world alike."""
        components = tuple(
            each
            for each in (*[old for old in body._components if type(old) is not kind], component)
            if each is not None
        )
        self.change(body, body._options, parts_of(components))
        body._components = components
        with Edit(self._registry.context):
            put_component(body, kind, component)

    def change(self, body: Body, options: BodyOptions, parts: Parts) -> None:
        """Give a live body these options and parts."""
        simulation, registry, rigid = self._simulation, self._registry, body._live()
        check_fit(registry, body, options, parts)
        layer = parts.membership.layer if parts.membership else registry.layers.default()
        dynamics, old = self._dynamics(options, parts.shape), rigid.dynamics
        changed = (dynamics, parts.shape, layer, options.bullet) != (
            old,
            body._shape,
            body._layer,
            body._options.bullet,
        )

        self._delist(body)
        body._options, body._layer, body._shape, body._data = options, layer, parts.shape, parts.data
        self.enlist(body)
        if dynamics.motion != old.motion:
            simulation.forces.forget(body._slot)
        if changed:
            rigid.change(dynamics, _collision_of(body))
            simulation.joints.body_changed(body)
        if parts.character is not body._character:
            simulation.characters.bind(body, parts.character)

    def destroy(self, body: Body, *, with_entity: bool) -> None:
        """Take a live body out, with its joints."""
        simulation, rigid = self._simulation, body._live()
        simulation.joints.disconnect_all(body)
        simulation.collisions._forget(body)
        simulation.forces.forget(body._slot)
        rigid.remove()
        self._registry.slots.release(body._slot)
        self.bury(body, with_entity=with_entity)

    def bury(self, body: Body, *, with_entity: bool) -> None:
        """Make a body's handle stale. The engine's side is the caller's to free."""
        registry = self._registry
        if with_entity:
            with Edit(registry.context):
                body._components = delete_entity_of(body._entity, body) or body._components
        self._delist(body)
        del registry.bodies[body._id]
        self._simulation.characters.ids.discard(body._id)
        self._simulation.collisions._tracker.body_removed(body)
        body._rigid = body._host = None
        registry.deaths += 1
        registry.departed[body._identity()] = body

    def _delist(self, body: Body) -> None:
        if body._options.name is not None:
            del self._registry.names[body._options.name]


def _collision_of(body: Body) -> Collision:
    shape, layer = body._shape, body.layer.number
    if shape is None:
        return new(Collision, (NO_MODEL, layer, (), body._options.bullet))
    own = shape._sensor_layers
    layers = tuple(own[part].number if part in own else 0 for part in range(len(shape._parts))) if own else ()
    return new(Collision, (shape._compile()[0], layer, layers, body._options.bullet))


def put_component(body: Body, kind: type, component: object | None) -> None:
    """Change a body's entity, unless a plain esper call has taken the body from it. Its context must be current."""
    if not holds(body._entity, body):
        return
    if component is not None:
        esper.add_component(body._entity, component)
    elif esper.has_component(body._entity, kind):
        esper.remove_component(body._entity, kind)


@functools.lru_cache(maxsize=64)
def _has_unwrapped(*kinds: type) -> bool:
    return any(issubclass(kind, tuple(_WRAPPERS)) for kind in kinds)


def _wrong_components(components: tuple[object, ...]) -> InvalidValueError:
    for component in components:
        for kind, wrapper in _WRAPPERS.items():
            if isinstance(component, kind):
                shown = checks.show(component)
                return InvalidValueError(f"spawn takes components, got {shown}; use {wrapper.format(shown)}")
    return checks.refuse("components", "one Body (not a subclass) and at most one of each other type", components)
