"""The entities that carry a world's bodies and joints."""

import math

from ecs_physics.components.body import Body, state_of
from ecs_physics.components.body_state import BodyState
from ecs_physics.components.handle_state import Components, HandleState
from ecs_physics.components.joints.joint import Joint, JointState, joint_state_of
from ecs_physics.components.user_data import UserData
from ecs_physics.storage.esper_context import EsperContext
from ecs_physics.storage.filing import Filing
from ecs_physics.storage.parts import is_made


class Entities:
    """Knows which live body or joint each entity has, and deletes the entities of those that are gone.

    A body or a joint that is removed is first an orphan. A restore may bring it back, and then it keeps its entity.
    """

    def __init__(self, context: EsperContext) -> None:
        self._context, self.filing = context, Filing(context)
        self.body_at: dict[int, BodyState] = {}
        self.joints_at: dict[int, dict[JointState, None]] = {}
        self.orphans: dict[HandleState, None] = {}
        self.lowest_back = math.inf
        """The lowest id that a restore has brought back, at the end of esper's table, since that was last sorted."""

    def clear(self) -> None:
        """Forget every body and joint."""
        self.body_at, self.joints_at, self.orphans, self.filing.doubles = {}, {}, {}, {}

    def holds(self, state: HandleState) -> bool:
        """Say whether a handle is still on its entity. The id alone proves nothing, as `clear_database` reuses ids."""
        components = state.components
        return self._context.entities.get(state.entity) is components and components.get(state.filed_as) is state.handle

    def put(self, state: HandleState, kind: type, component: object | None) -> None:
        """Change one component beside a body, unless a plain esper call has taken the body from its entity."""
        if self.holds(state):
            self.filing.put(state.entity, kind, component)

    def move_home(self, state: HandleState, host: BodyState | None = None) -> None:
        """Choose the entity and the components of a handle that is about to come back to life.

        They are its old ones if they can be. A joint that has none, or was a guest, goes to its `host`'s.
        """
        context, is_guest = self._context, isinstance(state, JointState) and state.is_guest
        owner = host if host and (is_guest or not state.entity) else state
        entity, components, handles = owner.entity, owner.components, handles_in(owner.components)
        occupant = handles.get(state.filed_as, state)
        # A joint's second entry, under its base, gives way.
        is_rival = occupant is not state and getattr(occupant, "filed_as", state.filed_as) is state.filed_as
        is_there = context.entities.get(entity) is components or context.is_vacant(entity)
        if not is_there or (is_rival and not is_stale(occupant)):
            own = {kind: each for kind, each in components.items() if kind not in handles or each is state.handle}
            entity, components, handles = context.new_entity(), {} if is_guest or owner is host else own, {}
        if components is not state.components:
            self._strip(state.entity, state.components, state)
        for other in handles.values():
            if other is not state and is_stale(other):
                self._strip(entity, components, other)
        if isinstance(state, BodyState) and components.get(Body) is not state.handle:
            components[type(state.handle)] = state.handle
        context.doomed.discard(entity)
        self.lowest_back = min(self.lowest_back, entity)
        state.entity, state.components = entity, components

    def _strip(self, entity: int, components: Components, state: HandleState) -> None:
        """Take a handle out of the components of an entity, which may have been deleted."""
        if self._context.entities.get(entity) is components:
            self.filing.remove(entity, state.handle)
        for kind in [kind for kind, each in components.items() if each is state.handle]:
            del components[kind]

    def settle(self, state: HandleState, entity: int, components: Components) -> None:
        """Put a handle on an entity, which is made if it does not exist."""
        state.entity, state.components = entity, components
        components[state.filed_as] = state.handle
        self._context.create(entity, components)
        if isinstance(state, BodyState):
            self.body_at[entity] = state
        elif isinstance(state, JointState):
            state.is_guest = Body in components
            self.joints_at.setdefault(entity, {})[state] = None
            self.file(entity)

    def settle_many(self, bodies: list[BodyState], entities: list[int], tables: list[Components]) -> None:
        """Make the entities of some new bodies, whose components are all of the same types."""
        self._context.create_many(entities, tables)
        self.body_at.update(zip(entities, bodies, strict=True))
        for entity in entities if self._context.has_subclass(tables[0]) else ():
            self.file(entity)

    def file(self, entity: int) -> None:
        """File the subclasses on an entity that the library has changed, unless a sync is about to."""
        if self._context.has_subclass(self._context.entities[entity]) and entity not in self._context.noted:
            self.filing.file(entity)

    def strip(self, state: HandleState) -> None:
        """Take a stale handle off its entity, which stays."""
        self._strip(state.entity, state.components, state)

    def handles_at(self, entity: int) -> list[HandleState]:
        """Return the live body and joints on an entity, in that order."""
        return [*filter(None, [self.body_at.get(entity)]), *self.joints_at.get(entity, ())]

    def lift(self, entity: int) -> None:
        """Delete an entity. Any live handles on it must be given to `place` next."""
        for table in (self.body_at, self.joints_at, self.filing.doubles):
            table.pop(entity, None)
        self._context.doomed.discard(entity)
        self._context.delete(entity)

    def place(self, entity: int, table: Components, contents: Components, handles: list[HandleState]) -> None:
        """Make an entity anew with some components, which are put in the given table, and their live handles."""
        self.lift(entity)
        self.lowest_back = min(self.lowest_back, entity)
        table.clear()
        table.update(contents)
        self._context.create(entity, table)
        for state in handles:
            self.settle(state, entity, table)
            if isinstance(state, BodyState):
                state.live().set_entity(entity)
        self.file(entity)

    def follow_user_data(self, entity: int) -> None:
        """Take in the `UserData` that a restore has left on an entity."""
        if body := self.body_at.get(entity):
            body.data = data = body.components.get(UserData)
            if type(data) is not UserData and data is not None and body.components.get(type(data)) is data:
                self.filing.doubles.setdefault(entity, {})[UserData] = type(data), data
            else:
                self.filing.doubles.get(entity, {}).pop(UserData, None)

    def orphan(self, state: HandleState) -> None:
        """Note that a handle is no longer alive. Its entity lasts until `delete_orphans`."""
        self.orphans[state] = None
        if isinstance(state, JointState):
            state.is_guest |= Body in state.components
            self.joints_at.get(state.entity, {}).pop(state, None)
            if not self.joints_at.get(state.entity):
                self.joints_at.pop(state.entity, None)
        elif self.body_at.get(state.entity) is state:
            del self.body_at[state.entity]

    def delete_orphans(self, *, spare_joints: bool = False) -> None:
        """Delete the entities of the handles that have stayed dead.

        A joint leaves an entity that it shares. A body takes its entity's joints with it, unless they are spared.
        """
        context = self._context
        for state in self.orphans:
            if state.link is not None or not self.holds(state):
                continue
            if isinstance(state, JointState):
                stays = state.is_guest or not all(map(is_stale, handles_in(state.components).values()))
            else:
                stays = spare_joints and state.entity in self.joints_at
            # A game may read an entity until esper finishes its deferred delete.
            if stays or state.entity in context.doomed:
                self.filing.remove(state.entity, state.handle)
                self.file(state.entity)
                continue
            if state.entity in self.joints_at:
                context.noted.add(state.entity)
            self.filing.doubles.pop(state.entity, None)
            context.delete(state.entity)
        self.orphans = {}


def handles_in(components: Components) -> dict[type, HandleState]:
    """Return the states of the bodies and the joints among some components, by the type that each is filed under."""
    return {
        kind: state_of(each) if isinstance(each, Body) else joint_state_of(each)
        for kind, each in components.items()
        if isinstance(each, (Body, Joint)) and kind in type(each).__mro__ and is_made(each)
    }


def is_stale(state: HandleState) -> bool:
    """Say whether a handle has been in a world, and is no longer."""
    return bool(state.generation) and state.link is None
