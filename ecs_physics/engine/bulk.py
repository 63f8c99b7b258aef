"""Reading and moving many bodies at once."""

from collections.abc import Callable

import numpy as np

from ecs_physics.core.vectors import Floats
from ecs_physics.engine.layout import DYNAMIC, KINEMATIC, STATIC
from ecs_physics.engine.rigid import Bounds
from ecs_physics.engine.space import Space
from ecs_physics.engine.tables import Slots
from ecs_physics.engine.winding import rewound

NEARBY = 100.0
"""Metres: more than a character is across, or starts to move in one step."""


def teleport(space: Space, field: str, slots: Slots, values: Floats) -> None:
    """Set positions or angles, as `Rigid` does for one body."""
    immovable = slots[space.bodies["motion"][slots] != DYNAMIC] if space.settings.sleep else slots[:0]
    space.changed_statics.update(slots[space.bodies["motion"][slots] == STATIC].tolist())
    space.kernel.wake_neighbours(immovable)
    if field == "angle":
        space.write("winding", slots, rewound(space.read("winding", slots), space.read("angle", slots), values))
    space.write(field, slots, values)
    space.write(f"previous_{field}", slots, values)
    space.kernel.disturb(slots)
    space.kernel.wake_neighbours(immovable)


def set_velocities(space: Space, slots: Slots, velocities: Floats) -> None:
    """Set the velocities of those bodies that are not static, as `Rigid` does for one body."""
    space.kernel.set_velocities(slots, np.ascontiguousarray(velocities))


def set_spins(space: Space, slots: Slots, spins: Floats) -> None:
    """Set the spins of bodies that can turn, as `Rigid` does for one body."""
    space.write("spin", slots, spins)
    wake(space, slots)


def wake(space: Space, slots: Slots) -> None:
    """Wake some bodies, and all that sleep with them."""
    if space.settings.sleep:
        space.kernel.wake(slots)


def members_of_layer(space: Space, layer: int) -> tuple[Slots, Slots]:
    """The ids and the slots of the bodies on the layer with this number, in creation order."""
    slots = np.flatnonzero(space.bodies["layer"] == layer).astype(np.int64, copy=False)
    # One plain sort, with the slot in the low bits, is several times as quick as an `argsort`.
    both = np.sort(space.bodies["id"][slots].astype(np.int64) << 32 | slots)
    return both >> 32, both & 0xFFFFFFFF


def kinematic_ids(space: Space) -> list[int]:
    """The ids of the kinematic bodies."""
    ids: list[int] = space.bodies["id"][space.bodies["motion"] == KINEMATIC].tolist()
    return ids


def read_loads(space: Space, slots: Slots) -> Floats:
    """Rows of the force and the torque that the next step will apply."""
    return np.column_stack([space.read("force", slots), space.read("torque", slots)])


def write_loads(space: Space, slots: Slots, loads: Floats) -> None:
    """Replace what `read_loads` gives."""
    space.write("force", slots, loads[:, :2])
    space.write("torque", slots, loads[:, 2])


def blended(space: Space, field: str, slots: Slots) -> Floats:
    """Positions or angles part of the way through the last step, by the space's `alpha`."""
    alpha, now, before = space.alpha, space.read(field, slots), space.read(f"previous_{field}", slots)
    moved = space.bodies["moved_at"][slots] == space.world["tick"]
    np.copyto(now, before + (now - before) * alpha, where=moved.reshape(-1, *[1] * (now.ndim - 1)))
    return now


def target_travel(space: Space, characters: list[int], dt: float, bounds_of: Callable[[int], Bounds]) -> float:
    """How far along an axis anything can move in a step that the characters in these slots might meet.

    Their searches must be that much wider. Bullets are no obstacles, and nor is what has fallen off the map.
    """
    bodies, unit = space.bodies, space.settings.length_unit
    if (furthest := space.kernel.top_speed() * dt) <= unit:
        return furthest
    slots = np.flatnonzero(bodies["motion"] != STATIC).astype(np.int64, copy=False)
    slots = slots[
        ((bodies["bullet"][slots] == 0) | (bodies["motion"][slots] != DYNAMIC)) & (bodies["disabled"][slots] == 0)
    ]
    seekers, travel = np.array(characters, np.int64), np.abs(space.read("velocity", slots)).max(axis=1) * dt
    places, leeway = space.read("position", seekers), np.abs(space.read("velocity", seekers)).max() * dt + NEARBY * unit
    for index in np.flatnonzero(travel > unit).tolist():
        box, by = bounds_of(int(bodies["id"][slots[index]])), leeway + travel[index]
        within = (places > (box.left - by, box.bottom - by)) & (places < (box.right + by, box.top + by))
        if not within.all(axis=1).any():
            travel[index] = 0
    return float(travel.max())
