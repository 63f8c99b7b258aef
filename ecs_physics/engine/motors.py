"""Reads and drives hinges, sliders and wheels as arrays. Every array may have a leading axis of copies."""

from collections.abc import Callable

import numpy as np

from ecs_physics.core.vectors import Floats
from ecs_physics.engine.layout import MOTOR
from ecs_physics.engine.protocol import Flags
from ecs_physics.engine.tables import Slots, Table
from ecs_physics.engine.tuning import WINDING_SLACK
from ecs_physics.engine.winding import unwound

Reader = Callable[[str, Slots], Floats]
"""Gives one field of the bodies in some slots, with zeros for `NO_BODY`."""


def turned(vectors: Floats, rotations: Floats) -> Floats:
    """Turn vectors by rotations, each a cosine and a sine, with the arithmetic of `vectors.rotated`."""
    x, y, cos, sin = vectors[..., 0], vectors[..., 1], rotations[..., 0], rotations[..., 1]
    return np.stack([x * cos - y * sin, x * sin + y * cos], axis=-1)


def cross(a: Floats, b: Floats) -> Floats:
    """Return the cross products of vectors."""
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


class Readings:
    """The angle of each hinge and wheel and the offset of each slider, and their rates of change."""

    def __init__(self, rows: Table, slides: Flags) -> None:
        """Take the joints' rows, of which only what never changes is kept, and which of the joints are sliders."""
        self._a, self._b, self._rest = rows["a"].astype(np.int64), rows["b"].astype(np.int64), rows["angle"].copy()
        self._sliders = np.flatnonzero(slides)
        self._frames = [rows[name][slides].view(np.float64).reshape(-1, 2) for name in ("anchor_a", "anchor_b", "axis")]

    def positions(self, read: Reader, joints: Table, slots: Slots) -> Floats:
        """Return the angles in radians and the offsets in world units."""
        of_a, of_b = (read("angle", each) + read("winding", each) for each in (self._a, self._b))
        positions: Floats = of_a - of_b - self._rest
        low, high = joints["low"][..., slots], joints["high"][..., slots]
        if (outside := (positions < low - WINDING_SLACK) | (positions > high + WINDING_SLACK)).any():
            positions[outside] = list(map(unwound, positions[outside], low[outside], high[outside]))
        if len(self._sliders):
            on_a, on_b, axis = self._anchors(read)
            positions[..., self._sliders] = ((on_a - on_b) * axis).sum(axis=-1)
        return positions

    def speeds(self, read: Reader) -> Floats:
        """Return the speeds, in radians or world units a second."""
        speeds = read("spin", self._a) - read("spin", self._b)
        if len(self._sliders):
            point, _, axis = self._anchors(read)
            of_a, of_b = (_velocity_at(read, slots[self._sliders], point) for slots in (self._a, self._b))
            speeds[..., self._sliders] = ((of_a - of_b) * axis).sum(axis=-1)
        return speeds

    def _anchors(self, read: Reader) -> tuple[Floats, Floats, Floats]:
        a, b, (on_a, on_b, axis) = self._a[self._sliders], self._b[self._sliders], self._frames
        rotation_b = read("rotation", b)
        rotation_b[..., b < 0, 0] = 1
        return (
            turned(on_a, read("rotation", a)) + read("position", a),
            turned(on_b, rotation_b) + read("position", b),
            turned(axis, rotation_b),
        )


def _velocity_at(read: Reader, slots: Slots, points: Floats) -> Floats:
    lever = points - (turned(read("centre", slots), read("rotation", slots)) + read("position", slots))
    velocities: Floats = read("velocity", slots) + lever[..., ::-1] * read("spin", slots)[..., None] * (-1, 1)
    return velocities


def set_motors(
    joints: Table, constraints: Table, rows: Slots, measures: Slots, speeds: Floats, efforts: Floats | None
) -> Flags:
    """Set the motors in some rows of flat tables, as `EngineJoint.configure` would, and return which have changed.

    A motor that is off is turned on, as one more constraint on its joint's measure.
    """
    counts = joints["constraint_count"][rows]
    changed: Flags = constraints["mode"][rows, counts - 1] != MOTOR
    if changed.any():
        places = rows[changed], counts[changed]
        constraints["measure"][places], constraints["mode"][places] = measures[changed], MOTOR
        joints["constraint_count"][rows[changed]] += 1
    for field, values in (("motor_speed", speeds + 0.0), ("max_effort", efforts)):
        if values is not None:
            changed |= joints[field][rows] != values
            joints[field][rows] = values
    return changed
