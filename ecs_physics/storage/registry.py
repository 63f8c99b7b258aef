"""What is alive in a world. Every system reads it."""

from ecs_physics.components.body import Body, state_of
from ecs_physics.components.body_state import BodyState
from ecs_physics.components.joints.joint import Joint, JointState, joint_state_of, make_joint
from ecs_physics.components.world_link import WorldLink
from ecs_physics.core import checks
from ecs_physics.core.errors import StaleHandleError
from ecs_physics.core.handles import foreign
from ecs_physics.core.layers import LayerTable
from ecs_physics.engine.space import Space
from ecs_physics.storage.entities import Entities
from ecs_physics.storage.esper_context import EsperContext
from ecs_physics.storage.gate import Gate
from ecs_physics.storage.records import BodyRecord, JointRecord, body_record, joint_record
from ecs_physics.storage.roster import Roster


class Registry:
    """The bodies, the joints and the layers, with the space and the esper context that they live in."""

    # The short way through a step reads these in place.
    __slots__ = ("__dict__", "__weakref__", "closed")

    def __init__(self, space: Space, context: EsperContext, link: WorldLink) -> None:
        self.space, self.context, self.link = space, context, link
        self.gate = Gate()
        self.layers = LayerTable(link.reduce)
        self.bodies = Roster(body_record)
        self.joints = Roster(joint_record)
        self.entities = Entities(context)
        self.names: dict[str, BodyState] = {}
        self.grid_ids: set[int] = set()
        """The ids of the live bodies that have a `TileGrid`. The event log keeps them up to date."""
        self.deaths = 0
        """Grows whenever a body or a joint may have gone, so that a group need not check its members each time."""
        self.closed = False

    def check_open(self) -> None:
        """Raise if the world was closed."""
        if self.closed:
            raise StaleHandleError("this World was closed, and all in it was destroyed; make a new one")

    def refresh(self) -> None:
        """Take in what plain esper calls have added or changed, so that the caller sees it."""
        if self.context.noted:
            self.link.refresh()

    def own(self, name: str, body: object) -> BodyState:
        """Return the state of an argument that must be a live body of this world."""
        if not isinstance(body, Body):
            raise checks.refuse(name, "a Body", body)
        state = state_of(body)
        if state.link is not self.link and state.world() is not self.link:
            raise foreign(name, body)
        return state

    def stand_in_body(self, record: BodyRecord, kind: type[Body] = Body) -> BodyState:
        """Make a stale handle for a recorded body whose own is not at hand."""
        Body.__init__(handle := object.__new__(kind))
        body = state_of(handle)
        body.home = self.link
        body.id, body.slot, body.generation, body.birth, body.options = record[:5]
        body.start, body.layer, body.filed_as, body.components = None, self.layers.handle(record.layer), Body, {}
        self.bodies.former[record[:4]] = body
        return body

    def stand_in_joint(
        self, record: JointRecord, a: BodyState, b: BodyState | None, kind: type[Joint] | None = None
    ) -> JointState:
        """Make a stale handle for a recorded joint whose own is not at hand."""
        joint = joint_state_of(make_joint(record.tag, a.handle, b.handle if b else None, record.arguments, kind))
        joint.id, joint.slot, joint.generation, joint.frame = record.id, record.slot, record.generation, record.frame
        joint.filed_as, joint.components, joint.home = type(joint.handle), {}, self.link
        self.joints.former[joint.identity()] = joint
        return joint
