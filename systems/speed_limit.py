"""Keeps a force from carrying a body past the speeds that a setter would refuse.

The engine stops a body only at a speed a million times as great. So a load that would pass the limit in the coming step
is raised until the engine stops that body too, which it does before the body moves or reaches any other.
"""

from typing import Any

import numpy as np

from ecs_physics.core.checks import FINITE, LIMIT
from ecs_physics.engine.protocol import Flags
from ecs_physics.engine.rigid import FORCE, INVERSE_MASS, INVERSE_MOMENT, SPIN, TORQUE, VELOCITY
from ecs_physics.engine.tables import Table

_COLUMNS = np.array([VELOCITY, VELOCITY + 1, SPIN, FORCE, FORCE + 1, TORQUE, INVERSE_MASS, INVERSE_MOMENT])


def is_near(rows: Table, seconds: float) -> bool:
    """Say whether loads may take any of some bodies half way to the limit. The rest is for gravity and contacts."""
    numbers = rows.reshape(-1).view(np.float64).reshape(rows.size, rows.itemsize // 8).T[_COLUMNS]
    vx, vy, spin, fx, fy, torque, inverse_mass, inverse_moment = np.abs(numbers).max(axis=1, initial=0).tolist()
    return not vx + vy + spin + ((fx + fy) * inverse_mass + torque * inverse_moment) * seconds < LIMIT / 2


def overdriven(rows: Table, dt: float, at: Any = ...) -> Flags:
    """Say which of some bodies have a load that would take a speed past the limit in `dt` seconds."""
    force, torque = rows["force"][at], rows["torque"][at]
    with np.errstate(all="ignore"):
        velocity = rows["velocity"][at] + force * (rows["inverse_mass"][at] * dt)
        spin = rows["spin"][at] + torque * (rows["inverse_moment"][at] * dt)
    fast: Flags = (np.abs(velocity.real) > LIMIT) | (np.abs(velocity.imag) > LIMIT) | (np.abs(spin) > LIMIT)
    return fast & ((force != 0) | (torque != 0)) if fast.any() else fast


def stop(rows: Table, at: Any) -> None:
    """Have the next step put some bodies to rest, and report that they ran away."""
    rows["force"][at] = FINITE
