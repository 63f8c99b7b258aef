"""Files an instance of a user's subclass under its base as well as its own type, since esper knows only exact types."""

from collections.abc import Sequence
from typing import Any

from ecs_physics.components.body import Body
from ecs_physics.components.handle_state import Components
from ecs_physics.components.joints.joint import Joint
from ecs_physics.core.geometry import Geometry
from ecs_physics.core.layers import Layer
from ecs_physics.storage.esper_context import EsperContext


class Filing:
    """Keeps the two entries of such a component together: they come, are replaced and go as one.

    A body has one component of each base. An entity may have several joints, and the first takes their base's entry.
    The entities that have neither a body nor a joint are left alone.
    """

    def __init__(self, context: EsperContext) -> None:
        self._context = context
        self.doubles: dict[int, dict[type, tuple[type, Any]]] = {}
        """By entity and base, each component that has two entries, and the type of its own."""

    def put(self, entity: int, base: type, component: object | None) -> None:
        """Add or swap a body's one component of a base, or remove it if it is None."""
        context, components = self._context, self._context.entities[entity]
        for kind in [kind for kind in components if kind is not base and context.base_of(kind) is base]:
            context.put(entity, kind, None)
        context.put(entity, base, component)
        if component is not None and type(component) is not base:
            context.put(entity, type(component), component)
            self.doubles.setdefault(entity, {})[base] = type(component), component
        elif entity in self.doubles:
            self.doubles[entity].pop(base, None)

    def remove(self, entity: int, component: object) -> None:
        """Remove all the entries of one component."""
        for kind in [kind for kind, each in self._context.entities[entity].items() if each is component]:
            self._context.put(entity, kind, None)

    def follow(self, entity: int) -> None:
        """Bring an entity's entries in line with what plain esper calls have done to it."""
        context, added = self._context, self._context.added.get(entity, ())
        if (components := context.entities.get(entity)) is None:
            self.doubles.pop(entity, None)
        elif entity in self.doubles or context.has_subclass(components):
            for base, (own, component) in self.doubles.get(entity, {}).items():
                if components.get(base) is component and components.get(own) is not component and base not in added:
                    context.put(entity, base, None)
                elif base not in components and components.get(own) is component and own not in added:
                    context.put(entity, own, None)
            self.file(entity, added)
        context.added.pop(entity, None)

    def file(self, entity: int, added: Sequence[type] = ()) -> None:
        """Give each subclass on an entity its second entry. Of several for one base, the last that was added stays."""
        context, components, doubles = self._context, self._context.entities[entity], {}
        families = families_in(context, components)
        for base, kinds in families.items():
            if not issubclass(base, Joint):
                if Body not in families:
                    continue
                if latest := next((kind for kind in reversed(added) if kind in kinds), None):
                    for kind in [kind for kind in kinds if components[kind] is not components[latest]]:
                        context.put(entity, kind, None)
                        kinds.remove(kind)
                if any(components[kind] is not components[kinds[0]] for kind in kinds):
                    continue  # They came together, and the world refuses the entity.
            component = components.get(base, components[kinds[0]])
            if own := next((kind for kind in kinds if kind is not base and components[kind] is component), None):
                context.put(entity, base, component)
                doubles[base] = own, component
        if doubles:
            self.doubles[entity] = doubles
        else:
            self.doubles.pop(entity, None)


def families_in(context: EsperContext, components: Components) -> dict[type, list[type]]:
    """Return the types that some components are filed under, by the type of the library's that each counts as."""
    families: dict[type, list[type]] = {}
    for kind in components:
        if (base := context.base_of(kind)) and base not in (Geometry, Layer):
            families.setdefault(base, []).append(kind)
    return families
