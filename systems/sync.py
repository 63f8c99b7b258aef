"""The system that takes in what plain esper calls did."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import filterfalse, islice
from typing import TYPE_CHECKING, Any

import esper

from ecs_physics.components.body import Body
from ecs_physics.components.joints import JOINT_TYPES, Joint
from ecs_physics.core.errors import PhysicsError
from ecs_physics.systems.context import holds
from ecs_physics.systems.parts import check_fit, check_new, parts_of

if TYPE_CHECKING:
    from ecs_physics.systems.simulation import Simulation


class Sync:
    """Compares the context with the world, but only after esper has seen a change."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation, self._registry = simulation, simulation.registry
        self._refused: dict[int, tuple[object, ...]] = {}
        """What each entity that is left out held when it was refused. It is tried again once that changes."""
        self._running = False

    def run(self, *, finish_deletes: bool = True) -> None:
        """Take in all that can be, then raise for one entity that cannot. The next sync raises for the next.

        A sync that the user has not asked for leaves deferred deletes alone: until the next frame the game may
        still read such an entity, or delete it again.
        """
        context = self._registry.context
        if self._running or not context.exposed:
            return
        with context:
            if finish_deletes:
                _finish_deferred_deletes()
            if not context.changed():
                return
            self._running = True
            try:
                refusals = self._take_in_bodies() + self._take_in_joints()
            finally:
                self._running = False
            self._refused = {entity: held for entity, held in self._refused.items() if esper.entity_exists(entity)}
            if len(refusals) <= 1:
                context.mark_seen()
            if refusals:
                entity, held, error = refusals[0]
                self._refused[entity] = held
                raise type(error)(f"entity {entity} cannot be taken in, and is left out: {error}") from None

    def catch_up(self) -> None:
        """Sync, and count an entity whose delete is deferred as gone, but leave the delete to the game's next frame."""
        self.run(finish_deletes=False)
        if self._registry.context.exposed:
            with self._registry.context:
                for joint in [
                    joint for joint in self._simulation.joints.alive if not esper.entity_exists(joint._entity)
                ]:
                    self._simulation.joints.disconnect(joint)
                for body in [body for body in self._registry.bodies.values() if not esper.entity_exists(body._entity)]:
                    self._simulation.lifecycle.destroy(body, with_entity=True)

    def overlook_leftovers(self) -> None:
        """Leave out, with no error, the entities of a world that was in the current context before."""
        kinds: tuple[type[Body | Joint], ...] = (Body, *JOINT_TYPES.values())
        for entity, handle in [each for kind in kinds for each in esper.get_component(kind)]:
            if handle.generation and not handle.alive:
                self._refused[entity] = esper.components_for_entity(entity)

    def _take_in_bodies(self) -> list[tuple[int, tuple[object, ...], PhysicsError]]:
        bodies = self._registry.bodies.values()
        changed = _changed(bodies)
        gone = [body for body in changed if not holds(body._entity, body)]
        if gone and len(gone) == len(bodies):
            self._simulation.start_afresh()  # As after `clear_database`: it frees the slots in their first order.
        else:
            for body in gone:
                self._simulation.lifecycle.destroy(body, with_entity=False)
        updates = [(body._entity, partial(self._update, body)) for body in changed if body.alive]
        new = _bodies_outside({body._entity for body in bodies})
        return self._attempt(updates + [(entity, partial(self._admit, entity, body)) for entity, body in new])

    def _update(self, body: Body, components: tuple[object, ...]) -> None:
        self._simulation.lifecycle.change(body, body._options, parts_of(components))
        body._components = components

    def _admit(self, entity: int, body: Body, components: tuple[object, ...]) -> None:
        parts = parts_of(components)
        check_new(self._registry, body)
        check_fit(self._registry, body, body._options, parts)
        self._simulation.lifecycle.admit(entity, body, components, parts)

    def _take_in_joints(self) -> list[tuple[int, tuple[object, ...], PhysicsError]]:
        joints = self._simulation.joints
        for joint in [joint for joint in joints.alive if not holds(joint._entity, joint)]:
            joints.disconnect(joint, with_entity=False)
        listed: list[tuple[int, Joint]] = [each for kind in JOINT_TYPES.values() for each in esper.get_component(kind)]
        new = [(entity, joint) for entity, joint in listed if joint not in joints.alive or joint._entity != entity]
        return self._attempt(
            [
                (entity, partial(joints.take_in, entity, joint))
                for entity, joint in sorted(new, key=lambda each: each[0])
            ]
        )

    def _attempt(
        self, jobs: Sequence[tuple[int, Callable[[Any], None]]]
    ) -> list[tuple[int, tuple[object, ...], PhysicsError]]:
        refusals = []
        for entity, job in jobs:
            components: tuple[object, ...] = esper.components_for_entity(entity)
            try:
                job(components)
            except PhysicsError as error:
                if _ours(components) != _ours(self._refused.get(entity, ())):
                    refusals.append((entity, components, error))
        return refusals


def _changed(bodies: Iterable[Body]) -> list[Body]:
    """Those whose entity may no longer hold what it did."""
    held_by, changed = esper.components_for_entity, []
    for body in bodies:
        try:
            if body._components != held_by(body._entity):
                changed.append(body)
        except Exception:  # The entity is gone, or the user's components cannot be compared, as numpy arrays cannot.
            changed.append(body)
    return changed


def _bodies_outside(known: set[int]) -> list[tuple[int, Body]]:
    """The `Body` of each other entity that has one, by entity.

    Esper's list of all bodies is dear to make and to free, so the other entities are asked instead, if they are few.
    """
    most = 3 * len(known)
    entities = list(islice(esper.get_entities(), most))
    if len(entities) == most:
        entities = [entity for entity, _ in esper.get_component(Body)]
    others = sorted(filterfalse(known.__contains__, entities))
    return [(entity, body) for entity in others if (body := esper.try_component(entity, Body))]


def _ours(components: tuple[object, ...]) -> set[int]:
    return {id(component) for component in components if type(component).__module__.startswith("ecs_physics.")}


def _finish_deferred_deletes() -> None:
    try:
        esper.clear_dead_entities()
    except KeyError as error:
        raise PhysicsError(
            f"esper.delete_entity({error}) was called for an entity that was already gone, and esper cannot recover "
            "from that until esper.clear_database(); delete each entity once, with world.destroy or with esper"
        ) from None
