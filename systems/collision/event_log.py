"""The system that turns the engine's touches into events, and keeps them until they have been seen."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ecs_physics.components.body import state_of
from ecs_physics.components.body_state import BodyState
from ecs_physics.components.events import (
    BEGAN,
    ENDED,
    LATE_HITS,
    NO_PLACES,
    Contact,
    Events,
    RestoredEvents,
    StepEvents,
    details_of,
    events_of,
    set_places,
    steps_of,
)
from ecs_physics.components.joints.joint import Joint, JointState, joint_state_of
from ecs_physics.core.layers import LAYER_COUNT, ByNumber, LayerKey, keys_in
from ecs_physics.core.memo import new
from ecs_physics.engine import quick
from ecs_physics.engine.protocol import PairKey, Touch
from ecs_physics.storage.records import BodyRecord, JointRecord, body_record, identity_of, joint_record
from ecs_physics.storage.registry import Registry
from ecs_physics.systems.base import Kept, Restoring, System, Validated, are_distinct, require
from ecs_physics.systems.bodies import validate_bodies
from ecs_physics.systems.collision.grid_touches import NO_CELLS, GridTouches, TouchCells, places_of
from ecs_physics.systems.joints import validated_joint
from ecs_physics.systems.layers import are_layers


class ContactRecord(NamedTuple):
    """A contact. `layers` is an index into the log's `layer_tables`."""

    key: PairKey
    touch: Touch
    layers: int
    step: int
    impulse: float


class EventsRecord(NamedTuple):
    """The lists of an `Events`, as records. Its hits are the late ones, and those of `began` that are fast enough."""

    began: tuple[ContactRecord, ...] = ()
    ended: tuple[ContactRecord, ...] = ()
    broken: tuple[JointRecord, ...] = ()
    late_hits: tuple[ContactRecord, ...] = ()


class LogRecord(NamedTuple):
    """The fields of `EventLog` that have these names, and the layers as they were when each contact began."""

    latest: EventsRecord = EventsRecord()
    undelivered: EventsRecord = EventsRecord()
    departed: tuple[BodyRecord, ...] = ()
    layer_tables: tuple[tuple[LayerKey, ...], ...] = ()
    cells: TouchCells = NO_CELLS
    returned: EventsRecord = EventsRecord()


_blank = object.__new__
_EMPTY_LOG = LogRecord()


