"""Lists one body's contacts and touches, as the records of `protocol.py`."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ecs_physics.core.planar import pair, turned
from ecs_physics.engine.layout import INDEX_BITS, INERT, OWED, SOLID, TOUCHING, TouchRow
from ecs_physics.engine.portable.collision.touches import are_present, contact_point, key_of
from ecs_physics.engine.portable.tables import table_of
from ecs_physics.engine.portable.world import World, is_alive
from ecs_physics.engine.protocol import ContactRecord, TouchRecord
from ecs_physics.engine.tables import TOUCH


def touch_record(touch: TouchRow) -> TouchRecord:
    """Return a touch as its key, what its `began` said, its layers' epoch and its impulse, with no negative zero."""
    began = (
        touch.part_a, touch.part_b, touch.layer_a, touch.layer_b, *pair(touch.point), *pair(touch.normal),
        touch.speed + 0.0, *pair(touch.velocity_a), *pair(touch.velocity_b),
    )  # fmt: skip
    return key_of(touch), began, touch.layer_epoch, touch.impulse


def event_rows(touches: list[TouchRow]) -> bytes:
    """Return some touches as a `StepLog` has them."""
    rows = table_of(touches, TOUCH).copy()
    for name in ("point", "normal", "speed", "velocity_a", "velocity_b"):
        rows[name] += 0.0
    rows["count"] = rows["absence"] = 0
    return rows.tobytes()


def contacts_of(world: World, slot: int) -> list[ContactRecord]:
    """Return a body's solid contacts that are touching, as that body sees them."""
    records: list[ContactRecord] = []
    for c in world.contacts + world.resting:
        if slot not in (c.a, c.b) or c.flags & (TOUCHING | INERT) != TOUCHING or not is_alive(world, c):
            continue
        point, normal = pair(contact_point(world, c)), turned(c.normal, world.bodies[c.a].row.rotation)
        if slot == c.a:
            records.append((c.key_b >> INDEX_BITS, c.part_a, c.part_b, *point, *pair(normal), c.impulse))
        else:
            records.append((c.key_a >> INDEX_BITS, c.part_b, c.part_a, *point, *pair(-normal), c.impulse))
    return records


def touches_of(world: World, slot: int) -> list[TouchRecord]:
    """Return a body's touches with live bodies, in the order of their keys."""
    own = sorted((touch for touch in world.touches.values() if slot in (touch.a, touch.b)), key=key_of)
    own, ids = [touch for touch in own if touch.absence != OWED], world.tables.bodies["id"]
    return [touch_record(touch) for touch in own if ids[touch.a] == touch.id_a and ids[touch.b] == touch.id_b]


class TouchEntry(NamedTuple):
    """A touch as one of its bodies sees it. The two are slots, and the layer is that of the other's part."""

    own: int
    other: int
    layer: int


def touch_entries_in(world: World, touches: Iterable[TouchRow]) -> Iterator[TouchEntry]:
    """Yield both sides of each touch between live bodies, with the layers that those have now."""

    def layer_of(slot: int, part: int) -> int:
        layers = (each.layer for each in world.bodies[slot].colliders if each.piece.part == part)
        return next(layers, int(world.tables.bodies["layer"][slot]))

    for touch in touches:
        if touch.absence != OWED and are_present(world, touch):
            yield TouchEntry(
                touch.a, touch.b, layer_of(touch.b, touch.part_b if touch.sensor_part >> 32 > 0 else SOLID)
            )
            yield TouchEntry(touch.b, touch.a, layer_of(touch.a, SOLID if touch.sensor_part == SOLID else touch.part_a))
