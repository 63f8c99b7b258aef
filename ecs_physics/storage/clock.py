"""A world's time."""

from typing import NamedTuple


class Reading(NamedTuple):
    """The clock at one moment."""

    time: float = 0.0
    """The simulated time, in seconds."""
    time_error: float = 0.0
    """What rounding has added to `time`, which the next step takes off again."""
    step_count: int = 0
    alpha: float = 0.0
    """The share of a step that `advance` has carried over."""
    paused: bool = False


class Clock:
    """Counts a world's steps and seconds. `Reading` explains the fields."""

    __slots__ = Reading._fields

    def __init__(self) -> None:
        self.set(Reading())

    def read(self) -> Reading:
        """Return the clock as it is now."""
        return tuple.__new__(Reading, (self.time, self.time_error, self.step_count, self.alpha, self.paused))

    def set(self, reading: Reading) -> None:
        """Put the clock back, or forward, to a reading."""
        self.time, self.time_error, self.step_count, self.alpha, self.paused = reading

    def tick(self, dt: float) -> None:
        """Count a step of `dt` seconds. With Kahan's sum, 120 steps of 1/60 s are 2 s and not a hair less."""
        before, gain = self.time, dt - self.time_error
        after = before + gain
        self.time, self.time_error, self.step_count = after, (after - before) - gain, self.step_count + 1
