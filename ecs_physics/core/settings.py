"""A world's settings."""

import math
import os
from typing import NamedTuple

from ecs_physics.core import checks
from ecs_physics.core.vectors import Point, PointLike, Vec2

SHORTEST_STEP = 1e-9
LONGEST_STEP = 1e3
LONGEST_FRAME = 8 / 60
"""Seconds: the time that one `advance` covers by default."""

EARTH = Vec2(0.0, -9.81)
"""The default gravity. Like every default in metres it grows with `length_unit`."""


class Settings(NamedTuple):
    """A world's fixed settings, which are all but gravity. `World` explains each."""

    dt: float = 1 / 60
    length_unit: float = 1.0
    iterations: int = 10
    substeps: int | None = None
    sleep: bool = False
    bounce_threshold: float | None = None
    simd: bool = True
    max_steps: int | None = None
    hit_threshold: float | None = None
    threads: int | None = 1

    @property
    def hit_speed(self) -> float:
        """The `hit_threshold` in force. By default it is 1 m/s."""
        return self.length_unit if self.hit_threshold is None else self.hit_threshold

    @property
    def most_steps(self) -> int:
        """The `max_steps` in force. By default it is as many steps as make `LONGEST_FRAME`, and at least 8."""
        return self.max_steps or max(8, math.ceil(LONGEST_FRAME / self.dt - 1e-6))

    @property
    def most_threads(self) -> int:
        """The `threads` in force. None is every core."""
        return self.threads or cores()


def cores() -> int:
    """Return the number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def checked_threads(threads: int | None) -> int | None:
    """Check a number of threads, for a world or a batch."""
    return None if threads is None else checks.whole("threads", threads, 1, 1024)


def checked_settings(given: Settings) -> Settings:
    """The same settings as plain values within their ranges, with the number in use for `max_steps`."""
    threshold = given.bounce_threshold
    checked = Settings(
        checks.number("dt", given.dt, SHORTEST_STEP, LONGEST_STEP),
        checks.number("length_unit", given.length_unit, 1e-6, 1e6),
        checks.whole("iterations", given.iterations, 1, 10_000),
        None if given.substeps is None else checks.whole("substeps", given.substeps, 1, 1_000),
        checks.flag("sleep", given.sleep),
        None if threshold is None else checks.number("bounce_threshold", threshold, 0, math.inf),
        checks.flag("simd", given.simd),
        None if given.max_steps is None else checks.whole("max_steps", given.max_steps, 1, 1_000_000_000),
        None if given.hit_threshold is None else checks.number("hit_threshold", given.hit_threshold, 0, math.inf),
        checked_threads(given.threads),
    )
    return checked._replace(max_steps=checked.most_steps)


def checked_gravity(gravity: PointLike, settings: Settings) -> Point:
    """Check gravity, and return it in world units. Only the default is scaled by `length_unit`."""
    return (0.0, EARTH.y * settings.length_unit) if gravity is EARTH else checks.point("gravity", gravity)
