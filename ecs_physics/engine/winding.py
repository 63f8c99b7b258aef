"""Keeps the joints from minding an angle that is set to the same pose, as by `body.angle %= tau`."""

import math
from typing import TypeVar

from ecs_physics.core.vectors import Floats
from ecs_physics.engine.tuning import SAME_POSE, WINDING_SLACK

Angle = TypeVar("Angle", float, Floats)


def rewound(winding: Angle, old: Angle, new: Angle) -> Angle:
    """Return a body's `winding` after its angle has been set. Only the same pose keeps any."""
    turns = ((old - new) / math.tau + 0.5) // 1
    return (winding + turns * math.tau) * (abs(old - new - turns * math.tau) <= SAME_POSE) + 0.0


def unwound(angle: float, low: float, high: float) -> float:
    """Return a joint's angle, or the one for the same pose if that is within limits that span less than a turn."""
    middle = (low + high) / 2
    if not (high - low < math.tau - 4 * WINDING_SLACK and math.pi < abs(angle - middle) < math.inf):
        return angle
    other = angle - ((angle - middle) / math.tau + 0.5) // 1 * math.tau
    return other if low == high == 0 or low - WINDING_SLACK <= other <= high + WINDING_SLACK else angle
