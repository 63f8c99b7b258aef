"""The system that takes in what plain esper calls did."""

from collections.abc import Callable
from functools import partial
from operator import is_

from ecs_physics.components.body import Body
from ecs_physics.components.handle_state import Components
from ecs_physics.components.joints.joint import JOINT_KINDS, Joint, joint_state_of
from ecs_physics.core.errors import PhysicsError
from ecs_physics.core.geometry import Geometry
from ecs_physics.core.layers import Layer
from ecs_physics.storage.entities import handles_in, is_stale
from ecs_physics.storage.parts import check_aliases, check_made
from ecs_physics.storage.registry import Registry
from ecs_physics.systems.joints import JointSystem
from ecs_physics.systems.lifecycle import Lifecycle


class Sync:
    """Brings the world up to date with the entities on which esper has added or removed one of our components.

    A call takes in every entity that it can. If some are refused, it then raises for one, and later calls raise for
    the others in turn.
    """

    def __init__(self, registry: Registry, lifecycle: Lifecycle, joints: JointSystem) -> None:
        self._registry, self._context, self._lifecycle, self._joints = registry, registry.context, lifecycle, joints
        self._joint_kinds = frozenset[type]((Joint, *JOINT_KINDS.values()))
        self.refused: dict[int, list[object]] = {}
        """Our components on each entity that was left out. It is tried again with each sync that has other work."""
        self._running = False
        self._context.watch((*lifecycle.kinds, *self._joint_kinds, Geometry, Layer))
        self._context.noted.difference_update([entity for entity in self._context.noted if self._is_leftover(entity)])

    def refresh(self) -> None:
        """Take in what was added or changed, for a query to see. Deletes and errors wait for a sync."""
        if not (self._registry.gate.busy or self._registry.closed):
            self._registry.gate.run(self._once, self._refresh)

    def take_in(self) -> None:
        """Sync, but leave an entity alive whose delete is deferred, since the game may read it until its next frame."""
        if self._context.has_news():
            self._registry.gate.run(self._once, partial(self._take_in, set()))

    def catch_up(self) -> None:
        """Sync, and count an entity whose delete is deferred as gone. The delete itself is left to esper."""
        if self._context.has_news():
            self._registry.gate.run(self._once, partial(self._take_in, self._context.doomed))

    def run(self) -> None:
        """Catch up, and finish the deferred deletes unless the game's next `esper.process` will."""
        context = self._context
        if not context.has_news() or self._running:
            return
        self._once(partial(self._take_in, context.doomed))
        if context.doomed and not context.is_run_by_game():
            for entity in context.doomed:
                self._registry.entities.filing.doubles.pop(entity, None)
                context.delete(entity)
            context.doomed.clear()

    def _is_leftover(self, entity: int) -> bool:
        """Whether an entity has a handle of a world that was in the context before. That is left out with no error."""
        return any(map(is_stale, handles_in(self._context.entities[entity]).values()))

    def _once(self, work: Callable[[], None]) -> None:
        if self._running or self._registry.closed:
            return
        try:
            self._running = True
            if self._context.was_cleared:
                self._registry.entities.filing.doubles.clear()
            for entity in self._context.noted:
                self._registry.entities.filing.follow(entity)
            work()
        finally:
            self._running = False

    def _refresh(self) -> None:
        context, entities = self._context, self._registry.entities
        if context.was_cleared:  # The new entities have the ids of the old.
            self._remove_the_gone(set())
        later = {each for each in context.noted if each in context.doomed or each not in context.entities}
        for entity in context.noted:
            handles = entities.body_at.get(entity), *entities.joints_at.get(entity, ())
            if not all(map(entities.holds, filter(None, handles))):
                later.add(entity)
        context.postponed.update(later, self._add_the_rest(sorted(context.noted - later)))
        context.noted.clear()

    def _take_in(self, doomed: set[int]) -> None:
        context = self._context
        context.noted.update(context.postponed)
        context.postponed.clear()
        self._remove_the_gone(doomed)
        if not context.noted:
            return
        entities = sorted(entity for entity in {*context.noted, *self.refused} - doomed if entity in context.entities)
        refusals = self._add_the_rest(entities)
        self.refused = {entity: self.refused[entity] for entity in refusals if entity in self.refused}
        news = [entity for entity in refusals if not self._was_refused_as_it_is(entity)]
        context.postponed.update(news[1:])
        context.noted.clear()
        if news:
            self.refused[news[0]], error = self.ours(news[0]), refusals[news[0]]
            raise type(error)(f"entity {news[0]} cannot be taken in, and is left out: {error}") from None

    def _remove_the_gone(self, doomed: set[int]) -> None:
        registry, context, entities = self._registry, self._context, self._registry.entities
        if context.was_cleared:
            bodies, joints = registry.bodies.in_order(), registry.joints.in_order()
        else:
            suspects = context.noted | doomed
            bodies = [entities.body_at[each] for each in suspects if each in entities.body_at]
            joints = [joint for each in suspects for joint in entities.joints_at.get(each, ())]
        if bodies := [body for body in bodies if body.entity in doomed or not entities.holds(body)]:
            if len(bodies) == len(registry.bodies.by_id):
                self._lifecycle.destroy_all()
            else:
                self._lifecycle.destroy(sorted(bodies, key=lambda body: body.id))
        if gone := [joint for joint in joints if joint.entity in doomed or not entities.holds(joint)]:
            self._joints.disconnect(sorted(gone, key=lambda joint: joint.id))
        for entity in context.noted if joints else ():
            entities.filing.follow(entity)  # Another joint may now take its base's entry.
        context.was_cleared = False

    def _add_the_rest(self, entities: list[int]) -> dict[int, PhysicsError]:
        """Changed bodies go before new ones, and joints last. Returns the first error of each entity that has one."""
        tables, known, base_of = self._context.entities, self._registry.entities.body_at, self._context.base_of
        bodies = [each for each in entities if Body in tables[each] or Body in map(base_of, tables[each])]
        jobs: list[tuple[int, Callable[[], None]]] = [
            (each, partial(self._lifecycle.take_in, each, tables[each]))
            for each in sorted(bodies, key=lambda each: each not in known)
        ]
        jobs += [
            (each, partial(self._take_in_joint, each, tables[each], kind))
            for each in entities
            for kind in tables[each]
            if base_of(kind) in self._joint_kinds
        ]
        refusals: dict[int, PhysicsError] = {}
        for entity, job in jobs:
            try:
                job()
            except PhysicsError as error:
                refusals.setdefault(entity, error)
        return refusals

    def _take_in_joint(self, entity: int, components: Components, kind: type) -> None:
        check_aliases(components, [kind])
        check_made(components[kind])
        if joint_state_of(components[kind]) not in self._registry.entities.joints_at.get(entity, ()):
            self._joints.take_in(entity, components, kind)

    def ours(self, entity: int) -> list[object]:
        """Return the components of an entity that are of the library's types."""
        return [each for kind, each in self._context.entities[entity].items() if self._context.base_of(kind)]

    def _was_refused_as_it_is(self, entity: int) -> bool:
        now, before = self.ours(entity), self.refused.get(entity, ())
        return len(now) == len(before) and all(map(is_, now, before))
