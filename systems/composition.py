"""Refuses the components beside a `Body` that are surely a mistake, in `spawn` and on a plain entity alike."""

from ecs_physics.components.body import Body
from ecs_physics.components.handle_state import Components
from ecs_physics.components.joints import Joint
from ecs_physics.components.layer_membership import LayerMembership
from ecs_physics.components.shape import Shape
from ecs_physics.core import checks
from ecs_physics.core.errors import InvalidValueError
from ecs_physics.core.geometry import Geometry
from ecs_physics.core.layers import Layer
from ecs_physics.storage.esper_context import EsperContext
from ecs_physics.storage.filing import families_in
from ecs_physics.storage.parts import check_made

_COLLECTIONS = (list, tuple, set, frozenset)
"""Only these very types. A named tuple, say, is a component of the user's."""
_MOST_REMEMBERED = 1000


class PlainKinds(dict[tuple[type, ...], bool]):
    """Says of some types of component whether they can be taken as they are, with no closer look."""

    def __init__(self, context: EsperContext) -> None:
        self._base_of = context.base_of

    def __missing__(self, kinds: tuple[type, ...]) -> bool:
        if len(self) > _MOST_REMEMBERED:
            self.clear()
        self[kinds] = plain = all(map(self._is_plain, kinds))
        return plain

    def _is_plain(self, kind: type) -> bool:
        if kind in _COLLECTIONS or (isinstance(kind, type) and issubclass(kind, (Geometry, Layer, Joint, type))):
            return False
        return self._base_of(kind) in (None, kind)


def for_spawn(context: EsperContext, given: tuple[object, ...]) -> Components:
    """Return the components of a new entity by type, with each subclass under its base too, or raise."""
    components: Components = {type(each): each for each in given}
    for each in given:
        if isinstance(each, (Joint, type)):
            advice = "world.connect({})" if isinstance(each, Joint) else "an instance of {}"
            raise InvalidValueError(
                f"spawn takes components, got {checks.show(each)}; use {advice.format(checks.show(each))}"
            )
    check(context, components)
    families = families_in(context, components)
    if Body not in families or len(components) < len(given):
        raise checks.refuse("components", "one Body and at most one of each other type", given)
    return components | {base: components[kinds[0]] for base, kinds in families.items()}


def check(context: EsperContext, components: Components) -> None:
    """Raise for two components that count as one type, and for what would be ignored for want of its wrapper."""
    families = families_in(context, components)
    for base, kinds in families.items():
        if not issubclass(base, Joint) and any(components[kind] is not components[kinds[0]] for kind in kinds):
            names = " and ".join(kind.__name__ for kind in kinds)
            raise InvalidValueError(f"an entity has at most one {base.__name__}, and {names} each count as one")
        if isinstance(components[kinds[0]], base):
            check_made(components[kinds[0]])
    for kind, each in components.items():
        if kind is not type(each) and not context.base_of(kind):
            continue  # The user has filed it under an alias of their own.
        if isinstance(each, type) and context.base_of(each):
            raise InvalidValueError(f"{each.__name__} is a class, and not a component; use an instance of it")
        items = each if kind in _COLLECTIONS else () if isinstance(each, (Shape, LayerMembership)) else (each,)
        if Shape not in families and any(isinstance(item, (Geometry, Shape)) for item in items):
            raise _unwrapped(each, "Shape(*parts)" if items is each else "Shape({})")
        if LayerMembership not in families and any(isinstance(item, (Layer, LayerMembership)) for item in items):
            raise _unwrapped(each, "one LayerMembership(layer)" if items is each else "LayerMembership({})")


def _unwrapped(given: object, wrapper: str) -> InvalidValueError:
    shown = checks.show(given)
    return InvalidValueError(f"a body takes components, and would ignore {shown}; use {wrapper.format(shown)}")
