"""A mark is a measured value with the range in which it passes."""

import math
from typing import NamedTuple


class Mark(NamedTuple):
    """A measured value passes if it lies from `low` to `high`."""

    value: float
    low: float
    high: float
    trial: tuple[str, ...] = ()
    """In a series, these names lead to the trial that came nearest to failing, or failed by most."""

    @property
    def passed(self):
        return self.low <= self.value <= self.high


def at_most(value, limit):
    return Mark(float(value), -math.inf, limit)


def within(value, low, high):
    return Mark(float(value), low, high)


def near(ratio, share):
    """Return the mark of a ratio whose ideal is 1."""
    return within(ratio, 1 - share, 1 + share)


def worst(marks):
    """Return the mark that is furthest outside its range, or else nearest to its edge."""

    def excess(mark):
        return max(mark.value - mark.high, mark.low - mark.value) if math.isfinite(mark.value) else math.inf

    return max(marks, key=excess)


def total(marks):
    """Return the sum of marks that count mishaps. The limit is for all of them together."""
    return worst(marks)._replace(value=sum(mark.value for mark in marks))
