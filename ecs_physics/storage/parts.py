"""This library's components on one body's entity."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ecs_physics.components.body_state import NO_EXTRAS, BodyState
from ecs_physics.components.handle_state import Components
from ecs_physics.components.layer_membership import LayerMembership
from ecs_physics.components.shape import Shape
from ecs_physics.components.user_data import UserData
from ecs_physics.core import checks
from ecs_physics.core.errors import InvalidValueError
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
    """Pick the parts out of an entity's components, among which each is filed under its base."""
    extras = NO_EXTRAS
    for kind in extra_kinds:
        if kind in components:
            extras = {**extras, kind: components[kind]}
    membership = components.get(LayerMembership)
    return new(
        Parts,
        (components.get(Shape), None if membership is None else membership.layer, components.get(UserData), extras),
    )


def check_aliases(components: Components, kinds: Iterable[type]) -> None:
    """Raise if `type_alias` has filed something under one of these types that is not of that type."""
    for kind in kinds:
        if kind in components and not isinstance(components[kind], kind):
            raise checks.refuse(f"a component with the alias {kind.__name__}", "of that type", components[kind])


def is_made(component: object) -> bool:
    """Say whether the constructor of one of the library's types of component has run, which a subclass may forget."""
    if isinstance(component, (UserData, LayerMembership)):
        return hasattr(component, "value" if isinstance(component, UserData) else "layer")
    return hasattr(component, "_compiled" if isinstance(component, Shape) else "_state")


def check_made(component: object) -> None:
    """Raise unless `is_made`."""
    if not is_made(component):
        raise InvalidValueError(f"{type(component).__name__}.__init__ must call super().__init__(...)")


def user_data_in(components: Components) -> list[UserData]:
    """Return what counts as an entity's `UserData`. Between two syncs, plain esper calls can leave several there."""
    return [each for kind, each in components.items() if isinstance(each, UserData) and kind in type(each).__mro__]


def parts_of(body: BodyState) -> Parts:
    """Return the parts that the world has accepted for a live body."""
    return new(Parts, (body.shape, body.layer, body.data, body.extras))
