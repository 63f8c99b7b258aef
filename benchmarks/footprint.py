"""Time and peak memory in a fresh process, where no freed memory waits to be used again."""

import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import scenes
from benchmarks.agreement import require
from benchmarks.peers import OnEcsPhysics
from benchmarks.timing import cpu_time
from ecs_physics import Body, Box, Shape, World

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


def of_contacts(count):
    """The number of contacts in a wall of boxes, and each one's bytes in the end and at the peak of the first step.

    That is what the wall takes beyond the same boxes far apart.
    """
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as processes:
        (apart, none), (together, contacts) = processes.map(_wall_here, (count, count), (3.0, 1.0))
    require(not none and contacts > count, "the boxes touch only in the wall")
    return contacts, *(np.maximum(together - apart, 0) / contacts).tolist()


def _wall_here(count, pitch):
    """Courses of bricks, ten high, so that each brick lies on two and beside two."""
    world, (columns, rows) = World(), np.divmod(np.arange(count), 10)
    world.spawn(Body("static", position=(0, -0.5 * pitch)), Shape(Box(count * pitch, 1)))
    bricks = world.spawn_many(Shape(Box(1, 1)), np.column_stack([columns + rows % 2 / 2, rows + 0.5]) * pitch)
    before = resident("VmRSS")
    for _ in range(20):
        world.step()
    sizes = np.array([resident("VmRSS"), resident("VmHWM")]) - before
    return sizes, sum(len(brick.touching) for brick in bricks.bodies) // 2


def resident(field):
    """The bytes in one field of this process's status."""
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", _STATUS.read_text())[1]) if KNOWS_MEMORY else 0
