"""Keeps a force from carrying a body past the speeds that a setter would refuse.

The engine stops a body only at a speed a million times as great. So a load that would pass the limit in the coming step
is raised until the engine stops that body too, which it does before the body moves or reaches any other.
"""

from typing import Any

import numpy as np

from ecs_physics.core.checks import FINITE, LIMIT
from ecs_physics.engine.protocol import Flags
from ecs_physics.engine.tables import Table


def overdriven(rows: Table, dt: float, at: Any = ..., limit: float = LIMIT) -> Flags:
    """Say which of some bodies have a load that would take a speed past a limit in `dt` seconds."""
    force, torque = rows["force"][at], rows["torque"][at]
    with np.errstate(all="ignore"):
        velocity = rows["velocity"][at] + force * (rows["inverse_mass"][at] * dt)
        spin = rows["spin"][at] + torque * (rows["inverse_moment"][at] * dt)
    fast: Flags = (np.abs(velocity.real) > limit) | (np.abs(velocity.imag) > limit) | (np.abs(spin) > limit)
    return fast & ((force != 0) | (torque != 0)) if fast.any() else fast


def stop(rows: Table, at: Any) -> None:
    """Have the next step put some bodies to rest, and report that they ran away."""
    rows["force"][at] = FINITE
