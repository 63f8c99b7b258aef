"""The entities that carry a world's bodies and joints."""

from ecs_physics.components.body import Body
from ecs_physics.components.body_state import BodyState
from ecs_physics.components.handle_state import Components, HandleState
from ecs_physics.components.joints.joint import Joint, JointState
from ecs_physics.storage.esper_context import EsperContext


class Entities:
    """Knows which live body or joint each entity has, and deletes the entities of those that are gone.

    A body or a joint that is removed is first an orphan. A restore may bring it back, and then it keeps its entity.
    """

    def __init__(self, context: EsperContext) -> None:
        self._context = context
        self.body_at: dict[int, BodyState] = {}
        self.joints_at: dict[int, dict[JointState, None]] = {}
        self.orphans: dict[HandleState, None] = {}

    def clear(self) -> None:
        """Forget every body and joint."""
        self.body_at, self.joints_at, self.orphans = {}, {}, {}

    def holds(self, state: HandleState) -> bool:
        """Say whether a handle is still on its entity. The id alone proves nothing, as `clear_database` reuses ids."""
        components = state.components
        return self._context.entities.get(state.entity) is components and components.get(state.filed_as) is state.handle

    def put(self, state: HandleState, kind: type, component: object | None) -> None:
        """Change one component beside a handle, unless a plain esper call has taken the handle from its entity."""
        if self.holds(state):
            self._context.put(state.entity, kind, component)

    def home_for(self, state: HandleState) -> tuple[int, Components]:
        """Return the entity and the components for a handle that comes back to life: its old ones, if they can be."""
        context, components = self._context, state.components
        is_free = components.get(state.filed_as, state.handle) is state.handle
        if context.entities.get(state.entity) is components and is_free and state.entity not in context.doomed:
            return state.entity, components
        shared = isinstance(state, JointState) and state.is_guest
        others = (
            {} if shared else {kind: each for kind, each in components.items() if not isinstance(each, (Body, Joint))}
        )
        return context.new_entity(), others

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

    def delete_orphans(self) -> None:
        """Delete the entities of the handles that have stayed dead."""
        context = self._context
        for state in self.orphans:
            if state.link is not None or not self.holds(state):
                continue
            # If a deferred delete is waiting, a second delete would break every later `esper.process`.
            if state.entity in context.doomed or (isinstance(state, JointState) and state.is_guest):
                context.put(state.entity, state.filed_as, None)
                continue
            if state.entity in self.joints_at:
                context.noted.add(state.entity)
            context.delete(state.entity)
        self.orphans = {}
