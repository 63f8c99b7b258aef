"""A batch's start, `reset`, `load` and `snapshot`, against plain worlds."""

import contextlib
import pickle

import numpy as np
import pytest
from batch_stage import FLAT, assert_goes_on_as, hashes, hopper, movers, only
from playground import portable

import ecs_physics as ep
from ecs_physics import Body, Box, Circle, Shape, Snapshot, World
from ecs_physics.engine.copies import SIDE_BY_SIDE

HILLS = np.array(FLAT) + np.random.default_rng(0).uniform(-0.3, 0.3, (len(FLAT), 2))


@pytest.fixture(params=["usual", "twin"])
def either_engine(request):
    with portable() if request.param == "twin" else contextlib.nullcontext():
        yield


@pytest.mark.parametrize("sleep", [False, True])
def test_snapshots_of_any_time_load_from_objects_and_from_bytes(sleep):
    world = hopper(sleep=sleep)
    early = world.snapshot()
    world.step(count=30)
    batch = world.batch(3)
    world.step(count=200)
    for snapshot in world.snapshot(), early:
        for given in snapshot, Snapshot.from_bytes(snapshot.to_bytes()):
            batch.load(given)
            assert batch.step_counts.tolist() == [snapshot.step_count] * 3
            assert_goes_on_as(batch, World.from_snapshot(snapshot))


def test_one_copys_snapshot_loads_into_others_and_into_the_world():
    world = hopper()
    world.body("ball").user_data = "red"
    batch, ball = world.batch(3), world.body("ball")
    bodies = batch.group(movers(world))
    bodies.set_masses([[1, 2, 3]], only(0, 3))
    batch.joint_group(world.joints).set_motors(2, 7, only(0, 3))
    batch.step(count=25)
    last, best = hashes(batch)[2], batch.snapshot(-3)
    batch.load(best, only(1, 3))
    world.restore(best)
    assert hashes(batch) == [world.state_hash()] * 2 + [last]
    assert bodies.masses()[1].tolist() == [body.mass for body in movers(world)] == [1, 2, 3]
    assert (world.joints[0].motor_speed, world.joints[0].max_torque, ball.user_data) == (2, 7, "red")
    assert_goes_on_as(batch, world, [0, 1])


@pytest.mark.parametrize("steps", [0, 5])
def test_a_snapshot_loads_after_bodies_and_joints_came_and_went(steps, either_engine):
    world = hopper()
    batch = world.batch(2, threads=2)
    batch.set_chain(world.body("ground"), HILLS)
    batch.step(count=3)
    rain = [world.spawn(Body(position=(x / 4 - 2, 0.1)), Shape(Circle(0.1))) for x in range(20)]
    for drop in rain[::2]:
        world.connect(ep.Rope(drop, world.body("ball"), drop.position, (2.5, 0.6), collide=True))
    world.step(count=20)
    for drop in rain:
        world.destroy(drop)
    world.step(count=steps)
    batch.load(world.snapshot())
    assert batch.group(movers(world)).touching().tolist() == [[bool(body.touching) for body in movers(world)]] * 2
    assert_goes_on_as(batch, world, steps=10)


