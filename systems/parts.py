"""This library's components on one entity, and the rules for how they go together."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from ecs_physics.components.body import Body
from ecs_physics.components.body_options import BodyOptions
from ecs_physics.components.character import Character
from ecs_physics.components.layer_membership import LayerMembership
from ecs_physics.components.shape import Shape
from ecs_physics.components.user_data import UserData
from ecs_physics.core.errors import InvalidValueError
from ecs_physics.core.geometry import Box, Capsule, Circle
from ecs_physics.core.handles import foreign, stale
from ecs_physics.core.memo import new
from ecs_physics.core.motion import Motion
from ecs_physics.systems.registry import Registry


class Parts(NamedTuple):
    """What an entity has beside its `Body`."""

    shape: Shape | None
    membership: LayerMembership | None
    data: UserData | None
    character: Character | None


def parts_of(components: Iterable[object]) -> Parts:
    """Esper knows a component by its exact type, and so do we."""
    return parts_from({type(component): component for component in components})


def parts_from(by_type: dict[type, Any]) -> Parts:
    """From components by their type."""
    return new(Parts, map(by_type.get, (Shape, LayerMembership, UserData, Character)))


def check_new(registry: Registry, body: Body) -> None:
    """Raise unless a body has never been in a world."""
    if body._start is not None:
        return
    if body._rigid is None:
        raise stale(body)
    if body._rigid.space is not registry.space:
        raise foreign("the Body", body)
    raise InvalidValueError(f"one Body belongs to one entity, and {body!r} has one; make a new Body")


def check_fit(registry: Registry, body: Body, options: BodyOptions, parts: Parts) -> None:
    """Raise unless a body can have these options and parts. It changes nothing."""
    if options.name is not None and registry.names.get(options.name, body) is not body:
        raise InvalidValueError(
            f"name must be unique, and {options.name!r} is that of {registry.names[options.name]!r}"
        )
    if parts.membership is None:
        registry.layers.check_default()
    else:
        registry.layers.own("the LayerMembership's layer", parts.membership.layer)
    if parts.shape is not None:
        for layer in parts.shape._sensor_layers.values():
            registry.layers.own("a sensor's layer", layer)
    if parts.character is not None:
        owner = parts.character._body
        if owner is not None and owner is not body and owner.alive:
            raise InvalidValueError(f"one Character belongs to one body, and this is {owner!r}'s; make a new Character")
        check_walkable(options, parts.shape)


def check_walkable(options: BodyOptions, shape: Shape | None) -> None:
    """Raise unless such a body can have a character."""
    if options.motion != Motion.KINEMATIC:
        raise InvalidValueError(f"motion must be 'kinematic' for a body with a Character, got {options.motion.value!r}")
    solids = [surface.geometry for surface in shape._compile()[0].surfaces if not surface.sensor] if shape else []
    if len(solids) != 1 or not isinstance(solids[0], (Capsule, Box, Circle)):
        raise InvalidValueError(
            f"a Character's Shape must have one solid part, a Capsule, Box or Circle; got {shape!r}"
        )
