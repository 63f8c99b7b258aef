"""A body that runs away and memory that runs out are errors to catch, after which the world goes on."""

import os
import sys

import numpy as np
import pytest
from helpers import run_script
from motion_stage import Stage
from pytest import approx

import ecs_physics as ep
from ecs_physics import Box, Circle, Hinge


@pytest.mark.parametrize("substeps", [None, 4])
@pytest.mark.parametrize("company", ["alone", "in a stack", "on a hinge"])
@pytest.mark.parametrize("push", ["force", "torque"])
def test_a_runaway_is_named_and_stopped_and_the_rest_go_on(push, company, substeps):
    stage = Stage(substeps=substeps)
    stage.floor()
    crate = stage.add(Box(1, 1), (0, 0.5))
    speck = stage.add(Box(0.5, 0.5), (5 if company == "alone" else 0, 1.25), mass=1e-12, name="speck")
    if company == "on a hinge":
        stage.world.connect(Hinge(speck, crate, (0, 1), collide=True))
    stage.step(count=5)
    place = speck.position
    speck.apply_force((1e9, -1e9)) if push == "force" else speck.apply_torque(1e9)
    with pytest.raises(ep.SimulationError, match="speck"):
        stage.step()
    assert (speck.position, speck.velocity, speck.angular_velocity) == (place, (0, 0), 0)
    speck.mass = 1
    ball = stage.add(Circle(0.5), (-5, 2))
    stage.step(count=90)
    assert (*crate.position, *ball.position) == approx((0, 0.5, -5, 0.5), abs=0.01)
    assert speck.position.y == approx(0.25 if company == "alone" else 1.25, abs=0.01)


def test_a_ball_that_gains_speed_at_each_step_runs_away_in_the_end():
    stage = Stage(gravity=0)
    ball = stage.add(Circle(1), mass=1e-6)
    with pytest.raises(ep.SimulationError):
        for _ in range(1000):
            ball.apply_force((1e9, 0))
            stage.step()
    stage.world.restore(stage.world.snapshot())
    stage.step()
    assert ball.velocity == (0, 0) and np.isfinite(ball.position).all()


# Every disc overlaps every other, or every net's knot is tied to distant ones, so one step needs far more than the cap.
UNDER_A_CAP = """
import random, resource, sys
from motion_stage import Stage
from ecs_physics import Box, Circle, Rod

load, spare = sys.argv[1], int(sys.argv[2])
stage, rng = Stage(), random.Random(0)
stage.floor()
crate = stage.add(Box(1, 1), (0, 0.6))
if load == "contacts":
    crowd = [stage.add(Circle(1), (50 + rng.random(), 50 + rng.random())) for _ in range(1400)]
else:
    crowd = [stage.add(Circle(0.1), (i % 50, 50 + i // 50)) for i in range(2500)]
    for a, b in (rng.sample(crowd, 2) for _ in range(10_000)):
        stage.world.connect(Rod(a, b, a.position, b.position))
group = stage.world.group()
before = group.positions().tolist()

limits = resource.getrlimit(resource.RLIMIT_AS)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + spare * 2**20, limits[1]))
for attempt in range(2):
    try:
        stage.step()
    except MemoryError:
        print("refused")
resource.setrlimit(resource.RLIMIT_AS, limits)

assert stage.world.step_count == 0 and group.positions().tolist() == before
for body in crowd:
    stage.world.destroy(body)
(landing,) = stage.step(count=60).began
assert landing.b is crate and abs(crate.position.y - 0.5) < 0.005
print("usable")
"""


@pytest.mark.skipif(not (ep.accelerated and sys.platform == "linux"), reason="needs the kernel and Linux")
@pytest.mark.skipif("asan" in os.environ.get("LD_PRELOAD", ""), reason="the sanitizer reserves its memory at the start")
@pytest.mark.parametrize(("load", "spare"), [("contacts", 0), ("contacts", 20), ("contacts", 150), ("joints", 10)])
def test_a_step_that_runs_out_of_memory_is_taken_back(load, spare):
    done = run_script(UNDER_A_CAP, load, spare)
    assert (done.returncode, done.stdout.split()) == (0, ["refused", "refused", "usable"]), done.stderr