CHANGES = {
    "gravity": lambda world: setattr(world, "gravity", (1, -3)),
    "mass": lambda world: setattr(world.body("ball"), "mass", 9),
    "damping": lambda world: setattr(world.body("ball"), "linear_damping", 2),
    "fixed rotation": lambda world: setattr(world.body("trunk"), "fixed_rotation", True),
    "bullet": lambda world: setattr(world.body("ball"), "bullet", True),
    "shape": lambda world: setattr(world.body("ball"), "shape", Shape(Box(1, 2), friction=0)),
    "level": lambda world: setattr(world.body("ground"), "shape", Shape(ep.Chain(HILLS + 0.2))),
    "switched off": lambda world: setattr(world.body("leg"), "enabled", False),
    "motor off": lambda world: setattr(world.joints[0], "motor_speed", None),
    "weak joint": lambda world: setattr(world.joints[0], "break_force", 0.1),
    "force": lambda world: world.body("ball").apply_force((1, 1), (2.5, 1)),
    "banked force": lambda world: (world.body("ball").apply_force((1, 1)), world.advance(0.004)),
    "teleport": lambda world: setattr(world.body("ball"), "position", (-3, 0.2)),
    "ground that came back": lambda world: (
        setattr(world.body("ground"), "position", (0, -0.2)),
        world.step(count=9),
        setattr(world.body("ground"), "position", (0, 0)),
    ),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_what_was_just_changed_reaches_the_copies_at_the_start_and_by_load(change, either_engine):
    world = hopper()
    world.step(count=30)
    older, before = world.batch(2), world.snapshot()
    change(world)
    assert_goes_on_as(world.batch(2), world, steps=8)
    older.load(world.snapshot(), only(1, 2))
    assert_goes_on_as(older, world, [1], steps=8)
    older.reset()
    assert_goes_on_as(older, World.from_snapshot(before), steps=8)


OTHERS = {
    "bodies": lambda world: world.destroy(world.body("ball")),
    "layers": lambda world: setattr(world.body("ball"), "layer", world.layer("land")),
    "bodies and": lambda world: setattr(world.body("ball"), "motion", "kinematic"),
    "joints": lambda world: world.connect(ep.Weld(world.body("ball"), None)),
    "static bodies": lambda world: setattr(world.body("ground"), "angle", 0.1),
    "matrix": lambda world: world.set_layer_collision(world.layer("land"), world.layer("land"), False),
    "pairs": lambda world: world.set_body_collision(world.body("ball"), world.body("leg"), False),
}


@pytest.mark.parametrize("what", OTHERS)
def test_a_snapshot_of_another_world_is_refused_by_name(what):
    world = hopper()
    batch = world.batch(2)
    batch.step(count=5)
    before = hashes(batch)
    OTHERS[what](world)
    for given, cause in (world.snapshot(), what), (hopper(dt=0.01).snapshot(), "settings"), (b"", "snapshot must"):
        with pytest.raises(ep.InvalidValueError, match=cause):
            batch.load(given)
    assert hashes(batch) == before


@pytest.mark.parametrize("sleep", [False, True])
def test_reset_undoes_everything(sleep):
    world = hopper(sleep=sleep)
    world.connect(ep.Rope(world.body("ball"), None, (2.5, 0.6), (2.5, 1), length=1, break_force=200))
    world.step(count=20)
    world.body("trunk").apply_torque(3)
    batch, first = world.batch(2), only(0, 2)
    bodies, hinge = batch.group(movers(world)), batch.joint_group(world.joints[:1])
    bodies.set_masses(4), bodies.set_frictions(0), hinge.set_motors(3, 90), bodies.set_velocities((50, 0))
    batch.set_chain(world.body("ground"), HILLS)
    batch.step()
    bodies.set_positions([(-3, 0.1), (-3, -0.5), (3, 0.1)]), bodies.set_velocities(0)
    batch.step(count=9)
    bodies.apply_forces((5, 5))
    assert bodies.began().any() and len(World.from_snapshot(batch.snapshot(0)).joints) == 1
    other = hashes(batch)[1]
    batch.reset(first)
    assert hashes(batch)[1] == other and not bodies.began()[0].any()
    assert bodies.masses().tolist() == [[body.mass for body in movers(world)], [4] * 3]
    assert batch.snapshot(0).to_bytes() == world.snapshot().to_bytes()
    assert_goes_on_as(batch, world, [0])


def test_a_force_lasts_through_a_long_call_and_waits_through_an_empty_one():
    world = World(gravity=(0, 0))
    puck = world.spawn(Body(mass=2))
    batch = world.batch(2)
    pucks = batch.group([puck])
    pucks.apply_forces((4, 0))
    batch.step(count=0)
    batch.step(count=600, where=only(0, 2))
    batch.step(count=60)
    assert pucks.velocities()[:, 0, 0] == pytest.approx([20, 2])


def test_a_call_of_no_steps_begins_no_contact(either_engine):
    world = hopper()
    batch = world.batch(2)
    bodies, group = batch.group(movers(world)), world.group(movers(world))
    for count in 30, 0:
        batch.step(count=count), world.step(count=count)
        assert bodies.began().tolist() == [group.began().tolist()] * 2 and group.began().any() == bool(count)


def test_a_runaway_is_put_to_rest_and_all_else_goes_on(either_engine):
    world = hopper()
    batch = world.batch(3)
    batch.group([world.body("ball")]).apply_forces((1e300, 0), where=only(1, 3))
    assert batch.step(count=20).tolist() == [False, True, False]
    world.body("ball").apply_force((1e300, 0))
    with pytest.raises(ep.SimulationError):
        world.step()
    world.step(count=19)
    assert not batch.step(count=0).any()
    assert_goes_on_as(batch, world, [1], steps=5)


def test_a_joint_breaks_in_one_copy_alone():
    world = hopper()
    world.joints[0].break_force = 500
    batch = world.batch(2)
    hinge, leg = batch.joint_group(world.joints), batch.group([world.body("leg")])
    leg.apply_impulses((40, 0), where=only(1, 2))
    batch.step()
    hinge.set_motors(3)
    batch.step()
    assert [len(World.from_snapshot(batch.snapshot(index)).joints) for index in range(2)] == [1, 0]
    assert hinge.motor_efforts()[0, 0] != 0 == hinge.motor_efforts()[1, 0]
    world.body("leg").apply_impulse((40, 0))
    assert world.step(count=2).broken
    assert_goes_on_as(batch, world, [1])


def test_a_joint_that_breaks_gives_no_more_effort_and_puts_off_sleep(either_engine):
    world = World(sleep=True)
    ends = [world.spawn(Body(), Shape(Circle(1, (x, 0)))) for x in (3, -3)]
    world.connect(ep.Weld(ends[0], None)), world.connect(ep.Hinge(ends[1], None, (-3, 0)))
    ends[1].apply_impulse((0, 0.001), (-4, 0))
    brake = world.connect(ep.Hinge(*ends, (0, 0), motor_speed=0, break_force=1e-6))
    batch = world.batch(1)
    brakes, wheels = batch.joint_group([brake]), batch.group(ends)
    batch.step()
    assert world.step().broken == [brake] and brakes.motor_efforts() == 0
    for _ in range(40):
        batch.step(), world.step()
        assert wheels.sleeping()[0].tolist() == [end.sleeping for end in ends]
    assert all(end.sleeping for end in ends)


def test_a_thread_that_starts_after_a_load_knows_the_bodies_that_came_and_went():
    world = hopper()
    batch = world.batch(64, threads=2)
    gone = [world.spawn(Body("static")) for _ in range(100)]
    gone.append(world.spawn(Body(position=(2.5, 0.6)), Shape(Circle(0.3), sensor=True)))
    assert world.step().began
    for body in gone:
        world.destroy(body)
    batch.load(world.snapshot())
    batch.step(count=20), world.step(count=20)
    assert set(hashes(batch)) == {world.state_hash()}
    # The ended touch names the last slot. Only a sanitizer would see a workspace read past its table for that.
    workspaces = batch._state.copies._workspaces
    assert [len(space.bodies) > len(gone) for space in workspaces] == [True] * 2 * SIDE_BY_SIDE


def test_the_batch_outlives_changes_to_its_world_and_the_world_itself():
    world, expected = hopper(), hopper()
    batch, parts, joints, land = world.batch(2), movers(world), world.joints, world.layer("land")
    world.body("ground").position = 0, -5
    world.step(count=10)
    world.destroy(world.body("leg"))
    late = world.spawn(Body())
    with pytest.raises(ep.ForeignHandleError, match=r"bodies\[0\]"):
        batch.group([late])
    world.close()
    bodies = batch.group(parts)
    assert_goes_on_as(batch, expected)
    expected.step(count=41)
    assert batch.joint_group(joints).positions()[0, 0] == expected.joints[0].angle
    assert bodies.touching(land)[1].tolist() == [expected.body("ground") in each.touching for each in movers(expected)]


def test_an_attached_world_and_a_pickled_one_make_batches():
    world = pickle.loads(pickle.dumps(hopper()))
    assert_goes_on_as(world.batch(1), world)
    with World.attach() as attached:
        attached.spawn(Body(), Shape(Box(1, 1)))
        assert_goes_on_as(attached.batch(2), attached)
        attached.clear()
