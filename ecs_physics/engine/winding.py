"""Keeps the joints from minding an angle that is set to the same pose, as by `body.angle %= tau`."""

import math

from ecs_physics.engine.tuning import SAME_POSE, WINDING_SLACK


def rewound(winding: float, old: float, new: float) -> float:
    """Return a body's `winding` after its angle has been set. Only the same pose keeps any."""
    turns = ((old - new) / math.tau + 0.5) // 1
    return winding + turns * math.tau + 0.0 if abs(old - new - turns * math.tau) <= SAME_POSE else 0.0


def unwound(angle: float, low: float, high: float) -> float:
    """Return a joint's angle, or the one for the same pose if that is within limits that span less than a turn."""
    middle = (low + high) / 2
    if not (high - low < math.tau - 4 * WINDING_SLACK and math.pi < abs(angle - middle) < math.inf):
        return angle
    other = angle - ((angle - middle) / math.tau + 0.5) // 1 * math.tau
    return other if low == high == 0 or low - WINDING_SLACK <= other <= high + WINDING_SLACK else angle
