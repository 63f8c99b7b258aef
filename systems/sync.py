"""The system that takes in what plain esper calls did."""

from collections.abc import Callable
from functools import partial

from ecs_physics.components.body import Body
from ecs_physics.components.handle_state import Components
from ecs_physics.components.joints.joint import JOINT_KINDS, Joint, joint_state_of
from ecs_physics.core.errors import PhysicsError
from ecs_physics.storage.parts import check_aliases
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
        self._joint_kinds: tuple[type, ...] = (Joint, *JOINT_KINDS.values())
        self._refused: dict[int, list[object]] = {}
        """Our components on each entity that was left out. It is tried again with each sync that has other work."""
        self._running = False
        self._context.watch((*lifecycle.kinds, *self._joint_kinds))
        self._context.noted.difference_update([entity for entity in self._context.noted if self._is_leftover(entity)])

    def take_in(self) -> None:
        """Sync, but leave an entity alive whose delete is deferred, since the game may read it until its next frame."""
        if self._context.has_news():
            self._registry.gate.run(self._take_in, set())

    def catch_up(self) -> None:
        """Sync, and count an entity whose delete is deferred as gone. The delete itself is left to esper."""
        if self._context.has_news():
            self._registry.gate.run(self._take_in, self._context.doomed)

    def run(self) -> None:
        """Catch up, and finish the deferred deletes unless the game's next `esper.process` will."""
        context = self._context
        if not context.has_news() or self._running:
            return
        if missing := [entity for entity in context.doomed if entity not in context.entities]:
            context.doomed.difference_update(missing)
            raise PhysicsError(
                f"esper.delete_entity({missing[0]}) was called for an entity that was already gone, which would break "
                "esper.process; delete each entity once, with world.destroy or with esper"
            )
        self._take_in(context.doomed)
        if context.doomed and not context.is_run_by_game():
            for entity in list(context.doomed):
                context.doomed.discard(entity)
                context.delete(entity)

    def _is_leftover(self, entity: int) -> bool:
        """Whether an entity has a handle of a world that was in the context before. That is left out with no error."""
        handles = [each for each in self._context.entities[entity].values() if isinstance(each, (Body, Joint))]
        return any(each.generation and not each.alive for each in handles)

    def _take_in(self, doomed: set[int]) -> None:
        context = self._context
        if self._running or self._registry.closed:
            return
        try:
            self._running = True
            self._remove_the_gone(doomed)
            if not context.noted:
                return
            entities = sorted(
                entity for entity in {*context.noted, *self._refused} - doomed if entity in context.entities
            )
            refusals = self._add_the_rest(entities)
            self._refused = {entity: self._refused[entity] for entity in refusals if entity in self._refused}
            news = [entity for entity in refusals if self._ours(entity) != self._refused.get(entity)]
            context.noted.intersection_update(news[1:])
            context.noted.update(news[1:])
        finally:
            self._running = False
        if news:
            self._refused[news[0]], error = self._ours(news[0]), refusals[news[0]]
            raise type(error)(f"entity {news[0]} cannot be taken in, and is left out: {error}") from None

    def _remove_the_gone(self, doomed: set[int]) -> None:
        registry, context, entities = self._registry, self._context, self._registry.entities
        if cleared := context.was_cleared():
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
        if joints := [joint for joint in joints if joint.entity in doomed or not entities.holds(joint)]:
            self._joints.disconnect(sorted(joints, key=lambda joint: joint.id))
        if cleared:
            context.watch_again()

    def _add_the_rest(self, entities: list[int]) -> dict[int, PhysicsError]:
        """Changed bodies go before new ones, and joints last. Returns the first error of each entity that has one."""
        tables, known = self._context.entities, self._registry.entities.body_at
        bodies = sorted((each for each in entities if Body in tables[each]), key=lambda each: each not in known)
        jobs: list[tuple[int, Callable[[], None]]] = [
            (each, partial(self._lifecycle.take_in, each, tables[each])) for each in bodies
        ]
        jobs += [
            (each, partial(self._take_in_joint, each, tables[each], kind))
            for each in entities
            for kind in tables[each]
            if kind in self._joint_kinds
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
        if joint_state_of(components[kind]) not in self._registry.entities.joints_at.get(entity, ()):
            self._joints.take_in(entity, components, kind)

    def _ours(self, entity: int) -> list[object]:
        components = self._context.entities[entity]
        return [id(components.get(kind)) for kind in (*self._lifecycle.kinds, *self._joint_kinds)]
