"""A batch in awkward hands: bad arguments, interrupts, forks, threads and scarce memory."""

import copy
import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import esper
import numpy as np
import pytest
from batch_stage import FLAT, assert_goes_on_as, hashes, hopper, movers, only

import ecs_physics as ep
from ecs_physics import Body, Box, Shape, World
from ecs_physics.arrays import memory

ANGLES = np.linspace(-3, 3, 5)
WRITERS = {
    "set_positions": (2,),
    "set_angles": (),
    "set_velocities": (2,),
    "set_angular_velocities": (),
    "apply_forces": (2,),
    "apply_torques": (),
    "apply_impulses": (2,),
    "set_masses": (),
    "set_frictions": (),
}
READERS = ["positions", "angles", "velocities", "angular_velocities", "sleeping", "masses", "touching", "began"]

needs_kernel = pytest.mark.skipif(not ep.accelerated, reason="needs the compiled kernel")
measures_memory = pytest.mark.skipif(
    sys.platform != "linux" or "san" in os.environ.get("LD_PRELOAD", ""), reason="needs Linux's own allocator"
)


@pytest.mark.parametrize("name", WRITERS)
def test_bad_values_are_refused_by_name_and_change_nothing(name):
    world = hopper()
    batch = world.batch(4)
    write, argument = getattr(batch.group(movers(world)), name), name.split("_", 1)[1]
    good = np.ones((4, 3, *WRITERS[name]))
    for bad in np.nan, np.inf:
        values = good.copy()
        values[2, 1] = bad
        with pytest.raises(ep.InvalidValueError, match=rf"{argument}\[2, 1"):
            write(values)
        write(values, where=np.zeros(4, bool))
    for values in good[:3], good[:, :2], good[None], "1", None, good * 1j, [[1], [1, 2]]:
        with pytest.raises(ep.InvalidValueError, match=f"{argument} must"):
            write(values)
    for where in [0, 1], [0, 1, 1, 0], [True] * 3, True, np.ones((4, 1), bool), [[True], []]:
        with pytest.raises(ep.InvalidValueError, match="where must"):
            write(good, where=where)
    assert_goes_on_as(batch, world, steps=3)


def test_other_bad_arguments_are_refused_by_name_and_change_nothing():
    world = hopper()
    batch, ball = world.batch(2), world.body("ball")
    bodies, hinge = batch.group(movers(world)), batch.joint_group(world.joints)
    calls = [
        ("count", lambda: world.batch(0)),
        ("count", lambda: world.batch(2.0)),
        ("threads", lambda: world.batch(2, threads=0)),
        ("count", lambda: batch.step(count=-1)),
        ("index", lambda: batch.snapshot(2)),
        ("bodies", lambda: batch.group(ball)),
        ("twice", lambda: batch.group([ball, ball])),
        (r"bodies\[0\]", lambda: batch.group(movers(hopper()))),
        (r"joints\[0\]", lambda: batch.joint_group([ball])),
        ("layer", lambda: bodies.touching(hopper().layer("land"))),
        ("masses", lambda: bodies.set_masses(0)),
        ("frictions", lambda: bodies.set_frictions(-1)),
        ("points", lambda: bodies.apply_forces((1, 1), (np.nan, 0))),
        ("leave speeds within", lambda: bodies.apply_impulses((1e300, 0))),
        ("speeds", lambda: hinge.set_motors(np.nan)),
        ("max_efforts", lambda: hinge.set_motors(1, -1)),
        ("angles", lambda: bodies.scan([np.nan], 1)),
        ("distance", lambda: bodies.scan(ANGLES, -1)),
        ("cannot ignore", lambda: bodies.scan(ANGLES, 1, {"ignore": ball})),
        ("pickled", lambda: pickle.dumps(batch)),
        ("pickled", lambda: pickle.dumps(bodies)),
        ("pickled", lambda: copy.deepcopy(hinge)),
    ]
    for cause, call in calls:
        with pytest.raises(ep.PhysicsError, match=cause):
            call()
    assert_goes_on_as(batch, world, steps=3)


def test_systems_are_refused():
    class Wind(esper.Processor):
        def process(self, dt):
            pass

    world = World()
    world.add_system(Wind())
    with pytest.raises(ep.InvalidValueError, match="with systems cannot"):
        world.batch(2)


