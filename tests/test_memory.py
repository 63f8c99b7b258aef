"""Resident memory stays flat. Each case runs in a process of its own, after a warm-up of a third of its length."""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = [pytest.mark.once, pytest.mark.skipif(not Path("/proc/self/statm").exists(), reason="needs Linux")]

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


@pytest.mark.parametrize(("work", "count"), [("spawn_and_destroy", 45_000), ("restore", 900), ("drop_worlds", 150)])
def test_memory_stays_flat(work, count):
    script = f"{PRELUDE}\n{work}({count // 3})\nbefore = resident()\n{work}({count})\nprint(resident() - before)"
    done = subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert int(done.stdout) < 5_000_000