class EventLog(System[LogRecord]):
    """Makes events from the engine's touches."""

    # The short way through a step reads these in place.
    __slots__ = ("departed", "last_stepped_id", "latest", "returned", "undelivered")

    key, record_type = "events", LogRecord
    in_batches = True

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self.latest: StepEvents | None = None
        """The events of the last step alone, or None if it had none."""
        self.undelivered: list[StepEvents] | None = None
        """The events of the steps that no call has returned yet, so that an exception loses none."""
        self.returned: Events | None = None
        """What the last call returned, or None if a restore has dropped that."""
        self.saves_returned = False
        """Whether snapshots hold that too. A game that tracks its state may read it first thing after a restore."""
        self.departed: dict[int, BodyState] = {}
        """By id, the bodies that were destroyed since the last step, which the next step's `ended` may name."""
        self._grids = GridTouches(registry.grid_ids)
        self.last_stepped_id = 0
        """The last body id at the time of the last step. A body with a later id cannot have a touch."""

    def record(self, began: bytes, ended: bytes, late_hits: bytes, broken: Sequence[int], step: int) -> StepEvents:
        """Keep and return a step's events, given its touches and broken joints. It does no harm if it is run twice."""
        events, registry = self.latest, self._registry
        if events is None or events.step != step:
            events, owners_of, alive = _blank(StepEvents), registry.space.kernel.owners_of, registry.bodies.by_id
            events.rows, events.hit_speed = (began, ended, late_hits), registry.space.hit_speed
            events.bodies = (
                owners_of(began, alive, self.departed),
                owners_of(ended, alive, self.departed),
                owners_of(late_hits, alive, self.departed) if late_hits else (),
            )
            events.broken = [registry.joints.by_slot[slot].handle for slot in broken] if broken else ()
            events.step, events.layers, events.epochs = step, registry.layers.by_number, registry.layers.epochs
            events.places = self._grids.take(events) if self._grids.ids or self._grids.open else NO_PLACES
            self.latest = events
        if self.undelivered is None:
            self.undelivered = [events]
        elif self.undelivered[-1] is not events:
            self.undelivered.append(events)
        return events

    def bars(self) -> tuple[object, ...]:
        """Return what keeps the kernel's short way from standing in for `record`."""
        return quick.bars_of({self._grids: ["ids", "open"]}, [])

    def latest_events(self) -> Events:
        """Return the events of the last step alone."""
        return events_of([self.latest] if self.latest else [])

    def body_added(self, body: BodyState) -> None:
        (self._grids.ids.add if body.live().model.has_grid else self._grids.ids.discard)(body.id)

    body_changed = body_added

    def bodies_added(self, bodies: list[BodyState]) -> None:
        if bodies[0].live().model.has_grid:
            self._grids.ids.update(body.id for body in bodies)

    def body_removed(self, body: BodyState) -> None:
        self._grids.ids.discard(body.id)
        if body.id <= self.last_stepped_id:
            self.departed[body.id] = body

    def clear(self) -> None:
        self.departed, self._grids = {}, GridTouches(set())

    def capture(self, kept: Kept) -> LogRecord:
        cells = self._grids.capture()
        returned = self.saves_returned and self._steps_returned()
        if not (self.latest or self.undelivered or self.departed or returned):
            return _EMPTY_LOG if cells is NO_CELLS else new(LogRecord, (*_EMPTY_LOG[:-2], cells, _EMPTY_LOG.returned))
        writer = _Writer(set(self.departed.values()))
        latest, undelivered = writer.events([self.latest] if self.latest else None), writer.events(self.undelivered)
        last = latest if returned == [self.latest] else writer.events(returned or None)
        departed = sorted(body_record(body)._replace(shape=None) for body in writer.departed)
        kept[self] = writer
        return LogRecord(latest, undelivered, tuple(departed), tuple(map(keys_in, writer.tables)), cells, last)

    def _steps_returned(self) -> list[StepEvents]:
        if (events := self.returned) is None:
            return []
        if steps_of(events) or not (events.began or events.ended or events.broken or events.hits):
            return list(steps_of(events))
        # They were copied with their world.
        told = {(each.step, each.a, each.b, each.speed) for each in events.began}
        late_hits = [each for each in events.hits if (each.step, each.a, each.b, each.speed) not in told]
        return [RestoredEvents((events.began, events.ended, late_hits), events.broken, math.inf)]

    def stale_handles(self) -> tuple[list[BodyState], list[JointState]]:
        """Return the destroyed bodies and the broken joints that a snapshot would name now."""
        writer = _Writer(set(self.departed.values()))
        writer.events([self.latest] if self.latest else None), writer.events(self.undelivered)
        writer.events(self._steps_returned() if self.saves_returned else None)
        return sorted(writer.departed, key=lambda body: body.id), list(map(joint_state_of, writer.broken))

    def forget(self) -> None:
        """Drop what is known of past steps, because the engine has been given the state of later ones."""
        self.latest, self.undelivered, self.departed, self._grids.open, self._grids.closed = None, None, {}, {}, {}

    @classmethod
    def validate(cls, record: LogRecord, known: Validated) -> LogRecord:
        validate_bodies(record.departed, known)
        require(are_distinct([*known.bodies, *(body.id for body in record.departed)]), "the bodies' ids")
        require(all(map(are_layers, [*record.layer_tables, *((body.layer,) for body in record.departed)])), "a layer")
        known.departed = {body.id: body for body in record.departed}
        ids = known.bodies.keys() | known.departed.keys()
        lists = [
            each._replace(broken=tuple(map(validated_joint, each.broken))) for each in (*record[:2], record.returned)
        ]
        broken = [joint for events in lists for joint in events.broken]
        require(all(joint.a in ids and (not joint.b or joint.b in ids) for joint in broken), "a broken joint")
        require({joint[1:3] for joint in broken}.isdisjoint(joint[1:3] for joint in known.joints), "a broken joint")
        contacts = [contact for events in lists for contact in events.began + events.ended + events.late_hits]
        require(all(0 <= contact.layers < len(record.layer_tables) for contact in contacts), "a contact's layers")
        for (a, b, sensor_part), touch, *_ in contacts:
            require(a != b and a in ids and b in ids and math.isfinite(sum(touch)), "a contact")
            require(abs(sensor_part) < 2**63 and max(abs(touch.part_a), abs(touch.part_b)) < 2**31, "a contact's parts")
            require(1 <= touch.layer_a <= LAYER_COUNT and 1 <= touch.layer_b <= LAYER_COUNT, "a contact's layers")
        return record._replace(latest=lists[0], undelivered=lists[1], returned=lists[2])

    def restore(self, record: LogRecord, restoring: Restoring) -> None:
        registry = self._registry
        self.last_stepped_id = registry.bodies.last_id
        self._grids.open, self._grids.closed = record.cells.open.copy(), record.cells.closed
        self.returned = None
        if record is _EMPTY_LOG or not (record.departed or any(record.latest + record.undelivered + record.returned)):
            self.latest, self.undelivered, self.departed = None, None, {}
            return
        self.departed = {each.id: self._stale_body(each) for each in record.departed}
        tables = list(map(registry.layers.table_of, record.layer_tables))
        self.latest, waiting = self._events(record.latest, tables), self._events(record.undelivered, tables)
        self.undelivered = [waiting] if waiting else None
        if last := self.latest if record.returned is record.latest else self._events(record.returned, tables):
            self.returned = events_of([last])

    def _stale_body(self, record: BodyRecord) -> BodyState:
        body = self._registry.bodies.former.get(record[:4])
        if body is None or body.link or body.identity() != record[:4]:
            return self._registry.stand_in_body(record)
        # It may have lived since, under another name or on another layer.
        body.options, body.layer = record.options, self._registry.layers.handle(record.layer)
        return body

    def _stale_joint(self, record: JointRecord) -> Joint:
        a, b = self._body(record.a), self._body(record.b) if record.b else None
        joint = self._registry.joints.former.get(identity_of(record, a, b))
        if joint is None or joint.link:
            joint = self._registry.stand_in_joint(record, a, b)
        joint.breakage = joint.last_breakage = record.breakage
        return joint.handle

    def _body(self, body_id: int) -> BodyState:
        return self._registry.bodies.by_id.get(body_id) or self.departed[body_id]

    def _events(self, record: EventsRecord, tables: list[ByNumber]) -> StepEvents | None:
        if not any(record):
            return None
        began, ended, late_hits = (
            [
                Contact(self._body(key[0]).handle, self._body(key[1]).handle, key, touch, tables[table], step, impulse)
                for key, touch, table, step, impulse in contacts
            ]
            for contacts in (record.began, record.ended, record.late_hits)
        )
        if self._grids.ids or self._grids.closed:
            self._grids.recall(began + ended)
        for hit in late_hits:
            set_places(hit, places_of(hit))
        broken = list(map(self._stale_joint, record.broken))
        return RestoredEvents((began, ended, late_hits), broken, self._registry.space.hit_speed)