def test_static_members_are_read_and_ignore_pushes_but_cannot_be_changed():
    world = hopper()
    world.body("ground").position = 0.5, 0
    batch = world.batch(2)
    ours, theirs = batch.group(world.bodies), world.group()
    for name, axes in WRITERS.items():
        if name in ("set_positions", "set_angles", "set_masses", "set_frictions"):
            with pytest.raises(ep.InvalidValueError, match=r"'ground'.*kinematic"):
                getattr(ours, name)(1)
        else:
            getattr(ours, name)(0.1), getattr(theirs, name)(np.full(axes, 0.1))
    batch.step(count=40), world.step(count=40)
    assert ours.masses()[1].tolist() == [body.mass for body in world.bodies] and ours.touching()[1, 0]
    for name in set(READERS) - {"masses"}:
        assert np.array_equal(getattr(ours, name)()[1], getattr(theirs, name)())
    assert np.array_equal(ours.scan(ANGLES, 5, offset=(0, 1))[1], theirs.scan(ANGLES, 5, offset=(0, 1)))


@pytest.mark.parametrize("make", [World, lambda: World(sleep=True), hopper])
def test_groups_and_worlds_may_be_empty(make):
    world = make()
    batch = world.batch(3)
    bodies, joints = batch.group([]), batch.joint_group([])
    for name in WRITERS:
        getattr(bodies, name)(1)
    joints.set_motors(1, 1)
    assert all(getattr(bodies, name)().shape[:2] == (3, 0) for name in READERS)
    assert joints.positions().shape == joints.speeds().shape == joints.motor_efforts().shape == (3, 0)
    assert bodies.scan(ANGLES, 1).shape == (3, 0, 5) and batch.group(world.bodies).scan([], 1).size == 0
    batch.reset(), batch.load(world.snapshot())
    assert_goes_on_as(batch, world, steps=3)


def test_results_are_the_callers_own():
    world = hopper()
    batch = world.batch(2)
    bodies, hinge = batch.group([world.body("ball")]), batch.joint_group(world.joints)
    for array in *(getattr(bodies, name)() for name in READERS), hinge.motor_efforts(), batch.step_counts:
        array[...] = 1
    assert_goes_on_as(batch, world, steps=3)


def test_a_closed_batch_and_its_groups_are_stale():
    world = hopper()
    with world.batch(2) as batch:
        bodies, hinge = batch.group(movers(world)), batch.joint_group(world.joints)
    batch.close()
    calls = [batch.step, batch.reset, hinge.positions, hinge.speeds, hinge.motor_efforts, lambda: hinge.set_motors(0)]
    calls += [lambda: batch.step_counts, lambda: batch.snapshot(0), lambda: batch.load(world.snapshot())]
    calls += [lambda: batch.group([]), lambda: batch.set_chain(world.body("ground"), FLAT), lambda: bodies.scan([], 1)]
    calls += [getattr(bodies, name) for name in READERS]
    calls += [lambda name=name: getattr(bodies, name)(1) for name in WRITERS]
    for call in calls:
        with pytest.raises(ep.StaleHandleError, match="closed"):
            call()


def test_a_count_that_cannot_fit_is_refused(monkeypatch, tmp_path):
    world = hopper()
    with pytest.raises(ep.InvalidValueError, match=r"count must be few enough.*GB"):
        world.batch(10**9)
    monkeypatch.setattr(memory, "CONTAINER_LIMIT", tmp_path / "memory.max")
    memory.CONTAINER_LIMIT.write_text("1000000\n")
    with pytest.raises(ep.InvalidValueError, match="count must be few enough"):
        world.batch(10_000)
    memory.CONTAINER_LIMIT.write_text("max\n")
    assert len(world.batch(1_000)) == 1_000


