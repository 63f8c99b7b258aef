"""Refuses what cannot fit in memory, before any of it is asked for."""

import contextlib
import math
import os
import re
from pathlib import Path

from ecs_physics.core import checks
from ecs_physics.core.errors import InvalidValueError

CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
"""Linux kills a process that passes this, and refuses it no allocation first."""
MEMORY_REPORT = Path("/proc/meminfo")
TRIFLE = 1 << 25
"""Bytes. So few are not worth the time that it takes to look the limits up."""


def too_large(name: str, wanted: str, value: object, needed: float) -> InvalidValueError:
    """Return the error for an argument that asks for this many bytes. `wanted` is such as "few enough copies"."""
    return checks.refuse(name, f"{wanted} to fit in memory, and these need {needed / 1e9:,.1f} GB", value)


def check_room(name: str, wanted: str, value: object, needed: float) -> None:
    """Raise that error if there are fewer bytes to be had."""
    if needed > TRIFLE and needed > memory():
        raise too_large(name, wanted, value, needed)


def memory() -> float:
    """Return the bytes that the machine has to spare, or that the process's container has, or else infinity."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else math.inf]
    with contextlib.suppress(OSError, ValueError):
        limits.append(int(CONTAINER_LIMIT.read_bytes()))
    with contextlib.suppress(OSError):
        spare = re.findall(r"^(?:MemAvailable|SwapFree): +(\d+) kB", MEMORY_REPORT.read_text(), re.MULTILINE)
        limits.append(1024 * sum(map(int, spare)) if len(spare) == 2 else math.inf)
    return min(limits)
