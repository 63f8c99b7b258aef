"""The exact path of a body that nothing touches."""

from functools import lru_cache
from typing import NamedTuple

from ecs_physics.core.elementary import decay
from ecs_physics.engine.tuning import SERIES_DAMPING


class Flight(NamedTuple):
    """Under an acceleration a and a damping c, a free flight for the time t is

    v(t) = v kept + a p,   x(t) = v p + a q,   where kept = exp(-c t), p = (1 - kept) / c and q = (t - p) / c.
    """

    kept: float
    p: float
    q: float


@lru_cache(maxsize=64)
def flight_for(damping: float, dt: float) -> Flight:
    """Return the factors of a free flight."""
    if damping == 0:
        return Flight(kept=1.0, p=dt, q=dt * dt / 2)
    exponent = damping * dt
    kept = decay(exponent)
    if exponent < SERIES_DAMPING:
        p = dt * (1 - exponent / 2 * (1 - exponent / 3))
        return Flight(kept=kept, p=p, q=dt * dt / 2 * (1 - exponent / 3 * (1 - exponent / 4)))
    p = (1 - kept) / damping
    return Flight(kept=kept, p=p, q=(dt - p) / damping)
