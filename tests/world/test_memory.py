"""Resident memory stays flat, and small for each body. Each case runs in a process of its own."""

from pathlib import Path

import pytest
from helpers import run_script

pytestmark = pytest.mark.skipif(not Path("/proc/self/statm").exists(), reason="needs Linux")

PRELUDE = """
import gc, os
from helpers import LOOSE, put
from playground import playground

def resident():
    gc.collect()
    return int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGE_SIZE")

world = playground()
world.step(count=60)

def spawn_and_destroy(count):
    for _ in range(count // 90):
        bodies = [put(world, LOOSE[i % 4], (i % 30 - 15, 0.3 + i // 30 * 4), motion="dynamic") for i in range(90)]
        world.step()
        for body in bodies:
            world.destroy(body)

def restore(count):
    for _ in range(count):
        world.restore(world.snapshot())
        world.step()

def drop_worlds(count):
    for _ in range(count):
        playground().step(count=3)
        gc.collect()
"""

# Prints the growth of the peak for each body, of 50,000 that fly about and now and then collide.
SWARM = """
import random, re
from ecs_physics import Body, Box, Circle, Shape, World

def resident(field):
    return 1024 * int(re.search(field + ":[^0-9]*([0-9]+)", open("/proc/self/status").read())[1])

rng, count, before = random.Random(0), 50_000, resident("VmRSS")
world, shapes = World(gravity=(0, 0)), [Shape(each, restitution=1) for each in (Circle(0.3), Box(0.6, 0.6))]
for i in range(count):
    velocity = rng.uniform(-3, 3), rng.uniform(-3, 3)
    world.spawn(Body(position=(i % 250 * 2, i // 250 * 2), velocity=velocity), shapes[i % 2])
assert sum(len(world.step().began) for _ in range(30)) > 1000
print((resident("VmHWM") - before) // count)
"""


def number_printed_by(script):
    done = run_script(script)
    assert done.returncode == 0, done.stderr
    return int(done.stdout)


@pytest.mark.parametrize(("work", "count"), [("spawn_and_destroy", 45_000), ("restore", 900), ("drop_worlds", 150)])
def test_memory_stays_flat(work, count):
    """After a warm-up of a third of the work's length."""
    script = f"{PRELUDE}\n{work}({count // 3})\nbefore = resident()\n{work}({count})\nprint(resident() - before)"
    assert number_printed_by(script) < 5_000_000


def test_a_body_takes_less_than_5_kb():
    assert number_printed_by(SWARM) < 5000
