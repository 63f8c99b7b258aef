"""The system that keeps the engine's own state in snapshots: poses, speeds, contacts and impulses."""

import numpy as np

from ecs_physics.components.body_options import MOTION_CODES
from ecs_physics.core import checks
from ecs_physics.core.layers import LAYER_COUNT
from ecs_physics.core.settings import LONGEST_STEP
from ecs_physics.engine.layout import DYNAMIC, INDEX_BITS, NO_BODY, OWED, STATIC
from ecs_physics.engine.saved_state import SpaceState, Tables
from ecs_physics.engine.space import Space
from ecs_physics.engine.tables import Table, column
from ecs_physics.engine.tuning import HIGHEST_LEVEL
from ecs_physics.systems.base import LARGEST, MOST_SLOTS, Kept, Restoring, System, Validated, require
from ecs_physics.systems.characters.validation import validate_characters


class MotionSystem(System[SpaceState]):
    """Saves and restores the engine's tables.

    It is restored after the systems that add and remove things, and so overwrites whatever those have disturbed.
    """

    key, record_type = "motion", SpaceState
    in_batches = True

    def __init__(self, space: Space) -> None:
        self._space = space

    def capture(self, kept: Kept) -> SpaceState:
        return self._space.capture()

    def restore(self, record: SpaceState, restoring: Restoring) -> None:
        self._space.restore(record)

    @classmethod
    def validate(cls, record: SpaceState, known: Validated) -> SpaceState:
        tables = record.tables()
        (world,) = tables.world
        require(world["tick"] == known.clock.step_count and 0 <= world["layer_epoch"] < 1 << 31, "the clock")
        require(0 <= world["last_substep"] <= LONGEST_STEP, "the last substep")
        require(0 <= world["last_step"] <= LONGEST_STEP, "the last step")
        require(_is_finite(tables.joints) and _is_finite(tables.constraints), "a joint's impulse")
        for table in (tables.bodies, tables.constraints):
            require((table["stiffening"] >= 0).all() and (table["last_stiffening"] >= 0).all(), "a stiffening")
        _validate_bodies(tables, known)
        _validate_contacts(tables, known)
        validate_characters(tables, known)
        return record


def _validate_bodies(tables: Tables, known: Validated) -> None:
    bodies, records = tables.bodies, sorted(known.bodies.values(), key=lambda body: body.slot)
    require(tables.slots.tolist() == [body.slot for body in records], "the bodies' slots")
    require(bodies["motion"].tolist() == [MOTION_CODES[body.options.motion] for body in records], "a motion type")
    # Forces may be as large as they like: the next step reports a body that they make run away.
    unbounded = "force", "torque", "steady_force", "steady_torque", "stiffening", "last_stiffening"
    require(_is_finite(bodies, *unbounded, limit=LARGEST * LONGEST_STEP), "a body's motion")
    require(_is_finite(bodies, "force", "torque"), "a body's motion")
    require(_is_unit(bodies, "rotation") and _is_between(bodies["lag"], 0, 1), "a body's motion")
    require(_is_between(bodies["effort_level"], 0, HIGHEST_LEVEL) and (bodies["load_age"] >= 0).all(), "an effort")
    static, upright = bodies["motion"] == STATIC, np.array([body.options.fixed_rotation for body in records], np.bool_)
    require(not bodies["velocity"][static].any() and not bodies["spin"][static | upright].any(), "a body's speed")
    asleep = bodies["next_sleeper"] != NO_BODY
    require((bodies["motion"][asleep] == DYNAMIC).all() and (known.settings.sleep or not asleep.any()), "a sleeper")
    require(all(records[row].options.enabled for row in np.flatnonzero(asleep)), "a sleeper")
    require(np.array_equal(np.sort(bodies["next_sleeper"][asleep]), tables.slots[asleep]), "the sleepers")


def _validate_contacts(tables: Tables, known: Validated) -> None:
    touches, last_id = tables.touches, known.last_id
    for rows in (tables.contacts, tables.resting, touches):
        slots = np.concatenate([rows["a"], rows["b"]])
        require(_is_between(slots, 0, min(last_id, MOST_SLOTS) - 1) and (rows["a"] != rows["b"]).all(), "a slot")
        require(_is_finite(rows) and (rows["part_a"] >= 0).all() and (rows["part_b"] >= 0).all(), "a contact")
    for contacts in (tables.contacts, tables.resting):
        keys = contacts[["key_b", "key_a"]].tolist()
        require(keys == sorted(set(keys)) and _is_unit(contacts, "normal"), "the contacts")
        require(
            all(_is_between(contacts[key] >> INDEX_BITS, 1, last_id) for key in ("key_a", "key_b")),
            "a contact's bodies",
        )
        require(all((contacts[name] >= 0).all() for name in ("friction", "restitution", "features")), "a contact")
    keys, ids = touches[["id_a", "id_b", "sensor_part"]].tolist(), known.bodies.keys() | known.departed.keys()
    require(keys == sorted(set(keys)) and all(a != b and a in ids and b in ids for a, b, _ in keys), "the touches")
    require(all(_is_between(touches[name], 1, LAYER_COUNT) for name in ("layer_a", "layer_b")), "a touch's layers")
    require(_is_between(touches["count"], 0, 1 << 30) and _is_between(touches["absence"], 0, OWED), "a touch's count")


def _is_finite(table: Table, *left_out: str, limit: float = checks.FINITE) -> bool:
    names = [name for name in table.dtype.names or () if table.dtype[name].kind in "fc" and name not in left_out]
    return all((np.abs(column(table, name)) <= limit).all() for name in names)


def _is_unit(table: Table, name: str) -> bool:
    return bool((np.abs(np.abs(table[name]) - 1) < 1e-6).all())


def _is_between(numbers: Table, low: int, high: int) -> bool:
    return bool(((numbers >= low) & (numbers <= high)).all())
