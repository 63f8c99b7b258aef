"""This library's components on one body's entity."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ecs_physics.components.body_state import NO_EXTRAS, BodyState
from ecs_physics.components.handle_state import Components
from ecs_physics.components.layer_membership import LayerMembership
from ecs_physics.components.shape import Shape
from ecs_physics.components.user_data import UserData
from ecs_physics.core import checks
from ecs_physics.core.layers import Layer
from ecs_physics.core.memo import new


class Parts(NamedTuple):
    """What an entity has beside its `Body`."""

    shape: Shape | None
    layer: Layer | None
    """The body's layer. None stands for the world's default layer."""
    data: UserData | None
    extras: Mapping[type, Any]
    """The components that have a system of their own, by type."""


def parts_in(components: Components, extra_kinds: Iterable[type]) -> Parts:
    """Pick the parts out of an entity's components, which esper knows by the exact type that each is filed under."""
    extras = NO_EXTRAS
    for kind in extra_kinds:
        if kind in components:
            extras = {**extras, kind: components[kind]}
    membership = components.get(LayerMembership)
    return new(Parts, (components.get(Shape), membership and membership.layer, components.get(UserData), extras))


def check_aliases(components: Components, kinds: Iterable[type]) -> None:
    """Raise if `type_alias` has filed something under one of these types that is not of that type."""
    for kind in kinds:
        if kind in components and not isinstance(components[kind], kind):
            raise checks.refuse(f"a component with the alias {kind.__name__}", "of that type", components[kind])


def parts_of(body: BodyState) -> Parts:
    """Return the parts that the world has accepted for a live body."""
    return new(Parts, (body.shape, body.layer, body.data, body.extras))