class _Writer:
    """Makes records of events, and collects the destroyed handles and the past tables of layers that they name."""

    def __init__(self, departed: set[BodyState]) -> None:
        self.departed = departed
        self.tables: list[ByNumber] = []
        self.broken: list[Joint] = []
        self._numbers: dict[int, int] = {}

    def events(self, steps: list[StepEvents] | None) -> EventsRecord:
        if steps is None:
            return _EMPTY_LOG.latest
        events = events_of(steps)
        self.broken += events.broken
        joints = list(map(joint_state_of, events.broken))
        self.departed.update(body for joint in joints for body in (joint.a, joint.b) if body and not body.link)
        began, ended, late_hits = (
            tuple([self._contact(each) for step in steps for each in step.contacts(kind)])
            for kind in (BEGAN, ENDED, LATE_HITS)
        )
        return EventsRecord(began, ended, tuple(map(joint_record, joints)), late_hits)

    def _contact(self, contact: Contact) -> ContactRecord:
        key, touch, table = details_of(contact)
        for body in (state_of(contact.a), state_of(contact.b)):
            if body.link is None:
                self.departed.add(body)
        if id(table) not in self._numbers:
            self.tables += [table] * (table not in self.tables)
            self._numbers[id(table)] = self.tables.index(table)
        return new(ContactRecord, (key, touch, self._numbers[id(table)], contact.step, contact.impulse))
