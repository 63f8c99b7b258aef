"""Checks a state that came from bytes, so that no restore of it can crash, hang or stop half way."""

from ecs_physics.core import checks
from ecs_physics.core.settings import checked_settings
from ecs_physics.runtime.simulation import SYSTEMS, WorldState
from ecs_physics.systems.base import Validated, require


def validated(state: WorldState) -> tuple[WorldState, Validated]:
    """Return the state as a restore needs it and what is in it, or raise for a thing that no world could hold."""
    checks.point("gravity", state.gravity)
    clock, known = state.clock, Validated(checked_settings(state.settings), state.clock)
    require(0 <= clock.alpha < 1 and 0 <= clock.time <= checks.FINITE and abs(clock.time_error) < 1, "the clock")
    require(0 <= clock.step_count < 1 << 62, "the count of steps")
    records = [system.validate(each, known) for system, each in zip(SYSTEMS, state.records, strict=True)]
    return state._replace(settings=known.settings, records=records), known
