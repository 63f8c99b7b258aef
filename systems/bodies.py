"""The system that keeps the bodies and their components in snapshots. `motion.py` keeps how they lie and move."""

from collections.abc import Sequence
from typing import NamedTuple

from ecs_physics.components.body_options import checked_options
from ecs_physics.components.body_state import NO_EXTRAS, BodyState
from ecs_physics.components.handle_state import Components
from ecs_physics.components.layer_membership import LayerMembership, moved
from ecs_physics.components.shape import Shape, sensor_layers_of, with_layers
from ecs_physics.components.user_data import UserData
from ecs_physics.core.interrupts import atomically
from ecs_physics.core.layers import DEFAULT_NAME, Layer, key_of
from ecs_physics.core.memo import new
from ecs_physics.core.slot_table import SlotTable
from ecs_physics.engine.rigid import Kinematics
from ecs_physics.storage.parts import Parts, user_data_in
from ecs_physics.storage.records import BodyRecord
from ecs_physics.storage.registry import Registry
from ecs_physics.systems.base import MOST_SLOTS, Kept, Restoring, System, Validated, are_distinct, require
from ecs_physics.systems.lifecycle import Lifecycle

_AT_REST = Kinematics((0.0, 0.0), 0.0, (0.0, 0.0), 0.0)


class BodiesRecord(NamedTuple):
    """The live bodies, and the last id that was given out."""

    bodies: SlotTable[BodyRecord] = SlotTable()
    last_id: int = 0


class BodySystem(System[BodiesRecord]):
    """Restores only the bodies that differ from a snapshot's, by having `Lifecycle` add, update and remove them."""

    key, record_type = "bodies", BodiesRecord
    in_batches = True

    def __init__(self, registry: Registry, lifecycle: Lifecycle) -> None:
        self._registry, self._lifecycle = registry, lifecycle

    def clear(self) -> None:
        for body in self._registry.bodies.by_id.values():
            body.link = body.rigid = None
        self._registry.bodies.clear()
        self._registry.names.clear()

    def capture(self, kept: Kept) -> BodiesRecord:
        bodies = self._registry.bodies
        records, kept[self] = bodies.capture()
        return new(BodiesRecord, (records, bodies.last_id))

    @classmethod
    def validate(cls, record: BodiesRecord, known: Validated) -> BodiesRecord:
        bodies = record.bodies.values()
        require(0 <= record.last_id < 1 << 31 and are_distinct(body.id for body in bodies), "the bodies' ids")
        require(are_distinct(body.options.name for body in bodies if body.options.name), "the bodies' names")
        known.last_id, known.bodies = record.last_id, {body.id: body for body in bodies}
        validate_bodies(bodies, known)
        for body in bodies:
            sensors = sensor_layers_of(body.shape).values() if body.shape else ()
            require(known.layers.issuperset([body.layer, *map(key_of, sensors)]), "a body's layer")
        return record

    def restore(self, record: BodiesRecord, restoring: Restoring) -> None:
        registry, bodies = self._registry, self._registry.bodies
        members = None if restoring.by_name else restoring.kept.get(self)
        if slots := bodies.differences(record.bodies, members, everything=restoring.everything):
            wanted = sorted(filter(None, map(record.bodies.get, slots)))
            if restoring.by_name:
                preferred = [registry.names.get(each.options.name or "") for each in wanted]
            else:
                preferred = [members and members.get(each.slot) for each in wanted]
            found = bodies.match(((each[:4], each.slot) for each in wanted), preferred)
            pairs = [(each, body or registry.stand_in_body(each)) for each, body in zip(wanted, found, strict=True)]
            staying = {body for each, body in pairs if body.rigid and body.identity() == each[:4]}
            leaving = [body for body in map(bodies.by_slot.get, slots) if body and body not in staying]
            restoring.revived += [body for _, body in pairs if body not in staying]
            atomically(self._replace, leaving, pairs, staying, members is not None)
        bodies.adopt(record.bodies, members)
        bodies.last_id = record.last_id

    def _replace(
        self,
        leaving: list[BodyState],
        pairs: list[tuple[BodyRecord, BodyState]],
        staying: set[BodyState],
        own: bool,
    ) -> None:
        """With `own`, the snapshot is one that this world has made."""
        while leaving:
            self._lifecycle.remove(leaving[-1])
            leaving.pop()
        layers, own_shapes = self._registry.layers, dict[object, Shape]()
        for record, body in pairs:
            layer, shape = layers.handle(record.layer), record.shape
            if shape and sensor_layers_of(shape):
                key = shape if type(shape) is Shape else id(shape)
                if key not in own_shapes:
                    own_shapes[key] = with_layers(shape, lambda layer: layers.handle(key_of(layer)))
                shape = own_shapes[key]
                if type(shape) is type(body.shape) and shape == body.shape:
                    shape = body.shape
            if not own and type(shape) is Shape and shape == body.shape:
                shape = body.shape  # It may be of a subclass, which bytes do not know.
            if body not in staying:
                self._revive(body, record, shape, layer)
            else:
                rigid, parts = body.live(), Parts(shape, layer, body.data, body.extras)
                atomically(
                    self._lifecycle.update,
                    body,
                    record.options,
                    parts,
                    _edits_for(body.components, shape, layer),
                    body.options.name,
                    rigid.collision,
                    rigid.dynamics,
                )

    def _revive(self, body: BodyState, record: BodyRecord, shape: Shape | None, layer: Layer) -> None:
        entities = self._registry.entities
        entities.move_home(body)
        components, found = body.components, user_data_in(body.components)
        data = body.data if any(each is body.data for each in found) else found[-1] if found else None
        body.options, dynamics = record.options, self._lifecycle.dynamics_of(record.options, shape)
        parts = Parts(shape, layer, data, NO_EXTRAS)
        self._lifecycle.add(body, record[:4], body.entity, components, parts, dynamics, _AT_REST)
        edits = _edits_for(components, shape, layer)
        own: Components = {Shape: shape, UserData: data, LayerMembership: components.get(LayerMembership)}
        # What plain esper calls did to its subclasses just before it went has never been filed.
        if self._registry.context.has_subclass(components) or any(
            each is not None and type(each) is not kind for kind, each in own.items()
        ):
            edits = own | edits
        for kind, component in edits.items():
            entities.put(body, kind, component)
        entities.file(body.entity)


def validate_bodies(bodies: Sequence[BodyRecord], known: Validated) -> None:
    """Raise unless the numbers and the options of some bodies from bytes are within their ranges."""
    most_slots = min(known.last_id, MOST_SLOTS)
    require(all(0 < each.id <= known.last_id and 0 <= each.slot < most_slots for each in bodies), "a body's id")
    require(all(0 < each.generation < 1 << 62 for each in bodies), "a body's generation")
    for options in {body.options for body in bodies}:
        checked_options(*options)


def _edits_for(components: Components, shape: Shape | None, layer: Layer) -> Components:
    """What must change on an entity for it to have this shape and this layer."""
    edits: Components = {} if components.get(Shape) is shape else {Shape: shape}
    membership = components.get(LayerMembership)
    if getattr(membership, "layer", None) is not layer and (membership is not None or layer.name != DEFAULT_NAME):
        edits[LayerMembership] = moved(membership, layer)
    return edits
