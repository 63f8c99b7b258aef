"""Time and peak memory in a fresh process, where no freed memory waits to be used again."""

import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from benchmarks import scenes
from benchmarks.agreement import require
from benchmarks.peers import OnEcsPhysics
from benchmarks.timing import cpu_time
from ecs_physics import World

_STATUS = Path("/proc/self/status")
KNOWS_MEMORY = _STATUS.exists()


class Cost(NamedTuple):
    """Of one body."""

    seconds: float
    size: float
    """Bytes of resident memory at the peak."""


def measure(count, path=None):
    """The cost of the bouncing scene: loaded from a file, or else spawned and stepped once."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_measure_here, count, path).result()


def _measure_here(count, path):
    scene, worlds = scenes.bouncing(count), []

    def build():
        worlds.append(World.load(path) if path else OnEcsPhysics(scene).world)

    before, seconds = resident("VmRSS"), cpu_time(build)
    if not path:
        worlds[0].step()
    size = resident("VmHWM") - before
    require(len(worlds[0].bodies) == len(scene.static) + count, "every body is there")
    return Cost(seconds / count, size / count)


def resident(field):
    """The bytes in one field of this process's status."""
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", _STATUS.read_text())[1]) if KNOWS_MEMORY else 0
