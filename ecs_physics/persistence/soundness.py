"""Checks a state that came from bytes, so that no restore of it can crash, hang or stop half way."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from ecs_physics.components import character
from ecs_physics.components.body import Body
from ecs_physics.components.body_options import checked_options
from ecs_physics.components.joints import Drag
from ecs_physics.components.joints.arguments import checked_arguments
from ecs_physics.components.shape import Shape
from ecs_physics.core import checks
from ecs_physics.core.layers import EVERY_LAYER, LAYER_COUNT, LayerKey
from ecs_physics.core.motion import Motion
from ecs_physics.core.settings import LONGEST_STEP, checked_settings
from ecs_physics.engine.layout import INDEX_BITS, NO_BODY
from ecs_physics.engine.tables import Table, column
from ecs_physics.persistence.records import ContactRecord, JointRecord, WorldState
from ecs_physics.systems.parts import check_walkable

MOST_SLOTS = 1 << 22
LARGEST = 1e15
"""A step stops any body before it gets further or faster."""


def checked_joint(record: JointRecord) -> JointRecord:
    """A joint whose arguments its constructor has checked."""
    arguments, ends = dict(record.arguments), [Body(), None]
    later = {"target": arguments.pop("target")} if record.kind is Drag else {}
    constructor: Any = record.kind
    made = constructor(*ends[: 1 if later else 2], **arguments)
    _require(_within(record.frame) and math.isclose(math.hypot(*record.frame.axis), 1), "a joint's rest state")
    _require(record.frame.length >= 0, "a joint's length")
    _require(0 <= record.slot < MOST_SLOTS and record.generation > 0 and record.a != record.b, "a joint's slot")
    return record._replace(arguments=made._arguments | checked_arguments(later))


def checked_state(state: WorldState) -> WorldState:
    """Raise `ValueError`, or one of its kinds, for the first thing that no world could hold."""
    checked_settings(state.settings)
    checks.point("gravity", state.gravity)
    clock = state.clock
    _require(0 <= clock.alpha < 1 and 0 <= clock.time <= checks.FINITE and 0 <= clock.step_count < 1 << 62, "the clock")
    _require(abs(clock.time_error) < 1, "the clock")
    _check_layers(state)
    _check_bodies(state)
    _check_references(state)
    _check_motion(state)
    _check_contacts(state)
    return state


def _require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"{what} cannot be as given")


def _within(value: Any) -> bool:
    return all(map(_within, value)) if isinstance(value, tuple) else abs(value) <= LARGEST


def _distinct(values: Iterable[object]) -> bool:
    listed = list(values)
    return len(set(listed)) == len(listed)


def _is_layer(key: LayerKey) -> bool:
    return 1 <= key[0] <= LAYER_COUNT and key[1] > 0 and bool(key[2])


def _check_layers(state: WorldState) -> None:
    known = [key for table in (state.layers, *state.layer_tables) for key in table]
    _require(all(map(_is_layer, known + [body.layer for body in state.departed])), "a layer")
    _require(_distinct(key[0] for key in state.layers) and _distinct(key[2] for key in state.layers), "the layers")
    rows = state.matrix
    _require(len(rows) == LAYER_COUNT and all(0 <= row <= EVERY_LAYER for row in rows), "the matrix")
    _require(all(rows[i] >> j & 1 == rows[j] >> i & 1 for i in range(LAYER_COUNT) for j in range(i)), "the matrix")


def _check_bodies(state: WorldState) -> None:
    bodies, layers = state.bodies, set(state.layers)
    ids = [body.id for body in bodies]
    _require(ids == sorted(ids) and _distinct(body.id for body in bodies + state.departed), "the bodies' order")
    _require(_distinct(body.slot for body in bodies) and _distinct(each.slot for each in state.joints), "the slots")
    _require(_distinct(body.options.name for body in bodies if body.options.name), "the bodies' names")
    _require(0 <= state.last_id < 1 << 31, "the last id")
    for body in bodies + state.departed:
        _require(
            0 < body.id <= state.last_id and 0 <= body.slot < min(state.last_id, MOST_SLOTS) and body.generation > 0,
            "a body's id",
        )
    for options in {body.options for body in bodies + state.departed}:
        checked_options(*options)
    for body in bodies:
        _require(body.layer in layers and (body.shape is None or type(body.shape) is Shape), "a body's layer or shape")
        _require(
            not body.shape or all(each._key in layers for each in body.shape._sensor_layers.values()),
            "a sensor's layer",
        )


def _check_references(state: WorldState) -> None:
    alive = {body.id: body for body in state.bodies}
    known = alive.keys() | {body.id for body in state.departed}
    _require(_distinct(each.id for each in state.characters), "the characters")
    for body_id, options, intent, stance in state.characters:
        check_walkable(alive[body_id].options, alive[body_id].shape)
        for name, value in options._asdict().items():
            character.checked_option(name, value)
        _require(_within(intent) and _within(stance), "a character's state")
    _require(all(joint.a in alive and (not joint.b or joint.b in alive) for joint in state.joints), "a joint's bodies")
    _require(all(a < b and a in alive and b in alive for a, b in state.apart), "the pairs kept apart")
    _require(_distinct(state.banked_ids) and all(each in alive for each in state.banked_ids), "the pending forces")
    contacts, broken = [], []
    for events in (state.latest, state.undelivered):
        contacts += events.began + events.ended
        broken += events.broken
    _require(all(joint.a in known and (not joint.b or joint.b in known) for joint in broken), "a broken joint")
    _require({joint[:3] for joint in broken}.isdisjoint(joint[:3] for joint in state.joints), "a broken joint")
    _require(state.layer_tables or not contacts, "the layers of the events")
    contacts += [ContactRecord(key, touch, 0, 0, 0.0) for key, touches in state.reported for touch in touches]
    _require(all(0 <= table < len(state.layer_tables) for table in state.epochs.values()), "an epoch of the layers")
    for (a, b, _), touch, table, *_ in contacts:
        _require(
            a != b and a in known and b in known and 0 <= table < max(len(state.layer_tables), 1), "a contact's bodies"
        )
        _require(
            1 <= touch[2] <= LAYER_COUNT and 1 <= touch[3] <= LAYER_COUNT and math.isfinite(sum(touch)), "a contact"
        )


def _is_bounded(table: Table, *left_out: str, limit: float = checks.FINITE) -> bool:
    names = [name for name in table.dtype.names or () if table.dtype[name].kind in "fc" and name not in left_out]
    return all((np.abs(column(table, name)) <= limit).all() for name in names)


def _is_unit(table: Table, name: str) -> bool:
    return bool((np.abs(np.abs(table[name]) - 1) < 1e-6).all())


def _is_between(numbers: Table, low: int, high: int) -> bool:
    return bool(((numbers >= low) & (numbers <= high)).all())


def _check_motion(state: WorldState) -> None:
    (world,), bodies, joints, constraints, *_ = state.space
    _require(world["tick"] == state.clock.step_count and 0 <= world["layer_epoch"] < 1 << 31, "the clock")
    _require(0 <= world["last_substep"] <= LONGEST_STEP and len(state.banked) == len(state.banked_ids), "the motion")
    # Forces may be as large as they like: the next step reports a body that they make run away.
    unbounded = "force", "torque", "stiffening", "last_stiffening"
    _require(_is_bounded(bodies, *unbounded, limit=LARGEST * LONGEST_STEP), "a body's motion")
    _require(_is_unit(bodies, "rotation") and _is_between(bodies["lag"], 0, 1), "a body's motion")
    _require(_is_bounded(bodies, "force", "torque") and _is_bounded(joints) and _is_bounded(constraints), "an impulse")
    for table in (bodies, constraints):
        _require((table["stiffening"] >= 0).all() and (table["last_stiffening"] >= 0).all(), "a stiffening")
    static = np.array([body.options.motion == Motion.STATIC for body in state.bodies], np.bool_)
    upright = np.array([body.options.fixed_rotation for body in state.bodies], np.bool_)
    _require(not bodies["velocity"][static].any() and not bodies["spin"][static | upright].any(), "a body's speed")
    asleep = bodies["next_sleeper"] != NO_BODY
    sleepers = [body for body, sleeps in zip(state.bodies, asleep.tolist(), strict=True) if sleeps]
    _require(all(state.settings.sleep and body.options.motion == Motion.DYNAMIC for body in sleepers), "a sleeper")
    _require(sorted(bodies["next_sleeper"][asleep].tolist()) == sorted(body.slot for body in sleepers), "the sleepers")


def _check_contacts(state: WorldState) -> None:
    *_, active, resting, touches, _ = state.space
    for rows in (active, resting, touches):
        slots = np.concatenate([rows["a"], rows["b"]])
        _require(_is_between(slots, 0, min(state.last_id, MOST_SLOTS) - 1) and (rows["a"] != rows["b"]).all(), "a slot")
        _require(_is_bounded(rows) and (rows["part_a"] >= 0).all() and (rows["part_b"] >= 0).all(), "a contact")
    for contacts in (active, resting):
        keys = contacts[["key_b", "key_a"]].tolist()
        _require(keys == sorted(set(keys)) and _is_unit(contacts, "normal"), "the contacts")
        _require(_is_between(contacts["key_a"] >> INDEX_BITS, 1, state.last_id), "a contact's bodies")
        _require(_is_between(contacts["key_b"] >> INDEX_BITS, 1, state.last_id), "a contact's bodies")
        _require(all((contacts[name] >= 0).all() for name in ("friction", "restitution", "features")), "a contact")
    keys, known = touches[["id_a", "id_b", "sensor_part"]].tolist(), {body.id for body in state.bodies + state.departed}
    _require(keys == sorted(set(keys)) and all(a != b and a in known and b in known for a, b, _ in keys), "the touches")
    _require(all(_is_between(touches[name], 1, LAYER_COUNT) for name in ("layer_a", "layer_b")), "a touch's layers")
    _require(_is_between(touches["count"], 0, 1 << 30) and _is_between(touches["absence"], 0, 1), "a touch's count")
