"""The outcomes of a scene on some engines, and their text in a table."""

import math

from benchmarks.gauntlet.actions import Unsupported
from benchmarks.gauntlet.series import Result, judge
from ecs_physics import SimulationError


def outcomes_of(scene, engines):
    """Return each engine's `Result` by its name, or a cell's text if it did not reach the end."""
    return {name: _outcome(scene, engine) for name, engine in engines.items()}


def passed(outcome):
    return isinstance(outcome, Result) and outcome.passed


def limits_text(outcomes):
    """Return the labels and the pass marks, which are the same for every engine."""
    marks = next((outcome.marks for outcome in outcomes if isinstance(outcome, Result)), {})
    return " / ".join(f"{label} ({_range_text(mark.low, mark.high)})" for label, mark in marks.items())


def outcome_text(outcome, *, cost=False):
    """Return the verdict and the measures, and if asked the mean CPU time of a step."""
    if not isinstance(outcome, Result):
        return outcome
    values = [round(mark.value, 3) for mark in outcome.marks.values()]
    measures = " / ".join(f"{value:z.3g}" if abs(value) < 100 else f"{value:.0f}" for value in values)
    text = f"{'ok' if outcome.passed else '**FAIL**'} {measures}"
    return f"{text} [{1e6 * outcome.seconds / outcome.steps:.0f} µs]" if cost else text


def _range_text(low, high):
    return f"<= {high:.3g}" if low == -math.inf else f"= {low:g}" if low == high else f"{low:g} to {high:g}"


def _outcome(scene, engine):
    try:
        return judge(scene, engine)
    except SimulationError:
        return "**FAIL** (a body ran away)"
    except Unsupported as lack:
        return f"not run ({lack})"