def run_alone(code):
    prelude = "from batch_stage import *\nimport resource\nworld = hopper()\nworld.step(count=40)\n"
    pages = "def used(field): return int(open('/proc/self/statm').read().split()[field]) * resource.getpagesize()\n"
    done = subprocess.run(
        [sys.executable, "-c", prelude + pages + code], cwd=Path(__file__).parent, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@needs_kernel
@measures_memory
def test_a_count_that_passes_the_address_space_is_refused():
    run_alone("""
resource.setrlimit(resource.RLIMIT_AS, (used(0) + 100_000_000, -1))
for count in 400_000, 80_000, 55_000:
    try:
        world.batch(count)
    except ep.InvalidValueError as error:
        assert "count must be few enough" in str(error)
    else:
        raise SystemExit(f"{count} copies fit")
# With no room for a thread's stack, it is done without. The copies' contacts have grown before that.
resource.setrlimit(resource.RLIMIT_AS, (-1, -1))
batch = world.batch(15_000, threads=4)
batch.step(count=2), batch.reset()
resource.setrlimit(resource.RLIMIT_AS, (used(0) + 7_000_000, -1))
batch.step(count=2), world.step(count=2)
assert_goes_on_as(batch, world, [0, 14_999], steps=2)
""")


@needs_kernel
@measures_memory
def test_neither_use_nor_new_batches_leak():
    run_alone("""
def use(batch):
    batch.set_chain(world.body("ground"), FLAT + np.random.uniform(-0.1, 0.1, (200, 7, 2)))
    batch.step(count=2), batch.snapshot(0), batch.group(movers(world)).touching(), batch.load(world.snapshot())
kept, sizes = world.batch(200), []
for turn in range(150):
    use(kept)
    with world.batch(200) as batch:
        use(batch)
    sizes.append(used(1))
assert sizes[-1] - sizes[40] < 3_000_000, sizes[::10]
""")


def test_a_batch_that_is_dropped_is_freed():
    world, contexts = hopper(), len(esper.list_worlds())
    batch = world.batch(2)
    copies = weakref.ref(batch._state.copies)
    del batch
    gc.collect()
    assert copies() is None and len(esper.list_worlds()) <= contexts


@needs_kernel
@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs an alarm")
@pytest.mark.parametrize(("threads", "error"), [(1, KeyboardInterrupt), (2, TimeoutError)])
def test_an_interrupt_stops_a_long_call_soon_with_every_copy_at_one_step(threads, error):
    def interrupt(*_):
        raise error

    world = hopper()
    batch, handler = world.batch(300, threads=threads), signal.signal(signal.SIGALRM, interrupt)
    batch.group([world.body("trunk")]).apply_torques(0.5), world.body("trunk").apply_torque(0.5)
    try:
        with pytest.raises(error):
            started = time.monotonic()
            signal.setitimer(signal.ITIMER_REAL, 0.15)
            batch.step(count=10**9)
    finally:
        signal.signal(signal.SIGALRM, handler)
    assert time.monotonic() - started < 3
    (steps,) = set(batch.step_counts.tolist())
    world.step(count=steps)
    assert_goes_on_as(batch, world, [0, 299], steps=3)


@needs_kernel
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_batch_works_on_both_sides_of_a_fork():
    world = hopper()
    batch = world.batch(200, threads=2)
    batch.step(count=10), world.step(count=10)
    if not (child := os.fork()):
        try:
            assert_goes_on_as(batch, world, [0, 199])
            batch.close()
            os._exit(0)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
    assert_goes_on_as(batch, world, [0, 199])


@needs_kernel
def test_threads_that_share_a_batch_take_turns():
    world, hills = hopper(), np.array(FLAT) + np.random.default_rng(0).uniform(-0.2, 0.2, (60, 7, 2))
    shared, alone = world.batch(60, threads=3), world.batch(60, threads=1)

    def drive(batch, half):
        bodies, where = batch.group(movers(world)), np.arange(60) % 2 == half
        for turn in range(12):
            batch.set_chain(world.body("ground"), hills + turn / 100, where)
            bodies.apply_torques(half - 0.5, where), bodies.scan(np.linspace(-3, 3, 99), 5)
            batch.step(count=10, where=where)
        return bodies.positions()[where].tolist()

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(drive, [shared] * 2, [0, 1])) == [drive(alone, half) for half in (0, 1)]
    assert hashes(shared) == hashes(alone)


@needs_kernel
def test_threads_agree_in_a_world_that_is_large_enough_for_trees_and_the_ray_grid():
    world, rng = hopper(), np.random.default_rng(1)
    world.spawn(Body("static"), Shape(ep.TileGrid(rng.random((20, 40)) < 0.1, size=(0.3, 0.3), origin=(-6, 2))))
    for at in rng.uniform((-5, 0.5), (5, 8), (40, 2)):
        world.spawn(Body(position=at), Shape(Box(0.2, 0.2)))
    pushes, scans = rng.uniform(-3, 3, (24, 43, 2)), []
    for threads in 1, 4:
        batch = world.batch(24, threads=threads)
        bodies = batch.group(movers(world))
        bodies.set_velocities(pushes)
        batch.step(count=30)
        scans.append(bodies.scan(np.linspace(-3, 3, 40), 9))
    world.group(movers(world)).set_velocities(pushes[5])
    world.step(count=30)
    assert np.array_equal(*scans)
    assert_goes_on_as(batch, world, [5], steps=3)


@needs_kernel
def test_other_threads_run_during_a_step_and_closing_waits_for_it():
    batch, ticks = hopper().batch(3_000, threads=1), 0
    batch.step(where=only(0, 3_000))
    stepper = threading.Thread(target=lambda: batch.step(count=20))
    stepper.start()
    while ticks < 5 and stepper.is_alive():
        time.sleep(0.001)
        ticks += 1
    batch.close()
    stepper.join()
    assert ticks == 5
