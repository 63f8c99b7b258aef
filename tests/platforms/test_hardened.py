"""The library works in a process that may not make memory executable, as under systemd's MemoryDenyWriteExecute."""

import subprocess
import sys

import pytest

import ecs_physics as ep

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")

UNSUPPORTED = 77

SCRIPT = f"""
import ctypes, mmap, sys

PR_SET_MDWE, REFUSE_EXEC_GAIN = 65, 1
if ctypes.CDLL(None).prctl(*map(ctypes.c_ulong, (PR_SET_MDWE, REFUSE_EXEC_GAIN, 0, 0, 0))):
    sys.exit({UNSUPPORTED})
try:
    mmap.mmap(-1, mmap.PAGESIZE, prot=mmap.PROT_WRITE | mmap.PROT_EXEC)
    sys.exit("writable code is still allowed")
except PermissionError:
    pass

import ecs_physics as ep

world = ep.World()
world.spawn(ep.Body("static"), ep.Shape(ep.Box(20, 1)))
ball = world.spawn(ep.Body(position=(0, 3)), ep.Shape(ep.Circle(0.5)))
world.step(count=120)
world.batch(4, threads=2).step()
assert world.raycast((0, 5), (0, -5)).body is ball
print(ep.accelerated)
"""


def test_the_library_runs_where_writable_code_is_forbidden():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    if done.returncode == UNSUPPORTED:
        pytest.skip("needs PR_SET_MDWE, from Linux 6.3")
    assert done.stdout == f"{ep.accelerated}\n", done.stderr
